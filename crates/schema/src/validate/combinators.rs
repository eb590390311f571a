//! `anyOf`, `oneOf`, `allOf` and `not`. Nothing inside them is ratcheted on its own.

use std::fmt::Display;

use crdplane_object::{FieldError, Path, Value, go};

use super::Walk;
use crate::{Constraints, Schema};

impl Walk<'_> {
    pub(super) fn check_combinators(&mut self, constraints: &Constraints, value: &Value, path: &Path) {
        if !constraints.any_of.is_empty() {
            let (passed, best) = self.alternatives(&constraints.any_of, 1, value, path);
            if passed == 0 {
                self.mismatch(path, "must validate at least one schema (anyOf)");
            }
            self.absorb(best);
        }
        if !constraints.one_of.is_empty() {
            const DEMAND: &str = "must validate one and only one schema (oneOf)";
            let (passed, best) = self.alternatives(&constraints.one_of, usize::MAX, value, path);
            match passed {
                0 => self.mismatch(path, format_args!("{DEMAND}. Found none valid")),
                1 => {}
                _ => self.mismatch(path, format_args!("{DEMAND}. Found {passed} valid alternatives")),
            }
            self.absorb(best.filter(|_| passed <= 1));
        }
        let mut passed = 0;
        for schema in &constraints.all_of {
            let trial = self.trial(schema, value, path);
            passed += usize::from(trial.faults == 0);
            self.absorb(Some(trial));
        }
        if passed < constraints.all_of.len() {
            let remark = if passed == 0 { ". None validated" } else { "" };
            self.mismatch(path, format_args!("must validate all the schemas (allOf){remark}"));
        }
        if constraints.not.as_ref().is_some_and(|schema| self.trial(schema, value, path).faults == 0) {
            self.mismatch(path, "must not validate the schema (not)");
        }
    }

    /// How many pass, up to `enough`; and the first that does, or else the one that came closest.
    fn alternatives(&self, schemas: &[Schema], enough: usize, value: &Value, path: &Path) -> (usize, Option<Self>) {
        let (mut passed, mut best) = (0, None::<Self>);
        for schema in schemas {
            let trial = self.trial(schema, value, path);
            let passes = trial.faults == 0;
            if passed == 0 && (passes || best.as_ref().is_none_or(|best| trial.score > best.score)) {
                best = Some(trial);
            }
            passed += usize::from(passes);
            if passed == enough {
                break;
            }
        }
        (passed, best)
    }

    fn trial(&self, schema: &Schema, value: &Value, path: &Path) -> Self {
        let mut trial = self.afresh();
        trial.visit(schema, value, None, path);
        trial
    }

    fn absorb(&mut self, trial: Option<Self>) {
        if let Some(trial) = trial {
            self.faults += trial.faults;
            self.score += trial.score;
            self.reported_bytes += trial.errors.iter().map(FieldError::text_len).sum::<usize>();
            self.errors.extend(trial.errors);
        }
    }

    /// Kubernetes names the place in the message alone.
    fn mismatch(&mut self, path: &Path, complaint: impl Display) {
        self.fail(&Path::Root, |field| {
            FieldError::invalid(field, "", format!("{} {complaint}", go::quote(&path.to_string())))
        });
    }
}

//! A cursor for validation: a value, where it lies, and where its faults go.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::ops::{Deref, RangeInclusive};
use std::panic::Location;

use crdplane_object::quantity::Quantity;
use crdplane_object::release::Feature;
use crdplane_object::{FieldError, FieldErrorKind, FieldErrors, Path, Release, Value, metadata, names};

/// Follows dotted keys. Null if there is nothing.
pub fn follow<'a>(value: &'a Value, keys: &str) -> &'a Value {
    keys.split('.').fold(value, |value, key| &value[key])
}

/// `a[0].b` as `a.b`.
pub fn without_indices(path: &str) -> String {
    path.split(['[', ']']).step_by(2).collect()
}

/// An absent number is zero, as in Go.
pub fn int(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}

pub fn quantity(value: &Value) -> Quantity {
    Quantity::parse(value.text()).unwrap_or_else(|_| 0.into())
}

/// `old` is the object that an update replaces.
pub fn run(object: &Value, old: Option<&Value>, release: Release, check: impl FnOnce(&At<'_>)) -> FieldErrors {
    let review =
        Review { errors: RefCell::default(), old, release, searches: RefCell::default(), old_texts: OnceCell::new() };
    check(&At { value: object, path: Path::Root, review: &review });
    review.errors.into_inner()
}

struct Review<'a> {
    errors: RefCell<FieldErrors>,
    old: Option<&'a Value>,
    release: Release,
    /// What each caller of [`At::was_stored`] was told, so that a long list does not search once for each item.
    searches: RefCell<HashMap<&'static Location<'static>, bool>>,
    old_texts: OnceCell<HashSet<String>>,
}

/// Whether the value, or anything within it, is so.
fn any_part(value: &Value, is_it: &mut impl FnMut(&Value) -> bool) -> bool {
    let mut parts = value.items().iter().chain(value.entries().map(|(_, entry)| entry));
    is_it(value) || parts.any(|part| any_part(part, is_it))
}

#[derive(Clone, Copy)]
pub struct At<'a> {
    pub value: &'a Value,
    pub path: Path<'a>,
    review: &'a Review<'a>,
}

/// A rule from [`names`]. `Needs` tells those that are worded by the release from the others.
pub trait NameCheck<Needs> {
    fn faults(self, text: &str, release: Release) -> Vec<String>;
}

impl<F: FnOnce(&str) -> Vec<String>> NameCheck<()> for F {
    fn faults(self, text: &str, _: Release) -> Vec<String> {
        self(text)
    }
}

impl<F: FnOnce(&str, Release) -> Vec<String>> NameCheck<Release> for F {
    fn faults(self, text: &str, release: Release) -> Vec<String> {
        self(text, release)
    }
}

impl Deref for At<'_> {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.value
    }
}

/// Moving about.
impl<'a> At<'a> {
    /// The value under dotted keys, whether or not it is there.
    pub fn field<'b>(&'b self, keys: &'b str) -> At<'b> {
        // Kubernetes writes a field without a name as `[]`.
        let path = if keys.is_empty() { self.path.key(keys) } else { self.path.field(keys) };
        At { value: follow(self.value, keys), path, review: self.review }
    }

    pub fn key<'b>(&'b self, key: &'b str) -> At<'b> {
        At { value: &self.value[key], path: self.path.key(key), review: self.review }
    }

    pub fn item(&self, index: usize) -> At<'_> {
        At { value: &self.value[index], path: self.path.index(index), review: self.review }
    }

    pub fn each(&self) -> impl Iterator<Item = At<'_>> {
        (0..self.items().len()).map(|index| self.item(index))
    }

    /// Another value under this path, for where Kubernetes names a field differently or not exactly.
    pub const fn holding(&self, value: &'a Value) -> Self {
        Self { value, ..*self }
    }

    /// The field, if it is there.
    pub fn optional<'b>(&'b self, keys: &'b str) -> Option<At<'b>> {
        Some(self.field(keys)).filter(|field| !field.is_null())
    }

    /// The field, if it is not empty.
    pub fn filled<'b>(&'b self, keys: &'b str) -> Option<At<'b>> {
        Some(self.field(keys)).filter(|field| !field.is_empty())
    }

    /// The field, which is reported if it is empty.
    pub fn require<'b>(&'b self, keys: &'b str) -> Option<At<'b>> {
        self.require_because(keys, "")
    }

    pub fn require_because<'b>(&'b self, keys: &'b str, detail: &str) -> Option<At<'b>> {
        self.filled(keys).or_else(|| {
            self.field(keys).required(detail);
            None
        })
    }

    /// Absent, or a string or list without content.
    pub fn is_empty(&self) -> bool {
        match self.value {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            _ => false,
        }
    }

    pub fn int(&self) -> i64 {
        int(self.value)
    }
}

/// The circumstances.
impl At<'_> {
    pub const fn release(&self) -> Release {
        self.review.release
    }

    pub fn has(&self, feature: impl Feature) -> bool {
        self.release().has(feature)
    }

    /// Whether any part of the stored object is so. A rule that is newer than the object lets it keep that.
    #[track_caller]
    pub fn was_stored(&self, mut is_it: fn(&Value) -> bool) -> bool {
        let search = || self.review.old.is_some_and(|old| any_part(old, &mut is_it));
        *self.review.searches.borrow_mut().entry(Location::caller()).or_insert_with(search)
    }

    /// Whether the stored object has this text anywhere.
    pub fn is_stored_text(&self) -> bool {
        let collect = || {
            let mut texts = HashSet::new();
            any_part(self.review.old.unwrap_or(&Value::Null), &mut |part| {
                texts.extend(part.as_str().map(str::to_owned));
                false
            });
            texts
        };
        self.review.old_texts.get_or_init(collect).contains(self.value.text())
    }
}

/// Reporting. An absent value shows as the empty string.
impl At<'_> {
    pub fn push(&self, error: FieldError) {
        self.review.errors.borrow_mut().push(error);
    }

    pub fn extend(&self, errors: impl IntoIterator<Item = FieldError>) {
        self.review.errors.borrow_mut().extend(errors);
    }

    pub fn fault_count(&self) -> usize {
        self.review.errors.borrow().len()
    }

    fn shown(&self) -> Value {
        if self.is_null() { "".into() } else { self.value.clone() }
    }

    pub fn required(&self, detail: impl Into<String>) {
        self.push(FieldError::required(self.path, detail));
    }

    pub fn forbidden(&self, detail: impl Into<String>) {
        self.push(FieldError::forbidden(self.path, detail));
    }

    pub fn invalid(&self, detail: impl Into<String>) {
        self.invalid_as(self.shown(), detail);
    }

    pub fn invalid_as(&self, shown: impl Into<Value>, detail: impl Into<String>) {
        self.push(FieldError::invalid(self.path, shown, detail));
    }

    pub fn invalid_unshown(&self, detail: &str) {
        self.push(FieldError::new(FieldErrorKind::Invalid, self.path, detail));
    }

    pub fn invalid_printed(&self, printed: String, detail: &str) {
        self.push(FieldError::new(FieldErrorKind::Invalid, self.path, detail).showing_text(printed));
    }

    pub fn duplicate(&self) {
        self.push(FieldError::duplicate(self.path, self.shown()));
    }

    pub fn not_found(&self) {
        self.push(FieldError::not_found(self.path, self.shown()));
    }

    pub fn unsupported(&self, choices: &[&str]) {
        self.push(FieldError::not_supported(self.path, self.shown(), choices));
    }
}

/// Common rules.
impl At<'_> {
    /// Applies a rule from [`names`] to the string.
    pub fn check<N>(&self, rule: impl NameCheck<N>) {
        self.check_text(self.text(), rule);
    }

    pub fn check_text<N>(&self, text: &str, rule: impl NameCheck<N>) {
        rule.faults(text, self.release()).into_iter().for_each(|fault| self.invalid_as(text, fault));
    }

    /// Checks the name under `keys`, if it is there.
    pub fn optional_name<N>(&self, keys: &str, rule: impl NameCheck<N>) {
        if let Some(name) = self.optional(keys) {
            name.check(rule);
        }
    }

    pub fn required_name<N>(&self, keys: &str, rule: impl NameCheck<N>) {
        if let Some(name) = self.require(keys) {
            name.check(rule);
        }
    }

    pub fn require_all(&self, keys: &[&str]) {
        for key in keys {
            self.require(key);
        }
    }

    /// Reports those of the fields that are there.
    pub fn forbid(&self, keys: &[&str], detail: &str) {
        keys.iter().filter_map(|key| self.optional(key)).for_each(|field| field.forbidden(detail));
    }

    pub fn non_negative_quantity(&self) {
        if quantity(self).sign() < 0 {
            self.invalid("must be greater than or equal to 0");
        }
    }

    /// Reports each string of a list that repeats an earlier one.
    pub fn no_repeats(&self) {
        let mut seen = HashSet::new();
        self.each().filter(|item| !seen.insert(item.value.text())).for_each(|item| item.duplicate());
    }

    /// How long a token lasts, in seconds.
    pub fn token_lifetime(&self) {
        self.at_least(600, "may not specify a duration less than 10 minutes");
        if self.int() > 1 << 32 {
            self.invalid("may not specify a duration larger than 2^32 seconds");
        }
    }

    /// The metadata of a template for objects that a controller names.
    pub fn template_metadata(&self) {
        self.extend(metadata::annotations(&self.value["annotations"], &self.path.field("annotations"), self.release()));
        self.field("labels").labels();
        for (key, _) in self.entries().filter(|(key, _)| !matches!(*key, "labels" | "annotations")) {
            self.field(if key == "uid" { "uID" } else { key }).forbidden("cannot be set");
        }
    }

    pub fn one_of(&self, choices: &[&str]) {
        if !choices.contains(&self.text()) {
            self.unsupported(choices);
        }
    }

    pub fn non_negative(&self) {
        self.extend(metadata::non_negative(self.value, &self.path));
    }

    /// An absent number passes.
    pub fn at_least(&self, least: i64, detail: &str) {
        if self.as_i64().is_some_and(|number| number < least) {
            self.invalid(detail);
        }
    }

    pub fn within(&self, range: RangeInclusive<i64>) {
        let faults = names::in_range(self.int(), *range.start(), *range.end());
        faults.into_iter().for_each(|fault| self.invalid_as(self.int(), fault));
    }

    pub fn port(&self) {
        self.within(1..=65535);
    }

    pub fn port_or_name(&self) {
        if self.as_str().is_some() { self.check(names::port_name) } else { self.port() }
    }

    pub fn protocol(&self) {
        self.one_of(&["SCTP", "TCP", "UDP"]);
    }

    pub fn max_bytes(&self, limit: usize) {
        if self.text().len() > limit {
            self.push(FieldError::too_long(self.path, limit));
        }
    }

    /// Whether the list is short enough.
    pub fn max_items(&self, limit: usize) -> bool {
        let count = self.items().len();
        self.extend((count > limit).then(|| FieldError::too_many(self.path, count, limit)));
        count <= limit
    }

    pub fn finalizer(&self) {
        if !self.text().contains('/') && !["kubernetes", "orphan", "foregroundDeletion"].contains(&self.text()) {
            self.invalid("name is neither a standard finalizer name nor is it fully qualified");
        }
    }

    /// Reports each item of a list whose `key` an earlier item has too.
    pub fn distinct(&self, key: &str, report: impl Fn(&At<'_>)) {
        let mut seen = HashSet::new();
        self.each().filter(|item| !seen.insert(item.value[key].text())).for_each(|item| report(&item.field(key)));
    }

    pub fn labels(&self) {
        self.extend(metadata::labels(self.value, &self.path, self.release()));
    }

    pub fn label_selector(&self) {
        self.extend(metadata::label_selector(self.value, &self.path, self.release()));
    }

    /// The string under `keys` is that of `old`, which lies where this value does.
    pub fn immutable(&self, keys: &str, old: &Value) {
        let field = self.field(keys);
        let before = follow(old, keys);
        if field.value != before {
            field.invalid_as(
                if before.as_str().is_some() { field.shown() } else { field.value.clone() },
                "field is immutable",
            );
        }
    }
}

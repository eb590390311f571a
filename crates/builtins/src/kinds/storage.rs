//! Volumes, the claims on them, their classes, and the kinds that CSI drivers keep.

pub mod claim;
pub mod class;
pub mod csi;
pub mod volume;

use crdplane_object::{FieldError, Value};

use crate::check::{At, quantity};

const MAX_BYTES: usize = 256 << 10;
const OLD_CLASS: &str = "volume.beta.kubernetes.io/storage-class";

fn warn_of_old_class(object: &Value) -> Option<String> {
    object.annotations().get(OLD_CLASS).map(|_| {
        format!(r#"metadata.annotations[{OLD_CLASS}]: deprecated since v1.8; use "storageClassName" attribute instead"#)
    })
}

fn access_modes(spec: &At<'_>, detail: &str) {
    let Some(modes) = spec.require_because("accessModes", detail) else { return };
    for mode in modes.items() {
        modes.holding(mode).one_of(&["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"]);
    }
    if modes.strings().any(|mode| mode == "ReadWriteOncePod")
        && modes.strings().any(|mode| matches!(mode, "ReadOnlyMany" | "ReadWriteMany" | "ReadWriteOnce"))
    {
        modes.forbidden("may not use ReadWriteOncePod with other access modes");
    }
}

fn positive(size: &At<'_>) {
    if quantity(size).sign() <= 0 {
        size.invalid("must be greater than zero");
    }
}

/// Kubernetes rounds away from zero here.
fn valid_amount(at: &At<'_>) {
    if quantity(at).sign() < 0 {
        at.invalid_as(quantity(at).scaled(0).unwrap_or(i64::MIN), "must be a valid resource quantity");
    }
}

/// A map of texts that goes to a driver.
fn max_size(map: &At<'_>) {
    if map.entries().map(|(key, text)| key.len() + text.text().len()).sum::<usize>() > MAX_BYTES {
        map.push(FieldError::too_long(map.path, MAX_BYTES));
    }
}

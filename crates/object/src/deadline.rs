//! The time by which the work on this thread must end. Loops whose length a client chooses look at it.

use std::cell::Cell;
use std::time::Instant;

use crate::ApiError;

thread_local!(static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) });

struct Restore(Option<Instant>);

impl Drop for Restore {
    fn drop(&mut self) {
        DEADLINE.set(self.0);
    }
}

pub fn within<T>(deadline: Option<Instant>, work: impl FnOnce() -> T) -> T {
    let _restore = Restore(DEADLINE.replace(deadline));
    work()
}

pub fn has_passed() -> bool {
    DEADLINE.get().is_some_and(|deadline| Instant::now() >= deadline)
}

pub fn check() -> Result<(), ApiError> {
    if has_passed() { Err(missed()) } else { Ok(()) }
}

pub fn missed() -> ApiError {
    ApiError::timeout("request did not complete within the allotted timeout", 0)
}

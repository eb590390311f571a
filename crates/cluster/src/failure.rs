//! Failures that are about no object, as a client is told of them.

use std::panic::AssertUnwindSafe;

use crdplane_object::ApiError;
use futures_util::FutureExt;

/// A failure of the store that is not about one object.
pub fn store_failure(error: crdplane_store::Error) -> ApiError {
    use crdplane_store::Error;
    match error {
        Error::Expired { requested, oldest } => {
            ApiError::expired(format!("too old resource version: {requested} ({oldest})"))
        }
        Error::TooNew { requested, current } => ApiError::timeout(
            format!("Too large resource version: {requested}, current: {current}"),
            1,
        )
        .with_cause("ResourceVersionTooLarge", "Too large resource version", ""),
        Error::Closed => ApiError::unavailable("apiserver is shutting down"),
        other => ApiError::internal(other),
    }
}

/// A panic fails `work` and nothing else. No lock of the server's is poisoned by one.
pub fn contain_panic<T>(work: impl Future<Output = Result<T, ApiError>>) -> impl Future<Output = Result<T, ApiError>> {
    let failure = |_| Err(ApiError::internal("this request caused a panic; see the log"));
    AssertUnwindSafe(work).catch_unwind().map(move |outcome| outcome.unwrap_or_else(failure))
}

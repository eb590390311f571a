//! The async runtime that commands run on.

use crdplane_server::STACK_BYTES;
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use crate::failure::Failure;

pub fn block_on<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
    #[cfg(target_os = "linux")]
    runtime.spawn(return_freed_memory());
    // Once caught, the signal for a file that outgrows its limit becomes an error of the write.
    drop(runtime.block_on(async { signal(SignalKind::from_raw(Signal::XFSZ.as_raw())) })?);
    let outcome = runtime.block_on(work);
    // Nothing that still runs needs to finish.
    runtime.shutdown_background();
    outcome
}

/// The allocator does this only as it allocates, and seconds late, so an idle process would keep what its last burst took.
#[cfg(target_os = "linux")]
async fn return_freed_memory() {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        mimalloc::collect(true);
    }
}

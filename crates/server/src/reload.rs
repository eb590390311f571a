//! Takes up files that change while the server runs.

use std::path::PathBuf;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::error::Error;

/// Reading works on every file system, and follows the links by which a mounted Secret is replaced.
const INTERVAL: Duration = Duration::from_secs(1);

pub struct Files {
    paths: Vec<PathBuf>,
    contents: Vec<Option<Vec<u8>>>,
}

impl Files {
    /// Call this before they are first used, so that no change falls between.
    pub fn note(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let paths: Vec<_> = paths.into_iter().collect();
        Self { contents: paths.iter().map(|path| std::fs::read(path).ok()).collect(), paths }
    }

    /// Calls `reload` after each change. It must leave all as it was if it fails.
    pub fn follow(
        mut self,
        stopping: &CancellationToken,
        mut reload: impl FnMut() -> Result<(), Error> + Send + 'static,
    ) {
        if self.paths.is_empty() {
            return;
        }
        tokio::spawn(stopping.child_token().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(INTERVAL).await;
                let mut changed = Vec::new();
                for (path, known) in self.paths.iter().zip(&mut self.contents) {
                    let content = tokio::fs::read(path).await.ok();
                    changed.extend((content != *known).then_some(path));
                    *known = content;
                }
                if !changed.is_empty() {
                    match reload() {
                        Ok(()) => tracing::info!(files = ?changed, "reloaded"),
                        Err(error) => tracing::warn!(files = ?changed, %error, "cannot reload; going on as before"),
                    }
                }
            }
        }));
    }
}

//! Tells a signal for the whole process group, such as Ctrl-C, from one for this process alone.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

/// An idle process in our group, which any such signal ends. Without one, no signal counts as the group's.
pub struct Bystander(Option<Child>);

impl Bystander {
    /// It works in `folder`, where a core dump does no harm.
    pub fn start(folder: &Path) -> Self {
        Self(
            Command::new("cat")
                .current_dir(folder)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .ok(),
        )
    }

    /// Waiting closes its input, and a signal that it has been sent takes effect before it can notice that.
    pub fn got(mut self, signal: Signal) -> bool {
        self.0.take().and_then(|mut child| child.wait().ok()?.signal()) == Some(signal.as_raw())
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        drop(self.0.as_mut().map(Child::wait));
    }
}

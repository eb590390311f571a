//! A network of its own for a plain command, so that copies of it can listen on the same port.

use std::ffi::OsStr;
use std::io;
use std::net::SocketAddr;
use std::process::Command;

use crdplane_object::value;

use crate::helper;
use crate::sandbox::{Isolation, Sandbox};

/// Its loopback leads to one server, and to nothing else. It is gone when this is dropped.
pub struct Network {
    sandbox: Sandbox,
    holder: u32,
}

impl Network {
    pub fn is_allowed() -> bool {
        helper::try_namespaces().is_ok()
    }

    /// `server` has the same address inside.
    pub async fn reaching(server: SocketAddr) -> io::Result<Self> {
        let pod = value!({"metadata": {"name": "operator"}, "status": {"podIP": "198.18.0.2"}});
        let sandbox = Sandbox::new(&pod, Isolation::Full, server)?;
        let holder = sandbox.holder().await?.id();
        Ok(Self { sandbox, holder })
    }

    pub fn command(&self, program: &OsStr) -> io::Result<Command> {
        helper::joining_command(self.holder, program)
    }
}

impl Drop for Network {
    fn drop(&mut self) {
        self.sandbox.removed.cancel();
    }
}

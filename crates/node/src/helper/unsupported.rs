//! Only Linux has namespaces.

use std::io;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::Plan;

fn refuse<T>() -> io::Result<T> {
    Err(io::Error::other("only Linux has them"))
}

pub fn rehearse(_: &Path) -> io::Result<()> {
    refuse()
}

pub fn create(_: &str, _: Option<Ipv4Addr>) -> io::Result<()> {
    refuse()
}

pub fn enter(_: &Plan) -> io::Result<()> {
    refuse()
}

pub fn join(_: u32, _: bool) -> io::Result<()> {
    refuse()
}

pub fn change_root(_: &Plan) -> io::Result<PathBuf> {
    refuse()
}

pub fn send_socket(_: &UnixStream) -> io::Result<()> {
    refuse()
}

pub fn receive_socket(_: &UnixStream) -> io::Result<OwnedFd> {
    refuse()
}

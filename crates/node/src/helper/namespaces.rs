//! Linux's namespaces, as a user without privileges may make them.

use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::Ipv4Addr;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage,
    SendFlags, SocketType, recv, recvmsg, send, sendmsg, socket,
};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, move_into_link_name_space};

use super::Plan;
pub use super::root::change_root;
use super::root::mount_memory;

#[expect(deprecated, reason = "it is unsound only with `FILES`, and its successor needs `unsafe`")]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    Ok(rustix::thread::unshare(flags)?)
}

/// Some systems allow a user namespace, and then nothing in it.
pub fn rehearse(folder: &Path) -> io::Result<()> {
    create("trial", Some(Ipv4Addr::new(198, 18, 0, 2)))?;
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID)?;
    mount_memory(folder)
}

/// The user is root in them, and so keeps the right to mount when a helper starts the next.
pub fn create(hostname: &str, address: Option<Ipv4Addr>) -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWUTS)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("0 {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("0 {group} 1"))?;
    rustix::system::sethostname(hostname.as_bytes())?;
    let Some(address) = address else { return Ok(()) };
    unshare(UnshareFlags::NEWNET)?;
    bring_up_loopback(address)
}

/// Loopback is the Pod's only interface, and has the Pod's address too.
fn bring_up_loopback(address: Ipv4Addr) -> io::Result<()> {
    const NEW_LINK: u16 = 16;
    const NEW_ADDRESS: u16 = 20;
    const LOCAL_ADDRESS: u16 = 2;
    const INET: u8 = 2;
    let [loopback, up] = [1_u32.to_ne_bytes(); 2];
    // An ifinfomsg; then an ifaddrmsg with one attribute.
    configure(NEW_LINK, &[[0; 4], loopback, up, up].concat())?;
    let attribute = [8_u16.to_ne_bytes(), LOCAL_ADDRESS.to_ne_bytes()].concat();
    configure(NEW_ADDRESS, &[&[INET, 32, 0, 0], &loopback, &attribute[..], &address.octets()].concat())
}

/// One request to the kernel's routing netlink.
fn configure(kind: u16, body: &[u8]) -> io::Result<()> {
    const REQUEST_WITH_ANSWER: u16 = 1 | 4;
    let (link, length) = (socket(AddressFamily::NETLINK, SocketType::RAW, None)?, 16 + body.len() as u32);
    let request = [&length.to_ne_bytes()[..], &kind.to_ne_bytes(), &REQUEST_WITH_ANSWER.to_ne_bytes(), &[0; 8], body];
    send(&link, &request.concat(), SendFlags::empty())?;
    let mut answer = [0; 20];
    recv(&link, &mut answer, RecvFlags::empty())?;
    match i32::from_ne_bytes([answer[16], answer[17], answer[18], answer[19]]) {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(-code)),
    }
}

/// The next child is the first process of its namespace.
pub fn enter(plan: &Plan) -> io::Result<()> {
    let (holder, has_network) = plan.pod.ok_or(io::ErrorKind::InvalidInput)?;
    join(holder, has_network)?;
    unshare(UnshareFlags::NEWNS | UnshareFlags::NEWPID)
}

pub fn join(holder: u32, has_network: bool) -> io::Result<()> {
    let kinds = ["user", "uts"].into_iter().chain(has_network.then_some("net"));
    for namespace in
        kinds.map(|kind| File::open(format!("/proc/{holder}/ns/{kind}"))).collect::<io::Result<Vec<_>>>()?
    {
        move_into_link_name_space(namespace.as_fd(), None)?;
    }
    Ok(())
}

/// A socket stays in the network where it was made, whoever uses it.
pub fn send_socket(line: &UnixStream) -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::STREAM, None)?;
    let (sockets, mut space) = ([socket.as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&sockets));
    sendmsg(line, &[IoSlice::new(b"S")], &mut control, SendFlags::empty())?;
    Ok(())
}

pub fn receive_socket(line: &UnixStream) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    recvmsg(line, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let socket = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut sockets) => sockets.next(),
        _ => None,
    });
    socket.ok_or_else(|| io::Error::other("the Pod's network is gone"))
}

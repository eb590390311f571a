//! Whom PostgreSQL runs as when the operator is root.

use std::path::Path;

use crate::error::{Doing, Error, Result};

/// Any service may run as this user, so being it must open nothing.
const SHARED_USER: &str = "nobody";
/// From a range that neither Debian nor systemd hands out. Linux lets a process inspect another only if both user and
/// group are the same, so a group that nobody else has keeps the other processes of [`SHARED_USER`] out of ours.
const OWN_GROUP: u32 = 65521;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Account {
    pub uid: u32,
    pub gid: u32,
    /// Only the group is PostgreSQL's alone.
    pub shares_user: bool,
}

impl Account {
    pub fn named(name: &str) -> Result<Self> {
        let read = |path: &str| std::fs::read_to_string(path).doing("read", Path::new(path));
        Self::find(&read("/etc/passwd")?, &read("/etc/group")?, name)
    }

    fn find(users: &str, groups: &str, name: &str) -> Result<Self> {
        let number = |line: &str, field| line.split(':').nth(field)?.parse::<u32>().ok();
        let entry = users.lines().find(|line| line.split(':').next() == Some(name));
        let Some((uid @ 1.., gid)) = entry.and_then(|line| number(line, 2).zip(number(line, 3))) else {
            return Err(Error::Refused(format!("--user {name:?} must be in /etc/passwd, and not root")));
        };
        if name != SHARED_USER {
            return Ok(Self { uid, gid, shares_user: false });
        }
        if groups.lines().any(|line| number(line, 2) == Some(OWN_GROUP)) {
            return Err(Error::Refused(format!(
                "the group {OWN_GROUP} is in use on this host: give PostgreSQL an account of its own, with --user"
            )));
        }
        Ok(Self { uid, gid: OWN_GROUP, shares_user: true })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_gets_a_group_that_is_not_in_use() {
        let users = "root:x:0:0::/:\nnobody:x:65534:65534::/:\npg:x:101:104::/:\n";
        let find = |groups, name| Account::find(users, groups, name).ok();
        assert_eq!(find("", "nobody"), Some(Account { uid: 65534, gid: OWN_GROUP, shares_user: true }));
        assert_eq!(find("", "pg"), Some(Account { uid: 101, gid: 104, shares_user: false }));
        assert_eq!([find("", "root"), find("", "absent"), find("other:x:65521:\n", "nobody")], [None; 3]);
    }
}

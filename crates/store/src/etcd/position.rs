//! Names one state of the objects in etcd, from what a cheap read can tell.
//!
//! Usually that is the head's revision. But an etcd that is out of space refuses to rewrite the head. A deletion then
//! removes the key `head-current` instead, and while that is absent, the number of objects tells the states apart.

use std::cmp::Reverse;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// When the head was last written.
    pub head: i64,
    /// When `head-current` was written; zero if it is absent.
    pub current: i64,
    /// How many objects there are. A reader finds this out only if `head-current` is absent.
    pub objects: i64,
}

impl Position {
    pub const fn is_counted(self) -> bool {
        self.current == 0
    }

    /// Between two writes of the head, objects can only go.
    pub fn is_before(self, other: Self) -> bool {
        let rank = |position: Self| (position.head, position.is_counted().then_some(Reverse(position.objects)));
        rank(self) < rank(other)
    }

    pub fn differs_from(self, other: Self) -> bool {
        self.is_before(other) || other.is_before(self)
    }
}

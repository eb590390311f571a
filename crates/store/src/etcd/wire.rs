//! The fields of etcd's v3 API that we use. A `oneof` is written as optional fields, which encode alike.

use bytes::Bytes;
use prost::Message;

#[derive(Clone, Copy, Message)]
pub struct Header {
    #[prost(int64, tag = "3")]
    pub revision: i64,
}

#[derive(Clone, Message)]
pub struct KeyValue {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(int64, tag = "3")]
    pub mod_revision: i64,
    /// How often the key has been written; zero in the event of its deletion.
    #[prost(int64, tag = "4")]
    pub version: i64,
    #[prost(bytes = "bytes", tag = "5")]
    pub value: Bytes,
    #[prost(int64, tag = "6")]
    pub lease: i64,
}

/// Also the request to delete a range, which has the first two fields.
#[derive(Clone, Message)]
pub struct Range {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub end: Bytes,
    #[prost(int64, tag = "3")]
    pub limit: i64,
    #[prost(int64, tag = "4")]
    pub revision: i64,
    #[prost(bool, tag = "8")]
    pub keys_only: bool,
    #[prost(bool, tag = "9")]
    pub count_only: bool,
}

impl Range {
    pub fn of(key: Bytes) -> Self {
        Self { key, ..Self::default() }
    }

    /// From `first` up to and including `last`.
    pub fn through(first: Bytes, last: &[u8]) -> Self {
        Self { end: successor(last), ..Self::of(first) }
    }
}

/// The key that sorts right after `key`.
pub fn successor(key: &[u8]) -> Bytes {
    [key, b"\0"].concat().into()
}

#[derive(Message)]
pub struct RangeReply {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(message, repeated, tag = "2")]
    pub found: Vec<KeyValue>,
    #[prost(bool, tag = "3")]
    pub more: bool,
    #[prost(int64, tag = "4")]
    pub count: i64,
}

#[derive(Message)]
pub struct DeleteReply {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(int64, tag = "2")]
    pub deleted: i64,
}

#[derive(Message)]
pub struct Put {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
    #[prost(int64, tag = "3")]
    pub lease: i64,
}

#[derive(Message)]
pub struct Operation {
    #[prost(message, optional, tag = "2")]
    put: Option<Put>,
    #[prost(message, optional, tag = "3")]
    delete: Option<Range>,
}

impl Operation {
    pub fn put(key: Bytes, value: impl Into<Bytes>) -> Self {
        Self::put_leased(key, value, 0)
    }

    pub fn put_leased(key: Bytes, value: impl Into<Bytes>, lease: i64) -> Self {
        Self { put: Some(Put { key, value: value.into(), lease }), delete: None }
    }

    pub const fn delete(range: Range) -> Self {
        Self { put: None, delete: Some(range) }
    }
}

#[derive(Clone, Message)]
pub struct Compare {
    #[prost(int32, tag = "1")]
    relation: i32,
    #[prost(int32, tag = "2")]
    target: i32,
    #[prost(bytes = "bytes", tag = "3")]
    key: Bytes,
    #[prost(int64, optional, tag = "6")]
    mod_revision: Option<i64>,
    #[prost(bytes = "bytes", tag = "64")]
    end: Bytes,
}

impl Compare {
    /// The key was last written at `revision`; zero means that it is absent.
    pub const fn written_at(key: Bytes, revision: i64) -> Self {
        const EQUAL: i32 = 0;
        const MOD_REVISION: i32 = 2;
        Self { relation: EQUAL, target: MOD_REVISION, key, mod_revision: Some(revision), end: Bytes::new() }
    }

    /// No key that is now in the range was written after `revision`.
    pub fn unwritten_since(range: Range, revision: i64) -> Self {
        const LESS: i32 = 2;
        Self { relation: LESS, end: range.end, ..Self::written_at(range.key, revision + 1) }
    }
}

#[derive(Message)]
pub struct Txn {
    #[prost(message, repeated, tag = "1")]
    pub when: Vec<Compare>,
    #[prost(message, repeated, tag = "2")]
    pub then: Vec<Operation>,
}

#[derive(Message)]
pub struct TxnReply {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(bool, tag = "2")]
    pub succeeded: bool,
}

#[derive(Message)]
pub struct Compact {
    #[prost(int64, tag = "1")]
    pub revision: i64,
}

#[derive(Message)]
pub struct Watch {
    #[prost(message, required, tag = "1")]
    pub create: WatchRange,
}

#[derive(Message)]
pub struct WatchRange {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub end: Bytes,
    #[prost(int64, tag = "3")]
    pub start_revision: i64,
}

#[derive(Message)]
pub struct WatchReply {
    #[prost(bool, tag = "4")]
    pub canceled: bool,
    #[prost(int64, tag = "5")]
    pub compact_revision: i64,
    #[prost(string, tag = "6")]
    pub cancel_reason: String,
    #[prost(message, repeated, tag = "11")]
    pub events: Vec<Event>,
}

#[derive(Message)]
pub struct Event {
    /// An enumeration of two: put and delete.
    #[prost(bool, tag = "1")]
    pub deleted: bool,
    #[prost(message, required, tag = "2")]
    pub entry: KeyValue,
}

#[derive(Message)]
pub struct GrantLease {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
}

/// The request to renew or to revoke a lease.
#[derive(Message)]
pub struct LeaseId {
    #[prost(int64, tag = "1")]
    pub id: i64,
}

#[derive(Message)]
pub struct LeaseReply {
    #[prost(int64, tag = "2")]
    pub id: i64,
    /// Not positive if the lease has expired.
    #[prost(int64, tag = "3")]
    pub seconds: i64,
}

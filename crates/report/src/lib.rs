//! What an operator does wrong, from the journal of a server.
//!
//! The [`Recorder`] reads each entry as a `Step` and gives it to the checks. A [`Report`] is what they have found so far.
//! Internal to crdplane: no stability is promised.

mod clients;
mod finding;
mod leftovers;
mod loops;
mod recorder;
mod report;
mod roles;
mod step;
mod timeline;
mod witness;

pub use finding::{Check, Finding, UnknownCheck};
pub use recorder::{Moment, Recorder};
pub use report::Report;
pub use roles::{NoRoles, Roles};
pub use step::is_heartbeat;
pub use witness::Witness;

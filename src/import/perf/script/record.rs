//! What a worker finds in perf's text. It numbers threads and events for itself, as it does frames.

use crate::import::support::StackBatch;
use crate::model::{EventId, NameId, Nanoseconds, ThreadId};

/// Each stack is leaf first.
pub type ScriptBatch = StackBatch<ScriptRecord>;

pub enum ScriptRecord {
    /// With a cookie, it has only its kernel frames so far.
    Sample(SampleFields, Option<Cookie>),
    /// No sample, but the user frames of the earlier samples that have this cookie.
    DeferredChain(Cookie),
    /// Describes the worker's next thread. Names and comments are among the texts of the batch.
    NewThread {
        name: Option<NameId>,
        pid: Option<i64>,
        tid: Option<i64>,
    },
    /// Describes its next event. That comes just before the event's first sample, wherever blocks end.
    NewEvent {
        name: NameId,
        has_period: bool,
    },
    Comment(NameId),
}

#[derive(Clone, Copy)]
pub struct SampleFields {
    pub event: EventId,
    pub thread: ThreadId,
    pub period: Option<u64>,
    pub time: Option<Nanoseconds>,
    pub cpu: Option<u32>,
}

/// Ties the samples that a thread took during one stay in the kernel to its user frames.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cookie {
    pub tid: Option<i64>,
    pub value: u64,
}

//! What a worker has found in one block of text.
//!
//! Each worker numbers frames, threads and events for itself, and describes one only in the first batch that uses
//! it. All ids here are the worker's.

use crate::error::Error;
use crate::import::support::frame_list::FrameList;
use crate::io::Skipped;
use crate::model::{EventId, FrameId, Nanoseconds, Thread, ThreadId};

#[derive(Default)]
pub struct Batch {
    pub new_frames: FrameList,
    pub new_threads: Vec<OwnedThread>,
    /// The name of each, and whether its samples have periods.
    pub new_events: Vec<(Vec<u8>, bool)>,
    /// The frames of all records, each record's leaf first.
    pub frames: Vec<FrameId>,
    pub records: Vec<Record>,
    /// The comments before the first record.
    pub comments: Vec<Vec<u8>>,
    pub skipped: Skipped,
    /// What ends the import, with a line number that counts from the start of the block.
    pub fault: Option<Error>,
}

/// A header and the frames under it.
pub struct Record {
    /// Counted from the start of the block.
    pub line: u64,
    pub frame_count: usize,
    pub thread: ThreadId,
    pub kind: RecordKind,
}

pub enum RecordKind {
    Sample(SampleFields),
    /// A sample that has only its kernel frames so far.
    AwaitingChain(SampleFields, Cookie),
    /// No sample, but the user frames of the earlier samples that have this cookie.
    DeferredChain(Cookie),
}

#[derive(Clone, Copy)]
pub struct SampleFields {
    pub event: EventId,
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

pub struct OwnedThread {
    pub name: Option<Vec<u8>>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
}

impl OwnedThread {
    pub fn new(thread: Thread) -> Self {
        Self { name: thread.name.map(<[u8]>::to_vec), pid: thread.pid, tid: thread.tid }
    }

    pub fn as_thread(&self) -> Thread<'_> {
        Thread { name: self.name.as_deref(), pid: self.pid, tid: self.tid }
    }
}

impl Batch {
    /// Empties the lists, and keeps their memory for the next block.
    pub fn clear(&mut self) {
        self.new_frames.clear();
        self.new_threads.clear();
        self.new_events.clear();
        self.frames.clear();
        self.records.clear();
        self.comments.clear();
    }
}

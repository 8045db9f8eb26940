//! Declares each thread once, for formats that spell a sample's thread out in every sample.

use crate::model::{Interner, NameId, SampleSink, Thread, ThreadId};
use crate::sys::hash::HashMap;

#[derive(Default)]
pub struct ThreadCache {
    names: Interner<u8, NameId>,
    ids: HashMap<Key, ThreadId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    name: Option<NameId>,
    pid: Option<i64>,
    tid: Option<i64>,
}

impl ThreadCache {
    /// The sink's id for a thread; `None` if nothing is known of it.
    #[inline]
    pub fn id(&mut self, sink: &mut dyn SampleSink, thread: Thread) -> Option<ThreadId> {
        if thread == Thread::default() {
            return None;
        }
        let key =
            Key { name: thread.name.map(|name| self.names.intern(name)), pid: thread.pid, tid: thread.tid };
        Some(*self.ids.entry(key).or_insert_with(|| sink.thread(thread)))
    }
}

//! The threads of a trace. Their names may come last, so they are declared only at its end.

use super::event::{Event, Ident, Idents};
use crate::model::{Id, SampleSink, Thread, ThreadId, id_type};
use crate::sys::hash::HashMap;

id_type! {
    /// A thread, in the order first seen.
    pub struct Track;
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Ids {
    pid: Ident,
    tid: Ident,
}

#[derive(Default)]
pub struct Threads {
    /// By track.
    ids: Vec<Ids>,
    tracks: HashMap<Ids, Track>,
    /// The track of the previous event, which the next is likely to share.
    last: Track,
    thread_names: HashMap<Ids, Vec<u8>>,
    process_names: HashMap<Ident, Vec<u8>>,
}

impl Threads {
    /// The track of an event's thread.
    #[inline]
    pub fn track(&mut self, event: &Event) -> Track {
        let ids = Ids { pid: event.pid, tid: event.tid };
        if self.ids.get(self.last.index()) != Some(&ids) {
            self.last = *self.tracks.entry(ids).or_insert_with(|| {
                self.ids.push(ids);
                Track::from_index(self.ids.len() - 1)
            });
        }
        self.last
    }

    /// Takes note of a metadata event.
    pub fn describe(&mut self, event: &Event) {
        let name = event.given_name.clone();
        match &event.name[..] {
            _ if name.is_empty() => {}
            b"thread_name" => _ = self.thread_names.insert(Ids { pid: event.pid, tid: event.tid }, name),
            b"process_name" => _ = self.process_names.insert(event.pid, name),
            _ => {}
        }
    }

    /// The sink's id for each track. A thread without a name takes that of its process.
    pub fn declare(&self, idents: &Idents, sink: &mut dyn SampleSink) -> Vec<ThreadId> {
        let declare = |ids: &Ids| {
            let own_name = self.thread_names.get(ids).map(Vec::as_slice).or(idents.text(ids.tid));
            let process_name = self.process_names.get(&ids.pid).map(Vec::as_slice).or(idents.text(ids.pid));
            sink.thread(Thread {
                name: own_name.or(process_name),
                pid: ids.pid.number(),
                tid: ids.tid.number(),
            })
        };
        self.ids.iter().map(declare).collect()
    }
}

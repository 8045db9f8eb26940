//! Samples that wait for those of later chunks, so that all come in time order. Chunks overlap in time, because an
//! event is written only after it has ended, and may then wait in its thread's buffer.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::measures::{COLUMNS, JfrColumn};
use crate::error::Result;
use crate::import::support::Timed;
use crate::model::{FrameId, Interner, LabelId, NameId, Nanoseconds, Sample, SampleSink, ThreadId, Weight};

/// All about a sample but its time and weight.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EventKey {
    /// In [`ChunkSamples::stacks`].
    pub stack: u32,
    pub thread: Option<ThreadId>,
    /// In [`Backlog::states`].
    pub state: Option<NameId>,
    pub class: Option<LabelId>,
    pub column: JfrColumn,
    /// Whether it counts in `samples` too.
    pub stands_in: bool,
    /// For a batch of wall-clock samples that are to be reported one by one, the time between two; otherwise 0.
    pub step: Nanoseconds,
}

/// The samples of one chunk.
#[derive(Default)]
pub struct ChunkSamples {
    /// Earliest first, each with its weight and the number of samples that it stands for.
    pub samples: Vec<Timed<EventKey, 2>>,
    /// Each is root first.
    pub stacks: Interner<FrameId>,
}

/// The next sample to report of a chunk, or of a batch in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Due {
    time: Option<Nanoseconds>,
    /// Counts all the chunks that were ever added.
    chunk: usize,
    sample: usize,
    /// How many of the batch's samples have been reported.
    done: u64,
}

#[derive(Default)]
pub struct Backlog {
    /// The names of threads' states.
    pub states: Interner<u8, NameId>,
    /// Each with the number of its entries in `due`.
    chunks: VecDeque<(ChunkSamples, usize)>,
    reported_chunks: usize,
    due: BinaryHeap<Reverse<Due>>,
}

impl Backlog {
    pub fn add(&mut self, chunk: ChunkSamples) {
        let Some(time) = chunk.samples.first().map(|first| first.time) else { return };
        self.due.push(Reverse(Due {
            time,
            chunk: self.reported_chunks + self.chunks.len(),
            sample: 0,
            done: 0,
        }));
        self.chunks.push_back((chunk, 1));
    }

    pub fn bytes_held(&self) -> usize {
        let size = |chunk: &ChunkSamples| size_of_val(&chunk.samples[..]) + size_of_val(chunk.stacks.arena());
        self.chunks.iter().map(|(chunk, _)| size(chunk)).sum()
    }

    /// Reports the earliest samples, until only those of the latest `chunks_left` chunks are left.
    pub fn report(&mut self, chunks_left: usize, sink: &mut dyn SampleSink) -> Result<()> {
        while self.chunks.len() > chunks_left
            && let Some(Reverse(due)) = self.due.pop()
        {
            self.report_one(due, sink)?;
            while self.chunks.front().is_some_and(|&(_, entries)| entries == 0) {
                self.chunks.pop_front();
                self.reported_chunks += 1;
            }
        }
        Ok(())
    }

    fn report_one(&mut self, due: Due, sink: &mut dyn SampleSink) -> Result<()> {
        let (ChunkSamples { samples, stacks }, entries) = &mut self.chunks[due.chunk - self.reported_chunks];
        let Timed { key, weights: [mut weight, mut count], .. } = samples[due.sample];
        *entries -= 1;
        let mut schedule = |next| {
            self.due.push(Reverse(next));
            *entries += 1;
        };
        if let Some(next) = samples.get(due.sample + 1).filter(|_| due.done == 0) {
            schedule(Due { time: next.time, sample: due.sample + 1, ..due });
        }
        if key.step > 0 {
            if Weight::from(due.done + 1) < count {
                let time = due.time.map(|time| time.saturating_add(key.step));
                schedule(Due { time, done: due.done + 1, ..due });
            }
            [weight, count] = [Weight::ONE; 2];
        }
        let mut weights = [Weight::ZERO; COLUMNS.len()];
        weights[key.column as usize] = weight;
        weights[key.column.counter() as usize] = count;
        if key.stands_in {
            weights[JfrColumn::Samples as usize] = count;
        }
        sink.sample(&Sample {
            time: due.time,
            thread: key.thread,
            state: key.state.and_then(|state| str::from_utf8(self.states.get(state)).ok()),
            labels: key.class.as_slice(),
            ..Sample::new(stacks.get(key.stack), &weights)
        })
    }
}

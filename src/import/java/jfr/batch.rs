//! The samples of one chunk, which wait for those of the next so that all come in time order.

use std::collections::VecDeque;

use super::measures::{COLUMNS, Column, ColumnSet};
use super::stacks::StackSpan;
use crate::error::Result;
use crate::import::support::time_order::Timed;
use crate::model::{FrameId, Interner, LabelId, NameId, Sample, SampleSink, ThreadId, Weight};

/// All about a sample but its time and weight.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    pub stack: StackSpan,
    pub thread: Option<ThreadId>,
    pub state: Option<NameId>,
    pub class: Option<LabelId>,
    /// Where its weight counts.
    pub columns: ColumnSet,
    /// Where the number of its events counts.
    pub counter: Option<Column>,
}

#[derive(Default)]
pub struct Batch {
    /// Earliest first, each with its weight and its number of events.
    pub samples: VecDeque<Timed<Key, 2>>,
    pub frames: Vec<FrameId>,
    pub states: Interner<u8, NameId>,
}

impl Batch {
    /// Reports this batch's samples, merged by time with the earliest samples of `next`. Chunks overlap in time,
    /// because an event is written only after it has ended, and may then wait in its thread's buffer.
    pub fn report(mut self, next: &mut Self, sink: &mut dyn SampleSink) -> Result<()> {
        while let Some(own) = self.samples.front() {
            let is_next_earlier = next.samples.front().is_some_and(|other| other.time < own.time);
            if is_next_earlier { next.report_first(sink)? } else { self.report_first(sink)? }
        }
        Ok(())
    }

    fn report_first(&mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let Some(Timed { key, time, weights: [weight, events], .. }) = self.samples.pop_front() else {
            return Ok(());
        };
        let mut weights = [Weight::ZERO; COLUMNS.len()];
        key.columns.numbers().for_each(|column| weights[column] = weight);
        key.counter.inspect(|&counter| weights[counter as usize] = events);
        sink.sample(&Sample {
            time,
            thread: key.thread,
            state: key.state.and_then(|state| str::from_utf8(self.states.get(state)).ok()),
            labels: key.class.as_slice(),
            ..Sample::new(&self.frames[key.stack.start..key.stack.end], &weights)
        })
    }
}

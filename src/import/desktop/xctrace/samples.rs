//! The rows of an export as samples in time order. A query may select several tables, one after the other.

use super::element::Tag;
use crate::error::{Error, Result};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::time_order::TimeOrder;
use crate::model::{
    Columns, Frame, FrameId, Interner, Merge, NameId, Nanoseconds, Sample, SampleSink, ThreadId, Weight,
    id_type,
};

id_type! {
    /// A distinct list of frames, leaf first.
    pub struct BacktraceId;
}

/// All about a row but its time and weight.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row {
    pub backtrace: Option<BacktraceId>,
    pub thread: Option<ThreadId>,
    pub cpu: Option<u32>,
    pub state: Option<NameId>,
}

pub struct Samples {
    order: TimeOrder<Row, 2>,
    /// The tag and the value of the first weight.
    first: Option<(Tag, u64)>,
    pub unweighed_rows: u64,
}

impl Samples {
    pub fn new(merge: Merge) -> Self {
        Self { order: TimeOrder::new(merge), first: None, unweighed_rows: 0 }
    }

    pub fn add(&mut self, row: Row, time: Option<Nanoseconds>, weighed_by: Tag, weight: u64) -> Result<()> {
        if self.first.get_or_insert((weighed_by, weight)).0 != weighed_by {
            return Err(Error::new("it mixes rows that weigh time with rows that weigh cycles"));
        }
        self.order.add(row, time, [Weight::ONE, weight.into()])
    }

    /// Returns how many rows had no weight. `backtraces` are leaf first.
    pub fn report(
        mut self,
        backtraces: &Interner<FrameId, BacktraceId>,
        states: &Interner<u8, NameId>,
        limit: &mut ExpansionLimit,
        sink: &mut dyn SampleSink,
    ) -> Result<u64> {
        let Some((weighed_by, first_weight)) = self.first else {
            return Err(Error::new("this xctrace export has no rows with a weight")
                .hint("export the table whose schema is `time-profile` or `cpu-profile`"));
        };
        let measure = if weighed_by == Tag::Cycles { ("cycles", "count") } else { ("time", "nanoseconds") };
        let mut columns = Columns::named([(Columns::SAMPLES, "count"), measure]);
        columns.chosen = 0;
        columns.set_period(0, Weight::ONE);
        if weighed_by == Tag::Nanoseconds {
            columns.set_period(1, first_weight.into());
        }
        sink.begin(&columns)?;
        let mut stack = Vec::new();
        for sample in self.order.take()? {
            let Row { backtrace, thread, cpu, state } = sample.key;
            stack.clear();
            stack.extend(backtrace.map_or(&[][..], |backtrace| backtraces.get(backtrace)).iter().rev());
            if stack.is_empty() {
                stack.push(sink.frame(Frame::default()));
            }
            limit.use_stack(stack.len())?;
            let state = state.and_then(|state| str::from_utf8(states.get(state)).ok());
            sink.sample(&Sample {
                time: sample.time,
                thread,
                cpu,
                state,
                ..Sample::new(&stack, &sample.weights)
            })?;
        }
        Ok(self.unweighed_rows)
    }
}

//! A chunk's events as samples.

use std::collections::VecDeque;

use super::chunk::JfrChunk;
use super::measures::{COLUMNS, ColumnSet, EventAmount, EventKind, JfrColumn};
use super::references::{References, StackSpan};
use super::types::FieldValue;
use crate::error::Result;
use crate::import::support::{TimeOrder, Timed, cached};
use crate::model::{Facts, FrameId, Interner, LabelId, NameId, Sample, SampleSink, ThreadId, Weight};

/// A kind of event to read, and the columns in which it counts.
pub struct Reading {
    pub kind: &'static EventKind,
    pub columns: ColumnSet,
}

/// The chunk's samples. Each thread, state and class that events refer to is declared once.
pub fn read_events(
    chunk: &JfrChunk,
    readings: &[Reading],
    mut stacks: References,
    pid: Option<i64>,
) -> Result<ChunkSamples> {
    let types = stacks.pools.types;
    let fields_of = |reading: &Reading| {
        let EventKind { type_name, amount, class_field, .. } = *reading.kind;
        types.want(
            type_name,
            ["startTime", "stackTrace", "sampledThread", "eventThread", "state", class_field, amount.field()],
        )
    };
    let layouts = Vec::from_iter(readings.iter().filter_map(|reading| Some((fields_of(reading)?, reading))));
    let (mut threads, mut states, mut classes) = Default::default();
    let mut state_names = Interner::default();
    let clock = chunk.clock();
    let needs = stacks.sink.needs();
    let mut order = TimeOrder::new(stacks.sink.merge());
    let mut records = chunk.records();
    while records.remaining() > 0 {
        let (id, mut cursor) = records.record()?;
        let of = types.of_event(id);
        let layout = layouts.iter().find(|(fields, _)| Some(fields.of) == of);
        let Some(&(ref fields, &Reading { kind, columns })) = layout else { continue };
        let [ticks, trace, sampled_thread, event_thread, state, class, number] =
            types.read_fields(fields, &mut cursor)?;
        let weight = match (kind.amount, number.number()) {
            (EventAmount::One, _) => 1,
            (EventAmount::Duration, Some(ticks)) => clock.length(ticks),
            (EventAmount::TypeField(_), Some(number)) => number.cast_signed().max(0).cast_unsigned(),
            (amount, None) => return Err(cursor.damaged(format!("an event has no `{}`", amount.field()))),
        };
        let mut key = EventKey {
            stack: stacks.get(trace)?,
            columns,
            counter: kind.column.counter(),
            ..EventKey::default()
        };
        if needs.has(Facts::THREAD_AND_IDS) {
            let thread = if sampled_thread == FieldValue::Absent { event_thread } else { sampled_thread };
            key.thread = cached(&mut threads, thread, || stacks.thread(thread, pid))?;
        }
        if needs.has(Facts::STATE) {
            key.state = cached(&mut states, state, || {
                let name = stacks.text(state)?;
                Ok((!name.is_empty())
                    .then(|| state_names.intern(name.strip_prefix(b"STATE_").unwrap_or(&name))))
            })?;
        }
        if needs.has(Facts::LABELS) {
            key.class = cached(&mut classes, class, || stacks.class_label(class))?;
        }
        order.add(key, ticks.number().map(|ticks| clock.time(ticks)), [weight.into(), Weight::ONE])?;
    }
    Ok(ChunkSamples { samples: order.take()?.into(), frames: stacks.frames, states: state_names })
}

/// All about a sample but its time and weight.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct EventKey {
    stack: StackSpan,
    thread: Option<ThreadId>,
    state: Option<NameId>,
    class: Option<LabelId>,
    /// Where its weight counts.
    columns: ColumnSet,
    /// Where the number of its events counts.
    counter: Option<JfrColumn>,
}

/// The samples of one chunk, which wait for those of the next so that all come in time order.
#[derive(Default)]
pub struct ChunkSamples {
    /// Earliest first, each with its weight and its number of events.
    samples: VecDeque<Timed<EventKey, 2>>,
    frames: Vec<FrameId>,
    states: Interner<u8, NameId>,
}

impl ChunkSamples {
    /// Reports these samples, merged by time with the earliest samples of `next`. Chunks overlap in time,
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

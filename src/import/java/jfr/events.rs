//! A chunk's events as samples.

use super::backlog::{ChunkSamples, EventKey};
use super::chunk::{Clock, JfrChunk};
use super::cursor::JfrCursor;
use super::measures::{ColumnSet, EventKind, JfrColumn};
use super::references::References;
use super::survey::Survey;
use super::survivors::{Allocation, HeapCall, SurvivalEvents};
use super::types::{FieldValue, WantedFields};
use crate::error::Result;
use crate::import::support::{TimeOrder, cached};
use crate::model::{Facts, Interner, LabelId, Merge, NameId, Nanoseconds, ThreadId, Weight};
use crate::sys::hash::HashMap;

/// The most wall-clock samples that async-profiler writes as one event.
const MAX_BATCH: u64 = 1000;

/// How the events of a chunk are weighed.
pub struct Weighing<'a> {
    pub survey: &'a Survey,
    /// The columns that the sink keeps.
    pub kept: ColumnSet,
    /// The measure whose samples count in `samples` too.
    pub stand_in: Option<JfrColumn>,
    /// Weights to take in place of those stated, by the offset of an event's fields.
    pub corrected: HashMap<usize, u64>,
}

/// How to read one kind of event.
struct Layout {
    kind: EventKind,
    fields: WantedFields<9>,
    least_weight: u64,
}

/// Declares each thread, state and class that events refer to once.
pub struct EventReader<'a> {
    chunk: &'a JfrChunk,
    clock: Clock,
    weighing: Weighing<'a>,
    wall_interval: Option<Nanoseconds>,
    references: References<'a>,
    needs: Facts,
    state_names: &'a mut Interner<u8, NameId>,
    threads: HashMap<FieldValue, Option<ThreadId>>,
    states: HashMap<FieldValue, Option<NameId>>,
    classes: HashMap<FieldValue, Option<LabelId>>,
    order: TimeOrder<EventKey, 2>,
    survival: SurvivalEvents,
}

impl<'a> EventReader<'a> {
    pub fn new(
        chunk: &'a JfrChunk,
        weighing: Weighing<'a>,
        references: References<'a>,
        state_names: &'a mut Interner<u8, NameId>,
    ) -> Self {
        let needs = references.sink.needs();
        Self {
            chunk,
            clock: chunk.clock(),
            wall_interval: weighing.survey.wall_interval(),
            weighing,
            references,
            needs,
            state_names,
            threads: HashMap::default(),
            states: HashMap::default(),
            classes: HashMap::default(),
            // Neighbours in a chunk may have samples of another chunk, or of a batch, between them.
            order: TimeOrder::new(if needs.has(Facts::ORDER) { Merge::Nothing } else { Merge::All }),
            survival: SurvivalEvents::default(),
        }
    }

    pub fn read(mut self) -> Result<(ChunkSamples, SurvivalEvents)> {
        let types = self.references.pools.types;
        let layouts = Vec::from_iter(self.weighing.survey.kinds.iter().filter_map(|&kind| self.layout(kind)));
        let mut records = self.chunk.records();
        while records.remaining() > 0 {
            let (id, fields) = records.record()?;
            let of = types.of_event(id);
            if let Some(layout) = layouts.iter().find(|layout| Some(layout.fields.of) == of) {
                self.add(layout, fields)?;
            }
        }
        Ok((ChunkSamples { samples: self.order.take()?, stacks: self.references.stacks }, self.survival))
    }

    /// `None` for events that count in no kept column, and cannot be the zero of time.
    fn layout(&self, kind: EventKind) -> Option<Layout> {
        let Weighing { survey, kept, stand_in, .. } = self.weighing;
        let mut columns = survey.columns_of(&kind);
        if stand_in.is_some_and(|other| columns.has(other)) {
            columns = columns.with(JfrColumn::Samples);
        } else if kind.column == JfrColumn::MallocSpace {
            columns = columns.with(JfrColumn::LeakedSpace);
        }
        let comes_last = columns.has(JfrColumn::OldSpace) || kind.column == JfrColumn::LeakedSpace;
        if !kept.meets(columns) && (comes_last || !self.needs.has(Facts::TIME)) {
            return None;
        }
        #[rustfmt::skip]
        let names = [
            "startTime", "stackTrace", "sampledThread", "eventThread", "state", "address", "timeSpan",
            kind.object_field, kind.amount_field,
        ];
        let fields = self.references.pools.types.want(kind.type_name, names)?;
        Some(Layout { kind, fields, least_weight: survey.least_weight(kind.column) })
    }

    fn add(&mut self, layout: &Layout, mut cursor: JfrCursor) -> Result<()> {
        let corrected = self.weighing.corrected.get(&cursor.position()).copied();
        let [ticks, trace, sampled_thread, event_thread, state, address, time_span, object, amount] =
            self.references.pools.types.read_fields(&layout.fields, &mut cursor)?;
        let EventKind { mut column, amount_field, .. } = layout.kind;
        let time = ticks.number().map(|ticks| self.clock.time(ticks));
        let address = address.number().filter(|_| self.weighing.kept.has(JfrColumn::LeakedSpace));
        if column == JfrColumn::LeakedSpace {
            self.survival.heap_calls.extend(address.map(|address| HeapCall {
                time,
                address,
                allocation: None,
            }));
            return Ok(());
        }
        let weight = match (amount.number(), column) {
            _ if amount_field.is_empty() => 1,
            (Some(ticks), JfrColumn::Cpu | JfrColumn::LockWait | JfrColumn::ParkWait) => {
                self.clock.length(ticks)
            }
            (Some(number), _) => corrected.unwrap_or(number.cast_signed().max(0).cast_unsigned()),
            (None, _) => return Err(cursor.damaged(format!("an event has no `{amount_field}`"))),
        };
        let weight = weight.max(layout.least_weight);
        if column == JfrColumn::Samples && self.wall_interval.is_some() && self.is_wall_clock_state(state)? {
            column = JfrColumn::WallSamples;
        }
        let stands_in = self.weighing.stand_in == Some(column);
        let mut key = EventKey { column, stands_in, ..EventKey::default() };
        let counts_in =
            ColumnSet::NONE.with(column).with(if stands_in { JfrColumn::Samples } else { column });
        // Of the other events only the time matters, and for a selection what it tests.
        let is_kept = self.weighing.kept.meets(counts_in) || address.is_some();
        key.stack = self.references.stack(if is_kept { trace } else { FieldValue::Absent })?;
        let thread = if sampled_thread == FieldValue::Absent { event_thread } else { sampled_thread };
        self.describe(&mut key, thread, state, object)?;
        let allocation = Allocation { time, key, weight };
        match column {
            JfrColumn::WallSamples => return self.add_batch(key, time, weight, time_span.number()),
            JfrColumn::OldSpace | JfrColumn::OldSamples => {
                self.survival.old_objects.push(allocation);
                return Ok(());
            }
            JfrColumn::MallocSpace => {
                let call = |address| HeapCall { time, address, allocation: Some(allocation) };
                self.survival.heap_calls.extend(address.map(call));
            }
            _ => {}
        }
        self.order.add(key, time, [weight.into(), Weight::ONE])
    }

    /// Fills in those facts of an event that are needed.
    fn describe(
        &mut self,
        key: &mut EventKey,
        thread: FieldValue,
        state: FieldValue,
        object: FieldValue,
    ) -> Result<()> {
        if self.needs.has(Facts::THREAD_AND_IDS) {
            key.thread = cached(&mut self.threads, thread, || self.references.thread(thread))?;
        }
        if self.needs.has(Facts::STATE) {
            key.state = self.state(state)?;
        }
        if self.needs.has(Facts::LABELS) {
            key.class = cached(&mut self.classes, object, || self.references.class_label(object))?;
        }
        Ok(())
    }

    fn state(&mut self, state: FieldValue) -> Result<Option<NameId>> {
        cached(&mut self.states, state, || {
            let name = self.references.text(state)?;
            Ok((!name.is_empty())
                .then(|| self.state_names.intern(name.strip_prefix(b"STATE_").unwrap_or(&name))))
        })
    }

    fn is_wall_clock_state(&mut self, state: FieldValue) -> Result<bool> {
        Ok(self.state(state)?.is_some_and(|name| self.state_names.get(name) != b"DEFAULT"))
    }

    /// Adds `count` wall-clock samples of a thread that stayed asleep. From version 4.3 on, async-profiler gives the
    /// ticks from the first to the last.
    fn add_batch(
        &mut self,
        mut key: EventKey,
        time: Option<Nanoseconds>,
        count: u64,
        span: Option<u64>,
    ) -> Result<()> {
        if self.needs.has(Facts::ORDER) && (2..=MAX_BATCH).contains(&count) {
            let stated = span.map(|ticks| self.clock.length(ticks) / (count - 1));
            key.step = stated.or(self.wall_interval).unwrap_or(0);
        }
        self.order.add(key, time, [count.into(); 2])
    }
}

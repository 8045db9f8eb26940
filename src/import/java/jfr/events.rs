//! A chunk's events as samples.

use super::batch::{Batch, Key};
use super::chunk::Chunk;
use super::measures::{Amount, Column, ColumnSet, EventKind};
use super::pools::Pools;
use super::stacks::Stacks;
use super::types::{Value, Wanted};
use crate::error::Result;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::time_order::TimeOrder;
use crate::model::{
    Facts, Interner, Label, LabelId, LabelValue, NameId, SampleSink, Thread, ThreadId, Weight,
};
use crate::sys::hash::HashMap;

/// A kind of event to read, and the columns in which it counts.
pub struct Reading {
    pub kind: &'static EventKind,
    pub columns: ColumnSet,
}

/// A [`Reading`], with the fields of its type of event looked up in the chunk's metadata.
struct EventLayout {
    fields: Wanted<7>,
    amount: Amount,
    columns: ColumnSet,
    counter: Option<Column>,
}

/// Declares what events refer to, once for each distinct reference.
pub struct EventReader<'a> {
    chunk: &'a Chunk,
    pools: &'a Pools<'a>,
    sink: &'a mut dyn SampleSink,
    pid: Option<i64>,
    limit: ExpansionLimit,
    stacks: Stacks<'a>,
    thread_fields: Option<Wanted<4>>,
    threads: HashMap<Value, Option<ThreadId>>,
    states: HashMap<Value, Option<NameId>>,
    state_names: Interner<u8, NameId>,
    classes: HashMap<Value, Option<LabelId>>,
}

impl<'a> EventReader<'a> {
    pub fn new(
        chunk: &'a Chunk,
        pools: &'a Pools<'a>,
        pid: Option<i64>,
        mut limit: ExpansionLimit,
        sink: &'a mut dyn SampleSink,
    ) -> Self {
        limit.earn(chunk.size());
        Self {
            chunk,
            pools,
            pid,
            limit,
            stacks: Stacks::new(pools, sink.needs()),
            sink,
            thread_fields: pools
                .types
                .want("java.lang.Thread", ["javaName", "osName", "osThreadId", "javaThreadId"]),
            threads: HashMap::default(),
            states: HashMap::default(),
            state_names: Interner::default(),
            classes: HashMap::default(),
        }
    }

    pub fn read(mut self, readings: &[Reading]) -> Result<Batch> {
        let types = self.pools.types;
        let with_fields = |reading: &Reading| {
            let EventKind { type_name, column, amount, class_field, .. } = *reading.kind;
            let names = [
                "startTime",
                "stackTrace",
                "sampledThread",
                "eventThread",
                "state",
                class_field,
                amount.field(),
            ];
            let fields = types.want(type_name, names)?;
            Some(EventLayout { fields, amount, columns: reading.columns, counter: column.counter() })
        };
        let layouts: Vec<EventLayout> = readings.iter().filter_map(with_fields).collect();
        let clock = self.chunk.clock();
        let needs = self.sink.needs();
        let mut order = TimeOrder::new(self.sink.merge());
        let mut records = self.chunk.records();
        while records.remaining() > 0 {
            let (id, mut cursor) = records.record()?;
            let of = types.of_event(id);
            let layout = layouts.iter().find(|layout| Some(layout.fields.of) == of);
            let Some(EventLayout { fields, amount, columns, counter }) = layout else { continue };
            let [ticks, trace, sampled_thread, event_thread, state, class, number] =
                types.read_fields(fields, &mut cursor)?;
            let weight = match (amount, number.number()) {
                (Amount::One, _) => 1,
                (Amount::Duration, Some(ticks)) => clock.length(ticks),
                (Amount::Field(_), Some(number)) => number.cast_signed().max(0).cast_unsigned(),
                (_, None) => return Err(cursor.damaged(format!("an event has no `{}`", amount.field()))),
            };
            let thread = if sampled_thread == Value::Absent { event_thread } else { sampled_thread };
            let key = Key {
                stack: self.stacks.get(trace, &mut self.limit, self.sink)?,
                thread: if needs.has(Facts::THREAD | Facts::PID | Facts::TID) {
                    self.thread(thread)?
                } else {
                    None
                },
                state: if needs.has(Facts::STATE) { self.state(state)? } else { None },
                class: if needs.has(Facts::LABELS) { self.class(class)? } else { None },
                columns: *columns,
                counter: *counter,
            };
            self.limit.use_stack(key.stack.end - key.stack.start)?;
            order.add(key, ticks.number().map(|ticks| clock.time(ticks)), [weight.into(), Weight::ONE])?;
        }
        Ok(Batch {
            samples: order.take()?.into(),
            frames: self.stacks.into_frames(),
            states: self.state_names,
        })
    }

    fn thread(&mut self, reference: Value) -> Result<Option<ThreadId>> {
        if let Some(&known) = self.threads.get(&reference) {
            return Ok(known);
        }
        let [java_name, system_name, system_id, java_id] =
            self.pools.fields(reference, self.thread_fields.as_ref())?;
        let mut name = self.pools.text(java_name)?;
        if name.is_empty() {
            name = self.pools.text(system_name)?;
        }
        self.limit.spend(name.len())?;
        // A virtual thread has no id in the system.
        let tid = system_id.number().filter(|&id| id != 0).or(java_id.number()).map(u64::cast_signed);
        let thread = Thread { name: (!name.is_empty()).then_some(&name), pid: self.pid, tid };
        let id = (thread != Thread::default()).then(|| self.sink.thread(thread));
        self.threads.insert(reference, id);
        Ok(id)
    }

    fn state(&mut self, reference: Value) -> Result<Option<NameId>> {
        if let Some(&known) = self.states.get(&reference) {
            return Ok(known);
        }
        let name = self.pools.text(reference)?;
        self.limit.spend(name.len())?;
        let id = (!name.is_empty())
            .then(|| self.state_names.intern(name.strip_prefix(b"STATE_").unwrap_or(&name)));
        self.states.insert(reference, id);
        Ok(id)
    }

    fn class(&mut self, reference: Value) -> Result<Option<LabelId>> {
        if let Some(&known) = self.classes.get(&reference) {
            return Ok(known);
        }
        let name = self.stacks.class_name(reference)?;
        self.limit.spend(name.len())?;
        let id = (!name.is_empty())
            .then(|| self.sink.label(Label { key: b"class", value: LabelValue::Text(&name) }))
            .flatten();
        self.classes.insert(reference, id);
        Ok(id)
    }
}

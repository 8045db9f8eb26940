//! A first look at a chunk's events: which kinds it has, and what they say of the recording as a whole.

use super::cursor::{CHECKPOINT_RECORD, Cursor};
use super::measures::{Column, ColumnSet, EVENT_KINDS, EXECUTION_SAMPLE, EventKind};
use super::pools::Pools;
use super::types::{TypeIndex, Value};
use crate::error::{Error, Result};
use crate::model::Id;

pub struct Survey {
    /// The kinds of event by which the chunk is weighed.
    pub kinds: Vec<&'static EventKind>,
    pub pid: Option<i64>,
    /// Whether the JVM's own sampler was on, even if it took no sample during this chunk.
    pub is_sampling: bool,
    /// The fault of the first event whose type the chunk does not declare.
    pub unknown_event: Option<Error>,
}

impl Survey {
    pub fn of(mut records: Cursor, pools: &Pools) -> Result<Self> {
        let types = pools.types;
        let information = types.want("jdk.JVMInformation", ["pid"]);
        let setting = types.want("jdk.ActiveSetting", ["id", "name", "value"]);
        let sampler = types.named(EXECUTION_SAMPLE);
        let mut has_events = vec![false; types.count()];
        let mut pid = None;
        let mut unknown_event = None;
        let mut is_enabled = false;
        let mut has_period = false;
        while records.remaining() > 0 {
            let (id, mut fields) = records.record()?;
            let Some(of) = types.of_event(id) else {
                if id > CHECKPOINT_RECORD {
                    unknown_event.get_or_insert_with(|| {
                        fields.damaged(format!("an event is of the undeclared type {id}"))
                    });
                }
                continue;
            };
            has_events[of.index()] = true;
            if let Some(wanted) = information.as_ref().filter(|wanted| wanted.of == of) {
                let [number] = types.read_fields(wanted, &mut fields)?;
                pid = number.number().map(u64::cast_signed);
            } else if let Some(wanted) = setting.as_ref().filter(|wanted| wanted.of == of)
                && let [Value::Number(id), name @ Value::At { .. }, value] =
                    types.read_fields(wanted, &mut fields)?
                && types.with_id(id) == sampler
            {
                is_enabled |= pools.text(name)? == b"enabled" && pools.text(value)? == b"true";
                // async-profiler has no such setting, and calls the event enabled in wall-clock mode too.
                has_period |= pools.text(name)? == b"period";
            }
        }
        let has = |name| types.named(name).is_some_and(|of: TypeIndex| has_events[of.index()]);
        let is_weighed = |kind: &&EventKind| has(kind.type_name) && !kind.yields_to.is_some_and(has);
        Ok(Self {
            kinds: EVENT_KINDS.iter().filter(is_weighed).collect(),
            pid,
            unknown_event,
            is_sampling: is_enabled && has_period,
        })
    }

    fn columns(&self) -> ColumnSet {
        self.kinds.iter().fold(ColumnSet::default(), |set, kind| set.with(kind.column))
    }

    /// The column to weigh by unless the user names one; `None` if nothing in the chunk tells.
    pub fn default_column(&self) -> Option<usize> {
        let columns = self.columns();
        let has_samples = self.is_sampling || columns.contains(Column::WallSamples);
        if has_samples { Some(Column::Samples as usize) } else { columns.numbers().next() }
    }
}

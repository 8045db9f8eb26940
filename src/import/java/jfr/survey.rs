//! A first look at a chunk's events: which kinds it has, and what they say of how it was recorded.

use bstr::ByteSlice;

use super::cursor::{CHECKPOINT_RECORD, JfrCursor};
use super::measures::{ColumnSet, EVENT_KINDS, EXECUTION_SAMPLE, EventKind, JfrColumn};
use super::pools::Pools;
use super::types::{FieldValue, TypeIndex};
use crate::error::{Error, Result};
use crate::model::{Id, Nanoseconds};
use crate::sys::hash::HashMap;
use crate::sys::text;

#[derive(Default)]
pub struct Survey {
    /// The kinds of event by which the chunk is weighed.
    pub kinds: Vec<EventKind>,
    pub pid: Option<i64>,
    pub command: Option<Vec<u8>>,
    /// Whether the JVM is known to have started without a recording.
    pub began_late: bool,
    /// How many CPU-time samples the JVM says that it lost.
    pub lost_samples: u64,
    /// The fault of the first event whose type the chunk does not declare.
    pub unknown_event: Option<Error>,
    /// The settings of the JVM's own sampler, and all of async-profiler's, whose names are unique.
    settings: HashMap<Vec<u8>, Vec<u8>>,
}

/// The settings that only async-profiler has, and that matter here.
const PROFILER_SETTINGS: [&[u8]; 6] = [b"version", b"event", b"interval", b"wall", b"alloc", b"nativemem"];

impl Survey {
    pub fn of(mut records: JfrCursor, pools: &Pools) -> Result<Self> {
        let types = pools.types;
        let information = types.want("jdk.JVMInformation", ["pid", "javaArguments", "jvmArguments"]);
        let setting = types.want("jdk.ActiveSetting", ["id", "name", "value"]);
        let loss = types.want("jdk.CPUTimeSamplesLost", ["lostSamples"]);
        let sampler = types.named(EXECUTION_SAMPLE);
        let mut has_events = vec![false; types.count()];
        let mut survey = Self::default();
        while records.remaining() > 0 {
            let (id, mut fields) = records.record()?;
            let Some(of) = types.of_event(id) else {
                if id > CHECKPOINT_RECORD {
                    survey.unknown_event.get_or_insert_with(|| {
                        fields.damaged(format!("an event is of the undeclared type {id}"))
                    });
                }
                continue;
            };
            has_events[of.index()] = true;
            if let Some([pid, command, options]) = types.read_if(of, &information, &mut fields)? {
                survey.pid = pid.number().map(u64::cast_signed);
                survey.command = Some(pools.text(command)?).filter(|line| !line.is_empty());
                survey.began_late = !pools.text(options)?.contains_str("StartFlightRecording");
            } else if let Some([FieldValue::Number(id), name @ FieldValue::At { .. }, value]) =
                types.read_if(of, &setting, &mut fields)?
            {
                let name = pools.text(name)?;
                if types.with_id(id) == sampler || PROFILER_SETTINGS.contains(&&name[..]) {
                    survey.settings.insert(name, pools.text(value)?);
                }
            } else if let Some([FieldValue::Number(lost)]) = types.read_if(of, &loss, &mut fields)? {
                survey.lost_samples = survey.lost_samples.saturating_add(lost);
            }
        }
        let has = |name| types.named(name).is_some_and(|of: TypeIndex| has_events[of.index()]);
        let is_weighed = |kind: &EventKind| has(kind.type_name) && !kind.yields_to.is_some_and(has);
        survey.kinds = EVENT_KINDS.into_iter().filter(is_weighed).collect();
        for kind in &mut survey.kinds {
            // Before JDK 21 an old object has no size.
            if kind.column == JfrColumn::OldSpace && !types.has_field(kind.type_name, kind.amount_field) {
                *kind = EventKind { column: JfrColumn::OldSamples, amount_field: "", ..*kind };
            }
        }
        Ok(survey)
    }

    fn setting(&self, name: &str) -> &[u8] {
        self.settings.get(name.as_bytes()).map_or(b"", Vec::as_slice)
    }

    /// A setting of async-profiler's that is a number. `default` is what 0 stands for.
    fn number(&self, name: &str, default: u64) -> Option<u64> {
        text::number(self.setting(name), 10).map(|number| if number == 0 { default } else { number })
    }

    pub fn is_from_async_profiler(&self) -> bool {
        !self.setting("version").is_empty()
    }

    /// Whether a sampler of running threads wrote `jdk.ExecutionSample`, or would have if any had run.
    pub fn samples_running_threads(&self) -> bool {
        let jvm_samples = self.setting("enabled") == b"true" && !self.setting("period").is_empty();
        let profiler_samples = !matches!(self.setting("event"), b"" | b"wall");
        let has_events = self.kinds.iter().any(|kind| kind.column == JfrColumn::Samples);
        jvm_samples || profiler_samples || has_events && self.wall_interval().is_none()
    }

    /// The time between wall-clock samples, if async-profiler took any. Before version 4, and under `--nobatch`,
    /// they are `jdk.ExecutionSample` events too, told from the others by a state that is not `STATE_DEFAULT`.
    pub fn wall_interval(&self) -> Option<Nanoseconds> {
        const DEFAULT: Nanoseconds = 50_000_000;
        let as_main_event = || self.number("interval", DEFAULT).unwrap_or(DEFAULT);
        self.number("wall", DEFAULT).or_else(|| (self.setting("event") == b"wall").then(as_main_event))
    }

    /// The least that an event of a column weighs. async-profiler samples one allocation in so many bytes, so a
    /// smaller one stands for them all. It writes that weight itself only for `alloc_space`.
    pub fn least_weight(&self, column: JfrColumn) -> u64 {
        const DEFAULT_ALLOC_INTERVAL: u64 = 524_287;
        match column {
            JfrColumn::MallocSpace => self.number("nativemem", 0).unwrap_or(0),
            JfrColumn::LiveSpace => self.number("alloc", DEFAULT_ALLOC_INTERVAL).unwrap_or(0),
            _ => 0,
        }
    }

    /// The columns in which the events of a kind may count.
    pub fn columns_of(&self, kind: &EventKind) -> ColumnSet {
        let own = ColumnSet::NONE.with(kind.column);
        match kind.column {
            JfrColumn::Samples if self.wall_interval().is_none() => own,
            JfrColumn::Samples if self.samples_running_threads() => own.with(JfrColumn::WallSamples),
            JfrColumn::Samples => ColumnSet::NONE.with(JfrColumn::WallSamples),
            _ => own,
        }
    }

    pub fn columns(&self) -> ColumnSet {
        self.kinds.iter().fold(ColumnSet::NONE, |all, kind| all.union(self.columns_of(kind)))
    }
}

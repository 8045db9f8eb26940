//! Java Flight Recorder files, from the JDK and from async-profiler, a chunk at a time.

mod chunk;
mod cursor;
mod events;
mod measures;
mod metadata;
mod pools;
mod references;
mod types;

use self::chunk::{JfrChunk, MAGIC};
use self::cursor::{CHECKPOINT_RECORD, JfrCursor};
use self::events::{ChunkSamples, Reading, read_events};
use self::measures::{COLUMNS, ColumnSet, EVENT_KINDS, EXECUTION_SAMPLE, EventKind, JfrColumn};
use self::pools::Pools;
use self::references::References;
use self::types::{FieldValue, TypeIndex, Types};
use crate::error::{Error, Result};
use crate::import::support::ExpansionLimit;
use crate::import::{Format, Kind, Options};
use crate::io::Input;
use crate::model::{Columns, Facts, Id, Run, SampleSink, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jfr",
    title: "a JFR recording",
    about: "Java Flight Recorder, async-profiler",
    recorded_by: "`java -XX:StartFlightRecording=settings=profile,filename=FILE ...`",
    measures: "samples, wall_samples, alloc_space, lock_wait, park_wait, native_samples, alloc_samples, lock_samples, park_samples",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD_AND_IDS,
        Facts::STATE,
        Facts::LABELS,
        Facts::SOURCE,
        Facts::MODULE,
        Facts::KIND,
    ]),
    kind: Kind::Binary,
    claims: |head| head.starts_with(MAGIC),
    read,
    ..Format::TEXT
};

/// What carries over from chunk to chunk.
#[derive(Default)]
struct JfrRecording {
    has_begun: bool,
    /// The columns in which any event so far belongs.
    columns: ColumnSet,
    /// Whether any event so far counts in a column that the sink keeps.
    has_kept_events: bool,
    pid: Option<i64>,
    /// Of the chunks so far. Its command is the main class or the jar, with the arguments.
    run: Run,
    unknown_event: Option<Error>,
    /// The samples of the latest chunk, held until the next chunk has been read.
    waiting: ChunkSamples,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let tolerance = options.tolerance(&input);
    let mut recording = JfrRecording::default();
    let mut chunk = JfrChunk::default();
    while chunk.read_next(&mut input, &tolerance)? {
        recording.add(&chunk, sink)?;
        if chunk.is_open() {
            input.report().note_once(
                input.name(),
                "the JVM did not close this recording, so its last moments may be missing",
            );
        }
    }
    // The JDK's own reader passes over such events too.
    if let Some(fault) = recording.unknown_event.take() {
        tolerance.stray_part(fault, "such events are skipped")?;
    }
    recording.finish(sink)
}

impl JfrRecording {
    fn add(&mut self, chunk: &JfrChunk, sink: &mut dyn SampleSink) -> Result<()> {
        let types = Types::read(chunk.metadata())?;
        let pools = Pools::read(chunk.records(), &types)?;
        let mut survey = Survey::of(chunk.records(), &pools)?;
        self.pid = survey.pid.or(self.pid);
        self.unknown_event = self.unknown_event.take().or(survey.unknown_event.take());
        if let Some(command) = survey.command.take() {
            self.run.command = vec![command];
        }
        chunk.add_to(&mut self.run);
        sink.run(self.run.clone());
        if !self.has_begun {
            let Some(default) = survey.default_column() else { return Ok(()) };
            sink.begin(&columns(default))?;
            self.has_begun = true;
        }
        self.columns = survey.kinds.iter().fold(self.columns, |set, kind| set.with(kind.column));
        let reading = |&kind: &&'static EventKind| Reading { kind, columns: self.counted_in(kind.column) };
        let mut readings = Vec::from_iter(survey.kinds.iter().map(reading));
        let is_kept = |reading: &Reading| {
            let counter = reading.kind.column.counter().map(|counter| counter as usize);
            reading.columns.numbers().chain(counter).any(|column| sink.keeps_column(column))
        };

        self.has_kept_events |= readings.iter().any(is_kept);
        readings.retain(|reading| is_kept(reading) || sink.needs().has(Facts::TIME));
        let limit = ExpansionLimit::for_size(FORMAT.title, chunk.size());
        let batch = read_events(chunk, &readings, References::new(&pools, limit, sink), self.pid)?;
        std::mem::replace(&mut self.waiting, batch).report(&mut self.waiting, sink)
    }

    /// Wall-clock samples are also the `samples` of a recording that has no others.
    fn counted_in(&self, column: JfrColumn) -> ColumnSet {
        let own = ColumnSet::default().with(column);
        let stands_in = column == JfrColumn::WallSamples && !self.columns.contains(JfrColumn::Samples);
        if stands_in { own.with(JfrColumn::Samples) } else { own }
    }

    fn finish(self, sink: &mut dyn SampleSink) -> Result<()> {
        self.waiting.report(&mut ChunkSamples::default(), sink)?;
        if self.has_kept_events || self.columns == ColumnSet::default() {
            return Ok(());
        }
        // A measure is kept with its count, which comes later.
        let kept = (0..COLUMNS.len()).find(|&column| sink.keeps_column(column));
        let kept = kept.map_or("", |column| COLUMNS[column].0);
        let present = text::list(self.columns.numbers().map(|column| COLUMNS[column].0));
        Err(Error::new(format!("this JFR recording has no events for {kept}, only for {present}"))
            .hint("name one of those with --sample-index"))
    }
}

fn columns(default: usize) -> Columns {
    let mut columns = Columns::named(COLUMNS);
    columns.chosen = default;
    for counted in [JfrColumn::Samples, JfrColumn::WallSamples, JfrColumn::NativeSamples] {
        columns.set_period(counted as usize, Weight::ONE);
    }
    columns
}

/// A first look at a chunk's events: which kinds it has, and what they say of the recording as a whole.
struct Survey {
    /// The kinds of event by which the chunk is weighed.
    kinds: Vec<&'static EventKind>,
    pid: Option<i64>,
    command: Option<Vec<u8>>,
    /// Whether the JVM's own sampler was on, even if it took no sample during this chunk.
    is_sampling: bool,
    /// The fault of the first event whose type the chunk does not declare.
    unknown_event: Option<Error>,
}

impl Survey {
    fn of(mut records: JfrCursor, pools: &Pools) -> Result<Self> {
        let types = pools.types;
        let information = types.want("jdk.JVMInformation", ["pid", "javaArguments"]);
        let setting = types.want("jdk.ActiveSetting", ["id", "name", "value"]);
        let sampler = types.named(EXECUTION_SAMPLE);
        let mut has_events = vec![false; types.count()];
        let (mut pid, mut command) = (None, None);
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
                let [number, arguments] = types.read_fields(wanted, &mut fields)?;
                pid = number.number().map(u64::cast_signed);
                command = Some(pools.text(arguments)?).filter(|line| !line.is_empty());
            } else if let Some(wanted) = setting.as_ref().filter(|wanted| wanted.of == of)
                && let [FieldValue::Number(id), name @ FieldValue::At { .. }, value] =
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
            command,
            unknown_event,
            is_sampling: is_enabled && has_period,
        })
    }

    /// The column to weigh by unless the user names one; `None` if nothing in the chunk tells.
    fn default_column(&self) -> Option<usize> {
        let columns = self.kinds.iter().fold(ColumnSet::default(), |set, kind| set.with(kind.column));
        let has_samples = self.is_sampling || columns.contains(JfrColumn::WallSamples);
        if has_samples { Some(JfrColumn::Samples as usize) } else { columns.numbers().next() }
    }
}

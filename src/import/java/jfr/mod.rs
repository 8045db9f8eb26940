//! Java Flight Recorder files, from the JDK and from async-profiler, a chunk at a time.

mod batch;
mod chunk;
mod cursor;
mod events;
mod measures;
mod metadata;
mod names;
mod pools;
mod stacks;
mod survey;
mod types;

use self::batch::Batch;
use self::chunk::{Chunk, MAGIC, Next};
use self::events::{EventReader, Reading};
use self::measures::{COLUMNS, Column, ColumnSet};
use self::pools::Pools;
use self::survey::Survey;
use self::types::Types;
use crate::error::{Error, Result};
use crate::import::format::{Format, Kind};
use crate::import::options::Options;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::io::Input;
use crate::model::{Columns, Facts, SampleSink, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jfr",
    title: "a JFR recording",
    about: "Java Flight Recorder, async-profiler",
    recorded_by: "`java -XX:StartFlightRecording=settings=profile,filename=FILE ...`",
    measures: "samples, wall_samples, alloc_space, lock_wait, park_wait, native_samples, alloc_samples, lock_samples, park_samples",
    provides: Facts::all_of(&[
        Facts::TIME,
        Facts::THREAD,
        Facts::PID,
        Facts::TID,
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
struct Recording {
    has_begun: bool,
    /// The columns in which any event so far belongs.
    columns: ColumnSet,
    /// Whether any event so far counts in a column that the sink keeps.
    has_kept_events: bool,
    pid: Option<i64>,
    unknown_event: Option<Error>,
    /// The samples of the latest chunk, held until the next chunk has been read.
    waiting: Batch,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let tolerance = options.tolerance(&input);
    let mut recording = Recording::default();
    let mut chunk = Chunk::default();
    loop {
        match chunk.read_next(&mut input)? {
            Next::Chunk => recording.add(&chunk, sink)?,
            Next::End => break,
            Next::Cut(why) => {
                tolerance.damage(why.hint("--lenient reads the chunks before it"))?;
                break;
            }
        }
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

impl Recording {
    fn add(&mut self, chunk: &Chunk, sink: &mut dyn SampleSink) -> Result<()> {
        let types = Types::read(chunk.metadata())?;
        let pools = Pools::read(chunk.records(), &types)?;
        let mut survey = Survey::of(chunk.records(), &pools)?;
        self.pid = survey.pid.or(self.pid);
        self.unknown_event = self.unknown_event.take().or(survey.unknown_event.take());
        if !self.has_begun {
            let Some(default) = survey.default_column() else { return Ok(()) };
            sink.begin(&columns(default))?;
            self.has_begun = true;
        }
        self.columns = survey.kinds.iter().fold(self.columns, |set, kind| set.with(kind.column));
        let readings =
            survey.kinds.iter().map(|&kind| Reading { kind, columns: self.counted_in(kind.column) });
        let is_kept = |reading: &Reading| {
            let counter = reading.kind.column.counter().map(|counter| counter as usize);
            reading.columns.numbers().chain(counter).any(|column| sink.keeps_column(column))
        };
        let mut readings = Vec::from_iter(readings);
        self.has_kept_events |= readings.iter().any(is_kept);
        readings.retain(|reading| is_kept(reading) || sink.needs().has(Facts::TIME));
        let limit = ExpansionLimit::new(FORMAT.title);
        let batch = EventReader::new(chunk, &pools, self.pid, limit, sink).read(&readings)?;
        std::mem::replace(&mut self.waiting, batch).report(&mut self.waiting, sink)
    }

    /// Wall-clock samples are also the `samples` of a recording that has no others.
    fn counted_in(&self, column: Column) -> ColumnSet {
        let own = ColumnSet::default().with(column);
        let stands_in = column == Column::WallSamples && !self.columns.contains(Column::Samples);
        if stands_in { own.with(Column::Samples) } else { own }
    }

    fn finish(self, sink: &mut dyn SampleSink) -> Result<()> {
        self.waiting.report(&mut Batch::default(), sink)?;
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
    for counted in [Column::Samples, Column::WallSamples, Column::NativeSamples] {
        columns.set_period(counted as usize, Weight::ONE);
    }
    columns
}

//! Java Flight Recorder files, from the JDK and from async-profiler, a chunk at a time.

mod backlog;
mod chunk;
mod cursor;
mod events;
mod first_allocations;
mod measures;
mod metadata;
mod pools;
mod references;
mod survey;
mod survivors;
mod types;

use std::ops::Range;

use self::backlog::Backlog;
use self::chunk::{JfrChunk, MAGIC};
use self::events::{EventReader, Weighing};
use self::first_allocations::FirstAllocations;
use self::measures::{COLUMNS, ColumnSet, JfrColumn, columns};
use self::pools::Pools;
use self::references::References;
use self::survey::Survey;
use self::survivors::Survivors;
use self::types::Types;
use crate::error::{Error, Result};
use crate::import::support::ExpansionLimit;
use crate::import::{Format, Kind, Options};
use crate::io::{Input, Tolerance};
use crate::model::{Facts, Nanoseconds, Run, SampleSink};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jfr",
    title: "a JFR recording",
    about: "Java Flight Recorder, async-profiler",
    recorded_by: "`java -XX:StartFlightRecording=settings=profile,filename=FILE ...`",
    measures: "samples, wall_samples, alloc_space, lock_wait, park_wait, native_samples, cpu, malloc_space, leaked_space, live_space, old_space; for each its own samples",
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

/// The most samples that are held, in bytes, while no chunk has told the default measure.
const MAX_UNDECIDED: usize = 256 << 20;

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut reader = JfrReader::new(options.tolerance(&input), sink);
    let mut chunk = JfrChunk::default();
    while chunk.read_next(&mut input, &reader.tolerance)? {
        reader.add(&chunk)?;
        if chunk.is_open() {
            input.report().note_once(
                input.name(),
                "the JVM did not close this recording, so its last moments may be missing",
            );
        }
    }
    drop(chunk);
    reader.finish()
}

/// What carries over from chunk to chunk of one recording. Joined files hold several.
#[derive(Default)]
struct JfrRecording {
    /// The time that its chunks cover; `None` before the first.
    span: Option<Range<Nanoseconds>>,
    /// When its latest chunk ended.
    last_end: Nanoseconds,
    pid: Option<i64>,
    has_async_profiler_chunk: bool,
    /// Whether `samples` are of running threads. If not, those of another sampler stand in for them.
    samples_running_threads: bool,
    /// The columns in which any event so far counts.
    columns: ColumnSet,
    /// The columns that the sink keeps, once they are declared.
    kept: Option<ColumnSet>,
    first_allocations: FirstAllocations,
    survivors: Survivors,
    lost_samples: u64,
}

impl JfrRecording {
    /// Whether a chunk belongs to it. Each starts where the one before ends, except that `asprof --jfrsync` puts
    /// its own chunks after the JVM's, which cover the same time.
    fn goes_on_with(&self, chunk: &JfrChunk, survey: &Survey) -> bool {
        const SLACK: Nanoseconds = 10_000_000;
        let Some(span) = &self.span else { return true };
        let is_appended = survey.is_from_async_profiler() && !self.has_async_profiler_chunk;
        let start = chunk.span().start;
        start.abs_diff(self.last_end) <= SLACK || is_appended && start < span.end
    }

    /// Takes in what a chunk's survey says. Gives the measure that stands in for `samples` in that chunk.
    fn add(&mut self, chunk: &JfrChunk, survey: &Survey) -> Option<JfrColumn> {
        let Range { start, end } = chunk.span();
        let latest = self.span.as_ref().map_or(end, |span| span.end);
        self.span = Some(self.span.as_ref().map_or(start, |span| span.start.min(start))..end.max(latest));
        self.last_end = end;
        self.pid = survey.pid.or(self.pid);
        self.has_async_profiler_chunk |= survey.is_from_async_profiler();
        self.samples_running_threads |= survey.samples_running_threads();
        self.lost_samples = self.lost_samples.saturating_add(survey.lost_samples);
        self.columns = self.columns.union(survey.columns());
        let stand_in =
            [JfrColumn::Cpu, JfrColumn::WallSamples].into_iter().find(|&other| self.columns.has(other));
        let stand_in = stand_in.filter(|_| !self.samples_running_threads);
        self.columns = stand_in.map_or(self.columns, |_| self.columns.with(JfrColumn::Samples));
        stand_in
    }

    fn has_sampler(&self) -> bool {
        self.samples_running_threads || self.columns.has(JfrColumn::Samples)
    }

    /// The column to weigh by unless the user names one; `None` if nothing so far tells.
    fn default_column(&self) -> Option<usize> {
        if self.has_sampler() { Some(JfrColumn::Samples as usize) } else { self.columns.numbers().next() }
    }
}

struct JfrReader<'a> {
    sink: &'a mut dyn SampleSink,
    tolerance: Tolerance,
    recording: JfrRecording,
    backlog: Backlog,
    /// The default column that the sink was last told of.
    declared_default: Option<usize>,
    /// The columns that have events, and those that the sink keeps, in the recordings that have ended.
    columns: ColumnSet,
    kept: ColumnSet,
    /// Its command is the main class or the jar, with the arguments.
    run: Run,
    /// The length of the recordings that have ended.
    earlier_time: Nanoseconds,
    unknown_event: Option<Error>,
}

impl<'a> JfrReader<'a> {
    fn new(tolerance: Tolerance, sink: &'a mut dyn SampleSink) -> Self {
        let (recording, backlog, declared_default, columns, kept, run, earlier_time, unknown_event) =
            Default::default();
        Self {
            sink,
            tolerance,
            recording,
            backlog,
            declared_default,
            columns,
            kept,
            run,
            earlier_time,
            unknown_event,
        }
    }

    fn add(&mut self, chunk: &JfrChunk) -> Result<()> {
        let types = Types::read(chunk.metadata())?;
        let pools = Pools::read(chunk.records(), &types)?;
        let mut survey = Survey::of(chunk.records(), &pools)?;
        if !self.recording.goes_on_with(chunk, &survey) {
            self.end_recording()?;
        }
        let stand_in = self.recording.add(chunk, &survey);
        self.unknown_event = self.unknown_event.take().or(survey.unknown_event.take());
        self.extend_run(survey.command.take());
        // While the JVM's sampler is off, async-profiler's samples may still follow.
        if self.recording.has_sampler()
            || self.recording.has_async_profiler_chunk
            || self.backlog.bytes_held() > MAX_UNDECIDED
        {
            self.declare_columns()?;
        }

        let recording = &mut self.recording;
        let kept = recording.kept.unwrap_or(ColumnSet::of(|_| true));
        let mut weighing = Weighing { survey: &survey, kept, stand_in, corrected: Default::default() };
        if kept.has(JfrColumn::AllocSpace) {
            weighing.corrected = recording.first_allocations.correct(chunk, &pools, survey.began_late)?;
        }
        let limit = ExpansionLimit::for_size(FORMAT.title, chunk.size());
        let references = References::new(&pools, recording.pid, limit, self.sink);
        let (samples, survival) =
            EventReader::new(chunk, weighing, references, &mut self.backlog.states).read()?;
        recording.survivors.add(survival, &samples.stacks);
        self.backlog.add(samples);
        if recording.kept.is_some() { self.backlog.report(1, self.sink) } else { Ok(()) }
    }

    fn extend_run(&mut self, command: Option<Vec<u8>>) {
        let span = self.recording.span.clone().unwrap_or_default();
        let stated = |time| Some(time).filter(|&time| time > 0);
        self.run.started = self.run.started.into_iter().chain(stated(span.start)).min();
        self.run.wall = stated(self.earlier_time.saturating_add(span.end - span.start));
        if let Some(command) = command {
            self.run.command = vec![command];
        }
        self.sink.run(self.run.clone());
    }

    /// Does nothing if the recording has declared them, or has no events yet. The sink refuses a joined recording
    /// with another default, as it would another file.
    fn declare_columns(&mut self) -> Result<()> {
        let default = self.recording.default_column().filter(|_| self.recording.kept.is_none());
        let Some(default) = default else { return Ok(()) };
        if self.declared_default.replace(default) != Some(default) {
            self.sink.begin(&columns(default))?;
        }
        self.recording.kept = Some(ColumnSet::of(|column| self.sink.keeps_column(column)));
        Ok(())
    }

    fn end_recording(&mut self) -> Result<()> {
        self.declare_columns()?;
        let recording = std::mem::take(&mut self.recording);
        let kept = recording.kept.unwrap_or_default();
        if recording.default_column() != self.declared_default
            && !kept.has(JfrColumn::Samples)
            && recording.has_sampler()
        {
            self.tolerance
                .note("this has samples too, after many other events; `--sample-index samples` reads them");
        }
        let left_out = recording.first_allocations.bytes_left_out;
        if left_out > 0 && kept.has(JfrColumn::AllocSpace) {
            let amount = columns(0).measure(JfrColumn::AllocSpace as usize).scaled(left_out.into());
            self.tolerance.note(format!(
                "alloc_space leaves out {amount} that was allocated before the recording began"
            ));
        }
        if recording.lost_samples > 0 && kept.has(JfrColumn::Cpu) {
            let lost = text::count(recording.lost_samples, "CPU-time sample");
            self.tolerance.note(format!("the JVM lost {lost}, which `cpu` lacks"));
        }
        let span = recording.span.unwrap_or_default();
        self.backlog.add(recording.survivors.finish(span.end, self.sink.merge())?);
        self.earlier_time = self.earlier_time.saturating_add(span.end - span.start);
        self.columns = self.columns.union(recording.columns);
        self.kept = self.kept.union(kept);
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        // The JDK's own reader passes over such events too.
        if let Some(fault) = self.unknown_event.take() {
            self.tolerance.stray_part(fault, "such events are skipped")?;
        }
        self.end_recording()?;
        self.backlog.report(0, self.sink)?;
        // A measure may be kept with its count, which comes later.
        let Some(kept) = self.kept.numbers().next() else { return Ok(()) };
        let keeps_several = self.kept.numbers().count() > 2;
        if keeps_several
            || self.columns == ColumnSet::NONE
            || self.columns.numbers().any(|column| column == kept)
        {
            return Ok(());
        }
        let present = text::list(self.columns.numbers().map(|column| COLUMNS[column].0));
        Err(Error::new(format!(
            "this JFR recording has no events for {}, only for {present}",
            COLUMNS[kept].0
        ))
        .hint("name one of those with --sample-index"))
    }
}

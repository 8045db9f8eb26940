//! The Trace Event format of Chrome and many other programs: samples, spans, or both.

mod event;
mod sampled;
mod sorter;
mod spans;

use self::event::{Category, Ident, Idents, Threads, TraceEvent, TracePart, read_text};
use self::sampled::{MAX_COLUMNS, Profiles, StackFrames};
use self::spans::{Edge, Spans, add_self_times};
use super::v8::CpuProfile;
use crate::error::Result;
use crate::import::support::json::{JsonImport, ReadDecimals, Sign, located_frame};
use crate::import::support::{ForestSamples, Memo, NANOSECONDS_PER_MICROSECOND, nanoseconds};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{Columns, Counted, Facts, FrameId, Run, SampleSink, ThreadId};
use crate::wire::json::Limit;

pub const FORMAT: Format = Format {
    name: "trace-events",
    title: "a Trace Event file",
    about: "Chrome, Node, Hermes, viztracer, CMake, clang and PyTorch",
    recorded_by: "`clang -ftime-trace -c FILE`, or Chrome's Performance panel",
    measures: "time; if it has samples, also samples and spans",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD_AND_IDS, Facts::SOURCE]),
    signs: &[Sign::key("traceEvents"), Sign::key("ph"), Sign::key("stackFrames"), Sign::key("samples.sf")],
    read,
    ..Format::TEXT
};

/// A trace is an object with `traceEvents`, or a bare array or sequence of events. Traces that follow each other in
/// one file add up, each with threads and times of its own.
fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut trace = Trace::default();
    let mut event = TraceEvent::default();
    let mut import = JsonImport::new(&mut input, "Trace Event JSON", options, sink);
    import.allows_open_array = true;
    let mut arrays_seen = 0;
    import.each_streamed(|import| {
        if import.arrays_opened != arrays_seen {
            arrays_seen = import.arrays_opened;
            std::mem::take(&mut trace).report(import)?;
        }
        read_top_object(import, &mut trace, &mut event)
    })?;
    trace.report(&mut import)
}

/// Reads an object at the top level, which is a whole trace or one event.
fn read_top_object(import: &mut JsonImport, trace: &mut Trace, event: &mut TraceEvent) -> Result<()> {
    let mut is_whole = false;
    let mut started = None;
    let mut command = Vec::new();

    // A trace has no limit on its length, and an event may hold a whole profile.
    import.json.text.limit(Limit::None);
    event.open(&mut import.json)?;
    while let Some(part) = event.read(&mut import.json, &mut trace.idents, import.sink)? {
        is_whole |= matches!(part, TracePart::Events | TracePart::Samples);
        match part {
            TracePart::Beginning => {
                started = Some(nanoseconds(import.json.weight()?, NANOSECONDS_PER_MICROSECOND))
            }
            TracePart::Metadata if import.json.peek()? != b'{' => import.json.skip()?,
            TracePart::Metadata => {
                _ = import.json.member("command_line", |json| read_text(json, &mut command))?
            }
            TracePart::Events => read_events(import, trace, Trace::take)?,
            TracePart::Samples => read_events(import, trace, Trace::take_sample)?,
            TracePart::StackFrames => {
                trace.stack_frames.read(&mut import.json, &mut trace.idents, import.sink)?
            }
        }
    }
    if !is_whole {
        return trace.take(import, event);
    }
    import.add_run(Run { started, ..Run::of_command(command.trim_ascii()) });
    std::mem::take(trace).report(import)
}

fn read_events(
    import: &mut JsonImport,
    trace: &mut Trace,
    take: impl Fn(&mut Trace, &mut JsonImport, &mut TraceEvent) -> Result<()>,
) -> Result<()> {
    let mut event = TraceEvent::default();
    import.json.array()?;
    while import.json.item()? {
        event.open(&mut import.json)?;
        while event.read(&mut import.json, &mut trace.idents, import.sink)?.is_some() {
            import.json.skip()?;
        }
        take(trace, import, &mut event)?;
    }
    Ok(())
}

/// What the events of one trace have told so far.
#[derive(Default)]
pub struct Trace {
    idents: Idents,
    stack_frames: StackFrames,
    threads: Threads,
    spans: Spans,
    profiles: Profiles,
    /// By name, and for a span that tells its line, by name, file and line.
    span_frames: Memo<FrameId>,
    located_span_frames: Memo<FrameId>,
}

impl Trace {
    fn has_samples(&self) -> bool {
        self.profiles.has_samples() || self.stack_frames.has_samples()
    }

    /// Instant, counter, flow and asynchronous events belong to no stack, and are passed over. The exception is
    /// the time in a header: from version 19 on, clang writes that as an asynchronous pair.
    #[inline]
    fn take(&mut self, import: &mut JsonImport, event: &mut TraceEvent) -> Result<()> {
        match (event.phase, &event.name[..]) {
            (b'P', b"Profile") => self.profiles.start(event, self.threads.track(event)),
            (b'P', b"ProfileChunk") => self.profiles.add_chunk(self.threads.track(event), event),
            (_, b"CpuProfile") if event.profile.is_some() => {
                self.profiles.add_whole(self.threads.track(event), event)
            }
            (b'P', _) if event.stack_frame != Ident::Absent => self.take_sample(import, event)?,
            (b'X', _) if event.is_summary(&self.idents) => {}
            (b'X' | b'B' | b'E', _) => self.take_span(import, event)?,
            (b'b' | b'e', _) if event.category == Category::ClangSource => self.take_span(import, event)?,
            (b'M', _) => self.threads.describe(event),
            _ => {}
        }
        Ok(())
    }

    fn take_sample(&mut self, import: &mut JsonImport, event: &mut TraceEvent) -> Result<()> {
        self.stack_frames.add_sample(event, self.threads.track(event), import.sink.merge())
    }

    #[inline]
    fn take_span(&mut self, import: &mut JsonImport, event: &TraceEvent) -> Result<()> {
        let json = &mut import.json;
        let time = event.time.ok_or_else(|| json.text.fault("the event has no \"ts\""))?;
        let track = self.threads.track(event);
        let frame = self.span_frame(event, import.sink);
        match event.phase {
            b'X' => self.spans.complete(json, track, frame, time, event.duration.unwrap_or(0)),
            b'b' | b'e' => self.spans.adjacent_edge(json, track, frame, time, event.phase == b'b'),
            phase => {
                let begins = phase == b'B';
                let frame = (begins || !event.name.is_empty()).then_some(frame);
                self.spans.edge(json, track, Edge { time, frame, begins })
            }
        }
    }

    /// An end finds its beginning by their frame, so a pair has a line only if both events tell it, as py-spy's do.
    #[inline]
    fn span_frame(&mut self, event: &TraceEvent, sink: &mut dyn SampleSink) -> FrameId {
        let TraceEvent { name, file, line, .. } = event;
        if *line == 0 || event.phase != b'X' && event.category != Category::PySpy {
            return self.span_frames.get(name, || located_frame(sink, name, b"", 0, 0));
        }
        let key = [&name[..], b"\0", file, &line.to_le_bytes()].concat();
        self.located_span_frames.get(&key, || located_frame(sink, name, file, (*line).into(), 0))
    }

    fn report(self, import: &mut JsonImport) -> Result<()> {
        let threads = self.threads.declare(&self.idents, import.sink);
        if self.has_samples() {
            return self.report_samples(import, &threads);
        }
        if self.spans.earliest().is_none() {
            return Ok(());
        }
        let spans = self.spans.finish(&import.tolerance)?;
        import.sink.lasts_until(spans.end.abs_diff(spans.origin));
        let mut samples = ForestSamples::<1>::new(import.sink.merge());
        add_self_times(spans, &threads, &mut samples, 0)?;
        samples.report(&Columns::named([("time", "nanoseconds")]).exact(), import)
    }

    /// Spans cover the same time as samples do, so beside samples they are a measure of their own.
    fn report_samples(self, import: &mut JsonImport, threads: &[ThreadId]) -> Result<()> {
        let profiles = self.profiles.join();
        let has_durations = !self.stack_frames.has_samples() && profiles.have_durations()?;
        let mut samples = ForestSamples::<MAX_COLUMNS>::new(import.sink.merge());
        profiles.add_to(import, threads, &mut samples, has_durations)?;
        self.stack_frames.add_to(&import.json, threads, &mut samples)?;

        let sampled = CpuProfile::columns(has_durations);
        let Some(first_span) = self.spans.earliest() else { return samples.report(&sampled, import) };
        let span_column = sampled.count();
        let names = (0..span_column).filter_map(|column| sampled.name_and_unit(column));
        let mut columns = Columns::named(names.chain([("spans", "nanoseconds")]));
        columns.chosen = sampled.chosen;
        columns.set_counted(span_column, Counted::Exact);
        import.sink.begin(&columns)?;
        import.sink.zero(first_span.max(0).unsigned_abs());
        if import.sink.keeps_column(span_column) {
            add_self_times(self.spans.finish(&import.tolerance)?, threads, &mut samples, span_column)?;
        }
        samples.report(&columns, import)
    }
}

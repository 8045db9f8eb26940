//! The JavaScript samples in a timeline recording that Safari's Web Inspector has exported.

use crate::error::Result;
use crate::folded::ANONYMOUS;
use crate::import::support::json::{JsonImport, ReadDecimals, Sign};
use crate::import::support::{ForestSamples, FrameCache, NANOSECONDS_PER_SECOND, NodeId, nanoseconds};
use crate::import::{Format, Memory};
use crate::model::{Columns, Facts, Frame, FrameId, Nanoseconds, Run, SampleSink, Source, Thread, Weight};
use crate::wire::json::{JsonReader, read_object};

pub const FORMAT: Format = Format {
    name: "safari",
    title: "a Safari timeline recording",
    about: "Safari's Web Inspector",
    recorded_by: "Timelines, record, Export",
    measures: "time, samples",
    provides: Facts::all_of(&[Facts::TIME, Facts::THREAD, Facts::SOURCE]),
    memory: Memory::Whole,
    signs: &[Sign::key("recording.instrumentTypes"), Sign::key("recording.sampleStackTraces")],
    read: |mut input, options, sink| {
        JsonImport::new(&mut input, "Safari JSON", options, sink).each_whole(read)
    },
    ..Format::TEXT
};

struct SafariRecording {
    frames: FrameCache,
    samples: ForestSamples<2>,
    targets: Vec<SampledTarget>,
}

/// The samples of the page, or of one worker.
#[derive(Default)]
struct SampledTarget {
    name: Option<Vec<u8>>,
    traces: Vec<SafariSample>,
    /// In seconds, for each trace.
    durations: Vec<Weight>,
}

struct SafariSample {
    stack: NodeId,
    time: Option<Nanoseconds>,
}

fn read(import: &mut JsonImport) -> Result<()> {
    let frames = FrameCache::new(import.sink.needs(), |name| name);
    let samples = ForestSamples::new(import.sink.merge());
    let mut recording = SafariRecording { frames, samples, targets: Vec::new() };
    let wall = import.json.member("recording", |json| recording.read(json, import.sink))?.flatten();
    import.add_run(Run { wall, ..Run::default() });
    recording.report(import)
}

impl SafariRecording {
    /// Older recordings hold the page's samples themselves, and newer ones a list of targets. Gives its length.
    fn read(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<Option<Nanoseconds>> {
        let (mut start, mut end) = (None, None);
        let mut page = SampledTarget::default();
        read_object!(json, {
            b"startTime" => start = json.optional(JsonReader::weight)?,
            b"endTime" => end = json.optional(JsonReader::weight)?,
            b"sampleStackTraces" => page.traces = json.list(|json| self.read_trace(json, sink))?,
            b"sampleDurations" => page.durations = json.list(JsonReader::count)?,
            b"samples" => self.targets = json.list(|json| self.read_target(json, sink))?,
        });
        self.targets.push(page.checked(json)?);
        Ok(start.zip(end).map(|(start, end)| nanoseconds(end.minus(start), NANOSECONDS_PER_SECOND)))
    }

    fn read_target(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<SampledTarget> {
        let mut target = SampledTarget::default();
        read_object!(json, {
            b"stackTraces" => target.traces = json.list(|json| self.read_trace(json, sink))?,
            b"durations" => target.durations = json.list(JsonReader::count)?,
            b"target" => target.name = json.member("name", JsonReader::owned_string)?,
        });
        target.checked(json)
    }

    fn read_trace(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<SafariSample> {
        let mut time = None;
        let mut stack = None;
        read_object!(json, {
            b"timestamp" => time = Some(nanoseconds(json.weight()?, NANOSECONDS_PER_SECOND)),
            b"stackFrames" => stack = Some(json.list(|json| self.read_frame(json, sink))?),
        });
        let frames = stack.ok_or_else(|| json.text.fault("the sample has no \"stackFrames\""))?;
        let stack = frames.iter().rfold(NodeId::EMPTY, |node, &frame| self.samples.forest.child(node, frame));
        Ok(SafariSample { stack, time })
    }

    fn read_frame(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<FrameId> {
        let mut name = Vec::new();
        let mut url = Vec::new();
        let (mut line, mut column) = (None, None);
        read_object!(json, {
            b"name" => name = json.owned_string()?,
            b"url" => url = json.owned_string()?,
            b"line" => line = json.optional(JsonReader::integer::<i64>)?,
            b"column" => column = json.optional(JsonReader::integer::<i64>)?,
        });
        let line = line.filter(|&line| line > 0 && !url.is_empty());
        let source = line.map(|line| Source::new(&url, line.unsigned_abs()).at_column(column.unwrap_or(0)));
        let function = if name.is_empty() { ANONYMOUS } else { &name };
        Ok(self.frames.id(Frame { source, ..Frame::named(function) }, sink))
    }

    fn report(mut self, import: &mut JsonImport) -> Result<()> {
        for SampledTarget { name, traces, durations } in &self.targets {
            let named = Thread { name: name.as_deref(), ..Thread::default() };
            let thread = name.is_some().then(|| import.sink.thread(named));
            for (trace, &duration) in traces.iter().zip(durations) {
                let weights = [Weight::ONE, nanoseconds(duration, NANOSECONDS_PER_SECOND).into()];
                self.samples.add(trace.stack, thread, trace.time, weights)?;
            }
        }
        self.samples.report(&Columns::named([(Columns::SAMPLES, "count"), ("time", "nanoseconds")]), import)
    }
}

impl SampledTarget {
    fn checked(self, json: &mut JsonReader) -> Result<Self> {
        match self.traces.len() {
            traces if traces == self.durations.len() => Ok(self),
            traces => Err(json.text.fault(format_args!(
                "there are {traces} stack traces, but {} durations",
                self.durations.len()
            ))),
        }
    }
}

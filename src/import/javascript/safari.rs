//! The JavaScript samples in a timeline recording that Safari's Web Inspector has exported.

use crate::error::Result;
use crate::folded::ANONYMOUS;
use crate::import::format::{Format, Memory};
use crate::import::support::frame_cache::FrameCache;
use crate::import::support::json::{JsonImport, ReadDecimals, Sign};
use crate::import::support::time_order::{NANOSECONDS_PER_SECOND, TimeOrder, nanoseconds};
use crate::model::{
    Columns, Facts, Frame, FrameId, Interner, Nanoseconds, Row, Sample, SampleSink, Source, Thread, ThreadId,
    Weight,
};
use crate::wire::json::Reader;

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

struct Recording {
    frames: FrameCache,
    stacks: Interner<FrameId, Row>,
    targets: Vec<Target>,
}

/// The samples of the page, or of one worker.
#[derive(Default)]
struct Target {
    name: Option<Vec<u8>>,
    traces: Vec<Trace>,
    /// In seconds, for each trace.
    durations: Vec<Weight>,
}

/// All about a sample but its time and weights.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    stack: Row,
    thread: Option<ThreadId>,
}

struct Trace {
    stack: Row,
    time: Option<Nanoseconds>,
}

fn read(import: &mut JsonImport) -> Result<()> {
    let frames = FrameCache::new(import.sink.needs(), |name| name);
    let mut recording = Recording { frames, stacks: Interner::default(), targets: Vec::new() };
    import.json.member("recording", |json| recording.read(json, import.sink))?;
    recording.report(import.sink)
}

impl Recording {
    /// Older recordings hold the page's samples themselves, and newer ones a list of targets.
    fn read(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<()> {
        let mut page = Target::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"sampleStackTraces" => page.traces = json.list(|json| self.read_trace(json, sink))?,
                b"sampleDurations" => page.durations = json.list(Reader::count)?,
                b"samples" => self.targets = json.list(|json| self.read_target(json, sink))?,
                _ => json.skip()?,
            }
        }
        self.targets.push(page.checked(json)?);
        Ok(())
    }

    fn read_target(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<Target> {
        let mut target = Target::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"stackTraces" => target.traces = json.list(|json| self.read_trace(json, sink))?,
                b"durations" => target.durations = json.list(Reader::count)?,
                b"target" => target.name = json.member("name", |json| Ok(json.string_or_null()?.to_vec()))?,
                _ => json.skip()?,
            }
        }
        target.checked(json)
    }

    fn read_trace(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<Trace> {
        let mut time = None;
        let mut stack = None;
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"timestamp" => time = Some(nanoseconds(json.weight()?, NANOSECONDS_PER_SECOND)),
                b"stackFrames" => stack = Some(json.list(|json| self.read_frame(json, sink))?),
                _ => json.skip()?,
            }
        }
        let mut stack = stack.ok_or_else(|| json.text.fault("the sample has no \"stackFrames\""))?;
        stack.reverse();
        Ok(Trace { stack: self.stacks.intern(&stack), time })
    }

    fn read_frame(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<FrameId> {
        let mut name = Vec::new();
        let mut url = Vec::new();
        let mut line = None;
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => name = json.string_or_null()?.to_vec(),
                b"url" => url = json.string_or_null()?.to_vec(),
                b"line" => line = json.optional(Reader::integer::<i64>)?,
                _ => json.skip()?,
            }
        }
        let line = line.filter(|&line| line > 0 && !url.is_empty());
        let source = line.map(|line| Source::new(&url, line.unsigned_abs()));
        Ok(self
            .frames
            .id(Frame { source, ..Frame::named(if name.is_empty() { ANONYMOUS } else { &name }) }, sink))
    }

    fn report(&self, sink: &mut dyn SampleSink) -> Result<()> {
        sink.begin(&Columns::named([(Columns::SAMPLES, "count"), ("time", "nanoseconds")]))?;
        let mut order = TimeOrder::new(sink.merge());
        for target in &self.targets {
            let thread = target
                .name
                .as_deref()
                .map(|name| sink.thread(Thread { name: Some(name), ..Thread::default() }));
            for (trace, &duration) in target.traces.iter().zip(&target.durations) {
                let weights = [Weight::ONE, nanoseconds(duration, NANOSECONDS_PER_SECOND).into()];
                order.add(Key { stack: trace.stack, thread }, trace.time, weights)?;
            }
        }
        order.take()?.iter().try_for_each(|sample| {
            let Key { stack, thread } = sample.key;
            sink.sample(&Sample {
                time: sample.time,
                thread,
                ..Sample::new(self.stacks.get(stack), &sample.weights)
            })
        })
    }
}

impl Target {
    fn checked(self, json: &mut Reader) -> Result<Self> {
        match self.traces.len() {
            traces if traces == self.durations.len() => Ok(self),
            traces => Err(json.text.fault(format_args!(
                "there are {traces} stack traces, but {} durations",
                self.durations.len()
            ))),
        }
    }
}

//! What `stack-to-json --format samples` writes: an object for each sample. `docs/formats.md` has the keys.

mod line;
mod opening;

use self::line::{FrameObjects, SampleLine};
use self::opening::{Opening, VERSION_KEY};
use crate::error::{Error, Result};
use crate::import::support::json::{JsonImport, Sign};
use crate::import::support::{Memo, ThreadCache};
use crate::import::{Format, Options};
use crate::io::Input;
use crate::model::{Columns, EventId, Facts, FrameId, Sample, SampleSink, Style, Thread, ThreadRoot, Weight};

pub const FORMAT: Format = Format {
    name: "samples",
    title: "the sample lines of stack-to-json",
    about: "these tools",
    recorded_by: "`stack-to-json --format samples`",
    measures: "those of its source",
    provides: Facts::ALL,
    signs: &[
        Sign::key(VERSION_KEY),
        Sign::key("frames.function"),
        Sign::array("frames").weak(),
        Sign::key("weight").weak(),
    ],
    read,
    ..Format::TEXT
};

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut recording = LinesRecording::default();
    JsonImport::new(&mut input, "JSON of samples", options, sink).each_streamed(|import| {
        let line =
            SampleLine::read(&mut import.json, import.sink, &mut recording.frames, &mut recording.stack)?;
        recording.take(import.sink, line).map_err(|error| error.at_line(import.json.text.line()))
    })
}

/// The samples from one opening to the next.
#[derive(Default)]
struct LinesRecording {
    /// `None` where jq has dropped the opening.
    stated: Option<Stated>,
    /// What the sink has last been told of the samples' weights; `None` before the first sample.
    declared: Option<Weights>,
    frames: FrameObjects,
    threads: ThreadCache,
    /// By whether their samples have periods, and then by name.
    events: [Memo<EventId>; 2],
    stack: Vec<FrameId>,
}

/// What the opening says of the weights.
struct Stated {
    columns: Columns,
    has_events: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Weights {
    /// A count, and perhaps a period.
    OfEvent,
    /// One for each of the opening's measures.
    Every,
    /// `weight` alone.
    Default,
}

impl LinesRecording {
    fn take(&mut self, sink: &mut dyn SampleSink, line: SampleLine) -> Result<()> {
        if line.has_frames {
            self.report(sink, line)
        } else if line.opening.has_version {
            self.open(sink, line.opening)
        } else if let Some(run) = line.opening.run {
            sink.run(run);
            Ok(())
        } else {
            Err(Error::new(format!("the JSON object has neither \"frames\" nor \"{VERSION_KEY}\"")))
        }
    }

    fn open(&mut self, sink: &mut dyn SampleSink, opening: Opening) -> Result<()> {
        let columns =
            opening.columns().ok_or_else(|| Error::new("\"default\" is not an index into \"measures\""))?;
        if self.stated.is_some() || self.declared.is_some() {
            sink.end_recording()?;
        }
        let has_periods = columns.count() > 1;
        let stated = Stated { columns, has_events: opening.events.is_some() };
        *self = Self { stated: Some(stated), ..Self::default() };
        sink.style(opening.style());
        for name in opening.events.iter().flatten() {
            self.event(sink, name, has_periods);
        }
        opening.zero.inspect(|&zero| sink.zero(zero));
        sink.run(opening.run.unwrap_or_default());
        Ok(())
    }

    fn event(&mut self, sink: &mut dyn SampleSink, name: &[u8], has_period: bool) -> EventId {
        self.events[usize::from(has_period)]
            .get(name, || sink.event(name, Columns::of_event(name, has_period)))
    }

    fn report(&mut self, sink: &mut dyn SampleSink, mut line: SampleLine) -> Result<()> {
        let kind = self.settle_weights(&mut line)?;
        if self.declared != Some(kind) {
            self.declare(sink, kind, &line)?;
        }
        let event_name = line.event.as_deref().unwrap_or_default();
        let event = (kind == Weights::OfEvent).then(|| self.event(sink, event_name, line.weights.len() > 1));
        let thread = Thread { name: line.thread.as_deref(), pid: line.pid, tid: line.tid };
        let thread = (thread != Thread::default()).then(|| self.threads.id(thread, |_| sink.thread(thread)));
        let labels = line.declare_labels(sink);
        sink.sample(&Sample {
            stack: &self.stack,
            weights: &line.weights,
            time: line.time,
            thread,
            cpu: line.cpu,
            state: line.state.as_deref(),
            labels: &labels,
            event,
        })
    }

    /// Checks `weight` and `weights` against each other, and leaves in `weights` what the sink is to get.
    fn settle_weights(&self, line: &mut SampleLine) -> Result<Weights> {
        let columns = self.stated.as_ref().map(|stated| &stated.columns);
        let has_event = match (&self.stated, self.declared) {
            (Some(stated), _) => stated.has_events,
            (None, Some(declared)) => declared == Weights::OfEvent,
            (None, None) => line.event.is_some(),
        };
        let no_weight = || Error::new("the JSON sample has no \"weight\"");
        if line.weights.is_empty() {
            let is_period = has_event && columns.is_some_and(|columns| columns.chosen == 1);
            line.weights.extend(is_period.then_some(Weight::ONE));
            line.weights.push(line.weight.ok_or_else(no_weight)?);
            return Ok(if has_event { Weights::OfEvent } else { Weights::Default });
        }
        let (kind, candidates) = match columns {
            _ if has_event && line.weights.len() > 2 => {
                return Err(Error::new("the \"weights\" of an event's sample are its count and its period"));
            }
            _ if has_event => (Weights::OfEvent, &line.weights[..]),
            Some(columns) if columns.count() != line.weights.len() => {
                return Err(Error::new("\"weights\" and the opening object's \"measures\" differ in length"));
            }
            Some(columns) => (Weights::Every, &line.weights[columns.chosen..][..1]),
            None => (Weights::Default, &line.weights[..]),
        };
        if line.weight.is_some_and(|weight| !candidates.contains(&weight)) {
            return Err(Error::new("\"weight\" and \"weights\" disagree")
                .hint("after changing one of the two, delete the other, as with jq's `del(.weights)`"));
        }
        if kind == Weights::Default {
            line.weights = vec![line.weight.ok_or_else(no_weight)?];
        }
        Ok(kind)
    }

    fn declare(&mut self, sink: &mut dyn SampleSink, kind: Weights, line: &SampleLine) -> Result<()> {
        self.declared = Some(kind);
        if self.stated.is_none() {
            // Only perf records events and CPUs.
            let is_perf = line.event.is_some() || line.cpu.is_some();
            sink.style(Style {
                root: if is_perf { ThreadRoot::Underscored } else { ThreadRoot::Name },
                ..Style::PLAIN
            });
        }
        match (kind, &self.stated) {
            (Weights::OfEvent, _) => Ok(()),
            (_, None) => sink.begin(&Columns::unnamed(1)),
            (Weights::Every, Some(stated)) => sink.begin(&stated.columns),
            (Weights::Default, Some(stated)) => sink.begin(&stated.columns.only_chosen()),
        }
    }
}

//! The JSON of Ruby's stackprof: whole stacks if it was recorded with `raw: true`, and else a call graph.

use super::support::call_graph::{self, CallGraph, Costs, Site};
use super::support::json::{JsonImport, ReadDecimals, Sign, located_frame};
use super::support::{ENTRY, ExpansionLimit, IdTable, NANOSECONDS_PER_MICROSECOND, cached};
use super::{Format, Memory, Options};
use crate::error::{Error, Result};
use crate::folded::UNKNOWN;
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, FrameId, Merge, Nanoseconds, Sample, SampleSink, Weight};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::json::{JsonReader, read_object};

pub const FORMAT: Format = Format {
    name: "stackprof",
    title: "a stackprof profile",
    about: "Ruby's stackprof",
    recorded_by: "`stackprof run --raw --out run.dump -- PROGRAM`, then `stackprof --json run.dump`",
    measures: "samples, time",
    provides: Facts::all_of(&[Facts::TIME, Facts::SOURCE]),
    memory: Memory::Whole,
    signs: &[Sign::key("gc_samples"), Sign::key("missed_samples"), Sign::array("raw_timestamp_deltas")],
    read,
    ..Format::TEXT
};

const ESTIMATED: &str =
    "stackprof recorded only calls, so the paths are estimates; record with `raw: true` for whole stacks";

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut graphs = Vec::new();
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    JsonImport::new(&mut input, "stackprof JSON", options, sink).each_whole(|import| {
        let dump = StackprofDump::read(&mut import.json)?;
        let outcome = if dump.raw.is_empty() {
            expansion.earn(ENTRY * dump.functions.len());
            call_graph(&dump, import.sink).map(|graph| graphs.push(graph))
        } else {
            RawRuns::new(&dump, import.sink).report(import.sink)
        };
        outcome.map_err(|error| import.json.text.misfit(error))
    })?;
    for graph in &graphs {
        sink.begin(&Columns::samples())?;
        call_graph::report_stacks(graph, &input, ESTIMATED, sink, &mut expansion)?;
    }
    Ok(())
}

fn place_of(dump: &StackprofDump, id: u64) -> Result<usize> {
    dump.places.get(id).copied().ok_or_else(|| Error::new(format!("there is no frame with the id {id}")))
}

fn declare(sink: &mut dyn SampleSink, function: &RubyFunction, line: Option<i64>) -> FrameId {
    let name = if function.name.is_empty() { UNKNOWN } else { &function.name };
    located_frame(sink, name, &function.file, line.or(function.line).unwrap_or(0), 0)
}

fn call_graph(dump: &StackprofDump, sink: &mut dyn SampleSink) -> Result<CallGraph> {
    let mut graph = CallGraph { column_count: 1, ..CallGraph::default() };
    let mut by_site = Vec::new();
    // Only summed to refuse an overflow, as `Costs::by_site` requires.
    let mut total = Weight::ZERO;
    for (node, function) in dump.functions.iter().enumerate() {
        total = total.try_add(function.samples.into())?;
        let frame = declare(sink, function, None);
        graph.nodes.push(graph.chains.intern(&[frame]));
        graph.sites.push(Site { node, frame, callee: None });
        by_site.push(function.samples.into());
        for call in &function.calls {
            graph.sites.push(Site { node, frame, callee: Some(place_of(dump, call.callee)?) });
            by_site.push(call.samples.into());
        }
    }
    let totals: Option<Vec<u64>> = dump.functions.iter().map(|function| function.total_samples).collect();
    graph.costs.push(Costs { column: 0, by_site, totals: totals.unwrap_or_default() });
    Ok(graph)
}

/// Reports the runs of equal samples in `raw`.
struct RawRuns<'a> {
    dump: &'a StackprofDump,
    /// The microseconds that a sample stands for, if a clock took it.
    interval: Option<Weight>,
    /// Like `raw`, or empty if the running lines are not known or not needed.
    lines: &'a [i64],
    /// By id and running line.
    frames: HashMap<(u64, Option<i64>), FrameId>,
}

impl<'a> RawRuns<'a> {
    fn new(dump: &'a StackprofDump, sink: &dyn SampleSink) -> Self {
        let uses_lines = sink.needs().has(Facts::SOURCE) && dump.raw_lines.len() == dump.raw.len();
        Self {
            dump,
            interval: dump.interval.filter(|_| dump.is_clocked),
            lines: if uses_lines { &dump.raw_lines } else { &[] },
            frames: HashMap::default(),
        }
    }

    fn report(mut self, sink: &mut dyn SampleSink) -> Result<()> {
        sink.begin(&self.columns())?;
        let raw = &self.dump.raw;
        let times = if matches!(sink.merge(), Merge::Simultaneous | Merge::Nothing)
            || sink.needs().has(Facts::DURATION)
        {
            self.times()
        } else {
            Vec::new()
        };
        let mut times = &times[..];
        let mut stack = Vec::new();
        let mut unlisted = self.dump.samples;
        let mut at = 0;
        while at < raw.len() {
            let end = usize::try_from(raw[at]).unwrap_or(usize::MAX).saturating_add(at + 1);
            let &count =
                raw.get(end).ok_or_else(|| Error::new(format!("the stack at raw[{at}] is cut off")))?;
            stack.clear();
            for place in at + 1..end {
                stack.push(self.frame(sink, place)?);
            }
            match usize::try_from(count).ok().and_then(|count| times.split_off(..count)) {
                Some(own_times) => {
                    own_times.iter().try_for_each(|&time| self.add(sink, &stack, 1, Some(time)))?
                }
                None => self.add(sink, &stack, count, None)?,
            }
            unlisted = unlisted.saturating_sub(count);
            at = end + 1;
        }
        if unlisted > 0 {
            // A sample without any Ruby frame is counted, but left out of `raw`.
            let unknown = sink.frame(Frame::named(UNKNOWN));
            self.add(sink, &[unknown], unlisted, None)?;
        }
        Ok(())
    }

    fn columns(&self) -> Columns {
        let Some(interval) = self.interval else { return Columns::samples() };
        let mut columns =
            Columns::named([(Columns::SAMPLES, "count"), ("time", "microseconds")]).first_chosen();
        columns.set_period(1, interval);

        columns
    }

    /// When each sample was taken; empty if the file does not tell.
    fn times(&self) -> Vec<Nanoseconds> {
        let mut times = self.dump.timestamps.clone();
        if times.is_empty() {
            times.extend(self.dump.deltas.iter().scan(0u64, |now, &delta| {
                *now = now.saturating_add(delta.max(0).unsigned_abs());
                Some(*now)
            }));
        }
        times.iter().map(|microseconds| microseconds.saturating_mul(NANOSECONDS_PER_MICROSECOND)).collect()
    }

    /// The frame of the id at a place in `raw`.
    #[inline]
    fn frame(&mut self, sink: &mut dyn SampleSink, place: usize) -> Result<FrameId> {
        let id = self.dump.raw[place];
        let line = self.lines.get(place).copied().filter(|&line| line > 0);
        cached(&mut self.frames, (id, line), || {
            Ok(declare(sink, &self.dump.functions[place_of(self.dump, id)?], line))
        })
    }

    fn add(
        &self,
        sink: &mut dyn SampleSink,
        stack: &[FrameId],
        count: u64,
        time: Option<Nanoseconds>,
    ) -> Result<()> {
        let weights = [count.into(), self.interval.unwrap_or_default().times(count.into())?];
        let weights = &weights[..1 + usize::from(self.interval.is_some())];
        sink.sample(&Sample { time, ..Sample::new(stack, weights) })
    }
}

#[derive(Default)]
struct StackprofDump {
    /// Whether samples were taken by a clock, rather than at allocations.
    is_clocked: bool,
    /// With a clock, the microseconds between two samples.
    interval: Option<Weight>,
    /// How many were taken.
    samples: u64,
    functions: Vec<RubyFunction>,
    /// The place in `functions` of each id.
    places: IdTable<usize>,
    /// Runs of equal samples, each a depth, that many ids from the root down, and a count.
    raw: Vec<u64>,
    /// Laid out like `raw`, with the running line in place of each id.
    raw_lines: Vec<i64>,
    /// In microseconds, for each sample. Older versions have only the deltas.
    timestamps: Vec<u64>,
    deltas: Vec<i64>,
}

#[derive(Default)]
struct RubyFunction {
    name: Vec<u8>,
    file: Vec<u8>,
    /// Where it starts.
    line: Option<i64>,
    /// The samples that ended in it, and those that held it.
    samples: u64,
    total_samples: Option<u64>,
    calls: Vec<RubyCall>,
}

struct RubyCall {
    callee: u64,
    samples: u64,
}

impl StackprofDump {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut dump = Self::default();
        read_object!(json, {
            b"mode" => dump.is_clocked = matches!(json.string()?, b"cpu" | b"wall"),
            b"interval" => dump.interval = json.optional(JsonReader::count)?,
            b"samples" => dump.samples = json.integer()?,
            b"frames" => each_by_id(json, |json, id| dump.read_function(json, id))?,
            b"raw" => dump.raw = json.list(JsonReader::integer)?,
            b"raw_lines" => dump.raw_lines = json.list(JsonReader::integer)?,
            b"raw_sample_timestamps" => dump.timestamps = json.list(JsonReader::integer)?,
            b"raw_timestamp_deltas" => dump.deltas = json.list(JsonReader::integer)?,
        });
        Ok(dump)
    }

    fn read_function(&mut self, json: &mut JsonReader, id: u64) -> Result<()> {
        if !self.places.insert(id, self.functions.len()) {
            return Err(json.text.fault(format_args!("two frames have the id {id}")));
        }
        let mut function = RubyFunction::default();
        read_object!(json, {
            b"name" => function.name = json.owned_string()?,
            b"file" => function.file = json.owned_string()?,
            b"line" => function.line = json.optional(JsonReader::integer)?,
            b"samples" => function.samples = json.integer()?,
            b"total_samples" => function.total_samples = json.optional(JsonReader::integer)?,
            b"edges" => each_by_id(json, |json, callee| {
                json.integer().map(|samples| function.calls.push(RubyCall { callee, samples }))
            })?,
        });
        json.text.hold(&mut self.functions, function)
    }
}

/// Calls `read` at each value of an object whose keys are the ids of frames.
fn each_by_id(json: &mut JsonReader, mut read: impl FnMut(&mut JsonReader, u64) -> Result<()>) -> Result<()> {
    json.members(|json, key| {
        let id = text::number(key, 10).ok_or_else(|| json.text.fault("the id of a frame is not a number"))?;
        read(json, id)
    })
}

//! The JSON of Ruby's stackprof: whole stacks if it was recorded with `raw: true`, and else a call graph.

mod dump;

use self::dump::{Dump, Function};
use super::format::{Format, Memory};
use super::options::Options;
use super::support::call_graph::{self, CallGraph, Costs, Site};
use super::support::expansion_limit::{ENTRY, ExpansionLimit};
use super::support::json::{JsonImport, Sign, located_frame};
use super::support::time_order::NANOSECONDS_PER_MICROSECOND;
use crate::error::{Error, Result};
use crate::folded::UNKNOWN;
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, FrameId, Merge, Nanoseconds, Sample, SampleSink, Weight};
use crate::sys::hash::HashMap;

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
        let dump = Dump::read(&mut import.json)?;
        let outcome = if dump.raw.is_empty() {
            expansion.earn(ENTRY * dump.functions.len());
            call_graph(&dump, import.sink).map(|graph| graphs.push(graph))
        } else {
            Runs::new(&dump, import.sink).report(import.sink)
        };
        outcome.map_err(|error| import.json.text.misfit(error))
    })?;
    for graph in &graphs {
        sink.begin(&Columns::samples())?;
        call_graph::report_stacks(graph, &input, ESTIMATED, sink, &mut expansion)?;
    }
    Ok(())
}

fn place_of(dump: &Dump, id: u64) -> Result<usize> {
    dump.places.get(id).copied().ok_or_else(|| Error::new(format!("there is no frame with the id {id}")))
}

fn declare(sink: &mut dyn SampleSink, function: &Function, line: Option<i64>) -> FrameId {
    let name = if function.name.is_empty() { UNKNOWN } else { &function.name };
    located_frame(sink, name, &function.file, line.or(function.line))
}

fn call_graph(dump: &Dump, sink: &mut dyn SampleSink) -> Result<CallGraph> {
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
struct Runs<'a> {
    dump: &'a Dump,
    /// The microseconds that a sample stands for, if a clock took it.
    interval: Option<Weight>,
    /// Like `raw`, or empty if the running lines are not known or not needed.
    lines: &'a [i64],
    /// By id and running line.
    frames: HashMap<(u64, Option<i64>), FrameId>,
}

impl<'a> Runs<'a> {
    fn new(dump: &'a Dump, sink: &dyn SampleSink) -> Self {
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
        let times = if sink.merge() == Merge::Nothing { self.times() } else { Vec::new() };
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
        let mut columns = Columns::named([(Columns::SAMPLES, "count"), ("time", "microseconds")]);
        columns.set_period(1, interval);
        columns.chosen = 0;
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
        if let Some(&frame) = self.frames.get(&(id, line)) {
            return Ok(frame);
        }
        let frame = declare(sink, &self.dump.functions[place_of(self.dump, id)?], line);
        self.frames.insert((id, line), frame);
        Ok(frame)
    }

    fn add(
        &self,
        sink: &mut dyn SampleSink,
        stack: &[FrameId],
        count: u64,
        time: Option<Nanoseconds>,
    ) -> Result<()> {
        let weights = [count.into(), self.interval.unwrap_or_default().times(count.into())?];
        sink.sample(&Sample {
            time,
            ..Sample::new(stack, &weights[..1 + usize::from(self.interval.is_some())])
        })
    }
}

//! Python's cProfile, profile and profiling.sampling, which save a dictionary of functions, each with its times and its callers.

mod marshal;

use self::marshal::{Marshal, Object, REFERABLE};
use crate::error::{Error, Result};
use crate::import::support::call_graph::{self, CallGraph, Costs, Node, Site};
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::import::{Format, Kind, Memory, Options};
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, FrameId, SampleSink, Source};
use crate::sys::hash::HashMap;

pub const FORMAT: Format = Format {
    name: "pstats",
    title: "a pstats profile",
    about: "Python's cProfile, profile and profiling.sampling",
    recorded_by: "`python -m cProfile -o FILE PROGRAM`",
    measures: "time; samples, if it was sampled",
    provides: Facts::SOURCE,
    memory: Memory::Whole,
    kind: Kind::Binary,
    claims,
    read,
    ..Format::TEXT
};

const ESTIMATED: &str =
    "the file has calls but no whole stacks, so the paths are estimated; self times are exact";

/// A dictionary opens, and its first key is a tuple of three.
fn claims(head: &[u8]) -> bool {
    let [dictionary, tuple, 3, ..] = *head else { return false };
    dictionary & !REFERABLE == b'{' && matches!(tuple & !REFERABLE, b')' | b'(')
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PythonFunction<'a> {
    /// `~` for a function that is built in.
    file: &'a [u8],
    line: u64,
    name: &'a [u8],
}

struct PstatsBuilder<'a> {
    marshal: &'a Marshal<'a>,
    sink: &'a mut dyn SampleSink,
    expansion: &'a mut ExpansionLimit,
    nodes: HashMap<PythonFunction<'a>, (Node, FrameId)>,
    graph: CallGraph,
    /// For each of the graph's sites.
    costs: Vec<SiteCost>,
    /// For each of its nodes, with all that it called.
    totals: Vec<SiteCost>,
    /// An upper bound on the sum of the functions' own samples or nanoseconds, kept to detect overflow.
    magnitude: u64,
}

#[derive(Clone, Copy, Default)]
struct SiteCost {
    /// Samples in a sampled profile. Any other profile has a count of calls here, which is not reported.
    samples: u64,
    nanoseconds: i64,
}

fn read(mut input: Input, _: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let bytes = input.read_whole(FORMAT.title)?;
    let mut expansion = ExpansionLimit::for_size(FORMAT.title, bytes.len());
    let mut marshal = Marshal::new(&bytes);
    let profile = marshal.read(&mut expansion)?;
    let functions = pairs(&marshal, profile)?;
    let is_sampled = functions.iter().any(|&[key, _]| is_sampling_mark(&marshal, key));
    let columns = columns(is_sampled);
    sink.begin(&columns)?;
    let mut builder = PstatsBuilder {
        marshal: &marshal,
        sink,
        expansion: &mut expansion,
        nodes: HashMap::default(),
        graph: CallGraph { column_count: columns.count(), ..CallGraph::default() },
        costs: Vec::new(),
        totals: Vec::new(),
        magnitude: 0,
    };
    for (number, &[function, figures]) in (1..).zip(functions) {
        if !is_sampling_mark(&marshal, function) {
            builder
                .add_function(function, figures)
                .map_err(|error| error.hint(format!("see function {number}")))?;
        }
    }
    let PstatsBuilder { mut graph, costs, totals, .. } = builder;
    for column in (0..columns.count()).filter(|&column| sink.keeps_column(column)) {
        let is_time = column + 1 == columns.count();
        let amount =
            |cost: &SiteCost| -> i128 { if is_time { cost.nanoseconds.into() } else { cost.samples.into() } };
        let totals = totals.iter().map(|total| u64::try_from(amount(total)).unwrap_or(0)).collect();
        graph.costs.push(Costs { column, by_site: costs.iter().map(amount).collect(), totals });
    }
    call_graph::report_stacks(&graph, &input, ESTIMATED, sink, &mut expansion)
}

/// The time comes last, and is the default.
fn columns(is_sampled: bool) -> Columns {
    const TIME: (&str, &str) = ("time", "nanoseconds");
    if is_sampled {
        Columns::named([(Columns::SAMPLES, "count"), TIME])
    } else {
        Columns::named([TIME]).exact()
    }
}

/// Whether a key is the one that the sampler of Python 3.15 adds to the functions.
fn is_sampling_mark(marshal: &Marshal, key: Object) -> bool {
    matches!(key, Object::Tuple(items) if matches!(marshal.items(items), [Object::Text(b"__sampled__")]))
}

/// The keys and values of a dictionary.
fn pairs<'a>(marshal: &'a Marshal<'a>, object: Object) -> Result<&'a [[Object<'a>; 2]]> {
    let Object::Dictionary(items) = object else { return Err(misshapen()) };
    if let (pairs, []) = marshal.items(items).as_chunks() { Ok(pairs) } else { Err(misshapen()) }
}

impl<'a> PstatsBuilder<'a> {
    fn add_function(&mut self, function: Object, figures: Object) -> Result<()> {
        use Object::Number;
        let [Number(own_samples), Number(calls), Number(own_time), Number(whole_time), callers] =
            *self.tuple(figures)?
        else {
            return Err(misshapen());
        };
        let (node, frame) = self.node(function)?;
        let own = SiteCost { samples: own_samples as u64, nanoseconds: nanoseconds(own_time)? };
        self.totals[node] = SiteCost { samples: calls as u64, nanoseconds: nanoseconds(whole_time)? };
        let magnitude = own.nanoseconds.unsigned_abs().max(own.samples);
        self.magnitude = self.magnitude.checked_add(magnitude).ok_or_else(out_of_range)?;
        self.add_site(Site { node, frame, callee: None }, own)?;
        for &[caller, figures] in pairs(self.marshal, callers)? {
            let (count, seconds) = match figures {
                // Only cProfile times a caller's calls. The others count them.
                Number(count) => (count, whole_time * count / calls.max(1.0)),
                _ => match *self.tuple(figures)? {
                    [Number(count), _, _, Number(seconds)] => (count, seconds),
                    _ => return Err(misshapen()),
                },
            };
            let (caller, frame) = self.node(caller)?;
            // A call that took no measurable time still links the two.
            let cost = SiteCost { samples: count as u64, nanoseconds: nanoseconds(seconds)?.max(1) };
            self.add_site(Site { node: caller, frame, callee: Some(node) }, cost)?;
        }
        Ok(())
    }

    fn add_site(&mut self, site: Site, cost: SiteCost) -> Result<()> {
        self.graph.sites.push(site);
        self.costs.push(cost);
        self.expansion.spend(2 * ENTRY)
    }

    /// The node and the frame of a key of the profile.
    fn node(&mut self, key: Object) -> Result<(Node, FrameId)> {
        let [Object::Text(file), Object::Number(line), Object::Text(name)] = *self.tuple(key)? else {
            return Err(misshapen());
        };
        let function = PythonFunction { file, line: line as u64, name };
        // A reference of five bytes can stand for long names, which are hashed again each time.
        self.expansion.spend((file.len() + name.len()) / 8)?;
        if let Some(&known) = self.nodes.get(&function) {
            return Ok(known);
        }
        let source = (!matches!(file, b"~" | b"")).then_some(Source::new(file, function.line));
        let frame = self.expansion.frame(self.sink, Frame { source, ..Frame::named(name) })?;
        let node = self.graph.nodes.len();
        self.graph.nodes.push(self.graph.chains.intern(&[frame]));
        self.totals.push(SiteCost::default());
        self.nodes.insert(function, (node, frame));
        Ok((node, frame))
    }

    fn tuple(&self, object: Object) -> Result<&'a [Object<'a>]> {
        if let Object::Tuple(items) = object { Ok(self.marshal.items(items)) } else { Err(misshapen()) }
    }
}

fn nanoseconds(seconds: f64) -> Result<i64> {
    let nanoseconds = (seconds * 1e9).round_ties_even();
    if nanoseconds.abs() < i64::MAX as f64 { Ok(nanoseconds as i64) } else { Err(out_of_range()) }
}

fn out_of_range() -> Error {
    Error::new("the pstats profile is corrupt: a time is no number, or is centuries long")
}

fn misshapen() -> Error {
    Error::new("the pstats profile is corrupt: an entry is not a function with its counts, times and callers")
}

//! Python's cProfile and profile, which save a dictionary of functions, each with its times and its callers.

mod marshal;

use ahash::AHashMap;

use self::marshal::{Marshal, Object, REFERABLE};
use super::format::{Format, Kind, Memory};
use super::options::Options;
use super::support::call_graph::{self, CallGraph, Costs, Node, Site};
use super::support::expansion_limit::{ENTRY, ExpansionLimit};
use crate::error::{Error, Result};
use crate::io::Input;
use crate::model::{Columns, Facts, Frame, FrameId, Origin, SampleSink, Source};

pub const FORMAT: Format = Format {
    name: "pstats",
    title: "a pstats profile",
    about: "Python's cProfile and profile",
    recorded_by: "`python -m cProfile -o FILE PROGRAM`",
    measures: "time",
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
struct Function<'a> {
    /// `~` for a function that is built in.
    file: &'a [u8],
    line: u64,
    name: &'a [u8],
}

struct Builder<'a> {
    marshal: &'a Marshal<'a>,
    sink: &'a mut dyn SampleSink,
    expansion: &'a mut ExpansionLimit,
    nodes: AHashMap<Function<'a>, (Node, FrameId)>,
    graph: CallGraph,
    /// For each of the graph's sites.
    nanoseconds: Vec<i128>,
    /// The sum of the magnitudes of the functions' own times.
    magnitude: u64,
}

fn read(mut input: Input, _: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let bytes = input.read_whole(FORMAT.title)?;
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    expansion.earn(bytes.len());
    let mut marshal = Marshal::new(&bytes);
    let profile = marshal.read(&mut expansion)?;
    sink.begin(&Columns::named([("time", "nanoseconds")]), Origin::Profiler)?;
    let mut builder = Builder {
        marshal: &marshal,
        sink,
        expansion: &mut expansion,
        nodes: AHashMap::new(),
        graph: CallGraph { column_count: 1, ..CallGraph::default() },
        nanoseconds: Vec::new(),
        magnitude: 0,
    };
    for (index, &[function, figures]) in builder.pairs(profile)?.iter().enumerate() {
        builder
            .add_function(function, figures)
            .map_err(|error| error.hint(format!("see function {}", index + 1)))?;
    }
    let Builder { mut graph, nanoseconds, .. } = builder;
    graph.costs.push(Costs { column: 0, by_site: nanoseconds });
    call_graph::report_stacks(&graph, &input, ESTIMATED, sink, &mut expansion)
}

impl<'a> Builder<'a> {
    fn add_function(&mut self, function: Object, figures: Object) -> Result<()> {
        use Object::Number;
        let [_, Number(calls), Number(own_time), Number(whole_time), callers] = *self.tuple(figures)? else {
            return Err(misshapen());
        };
        let (node, frame) = self.node(function)?;
        let own_time = nanoseconds(own_time)?;
        self.magnitude = self.magnitude.checked_add(own_time.unsigned_abs()).ok_or_else(out_of_range)?;
        self.add_site(Site { node, frame, callee: None }, own_time)?;
        for &[caller, figures] in self.pairs(callers)? {
            let seconds = match figures {
                // The module `profile` counts a caller's calls, and does not time them.
                Number(its_calls) => whole_time * its_calls / calls.max(1.0),
                _ => match *self.tuple(figures)? {
                    [_, _, _, Number(seconds)] => seconds,
                    _ => return Err(misshapen()),
                },
            };
            let (caller, frame) = self.node(caller)?;
            // A call that took no measurable time still links the two.
            self.add_site(Site { node: caller, frame, callee: Some(node) }, nanoseconds(seconds)?.max(1))?;
        }
        Ok(())
    }

    fn add_site(&mut self, site: Site, nanoseconds: i64) -> Result<()> {
        self.graph.sites.push(site);
        self.nanoseconds.push(nanoseconds.into());
        self.expansion.spend(2 * ENTRY)
    }

    /// The node and the frame of a key of the profile.
    fn node(&mut self, key: Object) -> Result<(Node, FrameId)> {
        let [Object::Text(file), Object::Number(line), Object::Text(name)] = *self.tuple(key)? else {
            return Err(misshapen());
        };
        let function = Function { file, line: line as u64, name };
        // A reference of five bytes makes these be hashed again.
        self.expansion.spend((file.len() + name.len()) / 8)?;
        if let Some(&known) = self.nodes.get(&function) {
            return Ok(known);
        }
        let source = (!matches!(file, b"~" | b"")).then_some(Source { file, line: function.line });
        let frame = self.expansion.frame(self.sink, Frame { source, ..Frame::named(name) })?;
        let node = self.graph.nodes.len();
        self.graph.nodes.push(self.graph.chains.intern(&[frame]));
        self.nodes.insert(function, (node, frame));
        Ok((node, frame))
    }

    fn tuple(&self, object: Object) -> Result<&'a [Object<'a>]> {
        if let Object::Tuple(items) = object { Ok(self.marshal.items(items)) } else { Err(misshapen()) }
    }

    /// The keys and values of a dictionary.
    fn pairs(&self, object: Object) -> Result<&'a [[Object<'a>; 2]]> {
        let Object::Dictionary(items) = object else { return Err(misshapen()) };
        if let (pairs, []) = self.marshal.items(items).as_chunks() { Ok(pairs) } else { Err(misshapen()) }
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

//! callgrind and cachegrind, which hold a call graph and not stacks.

mod builder;
mod functions;
mod parse;
mod part;

use super::format::{Format, Kind, Memory};
use super::options::Options;
use super::support::call_graph;
use super::support::expansion_limit::ExpansionLimit;
use crate::error::Result;
use crate::folded::is_record;
use crate::io::{Input, lines};
use crate::model::{Facts, SampleSink};

pub const FORMAT: Format = Format {
    name: "callgrind",
    title: "a callgrind profile",
    about: "valgrind's callgrind and cachegrind, Xdebug, yappi",
    recorded_by: "`valgrind --tool=callgrind --separate-callers=100 PROGRAM`",
    measures: "its events, with the first as the default",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    memory: Memory::Whole,
    kind: Kind::TextLikeFolded,
    claims,
    read,
    ..Format::TEXT
};

const ESTIMATED: &str = "the file has calls but no whole stacks, so the paths are estimated; self costs are \
    exact (valgrind's --separate-callers=100 records stacks)";

fn claims(head: &[u8]) -> bool {
    // Every folded file is asked too, and should not be read far.
    const HEADER_LINES: usize = 200;
    let mut lines = lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let first = lines.clone().next().unwrap_or_default();
    if first == b"# callgrind format" || first.starts_with(b"desc: I1 cache:") {
        return true;
    }
    let is_events = |line: &[u8]| line.starts_with(b"events:") && !is_record(line);
    let is_telling = |line: &[u8]| {
        ["fn=", "fl=", "cmd:", "creator:", "positions:"].iter().any(|key| line.starts_with(key.as_bytes()))
    };
    lines.clone().take(HEADER_LINES).any(is_events) && lines.any(is_telling)
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    let graph = parse::parse(&mut input, options, sink, &mut expansion)?;
    call_graph::report_stacks(&graph, &input, ESTIMATED, sink, &mut expansion)
}

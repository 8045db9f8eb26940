//! callgrind and cachegrind, which hold a call graph and not stacks.
//!
//! `parse` reads the text into a `graph`. For each event, `flow` then decides how much of the
//! functions' own costs each call carries, and `paths` follows the calls down from the roots.

mod builder;
mod flow;
mod functions;
mod graph;
mod order;
mod parse;
mod part;
mod paths;

use crate::error::Result;
use crate::folded::is_record;
use crate::import::legacy::Sink;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::{Format, Kind, Options};
use crate::io::{Input, lines};

pub const FORMAT: Format = Format {
    name: "callgrind",
    title: "a callgrind profile",
    kind: Kind::TextLikeFolded,
    claims,
    read: |input, options, sink| crate::import::legacy::read(input, options, sink, read),
    legacy: true,
    memory: crate::import::Memory::Whole,
    ..Format::TEXT
};

const ESTIMATED: &str = "the file has calls but no whole stacks, so the paths are estimated; self costs are \
    exact (valgrind's --separate-callers=100 records stacks)";
const TRUNCATED: &str = "the call graph is too deep to spell out, so some stacks start at [truncated]";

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

fn read(input: Input, options: &Options, sink: &mut Sink) -> Result<()> {
    let (name, report) = (input.name().to_owned(), input.report().clone());
    let mut expansion = ExpansionLimit::new(FORMAT.title);
    let graph = parse::parse(input, options, sink, &mut expansion)?;
    let is_truncated = paths::add_stacks(&graph, sink, &mut expansion)?;
    if !graph.has_exact_paths() {
        report.note_once(&name, ESTIMATED);
    }
    if is_truncated {
        report.note_once(&name, TRUNCATED);
    }
    Ok(())
}

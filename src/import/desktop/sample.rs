//! The report of macOS's `sample`, which Activity Monitor's Sample Process shows too.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::folded::split_number;
use crate::import::support::{Figures, IndentedTree, JoinedRuns, TreeRow, first_word, parse_date};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, lines};
use crate::model::{Columns, Facts, Frame, Run, SampleSink, Source, Thread, Weight};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "macos-sample",
    title: "a report of macOS's sample",
    about: "macOS's `sample`, Activity Monitor",
    recorded_by: "`sample PID 10 -file FILE`",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::SOURCE, Facts::MODULE]),
    claims,
    read,
    ..Format::TEXT
};

const OPENING: &[u8] = b"Analysis of sampling ";
const GRAPH: &[u8] = b"Call graph:";
/// The columns that each level of the graph is indented by.
const LEVEL_WIDTH: usize = 2;

fn claims(head: &[u8]) -> bool {
    // On a terminal, a few lines of progress come first.
    lines(head).take(12).any(|line| line.starts_with(OPENING) || line == GRAPH)
}

fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut columns = Columns::samples();
    columns.set_period(0, Weight::ONE);
    sink.begin(&columns)?;
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    let mut tree = IndentedTree::new(Figures::Inclusive);
    let mut pid = None;
    let mut runs = JoinedRuns::default();
    let mut is_in_graph = false;
    // An empty line ends a whole graph.
    let mut is_unclosed = false;
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        if !is_in_graph {
            pid = line.strip_prefix(OPENING).map_or(pid, process_id);
            if let Some(date) = line.strip_prefix(b"Date/Time:") {
                runs.add(Run { started: parse_date(date), ..Run::default() }, sink);
            }
            is_in_graph = line == GRAPH;
        } else if line.first().is_some_and(u8::is_ascii_alphabetic) {
            // The summaries that follow repeat the counts.
            tree.finish(sink)?;
            pid = line.strip_prefix(OPENING).map_or(pid, process_id);
            is_in_graph = line == GRAPH;
        } else if !line.is_empty() {
            add_row(line, pid, &mut tree, sink).map_err(|error| error.at_line(number).excerpt(line))?;
        }
        is_unclosed = is_in_graph && !line.is_empty();
    }
    runs.finish(sink);
    if is_unclosed {
        tolerance.damage_here(Error::new("the report is cut off inside its call graph"))?;
    }
    tree.finish(sink)
}

/// Reads `name (pid 12) every 1 millisecond`.
fn process_id(title: &[u8]) -> Option<i64> {
    let digits = title.rsplit_once_str("(pid ")?.1.split_once_str(")")?.0;
    text::decimal(digits)
}

fn add_row(line: &[u8], pid: Option<i64>, tree: &mut IndentedTree, sink: &mut dyn SampleSink) -> Result<()> {
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'+' | b'!' | b':' | b'|')).count();
    let (count, label) = first_word(&line[indent..]);
    let count =
        text::number(count, 10).ok_or_else(|| Error::new("this row of the call graph has no count"))?;
    let frame = match thread(label, pid) {
        Some(thread) => {
            let thread = sink.thread(thread);
            tree.start_thread(thread, sink)?;
            None
        }
        None => Some(sink.frame(frame(label))),
    };
    tree.add(TreeRow { depth: indent / LEVEL_WIDTH, frame, weights: &[count.into()] }, sink)
}

/// Reads `Thread_12`, `Thread_12: name`, `Thread_12   DispatchQueue_1: name  (serial)` or `Thread_<multiple> ...`.
fn thread(label: &[u8], pid: Option<i64>) -> Option<Thread<'_>> {
    let (id, _) = first_word(label.strip_prefix(b"Thread_")?);
    let id = id.strip_suffix(b":").unwrap_or(id);
    let tid = text::decimal(id);
    if tid.is_none() && id != b"<multiple>" || label.contains_str("  (in ") {
        return None;
    }
    let name = label.split_once_str(": ").map_or(label, |(_, name)| name);
    Some(Thread { name: name.split_str("  ").next(), pid, tid })
}

/// Reads `name  (in module) + 12,16  [0x1f0c,0x1f10]  file.c:7`, of which only the name is always there.
fn frame(label: &[u8]) -> Frame<'_> {
    let gap = memchr::memchr_iter(b' ', label)
        .find(|&at| label[at..].starts_with(b"  (in ") || label[at..].starts_with(b"  [0x"));
    let (name, rest) = label.split_at(gap.unwrap_or(label.len()));
    let (addresses, place) = match memchr::memchr_iter(b'[', rest).find(|&at| rest[at..].starts_with(b"[0x"))
    {
        Some(at) => first_word(&rest[at + 3..]),
        None => Default::default(),
    };
    let module = rest.strip_prefix(b"  (in ").and_then(|rest| {
        let ends_module = |&at: &usize| matches!(rest[at + 1..], [] | [b' ', b'+' | b' ', ..]);
        Some(&rest[..memchr::memchr_iter(b')', rest).find(ends_module)?])
    });
    let source = split_number(place).map(|(file, line)| Source::new(file, line));
    Frame {
        function: if name == b"???" { b"" } else { name },
        module: module.filter(|module| *module != b"<unknown binary>").unwrap_or_default(),
        address: text::number(&addresses[..addresses.find_byteset(",]").unwrap_or(addresses.len())], 16),
        source,
        ..Frame::default()
    }
}

//! The output of Valgrind's massif: snapshots of the heap, of which that at the peak is read.

use bstr::ByteSlice;

use super::valgrind::parse_frame;
use crate::error::{Error, Result};
use crate::import::support::{Figures, IndentedTree, TreeRow, starts_with_any};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, MAX_WHOLE, Tolerance, lines};
use crate::model::{Columns, Facts, Frame, Run, SampleSink};
use crate::sys::hash::HashMap;
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "massif",
    title: "massif's output",
    about: "Valgrind's massif",
    recorded_by: "`valgrind --tool=massif --massif-out-file=FILE PROGRAM`",
    measures: "inuse_space, at the peak",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    claims,
    read,
    ..Format::TEXT
};

/// `heaptrack_print --print-massif` may put its first snapshots before the header.
fn claims(head: &[u8]) -> bool {
    head.starts_with(b"desc:") && head.contains_str("\ntime_unit:")
        || lines(head).take(2).eq([&b"#-----------"[..], b"snapshot=0"])
}

/// Stands for the callers that massif left out, since each holds too little.
const BELOW_THRESHOLD: &[u8] = b"[below threshold]";

#[derive(Default)]
struct Snapshot {
    is_peak: bool,
    heap_bytes: u64,
    /// The lines of its tree, if it has one, and the number of the first.
    tree: Vec<u8>,
    first_line: u64,
}

/// A line of a tree: `n2: 4096 label`, indented by its depth.
struct HeapNode<'a> {
    depth: usize,
    children: u64,
    bytes: u64,
    label: &'a [u8],
}

/// Goes through the snapshots, and keeps the best: the peak, or else the largest that has a tree.
#[derive(Default)]
struct Snapshots {
    best: Snapshot,
    current: Snapshot,
    has_time_unit: bool,
    has_snapshot: bool,
    /// Whether the current snapshot's `heap_tree` line is still to come.
    is_in_header: bool,
    nodes_left: u64,
}

/// Reads massif's output, and any that was joined to it. Each is read at its own peak.
fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    let mut snapshots = Snapshots::default();
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        if snapshots.ends_before(line) {
            std::mem::take(&mut snapshots).finish(&tolerance, sink)?;
            sink.end_recording()?;
        }
        if let Some(command) = line.strip_prefix(b"cmd:") {
            sink.run(Run::of_command(command.trim_ascii()));
        }
        if !snapshots.add_line(number, line).map_err(|error| error.at_line(number).excerpt(line))? {
            tolerance.stray(number, line, "this is no line of massif's output")?;
        }
    }
    tolerance.finish()?;
    snapshots.finish(&tolerance, sink)
}

impl Snapshots {
    /// Whether a line opens the output of another run.
    fn ends_before(&self, line: &[u8]) -> bool {
        self.has_time_unit && line.starts_with(b"desc:") || self.has_snapshot && line == b"snapshot=0"
    }

    fn finish(self, tolerance: &Tolerance, sink: &mut dyn SampleSink) -> Result<()> {
        if self.is_in_header || self.nodes_left > 0 {
            let error = Error::new("massif's output is cut off inside a snapshot");
            tolerance.damage_here(error.hint("--lenient reads the snapshots before it"))?;
        }
        if !self.best.is_peak && self.best.heap_bytes > 0 {
            tolerance.note("no snapshot is marked as the peak, so this is the largest that has a tree");
        }
        self.best.report(sink)
    }

    /// False if the line means nothing.
    fn add_line(&mut self, number: u64, line: &[u8]) -> Result<bool> {
        if self.nodes_left > 0 {
            self.add_node(line)?;
        } else if line.starts_with(b"snapshot=") {
            self.has_snapshot = true;
            self.is_in_header = true;
        } else if line.starts_with(b"time_unit:") {
            self.has_time_unit = true;
        } else if let Some(digits) = line.strip_prefix(b"mem_heap_B=") {
            self.current.heap_bytes =
                text::number(digits, 10).ok_or_else(|| Error::new("this size is no number"))?;
        } else if let Some(kind) = line.strip_prefix(b"heap_tree=") {
            self.is_in_header = false;
            self.nodes_left = (kind != b"empty").into();
            self.current.is_peak = kind == b"peak";
            self.current.first_line = number + 1;
            self.current.tree.clear();
        } else if HeapNode::parse(line).is_some() {
            return Err(Error::new("this node is one more than its tree has announced"));
        } else {
            // The command, which comes before the unit of time, may have any number of lines.
            return Ok(!self.has_time_unit
                || line.is_empty()
                || starts_with_any(line, &["#", "time=", "mem_"]));
        }
        Ok(true)
    }

    fn add_node(&mut self, line: &[u8]) -> Result<()> {
        let node =
            HeapNode::parse(line).ok_or_else(|| Error::new("a node of the heap's tree is missing here"))?;
        if self.current.tree.len() + line.len() > MAX_WHOLE {
            return Err(Error::new("a snapshot is held whole, and this is over the limit of 1 GiB"));
        }
        self.current.tree.extend_from_slice(line);
        self.current.tree.push(b'\n');
        self.nodes_left = (self.nodes_left - 1).saturating_add(node.children);
        let rank = |snapshot: &Snapshot| (snapshot.is_peak, snapshot.heap_bytes);
        if self.nodes_left == 0 && rank(&self.current) > rank(&self.best) {
            std::mem::swap(&mut self.best, &mut self.current);
        }
        Ok(())
    }
}

impl Snapshot {
    fn report(&self, sink: &mut dyn SampleSink) -> Result<()> {
        sink.begin(&Columns::named([("inuse_space", "bytes")]).exact())?;
        let needs = sink.needs();
        let mut frames = HashMap::default();
        let mut tree = IndentedTree::inverted(Figures::Inclusive);
        for (number, node) in (self.first_line..).zip(lines(&self.tree).filter_map(HeapNode::parse)) {
            let frame = match node.label {
                // The top node stands for the allocation functions.
                _ if node.depth == 0 => None,
                label if label.starts_with(b"in ") && label.contains_str(" below ") => {
                    Some(sink.frame(Frame::named(BELOW_THRESHOLD)))
                }
                label => Some(*frames.entry(label).or_insert_with(|| sink.frame(parse_frame(label, needs)))),
            };
            let row = TreeRow { depth: node.depth, frame, weights: &[node.bytes.into()] };
            tree.add(row, sink).map_err(|error| error.at_line(number))?;
        }
        tree.finish(sink)
    }
}

impl<'a> HeapNode<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let text = line.trim_ascii_start();
        let mut words = text.strip_prefix(b"n")?.splitn(3, |&byte| byte == b' ');
        Some(Self {
            depth: line.len() - text.len(),
            children: text::number(words.next()?.strip_suffix(b":")?, 10)?,
            bytes: text::number(words.next()?, 10)?,
            label: words.next().unwrap_or_default(),
        })
    }
}

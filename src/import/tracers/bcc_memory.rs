//! The output of those of bcc's tools that print a size and then its stack, leaf first: memleak and mallocstacks.

use bstr::ByteSlice;

use super::bcc_frame::parse_frame;
use super::text::{check_no_banner_follows, is_about_interrupt};
use crate::error::Result;
use crate::import::support::{Memo, check_blanks};
use crate::import::{Format, Options};
use crate::io::{Input, Lines, lines};
use crate::model::{Columns, Facts, FrameId, Sample, SampleSink, Weight};

pub const FORMAT: Format = Format {
    name: "bcc-memory",
    title: "the output of bcc's memleak or mallocstacks",
    about: "bcc's memleak and mallocstacks",
    recorded_by: "`memleak -p PID -T 10000 10 1 >FILE`",
    measures: "bytes; of memleak, also allocations",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    claims: |head| lines(head).any(|line| parse_amounts(line).is_some() || opens_report(line)),
    read,
    ..Format::TEXT
};

/// What the line above a stack says: the allocations and the bytes of memleak's
/// `640 bytes in 20 allocations from stack`, or the bytes of mallocstacks' `96 bytes allocated at:`.
type Amounts = Vec<Weight>;

struct Allocation {
    line: u64,
    amounts: Amounts,
    /// Leaf first.
    stack: Vec<FrameId>,
}

fn parse_amounts(line: &[u8]) -> Option<Result<Amounts>> {
    let line = line.strip_prefix(b"^C").unwrap_or(line).trim_ascii_start();
    let numbers = match line.strip_suffix(b" bytes allocated at:") {
        Some(bytes) => vec![Weight::parse(bytes)?],
        None => {
            let (bytes, allocations) =
                line.strip_suffix(b" allocations from stack")?.split_once_str(" bytes in ")?;
            vec![Weight::parse(allocations)?, Weight::parse(bytes)?]
        }
    };
    Some(numbers.into_iter().collect())
}

fn opens_report(line: &[u8]) -> bool {
    line.ends_with(b" stacks with outstanding allocations:")
}

/// The line that memleak starts with, in bcc's version or libbpf's.
fn opens_run(line: &[u8]) -> bool {
    line.starts_with(b"Attaching to ") || line.starts_with(b"Tracing outstanding memory allocs")
}

/// memleak prints all that is outstanding again and again, so only the last report of each run counts.
fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut frames = Memo::default();
    let mut entries: Vec<Allocation> = Vec::new();
    // Where the entries of the latest run start, and how many reports were replaced by a later one.
    let mut run_start = 0;
    let mut has_report = false;
    let mut replaced = 0;
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        check_blanks(number, line)?;
        check_no_banner_follows(number, line)?;
        let text = line.trim_ascii_start();
        if let Some(amounts) = parse_amounts(line) {
            let amounts = amounts.map_err(|error| error.at_line(number))?;
            entries.push(Allocation { line: number, amounts, stack: Vec::new() });
        } else if opens_report(line) {
            replaced += u64::from(std::mem::replace(&mut has_report, true));
            entries.truncate(run_start);
        } else if opens_run(text) {
            run_start = entries.len();
            has_report = false;
        } else if is_expected_chatter(text) {
            continue;
        } else if let Some(entry) = entries.last_mut().filter(|_| text.len() < line.len()) {
            entry.stack.push(frames.get(text, || sink.frame(parse_frame(text))));
        } else {
            tolerance.stray(number, line, "not a line of a bcc tool's stack")?;
        }
    }
    tolerance.finish()?;
    if replaced > 0 {
        tolerance.note(format!("kept memleak's last report, and left out {replaced} before it"));
    }
    for run in entries.chunk_by_mut(|a, b| a.amounts.len() == b.amounts.len()) {
        let columns = match run[0].amounts.len() {
            1 => Columns::named([("alloc_space", "bytes")]),
            _ => Columns::named([("inuse_objects", "count"), ("inuse_space", "bytes")]),
        };
        sink.begin(&columns).map_err(|error| error.at_line(run[0].line))?;
        for Allocation { line, amounts, stack } in run {
            stack.reverse();
            sink.sample(&Sample::new(stack, amounts)).map_err(|error| error.at_line(*line))?;
        }
    }
    Ok(())
}

/// An empty line, a word on starting or ending the tool, or one allocation under `memleak -a`.
fn is_expected_chatter(text: &[u8]) -> bool {
    text.is_empty() || text.starts_with(b"addr = ") || is_about_interrupt(text)
}

//! The output of those of bcc's tools that print a size and then its stack, leaf first: memleak and mallocstacks.

use std::mem::discriminant;

use bstr::ByteSlice;

use super::bcc_frame::parse_frame;
use super::text::is_about_interrupt;
use crate::error::Result;
use crate::import::format::Format;
use crate::import::options::Options;
use crate::import::support::native;
use crate::import::support::text_cache::TextCache;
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

/// What the line above a stack says.
#[derive(Clone, Copy)]
enum Amounts {
    /// memleak's `640 bytes in 20 allocations from stack`.
    Outstanding { bytes: Weight, allocations: Weight },
    /// mallocstacks' `96 bytes allocated at:`.
    Allocated { bytes: Weight },
}

impl Amounts {
    fn columns(self) -> Columns {
        match self {
            Self::Outstanding { .. } => {
                Columns::named([("inuse_objects", "count"), ("inuse_space", "bytes")])
            }
            Self::Allocated { .. } => Columns::named([("alloc_space", "bytes")]),
        }
    }

    fn weights(self) -> Vec<Weight> {
        match self {
            Self::Outstanding { bytes, allocations } => vec![allocations, bytes],
            Self::Allocated { bytes } => vec![bytes],
        }
    }
}

struct Entry {
    line: u64,
    amounts: Amounts,
    /// Leaf first.
    stack: Vec<FrameId>,
}

fn parse_amounts(line: &[u8]) -> Option<Result<Amounts>> {
    let line = line.strip_prefix(b"^C").unwrap_or(line).trim_ascii_start();
    if let Some(bytes) = line.strip_suffix(b" bytes allocated at:") {
        return Some(Weight::parse(bytes)?.map(|bytes| Amounts::Allocated { bytes }));
    }
    let (bytes, allocations) = line.strip_suffix(b" allocations from stack")?.split_once_str(" bytes in ")?;
    let bytes = Weight::parse(bytes)?;
    let allocations = Weight::parse(allocations)?;
    Some(bytes.and_then(|bytes| Ok(Amounts::Outstanding { bytes, allocations: allocations? })))
}

fn opens_report(line: &[u8]) -> bool {
    line.ends_with(b" stacks with outstanding allocations:")
}

/// memleak prints all that is outstanding again and again, so only its last report counts.
fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let mut frames = TextCache::default();
    let mut entries: Vec<Entry> = Vec::new();
    let mut reports = 0;
    let mut tolerance = options.tolerance(&input);
    let mut lines = Lines::new(input);
    while let Some((number, line)) = tolerance.next_line(&mut lines)? {
        native::check_blanks(number, line)?;
        let text = line.trim_ascii_start();
        if let Some(amounts) = parse_amounts(line) {
            let amounts = amounts.map_err(|error| error.at_line(number))?;
            entries.push(Entry { line: number, amounts, stack: Vec::new() });
        } else if opens_report(line) {
            reports += 1;
            entries.clear();
        } else if is_expected_chatter(text) {
            continue;
        } else if let Some(entry) = entries.last_mut().filter(|_| text.len() < line.len()) {
            entry.stack.push(frames.get(text, || sink.frame(parse_frame(text))));
        } else {
            tolerance.stray(number, line, "not a line of a bcc tool's stack")?;
        }
    }
    tolerance.finish()?;
    if reports > 1 {
        tolerance.note(format!("kept the last of memleak's {reports} reports"));
    }
    for run in entries.chunk_by_mut(|a, b| discriminant(&a.amounts) == discriminant(&b.amounts)) {
        sink.begin(&run[0].amounts.columns()).map_err(|error| error.at_line(run[0].line))?;
        for Entry { line, amounts, stack } in run {
            stack.reverse();
            sink.sample(&Sample::new(stack, &amounts.weights())).map_err(|error| error.at_line(*line))?;
        }
    }
    Ok(())
}

/// An empty line, a word on starting or ending the tool, or one allocation under `memleak -a`.
fn is_expected_chatter(text: &[u8]) -> bool {
    text.is_empty() || text.starts_with(b"addr = ") || is_about_interrupt(text)
}

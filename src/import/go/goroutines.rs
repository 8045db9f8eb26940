//! Go's dumps of goroutines: a panic, SIGQUIT, `runtime.Stack` and the goroutine profile with `debug=2`.
//!
//! After a header, each frame takes two lines: the call, and its place in the source.

use bstr::ByteSlice;
use memchr::memmem;

use super::go_labels;
use crate::error::Result;
use crate::folded::{TRUNCATED, split_closing_group, split_number};
use crate::import::Format;
use crate::import::support::{
    DUMP, Dump, DumpDialect, DumpKind, first_word, no_break_spaces, parse_address, read_dumps, split_last,
    starts_with_any,
};
use crate::io::lines;
use crate::model::{Facts, Frame, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "goroutines",
    title: "a dump of goroutines",
    about: "Go, on a panic or SIGQUIT",
    recorded_by: "`curl 'HOST/debug/pprof/goroutine?debug=2' > FILE`",
    measures: "1 for each goroutine in each dump",
    provides: Facts::all_of(&[Facts::TID, Facts::STATE, Facts::LABELS, Facts::SOURCE]),
    claims,
    read: |input, options, sink| read_dumps(Goroutines::default, input, options, sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind =
    DumpKind { opens: |line| header(line).is_some(), claims, dialect: || Box::new(Goroutines::default()) };

const OPENING: &[u8] = b"goroutine ";
const STRAY: &str = "not a line of a dump of goroutines";

fn claims(head: &[u8]) -> bool {
    memmem::find_iter(head, OPENING).any(|at| {
        let mut lines = lines(&head[at..]);
        lines.next().and_then(header).is_some() && lines.take(4).any(|line| place(line).is_some())
    })
}

#[derive(Clone, Copy, Default, PartialEq)]
enum DumpBlock {
    #[default]
    None,
    Goroutine,
    /// Frames that are no part of a goroutine's stack: its creator's, its ancestors', or the runtime's own.
    Other,
}

#[derive(Default)]
struct Goroutines {
    block: DumpBlock,
    /// The number of the line that waits for its place, if one does.
    pending: Option<u64>,
    /// The text of that line.
    call: Vec<u8>,
    /// Whether other text has come since the last header or frame, as it does where a log goes on after a dump.
    is_interrupted: bool,
}

impl Goroutines {
    /// Gives up on a line that no place follows.
    fn drop_pending(&mut self, dump: &mut Dump) -> Result<()> {
        match self.pending.take() {
            None => Ok(()),
            Some(number)
                if self.block == DumpBlock::Goroutine && !self.is_interrupted && self.may_be_call() =>
            {
                dump.broken_frame(number, &self.call)
            }
            Some(number) => {
                self.is_interrupted = true;
                if is_message(&self.call) { Ok(()) } else { dump.stray(number, &self.call, STRAY) }
            }
        }
    }

    /// Whether the pending line is a call or a place, or the start of one. Neither has a blank or a quote before its
    /// first `(`.
    fn may_be_call(&self) -> bool {
        const OPENING_BYTES: usize = 256;
        let mut name = self.call.iter().take(OPENING_BYTES).take_while(|&&byte| byte != b'(');
        !name.any(|&byte| byte.is_ascii_whitespace() || byte == b'"') && !is_message(&self.call)
    }

    fn start_block(&mut self, block: DumpBlock, dump: &mut Dump) -> Result<()> {
        self.end_stack(dump)?;
        self.block = block;
        self.is_interrupted = false;
        Ok(())
    }
}

impl DumpDialect for Goroutines {
    fn header(&self) -> &'static [u8] {
        OPENING
    }

    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        if !text.is_ascii()
            && text.contains_str("\u{a0}")
            && (self.block != DumpBlock::None || text.starts_with(b"goroutine"))
        {
            return Err(no_break_spaces(number, line));
        }
        // Go opens a place with a tab. Words before that are a prefix of no known kind, which the call has too.
        let (prefix, after_prefix) = text.split_once_str("\t").unwrap_or((b"", text));
        if self.pending.is_some()
            && self.block != DumpBlock::None
            && let Some(source) = place(after_prefix)
            // The stack traces of loggers have places too, but no arguments. Nor has code in another language.
            && (self.block == DumpBlock::Other || self.call.ends_with(b")") || text.contains_str("pc=0x"))
        {
            self.pending = None;
            self.is_interrupted = false;
            if self.block == DumpBlock::Goroutine {
                let call = text::words(prefix).fold(&self.call[..], |call, _| first_word(call).1);
                let function = split_closing_group(call).map_or(call, |(function, _)| function);
                let inlined = call.ends_with(b"(...)");
                dump.push_verbatim(Frame { source, inlined, ..Frame::named(function) });
            }
            return Ok(());
        }
        // A log's line may come between a call and its place.
        if self.pending.is_some() && self.call.ends_with(b")") && is_log_line(text) && self.may_be_call() {
            return dump.stray(number, text, STRAY);
        }
        self.drop_pending(dump)?;
        if let Some((id, status, labels)) = header(text) {
            self.start_block(DumpBlock::Goroutine, dump)?;
            dump.start_thread(b"", Some(id), &status.to_str_lossy());
            dump.thread.labels = go_labels::declare(labels, dump.sink);
        } else if text.starts_with(b"created by ") {
            self.start_block(DumpBlock::Other, dump)?;
            self.pending = Some(number);
            b"created by ".as_slice().clone_into(&mut self.call);
        } else if text == b"runtime stack:" || text.starts_with(b"[originating from goroutine") {
            self.start_block(DumpBlock::Other, dump)?;
        } else if text.starts_with(b"...") && text.ends_with(b" elided...") {
            if self.block == DumpBlock::Goroutine {
                dump.push(Frame::named(TRUNCATED));
            }
        } else if text.is_empty() || text.ends_with(b"; stack unavailable") {
            if !dump.stack.is_empty() {
                self.start_block(DumpBlock::None, dump)?;
            }
        } else {
            self.pending = Some(number);
            text.clone_into(&mut self.call);
        }
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.drop_pending(dump)?;
        // A goroutine counts even if Go cannot show its stack.
        if self.block == DumpBlock::Goroutine && dump.stack.is_empty() {
            dump.push(Frame::default());
        }
        dump.end_thread()
    }
}

/// The id, state and labels in `goroutine 7 [chan receive, 2 minutes]:`. Addresses may stand before the bracket, and
/// labels in or after it. A logger that is given a whole dump puts its own words before the first header.
fn header(text: &[u8]) -> Option<(u64, &[u8], &[u8])> {
    let text = text.strip_suffix(b":").filter(|text| matches!(text.last(), Some(b']' | b'}')))?;
    let mut after_openings = text.find_iter(OPENING).map(|at| &text[at + OPENING.len()..]);
    let (id, rest) = first_word(after_openings.find(|after| after.first().is_some_and(u8::is_ascii_digit))?);
    let details = rest.split_once_str("[")?.1;
    let (status, labels) = details.split_once_str("{").unwrap_or((details, b""));
    let state = &status[..status.find_byteset(",]").unwrap_or(status.len())];
    Some((text::number(id, 10)?, state.strip_suffix(b" labels:").unwrap_or(state), labels))
}

/// Reads `file:line +0x1d fp=0x7f sp=0x7f pc=0x48`, where all after the line may be missing. Code in another language
/// may have only the last word, and so no source.
#[expect(clippy::option_option, reason = "a place may lack a source")]
fn place(mut text: &[u8]) -> Option<Option<Source<'_>>> {
    if text.starts_with(b"pc=0x") {
        return Some(None);
    }
    while let Some((before, word)) = split_last(text, b' ')
        && matches!(word, [b'+', b'0', b'x', ..] | [b'f' | b's', b'p', b'=', ..] | [b'p', b'c', b'=', ..])
    {
        text = before;
    }
    let (file, line) = split_number(text)?;
    // The time in a log's line has a digit before its last colon.
    let is_file = file.last().is_some_and(|byte| !byte.is_ascii_digit());
    is_file.then_some((line > 0).then_some(Source::new(file.trim_ascii_start(), line)))
}

/// Whether a line has blanks where no line of a goroutine's block has any.
fn is_log_line(text: &[u8]) -> bool {
    let belongs_to_dump =
        text.ends_with(b")") || starts_with_any(text, &["goroutine ", "created by ", "..."]);
    !belongs_to_dump && text.contains(&b' ')
}

/// Whether a line is one that the runtime or `go run` prints around a dump.
fn is_message(text: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPENINGS: &[&str] = &[
        "panic: ", "fatal error: ", "runtime: ", "SIG", "PC=", "[signal ", "signal ", "exit status ", "created by ",
        "-----", "FAIL", "--- FAIL", "stack: frame=",
    ];
    let (_register, value) = first_word(text);
    starts_with_any(text, OPENINGS) || parse_address(value).is_some()
}

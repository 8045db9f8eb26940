//! gdb's `bt`, `bt full` and `thread apply all bt`, and so pstack and gstack, which run them.

use super::gdb_lines::{self, Frame};
use super::{Dialect, Dump, numbered};
use crate::error::{Error, Result};
use crate::folded::is_record;
use crate::io::{MAX_LINE, lines};

/// `bt full` indents variables this far. The rest of a wrapped frame is indented less.
const VARIABLE_INDENT: usize = 8;

pub fn claims(head: &[u8]) -> bool {
    let is_frame = |line| {
        let Some((_, call)) = numbered(line) else { return false };
        // A sanitizer numbers its frames too, but gives them no arguments.
        Frame::parse(call).is_whole() && !is_record(line)
    };
    let mut lines = lines(head).map(|line| gdb_lines::without_prompts(line.trim_ascii_start()).0);
    lines.any(|line| is_frame(line) || gdb_lines::thread_name(line).is_some())
}

#[derive(Default)]
pub struct Gdb {
    /// The last frame, which may go on in the next line.
    pending: Option<Pending>,
    text: Vec<u8>,
    last_number: Option<u64>,
    /// How far the last frame was indented, as it is in a pasted dump.
    indent: usize,
    /// Whether a thread's header stands before this stack.
    headed: bool,
    /// Whether this stack, should it have just one frame, only shows where gdb stands.
    announced: bool,
}

struct Pending {
    line: u64,
    /// The frame that gdb prints when it stops has no number, and is no part of a backtrace.
    is_numbered: bool,
}

impl Gdb {
    fn start_frame(&mut self, pending: Pending, text: &[u8], indent: usize) {
        (self.pending, self.indent) = (Some(pending), indent);
        text.clone_into(&mut self.text);
    }

    fn end_frame(&mut self, dump: &mut Dump) -> Result<()> {
        let Some(pending) = self.pending.take().filter(|pending| pending.is_numbered) else { return Ok(()) };
        let frame = Frame::parse(&self.text);
        dump.push(frame.symbol, frame.address, dump.options.legacy.lines.then(|| frame.source()).flatten());
        if frame.is_whole() {
            Ok(())
        } else if dump.has_ended && !dump.options.lenient {
            let error = Error::new("the end of a frame is missing: the text is cut off").excerpt(&self.text);
            Err(error.at_line(pending.line).hint("--lenient takes what it holds"))
        } else {
            dump.stray(pending.line, &self.text, "the end of a frame is missing")
        }
    }

    /// Takes a line that belongs to the frame above it: its wrapped rest, or a variable.
    fn take_detail(&mut self, line: &[u8], text: &[u8]) -> bool {
        let indent = (line.len() - text.len()).saturating_sub(self.indent);
        if indent >= VARIABLE_INDENT || indent > 0 && line[self.indent] == b'\t' {
            return self.last_number.is_some();
        }
        let continues = indent > 0 && self.pending.is_some() && gdb_lines::continues(&self.text, text);
        if continues && self.text.len() < MAX_LINE {
            if !self.text.ends_with(b"(") {
                self.text.push(b' ');
            }
            self.text.extend_from_slice(text);
        }
        continues
    }

    fn other_line(&mut self, line_number: u64, text: &[u8], indent: usize, dump: &mut Dump) -> Result<()> {
        self.end_frame(dump)?;
        if let Some(name) = gdb_lines::thread_name(text) {
            self.end_stack(dump)?;
            self.headed = true;
            name.clone_into(&mut dump.thread);
        } else if gdb_lines::announces_frame(text) {
            self.end_stack(dump)?;
            self.announced = true;
        } else if gdb_lines::is_source_line(text) {
            if dump.frames.len() == 1 && !self.headed {
                self.announced = true;
                self.end_stack(dump)?;
            }
        } else if gdb_lines::shows_frame(text) {
            self.start_frame(Pending { line: line_number, is_numbered: false }, text, indent);
        } else if !gdb_lines::is_message(text) {
            dump.stray(line_number, text, "not a line of a gdb backtrace")?;
        }
        Ok(())
    }
}

impl Dialect for Gdb {
    fn line(&mut self, line_number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let (line, prompted) = gdb_lines::without_prompts(line);
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        if prompted {
            self.end_stack(dump)?;
            self.announced = gdb_lines::selects_frame(text);
        }
        if let Some((number, call)) = numbered(text) {
            self.end_frame(dump)?;
            if self.last_number.is_some_and(|last| number <= last) {
                self.end_stack(dump)?;
            }
            self.announced |= self.last_number.is_none() && number > 0 && !self.headed;
            self.last_number = Some(number);
            self.start_frame(Pending { line: line_number, is_numbered: true }, call, indent);
            return Ok(());
        }
        let is_command = prompted && gdb_lines::thread_name(text).is_none();
        if text.is_empty() || is_command || self.take_detail(line, text) {
            return Ok(());
        }
        self.other_line(line_number, text, indent, dump)
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.end_frame(dump)?;
        if self.announced && dump.frames.len() == 1 {
            dump.frames.clear();
        }
        (self.last_number, self.headed, self.announced) = (None, false, false);
        dump.end_thread()
    }
}

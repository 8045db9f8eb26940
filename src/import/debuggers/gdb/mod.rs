//! gdb's `bt`, `bt full` and `thread apply all bt`, and so pstack and gstack, which run them.

mod lines;

use self::lines::GdbFrame;
use crate::error::Result;
use crate::folded::is_record;
use crate::import::support::{DUMP, Dump, DumpDialect, DumpKind, numbered, read_dumps};
use crate::import::{Format, Options};
use crate::io::{self, Input, MAX_LINE};
use crate::model::{Facts, SampleSink};

pub const FORMAT: Format = Format {
    name: "gdb",
    title: "gdb backtraces",
    about: "gdb, pstack and gstack",
    recorded_by: "`gdb -batch -p PID -ex 'thread apply all bt' > FILE`",
    provides: Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::SOURCE, Facts::MODULE]),
    claims,
    read: |input, options, sink| read(input, options, sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind = DumpKind {
    opens: |line| line.starts_with(b"#0 ") && claims(line) || lines::thread_header(line).is_some(),
    claims,
    dialect: || Box::new(Gdb::default()),
};

/// Reports the backtraces, and gives their number.
pub fn read(input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<u64> {
    read_dumps(Gdb::default, input, options, sink)
}

/// `bt full` indents variables this far. The rest of a wrapped frame is indented less.
const VARIABLE_INDENT: usize = 8;

fn claims(head: &[u8]) -> bool {
    let is_frame = |line| {
        let Some((_, call)) = numbered(line) else { return false };
        // A sanitizer numbers its frames too, but gives them no arguments.
        GdbFrame::parse(call).is_whole() && !is_record(line)
    };
    let mut texts = io::lines(head).map(|line| lines::without_prompts(line.trim_ascii_start()).0);
    texts.any(|line| is_frame(line) || lines::thread_header(line).is_some())
}

#[derive(Default)]
struct Gdb {
    /// Whether the last frame may go on in the next line.
    is_in_frame: bool,
    /// The line of that frame, if it has a number. The one that gdb prints when it stops has none, and is no part of a
    /// backtrace.
    pending: Option<u64>,
    /// The text of the pending frame, with its wrapped lines joined.
    text: Vec<u8>,
    last_number: Option<u64>,
    /// Whether the pending frame has the number after that of the frame before it, or is the first of a thread.
    is_next_in_order: bool,
    /// How far the last frame was indented, as it is in a pasted dump.
    indent: usize,
    /// Whether a thread's header stands before this stack.
    has_header: bool,
    /// Whether gdb may be showing its current frame here. A stack of one frame is then no backtrace, and is dropped.
    is_announced: bool,
}

impl Gdb {
    fn start_frame(&mut self, pending: Option<u64>, text: &[u8], indent: usize) {
        self.is_in_frame = true;
        self.pending = pending;
        self.indent = indent;
        text.clone_into(&mut self.text);
    }

    fn end_frame(&mut self, dump: &mut Dump) -> Result<()> {
        self.is_in_frame = false;
        let Some(number) = self.pending.take() else { return Ok(()) };
        let line = GdbFrame::parse(&self.text);
        // A log's own lines may be numbered too, as in `#5 DONE 0.1s`.
        if line.is_whole() || line.has_address() || self.is_next_in_order {
            dump.push(line.frame(dump.needs));
        }
        if line.is_whole() { Ok(()) } else { dump.broken_frame(number, &self.text) }
    }

    /// Takes a line that belongs to the frame above it: its wrapped rest, or a variable. False for any other line.
    fn take_detail(&mut self, line: &[u8], text: &[u8]) -> bool {
        let indent = (line.len() - text.len()).saturating_sub(self.indent);
        if indent >= VARIABLE_INDENT || indent > 0 && line[self.indent] == b'\t' {
            return self.last_number.is_some();
        }
        let continues = indent > 0 && self.is_in_frame && lines::continues(&self.text, text);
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
        if let Some(header) = lines::thread_header(text) {
            self.end_stack(dump)?;
            self.has_header = true;
            dump.start_thread(header.name, header.tid, "");
            dump.pid = header.pid.or(dump.pid);
        } else if let Some(pid) = lines::attached_process(text) {
            self.end_stack(dump)?;
            dump.pid = Some(pid);
        } else if lines::announces_frame(text) {
            self.end_stack(dump)?;
            self.is_announced = true;
        } else if lines::is_source_line(text) {
            if dump.stack.len() == 1 && !self.has_header {
                self.is_announced = true;
                self.end_stack(dump)?;
            }
        } else if lines::shows_frame(text) {
            // This is the frame that was announced, so a numbered one after it is a backtrace.
            self.is_announced &= !dump.stack.is_empty();
            self.start_frame(None, text, indent);
        } else if !lines::is_message(text) {
            dump.stray(line_number, text, "not a line of a gdb backtrace")?;
        }
        Ok(())
    }
}

impl DumpDialect for Gdb {
    fn line(&mut self, line_number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let (line, prompted) = lines::without_prompts(line);
        let text = line.trim_ascii_start();
        let indent = line.len() - text.len();
        if prompted {
            self.end_stack(dump)?;
            self.is_announced = lines::selects_frame(text);
        }
        if let Some((number, call)) = numbered(text) {
            self.end_frame(dump)?;
            if self.last_number.is_some_and(|last| number <= last) {
                self.end_stack(dump)?;
            }
            self.is_announced |= self.last_number.is_none() && number > 0 && !self.has_header;
            self.is_next_in_order = number == dump.stack.len() as u64 && (number > 0 || self.has_header);
            self.last_number = Some(number);
            self.start_frame(Some(line_number), call, indent);
            return Ok(());
        }
        let is_command = prompted && lines::thread_header(text).is_none();
        if text.is_empty() || is_command || self.take_detail(line, text) {
            return Ok(());
        }
        self.other_line(line_number, text, indent, dump)
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.end_frame(dump)?;
        if self.is_announced && dump.stack.len() == 1 {
            dump.stack.clear();
        }
        self.last_number = None;
        self.has_header = false;
        self.is_announced = false;
        dump.end_thread()
    }
}

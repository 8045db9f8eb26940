//! Java thread dumps: jstack (also with `-F`), `jcmd PID Thread.print`, `kill -QUIT`, jhsdb and `ThreadInfo`'s own text.

use bstr::ByteSlice;

use super::java_dump::{self, state};
use crate::error::Result;
use crate::folded::TRUNCATED;
use crate::import::Format;
use crate::import::support::{
    DUMP, Dump, DumpDialect, DumpKind, first_word, leading_number, parse_address, read_dumps, starts_with_any,
};
use crate::io::{self, Tolerance};
use crate::model::{Facts, Frame, FrameKind};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jstack",
    title: "a Java thread dump",
    about: "jstack, jcmd's Thread.print, jhsdb and `kill -QUIT`",
    recorded_by: "`jstack PID > FILE`",
    provides: java_dump::FACTS,
    states: java_dump::STATES,
    claims,
    read: |input, options, sink| read_dumps(Jstack::default, input, options, sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind = DumpKind {
    opens: |line| line.starts_with(b"\"") || line.starts_with(OPENING) || forced_header(line).is_some(),
    claims,
    dialect: || Box::new(Jstack::default()),
};

const STATE: &[u8] = b"java.lang.Thread.State: ";

/// A name may hold line breaks. After this many, its opening quote is taken for a stray one.
const MAX_NAME_LINES: u64 = 8;

fn claims(head: &[u8]) -> bool {
    let lines = io::lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let opens_thread = |(line, next): (&[u8], &[u8])| {
        (line.starts_with(b"\"") || forced_header(line).is_some())
            && (next.starts_with(STATE) || frame(next).is_some())
    };
    lines.clone().any(|line| line.starts_with(OPENING)) || lines.clone().zip(lines.skip(1)).any(opens_thread)
}

#[derive(Clone, Copy, Default, PartialEq)]
enum DumpPart {
    #[default]
    Outside,
    /// In a name that holds line breaks, which started at this line.
    Name(u64),
    Thread,
    /// After a stray line in a thread. A warning may hold empty lines, so they do not end the thread.
    Interrupted {
        /// Whether an empty line has come since the stray line.
        past_gap: bool,
    },
    /// After an empty line, where a log's own stack traces may follow.
    AfterThread,
    /// In the report of a deadlock, which repeats the stacks of its threads.
    Deadlock,
    /// In the summary that `kill -QUIT` adds.
    Heap,
}

#[derive(Default)]
struct Jstack {
    place: DumpPart,
    /// How many frames at the start of the stack belong to a carrier thread. The frames of its virtual thread are
    /// printed after them, but run on top of them.
    carrier_frames: usize,
}

impl Jstack {
    /// Takes a line of a header, after the opening quote.
    fn take_header(&mut self, first_line: u64, text: &[u8], dump: &mut Dump) {
        let Some((name, attributes)) = split_header(text) else {
            dump.thread.name.extend_from_slice(text);
            dump.thread.name.push(b'\n');
            self.place = DumpPart::Name(first_line);
            return;
        };
        dump.thread.name.extend_from_slice(name);
        if dump.needs.has(Facts::STATE | Facts::TID) {
            dump.set_state(attributes.split_str(" ").find_map(state).unwrap_or_default());
            dump.thread.tid = attributes.split_str(" ").find_map(native_id);
        }
        self.place = DumpPart::Thread;
    }

    /// Gives up on a name that never closed.
    fn drop_name(&mut self, dump: &mut Dump) -> Result<()> {
        let DumpPart::Name(first_line) = self.place else { return Ok(()) };
        self.place = DumpPart::Outside;
        let name = std::mem::take(&mut dump.thread.name);
        let name = name.trim_ascii_end();
        // More lines have followed a name that holds a line break, so the text was not cut off there.
        let flaw = if name.contains(&b'\n') { Tolerance::stray } else { Tolerance::unfinished };
        flaw(&mut dump.tolerance, first_line, name, "a thread's name has no closing quote")
    }

    /// Takes a line under a thread's header, if it is one.
    fn take_detail(&mut self, number: u64, text: &[u8], dump: &mut Dump) -> Result<bool> {
        if let Some(frame) = frame(text) {
            dump.push(frame);
            self.place = DumpPart::Thread;
        } else if self.place == DumpPart::Thread && opens_frame(text) {
            dump.broken_frame(number, text)?;
            self.place = DumpPart::Interrupted { past_gap: false };
        } else if let Some(rest) = text.strip_prefix(STATE) {
            dump.set_state(state(first_word(rest).0).unwrap_or_default());
        } else if text == b"..." && self.place != DumpPart::AfterThread {
            // `ThreadInfo.toString` leaves out all but eight frames.
            dump.push(Frame::named(TRUNCATED));
        } else if text.starts_with(b"Carrying virtual thread") {
            dump.set_state("RUNNABLE");
        } else if text.starts_with(b"Mounted virtual thread") {
            self.carrier_frames = dump.stack.len();
        } else {
            const NOTES: &[&str] = &[
                "- ",
                "Locked ",
                "Number of locked",
                "No compile task",
                "Compiling:",
                "JavaThread state",
                "...",
            ];
            return Ok(starts_with_any(text, NOTES));
        }
        Ok(true)
    }

    fn other_line(&mut self, number: u64, text: &[u8], dump: &mut Dump) -> Result<()> {
        if let Some((tid, state)) = forced_header(text) {
            self.end_stack(dump)?;
            dump.start_thread(b"", Some(tid), state);
            self.place = DumpPart::Thread;
            return Ok(());
        }
        let place = match text {
            b"Heap" => DumpPart::Heap,
            _ if text.starts_with(b"Found one Java-level deadlock") => DumpPart::Deadlock,
            _ if is_message(text) => DumpPart::Outside,
            _ => {
                dump.stray(number, text, "not a line of a Java thread dump")?;
                match self.place {
                    // The journal drops the empty line that ends a thread.
                    _ if starts_with_exception(text) => DumpPart::Outside,
                    DumpPart::Thread => DumpPart::Interrupted { past_gap: false },
                    DumpPart::Interrupted { past_gap: true } if opens_trace(text) => DumpPart::Outside,
                    DumpPart::Interrupted { .. } => self.place,
                    _ => DumpPart::Outside,
                }
            }
        };
        if !matches!(place, DumpPart::Interrupted { .. }) {
            self.end_stack(dump)?;
        }
        self.place = place;
        dump.pid = process_id(text).or(dump.pid);
        Ok(())
    }
}

impl DumpDialect for Jstack {
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        if let DumpPart::Name(first_line) = self.place {
            if number - first_line <= MAX_NAME_LINES && !is_whole_header(text) && !text.starts_with(OPENING) {
                self.take_header(first_line, line, dump);
                return Ok(());
            }
            self.drop_name(dump)?;
        }
        let is_taken = match self.place {
            DumpPart::Thread if text.is_empty() => {
                self.place = DumpPart::AfterThread;
                true
            }
            DumpPart::Interrupted { .. } if text.is_empty() => {
                self.place = DumpPart::Interrupted { past_gap: true };
                true
            }
            DumpPart::Thread | DumpPart::Interrupted { .. } | DumpPart::AfterThread => {
                self.take_detail(number, text, dump)?
            }
            DumpPart::Deadlock => !ends_deadlocks(text),
            DumpPart::Heap => text.len() < line.len(),
            DumpPart::Outside | DumpPart::Name(_) => false,
        };
        if is_taken || text.is_empty() {
            return Ok(());
        }
        let Some(header) = text.strip_prefix(b"\"") else { return self.other_line(number, text, dump) };
        self.end_stack(dump)?;
        self.take_header(number, header, dump);
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.drop_name(dump)?;
        dump.stack.rotate_left(std::mem::take(&mut self.carrier_frames));
        dump.end_thread()
    }
}

const OPENING: &[u8] = b"Full thread dump ";

/// Reads `nid=0x5cdf` or `nid=23775`, the id that the system has for a thread.
fn native_id(attribute: &[u8]) -> Option<u64> {
    let id = attribute.strip_prefix(b"nid=")?;
    parse_address(id).or_else(|| text::number(id, 10))
}

/// Reads jcmd's `PID:` and jhsdb's `Attaching to process ID PID, please wait...`.
fn process_id(text: &[u8]) -> Option<u64> {
    let attached = text.strip_prefix(b"Attaching to process ID ").and_then(leading_number);
    attached.or_else(|| text::number(text.strip_suffix(b":")?, 10))
}

/// The id and state in `Thread 12: (state = IN_JAVA)`, which `jstack -F` prints. Its states are the JVM's own, in
/// which every kind of waiting is `BLOCKED`.
fn forced_header(text: &[u8]) -> Option<(u64, &'static str)> {
    let (id, state) = text.strip_prefix(b"Thread ")?.strip_suffix(b")")?.split_once_str(": (state = ")?;
    let state = match state {
        _ if state.starts_with(b"IN_") => "RUNNABLE",
        _ if state.starts_with(b"BLOCKED") => "BLOCKED",
        _ => "NEW",
    };
    // Solaris writes `t@12`.
    Some((text::number(id.strip_prefix(b"t@").unwrap_or(id), 10)?, state))
}

/// Splits `name" #1 prio=5` at the quote that closes the name. Quotes in a name are not escaped.
fn split_header(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let ends_word = |&at: &usize| matches!(text[at + 1..], [] | [b' ', ..]);
    let end = attributes_start(text).or_else(|| text.rfind_byte(b'"').filter(ends_word))?;
    Some((&text[..end], &text[end + 1..]))
}

fn attributes_start(text: &[u8]) -> Option<usize> {
    const FIRST: &[&str] = &[" #", " daemon ", " prio=", " os_prio=", " tid=", " Id=", " - Thread t@"];
    memchr::memchr_iter(b'"', text).find(|&at| starts_with_any(&text[at + 1..], FIRST))
}

fn is_whole_header(text: &[u8]) -> bool {
    text.strip_prefix(b"\"").and_then(attributes_start).is_some()
}

/// Whether a line of a log names an exception, whose own frames follow.
fn opens_trace(text: &[u8]) -> bool {
    ["Exception", "Error", "Throwable"].iter().any(|kind| text.contains_str(kind))
}

/// Whether a line is the first that `printStackTrace` prints.
fn starts_with_exception(text: &[u8]) -> bool {
    let class = first_word(text).0;
    class.contains(&b'.') && opens_trace(class)
        || starts_with_any(text, &["Exception in thread ", "Caused by: "])
}

fn ends_deadlocks(text: &[u8]) -> bool {
    let is_count = text.strip_prefix(b"Found ").is_some_and(|rest| text::is_digits(first_word(rest).0));
    is_count || text.starts_with(OPENING) || is_whole_header(text) || forced_header(text).is_some()
}

/// Reads `at Class.method(module/File.java:12)`, or jhsdb's `- Class.method(int) @bci=0`.
fn frame(text: &[u8]) -> Option<Frame<'_>> {
    let Some(rest) = text.strip_prefix(b"- ") else { return java_dump::frame(text.strip_prefix(b"at ")?) };
    let (method, details) = rest.split_once_str(" @bci=")?;
    let kind = match details.split_once_str("(") {
        Some((_, note)) if note.starts_with(b"Compiled") => FrameKind::Jit,
        Some((_, note)) if note.starts_with(b"Interpreted") => FrameKind::Interpreted,
        _ => FrameKind::Unknown,
    };
    Some(Frame { kind, ..Frame::named(method) })
}

/// Whether a line starts as a frame does. After a dash that takes a qualified name, which no note on a lock has.
fn opens_frame(text: &[u8]) -> bool {
    let (word, rest) = first_word(text);
    word == b"at" || word == b"-" && first_word(rest).0.contains(&b'.')
}

/// Whether a line is one that the JVM or its tools print between threads.
fn is_message(text: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPENINGS: &[&str] = &[
        "Threads class SMR", "_java_thread_list", "_to_delete_list", "0x", "}", "JNI global ref", "Found ",
        "Picked up ", "Attaching to ", "Debugger attached", "Server compiler", "JVM version", "Deadlock Detection",
        "No deadlocks", "Client compiler",
    ];
    // The time of the dump, or jcmd's `PID:`.
    let is_stamp = text.iter().all(|byte| b"0123456789-: ".contains(byte)) && text.contains(&b':');
    is_stamp || text.starts_with(OPENING) || starts_with_any(text, OPENINGS)
}

//! Java thread dumps: jstack (also with `-F`), `jcmd PID Thread.print`, `kill -QUIT`, jhsdb and `ThreadInfo`'s own text.

mod lines;

use bstr::ByteSlice;

use self::lines::{
    OPENING, ends_deadlocks, forced_header, frame, is_message, is_whole_header, native_id, opens_frame,
    opens_trace, process_id, split_header,
};
use super::java_dump::{self, state};
use crate::error::Result;
use crate::import::format::Format;
use crate::import::support::dump::{self, DUMP, Dialect, Dump};
use crate::import::support::words::{first_word, starts_with_any};
use crate::io::{self, Tolerance};
use crate::model::Facts;

pub const FORMAT: Format = Format {
    name: "jstack",
    title: "a Java thread dump",
    about: "jstack, jcmd's Thread.print, jhsdb and `kill -QUIT`",
    recorded_by: "`jstack PID > FILE`",
    provides: java_dump::FACTS,
    states: java_dump::STATES,
    claims,
    read: |input, options, sink| dump::read(Jstack::default(), input, options, sink).map(drop),
    ..DUMP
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
enum Place {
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
    place: Place,
    /// How many frames at the start of the stack belong to a carrier thread. The frames of its virtual thread are
    /// printed after them, but run on top of them.
    carrier_frames: usize,
}

impl Jstack {
    /// Takes a line of a header, after the opening quote.
    fn header(&mut self, first_line: u64, text: &[u8], dump: &mut Dump) {
        let Some((name, attributes)) = split_header(text) else {
            dump.thread.name.extend_from_slice(text);
            dump.thread.name.push(b'\n');
            self.place = Place::Name(first_line);
            return;
        };
        dump.thread.name.extend_from_slice(name);
        if dump.needs.has(Facts::STATE | Facts::TID) {
            dump.set_state(attributes.split_str(" ").find_map(state).unwrap_or_default());
            dump.thread.tid = attributes.split_str(" ").find_map(native_id);
        }
        self.place = Place::Thread;
    }

    /// Gives up on a name that never closed.
    fn drop_name(&mut self, dump: &mut Dump) -> Result<()> {
        let Place::Name(first_line) = self.place else { return Ok(()) };
        self.place = Place::Outside;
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
            self.place = Place::Thread;
        } else if self.place == Place::Thread && opens_frame(text) {
            dump.broken_frame(number, text)?;
            self.place = Place::Interrupted { past_gap: false };
        } else if let Some(rest) = text.strip_prefix(STATE) {
            dump.set_state(state(first_word(rest).0).unwrap_or_default());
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
            dump.thread.tid = Some(tid);
            dump.set_state(state);
            self.place = Place::Thread;
            return Ok(());
        }
        let place = match text {
            b"Heap" => Place::Heap,
            _ if text.starts_with(b"Found one Java-level deadlock") => Place::Deadlock,
            _ if is_message(text) => Place::Outside,
            _ => {
                dump.stray(number, text, "not a line of a Java thread dump")?;
                match self.place {
                    Place::Thread => Place::Interrupted { past_gap: false },
                    Place::Interrupted { past_gap: true } if opens_trace(text) => Place::Outside,
                    Place::Interrupted { .. } => self.place,
                    _ => Place::Outside,
                }
            }
        };
        if !matches!(place, Place::Interrupted { .. }) {
            self.end_stack(dump)?;
        }
        self.place = place;
        dump.pid = process_id(text).or(dump.pid);
        Ok(())
    }
}

impl Dialect for Jstack {
    const HEADER: &'static [u8] = b"Thread ";

    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        if let Place::Name(first_line) = self.place {
            if number - first_line <= MAX_NAME_LINES && !is_whole_header(text) && !text.starts_with(OPENING) {
                self.header(first_line, line, dump);
                return Ok(());
            }
            self.drop_name(dump)?;
        }
        let is_taken = match self.place {
            Place::Thread if text.is_empty() => {
                self.place = Place::AfterThread;
                true
            }
            Place::Interrupted { .. } if text.is_empty() => {
                self.place = Place::Interrupted { past_gap: true };
                true
            }
            Place::Thread | Place::Interrupted { .. } | Place::AfterThread => {
                self.take_detail(number, text, dump)?
            }
            Place::Deadlock => !ends_deadlocks(text),
            Place::Heap => text.len() < line.len(),
            Place::Outside | Place::Name(_) => false,
        };
        if is_taken || text.is_empty() {
            return Ok(());
        }
        let Some(header) = text.strip_prefix(b"\"") else { return self.other_line(number, text, dump) };
        self.end_stack(dump)?;
        self.header(number, header, dump);
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.drop_name(dump)?;
        dump.stack.rotate_left(std::mem::take(&mut self.carrier_frames));
        dump.end_thread()
    }
}

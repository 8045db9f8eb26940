//! The plain text of `jcmd PID Thread.dump_to_file`, which unlike jstack lists virtual threads.

use bstr::ByteSlice;

use super::java_dump;
use crate::error::Result;
use crate::import::format::Format;
use crate::import::support::dump::{self, DUMP, Dialect, Dump};
use crate::import::support::words::numbered;
use crate::io::lines;
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "jcmd-text",
    title: "a Java thread dump",
    about: "jcmd, from Java 21 on",
    recorded_by: "`jcmd PID Thread.dump_to_file FILE`",
    provides: java_dump::FACTS,
    states: java_dump::STATES,
    claims,
    read: |input, options, sink| dump::read(JcmdText::default(), input, options, sink).map(drop),
    ..DUMP
};

fn claims(head: &[u8]) -> bool {
    // The first thread comes after three lines, and has frames.
    const OPENING_LINES: usize = 50;
    let lines = lines(head).take(OPENING_LINES).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let opens_thread = |(line, next)| header(line).is_some() && java_dump::frame(without_at(next)).is_some();
    lines.clone().zip(lines.skip(1)).any(opens_thread)
}

#[derive(Default)]
struct JcmdText {
    in_thread: bool,
}

impl Dialect for JcmdText {
    const HEADER: &'static [u8] = b"#";

    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        // A dash opens a note on a lock.
        if text.is_empty() || text.starts_with(b"- ") {
            return Ok(());
        }
        if let Some(Header { id, name, attributes }) = header(text) {
            self.end_stack(dump)?;
            self.in_thread = true;
            name.clone_into(&mut dump.thread.name);
            dump.thread.tid = Some(id);
            dump.set_state(attributes.split_str(" ").find_map(java_dump::state).unwrap_or_default());
        } else if let Some(pid) = text::number(text, 10) {
            self.end_stack(dump)?;
            dump.pid = Some(pid);
        } else if self.in_thread && text.len() < line.len() {
            match java_dump::frame(without_at(text)) {
                Some(frame) => dump.push(frame),
                None => dump.broken_frame(number, text)?,
            }
        // The time and the version of Java follow the process id.
        } else if self.in_thread || !text[0].is_ascii_digit() {
            dump.stray(number, text, "not a line of a Java thread dump")?;
        }
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        self.in_thread = false;
        dump.end_thread()
    }
}

struct Header<'a> {
    id: u64,
    name: &'a [u8],
    attributes: &'a [u8],
}

/// Reads `#30 "name" virtual WAITING TIME`, where all after the name may be missing.
fn header(text: &[u8]) -> Option<Header<'_>> {
    let (id, rest) = numbered(text)?;
    let (name, attributes) = rest.strip_prefix(b"\"")?.rsplit_once_str("\"")?;
    Some(Header { id, name, attributes })
}

/// From Java 25 on, a frame opens with this word.
fn without_at(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"at ").unwrap_or(text)
}

//! The plain text of `jcmd PID Thread.dump_to_file`, which unlike jstack lists virtual threads.

use bstr::ByteSlice;

use super::java_dump;
use crate::error::Result;
use crate::import::Format;
use crate::import::support::{DUMP, Dump, DumpDialect, DumpKind, numbered, read_dumps};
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
    read: |input, options, sink| read_dumps(JcmdText::default, input, options, sink).map(drop),
    ..DUMP
};

pub const KIND: DumpKind =
    DumpKind { opens: |line| header(line).is_some(), claims, dialect: || Box::new(JcmdText::default()) };

fn claims(head: &[u8]) -> bool {
    let lines = lines(head).map(<[u8]>::trim_ascii_start).filter(|line| !line.is_empty());
    let opens_thread = |(line, next)| header(line).is_some() && java_dump::frame(without_at(next)).is_some();
    lines.clone().zip(lines.skip(1)).any(opens_thread)
}

#[derive(Default)]
struct JcmdText {
    in_thread: bool,
}

impl DumpDialect for JcmdText {
    fn header(&self) -> &'static [u8] {
        b"#"
    }

    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        let text = line.trim_ascii_start();
        // A dash opens a note on a lock.
        if text.is_empty() || text.starts_with(b"- ") {
            return Ok(());
        }
        if let Some((id, name, state)) = header(text) {
            self.end_stack(dump)?;
            self.in_thread = true;
            dump.start_thread(name, Some(id), state);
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

/// The id, name and state in `#30 "name" virtual WAITING TIME`, where all after the name may be missing.
fn header(text: &[u8]) -> Option<(u64, &[u8], &str)> {
    let (id, rest) = numbered(text)?;
    let (name, attributes) = rest.strip_prefix(b"\"")?.rsplit_once_str("\"")?;
    Some((id, name, attributes.split_str(" ").find_map(java_dump::state).unwrap_or_default()))
}

/// From Java 25 on, a frame opens with this word.
fn without_at(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"at ").unwrap_or(text)
}

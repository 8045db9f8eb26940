//! phpspy's traces: a line for each frame, leaf first, then `# key = value` lines, and an empty line.

use bstr::ByteSlice;

use super::support::{Dump, DumpDialect, DumpKind, read_dumps, split_last};
use super::{Format, Kind};
use crate::error::Result;
use crate::io::lines;
use crate::model::{Facts, Frame, FrameKind, Source};
use crate::sys::text;

pub const FORMAT: Format = Format {
    name: "phpspy",
    title: "phpspy output",
    about: "phpspy, for PHP",
    recorded_by: "`phpspy -o FILE -p PID`",
    provides: Facts::all_of(&[Facts::TIME, Facts::PID, Facts::LABELS, Facts::SOURCE, Facts::KIND]),
    // On a single line, a trace may end in a pid or a time.
    kind: Kind::TextLikeFolded,
    claims,
    read: |input, options, sink| read_dumps(|| Phpspy, input, options, sink).map(drop),
    ..Format::TEXT
};

pub const KIND: DumpKind = DumpKind {
    opens: |line| line.starts_with(b"0 ") && PhpFrame::parse(line).is_some(),
    claims,
    dialect: || Box::new(Phpspy),
};

/// The file of a function that is not written in PHP.
const INTERNAL: &[u8] = b"<internal>";
const STRAY: &str = "not a line of a phpspy trace";

fn claims(head: &[u8]) -> bool {
    let is_php = |frame: PhpFrame| frame.frame.source.is_none_or(|source| source.file.ends_with(b".php"));
    let near_leaves = lines(head).filter(|line| matches!(line, [b'0' | b'1', b' ', ..]));
    near_leaves.flat_map(parts).filter_map(PhpFrame::parse).any(is_php)
}

/// With `--single-line`, tabs take the place of the line breaks within a trace.
fn parts(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(|&byte| byte == b'\t')
}

/// `1 App\Orders::find /srv/Orders.php:58`.
#[derive(Clone, Copy)]
struct PhpFrame<'a> {
    depth: u64,
    frame: Frame<'a>,
}

impl<'a> PhpFrame<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let (depth, text) = line.split_once_str(" ")?;
        let depth = text::number(depth, 10)?;
        let (call, number) = split_last(text, b':')?;
        let line = if number == b"-1" { 0 } else { text::number(number, 10)? };
        // A path may hold blanks, and a closure's name holds a path.
        let closure_end = call.find_byte(b'{').and_then(|_| call.find("} ")).map(|brace| brace + 1);
        let first_blank = call.find_byte(b' ')?;
        let blank = closure_end.filter(|_| call[..first_blank].contains(&b'{')).unwrap_or(first_blank);
        let named = Frame::named(&call[..blank]);
        let frame = match &call[blank + 1..] {
            INTERNAL => Frame { kind: FrameKind::Native, ..named },
            file => Frame { source: Some(Source::new(file, line)), kind: FrameKind::Interpreted, ..named },
        };
        Some(Self { depth, frame })
    }
}

struct Phpspy;

impl DumpDialect for Phpspy {
    fn line(&mut self, number: u64, line: &[u8], dump: &mut Dump) -> Result<()> {
        for part in parts(line) {
            let frame = PhpFrame::parse(part);
            if line.is_empty() || frame.is_some_and(|frame| frame.depth == 0) {
                self.end_stack(dump)?;
            }
            match (frame, part) {
                (Some(frame), _) if frame.depth == dump.stack.len() as u64 => dump.push_verbatim(frame.frame),
                (Some(_), _) => dump.tolerance.stray(number, part, "a frame is out of its order")?,
                (None, []) => {}
                (None, [b'#', field @ ..]) => take_field(field.trim_ascii_start(), dump),
                (None, [b'0'..=b'9', ..]) if !dump.stack.is_empty() || part.starts_with(b"0 ") => {
                    dump.tolerance.unfinished(number, part, STRAY)?
                }
                (None, _) => dump.tolerance.stray(number, part, STRAY)?,
            }
        }
        Ok(())
    }

    fn end_stack(&mut self, dump: &mut Dump) -> Result<()> {
        dump.end_thread().map(|()| dump.pid = None)
    }
}

/// Takes a `key = value` that follows the frames. Cookies, queries and peeked variables are left out.
fn take_field(field: &[u8], dump: &mut Dump) {
    let Some((key, value)) = field.split_once_str(" = ") else { return };
    match key {
        b"trace_ts" => dump.thread.time = text::nanoseconds(value),
        b"pid" => dump.pid = text::number(value, 10),
        b"uri" | b"path" if value != b"-" => dump.label(key, value),
        _ => {}
    }
}

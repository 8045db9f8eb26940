//! Taking off what a log puts around each line that a program prints, and telling which program that was.
//!
//! | Log | Line |
//! |---|---|
//! | `journalctl`, syslog | `TIME web1 shop[77]: text`, with the time in any of the `short` modes |
//! | `kubectl logs --prefix` | `[pod/shop-5d9c/app] text` |
//! | `docker compose` | `shop-1  \| text` |
//! | `--timestamps` of both | `2026-03-02T10:00:00.123456789Z text`, after any of the prefixes above |
//! | a node's container logs | `2026-03-02T10:00:00.123456789Z stderr F text`, with `P` for a part of a line |
//! | `journalctl -o json`, Docker's files | an object with the text in `MESSAGE` or `log` |

use bstr::ByteSlice;

use super::words::first_word;
use crate::error::Result;
use crate::io::{MAX_LINE, lines, too_long};
use crate::sys::hash::HashMap;
use crate::sys::text::is_digits;
use crate::wire::json::{JsonReader, read_object};

/// A line as a program printed it.
#[derive(Clone, Copy)]
pub struct Message<'a> {
    /// What the log calls the program, such as `web1 shop[77]`. It is empty if the log does not say.
    pub source: &'a [u8],
    pub text: &'a [u8],
}

/// Takes the lines of one log, in order.
#[derive(Default)]
pub struct LogLines {
    /// Of the latest line.
    source: Vec<u8>,
    /// The length of that line's prefix, if it is the journal's. The further lines of an entry are indented so far.
    journal_indent: Option<usize>,
    /// By source, the parts so far of a line that the log has split. CRI-O does that at the end of each buffer that it
    /// reads. Lines come here trimmed, so a blank just before a split is lost.
    parts: HashMap<Vec<u8>, Vec<u8>>,
}

impl LogLines {
    /// Calls `take` with the message in a line, or with each of several in JSON. A line without a prefix is its own
    /// message.
    #[inline]
    pub fn unwrap(&mut self, line: &[u8], mut take: impl FnMut(Message) -> Result<()>) -> Result<()> {
        if let Some(text) = self.journal_indent.and_then(|indent| without_indent(line, indent)) {
            return take(Message { source: &self.source, text });
        }
        self.source.clear();
        self.journal_indent = None;
        if matches!(line, [] | [b' ' | b'\t', ..]) {
            return take(Message { source: b"", text: line });
        }
        if let Some((source, entry)) = json_entry(line) {
            return entry
                .split_str("\n")
                .try_for_each(|text| take(Message { source: &source, text: text.trim_ascii_end() }));
        }
        let (text, is_part) = self.without_prefixes(line);
        if is_part {
            let parts = self.parts.entry(self.source.clone()).or_default();
            parts.extend_from_slice(text);
            return if parts.len() > MAX_LINE { Err(too_long("line")) } else { Ok(()) };
        }
        if !self.parts.is_empty()
            && let Some(parts) = self.parts.remove(&self.source)
        {
            return take(Message { source: &self.source, text: &[&parts, text].concat() });
        }
        take(Message { source: &self.source, text })
    }

    /// Whether the text of some message is `wanted`, which is also told whether the line had a prefix.
    pub fn any_text(head: &[u8], wanted: impl Fn(&[u8], bool) -> bool) -> bool {
        let mut log = Self::default();
        lines(head).any(|line| {
            let mut is_found = false;
            let look = |Message { text, .. }: Message| {
                is_found |= wanted(text, text != line);
                Ok(())
            };
            log.unwrap(line, look).is_ok() && is_found
        })
    }

    /// Prefixes may follow each other, as when a service runs `docker compose up`. They all name the source.
    /// Also tells whether the text is only a part of a line.
    fn without_prefixes<'a>(&mut self, line: &'a [u8]) -> (&'a [u8], bool) {
        let mut text = line;
        if let Some((tag, rest)) = journal_prefix(text) {
            self.source.extend_from_slice(tag);
            self.journal_indent = Some(line.len() - rest.len());
            // rsyslog writes a tab as its code.
            text = rest.strip_prefix(b"#011").unwrap_or(rest);
        }
        if let Some((name, rest)) = kubectl_prefix(text).or_else(|| compose_prefix(text)) {
            self.add_to_source(name);
            text = rest;
        }
        if let Some((_, rest)) = iso_time(text) {
            text = rest;
            if let Some((stream, is_part, rest)) = stream_prefix(text) {
                self.add_to_source(stream);
                return (rest, is_part);
            }
        }
        (text, false)
    }

    fn add_to_source(&mut self, name: &[u8]) {
        self.source.extend((!self.source.is_empty()).then_some(b' '));
        self.source.extend_from_slice(name);
    }
}

/// Whether most lines have a time of day among their first words.
pub fn is_mostly_dated(text: &[u8]) -> bool {
    const OPENING_BYTES: usize = 48;
    /// An ordinary file should not be read far.
    const ENOUGH_LINES: usize = 100;
    let is_dated =
        |line: &&[u8]| (0..line.len().min(OPENING_BYTES)).any(|at| after_shape(&line[at..], CLOCK).is_some());
    let lines = lines(text).filter(|line| !line.is_empty()).take(ENOUGH_LINES);
    2 * lines.clone().filter(is_dated).count() > lines.count()
}

const CLOCK: &str = "00:00:00";

/// What follows an opening of this shape, in which `0` stands for any digit.
fn after_shape<'a>(text: &'a [u8], shape: &str) -> Option<&'a [u8]> {
    let (opening, rest) = text.split_at_checked(shape.len())?;
    let fits =
        |(byte, wanted): (&u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { *byte == wanted };
    opening.iter().zip(shape.bytes()).all(fits).then_some(rest)
}

/// What follows the blank that ends a prefix. A line with an empty message has lost that blank.
fn after_blank(text: &[u8]) -> Option<&[u8]> {
    if text.is_empty() { Some(text) } else { text.strip_prefix(b" ") }
}

fn without_indent(line: &[u8], indent: usize) -> Option<&[u8]> {
    let (blanks, text) = line.split_at(indent.min(line.len()));
    blanks.iter().all(|&byte| byte == b' ').then_some(text)
}

/// Splits an RFC 3339 time after its seconds, into its fraction and zone, and the text after the time.
fn iso_time(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = after_shape(text, "0000-00-00T00:00:00")?;
    let (ending, rest) =
        rest.split_at(rest.iter().take_while(|byte| b"0123456789.:+-Z".contains(byte)).count());
    Some((ending, after_blank(rest)?))
}

/// Splits `TIME host name[pid]: text` into `host name[pid]` and the text. The host or the pid may be missing.
fn journal_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    // After a container's time, `panic: x` is a message and no tag. Such a time has nanoseconds, or is in UTC.
    let (needs_pid, rest) = match iso_time(line) {
        Some((ending, rest)) => (ending.ends_with(b"Z") || ending.len() > ".123456+01:00".len(), rest),
        None => (false, after_seconds(line).or_else(|| after_date_in_words(line))?),
    };
    let colon = rest.find_byte(b':')?;
    let (tag, text) = (&rest[..colon], after_blank(&rest[colon + 1..])?);
    let has_pid = without_pid(tag).len() < tag.len();
    let is_name = !needs_pid && !tag.is_empty() && tag.iter().filter(|&&byte| byte == b' ').count() <= 1;
    (has_pid || is_name).then_some((tag, text))
}

/// `shop` for `shop[77]`.
pub fn without_pid(tag: &[u8]) -> &[u8] {
    let split = tag.strip_suffix(b"]").and_then(|tag| tag.rsplit_once_str("["));
    split.filter(|(_, pid)| is_digits(pid)).map_or(tag, |(name, _)| name)
}

/// What follows `1772445600.123456`, `[    5.123456]` or `[    5.123456 <    0.001000 >]`.
fn after_seconds(line: &[u8]) -> Option<&[u8]> {
    let Some(inside) = line.strip_prefix(b"[") else { return after_shape(line, "0000000000.000000 ") };
    let (seconds, rest) =
        inside.split_at(inside.iter().take_while(|byte| b"0123456789. <*>".contains(byte)).count());
    rest.strip_prefix(b"] ").filter(|_| seconds.contains(&b'.'))
}

/// What follows `Mar 02 10:00:00`, `Mar  2 10:00:00.123456` or `Mon 2026-03-02 10:00:00 UTC`, in any language.
fn after_date_in_words(line: &[u8]) -> Option<&[u8]> {
    const LONGEST_NAME: usize = 24;
    let blank = line.iter().take(LONGEST_NAME).position(|&byte| byte == b' ')?;
    let (day, rest) = first_word(line[blank..].trim_ascii_start());
    let (_fraction, rest) = first_word(after_shape(rest, CLOCK)?);
    if after_shape(day, "0000-00-00").is_some() {
        Some(first_word(rest).1)
    } else {
        is_digits(day).then_some(rest)
    }
}

/// Splits `[pod/NAME/CONTAINER] text` into `NAME/CONTAINER` and the text.
fn kubectl_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = line.strip_prefix(b"[pod/")?.split_once_str("]")?;
    Some((name, after_blank(rest)?))
}

/// Splits `shop-1  | text`. The name is padded with blanks.
fn compose_prefix(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'@');
    let (name, padded) = line.split_at(line.iter().take_while(is_in_name).count());
    let bar = padded.trim_ascii_start();
    let text = after_blank(bar.strip_prefix(b"|")?)?;
    (bar.len() < padded.len() && !name.is_empty() && !is_digits(name)).then_some((name, text))
}

/// Splits `stderr F text` into the stream, whether the letter is `P` for a part of a line, and the text.
fn stream_prefix(text: &[u8]) -> Option<(&[u8], bool, &[u8])> {
    match text.split_at_checked("stderr".len())? {
        (stream @ (b"stdout" | b"stderr"), [b' ', letter @ (b'F' | b'P'), rest @ ..]) => {
            Some((stream, *letter == b'P', after_blank(rest)?))
        }
        _ => None,
    }
}

/// The source and the text of an entry in JSON.
fn json_entry(mut line: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    if !(line.starts_with(b"{\"log\":") || line.starts_with(b"{\"") && line.contains_str("\"MESSAGE\"")) {
        return None;
    }
    let [mut host, mut name, mut pid, mut text] = <[Vec<u8>; 4]>::default();
    let mut json = JsonReader::new(&mut line, "JSON");
    let mut read = || -> Result<()> {
        read_object!(json, {
            b"_HOSTNAME" => host = json.owned_string()?,
            b"SYSLOG_IDENTIFIER" | b"stream" => name = json.owned_string()?,
            b"_PID" => pid = [b"[", json.string()?, b"]"].concat(),
            // The journal writes text with control characters as an array of bytes.
            b"MESSAGE" | b"log" => {
                text = if json.peek()? == b'[' { json.list(JsonReader::integer)? } else { json.owned_string()? }
            },
        });
        Ok(())
    };
    read().ok()?;
    text.pop_if(|last| *last == b'\n');
    Some(([&host[..], b" ", &name, &pid].concat().trim_ascii().to_vec(), text))
}

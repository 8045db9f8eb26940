//! What a line of DTrace's output is, judged by itself.

use bstr::ByteSlice;

use super::text::{is_about_interrupt, without_offset};
use crate::import::support::native;
use crate::sys::text;

/// What stands before a frame, unless the option `stackindent` is set.
pub const FRAME_INDENT: &[u8; 14] = &[b' '; 14];
/// How many blanks stand before a string key.
const KEY_INDENT: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Empty,
    Frame,
    /// Keys, a value, or both.
    Columns,
    /// The line of a probe that fired.
    Probe,
    /// The heading of a histogram.
    Distribution,
    Message,
    Stray,
}

#[inline]
pub fn kind(line: &[u8]) -> Kind {
    match line.strip_prefix(FRAME_INDENT) {
        // Nearly every line is one of these.
        Some([b'a'..=b'z' | b'A'..=b'Z', ..]) if !line.ends_with(b" count") => Kind::Frame,
        _ if text::is_digits(line.trim_ascii_start()) => Kind::Columns,
        _ => kind_by_words(line),
    }
}

fn kind_by_words(line: &[u8]) -> Kind {
    let text = line.trim_ascii_start();
    let indent = line.len() - text.len();
    let mut words = text.split(|&byte| byte == b' ').filter(|word| !word.is_empty());
    let Some(first) = words.next() else { return Kind::Empty };
    if text.ends_with(b" count") && text.contains_str("- Distribution -") {
        return Kind::Distribution;
    }
    if text::is_digits(first) && words.next().is_some_and(text::is_digits) {
        let is_probe = words.next().is_some_and(|name| name.contains(&b':'));
        return if is_probe { Kind::Probe } else { Kind::Columns };
    }
    // A bar of a histogram, or a helper's note on the frame above.
    let is_bar =
        || text.contains(&b'|') && text.split_once_str(" |").is_some_and(|(bound, _)| is_bound(bound));
    if text.starts_with(b"[ ") && text.ends_with(b" ]") || is_bar() {
        Kind::Message
    } else if is_integer(first) {
        if indent > 0 || first == text { Kind::Columns } else { Kind::Stray }
    } else if indent > KEY_INDENT {
        Kind::Frame
    } else if text.starts_with(b"dtrace: ") || is_heading(text) || is_about_interrupt(text) {
        Kind::Message
    } else if is_plainly_frame(text) && !text.contains_str("  ") && (indent > 0 || !text.contains(&b' ')) {
        Kind::Frame
    } else if indent == KEY_INDENT {
        Kind::Columns
    } else if line.starts_with(b"\t") {
        Kind::Frame
    } else {
        Kind::Stray
    }
}

pub fn is_heading(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"CPU ") && line.ends_with(b" FUNCTION:NAME")
}

pub fn is_plainly_frame(text: &[u8]) -> bool {
    text.contains(&b'`') || native::address(text).is_some() || without_offset(text).len() < text.len()
}

fn is_bound(text: &[u8]) -> bool {
    is_integer(text.trim_start_with(|character| "<>= ".contains(character)))
}

pub fn is_integer(word: &[u8]) -> bool {
    text::is_digits(word.strip_prefix(b"-").unwrap_or(word))
}

/// Padding sets columns apart. A single blank is part of a string, unless a number has filled its column.
pub fn columns(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    /// The digits that leave a single blank in a value's column.
    const FULL_COLUMN: usize = 16;
    let padded = line.trim_ascii_start().split_str("  ").map(<[u8]>::trim_ascii);
    padded
        .flat_map(|column| match native::split_last(column, b' ') {
            Some((key, value)) if is_integer(value) && (value.len() >= FULL_COLUMN || is_integer(key)) => {
                [key, value]
            }
            _ => [column, b""],
        })
        .filter(|column| !column.is_empty())
}

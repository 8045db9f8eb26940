//! Names and figures as text that fits a number of cells.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::sys::text::{bytes_within, printable};

fn width_of(character: char) -> usize {
    character.width().unwrap_or(0)
}

/// A name with its control bytes escaped, cut to `room` cells with `…` at the end.
pub fn fitted(name: &[u8], room: usize) -> String {
    // Only the start of a huge name need be looked at. No character has more than four bytes.
    let start = &name[..name.len().min(8 * room + 8)];
    let text = printable(start);
    if start.len() == name.len() && text.width() <= room {
        return text.into_owned();
    }
    let kept = bytes_within(text.chars(), room.saturating_sub(1), width_of);
    format!("{}{}", &text[..kept], if room > 0 { "…" } else { "" })
}

/// Printable text cut into lines of `room` cells, anywhere.
pub fn wrapped(mut text: &str, room: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let line;
        (line, text) = text.split_at(bytes_within(text.chars(), room, width_of).max(first.len_utf8()));
        Some(line)
    })
}

/// `12.34%`, rounded as `stack-grep --count` rounds.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// A difference of shares, in percentage points and with its sign.
pub fn points(change: f64) -> String {
    format!("{:+.2}", 100.0 * change)
}

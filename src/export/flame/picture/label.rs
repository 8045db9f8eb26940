//! Names shortened to fit their frames. `script/graph/label.js` does the same after a zoom.

use unicode_width::UnicodeWidthChar;

use crate::sys::text::bytes_within;

/// As much of `name` as fits in `room` columns, which are at least two. The qualifiers give way first:
/// `…Lexer::read_token`, `…read_token`, `read_t…`.
pub fn shortened(name: &str, room: usize) -> String {
    let is_ascii = name.is_ascii();
    let head = |text: &str, room| if is_ascii { text.len().min(room) } else { fitting(text.chars(), room) };
    if head(name, room) == name.len() {
        return name.to_owned();
    }
    let starts = part_starts(name);
    let own = &name[starts.last().copied().unwrap_or(0)..];
    let earliest = name.len() - if is_ascii { room - 1 } else { fitting(name.chars().rev(), room - 1) };
    if let Some(&start) = starts.iter().find(|&&start| start >= earliest) {
        ["…", &name[start..]].concat()
    } else if head(own, room) == own.len() {
        own.to_owned()
    } else {
        [&own[..head(own, room - 1)], "…"].concat()
    }
}

/// In a label, every character takes at least a column.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    bytes_within(characters, room, |character| character.width().unwrap_or(1).max(1))
}

/// Where a name follows its qualifier outside brackets: after `::`, or for a class also after `.` or `/`.
fn part_starts(name: &str) -> Vec<usize> {
    let mut depth = 0usize;
    let mut starts = Vec::new();
    let bytes = name.as_bytes();
    for (at, byte) in bytes.iter().enumerate() {
        match (&bytes[..at], byte) {
            (_, b'<' | b'(' | b'[' | b'{') => depth += 1,
            (_, b'>' | b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            // What follows is a source file.
            (_, b' ') => break,
            ([.., b':', b':'], b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~') if !is_rust_hash(&bytes[at..]) => {
                starts.push(at)
            }
            ([.., before, b':'], _) if *before != b':' && *byte != b':' => break,
            ([.., b'.' | b'/'], b'A'..=b'Z') => starts.push(at),
            _ => {}
        }
    }
    starts
}

fn is_rust_hash(part: &[u8]) -> bool {
    part.len() == 17 && part[0] == b'h' && part[1..].iter().all(u8::is_ascii_hexdigit)
}

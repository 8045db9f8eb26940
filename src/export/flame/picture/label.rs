//! Names shortened to fit their frames. `script/graph/label.js` does the same after a zoom.

use unicode_width::UnicodeWidthChar;

use crate::sys::text::bytes_within;

/// As much of `name` as fits in `room` columns, which are at least two. Type arguments give way first, and then
/// the qualifiers: `app::Lexer<…>::read_token`, `…read_token`, `read_t…`.
pub fn shortened(name: &str, room: usize) -> String {
    let fits = |text: &str| fitting(text.chars(), room) == text.len();
    if fits(name) {
        return name.to_owned();
    }
    let name = without_arguments(name).unwrap_or_else(|| name.to_owned());
    if fits(&name) {
        return name;
    }
    let starts = part_starts(&name);
    let own = &name[starts.last().copied().unwrap_or(0)..];
    let earliest = name.len() - fitting(name.chars().rev(), room - 1);
    if let Some(&start) = starts.iter().find(|&&start| start >= earliest) {
        ["…", &name[start..]].concat()
    } else if fits(own) {
        own.to_owned()
    } else {
        [&own[..fitting(own.chars(), room - 1)], "…"].concat()
    }
}

/// `Vec<…>::push` for `Vec<u8>::push`, and `File::read` for `<File as Read>::read`. `None` if the angle
/// brackets do not pair up.
fn without_arguments(name: &str) -> Option<String> {
    let mut shown_depth = usize::from(name.starts_with('<'));
    let mut depth = 0usize;
    let mut is_in_trait = false;
    let mut kept = String::new();
    for (at, character) in name.char_indices() {
        if character == '<' {
            depth += 1;
            if depth == shown_depth + 1 && !is_in_trait {
                kept.push_str("<…>");
            }
        } else if character == '>' && !name[..at].ends_with('-') {
            depth = depth.checked_sub(1)?;
            shown_depth = shown_depth.min(depth);
            is_in_trait &= depth > 0;
        } else if depth == shown_depth {
            is_in_trait |= depth == 1 && name[at..].starts_with(" as ");
            kept.extend((!is_in_trait).then_some(character));
        }
    }
    (depth == 0).then_some(kept)
}

/// The bytes of as many of the characters as fit. In a label, every character takes at least a column.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    bytes_within(characters, room, |character| character.width().unwrap_or(1).max(1))
}

/// Where a name follows its qualifier outside brackets: after `::`, for a class also after `.` or `/`, and on
/// either side of the receiver of a Go method.
fn part_starts(name: &str) -> Vec<usize> {
    let mut depth = 0usize;
    let mut starts = Vec::new();
    let bytes = name.as_bytes();
    for (at, byte) in bytes.iter().enumerate() {
        match (&bytes[..at], byte) {
            ([.., b'.'], b'(') if depth == 0 && bytes[at..].starts_with(b"(*") => {
                starts.push(at);
                depth += 1;
            }
            (_, b'<' | b'(' | b'[' | b'{') => depth += 1,
            (_, b'>' | b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            // What follows is a source file.
            (_, b' ') => break,
            ([.., b':', b':'], b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~') if !is_rust_hash(&bytes[at..]) => {
                starts.push(at)
            }
            ([.., before, b':'], _) if *before != b':' && *byte != b':' => break,
            ([.., b'.' | b'/'], b'A'..=b'Z') | ([.., b')', b'.'], b'a'..=b'z') => starts.push(at),
            _ => {}
        }
    }
    starts
}

fn is_rust_hash(part: &[u8]) -> bool {
    part.len() == 17 && part[0] == b'h' && part[1..].iter().all(u8::is_ascii_hexdigit)
}

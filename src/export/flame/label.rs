//! Names shortened to fit their room. This file alone knows where a name may be cut; the payload tells the script.

use unicode_width::UnicodeWidthChar;

use crate::folded;
use crate::sys::text::printable;

/// A name that would lose all its qualifiers keeps the end of the last, if this many columns are left for it.
const SPARE_COLUMNS: usize = 5;

/// A name, and where it may be cut. Places count characters.
pub struct Label {
    /// Printable, and without its mark.
    pub whole: String,
    pub was_marked: bool,
    /// That without type arguments, if it has any. The places are in this text.
    pub plain: Option<String>,
    /// Where a qualifier ends.
    pub starts: Vec<usize>,
    /// If the name ends in a source line: where the file starts, and where the line's number does.
    pub source: Option<[usize; 2]>,
}

/// As much of a name as fits in `room` columns, which are at least two.
pub fn shortened(name: &[u8], room: usize) -> String {
    Label::of(name).fitted(room)
}

impl Label {
    pub fn of(name: &[u8]) -> Self {
        let (unmarked, _) = folded::split_mark(name);
        let whole = printable(unmarked).into_owned();
        let plain = whole.contains('<').then(|| without_arguments(&whole)).flatten();
        let text = plain.as_ref().unwrap_or(&whole);
        let (mut starts, own_end) = part_starts(text);
        let mut source = line_start(text).map(|line| [own_end.min(line), line]);
        if !text.is_ascii() {
            // The places come in order, so each is counted on from the one before.
            let (mut bytes, mut characters) = (0, 0);
            for place in starts.iter_mut().chain(source.iter_mut().flatten()) {
                characters += text[bytes..*place].chars().count();
                bytes = std::mem::replace(place, characters);
            }
        }
        Self { was_marked: unmarked.len() < name.len(), whole, plain, starts, source }
    }

    /// Type arguments give way first, and then the qualifiers: `app::Lexer<…>::read_token`,
    /// `…exer<…>::read_token`, `read_t…`. A line's number goes last. `script/graph/label.js` chooses among the same cuts.
    fn fitted(self, room: usize) -> String {
        let fits = |text: &[char]| fitting(text.iter(), room) == text.len();
        if fits(&Vec::from_iter(self.whole.chars().take(room + 1))) {
            return self.whole;
        }
        let text = Vec::from_iter(self.plain.unwrap_or(self.whole).chars());
        if fits(&text) {
            return String::from_iter(text);
        }
        let start_of_end = |columns| text.len() - fitting(text.iter().rev(), columns);
        let from = |start: usize| String::from_iter(['…'].iter().chain(&text[start..]));
        let own = self.starts.last().copied().unwrap_or(0);
        let earliest = start_of_end(room - 1);
        match self.starts.iter().copied().find(|&start| start >= earliest) {
            Some(start) if start == own && own - earliest >= SPARE_COLUMNS => {
                let separators = text[earliest..].iter().take_while(|character| ".:/".contains(**character));
                return from(earliest + separators.count());
            }
            Some(start) => return from(start),
            None if fits(&text[own..]) => return String::from_iter(&text[own..]),
            None => {}
        }
        let Some([file, line]) = self.source.filter(|[_, line]| room >= text.len() - line + SPARE_COLUMNS)
        else {
            return String::from_iter(&text[own..][..fitting(text[own..].iter(), room - 1)]) + "…";
        };
        let kept = fitting(text[own..file].iter(), room - 1 - (text.len() - line));
        let end = if own + kept < file { line } else { start_of_end(room - 1 - kept) };
        String::from_iter(&text[own..][..kept]) + &from(end)
    }
}

/// Where `:12`, `:12:3` or `:12)` starts, if the name ends so.
fn line_start(name: &str) -> Option<usize> {
    fn without_number(text: &str) -> Option<&str> {
        let rest = text.trim_end_matches(|character: char| character.is_ascii_digit());
        rest.strip_suffix(':').filter(|_| rest.len() < text.len())
    }
    let rest = without_number(name.strip_suffix(')').unwrap_or(name))?;
    Some(without_number(rest).unwrap_or(rest).len())
}

/// `Vec<…>::push` for `Vec<u8>::push`, and `File::read` for `<File as Read>::read`. `None` if the angle
/// brackets do not pair up, or hold a name, as in `Map.<init>`.
fn without_arguments(name: &str) -> Option<String> {
    if name.contains(".<") {
        return None;
    }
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

/// How many of the characters fit. In a label, every character takes at least a column.
fn fitting<'a>(characters: impl Iterator<Item = &'a char>, room: usize) -> usize {
    let mut columns = 0;
    let fits = |character: &&char| {
        columns += character.width().unwrap_or(1).max(1);
        columns <= room
    };
    characters.take_while(fits).count()
}

/// Where a name follows its qualifier outside brackets: after `::`, for a class or its method also after `.` or
/// `/`, and on either side of the receiver of a Go method. Also where the last part ends, before any source file.
fn part_starts(name: &str) -> (Vec<usize>, usize) {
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
            (_, b' ') => return (starts, at),
            ([.., b':', b':'], b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'~') if !is_rust_hash(&bytes[at..]) => {
                starts.push(at)
            }
            ([.., before, b':'], _) if *before != b':' && *byte != b':' => return (starts, at - 1),
            ([.., b'.' | b'/'], b'A'..=b'Z') | ([.., b')', b'.'], b'a'..=b'z') => starts.push(at),
            ([.., b'.'], b'a'..=b'z')
                if is_method(&bytes[starts.last().copied().unwrap_or(0)..], &bytes[at..]) =>
            {
                starts.push(at)
            }
            _ => {}
        }
    }
    (starts, name.len())
}

/// Whether `rest` is a method of the class that `part` opens with, and no clone such as `Eval.cold` or `Eval.part.0`.
fn is_method(part: &[u8], rest: &[u8]) -> bool {
    let end = rest.iter().position(|byte| b".:( ".contains(byte)).unwrap_or(rest.len());
    part.first().is_some_and(u8::is_ascii_uppercase)
        && rest.get(end) != Some(&b'.')
        && &rest[..end] != b"cold"
}

fn is_rust_hash(part: &[u8]) -> bool {
    part.len() == 17 && part[0] == b'h' && part[1..].iter().all(u8::is_ascii_hexdigit)
}

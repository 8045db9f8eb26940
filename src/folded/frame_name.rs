//! What a frame's name in folded text can carry besides its function: a source line and a mark.

use bstr::ByteSlice;

use crate::model::{Frame, FrameKind, Source};
use crate::sys::text;

const MARK_LENGTH: usize = 4;
const INLINED: &[u8] = b"_[i]";
const KIND_MARKS: [(FrameKind, &[u8]); 3] =
    [(FrameKind::Kernel, b"_[k]"), (FrameKind::Jit, b"_[j]"), (FrameKind::Waker, b"_[w]")];

/// The facts in a name that opens with its function, together with the name itself as their spelling.
pub fn parse_frame(name: &[u8]) -> Frame<'_> {
    let (function, mark) = split_mark(name);
    let located = Located::parse(name);
    Frame {
        function: located.map_or(function, |located| located.function),
        source: located.map(|located| Source::new(located.file, located.line).at_column(located.column)),
        kind: KIND_MARKS
            .iter()
            .find(|(_, known)| *known == mark)
            .map_or(FrameKind::Unknown, |&(kind, _)| kind),
        inlined: mark == INLINED,
        marked: !mark.is_empty(),
        spelling: Some(name),
        ..Frame::default()
    }
}

/// The mark, such as `_[k]`, for a frame of this kind; empty for a kind that has none. Inlining overrules the kind.
pub fn mark(kind: FrameKind, inlined: bool) -> &'static [u8] {
    let of_kind = KIND_MARKS.iter().find(|&&(known, _)| known == kind).map(|&(_, mark)| mark);
    if inlined { INLINED } else { of_kind.unwrap_or_default() }
}

/// Turns the function name in `name` into `function:file:line`.
pub fn push_source(name: &mut Vec<u8>, source: Source) {
    name.push(b':');
    super::line::push_name(name, source.file);
    name.push(b':');
    name.extend_from_slice(itoa::Buffer::new().format(source.line).as_bytes());
}

/// Spells a frame `function:file:line`, with the function's mark at the end, where marks belong.
pub fn with_source(function: &[u8], source: Source) -> Vec<u8> {
    let (function, mark) = split_mark(function);
    let mut name = function.to_vec();
    push_source(&mut name, source);
    name.extend_from_slice(mark);
    name
}

/// Stands in for frames that are missing from a stack.
pub const TRUNCATED: &[u8] = b"[truncated]";

/// The leaf under which a thread queues for a CPU.
pub const PREEMPTED: &[u8] = b"[preempted]";

/// Stands in for the empty stack in a format where all weight must belong to a function.
pub const NO_FRAME: &[u8] = b"[no frame]";

/// Splits off a closing `_[k]`, `_[j]`, `_[i]` or `_[w]`: kernel, JIT, inlined or waker.
pub fn split_mark(name: &[u8]) -> (&[u8], &[u8]) {
    let is_marked = matches!(name, [_, .., b'_', b'[', b'k' | b'j' | b'i' | b'w', b']']);
    name.split_at(name.len() - if is_marked { MARK_LENGTH } else { 0 })
}

/// Splits `read+0x1a` or `read+26` before the sign.
pub fn split_offset(name: &[u8]) -> (&[u8], &[u8]) {
    let is_offset =
        |offset: &[u8]| text::is_digits(offset) || offset.strip_prefix(b"0x").is_some_and(text::is_hex);
    name.split_at(
        memchr::memrchr(b'+', name).filter(|&at| at > 0 && is_offset(&name[at + 1..])).unwrap_or(name.len()),
    )
}

/// A frame that names its source line.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub function: &'a [u8],
    pub file: &'a [u8],
    pub line: u64,
    /// 0 if it is not named.
    pub column: u64,
}

impl<'a> Located<'a> {
    /// Reads our `f:file:12`, py-spy's `f (file.py:12)`, rbspy's `f - file.rb:12` and V8's `f file.js:12:3`.
    pub fn parse(name: &'a [u8]) -> Option<Self> {
        let name = split_mark(name).0;
        let bracketed = name.strip_suffix(b")");
        let (place, last) = split_number(bracketed.unwrap_or(name))?;
        let ((function, file), line, column) = match split_number(place) {
            _ if bracketed.is_some() => (place.split_once_str(" (")?, last, 0),
            Some((place, line)) => (place.rsplit_once_str(" ")?, line, last),
            None => (
                split_tagged(place).or_else(|| split_dashed(place)).or_else(|| split_at_colon(place))?,
                last,
                0,
            ),
        };
        (!function.is_empty() && !file.is_empty()).then_some(Self { function, file, line, column })
    }
}

/// Splits `text:12` into the text and the number.
pub fn split_number(text: &[u8]) -> Option<(&[u8], u64)> {
    let (before, digits) = text.split_at(text.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    Some((before.strip_suffix(b":")?, text::number(digits, 10)?))
}

/// Splits old V8's `LazyCompile:*f file.js`, whose tag is part of the function, as in later versions.
fn split_tagged(place: &[u8]) -> Option<(&[u8], &[u8])> {
    const TAGS: [&str; 6] = ["LazyCompile", "InterpretedFunction", "Function", "Script", "Eval", "JS"];
    let (tag, rest) = place.split_once_str(":")?;
    let is_tagged = TAGS.iter().any(|known| known.as_bytes() == tag) && !rest.starts_with(b":");
    // A getter's name has a blank too, and so may a path. The file starts with the first word that has a slash.
    let first_slash = place.find_byteset("/\\").unwrap_or(place.len());
    let blank = place[..first_slash].rfind_byte(b' ').filter(|_| is_tagged)?;
    Some((&place[..blank], &place[blank + 1..]))
}

fn split_dashed(place: &[u8]) -> Option<(&[u8], &[u8])> {
    // In `f:my - notes/a.c` the dash is part of the path; Ruby's own colons come in pairs.
    let has_lone_colon = |function: &[u8]| function.split_str("::").any(|part| part.contains(&b':'));
    let is_ruby = |function: &[u8]| function.ends_with(b">") || !has_lone_colon(function);
    place.split_once_str(" - ").filter(|(function, file)| is_ruby(function) && !file.contains_str("::"))
}

/// Splits `function:file` at the last colon that is not part of a drive, a URL or a `node:` module.
fn split_at_colon(place: &[u8]) -> Option<(&[u8], &[u8])> {
    let scheme_end = place.find("://").unwrap_or(place.len());
    let (mut function, file) = place[..scheme_end].rsplit_once_str(":")?;
    let is_prefix = |word: &[u8]| word == b"node" || word.len() == 1 && matches!(file, [b'\\' | b'/', ..]);
    if let Some((before, _)) =
        function.rsplit_once_str(":").filter(|(before, word)| is_prefix(word) && !before.ends_with(b":"))
    {
        function = before;
    }
    (!function.ends_with(b":")).then(|| (function, &place[function.len() + 1..]))
}

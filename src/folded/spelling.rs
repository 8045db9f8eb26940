//! How a file of folded text writes a frame's source line into its name.
//!
//! `a:b:12` is a function and a file to most programs, and a file and a function to Austin. One name may not tell
//! which, so the names of a file vote.

use bstr::ByteSlice;

use super::frame_name::{self, Located, split_mark, split_number};
use crate::model::{Frame, FrameKind, Source};
use crate::sys::text::is_digits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    /// `function:file:12`, and the other forms that [`Located::parse`] reads.
    FunctionFirst,
    /// Austin's `file:function:12`.
    FileFirst,
    /// async-profiler's `Class.method:12`, where the class stands for the file.
    MethodAndLine,
}

impl Spelling {
    /// Whether a name's facts depend on the spelling.
    pub fn matters_to(name: &[u8]) -> bool {
        split_number(split_tier(name).0).is_some() || is_austin_id(name)
    }

    /// The spelling that most of these names speak for.
    pub fn of<'a>(names: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut votes = [(Self::FunctionFirst, 0), (Self::FileFirst, 0), (Self::MethodAndLine, 0)];
        for vote in names.into_iter().filter_map(vote) {
            votes.iter_mut().filter(|(spelling, _)| *spelling == vote).for_each(|(_, count)| *count += 1);
        }
        let winner = votes.into_iter().min_by_key(|&(_, count): &(Self, usize)| std::cmp::Reverse(count));
        winner.map_or(Self::FunctionFirst, |(spelling, _)| spelling)
    }

    /// The facts in a name, together with the name itself as their spelling.
    pub fn parse_frame(self, name: &[u8]) -> Frame<'_> {
        let mut frame = frame_name::parse_frame(name);
        let (untiered, tier) = split_tier(name);
        let located = match self {
            Self::FunctionFirst => None,
            Self::FileFirst => file_first(split_mark(name).0),
            Self::MethodAndLine => method_and_line(untiered).filter(|_| frame.source.is_none()),
        };
        if let Some(Located { function, file, line, .. }) = located {
            frame.function = function;
            frame.source = Some(Source::new(file, line));
            frame.kind = tier.unwrap_or(frame.kind);
            frame.marked |= tier.is_some();
        }
        frame
    }

    /// Whether a frame stands for a thread or a process by its id, and so for no function.
    pub fn is_id(self, name: &[u8]) -> bool {
        let opens_with = |opening: &[u8]| {
            name.strip_prefix(opening).and_then(<[u8]>::first).is_some_and(u8::is_ascii_digit)
        };
        // In order, the forms of tracing-flame, py-spy (threads, then processes), async-profiler and Austin.
        opens_with(b"ThreadId(")
            || opens_with(b"thread (")
            || opens_with(b"process ") && name.contains_str(":\"")
            || name.starts_with(b"[") && name.ends_with(b"]") && name.contains_str("tid=")
            || self == Self::FileFirst && is_austin_id(name)
    }
}

/// The spelling that one name speaks for, if any.
fn vote(name: &[u8]) -> Option<Spelling> {
    if is_austin_id(name) {
        return name.contains(&b':').then_some(Spelling::FileFirst);
    }
    let bare = split_tier(name).0;
    match (Located::parse(name), file_first(bare)) {
        (Some(usual), _) if is_python_file(usual.file) => Some(Spelling::FunctionFirst),
        (_, Some(austin)) if is_python_file(austin.file) => Some(Spelling::FileFirst),
        (Some(usual), _) => usual.file.find_byteset("./\\").map(|_| Spelling::FunctionFirst),
        (None, _) => {
            let located = method_and_line(bare)?;
            let is_marked = bare.len() < name.len();
            (is_marked || is_java_method(located)).then_some(Spelling::MethodAndLine)
        }
    }
}

/// `P4100`, or a thread: `T7f3a`, or `T0:4100` with its interpreter.
fn is_austin_id(name: &[u8]) -> bool {
    match name {
        [b'P', pid @ ..] => is_digits(pid),
        [b'T', ids @ ..] if ids.first().is_some_and(u8::is_ascii_digit) => ids
            .splitn(2, |&byte| byte == b':')
            .all(|id| !id.is_empty() && id.iter().all(u8::is_ascii_hexdigit)),
        _ => false,
    }
}

fn is_python_file(text: &[u8]) -> bool {
    [".py", ".pyc", ".pyw", ".pyx"].iter().any(|extension| text.ends_with_str(extension))
        || ["<frozen ", "<string>", "<stdin>"].iter().any(|opening| text.starts_with_str(opening))
}

/// Tells `shop/Cart.add:12` from `src/Cart.java:12` and `example.com:80`.
fn is_java_method(located: Located) -> bool {
    const EXTENSIONS: &str =
        "java kt scala groovy clj cs fs swift php py rb js jsx ts tsx c h cc cpp hpp m mm rs go hs";
    let class = located.file.rsplit(|byte| b"./".contains(byte)).next().unwrap_or_default();
    let method = &located.function[located.file.len() + 1..];
    class.first().is_some_and(u8::is_ascii_uppercase)
        && !EXTENSIONS.split(' ').any(|extension| extension.as_bytes() == method)
}

/// Reads `file:function:12`. The file ends at the last single colon, since a native function may hold `::`.
fn file_first(name: &[u8]) -> Option<Located<'_>> {
    let (place, line) = split_number(name)?;
    let is_lone =
        |&at: &usize| at > 0 && place[at - 1] != b':' && place.get(at + 1).is_some_and(|&next| next != b':');
    let colon = memchr::memrchr_iter(b':', place).find(is_lone)?;
    Some(Located { function: &place[colon + 1..], file: &place[..colon], line, column: 0 })
}

fn method_and_line(name: &[u8]) -> Option<Located<'_>> {
    let (function, line) = split_number(name)?;
    let without_signature = function.split(|&byte| byte == b'(').next()?;
    let (class, _) = without_signature.rsplit_once_str(".")?;
    (!class.is_empty()).then_some(Located { function, file: class, line, column: 0 })
}

/// Splits off any mark. async-profiler has two of its own, for the interpreter and the first compiler.
fn split_tier(name: &[u8]) -> (&[u8], Option<FrameKind>) {
    match name {
        [bare @ .., b'_', b'[', b'0', b']'] => (bare, Some(FrameKind::Interpreted)),
        [bare @ .., b'_', b'[', b'1', b']'] => (bare, Some(FrameKind::Jit)),
        _ => (split_mark(name).0, None),
    }
}

//! `--strip`: taking off the parts of names that keep equal frames apart.

use bstr::ByteSlice;

use crate::analysis::diff::strip_hex;
use crate::folded::{Located, UNKNOWN, split_mark, split_offset};
use crate::sys::text::is_digits;

#[derive(Clone, Copy)]
pub enum Strip {
    Lines,
    Addresses,
    Generics,
    Annotations,
    ThreadNumbers,
}

impl Strip {
    pub(super) fn apply(self, name: &[u8]) -> Vec<u8> {
        match self {
            Self::Lines => match Located::parse(name) {
                Some(located) => [located.function, split_mark(name).1].concat(),
                None => name.to_vec(),
            },
            Self::Addresses => in_function(name, without_addresses),
            Self::Generics => in_function(name, without_generics),
            Self::Annotations => without_annotations(name).to_vec(),
            Self::ThreadNumbers => without_thread_numbers(name),
        }
    }
}

/// Edits the function in a frame, and leaves its source line and its mark.
pub(super) fn in_function(name: &[u8], edit: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let function = Located::parse(name).map_or(split_mark(name).0, |located| located.function);
    [&edit(function), &name[function.len()..]].concat()
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_hex(digits: &[u8]) -> bool {
    !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit)
}

fn is_address(word: &[u8]) -> bool {
    word.strip_prefix(b"0x").is_some_and(is_hex)
}

fn without_addresses(name: &[u8]) -> Vec<u8> {
    let name = split_offset(name).0;
    if is_address(name) || name.len() == 16 && is_hex(name) {
        return UNKNOWN.to_vec();
    }
    // What `--addrs` makes of a frame without a symbol: `[libc.so.6 <7f3a10>]`.
    if let Some((library, address)) = name.strip_suffix(b">]").and_then(|name| name.rsplit_once_str(" <"))
        && (is_hex(address) || is_address(address))
    {
        return [library, b"]"].concat();
    }
    let mut stripped = Vec::new();
    strip_hex(name, &mut stripped);
    stripped
}

/// Takes out the brackets that follow a name. `<T as Trait>::f`, `<module>` and `operator<` have others.
fn without_generics(name: &[u8]) -> Vec<u8> {
    let (mut kept, mut rest) = (Vec::new(), name);
    while let Some(at) = memchr::memchr2(b'<', b'[', rest) {
        kept.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        if !opens_arguments(&kept, rest) {
            kept.push(rest[0]);
            rest = &rest[1..];
        } else if let Some(length) = bracketed_length(rest) {
            kept.truncate(kept.strip_suffix(b"::").or(kept.strip_suffix(b" ")).unwrap_or(&kept).len());
            rest = &rest[length..];
        } else {
            break;
        }
    }
    kept.extend_from_slice(rest);
    kept
}

fn opens_arguments(before: &[u8], from: &[u8]) -> bool {
    let follows_name = before.last().copied().is_some_and(is_word_byte);
    if from[0] == b'[' {
        return follows_name && (from.starts_with(b"[go.shape") || from.starts_with(b"[...]"));
    }
    let marks = before.iter().rev().take(4).take_while(|byte| b"+-*/%^&|~!=<>,()[] ".contains(byte)).count();
    let (word, operator) = before.split_at(before.len() - marks);
    match word.strip_suffix(b"operator").filter(|scope| !scope.last().copied().is_some_and(is_word_byte)) {
        Some(_) => !operator.is_empty() && operator != b"<",
        None if before.ends_with(b"::") => !from.starts_with(b"<impl "),
        None => follows_name,
    }
}

/// The length of the bracket that opens `text`, with all in it; `None` if it never closes.
fn bracketed_length(text: &[u8]) -> Option<usize> {
    let (open, close, mut depth) = (text[0], if text[0] == b'[' { b']' } else { b'>' }, 0usize);
    let is_arrow = |at: usize| close == b'>' && text[at - 1] == b'-';
    memchr::memchr2_iter(open, close, text).find_map(|at| {
        if text[at] == open {
            depth += 1;
        } else if !is_arrow(at) {
            depth -= 1;
        }
        (depth == 0).then_some(at + 1)
    })
}

fn without_annotations(mut name: &[u8]) -> &[u8] {
    loop {
        let bare = match split_mark(name).0 {
            // async-profiler's tiers of compilation.
            [function @ .., b'_', b'[', b'0' | b'1', b']'] => function,
            bare => bare.strip_suffix(b" (inlined)").or(bare.strip_suffix(b" (inline)")).unwrap_or(bare),
        };
        if bare.len() == name.len() || bare.is_empty() {
            return name;
        }
        name = bare;
    }
}

/// Takes out the numbers that stand apart, as in `worker-3`, `java-12/34`, `GC Thread#0` and `thread (0x7F1C)`.
fn without_thread_numbers(name: &[u8]) -> Vec<u8> {
    let is_code =
        name.contains_str("::") || name.find_byteset("<[{").is_some() || Located::parse(name).is_some();
    if is_code {
        return name.to_vec();
    }
    let lower = name.to_ascii_lowercase();
    // Elsewhere `_` is part of a function's name, as in `stage_2`.
    let underscore_parts = lower.contains_str("thread") || lower.contains_str("worker");
    let (mut kept, mut rest) = (Vec::new(), name);
    while let [first, after @ ..] = rest {
        let parts = !kept.is_empty() && (b"- #/:".contains(first) || *first == b'_' && underscore_parts);
        rest = after_number(after).filter(|_| parts).unwrap_or_else(|| {
            kept.push(*first);
            after
        });
    }
    kept
}

/// What follows a number that opens `text` as a whole word: `7`, `#7`, `0x7F` or `(7)`.
fn after_number(text: &[u8]) -> Option<&[u8]> {
    let inner = text.strip_prefix(b"(").or(text.strip_prefix(b"#")).unwrap_or(text);
    let (word, rest) = inner.split_at(inner.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
    let rest = if text.starts_with(b"(") { rest.strip_prefix(b")")? } else { rest };
    ((is_digits(word) || is_address(word)) && !rest.starts_with(b".")).then_some(rest)
}

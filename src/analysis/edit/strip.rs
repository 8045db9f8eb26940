//! `--strip` and `--demangle`: taking off the parts of names that keep equal frames apart.

use std::borrow::Cow;

use bstr::ByteSlice;

use crate::analysis::build_details;
use crate::analysis::diff::strip_hex;
use crate::folded::{
    Located, Spelling, UNKNOWN, ends_in_operator, is_word_byte, outside_brackets, split_mark, split_offset,
};
use crate::model::{Frame, FrameKind};
use crate::symbols::demangle::demangle;
use crate::sys::text::{self, is_digits, is_hex};

#[derive(Clone, Copy)]
pub enum Strip {
    Lines,
    Addresses,
    Generics,
    Annotations,
    ThreadNumbers,
    BuildDetails,
    ClosureNumbers,
}

impl Strip {
    pub fn apply(self, name: &[u8]) -> Vec<u8> {
        match self {
            Self::Lines => without_line(name),
            Self::Addresses => in_function(name, without_addresses),
            Self::Generics => in_function(name, without_generics),
            Self::Annotations => without_annotations(name).to_vec(),
            Self::ThreadNumbers => without_thread_numbers(name),
            Self::BuildDetails => {
                // The other marks tell how the function was compiled this time.
                let keeps_mark = matches!(parse(name).kind, FrameKind::Kernel | FrameKind::Waker);
                in_function(if keeps_mark { name } else { without_annotations(name) }, build_details::strip)
            }
            Self::ClosureNumbers => in_function(name, build_details::without_closure_numbers),
        }
    }
}

/// An edit sees one name at a time, so that name alone tells how it is spelled.
fn parse(name: &[u8]) -> Frame<'_> {
    Spelling::of([name]).parse_frame(name)
}

/// Edits the function in a frame, and leaves its source line and its mark.
fn in_function(name: &[u8], edit: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let function = parse(name).function;
    let start = function.as_ptr().addr() - name.as_ptr().addr();
    [&name[..start], &edit(function), &name[start + function.len()..]].concat()
}

fn without_line(name: &[u8]) -> Vec<u8> {
    let frame = parse(name);
    if frame.source.is_none() {
        return name.to_vec();
    }
    [frame.function, &name[without_annotations(name).len()..]].concat()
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

fn is_address(word: &[u8]) -> bool {
    word.strip_prefix(b"0x").is_some_and(is_hex)
}

/// A function without its offset and addresses. One that is only an address becomes `[unknown]`.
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

/// Takes out bracketed arguments that follow a name. The brackets in `<T as Trait>::f`, `<module>` and
/// `operator<` are not arguments, and stay.
fn without_generics(name: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut rest = name;
    while let Some(at) = memchr::memchr2(b'<', b'[', rest) {
        kept.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        if !opens_arguments(&kept, rest) {
            kept.push(rest[0]);
            rest = &rest[1..];
        } else if let Some(close) = outside_brackets(rest, &rest[..1]).nth(1) {
            kept.truncate(kept.strip_suffix(b"::").or(kept.strip_suffix(b" ")).unwrap_or(&kept).len());
            rest = &rest[close + 1..];
        } else {
            break;
        }
    }
    kept.extend_from_slice(rest);
    kept
}

/// Whether the bracket that opens `from` holds the type arguments of the name that ends `before`.
fn opens_arguments(before: &[u8], from: &[u8]) -> bool {
    let follows_name = before.last().copied().is_some_and(is_word_byte);
    if from[0] == b'[' {
        return follows_name && (from.starts_with(b"[go.shape") || from.starts_with(b"[...]"));
    }
    let marks = before.iter().rev().take(4).take_while(|byte| b"+-*/%^&|~!=<>,()[] ".contains(byte)).count();
    let (word, operator) = before.split_at(before.len() - marks);
    if ends_in_operator(word) {
        return !operator.is_empty() && operator != b"<";
    }
    if before.ends_with(b"::") { !from.starts_with(b"<impl ") } else { follows_name }
}

/// Takes out the numbers that stand apart, as in `worker-3`, `java-12/34`, `GC Thread#0`, `thread (0x7F1C)` and
/// `opt_cgu.00`. A name that looks like code stays.
fn without_thread_numbers(name: &[u8]) -> Vec<u8> {
    let is_code =
        name.contains_str("::") || name.find_byteset("<[{").is_some() || Located::parse(name).is_some();
    if is_code {
        return name.to_vec();
    }
    let lower = name.to_ascii_lowercase();
    // Elsewhere `_` is part of a function's name, as in `stage_2`.
    let names_a_thread = lower.contains_str("thread") || lower.contains_str("worker");
    let mut kept = Vec::new();
    let mut has_kept_dot = false;
    let mut rest = name;
    while let [first, after @ ..] = rest {
        let after_number = match first {
            _ if kept.is_empty() => None,
            b'-' | b' ' | b'#' | b'/' | b':' => after_number(after),
            b'_' if names_a_thread => after_number(after),
            b'(' if kept == b"ThreadId" => after_number(rest),
            b'.' if is_dot_before_number(&kept, has_kept_dot) => after_number(after),
            _ => None,
        };
        if after_number.is_none() {
            kept.push(*first);
            has_kept_dot |= *first == b'.';
        }
        rest = after_number.unwrap_or(after);
    }
    kept
}

/// Whether a dot after `before` may lead to a thread's number, unlike those of `python3.11`, `libc.so.6` and
/// `hash.isra.0`. The threads of rustc are named after units of code, whose names have more dots.
/// `has_dot` says whether `before` holds a dot.
fn is_dot_before_number(before: &[u8], has_dot: bool) -> bool {
    before.ends_with(b"cgu") || before.last().is_some_and(u8::is_ascii_alphabetic) && !has_dot
}

/// What follows a number that opens `text` as a whole word: `7`, `#7`, `0x7F` or `(7)`.
fn after_number(text: &[u8]) -> Option<&[u8]> {
    let inner = text.strip_prefix(b"(").or(text.strip_prefix(b"#")).unwrap_or(text);
    let (word, rest) = inner.split_at(inner.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
    let rest = if text.starts_with(b"(") { rest.strip_prefix(b")")? } else { rest };
    ((is_digits(word) || is_address(word)) && !rest.starts_with(b".")).then_some(rest)
}

/// The frame with its symbol demangled. A library before it, and an offset, `@plt`, source line or mark
/// after it, all stay.
pub fn demangle_frame(name: &[u8]) -> Vec<u8> {
    in_function(name, |function| {
        let start = function.find_byteset("`!").map_or(0, |at| at + 1);
        let symbol = split_offset(&function[start..]).0;
        let symbol = symbol.split_once_str("@").map_or(symbol, |(symbol, _)| symbol);
        match demangled(symbol).or_else(|| rest_of_rust_demangled(symbol.to_str().ok()?)) {
            Some(plain) => [&function[..start], &plain, &function[start + symbol.len()..]].concat(),
            None => function.to_vec(),
        }
    })
}

/// `None` if the symbol is not mangled.
fn demangled(symbol: &[u8]) -> Option<Vec<u8>> {
    // Mach-O puts one more underscore before every symbol.
    let symbol = if symbol.starts_with(b"__") { &symbol[1..] } else { symbol };
    Some(demangle(symbol)).filter(|plain| plain.as_ref() != symbol).map(Cow::into_owned)
}

/// Finishes a Rust name that a C++ demangler has half decoded: its path is split, but its escapes and hash
/// remain. The name is mangled again and then demangled as Rust. `None` for any other name.
fn rest_of_rust_demangled(symbol: &str) -> Option<Vec<u8>> {
    let is_hash = |digits: &str| digits.len() == 16 && text::number(digits.as_bytes(), 16).is_some();
    let hashed = symbol.rsplit_once("::h").is_some_and(|(_, digits)| is_hash(digits));
    if !hashed && !["$LT$", "$u7b$", "$u20$", "$RF$"].iter().any(|escape| symbol.contains(escape)) {
        return None;
    }
    let is_part = |part: &str| part.starts_with(|first: char| !first.is_ascii_digit());
    let parts = symbol.split("::").map(|part| is_part(part).then(|| format!("{}{part}", part.len())));
    let hash = if hashed { "" } else { "17h0123456789abcdef" };
    demangled(format!("_ZN{}{hash}E", parts.collect::<Option<String>>()?).as_bytes())
}

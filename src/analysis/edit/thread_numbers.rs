//! `--strip thread-numbers`: making the threads of a pool one.

use bstr::ByteSlice;

use super::addresses::is_address;
use crate::folded::Located;
use crate::sys::text::is_digits;

/// Takes out the numbers that stand apart, as in `worker-3`, `java-12/34`, `GC Thread#0`, `thread (0x7F1C)` and
/// `opt_cgu.00`. A name that looks like code stays.
pub fn strip(name: &[u8]) -> Vec<u8> {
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

//! `--strip generics`: taking out type arguments.

use crate::folded::{ends_in_operator, is_word_byte, outside_brackets};

/// Takes out bracketed arguments that follow a name. The brackets in `<T as Trait>::f`, `<module>` and
/// `operator<` are not arguments, and stay.
pub fn strip(name: &[u8]) -> Vec<u8> {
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

//! `--strip generics`: taking out type arguments.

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

/// Whether the bracket that opens `from` holds the type arguments of the name that ends `before`.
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
    let open = text[0];
    let close = if open == b'[' { b']' } else { b'>' };
    let mut depth = 0usize;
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

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

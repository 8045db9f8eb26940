//! The one scanner for the brackets in functions' names, as in `Vec<(u8, u8)>::push(u8)`.

use memchr::memrchr2;

/// All the brackets that C++ and Rust put in a name.
pub const BRACKETS: &[u8] = b"<([{";

/// The positions in `name` that no bracket encloses, which include those of the outermost brackets themselves. Only
/// the kinds in `opening` count. The `>` of an arrow closes nothing.
pub fn outside_brackets(name: &[u8], opening: &[u8]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..name.len()).filter(move |&at| {
        let depth_before = depth;
        let closes = |open| usize::from(opening.contains(&open));
        depth = match name[at] {
            b'<' | b'(' | b'[' | b'{' => depth + usize::from(opening.contains(&name[at])),
            b'>' if !name[..at].ends_with(b"-") => depth.saturating_sub(closes(b'<')),
            b')' => depth.saturating_sub(closes(b'(')),
            b']' => depth.saturating_sub(closes(b'[')),
            b'}' => depth.saturating_sub(closes(b'{')),
            _ => depth,
        };
        depth_before == 0 || depth == 0
    })
}

/// Splits `before(inside)` at the parenthesis that its last byte closes.
#[inline]
pub fn split_closing_group(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut before = text.strip_suffix(b")")?;
    let mut depth = 1usize;
    while depth > 0 {
        let at = memrchr2(b'(', b')', before)?;
        depth = if before[at] == b'(' { depth - 1 } else { depth + 1 };
        before = &before[..at];
    }
    Some((before, &text[before.len() + 1..text.len() - 1]))
}

/// Whether a byte may be part of an identifier.
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Whether `name` ends in the word `operator`, after which a bracket is the operator's own.
pub fn ends_in_operator(name: &[u8]) -> bool {
    name.strip_suffix(b"operator").is_some_and(|scope| !scope.last().copied().is_some_and(is_word_byte))
}

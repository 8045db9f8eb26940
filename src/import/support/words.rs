//! Taking words off the front of a line.

use crate::sys::text;

/// Splits `#12  rest`.
pub fn numbered(line: &[u8]) -> Option<(u64, &[u8])> {
    let (digits, rest) = first_word(line.strip_prefix(b"#")?);
    Some((text::number(digits, 10)?, rest)).filter(|_| !rest.is_empty())
}

/// The text up to the first blank, and what follows the blanks there.
pub fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

/// The decimal number that `text` starts with.
pub fn leading_number(text: &[u8]) -> Option<u64> {
    text::number(&text[..text.iter().take_while(|byte| byte.is_ascii_digit()).count()], 10)
}

pub fn starts_with_any(line: &[u8], openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening.as_bytes()))
}

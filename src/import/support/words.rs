//! Taking a profiler's line apart into words and numbers.

use bstr::ByteSlice;

use crate::error::{Error, Result};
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

/// The text on either side of the last `byte`. Unlike a search for a string, this needs no set-up.
#[inline]
pub fn split_last(text: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    text.iter().rposition(|&other| other == byte).map(|at| (&text[..at], &text[at + 1..]))
}

/// The value of `0x7f12`.
pub fn parse_address(word: &[u8]) -> Option<u64> {
    text::number(word.strip_prefix(b"0x")?, 16)
}

/// Refuses a line whose indent or first blank was turned into a no-break space, as web pages and mail
/// do. It would be taken for a stray line, or for part of a name.
pub fn check_blanks(number: u64, line: &[u8]) -> Result<()> {
    const OPENING: usize = 8;
    if line.is_ascii() {
        return Ok(());
    }
    let text = line.trim_ascii_start();
    let opening = &text[..text.len().min(OPENING)];
    if opening.starts_with(b"\"") || !opening.contains_str("\u{a0}") {
        return Ok(());
    }
    Err(no_break_spaces(number, line))
}

/// The error for a line that has no-break spaces in place of blanks.
pub fn no_break_spaces(number: u64, line: &[u8]) -> Error {
    let error = Error::new("this line has no-break spaces, as text copied from a web page does");
    error.at_line(number).excerpt(line).hint(r"make them blanks with sed 's/\xc2\xa0/ /g'")
}

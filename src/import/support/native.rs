//! Frames of debuggers and tracers: one spelling for a function, and the other parts of their lines.

use bstr::ByteSlice;

use super::names::without_arguments;
use crate::error::{Error, Result};
use crate::folded::{BRACKETS, is_word_byte, outside_brackets};
use crate::model::Source;
use crate::sys::text;

/// The text on either side of the last `byte`. Unlike a search for a string, this needs no set-up.
#[inline]
pub fn split_last(text: &[u8], byte: u8) -> Option<(&[u8], &[u8])> {
    text.iter().rposition(|&other| other == byte).map(|at| (&text[..at], &text[at + 1..]))
}

/// Reads `file:line`. Line 0 stands for none.
pub fn source(place: &[u8]) -> Option<Source<'_>> {
    let digits = place.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (file, line) = place.split_at(place.len() - digits);
    let source = Source::new(file.strip_suffix(b":")?, text::number(line, 10)?);
    (!source.file.is_empty() && source.line > 0).then_some(source)
}

/// Reads `file:line:column`, where the column may be missing.
pub fn source_and_column(place: &[u8]) -> Option<Source<'_>> {
    let split = |place| {
        let (file, digits) = split_last(place, b':')?;
        Some(Source::new(file, text::number(digits, 10)?))
    };
    let last = split(place)?;
    Some(split(last.file).unwrap_or(last))
}

/// The value of `0x7f12`.
pub fn address(word: &[u8]) -> Option<u64> {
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

/// A symbol without what only a symbol table adds: version, clone note, arguments and return type.
pub fn function(symbol: &[u8]) -> &[u8] {
    let symbol = without_version(symbol);
    // Few symbols have a bracket, and the search for one byte is much quicker to start.
    let clone_note = symbol.find_byte(b'[').and_then(|_| symbol.find(" [clone ."));
    let symbol = &symbol[..clone_note.unwrap_or(symbol.len())];
    let name = without_arguments(symbol);
    // Only a template's symbol holds its return type. DTrace's module stands before that type.
    let is_typed = name.len() < symbol.len() && name.ends_with(b">") && !name.contains(&b'`');
    if is_typed { without_return_type(name) } else { name }
}

/// `read@@GLIBC_2.2.5` is `read`, while `read@plt` is other code.
fn without_version(symbol: &[u8]) -> &[u8] {
    let Some((name, version)) = symbol.split_once_str("@") else { return symbol };
    let version = version.strip_prefix(b"@").unwrap_or(version);
    let is_version = version.first().is_some_and(u8::is_ascii_uppercase)
        && version.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
    if is_version && !name.is_empty() { name } else { symbol }
}

/// What follows the last blank outside brackets. An operator's own blanks and brackets do not count.
fn without_return_type(name: &[u8]) -> &[u8] {
    let mut start = 0;
    for at in outside_brackets(name, BRACKETS) {
        let opens_word = matches!(name[..at], [] | [.., b' ' | b':']);
        match name[at..].strip_prefix(b"operator") {
            Some(&[next, ..]) if opens_word && !is_word_byte(next) => break,
            // `f() const::Local` is a scope.
            _ if name[at] == b' ' && !name[at..].starts_with(b" const::") => start = at + 1,
            _ => {}
        }
    }
    &name[start..]
}

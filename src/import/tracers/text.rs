//! What the texts of all tracers have in common.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::folded::split_offset;

/// `leaf+12` and `leaf+0xc` are `leaf`.
pub fn without_offset(symbol: &[u8]) -> &[u8] {
    split_offset(symbol).0
}

/// Whether a word without `0x` may be an address. A name or a return type can be made of hexadecimal letters too, so
/// the word must be long and hold a digit.
pub fn may_be_bare_address(word: &[u8]) -> bool {
    word.len() >= 6 && word.iter().any(u8::is_ascii_digit)
}

/// Whether an address lies in the top of a 64-bit address space, which Linux keeps for itself.
pub fn is_kernel_address(address: u64) -> bool {
    address >> 48 == 0xffff
}

/// Whether a line is the terminal's echo of Ctrl-C, or a script's request for it.
pub fn is_about_interrupt(line: &[u8]) -> bool {
    line == b"^C" || line.contains_str("Ctrl-C") || line.contains_str("Ctrl+C")
}

/// Refuses an indented line that ends in a tool's banner, as where a file without a final newline was joined to another.
pub fn check_no_banner_follows(number: u64, line: &[u8]) -> Result<()> {
    let is_indented = line.first().is_some_and(u8::is_ascii_whitespace);
    let is_glued = is_indented && matches!(line.trim_ascii_start(), [b'0'..=b'9' | b'[', ..]);
    if is_glued && line.ends_with(b".") && is_about_interrupt(line) {
        let error = Error::new("this line runs into the start of another output").excerpt(line);
        return Err(error.at_line(number).hint("name the files one by one"));
    }
    Ok(())
}

/// The error for a stack whose value never came.
pub fn stack_without_value(first_line: u64) -> Error {
    Error::new("the stack that starts here has no value after it")
        .at_line(first_line)
        .hint("if the file is cut off, --lenient takes what it holds")
}

//! What the texts of all tracers have in common.

use bstr::ByteSlice;

use crate::error::Error;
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

/// The error for a stack whose value never came.
pub fn stack_without_value(first_line: u64) -> Error {
    Error::new("the stack that starts here has no value after it")
        .at_line(first_line)
        .hint("if the file is cut off, --lenient takes what it holds")
}

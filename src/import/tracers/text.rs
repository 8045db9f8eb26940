//! What the texts of all tracers have in common.

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::io::Skipped;

/// `leaf+12` and `leaf+0xc` are `leaf`.
pub fn without_offset(symbol: &[u8]) -> &[u8] {
    crate::folded::split_offset(symbol).0
}

/// Whether a line is the terminal's echo of Ctrl-C, or a script's request for it.
pub fn is_about_interrupt(line: &[u8]) -> bool {
    line == b"^C" || line.contains_str("Ctrl-C") || line.contains_str("Ctrl+C")
}

/// Refuses a stack, started at this line, whose value never came. If `lenient`, it counts as skipped instead.
pub fn refuse_cut_off(line: u64, lenient: bool, skipped: &mut Skipped) -> Result<()> {
    let error = Error::new("the stack that starts here has no value after it");
    if !lenient {
        return Err(error.at_line(line).hint("if the file is cut off, --lenient takes what it holds"));
    }
    skipped.push(line, || error);
    Ok(())
}

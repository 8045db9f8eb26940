//! The fields that `perf script -F` can put after the frame of a sample on one line.

use bstr::ByteSlice;
use memchr::memchr2_iter;

use crate::sys::text::{self, is_digits};

/// perf pads a physical address to this width, with no blank of its own before it.
const ADDRESS_WIDTH: usize = 16;

/// `text` up to its registers, branches, instruction bytes or IPC, whichever comes first.
pub fn without_labelled(text: &[u8]) -> &[u8] {
    let opens_field = |at: usize| {
        let (start, word) = text[..at].rsplit_once_str(" ").map(|(before, word)| (before.len(), word))?;
        let is_branch = word.starts_with(b"0x") && text[at..].starts_with(b"/0x");
        (is_branch || text[at] == b':' && matches!(word, b"ABI" | b"ilen" | b"insn" | b"IPC"))
            .then_some(start)
    };
    let marks =
        memchr2_iter(b':', b'/', text).filter(|&at| text[at] == b':' || text[at..].starts_with(b"/0x"));
    // No such word is long, and the bound keeps a line of colons from being searched over and over.
    let is_short = |&at: &usize| text[at.saturating_sub(20)..at].contains(&b' ');
    text[..marks.filter(is_short).find_map(opens_field).unwrap_or(text.len())].trim_ascii_end()
}

/// The same, and without the physical address and page sizes, which have no label.
pub fn without_any(text: &[u8]) -> &[u8] {
    let mut text = without_labelled(text);
    while let Some((before, word)) = text.rsplit_once_str(" ") {
        let before = before.trim_ascii_end();
        let is_size = word == b"N/A" || matches!(word, [size @ .., b'K' | b'M' | b'G'] if is_digits(size));
        let is_address = text.len() - before.len() == ADDRESS_WIDTH && text::number(word, 16).is_some();
        if before.is_empty() || !is_size && !is_address {
            break;
        }
        text = before;
    }
    text
}

/// Whether a line holds only such fields, as the one after a call chain does.
pub fn is_whole_line(line: &[u8]) -> bool {
    let is_named_branch = |word: &[u8]| ["/P/", "/M/", "/-/"].iter().any(|mark| word.contains_str(mark));
    let first = line.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default();
    line[0].is_ascii_whitespace() && (is_named_branch(first) || without_any(&[b"x", line].concat()) == b"x")
}

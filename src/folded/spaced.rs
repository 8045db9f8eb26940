//! Folded text with a blank after each `;`, as tracing-flame writes it. The blank is part of the separator.

use super::line::is_skipped;
use crate::error::Result;
use crate::io::{HEAD, Input, lines};

/// Fewer blanks than this may well belong to names.
const ENOUGH_SEPARATORS: usize = 3;
/// How tracing-flame opens a line.
const KNOWN_ROOTS: [&[u8]; 2] = [b"ThreadId(", b"all-threads"];

/// If all the separators in the head of the input have a blank, takes those blanks out of the whole input.
pub fn close_up(input: &mut Input) -> Result<()> {
    if is_spaced(input.peek_lines(HEAD)?.0) { input.rewrite(without_blanks) } else { Ok(()) }
}

/// Whether the blanks after the separators in this head of an input are part of those separators.
pub fn is_spaced(head: &[u8]) -> bool {
    let mut separators = 0;
    let mut has_known_root = false;
    for line in lines(head).filter(|line| !is_skipped(line)) {
        has_known_root |= KNOWN_ROOTS.iter().any(|root| line.starts_with(root));
        for at in memchr::memchr_iter(b';', line) {
            // In `a; 12` the blank is the one before the weight.
            let opens_name = line[at + 1..].strip_prefix(b" ").is_some_and(|rest| !is_weights(rest));
            if !opens_name {
                return false;
            }
            separators += 1;
        }
    }
    has_known_root || separators >= ENOUGH_SEPARATORS
}

fn is_weights(text: &[u8]) -> bool {
    text.iter().all(|byte| byte.is_ascii_digit() || b" \t\r.-".contains(byte))
}

/// Rewrites the whole lines of `text`, or all of it if it `is_last`, and returns their length.
fn without_blanks(text: &[u8], is_last: bool, out: &mut Vec<u8>) -> usize {
    // A line that is too long to wait for is refused later anyway.
    let waits = !is_last && text.len() <= crate::io::MAX_LINE;
    let length = if waits { memchr::memrchr(b'\n', text).map_or(0, |at| at + 1) } else { text.len() };
    for line in text[..length].split_inclusive(|&byte| byte == b'\n') {
        let mut rest = line;
        while let Some(at) = memchr::memchr(b';', rest) {
            out.extend_from_slice(&rest[..=at]);
            rest = &rest[at + 1..];
            rest = rest.strip_prefix(b" ").filter(|name| !is_weights(name.trim_ascii_end())).unwrap_or(rest);
        }
        out.extend_from_slice(rest);
    }
    length
}

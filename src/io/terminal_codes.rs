//! Taking out the escape codes that text picks up on its way through a terminal.

use memchr::memchr_iter;

pub const ESCAPE: u8 = 0x1b;

/// What text that opens with [`ESCAPE`] turns out to be.
enum Code {
    /// A code of this many bytes.
    Whole(usize),
    /// The text ends before it is clear.
    Unfinished,
    /// Not one that we take out.
    Other,
}

/// Recognises what a shell and its tools send to a terminal: colours and modes (`ESC [ … m`), the
/// character set that `tput sgr0` restores, what `clear` prints, and a prompt's `user@host` title.
/// Any other code stays, as part of a name.
fn code_at_start(text: &[u8]) -> Code {
    const LONGEST: usize = 512;
    const BELL: u8 = 7;
    const FIXED: [&[u8]; 3] = [b"\x1b[H\x1b[2J", b"\x1b[3J", b"\x1b(B"];
    match FIXED.iter().find(|code| text.starts_with(code) || code.starts_with(text)) {
        Some(code) if code.len() <= text.len() => return Code::Whole(code.len()),
        Some(_) => return Code::Unfinished,
        None => {}
    }
    for (at, &byte) in text.iter().enumerate().take(LONGEST).skip(1) {
        match (text[1], byte) {
            (b'[' | b']', _) if at == 1 => {}
            (b'[', b'0'..=b'9' | b';' | b':' | b'?') | (b']', b' '..) => {}
            (b'[', b'm' | b'K' | b'h' | b'l') => return Code::Whole(at + 1),
            (b']', BELL) if text[..at].contains(&b'@') => return Code::Whole(at + 1),
            _ => return Code::Other,
        }
    }
    if text.len() < LONGEST { Code::Unfinished } else { Code::Other }
}

/// Whether [`strip`] would take anything out.
pub fn occur_in(text: &[u8]) -> bool {
    memchr_iter(ESCAPE, text).any(|at| matches!(code_at_start(&text[at..]), Code::Whole(_)))
}

/// Appends `text` to `plain` without its codes, and returns how many bytes of `text` that used. Unless
/// `is_last`, it stops before a code that more text might complete.
pub fn strip(text: &[u8], is_last: bool, plain: &mut Vec<u8>) -> usize {
    let mut done = 0;
    let mut end = text.len();
    for at in memchr_iter(ESCAPE, text) {
        match code_at_start(&text[at..]) {
            _ if at < done || at > end => {}
            Code::Whole(len) => {
                plain.extend_from_slice(&text[done..at]);
                done = at + len;
            }
            Code::Unfinished if !is_last => end = at,
            Code::Unfinished | Code::Other => {}
        }
    }
    plain.extend_from_slice(&text[done..end]);
    end
}

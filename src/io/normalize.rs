//! Text as editors, Windows and terminals save it, turned into plain UTF-8 lines once for every format.
//!
//! Each form is recognised in the head of the input, so ordinary files are not copied. Byte order marks
//! and colours can also start late, in files that were joined; [`scrub`] catches those as lines are read.

use std::io::{self, BufRead, Cursor, Read};

use memchr::{memchr, memchr_iter, memchr2_iter, memchr3};

use super::compression::compression_in;
use super::input::{HEAD, Input};
use crate::error::{Error, Result};

#[cfg(feature = "readers")]
use super::utf16::decoded;

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";

impl Input {
    /// The input without UTF-16, byte order marks, colour codes and bare carriage returns.
    pub fn normalized(mut self) -> Result<Self> {
        if let Some(is_big_endian) = utf16_is_big_endian(self.peek(64)?)? {
            self = decoded(self, is_big_endian)?;
        }
        while self.peek(UTF8_BOM.len())? == UTF8_BOM {
            self.consume(UTF8_BOM.len());
        }
        if has_terminal_codes(self.peek(HEAD)?) {
            self = self.rewritten(strip_terminal_codes)?;
        }
        let head = self.peek(HEAD)?;
        if memchr(b'\n', head).is_none() && memchr(b'\r', head.trim_ascii_end()).is_some() {
            self = self.rewritten(returns_to_newlines)?;
        }
        Ok(self)
    }

    /// Passes the rest of the input through `rewrite`.
    pub fn rewrite(&mut self, rewrite: Rewrite) -> Result<()> {
        let empty = Self::new("", io::empty(), self.pace(), self.report());
        *self = std::mem::replace(self, empty).rewritten(rewrite)?;
        Ok(())
    }

    fn rewritten(self, rewrite: Rewrite) -> Result<Self> {
        self.through(|input| Ok(Rewriter { input, rewrite, pending: Vec::new(), ready: Cursor::default() }))
    }
}

/// Whether text that opens like this could be taken for compressed data or UTF-16.
pub fn looks_encoded(head: &[u8]) -> bool {
    compression_in(head).is_some() || matches!(head, [0xfe | 0xff | 0, ..] | [_, 0, ..])
}

#[cfg(not(feature = "readers"))]
fn decoded(_: Input, _: bool) -> Result<Input> {
    Err(Error::missing_feature("UTF-16 text", "readers"))
}

/// `None` unless this is UTF-16: by its byte order mark, or else by ASCII with a zero in every other byte.
fn utf16_is_big_endian(head: &[u8]) -> Result<Option<bool>> {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    Ok(match *head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(Error::new("this is UTF-32 text; convert it with `iconv -f UTF-32 -t UTF-8`"));
        }
        [0xff, 0xfe, ..] => Some(false),
        [0xfe, 0xff, ..] => Some(true),
        [a, 0, b, 0, c, 0, ..] if [a, b, c].iter().all(is_text) => Some(false),
        [0, a, 0, b, 0, c, ..] if [a, b, c].iter().all(is_text) => Some(true),
        _ => None,
    })
}

/// Appends the rewritten form of a prefix of `text` to `rewritten`, and returns the prefix's length.
/// What it leaves comes again with more behind it, unless `is_last`.
type Rewrite = fn(text: &[u8], is_last: bool, rewritten: &mut Vec<u8>) -> usize;

/// An input, seen through a [`Rewrite`].
struct Rewriter {
    input: Input,
    rewrite: Rewrite,
    /// Read, and not yet rewritten.
    pending: Vec<u8>,
    /// Rewritten, and not yet handed on.
    ready: Cursor<Vec<u8>>,
}

impl Read for Rewriter {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            let chunk = self.input.fill_buf()?;
            let got = chunk.len();
            self.pending.extend_from_slice(chunk);
            self.input.consume(got);
            self.ready.set_position(0);
            self.ready.get_mut().clear();
            let used = (self.rewrite)(&self.pending, got == 0, self.ready.get_mut());
            self.pending.drain(..used);
            if got == 0 {
                break;
            }
        }
        self.ready.read(into)
    }
}

fn returns_to_newlines(text: &[u8], _is_last: bool, rewritten: &mut Vec<u8>) -> usize {
    rewritten.extend(text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }));
    text.len()
}

/// True only if `text` has no zero byte and nothing for [`scrub`] to take out. It takes one quick pass.
#[inline]
pub(super) fn is_surely_clean(text: &[u8]) -> bool {
    surely_clean_len(text) == text.len()
}

/// The length of the longest start of `text` that [`is_surely_clean`].
#[inline]
pub(super) fn surely_clean_len(text: &[u8]) -> usize {
    memchr3(ESCAPE, UTF8_BOM[0], 0, text).unwrap_or(text.len())
}

/// A copy of whole lines without colour codes and without byte order marks at their starts, or `None`
/// if they have neither.
#[inline]
pub(super) fn scrub(text: &[u8]) -> Option<Vec<u8>> {
    let is_mark = |at: usize| text[at..].starts_with(UTF8_BOM) && (at == 0 || text[at - 1] == b'\n');
    memchr2_iter(ESCAPE, UTF8_BOM[0], text).find(|&at| text[at] == ESCAPE || is_mark(at))?;
    let mut plain = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        strip_terminal_codes(line.strip_prefix(UTF8_BOM).unwrap_or(line), true, &mut plain);
    }
    Some(plain)
}

/// Opens the codes that text picks up on its way through a terminal.
const ESCAPE: u8 = 0x1b;

/// What text that opens with [`ESCAPE`] turns out to be.
enum TerminalCode {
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
fn code_at_start(text: &[u8]) -> TerminalCode {
    const LONGEST: usize = 512;
    const BELL: u8 = 7;
    const FIXED: [&[u8]; 3] = [b"\x1b[H\x1b[2J", b"\x1b[3J", b"\x1b(B"];
    match FIXED.iter().find(|code| text.starts_with(code) || code.starts_with(text)) {
        Some(code) if code.len() <= text.len() => return TerminalCode::Whole(code.len()),
        Some(_) => return TerminalCode::Unfinished,
        None => {}
    }
    for (at, &byte) in text.iter().enumerate().take(LONGEST).skip(1) {
        match (text[1], byte) {
            (b'[' | b']', _) if at == 1 => {}
            (b'[', b'0'..=b'9' | b';' | b':' | b'?') | (b']', b' '..) => {}
            (b'[', b'm' | b'K' | b'h' | b'l') => return TerminalCode::Whole(at + 1),
            (b']', BELL) if text[..at].contains(&b'@') => return TerminalCode::Whole(at + 1),
            _ => return TerminalCode::Other,
        }
    }
    if text.len() < LONGEST { TerminalCode::Unfinished } else { TerminalCode::Other }
}

/// Whether [`strip_terminal_codes`] would take anything out.
fn has_terminal_codes(text: &[u8]) -> bool {
    memchr_iter(ESCAPE, text).any(|at| matches!(code_at_start(&text[at..]), TerminalCode::Whole(_)))
}

/// Appends `text` to `plain` without its codes, and returns how many bytes of `text` that used. Unless
/// `is_last`, it stops before a code that more text might complete.
fn strip_terminal_codes(text: &[u8], is_last: bool, plain: &mut Vec<u8>) -> usize {
    let mut done = 0;
    let mut end = text.len();
    for at in memchr_iter(ESCAPE, text) {
        match code_at_start(&text[at..]) {
            _ if at < done || at > end => {}
            TerminalCode::Whole(len) => {
                plain.extend_from_slice(&text[done..at]);
                done = at + len;
            }
            TerminalCode::Unfinished if !is_last => end = at,
            TerminalCode::Unfinished | TerminalCode::Other => {}
        }
    }
    plain.extend_from_slice(&text[done..end]);
    end
}

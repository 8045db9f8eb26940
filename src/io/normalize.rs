//! Text as editors, Windows and terminals save it, turned into plain UTF-8 lines once for every format.
//!
//! Each form is recognised in the head of the input, so ordinary files are not copied. Marks and
//! colours can also start late, in files that were joined; [`scrub`] catches those as lines are read.

use std::io::{self, BufRead, Cursor, Read};

use memchr::{memchr, memchr_iter, memchr2_iter};

use super::{HEAD, Input};
use crate::error::{Error, Result};

const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const ESCAPE: u8 = 0x1b;

impl Input {
    /// The input without UTF-16, byte order marks, colour codes and bare carriage returns.
    pub fn normalized(mut self) -> Result<Self> {
        match self.peek(64)? {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err(Error::new("this is UTF-32 text; convert it with `iconv -f UTF-32 -t UTF-8`"));
            }
            [0xff, 0xfe, ..] => self = self.recoded(utf16::<false>)?,
            [0xfe, 0xff, ..] => self = self.recoded(utf16::<true>)?,
            head if is_ascii_in_utf16(head, 0) => self = self.recoded(utf16::<false>)?,
            head if is_ascii_in_utf16(head, 1) => self = self.recoded(utf16::<true>)?,
            _ => {}
        }
        while self.peek(UTF8_BOM.len())? == UTF8_BOM {
            self.consume(UTF8_BOM.len());
        }
        let head = self.peek(HEAD)?;
        if memchr_iter(ESCAPE, head).any(|at| matches!(colour_code(&head[at..]), Code::Whole(_))) {
            self = self.recoded(without_colour)?;
        }
        let head = self.peek(HEAD)?;
        if memchr(b'\n', head).is_none() && memchr(b'\r', head.trim_ascii_end()).is_some() {
            self = self.recoded(returns_to_newlines)?;
        }
        Ok(self)
    }

    fn recoded(self, recode: Recode) -> Result<Self> {
        self.through(|input| Ok(Recoder { input, recode, pending: Vec::new(), ready: Cursor::default() }))
    }
}

/// UTF-16 without a mark: every other byte is zero, and those between are ordinary text.
fn is_ascii_in_utf16(head: &[u8], low: usize) -> bool {
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    head.len() >= 6 && head.chunks_exact(2).take(4).all(|unit| is_text(unit[low]) && unit[1 - low] == 0)
}

/// Appends the recoded form of a prefix of `from` to `to`, and returns the prefix's length.
/// What it leaves comes again with more behind it; with `last` set, there is no more.
type Recode = fn(from: &[u8], last: bool, to: &mut Vec<u8>) -> Result<usize>;

struct Recoder {
    input: Input,
    recode: Recode,
    pending: Vec<u8>,
    ready: Cursor<Vec<u8>>,
}

impl Read for Recoder {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() {
            let chunk = self.input.fill_buf()?;
            let got = chunk.len();
            self.pending.extend_from_slice(chunk);
            self.input.consume(got);
            self.ready.set_position(0);
            self.ready.get_mut().clear();
            let used = (self.recode)(&self.pending, got == 0, self.ready.get_mut())?;
            self.pending.drain(..used);
            if got == 0 {
                break;
            }
        }
        self.ready.read(into)
    }
}

fn utf16<const BIG_ENDIAN: bool>(from: &[u8], last: bool, to: &mut Vec<u8>) -> Result<usize> {
    let unit =
        |pair: &[u8; 2]| if BIG_ENDIAN { u16::from_be_bytes(*pair) } else { u16::from_le_bytes(*pair) };
    let (mut pairs, odd) = from.as_chunks::<2>();
    if let Some((end, rest)) = pairs.split_last()
        && (0xd800..0xdc00).contains(&unit(end))
    {
        pairs = rest;
    }
    if last && (!odd.is_empty() || 2 * pairs.len() < from.len()) {
        return Err(Error::new("the UTF-16 text is cut off in the middle of a character"));
    }
    for character in char::decode_utf16(pairs.iter().map(unit)) {
        let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
        to.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Ok(2 * pairs.len())
}

/// Whole lines without colour codes and without byte order marks at their starts, if they have any.
#[inline]
pub(super) fn scrub(text: &[u8]) -> Option<Vec<u8>> {
    let is_mark =
        |text: &[u8], at: usize| text[at..].starts_with(UTF8_BOM) && (at == 0 || text[at - 1] == b'\n');
    memchr2_iter(ESCAPE, UTF8_BOM[0], text).find(|&at| text[at] == ESCAPE || is_mark(text, at))?;
    let mut plain = Vec::with_capacity(text.len());
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        without_colour(line.strip_prefix(UTF8_BOM).unwrap_or(line), true, &mut plain).ok()?;
    }
    Some(plain)
}

enum Code {
    Whole(usize),
    Unfinished,
    None,
}

/// Recognises what a shell and its tools send to a terminal: colours and modes (`ESC [ … m`), the
/// character set that `tput sgr0` restores, what `clear` prints, and a prompt's `user@host` title.
/// Any other code stays, as part of a name.
fn colour_code(text: &[u8]) -> Code {
    const LONGEST: usize = 512;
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
            (b']', 7) if text[..at].contains(&b'@') => return Code::Whole(at + 1),
            _ => return Code::None,
        }
    }
    if text.len() < LONGEST { Code::Unfinished } else { Code::None }
}

fn without_colour(from: &[u8], last: bool, to: &mut Vec<u8>) -> Result<usize> {
    let (mut kept, mut end) = (0, from.len());
    for at in memchr_iter(ESCAPE, from) {
        match colour_code(&from[at..]) {
            _ if at < kept || at > end => {}
            Code::Whole(len) => {
                to.extend_from_slice(&from[kept..at]);
                kept = at + len;
            }
            Code::Unfinished if !last => end = at,
            Code::Unfinished | Code::None => {}
        }
    }
    to.extend_from_slice(&from[kept..end]);
    Ok(end)
}

fn returns_to_newlines(from: &[u8], _: bool, to: &mut Vec<u8>) -> Result<usize> {
    to.extend(from.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }));
    Ok(from.len())
}

//! Splitting text into lines, from memory or one at a time from a reader.

use std::io::BufRead;

use bstr::ByteSlice;
use memchr::memchr;

use super::input::Input;
use super::normalize::{scrub, surely_clean_len};
use crate::error::{Error, Result};

/// The longest line, or sample of several lines, that is read.
pub const MAX_LINE: usize = 64 << 20;

/// The error for a line, or whatever `what` names, that is longer than [`MAX_LINE`].
pub fn too_long(what: &str) -> Error {
    Error::new(format!("a {what} is longer than the limit of 64 MiB"))
}

/// Stands for a line that has a hole. It holds only a form feed, so it is empty once its blanks are trimmed, yet a
/// parser that cares can tell it from a line that was empty.
pub const LOST_LINE: &[u8] = b"\x0c\n";

/// Whether `text` has a hole: a stretch of zero bytes, which a crash leaves in place of text that never reached the
/// disk. A hole swallows line ends, so the text around it reads as one line, often a valid one.
#[inline]
pub(super) fn has_hole(text: &[u8]) -> bool {
    /// No profiler prints so many in a row.
    const ZEROS: [u8; 16] = [0; 16];
    // The search for one byte is much quicker to start, and nearly always settles it.
    text.len() >= ZEROS.len() && text.find_byte(0).is_some() && text.contains_str(ZEROS)
}

/// The first line without its line end and trailing blanks, and the text after it.
#[inline]
pub fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let (line, rest) = text.split_at(memchr(b'\n', text).map_or(text.len(), |at| at + 1));
    (line.trim_ascii_end(), rest)
}

/// The lines of `text`, without their line ends and trailing blanks.
pub fn lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || {
        let end = memchr(b'\n', text).map_or(text.len(), |at| at + 1);
        let line = text.split_off(..end).filter(|line| !line.is_empty())?;
        Some(line.trim_ascii_end())
    })
}

/// Reads numbered lines, for formats that must be read in order.
pub struct Lines<R> {
    reader: R,
    /// The current line, where it did not lie whole in the reader's buffer.
    joined: Vec<u8>,
    /// The length of the current line, if it is lent from the reader's buffer and so not yet consumed.
    borrowed: usize,
    /// How many bytes after the current line are in the reader's buffer, and known to need no scrubbing.
    clean: usize,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, joined: Vec::new(), borrowed: 0, clean: 0, number: 0 }
    }

    /// The reader, at the start of the next line.
    pub fn rest(&mut self) -> &mut R {
        self.reader.consume(std::mem::take(&mut self.borrowed));
        self.clean = 0;
        &mut self.reader
    }

    /// The next line's number and its text, without line end and trailing blanks.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        self.reader.consume(std::mem::take(&mut self.borrowed));
        self.number += 1;
        if self.clean > 0
            && let Some(newline) = memchr(b'\n', &self.reader.fill_buf()?[..self.clean])
        {
            self.borrowed = newline + 1;
            self.clean -= self.borrowed;
            return Ok(Some((self.number, self.reader.fill_buf()?[..newline].trim_ascii_end())));
        }
        self.unchecked_line()
    }

    /// The next line, which may need scrubbing or joining.
    fn unchecked_line(&mut self) -> Result<Option<(u64, &[u8])>> {
        /// How far ahead the buffer is checked at once.
        const LOOK_AHEAD: usize = 4096;
        self.joined.clear();
        self.clean = 0;
        loop {
            let chunk = self.reader.fill_buf()?;
            let newline = memchr(b'\n', chunk);
            let len = newline.map_or(chunk.len(), |at| at + 1);
            if self.joined.len() + len > MAX_LINE {
                return Err(too_long("line").at_line(self.number));
            }
            if newline.is_some() && self.joined.is_empty() && scrub(&chunk[..len]).is_none() {
                self.borrowed = len;
                self.clean = surely_clean_len(&chunk[len..chunk.len().min(len + LOOK_AHEAD)]);
                return Ok(Some((self.number, self.reader.fill_buf()?[..len].trim_ascii_end())));
            }
            self.joined.extend_from_slice(&chunk[..len]);
            self.reader.consume(len);
            if newline.is_some() || len == 0 {
                if let Some(plain) = scrub(&self.joined) {
                    self.joined = plain;
                }
                return Ok((!self.joined.is_empty()).then(|| (self.number, self.joined.trim_ascii_end())));
            }
        }
    }
}

impl Input {
    /// The lines that are not empty, of a list such as one of patterns or of file names.
    pub fn into_list(self) -> Result<Vec<Vec<u8>>> {
        let name = self.name().to_owned();
        let read = || {
            let mut lines = Lines::new(self.normalized()?);
            let mut list = Vec::new();
            while let Some((_, line)) = lines.next_line()? {
                list.extend((!line.is_empty()).then(|| line.to_vec()));
            }
            Ok(list)
        };
        read().map_err(|error: Error| error.in_file(&name))
    }
}

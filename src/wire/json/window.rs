//! The part of a JSON text that is in memory, where it lies in the input, and the limits on it.

use std::fmt::Display;
use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use crate::error::{Error, Result};
use crate::io::MAX_LINE;

/// The limit applies to the text, and again to what is made of it in memory.
const MAX_WHOLE: u64 = crate::io::MAX_WHOLE as u64;
const TOO_BIG: &str = "the profile is held whole, and this one is over the limit of 1 GiB";

/// How far the text may go on from here.
#[derive(Clone, Copy)]
pub enum Limit {
    None,
    /// One line or sample of a format that streams.
    Record,
    /// A profile that is held whole.
    Whole,
}

pub struct JsonWindow<'a> {
    source: &'a mut dyn Read,
    /// What messages call the format.
    format: &'static str,
    /// Read from the source but not yet consumed: `buffer[at..end]`.
    buffer: Vec<u8>,
    at: usize,
    end: usize,
    /// How many bytes have left the buffer.
    dropped: u64,
    /// How many newlines the input has before `buffer[counted]`.
    newlines: u64,
    /// The offset in the input just past the last of those newlines.
    line_start: u64,
    /// How much of the buffer has been searched for newlines.
    counted: usize,
    limit: Limit,
    /// The offset from which `limit` counts.
    limit_start: u64,
    /// The bytes that [`JsonWindow::charge`] has counted since then.
    held: u64,
    is_cut_off: bool,
}

impl<'a> JsonWindow<'a> {
    pub fn new(source: &'a mut dyn Read, format: &'static str) -> Self {
        Self {
            source,
            format,
            buffer: vec![0; 16 << 10],
            at: 0,
            end: 0,
            dropped: 0,
            newlines: 0,
            line_start: 0,
            counted: 0,
            limit: Limit::None,
            limit_start: 0,
            held: 0,
            is_cut_off: false,
        }
    }

    /// What is in memory and not yet consumed.
    #[inline(always)]
    pub fn rest(&self) -> &[u8] {
        &self.buffer[self.at..self.end]
    }

    /// Consumes bytes of [`JsonWindow::rest`], and returns them.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> &[u8] {
        self.at += len;
        &self.buffer[self.at - len..self.at]
    }

    #[inline]
    pub fn skip(&mut self, len: usize) {
        self.at += len;
    }

    /// Makes [`JsonWindow::rest`] longer; false at the end of the input.
    #[cold]
    pub fn extend(&mut self) -> Result<bool> {
        /// Small inputs touch little memory, and large ones need few reads.
        const FULL_SIZE: usize = 128 << 10;
        self.check_limits()?;
        let was_full = self.end == self.buffer.len();
        if self.at > 0 {
            self.count_lines();
            self.buffer.copy_within(self.at..self.end, 0);
            self.dropped += self.at as u64;
            self.end -= self.at;
            self.at = 0;
            self.counted = 0;
        }
        if was_full && (self.buffer.len() < FULL_SIZE || self.end > self.buffer.len() / 2) {
            self.buffer.resize((2 * self.buffer.len()).min(MAX_LINE + FULL_SIZE), 0);
        }
        let got = self.source.read(&mut self.buffer[self.end..])?;
        self.end += got;
        Ok(got > 0)
    }

    /// Makes [`JsonWindow::rest`] longer, where the text must go on.
    pub fn demand_more(&mut self) -> Result<()> {
        if self.extend()? {
            return Ok(());
        }
        self.at = self.end;
        self.is_cut_off = true;
        let error = Error::new(format!("the {} is cut off after {} bytes", self.format, self.offset()));
        Err(error.at_line(self.line()))
    }

    /// Whether the text ended where it could not.
    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    /// Starts a stretch of text with a limit of its own.
    #[inline]
    pub fn limit(&mut self, limit: Limit) {
        self.limit = limit;
        self.limit_start = self.offset();
        self.held = 0;
    }

    fn check_limits(&mut self) -> Result<()> {
        let length = self.offset() - self.limit_start;
        let cause = match self.limit {
            _ if self.end - self.at > MAX_LINE => "a string or line is longer than the limit of 64 MiB",
            Limit::Record if length > MAX_LINE as u64 => {
                "a line or sample is longer than the limit of 64 MiB"
            }
            Limit::Whole if length > MAX_WHOLE => TOO_BIG,
            _ => return Ok(()),
        };
        Err(self.fault(cause))
    }

    /// Counts memory that grows with the input against the limit of a profile held whole.
    #[inline]
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes as u64;
        if self.held > MAX_WHOLE { Err(self.fault(TOO_BIG)) } else { Ok(()) }
    }

    /// Pushes onto a list that grows with the input, within the limit of a profile held whole.
    #[inline(always)]
    pub fn hold<T>(&mut self, list: &mut Vec<T>, item: T) -> Result<()> {
        self.charge(size_of::<T>())?;
        if list.len() == list.capacity() {
            crate::sys::allocator::try_reserve(list, 1)
                .map_err(|_| self.misfit("there is not enough memory to hold it whole"))?;
        }
        list.push(item);
        Ok(())
    }

    /// How many bytes have been consumed.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.dropped + self.at as u64
    }

    fn count_lines(&mut self) {
        let fresh = &self.buffer[self.counted..self.at];
        if let Some(last) = memrchr(b'\n', fresh) {
            self.line_start = self.dropped + (self.counted + last + 1) as u64;
            self.newlines += memchr_iter(b'\n', fresh).count() as u64;
        }
        self.counted = self.at;
    }

    /// The number of the current line, from 1.
    pub fn line(&mut self) -> u64 {
        self.count_lines();
        self.newlines + 1
    }

    /// An error at the current place.
    #[cold]
    pub fn fault(&mut self, cause: impl Display) -> Error {
        const AROUND: usize = 40;
        let line = self.line();
        let column = self.offset() - self.line_start;
        let start = self.at.saturating_sub(column.min(AROUND as u64) as usize);
        let ahead = &self.rest()[..self.rest().len().min(AROUND)];
        let end = self.at + memchr(b'\n', ahead).unwrap_or(ahead.len());
        Error::new(format!("bad {} at column {}: {cause}", self.format, column + 1))
            .at_line(line)
            .excerpt(self.buffer[start..end].trim_ascii())
    }

    /// An error in how the parts of a profile fit together, which has no one place in the text.
    #[cold]
    pub fn misfit(&self, cause: impl Display) -> Error {
        Error::new(format!("bad {}: {cause}", self.format))
    }
}

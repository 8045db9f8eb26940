//! Blocks of a regular file. Each thread reads its own, so copying from the kernel runs in parallel too.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::{memchr, memchr_iter};

use super::blocks::{Block, Blocks, Cut, may_cut_between};
use super::buffer::Buffer;
use super::input::Input;
use super::lines::MAX_LINE;
use super::report::Report;
use super::source::RegularFile;
use crate::error::Result;

/// How far past a span the first read goes, in the hope that the span's last record ends there.
const OVERREAD: usize = 8 << 10;

/// A file as spans of equal size, each of which makes one block. A record belongs to the span that holds the
/// newline before it (for [`Cut::Between`], the newline before the line before it). So two threads find the
/// same boundary between their blocks, each from its own reads.
pub struct FileBlocks<'a> {
    report: &'a Report,
    span_len: usize,
    file: &'a RegularFile,
    /// The offset of the first span.
    base: u64,
    cut: Cut<'a>,
    next_number: AtomicU64,
}

impl<'a> FileBlocks<'a> {
    /// `None` unless the rest of `input` lies in a regular file.
    pub fn new(input: &'a Input, cut: Cut<'a>) -> Option<Self> {
        let (file, base) = input.as_file()?;
        let span_len = input.pace().block_size;
        Some(Self { report: input.report(), span_len, file, base, cut, next_number: AtomicU64::new(0) })
    }

    fn read(&self, number: u64, buffer: &mut Buffer) -> Result<Block> {
        let span_len = self.span_len;
        let offset = self.base + number * span_len as u64;
        let mut window = FileWindow { file: self.file, offset, buffer, len: 0, ended: false, cut: self.cut };
        window.extend(span_len + OVERREAD)?;
        let span_end = window.len.min(span_len);
        self.report.bytes_read(span_end);
        let is_last = window.ended && window.len <= span_len;
        let start = if number == 0 { Some(0) } else { window.record_start(0..span_len)? };
        let Some(start) = start else { return Ok(Block { range: 0..0, is_last }) };
        let end = window.record_start(span_end..usize::MAX).map_err(|error| {
            let lines_before = memchr_iter(b'\n', &window.buffer[start..span_end.max(start)]).count();
            error.at_line(1 + lines_before as u64)
        })?;
        Ok(Block { range: start..end.unwrap_or(window.len), is_last })
    }
}

impl Blocks for FileBlocks<'_> {
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>) {
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        (number, self.read(number, buffer))
    }
}

/// The file from `offset` on, read as far as it is needed.
struct FileWindow<'a> {
    file: &'a RegularFile,
    offset: u64,
    buffer: &'a mut Buffer,
    /// How much of `buffer` has been read into.
    len: usize,
    ended: bool,
    cut: Cut<'a>,
}

impl FileWindow<'_> {
    /// Reads until the window is `goal` bytes long, or the file ends.
    fn extend(&mut self, goal: usize) -> Result<()> {
        self.buffer.make_room(goal, self.len);
        while self.len < goal && !self.ended {
            let got = self.file.read_at(&mut self.buffer[self.len..goal], self.offset + self.len as u64)?;
            self.len += got;
            self.ended = got == 0;
        }
        Ok(())
    }

    /// The position after the first newline in `within`, reading on if need be, but to no more than
    /// [`MAX_LINE`] bytes past `origin`.
    fn after_newline(&mut self, mut within: Range<usize>, origin: usize) -> Result<Option<usize>> {
        loop {
            let end = within.end.min(self.len);
            if let Some(at) = memchr(b'\n', &self.buffer[within.start.min(end)..end]) {
                return Ok(Some(within.start + at + 1));
            }
            if self.ended || end == within.end {
                return Ok(None);
            }
            if self.len - origin >= MAX_LINE {
                return Err(self.cut.too_long());
            }
            within.start = end;
            self.extend(origin + (2 * (self.len - origin)).clamp(OVERREAD, MAX_LINE))?;
        }
    }

    /// The start of the first record that belongs to `span`, if any does.
    fn record_start(&mut self, span: Range<usize>) -> Result<Option<usize>> {
        let origin = span.start;
        let Some(mut previous) = self.after_newline(span.clone(), origin)? else { return Ok(None) };
        let Cut::Between(starts_record) = self.cut else { return Ok(Some(previous)) };
        let Some(mut start) = self.after_newline(previous..usize::MAX, origin)? else { return Ok(None) };
        while previous <= span.end {
            let Some(end) = self.after_newline(start..usize::MAX, origin)? else { break };
            if may_cut_between(starts_record, &self.buffer[previous..start], &self.buffer[start..end]) {
                return Ok(Some(start));
            }
            previous = start;
            start = end;
        }
        Ok(None)
    }
}

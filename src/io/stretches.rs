//! Blocks of a regular file. Each thread reads its own, so copying from the kernel runs in parallel too.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};

use memchr::{memchr, memchr_iter};

use super::blocks::{Block, Blocks, Cut};
use super::buffer::Buffer;
use super::{Input, MAX_LINE, Report};
use crate::error::Result;

/// Read past a stretch in the same call, in the hope that its last record ends there.
const SLACK: usize = 8 << 10;

/// A file as stretches of equal size. A record belongs to the stretch that holds the newline
/// before it (for [`Cut::Between`], before the line before it), so neighbours agree without talking.
pub struct Stretches<'a> {
    report: &'a Report,
    size: usize,
    file: &'a File,
    base: u64,
    cut: Cut<'a>,
    next: AtomicU64,
}

impl<'a> Stretches<'a> {
    pub fn new(input: &'a Input, cut: Cut<'a>) -> Option<Self> {
        let (file, base) = input.as_file()?;
        Some(Self {
            report: input.report(),
            size: input.pace().block_size,
            file,
            base,
            cut,
            next: AtomicU64::new(0),
        })
    }

    fn read(&self, number: u64, buffer: &mut Buffer) -> Result<Block> {
        let size = self.size;
        let offset = self.base + number * size as u64;
        let mut window = Window { file: self.file, offset, buffer, len: 0, ended: false, cut: self.cut };
        window.extend(size + SLACK)?;
        self.report.bytes_read(window.len.min(size));
        let last = window.ended && window.len <= size;
        let start = if number == 0 { Some(0) } else { window.record_start(0..size)? };
        let Some(start) = start else { return Ok(Block { range: 0..0, last }) };
        let end = window.record_start(size.min(window.len)..usize::MAX).map_err(|error| {
            error.at_line(
                1 + memchr_iter(b'\n', &window.buffer[start..window.len.min(size).max(start)]).count() as u64,
            )
        })?;
        Ok(Block { range: start..end.unwrap_or(window.len), last })
    }
}

impl Blocks for Stretches<'_> {
    fn next(&self, buffer: &mut Buffer) -> (u64, Result<Block>) {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        (number, self.read(number, buffer))
    }
}

/// The file from `offset` on, read as far as it is needed.
struct Window<'a> {
    file: &'a File,
    offset: u64,
    buffer: &'a mut Buffer,
    len: usize,
    ended: bool,
    cut: Cut<'a>,
}

impl Window<'_> {
    fn extend(&mut self, goal: usize) -> Result<()> {
        self.buffer.make_room(goal, self.len);
        while self.len < goal && !self.ended {
            let got = self.file.read_at(&mut self.buffer[self.len..goal], self.offset + self.len as u64)?;
            self.len += got;
            self.ended = got == 0;
        }
        Ok(())
    }

    /// The position after the first newline in `within`, reading on if need be.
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
                return Err(self.cut.overrun());
            }
            within.start = end;
            self.extend(origin + (2 * (self.len - origin)).clamp(SLACK, MAX_LINE))?;
        }
    }

    /// The start of the first record that a newline in `owned` stands for.
    fn record_start(&mut self, owned: Range<usize>) -> Result<Option<usize>> {
        let origin = owned.start;
        let Some(mut previous) = self.after_newline(owned.clone(), origin)? else { return Ok(None) };
        let Cut::Between(starts_record) = self.cut else { return Ok(Some(previous)) };
        let Some(mut start) = self.after_newline(previous..usize::MAX, origin)? else { return Ok(None) };
        while previous <= owned.end {
            let Some(end) = self.after_newline(start..usize::MAX, origin)? else { break };
            let line = |range: Range<usize>| self.buffer[range].trim_ascii_end();
            if starts_record(line(previous..start), line(start..end)) {
                return Ok(Some(start));
            }
            (previous, start) = (start, end);
        }
        Ok(None)
    }
}

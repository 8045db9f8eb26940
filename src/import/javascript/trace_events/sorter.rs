//! Sorts any number of spans in bounded memory, by way of a temporary file.
//!
//! A span may be written after all that it encloses, so none can be placed before the last has been read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::event::Time;
use crate::error::{Error, Result};

/// How many spans are sorted in memory: 16 MiB.
const RUN_LENGTH: usize = 512 << 10;
/// How many spans of a run are read back at a time.
const BLOCK_LENGTH: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: Time,
    pub end: Time,
    /// Orders spans with the same times: of two pairs of events, the inner has the higher. A complete event has 0.
    pub depth: u64,
    /// The indexes of its track and its frame.
    pub track: u32,
    pub frame: u32,
}

/// A span in the temporary file.
type StoredSpan = [u64; 4];

impl Span {
    /// Thread by thread, and each span before those that it encloses.
    #[inline]
    pub fn rank(&self) -> (u32, Time, Reverse<Time>, u64) {
        (self.track, self.start, Reverse(self.end), self.depth)
    }

    fn stored(&self) -> StoredSpan {
        let indexes = u64::from(self.track) << 32 | u64::from(self.frame);
        [self.start.cast_unsigned(), self.end.cast_unsigned(), self.depth, indexes]
    }

    fn restored([start, end, depth, indexes]: StoredSpan) -> Self {
        let (track, frame) = ((indexes >> 32) as u32, indexes as u32);
        Self { start: start.cast_signed(), end: end.cast_signed(), depth, track, frame }
    }
}

pub struct Sorter {
    run_length: usize,
    spans: Vec<Span>,
    /// Sorted runs, end to end.
    file: Option<File>,
    /// Where each is in the file, counted in spans.
    runs: Vec<Range<u64>>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self { run_length: RUN_LENGTH, spans: Vec::new(), file: None, runs: Vec::new() }
    }
}

impl Sorter {
    #[inline]
    pub fn push(&mut self, span: Span) -> Result<()> {
        if self.spans.len() == self.run_length {
            self.write_run().map_err(temporary_file_error)?;
        }
        self.spans.push(span);
        Ok(())
    }

    fn write_run(&mut self) -> io::Result<()> {
        self.spans.sort_by_key(Span::rank);
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let file = self.file.insert(file);
        for block in self.spans.chunks(BLOCK_LENGTH) {
            file.write_all(bytemuck::cast_slice(&Vec::from_iter(block.iter().map(Span::stored))))?;
        }
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.spans.len() as u64);
        self.spans.clear();
        Ok(())
    }

    /// Calls `each` with the spans by rank. Those of one rank stay in the order in which they were pushed.
    pub fn drain(mut self, mut each: impl FnMut(Span) -> Result<()>) -> Result<()> {
        if self.file.is_some() {
            self.write_run().map_err(temporary_file_error)?;
        }
        let Some(mut file) = self.file else {
            self.spans.sort_by_key(Span::rank);
            return self.spans.into_iter().try_for_each(each);
        };
        let mut runs: Vec<SortedRun> =
            self.runs.into_iter().map(|unread| SortedRun { unread, block: Vec::new() }).collect();
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.peek(&mut file)?.map(|span| Reverse((span.rank(), index))));
        }
        while let Some(Reverse((_, index))) = heads.pop() {
            let run = &mut runs[index];
            run.block.pop().map(Span::restored).map_or(Ok(()), &mut each)?;
            heads.extend(run.peek(&mut file)?.map(|span| Reverse((span.rank(), index))));
        }
        Ok(())
    }
}

struct SortedRun {
    unread: Range<u64>,
    /// What has been read and not yet used, the next span last.
    block: Vec<StoredSpan>,
}

impl SortedRun {
    #[inline]
    fn peek(&mut self, file: &mut File) -> Result<Option<Span>> {
        if self.block.is_empty() && !self.unread.is_empty() {
            let length = (self.unread.end - self.unread.start).min(BLOCK_LENGTH as u64);
            self.block.resize(length as usize, StoredSpan::default());
            file.seek(SeekFrom::Start(self.unread.start * size_of::<StoredSpan>() as u64))
                .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut self.block)))
                .map_err(temporary_file_error)?;
            self.block.reverse();
            self.unread.start += length;
        }
        Ok(self.block.last().copied().map(Span::restored))
    }
}

fn temporary_file_error(error: io::Error) -> Error {
    Error::new(format!("cannot sort this many spans in a temporary file: {}", Error::from(error).brief()))
        .hint("set TMPDIR to a folder with room for half the size of the trace")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_on_disk_merge_like_a_stable_sort() {
        let span = |frame: u32| {
            let mixed = frame.wrapping_mul(2_654_435_761) >> 8;
            Span { start: (mixed % 50).into(), end: (mixed % 7).into(), depth: 0, track: mixed % 3, frame }
        };
        let mut spans: Vec<Span> = (0..10_000).map(span).collect();
        let mut sorter = Sorter { run_length: 2500, ..Sorter::default() };
        spans.iter().for_each(|&span| sorter.push(span).unwrap());
        assert_eq!(sorter.runs.len(), 3);
        let mut sorted = Vec::new();
        sorter
            .drain(|span| {
                sorted.push(span);
                Ok(())
            })
            .unwrap();
        spans.sort_by_key(Span::rank);
        assert_eq!(sorted, spans);
    }
}

//! Copies a run of frames from where the same lines stood earlier in a block of text.
//!
//! Stacks that stand close together share most of their callers, so one long comparison with text that is
//! still in the processor's cache settles many lines.

use crate::model::FrameId;
use crate::sys::simd::common_prefix;

const SLOT_BITS: u32 = 12;

/// A place in the block, as the number of bytes from there to its end.
type BytesLeft = u32;

/// A line that stands for one frame.
#[derive(Clone, Copy)]
struct NotedLine {
    start: BytesLeft,
    /// Its index in `run_ends`.
    run: u32,
    frame: FrameId,
}

/// The line that followed the latest call with some hint.
#[derive(Clone, Copy)]
struct Hinted {
    /// More bits of the hint's hash. They spare a comparison of text where two hints share a slot.
    tag: u32,
    /// Its index in `lines`.
    line: u32,
}

const NO_LINE: Hinted = Hinted { tag: 0, line: u32::MAX };

pub struct RepeatedLines {
    lines: Vec<NotedLine>,
    /// Where each run of adjacent `lines` ends.
    run_ends: Vec<BytesLeft>,
    /// By the hash of a hint.
    hinted: Box<[Hinted; 1 << SLOT_BITS]>,
}

impl Default for RepeatedLines {
    fn default() -> Self {
        Self { lines: Vec::new(), run_ends: Vec::new(), hinted: Box::new([NO_LINE; _]) }
    }
}

impl RepeatedLines {
    /// Forgets the last block.
    pub fn clear(&mut self) {
        self.lines.clear();
        self.run_ends.clear();
        self.hinted.fill(NO_LINE);
    }

    /// Appends to `frames` the frames of the first lines of `rest`, for as long as they repeat noted lines, and returns
    /// the number of bytes in those lines. `rest` is the unread end of `block`. The byte after a line must match too.
    ///
    /// `rest` is compared with the text that followed the previous call with the same `hint`. A hint can be any
    /// number that tends to be the same before the same line.
    #[inline]
    pub fn copy(&mut self, hint: u64, block: &[u8], rest: &[u8], frames: &mut Vec<FrameId>) -> usize {
        let hash = hint.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = (hash >> (u64::BITS - SLOT_BITS)) as usize;
        let latest = Hinted { tag: (hash >> u32::BITS) as u32, line: self.lines.len() as u32 };
        let previous = std::mem::replace(&mut self.hinted[slot], latest);
        if previous.tag != latest.tag {
            return 0;
        }
        let first = previous.line as usize;
        let Some(&NotedLine { start: origin, run, .. }) = self.lines.get(first) else { return 0 };
        // Comparing beyond the run would take quadratic time on equal samples.
        let run_end = self.run_ends[run as usize];
        let earlier = &block[block.len() - origin as usize..block.len() - run_end.saturating_sub(1) as usize];
        let first_difference = origin - common_prefix(rest, earlier) as BytesLeft;
        // A line is repeated if the next one starts before the difference.
        let next_lines = self.lines[first + 1..].iter();
        let mut count =
            next_lines.take_while(|next| next.start > first_difference && next.run == run).count();
        let mut end = self.lines[first + count].start;
        if run_end > first_difference {
            count += 1;
            end = run_end;
        }
        if count == 0 {
            return 0;
        }
        let len = (origin - end) as usize;
        let run = self.extend_run(rest, len);
        let shift = origin - rest.len() as BytesLeft;
        let copies = self.lines.len();
        self.lines.extend_from_within(first..first + count);
        frames.extend(self.lines[copies..].iter_mut().map(|line| {
            line.start -= shift;
            line.run = run;
            line.frame
        }));
        len
    }

    /// Notes that the first `len` bytes of `rest` are a line that stands for `frame`.
    #[inline]
    pub fn note(&mut self, rest: &[u8], len: usize, frame: FrameId) {
        let run = self.extend_run(rest, len);
        self.lines.push(NotedLine { start: rest.len() as BytesLeft, run, frame });
    }

    /// Adds the first `len` bytes of `rest` to the run that they follow, or to a new one. Returns its index.
    #[inline]
    fn extend_run(&mut self, rest: &[u8], len: usize) -> u32 {
        let end = (rest.len() - len) as BytesLeft;
        match self.run_ends.last_mut() {
            Some(last) if *last as usize == rest.len() => *last = end,
            _ => self.run_ends.push(end),
        }
        self.run_ends.len() as u32 - 1
    }
}

//! Copies a run of frames from where the same lines stood earlier in the block.
//!
//! Samples close in time share most of their callers, so one long comparison with text that is
//! still in the cache settles many lines.

use super::memo::TEXT_START;
use crate::import::legacy::FrameId;
use crate::sys::simd::common_prefix;

const SLOTS: usize = 1 << 11;

/// A line's place, as the number of bytes from there to the end of the block.
type Left = u32;

#[derive(Clone, Copy)]
struct Line {
    start: Left,
    end: Left,
    frame: FrameId,
}

pub struct Echo<'a> {
    block: &'a [u8],
    lines: Vec<Line>,
    /// By a hash of the address, the last of `lines` that may have it.
    last: Box<[u32; SLOTS]>,
}

impl<'a> Echo<'a> {
    /// `block` must end where the text that is scanned does.
    pub fn new(block: &'a [u8]) -> Self {
        Self { block, lines: Vec::with_capacity(block.len() / 48), last: Box::new([u32::MAX; SLOTS]) }
    }

    /// Adds the frames of the lines that open `rest`, the end of the block, as far as they repeat earlier
    /// ones and have another frame line or an empty line under them. Returns their length.
    #[inline]
    pub fn repeat(&mut self, rest: &[u8], frames: &mut Vec<FrameId>) -> usize {
        let Some(&digits) = rest.get(TEXT_START - 9..).and_then(<[u8]>::first_chunk) else { return 0 };
        let slot = (u64::from_le_bytes(digits).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 53) as usize;
        let first = std::mem::replace(&mut self.last[slot], self.lines.len() as u32) as usize;
        let Some(origin) = self.lines.get(first).map(|line| line.start) else { return 0 };
        let shared = common_prefix(rest, &self.block[self.block.len() - origin as usize..]);
        let (shift, mut reached) = (origin - rest.len() as Left, origin);
        for index in first..self.lines.len() {
            let Line { start, end, frame } = self.lines[index];
            // The byte after the line must be shared too, since it rules out a source line.
            if start != reached || (origin - end) as usize >= shared {
                break;
            }
            frames.push(frame);
            self.lines.push(Line { start: start - shift, end: end - shift, frame });
            reached = end;
        }
        (origin - reached) as usize
    }

    /// Notes that the first `len` bytes of `rest` are a line that stands for `frame`.
    #[inline]
    pub fn note(&mut self, rest: &[u8], len: usize, frame: FrameId) {
        self.lines.push(Line { start: rest.len() as Left, end: (rest.len() - len) as Left, frame });
    }
}

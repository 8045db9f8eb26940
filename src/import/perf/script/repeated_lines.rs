//! Copies a run of frames from where the same lines stood earlier in the block.
//!
//! Samples close in time share most of their callers, so one long comparison with text that is
//! still in the processor's cache settles many lines.

use super::frame_line_cache::TEXT_START;
use crate::model::FrameId;
use crate::sys::simd::common_prefix;

const SLOT_BITS: u32 = 11;

/// The most that one comparison covers. Where text repeats beyond the lines that can be copied, as between equal
/// samples, comparing on to the first difference would take quadratic time.
const MAX_COMPARED: usize = 1 << 10;

/// A place in the block, as the number of bytes from there to its end.
type BytesLeft = u32;

#[derive(Clone, Copy)]
struct Line {
    start: BytesLeft,
    end: BytesLeft,
    frame: FrameId,
}

pub struct RepeatedLines {
    /// The plain frame lines of the block so far.
    lines: Vec<Line>,
    /// By a hash of an address, the index of the last line that may have it.
    last_line: Box<[u32; 1 << SLOT_BITS]>,
}

impl Default for RepeatedLines {
    fn default() -> Self {
        Self { lines: Vec::new(), last_line: Box::new([u32::MAX; _]) }
    }
}

impl RepeatedLines {
    /// Forgets the last block.
    pub fn clear(&mut self) {
        self.lines.clear();
        self.last_line.fill(u32::MAX);
    }

    /// Adds the frames of the lines that open `rest`, the end of `block`, as far as they repeat earlier
    /// ones and have another frame line or an empty line under them. Returns their length.
    #[inline]
    pub fn copy(&mut self, block: &[u8], rest: &[u8], frames: &mut Vec<FrameId>) -> usize {
        let Some(&digits) = rest.get(TEXT_START - 9..).and_then(<[u8]>::first_chunk) else { return 0 };
        let slot = u64::from_le_bytes(digits).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
        let first = std::mem::replace(&mut self.last_line[slot as usize], self.lines.len() as u32) as usize;
        let Some(origin) = self.lines.get(first).map(|line| line.start) else { return 0 };
        let earlier = &block[block.len() - origin as usize..];
        let shared = common_prefix(&rest[..rest.len().min(MAX_COMPARED)], earlier);
        let shift = origin - rest.len() as BytesLeft;
        let mut reached = origin;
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
        self.lines.push(Line { start: rest.len() as BytesLeft, end: (rest.len() - len) as BytesLeft, frame });
    }
}

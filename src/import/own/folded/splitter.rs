//! Turns joined stacks into frame ids, mostly without searching for `;` or hashing a name.
//!
//! A caller and a few bytes of what follows it nearly always mean the same callee as the last time.
//! One comparison confirms that guess. A wrong guess costs one ordinary lookup, whatever the names.

use std::ops::Range;

use crate::folded::frames;
use crate::model::{FrameId, Id, Interner};
use crate::sys::simd::{common_prefix, same};

/// An id that no name has, for the caller of a root.
const NO_CALLER: usize = u32::MAX as usize;

#[derive(Default)]
pub struct Splitter {
    names: Interner<u8, FrameId>,
    guesses: Vec<CalleeGuess>,
}

/// Holding the length lets the processor start on the next frame while this one is compared.
#[derive(Clone, Copy, Default)]
struct CalleeGuess {
    frame: FrameId,
    len: u32,
}

/// The stack of the line before.
pub struct PreviousStack<'a> {
    pub text: &'a [u8],
    /// Where its frames lie in the list of ids being filled.
    pub frames: Range<usize>,
}

impl Splitter {
    /// Sizes the table for blocks like this one, and returns the number of names so far.
    pub fn prepare(&mut self, block: &[u8]) -> usize {
        let wanted = if block.len() < 64 << 10 { 1 << 8 } else { 1 << 15 };
        if self.guesses.len() < wanted {
            self.guesses = vec![CalleeGuess::default(); wanted];
        }
        self.names.len()
    }

    /// The names after the first `known`, in the order of their ids.
    pub fn names_since(&self, known: usize) -> impl Iterator<Item = &[u8]> {
        (known..self.names.len()).map(|id| self.names.get(FrameId::from_index(id)))
    }

    /// Appends the frames of `stack` to `ids`.
    #[inline]
    pub fn push_frames(&mut self, stack: &[u8], previous: PreviousStack, ids: &mut Vec<FrameId>) {
        if stack.is_empty() {
            return;
        }
        // In a sorted file, a line opens with most of the one before.
        let mut rest = stack;
        let mut caller = FrameId::from_index(NO_CALLER);
        let mut shared = common_prefix(stack, previous.text);
        for at in previous.frames {
            let len = self.names.get(ids[at]).len() + 1;
            if len > shared {
                break;
            }
            rest = &rest[len..];
            caller = ids[at];
            shared -= len;
            ids.push(caller);
        }
        loop {
            let slot = slot(caller, rest) & (self.guesses.len() - 1);
            let CalleeGuess { mut frame, len } = self.guesses[slot];
            let mut len = len as usize;
            let fits = len > 0 && rest.get(len).map_or(len == rest.len(), |&next| next == b';');
            if !fits || !same(self.names.get(frame), &rest[..len]) {
                let name = frames(rest).next().unwrap_or_default();
                frame = self.names.intern(name);
                len = name.len();
                self.guesses[slot] = CalleeGuess { frame, len: len as u32 };
            }
            ids.push(frame);
            let Some(mut after) = rest.get(len + 1..) else { return };
            if frame == caller {
                // Recursion and broken chains repeat one frame, so the text repeats itself.
                let repeats = common_prefix(rest, after) / (len + 1);
                ids.extend(std::iter::repeat_n(frame, repeats));
                after = &after[repeats * (len + 1)..];
            }
            rest = after;
            caller = frame;
        }
    }
}

/// A hash of a caller and the text after it, whose low bits pick the guess.
#[inline]
fn slot(caller: FrameId, text: &[u8]) -> usize {
    let word = |at: usize| {
        text.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u64::from_le_bytes(bytes))
    };
    // The second word lies past the namespace that so many names share.
    let mixed = word(0) ^ word(18).rotate_left(23) ^ (caller.index() as u64) << 7;
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44) as usize
}

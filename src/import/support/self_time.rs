//! From events that open and close frames to the time that each stack has to itself.

use super::forest::{Forest, NodeId};
use crate::model::FrameId;
use crate::sys::hash::HashMap;

/// Follows the events of one thread, in time order. `T` is a point in time.
pub struct SelfTime<T> {
    now: T,
    /// The frames that are open.
    stack: NodeId,
    /// How many of them have been open since before `now`.
    settled_depth: usize,
    /// How often each frame has been closed at `now` while it was not the innermost.
    early_closes: HashMap<FrameId, usize>,
}

/// A stretch of time in which nothing opened or closed.
pub struct SelfInterval<T> {
    pub stack: NodeId,
    pub start: T,
    pub end: T,
}

impl<T: Copy + Ord> SelfTime<T> {
    pub fn new(start: T) -> Self {
        Self { now: start, stack: NodeId::EMPTY, settled_depth: 0, early_closes: HashMap::default() }
    }

    pub fn now(&self) -> T {
        self.now
    }

    /// How many frames are open.
    pub fn depth(&self, forest: &Forest) -> usize {
        forest.depth(self.stack)
    }

    pub fn has_open_frames(&self) -> bool {
        self.stack != NodeId::EMPTY
    }

    /// Moves on to `time`, if that is later, and returns the time in between unless no frame was open.
    #[inline]
    pub fn advance(&mut self, forest: &Forest, time: T) -> Option<SelfInterval<T>> {
        if time <= self.now {
            return None;
        }
        self.settled_depth = forest.depth(self.stack);
        let start = std::mem::replace(&mut self.now, time);
        self.has_open_frames().then_some(SelfInterval { stack: self.stack, start, end: time })
    }

    #[inline]
    pub fn open(&mut self, forest: &mut Forest, frame: FrameId) {
        self.stack = forest.child(self.stack, frame);
    }

    #[inline]
    pub fn close_innermost(&mut self, forest: &Forest) {
        self.stack = forest.parent(self.stack);
        self.settled_depth = self.settled_depth.min(forest.depth(self.stack));
    }

    /// Closes `frame` if it is the innermost. If not, it returns false, and [`SelfTime::settle`] must be called
    /// before time moves on.
    pub fn close(&mut self, forest: &Forest, frame: FrameId) -> bool {
        let is_innermost = forest.leaf(self.stack) == Some(frame);
        if is_innermost {
            self.close_innermost(forest);
        } else {
            *self.early_closes.entry(frame).or_default() += 1;
        }
        is_innermost
    }

    /// Carries out the closes that came too early among the events of this instant, whose order changes no weight.
    /// False if no order of those events is valid. Callees of a closed frame then stay open under its caller, and a
    /// close of no open frame is dropped.
    pub fn settle(&mut self, forest: &mut Forest) -> bool {
        let mut early_closes = std::mem::take(&mut self.early_closes);
        let mut staying_open = Vec::new();
        let mut is_valid = true;
        while let Some(frame) = forest.leaf(self.stack).filter(|_| !early_closes.is_empty()) {
            match early_closes.get_mut(&frame) {
                Some(1) => _ = early_closes.remove(&frame),
                Some(count) => *count -= 1,
                None => {
                    is_valid &= forest.depth(self.stack) > self.settled_depth;
                    staying_open.push(frame);
                }
            }
            self.close_innermost(forest);
        }
        staying_open.into_iter().rev().for_each(|frame| self.open(forest, frame));
        is_valid && early_closes.is_empty()
    }
}

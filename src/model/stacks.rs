//! The stack table: rows of frame ids, each with one weight per column.

use std::hint::black_box;

use super::{FrameId, Id, Interner, Row};
use crate::error::Result;
use crate::model::Weight;

/// Which equal stacks become one row.
#[derive(Clone, Copy, PartialEq)]
pub enum Merge {
    All,
    /// Only those that follow each other, which keeps time order.
    Neighbours,
    /// Only those of one time, which keeps the order in which that time's stacks are first seen. This is for a sink.
    Simultaneous,
    Nothing,
}

#[derive(Clone)]
pub struct Stacks {
    frames: Interner<FrameId, Row>,
    weights: Vec<Weight>,
    width: usize,
    merge: Merge,
}

impl Stacks {
    pub fn new(width: usize, merge: Merge) -> Self {
        Self { frames: Interner::default(), weights: Vec::new(), width, merge }
    }

    pub fn len(&self) -> usize {
        self.frames.len()
    }

    pub fn merge(&self) -> Merge {
        self.merge
    }

    /// A row's frames, root first.
    #[inline]
    pub fn frames(&self, row: Row) -> &[FrameId] {
        self.frames.get(row)
    }

    #[inline]
    pub fn weights(&self, row: Row) -> &[Weight] {
        &self.weights[row.index() * self.width..][..self.width]
    }

    #[inline]
    pub fn weights_mut(&mut self, row: Row) -> &mut [Weight] {
        &mut self.weights[row.index() * self.width..][..self.width]
    }

    /// Brings rows that lie far apart into the cache. In a loop of nothing but loads, the processor waits
    /// for many at once.
    pub fn warm(&self, rows: &[Row]) {
        let ends =
            |frames: &[FrameId]| frames.first().zip(frames.last()).map_or(0, |(a, b)| a.index() ^ b.index());
        black_box(rows.iter().fold(0, |all, &row| all ^ ends(self.frames(row))));
        black_box(rows.iter().map(|&row| self.weights(row)[0]).sum::<Weight>());
    }

    /// Brings into the cache what adding these stacks will read.
    pub fn expect<'a>(&self, stacks: impl Iterator<Item = &'a [FrameId]>) {
        /// A table with no more rows than this stays in the cache anyway.
        const CACHED_ROWS: usize = 1 << 15;
        if self.merge == Merge::All && self.len() > CACHED_ROWS {
            self.warm(&self.frames.likely_ids(stacks));
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[FrameId], &[Weight])> + Clone {
        self.frames.iter().zip(self.weights.chunks_exact(self.width))
    }

    /// The row to which a stack's weight goes. A new one has none yet.
    #[inline]
    pub fn row_of(&mut self, stack: &[FrameId]) -> Row {
        let rows = self.len();
        let row = match (self.merge, rows.checked_sub(1).map(Row::from_index)) {
            (Merge::All, _) => self.frames.intern(stack),
            (Merge::Neighbours, Some(last)) if self.frames(last) == stack => last,
            (Merge::Neighbours | Merge::Simultaneous | Merge::Nothing, _) => self.frames.push(stack),
        };
        if row.index() == rows {
            self.weights.resize(self.weights.len() + self.width, Weight::ZERO);
        }
        row
    }

    /// Adds `weights` to the stack's row, starting at `first_column`, and returns that row.
    #[inline]
    pub fn add(&mut self, stack: &[FrameId], first_column: usize, weights: &[Weight]) -> Result<Row> {
        let row = self.row_of(stack);
        for (sum, &weight) in self.weights_mut(row)[first_column..].iter_mut().zip(weights) {
            *sum = sum.try_add(weight)?;
        }
        Ok(row)
    }

    /// Lays the columns out anew: new column `n` is the old column `from[n]`, or zeros where that is `None`.
    pub fn rearrange(&mut self, from: &[Option<usize>]) {
        let rows = self.weights.chunks_exact(self.width);
        let weights =
            rows.flat_map(|old| from.iter().map(|column| column.map_or(Weight::ZERO, |at| old[at])));
        self.weights = weights.collect();
        self.width = from.len();
    }

    pub(super) fn forget_hashes(&mut self) {
        self.frames.forget_hashes();
    }

    pub fn clear(&mut self) {
        self.frames.clear();
        self.weights.clear();
    }
}

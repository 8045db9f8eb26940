//! What a walk of the call tree meets, and in which order.

use crate::model::{FrameId, Profile, Row, Weight};

/// The order of siblings. A node's own weight is one more sibling among its children.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// By first appearance.
    Time,
    /// Heaviest first, then by first appearance.
    Heavy,
    /// Heaviest first, then by name.
    HeavyByName,
    /// By name, bytewise; own weight first.
    Alnum,
    /// As the rows stand, joining only neighbours: a flame chart.
    Input,
}

/// A node of the tree, or its parent's own weight.
pub struct Branch<'a> {
    pub(super) profile: &'a Profile,
    /// `None` for the rows that end at the parent.
    pub frame: Option<FrameId>,
    /// How many frames lie above; 0 for a root frame.
    pub depth: usize,
    /// The rows that pass through, in input order.
    pub rows: &'a [Row],
    /// Their weight in the chosen column.
    pub total: Weight,
}

impl Branch<'_> {
    pub fn total_in(&self, column: usize) -> Weight {
        self.rows.iter().map(|&row| self.profile.stacks.weights(row)[column]).sum()
    }

    /// The weight of the rows that end here.
    pub fn own_in(&self, column: usize) -> Weight {
        let stacks = &self.profile.stacks;
        let ending = self.rows.iter().filter(|&&row| stacks.frames(row).len() <= self.depth + 1);
        ending.map(|&row| stacks.weights(row)[column]).sum()
    }
}

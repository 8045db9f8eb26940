//! The library's view of the call tree.

use super::tree::{self, Order};
use super::{FrameId, Merge, Profile};
use crate::error::Result;
use crate::model::{Columns, Weight};

/// Stacks added up into a call tree.
///
/// ```
/// let mut tree = stackutils::CallTree::new();
/// tree.add(["main", "read"], 1.into())?;
/// tree.add(["main", "parse"], 3.into())?;
/// let rows: Vec<_> = tree.nodes().iter().map(|node| (node.depth, node.name, node.total)).collect();
/// assert_eq!(rows, [(0, &b"main"[..], 4.into()), (1, b"parse", 3.into()), (1, b"read", 1.into())]);
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone)]
pub struct CallTree(Profile);

/// One frame of a [`CallTree`], under one chain of callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node<'a> {
    /// The frame's name.
    pub name: &'a [u8],
    /// How many frames lie above it; 0 for a root frame.
    pub depth: usize,
    /// The weight of the stacks that end here.
    pub own: Weight,
    /// The weight of the stacks that end here or below.
    pub total: Weight,
}

impl CallTree {
    /// An empty tree.
    pub fn new() -> Self {
        Self(Profile::new(Columns::default(), Merge::All))
    }

    /// Adds a stack, root first. Fails if that stack's weight would pass [`Weight::MAX`].
    pub fn add(&mut self, frames: impl IntoIterator<Item = impl AsRef<[u8]>>, weight: Weight) -> Result<()> {
        let stack: Vec<FrameId> =
            frames.into_iter().map(|name| self.0.catalog.add_name(name.as_ref())).collect();
        self.0.stacks.add(&stack, 0, &[weight]).map(drop)
    }

    /// All the weight, including that of the empty stack.
    pub fn total(&self) -> Weight {
        self.0.total(0)
    }

    /// Every node, depth first, with siblings heaviest first and then by name.
    pub fn nodes(&self) -> Vec<Node<'_>> {
        let mut nodes = Vec::new();
        // Only the visitor could fail the walk.
        let _ = tree::walk(&self.0, Order::HeavyByName, |branch| {
            let node = |frame| Node {
                name: self.0.catalog.name(frame),
                depth: branch.depth,
                own: branch.own_in(0),
                total: branch.total,
            };
            nodes.extend(branch.frame.map(node));
            Ok(true)
        });
        nodes
    }
}

impl Default for CallTree {
    fn default() -> Self {
        Self::new()
    }
}

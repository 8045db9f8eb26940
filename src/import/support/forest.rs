//! Stacks stored as nodes that name their parents: call trees and prefix tables.

use super::expansion_limit::ExpansionLimit;
use super::time_order::TimeOrder;
use crate::error::Result;
use crate::model::{Facts, FrameId, Id, Merge, Nanoseconds, Sample, SampleSink, ThreadId, Weight, id_type};
use crate::sys::hash::HashMap;

id_type! {
    /// A stack in a [`Forest`].
    pub struct NodeId;
}

impl NodeId {
    /// The stack without frames, which is in every forest and is its own parent.
    pub const EMPTY: Self = Self(0);
}

/// A parent is always added before its children, so there is no cycle.
pub struct Forest {
    nodes: Vec<Node>,
    /// The nodes that [`Forest::child`] has made, by their parent and frame.
    children: HashMap<(NodeId, FrameId), NodeId>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: NodeId,
    frame: FrameId,
    depth: u32,
}

/// A node as a file's table has it.
#[derive(Clone, Copy)]
pub struct TableRow {
    /// The index of another row of the table, earlier or later.
    pub parent: Option<usize>,
    /// `None` for a node that adds no frame, such as a root that stands for the whole profile.
    pub frame: Option<FrameId>,
}

/// The index of a row that is its own ancestor.
pub struct Cycle(pub usize);

/// A stack of a forest, on a thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeOnThread {
    pub node: NodeId,
    pub thread: Option<ThreadId>,
}

/// Samples of a forest's stacks, each with `N` weights.
pub type NodeSamples<const N: usize> = TimeOrder<NodeOnThread, N>;

impl<const N: usize> NodeSamples<N> {
    /// The fastest way to add a sample.
    #[inline]
    pub fn add_node(
        &mut self,
        key: NodeOnThread,
        time: Option<Nanoseconds>,
        weights: [Weight; N],
    ) -> Result<()> {
        self.add_indexed(key.node.index(), key, time, weights)
    }
}

impl From<NodeId> for NodeOnThread {
    fn from(node: NodeId) -> Self {
        Self { node, thread: None }
    }
}

impl Default for Forest {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], children: HashMap::default() }
    }
}

impl Forest {
    /// A new node for the stack of `parent` with one more frame.
    pub fn push(&mut self, parent: NodeId, frame: FrameId) -> NodeId {
        self.nodes.push(Node { parent, frame, depth: self.nodes[parent.index()].depth + 1 });
        NodeId::from_index(self.nodes.len() - 1)
    }

    /// Like [`Forest::push`], but asking again gives the same node.
    #[inline]
    pub fn child(&mut self, parent: NodeId, frame: FrameId) -> NodeId {
        let next = NodeId::from_index(self.nodes.len());
        let child = *self.children.entry((parent, frame)).or_insert(next);
        if child == next { self.push(parent, frame) } else { child }
    }

    /// Adds a table, and returns the node of each row. Every parent must be an index into `rows`.
    pub fn add_table(&mut self, rows: &[TableRow]) -> Result<Vec<NodeId>, Cycle> {
        let mut nodes = vec![None; rows.len()];
        let mut is_reached = vec![false; rows.len()];
        let mut path = Vec::new();
        for first in 0..rows.len() {
            let mut above = Some(first);
            while let Some(row) = above.filter(|&row| nodes[row].is_none()) {
                if std::mem::replace(&mut is_reached[row], true) {
                    return Err(Cycle(row));
                }
                path.push(row);
                above = rows[row].parent;
            }
            let mut node = above.and_then(|row| nodes[row]).unwrap_or(NodeId::EMPTY);
            for row in path.drain(..).rev() {
                node = rows[row].frame.map_or(node, |frame| self.push(node, frame));
                nodes[row] = Some(node);
            }
        }
        Ok(nodes.into_iter().flatten().collect())
    }

    pub fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].parent
    }

    /// The innermost frame of a stack, unless it is empty.
    pub fn leaf(&self, node: NodeId) -> Option<FrameId> {
        (node != NodeId::EMPTY).then(|| self.nodes[node.index()].frame)
    }

    /// How many frames a stack has.
    pub fn depth(&self, node: NodeId) -> usize {
        self.nodes[node.index()].depth as usize
    }

    /// Fills `stack` with the frames from the root down to `node`.
    pub fn spell(&self, mut node: NodeId, stack: &mut Vec<FrameId>) {
        stack.resize(self.depth(node), FrameId::default());
        for frame in stack.iter_mut().rev() {
            *frame = self.nodes[node.index()].frame;
            node = self.parent(node);
        }
    }

    /// The bytes that `sink` needs to hold the stacks of samples at these nodes. A chain with weight at every level
    /// spells out to the square of its size, so charge this to the expansion limit before reporting any.
    pub fn spelled_size(&self, nodes: impl Iterator<Item = NodeId>, sink: &dyn SampleSink) -> usize {
        // A sink that uses times writes or sums up samples as they come.
        let holds_repeats = sink.merge() == Merge::Nothing && !sink.needs().has(Facts::TIME);
        let mut is_seen = vec![false; self.nodes.len()];
        let held = nodes.filter(|node| !std::mem::replace(&mut is_seen[node.index()], true) || holds_repeats);
        held.fold(0usize, |sum, node| sum.saturating_add(self.depth(node) * size_of::<FrameId>()))
    }

    /// Reports the samples in time order, each with its first `width` weights.
    pub fn report<const N: usize>(
        &self,
        mut samples: NodeSamples<N>,
        width: usize,
        sink: &mut dyn SampleSink,
        expansion: &mut ExpansionLimit,
    ) -> Result<()> {
        let samples = samples.take()?;
        expansion.spend(self.spelled_size(samples.iter().map(|sample| sample.key.node), sink))?;
        let mut stack = Vec::new();
        for run in samples.chunk_by(|a, b| a.key.node == b.key.node) {
            self.spell(run[0].key.node, &mut stack);
            for sample in run {
                let weights = &sample.weights[..width];
                sink.sample(&Sample {
                    time: sample.time,
                    thread: sample.key.thread,
                    ..Sample::new(&stack, weights)
                })?;
            }
        }
        Ok(())
    }
}

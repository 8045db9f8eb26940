//! Stacks stored as nodes that name their parents: call trees and prefix tables.

use super::json::JsonImport;
use super::time_order::{TimeOrder, Timed};
use crate::error::Result;
use crate::model::{
    Columns, Facts, FrameId, Id, Merge, Nanoseconds, Sample, SampleSink, ThreadId, Weight, id_type,
};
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
    nodes: Vec<ForestNode>,
    /// The nodes that [`Forest::child`] has made, by their parent and frame.
    children: HashMap<(NodeId, FrameId), NodeId>,
}

#[derive(Clone, Copy, Default)]
struct ForestNode {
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

impl Default for Forest {
    fn default() -> Self {
        Self { nodes: vec![ForestNode::default()], children: HashMap::default() }
    }
}

impl Forest {
    /// A new node for the stack of `parent` with one more frame.
    pub fn push(&mut self, parent: NodeId, frame: FrameId) -> NodeId {
        self.nodes.push(ForestNode { parent, frame, depth: self.nodes[parent.index()].depth + 1 });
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
}

/// Samples with `N` weights each, whose stacks are in a forest. They are held to be put in time order.
pub struct ForestSamples<const N: usize> {
    pub forest: Forest,
    order: TimeOrder<(NodeId, Option<ThreadId>), N>,
}

impl<const N: usize> ForestSamples<N> {
    pub fn new(merge: Merge) -> Self {
        Self { forest: Forest::default(), order: TimeOrder::new(merge) }
    }

    #[inline]
    pub fn add(
        &mut self,
        node: NodeId,
        thread: Option<ThreadId>,
        time: Option<Nanoseconds>,
        weights: [Weight; N],
    ) -> Result<()> {
        self.order.add_indexed(node.index(), (node, thread), time, weights)
    }

    /// Declares `columns`, and reports the samples with as many of their weights.
    pub fn report(mut self, columns: &Columns, import: &mut JsonImport) -> Result<()> {
        let (sink, expansion) = import.sink_and_expansion();
        sink.begin(columns)?;
        self.order.report_end(sink);
        let samples = self.order.take()?;
        expansion.spend(self.forest.spelled_size(samples.iter().map(|sample| sample.key.0), sink))?;
        let mut stack = Vec::new();
        for run in samples.chunk_by(|a, b| a.key.0 == b.key.0) {
            self.forest.spell(run[0].key.0, &mut stack);
            for &Timed { key: (_, thread), time, ref weights, .. } in run {
                sink.sample(&Sample { time, thread, ..Sample::new(&stack, &weights[..columns.count()]) })?;
            }
        }
        Ok(())
    }
}

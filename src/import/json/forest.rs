//! Stacks stored as nodes that name their parents, as most JSON formats have them.

use super::documents::Import;
use super::reader::Reader;
use crate::error::Result;
use crate::import::legacy::{FrameId, Sink};
use crate::model::{Merge, Weight};

pub type NodeId = u32;

/// The parent of a root.
pub const NONE: NodeId = NodeId::MAX;

#[derive(Default)]
pub struct Forest {
    pub parents: Vec<NodeId>,
    /// `None` for a root that stands for the whole profile.
    pub frames: Vec<Option<FrameId>>,
}

/// What [`Forest::read_nested`] is told of one step through a node's object.
pub enum Member {
    Read,
    /// An array of nodes has been opened.
    Children,
    End,
}

impl Forest {
    pub fn push(&mut self, json: &mut Reader, parent: NodeId, frame: Option<FrameId>) -> Result<NodeId> {
        json.text.hold(&mut self.parents, parent)?;
        json.text.hold(&mut self.frames, frame)?;
        Ok(self.parents.len() as NodeId - 1)
    }

    /// Reads an object and those nested in it as nodes, parents first, with an entry of `nodes` for
    /// each. `member` reads the next key of a node, and its value.
    pub fn read_nested<N: Default>(
        &mut self,
        json: &mut Reader,
        nodes: &mut Vec<N>,
        mut member: impl FnMut(&mut Reader, NodeId, &mut N) -> Result<Member>,
    ) -> Result<()> {
        let mut current = NONE;
        loop {
            json.object()?;
            current = self.push(json, current, None)?;
            json.text.hold(nodes, N::default())?;
            loop {
                match member(json, current, &mut nodes[current as usize])? {
                    Member::Read => continue,
                    Member::Children => {}
                    Member::End if self.parents[current as usize] == NONE => return Ok(()),
                    Member::End => current = self.parents[current as usize],
                }
                if json.item()? {
                    break;
                }
            }
        }
    }

    /// Gives a node its frame, unless it is a root with no name or the format's name for the whole.
    pub fn name(&mut self, sink: &Sink, node: usize, frame: FrameId, whole: &[u8]) {
        let is_whole = self.parents[node] == NONE && [whole, b""].contains(&sink.name(frame).trim_ascii());
        self.frames[node] = (!is_whole).then_some(frame);
    }

    /// Each node's depth, from 1. A cycle is an error, in which `describe` names a node.
    pub fn depths(&self, json: &Reader, describe: impl Fn(NodeId) -> String) -> Result<Vec<u32>> {
        const ON_PATH: u32 = u32::MAX;
        let (mut depths, mut path) = (vec![0; self.parents.len()], Vec::new());
        for mut node in 0..self.parents.len() as NodeId {
            while node != NONE && depths[node as usize] == 0 {
                depths[node as usize] = ON_PATH;
                path.push(node);
                node = self.parents[node as usize];
            }
            let above = depths.get(node as usize).copied().unwrap_or(0);
            if above == ON_PATH {
                return Err(json.text.flaw(format_args!("a cycle: {} is its own ancestor", describe(node))));
            }
            path.drain(..).rev().zip(above + 1..).for_each(|(node, depth)| depths[node as usize] = depth);
        }
        Ok(depths)
    }

    /// Each node's own weight, from weights that include its children's; or a node that they outweigh.
    pub fn own_weights(&self, totals: &[Weight]) -> Result<Vec<Weight>, NodeId> {
        let mut own = totals.to_vec();
        for (&parent, &total) in self.parents.iter().zip(totals).filter(|&(&parent, _)| parent != NONE) {
            let left = &mut own[parent as usize];
            *left = Some(*left - total).filter(|_| *left >= total).ok_or(parent)?;
        }
        Ok(own)
    }

    /// The nodes that end a stack: those with weight of their own, and leaves, where a stack of
    /// weight 0 must have ended.
    pub fn stack_ends<const N: usize>(
        &self,
        own: impl Fn(usize) -> [Weight; N],
    ) -> Vec<(NodeId, [Weight; N])> {
        let mut is_leaf: Vec<bool> = self.frames.iter().map(Option::is_some).collect();
        self.parents
            .iter()
            .filter(|&&parent| parent != NONE)
            .for_each(|&parent| is_leaf[parent as usize] = false);
        let nodes = (0..self.parents.len()).map(|node| (node as NodeId, own(node)));
        nodes.filter(|&(node, own)| is_leaf[node as usize] || own != [Weight::ZERO; N]).collect()
    }

    /// Calls `add` with the stack of each sample, or of each distinct node where order does not matter.
    pub fn expand<const N: usize>(
        &self,
        import: &mut Import,
        mut samples: Vec<(NodeId, [Weight; N])>,
        mut add: impl FnMut(&mut Sink, &[FrameId], &[Weight; N]) -> Result<()>,
    ) -> Result<()> {
        let depths = self.depths(&import.json, |node| format!("the node at index {node}"))?;
        let (merge, mut seen) = (import.sink.merge(), vec![false; depths.len()]);
        // A timeline writes its stacks as it goes, so that repeating one costs no memory.
        let is_held =
            |&node: &NodeId| !std::mem::replace(&mut seen[node as usize], true) || merge == Merge::Nothing;
        let held = samples.iter().map(|sample| sample.0).filter(is_held);
        // A chain with weight at every level spells out to the square of its size.
        let frames = held.fold(0usize, |sum, node| sum.saturating_add(depths[node as usize] as usize));
        import.spend(frames.saturating_mul(size_of::<FrameId>()))?;
        self.frames.iter().flatten().for_each(|&frame| import.expansion.admit(import.sink, frame));
        self.gather(&mut samples, merge);
        let mut stack = Vec::new();
        samples.iter().try_for_each(|(node, weights)| {
            self.spell(*node, &mut stack);
            import.expansion.check_stack(import.sink, &stack)?;
            add(import.sink, &stack, weights)
        })
    }

    /// Adds up the samples of a node where the sink would, so that its stack is spelled out once for them.
    fn gather<const N: usize>(&self, samples: &mut Vec<(NodeId, [Weight; N])>, merge: Merge) {
        let (mut places, mut kept) = (vec![NONE; self.parents.len()], 0);
        for at in 0..samples.len() {
            let (node, weights) = samples[at];
            let place = &mut places[node as usize];
            if *place != NONE && (merge == Merge::All || merge == Merge::Neighbours && *place + 1 == kept) {
                samples[*place as usize].1.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
            } else {
                (*place, samples[kept as usize]) = (kept, (node, weights));
                kept += 1;
            }
        }
        samples.truncate(kept as usize);
    }

    /// Fills `stack` with the frames from the root down to `node`. There must be no cycle.
    pub fn spell(&self, mut node: NodeId, stack: &mut Vec<FrameId>) {
        stack.clear();
        while node != NONE {
            stack.extend(self.frames[node as usize]);
            node = self.parents[node as usize];
        }
        stack.reverse();
    }
}

//! From a stack table, in which each row adds a frame to an earlier one, to the nodes of a forest.

use std::ops::Range;

use super::addresses::Addresses;
use super::frames::FrameTable;
use super::table::Table;
use crate::error::{Error, Result};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::forest::{Forest, NodeId};
use crate::model::{FrameId, SampleSink};
use crate::sys::hash::HashMap;

/// What all stack tables of a file are added to.
pub struct Target<'a> {
    pub forest: &'a mut Forest,
    pub addresses: &'a mut Addresses,
    pub sink: &'a mut dyn SampleSink,
    pub expansion: &'a mut ExpansionLimit,
}

/// Adds a stack table, and returns the node of each row.
pub fn add_stack_table(stacks: &Table, frames: &FrameTable, target: Target) -> Result<Vec<NodeId>> {
    let frame_column = stacks.column("frame");
    let prefixes = stacks.column("prefix");
    let offsets = stacks.column("prefixOffset");
    if prefixes.len().max(offsets.len()) != frame_column.len() {
        return Err(Error::new("the columns of \"stackTable\" differ in length"));
    }
    let mut builder = Builder { frames, target, ranges: HashMap::default(), declared: Vec::new() };
    let mut extend = |parent, row: usize, back| {
        let frame = frame_column.index(row).ok_or_else(|| Error::new(format!("stack {row} has no frame")))?;
        builder.extend(parent, frame, back)
    };
    let caller_back = u64::from(frames.has_return_addresses());
    let mut rows: Vec<Stack> = Vec::with_capacity(frame_column.len());
    for row in 0..frame_column.len() {
        let prefix = match offsets.index(row) {
            Some(0) => None,
            Some(offset) => Some(row.wrapping_sub(offset)),
            None => prefixes.index(row),
        };
        let mut parent = NodeId::EMPTY;
        if let Some(prefix) = prefix {
            let caller = rows
                .get_mut(prefix)
                .ok_or_else(|| Error::new(format!("the prefix of stack {row} is not an earlier stack")))?;
            parent = match caller.as_caller {
                Some(node) => node,
                None => *caller.as_caller.insert(extend(caller.parent, prefix, caller_back)?),
            };
        }
        let as_leaf = extend(parent, row, 0)?;
        rows.push(Stack { parent, as_leaf, as_caller: (caller_back == 0).then_some(as_leaf) });
    }
    Ok(rows.iter().map(|stack| stack.as_leaf).collect())
}

/// The nodes of one row of the stack table. A caller's address is looked up a byte earlier than a leaf's, so the two
/// may be in different functions.
struct Stack {
    parent: NodeId,
    as_leaf: NodeId,
    as_caller: Option<NodeId>,
}

struct Builder<'a, 't> {
    frames: &'a FrameTable<'a>,
    target: Target<'t>,
    /// By row of the frame table and what is taken off its address, the place of its frames in `declared`.
    ranges: HashMap<(usize, u64), Range<usize>>,
    declared: Vec<FrameId>,
}

impl Builder<'_, '_> {
    /// The node for `parent` with the frames of a row of the frame table.
    fn extend(&mut self, parent: NodeId, frame: usize, back: u64) -> Result<NodeId> {
        let Target { forest, addresses, sink, expansion } = &mut self.target;
        let range = match self.ranges.get(&(frame, back)) {
            Some(range) => range.clone(),
            None => {
                let start = self.declared.len();
                let missing =
                    || Error::new(format!("frame {frame}, or its function or name, does not exist"));
                let row = self.frames.row(frame).ok_or_else(missing)?;
                expansion.spend(row.text_length())?;
                // Every stack of Firefox's starts with a label that stands for the whole thread.
                if row.frame.function != b"(root)" {
                    addresses.declare(*sink, &row, back, &mut self.declared);
                }
                self.ranges.insert((frame, back), start..self.declared.len());
                start..self.declared.len()
            }
        };
        Ok(self.declared[range].iter().fold(parent, |node, &frame| forest.push(node, frame)))
    }
}

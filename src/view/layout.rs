//! Where the frames of the flame graph lie on a screen of a given width.

use std::ops::Range;

use super::scene::Scene;
use crate::analysis::diff::{AFTER, share_change};
use crate::model::tree::{self, Order};
use crate::model::{FrameId, Weight};

/// A node of the call tree that is at least one cell wide.
pub struct Block {
    /// `None` for the root, which stands for the whole profile.
    pub frame: Option<FrameId>,
    pub parent: usize,
    /// 0 for the root.
    pub level: usize,
    pub cells: Range<u16>,
    pub total: Weight,
    pub own: Weight,
    /// In a diff, how much the node's share grew from before to after.
    pub change: Option<f64>,
}

/// The blocks depth first, with siblings heaviest first. The zoomed node and those above it span the screen.
pub struct Layout {
    pub blocks: Vec<Block>,
    pub width: u16,
}

/// A block whose children are being placed.
#[derive(Clone, Copy)]
struct OpenBlock {
    index: usize,
    /// The weight to the left of its next child.
    edge: Weight,
}

impl Layout {
    pub fn new(scene: &Scene, zoom: &[FrameId], width: u16) -> Self {
        let graph = scene.graph();
        // A diff with negative weights is drawn by its signs instead.
        let other_side = scene.other_side().filter(|_| scene.freed.is_none());
        let other_total = other_side.map_or(Weight::ZERO, |side| graph.total(side));
        let root = Block {
            frame: None,
            parent: 0,
            level: 0,
            cells: 0..width,
            total: scene.magnitude,
            own: Weight::ZERO,
            change: other_side.map(|_| 0.0),
        };
        let mut blocks = vec![root];
        let mut zoomed_total = scene.magnitude;
        // The blocks from the root down to the branch's parent.
        let mut open = vec![OpenBlock { index: 0, edge: Weight::ZERO }];
        // Only the visitor could fail the walk.
        let _ = tree::walk(graph, Order::HeavyByName, |branch| {
            open.truncate(branch.depth + 1);
            let OpenBlock { index: parent, edge: start } = open[branch.depth];
            let Some(frame) = branch.frame else {
                blocks[parent].own = branch.total;
                return Ok(false);
            };
            let cells = match zoom.get(branch.depth) {
                Some(&zoomed) if zoomed != frame || branch.total == Weight::ZERO => return Ok(false),
                Some(_) => {
                    zoomed_total = branch.total;
                    0..width
                }
                None => {
                    open[branch.depth].edge += branch.total;
                    let cell =
                        |weight: Weight| (weight.share_of(zoomed_total) * f64::from(width)).round() as u16;
                    cell(start)..cell(start + branch.total)
                }
            };
            if cells.is_empty() {
                return Ok(false);
            }
            let change = other_side.map(|side| {
                let drawn = (branch.total, scene.magnitude);
                let other = (branch.total_in(side), other_total);
                if side == AFTER { share_change(drawn, other) } else { share_change(other, drawn) }
            });
            open.push(OpenBlock { index: blocks.len(), edge: start });
            let level = branch.depth + 1;
            blocks.push(Block {
                frame: Some(frame),
                parent,
                level,
                cells,
                total: branch.total,
                own: Weight::ZERO,
                change,
            });
            Ok(true)
        });
        Self { blocks, width }
    }

    /// The frames from the root down to a block.
    pub fn path(&self, block: usize) -> Vec<FrameId> {
        let ancestors =
            std::iter::successors(Some(block), |&block| (block > 0).then(|| self.blocks[block].parent));
        let mut path: Vec<FrameId> = ancestors.filter_map(|block| self.blocks[block].frame).collect();
        path.reverse();
        path
    }

    /// The deepest block that lies on a path.
    pub fn deepest_on(&self, path: &[FrameId]) -> usize {
        let mut deepest = 0;
        for (index, block) in self.blocks.iter().enumerate().skip(1) {
            if block.parent == deepest && path.get(block.level - 1) == block.frame.as_ref() {
                deepest = index;
            }
        }
        deepest
    }

    /// A block's heaviest child.
    pub fn first_child(&self, block: usize) -> Option<usize> {
        Some(block + 1).filter(|&next| self.blocks.get(next).is_some_and(|child| child.parent == block))
    }

    pub fn left_of(&self, block: usize) -> Option<usize> {
        (0..block).rfind(|&other| self.blocks[other].level == self.blocks[block].level)
    }

    pub fn right_of(&self, block: usize) -> Option<usize> {
        (block + 1..self.blocks.len()).find(|&other| self.blocks[other].level == self.blocks[block].level)
    }

    pub fn block_at(&self, cell: u16, level: usize) -> Option<usize> {
        self.blocks.iter().position(|block| block.level == level && block.cells.contains(&cell))
    }

    /// Whether a block lies under the given root frame, or is it.
    pub fn is_under(&self, block: usize, root: Option<FrameId>) -> bool {
        root.is_some() && self.path(block).first() == root.as_ref()
    }
}

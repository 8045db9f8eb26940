//! The parts of a picture that is laid out.

use crate::model::{FrameId, Row, Weight};

pub struct Panel {
    pub kind: PanelKind,
    /// The left edge and the width, as parts of the picture's width.
    pub left: f64,
    pub width: f64,
    /// The root, and then each frame before its children.
    pub blocks: Vec<Block>,
    /// The weight of the stacks that end in frames too thin to draw.
    pub thinned: Weight,
    /// The depth of the deepest stack that was cut off, if any was.
    pub cut_depth: Option<usize>,
    /// All rows of the profile in the payload's order, if the walk that laid out the panel could list them.
    pub rows: Option<Vec<Row>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PanelKind {
    Main,
    /// The stacks of a diff that have weight before and none after.
    Vanished,
}

#[derive(Default)]
pub struct Block {
    /// `None` for the root, which stands for all stacks.
    pub frame: Option<FrameId>,
    /// 0 for the root.
    pub level: usize,
    /// The weight to the left of the block.
    pub start: Weight,
    pub width: Weight,
    /// The weight of the children that are not drawn.
    pub left_out: Weight,
    /// The part of `left_out` that is too thin, rather than too deep.
    pub thinned: Weight,
    pub total: Sides,
    /// The weight of the stacks that end here.
    pub own: Sides,
}

/// A weight on each side of a diff. A plain graph has only `after`.
#[derive(Clone, Copy, Default)]
pub struct Sides {
    pub before: Weight,
    pub after: Weight,
}

impl Panel {
    /// The weight that the panel's width stands for.
    pub fn whole(&self) -> Weight {
        self.blocks[0].width
    }
}

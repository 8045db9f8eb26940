//! Keeps the still picture of a large profile small, by leaving out its thinnest frames.

use std::cmp::Reverse;

use super::block::{Block, Panel};
use crate::model::{Catalog, Weight};

/// About the bytes of SVG that a panel as wide as the picture may take, and that a frame takes besides its name.
const PANEL_BYTES: f64 = 900_000.0;
const FRAME_BYTES: usize = 220;

/// Leaves out all frames up to the width at which the rest fit. The weight stays in their callers.
pub fn fit_budget(panel: &mut Panel, catalog: &Catalog) {
    let Some(too_thin) = widest_over_budget(panel, catalog) else { return };
    let mut kept: Vec<Block> = Vec::new();
    // The places in `kept` of the blocks from the root to the latest.
    let mut path: Vec<usize> = Vec::new();
    for block in std::mem::take(&mut panel.blocks) {
        path.truncate(block.level);
        if block.level == 0 || block.width > too_thin {
            path.push(kept.len());
            kept.push(block);
        } else if path.len() == block.level {
            let parent = &mut kept[path[block.level - 1]];
            parent.left_out += block.width;
            parent.thinned += block.width;
        }
    }
    panel.thinned = kept.iter().map(|block| block.thinned).sum();
    panel.blocks = kept;
}

/// The width of the first frame that does not fit, when the widest are taken first. Frames that are wide enough
/// for a label always fit.
fn widest_over_budget(panel: &Panel, catalog: &Catalog) -> Option<Weight> {
    const ALWAYS_DRAWN_SHARE: f64 = 0.01;
    let mut blocks = Vec::from_iter(&panel.blocks);
    blocks.sort_unstable_by_key(|block| Reverse(block.width));
    let mut bytes = 0;
    let over = blocks.into_iter().find(|block| {
        bytes += FRAME_BYTES + block.frame.map_or(0, |frame| catalog.name(frame).len());
        bytes as f64 > PANEL_BYTES * panel.width && block.width.share_of(panel.whole()) < ALWAYS_DRAWN_SHARE
    });
    over.map(|block| block.width)
}

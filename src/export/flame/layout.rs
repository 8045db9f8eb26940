//! Which frames are drawn, and where.

use std::cmp::Reverse;

use super::{MinWidth, Settings};
use crate::analysis::parallel_walk;
use crate::error::Result;
use crate::model::tree::Branch;
use crate::model::{Columns, FrameId, Id, Profile, Weight};

/// The columns of a diff. The third is added here: the weight before of a stack that has none after.
const BEFORE: usize = 0;
const AFTER: usize = 1;
const VANISHED: usize = 2;

/// The parts of the picture's width: at each side, between the panels, and for vanished stacks.
pub const MARGIN: f64 = 0.01;
const GAP: f64 = 0.015;
const SIDE_PANEL: f64 = 0.22;

pub struct Graph {
    pub main: Panel,
    pub vanished: Option<Panel>,
    /// The functions that no stack has any more, the heaviest first.
    pub gone: Vec<(FrameId, Weight)>,
}

pub struct Panel {
    /// The left edge and the width, as parts of the picture's width.
    pub left: f64,
    pub width: f64,
    /// The root, and then each frame before its children.
    pub blocks: Vec<Block>,
    /// The weight of the stacks that end in frames too thin to draw.
    pub thinned: Weight,
    /// The depth of the deepest stack that was cut off, if any was.
    pub cut_depth: Option<usize>,
}

#[derive(Default)]
pub struct Block {
    /// `None` for the root, which stands for all stacks.
    pub frame: Option<FrameId>,
    /// 0 for the root.
    pub level: usize,
    /// The weight to the left of the block, and within it.
    pub start: Weight,
    pub width: Weight,
    /// The weight of the children that are not drawn.
    pub left_out: Weight,
    pub total: Sides,
    pub own: Sides,
}

/// A weight on each side of a diff. A plain graph has only `after`.
#[derive(Clone, Copy, Default)]
pub struct Sides {
    pub before: Weight,
    pub after: Weight,
}

/// What becomes of a branch of the call tree.
#[derive(Clone, Copy)]
enum Fate {
    /// It is its parent's own weight.
    Own(Sides),
    /// It lies too deep, and so does a stack of this depth.
    Cut(Option<usize>),
    Thinned,
    Drawn(FrameId, Sides),
}

impl Graph {
    pub fn of(profile: &mut Profile, settings: &Settings) -> Result<Self> {
        let full = 1.0 - 2.0 * MARGIN;
        if settings.diff.is_none() {
            return Ok(Self {
                main: Panel::of(profile, settings, MARGIN, full)?,
                vanished: None,
                gone: Vec::new(),
            });
        }
        profile.set_columns(Columns::unnamed(3), &[Some(BEFORE), Some(AFTER), Some(BEFORE)]);
        for row in profile.rows() {
            let weights = profile.stacks.weights_mut(row);
            if weights[AFTER] > Weight::ZERO {
                weights[VANISHED] = Weight::ZERO;
            }
        }
        let vanished = (profile.total(VANISHED) > Weight::ZERO)
            .then(|| Panel::of(profile, settings, 1.0 - MARGIN - SIDE_PANEL, SIDE_PANEL))
            .transpose()?;
        profile.set_columns(Columns::unnamed(2), &[Some(BEFORE), Some(AFTER)]);
        let width = if vanished.is_some() { full - GAP - SIDE_PANEL } else { full };
        Ok(Self {
            main: Panel::of(profile, settings, MARGIN, width)?,
            vanished,
            gone: gone_functions(profile),
        })
    }

    pub fn panels(&self) -> impl Iterator<Item = &Panel> {
        [&self.main].into_iter().chain(&self.vanished)
    }

    /// The weight of all stacks.
    pub fn total(&self) -> Sides {
        self.main.blocks[0].total
    }

    pub fn levels(&self) -> usize {
        self.panels().flat_map(|panel| &panel.blocks).map(|block| block.level + 1).max().unwrap_or(1)
    }
}

/// A stack counts for the outermost of its functions that are gone.
fn gone_functions(diff: &Profile) -> Vec<(FrameId, Weight)> {
    let mut remains = vec![false; diff.catalog.frame_count()];
    for (frames, _) in diff.stacks.iter().filter(|(_, weights)| weights[AFTER] > Weight::ZERO) {
        frames.iter().for_each(|&frame| remains[frame.index()] = true);
    }
    let mut lost = vec![Weight::ZERO; diff.catalog.frame_count()];
    for (frames, weights) in diff.stacks.iter().filter(|(_, weights)| weights[AFTER] == Weight::ZERO) {
        if let Some(&frame) = frames.iter().find(|&&frame| !remains[frame.index()]) {
            lost[frame.index()] += weights[BEFORE];
        }
    }
    let mut gone: Vec<_> =
        diff.catalog.frames().zip(lost).filter(|&(_, weight)| weight > Weight::ZERO).collect();
    gone.sort_by_key(|&(_, weight)| Reverse(weight));
    gone
}

impl Panel {
    /// Lays out the chosen column.
    fn of(profile: &Profile, settings: &Settings, left: f64, width: f64) -> Result<Self> {
        let whole = profile.total(profile.columns().chosen);
        let sides = |after, in_column: &dyn Fn(usize) -> Weight| match settings.diff {
            Some(_) => Sides { before: in_column(BEFORE), after: in_column(AFTER) },
            None => Sides { before: Weight::ZERO, after },
        };
        let total = sides(whole, &|column| profile.total(column));
        let sides = |branch: &Branch| sides(branch.total, &|column| branch.total_in(column));
        let min_share = match settings.min_width {
            MinWidth::Pixels(pixels) => pixels / (width * settings.width),
            MinWidth::Percent(percent) => percent / 100.0,
        };
        let root = Block { width: whole, total, ..Block::default() };
        let mut panel = Self { left, width, blocks: vec![root], thinned: Weight::ZERO, cut_depth: None };
        let judge = |branch: &Branch, found: &mut Vec<(usize, Weight, Fate)>| {
            let fate = match branch.frame {
                None => Fate::Own(sides(branch)),
                // It has no width, so nothing is missing from the picture.
                _ if branch.total == Weight::ZERO => return false,
                _ if branch.depth >= settings.max_depth => Fate::Cut(deepest(profile, branch)),
                _ if branch.total.share_of(whole) < min_share => Fate::Thinned,
                Some(frame) => Fate::Drawn(frame, sides(branch)),
            };
            found.push((branch.depth, branch.total, fate));
            matches!(fate, Fate::Drawn(..))
        };
        // The blocks from the root to the branch's parent, each with the place of its next child.
        let mut path = vec![(0, Weight::ZERO)];
        parallel_walk::gather(profile, settings.order, settings.pace, judge, |(depth, width, fate)| {
            path.truncate(depth + 1);
            let (parent, start) = path[depth];
            path[depth].1 += width;
            let parent = &mut panel.blocks[parent];
            match fate {
                Fate::Own(own) => {
                    parent.own.before += own.before;
                    parent.own.after += own.after;
                }
                Fate::Cut(deepest) => {
                    parent.left_out += width;
                    panel.cut_depth = panel.cut_depth.max(deepest);
                }
                Fate::Thinned => {
                    parent.left_out += width;
                    panel.thinned += width;
                }
                Fate::Drawn(frame, total) => {
                    let (frame, level) = (Some(frame), depth + 1);
                    path.push((panel.blocks.len(), start));
                    panel.blocks.push(Block { frame, level, start, width, total, ..Block::default() });
                }
            }
        })?;
        Ok(panel)
    }

    /// The weight that the panel's width stands for.
    pub fn whole(&self) -> Weight {
        self.blocks[0].width
    }
}

fn deepest(profile: &Profile, branch: &Branch) -> Option<usize> {
    let weighty = branch.rows.iter().filter(|&&row| profile.weight(row) > Weight::ZERO);
    weighty.map(|&row| profile.stacks.frames(row).len()).max()
}

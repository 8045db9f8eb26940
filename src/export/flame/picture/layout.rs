//! Which frames are drawn, and where.

use std::cmp::Reverse;

use super::block::{Block, Panel, PanelKind, Sides};
use super::thinning;
use crate::analysis::diff::{AFTER, BEFORE};
use crate::analysis::parallel_walk;
use crate::error::Result;
use crate::export::flame::row_order;
use crate::export::flame::settings::{MinWidth, Settings};
use crate::model::tree::{Branch, Order};
use crate::model::{Columns, FrameId, Id, Merge, Profile, Row, Weight};

/// A column that is added to a diff here: the weight before of a stack that has none after.
const VANISHED: usize = 2;

/// The parts of the picture's width: at each side, between the panels, and for vanished stacks.
pub const MARGIN: f64 = 0.01;
const GAP: f64 = 0.015;
const SIDE_PANEL: f64 = 0.22;

/// Applies if the user gives no minimum. `thinning` then leaves out more of a large picture.
const DEFAULT_MIN_WIDTH: MinWidth = MinWidth::Pixels(0.1);

pub struct Graph {
    pub main: Panel,
    pub vanished: Option<Panel>,
    /// The functions that no stack has any more, the heaviest first.
    pub gone: Vec<GoneFunction>,
}

pub struct GoneFunction {
    pub frame: FrameId,
    /// The weight before, of the stacks in which this function is the outermost that is gone.
    pub weight: Weight,
}

/// A branch of the call tree, and what becomes of it.
#[derive(Clone)]
struct Judged {
    depth: usize,
    width: Weight,
    fate: Fate,
    /// The branch's rows for [`Panel::rows`]. Empty if the branch is drawn, or the panel lists no rows.
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
enum Fate {
    /// The branch is the stacks that end at its parent.
    Own(Sides),
    /// The branch lies beyond the greatest depth to draw. Holds the depth of its deepest stack with weight.
    Cut(Option<usize>),
    Thinned,
    /// The branch has no width, so nothing is missing from the picture.
    Weightless,
    Drawn(FrameId, Sides),
}

/// A block whose children are being placed.
struct OpenBlock {
    place: usize,
    /// Where its next child starts.
    edge: Weight,
}

impl Graph {
    pub fn of(profile: &Profile, settings: &Settings) -> Result<Self> {
        if !settings.reversed {
            return Self::of_stacks(profile, settings);
        }
        let mut reversed = with_frames_of(profile, profile.columns().clone());
        reversed.stacks = profile.restacked(|stack| stack.reverse())?;
        Self::of_stacks(&reversed, settings)
    }

    /// Lays out the stacks in the direction that they have.
    fn of_stacks(profile: &Profile, settings: &Settings) -> Result<Self> {
        let full = 1.0 - 2.0 * MARGIN;
        let is_diff = profile.columns().is_diff();
        let vanished = if is_diff { vanished_panel(profile, settings)? } else { None };
        let width = if vanished.is_some() { full - GAP - SIDE_PANEL } else { full };
        let main = lay_out(profile, settings, PanelKind::Main, width)?;
        Ok(Self { main, vanished, gone: if is_diff { gone_functions(profile) } else { Vec::new() } })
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

/// A profile without stacks, whose frames have the same ids.
fn with_frames_of(profile: &Profile, columns: Columns) -> Profile {
    let mut empty = Profile::new(columns, Merge::Nothing);
    empty.catalog = profile.catalog.clone();
    empty
}

fn vanished_panel(diff: &Profile, settings: &Settings) -> Result<Option<Panel>> {
    let mut widened = with_frames_of(diff, Columns::unnamed(VANISHED + 1));
    for (frames, weights) in diff.stacks.iter() {
        let vanished = if weights[AFTER] > Weight::ZERO { Weight::ZERO } else { weights[BEFORE] };
        widened.stacks.add(frames, 0, &[weights[BEFORE], weights[AFTER], vanished])?;
    }
    (widened.total(VANISHED) > Weight::ZERO)
        .then(|| lay_out(&widened, settings, PanelKind::Vanished, SIDE_PANEL))
        .transpose()
}

fn gone_functions(diff: &Profile) -> Vec<GoneFunction> {
    let mut remains = vec![false; diff.catalog.frame_count()];
    for (frames, _) in diff.stacks.iter().filter(|(_, weights)| weights[AFTER] > Weight::ZERO) {
        frames.iter().for_each(|&frame| remains[frame.index()] = true);
    }
    let mut gone =
        Vec::from_iter(diff.catalog.frames().map(|frame| GoneFunction { frame, weight: Weight::ZERO }));
    for (frames, weights) in diff.stacks.iter().filter(|(_, weights)| weights[AFTER] == Weight::ZERO) {
        if let Some(&frame) = frames.iter().find(|&&frame| !remains[frame.index()]) {
            gone[frame.index()].weight += weights[BEFORE];
        }
    }
    gone.retain(|function| function.weight > Weight::ZERO);
    gone.sort_by_key(|function| Reverse(function.weight));
    gone
}

/// Lays out the chosen column, in a panel that takes this part of the picture's width.
fn lay_out(profile: &Profile, settings: &Settings, kind: PanelKind, width: f64) -> Result<Panel> {
    let whole = profile.total(profile.columns().chosen);
    let is_diff = kind == PanelKind::Vanished || profile.columns().is_diff();
    let sides_of = |branch: &Branch| match is_diff {
        true => Sides { before: branch.total_in(BEFORE), after: branch.total_in(AFTER) },
        false => Sides { before: Weight::ZERO, after: branch.total },
    };
    let min_share = match settings.min_width.unwrap_or(DEFAULT_MIN_WIDTH) {
        MinWidth::Pixels(pixels) => pixels / (width * settings.still_width()),
        MinWidth::Percent(percent) => percent / 100.0,
    };
    let order = settings.order.unwrap_or(Order::Alnum);
    // This walk does most of the work of ordering the rows for the payload, which is then spared its own.
    let lists_rows =
        settings.has_script && kind == PanelKind::Main && order == Order::Alnum && !settings.reversed;
    let judge = |branch: &Branch, found: &mut Vec<Judged>| {
        let fate = match branch.frame {
            None => Fate::Own(sides_of(branch)),
            _ if branch.total == Weight::ZERO => Fate::Weightless,
            _ if branch.depth >= settings.max_depth => Fate::Cut(deepest(profile, branch)),
            _ if branch.total.share_of(whole) < min_share => Fate::Thinned,
            Some(frame) => Fate::Drawn(frame, sides_of(branch)),
        };
        let is_drawn = matches!(fate, Fate::Drawn(..));
        let rows = if lists_rows && !is_drawn { row_order::of_branch(profile, branch) } else { Vec::new() };
        found.push(Judged { depth: branch.depth, width: branch.total, fate, rows });
        is_drawn
    };

    let total = match is_diff {
        true => Sides { before: profile.total(BEFORE), after: profile.total(AFTER) },
        false => Sides { before: Weight::ZERO, after: whole },
    };
    let blocks = vec![Block { width: whole, total, ..Block::default() }];
    let left = if kind == PanelKind::Main { MARGIN } else { 1.0 - MARGIN - width };
    let rows = lists_rows.then(|| Vec::with_capacity(profile.stacks.len()));
    let mut panel = Panel { kind, left, width, blocks, thinned: Weight::ZERO, cut_depth: None, rows };
    let mut path = vec![OpenBlock { place: 0, edge: Weight::ZERO }];
    parallel_walk::gather(profile, order, settings.pace, judge, |judged| {
        place(&mut panel, &mut path, judged)
    })?;
    if settings.min_width.is_none() {
        thinning::fit_budget(&mut panel, &profile.catalog);
    }
    Ok(panel)
}

/// Adds the next branch of the walk to the panel. `path` leads from the root to the latest block.
fn place(panel: &mut Panel, path: &mut Vec<OpenBlock>, Judged { depth, width, fate, rows }: Judged) {
    if let Some(listed) = &mut panel.rows {
        listed.extend(rows);
    }
    path.truncate(depth + 1);
    let start = path[depth].edge;
    path[depth].edge += width;
    let parent = &mut panel.blocks[path[depth].place];
    match fate {
        Fate::Own(own) => {
            parent.own.before += own.before;
            parent.own.after += own.after;
        }
        Fate::Weightless => {}
        Fate::Cut(deepest) => {
            parent.left_out += width;
            panel.cut_depth = panel.cut_depth.max(deepest);
        }
        Fate::Thinned => {
            parent.left_out += width;
            parent.thinned += width;
            panel.thinned += width;
        }
        Fate::Drawn(frame, total) => {
            path.push(OpenBlock { place: panel.blocks.len(), edge: start });
            panel.blocks.push(Block {
                frame: Some(frame),
                level: depth + 1,
                start,
                width,
                total,
                ..Block::default()
            });
        }
    }
}

fn deepest(profile: &Profile, branch: &Branch) -> Option<usize> {
    let weighty = branch.rows.iter().filter(|&&row| profile.weight(row) > Weight::ZERO);
    weighty.map(|&row| profile.stacks.frames(row).len()).max()
}

//! From a call graph to stacks.
//!
//! Each node is reached by some paths, each with a weight, and spends that weight at its sites. Sharing
//! every path among all sites would make exponentially many. So only shares that would show are made in
//! proportion, and the rest are paired off whole. Every path and every site still gets exactly its due,
//! and the stacks number about as many as the sites, plus a few times [`RESOLUTION`].

use std::cmp::Reverse;

use super::flow::{Flow, part_of};
use super::graph::{Graph, View};
use crate::error::Result;
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::model::Weight;

/// A share under one part in this many of the total is too small to show.
const RESOLUTION: u64 = 10_000;

/// How many frames all the stacks of an event may hold, and how many more for each site. A long chain of
/// calls needs a number that grows with its square.
const FRAMES: usize = 1 << 23;
const FRAMES_PER_SITE: usize = 128;
/// What a step of a path counts as.
const FRAMES_PER_STEP: usize = 4;

/// The place in `steps` of a path's last frame; `None` is the empty path.
type Path = Option<u32>;

struct Spreader<'a, 's> {
    graph: &'a Graph,
    sink: &'a mut Sink<'s>,
    expansion: &'a mut ExpansionLimit,
    steps: Vec<(Path, FrameId)>,
    frames_left: usize,
    truncated: Option<FrameId>,
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
}

/// Adds the stacks of each kept event, which depend on no other. True if some had to be cut short.
pub fn add_stacks(graph: &Graph, sink: &mut Sink, expansion: &mut ExpansionLimit) -> Result<bool> {
    let weights = vec![Weight::ZERO; graph.events];
    let (steps, stack) = (Vec::new(), Vec::new());
    let mut spreader =
        Spreader { graph, sink, expansion, steps, frames_left: 0, truncated: None, stack, weights };
    let mut total = 0;
    for (column, costs) in &graph.costs {
        total |= spreader.spread(&View::new(graph, costs), *column)?;
    }
    // An event that never happened is an answer, not a file without samples.
    if let Some(site) = graph.sites.first().filter(|_| total == 0) {
        spreader.add(None, site.frame, 0, 0)?;
    }
    Ok(spreader.truncated.is_some())
}

impl Spreader<'_, '_> {
    /// Adds one event's stacks, and gives their total.
    fn spread(&mut self, view: &View, column: usize) -> Result<u64> {
        let (graph, flow) = (self.graph, Flow::new(view));
        let total: u64 = flow.as_root.iter().sum();
        let listed: usize = graph.sites.iter().map(|site| graph.callers(site.node).len()).sum();
        self.frames_left = FRAMES + FRAMES_PER_SITE * graph.sites.len() + listed.min(FRAMES * 8);
        self.steps.clear();
        let mut arrivals: Vec<Vec<(Path, u64)>> = vec![Vec::new(); graph.nodes.len()];
        for &node in &flow.order {
            let mut paths = std::mem::take(&mut arrivals[node]);
            if flow.as_root[node] > 0 {
                let path = graph.callers(node).iter().rev().fold(None, |path, &frame| self.step(path, frame));
                paths.push((path, flow.as_root[node]));
            }
            if self.frames_left == 0 && paths.iter().any(|(path, _)| path.is_some()) {
                let root = *self.truncated.get_or_insert_with(|| self.sink.frame(b"[truncated]"));
                paths = vec![(self.step(None, root), paths.iter().map(|&(_, weight)| weight).sum())];
            }
            let sites = view.own_sites.of(node).iter().map(|&site| (site, flow.by_site[site]));
            let sites = sites.filter(|&(_, weight)| weight > 0).collect();
            for (site, path, weight) in share(paths, sites, (total / RESOLUTION).max(1)) {
                let site = graph.sites[site];
                match site.callee {
                    Some(callee) => arrivals[callee].push((self.step(path, site.frame), weight)),
                    None => self.add(path, site.frame, column, weight)?,
                }
            }
        }
        Ok(total)
    }

    fn step(&mut self, path: Path, frame: FrameId) -> Path {
        self.frames_left = self.frames_left.saturating_sub(FRAMES_PER_STEP);
        self.steps.push((path, frame));
        // The expansion limit for sites keeps this below 2^32.
        Some(self.steps.len() as u32 - 1)
    }

    fn add(&mut self, mut path: Path, leaf: FrameId, column: usize, weight: u64) -> Result<()> {
        self.stack.clear();
        self.stack
            .extend((path.is_some() || self.sink.name(leaf) != crate::folded::NO_FRAME).then_some(leaf));
        while let Some(step) = path {
            let (before, frame) = self.steps[step as usize];
            self.stack.push(frame);
            path = before;
        }
        self.stack.reverse();
        // One node's many paths and sites can overdraw the frames before the next node is cut short.
        self.expansion.spend(size_of::<FrameId>() * self.stack.len().saturating_sub(self.frames_left))?;
        self.frames_left = self.frames_left.saturating_sub(self.stack.len());
        self.expansion.check_stack(self.sink, &self.stack)?;
        self.weights.fill(Weight::ZERO);
        self.weights[column] = weight.into();
        self.sink.add(&self.stack, &self.weights)
    }
}

/// Shares the paths' weights among the sites, whose own add up to the same.
fn share(mut paths: Vec<(Path, u64)>, mut sites: Vec<(usize, u64)>, least: u64) -> Vec<(usize, Path, u64)> {
    if let [(path, _)] = paths[..] {
        return sites.into_iter().map(|(site, weight)| (site, path, weight)).collect();
    }
    let total: u128 = paths.iter().map(|&(_, weight)| u128::from(weight)).sum();
    paths.sort_by_key(|&(_, weight)| Reverse(weight));
    sites.sort_by_key(|&(_, weight)| Reverse(weight));
    let (mut shares, mut wanted) = (Vec::new(), sites.clone());
    for (path, left) in &mut paths {
        let weight = *left;
        let parts =
            sites.iter().map(|&(_, due)| part_of(weight, due, total)).take_while(|&part| part >= least);
        // With a single share that shows, splitting the path would only shave off a crumb.
        if parts.clone().nth(1).is_none() {
            break;
        }
        for (part, (site, due)) in parts.zip(&mut wanted) {
            shares.push((*site, *path, part));
            (*left, *due) = (*left - part, *due - part);
        }
    }
    // The light sites most likely belong to the heavy paths, and the light paths to the heavy sites.
    for (path, mut left) in paths {
        while left > 0
            && let Some((site, due)) = wanted.last_mut()
        {
            let part = left.min(*due);
            shares.extend((part > 0).then_some((*site, path, part)));
            (left, *due) = (left - part, *due - part);
            wanted.pop_if(|(_, due)| *due == 0);
        }
    }
    shares.sort_unstable();
    shares.dedup_by(|next, kept| {
        let is_same = (next.0, next.1) == (kept.0, kept.1);
        kept.2 += if is_same { next.2 } else { 0 };
        is_same
    });
    shares
}

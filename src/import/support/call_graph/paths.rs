//! Following the calls down from the roots.
//!
//! Each node is reached by some paths, each with a weight, and spends that weight at its sites. The stacks number
//! about as many as the sites, plus a few times [`RESOLUTION`].

use super::flow::Flow;
use super::graph::CallGraph;
use super::share::{Share, Weighted, share};
use super::unroll::unrolled;
use super::view::{Sign, View};
use crate::error::Result;
use crate::folded::TRUNCATED;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::io::Input;
use crate::model::{Frame, FrameId, Merge, Sample, SampleSink, Stacks, Weight};

/// A share under one part in this many of the total is too small to show.
const RESOLUTION: u64 = 10_000;

/// How many frames all the stacks of a measure may hold, and how many more for each site. A long chain of
/// calls needs a number that grows with its square.
const FRAMES: usize = 1 << 23;
const FRAMES_PER_SITE: usize = 128;
/// How many of those frames one [`Step`] uses up.
const FRAMES_PER_STEP: usize = 4;

const TOO_DEEP: &str = "the call graph is too deep to spell out, so some stacks start at [truncated]";

/// The place in `steps` of a path's last frame; `None` is the empty path.
type Path = Option<u32>;

#[derive(Clone, Copy)]
struct Step {
    before: Path,
    frame: FrameId,
}

struct Spreader<'a> {
    graph: &'a CallGraph,
    sink: &'a mut dyn SampleSink,
    expansion: &'a mut ExpansionLimit,
    steps: Vec<Step>,
    frames_left: usize,
    /// The frame `[truncated]`, once a stack has needed it.
    truncated: Option<FrameId>,
    stack: Vec<FrameId>,
    /// One for each column, and all zero between stacks.
    weights: Vec<Weight>,
    /// With several measures, their stacks are added up here, since a sample for each measure would repeat all columns.
    merged: Option<Stacks>,
}

/// Reports the stacks of each measure, worked out from that measure's costs alone. The warning `estimated` is shown
/// and the functions' totals are stated, unless [`CallGraph::has_exact_paths`].
pub fn report_stacks(
    graph: &CallGraph,
    input: &Input,
    estimated: &'static str,
    sink: &mut dyn SampleSink,
    expansion: &mut ExpansionLimit,
) -> Result<()> {
    let mut spreader = Spreader {
        graph,
        sink,
        expansion,
        steps: Vec::new(),
        frames_left: 0,
        truncated: None,
        stack: Vec::new(),
        weights: vec![Weight::ZERO; graph.column_count],
        merged: (graph.costs.len() > 1).then(|| Stacks::new(graph.column_count, Merge::All)),
    };
    let is_estimated = !graph.has_exact_paths();
    spreader.spread_all(is_estimated)?;
    if is_estimated {
        input.report().note_once(input.name(), estimated);
    }
    if spreader.truncated.is_some() {
        input.report().note_once(input.name(), TOO_DEEP);
    }
    Ok(())
}

impl Spreader<'_> {
    fn spread_all(&mut self, is_estimated: bool) -> Result<()> {
        let graph = self.graph;
        let functions = graph.functions();
        let mut has_weight = false;
        for costs in &graph.costs {
            let gains = View::new(graph, costs, Sign::Positive);
            let mut totals = if costs.totals.is_empty() { gains.totals() } else { costs.totals.clone() };
            let gains = unrolled(gains, &functions, &mut totals);
            has_weight |= self.spread(&gains, costs.column, Sign::Positive)? > 0;
            if gains.has_both_signs {
                let losses = View::new(graph, costs, Sign::Negative);
                let mut totals = losses.totals();
                has_weight |=
                    self.spread(&unrolled(losses, &functions, &mut totals), costs.column, Sign::Negative)?
                        > 0;
            } else if is_estimated {
                for node in (0..totals.len()).filter(|&node| functions[node] == node) {
                    self.sink.stated_total(
                        graph.chains.get(graph.nodes[node])[0],
                        costs.column,
                        totals[node].into(),
                    );
                }
            }
        }
        // An event that never happened is an answer, not a file without samples.
        if let Some(site) = graph.sites.first().filter(|_| !has_weight) {
            self.add(None, site.frame, 0, Weight::ZERO)?;
        }
        let mut merged = self.merged.iter().flat_map(Stacks::iter);
        merged.try_for_each(|(stack, weights)| self.sink.sample(&Sample::new(stack, weights)))
    }

    /// Adds the stacks of one view, and gives the magnitude of their total.
    fn spread(&mut self, view: &View, column: usize, sign: Sign) -> Result<u64> {
        let graph = self.graph;
        let flow = Flow::new(view);
        let total: u64 = flow.as_root.iter().sum();
        let listed: usize = graph.sites.iter().map(|site| graph.callers(site.node).len()).sum();
        self.frames_left = FRAMES + FRAMES_PER_SITE * graph.sites.len() + listed.min(FRAMES * 8);
        self.steps.clear();
        let mut arrivals: Vec<Vec<Weighted<Path>>> = vec![Vec::new(); view.node_count];
        for &node in &flow.order {
            let mut paths = std::mem::take(&mut arrivals[node]);
            if flow.as_root[node] > 0 {
                let path = graph.callers(node).iter().rev().fold(None, |path, &frame| self.step(path, frame));
                paths.push(Weighted { item: path, weight: flow.as_root[node] });
            }
            if self.frames_left == 0 && paths.iter().any(|path| path.item.is_some()) {
                let root = *self.truncated.get_or_insert_with(|| self.sink.frame(Frame::named(TRUNCATED)));
                let weight = paths.iter().map(|path| path.weight).sum();
                paths = vec![Weighted { item: self.step(None, root), weight }];
            }
            let sites = view
                .own_sites
                .of(node)
                .iter()
                .map(|&site| Weighted { item: site, weight: flow.by_site[site] });
            let sites = sites.filter(|site| site.weight > 0).collect();
            for Share { site, path, weight } in share(paths, sites, (total / RESOLUTION).max(1)) {
                let site = view.sites[site];
                match (site.callee, site.frame) {
                    (Some(callee), frame) => {
                        let item = frame.map_or(path, |frame| self.step(path, frame));
                        arrivals[callee].push(Weighted { item, weight });
                    }
                    (None, Some(leaf)) if sign == Sign::Negative => {
                        self.add(path, leaf, column, Weight::from(weight).negated())?
                    }
                    (None, Some(leaf)) => self.add(path, leaf, column, weight.into())?,
                    (None, None) => unreachable!("a site without a frame has a callee"),
                }
            }
        }
        Ok(total)
    }

    /// The path that goes on from `before` to `frame`.
    fn step(&mut self, before: Path, frame: FrameId) -> Path {
        self.frames_left = self.frames_left.saturating_sub(FRAMES_PER_STEP);
        self.steps.push(Step { before, frame });
        // The expansion limit for sites keeps this below 2^32.
        Some(self.steps.len() as u32 - 1)
    }

    fn add(&mut self, mut path: Path, leaf: FrameId, column: usize, weight: Weight) -> Result<()> {
        self.stack.clear();
        self.stack.extend((path.is_some() || Some(leaf) != self.graph.no_frame).then_some(leaf));
        while let Some(step) = path {
            let Step { before, frame } = self.steps[step as usize];
            self.stack.push(frame);
            path = before;
        }
        self.stack.reverse();
        // One node's many paths and sites can overdraw the frames before the next node is cut short.
        self.expansion.spend(size_of::<FrameId>() * self.stack.len().saturating_sub(self.frames_left))?;
        self.frames_left = self.frames_left.saturating_sub(self.stack.len());
        if let Some(merged) = &mut self.merged {
            return merged.add(&self.stack, column, &[weight]).map(drop);
        }
        self.weights[column] = weight;
        self.sink.sample(&Sample::new(&self.stack, &self.weights))?;
        self.weights[column] = Weight::ZERO;
        Ok(())
    }
}

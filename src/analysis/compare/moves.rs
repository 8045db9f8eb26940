//! Work that only moved, as in a rename, an inlining or a new wrapper.
//!
//! Costs are split along the edges of the call graph. Among the edges that meet at one function, those that really
//! fell hand their loss over to those that rose, in proportion, as if the work had been there before. A fall counts
//! only as far as it is there without scaling too, so a change of scale explains nothing. What a source can hand
//! over does not depend on the rise that takes it, so a greater rise always leaves more unexplained.

use super::functions::FunctionId;
use super::noise::Spread;
use super::sides::{ByReach, BySide};
use super::significance::Test;
use crate::model::{Id, ids};
use crate::sys::hash::HashMap;

/// A cost has vanished if about this part of it is left, and this many samples, or less.
const TRACE_PART: f64 = 0.01;
const TRACE_SAMPLES: f64 = 3.0;
/// A rise takes over up to this multiple of its size. Noise makes some rises greater than their source's fall and
/// some less, and taking no more than each rise would keep the first and drop the second.
const MOST_TAKEN: f64 = 2.0;

/// The cost of `callee` under `caller`, which is `None` at the root.
#[derive(Default)]
struct Edge {
    caller: Option<FunctionId>,
    callee: FunctionId,
    amount: BySide<f64>,
    /// From 0 to 1: how sure it is that the amount changed, and that it is on one side only.
    sureness: f64,
    one_sidedness: f64,
    /// How much it has handed over or taken, and from which edge most of the latter came.
    moved: f64,
    source: Option<usize>,
}

#[derive(Default)]
struct Edges {
    list: Vec<Edge>,
    index: HashMap<(Option<FunctionId>, FunctionId), u32>,
}

/// Where an edge meets others, and with what weight.
type End = fn(&Edge) -> (Option<FunctionId>, f64);

/// The ways in which self cost moves, from sources to sinks, the likeliest first.
const SELF_MOVES: [(End, End); 5] = [
    // A rename: from a vanished function to a new sibling. Many small ones move too, though none is sure.
    (|from| (from.caller, from.one_sidedness), |to| (to.caller, to.one_sidedness)),
    // Inlining: to the caller.
    (|from| (from.caller, from.sureness), |to| (Some(to.callee), to.sureness)),
    // Code that was split off: to a callee.
    (|from| (Some(from.callee), from.sureness), |to| (to.caller, to.sureness)),
    // The same two for a leaf that sets up no frame, and so hangs under its caller's caller.
    (|from| (from.caller, from.sureness * from.one_sidedness), |to| (to.caller, to.sureness)),
    (|from| (from.caller, from.sureness), |to| (to.caller, to.one_sidedness)),
];
/// Calls move between the callers of one function.
const BY_CALLEE: End = |edge| (Some(edge.callee), edge.sureness);

/// The amounts of each function, where work that moved there counts as if it had been there before.
#[derive(Default)]
pub struct Moves {
    pub amounts: Vec<ByReach<BySide<f64>>>,
    /// For a function that took work over, the one that the most came from.
    pub sources: HashMap<FunctionId, FunctionId>,
    /// Self costs, and inclusive costs.
    leaves: Edges,
    calls: Edges,
    /// For each row that has frames: its index, its edge in `leaves`, and its edges in `calls`.
    paths: Vec<(usize, u32, Vec<u32>)>,
    /// By function: whether both sides have it.
    is_lasting: Vec<bool>,
    can_move: bool,
}

impl Moves {
    pub fn new(test: &Test, can_move: bool) -> Self {
        let is_lasting = |id: FunctionId| {
            test.pooled.is_judged(id) && one_sidedness(test, test.amounts[id.index()].total) < 0.5
        };
        let is_lasting = ids(test.amounts.len()).map(is_lasting).collect();
        let mut moves = Self { is_lasting, can_move, ..Self::default() };
        let mut last_row = vec![usize::MAX; test.amounts.len()];
        for (row, stack) in test.pooled.stacks.iter().enumerate() {
            let Some(&leaf) = stack.last() else { continue };
            // Passing over the callers that one side lacks keeps self costs in place when a module is renamed.
            let caller = stack.iter().copied().rfind(|&id| id != leaf && moves.is_lasting[id.index()]);
            let mut is_outermost = |id: FunctionId| std::mem::replace(&mut last_row[id.index()], row) != row;
            let depths = (0..stack.len()).filter(|&depth| is_outermost(stack[depth]));
            let path = depths.map(|depth| moves.calls.add(stack[..depth].last().copied(), stack[depth]));
            moves.paths.push((row, moves.leaves.add(caller, leaf), path.collect()));
        }
        moves
    }

    /// Works out `amounts` and `sources` for the rows that are open.
    pub fn find(&mut self, test: &Test, is_open: &[bool]) {
        let Self { leaves, calls, is_lasting, .. } = self;
        let paths = self.paths.iter().filter(|&&(row, ..)| is_open[row]);
        for edge in leaves.list.iter_mut().chain(&mut calls.list) {
            *edge = Edge { caller: edge.caller, callee: edge.callee, ..Edge::default() };
        }
        for (row, leaf, path) in paths.clone() {
            leaves.list[leaf.index()].amount += test.rows[*row];
            path.iter().for_each(|call| calls.list[call.index()].amount += test.rows[*row]);
        }
        for edge in &mut leaves.list {
            // What a function lost under one caller and gained under another is no change of its own.
            let own = test.amounts[edge.callee.index()].own;
            edge.weigh(test, Some(own), (own.rise() / edge.amount.rise()).clamp(0.0, 1.0));
        }
        for edge in &mut calls.list {
            let one_sided = edge.caller.filter(|caller| !is_lasting[caller.index()]);
            edge.weigh(test, one_sided.map(|caller| test.amounts[caller.index()].total), 1.0);
        }
        if self.can_move {
            SELF_MOVES.into_iter().for_each(|(from, to)| leaves.transfer(from, to));
            calls.transfer(BY_CALLEE, BY_CALLEE);
        }

        let mut amounts = vec![ByReach::<BySide<f64>>::default(); test.amounts.len()];
        for (row, leaf, path) in paths {
            let amount = test.rows[*row];
            let with_moved = |part: f64| BySide { before: amount.before + part * amount.rise(), ..amount };
            let leaf = &leaves.list[leaf.index()];
            let mut part = leaf.moved_part();
            amounts[leaf.callee.index()].own += with_moved(part);
            // A call that moved explains the frames above it, but not the callee or anything below.
            for call in path.iter().rev().map(|call| &calls.list[call.index()]) {
                amounts[call.callee.index()].total += with_moved(part);
                part = part.max(call.moved_part());
            }
        }
        let mut taken = Vec::from_iter(leaves.taken(|it| Some(it.callee)).chain(calls.taken(|it| it.caller)));
        taken.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.sources = taken.into_iter().map(|(_, to_and_from)| to_and_from).collect();
        self.amounts = amounts;
    }
}

/// Near 1 if one side has no more than a trace of the amount, and near 0 otherwise.
fn one_sidedness(test: &Test, amount: BySide<f64>) -> f64 {
    let grain = if amount.rise() > 0.0 { test.grains().before } else { test.grains().after };
    let trace = TRACE_PART * amount.most() + (TRACE_SAMPLES * grain).min(amount.most() / 10.0);
    if trace > 0.0 { libm::exp(-(amount.least() / trace).powi(6)) } else { 0.0 }
}

impl Edge {
    /// A change is sure from two standard deviations on, and not at all up to one. An edge too small to tell is as
    /// sure as the `whole` that it belongs to. Only this `part` of its change can move.
    fn weigh(&mut self, test: &Test, whole: Option<BySide<f64>>, part: f64) {
        let direction = self.amount.rise().signum();
        let unscaling = if direction < 0.0 { 1.0 / test.scale.ratio.max(1.0) } else { 1.0 };
        let deviation =
            |amount: BySide<f64>| direction * test.deviation(amount.scaled(unscaling), Spread::USUAL);
        // An edge that only frees more than before has no work to hand over.
        if self.amount.most() > 0.0 && part > 0.0 {
            self.sureness =
                part * (deviation(self.amount).max(whole.map_or(0.0, deviation)) - 1.0).clamp(0.0, 1.0);
            self.one_sidedness = part * one_sidedness(test, self.amount);
        }
    }

    fn moved_part(&self) -> f64 {
        if self.moved > 0.0 { self.moved / self.amount.rise().abs() } else { 0.0 }
    }
}

impl Edges {
    fn add(&mut self, caller: Option<FunctionId>, callee: FunctionId) -> u32 {
        *self.index.entry((caller, callee)).or_insert_with(|| {
            self.list.push(Edge { caller, callee, ..Edge::default() });
            u32::from_index(self.list.len() - 1)
        })
    }

    fn transfer(&mut self, from: End, to: End) {
        // An edge's place, and its demand there; negative for a supply.
        let bid = |edge: &Edge| {
            let left = (edge.amount.rise().abs() - edge.moved).max(0.0);
            let (end, factor) = if edge.amount.rise() > 0.0 { (to, MOST_TAKEN) } else { (from, -1.0) };
            let (place, weight) = end(edge);
            Some((place, factor * weight * left)).filter(|&(_, bid)| bid != 0.0)
        };
        let mut bids =
            Vec::from_iter(self.list.iter().zip(0..).filter_map(|(edge, at)| Some((bid(edge)?, at))));
        bids.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for meeting in bids.chunk_by(|(a, _), (b, _)| a.0 == b.0) {
            let supply: f64 = meeting.iter().map(|((_, bid), _)| (-bid).max(0.0)).sum();
            let demand: f64 = meeting.iter().map(|((_, bid), _)| bid.max(0.0)).sum();
            for &((_, bid), index) in meeting {
                let edge: &mut Edge = &mut self.list[index];
                let moved = bid.abs() * supply.min(demand) / if bid > 0.0 { demand } else { supply };
                if bid > 0.0 && moved > edge.moved {
                    edge.source = Some(meeting[0].1);
                }
                edge.moved += moved;
            }
        }
    }

    /// For each edge that took work over: how much, its `function`, and that of its source.
    fn taken(
        &self,
        function: fn(&Edge) -> Option<FunctionId>,
    ) -> impl Iterator<Item = (f64, (FunctionId, FunctionId))> {
        let taken = move |to: &Edge| Some((to.moved, function(to).zip(function(&self.list[to.source?]))?));
        self.list.iter().filter_map(taken)
    }
}

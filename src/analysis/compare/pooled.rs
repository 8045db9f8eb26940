//! The runs added up: what each stack and each function costs on each side, and in each run.
//!
//! A *weight* is what the input says, exactly, summed over a side. An *amount* is what the tests work on: a
//! floating-point number in the same unit, for one average run.

use regex::bytes::Regex;

use super::functions::{FunctionId, Functions};
use super::runs::{Distinct, Entry, Run, Runs};
use super::sides::{ByReach, BySide, Side};
use crate::analysis::counts::Sampling;
use crate::model::{Id, Interner, Row, Weight};

/// Samples weigh about the same if the shares of samples and of weight differ by no more than this in all.
const EVEN_WEIGHTS: f64 = 0.15;
/// Only a stack's sum is known, not how its samples' weights vary. Waits and sizes are taken to be
/// exponentially distributed, which doubles the variance of their sum.
const UNEVEN_VARIANCE: f64 = 2.0;

pub struct Pooled {
    pub functions: Functions,
    stacks: Interner<FunctionId, Row>,
    /// By row. [`Pooled::scale_before`] scales those before the change, here and in `costs` and `whole`.
    amounts: Vec<BySide<f64>>,
    /// By row: whether the user accepts whatever happened to the stack.
    pub is_ignored: Vec<bool>,
    /// By row.
    pub weights: Vec<BySide<Weight>>,
    /// By function.
    costs: Vec<ByReach<Cost>>,
    pub whole: Cost,
    /// The sum of each side's weights without their signs, which is what shares are of.
    pub magnitude: BySide<Weight>,
    pub runs: BySide<Vec<RunAmounts>>,
}

/// What some set of stacks costs.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub weight: BySide<Weight>,
    pub amount: BySide<f64>,
    pub samples: BySide<f64>,
    /// The sampling variance of `weight`, summed over both sides, if samples differ in weight; else 0.
    uneven_variance: f64,
}

pub struct RunAmounts {
    /// By function.
    pub functions: Vec<ByReach<f64>>,
    pub whole: f64,
    /// The same without the ignored stacks.
    pub judged: f64,
    pub sampling: Sampling,
}

impl Cost {
    #[inline]
    fn add(&mut self, other: &Self) {
        self.weight += other.weight;
        self.amount += other.amount;
        self.samples += other.samples;
        self.uneven_variance += other.uneven_variance;
    }

    /// Whether no stack has weight on one of the sides.
    pub fn is_one_sided(&self) -> bool {
        self.weight.before == Weight::ZERO || self.weight.after == Weight::ZERO
    }
}

impl Pooled {
    pub fn new(runs: Runs, ignored: &[Regex]) -> Self {
        let is_even = Side::BOTH.into_iter().all(|side| samples_weigh_the_same(&runs, side));
        let Runs { functions, stacks, runs, .. } = runs;
        let matches =
            |function| ignored.iter().any(|pattern| pattern.is_match(&functions.get(function).name));
        let matching: Vec<bool> = functions.ids().map(matches).collect();
        let holds_match = |stack: &[FunctionId]| stack.iter().any(|function| matching[function.index()]);
        let mut pooled = Self {
            is_ignored: stacks.iter().map(|stack| !ignored.is_empty() && holds_match(stack)).collect(),
            costs: vec![ByReach::default(); functions.len()],
            functions,
            stacks,
            amounts: Vec::new(),
            weights: Vec::new(),
            whole: Cost::default(),
            magnitude: BySide::from_fn(|side| {
                runs[side].iter().flat_map(|run| &run.entries).map(|entry| entry.weight.magnitude()).sum()
            }),
            runs: BySide::default(),
        };
        let mut rows = vec![Cost::default(); pooled.stacks.len()];
        for side in Side::BOTH {
            let add = |run| pooled.add_run(run, side, runs[side].len(), is_even, &mut rows);
            pooled.runs[side] = runs[side].iter().map(add).collect();
        }
        let mut distinct = Distinct::new(&pooled.functions);
        for (stack, row) in pooled.stacks.iter().zip(&rows) {
            pooled.whole.add(row);
            distinct.each(stack, |_, function| pooled.costs[function.index()].total.add(row));
            if let Some(leaf) = stack.last() {
                pooled.costs[leaf.index()].own.add(row);
            }
        }
        pooled.amounts = rows.iter().map(|row| row.amount).collect();
        pooled.weights = rows.iter().map(|row| row.weight).collect();
        pooled
    }

    /// Adds one of a side's `run_count` runs to `rows`. Where samples weigh about the same, each counts as
    /// the run's average one: a pause of the machine adds weight to whatever was running, but no samples.
    fn add_run(
        &self,
        run: &Run,
        side: Side,
        run_count: usize,
        is_even: bool,
        rows: &mut [Cost],
    ) -> RunAmounts {
        let whole = run.entries.iter().map(|entry| entry.weight).sum::<Weight>().to_f64();
        let samples: f64 = run.entries.iter().map(|entry| entry.samples).sum();
        let goes_by_samples = is_even && samples > 0.0 && matches!(run.sampling, Sampling::Counted(_));
        let mut functions = vec![ByReach::<f64>::default(); self.functions.len()];
        let mut distinct = Distinct::new(&self.functions);
        let mut judged = 0.0;
        for &Entry { row, weight, samples: own_samples } in &run.entries {
            let amount = if goes_by_samples { own_samples * (whole / samples) } else { weight.to_f64() };
            let cost = &mut rows[row.index()];
            cost.weight[side] += weight;
            cost.amount[side] += amount / run_count as f64;
            cost.samples[side] += own_samples;
            if !is_even {
                cost.uneven_variance += UNEVEN_VARIANCE * amount * amount / own_samples.max(1.0);
            }
            judged += if self.is_ignored[row.index()] { 0.0 } else { amount };
            let stack = self.stacks.get(row);
            distinct.each(stack, |_, function| functions[function.index()].total += amount);
            if let Some(leaf) = stack.last() {
                functions[leaf.index()].own += amount;
            }
        }
        RunAmounts { functions, whole, judged, sampling: run.sampling }
    }

    /// Multiplies each row's amount before the change by its scale, which makes it comparable with that after.
    /// The runs' own amounts stay.
    pub fn scale_before(&mut self, scales: &[f64]) {
        self.whole.amount.before = 0.0;
        for cost in &mut self.costs {
            cost.own.amount.before = 0.0;
            cost.total.amount.before = 0.0;
        }
        let mut distinct = Distinct::new(&self.functions);
        for ((stack, amount), scale) in self.stacks.iter().zip(&mut self.amounts).zip(scales) {
            amount.before *= scale;
            self.whole.amount.before += amount.before;
            distinct
                .each(stack, |_, function| self.costs[function.index()].total.amount.before += amount.before);
            if let Some(leaf) = stack.last() {
                self.costs[leaf.index()].own.amount.before += amount.before;
            }
        }
    }

    /// Whether some weight is negative, as in a delta of heap profiles. A total is then a net, and no measure of size.
    pub fn is_signed(&self) -> bool {
        Side::BOTH.into_iter().any(|side| self.magnitude[side] != self.whole.weight[side])
    }

    /// The amount of a whole average run, without the signs of its stacks. Signed runs are never scaled.
    pub fn size(&self) -> BySide<f64> {
        if !self.is_signed() {
            return self.whole.amount;
        }
        BySide::from_fn(|side| self.magnitude[side].to_f64() / self.runs[side].len().max(1) as f64)
    }

    pub fn cost(&self, function: FunctionId) -> &ByReach<Cost> {
        &self.costs[function.index()]
    }

    /// Every stack, root first, and its amounts.
    pub fn rows(&self) -> impl Iterator<Item = (&[FunctionId], BySide<f64>)> + Clone {
        self.stacks.iter().zip(self.amounts.iter().copied())
    }

    /// How many times the variance of a cost exceeds that of as much weight in average samples.
    pub fn lumpiness(&self, cost: &Cost) -> f64 {
        let weight = |cost: &Cost| cost.weight.before.to_f64().abs() + cost.weight.after.to_f64().abs();
        if cost.uneven_variance == 0.0 || weight(cost) == 0.0 {
            return 1.0;
        }
        let magnitude = self.magnitude.before.to_f64() + self.magnitude.after.to_f64();
        cost.uneven_variance / weight(cost) / (magnitude / self.whole.samples.sum())
    }
}

/// False for a profile of waits or allocations, say, where the number of samples says little of the weight.
fn samples_weigh_the_same(runs: &Runs, side: Side) -> bool {
    // By leaf, and last for the empty stack.
    let mut differences = vec![0.0; runs.functions.len() + 1];
    for run in &runs.runs[side] {
        let whole: f64 = run.entries.iter().map(|entry| entry.weight.to_f64().abs()).sum();
        let samples: f64 = run.entries.iter().map(|entry| entry.samples).sum();
        for entry in run.entries.iter().filter(|_| samples > 0.0) {
            let leaf = runs.stacks.get(entry.row).last().map_or(runs.functions.len(), |leaf| leaf.index());
            differences[leaf] += entry.weight.to_f64().abs() / whole - entry.samples / samples;
        }
    }
    let distance = differences.iter().map(|difference| difference.abs()).sum::<f64>() / 2.0;
    distance <= EVEN_WEIGHTS * runs.runs[side].len() as f64
}

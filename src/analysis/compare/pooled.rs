//! The runs added up: what each stack and each function costs on each side, and in each run.
//!
//! A *weight* is what the input says, exactly, summed over a side. An *amount* is what the tests work on: a
//! floating-point number in the same unit, for one average run. Where samples weigh about the same, an amount is
//! their number times their mean weight, since a pause of the machine adds weight to whatever ran, but no samples.

use std::ops::AddAssign;

use super::alignment;
use super::comparison::Settings;
use super::functions::{FunctionId, Functions};
use super::growth::{Growth, relative_variance};
use super::runs::{RunWeights, Runs, StackWeight};
use super::sides::{ByReach, BySide, Side, tally};
use crate::analysis::counts::Sampling;
use crate::model::{Id, Interner, Row, Weight, ids};

/// The greatest total variation distance between one run's shares of weight and of samples that pauses explain.
const EVEN_WEIGHTS: f64 = 0.15;
/// Waits and sizes are taken to be exponentially distributed, which doubles the variance of their sum.
const UNEVEN_VARIANCE: f64 = 2.0;
/// Only for a function with this share, or with that of `--min-change`, is the amount of each run kept.
const TRACKED_SHARE: f64 = 0.0005;

#[derive(Default)]
pub struct Pooled {
    pub functions: Functions,
    pub stacks: Interner<FunctionId, Row>,
    /// By row.
    pub rows: Vec<Cost>,
    /// By row: whether the user accepts whatever happened to the stack.
    pub is_ignored: Vec<bool>,
    /// By function.
    pub costs: Vec<ByReach<Cost>>,
    pub whole: Cost,
    /// The amount of a whole average run, without the signs of its stacks.
    pub size: BySide<f64>,
    /// The amount that one sample adds to the average run; 0 if that is unknown or exact.
    pub grains: BySide<f64>,
    /// The functions of [`RunAmounts::tracked`], in order.
    pub tracked: Vec<FunctionId>,
    pub runs: BySide<Vec<RunAmounts>>,
    /// See [`Runs::are_paired`].
    pub are_paired: bool,
}

/// What some set of stacks costs.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub weight: BySide<Weight>,
    pub amount: BySide<f64>,
    /// If samples differ in weight: the sum of their squares, over that of an average sample's weight. Else 0.
    squares: f64,
}

pub struct RunAmounts {
    pub tracked: Vec<ByReach<f64>>,
    pub whole: f64,
    /// The same without the ignored stacks.
    pub judged: f64,
}

impl Cost {
    pub fn has_weight(&self) -> bool {
        self.weight.before != Weight::ZERO || self.weight.after != Weight::ZERO
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.weight += other.weight;
        self.amount += other.amount;
        self.squares += other.squares;
    }
}

impl Pooled {
    pub fn new(runs: &Runs, settings: &Settings) -> Self {
        let mut pooled =
            Self { functions: alignment::functions(runs), are_paired: runs.are_paired, ..Self::default() };
        let row_of = BySide::from_fn(|side| pooled.add_weights(runs, side));
        let is_even = Side::BOTH.into_iter().all(|side| pooled.is_even(&runs.runs[side], &row_of[side]));
        let goes_by_samples = is_even && runs.all().all(|run| matches!(run.sampling, Sampling::Counted(_)));
        let common_period = common_period(runs, settings.alpha).filter(|_| goes_by_samples);
        let amounts = |side: Side, run: usize, period: f64| {
            let row_of = &row_of[side];
            runs.runs[side][run].stacks.iter().map(move |&StackWeight { row, weight, samples }| {
                let amount = if goes_by_samples { f64::from(samples) * period } else { f64::from(weight) };
                (row_of[row.index()], amount, f64::from(samples))
            })
        };
        for side in Side::BOTH {
            let count = runs.runs[side].len();
            let samples: f64 = runs.runs[side].iter().map(|run| run.samples).sum();
            let period = common_period.unwrap_or(mean_period(&runs.runs[side]));
            for (row, amount, samples) in (0..count).flat_map(|run| amounts(side, run, period)) {
                let row = &mut pooled.rows[row.index()];
                row.amount[side] += amount / count as f64;
                row.squares += if is_even { 0.0 } else { amount * amount / samples.max(1.0) / period };
            }
            for row in pooled.rows.iter_mut().filter(|_| !goes_by_samples) {
                row.amount[side] = row.weight[side].to_f64() / count.max(1) as f64;
            }
            pooled.size[side] = pooled.rows.iter().map(|row| row.amount[side].abs()).sum();
            pooled.grains[side] = if samples > 0.0 { pooled.size[side] / samples } else { 0.0 };
        }
        pooled.add_up(settings);
        pooled.runs = BySide::from_fn(|side| {
            let period = |run| common_period.unwrap_or(mean_period(&runs.runs[side][run..=run]));
            (0..runs.runs[side].len())
                .map(|run| pooled.run_amounts(amounts(side, run, period(run))))
                .collect()
        });
        pooled
    }

    /// Gives the row here for each row of `runs`.
    fn add_weights(&mut self, runs: &Runs, side: Side) -> Vec<Row> {
        let (mut stack, mut rows) = (Vec::new(), Vec::new());
        for (spellings, weight) in runs.stacks.iter().zip(&runs.weights) {
            stack.clear();
            stack.extend(spellings.iter().map(|spelling| self.functions.of_spelling[side][spelling.index()]));
            let row = self.stacks.intern(&stack);
            self.rows.resize(self.stacks.len(), Cost::default());
            self.rows[row.index()].weight[side] += weight[side];
            rows.push(row);
        }
        rows
    }

    fn add_up(&mut self, settings: &Settings) {
        self.rows.iter().for_each(|&row| self.whole += row);
        self.costs = self.tally(self.rows.iter().copied());
        let ignored = Vec::from_iter(self.functions.list.iter().map(|it| settings.ignores(&it.name)));
        self.is_ignored = self.stacks.iter().map(|stack| indices(stack).any(|id| ignored[id])).collect();
        let least = TRACKED_SHARE.min(settings.min_change.unwrap_or(1.0));
        let is_tracked = |side, id: FunctionId| self.amount(id).total[side].abs() > least * self.size[side];
        let all = ids(self.costs.len());
        self.tracked =
            all.filter(|&id| is_tracked(Side::Before, id) || is_tracked(Side::After, id)).collect();
    }

    fn run_amounts(&self, rows: impl Iterator<Item = (Row, f64, f64)>) -> RunAmounts {
        let (mut whole, mut judged) = (0.0, 0.0);
        let stacks = rows.map(|(row, amount, _)| {
            whole += amount;
            judged += if self.is_ignored[row.index()] { 0.0 } else { amount };
            (indices(self.stacks.get(row)), amount)
        });
        let amounts = tally(self.costs.len(), stacks);
        RunAmounts { tracked: self.tracked.iter().map(|id| amounts[id.index()]).collect(), whole, judged }
    }

    /// False for a profile of waits or allocations, say. Pauses also give some functions more weight than samples,
    /// but other ones in each run, so only the excess beyond two standard errors counts.
    fn is_even(&self, runs: &[RunWeights], row_of: &[Row]) -> bool {
        // By leaf, and last for the empty stack: the sum of the runs' excesses, and of their squares.
        let empty = self.functions.list.len();
        let (mut sums, mut excesses) = (vec![(0.0, 0.0); empty + 1], vec![0.0; empty + 1]);
        for run in runs.iter().filter(|run| run.samples > 0.0) {
            let magnitude = run.magnitude.to_f64();
            for &StackWeight { row, weight, samples } in &run.stacks {
                let leaf = self.stacks.get(row_of[row.index()]).last().map_or(empty, |leaf| leaf.index());
                excesses[leaf] += f64::from(weight.abs()) / magnitude - f64::from(samples) / run.samples;
            }
            for ((sum, squares), excess) in sums.iter_mut().zip(&mut excesses) {
                *sum += *excess;
                *squares += std::mem::take(excess).powi(2);
            }
        }
        let count = runs.len().max(1) as f64;
        let sure_excess = |&(sum, squares): &(f64, f64)| {
            let variance = (squares - sum * sum / count).max(0.0) / (count - 1.0).max(1.0);
            (sum / count - 2.0 * (variance / count).sqrt()).max(0.0)
        };
        sums.iter().map(sure_excess).sum::<f64>() <= EVEN_WEIGHTS / count.sqrt()
    }

    pub fn amount(&self, function: FunctionId) -> ByReach<BySide<f64>> {
        ByReach::from_fn(|reach| self.costs[function.index()][reach].amount)
    }

    pub fn is_judged(&self, function: FunctionId) -> bool {
        self.functions.list[function.index()].is_judged
    }

    /// The costs of the functions, given one for each row.
    pub fn tally<T: Copy + Default + AddAssign>(&self, rows: impl Iterator<Item = T>) -> Vec<ByReach<T>> {
        tally(self.functions.list.len(), self.stacks.iter().map(indices).zip(rows))
    }

    /// Kish's design effect: how many times the sampling variance of a cost exceeds that of average samples.
    pub fn design_effect(&self, cost: &Cost) -> f64 {
        let effect = cost.squares / (cost.weight.before.magnitude() + cost.weight.after.magnitude()).to_f64();
        if effect.is_normal() { UNEVEN_VARIANCE * effect } else { 1.0 }
    }

    /// The relative variance that sampling gives the ratio of the totals.
    pub fn sampling_variance(&self) -> f64 {
        let reciprocal_counts = BySide::from_fn(|side| (self.grains[side] / self.size[side]).max(0.0));
        self.design_effect(&self.whole) * reciprocal_counts.sum()
    }
}

fn indices(stack: &[FunctionId]) -> impl Iterator<Item = usize> {
    stack.iter().map(|function| function.index())
}

fn mean_period(runs: &[RunWeights]) -> f64 {
    let samples: f64 = runs.iter().map(|run| run.samples).sum();
    runs.iter().map(|run| run.magnitude).sum::<Weight>().to_f64() / samples.max(1.0)
}

/// One weight for every sample of both sides, if the runs' counts are steadier than their weights and the sides'
/// periods differ by no more than chance. Unscaled amounts are then free of the machine's pauses.
fn common_period(runs: &Runs, alpha: f64) -> Option<f64> {
    let weights = runs.figures(|run| run.weight.to_f64());
    let is_steadier = relative_variance(&runs.figures(|run| run.samples)) < relative_variance(&weights);
    let periods = Growth::of(&runs.figures(|run| run.weight.to_f64() / run.samples), 0.0, None, alpha)?;
    (is_steadier && periods.real_change(0.0).is_none()).then(|| mean_period(&runs.runs.after))
}

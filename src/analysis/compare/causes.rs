//! The few functions that explain what rose, by forward selection.
//!
//! One slower leaf raises all its ancestors, and one new caller all its callees. So the rise with the best score is
//! named, its stacks are set aside, and the other rises are tested again on the stacks that remain.

use super::comparison::{Finding, Settings, Verdict};
use super::functions::FunctionId;
use super::moves::Moves;
use super::sides::{ByReach, BySide, Reach};
use super::significance::Test;
use crate::folded::UNKNOWN;
use crate::model::{Id, ids};
use crate::sys::hash::HashMap;

/// This part of a score or a rise is about as good as all of it.
pub const AS_GOOD: f64 = 0.8;
/// Leaves that together score so many times better than their common caller did not rise because of it.
const CLEARLY_BETTER: f64 = 1.15;
/// A move is worth telling of if it accounts for this part of a rise.
const NOTABLE_MOVE: f64 = 0.25;

/// A cost that really rose.
#[derive(Clone, Copy, PartialEq)]
pub struct Candidate {
    pub function: FunctionId,
    pub reach: Reach,
}

pub struct Selected {
    pub candidate: Candidate,
    /// Without moved work, and without the stacks of the causes that were selected before it.
    pub amount: BySide<f64>,
    /// The path on which it rose most, from the root to the function.
    pub path: Vec<FunctionId>,
}

pub struct Explanation<'a> {
    pub test: &'a Test<'a>,
    /// By function.
    pub findings: Vec<ByReach<Finding>>,
    /// The costliest first.
    pub causes: Vec<Selected>,
    /// For each candidate that took over much of its rise, the function that it came from.
    pub moved_from: HashMap<FunctionId, FunctionId>,
}

struct CauseSelection<'a> {
    test: &'a Test<'a>,
    /// By row: whether the stack is neither ignored nor part of a cause.
    is_open: Vec<bool>,
    /// That of the total, if it is real.
    whole_rise: f64,
    moves: Moves,
    candidates: Vec<Candidate>,
}

impl<'a> Explanation<'a> {
    /// Of the changes that `test` finds, and `rival` does not refute. If the `total_rose`, a function that accounts
    /// for that rise needs no test of its own.
    pub fn of(test: &'a Test, rival: Option<&Test>, total_rose: bool, settings: &Settings) -> Self {
        let is_open = Vec::from_iter(test.pooled.is_ignored.iter().map(|is_ignored| !is_ignored));
        let whole_rise = if total_rose { test.judged().rise() } else { f64::INFINITY };
        let mut selection =
            CauseSelection { test, is_open, whole_rise, moves: Moves::default(), candidates: Vec::new() };
        let mut finding = |function: FunctionId, reach| {
            let (candidate, mut finding) = (Candidate { function, reach }, test.finding(function, reach));
            let can_be_refuted = matches!(finding.verdict, Verdict::Up | Verdict::Down);
            if let Some(rival) = rival.filter(|it| can_be_refuted && it.refutes(test, function, reach)) {
                finding = Finding { verdict: Verdict::Same, ..rival.finding(function, reach) };
            }
            if finding.verdict == Verdict::Same
                && selection.is_whole_rise(reach, test.amounts[function.index()][reach])
            {
                finding.verdict = Verdict::Up;
            }
            // As a caller, an unknown function is only the place where stacks broke off.
            let name = &test.pooled.functions.list[function.index()].name;
            if finding.verdict.is_rise()
                && test.pooled.is_judged(function)
                && (reach == Reach::Own || name != UNKNOWN)
            {
                selection.candidates.push(candidate);
            }
            finding
        };
        let findings = ids(test.amounts.len()).map(|id| ByReach::from_fn(|it| finding(id, it))).collect();
        if !selection.candidates.is_empty() {
            selection.moves = Moves::new(test, !settings.is_one_build);
            selection.moves.find(test, &selection.is_open);
        }
        let moved_from = selection.candidates.iter().filter_map(|&it| selection.source_of(it)).collect();
        let mut causes = Vec::from_iter(std::iter::from_fn(|| selection.next()).take(settings.most_causes));
        causes.sort_by(|a, b| b.amount.rise().total_cmp(&a.amount.rise()));
        Self { test, findings, causes, moved_from }
    }
}

impl Candidate {
    /// The stack from its root to the function, if it counts towards this cost.
    fn path_in(self, stack: &[FunctionId]) -> Option<&[FunctionId]> {
        if self.reach == Reach::Own && stack.last() != Some(&self.function) {
            return None;
        }
        stack.iter().position(|&function| function == self.function).map(|depth| &stack[..=depth])
    }
}

impl CauseSelection<'_> {
    /// A caller of most of the program, such as `main`, would tell nobody where to look.
    fn is_part(&self, reach: Reach, amount: BySide<f64>) -> bool {
        reach == Reach::Own || amount.before < self.test.size.before / 2.0
    }

    fn is_whole_rise(&self, reach: Reach, amount: BySide<f64>) -> bool {
        amount.rise() >= AS_GOOD * self.whole_rise && self.is_part(reach, amount)
    }

    fn source_of(&self, candidate: Candidate) -> Option<(FunctionId, FunctionId)> {
        let Candidate { function, reach } = candidate;
        let unexplained = self.amount(candidate).rise() / self.test.amounts[function.index()][reach].rise();
        Some((function, *self.moves.sources.get(&function)?)).filter(|_| 1.0 - unexplained >= NOTABLE_MOVE)
    }

    fn next(&mut self) -> Option<Selected> {
        let is_rise = |&it: &Candidate| {
            let amount = self.amount(it);
            self.test.is_rise(it.function, it.reach, amount) || self.is_whole_rise(it.reach, amount)
        };
        self.candidates = self.candidates.iter().copied().filter(is_rise).collect();
        let candidate = self.refine(self.best_of(self.candidates.iter().copied())?);
        let selected = Selected { candidate, amount: self.amount(candidate), path: self.path(candidate) };
        for (stack, is_open) in self.test.pooled.stacks.iter().zip(&mut self.is_open) {
            *is_open &= candidate.path_in(stack).is_none();
        }
        self.moves.find(self.test, &self.is_open);
        Some(selected)
    }

    /// The open stacks that count towards a cost, each with its path to the function and its rise.
    fn rows_of(&self, candidate: Candidate) -> impl Iterator<Item = (&[FunctionId], &[FunctionId], f64)> {
        let rows = self.test.pooled.stacks.iter().zip(&self.test.rows).zip(&self.is_open);
        rows.filter(|(_, is_open)| **is_open)
            .filter_map(move |((stack, amount), _)| Some((stack, candidate.path_in(stack)?, amount.rise())))
    }

    fn amount(&self, candidate: Candidate) -> BySide<f64> {
        self.moves.amounts[candidate.function.index()][candidate.reach]
    }

    /// Pearson's chi-squared: the greater, the larger the rise and the less else the cost holds.
    fn score(&self, candidate: Candidate) -> f64 {
        let amount = self.amount(candidate);
        amount.rise().powi(2) / (amount.before.abs() + amount.after.abs())
    }

    fn best_of(&self, candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
        candidates.min_by(|&a, &b| self.score(b).total_cmp(&self.score(a)))
    }

    /// Among the candidates that score about as well as `best`, the one that a programmer would look at: the
    /// outermost new function, or else a leaf, or else the function whose callees all rose together.
    fn refine(&self, best: Candidate) -> Candidate {
        let is_as_good = |other: &Candidate| {
            self.score(*other) >= AS_GOOD * self.score(best) && self.candidates.contains(other)
        };
        let path = self.path(best);
        let mut callers =
            path.iter().map(|&function| Candidate { function, reach: Reach::Total }).filter(is_as_good);
        let is_new = |&caller: &Candidate| {
            let amount = self.amount(caller);
            self.test.amounts[caller.function.index()].total.before == 0.0
                && amount.rise() >= AS_GOOD * amount.after
        };
        if let Some(new) = callers.clone().find(is_new) {
            return Some(Candidate { reach: Reach::Own, ..new }).filter(is_as_good).unwrap_or(new);
        }
        if best.reach == Reach::Own {
            return best;
        }
        let mut rises = vec![0.0; self.test.amounts.len()];
        self.rows_of(best).for_each(|(stack, _, rise)| rises[stack[stack.len() - 1].index()] += rise);
        let is_under = |leaf: &Candidate| {
            leaf.reach == Reach::Own && rises[leaf.function.index()] >= self.amount(*leaf).rise() / 2.0
        };
        let leaves = self.candidates.iter().copied().filter(is_under);
        let are_better =
            leaves.clone().map(|leaf| self.score(leaf)).sum::<f64>() > CLEARLY_BETTER * self.score(best);
        let is_enough = |&leaf: &Candidate| self.amount(leaf).rise() >= AS_GOOD * self.amount(best).rise();
        let leaf = self.best_of(leaves).filter(|leaf| are_better || is_enough(leaf));
        leaf.or(callers.find(|&it| self.is_part(it.reach, self.amount(it)))).unwrap_or(best)
    }

    fn path(&self, candidate: Candidate) -> Vec<FunctionId> {
        let mut rises = HashMap::<&[FunctionId], f64>::default();
        self.rows_of(candidate).for_each(|(_, path, rise)| *rises.entry(path).or_default() += rise);
        let most = rises.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(a.0)));
        most.map_or_else(Vec::new, |(path, _)| path.to_vec())
    }
}

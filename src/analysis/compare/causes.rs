//! The few functions that explain what rose.
//!
//! One slower leaf raises all its ancestors, and one new caller all its callees. So the rise that fits best is
//! named, its stacks are set aside, and the other rises are tested again on the stacks that remain.

use super::functions::FunctionId;
use super::judge::Judge;
use super::moved_calls::{Call, Calls, MovedCalls};
use super::moved_work::MovedWork;
use super::receipt::Receipt;
use super::runs::Distinct;
use super::sides::{ByReach, BySide, Reach};
use crate::model::Id;
use crate::sys::hash::HashMap;

/// The most causes that are named. Each takes a pass over all stacks.
const MOST_CAUSES: usize = 5;
/// A suspect with this part of the best fit explains the rise about as well.
const AS_GOOD: f64 = 0.8;
/// Leaves that together fit so many times better than their common caller did not rise because of it.
const CLEARLY_BETTER: f64 = 1.15;
/// A new function does new work if no more than this part of its cost moved there.
const TRACE: f64 = 0.05;

/// A cost that really rose.
#[derive(Clone, Copy, PartialEq)]
pub struct Suspect {
    pub function: FunctionId,
    pub reach: Reach,
}

pub struct Culprit {
    pub suspect: Suspect,
    pub rise: f64,
    /// From the root to the function.
    pub path: Vec<FunctionId>,
}

pub struct Inquiry<'a> {
    judge: &'a Judge<'a>,
    work: MovedWork,
    calls: Calls,
    moved_calls: MovedCalls,
    /// By row: whether the stack is ignored, or belongs to a culprit.
    is_set_aside: Vec<bool>,
    /// By function, over the stacks that are not set aside. Work that moved counts as if it had been there before.
    amounts: Vec<ByReach<BySide<f64>>>,
}

impl Suspect {
    /// The stack from its root to the suspect, if it counts towards the suspect's cost.
    fn path_in(self, stack: &[FunctionId]) -> Option<&[FunctionId]> {
        if self.reach == Reach::Own && stack.last() != Some(&self.function) {
            return None;
        }
        stack.iter().position(|&function| function == self.function).map(|depth| &stack[..=depth])
    }
}

impl<'a> Inquiry<'a> {
    pub fn new(judge: &'a Judge<'a>) -> Self {
        let pooled = judge.pooled;
        let mut calls = Calls::new(pooled);
        for ((stack, amount), _) in
            pooled.rows().zip(&pooled.is_ignored).filter(|(_, is_ignored)| !**is_ignored)
        {
            calls.add(stack, amount, 1.0);
        }
        Self {
            judge,
            work: MovedWork::find(pooled, judge.noise),
            moved_calls: calls.moved(pooled, judge.noise),
            calls,
            is_set_aside: pooled.is_ignored.clone(),
            amounts: Vec::new(),
        }
    }

    /// What moved into a function: the self cost of another, and calls that another made.
    pub fn receipts(&self, function: FunctionId) -> [Receipt; 2] {
        [self.work.receipts[function.index()], self.moved_calls.receipts[function.index()]]
    }

    /// The culprits, the costliest first.
    pub fn culprits(mut self, mut suspects: Vec<Suspect>) -> Vec<Culprit> {
        let mut culprits = Vec::new();
        while culprits.len() < MOST_CAUSES {
            self.add_up();
            suspects
                .retain(|&suspect| self.judge.is_rise(suspect.function, suspect.reach, self.amount(suspect)));
            let Some(best) = self.best_of(suspects.iter().copied()) else { break };
            let suspect = self.refine(best, &suspects);
            culprits.push(Culprit { suspect, rise: self.amount(suspect).rise(), path: self.path(suspect) });
            self.set_aside(suspect);
        }
        culprits.sort_by(|a, b| b.rise.total_cmp(&a.rise));
        culprits
    }

    fn open_rows(&self) -> impl Iterator<Item = (usize, (&'a [FunctionId], BySide<f64>))> {
        self.judge.pooled.rows().enumerate().filter(|&(row, _)| !self.is_set_aside[row])
    }

    fn add_up(&mut self) {
        let functions = &self.judge.pooled.functions;
        let mut amounts = vec![ByReach::<BySide<f64>>::default(); functions.len()];
        let mut distinct = Distinct::new(functions);
        let mut depths = Vec::new();
        for (row, (stack, amount)) in self.open_rows() {
            let with_moved = |part: f64| BySide { before: amount.before + part * amount.rise(), ..amount };
            let mut moved = self.work.moved_parts[row];
            stack.last().into_iter().for_each(|leaf| amounts[leaf.index()].own += with_moved(moved));
            depths.clear();
            distinct.each(stack, |depth, _| depths.push(depth));
            // A call that moved excuses the frames above it, but not the callee or anything below.
            for &depth in depths.iter().rev() {
                amounts[stack[depth].index()].total += with_moved(moved);
                moved = moved.max(self.moved_calls.part(Call::at(stack, depth)));
            }
        }
        self.amounts = amounts;
    }

    fn amount(&self, suspect: Suspect) -> BySide<f64> {
        self.amounts[suspect.function.index()][suspect.reach]
    }

    /// How well a suspect explains a rise: the more, the larger the rise and the less else it holds.
    fn fit(&self, suspect: Suspect) -> f64 {
        let amount = self.amount(suspect);
        amount.rise().powi(2) / (amount.before.abs() + amount.after.abs())
    }

    fn best_of(&self, suspects: impl Iterator<Item = Suspect>) -> Option<Suspect> {
        suspects.min_by(|&a, &b| self.fit(b).total_cmp(&self.fit(a)))
    }

    /// Among the suspects that fit about as well as `best`, the one that a programmer would look at: the
    /// outermost new function, or else a leaf, or else the function whose callees all rose together.
    fn refine(&self, best: Suspect, suspects: &[Suspect]) -> Suspect {
        let is_as_good =
            |suspect: &Suspect| self.fit(*suspect) >= AS_GOOD * self.fit(best) && suspects.contains(suspect);
        let path = self.path(best);
        let callers =
            path.iter().map(|&function| Suspect { function, reach: Reach::Total }).filter(is_as_good);
        let is_new = |&suspect: &Suspect| {
            let amount = self.amount(suspect);
            self.judge.pooled.cost(suspect.function).total.is_one_sided()
                && amount.before <= TRACE * amount.after
        };
        if let Some(new) = callers.clone().find(is_new) {
            return Some(Suspect { reach: Reach::Own, ..new }).filter(is_as_good).unwrap_or(new);
        }
        if best.reach == Reach::Own {
            return best;
        }
        let leaves = self.leaves_under(best, suspects);
        let leaves_fit: f64 = leaves.iter().map(|&leaf| self.fit(leaf)).sum();
        let is_whole_rise = |&leaf: &Suspect| {
            self.amount(leaf).rise() >= AS_GOOD * self.amount(best).rise()
                && self.fit(leaf) >= self.fit(best) / 2.0
        };
        let leaf = self.best_of(leaves.into_iter());
        let leaf = leaf.filter(|leaf| is_whole_rise(leaf) || leaves_fit > CLEARLY_BETTER * self.fit(best));
        // A caller of most of the program, such as `main`, would tell nobody where to look.
        let half = self.judge.pooled.size().before / 2.0;
        leaf.or(callers.into_iter().find(|&caller| self.amount(caller).before < half)).unwrap_or(best)
    }

    /// The suspects by self cost whose rise lies mostly under `caller`.
    fn leaves_under(&self, caller: Suspect, suspects: &[Suspect]) -> Vec<Suspect> {
        let mut rises = vec![0.0; self.amounts.len()];
        for (_, (stack, amount)) in self.open_rows().filter(|(_, (stack, _))| caller.path_in(stack).is_some())
        {
            rises[stack[stack.len() - 1].index()] += amount.rise();
        }
        let is_under = |leaf: &Suspect| rises[leaf.function.index()] >= self.amount(*leaf).rise() / 2.0;
        suspects.iter().copied().filter(|leaf| leaf.reach == Reach::Own).filter(is_under).collect()
    }

    /// The path on which a suspect rose most.
    fn path(&self, suspect: Suspect) -> Vec<FunctionId> {
        let mut rises = HashMap::<&[FunctionId], f64>::default();
        for (_, (stack, amount)) in self.open_rows() {
            if let Some(path) = suspect.path_in(stack) {
                *rises.entry(path).or_default() += amount.rise();
            }
        }
        let most = rises.into_iter().max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.cmp(a.0)));
        most.map_or_else(Vec::new, |(path, _)| path.to_vec())
    }

    fn set_aside(&mut self, suspect: Suspect) {
        for ((stack, amount), is_set_aside) in self.judge.pooled.rows().zip(&mut self.is_set_aside) {
            if !*is_set_aside && suspect.path_in(stack).is_some() {
                *is_set_aside = true;
                self.calls.add(stack, amount, -1.0);
            }
        }
        self.moved_calls = self.calls.moved(self.judge.pooled, self.judge.noise);
    }
}

//! Calls that moved from one caller to another, as when a caller is renamed or a wrapper is put in between.
//!
//! The new caller's inclusive cost rises though the callee does no more work. So where a function's cost clearly
//! fell under some callers and rose under others, the fall pays for the rise.

use super::functions::FunctionId;
use super::moved_work::CLEAR_DEVIATIONS;
use super::noise::{Noise, Spread};
use super::pooled::Pooled;
use super::receipt::Receipt;
use super::runs::Distinct;
use super::sides::BySide;
use crate::model::Id;
use crate::sys::hash::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Call {
    /// `None` at the root.
    pub caller: Option<FunctionId>,
    pub callee: FunctionId,
}

impl Call {
    pub fn at(stack: &[FunctionId], depth: usize) -> Self {
        Self { caller: depth.checked_sub(1).map(|above| stack[above]), callee: stack[depth] }
    }
}

/// The inclusive cost of each function under each caller. A recursive function counts at its outermost frame.
pub struct Calls {
    amounts: HashMap<Call, BySide<f64>>,
    distinct: Distinct,
}

#[derive(Default)]
pub struct MovedCalls {
    /// The part of each call's rise or fall that only moved.
    parts: HashMap<Call, f64>,
    /// By function: whether any of `parts` is a call to it.
    is_callee: Vec<bool>,
    /// By function: what the calls that it makes were paid, and by which other caller.
    pub receipts: Vec<Receipt>,
}

impl Calls {
    pub fn new(pooled: &Pooled) -> Self {
        Self { amounts: HashMap::default(), distinct: Distinct::new(&pooled.functions) }
    }

    /// Adds a stack's amounts, times `sign`, to each of its calls.
    pub fn add(&mut self, stack: &[FunctionId], amount: BySide<f64>, sign: f64) {
        let amount = BySide::from_fn(|side| sign * amount[side]);
        self.distinct
            .each(stack, |depth, _| *self.amounts.entry(Call::at(stack, depth)).or_default() += amount);
    }

    pub fn moved(&self, pooled: &Pooled, noise: &Noise) -> MovedCalls {
        let has_changed = |call: &Call, amount: BySide<f64>| {
            let caller_changed = call.caller.is_some_and(|caller| pooled.cost(caller).total.is_one_sided());
            caller_changed || noise.changed_by(amount, CLEAR_DEVIATIONS)
        };
        let changed = self.amounts.iter().filter(|(call, amount)| has_changed(call, **amount));
        let mut changed: Vec<(Call, f64)> = changed.map(|(&call, amount)| (call, amount.rise())).collect();
        changed.sort_unstable_by_key(|(call, _)| (call.callee, call.caller));
        let mut moved = MovedCalls {
            parts: HashMap::default(),
            is_callee: vec![false; pooled.functions.len()],
            receipts: vec![Receipt::default(); pooled.functions.len()],
        };
        changed.chunk_by(|a, b| a.0.callee == b.0.callee).for_each(|calls| moved.settle(calls, noise));
        moved
    }
}

impl MovedCalls {
    /// Lets the falls among the calls to one function pay for the rises.
    fn settle(&mut self, calls: &[(Call, f64)], noise: &Noise) {
        let risen: f64 = calls.iter().map(|(_, rise)| rise.max(0.0)).sum();
        let fallen: f64 = calls.iter().map(|(_, rise)| (-rise).max(0.0)).sum();
        if risen == 0.0 || fallen == 0.0 {
            return;
        }
        // Paying no more than each callee's rise would keep the noise of those that rose and drop that of those
        // that fell, and over many callees that adds up to a rise.
        let paid = fallen.min(risen + CLEAR_DEVIATIONS * noise.variance(risen, Spread::USUAL).sqrt());
        let payer = calls.iter().min_by(|a, b| a.1.total_cmp(&b.1)).and_then(|(call, _)| call.caller);
        for &(call, rise) in calls {
            self.is_callee[call.callee.index()] = true;
            self.parts.insert(call, paid / if rise > 0.0 { risen } else { fallen });
            if let Some((caller, payer)) = call.caller.zip(payer).filter(|_| rise > 0.0) {
                self.receipts[caller.index()].add(payer, rise * paid / risen);
            }
        }
    }

    /// The part of a call's rise or fall that only moved.
    #[inline]
    pub fn part(&self, call: Call) -> f64 {
        let is_known = self.is_callee.get(call.callee.index()) == Some(&true);
        if is_known { self.parts.get(&call).copied().unwrap_or(0.0) } else { 0.0 }
    }
}

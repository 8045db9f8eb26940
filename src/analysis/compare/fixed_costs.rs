//! Costs that do not grow with the length of a run, such as start-up and a JIT compiler's threads.
//!
//! Scaled like the rest, they would rise whenever the run after the change is the shorter one. They are told by
//! where they lie: off the *trunk*, the functions from the root down to the program's main loop, which carry
//! nearly all of the difference in length. A branch off the trunk may be fixed, grow with the run, or be a mix, so
//! any ratio from 1 to the yardstick's counts as no change.

use super::functions::FunctionId;
use super::pooled::Pooled;
use super::sides::BySide;
use crate::model::Id;

/// Runs whose lengths differ by less than this factor count as equally long.
const OTHER_LENGTH: f64 = 1.15;
/// The part of the difference in length that a function of the trunk carries.
const TRUNK_PART: f64 = 0.85;

/// For each row, what to multiply its amount before the change by, given the yardstick's `scale`.
pub fn scales(pooled: &Pooled, scale: f64) -> Vec<f64> {
    let total = |function| pooled.cost(function).total.amount;
    let difference = pooled.whole.amount.rise();
    let differs_in_length = scale.max(1.0 / scale) >= OTHER_LENGTH && difference * (scale - 1.0) > 0.0;
    let is_trunk = |function: FunctionId| total(function).rise() / difference >= TRUNK_PART;
    let trunk = pooled.functions.ids().filter(|&function| differs_in_length && is_trunk(function));
    let Some(main_loop) = trunk.min_by(|&a, &b| total(a).before.total_cmp(&total(b).before)) else {
        return pooled.rows().map(|_| scale).collect();
    };
    let branch_of = |(stack, _): (&[FunctionId], _)| {
        let is_branch =
            |&function: &FunctionId| !is_trunk(function) && pooled.functions.get(function).is_judged;
        if stack.contains(&main_loop) { None } else { stack.iter().copied().find(is_branch) }
    };
    let branches: Vec<Option<FunctionId>> = pooled.rows().map(branch_of).collect();
    let mut amounts = vec![BySide::<f64>::default(); pooled.functions.len()];
    for ((_, amount), branch) in pooled.rows().zip(&branches) {
        branch.iter().for_each(|branch| amounts[branch.index()] += amount);
    }
    let scale_of = |branch: Option<FunctionId>| match branch.map(|branch| amounts[branch.index()]) {
        Some(amount) if amount.before > 0.0 => {
            (amount.after / amount.before).clamp(scale.min(1.0), scale.max(1.0))
        }
        _ => scale,
    };
    branches.into_iter().map(scale_of).collect()
}

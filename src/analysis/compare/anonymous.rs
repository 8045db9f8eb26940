//! Following anonymous functions from one build to the next.
//!
//! Such a function is known by its line, or by a number that the compiler hands out in the order of the source.
//! An edit above it changes either, but not its order among its family: those with the same name but for the
//! number, or the same name and file. So each family is aligned in order, like the lines of a diff.

use std::collections::BTreeMap;

use super::functions::{Function, FunctionId};
use super::runs::{Distinct, Runs};
use super::sides::{ByReach, BySide, Side};
use crate::analysis::build_details;
use crate::model::Id;

/// A function with a smaller share may be missing from a side by chance, so it is no sign of an edit.
const NOTABLE_SHARE: f64 = 0.005;
/// Only so many of a family's costliest members are aligned, since the work grows with the square.
const MOST_ALIGNED: usize = 256;
/// Of alignments that fit about as well, this favours the one that leaves a function where it was.
const SAME_PLACE_BONUS: f64 = 1.1;

#[derive(Clone)]
struct Member {
    function: FunctionId,
    /// Its line, or the numbers in its name.
    place: Vec<u64>,
    shares: BySide<ByReach<f64>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Family {
    name: Vec<u8>,
    file: Vec<u8>,
}

/// Gives each anonymous function of the runs before the identity that it has after.
pub fn follow(runs: &mut Runs) {
    if !runs.functions.are_functions() {
        return;
    }
    let mut successors: Vec<FunctionId> = runs.functions.ids().collect();
    for members in families(runs) {
        let is_sign_of_edit = |member: &Member| {
            let totals = BySide::from_fn(|side| member.shares[side].total);
            totals.least() == 0.0 && totals.most() >= NOTABLE_SHARE
        };
        if !members.iter().any(is_sign_of_edit) {
            continue;
        }
        let pairs = align(&costliest(&members, Side::Before), &costliest(&members, Side::After));
        // A function that is gone must not be mistaken for the one that moved into its place.
        for taken in pairs.iter().map(|pair| pair.after) {
            if pairs.iter().all(|pair| pair.before != taken) {
                let mut gone = runs.functions.get(taken).clone();
                gone.name.extend_from_slice(b" (before)");
                successors[taken.index()] = runs.functions.add(gone);
            }
        }
        pairs.iter().for_each(|pair| successors[pair.before.index()] = pair.after);
    }
    if successors.iter().enumerate().any(|(index, successor)| successor.index() != index) {
        runs.rename_before(&successors);
    }
}

fn family_and_place(function: &Function) -> Option<(Family, Vec<u64>)> {
    let name = &function.stable_name;
    if function.is_nameless {
        let source = function.source.as_ref()?;
        return Some((Family { name: name.clone(), file: source.file.clone() }, vec![source.line]));
    }
    let place = build_details::closure_numbers(name);
    let family = || Family { name: build_details::without_closure_numbers(name), file: Vec::new() };
    (function.is_judged && !place.is_empty()).then(|| (family(), place))
}

fn families(runs: &Runs) -> Vec<Vec<Member>> {
    let placed = |function| Some((function, family_and_place(runs.functions.get(function))?));
    let anonymous: Vec<_> = runs.functions.ids().filter_map(placed).collect();
    if anonymous.is_empty() {
        return Vec::new();
    }
    let shares = BySide::from_fn(|side| shares(runs, side));
    let mut by_path = BTreeMap::<Family, Vec<Member>>::new();
    for (function, (family, place)) in anonymous {
        let shares = BySide::from_fn(|side| shares[side][function.index()]);
        by_path.entry(family).or_default().push(Member { function, place, shares });
    }
    // Two builds may lie in different folders, so a file that one side lacks goes by its base name.
    let mut families = BTreeMap::<Family, Vec<Member>>::new();
    for (mut family, members) in by_path {
        let is_on = |side| members.iter().any(|member| member.shares[side].total > 0.0);
        if !Side::BOTH.into_iter().all(is_on) {
            family.file.drain(..memchr::memrchr2(b'/', b'\\', &family.file).unwrap_or(0));
        }
        families.entry(family).or_default().extend(members);
    }
    families.into_values().collect()
}

/// Each function's shares of one side.
fn shares(runs: &Runs, side: Side) -> Vec<ByReach<f64>> {
    let mut weights = vec![0.0; runs.stacks.len()];
    for entry in runs.runs[side].iter().flat_map(|run| &run.entries) {
        weights[entry.row.index()] += entry.weight.to_f64().abs();
    }
    let whole: f64 = weights.iter().sum();
    let mut shares = vec![ByReach::<f64>::default(); runs.functions.len()];
    let mut distinct = Distinct::new(&runs.functions);
    for (stack, weight) in runs.stacks.iter().zip(weights).filter(|&(_, weight)| weight > 0.0) {
        distinct.each(stack, |_, function| shares[function.index()].total += weight / whole);
        if let Some(leaf) = stack.last() {
            shares[leaf.index()].own += weight / whole;
        }
    }
    shares
}

/// The members to align on one side, in the order of their places.
fn costliest(members: &[Member], side: Side) -> Vec<&Member> {
    let mut present: Vec<&Member> = members.iter().filter(|member| member.shares[side].total > 0.0).collect();
    present.sort_by(|a, b| b.shares[side].total.total_cmp(&a.shares[side].total));
    present.truncate(MOST_ALIGNED);
    present.sort_by_key(|member| &member.place);
    present
}

/// How much speaks for taking two members as one function: the cost that they share, and the more so the more
/// alike their costs are.
fn likeness(before: &Member, after: &Member) -> f64 {
    let shared = |shares: BySide<f64>| {
        if shares.least() > 0.0 { shares.least() * (1.0 + shares.least() / shares.most()) } else { 0.0 }
    };
    let own = shared(BySide { before: before.shares.before.own, after: after.shares.after.own });
    let total = shared(BySide { before: before.shares.before.total, after: after.shares.after.total });
    (own + total) * if before.place == after.place { SAME_PLACE_BONUS } else { 1.0 }
}

/// The pairs with the greatest summed [`likeness`] that keep both lists in order.
fn align(before: &[&Member], after: &[&Member]) -> Vec<BySide<FunctionId>> {
    // `best[b][a]` is the greatest sum for `before[b..]` and `after[a..]`.
    let mut best = vec![vec![0.0f64; after.len() + 1]; before.len() + 1];
    for b in (0..before.len()).rev() {
        for a in (0..after.len()).rev() {
            let paired = likeness(before[b], after[a]) + best[b + 1][a + 1];
            best[b][a] = paired.max(best[b + 1][a]).max(best[b][a + 1]);
        }
    }
    let mut pairs = Vec::new();
    let mut b = 0;
    let mut a = 0;
    while b < before.len() && a < after.len() {
        if best[b][a] == best[b + 1][a] {
            b += 1;
        } else if best[b][a] == best[b][a + 1] {
            a += 1;
        } else {
            pairs.push(BySide { before: before[b].function, after: after[a].function });
            b += 1;
            a += 1;
        }
    }
    pairs
}

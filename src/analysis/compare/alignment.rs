//! Following anonymous functions, and the lines of a function, from one build to the next.
//!
//! Both are known by a line, or by a number that the compiler hands out in the order of the source. An edit above
//! them changes that, but not their order. So the two sides are aligned like the lines of a diff, by dynamic
//! programming (Needleman and Wunsch), where a pair scores by the cost that its members have in common.

use std::collections::BTreeMap;

use super::comparison::SourceLine;
use super::functions::{FunctionId, Functions};
use super::runs::Runs;
use super::sides::{ByReach, BySide, Reach, Side, tally};
use crate::analysis::build_details;
use crate::model::Id;

/// A function with a smaller share may be missing from a side by chance, so it is no sign of an edit.
const NOTABLE_SHARE: f64 = 0.005;
/// Only so many of the costliest are aligned, since the work grows with the square.
const MOST_ALIGNED: usize = 256;
/// Of alignments that fit about as well, this favours the one that leaves things where they were.
const SAME_PLACE_BONUS: f64 = 1.1;

struct Member {
    /// Of its function, or of its spelling.
    index: usize,
    /// Its line, or the numbers in its name.
    place: Vec<u64>,
    shares: ByReach<BySide<f64>>,
}

/// The functions of the runs, where each anonymous one before the change has the identity that it has after.
pub fn functions(runs: &Runs) -> Functions {
    let mut functions = runs.spellings.functions();
    // Those with the same name and file, or with the same name but for its numbers.
    let mut families = BTreeMap::<_, Vec<(usize, Vec<u64>)>>::new();
    for (index, function) in functions.list.iter().enumerate().filter(|_| runs.spellings.are_functions()) {
        let name = &function.stable_name;
        let place =
            if function.is_nameless { vec![function.line] } else { build_details::closure_numbers(name) };
        if function.is_judged && !place.is_empty() {
            let file = function.path.map(|path| functions.file_of_path[path.index()]);
            let family = (build_details::without_closure_numbers(name), file);
            families.entry(family).or_default().push((index, place));
        }
    }
    if families.is_empty() {
        return functions;
    }
    let shares = shares(runs, functions.list.len(), |spelling| functions.of_spelling.after[spelling].index());
    let mut successors: Vec<usize> = (0..functions.list.len()).collect();
    for family in families.into_values() {
        let members = Vec::from_iter(family.into_iter().map(|(index, place)| Member {
            index,
            place,
            shares: shares[index],
        }));
        let is_sign_of_edit = |total: BySide<f64>| total.least() == 0.0 && total.most() >= NOTABLE_SHARE;
        if !members.iter().any(|member| is_sign_of_edit(member.shares.total)) {
            continue;
        }
        let pairs = align(&members);
        // A function that is gone must not be mistaken for the one that moved into its place.
        for taken in pairs.iter().map(|pair| pair.after.index) {
            if pairs.iter().all(|pair| pair.before.index != taken) {
                let mut gone = functions.list[taken].clone();
                gone.name.extend_from_slice(b" (before)");
                successors[taken] = functions.list.len();
                functions.list.push(gone);
            }
        }
        pairs.iter().for_each(|pair| successors[pair.before.index] = pair.after.index);
    }
    for function in &mut functions.of_spelling.before {
        *function = FunctionId::from_index(successors[function.index()]);
    }
    functions
}

/// The line of the `wanted` functions whose cost grew most, if the whole grew by the factor `growth`.
pub fn grown_line(
    runs: &Runs,
    all: &Functions,
    wanted: &[FunctionId],
    reach: Reach,
    growth: f64,
) -> Option<SourceLine> {
    let spellings = &runs.spellings.list;
    // The first spelling of a line stands for its others.
    let mut by_line = BTreeMap::new();
    let mut first_of_line: Vec<usize> = (0..spellings.len()).collect();
    let is_on = |side, index: usize| wanted.contains(&all.of_spelling[side][index]);
    for (index, spelling) in spellings.iter().enumerate() {
        if let Some(path) = spelling.path.filter(|_| is_on(Side::Before, index) || is_on(Side::After, index))
        {
            first_of_line[index] = *by_line.entry((spelling.line, path)).or_insert(index);
        }
    }
    by_line.first_key_value()?;
    let shares = shares(runs, spellings.len(), |spelling| first_of_line[spelling]);
    let scaled = |shares: ByReach<BySide<f64>>| ByReach::from_fn(|reach| shares[reach].scaled(1.0 / growth));
    let member = |((line, _), index): ((u64, _), usize)| Member {
        index,
        place: vec![line],
        shares: scaled(shares[index]),
    };
    let lines = Vec::from_iter(by_line.into_iter().map(member));
    let pairs = align(&lines);
    let rise = |line: &Member| {
        let pair = pairs.iter().find(|pair| pair.after.index == line.index);
        line.shares[reach].after - pair.map_or(0.0, |pair| pair.before.shares[reach].before)
    };
    let present = lines.iter().filter(|line| is_on(Side::After, line.index) && line.shares.total.after > 0.0);
    let grown = &spellings[present.max_by(|a, b| rise(a).total_cmp(&rise(b)))?.index];
    Some(SourceLine { file: runs.spellings.files.get(grown.path?).to_vec(), line: grown.line })
}

/// The shares of each side that lie in each of `count` groups of spellings.
fn shares(runs: &Runs, count: usize, group: impl Fn(usize) -> usize) -> Vec<ByReach<BySide<f64>>> {
    let wholes = BySide::from_fn(|side| runs.summary(side).magnitude);
    let rows = runs.stacks.iter().zip(&runs.weights).map(|(stack, weights)| {
        let shares = BySide::from_fn(|side| weights[side].magnitude().share_of(wholes[side]));
        (stack.iter().map(|spelling| group(spelling.index())), shares)
    });
    tally(count, rows)
}

/// The cost that two members have in common, and up to twice that the more alike their costs are.
fn score(before: &Member, after: &Member) -> f64 {
    let common = |reach| {
        let shares = BySide { before: before.shares[reach].before, after: after.shares[reach].after };
        if shares.least() > 0.0 { shares.least() * (1.0 + shares.least() / shares.most()) } else { 0.0 }
    };
    (common(Reach::Own) + common(Reach::Total))
        * if before.place == after.place { SAME_PLACE_BONUS } else { 1.0 }
}

/// The pairs with the greatest summed [`score`] that keep both sides in the order of their places.
fn align(members: &[Member]) -> Vec<BySide<&Member>> {
    let BySide { before, after } = BySide::from_fn(|side| {
        let mut present = Vec::from_iter(members.iter().filter(|member| member.shares.total[side] > 0.0));
        present.sort_by(|a, b| b.shares.total[side].total_cmp(&a.shares.total[side]));
        present.truncate(MOST_ALIGNED);
        present.sort_by_key(|member| &member.place);
        present
    });
    // `best[b][a]` is the greatest sum for `before[b..]` and `after[a..]`.
    let mut best = vec![vec![0.0f64; after.len() + 1]; before.len() + 1];
    for b in (0..before.len()).rev() {
        for a in (0..after.len()).rev() {
            let paired = score(before[b], after[a]) + best[b + 1][a + 1];
            best[b][a] = paired.max(best[b + 1][a]).max(best[b][a + 1]);
        }
    }
    let mut pairs = Vec::new();
    let (mut b, mut a) = (0, 0);
    while b < before.len() && a < after.len() {
        if best[b][a] == best[b + 1][a] {
            b += 1;
        } else if best[b][a] == best[b][a + 1] {
            a += 1;
        } else {
            pairs.push(BySide { before: before[b], after: after[a] });
            (b, a) = (b + 1, a + 1);
        }
    }
    pairs
}

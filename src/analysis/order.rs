//! The orders of `stack-sort`.

use std::cmp::Reverse;

use crate::analysis::parallel_walk;
use crate::error::Result;
use crate::io::Pace;
use crate::model::tree::{Branch, Order};
use crate::model::{Profile, Row};

/// The rows as a walk of the call tree meets them.
pub fn by_tree(profile: &Profile, order: Order, pace: Pace) -> Result<Vec<Row>> {
    let mut rows = Vec::with_capacity(profile.stacks.len());
    let visit = |branch: &Branch, found: &mut Vec<Row>| {
        let has_choices = branch.rows.len() > 1 && branch.frame.is_some();
        if !has_choices {
            found.extend_from_slice(branch.rows);
        }
        has_choices
    };
    parallel_walk::gather(profile, order, pace, visit, |row| rows.push(row))?;
    Ok(rows)
}

/// The heaviest row first; ties by first appearance, or by name.
pub fn by_weight(profile: &Profile, ties_by_name: bool, pace: Pace) -> Result<Vec<Row>> {
    let mut rows =
        if ties_by_name { by_tree(profile, Order::Alnum, pace)? } else { profile.rows().collect() };
    rows.sort_by_cached_key(|&row| Reverse(profile.weight(row)));
    Ok(rows)
}

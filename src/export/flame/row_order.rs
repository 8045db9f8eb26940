//! The order of the payload's stacks. Those with a common prefix stand together, so that it is written once.

use super::settings::Settings;
use crate::analysis::{order, parallel_walk};
use crate::error::Result;
use crate::model::tree::{Branch, Order};
use crate::model::{Profile, Row};

/// Up to this many rows are sorted faster than they are split level by level.
const MAX_SORTED: usize = 4096;

/// All rows of the profile. If the script will order siblings, or break ties, by first appearance, siblings keep
/// the order in which they first appear.
pub fn of_profile(profile: &Profile, settings: &Settings) -> Result<Vec<Row>> {
    match settings.order {
        Some(Order::Input) => Ok(profile.rows().collect()),
        Some(Order::Time) if settings.reversed => Ok(profile.rows().collect()),
        Some(Order::Time | Order::Heavy | Order::HeavyByName) => {
            order::by_tree(profile, Order::Time, settings.pace)
        }
        Some(Order::Alnum) | None => {
            let visit = |branch: &Branch, found: &mut Vec<Row>| {
                let is_split = branch.rows.len() > MAX_SORTED && branch.frame.is_some();
                if !is_split {
                    found.extend(of_branch(profile, branch));
                }
                is_split
            };
            let mut rows = Vec::with_capacity(profile.stacks.len());
            parallel_walk::gather(profile, Order::Time, settings.pace, visit, |row| rows.push(row))?;
            Ok(rows)
        }
    }
}

/// The rows of a branch, sorted by the ids of their frames.
pub fn of_branch(profile: &Profile, branch: &Branch) -> Vec<Row> {
    if branch.rows.len() <= 2 {
        return branch.rows.to_vec();
    }
    let with_frames = |&row: &Row| (&profile.stacks.frames(row)[branch.depth..], row);
    let mut rows = Vec::from_iter(branch.rows.iter().map(with_frames));
    rows.sort_unstable();
    rows.iter().map(|&(_, row)| row).collect()
}

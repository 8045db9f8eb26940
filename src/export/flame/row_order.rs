//! The order of the payload's stacks. Those with a common prefix stand together, so that it is written once.

use super::settings::Settings;
use crate::analysis::{order, parallel_walk};
use crate::error::Result;
use crate::model::tree::{Branch, Order};
use crate::model::{FrameId, Merge, Profile, Row};
use crate::sys::simd;

/// Up to this many rows are sorted faster than they are split level by level.
const MAX_SORTED: usize = 4096;

/// All rows of the profile. If the script will order siblings, or break ties, by first appearance, siblings keep
/// the order in which they first appear.
pub fn of_profile(profile: &Profile, settings: &Settings) -> Result<Vec<Row>> {
    match settings.order {
        Some(Order::Input) if profile.stacks.merge() != Merge::All => Ok(profile.rows().collect()),
        Some(Order::Time) if settings.reversed => Ok(profile.rows().collect()),
        Some(Order::Time | Order::Heavy | Order::HeavyByName) => {
            order::by_tree(profile, Order::Time, settings.pace)
        }
        Some(Order::Alnum | Order::Input) | None => {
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
    let mut rows =
        Vec::from_iter(branch.rows.iter().map(|&row| (&profile.stacks.frames(row)[branch.depth..], row)));
    rows.sort_unstable_by(|(own, own_row), (other, other_row)| {
        let common = common_frames(own, other);
        (own.get(common), own_row).cmp(&(other.get(common), other_row))
    });
    rows.iter().map(|&(_, row)| row).collect()
}

/// How many frames two stacks have in common, from their starts.
#[inline]
pub fn common_frames(own: &[FrameId], other: &[FrameId]) -> usize {
    simd::common_prefix(bytemuck::cast_slice(own), bytemuck::cast_slice(other)) / size_of::<FrameId>()
}

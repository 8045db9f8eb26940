//! The call tree, walked without being built.
//!
//! A node is the set of rows that share a prefix. Splitting a node's rows by their next frame gives
//! its children, so a walk costs nothing below the nodes that it declines to enter.

mod branch;
mod walker;

pub use self::branch::{Branch, Order};
pub use self::walker::{Pending, Walker};
use super::Profile;
use crate::error::Result;

/// Visits the tree depth first, parents before children. `visit` says whether to enter the branch.
pub fn walk(profile: &Profile, order: Order, mut visit: impl FnMut(&Branch) -> Result<bool>) -> Result<()> {
    let mut walker = Walker::at_root(profile, order);
    while let Some(next) = walker.pop() {
        if visit(&walker.branch(&next))? {
            walker.enter(next);
        }
    }
    Ok(())
}

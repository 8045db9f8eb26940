//! Searching a profile in memory for the frames whose names match.

use std::cmp::Reverse;

use regex::bytes::Regex;

use crate::model::tree::{self, Order};
use crate::model::{Catalog, FrameId, Id, Profile, Weight};

/// Which frames of a catalog match a pattern.
pub struct Matches(Vec<bool>);

impl Matches {
    pub fn of(catalog: &Catalog, pattern: &Regex) -> Self {
        Self(catalog.names().map(|name| pattern.is_match(name)).collect())
    }

    /// A frame that was added to the catalog later does not match.
    pub fn has(&self, frame: FrameId) -> bool {
        self.0.get(frame.index()) == Some(&true)
    }

    /// The share of the stacks that hold a match, as `stack-grep --count` gives it.
    pub fn share(&self, profile: &Profile) -> f64 {
        let rows = profile.rows().filter(|&row| self.any_in(profile.stacks.frames(row)));
        let weight: Weight = rows.map(|row| profile.weight(row).magnitude()).sum();
        weight.share_of(profile.magnitude(profile.columns().chosen))
    }

    /// The path to each node of the call tree that matches and has no match above it, the heaviest first.
    pub fn outermost<'a>(&self, profile: &'a Profile) -> Vec<&'a [FrameId]> {
        let holds_match: Vec<bool> = profile.stacks.iter().map(|(stack, _)| self.any_in(stack)).collect();
        let mut found = Vec::new();
        // Only the visitor could fail the walk.
        let _ = tree::walk(profile, Order::HeavyByName, |branch| {
            let is_match = branch.frame.is_some_and(|frame| self.has(frame));
            if is_match && branch.total != Weight::ZERO {
                found.push((&profile.stacks.frames(branch.rows[0])[..=branch.depth], branch.total));
            }
            Ok(!is_match && branch.rows.iter().any(|row| holds_match[row.index()]))
        });
        found.sort_by_key(|&(_, total)| Reverse(total));
        found.into_iter().map(|(path, _)| path).collect()
    }

    pub fn any_in(&self, stack: &[FrameId]) -> bool {
        stack.iter().any(|&frame| self.has(frame))
    }
}

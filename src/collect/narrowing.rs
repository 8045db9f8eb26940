//! Selecting among the slices of a profile that has been read already.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::slices::{Slice, SlicedProfile};
use crate::error::Result;
use crate::model::{Id, Merge, Profile, Weight};

/// A part of a sliced profile.
#[derive(Clone, PartialEq)]
pub struct Narrowing {
    /// The column that counts.
    pub column: usize,
    /// Only the threads of this name.
    pub thread: Option<Vec<u8>>,
    /// Only these intervals of time.
    pub intervals: Option<Range<u64>>,
}

impl SlicedProfile {
    /// The rows that have weight in the part, with its column chosen. Frames keep their ids.
    pub fn narrowed(&self, part: &Narrowing) -> Result<Profile> {
        let whole = &self.profile;
        let width = whole.columns().count();
        let mut weights = vec![Weight::ZERO; whole.stacks.len() * width];
        let is_whole = part.thread.is_none() && part.intervals.is_none();
        for (slice, added) in self.slices() {
            if !is_whole && self.is_in_thread(slice, part) && is_in_time(slice, part) {
                let sums = &mut weights[slice.row.index() * width..];
                sums.iter_mut().zip(added).for_each(|(sum, &weight)| *sum += weight);
            }
        }
        let mut columns = whole.columns().clone();
        columns.chosen = part.column;
        // The rows are distinct already.
        let mut narrowed = Profile::new(columns, Merge::Nothing);
        narrowed.catalog = whole.catalog.clone();
        for ((stack, all), in_part) in whole.stacks.iter().zip(weights.chunks_exact(width)) {
            let weights = if is_whole { all } else { in_part };
            if weights.iter().any(|&weight| weight != Weight::ZERO) {
                narrowed.stacks.add(stack, 0, weights)?;
            }
        }
        Ok(narrowed)
    }

    /// From the first interval that has a sample to the last; `None` if no sample has a time.
    pub fn span(&self) -> Option<Range<u64>> {
        let intervals = self.slices().filter_map(|(slice, _)| slice.interval);
        Some(intervals.clone().min()?..intervals.max()? + 1)
    }

    /// The interval and weight of each slice in the part's thread, ignoring `part.intervals`. An interval may
    /// come many times.
    pub fn load(&self, part: &Narrowing) -> impl Iterator<Item = (u64, Weight)> {
        let in_thread = self.slices().filter(|&(slice, _)| self.is_in_thread(slice, part));
        in_thread.filter_map(|(slice, weights)| Some((slice.interval?, weights[part.column])))
    }

    /// The name of each thread with its weight in the part's intervals, the heaviest first.
    pub fn threads(&self, part: &Narrowing) -> Vec<(&[u8], Weight)> {
        let mut sums = BTreeMap::<&[u8], Weight>::new();
        for (slice, weights) in self.slices().filter(|&(slice, _)| is_in_time(slice, part)) {
            if let Some(name) = self.thread_name(slice) {
                *sums.entry(name).or_default() += weights[part.column];
            }
        }
        let mut threads = Vec::from_iter(sums);
        threads.sort_by_key(|&(_, weight)| Reverse(weight.magnitude()));
        threads
    }

    fn thread_name(&self, slice: Slice) -> Option<&[u8]> {
        self.profile.catalog.thread(slice.thread?).name
    }

    fn is_in_thread(&self, slice: Slice, part: &Narrowing) -> bool {
        part.thread.as_ref().is_none_or(|name| self.thread_name(slice) == Some(name))
    }
}

fn is_in_time(slice: Slice, part: &Narrowing) -> bool {
    part.intervals
        .as_ref()
        .is_none_or(|range| slice.interval.is_some_and(|interval| range.contains(&interval)))
}

//! Selecting among the slices of a profile that has been read already.

use std::ops::Range;

use super::slices::{Lane, Slice, SlicedProfile};
use crate::error::Result;
use crate::model::{Id, Merge, Nanoseconds, Profile, Weight};

/// A part of a sliced profile.
#[derive(Clone, PartialEq)]
pub struct Narrowing {
    /// The column that counts.
    pub column: usize,
    /// Only the lanes at these places, which are in order.
    pub lanes: Option<Vec<usize>>,
    /// Only this time. Its ends are whole steps of the resolution.
    pub time: Option<Range<Nanoseconds>>,
}

impl Narrowing {
    pub fn has_lane(&self, lane: usize) -> bool {
        self.lanes.as_ref().is_none_or(|lanes| lanes.binary_search(&lane).is_ok())
    }

    /// The lane's slices that are in the part's time.
    pub fn slices_of<'a>(&self, lane: &'a Lane) -> impl Iterator<Item = (Slice, &'a [Weight])> + use<'a> {
        let place_of = |time| lane.slices().partition_point(|slice| slice.time() < Some(time));
        let places = self
            .time
            .as_ref()
            .map_or(0..lane.slices().len(), |time| place_of(time.start)..place_of(time.end));
        places.map(|at| (lane.slices()[at], lane.weights(at)))
    }
}

impl SlicedProfile {
    /// The rows that have weight in the part, with its column chosen. Frames keep their ids.
    pub fn narrowed(&self, part: &Narrowing) -> Result<Profile> {
        let whole = &self.profile;
        let width = whole.columns().count();
        let mut weights = vec![Weight::ZERO; whole.stacks.len() * width];
        let is_whole = part.lanes.is_none() && part.time.is_none();
        let lanes =
            self.table.lanes.iter().enumerate().filter(|&(place, _)| !is_whole && part.has_lane(place));
        for (slice, added) in lanes.flat_map(|(_, lane)| part.slices_of(lane)) {
            let sums = &mut weights[slice.row.index() * width..];
            sums.iter_mut().zip(added).for_each(|(sum, &weight)| *sum += weight);
        }
        let mut columns = whole.columns().clone();
        columns.chosen = part.column;
        // The rows are distinct already.
        let mut narrowed = Profile::new(columns, Merge::Nothing);
        narrowed.catalog = whole.catalog.clone();
        if is_whole && part.column == whole.columns().chosen {
            narrowed.stated_totals.clone_from(&whole.stated_totals);
        }
        for ((stack, all), in_part) in whole.stacks.iter().zip(weights.chunks_exact(width)) {
            let weights = if is_whole { all } else { in_part };
            if weights.iter().any(|&weight| weight != Weight::ZERO) {
                narrowed.stacks.add(stack, 0, weights)?;
            }
        }
        Ok(narrowed)
    }
}

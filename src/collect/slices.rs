//! A profile's weight by thread and by time, for viewers that narrow it after reading.

use super::outlet::{Moment, Outlet};
use crate::error::Result;
use crate::model::{Columns, Facts, FrameId, Nanoseconds, Profile, Row, ThreadId, Weight};
use crate::sys::hash::HashMap;

const FINEST_RESOLUTION: Nanoseconds = 1_000_000;

/// The samples of one stack, in one thread, in one interval of time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slice {
    pub row: Row,
    pub thread: Option<ThreadId>,
    /// The interval starts this many times the resolution after the zero of its recording.
    pub interval: Option<u64>,
}

/// A profile, and the slices that add up to each of its rows.
pub struct SlicedProfile {
    pub profile: Profile,
    /// The length of an interval: 1 or 2 ms, times a power of ten.
    pub resolution: Nanoseconds,
    table: SliceTable,
}

impl SlicedProfile {
    /// A profile that tells nothing of threads or times.
    #[cfg(feature = "view")]
    pub fn unsliced(profile: Profile) -> Self {
        Slicer::new(0).finish(profile)
    }

    /// Each slice, in the order first seen, with a weight for each of the profile's columns.
    pub fn slices(&self) -> impl ExactSizeIterator<Item = (Slice, &[Weight])> + Clone {
        self.table.iter(self.profile.columns().count())
    }
}

#[derive(Default)]
struct SliceTable {
    slices: Vec<Slice>,
    /// The weights of each slice in turn, one for each column.
    weights: Vec<Weight>,
    places: HashMap<Slice, usize>,
}

impl SliceTable {
    fn add(&mut self, slice: Slice, weights: &[Weight]) {
        let place = *self.places.entry(slice).or_insert_with(|| {
            self.slices.push(slice);
            self.weights.resize(self.weights.len() + weights.len(), Weight::ZERO);
            self.slices.len() - 1
        });
        for (sum, &weight) in self.weights[place * weights.len()..].iter_mut().zip(weights) {
            *sum += weight;
        }
    }

    fn iter(&self, columns: usize) -> impl ExactSizeIterator<Item = (Slice, &[Weight])> + Clone {
        self.slices.iter().copied().zip(self.weights.chunks_exact(columns))
    }
}

/// Makes a [`SlicedProfile`], whose resolution coarsens so that its size does not grow with the recording's.
pub struct Slicer {
    table: SliceTable,
    resolution: Nanoseconds,
    last_interval: u64,
    extra_slices: usize,
}

impl Slicer {
    /// The resolution coarsens whenever the slices outnumber two for each row plus `extra_slices`.
    pub fn new(extra_slices: usize) -> Self {
        Self { table: SliceTable::default(), resolution: FINEST_RESOLUTION, last_interval: 0, extra_slices }
    }

    /// `profile` is the one that the samples were added to.
    pub fn finish(mut self, profile: Profile) -> SlicedProfile {
        self.table.places = HashMap::default();
        SlicedProfile { profile, resolution: self.resolution, table: self.table }
    }

    /// Joins neighbouring intervals, so that the resolution takes the next step of 1, 2, 10, 20, 100.
    fn coarsen(&mut self, columns: usize) {
        let is_power_of_ten = self.resolution == 10u64.pow(self.resolution.ilog10());
        let factor = if is_power_of_ten { 2 } else { 5 };
        self.resolution *= factor;
        self.last_interval /= factor;
        let finer = std::mem::take(&mut self.table);
        for (slice, weights) in finer.iter(columns) {
            self.table
                .add(Slice { interval: slice.interval.map(|interval| interval / factor), ..slice }, weights);
        }
    }
}

impl Outlet for Slicer {
    const NEEDS: Facts = Facts::all_of(&[Facts::ORDER, Facts::TIME, Facts::THREAD, Facts::PID, Facts::TID]);

    fn add(
        &mut self,
        profile: &mut Profile,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
    ) -> Result<()> {
        /// With fewer intervals than this, it is threads and not time that make the slices many.
        const FEWEST_INTERVALS: u64 = 50;
        let row = profile.stacks.add(stack, 0, weights)?;
        let interval = moment.elapsed.map(|elapsed| elapsed / self.resolution);
        self.last_interval = self.last_interval.max(interval.unwrap_or(0));
        self.table.add(Slice { row, thread: moment.thread, interval }, weights);
        let is_full = self.table.slices.len() > self.extra_slices + 2 * profile.stacks.len();
        if is_full && self.last_interval >= FEWEST_INTERVALS {
            self.coarsen(weights.len());
        }
        Ok(())
    }

    fn keep_only_column(&mut self, columns: &Columns) {
        let rows = self.table.weights.chunks_exact(columns.count());
        self.table.weights = rows.map(|weights| weights[columns.chosen]).collect();
    }
}

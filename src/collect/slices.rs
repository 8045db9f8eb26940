//! A profile's weight by thread and by time, for viewers that narrow it after reading.
//!
//! Every sample is kept by itself, to the nanosecond, for as long as that fits in [`MAX_BYTES`]. Beyond that, times
//! are rounded down ever more coarsely, and samples that then agree in all but their weights are added up.

use super::outlet::{Moment, Outlet};
use crate::error::Result;
use crate::model::{
    Columns, Facts, FrameId, Id, Interner, Merge, Nanoseconds, Profile, Row, Stacks, ThreadId, Weight,
};
use crate::sys::hash::HashMap;

/// It has room for a million samples of three measures.
const MAX_BYTES: usize = 64 << 20;

/// With fewer steps of the resolution than this, it is stacks and threads and not time that make slices many.
const FEWEST_STEPS: u64 = 50;

/// The samples of one stack, in one phase of a lane, at one time.
#[derive(Clone, Copy, PartialEq)]
pub struct Slice {
    /// The time plus one, or 0 for none, so that slices without a time sort first.
    tick: u64,
    pub row: Row,
    /// The place among the lane's phases.
    pub phase: u32,
}

impl Slice {
    /// Since the zero of its recording, rounded down to the resolution.
    pub fn time(self) -> Option<Nanoseconds> {
        self.tick.checked_sub(1)
    }
}

/// A thread under one of its names, in one state.
pub struct Phase {
    pub thread: Option<ThreadId>,
    pub state: Option<String>,
}

/// The slices of one thread, whatever names it has had, in the order of time.
#[derive(Default)]
pub struct Lane {
    pub phases: Vec<Phase>,
    slices: Vec<Slice>,
    /// The weights of each slice in turn, one for each of the profile's columns.
    weights: Vec<Weight>,
}

/// The slices add up to the profile's rows. There are no lanes if no sample has a thread or a time.
pub struct SlicedProfile {
    pub profile: Profile,
    pub table: SliceTable,
}

pub struct SliceTable {
    pub lanes: Vec<Lane>,
    /// 1 or 2 nanoseconds, times a power of ten.
    pub resolution: Nanoseconds,
    /// Whether any time was rounded to reach that.
    pub is_coarsened: bool,
}

impl From<Profile> for SlicedProfile {
    fn from(profile: Profile) -> Self {
        Self { profile, table: SliceTable::default() }
    }
}

impl Default for SliceTable {
    fn default() -> Self {
        Self { lanes: Vec::new(), resolution: 1, is_coarsened: false }
    }
}

impl Lane {
    pub fn slices(&self) -> &[Slice] {
        &self.slices
    }

    /// A slice's weight in each column.
    #[inline]
    pub fn weights(&self, slice: usize) -> &[Weight] {
        let width = self.width();
        &self.weights[slice * width..][..width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Slice, &[Weight])> + Clone {
        self.slices.iter().copied().zip(self.weights.chunks_exact(self.width()))
    }

    fn width(&self) -> usize {
        self.weights.len().checked_div(self.slices.len()).unwrap_or(1)
    }

    fn push(&mut self, slice: Slice, weights: &[Weight]) {
        self.slices.push(slice);
        self.weights.extend_from_slice(weights);
    }

    /// Puts the slices in the order of time, rounds their times down, and adds up those that are then alike.
    /// Returns whether a time changed.
    fn compact(&mut self, resolution: Nanoseconds) -> bool {
        if !self.slices.is_sorted_by_key(|slice| slice.tick) {
            let mut order = Vec::from_iter(0..self.slices.len());
            order.sort_by_key(|&at| self.slices[at].tick);
            self.weights = order.iter().flat_map(|&at| self.weights(at)).copied().collect();
            self.slices = order.iter().map(|&at| self.slices[at]).collect();
        }
        let width = self.width();
        let mut has_rounded = false;
        // The slices that are kept of the latest time. It is filled only once that time has a second one.
        let mut places = HashMap::<(Row, u32), usize>::default();
        let mut kept = 0;
        for at in 0..self.slices.len() {
            let slice = Slice { tick: tick_of(self.slices[at].time(), resolution), ..self.slices[at] };
            has_rounded |= slice.tick != self.slices[at].tick;
            let place = match self.slices[..kept].last().filter(|last| last.tick == slice.tick) {
                Some(last) => {
                    if places.is_empty() {
                        places.insert((last.row, last.phase), kept - 1);
                    }
                    *places.entry((slice.row, slice.phase)).or_insert(kept)
                }
                None => {
                    let used = places.len();
                    places.clear();
                    // Clearing costs as much as the table has room.
                    places.shrink_to(2 * used + 64);
                    kept
                }
            };
            if place == kept {
                self.slices[kept] = slice;
                self.weights.copy_within(at * width..(at + 1) * width, kept * width);
                kept += 1;
            } else {
                for column in 0..width {
                    let added = self.weights[at * width + column];
                    self.weights[place * width + column] += added;
                }
            }
        }
        self.slices.truncate(kept);
        self.weights.truncate(kept * width);
        has_rounded
    }
}

fn tick_of(time: Option<Nanoseconds>, resolution: Nanoseconds) -> u64 {
    time.map_or(0, |time| (time.min(Nanoseconds::MAX - 1) / resolution) * resolution + 1)
}

impl SliceTable {
    pub fn slice_count(&self) -> usize {
        self.lanes.iter().map(|lane| lane.slices.len()).sum()
    }

    /// The times of the first slice and of the last; `None` if none has one.
    pub fn span(&self) -> Option<(Nanoseconds, Nanoseconds)> {
        let first_of = |lane: &Lane| lane.slices.iter().find_map(|slice| slice.time());
        let last = self.lanes.iter().filter_map(|lane| lane.slices.last()?.time()).max()?;
        Some((self.lanes.iter().filter_map(first_of).min()?, last))
    }

    /// Takes the resolution one step further. Returns false, and does nothing, if too few steps would be left.
    pub fn coarsen(&mut self) -> bool {
        let next = match self.resolution {
            ..1_000 => 1_000,
            fine @ ..1_000_000 => 10 * fine,
            coarse if coarse == 10u64.pow(coarse.ilog10()) => coarse.saturating_mul(2),
            coarse => coarse.saturating_mul(5),
        };
        let has_steps = self.span().is_some_and(|(first, last)| (last - first) / next >= FEWEST_STEPS);
        if has_steps {
            self.resolution = next;
            self.compact();
        }
        has_steps
    }

    fn compact(&mut self) {
        for lane in &mut self.lanes {
            self.is_coarsened |= lane.compact(self.resolution);
        }
    }

    pub fn weights_mut(&mut self) -> impl Iterator<Item = &mut Weight> {
        self.lanes.iter_mut().flat_map(|lane| &mut lane.weights)
    }

    /// Follows a change of the profile's rows. The slices of a row that is gone go too.
    pub fn move_rows(&mut self, new_rows: &[Option<Row>]) {
        for lane in &mut self.lanes {
            let mut earlier = std::mem::take(lane);
            lane.phases = std::mem::take(&mut earlier.phases);
            for (slice, weights) in earlier.iter() {
                new_rows[slice.row.index()].inspect(|&row| lane.push(Slice { row, ..slice }, weights));
            }
        }
        self.lanes.retain(|lane| !lane.slices.is_empty());
        self.compact();
    }
}

/// What tells threads apart: their ids, or their names where they have none.
type LaneKey = (Option<i64>, Option<i64>, Option<Vec<u8>>);

/// Makes a [`SlicedProfile`].
#[derive(Default)]
pub struct Slicer {
    table: SliceTable,
    lane_of_key: HashMap<LaneKey, usize>,
    states: Interner<u8>,
    /// By thread and state, the lane and its phase.
    phases: HashMap<(Option<ThreadId>, Option<u32>), (usize, u32)>,
    /// By row, the tick and the place in its lane of the slice that it last made. Compaction outdates places.
    latest: Vec<(u64, usize)>,
    slice_count: usize,
    /// Twice the slices that the last compaction left, so that one which gains little is not repeated at once.
    next_compaction: usize,
}

impl Slicer {
    /// `profile` is the one that the samples were added to.
    pub fn finish(mut self, profile: Profile) -> SlicedProfile {
        self.table.compact();
        SlicedProfile { profile, table: self.table }
    }

    #[inline]
    fn phase_of(&mut self, profile: &Profile, moment: Moment) -> (usize, u32) {
        let state = moment.state.map(|state| self.states.intern(state.as_bytes()));
        *self.phases.entry((moment.thread, state)).or_insert_with(|| {
            let thread = profile.catalog.thread_or_default(moment.thread);
            let key =
                (thread.pid, thread.tid, thread.name.filter(|_| thread.tid.is_none()).map(<[u8]>::to_vec));
            let lanes = &mut self.table.lanes;
            let place = *self.lane_of_key.entry(key).or_insert_with(|| {
                lanes.push(Lane::default());
                lanes.len() - 1
            });
            let phases = &mut lanes[place].phases;
            phases.push(Phase { thread: moment.thread, state: moment.state.map(str::to_owned) });
            (place, phases.len() as u32 - 1)
        })
    }

    /// Prepares for the first sample that has a thread or a time. Those before it were only added to the profile.
    #[cold]
    fn start(&mut self, profile: &mut Profile, moment: Moment) {
        if profile.is_empty() {
            if moment.elapsed.is_some() {
                // The slices keep the order, so the rows need not.
                profile.stacks = Stacks::new(profile.columns().count(), Merge::All);
            }
            return;
        }
        let (lane, phase) = self.phase_of(profile, Moment::default());
        for row in profile.rows() {
            self.table.lanes[lane].push(Slice { tick: 0, row, phase }, profile.stacks.weights(row));
        }
        self.slice_count = profile.stacks.len();
    }

    #[cold]
    fn make_room(&mut self, room: usize) {
        self.table.compact();
        while self.table.slice_count() > room / 2 && self.table.coarsen() {}
        self.slice_count = self.table.slice_count();
        self.next_compaction = 2 * self.slice_count;
    }
}

impl Outlet for Slicer {
    const NEEDS: Facts =
        Facts::all_of(&[Facts::ORDER, Facts::TIME, Facts::THREAD, Facts::PID, Facts::TID, Facts::STATE]);

    #[inline]
    fn add(
        &mut self,
        profile: &mut Profile,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
    ) -> Result<()> {
        if self.table.lanes.is_empty() {
            if moment.thread.is_none() && moment.elapsed.is_none() {
                return profile.stacks.add(stack, 0, weights).map(drop);
            }
            self.start(profile, moment);
        }
        let row = profile.stacks.add(stack, 0, weights)?;
        let (lane, phase) = self.phase_of(profile, moment);
        let slice = Slice { tick: tick_of(moment.elapsed, self.table.resolution), row, phase };
        self.table.is_coarsened |= slice.time() != moment.elapsed;
        let lane = &mut self.table.lanes[lane];
        self.latest.resize(profile.stacks.len(), (0, 0));
        let (tick, place) = self.latest[row.index()];
        if tick == slice.tick && lane.slices.get(place) == Some(&slice) {
            let sums = &mut lane.weights[place * weights.len()..];
            sums.iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += weight);
            return Ok(());
        }
        self.latest[row.index()] = (slice.tick, lane.slices.len());
        lane.push(slice, weights);
        self.slice_count += 1;
        let bytes = size_of::<Slice>() + size_of_val(weights);
        if self.slice_count * bytes > MAX_BYTES && self.slice_count > self.next_compaction {
            self.make_room(MAX_BYTES / bytes);
        }
        Ok(())
    }

    fn keep_only_column(&mut self, columns: &Columns) {
        for lane in &mut self.table.lanes {
            lane.weights = lane.iter().map(|(_, weights)| weights[columns.chosen]).collect();
        }
    }
}

//! One recording as a series of profiles, one for each interval of time.

use super::outlet::{Moment, Outlet};
use crate::error::{Error, Result};
use crate::model::{Columns, Facts, FrameId, Merge, Nanoseconds, Profile, Row, Weight};
use crate::sys::hash::HashMap;

/// A recording is cut into no more intervals than this.
const MOST_INTERVALS: u64 = 100_000;

/// Keeps the weights that each interval has of each row of the whole profile.
pub struct Intervals {
    length: Nanoseconds,
    /// By interval: its rows, in the order first seen, each with the place of its weights.
    rows: Vec<Vec<(Row, usize)>>,
    places: HashMap<(u32, Row), usize>,
    weights: Vec<Weight>,
    /// The times of the earliest sample and of the latest.
    span: Option<(Nanoseconds, Nanoseconds)>,
}

impl Intervals {
    /// `length` must be above 0.
    pub fn new(length: Nanoseconds) -> Self {
        Self { length, rows: Vec::new(), places: HashMap::default(), weights: Vec::new(), span: None }
    }

    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The part of an interval that lies between the earliest sample and the latest, from 0 to 1.
    pub fn coverage(&self, interval: usize) -> f64 {
        let (earliest, latest) = self.span.unwrap_or_default();
        let start = interval as u64 * self.length;
        let end = start.saturating_add(self.length);
        end.min(latest).saturating_sub(start.max(earliest)) as f64 / self.length as f64
    }

    /// The least weights that any interval has of a stack, which as a rule are those of one sample.
    pub fn lightest(&self, whole: &Profile) -> &[Weight] {
        let all = self.weights.chunks_exact(whole.columns().count());
        all.min_by_key(|weights| weights[whole.columns().chosen].magnitude()).unwrap_or_default()
    }

    /// The samples that began in one interval. `whole` is the profile that all were added to.
    pub fn profile(&self, whole: &Profile, interval: usize) -> Result<Profile> {
        let mut part = Profile::new(whole.columns().clone(), Merge::Nothing);
        let (mut own_frames, mut stack) = (HashMap::default(), Vec::new());
        for &(row, place) in &self.rows[interval] {
            let own = |&frame: &FrameId| {
                *own_frames.entry(frame).or_insert_with(|| part.catalog.add_from(&whole.catalog, frame))
            };
            stack.clear();
            stack.extend(whole.stacks.frames(row).iter().map(own));
            part.stacks.add(&stack, 0, &self.weights[place..][..whole.columns().count()])?;
        }
        Ok(part)
    }
}

impl Outlet for Intervals {
    const NEEDS: Facts = Facts::all_of(&[Facts::ORDER, Facts::TIME]);

    fn add(
        &mut self,
        profile: &mut Profile,
        stack: &[FrameId],
        weights: &[Weight],
        moment: Moment,
    ) -> Result<()> {
        let Some(elapsed) = moment.elapsed else {
            return Err(Error::new("a sample has no time, so the recording cannot be cut into intervals")
                .hint("give the profiler's own file; `stackutils --formats` lists those with times"));
        };
        let interval = elapsed / self.length;
        if interval >= MOST_INTERVALS {
            return Err(Error::new(format!("the recording has more than {MOST_INTERVALS} intervals"))
                .hint("give longer ones, or select a part with --during"));
        }
        let (earliest, latest) = self.span.unwrap_or((elapsed, elapsed));
        self.span = Some((earliest.min(elapsed), latest.max(elapsed)));
        let row = profile.stacks.add(stack, 0, weights)?;
        self.rows.resize(self.rows.len().max(interval as usize + 1), Vec::new());
        let place = *self.places.entry((interval as u32, row)).or_insert_with(|| {
            self.rows[interval as usize].push((row, self.weights.len()));
            self.weights.resize(self.weights.len() + weights.len(), Weight::ZERO);
            self.weights.len() - weights.len()
        });
        self.weights[place..].iter_mut().zip(weights).for_each(|(sum, &weight)| *sum += weight);
        Ok(())
    }

    fn keep_only_column(&mut self, columns: &Columns) {
        let width = columns.count();
        self.weights = self.weights.chunks_exact(width).map(|weights| weights[columns.chosen]).collect();
        let in_rows = self.rows.iter_mut().flatten().map(|(_, place)| place);
        in_rows.chain(self.places.values_mut()).for_each(|place| *place /= width);
    }
}

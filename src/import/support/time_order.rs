//! Puts samples in time order, for formats that store them thread by thread or in no order at all.

use std::hash::Hash;

use crate::error::{Error, Result};
use crate::io::MAX_WHOLE;
use crate::model::{Merge, Nanoseconds, SampleSink, Weight};
use crate::sys::hash::HashMap;

/// Holds samples until [`TimeOrder::take`], and adds up those that the sink would.
///
/// The key `K` stands for everything about a sample but its time and its `N` weights: the stack, the thread and
/// so on. Where equal samples add up, memory grows only with the distinct keys, and each sum comes in the place of
/// its earliest sample. So stacks are first seen in the same order, whether or not the sink takes samples singly.
pub struct TimeOrder<K, const N: usize> {
    merge: Merge,
    samples: Vec<Timed<K, N>>,
    /// Where in `samples` the sum for each key is, if all equal samples add up.
    sums: HashMap<K, usize>,
    /// For each index given to [`TimeOrder::add_indexed`], the place in `samples` of the latest sum with that index.
    shortcuts: Vec<u32>,
    arrivals: u64,
    latest: Option<Nanoseconds>,
}

/// A sample, or the sum of several with the time of the earliest.
#[derive(Clone, Copy)]
pub struct Timed<K, const N: usize> {
    pub key: K,
    pub time: Option<Nanoseconds>,
    pub weights: [Weight; N],
    /// Orders samples of one time.
    arrival: u64,
}

impl<K: Copy + Eq + Hash, const N: usize> TimeOrder<K, N> {
    /// `merge` is that of the sink, `SampleSink::merge`.
    pub fn new(merge: Merge) -> Self {
        Self {
            merge,
            samples: Vec::new(),
            sums: HashMap::default(),
            shortcuts: Vec::new(),
            arrivals: 0,
            latest: None,
        }
    }

    /// Fails if a sum overflows, or if the samples that are held pass the limit of a profile held whole.
    #[inline]
    pub fn add(&mut self, key: K, time: Option<Nanoseconds>, weights: [Weight; N]) -> Result<()> {
        let place = self.place_of(key);
        self.add_at(place, key, time, weights)
    }

    /// Like [`TimeOrder::add`], but without hashing the key if the last sample with this `index` had the same one.
    /// The index is a place in some table, such as that of the sample's stack.
    #[inline]
    pub fn add_indexed(
        &mut self,
        index: usize,
        key: K,
        time: Option<Nanoseconds>,
        weights: [Weight; N],
    ) -> Result<()> {
        if self.merge != Merge::All {
            return self.add(key, time, weights);
        }
        if self.shortcuts.len() <= index {
            self.shortcuts.resize(index + 1, 0);
        }
        let mut place = self.shortcuts[index] as usize;
        if self.samples.get(place).is_none_or(|sum| sum.key != key) {
            place = self.place_of(key);
            self.shortcuts[index] = place as u32;
        }
        self.add_at(place, key, time, weights)
    }

    /// Where in `samples` a sample goes: to its sum, or to the end.
    #[inline]
    fn place_of(&mut self, key: K) -> usize {
        let end = self.samples.len();
        if self.merge == Merge::All { *self.sums.entry(key).or_insert(end) } else { end }
    }

    #[inline]
    fn add_at(
        &mut self,
        place: usize,
        key: K,
        time: Option<Nanoseconds>,
        weights: [Weight; N],
    ) -> Result<()> {
        self.arrivals += 1;
        self.latest = self.latest.max(time);
        let sample = Timed { key, time, weights, arrival: self.arrivals };
        match self.samples.get_mut(place) {
            Some(sum) => return sum.absorb(&sample),
            None if place >= MAX_WHOLE / size_of::<Timed<K, N>>() => return Err(too_many()),
            None => self.samples.push(sample),
        }
        Ok(())
    }

    /// Tells the sink the time of the last sample, which no sum has.
    pub fn report_end(&self, sink: &mut dyn SampleSink) {
        self.latest.inspect(|&time| sink.lasts_until(time));
    }

    /// Removes all that is held, earliest first. Samples of one time stay in the order in which they were added,
    /// and those without a time come first.
    pub fn take(&mut self) -> Result<Vec<Timed<K, N>>> {
        self.sums = HashMap::default();
        let mut samples = std::mem::take(&mut self.samples);
        samples.sort_by_key(|sample| (sample.time, sample.arrival));
        let mut outcome = Ok(());
        if self.merge == Merge::Neighbours {
            samples.dedup_by(|next, sum| {
                let is_repeat = next.key == sum.key;
                if is_repeat && outcome.is_ok() {
                    outcome = sum.absorb(next);
                }
                is_repeat
            });
        }
        outcome.map(|()| samples)
    }
}

impl<K, const N: usize> Timed<K, N> {
    #[inline]
    fn absorb(&mut self, other: &Self) -> Result<()> {
        if other.time < self.time {
            self.time = other.time;
            self.arrival = other.arrival;
        }
        for (sum, &weight) in self.weights.iter_mut().zip(&other.weights) {
            *sum = sum.try_add(weight)?;
        }
        Ok(())
    }
}

pub const NANOSECONDS_PER_MICROSECOND: u64 = 1000;
pub const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// A point in time that is counted in units of `unit` nanoseconds. One out of range becomes the nearest in range.
pub fn nanoseconds(time: Weight, unit: u64) -> Nanoseconds {
    let time = time.max(Weight::ZERO);
    match time.to_u64() {
        Some(whole) => whole.saturating_mul(unit),
        None => time.times(unit.into()).ok().and_then(|time| time.rounded().to_u64()).unwrap_or(u64::MAX),
    }
}

#[cold]
fn too_many() -> Error {
    Error::new("the samples are held to be put in time order, and these are over the limit of 1 GiB")
}

//! When the samples of a CPU profile were taken, and how long each lasted. All times are microseconds.

use crate::error::Result;
use crate::model::Weight;
use crate::wire::json::Reader;

/// The time from each sample's predecessor to it. It is negative where samples were logged out of order.
#[derive(Default)]
pub struct Deltas {
    /// V8 writes small whole numbers. [`Deltas::UNUSUAL`] stands for the next of `unusual`.
    usual: Vec<i32>,
    unusual: Vec<Weight>,
}

impl Deltas {
    const UNUSUAL: i32 = i32::MIN;

    pub fn with_capacity(count: usize) -> Self {
        Self { usual: Vec::with_capacity(count), unusual: Vec::new() }
    }

    /// Reads the value of `timeDeltas`.
    pub fn read(json: &mut Reader) -> Result<Self> {
        let mut unusual = Vec::new();
        let usual = json.list(|json| {
            let delta = json.number("a number", Weight::parse)?;
            match delta.to_i128().and_then(|whole| i32::try_from(whole).ok()) {
                Some(whole) if whole != Self::UNUSUAL => Ok(whole),
                _ => json.text.hold(&mut unusual, delta).map(|()| Self::UNUSUAL),
            }
        })?;
        Ok(Self { usual, unusual })
    }

    pub fn append(&mut self, later: Self) {
        self.usual.extend(later.usual);
        self.unusual.extend(later.unusual);
    }

    pub fn len(&self) -> usize {
        self.usual.len()
    }

    fn iter(&self) -> impl Iterator<Item = Weight> + Clone {
        let mut unusual = self.unusual.iter().copied();
        self.usual.iter().map(move |&delta| match delta {
            Self::UNUSUAL => unusual.next().unwrap_or_default(),
            whole => Weight::signed(whole.into()),
        })
    }
}

/// A sample lasts from the one before it in time, and the first from `start`.
pub struct Clock<'a> {
    pub start: Weight,
    pub times: Times<'a>,
}

/// One for each sample.
pub enum Times<'a> {
    Stamps(&'a [Weight]),
    Deltas(&'a Deltas),
}

pub struct Tick {
    /// The sample's index in the file.
    pub sample: usize,
    pub time: Weight,
    pub duration: Weight,
}

impl Clock<'_> {
    /// Calls `each` for every sample, earliest first. Those of one time stay in the file's order.
    pub fn each_in_order(&self, mut each: impl FnMut(Tick) -> Result<()>) -> Result<()> {
        let mut latest = self.start;
        let tick = |sample, time: Weight| {
            let duration = time.max(latest).minus(latest);
            latest = latest.max(time);
            each(Tick { sample, time, duration })
        };
        match self.times {
            Times::Stamps(stamps) => in_order(stamps.iter().copied(), tick),
            Times::Deltas(deltas) => {
                let times = deltas.iter().scan(self.start, |now, delta| {
                    *now += delta;
                    Some(*now)
                });
                in_order(times, tick)
            }
        }
    }
}

/// One of the times that [`in_order`] sorts.
struct Entry {
    index: usize,
    time: Weight,
    /// Whether a later time comes before it in the file.
    is_late: bool,
}

/// Calls `each` with the index and the value of all `times`, as a stable sort would order them. Few come late, so
/// only those are held and sorted.
fn in_order(
    times: impl Iterator<Item = Weight> + Clone,
    mut each: impl FnMut(usize, Weight) -> Result<()>,
) -> Result<()> {
    let entries = times.enumerate().scan(None, |latest, (index, time)| {
        *latest = Some(time).max(*latest);
        Some(Entry { index, time, is_late: Some(time) < *latest })
    });
    let mut late: Vec<Entry> = entries.clone().filter(|entry| entry.is_late).collect();
    late.sort_by_key(|entry| entry.time);
    let mut late = late.into_iter().peekable();
    for entry in entries.filter(|entry| !entry.is_late) {
        while let Some(earlier) = late.next_if(|other| other.time < entry.time) {
            each(earlier.index, earlier.time)?;
        }
        each(entry.index, entry.time)?;
    }
    Ok(())
}

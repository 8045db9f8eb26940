//! How pprof and the profilers that feed it sample: their periods, and undoing the sampling of a heap.

use crate::model::Columns;

/// The objects and bytes that the sampled ones stand for, rounded down. The profiler takes one byte in `rate` on
/// average, so it sees an object with the chance `1 - exp(-size / rate)`.
pub fn unsample(objects: u64, bytes: u64, rate: u64) -> [u64; 2] {
    if rate <= 1 || objects == 0 || bytes == 0 {
        return [objects, bytes];
    }
    let size = bytes as f64 / objects as f64;
    let scale = 1.0 / (1.0 - libm::exp(-size / rate as f64));
    [objects, bytes].map(|sampled| (sampled as f64 * scale) as u64)
}

/// A profile's sampling period, with the name and unit of what it counts.
#[derive(Clone, Copy, Default)]
pub struct Period<'a> {
    pub name: &'a [u8],
    pub unit: &'a [u8],
    pub weight: u64,
}

impl Period<'_> {
    /// Each period is looked for among all columns, so only this many are applied.
    pub const MAX_COLUMNS: usize = 64;

    /// Gives the period to the column of its name and unit. If there is none, it goes to all columns of its unit, as
    /// that of `space` does to `alloc_space` and `inuse_space`. A period of 1 means that nothing was left out.
    pub fn apply(self, columns: &mut Columns) {
        if self.weight.cast_signed() <= 1 {
            return;
        }
        let has_unit = |&column: &usize| columns.measure(column).unit.as_bytes() == self.unit;
        let mut sampled: Vec<usize> = (0..columns.count()).filter(has_unit).take(Self::MAX_COLUMNS).collect();
        if let Some(&named) =
            sampled.iter().find(|&&column| columns.measure(column).name.as_bytes() == self.name)
        {
            sampled = vec![named];
        }
        sampled.into_iter().for_each(|column| columns.set_period(column, self.weight.into()));
    }
}

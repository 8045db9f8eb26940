//! Weights as the whole numbers that pprof and callgrind hold.

use super::format::OutputOptions;
use crate::error::{Error, Result};
use crate::model::{Columns, Id, Profile, Row, Weight, negative_weights};
use crate::sys::text;

/// Each a thousandth of the one before.
const TIME_UNITS: [&str; 4] = ["seconds", "milliseconds", "microseconds", "nanoseconds"];

/// What a format can hold.
pub struct WeightLimit {
    pub format: &'static str,
    /// The largest total of a column, since its readers add in a type of fixed width.
    pub total: u64,
    /// `total` as an error message writes it.
    pub spelled: &'static str,
    pub is_signed: bool,
}

pub struct IntegerWeights {
    /// The profile's columns, with made-up names if it gave none.
    pub columns: Columns,
    pub scale: Weight,
    pub totals: Vec<i128>,
    /// Row after row, the weight in each column.
    values: Vec<i128>,
}

impl IntegerWeights {
    /// Multiplies every weight by the scale. Only a scale below 1, which asks for coarser weights, may round.
    pub fn new(profile: &Profile, options: &OutputOptions, limit: &WeightLimit) -> Result<Self> {
        let scale = options.scale.unwrap_or(Weight::ONE);
        let columns = profile.columns().or_made_up();
        let width = columns.count();
        let values = Vec::with_capacity(profile.stacks.len() * width);
        let mut integers = Self { columns, scale, totals: vec![0; width], values };
        let mut rounded = 0;
        // Rounding the running sum, and not each weight, keeps the total right.
        let mut sums = vec![Weight::ZERO; width];
        for (_, weights) in profile.stacks.iter() {
            for (column, &weight) in weights.iter().enumerate() {
                if weight.is_negative() && !limit.is_signed {
                    return Err(negative_weights(limit.format));
                }
                let too_large = || too_large(profile, limit);
                let scaled = if scale == Weight::ONE { Ok(weight) } else { weight.times(scale) };
                let scaled = scaled.map_err(|_| too_large())?;
                if scaled.to_i128().is_none() {
                    if scale >= Weight::ONE {
                        return Err(fractional(profile, weight, scale, limit));
                    }
                    rounded += 1;
                }
                sums[column] += scaled;
                let sum = if rounded == 0 { sums[column] } else { sums[column].rounded() };
                let total = sum.to_i128().unwrap_or_default();
                let value = total - std::mem::replace(&mut integers.totals[column], total);
                if total.abs().max(value.abs()) > limit.total.into() {
                    return Err(too_large());
                }
                integers.values.push(value);
            }
        }
        if rounded > 0 {
            options
                .report
                .note(format!("rounded {} after scaling by {scale}", text::count(rounded, "weight")));
        }
        Ok(integers)
    }

    #[inline]
    pub fn row(&self, row: Row) -> &[i128] {
        &self.values[row.index() * self.totals.len()..][..self.totals.len()]
    }

    /// A column's name, and the unit that its weights have once scaled.
    pub fn name_and_unit(&self, column: usize) -> (&str, String) {
        let (name, unit) = self.columns.name_and_unit(column).unwrap_or_default();
        if self.scale == Weight::ONE {
            return (name, unit.to_owned());
        }
        let finer = TIME_UNITS.iter().skip_while(|&&known| known != unit);
        let exact = finer.zip(0..).find(|&(_, steps)| self.scale == 1000u64.pow(steps).into());
        (name, exact.map_or_else(|| format!("{unit}_x{}", self.scale), |(&unit, _)| unit.to_owned()))
    }

    /// What the file should say of the scale, if there is one.
    pub fn remark(&self) -> Option<String> {
        (self.scale != Weight::ONE).then(|| format!("weights are multiplied by {}", self.scale))
    }
}

fn fractional(profile: &Profile, weight: Weight, scale: Weight, limit: &WeightLimit) -> Error {
    let places = profile.stacks.iter().flat_map(|(_, weights)| weights).map(|weight| weight.places()).max();
    let scaled = if scale == Weight::ONE { String::new() } else { format!(" times {scale}") };
    Error::new(format!(
        "{} holds whole numbers, and the weight {weight}{scaled} has a fraction",
        limit.format
    ))
    .hint(format!("--scale {} makes every weight whole", 10u64.pow(places.unwrap_or(0))))
}

fn too_large(profile: &Profile, limit: &WeightLimit) -> Error {
    let total = (0..profile.columns().count()).map(|column| profile.total(column)).max().unwrap_or_default();
    let WeightLimit { format, spelled, .. } = limit;
    Error::new(format!("the weights are too large: {format} holds a total of at most {spelled}"))
        .hint(format!("they add up to {total} before any scaling; give a smaller --scale, such as 0.001"))
}

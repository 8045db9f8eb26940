//! Exact decimals that may be negative: points in time, and changes.

use crate::error::Result;
use crate::model::Weight;

/// Stored as its distance from the least one, so that it orders and subtracts as a weight does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signed(Weight);

impl Signed {
    pub const ZERO: Self = Self(Weight::MAX);

    /// `None` if `word` is no number at all.
    pub fn parse(word: &[u8]) -> Option<Result<Self>> {
        Some(match word.strip_prefix(b"-") {
            Some(size) => Weight::parse(size)?.map(|size| Self(Weight::MAX - size)),
            None => Weight::parse(word)?.map(Self::from),
        })
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0 - Weight::MAX)
    }

    /// How far this lies above `other`, unless it lies below.
    pub fn since(self, other: Self) -> Option<Weight> {
        (self >= other).then(|| self.0 - other.0)
    }
}

impl From<Weight> for Signed {
    fn from(weight: Weight) -> Self {
        Self(Weight::MAX + weight)
    }
}

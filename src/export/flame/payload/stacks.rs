//! The stacks, each as what it adds to the one before. In the order of a walk, that is the call tree.

use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::model::{FrameId, Profile, Row, Weight};

/// A weight as a JSON number.
pub struct Number(pub Weight);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.to_u64() {
            Some(whole) => serializer.serialize_u64(whole),
            None => serializer.serialize_f64(self.0.to_f64()),
        }
    }
}

/// A stack is the first `shared` frames of the one before it, and then the next `added` of `frames`.
#[derive(Serialize)]
pub struct StackColumns {
    shared: Vec<u32>,
    added: Vec<u32>,
    frames: Vec<u32>,
    weights: Vec<Vec<Number>>,
}

impl StackColumns {
    /// Lists the stacks of `rows` in that order, each with its weights in `columns`. `number_of` gives the
    /// number by which the script knows a frame.
    pub fn of(
        profile: &Profile,
        rows: &[Row],
        columns: Range<usize>,
        number_of: impl Fn(FrameId) -> u32,
    ) -> Self {
        /// How many rows' stacks are prefetched at a time.
        const WARMED: usize = 256;
        let mut stacks = Self {
            shared: Vec::with_capacity(rows.len()),
            added: Vec::with_capacity(rows.len()),
            frames: Vec::new(),
            weights: columns.clone().map(|_| Vec::with_capacity(rows.len())).collect(),
        };
        let mut previous: &[FrameId] = &[];
        for &row in rows.chunks(WARMED).inspect(|rows| profile.stacks.warm(rows)).flatten() {
            let frames = profile.stacks.frames(row);
            let shared = frames.iter().zip(previous).take_while(|(own, earlier)| own == earlier).count();
            stacks.shared.push(shared as u32);
            stacks.added.push((frames.len() - shared) as u32);
            stacks.frames.extend(frames[shared..].iter().copied().map(&number_of));
            for (column, &weight) in
                stacks.weights.iter_mut().zip(&profile.stacks.weights(row)[columns.clone()])
            {
                column.push(Number(weight));
            }
            previous = frames;
        }
        stacks
    }
}

//! The stacks, each as what it adds to the one before. In the order of a walk, that is the call tree.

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
pub struct StackColumns<F> {
    shared: Vec<usize>,
    added: Vec<usize>,
    pub frames: Vec<F>,
    weights: Vec<Vec<Number>>,
}

impl StackColumns<FrameId> {
    /// Lists the stacks of `rows` in that order, each with its weights in `columns`.
    pub fn of(profile: &Profile, rows: &[Row], columns: &[usize]) -> Self {
        let weights_in =
            |&column| rows.iter().map(|&row| Number(profile.stacks.weights(row)[column])).collect();
        let weights = columns.iter().map(weights_in).collect();
        let mut stacks = Self { shared: Vec::new(), added: Vec::new(), frames: Vec::new(), weights };
        let mut previous: &[FrameId] = &[];
        for &row in rows {
            let frames = profile.stacks.frames(row);
            let shared = frames.iter().zip(previous).take_while(|(own, earlier)| own == earlier).count();
            stacks.shared.push(shared);
            stacks.added.push(frames.len() - shared);
            stacks.frames.extend_from_slice(&frames[shared..]);
            previous = frames;
        }
        stacks
    }

    /// The same with each frame as the number that the script knows it by.
    pub fn numbered(self, number_of: impl Fn(FrameId) -> u32) -> StackColumns<u32> {
        let Self { shared, added, frames, weights } = self;
        StackColumns { shared, added, frames: frames.into_iter().map(number_of).collect(), weights }
    }
}

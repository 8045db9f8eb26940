//! The stacks, each as what it adds to the one before. In the order of a walk, that is the call tree.

use std::ops::Range;

use super::frames::NameTable;
use super::json::{Array, Json, object};
use crate::export::flame::row_order::common_frames;
use crate::model::{FrameId, Profile, Row};
use crate::wire::flame::key;

/// Lists the stacks of `rows` in that order, each with its weights in `columns`. A stack is the first `shared`
/// frames of the one before it, and then the next `added` of `frames`.
pub fn block(profile: &Profile, rows: &[Row], columns: Range<usize>, table: &NameTable) -> Json {
    /// How many rows' stacks are prefetched at a time.
    const WARMED: usize = 256;
    let mut shared = Vec::with_capacity(rows.len());
    let mut added = Vec::with_capacity(rows.len());
    let mut numbers = Vec::new();
    let mut weights = Vec::with_capacity(rows.len() * columns.len());
    let mut previous: &[FrameId] = &[];
    for &row in rows.chunks(WARMED).inspect(|rows| profile.stacks.warm(rows)).flatten() {
        let frames = profile.stacks.frames(row);
        let common = common_frames(frames, previous);
        shared.push(common as u32);
        added.push((frames.len() - common) as u32);
        numbers.extend(frames[common..].iter().map(|&frame| table.number_in_stacks(frame)));
        weights.extend_from_slice(&profile.stacks.weights(row)[columns.clone()]);
        previous = frames;
    }
    let weights_in = |column: usize| Array(weights.iter().skip(column).step_by(columns.len()).copied());
    object! {
        key::SHARED => Array(shared),
        key::ADDED => Array(added),
        key::FRAMES => Array(numbers),
        key::WEIGHTS => Array((0..columns.len()).map(weights_in)),
    }
}

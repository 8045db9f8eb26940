//! Stacks on their way from a worker thread to the sink.
//!
//! Each worker numbers names for itself and sends a name along only once, so the serial step that
//! commits a batch does nothing per frame but look up an array.

use crate::model::{FrameId, Id, Interner};

#[derive(Default)]
pub struct StackBatch<F = FrameId> {
    /// The names that the worker had not sent before, in the order of their ids.
    pub new_names: Interner<u8>,
    /// Every stack's frames, by the worker's ids.
    pub frames: Vec<F>,
    /// Where each stack ends in `frames`.
    pub ends: Vec<usize>,
}

impl<F> StackBatch<F> {
    pub fn end_stack(&mut self) {
        self.ends.push(self.frames.len());
    }

    pub fn stacks(&self) -> impl Iterator<Item = &[F]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.frames[std::mem::replace(&mut start, end)..end])
    }

    pub fn clear(&mut self) {
        self.new_names.clear();
        self.frames.clear();
        self.ends.clear();
    }
}

/// For each worker, the sink's id of each of its names.
#[derive(Default)]
pub struct Translator<F = FrameId>(Vec<Vec<F>>);

impl<F: Id> Translator<F> {
    /// Rewrites a batch's frames to the ids that `intern` gives.
    pub fn translate(&mut self, worker: usize, batch: &mut StackBatch<F>, intern: impl FnMut(&[u8]) -> F) {
        let ids = self.extend(worker, batch.new_names.iter().map(intern));
        batch.frames.iter_mut().for_each(|frame| *frame = ids[frame.index()]);
    }

    /// Notes the sink's ids of what a worker has newly numbered. Returns all of them, by the worker's ids.
    pub fn extend(&mut self, worker: usize, new_ids: impl Iterator<Item = F>) -> &[F] {
        if self.0.len() <= worker {
            self.0.resize(worker + 1, Vec::new());
        }
        self.0[worker].extend(new_ids);
        &self.0[worker]
    }
}

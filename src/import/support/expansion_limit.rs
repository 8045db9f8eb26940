//! A limit on how far a file may expand, for formats that name a thing once and refer to it often.

use crate::error::{Error, Result};
use crate::model::{Frame, FrameId, SampleSink};

/// What any file may expand to, however small.
const BASE: usize = 128 << 20;
/// What each byte of a file adds to that.
const PER_BYTE: usize = 32;
const CEILING: usize = 1 << 30;

/// No deeper than this are the stacks that profilers really record.
pub const USUAL_DEPTH: usize = 2048;

/// What an entry of an importer's table is charged, with room for the table to grow.
pub const ENTRY: usize = 64;

/// A budget of bytes. Reading the file adds to it, and what the importer makes of the file is taken from it.
#[derive(Default)]
pub struct ExpansionLimit {
    /// What messages call the input.
    title: &'static str,
    granted: usize,
    spent: usize,
}

impl ExpansionLimit {
    pub fn new(title: &'static str) -> Self {
        Self { title, granted: BASE, spent: 0 }
    }

    /// The limit for a file of which `bytes` have been read.
    pub fn for_size(title: &'static str, bytes: usize) -> Self {
        let mut limit = Self::new(title);
        limit.earn(bytes);
        limit
    }

    /// Counts bytes of the file.
    #[inline]
    pub fn earn(&mut self, bytes: usize) {
        self.granted = self.granted.saturating_add(bytes.saturating_mul(PER_BYTE)).min(CEILING);
    }

    /// Counts bytes made from the file, and fails once they are more than its size allows.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.granted { Err(self.exceeded()) } else { Ok(()) }
    }

    /// Counts one more use of a stack that the file defines once. A usual depth is free.
    #[inline]
    pub fn use_stack(&mut self, depth: usize) -> Result<()> {
        self.spend(depth.saturating_sub(USUAL_DEPTH))
    }

    /// Counts the texts of a frame, which a sink may copy.
    pub fn spend_texts(&mut self, frame: &Frame) -> Result<()> {
        let file = frame.source.map_or(0, |source| source.file.len());
        let module = frame.module.len() + frame.instruction.map_or(0, |at| at.mapping.build_id.len());
        self.spend(frame.spelling.map_or(frame.function.len() + file, <[u8]>::len) + module)
    }

    /// Declares a frame to the sink, and counts its texts.
    pub fn frame(&mut self, sink: &mut dyn SampleSink, frame: Frame) -> Result<FrameId> {
        self.spend_texts(&frame).map(|()| sink.frame(frame))
    }

    #[cold]
    fn exceeded(&self) -> Error {
        let mebibytes = self.granted >> 20;
        Error::new(format!(
            "this is {} that expands beyond the limit for its size, {mebibytes} MiB",
            self.title
        ))
    }
}

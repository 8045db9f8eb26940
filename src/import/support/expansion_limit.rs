//! Limits on how far a file may expand, for formats that name a thing once and refer to it often.

use crate::error::{Error, Result};
use crate::import::legacy::{FrameId, Sink};
use crate::io::MAX_LINE;

/// What any file may expand to, however small.
const BASE: usize = 128 << 20;
/// What each byte of a file adds to that.
const PER_BYTE: usize = 32;
const CEILING: usize = 1 << 30;

pub struct ExpansionLimit {
    /// What messages call the input.
    title: &'static str,
    granted: usize,
    spent: usize,
    longest_name: usize,
}

impl ExpansionLimit {
    pub fn new(title: &'static str) -> Self {
        Self { title, granted: BASE, spent: 0, longest_name: 0 }
    }

    /// Counts bytes of the file.
    #[inline]
    pub fn earn(&mut self, bytes: usize) {
        self.granted = self.granted.saturating_add(bytes.saturating_mul(PER_BYTE)).min(CEILING);
    }

    /// Counts bytes made from it.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.granted { Err(self.exceeded()) } else { Ok(()) }
    }

    #[cold]
    fn exceeded(&self) -> Error {
        let (title, limit) = (self.title, self.granted >> 20);
        Error::new(format!("this is {title} that expands beyond the limit for its size, {limit} MiB"))
    }

    /// Like [`Sink::frame`], paying for the name.
    pub fn frame(&mut self, sink: &mut Sink, name: &[u8]) -> Result<FrameId> {
        self.spend(name.len())?;
        let frame = sink.frame(name);
        self.admit(sink, frame);
        Ok(frame)
    }

    /// Tells [`ExpansionLimit::check_stack`] of a frame that the file has spelled out itself.
    pub fn admit(&mut self, sink: &Sink, frame: FrameId) {
        self.longest_name = self.longest_name.max(sink.name(frame).len());
    }

    /// Refuses a stack of such frames that is too long for a line of folded text.
    #[inline]
    pub fn check_stack(&self, sink: &Sink, stack: &[FrameId]) -> Result<()> {
        let spelled =
            || stack.iter().fold(0usize, |sum, &frame| sum.saturating_add(sink.name(frame).len() + 1));
        if stack.len().saturating_mul(self.longest_name + 1) > MAX_LINE && spelled() > MAX_LINE {
            return Err(self.too_deep());
        }
        Ok(())
    }

    #[cold]
    pub fn too_deep(&self) -> Error {
        Error::new(format!("this is {} with a stack longer than the limit of 64 MiB", self.title))
    }
}

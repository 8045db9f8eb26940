//! Samples one by one, with the times and ids that folding drops. Only perf's formats have them.

use crate::error::Result;

/// The value of a header.
pub enum Fact<'a> {
    Number(u64),
    Text(&'a [u8]),
    Words(Vec<&'a [u8]>),
}

/// What the input tells of a sample, besides its stack.
pub struct Sample<'a> {
    pub event: &'a [u8],
    /// In nanoseconds.
    pub time: Option<u64>,
    pub comm: Option<&'a [u8]>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub cpu: Option<u64>,
}

pub trait SampleSink: Send {
    /// A fact about the recording, under its name in `perf data convert --to-json`.
    fn header(&mut self, key: &'static str, fact: Fact);

    /// A frame of the coming sample, leaf first. What is not known is empty.
    fn frame(&mut self, address: u64, symbol: &[u8], library: &[u8]);

    /// Completes a sample.
    fn sample(&mut self, sample: &Sample) -> Result<()>;

    /// Forgets the frames of a sample that is left out.
    fn drop_frames(&mut self);
}

//! Where the selected samples go.

use crate::error::Result;
use crate::io::Report;
use crate::model::{Sample, SampleSink};

/// A sink that takes any number of inputs, one after another.
pub trait Destination: SampleSink {
    /// Called in place of [`SampleSink::sample`] for each sample that the user's selection left out.
    fn pass_over(&mut self, _sample: &Sample) {}

    /// Ends an input that was read without error. Its ids are not used again.
    fn end_input(&mut self, _file: &str, _report: &Report) -> Result<()> {
        Ok(())
    }
}

//! Where the selected samples go.

use crate::error::Result;
use crate::io::Report;
use crate::model::{
    Columns, EventId, Facts, Frame, FrameId, Header, Label, LabelId, Merge, Nanoseconds, Run, Sample, Style,
    Thread, ThreadId, Weight,
};

/// What becomes of an input whose events each have samples of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum EventDelivery {
    /// The selected events become the input's columns, even if that is settled only at its end.
    AsColumns,
    /// The same for a destination that writes as it goes: the columns are settled after a short look ahead.
    AsColumnsPromptly,
    /// Each sample keeps its event, which [`Destination::event`] has described.
    Apart,
}

/// Takes any number of recordings from a `Selector`, one after another. A method means what its namesake in
/// `SampleSink` does.
pub trait Destination: Send {
    fn needs(&self) -> Facts;

    /// An input that lacks one of these facts is refused.
    fn required(&self) -> Facts {
        Facts::NONE
    }

    /// An input whose format never has one of these facts is refused.
    fn required_of_format(&self) -> Facts {
        Facts::NONE
    }

    fn merge(&self) -> Merge;

    fn event_delivery(&self) -> EventDelivery;

    fn style(&mut self, style: Style);

    fn begin(&mut self, columns: &Columns) -> Result<()>;

    fn keeps_column(&self, _column: usize) -> bool {
        true
    }

    /// Only under [`EventDelivery::Apart`]. The ids count from 0, and one may be described again.
    fn event(&mut self, _id: EventId, _name: &[u8], _columns: Columns) {}

    fn header(&mut self, _key: &'static str, _value: Header) {}

    fn run(&mut self, run: Run);

    /// The recording's zero of time. It comes once, before the first sample that has a time.
    fn zero(&mut self, time: Nanoseconds);

    /// The time from the recording's zero to its last sample, selected or not. It comes just before the recording ends.
    fn sampled_for(&mut self, _length: Nanoseconds) {}

    fn frame(&mut self, frame: Frame) -> FrameId;

    fn thread(&mut self, thread: Thread) -> ThreadId;

    fn label(&mut self, label: Label) -> Option<LabelId>;

    fn stated_total(&mut self, _function: FrameId, _column: usize, _total: Weight) {}

    fn expect(&self, _stacks: &mut dyn Iterator<Item = &[FrameId]>) {}

    fn sample(&mut self, sample: &Sample) -> Result<()>;

    /// Ends a recording that was read without error. Its ids are not used again.
    fn end_recording(&mut self, file: &str, report: &Report) -> Result<()>;
}

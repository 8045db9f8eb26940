//! The destination for single samples: each goes to a writer as it comes, with all its facts and none of them named.

use super::destination::{Destination, EventDelivery};
use super::selection::Selection;
use crate::error::Result;
use crate::io::Report;
use crate::model::{
    Catalog, Columns, EventId, Facts, Frame, FrameId, Header, Id, Label, LabelId, Merge, Nanoseconds, Run,
    Sample, Style, Thread, ThreadId, Weight,
};

/// Takes each sample from a [`SampleTap`]. A method means what its namesake in [`Destination`] does.
pub trait SampleWriter: Send {
    fn needs(&self) -> Facts {
        Facts::ALL.without(Facts::RAW)
    }

    fn required_of_format(&self) -> Facts {
        Facts::NONE
    }

    fn event_delivery(&self) -> EventDelivery {
        EventDelivery::Apart
    }

    fn header(&mut self, _key: &'static str, _value: Header) {}

    fn sample(&mut self, sample: &Sample, recording: &TappedRecording) -> Result<()>;

    fn end_recording(&mut self, _recording: &TappedRecording, _file: &str, _report: &Report) -> Result<()> {
        Ok(())
    }

    /// Completes the output, after the last recording.
    fn finish(&mut self, _report: &Report) -> Result<()> {
        Ok(())
    }
}

/// All that the samples of the current recording refer to.
pub struct TappedRecording {
    /// Its ids hold for all recordings.
    pub catalog: Catalog,
    pub style: Style,
    pub run: Run,
    pub zero: Option<Nanoseconds>,
    /// The name and the columns of each event, under [`EventDelivery::Apart`].
    pub events: Vec<(Vec<u8>, Columns)>,
    /// Grows whenever the style or the columns may have changed.
    pub revision: u64,
    columns: Columns,
    every_measure: bool,
}

impl TappedRecording {
    /// What a sample's weights measure, with the column that the user picked as the chosen one.
    #[inline]
    pub fn columns_of(&self, sample: &Sample) -> &Columns {
        self.event_of(sample).map_or(&self.columns, |(_, columns)| columns)
    }

    /// Whether a sample belongs to the measure that the user picked, and not only to others.
    pub fn has_selected_weight(&self, sample: &Sample) -> bool {
        self.every_measure
            || sample.event.is_some()
            || sample.weights[self.columns.chosen] != Weight::ZERO
            || sample.weights.len() == 1
    }

    pub fn thread_of(&self, sample: &Sample) -> Thread<'_> {
        self.catalog.thread_or_default(sample.thread)
    }

    /// The name of a sample's event; empty if it has none.
    pub fn event_name(&self, sample: &Sample) -> &[u8] {
        self.event_of(sample).map_or(b"", |(name, _)| name)
    }

    fn event_of(&self, sample: &Sample) -> Option<&(Vec<u8>, Columns)> {
        self.events.get(sample.event?.index())
    }
}

pub struct SampleTap<'a> {
    selection: &'a Selection,
    recording: TappedRecording,
    writer: &'a mut dyn SampleWriter,
}

impl<'a> SampleTap<'a> {
    pub fn new(selection: &'a Selection, writer: &'a mut dyn SampleWriter) -> Self {
        let (catalog, run, zero, events, revision, columns) = Default::default();
        let every_measure = selection.every_measure;
        let style = Style::PLAIN;
        let recording =
            TappedRecording { catalog, style, run, zero, events, revision, columns, every_measure };
        Self { selection, recording, writer }
    }
}

impl Destination for SampleTap<'_> {
    fn needs(&self) -> Facts {
        self.writer.needs()
    }

    fn required_of_format(&self) -> Facts {
        self.writer.required_of_format()
    }

    fn merge(&self) -> Merge {
        Merge::Nothing
    }

    fn event_delivery(&self) -> EventDelivery {
        self.writer.event_delivery()
    }

    fn style(&mut self, style: Style) {
        self.recording.style = style;
        self.recording.revision += 1;
    }

    fn begin(&mut self, columns: &Columns) -> Result<()> {
        self.recording.columns = columns.clone();
        self.recording.columns.chosen = self.selection.chosen_column(columns)?;
        self.recording.revision += 1;
        Ok(())
    }

    fn event(&mut self, id: EventId, name: &[u8], columns: Columns) {
        match self.recording.events.get_mut(id.index()) {
            Some(event) => event.1 = columns,
            None => self.recording.events.push((name.to_vec(), columns)),
        }
    }

    fn header(&mut self, key: &'static str, value: Header) {
        self.writer.header(key, value);
    }

    fn run(&mut self, run: Run) {
        self.recording.run = run;
    }

    fn zero(&mut self, time: Nanoseconds) {
        self.recording.zero = Some(time);
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.recording.catalog.add_frame(frame.spelling.unwrap_or(frame.function), frame.function, &frame)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        self.recording.catalog.add_thread(thread)
    }

    fn label(&mut self, label: Label) -> Option<LabelId> {
        self.needs().has(Facts::LABELS).then(|| self.recording.catalog.add_label(label))
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        self.writer.sample(sample, &self.recording)
    }

    fn end_recording(&mut self, file: &str, report: &Report) -> Result<()> {
        self.writer.end_recording(&self.recording, file, report)?;
        self.recording.run = Run::default();
        self.recording.zero = None;
        self.recording.events.clear();
        self.recording.revision += 1;
        Ok(())
    }
}

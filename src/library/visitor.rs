//! The sink that shows each sample to a function of the library's user.

use super::sample::Sample;
use crate::collect::{Choice, Destination, Pick, event_columns};
use crate::error::Result;
use crate::model::{
    self, Catalog, Columns, EventId, Facts, Frame, FrameId, Interner, Label, LabelId, Origin, SampleSink,
    Style, Thread, ThreadId,
};

pub struct Visitor<F> {
    visit: F,
    choice: Choice,
    catalog: Catalog,
    events: Interner<u8, EventId>,
    columns: Columns,
    /// If `columns` are those of an event: the event, and how many weights its samples have.
    columns_of: Option<(EventId, usize)>,
}

impl<F> Visitor<F> {
    pub fn new(visit: F, choice: &Choice) -> Self {
        Self {
            visit,
            choice: choice.clone(),
            catalog: Catalog::default(),
            events: Interner::default(),
            columns: Columns::default(),
            columns_of: None,
        }
    }
}

impl<F: FnMut(Sample<'_>) -> Result<()> + Send> Destination for Visitor<F> {}

impl<F: FnMut(Sample<'_>) -> Result<()> + Send> SampleSink for Visitor<F> {
    fn needs(&self) -> Facts {
        Facts::ALL.without(Facts::RAW)
    }

    fn style(&mut self, _: Style) {}

    fn begin(&mut self, columns: &Columns, _: Origin) -> Result<()> {
        // Under `Origin::OwnJson` the columns keep their order, so they index each sample's weights.
        self.columns = self.choice.select(Pick::Every, columns, Origin::OwnJson)?.columns;
        self.columns_of = None;
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        self.catalog.add_frame(frame.spelling.unwrap_or(frame.function), frame.function, &frame)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        self.catalog.add_thread(thread)
    }

    fn label(&mut self, label: Label) -> LabelId {
        self.catalog.add_label(label)
    }

    fn event(&mut self, name: &[u8]) -> EventId {
        self.events.intern(name)
    }

    fn sample(&mut self, sample: &model::Sample) -> Result<()> {
        let event = sample.event.map_or(&b""[..], |event| self.events.get(event));
        let columns_of = sample.event.map(|event| (event, sample.weights.len()));
        if columns_of.is_some() && columns_of != self.columns_of {
            self.columns_of = columns_of;
            self.columns = event_columns(event, true).select(&[0, 1][..sample.weights.len()]);
            if self.choice.index.as_deref() == Some(Columns::SAMPLES) {
                self.columns.chosen = 0;
            }
        }
        (self.visit)(Sample { sample, catalog: &self.catalog, columns: &self.columns, event })
    }
}

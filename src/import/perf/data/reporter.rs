//! Reports batches to the sink, naming each distinct place once.

use std::ops::Range;

use super::batch::{Batch, Place, PlaceId, SampleFacts};
use crate::error::Result;
use crate::model::{Columns, EventId, FrameId, Id, Sample, SampleSink, ThreadId, Weight};
use crate::symbols::Symbolizer;

pub struct Reporter<'a> {
    sink: &'a mut dyn SampleSink,
    symbolizer: Symbolizer,
    /// The sink's ids, by the numbers that batches use.
    events: Vec<EventId>,
    threads: Vec<ThreadId>,
    places: Vec<Place>,
    /// By place, where its frames lie in `frames`. Empty until it is named.
    frames_of_place: Vec<Range<u32>>,
    /// The frames of one place after another, each place's outermost first.
    frames: Vec<FrameId>,
    stack: Vec<FrameId>,
}

impl<'a> Reporter<'a> {
    pub fn new(sink: &'a mut dyn SampleSink, symbolizer: Symbolizer) -> Self {
        Self {
            sink,
            symbolizer,
            events: Vec::new(),
            threads: Vec::new(),
            places: Vec::new(),
            frames_of_place: Vec::new(),
            frames: Vec::new(),
            stack: Vec::new(),
        }
    }

    pub fn report(&mut self, mut batch: Batch) -> Result<()> {
        self.symbolizer.kernel = std::mem::take(&mut batch.kernel);
        for library in batch.new_libraries.drain(..) {
            self.symbolizer.add(library);
        }
        for (name, has_period) in &batch.new_events {
            self.events.push(self.sink.event(name, Columns::of_event(name, *has_period)));
        }
        self.threads.extend(batch.new_threads.iter().map(|facts| self.sink.thread(facts.as_thread())));
        self.places.append(&mut batch.new_places);
        self.frames_of_place.resize(self.places.len(), 0..0);
        for (facts, places) in batch.samples() {
            self.report_sample(facts, places)?;
        }
        if batch.ends_places {
            self.places.clear();
            self.frames_of_place.clear();
            self.frames.clear();
        }
        Ok(())
    }

    /// One line for each library whose names are missing or in doubt.
    pub fn into_warnings(mut self) -> Vec<String> {
        self.symbolizer.take_warnings()
    }

    #[inline]
    fn report_sample(&mut self, facts: &SampleFacts, places: &[PlaceId]) -> Result<()> {
        self.stack.clear();
        for &place in places.iter().rev() {
            let mut frames = self.frames_of_place[place.index()].clone();
            if frames.start == frames.end {
                frames = self.declare_frames(place);
            }
            match &self.frames[frames.start as usize..frames.end as usize] {
                [only] => self.stack.push(*only),
                several => self.stack.extend_from_slice(several),
            }
        }
        let weights = [Weight::ONE, Weight::from(facts.period.unwrap_or(0))];
        self.sink.sample(&Sample {
            time: facts.time,
            thread: Some(self.threads[facts.thread.index()]),
            cpu: facts.cpu,
            event: Some(self.events[facts.event]),
            ..Sample::new(&self.stack, if facts.period.is_some() { &weights } else { &weights[..1] })
        })
    }

    /// Names a place, declares its frames to the sink, and returns where they lie in `self.frames`.
    #[inline(never)]
    fn declare_frames(&mut self, id: PlaceId) -> Range<u32> {
        let place = self.places[id.index()];
        let functions = place.functions(&mut self.symbolizer);
        let start = self.frames.len() as u32;
        let address = Some(place.runtime_address.unwrap_or(place.offset));
        place.declare(&functions, address, &self.symbolizer, self.sink, &mut self.frames);
        let frames = start..self.frames.len() as u32;
        self.frames_of_place[id.index()] = frames.clone();
        frames
    }
}

//! Reports batches to the sink, naming each distinct place once.

use std::ops::Range;

use super::batch::{Batch, Place, PlaceId, Role, SampleFacts, ThreadFacts};
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::import::perf::site::Site;
use crate::model::{
    Columns, EventId, Facts, Frame, FrameId, Id, Sample, SampleSink, Source, Thread, ThreadId, Weight,
};
use crate::symbols::{Function, LibraryKind, Position, Symbolizer};

pub struct Reporter<'a> {
    sink: &'a mut dyn SampleSink,
    needs: Facts,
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
            needs: sink.needs(),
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
        self.threads.extend(batch.new_threads.iter().map(|facts| self.sink.thread(thread(facts))));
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
        let functions = match (place.library, place.role) {
            (None, _) => vec![Function::default()],
            (Some(library), Role::ReturnAddress) => {
                self.symbolizer.functions_returned_to(library, place.offset)
            }
            (Some(library), _) => self.symbolizer.functions(library, Position::Offset(place.offset)),
        };
        // An address outside the kernel's own mapping is credited to it only if it has a name there.
        let is_doubtful = !place.is_code && functions[0].name.is_none();
        let library = place.library.map(|library| self.symbolizer.library(library));
        let library = library.filter(|library| library.kind != LibraryKind::Kernel || !is_doubtful);
        let start = self.frames.len() as u32;
        for function in &functions {
            let site = Site {
                address: Some(place.runtime_address.unwrap_or(place.offset)),
                symbol: function.name.as_deref().unwrap_or_default(),
                library: library.map_or(UNKNOWN, |library| &library.path),
                inlined: function.inlined,
                ..Site::default()
            };
            let source = function.source.as_ref().map(|at| Source::new(&at.file, at.line.into()));
            site.frames(self.needs, |frame| {
                self.frames.push(self.sink.frame(Frame { source: source.or(frame.source), ..frame }))
            });
        }
        let frames = start..self.frames.len() as u32;
        self.frames_of_place[id.index()] = frames.clone();
        frames
    }
}

fn thread(facts: &ThreadFacts) -> Thread<'_> {
    let name = Some(&facts.name[..]).filter(|name| !name.trim_ascii().is_empty());
    Thread { name, pid: facts.pid.map(i64::from), tid: facts.tid.map(i64::from) }
}

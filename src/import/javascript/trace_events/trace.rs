//! One trace: what its events have told so far, and the samples that it comes to.

use super::event::{Event, Ident, Idents};
use super::nesting::add_self_times;
use super::profiles::Profiles;
use super::spans::{Edge, Spans};
use super::stack_frames::StackFrames;
use super::threads::Threads;
use crate::error::Result;
use crate::import::javascript::v8::CpuProfile;
use crate::import::support::forest::{Forest, NodeSamples};
use crate::import::support::json::{JsonImport, located_frame};
use crate::model::{Columns, FrameId, Id, Interner, NameId, SampleSink};
use crate::sys::text;

pub struct Trace {
    pub idents: Idents,
    pub stack_frames: StackFrames,
    threads: Threads,
    spans: Spans,
    profiles: Profiles,
    span_names: Interner<u8, NameId>,
    /// By name.
    span_frames: Vec<FrameId>,
}

impl Trace {
    pub fn new(sink: &dyn SampleSink) -> Self {
        Self {
            idents: Idents::default(),
            stack_frames: StackFrames::new(sink.merge()),
            threads: Threads::default(),
            spans: Spans::default(),
            profiles: Profiles::default(),
            span_names: Interner::default(),
            span_frames: Vec::new(),
        }
    }

    fn has_samples(&self) -> bool {
        self.profiles.has_samples() || self.stack_frames.has_samples()
    }

    /// Instant, counter, flow and asynchronous events belong to no stack, and are passed over.
    #[inline]
    pub fn take(&mut self, import: &mut JsonImport, event: &mut Event) -> Result<()> {
        match (event.phase, &event.name[..]) {
            (b'P', b"Profile") => self.profiles.start(event, self.threads.track(event)),
            (b'P', b"ProfileChunk") => {
                let track = self.threads.track(event);
                self.profiles.add_chunk(event, track);
            }
            (_, b"CpuProfile") if event.profile.is_some() => {
                let track = self.threads.track(event);
                self.profiles.add_whole(event, track);
            }
            (b'P', _) if event.stack_frame != Ident::Absent => self.take_sample(event)?,
            (b'X' | b'B' | b'E', _) if !self.has_samples() => self.take_span(import, event)?,
            (b'M', _) => self.threads.describe(event),
            _ => {}
        }
        Ok(())
    }

    pub fn take_sample(&mut self, event: &Event) -> Result<()> {
        self.stack_frames.add_sample(event, self.threads.track(event))
    }

    #[inline]
    fn take_span(&mut self, import: &mut JsonImport, event: &Event) -> Result<()> {
        let json = &mut import.json;
        let time = event.time.ok_or_else(|| json.text.fault("the event has no \"ts\""))?;
        let track = self.threads.track(event);
        let name = self.span_names.intern(&event.name);
        if name.index() == self.span_frames.len() {
            self.span_frames.push(located_frame(import.sink, &event.name, b"", None));
        }
        let frame = self.span_frames[name.index()];
        if event.phase == b'X' {
            return self.spans.complete(json, track, frame, time, event.duration.unwrap_or(0));
        }
        let begins = event.phase == b'B';
        self.spans.edge(
            json,
            track,
            Edge { time, frame: (begins || !event.name.is_empty()).then_some(frame), begins },
        )
    }

    /// Reports the samples if there are any, and else the self time of the spans.
    pub fn report(self, import: &mut JsonImport) -> Result<()> {
        let threads = self.threads.declare(&self.idents, import.sink);
        let mut forest = Forest::default();
        if self.has_samples() {
            let mut samples = NodeSamples::new(import.sink.merge());
            let mut has_durations = self.profiles.add_to(import, &threads, &mut forest, &mut samples)?;
            if self.stack_frames.has_samples() {
                has_durations = false;
                self.stack_frames.add_to(&import.json, &threads, &mut forest, &mut samples)?;
            }
            let columns = CpuProfile::columns(has_durations);
            import.sink.begin(&columns)?;
            return import.report_samples(&forest, samples, columns.count());
        }
        if self.span_frames.is_empty() {
            return Ok(());
        }
        let spans = self.spans.finish()?;
        if spans.never_ended > 0 {
            let count = text::count(spans.never_ended, "span");
            import.note(format_args!(
                "found no end of {count}; such a span lasts until the last event of its thread"
            ));
        }
        if spans.never_begun > 0 {
            import.note(format_args!(
                "left out {} whose beginning is not in the trace",
                text::count(spans.never_begun, "span")
            ));
        }
        import.sink.begin(&Columns::named([("time", "nanoseconds")]).exact())?;
        let mut samples = NodeSamples::new(import.sink.merge());
        add_self_times(spans, &threads, &mut forest, &mut samples)?;
        import.report_samples(&forest, samples, 1)
    }
}

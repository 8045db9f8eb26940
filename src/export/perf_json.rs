//! Samples in the layout of `perf data convert --to-json`, each on a line of its own.

use std::io::Write;

use bstr::ByteSlice;

use crate::collect::Destination;
use crate::error::Result;
use crate::io::Report;
use crate::model::{
    Catalog, Columns, EventId, Facts, Frame, FrameId, Header, Interner, Label, LabelId, Origin, Sample,
    SampleSink, Style, Thread, ThreadId,
};
use crate::wire::json::{self, Members};

/// Call [`PerfJson::finish`] after the last input.
pub struct PerfJson<W> {
    out: W,
    /// What has not been written yet.
    text: Vec<u8>,
    /// The JSON of each frame.
    frames: Interner<u8, FrameId>,
    /// For each thread: its `pid` and `tid` members, a line break as separator, and its name as a JSON string.
    threads: Interner<u8, ThreadId>,
    labels: Catalog,
    events: Interner<u8, EventId>,
    header_keys: Vec<&'static str>,
    /// `None` until the first sample, which closes the `headers` object; then that sample's event, if it has one.
    first_event: Option<Option<EventId>>,
    mixes_events: bool,
    /// Whether some input has declared columns of weights, for which the layout has no place.
    drops_weights: bool,
}

impl<W: Write> PerfJson<W> {
    pub fn new(out: W) -> Self {
        Self {
            out,
            text: br#"{"linux-perf-json-version":1,"headers":{"#.to_vec(),
            frames: Interner::default(),
            threads: Interner::default(),
            labels: Catalog::default(),
            events: Interner::default(),
            header_keys: Vec::new(),
            first_event: None,
            mixes_events: false,
            drops_weights: false,
        }
    }

    /// Closes the document, and says what its layout could not hold.
    pub fn finish(mut self, report: &Report) -> Result<()> {
        if self.mixes_events {
            report.note(
                "the samples are of several events, which perf's layout does not tell apart; --sample-index picks one",
            );
        }
        if self.drops_weights {
            report.note("perf's layout has no weights, so each sample counts 1; --format samples keeps them");
        }
        let closing = if self.first_event.is_some() { "\n]}\n" } else { "},\"samples\":[]}\n" };
        self.text.extend_from_slice(closing.as_bytes());
        Ok(self.out.write_all(&self.text)?)
    }
}

impl<W: Write + Send> Destination for PerfJson<W> {}

impl<W: Write + Send> SampleSink for PerfJson<W> {
    fn needs(&self) -> Facts {
        let of_samples = Facts::ORDER | Facts::TIME | Facts::THREAD | Facts::PID | Facts::TID | Facts::CPU;
        of_samples | Facts::MODULE | Facts::ADDRESS | Facts::UNNAMED_ADDRESS | Facts::RAW
    }

    fn style(&mut self, _: Style) {}

    fn begin(&mut self, _: &Columns, _: Origin) -> Result<()> {
        self.drops_weights = true;
        Ok(())
    }

    /// With several inputs, the headers are those of the first.
    fn header(&mut self, key: &'static str, value: Header) {
        if self.first_event.is_some() || self.header_keys.contains(&key) {
            return;
        }
        self.header_keys.push(key);
        let out = Members(&mut self.text).key(key);
        match value {
            Header::Number(number) => json::push_integer(out, number),
            Header::Text(text) => json::push_string(out, text),
            Header::Words(words) => json::push_array(out, words, json::push_string),
        }
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        let mut text = format!(r#"{{"ip":"{:#x}""#, frame.address.unwrap_or(0)).into_bytes();
        Members(&mut text).text("symbol", frame.spelling.unwrap_or(frame.function));
        Members(&mut text).text("dso", frame.module_name());
        text.push(b'}');
        self.frames.intern(&text)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        let mut text = Vec::new();
        Members(&mut text).integer("pid", thread.pid);
        Members(&mut text).integer("tid", thread.tid);
        text.push(b'\n');
        if let Some(name) = thread.name {
            json::push_string(&mut text, name);
        }
        self.threads.intern(&text)
    }

    /// The layout has no labels, but a selection must still tell them apart.
    fn label(&mut self, label: Label) -> LabelId {
        self.labels.add_label(label)
    }

    fn event(&mut self, name: &[u8]) -> EventId {
        self.events.intern(name)
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let out = &mut self.text;
        out.extend_from_slice(if self.first_event.is_some() { b",\n{" } else { b"},\"samples\":[\n{" });
        self.mixes_events |= *self.first_event.get_or_insert(sample.event) != sample.event;
        let thread = sample.thread.map(|thread| self.threads.get(thread));
        let (ids, name) = thread.and_then(|thread| thread.split_once_str("\n")).unwrap_or_default();
        Members(out).integer("timestamp", sample.time);
        Members(out).copy(ids);
        Members(out).integer("cpu", sample.cpu);
        if !name.is_empty() {
            Members(out).key("comm").extend_from_slice(name);
        }
        let chain = Members(out).key("callchain");
        json::push_array(chain, sample.stack.iter().rev(), |out, &frame| self.frames.append(frame, out));
        out.push(b'}');
        self.out.write_all(out)?;
        out.clear();
        Ok(())
    }
}

//! Samples as JSON lines, with every fact that their input records. `docs/formats.md` has the keys.

use std::io::Write;

use crate::collect::{Choice, Destination, Pick, event_columns};
use crate::error::Result;
use crate::folded;
use crate::io::Report;
use crate::model::{
    Catalog, Columns, EventId, Facts, Frame, FrameId, Interner, Label, LabelId, LabelValue, Origin, Sample,
    SampleSink, Style, Thread, ThreadId, ThreadRoot, Unnamed,
};
use crate::wire::json::{self, Members};

const VERSION: u32 = 1;

/// Each input's samples follow an opening object, which says how to fold them.
pub struct SampleLines<W> {
    out: W,
    choice: Choice,
    line: Vec<u8>,
    /// The JSON of each frame.
    frames: Interner<u8, FrameId>,
    /// The members that each thread adds to a sample.
    threads: Interner<u8, ThreadId>,
    labels: Catalog,
    events: Interner<u8, EventId>,
    style: Style,
    /// The columns of this input, if it has declared any, with the one that is a sample's `weight` chosen.
    columns: Option<(Columns, Origin)>,
    /// The latest opening object that was written for this input.
    opening: Vec<u8>,
    /// Whether `opening` is known to hold for the next sample.
    is_open: bool,
    first_event: Option<EventId>,
    mixes_events: bool,
}

impl<W: Write> SampleLines<W> {
    /// `choice` picks the column that is each sample's `weight`.
    pub fn new(out: W, choice: &Choice) -> Self {
        Self {
            out,
            choice: choice.clone(),
            line: Vec::new(),
            frames: Interner::default(),
            threads: Interner::default(),
            labels: Catalog::default(),
            events: Interner::default(),
            style: Style::PLAIN,
            columns: None,
            opening: Vec::new(),
            is_open: false,
            first_event: None,
            mixes_events: false,
        }
    }

    fn push_opening(&mut self, first: &Sample) {
        let (columns, origin) = match first.event {
            Some(event) => {
                let columns = event_columns(self.events.get(event), true);
                (if first.weights.len() > 1 { columns } else { columns.select(&[0]) }, Origin::Profiler)
            }
            None => self.columns.clone().expect("an importer declares its columns first"),
        };
        let out = &mut self.line;
        out.push(b'{');
        Members(out).integer("stackutils-samples-version", Some(VERSION));
        json::push_array(Members(out).key("measures"), 0..columns.count(), |out, column| {
            let measure = columns.measure(column);
            out.push(b'{');
            Members(out).text("name", measure.name.as_bytes());
            Members(out).text("unit", measure.unit.as_bytes());
            if let Some(period) = measure.period {
                period.push_to(Members(out).key("period"));
            }
            out.push(b'}');
        });
        let counts_events = first.event.is_some() && self.choice.samples;
        Members(out).integer("default", Some(if counts_events { 0 } else { columns.chosen }));
        Members(out).text("origin", word_for(origin, &Origin::NAMES));
        Members(out).text("root", word_for(self.style.root, &ThreadRoot::NAMES));
        Members(out).text("unnamed", word_for(self.style.unnamed, &Unnamed::NAMES));
        if first.event.is_some() {
            json::push_array(Members(out).key("events"), self.events.iter(), json::push_string);
        }
        out.extend_from_slice(b"}\n");
        // An unchanged opening is left out: a reader would take it for a new recording, and restart the clock
        // of `--during`.
        if self.opening == *out { out.clear() } else { self.opening.clone_from(out) }
    }

    /// `"labels"` maps each key to its value, or to an array if it has several. `"label_units"` has the units of
    /// those numbers that have one.
    fn push_labels(&mut self, labels: &[LabelId]) {
        let mut labels: Vec<Label> = labels.iter().map(|&label| self.labels.label(label)).collect();
        labels.sort_by_key(|label| label.key);
        let push_value = |out: &mut Vec<u8>, label: &Label| match label.value {
            LabelValue::Text(text) => json::push_string(out, text),
            LabelValue::Number { value, .. } => json::push_integer(out, value),
        };
        let by_key = labels.chunk_by(|a, b| a.key == b.key);
        let values = by_key.clone().map(|labels| (labels[0].key, labels));
        json::push_object(Members(&mut self.line).key("labels"), values, |out, labels| match labels {
            [label] => push_value(out, label),
            _ => json::push_array(out, labels, push_value),
        });
        let mut units = by_key
            .filter_map(|labels| match labels[0].value {
                LabelValue::Number { unit: unit @ [_, ..], .. } => Some((labels[0].key, unit)),
                _ => None,
            })
            .peekable();
        if units.peek().is_some() {
            json::push_object(Members(&mut self.line).key("label_units"), units, json::push_string);
        }
    }

    fn push_weights(&mut self, sample: &Sample) {
        let chosen = match (&self.columns, sample.event) {
            (Some((columns, _)), None) => columns.chosen,
            _ if self.choice.samples => 0,
            _ => sample.weights.len() - 1,
        };
        sample.weights[chosen].push_to(Members(&mut self.line).key("weight"));
        if sample.weights.len() > 1 {
            json::push_array(Members(&mut self.line).key("weights"), sample.weights, |out, weight| {
                weight.push_to(out)
            });
        }
    }
}

fn word_for<T: PartialEq>(value: T, words: &[(T, &'static str)]) -> &'static [u8] {
    words.iter().find(|(known, _)| *known == value).map_or(b"", |(_, word)| word.as_bytes())
}

impl<W: Write + Send> SampleSink for SampleLines<W> {
    fn needs(&self) -> Facts {
        Facts::ALL.without(Facts::RAW)
    }

    fn style(&mut self, style: Style) {
        self.is_open &= style == self.style;
        self.style = style;
    }

    fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()> {
        // `Origin::OwnJson` makes `select` keep every column in its place, whatever the real origin.
        let columns = self.choice.select(Pick::Every, columns, Origin::OwnJson)?.columns;
        self.columns = Some((columns, origin));
        self.is_open = false;
        Ok(())
    }

    fn frame(&mut self, frame: Frame) -> FrameId {
        let mut text = vec![b'{'];
        let out = &mut text;
        Members(out).text("function", frame.function);
        if let Some(source) = frame.source {
            json::push_string(Members(out).key("file"), source.file);
            Members(out).integer("line", Some(source.line).filter(|&line| line > 0));
        }
        Members(out).text("module", frame.module);
        if let Some(address) = frame.address {
            // jq and JavaScript would round a number this large.
            Members(out).text("address", format!("{address:#x}").as_bytes());
        }
        Members(out).text("kind", frame.kind.name().unwrap_or_default().as_bytes());
        for (key, is_set) in [("inlined", frame.inlined), ("marked", frame.marked)] {
            if is_set {
                Members(out).key(key).extend_from_slice(b"true");
            }
        }
        if let Some(spelling) = frame.spelling.filter(|&text| text != &*folded::fit_name(frame.function)) {
            json::push_string(Members(out).key("spelling"), spelling);
        }
        text.push(b'}');
        self.frames.intern(&text)
    }

    fn thread(&mut self, thread: Thread) -> ThreadId {
        let mut text = Vec::new();
        Members(&mut text).integer("pid", thread.pid);
        Members(&mut text).integer("tid", thread.tid);
        if let Some(name) = thread.name {
            json::push_string(Members(&mut text).key("thread"), name);
        }
        self.threads.intern(&text)
    }

    fn label(&mut self, label: Label) -> LabelId {
        self.labels.add_label(label)
    }

    fn event(&mut self, name: &[u8]) -> EventId {
        self.events.intern(name)
    }

    fn sample(&mut self, sample: &Sample) -> Result<()> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.push_opening(sample);
        }
        let out = &mut self.line;
        out.push(b'{');
        Members(out).integer("time", sample.time);
        Members(out).copy(sample.thread.map_or(b"", |thread| self.threads.get(thread)));
        Members(out).integer("cpu", sample.cpu);
        Members(out).text("state", sample.state.unwrap_or_default().as_bytes());
        if let Some(event) = sample.event {
            self.mixes_events |= self.first_event.get_or_insert(event) != &event;
            Members(out).text("event", self.events.get(event));
        }
        if !sample.labels.is_empty() {
            self.push_labels(sample.labels);
        }
        self.push_weights(sample);
        let frames = Members(&mut self.line).key("frames");
        json::push_array(frames, sample.stack, |out, &frame| self.frames.append(frame, out));
        self.line.extend_from_slice(b"}\n");
        self.out.write_all(&self.line)?;
        self.line.clear();
        Ok(())
    }
}

impl<W: Write + Send> Destination for SampleLines<W> {
    fn end_input(&mut self, file: &str, report: &Report) -> Result<()> {
        if std::mem::take(&mut self.mixes_events) {
            report.note(format!("{file}: the samples are of several events, so add weights up by `event`"));
        }
        self.events.clear();
        self.opening.clear();
        self.first_event = None;
        self.columns = None;
        self.is_open = false;
        Ok(())
    }
}

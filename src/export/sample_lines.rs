//! Samples as JSON lines, with every fact that their input records. `docs/formats.md` has the keys.

use super::format::{Out, OutputFormat, Takes};
use super::frame_texts::FrameTexts;
use crate::collect::{SampleWriter, TappedRecording};
use crate::error::Result;
use crate::folded;
use crate::io::Report;
use crate::model::{Counted, EventId, Frame, Label, LabelValue, OwnFormat, Run, Sample, ThreadRoot, Unnamed};
use crate::wire::json::{self, Members};

pub const FORMAT: OutputFormat = OutputFormat {
    name: "samples",
    about: "each sample with all its facts, as JSON lines",
    file_names: &["*.jsonl"],
    takes: Takes::Samples(|out| {
        Box::new(SampleLines {
            out,
            line: Vec::new(),
            frames: FrameTexts::default(),
            open: Opened::default(),
        })
    }),
    ..OutputFormat::TEXT
};

const VERSION: u32 = 1;

/// Each recording's samples follow an opening object, which says how to fold them.
struct SampleLines<'a> {
    out: Out<'a>,
    line: Vec<u8>,
    frames: FrameTexts,
    open: Opened,
}

/// What has been written of the current recording.
#[derive(Default)]
struct Opened {
    /// The latest opening object, the revision of the recording for which it holds, and the run that it has.
    opening: Vec<u8>,
    revision: Option<u64>,
    run: Run,
    first_event: Option<EventId>,
    mixes_events: bool,
}

impl SampleWriter for SampleLines<'_> {
    fn sample(&mut self, sample: &Sample, recording: &TappedRecording) -> Result<()> {
        let Self { line: out, open, .. } = self;
        if open.revision.replace(recording.revision) != Some(recording.revision) {
            push_opening(out, sample, recording);
            open.run.clone_from(&recording.run);
            // An unchanged opening is left out: a reader would take it for a new recording.
            if open.opening == *out { out.clear() } else { open.opening.clone_from(out) }
        }
        out.push(b'{');
        let thread = recording.thread_of(sample);
        Members(out).integer("time", sample.time);
        Members(out).integer("pid", thread.pid);
        Members(out).integer("tid", thread.tid);
        thread.name.inspect(|name| json::push_string(Members(out).key("thread"), name));
        Members(out).integer("cpu", sample.cpu);
        Members(out).text("state", sample.state.unwrap_or_default().as_bytes());
        Members(out).text("event", recording.event_name(sample));
        open.first_event = open.first_event.or(sample.event);
        open.mixes_events |= open.first_event != sample.event;
        if !sample.labels.is_empty() {
            push_labels(out, sample.labels.iter().map(|&label| recording.catalog.label(label)).collect());
        }
        sample.weights[recording.columns_of(sample).chosen].push_to(Members(out).key("weight"));
        if sample.weights.len() > 1 {
            json::push_array(Members(out).key("weights"), sample.weights, |out, weight| weight.push_to(out));
        }
        self.frames.catch_up(&recording.catalog, push_frame);
        json::push_array(Members(out).key("frames"), sample.stack, |out, &frame| {
            self.frames.append(frame, out)
        });
        out.extend_from_slice(b"}\n");
        self.out.write_all(out)?;
        out.clear();
        Ok(())
    }

    fn end_recording(&mut self, recording: &TappedRecording, file: &str, report: &Report) -> Result<()> {
        let ended = std::mem::take(&mut self.open);
        if ended.mixes_events {
            report.note(format!("{file}: the samples are of several events, so add weights up by `event`"));
        }
        // What an input tells of its run only after the first sample gets an object of its own.
        if ended.revision.is_some() && ended.run != recording.run {
            let mut line = vec![b'{'];
            push_run(&mut line, &recording.run);
            line.extend_from_slice(b"}\n");
            self.out.write_all(&line)?;
        }
        Ok(())
    }
}

fn push_opening(out: &mut Vec<u8>, first: &Sample, recording: &TappedRecording) {
    let columns = recording.columns_of(first);
    out.push(b'{');
    Members(out).integer("stackutils-samples-version", Some(VERSION));
    json::push_array(Members(out).key("measures"), 0..columns.count(), |out, column| {
        let measure = columns.measure(column);
        out.push(b'{');
        Members(out).text("name", measure.name.as_bytes());
        Members(out).text("unit", measure.unit.as_bytes());
        measure.period.inspect(|period| period.push_to(Members(out).key("period")));
        push_flag(out, "exact", measure.counted == Counted::Exact);
        out.push(b'}');
    });
    Members(out).integer("default", Some(columns.chosen));
    Members(out).text("origin", word_for(columns.stored_as, &OwnFormat::NAMES));
    Members(out).text("root", word_for(recording.style.root, &ThreadRoot::NAMES));
    Members(out).text("unnamed", word_for(recording.style.unnamed, &Unnamed::NAMES));
    if first.event.is_some() {
        json::push_array(Members(out).key("events"), &recording.events, |out, (name, _)| {
            json::push_string(out, name)
        });
    }
    Members(out).integer("zero", recording.zero);
    if recording.run != Run::default() {
        push_run(out, &recording.run);
    }
    out.extend_from_slice(b"}\n");
}

fn word_for<T: PartialEq>(value: T, words: &[(T, &'static str)]) -> &'static [u8] {
    words.iter().find(|(known, _)| *known == value).map_or(b"", |(_, word)| word.as_bytes())
}

/// A key that is `true`, or else left out.
fn push_flag(out: &mut Vec<u8>, key: &str, is_set: bool) {
    if is_set {
        Members(out).key(key).extend_from_slice(b"true");
    }
}

fn push_run(out: &mut Vec<u8>, run: &Run) {
    Members(out).key("run").push(b'{');
    if !run.command.is_empty() {
        json::push_array(Members(out).key(Run::COMMAND_KEY), &run.command, |out, word| {
            json::push_string(out, word)
        });
    }
    run.numbers().into_iter().for_each(|(key, number)| Members(out).integer(key, Some(number)));
    out.push(b'}');
}

fn push_frame(out: &mut Vec<u8>, frame: Frame) {
    Members(out).text("function", frame.function);
    if let Some(source) = frame.source {
        json::push_string(Members(out).key("file"), source.file);
        Members(out).integer("line", Some(source.line).filter(|&line| line > 0));
        Members(out).integer("column", Some(source.column).filter(|&column| column > 0));
        let start = source.function_start;
        Members(out).integer("start_line", Some(start.line).filter(|&line| line > 0));
        Members(out).integer("start_column", Some(start.column).filter(|&column| column > 0));
    }
    Members(out).text("module", frame.module);
    if let Some(address) = frame.address {
        // jq and JavaScript would round a number this large.
        Members(out).text("address", format!("{address:#x}").as_bytes());
    }
    Members(out).text("kind", frame.kind.name().unwrap_or_default().as_bytes());
    push_flag(out, "inlined", frame.inlined);
    push_flag(out, "marked", frame.marked);
    if let Some(spelling) = frame.spelling.filter(|&text| text != &*folded::fit_name(frame.function)) {
        json::push_string(Members(out).key("spelling"), spelling);
    }
}

/// `"labels"` maps each key to its value, or to an array if it has several. `"label_units"` has the units of
/// those numbers that have one.
fn push_labels(out: &mut Vec<u8>, mut labels: Vec<Label>) {
    labels.sort_by_key(|label| label.key);
    let push_value = |out: &mut Vec<u8>, label: &Label| match label.value {
        LabelValue::Text(text) => json::push_string(out, text),
        LabelValue::Number { value, .. } => json::push_integer(out, value),
    };
    let by_key = labels.chunk_by(|a, b| a.key == b.key);
    let values = by_key.clone().map(|labels| (labels[0].key, labels));
    json::push_object(Members(out).key("labels"), values, |out, labels| match labels {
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
        json::push_object(Members(out).key("label_units"), units, json::push_string);
    }
}

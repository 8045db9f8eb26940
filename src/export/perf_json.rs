//! Samples in the layout of `perf data convert --to-json`, each on a line of its own.
//!
//! The layout has neither weights nor events, so it holds the samples of one measure.

use super::format::{Out, OutputFormat, Takes};
use super::frame_texts::FrameTexts;
use crate::collect::{EventDelivery, SampleWriter, TappedRecording};
use crate::error::Result;
use crate::io::Report;
use crate::model::{Facts, Frame, Header, Sample, Weight};
use crate::wire::json::{self, Members};

pub const FORMAT: OutputFormat = OutputFormat {
    name: "perf",
    about: "the JSON of `perf data convert`",
    takes: Takes::Samples(|out| {
        let text = br#"{"linux-perf-json-version":1,"headers":{"#.to_vec();
        let (frames, header_keys, has_samples, drops_weights) = Default::default();
        Box::new(PerfJson { out, text, frames, header_keys, has_samples, drops_weights })
    }),
    ..OutputFormat::TEXT
};

struct PerfJson<'a> {
    out: Out<'a>,
    /// What has not been written yet.
    text: Vec<u8>,
    frames: FrameTexts,
    header_keys: Vec<&'static str>,
    /// The first sample closes the `headers` object.
    has_samples: bool,
    /// Whether some sample that is not perf's own weighs other than 1.
    drops_weights: bool,
}

impl SampleWriter for PerfJson<'_> {
    fn needs(&self) -> Facts {
        let of_samples = Facts::ORDER | Facts::TIME | Facts::THREAD | Facts::PID | Facts::TID | Facts::CPU;
        of_samples | Facts::MODULE | Facts::ADDRESS | Facts::UNNAMED_ADDRESS | Facts::RAW
    }

    fn required_of_format(&self) -> Facts {
        Facts::TIME
    }

    fn event_delivery(&self) -> EventDelivery {
        EventDelivery::AsColumnsPromptly
    }

    /// With several inputs, the headers are those of the first.
    fn header(&mut self, key: &'static str, value: Header) {
        if self.has_samples || self.header_keys.contains(&key) {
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

    fn sample(&mut self, sample: &Sample, recording: &TappedRecording) -> Result<()> {
        if !recording.has_selected_weight(sample) {
            return Ok(());
        }
        let weight = sample.weights[recording.columns_of(sample).chosen];
        self.drops_weights |= sample.event.is_none() && weight != Weight::ONE;
        let out = &mut self.text;
        out.extend_from_slice(if self.has_samples { b",\n{" } else { b"},\"samples\":[\n{" });
        self.has_samples = true;
        let thread = recording.thread_of(sample);
        Members(out).integer("timestamp", sample.time);
        Members(out).integer("pid", thread.pid);
        Members(out).integer("tid", thread.tid);
        Members(out).integer("cpu", sample.cpu);
        thread.name.inspect(|name| json::push_string(Members(out).key("comm"), name));
        self.frames.catch_up(&recording.catalog, push_frame);
        let chain = Members(out).key("callchain");
        json::push_array(chain, sample.stack.iter().rev(), |out, &frame| self.frames.append(frame, out));
        out.push(b'}');
        self.out.write_all(out)?;
        out.clear();
        Ok(())
    }

    fn finish(&mut self, report: &Report) -> Result<()> {
        if self.drops_weights {
            report.note("perf's layout has no weights, so each sample counts 1; --format samples keeps them");
        }
        let closing = if self.has_samples { "\n]}\n" } else { "},\"samples\":[]}\n" };
        self.text.extend_from_slice(closing.as_bytes());
        Ok(self.out.write_all(&self.text)?)
    }
}

fn push_frame(out: &mut Vec<u8>, frame: Frame) {
    Members(out).text("ip", format!("{:#x}", frame.address.unwrap_or(0)).as_bytes());
    Members(out).text("symbol", frame.spelling.unwrap_or(frame.function));
    Members(out).text("dso", frame.module_name());
}

//! One object as it is written, which is a sample or an opening.

use super::opening::Opening;
use crate::error::Result;
use crate::import::support::json::ReadDecimals;
use crate::import::support::parse_address;
use crate::model::{
    Frame, FrameId, FrameKind, Id, Interner, Label, LabelId, LabelValue, Nanoseconds, SampleSink, Source,
    Weight,
};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::json::{self, JsonReader, read_object};

/// A `null` counts as an absent key, since tools that make a table of the lines write one for each.
#[derive(Default)]
pub struct SampleLine {
    pub opening: Opening,
    pub time: Option<Nanoseconds>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub thread: Option<Vec<u8>>,
    pub cpu: Option<u32>,
    pub state: Option<String>,
    pub event: Option<Vec<u8>>,
    pub weight: Option<Weight>,
    pub weights: Vec<Weight>,
    pub has_frames: bool,
    labels: Vec<(Vec<u8>, OwnedLabelValue)>,
    label_units: HashMap<Vec<u8>, Vec<u8>>,
}

enum OwnedLabelValue {
    Text(Vec<u8>),
    Number(i64),
}

impl SampleLine {
    /// Reads an object, and puts its frames in `stack`.
    pub fn read(
        json: &mut JsonReader,
        sink: &mut dyn SampleSink,
        frames: &mut FrameObjects,
        stack: &mut Vec<FrameId>,
    ) -> Result<Self> {
        let mut line = Self::default();
        stack.clear();
        json.members(|json, key| {
            match key {
                _ if json.null()? => {}
                b"time" => line.time = Some(json.integer()?),
                b"pid" => line.pid = Some(json.integer()?),
                b"tid" => line.tid = Some(json.integer()?),
                b"thread" => line.thread = Some(json.name()?),
                b"cpu" => line.cpu = Some(json.integer()?),
                b"state" => line.state = Some(String::from_utf8_lossy(json.string()?).into_owned()),
                b"event" => line.event = Some(json.name()?),
                b"weight" => line.weight = Some(json.weight()?),
                b"weights" => line.weights = json.list(JsonReader::weight)?,
                b"labels" => each_member(json, |json, key| line.read_label(json, key))?,
                b"label_units" => each_member(json, |json, key| {
                    json.name().map(|unit| _ = line.label_units.insert(key, unit))
                })?,
                b"frames" => {
                    line.has_frames = true;
                    json.items(|json| frames.read(json, sink).map(|frame| stack.push(frame)))?;
                }
                key => line.opening.read_value(json, key)?,
            }
            Ok(())
        })?;
        Ok(line)
    }

    /// Reads a label's value, or its array of values.
    fn read_label(&mut self, json: &mut JsonReader, key: Vec<u8>) -> Result<()> {
        let is_array = json.peek()? == b'[';
        let mut read_value = |json: &mut JsonReader| {
            let value = if json.is_at_number()? {
                OwnedLabelValue::Number(json.integer()?)
            } else {
                OwnedLabelValue::Text(json.name()?)
            };
            json.text.charge(key.len())?;
            json.text.hold(&mut self.labels, (key.clone(), value))
        };
        if is_array { json.items(read_value) } else { read_value(json) }
    }

    pub fn declare_labels(&self, sink: &mut dyn SampleSink) -> Vec<LabelId> {
        let declare = |(key, value): &(Vec<u8>, OwnedLabelValue)| {
            let value = match value {
                OwnedLabelValue::Text(text) => LabelValue::Text(text),
                &OwnedLabelValue::Number(value) => {
                    LabelValue::Number { value, unit: self.label_units.get(key).map_or(&[], Vec::as_slice) }
                }
            };
            sink.label(Label { key, value })
        };
        self.labels.iter().filter_map(declare).collect()
    }
}

/// Calls `read` at each value of an object that is not `null`, with its key.
fn each_member(
    json: &mut JsonReader,
    mut read: impl FnMut(&mut JsonReader, Vec<u8>) -> Result<()>,
) -> Result<()> {
    json.members(|json, key| json.optional(|json| read(json, json::restore_name(key).into_owned())).map(drop))
}

/// How many bytes of text the cache takes before it starts afresh. Frames that differ only in their address may be
/// far more than the names that the sink keeps.
const MAX_CACHED: usize = 16 << 20;

/// The objects in the samples' `frames`.
#[derive(Default)]
pub struct FrameObjects {
    /// The exact text of each object, so that a repeat is not parsed. An object with a `}` inside is not cached.
    texts: Interner<u8>,
    /// The frame of each of `texts`.
    frames: Vec<FrameId>,
    /// The text of the object that is being parsed.
    new_text: Vec<u8>,
}

impl FrameObjects {
    /// Reads the next item of `frames`.
    #[inline]
    pub fn read(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<FrameId> {
        json.peek()?;
        let rest = json.text.rest();
        let text = &rest[..memchr::memchr(b'}', rest).map_or(0, |at| at + 1)];
        if let Some(known) = self.texts.find(text) {
            json.text.skip(text.len());
            return Ok(self.frames[known.index()]);
        }
        text.clone_into(&mut self.new_text);
        let start = json.text.offset();
        let frame = declare(json, sink)?;
        if json.text.offset() - start == self.new_text.len() as u64 {
            if self.texts.arena().len() > MAX_CACHED {
                self.texts.clear();
                self.frames.clear();
            }
            self.texts.intern(&self.new_text);
            self.frames.push(frame);
        }
        Ok(frame)
    }
}

fn declare(json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<FrameId> {
    let mut frame = Frame::default();
    let mut function = None;
    let mut file = None;
    let mut module = None;
    let mut spelling = None;
    let mut place = Source::new(b"", 0);
    read_object!(json, {
        b"function" => function = json.optional(JsonReader::name)?,
        b"file" => file = json.optional(JsonReader::name)?,
        b"line" => place.line = json.optional(JsonReader::integer)?.unwrap_or(0),
        b"column" => place.column = json.optional(JsonReader::integer)?.unwrap_or(0),
        b"start_line" => place.function_start.line = json.optional(JsonReader::integer)?.unwrap_or(0),
        b"start_column" => place.function_start.column = json.optional(JsonReader::integer)?.unwrap_or(0),
        b"module" => module = json.optional(JsonReader::name)?,
        b"address" => frame.address = json.optional(read_address)?,
        b"kind" => frame.kind = FrameKind::from_name(json.string_or_null()?).unwrap_or_default(),
        b"inlined" => frame.inlined = json.optional(JsonReader::boolean)? == Some(true),
        b"marked" => frame.marked = json.optional(JsonReader::boolean)? == Some(true),
        b"spelling" => spelling = json.optional(JsonReader::name)?,
    });
    Ok(sink.frame(Frame {
        function: function.as_deref().unwrap_or_default(),
        source: file.as_deref().map(|file| Source { file, ..place }),
        module: module.as_deref().unwrap_or_default(),
        spelling: spelling.as_deref(),
        ..frame
    }))
}

fn read_address(json: &mut JsonReader) -> Result<u64> {
    json.number("an address such as \"0x7f12\"", |word| {
        parse_address(word).or_else(|| text::number(word, 10)).map(Ok)
    })
}

//! One object as it is written, which is a sample or an opening.

use super::frames::Frames;
use super::opening::Opening;
use crate::error::Result;
use crate::import::support::json::ReadDecimals;
use crate::model::{FrameId, Label, LabelId, LabelValue, Nanoseconds, SampleSink, Weight};
use crate::sys::hash::HashMap;
use crate::wire::json::{self, Reader};

/// A `null` counts as an absent key, since tools that make a table of the lines write one for each.
#[derive(Default)]
pub struct Line {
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
    labels: Vec<(Vec<u8>, Value)>,
    label_units: HashMap<Vec<u8>, Vec<u8>>,
}

enum Value {
    Text(Vec<u8>),
    Number(i64),
}

impl Line {
    /// Reads an object, and puts its frames in `stack`.
    pub fn read(
        json: &mut Reader,
        sink: &mut dyn SampleSink,
        frames: &mut Frames,
        stack: &mut Vec<FrameId>,
    ) -> Result<Self> {
        let mut line = Self::default();
        let mut key = Vec::new();
        stack.clear();
        json.object()?;
        while let Some(text) = json.key()? {
            text.clone_into(&mut key);
            match &key[..] {
                _ if json.null()? => {}
                b"time" => line.time = Some(json.integer()?),
                b"pid" => line.pid = Some(json.integer()?),
                b"tid" => line.tid = Some(json.integer()?),
                b"thread" => line.thread = Some(json.name()?),
                b"cpu" => line.cpu = Some(json.integer()?),
                b"state" => line.state = Some(String::from_utf8_lossy(json.string()?).into_owned()),
                b"event" => line.event = Some(json.name()?),
                b"weight" => line.weight = Some(json.weight()?),
                b"weights" => line.weights = json.list(Reader::weight)?,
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
        }
        Ok(line)
    }

    /// Reads a label's value, or its array of values.
    fn read_label(&mut self, json: &mut Reader, key: Vec<u8>) -> Result<()> {
        let is_array = json.peek()? == b'[';
        let mut read_value = |json: &mut Reader| {
            let value =
                if json.is_at_number()? { Value::Number(json.integer()?) } else { Value::Text(json.name()?) };
            json.text.charge(key.len())?;
            json.text.hold(&mut self.labels, (key.clone(), value))
        };
        if is_array { json.items(read_value) } else { read_value(json) }
    }

    pub fn declare_labels(&self, sink: &mut dyn SampleSink) -> Vec<LabelId> {
        let declare = |(key, value): &(Vec<u8>, Value)| {
            let value = match value {
                Value::Text(text) => LabelValue::Text(text),
                &Value::Number(value) => {
                    LabelValue::Number { value, unit: self.label_units.get(key).map_or(&[], Vec::as_slice) }
                }
            };
            sink.label(Label { key, value })
        };
        self.labels.iter().filter_map(declare).collect()
    }
}

/// Calls `read` at each value of an object that is not `null`, with its key.
fn each_member(json: &mut Reader, mut read: impl FnMut(&mut Reader, Vec<u8>) -> Result<()>) -> Result<()> {
    json.object()?;
    while let Some(key) = json.key()? {
        let key = json::restore_name(key).into_owned();
        json.optional(|json| read(json, key))?;
    }
    Ok(())
}

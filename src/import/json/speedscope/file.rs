//! A speedscope file as it is written. Its frames may come last, so it is held whole.

use crate::error::Result;
use crate::import::json::reader::Reader;
use crate::import::json::signed::Signed;
use crate::model::{Interner, Weight};

/// The units of time, finest first, each a thousand times the last.
pub const TIME_UNITS: [&str; 4] = ["nanoseconds", "microseconds", "milliseconds", "seconds"];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// An index into [`TIME_UNITS`].
    Time(usize),
    Bytes,
    #[default]
    None,
}

#[derive(Default)]
pub struct File {
    /// The names and files of frames.
    pub texts: Interner<u8>,
    pub frames: Vec<Frame>,
    pub profiles: Vec<Profile>,
    pub active: Option<i64>,
    /// Whether `stack-to-json` wrote it.
    pub is_ours: bool,
}

pub struct Frame {
    pub name: u32,
    pub file: Option<u32>,
    pub line: Option<i64>,
}

#[derive(Default)]
pub struct Profile {
    pub name: Vec<u8>,
    pub unit: Unit,
    /// The stacks of a sampled profile, end to end, and where each one ends.
    pub frames: Vec<u32>,
    pub ends: Vec<usize>,
    pub weights: Vec<Weight>,
    pub events: Vec<Event>,
}

pub struct Event {
    pub opens: bool,
    pub frame: u32,
    pub at: Signed,
}

impl Unit {
    /// A unit that the format does not define is taken as a plain count.
    fn named(word: &[u8]) -> Self {
        match TIME_UNITS.iter().position(|unit| unit.as_bytes() == word) {
            Some(rank) => Self::Time(rank),
            None if word == b"bytes" => Self::Bytes,
            None => Self::None,
        }
    }
}

impl File {
    pub fn read(json: &mut Reader) -> Result<Self> {
        let (mut file, mut has_profiles) = (Self::default(), false);
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"shared" => file.read_shared(json)?,
                b"profiles" => (file.profiles, has_profiles) = (json.list(Profile::read)?, true),
                b"activeProfileIndex" => file.active = json.integer_or_null()?,
                b"exporter" => file.is_ours = json.string_or_null()? == b"stackutils",
                _ => json.skip()?,
            }
        }
        if has_profiles { Ok(file) } else { Err(json.text.fault("the object has no \"profiles\"")) }
    }

    fn read_shared(&mut self, json: &mut Reader) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"frames" => self.frames = json.list(|json| Frame::read(json, &mut self.texts))?,
                _ => json.skip()?,
            }
        }
        Ok(())
    }
}

impl Frame {
    fn read(json: &mut Reader, texts: &mut Interner<u8>) -> Result<Self> {
        let (mut name, mut file, mut line) = (None, None, None);
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => name = Some(texts.intern(json.string_or_null()?)),
                b"file" => file = Some(texts.intern(json.string_or_null()?)),
                b"line" => line = json.integer_or_null()?,
                _ => json.skip()?,
            }
        }
        Ok(Self { name: name.ok_or_else(|| json.text.fault("the frame has no \"name\""))?, file, line })
    }
}

impl Profile {
    fn read(json: &mut Reader) -> Result<Self> {
        let (mut profile, mut has_data) = (Self::default(), false);
        json.object()?;
        while let Some(key) = json.key()? {
            has_data |= matches!(key, b"samples" | b"events");
            match key {
                b"name" => profile.name = json.string_or_null()?.to_vec(),
                b"unit" => profile.unit = Unit::named(json.string_or_null()?),
                b"samples" => profile.ends = json.list(|json| read_stack(json, &mut profile.frames))?,
                b"weights" => profile.weights = json.list(Reader::weight)?,
                b"events" => profile.events = json.list(Event::read)?,
                _ => json.skip()?,
            }
        }
        let (samples, weights) = (profile.ends.len(), profile.weights.len());
        if samples != weights {
            Err(json
                .text
                .fault(format_args!("\"samples\" has {samples} entries, but \"weights\" has {weights}")))
        } else if !has_data || samples > 0 && !profile.events.is_empty() {
            Err(json.text.fault("a profile needs either \"samples\" or \"events\""))
        } else {
            Ok(profile)
        }
    }
}

impl Event {
    fn read(json: &mut Reader) -> Result<Self> {
        let (mut opens, mut frame, mut at) = (None, None, None);
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"type" => {
                    let kind = json.string()?;
                    opens = matches!(kind, b"O" | b"C").then_some(kind == b"O");
                }
                b"frame" => frame = Some(read_index(json)?),
                b"at" => at = Some(json.signed()?),
                _ => json.skip()?,
            }
        }
        let event = opens.zip(frame).zip(at).map(|((opens, frame), at)| Self { opens, frame, at });
        event.ok_or_else(|| json.text.fault("an event needs \"at\", \"frame\", and a \"type\" of O or C"))
    }
}

/// Appends a stack to `frames`, and returns where it ends.
fn read_stack(json: &mut Reader, frames: &mut Vec<u32>) -> Result<usize> {
    json.items(|json| read_index(json).and_then(|frame| json.text.hold(frames, frame)))?;
    Ok(frames.len())
}

#[inline]
fn read_index(json: &mut Reader) -> Result<u32> {
    let index = json.integer()?;
    u32::try_from(index).map_err(|_| json.text.fault(format_args!("there is no frame {index}")))
}

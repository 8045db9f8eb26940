//! A speedscope file as it is written. Its frames may come last, so it is held whole.

use crate::error::Result;
use crate::import::support::json::ReadDecimals;
use crate::model::{Interner, NameId, Row, Weight};
use crate::wire::json::Reader;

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
    pub texts: Interner<u8, NameId>,
    /// The stack of each sample of the sampled profiles, as indexes into `frames`.
    pub stacks: Interner<u32, Row>,
    pub frames: Vec<Frame>,
    pub profiles: Vec<Profile>,
    pub active: Option<i64>,
    /// Whether `stack-to-json` wrote it.
    pub is_ours: bool,
}

pub struct Frame {
    pub name: NameId,
    pub file: Option<NameId>,
    pub line: Option<i64>,
}

#[derive(Default)]
pub struct Profile {
    pub name: Vec<u8>,
    pub unit: Unit,
    pub start: Option<Weight>,
    pub samples: Vec<Row>,
    pub weights: Vec<Weight>,
    pub events: Vec<Event>,
}

pub struct Event {
    pub opens: bool,
    pub frame: u32,
    pub at: Weight,
}

impl Unit {
    /// How many nanoseconds 1 of it is, if it is a time.
    pub fn nanoseconds(self) -> Option<u64> {
        match self {
            Self::Time(rank) => Some(1000u64.pow(rank as u32)),
            _ => None,
        }
    }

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
        let mut file = Self::default();
        let mut has_profiles = false;
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"shared" => file.read_shared(json)?,
                b"profiles" => {
                    file.profiles = json.list(|json| Profile::read(json, &mut file.stacks))?;
                    has_profiles = true;
                }
                b"activeProfileIndex" => file.active = json.optional(Reader::integer)?,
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
    fn read(json: &mut Reader, texts: &mut Interner<u8, NameId>) -> Result<Self> {
        let mut name = None;
        let mut file = None;
        let mut line = None;
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => name = Some(texts.intern(json.string_or_null()?)),
                b"file" => file = Some(texts.intern(json.string_or_null()?)),
                b"line" => line = json.optional(Reader::integer)?,
                _ => json.skip()?,
            }
        }
        Ok(Self { name: name.ok_or_else(|| json.text.fault("the frame has no \"name\""))?, file, line })
    }
}

impl Profile {
    fn read(json: &mut Reader, stacks: &mut Interner<u32, Row>) -> Result<Self> {
        let mut profile = Self::default();
        let mut has_data = false;
        let mut stack = Vec::new();
        json.object()?;
        while let Some(key) = json.key()? {
            has_data |= matches!(key, b"samples" | b"events");
            match key {
                b"name" => profile.name = json.string_or_null()?.to_vec(),
                b"unit" => profile.unit = Unit::named(json.string_or_null()?),
                b"samples" => {
                    profile.samples =
                        json.list(|json| read_stack(json, &mut stack).map(|()| stacks.push(&stack)))?
                }
                b"startValue" => profile.start = json.optional(Reader::weight)?,
                b"weights" => profile.weights = json.list(Reader::weight)?,
                b"events" => profile.events = json.list(Event::read)?,
                _ => json.skip()?,
            }
        }
        let samples = profile.samples.len();
        let weights = profile.weights.len();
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
        let mut opens = None;
        let mut frame = None;
        let mut at = None;
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"type" => {
                    let kind = json.string()?;
                    opens = matches!(kind, b"O" | b"C").then_some(kind == b"O");
                }
                b"frame" => frame = Some(read_index(json)?),
                b"at" => at = Some(json.weight()?),
                _ => json.skip()?,
            }
        }
        let event = opens.zip(frame).zip(at).map(|((opens, frame), at)| Self { opens, frame, at });
        event.ok_or_else(|| json.text.fault("an event needs \"at\", \"frame\", and a \"type\" of O or C"))
    }
}

fn read_stack(json: &mut Reader, stack: &mut Vec<u32>) -> Result<()> {
    stack.clear();
    json.items(|json| read_index(json).and_then(|frame| json.text.hold(stack, frame)))
}

#[inline]
fn read_index(json: &mut Reader) -> Result<u32> {
    let index: i64 = json.integer()?;
    u32::try_from(index).map_err(|_| json.text.fault(format_args!("there is no frame {index}")))
}

//! A speedscope file as it is written. Its frames may come last, so it is held whole.

use crate::error::Result;
use crate::import::support::json::ReadDecimals;
use crate::model::{Interner, NameId, Row, Weight};
use crate::wire::json::{JsonReader, read_object};

/// The units of time, finest first, each a thousand times the last.
pub const TIME_UNITS: [&str; 4] = ["nanoseconds", "microseconds", "milliseconds", "seconds"];

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueUnit {
    /// An index into [`TIME_UNITS`].
    Time(usize),
    Bytes,
    #[default]
    None,
}

#[derive(Default)]
pub struct SpeedscopeFile {
    /// The names and files of frames.
    pub texts: Interner<u8, NameId>,
    /// The stack of each sample of the sampled profiles, as indexes into `frames`.
    pub stacks: Interner<u32, Row>,
    pub frames: Vec<SharedFrame>,
    pub profiles: Vec<SpeedscopeProfile>,
    pub active: Option<i64>,
    /// Whether `stack-to-json` wrote it.
    pub is_ours: bool,
    /// Whether the file's weights were of no use, so that each sample weighs 1.
    pub only_counts: bool,
}

pub struct SharedFrame {
    pub name: NameId,
    pub file: Option<NameId>,
    pub line: i64,
    pub column: i64,
}

#[derive(Default)]
pub struct SpeedscopeProfile {
    pub name: Vec<u8>,
    /// Only where we wrote the profile of a thread, whose `name` then joins the three facts after this one.
    pub measure: Option<Vec<u8>>,
    pub thread: Option<Vec<u8>>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
    pub unit: ValueUnit,
    pub start: Option<Weight>,
    pub samples: Vec<Row>,
    pub weights: Vec<Weight>,
    pub events: Vec<FrameEvent>,
}

pub struct FrameEvent {
    pub opens: bool,
    pub frame: u32,
    pub at: Weight,
}

impl ValueUnit {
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

impl SpeedscopeFile {
    pub fn read(json: &mut JsonReader) -> Result<Self> {
        let mut file = Self::default();
        let mut has_profiles = false;
        read_object!(json, {
            b"shared" => {
                let frames =
                    json.member("frames", |json| json.list(|json| SharedFrame::read(json, &mut file.texts)))?;
                file.frames = frames.unwrap_or_default();
            },
            b"profiles" => {
                file.profiles = json.list(|json| SpeedscopeProfile::read(json, &mut file.stacks, file.is_ours))?;
                has_profiles = true;
            },
            b"activeProfileIndex" => file.active = json.optional(JsonReader::integer)?,
            b"exporter" => file.is_ours = json.string_or_null()? == b"stackutils",
        });
        if !has_profiles {
            return Err(json.text.fault("the object has no \"profiles\""));
        }
        file.drop_shared_weights();
        match file.profiles.iter().position(|profile| profile.samples.len() != profile.weights.len()) {
            Some(index) => Err(json.text.misfit(format_args!(
                "in profiles[{index}], \"samples\" has {} entries, but \"weights\" has {}",
                file.profiles[index].samples.len(),
                file.profiles[index].weights.len()
            ))),
            None => Ok(file),
        }
    }

    /// With `--subprocesses`, rbspy gives each process the same weights: the times between the samples of all of
    /// them, in an order that it does not tell. No time of a process follows from those.
    fn drop_shared_weights(&mut self) {
        let all_samples = self.profiles.iter().map(|profile| profile.samples.len()).sum();
        self.only_counts = self.profiles.iter().all(|profile| profile.weights.len() == all_samples)
            && self.profiles.iter().any(|profile| profile.samples.len() < all_samples);
        for profile in self.profiles.iter_mut().filter(|_| self.only_counts) {
            profile.unit = ValueUnit::None;
            profile.weights = vec![Weight::ONE; profile.samples.len()];
        }
    }
}

impl SharedFrame {
    fn read(json: &mut JsonReader, texts: &mut Interner<u8, NameId>) -> Result<Self> {
        let mut name = None;
        let mut file = None;
        let (mut line, mut column) = (0, 0);
        read_object!(json, {
            b"name" => name = Some(texts.intern(json.string_or_null()?)),
            b"file" => file = Some(texts.intern(json.string_or_null()?)),
            b"line" => line = json.optional(JsonReader::integer)?.unwrap_or(0),
            b"col" => column = json.optional(JsonReader::integer)?.unwrap_or(0),
        });
        let name = name.ok_or_else(|| json.text.fault("the frame has no \"name\""))?;
        Ok(Self { name, file, line, column })
    }
}

impl SpeedscopeProfile {
    fn read(json: &mut JsonReader, stacks: &mut Interner<u32, Row>, is_ours: bool) -> Result<Self> {
        let mut profile = Self::default();
        let mut has_data = false;
        let mut stack = Vec::new();
        json.object()?;
        while let Some(key) = json.key()? {
            has_data |= matches!(key, b"samples" | b"events");
            match key {
                b"name" => profile.name = json.owned_string()?,
                b"measure" if is_ours => profile.measure = Some(json.owned_string()?),
                b"thread" if is_ours => profile.thread = Some(json.owned_string()?),
                b"pid" if is_ours => profile.pid = Some(json.integer()?),
                b"tid" if is_ours => profile.tid = Some(json.integer()?),
                b"unit" => profile.unit = ValueUnit::named(json.string_or_null()?),
                b"samples" => {
                    profile.samples =
                        json.list(|json| read_stack(json, &mut stack).map(|()| stacks.push(&stack)))?
                }
                b"startValue" => profile.start = json.optional(JsonReader::weight)?,
                b"weights" => profile.weights = json.list(JsonReader::weight)?,
                b"events" => profile.events = json.list(FrameEvent::read)?,
                _ => json.skip()?,
            }
        }
        if !has_data || !profile.samples.is_empty() && !profile.events.is_empty() {
            Err(json.text.fault("a profile needs either \"samples\" or \"events\""))
        } else {
            Ok(profile)
        }
    }
}

impl FrameEvent {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut opens = None;
        let mut frame = None;
        let mut at = None;
        read_object!(json, {
            b"type" => {
                let kind = json.string()?;
                opens = matches!(kind, b"O" | b"C").then_some(kind == b"O");
            },
            b"frame" => frame = Some(read_index(json)?),
            b"at" => at = Some(json.weight()?),
        });
        let event = opens.zip(frame).zip(at).map(|((opens, frame), at)| Self { opens, frame, at });
        event.ok_or_else(|| json.text.fault("an event needs \"at\", \"frame\", and a \"type\" of O or C"))
    }
}

fn read_stack(json: &mut JsonReader, stack: &mut Vec<u32>) -> Result<()> {
    stack.clear();
    json.items(|json| read_index(json).and_then(|frame| json.text.hold(stack, frame)))
}

#[inline]
fn read_index(json: &mut JsonReader) -> Result<u32> {
    let index: i64 = json.integer()?;
    u32::try_from(index).map_err(|_| json.text.fault(format_args!("there is no frame {index}")))
}

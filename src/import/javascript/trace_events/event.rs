//! One event as it is written. Its keys come in any order, so none is acted on before the last has been read.

use crate::error::Result;
use crate::import::javascript::v8::{CpuProfile, Deltas};
use crate::import::support::json::ReadDecimals;
use crate::model::{Interner, NameId, SampleSink, Weight};
use crate::sys::text;
use crate::wire::json::Reader;

/// Nanoseconds on the trace's clock.
pub type Time = i64;

/// The id of a process, thread, profile or stack frame. Any of them may be a string.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Ident {
    #[default]
    Absent,
    Number(i64),
    Text(NameId),
}

/// The ids that are no numbers.
#[derive(Default)]
pub struct Idents(Interner<u8, NameId>);

impl Idents {
    #[inline]
    pub fn read(&mut self, json: &mut Reader) -> Result<Ident> {
        if json.null()? {
            return Ok(Ident::Absent);
        }
        json.number("an id", |word| Some(Ok(self.of(word))))
    }

    #[inline]
    pub fn of(&mut self, word: &[u8]) -> Ident {
        let digits = word.strip_prefix(b"-").unwrap_or(word);
        match text::number(digits, 10).and_then(|size| i64::try_from(size).ok()) {
            Some(size) => Ident::Number(if digits.len() < word.len() { -size } else { size }),
            None => Ident::Text(self.0.intern(word)),
        }
    }

    pub fn text(&self, ident: Ident) -> Option<&[u8]> {
        if let Ident::Text(text) = ident { Some(self.0.get(text)) } else { None }
    }
}

impl Ident {
    pub fn number(self) -> Option<i64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }
}

/// The keys that are of use. Others are passed over.
#[derive(Clone, Copy)]
pub enum Key {
    Phase,
    Name,
    Time,
    Duration,
    Pid,
    Tid,
    Id,
    Args,
    StackFrame,
    Weight,
    Other,
}

impl Key {
    #[inline]
    pub fn of(key: &[u8]) -> Self {
        match key {
            b"ph" => Self::Phase,
            b"name" => Self::Name,
            b"ts" => Self::Time,
            b"dur" => Self::Duration,
            b"pid" => Self::Pid,
            b"tid" => Self::Tid,
            b"id" => Self::Id,
            b"args" => Self::Args,
            b"sf" => Self::StackFrame,
            b"weight" => Self::Weight,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Event {
    /// Its letter, such as `X`; 0 if there is none.
    pub phase: u8,
    pub name: Vec<u8>,
    pub time: Option<Time>,
    pub duration: Option<Time>,
    pub pid: Ident,
    pub tid: Ident,
    /// Kept as text, not as an [`Ident`]: only profiles need it, and interning every event's would fill memory.
    pub id: Vec<u8>,
    pub stack_frame: Ident,
    pub weight: Option<Weight>,
    /// `args.name`.
    pub given_name: Vec<u8>,
    /// The part of a V8 profile in `args.data`.
    pub profile: Option<Box<CpuProfile>>,
    /// `args.data.startTime`, in microseconds.
    pub profile_start: Option<Weight>,
}

impl Event {
    /// Makes it ready for the next event, keeping its buffers.
    #[inline]
    pub fn clear(&mut self) {
        let [name, id, given_name] = [&mut self.name, &mut self.id, &mut self.given_name].map(|buffer| {
            buffer.clear();
            std::mem::take(buffer)
        });
        *self = Self { name, id, given_name, ..Self::default() };
    }

    #[inline]
    pub fn read(&mut self, json: &mut Reader, idents: &mut Idents, sink: &mut dyn SampleSink) -> Result<()> {
        self.clear();
        json.object()?;
        while let Some(key) = json.key()?.map(Key::of) {
            self.read_value(json, key, idents, sink)?;
        }
        Ok(())
    }

    #[inline]
    pub fn read_value(
        &mut self,
        json: &mut Reader,
        key: Key,
        idents: &mut Idents,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        match key {
            Key::Phase => self.phase = json.string_or_null()?.first().copied().unwrap_or(0),
            Key::Name => read_text(json, &mut self.name)?,
            Key::Time => self.time = json.optional(read_microseconds)?,
            Key::Duration => self.duration = json.optional(read_microseconds)?,
            Key::Pid => self.pid = idents.read(json)?,
            Key::Tid => self.tid = idents.read(json)?,
            Key::Id => read_text(json, &mut self.id)?,
            Key::StackFrame => self.stack_frame = idents.read(json)?,
            Key::Weight => self.weight = json.optional(Reader::count)?,
            Key::Args if json.peek()? == b'{' => self.read_args(json, sink)?,
            Key::Args | Key::Other => json.skip()?,
        }
        Ok(())
    }

    /// A program may put anything in `args`, so a value of another type than expected is passed over.
    fn read_args(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"name" => read_text(json, &mut self.given_name)?,
                b"data" => match json.peek()? {
                    b'{' => self.read_data(json, sink)?,
                    _ => json.skip()?,
                },
                _ => json.skip()?,
            }
        }
        Ok(())
    }

    fn read_data(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<()> {
        const KEYS: [&str; 3] = ["cpuProfile", "timeDeltas", "startTime"];
        json.object()?;
        while let Some(key) = json.key()? {
            match (KEYS.into_iter().find(|known| known.as_bytes() == key), json.peek()?) {
                (Some("cpuProfile"), b'{') => self.profile.get_or_insert_default().read(json, sink)?,
                (Some("timeDeltas"), b'[') => {
                    self.profile.get_or_insert_default().deltas = Deltas::read(json)?
                }
                (Some("startTime"), b'0'..=b'9') => {
                    self.profile_start =
                        json.number("a number", |word| Some(Ok(Weight::parse(word)?.ok())))?
                }
                _ => json.skip()?,
            }
        }
        Ok(())
    }
}

/// Copies a string, or the digits of a number, and passes over any other value.
#[inline]
fn read_text(json: &mut Reader, text: &mut Vec<u8>) -> Result<()> {
    match json.peek()? {
        b'"' | b'0'..=b'9' => json.number("a string", |word| {
            word.clone_into(text);
            Some(Ok(()))
        }),
        _ => json.skip(),
    }
}

/// Reads microseconds, rounded to nanoseconds. Sums and differences of two such times cannot overflow.
#[inline]
fn read_microseconds(json: &mut Reader) -> Result<Time> {
    const LIMIT: i128 = (Time::MAX / 3) as i128;
    json.number("a time in microseconds", |word| {
        let time = match plain_nanoseconds(word) {
            Some(time) => time.into(),
            None => {
                Weight::parse(word)?.and_then(|time| time.times(1000.into())).ok()?.rounded().to_i128()?
            }
        };
        (time.abs() <= LIMIT).then_some(Ok(time as Time))
    })
}

/// The usual form of a time: digits, with at most three of them after a point.
#[inline]
fn plain_nanoseconds(microseconds: &[u8]) -> Option<u64> {
    let point = microseconds.iter().position(|&byte| byte == b'.');
    let whole = text::number(&microseconds[..point.unwrap_or(microseconds.len())], 10)?.checked_mul(1000)?;
    let Some(fraction) = point.map(|at| &microseconds[at + 1..]) else { return Some(whole) };
    let scale = *[100, 10, 1].get(fraction.len().checked_sub(1)?)?;
    whole.checked_add(text::number(fraction, 10)? * scale)
}

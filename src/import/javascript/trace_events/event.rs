//! One event as it is written, and its thread. Its keys come in any order, so none is acted on before the last has been read.

use crate::error::Result;
use crate::import::javascript::v8::{CpuProfile, Deltas};
use crate::import::support::json::ReadDecimals;
use crate::model::{Facts, Id, Interner, NameId, SampleSink, Thread, ThreadId, Weight, id_type};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::json::{JsonReader, read_object};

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
    pub fn read(&mut self, json: &mut JsonReader) -> Result<Ident> {
        if json.null()? {
            return Ok(Ident::Absent);
        }
        match json.plain_number(|number| number.scaled(0)) {
            Some(number) => Ok(Ident::Number(number.cast_signed())),
            None => json.number("an id", |word| Some(Ok(self.of(word)))),
        }
    }

    #[inline]
    pub fn of(&mut self, word: &[u8]) -> Ident {
        let digits = word.strip_prefix(b"-").unwrap_or(word);
        match text::decimal::<i64>(digits) {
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

/// The categories by which some programs' events are told.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Category {
    BazelCriticalPath,
    ClangSource,
    KinetoTrace,
    PySpy,
    #[default]
    Other,
}

impl Category {
    #[inline]
    fn read(json: &mut JsonReader) -> Result<Self> {
        if json.peek()? != b'"' {
            return json.skip().map(|()| Self::Other);
        }
        Ok(match json.string()? {
            b"critical path component" => Self::BazelCriticalPath,
            b"Source" => Self::ClangSource,
            b"Trace" => Self::KinetoTrace,
            b"py-spy" => Self::PySpy,
            _ => Self::Other,
        })
    }
}

#[derive(Default)]
pub struct TraceEvent {
    /// Its letter, such as `X`; 0 if there is none.
    pub phase: u8,
    pub name: Vec<u8>,
    pub category: Category,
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
    /// `args.filename` or `args.file`, and `args.line`, which is 0 if there is none.
    pub file: Vec<u8>,
    pub line: u32,
    /// Whether `args` has the key `avg ms`.
    has_average: bool,
    /// The part of a V8 profile in `args.data`.
    pub profile: Option<Box<CpuProfile>>,
    /// `args.data.startTime`, in microseconds.
    pub profile_start: Option<Weight>,
}

pub enum TracePart {
    Events,
    Samples,
    StackFrames,
    /// When clang started, in microseconds since 1970.
    Beginning,
    /// Chrome's, which has its command.
    Metadata,
}

impl TraceEvent {
    /// Opens the next object. Each field is reset in its place, since moving the buffers to a new event is slow.
    #[inline]
    pub fn open(&mut self, json: &mut JsonReader) -> Result<()> {
        for buffer in [&mut self.name, &mut self.id, &mut self.given_name, &mut self.file] {
            buffer.clear();
        }
        (self.phase, self.category, self.time, self.duration, self.pid, self.tid) = Default::default();
        (self.stack_frame, self.weight, self.line, self.has_average) = Default::default();
        (self.profile, self.profile_start) = Default::default();
        json.object()
    }

    /// Whether this span only repeats the time of others, on a thread that never existed: LLVM's total for each
    /// name, PyTorch's mark of when its profiler was on, or Bazel's copy of an action on the critical path.
    #[inline]
    pub fn is_summary(&self, idents: &Idents) -> bool {
        match self.category {
            Category::BazelCriticalPath => true,
            Category::KinetoTrace => matches!(idents.text(self.pid), Some(b"Spans" | b"Traces")),
            _ => self.has_average && self.time == Some(0) && self.name.starts_with(b"Total "),
        }
    }

    /// Reads the open object to its end, or up to the value of a key that only a whole trace has.
    #[inline]
    pub fn read(
        &mut self,
        json: &mut JsonReader,
        idents: &mut Idents,
        sink: &mut dyn SampleSink,
    ) -> Result<Option<TracePart>> {
        while let Some(key) = json.key()? {
            match key {
                b"ph" => self.phase = json.string_or_null()?.first().copied().unwrap_or(0),
                b"name" => read_text(json, &mut self.name)?,
                b"cat" => self.category = Category::read(json)?,
                b"ts" => self.time = json.optional(read_microseconds)?,
                b"dur" => self.duration = json.optional(read_microseconds)?,
                b"pid" => self.pid = idents.read(json)?,
                b"tid" => self.tid = idents.read(json)?,
                b"id" => read_text(json, &mut self.id)?,
                b"sf" => self.stack_frame = idents.read(json)?,
                b"weight" => self.weight = json.optional(JsonReader::count)?,
                b"args" => self.read_args(json, sink)?,
                b"traceEvents" => return Ok(Some(TracePart::Events)),
                b"samples" => return Ok(Some(TracePart::Samples)),
                b"beginningOfTime" => return Ok(Some(TracePart::Beginning)),
                b"metadata" => return Ok(Some(TracePart::Metadata)),
                b"stackFrames" => return Ok(Some(TracePart::StackFrames)),
                _ => json.skip()?,
            }
        }
        Ok(None)
    }

    /// A program may put anything in `args`, so a value of another type than expected is passed over.
    fn read_args(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<()> {
        if json.peek()? != b'{' {
            return json.skip();
        }
        read_object!(json, {
            b"name" => read_text(json, &mut self.given_name)?,
            b"filename" | b"file" => read_text(json, &mut self.file)?,
            b"line" => self.line = read_position(json)?,
            b"avg ms" => self.has_average = json.skip().map(|()| true)?,
            b"data" => if json.peek()? == b'{' { self.read_data(json, sink)? } else { json.skip()? },
        });
        Ok(())
    }

    fn read_data(&mut self, json: &mut JsonReader, sink: &mut dyn SampleSink) -> Result<()> {
        json.members(|json, key| match (key, json.peek()?) {
            (b"cpuProfile", b'{') => self.profile.get_or_insert_default().read(json, sink),
            (b"timeDeltas", b'[') => {
                Deltas::read(json).map(|read| self.profile.get_or_insert_default().deltas = read)
            }
            (b"lines", b'[') if sink.needs().has(Facts::SOURCE) => {
                json.list(read_position).map(|read| self.profile.get_or_insert_default().lines = read)
            }
            (b"columns", b'[') if sink.needs().has(Facts::COLUMN) => {
                json.list(read_position).map(|read| self.profile.get_or_insert_default().columns = read)
            }
            (b"startTime", b'0'..=b'9') => {
                let start = json.number("a number", |word| Some(Ok(Weight::parse(word)?.ok())));
                start.map(|start| self.profile_start = start)
            }
            _ => json.skip(),
        })
    }
}

/// Copies a string, or the digits of a number, and passes over any other value.
#[inline]
pub fn read_text(json: &mut JsonReader, text: &mut Vec<u8>) -> Result<()> {
    match json.peek()? {
        b'"' => json.string().map(|string| string.clone_into(text)),
        b'0'..=b'9' => json.number("a string", |word| {
            word.clone_into(text);
            Some(Ok(()))
        }),
        _ => json.skip(),
    }
}

/// Reads a line or a column. Any other value than a small whole number gives 0.
pub fn read_position(json: &mut JsonReader) -> Result<u32> {
    match json.peek()? {
        b'"' | b'0'..=b'9' => json.number("a number", |word| Some(Ok(text::decimal(word).unwrap_or(0)))),
        _ => json.skip().map(|()| 0),
    }
}

/// Reads microseconds, rounded to nanoseconds. Sums and differences of two such times cannot overflow.
#[inline]
fn read_microseconds(json: &mut JsonReader) -> Result<Time> {
    const LIMIT: u64 = Time::MAX.unsigned_abs() / 3;
    if let Some(time) = json.plain_number(|number| number.scaled(3).filter(|&time| time <= LIMIT)) {
        return Ok(time.cast_signed());
    }
    json.number("a time in microseconds", |word| {
        let time = Weight::parse(word)?.and_then(|time| time.times(1000.into())).ok()?.rounded().to_i128()?;
        (time.unsigned_abs() <= LIMIT.into()).then_some(Ok(time as Time))
    })
}

id_type! {
    /// A thread, in the order first seen.
    pub struct TrackId;
}

/// A process, and a thread of it.
type ThreadIdents = (Ident, Ident);

/// The threads of a trace. Their names may come last, so they are declared only at its end.
#[derive(Default)]
pub struct Threads {
    /// By track.
    ids: Vec<ThreadIdents>,
    tracks: HashMap<ThreadIdents, TrackId>,
    /// The track of the previous event, which the next is likely to share.
    last: TrackId,
    thread_names: HashMap<ThreadIdents, Vec<u8>>,
    process_names: HashMap<Ident, Vec<u8>>,
}

impl Threads {
    /// The track of an event's thread.
    #[inline]
    pub fn track(&mut self, event: &TraceEvent) -> TrackId {
        let ids = (event.pid, event.tid);
        if self.ids.get(self.last.index()) != Some(&ids) {
            self.last = *self.tracks.entry(ids).or_insert_with(|| {
                self.ids.push(ids);
                TrackId::from_index(self.ids.len() - 1)
            });
        }
        self.last
    }

    /// Takes note of a metadata event.
    pub fn describe(&mut self, event: &TraceEvent) {
        let name = event.given_name.clone();
        match &event.name[..] {
            _ if name.is_empty() => {}
            b"thread_name" => _ = self.thread_names.insert((event.pid, event.tid), name),
            b"process_name" => _ = self.process_names.insert(event.pid, name),
            _ => {}
        }
    }

    /// The sink's id for each track. A thread without a name takes that of its process.
    pub fn declare(&self, idents: &Idents, sink: &mut dyn SampleSink) -> Vec<ThreadId> {
        let declare = |ids @ &(pid, tid): &ThreadIdents| {
            let own_name = self.thread_names.get(ids).map(Vec::as_slice).or(idents.text(tid));
            let process_name = self.process_names.get(&pid).map(Vec::as_slice).or(idents.text(pid));
            sink.thread(Thread { name: own_name.or(process_name), pid: pid.number(), tid: tid.number() })
        };
        self.ids.iter().map(declare).collect()
    }
}

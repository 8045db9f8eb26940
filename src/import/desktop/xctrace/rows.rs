//! From elements to rows. Any element may stand for an earlier one, so each is kept as a value under its id.

use bstr::ByteSlice;

use super::element::{Element, Tag};
use crate::error::{Error, Result};
use crate::import::support::{ExpansionLimit, TimeOrder, parse_address};
use crate::io::{MAX_LINE, too_long};
use crate::model::{
    Columns, Facts, Frame, FrameId, Interner, NameId, Sample, SampleSink, Source, Thread, ThreadId, Weight,
    id_type,
};
use crate::sys::hash::HashMap;
use crate::sys::text;

/// An export nests its elements 9 deep.
const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
enum ElementValue {
    Nothing,
    Number(u64),
    Text(NameId),
    Source { file: NameId, line: u64 },
    Thread(ThreadId),
    Frame(FrameId),
    Frames(BacktraceId),
}

id_type! {
    /// A distinct list of frames, leaf first.
    struct BacktraceId;
}

/// All about a row but its time and weight.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct RowKey {
    backtrace: Option<BacktraceId>,
    thread: Option<ThreadId>,
    cpu: Option<u32>,
    state: Option<NameId>,
}

pub struct XctraceRows<'a> {
    sink: &'a mut dyn SampleSink,
    pub needs_time: bool,
    pub limit: ExpansionLimit,
    /// The elements whose closing tag has not come yet, each with where its children start.
    open: Vec<(Element, usize)>,
    /// The ended children of the open elements.
    children: Vec<(Tag, ElementValue)>,
    /// The text since the last tag.
    text: Vec<u8>,
    values: HashMap<u64, ElementValue>,
    texts: Interner<u8, NameId>,
    backtraces: Interner<FrameId, BacktraceId>,
    frames: Vec<FrameId>,
    samples: TimeOrder<RowKey, 2>,
    /// The tag and the value of the first weight.
    first_weight: Option<(Tag, u64)>,
    unweighed_rows: u64,
}

impl<'a> XctraceRows<'a> {
    pub fn new(sink: &'a mut dyn SampleSink, title: &'static str) -> Self {
        Self {
            needs_time: sink.needs().has(Facts::ORDER | Facts::DURATION),
            samples: TimeOrder::new(sink.merge()),
            first_weight: None,
            unweighed_rows: 0,
            sink,
            limit: ExpansionLimit::new(title),
            open: Vec::new(),
            children: Vec::new(),
            text: Vec::new(),
            values: HashMap::default(),
            texts: Interner::default(),
            backtraces: Interner::default(),
            frames: Vec::new(),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
    }

    /// Reports the samples in time order, since a query may select several tables, one after the other. Returns how
    /// many rows had no weight.
    pub fn finish(mut self) -> Result<u64> {
        let Some((weighed_by, first_weight)) = self.first_weight else {
            return Err(Error::new("this xctrace export has no rows with a weight")
                .hint("export the table whose schema is `time-profile` or `cpu-profile`"));
        };
        let measure = if weighed_by == Tag::Cycles { ("cycles", "count") } else { ("time", "nanoseconds") };
        let mut columns = Columns::named([(Columns::SAMPLES, "count"), measure]).first_chosen();
        columns.set_period(0, Weight::ONE);
        if weighed_by == Tag::Nanoseconds {
            columns.set_period(1, first_weight.into());
        }
        self.sink.begin(&columns)?;
        let mut stack = Vec::new();
        self.samples.report_end(self.sink);
        for sample in self.samples.take()? {
            let RowKey { backtrace, thread, cpu, state } = sample.key;
            stack.clear();
            stack.extend(backtrace.map_or(&[][..], |backtrace| self.backtraces.get(backtrace)).iter().rev());
            if stack.is_empty() {
                stack.push(self.sink.frame(Frame::default()));
            }
            self.limit.use_stack(stack.len())?;
            let state = state.and_then(|state| str::from_utf8(self.texts.get(state)).ok());
            self.sink.sample(&Sample {
                time: sample.time,
                thread,
                cpu,
                state,
                ..Sample::new(&stack, &sample.weights)
            })?;
        }
        Ok(self.unweighed_rows)
    }

    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        self.text.extend_from_slice(text);
        if self.text.len() > MAX_LINE { Err(too_long("text")) } else { Ok(()) }
    }

    pub fn open(&mut self, element: Element) -> Result<()> {
        if self.open.len() == MAX_NESTING {
            return Err(Error::new("elements are nested too deep"));
        }
        self.open.push((element, self.children.len()));
        self.text.clear();
        Ok(())
    }

    /// Takes an element that opens and closes in one tag, as a reference does.
    pub fn empty(&mut self, element: Element) -> Result<()> {
        match element.reference {
            Some(id) => self.refer(element.tag, id),
            None => self.open(element).and_then(|()| self.close()),
        }
    }

    /// Takes an element that stands for the earlier one with this id.
    #[inline]
    pub fn refer(&mut self, tag: Tag, id: u64) -> Result<()> {
        if tag != Tag::Other && (tag != Tag::Time || self.needs_time) {
            let value =
                self.values.get(&id).ok_or_else(|| Error::new(format!("no element has the id {id}")))?;
            self.children.push((tag, *value));
        }
        Ok(())
    }

    pub fn close(&mut self) -> Result<()> {
        let (element, first_child) = self.open.pop().ok_or_else(|| Error::new("a tag closes nothing"))?;
        let value = self.value_of(&element, first_child)?;
        self.children.truncate(first_child);
        self.text.clear();
        // Every row has a time of its own, so keeping them takes memory.
        if matches!(element.tag, Tag::Other | Tag::Row) || element.tag == Tag::Time && !self.needs_time {
            return Ok(());
        }
        self.values.extend(element.id.map(|id| (id, value)));
        self.children.push((element.tag, value));
        Ok(())
    }

    fn value_of(&mut self, element: &Element, first_child: usize) -> Result<ElementValue> {
        let children = Children(&self.children[first_child..]);
        Ok(match element.tag {
            Tag::Other => ElementValue::Nothing,
            Tag::Row => return self.end_row(first_child).map(|()| ElementValue::Nothing),
            Tag::Time | Tag::Tid | Tag::Pid | Tag::Core | Tag::Nanoseconds | Tag::Cycles => {
                text::number(self.text.trim_ascii(), 10).map_or(ElementValue::Nothing, ElementValue::Number)
            }
            Tag::State | Tag::Path => ElementValue::Text(self.texts.intern(self.text.trim_ascii())),
            Tag::Binary => ElementValue::Text(self.texts.intern(&element.name)),
            Tag::Process => children.get(Tag::Pid),
            Tag::Source => match children.get(Tag::Path) {
                ElementValue::Text(file) => ElementValue::Source { file, line: element.number.unwrap_or(0) },
                _ => ElementValue::Nothing,
            },
            Tag::Thread => {
                let id = |tag| children.number(tag).map(u64::cast_signed);
                let thread =
                    Thread { name: thread_name(&element.name), pid: id(Tag::Process), tid: id(Tag::Tid) };
                ElementValue::Thread(self.sink.thread(thread))
            }
            Tag::Frame => {
                let is_address = parse_address(&element.name).is_some();
                let frame = Frame {
                    function: if is_address { b"" } else { &element.name },
                    module: children.text(Tag::Binary, &self.texts).unwrap_or_default(),
                    address: element.number,
                    source: match children.get(Tag::Source) {
                        ElementValue::Source { file, line } => Some(Source::new(self.texts.get(file), line)),
                        _ => None,
                    },
                    ..Frame::default()
                };
                ElementValue::Frame(self.limit.frame(self.sink, frame)?)
            }
            Tag::Addresses => {
                self.frames.clear();
                let addresses =
                    self.text.fields_with(char::is_whitespace).map(|digits| text::number(digits, 10));
                self.frames
                    .extend(addresses.map(|address| self.sink.frame(Frame { address, ..Frame::default() })));
                ElementValue::Frames(self.backtraces.intern(&self.frames))
            }
            Tag::Backtrace => {
                self.frames.clear();
                for &(_, child) in children.0 {
                    match child {
                        ElementValue::Frame(frame) => self.frames.push(frame),
                        ElementValue::Frames(part) => {
                            self.limit.spend(size_of_val(self.backtraces.get(part)))?;
                            self.backtraces.append(part, &mut self.frames);
                        }
                        _ => {}
                    }
                }
                ElementValue::Frames(self.backtraces.intern(&self.frames))
            }
        })
    }

    fn end_row(&mut self, first_child: usize) -> Result<()> {
        let children = Children(&self.children[first_child..]);
        let weight = children.0.iter().find(|(tag, _)| matches!(tag, Tag::Nanoseconds | Tag::Cycles));
        let cpu = children.number(Tag::Core).and_then(|core| core.try_into().ok());
        let mut row = RowKey { cpu, ..RowKey::default() };
        for tag in [Tag::Backtrace, Tag::Thread, Tag::State] {
            match (tag, children.get(tag)) {
                (Tag::Backtrace, ElementValue::Frames(id)) => row.backtrace = Some(id),
                (Tag::Thread, ElementValue::Thread(thread)) => row.thread = Some(thread),
                (Tag::State, ElementValue::Text(state)) => row.state = Some(state),
                _ => {}
            }
        }
        match weight {
            Some(&(tag, ElementValue::Number(weight)))
                if self.first_weight.get_or_insert((tag, weight)).0 == tag =>
            {
                self.samples.add(row, children.number(Tag::Time), [Weight::ONE, weight.into()])?;
            }
            Some((_, ElementValue::Number(_))) => {
                return Err(Error::new("it mixes rows that weigh time with rows that weigh cycles"));
            }
            Some(_) => return Err(Error::new("a row's weight is no number")),
            None => self.unweighed_rows += 1,
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Children<'a>(&'a [(Tag, ElementValue)]);

impl Children<'_> {
    fn get(self, tag: Tag) -> ElementValue {
        self.0.iter().find(|(other, _)| *other == tag).map_or(ElementValue::Nothing, |&(_, value)| value)
    }

    fn number(self, tag: Tag) -> Option<u64> {
        if let ElementValue::Number(number) = self.get(tag) { Some(number) } else { None }
    }

    fn text(self, tag: Tag, texts: &Interner<u8, NameId>) -> Option<&[u8]> {
        if let ElementValue::Text(text) = self.get(tag) { Some(texts.get(text)) } else { None }
    }
}

/// The name in `Main Thread 0x1f3 (app, pid: 12)` or `Main Thread (0x1f3) (app, pid: 12)`; the process's if it has none.
fn thread_name(description: &[u8]) -> Option<&[u8]> {
    let (thread, _) = description.rsplit_once_str(", pid: ").unwrap_or((description, b""));
    let (name, after) = thread.rsplit_once_str("0x").unwrap_or((thread, b""));
    let name = name.trim_end_with(|character| character == ' ' || character == '(');
    let process = after.split_once_str(" (").map(|(_, process)| process);
    if name.is_empty() { process } else { Some(name) }
}

//! From elements to rows. Any element may stand for an earlier one, so each is kept as a value under its id.

use bstr::ByteSlice;

use super::element::{Element, Tag, unescape};
use super::samples::{BacktraceId, Row, Samples};
use crate::error::{Error, Result};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::native;
use crate::io::{MAX_LINE, too_long};
use crate::model::{Facts, Frame, FrameId, Interner, NameId, SampleSink, Source, Thread, ThreadId};
use crate::sys::hash::HashMap;
use crate::sys::text;

/// An export nests its elements 9 deep.
const MAX_NESTING: usize = 64;

#[derive(Clone, Copy)]
enum Value {
    Nothing,
    Number(u64),
    Text(NameId),
    Source { file: NameId, line: u64 },
    Thread(ThreadId),
    Frame(FrameId),
    Frames(BacktraceId),
}

/// An element whose closing tag has not come yet.
#[derive(Default)]
struct OpenElement {
    tag: Tag,
    id: Option<u64>,
    name: Vec<u8>,
    number: Option<u64>,
    /// Where its children start in `Rows::children`.
    first_child: usize,
}

pub struct Rows<'a> {
    sink: &'a mut dyn SampleSink,
    needs_time: bool,
    limit: ExpansionLimit,
    open: Vec<OpenElement>,
    /// The ended children of the open elements.
    children: Vec<(Tag, Value)>,
    /// The text since the last tag.
    text: Vec<u8>,
    values: HashMap<u64, Value>,
    texts: Interner<u8, NameId>,
    backtraces: Interner<FrameId, BacktraceId>,
    frames: Vec<FrameId>,
    samples: Samples,
}

impl<'a> Rows<'a> {
    pub fn new(sink: &'a mut dyn SampleSink, title: &'static str) -> Self {
        Self {
            needs_time: sink.needs().has(Facts::ORDER),
            samples: Samples::new(sink.merge()),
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

    /// Raises the expansion limit for `bytes` more of the file.
    pub fn earn(&mut self, bytes: usize) {
        self.limit.earn(bytes);
    }

    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
    }

    /// Reports the samples, and returns how many rows had no weight.
    pub fn finish(mut self) -> Result<u64> {
        self.samples.report(&self.backtraces, &self.texts, &mut self.limit, self.sink)
    }

    pub fn push_text(&mut self, text: &[u8]) -> Result<()> {
        self.text.extend_from_slice(text);
        if self.text.len() > MAX_LINE { Err(too_long("text")) } else { Ok(()) }
    }

    pub fn open(&mut self, element: &Element) -> Result<()> {
        if self.open.len() == MAX_NESTING {
            return Err(Error::new("elements are nested too deep"));
        }
        let Element { tag, id, number, .. } = *element;
        self.open.push(OpenElement {
            tag,
            id,
            name: unescape(&element.name)?,
            number,
            first_child: self.children.len(),
        });
        self.text.clear();
        Ok(())
    }

    /// Takes an element that opens and closes in one tag, as a reference does.
    pub fn empty(&mut self, element: &Element) -> Result<()> {
        match element.reference {
            Some(_) if element.tag == Tag::Time && !self.needs_time => {}
            Some(id) => {
                let value =
                    self.values.get(&id).ok_or_else(|| Error::new(format!("no element has the id {id}")))?;
                self.children.push((element.tag, *value));
            }
            None => return self.open(element).and_then(|()| self.close()),
        }
        Ok(())
    }

    pub fn close(&mut self) -> Result<()> {
        let element = self.open.pop().ok_or_else(|| Error::new("a tag closes nothing"))?;
        let value = self.value_of(&element)?;
        self.children.truncate(element.first_child);
        self.text.clear();
        // Every row has a time of its own, so keeping them takes memory.
        if matches!(element.tag, Tag::Other | Tag::Row) || element.tag == Tag::Time && !self.needs_time {
            return Ok(());
        }
        self.values.extend(element.id.map(|id| (id, value)));
        self.children.push((element.tag, value));
        Ok(())
    }

    fn value_of(&mut self, element: &OpenElement) -> Result<Value> {
        let children = Children(&self.children[element.first_child..]);
        Ok(match element.tag {
            Tag::Other => Value::Nothing,
            Tag::Row => return self.end_row(element.first_child).map(|()| Value::Nothing),
            Tag::Time | Tag::Tid | Tag::Pid | Tag::Core | Tag::Nanoseconds | Tag::Cycles => {
                text::number(self.text.trim_ascii(), 10).map_or(Value::Nothing, Value::Number)
            }
            Tag::State | Tag::Path => Value::Text(self.texts.intern(self.text.trim_ascii())),
            Tag::Binary => Value::Text(self.texts.intern(&element.name)),
            Tag::Process => children.get(Tag::Pid),
            Tag::Source => match children.get(Tag::Path) {
                Value::Text(file) => Value::Source { file, line: element.number.unwrap_or(0) },
                _ => Value::Nothing,
            },
            Tag::Thread => {
                let id = |tag| children.number(tag).map(u64::cast_signed);
                let thread =
                    Thread { name: thread_name(&element.name), pid: id(Tag::Process), tid: id(Tag::Tid) };
                Value::Thread(self.sink.thread(thread))
            }
            Tag::Frame => {
                let is_address = native::address(&element.name).is_some();
                let frame = Frame {
                    function: if is_address { b"" } else { &element.name },
                    module: children.text(Tag::Binary, &self.texts).unwrap_or_default(),
                    address: element.number,
                    source: match children.get(Tag::Source) {
                        Value::Source { file, line } => Some(Source::new(self.texts.get(file), line)),
                        _ => None,
                    },
                    ..Frame::default()
                };
                Value::Frame(self.limit.frame(self.sink, frame)?)
            }
            Tag::Addresses => {
                self.frames.clear();
                let addresses =
                    self.text.fields_with(char::is_whitespace).map(|digits| text::number(digits, 10));
                self.frames
                    .extend(addresses.map(|address| self.sink.frame(Frame { address, ..Frame::default() })));
                Value::Frames(self.backtraces.intern(&self.frames))
            }
            Tag::Backtrace => {
                self.frames.clear();
                for &(_, child) in children.0 {
                    match child {
                        Value::Frame(frame) => self.frames.push(frame),
                        Value::Frames(part) => {
                            self.limit.spend(size_of_val(self.backtraces.get(part)))?;
                            self.backtraces.append(part, &mut self.frames);
                        }
                        _ => {}
                    }
                }
                Value::Frames(self.backtraces.intern(&self.frames))
            }
        })
    }

    fn end_row(&mut self, first_child: usize) -> Result<()> {
        let children = Children(&self.children[first_child..]);
        let weight = children.0.iter().find(|(tag, _)| matches!(tag, Tag::Nanoseconds | Tag::Cycles));
        let row = Row {
            backtrace: if let Value::Frames(frames) = children.get(Tag::Backtrace) {
                Some(frames)
            } else {
                None
            },
            thread: if let Value::Thread(thread) = children.get(Tag::Thread) { Some(thread) } else { None },
            cpu: children.number(Tag::Core).and_then(|core| core.try_into().ok()),
            state: if let Value::Text(state) = children.get(Tag::State) { Some(state) } else { None },
        };
        match weight {
            Some(&(tag, Value::Number(weight))) => {
                self.samples.add(row, children.number(Tag::Time), tag, weight)
            }
            Some(_) => Err(Error::new("a row's weight is no number")),
            None => {
                self.samples.unweighed_rows += 1;
                Ok(())
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Children<'a>(&'a [(Tag, Value)]);

impl Children<'_> {
    fn get(self, tag: Tag) -> Value {
        self.0.iter().find(|(other, _)| *other == tag).map_or(Value::Nothing, |&(_, value)| value)
    }

    fn number(self, tag: Tag) -> Option<u64> {
        if let Value::Number(number) = self.get(tag) { Some(number) } else { None }
    }

    fn text(self, tag: Tag, texts: &Interner<u8, NameId>) -> Option<&[u8]> {
        if let Value::Text(text) = self.get(tag) { Some(texts.get(text)) } else { None }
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

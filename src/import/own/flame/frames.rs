//! The names, and the table of frames that a page has if it knows more than names.

use super::values::{damaged, integers, members, text};
use crate::error::Result;
use crate::folded::{self, Spelling};
use crate::model::{Facts, Frame, FrameId, FrameKind, SampleSink, Source};
use crate::wire::flame::key;
use crate::wire::json::JsonReader;

/// Without a table, a frame's number is that of its name. A column may end early, and later frames then lack its fact.
#[derive(Default)]
pub struct StoredFrames {
    pub names: Vec<Vec<u8>>,
    name: Option<Vec<usize>>,
    /// `None` where the function is the name.
    function: Vec<Option<Vec<u8>>>,
    file: Vec<usize>,
    files: Vec<Vec<u8>>,
    line: Vec<u64>,
    column: Vec<u32>,
    module: Vec<usize>,
    modules: Vec<Vec<u8>>,
    kind: Vec<FrameKind>,
    /// These four list frames, in order.
    inlined: Vec<u32>,
    marked: Vec<u32>,
    spelled: Vec<u32>,
    pub thread_roots: Vec<u32>,
}

impl StoredFrames {
    pub fn read(&mut self, json: &mut JsonReader) -> Result<()> {
        let kind =
            |json: &mut JsonReader| Ok(FrameKind::from_name(json.string_or_null()?).unwrap_or_default());
        members(json, |json, key| {
            match key {
                key::NAME => self.name = Some(integers(json)?),
                // Version 0 has numbers here, which tell nothing.
                key::FUNCTION => self.function = json.list(read_function)?,
                key::FILE => self.file = integers(json)?,
                key::FILES => self.files = json.list(text)?,
                key::LINE => self.line = integers(json)?,
                key::COLUMN => self.column = integers(json)?,
                key::MODULE => self.module = integers(json)?,
                key::MODULES => self.modules = json.list(text)?,
                key::KIND => self.kind = json.list(kind)?,
                key::INLINED => self.inlined = integers(json)?,
                key::MARKED => self.marked = integers(json)?,
                key::SPELLED => self.spelled = integers(json)?,
                key::THREAD_ROOTS => self.thread_roots = integers(json)?,
                _ => json.skip()?,
            }
            Ok(())
        })
    }

    pub fn len(&self) -> usize {
        self.name.as_ref().map_or(self.names.len(), Vec::len)
    }

    pub fn name_number(&self, frame: u32) -> Option<usize> {
        self.name.as_ref().map_or(Some(frame as usize), |numbers| numbers.get(frame as usize).copied())
    }

    pub fn name(&self, frame: u32) -> Option<&[u8]> {
        self.names.get(self.name_number(frame)?).map(Vec::as_slice)
    }

    pub fn is_thread_root(&self, frame: u32) -> bool {
        self.thread_roots.binary_search(&frame).is_ok()
    }

    /// Declares every frame, and gives their ids.
    pub fn declare(&self, sink: &mut dyn SampleSink) -> Result<Vec<FrameId>> {
        // Where the payload has no facts but lines, the names are those of folded text, which may spell some.
        let needs_facts = sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND);
        let spelling =
            (self.kind.is_empty() && needs_facts).then(|| Spelling::of(self.names.iter().map(Vec::as_slice)));
        let declare = |number| {
            let stored = self.frame(number).ok_or_else(|| damaged("a frame has no name, file or module"))?;
            let name = stored.spelling.unwrap_or(stored.function);
            let spelled = spelling.map(|spelling| spelling.parse_frame(name));
            let frame = spelled.filter(|spelled| spelled.source.is_some() || stored.source.is_none());
            Ok(sink.frame(frame.unwrap_or(stored)))
        };
        (0..self.len() as u32).map(declare).collect()
    }

    fn frame<'a>(&'a self, number: u32) -> Option<Frame<'a>> {
        let at = number as usize;
        let entry = |texts: &'a [Vec<u8>], places: &[usize]| match places.get(at) {
            Some(&place) => texts.get(place).map(Vec::as_slice),
            None => Some(&b""[..]),
        };
        let is_in = |frames: &[u32]| frames.binary_search(&number).is_ok();
        let name = self.name(number)?;
        let function = self.function.get(at).and_then(Option::as_deref);
        let file = entry(&self.files, &self.file)?;
        let line = self.line.get(at).copied().unwrap_or(0);
        let column = self.column.get(at).copied().unwrap_or(0);
        let is_renamed = function.is_some_and(|function| folded::fit_name(function) != name);
        let has_source = !file.is_empty() || line > 0;
        Some(Frame {
            function: function.unwrap_or(name),
            source: has_source.then_some(Source::new(file, line).at_column(column)),
            module: entry(&self.modules, &self.module)?,
            kind: self.kind.get(at).copied().unwrap_or_default(),
            inlined: is_in(&self.inlined),
            marked: is_in(&self.marked) || is_renamed && folded::split_mark(name).0 != name,
            // A frame that is shown by its function alone can still be shown with its line.
            spelling: (is_renamed || is_in(&self.spelled) || !has_source).then_some(name),
            ..Frame::default()
        })
    }
}

fn read_function(json: &mut JsonReader) -> Result<Option<Vec<u8>>> {
    if json.is_at_number()? { json.skip().map(|()| None) } else { json.optional(text) }
}

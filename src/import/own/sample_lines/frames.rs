//! The objects in a sample's `frames`.

use crate::error::Result;
use crate::model::{Frame, FrameId, FrameKind, SampleSink, Source};
use crate::sys::hash::HashMap;
use crate::sys::text;
use crate::wire::json::Reader;

/// How many bytes of text the cache takes before it starts afresh. Frames that differ only in their address may be
/// far more than the names that the sink keeps.
const MAX_CACHED: usize = 16 << 20;

#[derive(Default)]
pub struct Frames {
    /// The frame of each object by its exact text, so that a repeat is not parsed. An object with a `}` inside is
    /// not cached.
    cache: HashMap<Box<[u8]>, FrameId>,
    cached_bytes: usize,
}

impl Frames {
    /// Reads the next item of `frames`.
    #[inline]
    pub fn read(&mut self, json: &mut Reader, sink: &mut dyn SampleSink) -> Result<FrameId> {
        json.peek()?;
        let rest = json.text.rest();
        let text = &rest[..memchr::memchr(b'}', rest).map_or(0, |at| at + 1)];
        if let Some(&frame) = self.cache.get(text) {
            json.text.skip(text.len());
            return Ok(frame);
        }
        let text = Box::<[u8]>::from(text);
        let start = json.text.offset();
        let frame = declare(json, sink)?;
        if json.text.offset() - start == text.len() as u64 {
            if self.cached_bytes > MAX_CACHED {
                *self = Self::default();
            }
            self.cached_bytes += text.len();
            self.cache.insert(text, frame);
        }
        Ok(frame)
    }
}

fn declare(json: &mut Reader, sink: &mut dyn SampleSink) -> Result<FrameId> {
    let mut frame = Frame::default();
    let mut function = None;
    let mut file = None;
    let mut module = None;
    let mut spelling = None;
    let mut line = None;
    let mut column = None;
    json.object()?;
    while let Some(key) = json.key()? {
        match key {
            b"function" => function = json.optional(Reader::name)?,
            b"file" => file = json.optional(Reader::name)?,
            b"line" => line = json.optional(Reader::integer)?,
            b"column" => column = json.optional(Reader::integer)?,
            b"module" => module = json.optional(Reader::name)?,
            b"address" => frame.address = json.optional(read_address)?,
            b"kind" => frame.kind = FrameKind::from_name(json.string_or_null()?).unwrap_or_default(),
            b"inlined" => frame.inlined = json.optional(Reader::boolean)? == Some(true),
            b"marked" => frame.marked = json.optional(Reader::boolean)? == Some(true),
            b"spelling" => spelling = json.optional(Reader::name)?,
            _ => json.skip()?,
        }
    }
    Ok(sink.frame(Frame {
        function: function.as_deref().unwrap_or_default(),
        source: file.as_deref().map(|file| Source {
            file,
            line: line.unwrap_or(0),
            column: column.unwrap_or(0),
        }),
        module: module.as_deref().unwrap_or_default(),
        spelling: spelling.as_deref(),
        ..frame
    }))
}

fn read_address(json: &mut Reader) -> Result<u64> {
    json.number("an address such as \"0x7f12\"", |word| {
        word.strip_prefix(b"0x")
            .map_or_else(|| text::number(word, 10), |digits| text::number(digits, 16))
            .map(Ok)
    })
}

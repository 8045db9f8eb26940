//! Frames as the outputs spell them: split into function, file and line, or as JSON objects.

use crate::folded;
use crate::model::{Catalog, Frame, FrameId, Id, Interner};

pub struct FunctionLine<'a> {
    /// With the frame's mark, if it has one.
    pub function: &'a [u8],
    /// Empty where it is not known.
    pub file: &'a [u8],
    pub line: i64,
    #[cfg_attr(not(feature = "pprof"), expect(dead_code, reason = "only pprof has columns"))]
    pub column: u32,
}

impl<'a> FunctionLine<'a> {
    /// Where another profiler has spelled the line into the name in a way of its own, the whole name is the
    /// function, since reading the file back would not restore that spelling.
    pub fn of(catalog: &'a Catalog, frame: FrameId) -> Self {
        let facts = catalog.frame(frame);
        let function = catalog.function_name(frame);
        let apart = facts.source.and_then(|source| {
            let is_restored = facts.spelling.is_none_or(|name| name == folded::with_source(function, source));
            let line = source.line.try_into().ok().filter(|_| is_restored)?;
            Some(Self { function, file: source.file, line, column: source.column })
        });
        apart.unwrap_or(Self::named(catalog.name(frame)))
    }

    pub fn named(function: &'a [u8]) -> Self {
        Self { function, file: b"", line: 0, column: 0 }
    }
}

/// The JSON object of each frame of a growing catalog, which is made once.
#[derive(Default)]
pub struct FrameTexts(Interner<u8, FrameId>);

impl FrameTexts {
    /// Makes the objects of the catalog's new frames. `push_members` appends what is between the braces.
    #[inline]
    pub fn catch_up(&mut self, catalog: &Catalog, push_members: fn(&mut Vec<u8>, Frame)) {
        for frame in (self.0.len()..catalog.frame_count()).map(FrameId::from_index) {
            let mut text = vec![b'{'];
            push_members(&mut text, catalog.frame(frame));
            text.push(b'}');
            self.0.push(&text);
        }
    }

    #[inline]
    pub fn append(&self, frame: FrameId, out: &mut Vec<u8>) {
        self.0.append(frame, out);
    }
}

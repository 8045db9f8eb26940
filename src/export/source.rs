//! A frame split into function, file and line, for the formats that have a field for each.

use crate::folded;
use crate::model::{Catalog, FrameId};

pub struct FunctionLine<'a> {
    /// With the frame's mark, if it has one.
    pub function: &'a [u8],
    /// Empty where it is not known.
    pub file: &'a [u8],
    pub line: i64,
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
            Some(Self { function, file: source.file, line })
        });
        apart.unwrap_or(Self::named(catalog.name(frame)))
    }

    pub fn named(function: &'a [u8]) -> Self {
        Self { function, file: b"", line: 0 }
    }
}

//! Frames taken apart again into the function, file and line that `--lines` joined.

use std::borrow::Cow;

use crate::model::frame::{self, Located};

pub struct Source<'a> {
    /// With the frame's mark, if it has one.
    pub function: Cow<'a, [u8]>,
    /// Empty where the frame names none.
    pub file: &'a [u8],
    pub line: i64,
}

impl<'a> Source<'a> {
    /// If `verbatim`, the whole name is the function. So it is for other profilers' ways to spell a
    /// line, which reading the file back would not restore.
    pub fn of(name: &'a [u8], verbatim: bool) -> Self {
        let split = || {
            let Located { function, file, line, mark } = Located::parse(name).filter(|_| !verbatim)?;
            let function: Cow<_> =
                if mark.is_empty() { function.into() } else { [function, mark].concat().into() };
            let is_trimmed = function.trim_ascii() == &*function && file.trim_ascii() == file;
            let is_ours = is_trimmed && frame::with_source(&function, file, line) == name;
            Some(Self { function, file, line: line.try_into().ok().filter(|_| is_ours)? })
        };
        split().unwrap_or(Self { function: name.into(), file: &[], line: 0 })
    }
}

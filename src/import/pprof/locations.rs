//! pprof's model of code, which its text forms and OpenTelemetry share: a stack lists locations, and a location is
//! an address with the functions that were inlined there.

use crate::error::Result;
use crate::folded::ANONYMOUS;
use crate::import::support::{ExpansionLimit, frame_at};
use crate::io::{MAX_LINE, too_long};
use crate::model::{Frame, FrameId, Instruction, Mapping, Source};

/// What is not known is empty or 0.
#[derive(Clone, Copy, Default)]
pub struct Location<'a> {
    pub module: &'a [u8],
    pub mapping: Option<Mapping<'a>>,
    pub address: u64,
}

/// One of the functions at a location. What is not known is empty or 0.
#[derive(Clone, Copy, Default)]
pub struct LocationLine<'a> {
    pub function: &'a [u8],
    pub file: &'a [u8],
    pub line: u64,
    pub column: u32,
}

impl<'a> Location<'a> {
    /// The frame for one of the location's lines, or for a location that has none.
    pub fn frame(self, line: Option<LocationLine<'a>>, inlined: bool) -> Frame<'a> {
        // Go gives a function with nothing in it to an address that it cannot name.
        let has_symbol =
            |line: &LocationLine| !line.function.is_empty() || !line.file.is_empty() || self.address == 0;
        let named = line.filter(has_symbol).map_or_else(
            Frame::default,
            |LocationLine { function, file, line, column }| {
                let source = (!file.is_empty()).then_some(Source::new(file, line).at_column(column));
                frame_at(if function.is_empty() { ANONYMOUS } else { function }, source)
            },
        );
        let address = Some(self.address).filter(|&address| address != 0);
        let instruction = self.mapping.map(|mapping| Instruction { address: self.address, mapping });
        Frame { module: self.module, address, instruction, inlined: inlined || named.inlined, ..named }
    }
}

/// The frames of one location, which only the [`LocationFrames`] that made them can spell out.
#[derive(Clone, Copy)]
pub struct InlinedFrames {
    innermost: FrameId,
    /// The others are `outer[start..end]`.
    start: u32,
    end: u32,
}

/// The frames of all the locations of a profile.
#[derive(Default)]
pub struct LocationFrames {
    /// The frames that others were inlined into, leaf first, location after location.
    outer: Vec<FrameId>,
}

impl LocationFrames {
    /// Adds a location with `count` lines, for each of which `frame` gives the frame, innermost first. It is asked
    /// for one frame even if there is no line. The caller charges the lines to the expansion limit.
    pub fn add(
        &mut self,
        count: usize,
        mut frame: impl FnMut(usize) -> Result<FrameId>,
    ) -> Result<InlinedFrames> {
        let innermost = frame(0)?;
        // The expansion limit keeps these far below 2^32.
        let start = self.outer.len() as u32;
        for depth in 1..count {
            self.outer.push(frame(depth)?);
        }
        Ok(InlinedFrames { innermost, start, end: self.outer.len() as u32 })
    }

    /// Appends the frames of a location to a stack, leaf first.
    #[inline(always)]
    pub fn push(
        &self,
        frames: InlinedFrames,
        stack: &mut Vec<FrameId>,
        expansion: &mut ExpansionLimit,
    ) -> Result<()> {
        stack.push(frames.innermost);
        if frames.start < frames.end {
            let outer = &self.outer[frames.start as usize..frames.end as usize];
            expansion.spend(size_of_val(outer))?;
            stack.extend_from_slice(outer);
        }
        // In a line of folded text, each frame takes two bytes or more.
        if stack.len() > MAX_LINE / 2 { Err(too_long("stack")) } else { Ok(()) }
    }
}

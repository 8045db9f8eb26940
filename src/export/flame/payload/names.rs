//! The numbers by which the script knows frames and names.

use crate::model::{Catalog, FrameId, Id, Profile};

/// Numbers the frames in use, and their distinct names, in the bytewise order of the names. That order deflates
/// well, and lets the script sort names by their numbers.
pub struct NameTable<'a> {
    pub catalog: &'a Catalog,
    /// The frames that are in use.
    pub frames: Vec<FrameId>,
    /// For each distinct name, the first of those frames that has it.
    pub first_of_name: Vec<FrameId>,
    /// By [`FrameId`].
    numbers: Vec<Numbers>,
}

#[derive(Clone, Copy, Default)]
struct Numbers {
    frame: u32,
    name: u32,
}

impl<'a> NameTable<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let catalog = &profile.catalog;
        let mut is_used = vec![false; catalog.frame_count()];
        profile.stacks.iter().flat_map(|(frames, _)| frames).for_each(|frame| is_used[frame.index()] = true);
        let mut frames: Vec<FrameId> = catalog.frames().filter(|frame| is_used[frame.index()]).collect();
        frames.sort_by_key(|&frame| catalog.name(frame));

        let mut first_of_name: Vec<FrameId> = Vec::new();
        let mut numbers = vec![Numbers::default(); catalog.frame_count()];
        for (place, &frame) in frames.iter().enumerate() {
            if first_of_name.last().is_none_or(|&last| catalog.name(last) != catalog.name(frame)) {
                first_of_name.push(frame);
            }
            numbers[frame.index()] = Numbers { frame: place as u32, name: first_of_name.len() as u32 - 1 };
        }
        Self { catalog, frames, first_of_name, numbers }
    }

    /// Whether any frame has a source line. The page's stacks then hold frame numbers, not name numbers.
    pub fn knows_lines(&self) -> bool {
        self.frames
            .iter()
            .any(|&frame| self.catalog.frame(frame).source.is_some_and(|source| source.line > 0))
    }

    /// The place in `first_of_name` of this name, if it is in use.
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        let place = self.first_of_name.binary_search_by_key(&name, |&frame| self.catalog.name(frame)).ok()?;
        Some(place as u32)
    }

    /// The frame's place in `frames`.
    pub fn frame_number(&self, frame: FrameId) -> u32 {
        self.numbers[frame.index()].frame
    }

    /// The place of the frame's name in `first_of_name`.
    pub fn name_number(&self, frame: FrameId) -> u32 {
        self.numbers[frame.index()].name
    }
}

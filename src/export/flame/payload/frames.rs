//! The numbers by which the script knows frames and names, and the table of the frames' facts.

use super::json::{Array, Json, Stored, object};
use crate::model::{Catalog, Frame, FrameId, Id, Interner, Profile, Role};
use crate::wire::flame::key;

/// Numbers the frames in use, and their distinct names, in the bytewise order of the names. That order deflates
/// well, and lets the script sort names by their numbers.
pub struct NameTable<'a> {
    pub catalog: &'a Catalog,
    /// The frames that are in use.
    pub frames: Vec<FrameId>,
    /// For each distinct name, the first of those frames that has it.
    pub first_of_name: Vec<FrameId>,
    /// Whether the payload has a table of frames: it is wanted, and some frame is more than its name.
    pub has_frames: bool,
    /// By [`FrameId`].
    numbers: Vec<Numbers>,
}

#[derive(Clone, Copy, Default)]
struct Numbers {
    frame: u32,
    name: u32,
}

impl<'a> NameTable<'a> {
    pub fn new(profile: &'a Profile, wants_frames: bool) -> Self {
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
        let is_bare = |&id: &FrameId| {
            let frame = Frame { spelling: None, ..catalog.frame(id) };
            frame == Frame::named(catalog.name(id)) && catalog.role(id) != Role::Thread
        };
        let has_frames = wants_frames && !frames.iter().all(is_bare);
        Self { catalog, frames, first_of_name, has_frames, numbers }
    }

    /// The distinct source files, in the order of the frames. A frame without one has the empty name.
    pub fn files(&self) -> Interner<u8> {
        let mut files = Interner::default();
        self.frames.iter().for_each(|&frame| _ = files.intern(file_of(self.catalog.frame(frame))));
        files
    }

    pub fn frames_json(&self) -> Json {
        let catalog = self.catalog;
        let frames = || self.frames.iter().map(|&id| (id, catalog.frame(id)));
        let those = |holds: &dyn Fn(FrameId, Frame) -> bool| {
            Json::of(Array(
                (0u32..).zip(frames()).filter(|&(_, (id, frame))| holds(id, frame)).map(|(at, _)| at),
            ))
        };
        let other_function =
            |(id, frame): (FrameId, Frame<'a>)| Some(frame.function).filter(|&own| own != catalog.name(id));
        let mut files = self.files();
        let [mut groups, mut modules] = [(); 2].map(|()| Interner::<u8>::default());
        object! {
            key::NAME => Array(frames().map(|(id, _)| self.name_number(id))),
            key::FUNCTION => Array(frames().map(|frame| other_function(frame).map(Stored))),
            key::FILE => Array(frames().map(|(_, frame)| files.intern(file_of(frame)))),
            key::FILES => Array(files.iter().map(Stored)),
            key::LINE => Array(frames().map(|(_, frame)| frame.source.map_or(0, |source| source.line))),
            key::COLUMN => Array(frames().map(|(_, frame)| frame.source.map_or(0, |source| source.column))),
            key::MODULE => Array(frames().map(|(_, frame)| modules.intern(frame.module))),
            key::MODULES => Array(modules.iter().map(Stored)),
            key::KIND => Array(frames().map(|(_, frame)| frame.kind.name())),
            key::INLINED => those(&|_, frame| frame.inlined),
            key::MARKED => those(&|_, frame| frame.marked),
            key::SPELLED => those(&|_, frame| frame.spelling.is_some()),
            key::THREAD_ROOTS => those(&|id, _| catalog.role(id) == Role::Thread),
            "group" => Array(frames().map(|(id, _)| groups.intern(catalog.function_name(id)))),
        }
    }

    /// The place in `first_of_name` of this name, if it is in use.
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        let place = self.first_of_name.binary_search_by_key(&name, |&frame| self.catalog.name(frame)).ok()?;
        Some(place as u32)
    }

    /// The frame's place in `frames` if the payload has those, and else its name's number.
    #[inline]
    pub fn number_in_stacks(&self, frame: FrameId) -> u32 {
        let numbers = self.numbers[frame.index()];
        if self.has_frames { numbers.frame } else { numbers.name }
    }

    /// The place of the frame's name in `first_of_name`.
    pub fn name_number(&self, frame: FrameId) -> u32 {
        self.numbers[frame.index()].name
    }
}

fn file_of(frame: Frame<'_>) -> &[u8] {
    frame.source.map_or(b"", |source| source.file)
}

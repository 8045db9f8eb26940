//! Which frames count as one in a table or a tree.

use std::borrow::Cow;

use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::model::{Catalog, Facts, FrameId, Id, Interner, NameId, Profile, Source, id_type};

id_type! {
    /// A row of a table: one function, line, file, module or thread.
    pub struct GroupId;
}

/// Grouped by line or file, a frame without a source line is a group of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    Frame,
    Function,
    /// Named `file:line`.
    Line,
    File,
    /// Named without its directory.
    Module,
    /// The profile must be read with each thread as a whole stack.
    Thread,
}

impl Grouping {
    /// The facts that the profile must keep of its frames.
    pub fn kept_facts(self) -> Facts {
        match self {
            Self::Frame | Self::Thread => Facts::NONE,
            Self::Function => Facts::FUNCTION,
            Self::Line | Self::File => Facts::SOURCE,
            Self::Module => Facts::MODULE,
        }
    }

    /// The name of a frame's group.
    pub fn name(self, catalog: &Catalog, frame: FrameId) -> Cow<'_, [u8]> {
        let facts = catalog.frame(frame);
        match (self, facts.source) {
            (Self::Function, _) => catalog.function_name(frame).into(),
            (Self::Line, Some(source)) => {
                [source.file, format!(":{}", source.line).as_bytes()].concat().into()
            }
            (Self::File, Some(source)) => source.file.into(),
            (Self::Module, _) if facts.module_name().is_empty() => UNKNOWN.into(),
            (Self::Module, _) => facts.module_name().into(),
            _ => catalog.name(frame).into(),
        }
    }

    /// The profile with each frame's group in its place. Neighbours in one file or module become one frame.
    pub fn regrouped(self, profile: &Profile) -> Result<Profile> {
        let mut grouped =
            profile.renamed(|frame, out| out.extend_from_slice(&self.name(&profile.catalog, frame)))?;
        if matches!(self, Self::File | Self::Module) {
            grouped.stacks = grouped.restacked(Vec::dedup)?;
        }
        Ok(grouped)
    }
}

/// The groups of the frames of any number of profiles.
pub struct Groups {
    grouping: Grouping,
    pub names: Interner<u8, GroupId>,
    /// By group, the source line of the first of its frames that has one.
    sources: Vec<Option<Place>>,
    files: Interner<u8, NameId>,
}

#[derive(Clone, Copy)]
struct Place {
    file: NameId,
    line: u64,
    /// Whether a later frame of the group has another file.
    has_other_file: bool,
}

impl Groups {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, names: Interner::default(), sources: Vec::new(), files: Interner::default() }
    }

    /// The group of each of the profile's frames.
    pub fn of(&mut self, profile: &Profile) -> Vec<GroupId> {
        let catalog = &profile.catalog;
        let group_of = |frame| {
            let group = self.names.intern(&self.grouping.name(catalog, frame));
            self.sources.resize(self.names.len(), None);
            if let Some(source) = catalog.frame(frame).source {
                let file = self.files.intern(source.file);
                let first = Place { file, line: source.line, has_other_file: false };
                let first = self.sources[group.index()].get_or_insert(first);
                first.has_other_file |= first.file != file;
            }
            group
        };
        catalog.frames().map(group_of).collect()
    }

    pub fn has_several_files(&self, group: GroupId) -> bool {
        self.sources[group.index()].is_some_and(|place| place.has_other_file)
    }

    /// The source line of the first of a group's frames that has one.
    pub fn source(&self, group: GroupId) -> Option<Source<'_>> {
        self.sources[group.index()].map(|Place { file, line, .. }| Source::new(self.files.get(file), line))
    }
}

//! Which frames count as one in a table or a tree.

use std::borrow::Cow;

use super::processes::ProcessNames;
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::model::{Catalog, Facts, FrameId, Id, Interner, NameId, Profile, Source, id_type};
use crate::symbols::linked_address;

id_type! {
    /// A row of a table: one function, line, address, file, module, thread or process.
    pub struct GroupId;
}

/// Grouped by line, file or address, a frame that lacks one is a group of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Grouping {
    Frame,
    Function,
    /// Named `file:line`.
    Line,
    /// Named `0x1f40 function (module)`. The functions that are inlined at an address have a group each.
    Address,
    File,
    /// Named without its directory.
    Module,
    /// The profile must be read with each thread as a whole stack.
    Thread,
    /// The profile must be read with the id of each process as a whole stack.
    Process,
}

impl Grouping {
    /// The facts that the profile must keep of its frames.
    pub fn kept_facts(self) -> Facts {
        match self {
            Self::Frame | Self::Thread | Self::Process => Facts::NONE,
            Self::Function => Facts::FUNCTION,
            Self::Line | Self::File => Facts::SOURCE,
            Self::Module => Facts::MODULE,
            Self::Address => Facts::ADDRESS | Facts::UNNAMED_ADDRESS | Facts::MODULE | Facts::MAPPING,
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
            (Self::Address, _) => with_address(catalog, frame),
            (Self::File, Some(source)) => source.file.into(),
            (Self::Module, _) if facts.module_name().is_empty() => UNKNOWN.into(),
            (Self::Module, _) => facts.module_name().into(),
            _ => catalog.name(frame).into(),
        }
    }

    /// The profile with each frame's group in its place. Neighbours in one file or module become one frame.
    pub fn regrouped(self, profile: &Profile) -> Result<Profile> {
        if self == Self::Process {
            let mut processes = ProcessNames::default();
            processes.learn(&profile.catalog);
            return profile.renamed(|frame, out| *out = processes.with_id(profile.catalog.name(frame)));
        }
        let mut grouped =
            profile.renamed(|frame, out| out.extend_from_slice(&self.name(&profile.catalog, frame)))?;
        if matches!(self, Self::File | Self::Module) {
            grouped.stacks = grouped.restacked(Vec::dedup)?;
        }
        Ok(grouped)
    }
}

fn with_address(catalog: &Catalog, frame: FrameId) -> Cow<'_, [u8]> {
    let facts = catalog.frame(frame);
    let Some(address) = linked_address(&facts).or(facts.address) else { return catalog.name(frame).into() };
    let mut name = format!("{address:#x}").into_bytes();
    if !facts.function.is_empty() {
        name.extend([b" ", catalog.name(frame)].concat());
    }
    if !facts.module_name().is_empty() {
        name.extend([b" (", facts.module_name(), b")"].concat());
    }
    name.into()
}

/// The groups of the frames of any number of profiles.
pub struct Groups {
    grouping: Grouping,
    pub names: Interner<u8, GroupId>,
    /// By group, the source line of the first of its frames that has one.
    sources: Vec<Option<Place>>,
    files: Interner<u8, NameId>,
    processes: ProcessNames,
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
        let (names, sources, files, processes) = Default::default();
        Self { grouping, names, sources, files, processes }
    }

    /// The group of each of the profile's frames.
    pub fn of(&mut self, profile: &Profile) -> Vec<GroupId> {
        let catalog = &profile.catalog;
        if self.grouping == Grouping::Process {
            self.processes.learn(catalog);
        }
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

    /// Gives processes their names, which any of the profiles may have told. No profile may follow.
    pub fn name_processes(&mut self) {
        if self.grouping == Grouping::Process {
            let ids = std::mem::take(&mut self.names);
            ids.iter().for_each(|id| _ = self.names.push(&self.processes.with_id(id)));
        }
    }

    pub fn has_several_files(&self, group: GroupId) -> bool {
        self.sources[group.index()].is_some_and(|place| place.has_other_file)
    }

    /// The source line of the first of a group's frames that has one.
    pub fn source(&self, group: GroupId) -> Option<Source<'_>> {
        self.sources[group.index()].map(|Place { file, line, .. }| Source::new(self.files.get(file), line))
    }
}

//! The distinct frames, threads and labels of a profile.

use super::{
    Frame, FrameId, FrameKind, Id, Instruction, Interner, Label, LabelId, LabelValue, LineColumn, Mapping,
    NameId, Source, Thread, ThreadId, ids,
};
use crate::sys::hash::HashMap;

/// Every frame has a name, under which it is shown. A frame that is added with its facts differs from all
/// frames with other facts, so names are unique only in a profile that was read without any.
///
/// It may hold entries that no stack uses.
#[derive(Clone, Default)]
pub struct Catalog {
    names: Interner<u8, FrameId>,
    /// By frame. It ends at the last frame that has facts.
    details: Vec<Detail>,
    /// The frames that have facts, by their name and those facts.
    detailed: HashMap<(NameId, Detail), FrameId>,
    texts: Interner<u8, NameId>,
    threads: Distinct<StoredThread, ThreadId>,
    labels: Distinct<StoredLabel, LabelId>,
    instructions: Distinct<StoredInstruction, u32>,
    mappings: Distinct<StoredMapping, u32>,
}

/// What a frame of a stack stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Code,
    /// The root frame that names the sample's thread.
    Thread,
    /// A root frame that shows one of the sample's labels.
    Label(LabelId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Detail {
    Bare(Role),
    Code(StoredFrame),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredFrame {
    function_name: NameId,
    function: NameId,
    file: Option<NameId>,
    line: u64,
    column: u32,
    function_start: LineColumn,
    module: NameId,
    address: Option<u64>,
    instruction: Option<u32>,
    kind: FrameKind,
    inlined: bool,
    marked: bool,
    is_spelled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredInstruction {
    address: u64,
    mapping: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredMapping {
    start: u64,
    limit: u64,
    offset: u64,
    build_id: NameId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredThread {
    name: Option<NameId>,
    pid: Option<i64>,
    tid: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StoredLabel {
    key: NameId,
    /// The text, or the unit of the number.
    text: NameId,
    number: Option<i64>,
}

impl Catalog {
    pub fn frame_count(&self) -> usize {
        self.names.len()
    }

    pub fn frames(&self) -> impl ExactSizeIterator<Item = FrameId> + Clone + use<> {
        ids(self.names.len())
    }

    /// The names of all frames, in the order of their ids.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        self.names.iter()
    }

    /// The frame as folded text shows it.
    #[inline]
    pub fn name(&self, frame: FrameId) -> &[u8] {
        self.names.get(frame)
    }

    /// Appends [`Catalog::name`] to `out`.
    #[inline]
    pub fn push_name(&self, frame: FrameId, out: &mut Vec<u8>) {
        self.names.append(frame, out);
    }

    /// The name without its source line. Unlike the bare function, it has the mark, and is never empty.
    pub fn function_name(&self, frame: FrameId) -> &[u8] {
        match self.detail(frame) {
            Detail::Code(stored) => self.texts.get(stored.function_name),
            Detail::Bare(_) => self.name(frame),
        }
    }

    /// The facts that were kept of a frame. One without any is a function of its name.
    pub fn frame(&self, frame: FrameId) -> Frame<'_> {
        let Detail::Code(stored) = self.detail(frame) else { return Frame::named(self.name(frame)) };
        Frame {
            function: self.texts.get(stored.function),
            source: stored.file.map(|file| Source {
                file: self.texts.get(file),
                line: stored.line,
                column: stored.column,
                function_start: stored.function_start,
            }),
            module: self.texts.get(stored.module),
            address: stored.address,
            instruction: stored.instruction.map(|instruction| self.instruction(instruction)),
            kind: stored.kind,
            inlined: stored.inlined,
            marked: stored.marked,
            is_id: false,
            spelling: stored.is_spelled.then(|| self.name(frame)),
        }
    }

    /// In a profile that was read without facts, every frame counts as code.
    pub fn role(&self, frame: FrameId) -> Role {
        match self.detail(frame) {
            Detail::Bare(role) => role,
            Detail::Code(_) => Role::Code,
        }
    }

    fn detail(&self, frame: FrameId) -> Detail {
        self.details.get(frame.index()).copied().unwrap_or(Detail::Bare(Role::Code))
    }

    /// The frame that has this name and no facts. The name must be fit for folded text.
    #[inline]
    pub fn add_name(&mut self, name: &[u8]) -> FrameId {
        self.names.intern(name)
    }

    /// A new frame with an empty name, which equals no other frame.
    pub fn add_placeholder(&mut self) -> FrameId {
        self.names.push(b"")
    }

    /// The frame that has this name, this [`Catalog::function_name`] and these facts.
    pub fn add_frame(&mut self, name: &[u8], function_name: &[u8], frame: &Frame) -> FrameId {
        let stored = StoredFrame {
            function_name: self.texts.intern(function_name),
            function: self.texts.intern(frame.function),
            file: frame.source.map(|source| self.texts.intern(source.file)),
            line: frame.source.map_or(0, |source| source.line),
            column: frame.source.map_or(0, |source| source.column),
            function_start: frame.source.map(|source| source.function_start).unwrap_or_default(),
            module: self.texts.intern(frame.module),
            address: frame.address,
            instruction: frame.instruction.map(|instruction| self.add_instruction(instruction)),
            kind: frame.kind,
            inlined: frame.inlined,
            marked: frame.marked,
            is_spelled: frame.spelling.is_some(),
        };
        self.add_detailed(name, Detail::Code(stored))
    }

    fn add_instruction(&mut self, Instruction { address, mapping }: Instruction) -> u32 {
        let Mapping { start, limit, offset, build_id } = mapping;
        let mapping = StoredMapping { start, limit, offset, build_id: self.texts.intern(build_id) };
        self.instructions.intern(StoredInstruction { address, mapping: self.mappings.intern(mapping) })
    }

    fn instruction(&self, id: u32) -> Instruction<'_> {
        let StoredInstruction { address, mapping } = self.instructions.entries[id.index()];
        let StoredMapping { start, limit, offset, build_id } = self.mappings.entries[mapping.index()];
        Instruction { address, mapping: Mapping { start, limit, offset, build_id: self.texts.get(build_id) } }
    }

    /// The frame that has this name and stands for a thread or a label.
    pub fn add_root(&mut self, name: &[u8], role: Role) -> FrameId {
        self.add_detailed(name, Detail::Bare(role))
    }

    fn add_detailed(&mut self, name: &[u8], detail: Detail) -> FrameId {
        *self.detailed.entry((self.texts.intern(name), detail)).or_insert_with(|| {
            self.details.resize(self.names.len(), Detail::Bare(Role::Code));
            self.details.push(detail);
            self.names.push(name)
        })
    }

    /// The frame that equals one of another catalog.
    pub fn add_from(&mut self, other: &Self, frame: FrameId) -> FrameId {
        let name = other.name(frame);
        match other.detail(frame) {
            Detail::Code(_) => self.add_frame(name, other.function_name(frame), &other.frame(frame)),
            Detail::Bare(Role::Code) => self.add_name(name),
            Detail::Bare(Role::Thread) => self.add_root(name, Role::Thread),
            Detail::Bare(Role::Label(label)) => {
                let label = self.add_label(other.label(label));
                self.add_root(name, Role::Label(label))
            }
        }
    }

    pub(super) fn forget_hashes(&mut self) {
        self.names.forget_hashes();
    }

    pub fn add_thread(&mut self, thread: Thread) -> ThreadId {
        let name = thread.name.map(|name| self.texts.intern(name));
        self.threads.intern(StoredThread { name, pid: thread.pid, tid: thread.tid })
    }

    /// In the order first seen.
    pub fn threads(&self) -> impl Iterator<Item = Thread<'_>> {
        ids(self.threads.entries.len()).map(|thread| self.thread(thread))
    }

    pub fn thread(&self, thread: ThreadId) -> Thread<'_> {
        let StoredThread { name, pid, tid } = self.threads.entries[thread.index()];
        Thread { name: name.map(|name| self.texts.get(name)), pid, tid }
    }

    /// For a sample without a thread, one of which nothing is known.
    pub fn thread_or_default(&self, thread: Option<ThreadId>) -> Thread<'_> {
        thread.map(|thread| self.thread(thread)).unwrap_or_default()
    }

    pub fn add_label(&mut self, label: Label) -> LabelId {
        let (text, number) = match label.value {
            LabelValue::Text(text) => (text, None),
            LabelValue::Number { value, unit } => (unit, Some(value)),
        };
        let key = self.texts.intern(label.key);
        self.labels.intern(StoredLabel { key, text: self.texts.intern(text), number })
    }

    pub fn label(&self, label: LabelId) -> Label<'_> {
        let StoredLabel { key, text, number } = self.labels.entries[label.index()];
        let text = self.texts.get(text);
        let value = number.map_or(LabelValue::Text(text), |value| LabelValue::Number { value, unit: text });
        Label { key: self.texts.get(key), value }
    }
}

/// Values numbered in the order first seen.
#[derive(Clone)]
struct Distinct<T, I> {
    entries: Vec<T>,
    ids: HashMap<T, I>,
}

impl<T, I> Default for Distinct<T, I> {
    fn default() -> Self {
        Self { entries: Vec::new(), ids: HashMap::default() }
    }
}

impl<T: Copy + Eq + std::hash::Hash, I: Id> Distinct<T, I> {
    fn intern(&mut self, value: T) -> I {
        *self.ids.entry(value).or_insert_with(|| {
            self.entries.push(value);
            I::from_index(self.entries.len() - 1)
        })
    }
}

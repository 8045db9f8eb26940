//! Applies a naming: declared facts become frames of a catalog, and a sample's stack gets its root frames.

use super::naming::Naming;
use crate::error::{Error, Result};
use crate::folded::{self, UNKNOWN};
use crate::io::MAX_LINE;
use crate::model::{
    Catalog, Facts, Frame, FrameId, FrameKind, Id, Label, LabelId, Role, Sample, Source, Style, ThreadId,
};

pub struct Namer {
    naming: Naming,
    style: Style,
    /// The facts that the catalog keeps of each frame.
    kept: Facts,
    /// By thread, its root frame or the lack of one; `None` until a sample of the thread comes.
    thread_roots: Vec<Option<Option<FrameId>>>,
    /// By label, its root frame if it is shown.
    label_roots: Vec<Option<LabelRoot>>,
    /// For each key that the user listed, whether this input had it.
    found_keys: Vec<bool>,
    /// By frame, whether `skip_after` names it. It ends at the last frame that is so named.
    is_new_root: Vec<bool>,
    /// The id that every inlined frame gets under `--no-inline`, and that [`Namer::stack`] leaves out.
    dropped: Option<FrameId>,
    longest_name: usize,
    sample_labels: Vec<(LabelId, LabelRoot)>,
}

#[derive(Clone, Copy)]
struct LabelRoot {
    /// The place of its key among those that the user listed.
    rank: usize,
    frame: FrameId,
}

impl Namer {
    pub fn new(naming: Naming, kept: Facts) -> Self {
        Self {
            found_keys: vec![false; naming.labels.as_ref().map_or(0, Vec::len)],
            naming,
            style: Style::PLAIN,
            kept,
            thread_roots: Vec::new(),
            label_roots: Vec::new(),
            is_new_root: Vec::new(),
            dropped: None,
            longest_name: 0,
            sample_labels: Vec::new(),
        }
    }

    pub fn needs(&self) -> Facts {
        self.naming.needs() | self.kept | Facts::FUNCTION.when(self.kept != Facts::NONE)
    }

    pub fn keeps_whole_stacks(&self) -> bool {
        self.naming.skip_after.is_empty() && !self.naming.root.is_whole_stack()
    }

    pub fn set_style(&mut self, style: Style) {
        self.style = style;
        self.thread_roots.clear();
    }

    pub fn frame(&mut self, catalog: &mut Catalog, frame: &Frame) -> FrameId {
        if frame.inlined && self.naming.drops_inlined {
            return *self.dropped.get_or_insert_with(|| catalog.add_placeholder());
        }
        let name = self.naming.frame_name(frame, self.style);
        if frame.is_id {
            return self.root(catalog, &name, Role::Thread);
        }
        // Most names of folded text hold nothing but a function, which is what a frame without facts is.
        // An empty module is not compared: on some processors, comparing two dangling slices is very slow.
        let is_bare = || {
            let bare =
                Frame { spelling: Some(frame.function), module: &name, ..Frame::named(name.trim_ascii()) };
            frame.module.is_empty() && Frame { module: &name, ..*frame } == bare
        };
        let id = if self.kept == Facts::NONE || !name.is_empty() && is_bare() {
            catalog.add_name(&name)
        } else {
            catalog.add_frame(&name, &self.naming.function_name(frame, self.style), &self.kept_facts(frame))
        };
        self.note_name(id, &name);
        id
    }

    /// The frame with only the facts that are to be kept, or that its name shows anyway. Frames that agree in
    /// those are one.
    fn kept_facts<'a>(&self, frame: &Frame<'a>) -> Frame<'a> {
        let keeps_source = self.kept.has(Facts::SOURCE) || self.naming.lines || frame.spelling.is_some();
        let kept_source =
            |at: Source<'a>| if self.kept.has(Facts::COLUMN) { at } else { Source::new(at.file, at.line) };
        let file =
            frame.source.filter(|_| self.kept.has(Facts::FILE)).map(|source| Source::new(source.file, 0));
        let keeps_kind = self.kept.has(Facts::KIND) || frame.marked;
        Frame {
            source: frame.source.filter(|_| keeps_source).map(kept_source).or(file),
            module: if self.kept.has(Facts::MODULE) { frame.module } else { b"" },
            address: frame.address.filter(|_| self.kept.has(Facts::ADDRESS)),
            instruction: frame.instruction.filter(|_| self.kept.has(Facts::MAPPING)),
            kind: if keeps_kind { frame.kind } else { FrameKind::Unknown },
            inlined: keeps_kind && frame.inlined,
            ..*frame
        }
    }

    fn root(&mut self, catalog: &mut Catalog, name: &[u8], role: Role) -> FrameId {
        let id = if self.kept == Facts::NONE { catalog.add_name(name) } else { catalog.add_root(name, role) };
        self.note_name(id, name);
        id
    }

    fn note_name(&mut self, frame: FrameId, name: &[u8]) {
        self.longest_name = self.longest_name.max(name.len());
        if self.naming.skip_after.iter().any(|root| root == name || root == folded::split_mark(name).0) {
            self.is_new_root.resize(self.is_new_root.len().max(frame.index() + 1), false);
            self.is_new_root[frame.index()] = true;
        }
    }

    /// Keeps a label only if it is shown.
    pub fn label(&mut self, catalog: &mut Catalog, label: Label) -> Option<LabelId> {
        let keys = self.naming.labels.as_ref()?;
        let listed = keys.iter().position(|key| key.as_bytes() == label.key);
        let rank = listed.or(keys.is_empty().then_some(0))?;
        if let Some(found) = self.found_keys.get_mut(rank) {
            *found = true;
        }
        let id = catalog.add_label(label);
        let name = [label.key, b"=", &label.value.text()].concat();
        let frame = self.root(catalog, &folded::fit_name(&name), Role::Label(id));
        self.label_roots.resize(self.label_roots.len().max(id.index() + 1), None);
        self.label_roots[id.index()] = Some(LabelRoot { rank, frame });
        Some(id)
    }

    /// The listed keys that no label has had since the last call.
    pub fn take_missing_keys(&mut self) -> Vec<&str> {
        let keys = self.naming.labels.iter().flatten().zip(&mut self.found_keys);
        keys.filter_map(|(key, found)| (!std::mem::take(found)).then_some(key.as_str())).collect()
    }

    /// A sample's stack as it is shown: its labels, its thread and its frames. It is built in `buffer` if it
    /// differs from the sample's own.
    #[inline]
    pub fn stack<'a>(
        &mut self,
        catalog: &mut Catalog,
        sample: &Sample<'a>,
        buffer: &'a mut Vec<FrameId>,
    ) -> Result<&'a [FrameId]> {
        buffer.clear();
        let thread = sample.thread.and_then(|thread| self.thread_root(catalog, thread));
        if self.naming.root.is_whole_stack() {
            buffer.push(thread.unwrap_or_else(|| self.root(catalog, UNKNOWN, Role::Thread)));
            return Ok(buffer);
        }
        if !sample.labels.is_empty() {
            self.push_labels(catalog, sample.labels, buffer);
        }
        buffer.extend(thread);
        let mut stack = sample.stack;
        if let Some(dropped) = self.dropped {
            buffer.extend(stack.iter().filter(|&&frame| frame != dropped));
            stack = buffer;
        } else if !buffer.is_empty() {
            buffer.extend_from_slice(stack);
            stack = buffer;
        }
        if !self.is_new_root.is_empty() {
            let is_root = |frame: &FrameId| self.is_new_root.get(frame.index()) == Some(&true);
            stack = &stack[stack.iter().rposition(is_root).unwrap_or(0)..];
        }
        if stack.len().saturating_mul(self.longest_name + 1) > MAX_LINE {
            check_length(catalog, stack)?;
        }
        Ok(stack)
    }

    #[inline]
    fn thread_root(&mut self, catalog: &mut Catalog, thread: ThreadId) -> Option<FrameId> {
        if let Some(&Some(root)) = self.thread_roots.get(thread.index()) {
            return root;
        }
        let name = self.naming.thread_name(catalog.thread(thread), self.style);
        let root = name.map(|name| self.root(catalog, &name, Role::Thread));
        self.thread_roots.resize(self.thread_roots.len().max(thread.index() + 1), None);
        self.thread_roots[thread.index()] = Some(root);
        root
    }

    fn push_labels(&mut self, catalog: &Catalog, labels: &[LabelId], stack: &mut Vec<FrameId>) {
        let root = |&label: &LabelId| Some((label, (*self.label_roots.get(label.index())?)?));
        self.sample_labels.extend(labels.iter().filter_map(root));
        // Writers put labels in any order, even within one file.
        self.sample_labels.sort_by_key(|&(label, root)| (root.rank, catalog.label(label).key));
        stack.extend(self.sample_labels.drain(..).map(|(_, root)| root.frame));
    }
}

/// Refuses a stack that no line of folded text could hold. A small file can make one, by referring many times to
/// a long name.
#[cold]
fn check_length(catalog: &Catalog, stack: &[FrameId]) -> Result<()> {
    let length = stack.iter().fold(0usize, |sum, &frame| sum.saturating_add(catalog.name(frame).len() + 1));
    if length > MAX_LINE { Err(Error::new("a stack is longer than the limit of 64 MiB")) } else { Ok(()) }
}

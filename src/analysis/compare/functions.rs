//! Which frames of different runs and builds are one function: those with one name, apart from the details of a
//! build, and one file, apart from the folder of the build. A function without a name also has its line.

use super::files::{Files, PathId};
use super::sides::{BySide, Side};
use crate::analysis::build_details;
use crate::analysis::grouping::Grouping;
use crate::folded;
use crate::model::{Catalog, FrameId, FrameKind, Id, Interner, Role, Source, id_type};
use crate::sys::hash::{HashMap, HashSet};

id_type! {
    /// A function, or whatever other group of frames the comparison is by.
    pub struct FunctionId;
}

id_type! {
    /// A name as some run has it, together with its source line.
    pub struct SpellingId;
}

/// The distinct frames of all runs.
pub struct Spellings {
    grouping: Grouping,
    keys: Interner<u8, SpellingId>,
    pub list: Vec<Function>,
    pub files: Files,
}

/// A function, or one spelling of it.
#[derive(Clone)]
pub struct Function {
    /// The input's spelling, or a tidy one where it has several.
    pub name: Vec<u8>,
    /// The name without what differs between builds.
    pub stable_name: Vec<u8>,
    /// What sets it apart from a user's function of the same name, such as `_[k]`.
    pub mark: &'static [u8],
    pub path: Option<PathId>,
    /// 0 if it is not known.
    pub line: u64,
    /// Whether it has no name of its own, so that its line tells it from its namesakes.
    pub is_nameless: bool,
    /// False for a root frame that names a thread or a label, which gets no verdict.
    pub is_judged: bool,
    pub is_on: BySide<bool>,
}

#[derive(Default)]
pub struct Functions {
    pub list: Vec<Function>,
    /// The function of each spelling. It differs by side where an anonymous function has moved.
    pub of_spelling: BySide<Vec<FunctionId>>,
    /// For each path, the first one that names the same file.
    pub file_of_path: Vec<PathId>,
}

impl Spellings {
    pub fn new(grouping: Grouping) -> Self {
        Self { grouping, keys: Interner::default(), list: Vec::new(), files: Files::default() }
    }

    /// Whether the groups are functions, and not files, threads or the like.
    pub fn are_functions(&self) -> bool {
        self.grouping == Grouping::Function
    }

    /// Puts the spelling of each of the `frames` in its place in `of_frame`.
    pub fn add(&mut self, catalog: &Catalog, frames: &[FrameId], of_frame: &mut [Option<SpellingId>]) {
        let mut keys = Interner::<u8>::default();
        for &frame in frames {
            let mut key = self.grouping.name(catalog, frame);
            catalog.frame(frame).source.inspect(|&source| folded::push_source(key.to_mut(), source));
            keys.push(&key);
        }
        for (&frame, id) in frames.iter().zip(self.keys.intern_all(&keys)) {
            if id.index() == self.list.len() {
                let spelling = self.spelling(catalog, frame);
                self.list.push(spelling);
            }
            let spelling = &mut self.list[id.index()];
            spelling.is_judged |= catalog.role(frame) == Role::Code || self.grouping == Grouping::Thread;
            of_frame[frame.index()] = Some(id);
        }
    }

    /// Notes that the run with this number has a spelling.
    pub fn note_run(&mut self, id: SpellingId, side: Side, run: usize) {
        let spelling = &mut self.list[id.index()];
        spelling.is_on[side] = true;
        spelling.path.inspect(|&path| self.files.note_run(path, run));
    }

    fn spelling(&mut self, catalog: &Catalog, frame: FrameId) -> Function {
        let facts = catalog.frame(frame);
        let mut name = self.grouping.name(catalog, frame).into_owned();
        let is_tidied =
            self.are_functions() && catalog.role(frame) == Role::Code && !facts.function.is_empty();
        let is_marked = is_tidied && name.len() > facts.function.len();
        let is_apart = is_marked && matches!(facts.kind, FrameKind::Kernel | FrameKind::Waker);
        let (function, source) = match facts.source {
            None if is_tidied => build_details::split_source(facts.function),
            source => (facts.function, source),
        };
        let line = source.map_or(0, |source| source.line);
        let is_nameless = is_tidied && line > 0 && build_details::is_nameless(function);
        match facts.source.filter(|_| is_nameless) {
            Some(_) if facts.spelling.is_some() => name = catalog.name(frame).to_vec(),
            Some(source) => folded::push_source(&mut name, source),
            None => {}
        }
        Function {
            stable_name: if is_tidied { build_details::strip(function) } else { name.clone() },
            name,
            mark: if is_apart { folded::mark(facts.kind, false) } else { b"" },
            path: source.map(|source| self.files.add(source.file)),
            line,
            is_nameless,
            is_judged: false,
            is_on: BySide::default(),
        }
    }

    pub fn functions(&self) -> Functions {
        let file_of_path = self.files.matched();
        let file = |spelling: &Function| spelling.path.map(|path| file_of_path[path.index()]);
        // Files tell namesakes apart only if every frame of that name has one.
        let lacks_file = self.list.iter().filter(|spelling| spelling.path.is_none());
        let lacks_file: HashSet<_> = lacks_file.map(|spelling| &spelling.stable_name).collect();
        let has_files =
            |side| self.list.iter().any(|spelling| spelling.is_on[side] && spelling.path.is_some());
        let have_files = self.are_functions() && Side::BOTH.into_iter().all(has_files);
        let mut list: Vec<Function> = Vec::new();
        let mut by_key = HashMap::default();
        let mut of_spelling = Vec::with_capacity(self.list.len());
        for spelling in &self.list {
            let Function { stable_name, mark, line, is_nameless, .. } = spelling;
            let has_file = have_files && (*is_nameless || !lacks_file.contains(stable_name));
            let place = has_file.then(|| (file(spelling), is_nameless.then_some(line)));
            let index = *by_key.entry((stable_name, mark, place)).or_insert(list.len());
            match list.get_mut(index) {
                Some(function) => self.merge(function, spelling),
                None => list.push(spelling.clone()),
            }
            of_spelling.push(FunctionId::from_index(index));
        }
        Functions { list, of_spelling: BySide::from_fn(|_| of_spelling.clone()), file_of_path }
    }

    fn merge(&self, function: &mut Function, spelling: &Function) {
        function.is_judged |= spelling.is_judged;
        function.is_nameless &= spelling.is_nameless && function.line == spelling.line;
        if spelling.is_on.after {
            function.path = spelling.path.or(function.path);
        }
        if function.name != spelling.name {
            function.name.clone_from(&function.stable_name);
            if let Some(path) = function.path.filter(|_| function.is_nameless) {
                folded::push_source(&mut function.name, Source::new(self.files.get(path), function.line));
            }
            function.name.extend_from_slice(function.mark);
        }
    }
}

//! Which frames of different runs and builds are one function.

use super::sides::Side;
use crate::analysis::build_details;
use crate::analysis::grouping::Grouping;
use crate::folded;
use crate::model::{Catalog, FrameId, FrameKind, Id, Interner, Role, Source, id_type, ids};
use crate::sys::hash::HashMap;

id_type! {
    /// A function, or whatever other group of frames the comparison is by.
    pub struct FunctionId;
}

/// Names that say nothing of which function it is. Python's may follow the name of the enclosing function.
const NAMELESS: [&[u8]; 9] = [
    folded::ANONYMOUS,
    b"(anonymous function)",
    b"<anonymous>",
    b"{closure}",
    b"<lambda>",
    b"<genexpr>",
    b"<listcomp>",
    b"<dictcomp>",
    b"<setcomp>",
];

#[derive(Clone)]
pub struct Function {
    /// The input's spelling, or `stable_name` where it has several.
    pub name: Vec<u8>,
    /// The name without what differs between builds.
    pub stable_name: Vec<u8>,
    /// The line with the most self weight; after the change, if the function is still there.
    pub source: Option<SourceLine>,
    /// Whether it has no name of its own, so that `source` alone tells it from its namesakes.
    pub is_nameless: bool,
    /// False for a root frame that names a thread or a label, which gets no verdict.
    pub is_judged: bool,
}

#[derive(Clone)]
pub struct SourceLine {
    pub file: Vec<u8>,
    /// 0 where only the file is known.
    pub line: u64,
    side: Side,
    own_weight: f64,
}

pub struct Functions {
    grouping: Grouping,
    functions: Vec<Function>,
    by_key: HashMap<Key, FunctionId>,
    /// The names met so far and their functions, so that a name is tidied once however many runs have it.
    spellings: Interner<u8>,
    of_spelling: Vec<FunctionId>,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    stable_name: Vec<u8>,
    /// The file and line of a nameless function.
    place: Option<(Vec<u8>, u64)>,
    /// `Unknown` unless a mark sets the frame apart from a user's function of the same name.
    kind: FrameKind,
}

impl Functions {
    pub fn new(grouping: Grouping) -> Self {
        Self {
            grouping,
            functions: Vec::new(),
            by_key: HashMap::default(),
            spellings: Interner::default(),
            of_spelling: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.functions.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + Clone + use<> {
        ids(self.len())
    }

    pub fn get(&self, function: FunctionId) -> &Function {
        &self.functions[function.index()]
    }

    /// Whether the groups are functions, and not files, threads or the like.
    pub fn are_functions(&self) -> bool {
        self.grouping == Grouping::Function
    }

    pub fn add(&mut self, function: Function) -> FunctionId {
        self.functions.push(function);
        FunctionId::from_index(self.len() - 1)
    }

    /// The function of each frame of a run. `own_weights` has the self weight of each frame.
    pub fn of_frames(&mut self, catalog: &Catalog, side: Side, own_weights: &[f64]) -> Vec<FunctionId> {
        let function_of = |frame: FrameId| {
            let function = self.of_frame(catalog, frame);
            let is_judged = catalog.role(frame) == Role::Code || self.grouping == Grouping::Thread;
            self.functions[function.index()].is_judged |= is_judged;
            if let Some(source) = catalog.frame(frame).source {
                self.note_source(function, source, side, own_weights[frame.index()]);
            }
            function
        };
        catalog.frames().map(function_of).collect()
    }

    fn of_frame(&mut self, catalog: &Catalog, frame: FrameId) -> FunctionId {
        let facts = catalog.frame(frame);
        let is_code = catalog.role(frame) == Role::Code;
        let is_tidied = self.are_functions() && is_code && !facts.function.is_empty();
        let place = facts.source.filter(|source| is_tidied && source.line > 0 && is_nameless(facts.function));
        let mut name = self.grouping.name(catalog, frame);
        let is_marked = name.len() > facts.function.len();
        match place {
            Some(_) if facts.spelling.is_some() => name = catalog.name(frame).into(),
            Some(source) => folded::push_source(name.to_mut(), source),
            None => {}
        }
        let spelling = self.spellings.intern(&name);
        if let Some(&function) = self.of_spelling.get(spelling.index()) {
            return function;
        }
        let is_apart = is_tidied && is_marked && matches!(facts.kind, FrameKind::Kernel | FrameKind::Waker);
        let key = Key {
            stable_name: if is_tidied { build_details::strip(facts.function) } else { name.to_vec() },
            place: place.map(|source| (source.file.to_vec(), source.line)),
            kind: if is_apart { facts.kind } else { FrameKind::Unknown },
        };
        let function = self.of_new_spelling(key, &name);
        self.of_spelling.push(function);
        function
    }

    fn of_new_spelling(&mut self, key: Key, spelling: &[u8]) -> FunctionId {
        if let Some(&known) = self.by_key.get(&key) {
            let mut name = key.stable_name;
            if let Some((file, line)) = &key.place {
                folded::push_source(&mut name, Source::new(file, *line));
            }
            name.extend_from_slice(folded::mark(key.kind, false));
            self.functions[known.index()].name = name;
            return known;
        }
        let function = self.add(Function {
            name: spelling.to_vec(),
            stable_name: key.stable_name.clone(),
            source: None,
            is_nameless: key.place.is_some(),
            is_judged: false,
        });
        self.by_key.insert(key, function);
        function
    }

    fn note_source(&mut self, function: FunctionId, source: Source, side: Side, own_weight: f64) {
        let known = &mut self.functions[function.index()].source;
        let is_better = known.as_ref().is_none_or(|known| {
            if known.side == side { own_weight > known.own_weight } else { side == Side::After }
        });
        if is_better {
            *known = Some(SourceLine { file: source.file.to_vec(), line: source.line, side, own_weight });
        }
    }
}

fn is_nameless(function: &[u8]) -> bool {
    NAMELESS.iter().any(|name| function.ends_with(name)) || build_details::is_bare_tier(function)
}

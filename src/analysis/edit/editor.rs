//! Applying a list of edits to one line after another.

use regex::bytes::Regex;

use super::demangle;
use super::replace::Replacement;
use super::strip::Strip;
use crate::error::Result;
use crate::folded::{self, ANONYMOUS, Record};
use crate::model::{Id, Interner, NameId, Weight};

#[derive(Clone)]
pub enum Edit {
    Frame(FrameEdit),
    AddRoot(Vec<u8>),
    MaxDepth(usize),
    Invert,
    FoldRecursion,
    Scale(Weight),
}

/// An edit whose result depends on the frame's name alone.
#[derive(Clone)]
pub enum FrameEdit {
    Replace(Replacement),
    Drop(Regex),
    Keep(Regex),
    Demangle,
    Strip(Strip),
}

impl FrameEdit {
    /// The new name, or `None` to drop the frame.
    fn apply(&self, name: &[u8]) -> Option<Vec<u8>> {
        let edited = match self {
            Self::Drop(pattern) => return (!pattern.is_match(name)).then(|| name.to_vec()),
            Self::Keep(pattern) => return pattern.is_match(name).then(|| name.to_vec()),
            Self::Replace(replacement) => replacement.apply(name),
            Self::Demangle => demangle::frame(name),
            Self::Strip(strip) => strip.apply(name),
        };
        if edited == name {
            return Some(edited);
        }
        let mut fit = Vec::new();
        folded::push_name(&mut fit, &edited);
        (!edited.trim_ascii().is_empty()).then_some(fit)
    }
}

/// The names and their edited forms are forgotten once they take this many bytes, so that memory stays bounded.
const MAX_REMEMBERED: usize = 16 << 20;
/// What a name costs in the table of names, besides its text.
const BYTES_PER_NAME: usize = 32;

/// Applies edits in order. Frames are ids while it works, and each edit sees each distinct name once.
#[derive(Clone)]
pub struct Editor {
    steps: Vec<Step>,
    names: Names,
    stack: Vec<NameId>,
    weights: Vec<Weight>,
    /// By name, the depth at which folding recursion last put it.
    last_depths: Vec<usize>,
}

#[derive(Clone)]
struct Step {
    edit: Edit,
    /// By name, what an edit of frames has made of it.
    results: Vec<Edited>,
}

#[derive(Clone, Copy)]
enum Edited {
    NotYet,
    Dropped,
    To(NameId),
}

#[derive(Clone, Default)]
struct Names {
    table: Interner<u8, NameId>,
    /// The length of all the names together.
    bytes: usize,
}

impl Names {
    #[inline]
    fn id(&mut self, name: &[u8]) -> NameId {
        let known = self.table.len();
        let id = self.table.intern(name);
        self.bytes += (self.table.len() - known) * name.len();
        id
    }
}

impl Editor {
    pub fn new(edits: Vec<Edit>) -> Self {
        Self {
            steps: edits.into_iter().map(|edit| Step { edit, results: Vec::new() }).collect(),
            names: Names::default(),
            stack: Vec::new(),
            weights: Vec::new(),
            last_depths: Vec::new(),
        }
    }

    /// Appends the edited record as a line.
    pub fn push_line(&mut self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        self.forget_if_full();
        let Self { steps, names, stack, weights, last_depths } = self;
        stack.clear();
        stack.extend(record.frames().map(|name| names.id(name)));
        record.weights().clone_into(weights);
        for Step { edit, results } in steps {
            match edit {
                Edit::Frame(edit) => edit_frames(edit, results, names, stack),
                Edit::AddRoot(name) => stack.insert(0, names.id(name)),
                Edit::MaxDepth(depth) => stack.truncate(*depth),
                Edit::Invert => stack.reverse(),
                Edit::FoldRecursion => fold_recursion(last_depths, &names.table, stack),
                Edit::Scale(factor) => {
                    for weight in weights.iter_mut() {
                        *weight = weight.times(*factor)?;
                    }
                }
            }
        }
        let start = out.len();
        for (depth, &frame) in stack.iter().enumerate() {
            out.extend((depth > 0).then_some(b';'));
            out.extend_from_slice(names.table.get(frame));
        }
        folded::push_weights(out, start, weights);
        Ok(())
    }

    fn forget_if_full(&mut self) {
        let per_name = BYTES_PER_NAME + self.steps.len() * size_of::<Edited>();
        if self.names.bytes + self.names.table.len() * per_name > MAX_REMEMBERED {
            self.names.table.clear();
            self.names.bytes = 0;
            self.steps.iter_mut().for_each(|step| step.results.clear());
        }
    }
}

fn edit_frames(edit: &FrameEdit, results: &mut Vec<Edited>, names: &mut Names, stack: &mut Vec<NameId>) {
    results.resize(names.table.len(), Edited::NotYet);
    stack.retain_mut(|frame| {
        let result = &mut results[frame.index()];
        if matches!(result, Edited::NotYet) {
            *result = edit
                .apply(names.table.get(*frame))
                .map_or(Edited::Dropped, |name| Edited::To(names.id(&name)));
        }
        let Edited::To(edited) = *result else { return false };
        *frame = edited;
        true
    });
}

/// Cuts each cycle out: a frame that is on the stack already takes the stack back to there. The leaf
/// stays the leaf, and no call appears that was not made.
fn fold_recursion(last_depths: &mut Vec<usize>, names: &Interner<u8, NameId>, stack: &mut Vec<NameId>) {
    last_depths.resize(names.len(), 0);
    let mut kept = 0;
    for at in 0..stack.len() {
        let frame = stack[at];
        // The depth may be that in an earlier stack, so it counts only if the frame is there.
        let depth = last_depths[frame.index()];
        let recurs = depth < kept && stack[depth] == frame;
        if recurs && (depth + 1 == kept || !is_placeholder(names.get(frame))) {
            kept = depth;
        }
        stack[kept] = frame;
        last_depths[frame.index()] = kept;
        kept += 1;
    }
    stack.truncate(kept);
}

/// Two frames such as `[unknown]`, `[libc.so.6]` or `(anonymous)` need not be one function.
fn is_placeholder(name: &[u8]) -> bool {
    matches!(folded::split_mark(name).0, [b'[', .., b']'] | ANONYMOUS)
}

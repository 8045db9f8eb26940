//! The edits of `stack-edit`, applied to one stack at a time.

mod demangle;
mod replace;
mod strip;

pub use replace::Replacement;
pub use strip::Strip;

use regex::bytes::Regex;

use crate::error::Result;
use crate::folded::{self, ANONYMOUS, Record};
use crate::model::{Interner, Weight};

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

/// What is known of a name is forgotten beyond this many bytes, so that memory stays bounded.
const MAX_REMEMBERED: usize = 16 << 20;
/// What a name costs in the tables, besides its text and its place in each memo.
const BYTES_PER_NAME: usize = 32;

/// In a memo: the edit has not met this name yet.
const UNSEEN: u32 = u32::MAX;
/// In a memo: the edit drops this name.
const DROPPED: u32 = u32::MAX - 1;

/// Applies edits in order. Frames are ids while it works, and each edit sees each distinct name once.
#[derive(Clone)]
pub struct Editor {
    /// Each edit, and what it has made of each name.
    edits: Vec<(Edit, Vec<u32>)>,
    names: Names,
    stack: Vec<u32>,
    weights: Vec<Weight>,
}

#[derive(Clone, Default)]
struct Names {
    table: Interner<u8>,
    bytes: usize,
}

impl Names {
    #[inline]
    fn id(&mut self, name: &[u8]) -> u32 {
        let known = self.table.len();
        let id = self.table.intern(name);
        self.bytes += (self.table.len() - known) * name.len();
        id
    }
}

impl Editor {
    pub fn new(edits: Vec<Edit>) -> Self {
        let edits = edits.into_iter().map(|edit| (edit, Vec::new())).collect();
        Self { edits, names: Names::default(), stack: Vec::new(), weights: Vec::new() }
    }

    /// Appends the edited record as a line.
    pub fn push_line(&mut self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        self.forget_if_full();
        let Self { edits, names, stack, weights } = self;
        stack.clear();
        stack.extend(record.frames().map(|name| names.id(name)));
        record.weights().clone_into(weights);
        for (edit, memo) in edits {
            match edit {
                Edit::Frame(edit) => edit_frames(edit, memo, names, stack),
                Edit::AddRoot(name) => stack.insert(0, names.id(name)),
                Edit::MaxDepth(depth) => stack.truncate(*depth),
                Edit::Invert => stack.reverse(),
                Edit::FoldRecursion => fold_recursion(memo, &names.table, stack),
                Edit::Scale(factor) => {
                    weights
                        .iter_mut()
                        .try_for_each(|weight| weight.times(*factor).map(|new| *weight = new))?;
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
        let per_name = BYTES_PER_NAME + self.edits.len() * size_of::<u32>();
        if self.names.bytes + self.names.table.len() * per_name > MAX_REMEMBERED {
            self.names.table.clear();
            self.names.bytes = 0;
            self.edits.iter_mut().for_each(|(_, memo)| memo.clear());
        }
    }
}

fn edit_frames(edit: &FrameEdit, memo: &mut Vec<u32>, names: &mut Names, stack: &mut Vec<u32>) {
    memo.resize(names.table.len(), UNSEEN);
    stack.retain_mut(|frame| {
        let known = &mut memo[*frame as usize];
        if *known == UNSEEN {
            *known = edit.apply(names.table.get(*frame)).map_or(DROPPED, |name| names.id(&name));
        }
        *frame = *known;
        *frame != DROPPED
    });
}

/// Cuts each cycle out: a frame that is on the stack already takes the stack back to there. The leaf
/// stays the leaf, and no call appears that was not made. `depths` is where each frame was last put.
fn fold_recursion(depths: &mut Vec<u32>, names: &Interner<u8>, stack: &mut Vec<u32>) {
    depths.resize(names.len(), 0);
    let mut kept = 0;
    for at in 0..stack.len() {
        let frame = stack[at];
        let depth = depths[frame as usize] as usize;
        let recurs = depth < kept && stack[depth] == frame;
        if recurs && (depth + 1 == kept || !is_placeholder(names.get(frame))) {
            kept = depth;
        }
        (stack[kept], depths[frame as usize]) = (frame, kept as u32);
        kept += 1;
    }
    stack.truncate(kept);
}

/// Two frames such as `[unknown]`, `[libc.so.6]` or `(anonymous)` need not be one function.
fn is_placeholder(name: &[u8]) -> bool {
    matches!(crate::folded::split_mark(name).0, [b'[', .., b']'] | ANONYMOUS)
}

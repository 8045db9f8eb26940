//! Applying a list of edits to one line after another.

use regex::bytes::Regex;

use super::strip::{Strip, demangle_frame};
use crate::analysis::pattern;
use crate::error::{Error, Result};
use crate::folded::{self, ANONYMOUS, Record};
use crate::model::{Id, Interner, NameId, Weight};
use crate::sys::text;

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
            Self::Demangle => demangle_frame(name),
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
#[derive(Clone, Default)]
pub struct Editor {
    steps: Vec<EditStep>,
    names: Interner<u8, NameId>,
    stack: Vec<NameId>,
    weights: Vec<Weight>,
    /// By name, the depth at which folding recursion last put it.
    last_depths: Vec<usize>,
}

#[derive(Clone)]
struct EditStep {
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

impl Editor {
    pub fn new(edits: Vec<Edit>) -> Self {
        let steps = edits.into_iter().map(|edit| EditStep { edit, results: Vec::new() }).collect();
        Self { steps, ..Self::default() }
    }

    /// Appends the edited record as a line.
    pub fn push_line(&mut self, record: Record, out: &mut Vec<u8>) -> Result<()> {
        self.forget_if_full();
        let Self { steps, names, stack, weights, last_depths } = self;
        stack.clear();
        stack.extend(record.frames().map(|name| names.intern(name)));
        record.weights().clone_into(weights);
        for EditStep { edit, results } in steps {
            match edit {
                Edit::Frame(edit) => edit_frames(edit, results, names, stack),
                Edit::AddRoot(name) => stack.insert(0, names.intern(name)),
                Edit::MaxDepth(depth) => stack.truncate(*depth),
                Edit::Invert => stack.reverse(),
                Edit::FoldRecursion => fold_recursion(last_depths, names, stack),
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
            out.extend_from_slice(names.get(frame));
        }
        folded::push_weights(out, start, weights);
        Ok(())
    }

    fn forget_if_full(&mut self) {
        let per_name = BYTES_PER_NAME + self.steps.len() * size_of::<Edited>();
        if self.names.arena().len() + self.names.len() * per_name > MAX_REMEMBERED {
            self.names.clear();

            self.steps.iter_mut().for_each(|step| step.results.clear());
        }
    }
}

fn edit_frames(
    edit: &FrameEdit,
    results: &mut Vec<Edited>,
    names: &mut Interner<u8, NameId>,
    stack: &mut Vec<NameId>,
) {
    results.resize(names.len(), Edited::NotYet);
    stack.retain_mut(|frame| {
        let result = &mut results[frame.index()];
        if matches!(result, Edited::NotYet) {
            *result =
                edit.apply(names.get(*frame)).map_or(Edited::Dropped, |name| Edited::To(names.intern(&name)));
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

/// `--replace PATTERN TEXT`.
#[derive(Clone)]
pub struct Replacement {
    pattern: Regex,
    /// The replacement text, with every reference to a group written as `${group}`.
    template: Vec<u8>,
}

impl Replacement {
    /// Fails if the pattern is bad, or if `text` refers to a group that the pattern lacks.
    ///
    /// References get braces: without them, the regex crate reads `$1_x` as a group `1_x`, and puts in nothing.
    pub fn new(pattern: &[u8], mut text: &[u8]) -> Result<Self> {
        let pattern = pattern::compile(pattern)?;
        let mut template = Vec::new();
        while let Some(at) = memchr::memchr(b'$', text) {
            template.extend_from_slice(&text[..at]);
            let (group, rest) = split_group(&text[at + 1..]);
            if group.is_empty() {
                template.extend_from_slice(b"$$");
            } else if has_group(&pattern, group) {
                template.extend([b"${", group, b"}"].concat());
            } else {
                let cause = format!("the pattern of --replace has no group `{}`", text::printable(group));
                return Err(Error::new(cause).hint("brackets make a group; $$ is a dollar sign"));
            }
            text = rest;
        }
        template.extend_from_slice(text);
        Ok(Self { pattern, template })
    }

    fn apply(&self, name: &[u8]) -> Vec<u8> {
        self.pattern.replace_all(name, self.template.as_slice()).into_owned()
    }
}

/// Splits what follows a `$` into the group that it names, if any, and the rest.
fn split_group(text: &[u8]) -> (&[u8], &[u8]) {
    let run = |is_part: fn(&u8) -> bool| text.split_at(text.iter().take_while(|byte| is_part(byte)).count());
    match (text, memchr::memchr(b'}', text)) {
        ([b'$', rest @ ..], _) => (b"", rest),
        ([b'{', ..], Some(end @ 2..)) => (&text[1..end], &text[end + 1..]),
        ([b'0'..=b'9', ..], _) => run(u8::is_ascii_digit),
        _ => run(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'),
    }
}

fn has_group(pattern: &Regex, group: &[u8]) -> bool {
    match text::number(group, 10) {
        Some(number) => number < pattern.captures_len() as u64,
        None => pattern.capture_names().flatten().any(|name| name.as_bytes() == group),
    }
}

//! `--strip`: taking off the parts of names that keep equal frames apart.

use super::{addresses, generics, thread_numbers};
use crate::analysis::build_details;
use crate::folded::{Spelling, split_mark};
use crate::model::{Frame, FrameKind};

#[derive(Clone, Copy)]
pub enum Strip {
    Lines,
    Addresses,
    Generics,
    Annotations,
    ThreadNumbers,
    BuildDetails,
    ClosureNumbers,
}

impl Strip {
    pub fn apply(self, name: &[u8]) -> Vec<u8> {
        match self {
            Self::Lines => without_line(name),
            Self::Addresses => in_function(name, addresses::strip),
            Self::Generics => in_function(name, generics::strip),
            Self::Annotations => without_annotations(name).to_vec(),
            Self::ThreadNumbers => thread_numbers::strip(name),
            Self::BuildDetails => {
                // The other marks tell how the function was compiled this time.
                let keeps_mark = matches!(parse(name).kind, FrameKind::Kernel | FrameKind::Waker);
                in_function(if keeps_mark { name } else { without_annotations(name) }, build_details::strip)
            }
            Self::ClosureNumbers => in_function(name, build_details::without_closure_numbers),
        }
    }
}

/// An edit sees one name at a time, so that name alone tells how it is spelled.
fn parse(name: &[u8]) -> Frame<'_> {
    Spelling::of([name]).parse_frame(name)
}

/// Edits the function in a frame, and leaves its source line and its mark.
pub(super) fn in_function(name: &[u8], edit: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let function = parse(name).function;
    let start = function.as_ptr().addr() - name.as_ptr().addr();
    [&name[..start], &edit(function), &name[start + function.len()..]].concat()
}

fn without_line(name: &[u8]) -> Vec<u8> {
    let frame = parse(name);
    if frame.source.is_none() {
        return name.to_vec();
    }
    [frame.function, &name[without_annotations(name).len()..]].concat()
}

fn without_annotations(mut name: &[u8]) -> &[u8] {
    loop {
        let bare = match split_mark(name).0 {
            // async-profiler's tiers of compilation.
            [function @ .., b'_', b'[', b'0' | b'1', b']'] => function,
            bare => bare.strip_suffix(b" (inlined)").or(bare.strip_suffix(b" (inline)")).unwrap_or(bare),
        };
        if bare.len() == name.len() || bare.is_empty() {
            return name;
        }
        name = bare;
    }
}

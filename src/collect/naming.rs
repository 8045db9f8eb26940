//! How the facts of frames and threads are spelled as names.

use std::borrow::Cow;

use crate::folded::{self, UNKNOWN};
use crate::model::{Facts, Frame, FrameKind, Style, Thread, ThreadRoot, Unnamed};

/// What the user wants names to show. The default is the function alone, under the format's usual root.
#[derive(Clone, Default)]
pub struct Naming {
    /// Spell frames `function:file:line`.
    pub lines: bool,
    /// Show the address of a frame that has no function.
    pub addresses: bool,
    /// Leave out the frames of inlined functions.
    pub drops_inlined: bool,
    pub marks: Marks,
    pub root: Root,
    pub ids: Ids,
    /// The keys of the labels to put in as root frames; an empty list means all.
    pub labels: Option<Vec<String>>,
    /// The innermost frame with one of these names becomes the root.
    pub skip_after: Vec<Vec<u8>>,
}

/// Which frames get a mark such as `_[k]`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Marks {
    pub kernel: bool,
    pub jit: bool,
    pub inlined: bool,
}

/// Whether a sample's thread shows in its stack.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Root {
    /// As the format's users expect.
    #[default]
    ByFormat,
    Hidden,
    /// The thread's name, with its blanks kept, is the whole stack.
    Alone,
    /// The id of the thread's process is the whole stack.
    Process,
}

impl Root {
    pub(super) fn is_whole_stack(self) -> bool {
        matches!(self, Self::Alone | Self::Process)
    }
}

/// The ids that follow a thread's name.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Ids {
    #[default]
    None,
    /// `name-PID`.
    Process,
    /// `name-PID/TID`.
    Thread,
}

impl Naming {
    pub(super) fn needs(&self) -> Facts {
        Facts::SOURCE.when(self.lines)
            | Facts::UNNAMED_ADDRESS.when(self.addresses)
            | Facts::KIND.when(self.marks != Marks::default() || self.drops_inlined)
            | Facts::THREAD.when(self.root == Root::Alone)
            | Facts::THREAD_AND_IDS.when(self.root == Root::Process)
            | (Facts::THREAD | Facts::PID).when(self.ids != Ids::None)
            | Facts::TID.when(self.ids == Ids::Thread)
            | Facts::LABELS.when(self.labels.is_some())
    }

    /// The whole name of a frame.
    pub fn frame_name<'a>(&self, frame: &Frame<'a>, style: Style) -> Cow<'a, [u8]> {
        if let Some(spelling) = frame.spelling {
            // Folded text keeps even the blanks around a name.
            let name =
                if folded::breaks_line(spelling) { folded::fit_name(spelling) } else { spelling.into() };
            return if frame.marked { name } else { with_mark(name, self.mark(frame)) };
        }
        let mut name = self.function(frame, style);
        if let Some(source) = frame.source.filter(|_| self.lines) {
            folded::push_source(name.to_mut(), source);
        }
        with_mark(name, self.mark(frame))
    }

    /// The name of a frame without its source line.
    pub fn function_name<'a>(&self, frame: &Frame<'a>, style: Style) -> Cow<'a, [u8]> {
        match frame.spelling {
            Some(_) if frame.source.is_none() => self.frame_name(frame, style),
            _ => with_mark(self.function(frame, style), self.mark(frame)),
        }
    }

    fn function<'a>(&self, frame: &Frame<'a>, style: Style) -> Cow<'a, [u8]> {
        if !frame.function.is_empty() {
            return folded::fit_name(frame.function);
        }
        let module = match (style.unnamed, frame.module_name()) {
            (Unnamed::Unknown | Unnamed::AfterModule, _) | (_, b"" | b"[]") => b"unknown",
            (Unnamed::ModuleAndAddress, [b'[', module @ .., b']']) | (_, module) => module,
        };
        let address = match frame.address {
            Some(address) if style.unnamed == Unnamed::ModuleAndAddress => format!(" {address:#x}"),
            Some(address) if self.addresses => format!(" <{address:x}>"),
            _ => String::new(),
        };
        let is_prefixed = style.unnamed == Unnamed::AfterModule && !frame.module.is_empty();
        let opening: &[u8] = if is_prefixed { &[frame.module, b"`["].concat() } else { b"[" };
        folded::fit_name(&[opening, module, address.as_bytes(), b"]"].concat()).into_owned().into()
    }

    /// The mark that ends a frame's name; empty if it has none.
    pub(super) fn mark(&self, frame: &Frame) -> &'static [u8] {
        let is_inlined = frame.inlined && (frame.marked || self.marks.inlined);
        let shows_kind = match frame.kind {
            FrameKind::Kernel => self.marks.kernel,
            FrameKind::Jit => self.marks.jit,
            _ => false,
        };
        folded::mark(if frame.marked || shows_kind { frame.kind } else { FrameKind::Unknown }, is_inlined)
    }

    /// The name of the root frame for a thread, if it has one.
    pub(super) fn thread_name(&self, thread: Thread, style: Style) -> Option<Vec<u8>> {
        let asked_id = match self.ids {
            Ids::None => None,
            Ids::Process => thread.pid,
            Ids::Thread => thread.tid,
        };
        let guesses_ids = style.root == ThreadRoot::Underscored && self.ids != Ids::None;
        let shows_ids = asked_id.is_some() || guesses_ids && thread != Thread::default();
        let is_shown = match self.root {
            Root::ByFormat => shows_ids || style.root != ThreadRoot::None && thread.name.is_some(),
            Root::Hidden => false,
            Root::Alone => true,
            Root::Process => return thread.pid.map(|pid| pid.to_string().into_bytes()),
        };
        if !is_shown {
            return None;
        }
        let mut name = thread.name.unwrap_or(UNKNOWN).trim_ascii().to_vec();
        if style.root == ThreadRoot::Underscored && self.root != Root::Alone {
            name.iter_mut().filter(|byte| **byte == b' ').for_each(|byte| *byte = b'_');
        }
        let digits = |id: Option<i64>| id.map_or("?".to_owned(), |id| id.to_string());
        if shows_ids {
            name.extend(format!("-{}", digits(thread.pid)).bytes());
        }
        if shows_ids && self.ids == Ids::Thread {
            name.extend(format!("/{}", digits(thread.tid)).bytes());
        }
        Some(folded::fit_name(&name).into_owned())
    }
}

fn with_mark<'a>(mut name: Cow<'a, [u8]>, mark: &[u8]) -> Cow<'a, [u8]> {
    if !mark.is_empty() {
        name.to_mut().extend_from_slice(mark);
    }
    name
}

//! Turns the entries of a tracer's maps into stacks, on one worker. An entry is a key of several parts, and a value.

use std::ops::Range;

use super::text::stack_without_value;
use crate::error::{Error, Result};
use crate::import::support::frame_list::FrameList;
use crate::import::support::repeated_lines::RepeatedLines;
use crate::io::Skipped;
use crate::model::{Facts, Frame, FrameId, FrameKind, Id, Interner, Weight};

/// Reads the text of one frame, and calls `emit` exactly once. If a stack's outermost frame gets the kind `Kernel`,
/// the whole stack is taken for the kernel's.
pub type ParseFrame = fn(text: &[u8], emit: &mut dyn FnMut(Frame));

/// The entries of one block. Frames have the worker's ids, and are described in the first batch that uses them.
#[derive(Default)]
pub struct Batch {
    pub new_frames: FrameList,
    /// The stacks of all entries, each root first.
    pub frames: Vec<FrameId>,
    pub entries: Vec<Entry>,
    pub map_names: Interner<u8>,
    pub skipped: Skipped,
    /// What ends the import, with a line number that counts from the start of the block.
    pub fault: Option<Error>,
}

pub struct Entry {
    /// The id of its map's name in the batch's `map_names`.
    pub map: u32,
    /// The line of the value, counted from the start of the block.
    pub line: u64,
    pub frame_count: usize,
    /// Whether any of its frames comes from a stack, and not from another part of the key.
    pub has_stack: bool,
    pub weight: Result<Weight>,
}

/// Collects the key of the entry being read, and adds complete entries to a batch.
pub struct Entries {
    pub batch: Batch,
    parse_frame: ParseFrame,
    needs_kind: bool,
    lenient: bool,
    /// The text of each frame, perhaps after `SCALAR` or `IN_KERNEL`. These prefixes hold a line break, so no text
    /// from the input can be mistaken for them.
    texts: Interner<u8, FrameId>,
    /// By frame, whether a stack that starts with it is the kernel's.
    is_kernel_root: Vec<bool>,
    repeated: RepeatedLines,
    /// The parts of the key that are no stack.
    scalars: Vec<FrameId>,
    /// The frames of all the key's stacks, leaf first within each stack.
    frames: Vec<FrameId>,
    /// The key's complete stacks, as ranges of `frames`.
    stacks: Vec<Range<usize>>,
}

/// What opens the text of a part of the key that is no stack.
const SCALAR: &[u8] = b"\ns";
/// What opens the text of a frame that lies in the kernel's stack.
const IN_KERNEL: &[u8] = b"\nk";

impl Entries {
    pub fn new(parse_frame: ParseFrame, needs: Facts, lenient: bool) -> Self {
        Self {
            batch: Batch::default(),
            parse_frame,
            needs_kind: needs.has(Facts::KIND),
            lenient,
            texts: Interner::default(),
            is_kernel_root: Vec::new(),
            repeated: RepeatedLines::default(),
            scalars: Vec::new(),
            frames: Vec::new(),
            stacks: Vec::new(),
        }
    }

    pub fn has_frames(&self) -> bool {
        !self.frames.is_empty()
    }

    pub fn has_scalars(&self) -> bool {
        !self.scalars.is_empty()
    }

    /// Adds a part of the key that is no stack, such as the command's name.
    pub fn push_scalar(&mut self, text: &[u8]) {
        let frame = self.frame_id(&[SCALAR, text].concat());
        self.scalars.push(frame);
        self.end_stack();
    }

    /// Adds the caller of the frames so far.
    #[inline]
    pub fn push_frame(&mut self, text: &[u8]) {
        let frame = self.frame_id(text);
        self.frames.push(frame);
    }

    /// A fast path for `push_frame`: takes lines off the front of `rest`, the unread end of `block`, for as long as
    /// each holds a frame seen before. Returns the number of lines taken. `frame_text` gets a line without its line
    /// break, and gives the text of its frame.
    #[inline]
    pub fn push_known_callers(
        &mut self,
        block: &[u8],
        rest: &mut &[u8],
        frame_text: impl Fn(&[u8]) -> Option<&[u8]>,
    ) -> usize {
        let before = self.frames.len();
        while let Some(&callee) = self.frames.last() {
            let mut len = self.repeated.copy(callee.index() as u64, block, rest, &mut self.frames);
            if len == 0 {
                let Some(end) = memchr::memchr(b'\n', rest) else { break };
                let Some(frame) = frame_text(&rest[..end]).and_then(|text| self.texts.find(text)) else {
                    break;
                };
                len = end + 1;
                self.frames.push(frame);
                self.repeated.note(rest, len, frame);
            }
            *rest = &rest[len..];
        }
        self.frames.len() - before
    }

    pub fn start_block(&mut self) {
        self.repeated.clear();
    }

    fn frame_id(&mut self, text: &[u8]) -> FrameId {
        let id = self.texts.intern(text);
        if id.index() == self.is_kernel_root.len() {
            let mut describe = |frame: Frame| {
                self.is_kernel_root.push(frame.kind == FrameKind::Kernel);
                self.batch.new_frames.push(frame);
            };
            if let Some(scalar) = text.strip_prefix(SCALAR) {
                describe(Frame::named(scalar));
            } else if let Some(text) = text.strip_prefix(IN_KERNEL) {
                (self.parse_frame)(text, &mut |frame| describe(Frame { kind: FrameKind::Kernel, ..frame }));
            } else {
                (self.parse_frame)(text, &mut describe);
            }
        }
        id
    }

    #[inline]
    pub fn end_stack(&mut self) {
        let start = self.stacks.last().map_or(0, |stack| stack.end);
        if start < self.frames.len() {
            self.stacks.push(start..self.frames.len());
        }
    }

    /// Completes the entry. Scalars become its roots, and the kernel's stack goes on top of the user's.
    /// Otherwise the key reads leaf first, as each of its stacks does.
    pub fn end_entry(&mut self, map_name: &[u8], line: u64, weight: Result<Weight>) {
        self.end_stack();
        let start = self.batch.frames.len();
        self.batch.frames.extend(&self.scalars);
        for in_kernel in [false, true] {
            for stack in (0..self.stacks.len()).rev() {
                let stack = self.stacks[stack].clone();
                if self.is_kernel_root[self.frames[stack.end - 1].index()] == in_kernel {
                    if in_kernel && self.needs_kind {
                        self.move_to_kernel(stack.clone());
                    }
                    self.batch.frames.extend(self.frames[stack].iter().rev());
                }
            }
        }
        let map = self.batch.map_names.intern(map_name);
        let frame_count = self.batch.frames.len() - start;
        self.batch.entries.push(Entry { map, line, frame_count, has_stack: self.has_frames(), weight });
        self.drop_entry();
    }

    /// Replaces the frames of a stack by ones of the kind `Kernel`.
    fn move_to_kernel(&mut self, stack: Range<usize>) {
        for at in stack {
            self.frames[at] = self.frame_id(&[IN_KERNEL, self.texts.get(self.frames[at])].concat());
        }
    }

    pub fn drop_entry(&mut self) {
        self.scalars.clear();
        self.frames.clear();
        self.stacks.clear();
    }

    /// Drops an entry whose value is a histogram or the like. If the entry has a stack, `line` counts as stray.
    pub fn drop_unweighable(&mut self, number: u64, line: &[u8]) {
        if self.has_frames() {
            self.stray(number, line, "a stack's value is no count or sum");
        }
        self.drop_entry();
    }

    /// Drops an entry, started at `line`, whose value never came. That is an error without `--lenient`.
    pub fn drop_cut_off(&mut self, line: u64) -> Result<()> {
        self.drop_entry();
        if !self.lenient {
            return Err(stack_without_value().at_line(line));
        }
        self.batch.skipped.push(line, stack_without_value);
        Ok(())
    }

    pub fn stray(&mut self, number: u64, line: &[u8], cause: &str) {
        self.batch.skipped.push_stray(number, line, cause);
    }
}

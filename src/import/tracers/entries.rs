//! Turns the entries of a tracer's maps into stacks, on all cores. An entry is a key of several parts, and a value.

use std::ops::{ControlFlow, Range};

use crate::error::{Error, Result};
use crate::import::Options;
use crate::import::support::{RepeatedLines, StackBatch, Translator};
use crate::io::workers::{self, Parser};
use crate::io::{Cut, Input, Tolerance};
use crate::model::{
    Columns, Facts, Frame, FrameId, FrameKind, Id, Interner, Merge, NameId, Sample, SampleSink, Stacks,
    Weight,
};

/// What differs between the tracers.
pub struct Tracer {
    /// Whether its maps have names.
    pub names_maps: bool,
    /// Whether a block may end between these lines without changing how either side is read.
    pub starts_entry: fn(previous: &[u8], line: &[u8]) -> bool,
    /// Reads a block of whole entries, and returns the number of its lines.
    pub parse_block: fn(&[u8], &mut Entries, &mut Tolerance) -> Result<u64>,
    pub parse_frame: ParseFrame,
}

/// Reads the text of one frame, and calls `emit` exactly once. If a stack's outermost frame gets the kind `Kernel`,
/// the whole stack is taken for the kernel's.
type ParseFrame = fn(text: &[u8], emit: &mut dyn FnMut(Frame));

impl Tracer {
    pub fn read(&'static self, mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
        // A value may be a count, a time or a size; the text does not say.
        sink.begin(&Columns::unnamed(1))?;
        let needs_kind = sink.needs().has(Facts::KIND);
        let mut maps = Maps::new(self.names_maps, sink.merge());
        let mut translator = Translator::default();
        let tolerance = options.tolerance(&input);
        let new_worker = || Entries::new(self, needs_kind);
        workers::run(&mut input, Cut::Between(&self.starts_entry), tolerance, new_worker, |batch, from| {
            let ids = translator.ids(from);
            ids.extend(batch.new_frames().map(|frame| sink.frame(frame)));
            batch.translate(ids);
            for (line, entry, stack) in batch.records(from) {
                maps.add(batch.texts.get(entry.map), line, entry, stack, sink)?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        maps.finish(sink)
    }
}

impl Parser for Entries {
    type Batch = StackBatch<MapEntry>;

    fn parse(&mut self, block: &[u8], batch: &mut Self::Batch, tolerance: &mut Tolerance) -> Result<u64> {
        self.batch.clear();
        self.repeated.clear();
        let parsed = (self.tracer.parse_block)(block, self, tolerance);
        std::mem::swap(&mut self.batch, batch);
        parsed
    }
}

/// Collects the key of the entry being read, and adds complete entries to a batch, each root first.
pub struct Entries {
    tracer: &'static Tracer,
    batch: StackBatch<MapEntry>,
    needs_kind: bool,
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
    fn new(tracer: &'static Tracer, needs_kind: bool) -> Self {
        Self {
            tracer,
            batch: StackBatch::default(),
            needs_kind,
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

    fn frame_id(&mut self, text: &[u8]) -> FrameId {
        let id = self.texts.intern(text);
        if id.index() == self.is_kernel_root.len() {
            let mut describe = |frame: Frame| {
                self.is_kernel_root.push(frame.kind == FrameKind::Kernel);
                self.batch.describe(frame);
            };
            if let Some(scalar) = text.strip_prefix(SCALAR) {
                describe(Frame::named(scalar));
            } else if let Some(text) = text.strip_prefix(IN_KERNEL) {
                (self.tracer.parse_frame)(text, &mut |frame| {
                    describe(Frame { kind: FrameKind::Kernel, ..frame })
                });
            } else {
                (self.tracer.parse_frame)(text, &mut describe);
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
        let map = self.batch.texts.push(map_name);
        self.batch.end_stack(line, MapEntry { map, has_stack: self.has_frames(), weight });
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
    pub fn drop_unweighable(&mut self, number: u64, line: &[u8], tolerance: &mut Tolerance) -> Result<()> {
        if self.has_frames() {
            tolerance.stray(number, line, "a stack's value is no count or sum")?;
        }
        self.drop_entry();
        Ok(())
    }
}

/// What is known of an entry besides its frames.
pub struct MapEntry {
    /// Its map's name, among the texts of its batch.
    map: NameId,
    /// Whether any of its frames comes from a stack, and not from another part of the key.
    has_stack: bool,
    weight: Result<Weight>,
}

/// Keeps a tracer's maps apart on their way to the sink.
///
/// A map without stacks is reported only if no map has any, which is known at the end of the input. So entries are
/// held until their map has a stack. Named maps are held to the end in any case: they may measure different things,
/// so if several are reported, each gets its name as a root frame.
struct Maps {
    are_named: bool,
    merge: Merge,
    names: Interner<u8>,
    maps: Vec<Map>,
}

struct Map {
    has_stacks: bool,
    held: Stacks,
    /// Its first value that cannot be a weight, which matters only if the map is reported.
    fault: Option<Error>,
}

impl Maps {
    fn new(are_named: bool, merge: Merge) -> Self {
        Self { are_named, merge, names: Interner::default(), maps: Vec::new() }
    }

    /// Takes an entry of the map `name`, and its stack of the sink's frames.
    #[inline]
    fn add(
        &mut self,
        name: &[u8],
        line: u64,
        entry: &MapEntry,
        stack: &[FrameId],
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        let index = self.names.intern(name).index();
        let new_map = || Map { has_stacks: false, held: Stacks::new(1, self.merge), fault: None };
        self.maps.resize_with(self.names.len(), new_map);
        let map = &mut self.maps[index];
        if entry.has_stack && !map.has_stacks {
            map.has_stacks = true;
            if !self.are_named {
                map.report(None, sink)?;
            }
        }
        let is_reported_at_once = map.has_stacks && !self.are_named;
        let add = |weight: Weight| match is_reported_at_once {
            true => sink.sample(&Sample::new(stack, &[weight])),
            false => map.held.add(stack, 0, &[weight]).map(drop),
        };
        if let Err(error) = entry.weight.clone().and_then(add) {
            map.fault.get_or_insert(error.at_line(line));
        }
        map.fault.take_if(|_| map.has_stacks).map_or(Ok(()), Err)
    }

    /// Reports what is still held of the maps with stacks, or of all maps if none has a stack.
    fn finish(mut self, sink: &mut dyn SampleSink) -> Result<()> {
        let any_has_stacks = self.maps.iter().any(|map| map.has_stacks);
        let is_reported = |map: &Map| map.has_stacks == any_has_stacks;
        let shows_names = self.are_named && self.maps.iter().filter(|map| is_reported(map)).count() > 1;
        for (map, name) in self.maps.iter_mut().zip(self.names.iter()).filter(|(map, _)| is_reported(map)) {
            let root = shows_names.then(|| sink.frame(Frame::named(name)));
            map.report(root, sink)?;
        }
        Ok(())
    }
}

impl Map {
    /// Reports the held entries, under `root`, and forgets them.
    fn report(&mut self, root: Option<FrameId>, sink: &mut dyn SampleSink) -> Result<()> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let mut stack = Vec::new();
        for (frames, weights) in self.held.iter() {
            stack.clear();
            stack.extend(root);
            stack.extend(frames);
            sink.sample(&Sample::new(&stack, weights))?;
        }
        self.held.clear();
        Ok(())
    }
}

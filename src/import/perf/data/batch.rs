//! What the replay of a recording hands on for naming: samples whose stacks are numbered places in code.

use std::ops::Range;

use super::file::record::Task;
use crate::folded::UNKNOWN;
use crate::import::perf::site::Site;
use crate::model::{Facts, Frame, FrameId, SampleSink, Source, Thread, id_type};
use crate::symbols::{Function, Kernel, Library, LibraryId, LibraryKind, Position, Symbolizer};

id_type! {
    /// A distinct [`Place`].
    pub struct PlaceId;
}

id_type! {
    /// A distinct [`ThreadFacts`].
    pub struct ThreadNumber;
}

/// How an address came to be in a stack.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AddressRole {
    /// The only address of a sample that has no call chain.
    Alone,
    /// It lies in the instruction that the frame is running.
    Running,
    /// It is just past the call that the frame is running.
    ReturnAddress,
}

/// An address in a stack, freed of where its process had things mapped.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    pub library: Option<LibraryId>,
    /// Into the library's file. For anything else, the address itself.
    pub offset: u64,
    /// The address in the process, where output shows that instead of `offset`, as perf does for a sample
    /// without a call chain. It is otherwise `None`, so that the same code is one place in all processes.
    pub runtime_address: Option<u64>,
    pub role: AddressRole,
    /// Whether the recording has executable code mapped there.
    pub is_code: bool,
}

impl Place {
    /// The function here, then those inlined into it.
    pub fn functions(&self, symbolizer: &mut Symbolizer) -> Vec<Function> {
        match (self.library, self.role) {
            (None, _) => vec![Function::default()],
            (Some(library), AddressRole::ReturnAddress) => {
                symbolizer.functions_returned_to(library, self.offset)
            }
            (Some(library), _) => symbolizer.functions(library, Position::Offset(self.offset)),
        }
    }

    /// Declares the frames of the functions here, as lying at `address`, and appends them to `frames`.
    pub fn declare(
        &self,
        functions: &[Function],
        address: Option<u64>,
        symbolizer: &Symbolizer,
        sink: &mut dyn SampleSink,
        frames: &mut Vec<FrameId>,
    ) {
        // An address outside the kernel's own mapping is credited to it only if it has a name there.
        let is_doubtful = !self.is_code && functions[0].name.is_none();
        let library = self.library.map(|library| symbolizer.library(library));
        let library = library.filter(|library| library.kind != LibraryKind::Kernel || !is_doubtful);
        let in_call = self.offset.saturating_sub((self.role == AddressRole::ReturnAddress).into());
        let mapped = self.library.filter(|_| library.is_some() && sink.needs().has(Facts::MAPPING));
        let instruction = mapped.and_then(|library| symbolizer.layout(library).instruction(in_call));
        for function in functions {
            let site = Site {
                address,
                symbol: function.name.as_deref().unwrap_or_default(),
                library: library.map_or(UNKNOWN, |library| &library.path),
                inlined: function.inlined,
                ..Site::default()
            };
            let source = function.source.as_ref().map(|at| Source::new(&at.file, at.line.into()));
            site.frames(sink.needs(), |frame| {
                frames.push(sink.frame(Frame { source: source.or(frame.source), instruction, ..frame }))
            });
        }
    }
}

/// A thread under one name, with only the ids that are needed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ThreadFacts {
    pub name: Vec<u8>,
    pub pid: Option<i32>,
    pub tid: Option<i32>,
}

impl ThreadFacts {
    pub fn new(task: Task, name: Option<&[u8]>, needs: Facts) -> Self {
        Self {
            name: name.map_or_else(|| format!(":{}", task.tid).into_bytes(), <[u8]>::to_vec),
            pid: needs.has(Facts::PID).then_some(task.pid),
            tid: needs.has(Facts::TID).then_some(task.tid),
        }
    }

    pub fn as_thread(&self) -> Thread<'_> {
        let name = Some(&self.name[..]).filter(|name| !name.trim_ascii().is_empty());
        Thread { name, pid: self.pid.map(i64::from), tid: self.tid.map(i64::from) }
    }
}

/// All of a sample but its stack.
#[derive(Clone, Copy)]
pub struct SampleFacts {
    /// The event's position among the recording's.
    pub event: usize,
    pub thread: ThreadNumber,
    pub cpu: Option<u32>,
    pub time: Option<u64>,
    /// `None` for a tracepoint, for which `perf script` prints none.
    pub period: Option<u64>,
}

/// Some samples in time order, with the events, libraries, threads and places that no earlier batch listed.
/// The items of each `new_` list are numbered in order, and the numbers go on from batch to batch.
#[derive(Default)]
pub struct Batch {
    pub kernel: Kernel,
    /// The name of each, and whether its samples have periods.
    pub new_events: Vec<(Vec<u8>, bool)>,
    pub new_libraries: Vec<Library>,
    pub new_threads: Vec<ThreadFacts>,
    pub new_places: Vec<Place>,
    /// Whether the next batch numbers its places from 0 again.
    pub ends_places: bool,
    /// Each with where its stack lies in `stacks`.
    samples: Vec<(SampleFacts, Range<usize>)>,
    stacks: Vec<PlaceId>,
}

/// A batch is large enough to be worth a hand-over between threads, and small enough to stay in the cache.
const SAMPLES_PER_BATCH: usize = 1024;
const PLACES_PER_BATCH: usize = 24 << 10;

impl Batch {
    pub fn new() -> Self {
        Self {
            samples: Vec::with_capacity(SAMPLES_PER_BATCH),
            // The last stack runs over.
            stacks: Vec::with_capacity(PLACES_PER_BATCH + 256),
            ..Self::default()
        }
    }

    /// `stack` is leaf first.
    #[inline]
    pub fn push(&mut self, facts: SampleFacts, stack: &[PlaceId]) {
        let start = self.stacks.len();
        self.stacks.extend_from_slice(stack);
        self.samples.push((facts, start..self.stacks.len()));
    }

    pub fn samples(&self) -> impl Iterator<Item = (&SampleFacts, &[PlaceId])> {
        self.samples.iter().map(|(facts, stack)| (facts, &self.stacks[stack.clone()]))
    }

    pub fn is_full(&self) -> bool {
        self.samples.len() >= SAMPLES_PER_BATCH || self.stacks.len() >= PLACES_PER_BATCH
    }
}

//! What every importer reports to.

use super::{Columns, EventId, Facts, Frame, FrameId, Label, LabelId, Merge, Sample, Thread, ThreadId};
use crate::error::Result;

/// Takes the facts of a profile. An importer neither filters them nor spells them into names.
///
/// An importer calls [`begin`](Self::begin) before its first sample, unless its samples have events. It
/// declares each frame, thread, label and event, at any time before a sample refers to it. Declaring costs a
/// lookup, so a fast importer does it once for each distinct one and keeps the id. Equal declarations get the
/// same id, and so may those that differ only in facts that are not needed.
pub trait SampleSink: Send {
    /// The facts that will be used. An importer may leave the others out. It never changes during an input.
    fn needs(&self) -> Facts;

    /// Which equal samples an importer may add up before it reports them. A sink that does not need
    /// [`Facts::ORDER`] must return [`Merge::All`].
    fn merge(&self) -> Merge {
        if self.needs().has(Facts::ORDER) { Merge::Nothing } else { Merge::All }
    }

    /// Sets how the coming frames and threads are named. The format's own style is set already, so only an
    /// importer whose files state their style calls this.
    fn style(&mut self, style: Style);

    /// Declares all the columns of the coming samples, with the input's default as the chosen one. It may be
    /// called again, and fails if the new columns cannot be added to the earlier ones.
    fn begin(&mut self, columns: &Columns, origin: Origin) -> Result<()>;

    /// Whether a declared column is used. The weights given for the others are never read.
    fn keeps_column(&self, _column: usize) -> bool {
        true
    }

    /// A fact about the recording as a whole, such as `hostname`. It comes before the first sample.
    fn header(&mut self, _key: &'static str, _value: Header) {}

    fn frame(&mut self, frame: Frame) -> FrameId;

    fn thread(&mut self, thread: Thread) -> ThreadId;

    /// Whether the samples of a declared thread are used. The weights given for the others are never read.
    fn keeps_thread(&self, _thread: ThreadId) -> bool {
        true
    }

    fn label(&mut self, label: Label) -> LabelId;

    /// Unless the user names an event, the first one declared that has samples is folded. The name is empty
    /// where the input gives none.
    fn event(&mut self, name: &[u8]) -> EventId;

    /// Announces stacks that are about to come, so that their rows can be fetched into the cache together.
    fn expect(&self, _stacks: &mut dyn Iterator<Item = &[FrameId]>) {}

    /// An error ends the import. The importer adds the place in the input to it.
    fn sample(&mut self, sample: &Sample) -> Result<()>;

    /// Says that what follows is another recording, as if from another file. All ids must be declared anew.
    fn end_recording(&mut self) -> Result<()> {
        Ok(())
    }
}

/// What kind of file the columns come from, which decides whether a tool carries them all by default.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Folded,
    OwnJson,
    Profiler,
}

/// The value of a fact about a whole recording.
pub enum Header<'a> {
    Number(u64),
    Text(&'a [u8]),
    Words(Vec<&'a [u8]>),
}

/// How threads and frames without a function are named, as the users of a format expect.
#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    pub root: ThreadRoot,
    pub unnamed: Unnamed,
}

impl Style {
    /// No root frame for the thread, and `[libc.so.6]` for code without a symbol.
    pub const PLAIN: Self = Self { root: ThreadRoot::None, unnamed: Unnamed::Module };
}

/// How a sample's thread shows as the root frame.
#[derive(Clone, Copy, PartialEq)]
pub enum ThreadRoot {
    /// Only if the user asks for ids.
    None,
    /// `order worker 1`.
    Name,
    /// `pool_2`, with `?` for an id that is asked for and not known.
    Underscored,
}

/// How a frame without a function is named. The address in angle brackets shows only if the user asks.
#[derive(Clone, Copy, PartialEq)]
pub enum Unnamed {
    /// `[libc.so.6]` or `[libc.so.6 <7f12>]`.
    Module,
    /// Always `[libc.so.6 0x7f12]`. The importer reports these addresses whatever is needed.
    ModuleAndAddress,
    /// `[unknown]` or `[unknown <7f12>]`, whatever the module.
    Unknown,
    /// Like `Unknown`, but preceded by the module and a backtick if the frame has a module.
    AfterModule,
}

impl Origin {
    /// The words under which a file stores its origin.
    pub const NAMES: [(Self, &str); 3] =
        [(Self::Folded, "folded"), (Self::OwnJson, "json"), (Self::Profiler, "profiler")];
}

impl ThreadRoot {
    /// The words under which a file stores its style.
    pub const NAMES: [(Self, &str); 3] =
        [(Self::None, "none"), (Self::Name, "thread"), (Self::Underscored, "thread-underscored")];
}

impl Unnamed {
    /// The words under which a file stores its style.
    pub const NAMES: [(Self, &str); 4] = [
        (Self::Module, "module"),
        (Self::ModuleAndAddress, "module-address"),
        (Self::Unknown, "unknown"),
        (Self::AfterModule, "after-module"),
    ];
}

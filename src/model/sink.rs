//! What every importer reports to.

use super::{
    Columns, EventId, Facts, Frame, FrameId, Label, LabelId, Merge, Nanoseconds, Run, Sample, Thread,
    ThreadId, Weight,
};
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

    /// Which equal samples an importer may add up before it reports them. It is [`Merge::All`] unless
    /// [`Facts::ORDER`] is needed.
    fn merge(&self) -> Merge;

    /// Sets how the coming frames and threads are named. The format's own style is set already, so only an
    /// importer whose files state their style calls this.
    fn style(&mut self, style: Style);

    /// Declares all the columns of the coming samples, with the input's default as the chosen one. It may be
    /// called again, and fails if the new columns cannot be added to the earlier ones.
    fn begin(&mut self, columns: &Columns) -> Result<()>;

    /// Whether a declared column is used. The weights given for the others are never read. Their samples may be
    /// left out too, unless times are needed: the first sample of any column is the zero of time.
    fn keeps_column(&self, column: usize) -> bool;

    /// A fact about the recording as a whole, such as `hostname`. It comes before the first sample.
    fn header(&mut self, key: &'static str, value: Header);

    /// What is known of the program's run, in place of what was said of it before. It should come before the
    /// first sample, where an output that streams can still open with it.
    fn run(&mut self, run: Run);

    /// States the zero of time, for a file that holds only a part of a recording. It comes before the first
    /// sample, whose own time is the zero otherwise.
    fn zero(&mut self, time: Nanoseconds);

    /// States when the last sample ends, for an importer whose sums have only the time of their first.
    fn lasts_until(&mut self, time: Nanoseconds);

    fn frame(&mut self, frame: Frame) -> FrameId;

    fn thread(&mut self, thread: Thread) -> ThreadId;

    /// Whether the samples of a declared thread are used. The weights given for the others are never read.
    fn keeps_thread(&self, thread: ThreadId) -> bool;

    /// `None` for a label that nobody has asked for. The sink holds nothing of it, and nor should the importer.
    fn label(&mut self, label: Label) -> Option<LabelId>;

    /// Declares measures that have samples of their own, with their count as the first column. Unless the user
    /// names an event, the first one declared that has samples is folded. The name is empty where the input gives
    /// none.
    fn event(&mut self, name: &[u8], columns: Columns) -> EventId;

    /// The weight of all stacks that hold a function, where the file states it and the stacks only estimate it.
    fn stated_total(&mut self, function: FrameId, column: usize, total: Weight);

    /// Announces stacks that are about to come, so that their rows can be fetched into the cache together.
    fn expect(&self, stacks: &mut dyn Iterator<Item = &[FrameId]>);

    /// An error ends the import. The importer adds the place in the input to it.
    fn sample(&mut self, sample: &Sample) -> Result<()>;

    /// Says that what follows is another recording, as if from another file. All ids must be declared anew.
    fn end_recording(&mut self) -> Result<()>;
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
    /// The same with `[libc.so.6 0x7f12]`, as pprof and its kin have it.
    pub const WITH_ADDRESSES: Self = Self { unnamed: Unnamed::ModuleAndAddress, ..Self::PLAIN };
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

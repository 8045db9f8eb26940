//! Samples and their facts, the sink that importers report them to, and profiles in memory.

mod call_tree;
mod catalog;
mod columns;
mod facts;
mod frame;
mod id;
mod interner;
mod measure;
mod part;
mod profile;
mod run;
mod sample;
mod sink;
mod stacks;
pub mod tree;
mod weight;

pub use call_tree::{CallTree, Node};
pub use catalog::{Catalog, Role};
pub use columns::{Columns, OwnFormat};
pub use facts::Facts;
pub use frame::{Frame, FrameKind, Instruction, LineColumn, Mapping, Source};
pub(crate) use id::id_type;
pub use id::{EventId, FrameId, Id, LabelId, NameId, Row, ThreadId, ids};
pub use interner::Interner;
pub use measure::{Counted, Measure, duration};
pub use part::{Part, PartBuilder};
pub use profile::{Profile, negative_weights};
pub use run::Run;
pub use sample::{Label, LabelValue, Nanoseconds, Sample, Thread, is_event_modifiers};
pub use sink::{Header, SampleSink, Style, ThreadRoot, Unnamed};
pub use stacks::{Merge, Stacks};
pub use weight::Weight;

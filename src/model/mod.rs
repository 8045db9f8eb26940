//! Profiles in memory: names and stacks as integers, the call tree, and the sink that importers feed.

mod call_tree;
mod choice;
mod columns;
pub mod frame;
mod interner;
mod profile;
pub mod samples;
mod sink;
mod stacks;
pub mod tree;
mod weight;

pub use call_tree::{CallTree, Node};
pub use choice::{Choice, Origin, Pick, Selection};
pub use columns::Columns;
pub use interner::Interner;
pub use profile::Profile;
pub use sink::Sink;
pub use stacks::{Merge, Stacks};
pub use weight::Weight;

/// A frame's name, as an index into [`Profile::names`].
pub type FrameId = u32;

/// A stack's place in its profile, in the order first seen.
pub type Row = u32;

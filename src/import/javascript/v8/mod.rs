//! V8's profiles, which come as files of their own and inside traces.

mod cpu_profile;
mod file_name;
mod hot_lines;
mod tree;

pub use cpu_profile::{CpuProfile, Deltas, ProfilePart};
pub use file_name::NodeThread;
pub use tree::{Gaps, NodeLayout, V8Tree, read_members};

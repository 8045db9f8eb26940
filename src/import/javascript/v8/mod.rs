//! V8's profiles, which come as files of their own and inside traces.

mod cpu_profile;
mod tree;

pub use cpu_profile::CpuProfile;
pub use cpu_profile::Deltas;

pub use tree::{Gaps, NodeLayout, V8Tree, read_members};

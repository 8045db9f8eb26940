//! V8's profiles, which come as files of their own and inside traces.

mod clock;
mod cpu_profile;
mod envelope;
mod tree;

pub use clock::Deltas;
pub use cpu_profile::CpuProfile;
pub use envelope::read_members;
pub use tree::{Gaps, Tree};

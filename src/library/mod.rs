//! The crate's public interface to whole profiles.
//!
//! Each public type wraps one of the layers below, so that those stay free to change.

mod comparison;
mod diff;
mod flame_graph;
mod frame;
mod import;
mod profile;
mod sample;
mod top;
mod warning;

pub use comparison::{Cause, Change, Comparison};
pub use diff::Diff;
pub use flame_graph::FlameGraph;
pub use frame::Frame;
pub use import::Import;
pub use profile::Profile;
pub use sample::Sample;
pub use top::TopRow;
pub use warning::Warning;

//! The registry of tools, and one short file for each: its flags and its wiring.

mod bench;
mod collapse;
mod collapse_perf;
mod compare;
mod context;
mod diff;
mod dispatch;
mod edit;
mod exporting;
mod flags;
mod flame;
mod folding;
mod formats;
#[cfg(fuzzing)]
pub mod fuzz;
mod grep;
mod inherited;
mod install;
mod live;
mod merge;
mod pause;
mod pipeline;
mod reading;
mod record;
mod record_plan;
mod registry;
mod sort;
mod stripping;
mod tables;
mod to_callgrind;
mod to_json;
mod to_pprof;
mod top;
mod tree;
mod trend;
mod verdicts;
mod view;

pub use context::Status;
use context::{Context, Tool};
pub use dispatch::dispatch;

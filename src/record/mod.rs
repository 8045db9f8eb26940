//! Taking samples of a live process, with perf or with a debugger. Both need Linux.

#[cfg(target_os = "linux")]
pub mod pause;
#[cfg(all(target_os = "linux", feature = "perf-data"))]
pub mod perf;
mod plan;
#[cfg(target_os = "linux")]
mod procfs;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
mod target;

pub use plan::{DEBUGGERS, PausePlan, PerfPlan, Subject};

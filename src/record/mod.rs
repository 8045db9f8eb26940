//! Taking samples of live processes, on Linux.
//!
//! [`record`] and [`pause`] each run one recording from start to end, and report it to a sink as an importer
//! does. They keep nothing between calls, so several may run at once.
//!
//! A sampler (`events` over `perf_event_open`, or `ptrace`) watches the processes from one thread, and makes
//! observations. On a second, `replay` unwinds their stacks and accounts for each thread's time. The calling
//! thread names the code that this finds. `perf` runs the program of that name for the events that only it knows,
//! and `debugger` runs a debugger where the user asks for one.

mod advice;
mod blocked;
mod debugger;
mod events;
mod observation;
mod perf;
mod plan;
mod processes;
mod procfs;
mod ptrace;
mod replay;
mod runtimes;
mod schedule;
mod session;
mod signals;
mod sources;
mod target;

pub use self::plan::{CallGraph, MAX_STACK_COPY, PausePlan, RecordPlan, SamplerKind, Setting, Subject};
pub use self::replay::ThreadTimes;
pub use self::signals::Interrupt;
pub use self::sources::{PAUSES, RECORDING, pause, record, record_timed};

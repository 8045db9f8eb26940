//! What the user asked to have sampled, and how.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use super::signals::Interrupt;
use crate::import::Options;
use crate::io::Report;

/// The most bytes of stack that a sample of the kernel's has room for.
pub const MAX_STACK_COPY: usize = 65_528;

/// What to sample. Descendants are always included.
pub enum Subject {
    /// Some that run already, by their ids. They are left running.
    Processes(Vec<u32>),
    /// One to start, with the streams, folder and environment that the caller has given it.
    Command(Box<Command>),
}

/// What a recording is handed besides its plan.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// How code is named.
    pub options: &'a Options,
    pub report: &'a Report,
    pub interrupt: &'a Interrupt,
}

/// Sampling at a steady rate.
#[derive(Clone)]
pub struct RecordPlan {
    /// `None` records until the process exits or the user interrupts.
    pub duration: Option<Duration>,
    /// Samples a second, for each thread.
    pub frequency: u32,
    /// Whether threads are weighed while they wait, too.
    pub wall: bool,
    pub call_graph: CallGraph,
    /// Events as perf names them. With none, time is sampled.
    pub events: Vec<OsString>,
    /// The size in bytes of the kernel's buffer for each CPU. `None` takes what is allowed.
    pub buffer_len: Option<usize>,
    /// `None` takes the best that the machine allows.
    pub sampler: Option<SamplerKind>,
    /// Whether a command's environment gets the variables that make runtimes name the code that they compile.
    pub perf_maps: bool,
    /// Whether a note says how to see more, if much of the run is not in the profile's functions.
    pub advises: bool,
}

impl Default for RecordPlan {
    fn default() -> Self {
        Self {
            duration: None,
            // Not a round number, so that samples do not keep step with a program's timers.
            frequency: 997,
            wall: false,
            call_graph: CallGraph::Dwarf(None),
            events: Vec::new(),
            buffer_len: None,
            sampler: None,
            perf_maps: true,
            advises: false,
        }
    }
}

impl RecordPlan {
    /// The nanoseconds between two samples.
    pub(super) fn period(&self) -> u64 {
        /// The kernel's timers go no faster.
        const SHORTEST: u64 = 10_000;
        (1_000_000_000 / u64::from(self.frequency.max(1))).max(SHORTEST)
    }
}

/// How the callers of a sample are found.
#[derive(Clone, PartialEq)]
pub enum CallGraph {
    /// In a copy of so many bytes of its stack. `None` copies as much as there is room for.
    Dwarf(Option<usize>),
    FramePointers,
    /// A value of perf's `--call-graph` that needs perf.
    OfPerf(OsString),
}

#[derive(Clone, Copy, PartialEq)]
pub enum SamplerKind {
    PerfEvents,
    Ptrace,
}

/// Sampling all threads at a few random moments.
#[derive(Clone)]
pub struct PausePlan {
    pub samples: u32,
    /// The time over which the pauses are spread.
    pub duration: Duration,
    /// The program that is to take the stacks: `eu-stack` or `gdb`. With none, we do.
    pub debugger: Option<&'static str>,
    /// As in [`RecordPlan`].
    pub perf_maps: bool,
}

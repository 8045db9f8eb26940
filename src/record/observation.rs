//! What a sampler sees of a thread, and the interface that all samplers have.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use crate::import::perf::data::file::record::Task;
use crate::model::Nanoseconds;
use crate::symbols::Library;
use crate::symbols::unwind::Architecture;

/// This machine's processor, if it is one whose stacks we can take and unwind.
pub const ARCHITECTURE: Option<Architecture> = if cfg!(target_arch = "x86_64") {
    Some(Architecture::X86_64)
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    Some(Architecture::Arm64)
} else {
    None
};

/// The clock of all observations.
pub fn now() -> Nanoseconds {
    let time = clock_gettime(ClockId::Monotonic);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Watches some processes and their descendants.
pub trait Sampler {
    /// Does what is due, and adds what it has seen to `seen`, in time order for each thread.
    fn observe(&mut self, seen: &mut Vec<Observation>);

    /// How long the next call of `observe` can wait. `None` if the sampler has done its work.
    fn time_to_spare(&self) -> Option<Duration>;

    /// `observe` is due at once when one of these is readable.
    fn alarms(&self) -> Vec<BorrowedFd<'_>> {
        Vec::new()
    }

    /// What the progress line is to say.
    fn progress(&self) -> Option<String> {
        None
    }

    /// Returns when no thread is held, so that this process may be suspended.
    fn let_go(&mut self) {}

    /// Stops for good, and adds all that is still to be told.
    fn finish(&mut self, seen: &mut Vec<Observation>);
}

pub struct Observation {
    pub time: Nanoseconds,
    pub task: Task,
    pub what: Observed,
}

pub enum Observed {
    /// A new thread or process, which has its name and its mappings from this one. It waits for a CPU.
    ForkedFrom(Task),
    /// A thread that was there before it was seen.
    Found(SchedState),
    /// The process runs a new program, in this thread alone.
    Executed,
    Exited,
    Named(Vec<u8>),
    /// The arguments of its process, joined by blanks.
    CommandLine(Vec<u8>),
    Mapped(Box<MappedCode>),
    /// The kernel has put it on a CPU, or taken it off.
    Switched(SchedState),
    /// It had been woken when we came to look at its wait, at `since` or later, and may not have had a CPU yet.
    FoundAwake {
        since: Nanoseconds,
    },
    /// For a thread whose switches are not seen: how it has spent the time since the last look.
    Spent(Spent),
    Stack(Occasion, Box<Capture>),
    /// The kernel had no room for this many records.
    Lost(u64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum SchedState {
    Running,
    /// Ready to run, while others have the CPUs.
    Queued,
    Blocked,
}

/// The rest of the time, the thread was blocked.
#[derive(Clone, Copy)]
pub struct Spent {
    pub running: Nanoseconds,
    pub queued: Nanoseconds,
    /// How often it has come onto a CPU, if the kernel counts that.
    pub turns: Option<u64>,
    /// How long ago we last looked at it.
    pub since_last_look: Nanoseconds,
    /// What it does now.
    pub state: SchedState,
}

pub struct MappedCode {
    pub start: u64,
    pub len: u64,
    /// An address less this is an offset into the library.
    pub bias: u64,
    pub library: Library,
}

/// Why a stack was taken.
#[derive(Clone, Copy)]
pub enum Occasion {
    /// The thread was running, and a sample was due.
    Tick,
    /// The event at this position among the plan's has happened `period` times.
    Event { index: u8, period: u64 },
    /// The thread is leaving its CPU.
    SwitchOut,
    /// The thread was blocked at `since`, when the copy began. `gap` had passed since the last search for such.
    Wait { since: Nanoseconds, gap: Nanoseconds },
    /// It counts once, whatever the thread was doing.
    Pause(SchedState),
}

/// A thread's stack, not yet unwound, in the terms of perf's samples. It is empty if it could not be taken.
#[derive(Clone, Default)]
pub struct Capture {
    /// The kernel's frames, and then the addresses that frame pointers lead to.
    pub chain: Vec<u8>,
    pub is_32_bit: bool,
    /// Which registers are known, and their values.
    pub register_mask: u64,
    pub registers: Vec<u8>,
    /// The stack from its pointer upwards, and how much of it was asked for.
    pub copy: Vec<u8>,
    pub copy_limit: usize,
    /// Whether the thread was in a system call, whose frames we were not shown.
    pub hides_kernel: bool,
}

impl Capture {
    /// Registers must be added in the order of perf's numbers.
    pub fn add_register(&mut self, number: u32, value: u64) {
        self.register_mask |= 1 << number;
        self.registers.extend(value.to_le_bytes());
    }
}

//! What /proc tells of one thread at each tick: its clocks, its name, and whether it is blocked.

use std::fs::File;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::import::perf::data::file::record::Task;
use crate::model::Nanoseconds;
use crate::record::blocked::{CallFile, StoppedAt};
use crate::record::observation::{Capture, Observation, Observed, SchedState, Spent};
use crate::record::procfs::{self, ProcStat};
use crate::sys::hash::HashSet;
use crate::sys::text;

/// The scheduler's totals for a thread. The first lags by some milliseconds while the thread is on a CPU.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Clocks {
    pub running: Nanoseconds,
    pub queued: Nanoseconds,
    /// How often it has come onto a CPU. It stays 0 where the kernel does not count that.
    pub turns: u64,
}

/// The files of a thread that are read again and again. They never come to mean another thread.
pub struct ThreadFiles {
    pub task: Task,
    pub call: CallFile,
    clocks: Option<File>,
    name: Option<File>,
}

impl ThreadFiles {
    pub fn open(task: Task) -> Self {
        let open = |name| procfs::open_to_keep(&format!("/proc/{}/task/{}/{name}", task.pid, task.tid));
        Self { task, call: CallFile::open(task), clocks: open("schedstat"), name: open("comm") }
    }

    /// `None` if the thread has gone.
    pub fn clocks(&self) -> Option<Clocks> {
        let Some(file) = &self.clocks else {
            // A kernel without the scheduler's statistics has only a coarse clock.
            return ProcStat::of_thread(self.task)
                .map(|stat| Clocks { running: stat.cpu.iter().sum(), ..Clocks::default() });
        };
        let mut buffer = [0; 80];
        let line = procfs::reread(file, &mut buffer).ok()?;
        let mut numbers = line.trim_ascii_end().split_str(" ").map(|digits| text::number(digits, 10));
        Some(Clocks { running: numbers.next()??, queued: numbers.next()??, turns: numbers.next()?? })
    }
}

pub struct WatchedThread {
    pub files: Arc<ThreadFiles>,
    /// Its clocks and its state when we last told of them.
    pub clocks: Clocks,
    pub state: SchedState,
    /// Its clocks at the last look, which may be later.
    pub latest_clocks: Clocks,
    /// When it was last found as it had been.
    pub last_unchanged: Nanoseconds,
    /// When it was last known to have run.
    pub last_active: Nanoseconds,
    /// Since when a stopper has been waiting for it, if one is.
    pub stop_asked: Option<Nanoseconds>,
    /// Its stack, while a stopper sees a system call of its through.
    pub stack_in_call: Option<Box<Capture>>,
    /// Where it has been seen blocked.
    pub waits: HashSet<StoppedAt>,
    /// The times of the pauses for which its stack is still wanted.
    pub pauses: Vec<Nanoseconds>,
    name: Vec<u8>,
}

impl WatchedThread {
    pub fn new(files: ThreadFiles, clocks: Clocks, time: Nanoseconds) -> Self {
        Self {
            files: Arc::new(files),
            clocks,
            latest_clocks: clocks,
            last_unchanged: time,
            state: SchedState::Running,
            last_active: time,
            stop_asked: None,
            stack_in_call: None,
            waits: HashSet::default(),
            pauses: Vec::new(),
            name: Vec::new(),
        }
    }

    /// Tells how the time since the last call was spent.
    pub fn tell_clocks(
        &mut self,
        clocks: Clocks,
        state: SchedState,
        time: Nanoseconds,
        seen: &mut Vec<Observation>,
    ) {
        let before = std::mem::replace(&mut self.clocks, clocks);
        self.state = state;
        let spent = Spent {
            running: clocks.running.saturating_sub(before.running),
            queued: clocks.queued.saturating_sub(before.queued),
            turns: (clocks.turns > 0).then(|| clocks.turns.saturating_sub(before.turns)),
            since_last_look: time.saturating_sub(self.last_unchanged.max(self.last_active)),
            state,
        };
        self.last_active = time;
        seen.push(Observation { time, task: self.files.task, what: Observed::Spent(spent) });
    }

    /// Tells of its last moments. Its clocks are gone with it, unless it is a process that is yet to be reaped.
    pub fn tell_exit(mut self, time: Nanoseconds, seen: &mut Vec<Observation>) {
        let latest =
            if self.latest_clocks.running > self.clocks.running { self.latest_clocks } else { self.clocks };
        self.tell_clocks(self.files.clocks().unwrap_or(latest), self.state, time, seen);
        self.tell_name(time, seen);
        seen.push(Observation { time, task: self.files.task, what: Observed::Exited });
    }

    /// Tells its name, if that has changed.
    pub fn tell_name(&mut self, time: Nanoseconds, seen: &mut Vec<Observation>) {
        let mut buffer = [0; 80];
        let line = self.files.name.as_ref().and_then(|file| procfs::reread(file, &mut buffer).ok());
        if let Some(name) = line.and_then(|line| line.strip_suffix(b"\n")).filter(|&name| name != self.name) {
            self.name = name.to_vec();
            seen.push(Observation { time, task: self.files.task, what: Observed::Named(name.to_vec()) });
        }
    }
}

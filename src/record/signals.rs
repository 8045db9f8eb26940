//! Signals: noting the user's wish to stop, and ending the programs that we started.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGTSTP};

use super::procfs::ProcStatus;
use crate::error::Result;

/// How long a wait sleeps before it checks again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long a program gets to finish by itself.
pub const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// The signals that end a recording.
const ENDING: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

/// Whether the user has asked the run to stop. Clones share the answer, and by default it is always no.
#[derive(Clone, Default)]
pub struct Interrupt {
    to_end: Arc<AtomicBool>,
    to_suspend: Arc<AtomicBool>,
}

impl Interrupt {
    /// From now on Ctrl-C, SIGTERM and a hang-up are only noted, so that the run can end in order. So is Ctrl-Z,
    /// which could otherwise leave a thread stopped that we hold. Call it once in a process.
    pub fn catch() -> Result<Self> {
        let caught = Self::default();
        let own = ProcStatus::of(std::process::id() as i32);
        let is_ignored = |signal| own.as_ref().is_some_and(|own| own.has_signal("SigIgn", signal));
        for signal in ENDING.into_iter().chain([SIGTSTP]) {
            // What `nohup` or the like has made us ignore, the command must ignore too.
            if matches!(signal, SIGINT | SIGTERM) || !is_ignored(signal) {
                let flag = if signal == SIGTSTP { &caught.to_suspend } else { &caught.to_end };
                signal_hook::flag::register(signal, Arc::clone(flag))?;
            }
        }
        Ok(caught)
    }

    pub fn has_come(&self) -> bool {
        self.to_end.load(Ordering::Relaxed)
    }

    /// Like [`Interrupt::has_come`], for when a command has just failed. The same Ctrl-C may have ended it before
    /// our own handler has had its turn.
    pub(super) fn has_come_with(&self, status: u64) -> bool {
        const HANDLERS_TURN: Duration = Duration::from_millis(100);
        let is_pending = |own: ProcStatus| ENDING.iter().any(|&signal| own.has_signal("ShdPnd", signal));
        if ProcStatus::of(std::process::id() as i32).is_some_and(is_pending) {
            wait_until(|| self.has_come());
        } else if !self.has_come() && ENDING.iter().any(|&signal| status == 128 + signal as u64) {
            thread::sleep(HANDLERS_TURN);
        }
        self.has_come()
    }

    /// If Ctrl-Z has come, calls `prepare` and then stops this process until it is continued.
    pub(super) fn suspend_if_asked(&self, prepare: impl FnOnce()) {
        if self.to_suspend.swap(false, Ordering::Relaxed) {
            prepare();
            let _ = signal_hook::low_level::emulate_default_handler(SIGTSTP);
        }
    }
}

/// Signals one process, if it is still there.
pub fn send(pid: i32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid) {
        let _ = kill_process(pid, signal);
    }
}

/// Waits for `is_done` to hold, but for no longer than [`GRACE_PERIOD`].
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < GRACE_PERIOD {
        thread::sleep((start.elapsed() / 4).min(POLL_INTERVAL));
    }
}

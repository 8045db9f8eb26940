//! Signals: noting the user's wish to stop, and ending the programs that we started.

use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::procfs;
use crate::error::Result;

/// How long a wait sleeps before it checks again.
pub const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// How long a program gets to finish by itself.
pub const GRACE_PERIOD: Duration = Duration::from_secs(2);

/// Whether the user has asked the run to stop. Clones share the answer.
#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// From now on Ctrl-C, SIGTERM and a hang-up are only noted, so that the run can end in order.
    pub fn catch() -> Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        let hang_up = (!is_under_nohup()).then_some(SIGHUP);
        for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
            signal_hook::flag::register(signal, Arc::clone(&flag))?;
        }
        Ok(Self(flag))
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Whether this process was started with hang-ups ignored.
fn is_under_nohup() -> bool {
    let mask = procfs::status_field(std::process::id(), "SigIgn");
    let ignored = mask.and_then(|mask| u64::from_str_radix(&mask, 16).ok());
    ignored.is_some_and(|ignored| ignored & (1 << (SIGHUP - 1)) != 0)
}

/// Signals one process, if it is still there.
pub fn send(pid: u32, signal: Signal) {
    if let Some(pid) = i32::try_from(pid).ok().and_then(Pid::from_raw) {
        let _ = kill_process(pid, signal);
    }
}

/// Waits for `is_done` to hold, but for no longer than [`GRACE_PERIOD`].
pub fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < GRACE_PERIOD {
        thread::sleep(POLL_INTERVAL);
    }
}

/// Asks a child that has not been waited for to end, and kills it if it outlasts [`GRACE_PERIOD`].
pub fn end(child: &mut Child) {
    send(child.id(), Signal::TERM);
    wait_until(|| !matches!(child.try_wait(), Ok(None)));
    // These fail only if the child is gone already.
    let _ = child.kill();
    let _ = child.wait();
}

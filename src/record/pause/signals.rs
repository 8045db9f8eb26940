//! Signals: noting the user's wish to stop, and ending the programs that we started.

use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use libc::c_int;

/// How often a wait looks up.
pub const TICK: Duration = Duration::from_millis(5);

/// How long a program gets to finish by itself.
pub const GRACE: Duration = Duration::from_secs(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_interrupt(_: c_int) {
    INTERRUPTED.store(true, Ordering::Relaxed);
}

/// From now on Ctrl-C, SIGTERM and a hang-up only set a flag, so that the run can end in order.
pub fn catch_interrupts() {
    let handler = note_interrupt as extern "C" fn(c_int) as libc::sighandler_t;
    // SAFETY: the handler only stores to an atomic, which is safe at any moment.
    unsafe {
        libc::signal(libc::SIGINT, handler);
        libc::signal(libc::SIGTERM, handler);
        // Under `nohup` a hang-up stays ignored.
        if libc::signal(libc::SIGHUP, handler) == libc::SIG_IGN {
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
        }
    }
}

pub fn interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// Signals one process, if it is still there.
pub fn send(pid: u32, signal: c_int) {
    // To `kill`, zero and negative numbers mean whole groups.
    if let Ok(pid @ 1..) = libc::pid_t::try_from(pid) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(pid, signal) };
    }
}

/// Asks a child that has not been waited for to end, and kills it if it does not.
pub fn end(child: &mut Child) {
    send(child.id(), libc::SIGTERM);
    let asked = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
        thread::sleep(TICK);
    }
    // These fail only if the child is gone already.
    let _ = child.kill();
    let _ = child.wait();
}

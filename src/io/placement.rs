//! Starting threads so that they run at once.
//!
//! In a virtual machine, Linux often queues a new thread behind its busy parent and leaves an idle
//! core idle for a millisecond or two. So the parent waits a moment, and the thread steps aside.

use std::ops::Range;
use std::sync::mpsc;
use std::thread::{Builder, Scope};
use std::time::Duration;

/// On a machine with no idle core, the parent has better things to do than to wait longer.
const PATIENCE: Duration = Duration::from_micros(500);

/// Runs `work` on a new thread for each id. Where no more threads can start, the rest are left out.
pub fn spread<'a>(scope: &'a Scope<'a, '_>, ids: Range<usize>, work: impl Fn(usize) + Copy + Send + 'a) {
    let (parent, (starting, all_started)) = (core(), mpsc::sync_channel::<()>(0));
    for id in ids {
        let starting = starting.clone();
        let _ = Builder::new().spawn_scoped(scope, move || {
            if let Some(shared) = parent.filter(|_| core() == parent) {
                leave(shared);
            }
            drop(starting);
            work(id);
        });
    }
    drop(starting);
    let _ = all_started.recv_timeout(PATIENCE);
}

#[cfg(target_os = "linux")]
fn core() -> Option<usize> {
    // SAFETY: the call takes nothing.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok().filter(|&core| core < libc::CPU_SETSIZE as usize)
}

/// Moves this thread to another of its cores, if it has one, and then lets it run on all of them again.
#[cfg(target_os = "linux")]
fn leave(core: usize) {
    const SIZE: usize = size_of::<libc::cpu_set_t>();
    // SAFETY: a set is plain bits, `core` lies within it, and each call is told its true size.
    unsafe {
        let mut all: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, SIZE, &raw mut all) == 0 {
            let mut others = all;
            libc::CPU_CLR(core, &mut others);
            libc::sched_setaffinity(0, SIZE, &raw const others);
            libc::sched_setaffinity(0, SIZE, &raw const all);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn core() -> Option<usize> {
    None
}

#[cfg(not(target_os = "linux"))]
fn leave(_: usize) {}

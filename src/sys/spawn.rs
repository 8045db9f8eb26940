//! What a program that we start must do between fork and exec, so that it can be profiled.

use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{Errno, close, read, retry_on_intr, write};
use rustix::process::{PTracer, getpid, set_ptracer};

/// Makes the program allow this process and its descendants to attach to it.
///
/// Under Yama only an ancestor may attach, and a debugger that we start is the program's sibling. Without
/// Yama the request fails, and is not needed.
pub fn allow_our_debuggers(command: &mut Command) {
    let tracer = PTracer::ProcessID(getpid());
    // SAFETY: between fork and exec there is only one system call, which neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            let _ = set_ptracer(tracer);
            Ok(())
        });
    }
}

/// Makes the new process wait just before it runs the program, and `spawn` with it.
///
/// The process sends its id over the returned socket, as four bytes in this machine's order. A byte sent
/// back lets it go on. If the socket is closed instead, the program never runs and `spawn` fails.
/// The socket must stay open until the id has arrived.
#[cfg_attr(not(feature = "perf-data"), expect(dead_code, reason = "only perf needs it"))]
pub fn hold_before_exec(command: &mut Command) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let our_descriptor = ours.as_raw_fd();
    // SAFETY: between fork and exec there are only system calls, which neither allocate nor lock. The
    // descriptor that is closed is the new process's copy of `ours`, which nothing there uses again.
    unsafe {
        command.pre_exec(move || {
            close(our_descriptor);
            write(theirs.as_fd(), &getpid().as_raw_pid().to_ne_bytes())?;
            match retry_on_intr(|| read(theirs.as_fd(), &mut [0u8; 1]))? {
                0 => Err(Errno::CANCELED.into()),
                _ => Ok(()),
            }
        });
    }
    Ok(ours)
}

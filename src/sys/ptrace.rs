//! Letting a debugger attach to a program that we start.

use std::os::unix::process::CommandExt;
use std::process::Command;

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

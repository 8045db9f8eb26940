//! Why a pause gave no stack, and what would help.

use std::fs;
use std::process::ExitStatus;

use bstr::ByteSlice;

use crate::error::Error;
use crate::io::lines;
use crate::record::procfs;
use crate::record::target::Target;
use crate::sys::text;

/// The error for a debugger that ended with `status` and printed `messages`, but no stack.
pub fn explain(debugger: &str, status: ExitStatus, messages: &[u8], target: &Target) -> Error {
    let is_refusal =
        |line: &&[u8]| line.contains_str("Operation not permitted") || line.contains_str("Permission denied");
    if let Some(line) = lines(messages).find(is_refusal) {
        let error = Error::new(format!("{debugger} may not attach to {}: ptrace was refused", target.name));
        return error.excerpt(line).hint(ptrace_remedy(target.pid));
    }
    let error =
        Error::new(format!("{debugger} printed no stack of {}, and ended with {status}", target.name));
    let error = error.hint("--debugger picks another debugger");
    match lines(messages).filter(|line| !line.is_empty()).last() {
        Some(line) => error.excerpt(line),
        None => error,
    }
}

fn ptrace_remedy(pid: u32) -> String {
    if let Some(tracer) = procfs::status_field(pid, "TracerPid").filter(|tracer| tracer != "0") {
        return format!("process {tracer} is tracing it already, and only one can");
    }
    let scope = fs::read("/proc/sys/kernel/yama/ptrace_scope").ok();
    match scope.and_then(|scope| text::number(scope.trim_ascii(), 10)) {
        Some(1) => {
            "kernel.yama.ptrace_scope is 1: start the program with `stack-pause -- COMMAND`, or use sudo"
        }
        Some(2) => "kernel.yama.ptrace_scope is 2, so only root may attach: use sudo",
        Some(3) => "kernel.yama.ptrace_scope is 3, so nothing may attach until the next boot",
        _ => "run as the process's owner or with sudo; a container needs the capability SYS_PTRACE",
    }
    .to_owned()
}

//! The flags that `stack-pause` and `stack-record` share: which process to sample, and for how long.

use std::num::NonZeroU32;
use std::time::Duration;

use super::context::Context;
use super::flags::parse_duration;
use crate::cli::{Args, Flag, Value};
use crate::error::Result;
use crate::load::Loader;
use crate::record::Subject;

pub const PROCESS: Flag =
    Flag::new("process", Value::Text("PID"), "Sample this running process, and leave it running.").short('p');

/// `--duration`, with a tool's own help.
pub const fn duration_flag(help: &'static str) -> Flag {
    Flag::new("duration", Value::Text("TIME"), help).short('d')
}

/// The process that [`PROCESS`] names, or the command that the operands spell.
pub fn subject(context: &Context) -> Result<Subject<'_>> {
    let pid = context.args.parsed::<NonZeroU32>(&PROCESS, "a process id")?;
    match (pid, context.args.operands.split_first()) {
        (Some(pid), None) => Ok(Subject::Process(pid.get())),
        (None, Some((program, arguments))) => Ok(Subject::Command { program, arguments }),
        _ => Err(context.usage_error("give either -p PID or a command after --")),
    }
}

/// Like [`Context::loader`]. Here `--process` says whom to sample, and must not leave out their children.
pub fn loader(context: &Context) -> Result<Loader> {
    let mut loader = context.loader()?;
    loader.selection.processes.clear();
    Ok(loader)
}

pub fn duration(args: &Args, flag: &Flag) -> Result<Option<Duration>> {
    /// About thirty years, which keeps all arithmetic on times in range.
    const LONGEST: Duration = Duration::from_secs(1_000_000_000);
    let Some(value) = args.value(flag) else { return Ok(None) };
    let duration = value.to_str().and_then(parse_duration).filter(|&duration| duration <= LONGEST);
    duration.map(Some).ok_or_else(|| flag.refuse(value, "a time such as 30, 2.5s or 1m"))
}

/// A count that may not be 0.
pub fn positive(args: &Args, flag: &Flag) -> Result<Option<u32>> {
    Ok(args.parsed(flag, "a whole number above 0")?.map(NonZeroU32::get))
}

//! The flags that say how `stack-record` and `stack-bench` sample.

use super::live;
use crate::cli::{Flag, Value};

pub const WALL: Flag = Flag::switch(
    "wall",
    "Weigh each thread's whole life, running or waiting. The measures are `wall` and `cpu`.",
);
pub const DURATION: Flag = live::duration_flag(
    "Stop after this time: seconds, or a number with ms, s, m or h. By default, record until the process exits.",
);
pub const FREQUENCY: Flag =
    Flag::new("freq", Value::Text("HZ"), "Take this many samples a second. The default is 997.").short('F');
pub const EVENT: Flag = Flag::new(
    "event",
    Value::Text("EVENT"),
    "Sample this event of `perf list` in place of time, such as cycles or page-faults. May be repeated, with \
     --all-events.",
)
.short('e');
pub const CALL_GRAPH: Flag = Flag::new(
    "call-graph",
    Value::Text("MODE"),
    "How stacks are taken. The default, `dwarf`, copies up to 65528 bytes of stack for each sample, and \
     `dwarf,8192` copies less. `fp` costs least, and needs a program built with frame pointers.",
);
pub const MMAP_PAGES: Flag = Flag::new(
    "mmap-pages",
    Value::Text("SIZE"),
    "The kernel's buffer for each CPU, as in 8M. A larger one loses fewer samples. The default is up to 4M.",
)
.short('m');
pub const SAMPLER: Flag = Flag::new(
    "sampler",
    Value::Choice("SOURCE", &["perf-events", "ptrace"]),
    "Use this source or fail. The default is the best that the machine allows.",
);

#[cfg(all(target_os = "linux", feature = "record"))]
pub use self::parsing::plan;

#[cfg(all(target_os = "linux", feature = "record"))]
mod parsing {
    use std::ffi::OsStr;

    use super::*;
    use crate::cli::Args;
    use crate::cmd::context::Context;
    use crate::cmd::live::NO_PERF_MAPS;
    use crate::error::Result;
    use crate::record::{CallGraph, MAX_STACK_COPY, RecordPlan, SamplerKind};

    pub fn plan(context: &Context) -> Result<RecordPlan> {
        let args = &context.args;
        if args.has(&WALL) && args.has(&EVENT) {
            return Err(context.usage_error("--wall weighs time, so it does not go with -e"));
        }
        let buffer_len =
            |size| parse_size(size).ok_or_else(|| MMAP_PAGES.refuse(size, "pages, or a size such as 8M"));
        let sampler = |name| if name == "ptrace" { SamplerKind::Ptrace } else { SamplerKind::PerfEvents };
        Ok(RecordPlan {
            duration: live::duration(args, &DURATION)?,
            frequency: live::positive(args, &FREQUENCY)?.unwrap_or(RecordPlan::default().frequency),
            wall: args.has(&WALL),
            call_graph: call_graph(args)?,
            events: args.all(&EVENT).map(OsStr::to_owned).collect(),
            buffer_len: args.value(&MMAP_PAGES).map(buffer_len).transpose()?,
            sampler: args.choice(&SAMPLER).map(sampler),
            perf_maps: !args.has(&NO_PERF_MAPS),
            advises: false,
        })
    }

    fn call_graph(args: &Args) -> Result<CallGraph> {
        let mode = args.value(&CALL_GRAPH).unwrap_or("dwarf".as_ref());
        Ok(match mode.to_str().unwrap_or_default() {
            "dwarf" => CallGraph::Dwarf(None),
            "fp" => CallGraph::FramePointers,
            text => match text.strip_prefix("dwarf,").map(str::parse::<usize>) {
                Some(Ok(len @ 1..=MAX_STACK_COPY)) => CallGraph::Dwarf(Some(len.next_multiple_of(8))),
                Some(_) => return Err(CALL_GRAPH.refuse(mode, "a size of up to 65528 after `dwarf,`")),
                None => CallGraph::OfPerf(mode.to_owned()),
            },
        })
    }

    /// Reads a size as perf does: a number of pages, or of bytes with a unit. It may be 1 GiB.
    fn parse_size(size: &OsStr) -> Option<usize> {
        let size = size.to_str()?;
        let (digits, unit) = size.split_at(size.find(|c: char| !c.is_ascii_digit()).unwrap_or(size.len()));
        let unit = match unit {
            "" => rustix::param::page_size(),
            _ => {
                1 << (10 * ["B", "K", "M", "G"].iter().position(|known| known.eq_ignore_ascii_case(unit))?)
            }
        };
        digits.parse::<usize>().ok()?.checked_mul(unit).filter(|len| (1..=1 << 30).contains(len))
    }
}

//! `stack-collapse`.

use std::ffi::OsStr;

use bstr::ByteSlice;
use regex::bytes::Regex;

use super::flags::{GENERAL, INPUT};
use super::folding::{self, FOLDING, PERF};
use super::{Context, Status, Tool};
use crate::analysis::pattern;
use crate::cli::{Flag, Group, Spec, Value};
use crate::error::Result;

const LABELS: Flag = Flag::new(
    "labels",
    Value::Optional("KEY,...", &[]),
    "Put labels in as root frames, spelled `key=value`. Without keys, all of them.",
);
const LABEL_FILTER: Flag = Flag::new(
    "label-filter",
    Value::Text("KEY=PATTERN"),
    "Keep the samples whose label KEY matches. If repeated, all must match.",
);
const THREAD: Flag = Flag::new("thread", Value::Text("PATTERN"), "Keep the threads whose name matches.");
const STATE: Flag = Flag::new(
    "state",
    Value::Text("STATE,..."),
    "Keep the Java threads in one of these states, such as RUNNABLE or BLOCKED.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "collapse",
        summary: "fold the output of any profiler",
        usage: &["[OPTIONS] [FILE...]"],
        about: "
Tells each file's format by its content, and writes its stacks as folded text in the order first
seen. Files may be compressed with gzip, zstd or xz, and several add up.

    perf         perf script text, perf.data, perf data convert --to-json
    pprof        profile.proto, as Go and many other profilers write it
    valgrind     callgrind and cachegrind
    stack dumps  gdb, pstack, eu-stack, jstack
    tracers      bpftrace maps, DTrace aggregations
    JSON         .cpuprofile of Chrome and node, speedscope, stack-to-json

Every other tool reads these formats too; this one has the options that shape their frames. It writes
one column of weights without a header, so that any program can read it, unless you ask for
`--sample-index all`. What stack-to-json wrote comes back with all its columns.

perf's JSON has no periods or event names, so each sample counts 1. In a .cpuprofile a sample weighs
the microseconds since the one before it. The profiles of a speedscope file add up, in the finest
unit of time among them, and --thread picks some by name.",
        memory: folding::MEMORY,
        groups: &[
            FOLDING,
            Group { title: "pprof", flags: &[LABELS, LABEL_FILTER] },
            Group { title: "Stack dumps", flags: &[THREAD, STATE] },
            PERF,
            INPUT,
            GENERAL,
        ],
        examples: &[
            (
                "Fold the bytes allocated in a Go heap profile",
                "stack-collapse --sample-index alloc_space heap.pb.gz",
            ),
            ("Keep every column, with source lines", "stack-collapse --sample-index all --lines cpu.pb.gz"),
            (
                "Fold the running threads of some Java thread dumps",
                "stack-collapse --state RUNNABLE dump-*.txt",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let mut loader = folding::loader(context)?;
    let list = |flag| {
        let values: Vec<_> = args.all(flag).map(OsStr::to_string_lossy).collect();
        values.join(",").split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect::<Vec<_>>()
    };
    let options = &mut loader.options;
    options.labels = args.has(&LABELS).then(|| list(&LABELS));
    options.label_filters = args.all(&LABEL_FILTER).map(label_filter).collect::<Result<_>>()?;
    options.thread = args.value(&THREAD).map(|text| pattern::compile(text.as_encoded_bytes())).transpose()?;
    options.states = list(&STATE);
    folding::fold(context, &loader)
}

fn label_filter(text: &OsStr) -> Result<(String, Regex)> {
    let parts = text.as_encoded_bytes().split_once_str("=");
    let (key, value) = parts.ok_or_else(|| LABEL_FILTER.refuse(text, "KEY=PATTERN"))?;
    Ok((key.to_str_lossy().into_owned(), pattern::compile(value)?))
}

//! `stack-collapse`.

use super::flags::GENERAL;
use super::folding::{self, FOLDING};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::Spec;
use crate::error::Result;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "collapse",
        summary: "fold the output of any profiler",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Tells each file's format by its content, and writes its stacks as folded text in the order first
seen. Files may be compressed with gzip, zstd or xz, and several add up.

Every other tool reads these formats too, and takes the same options to select samples and name frames.
This one writes one column of weights without a header, so that any program can read it, unless you ask
for --header or `--sample-index all`. What stack-to-json wrote comes back with all its columns.",
        memory: folding::MEMORY,
        groups: &[FOLDING, SELECTION, NAMING, INPUT, GENERAL],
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
    folding::fold(context, &context.loader()?)
}

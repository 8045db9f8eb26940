//! `stack-to-pprof`.

use super::exporting::{self, OPTIONS};
use super::flags::{GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::Spec;
use crate::error::Result;
use crate::export::PPROF;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-pprof",
        summary: "write a profile for pprof",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Writes a gzipped profile.proto, which `go tool pprof` opens. Every column becomes a sample type, and
the one that --sample-index picks is the default. A single column without a name is `samples/count`;
those of a diff are `before` and `after`.

A sample type is written as an identifier, which Pyroscope demands: `cpu-clock:ppp` is
`cpu_clock_ppp`. A byte that is not UTF-8 is written as `\\xNN`. These tools read both back as they were.

Source lines and columns, addresses, mappings with their build ids, labels, the period, the duration and
what is known of the run are kept. A period that the input does not state is the mean of the samples. A
thread becomes the labels `thread`, `pid` and `tid`, for -tagfocus. In folded text, a frame spelled
`function:file:line` gets its file and line back, and root frames spelled `key=value` become labels again.

For -disasm, the program has the addresses that the linker gave it, and a library that would overlap it
lies apart, where the pprof of Go 1.19 cannot follow. perf's text has no build ids, and its addresses are
right only if the same binaries are at hand, or under --symfs.

pprof holds whole numbers, with a total of at most 2^63 - 1 in each column. Other weights need
--scale, which the file then states in its units and in a comment.

From pprof to pprof, every total stays, and each function's flat and cumulative weight. To filter
folded text on the way, fold with `--sample-index all --lines --labels`; that loses the mappings, the
addresses, the period and the units of labels. Neither way keeps:

    which calls were inlined, mangled names, and the lines where functions start
    the comments of the profile
    the order of the sample types, where the default was not the last
    separate samples with equal stacks and labels, which add up
    a `;` or a line break in a name, which become `:` and a space",
        memory: HOLDS_STACKS,
        groups: &[OPTIONS, SELECTION, NAMING, INPUT, GENERAL],
        examples: &[
            (
                "Look at a perf recording in pprof",
                "stack-to-pprof perf.data -o cpu.pb.gz && go tool pprof -top cpu.pb.gz",
            ),
            (
                "See the instructions of one function, in one thread",
                "stack-to-pprof perf.data -o cpu.pb.gz && go tool pprof -tagfocus=thread=worker -disasm=parse cpu.pb.gz",
            ),
            (
                "Filter a Go profile, keeping its sample types, lines and labels",
                "stack-collapse --sample-index all --lines --labels cpu.pb.gz | stack-grep json | stack-to-pprof -o json.pb.gz",
            ),
            (
                "Turn weights such as 0.125 into thousandths",
                "stack-to-pprof --scale 1000 run.folded -o run.pb.gz",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    exporting::convert(context, &PPROF)
}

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

Source lines and columns, modules, labels, the sampling period and what is known of the run are kept.
In folded text, a frame spelled `function:file:line` gets its file and line back, and root frames spelled
`key=value` become labels again.

pprof holds whole numbers, with a total of at most 2^63 - 1 in each column. Other weights need
--scale, which the file then states in its units and in a comment.

From pprof to pprof, every total stays, and each function's flat and cumulative weight. To filter
folded text on the way, fold with `--sample-index all --lines --labels`; that loses the modules, the
period and the units of labels. Neither way keeps:

    addresses and build ids, so pprof cannot disassemble or symbolize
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

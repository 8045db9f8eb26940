//! `stack-to-pprof`.

use super::exporting::OPTIONS;
use super::flags::{GENERAL, HOLDS_STACKS, INPUT};
use super::{Context, Status, Tool};
use crate::cli::Spec;
use crate::error::Result;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-pprof",
        summary: "write a profile for pprof",
        usage: &["[OPTIONS] [FILE...]"],
        about: "
Writes a gzipped profile.proto, which `go tool pprof` opens. Every column becomes a sample type, and
the one that --sample-index picks is the default. A single column without a name is `samples/count`;
those of a diff are `before` and `after`.

A frame spelled `function:file:line`, as `stack-collapse --lines` writes it, gets its file and line
back. Root frames spelled `key=value`, as `stack-collapse --labels` writes them, become labels again.

pprof holds whole numbers, with a total of at most 2^63 - 1 in each column. Other weights need
--scale, which the file then states in its units and in a comment.

A round trip from pprof to folded text and back keeps every total, and each function's flat and
cumulative weight. Fold with `stack-collapse --sample-index all --lines --labels` to keep every
sample type, the files and lines, and the labels; a profile that is read here directly loses the last
two. No round trip can keep:

    addresses, mappings and build ids, so pprof cannot disassemble or symbolize
    which calls were inlined, mangled names, and the lines where functions start
    the time, duration, period and comments of the profile
    the order of the sample types, where the default was not the last
    separate samples with equal stacks and labels, which add up
    the units of labels; numbers come back as text, except bytes, request and alignment
    a `;` or a line break in a name, which become `:` and a space",
        memory: HOLDS_STACKS,
        groups: &[OPTIONS, INPUT, GENERAL],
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

#[cfg(feature = "pprof")]
fn run(context: &Context) -> Result<Status> {
    use super::exporting::{self, VERBATIM};
    use crate::export::pprof;

    context.write(|output| {
        output.refuse_terminal("a pprof profile")?;
        let (profile, weights) = exporting::load(context, &pprof::LIMIT)?;
        pprof::write(&profile, &weights, context.args.has(&VERBATIM), output)
    })
}

#[cfg(not(feature = "pprof"))]
fn run(_: &Context) -> Result<Status> {
    Err(crate::error::Error::missing_feature("writing a pprof profile", "pprof"))
}

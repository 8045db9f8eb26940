//! `stack-to-callgrind`.

use super::exporting::{self, OPTIONS};
use super::flags::{GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::Spec;
use crate::error::Result;
use crate::export::CALLGRIND;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-callgrind",
        summary: "write a profile for KCachegrind",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Writes the callgrind format, which KCachegrind and callgrind_annotate open. Name the file
`callgrind.out.*`, and KCachegrind lists it. Every column becomes an event, with the one that
--sample-index picks first. With --lines, or where a frame is spelled `function:file:line`, a
function has its file and line. Weight on no frame goes to a function named `[no frame]`.

The format holds a call graph, not stacks. Each function's self cost and the cost of each call are
exact, and a recursive call counts once in a stack. Longer paths are lost, so reading the file back
only estimates them. Samples do not tell how often a call was made, so every count is 1.

Costs are whole numbers, with a total of at most 2^64 - 1 for each event. Other weights need --scale,
which the file then states.",
        memory: HOLDS_STACKS,
        groups: &[OPTIONS, SELECTION, NAMING, INPUT, GENERAL],
        examples: &[
            (
                "Browse a perf recording in KCachegrind",
                "stack-to-callgrind perf.data -o callgrind.out.app && kcachegrind callgrind.out.app",
            ),
            (
                "Annotate the source of a Go program",
                "stack-to-callgrind --lines cpu.pb.gz -o callgrind.out.cpu && callgrind_annotate callgrind.out.cpu",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    exporting::convert(context, &CALLGRIND)
}

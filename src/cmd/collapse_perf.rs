//! `stack-collapse-perf`.

use super::flags::{GENERAL, NTHREADS};
use super::folding::{self, FOLDING};
use super::inherited::{Dialect, QUIET, VERBOSE};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::cli::{Flag, Group, Spec};
use crate::error::Result;

const CONTEXT: Flag = Flag::switch("context", "The same as --lines.").inherited();

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "collapse-perf",
        summary: "fold the output of Linux perf",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Folds the text of `perf script`, printed with any fields, or a perf.data file itself, or the JSON of
`perf data convert`. It takes the place of stackcollapse-perf.pl and inferno-collapse-perf. Stacks
come out in the order first seen.

The root frame is the thread's name, with blanks as `_`. A sample weighs its period, or else 1, and
counts even if it has no frames. A frame loses its offset and any argument list; one without a symbol
takes its library's name, as in `[libc.so.6]`. Nothing else in a name changes, except that `;`
becomes `:` and Java's class names lose their leading `L`.

Of several events the first is kept, and standard error says which were left out.",
        memory: folding::MEMORY,
        groups: &[
            FOLDING,
            Group {
                title: "From stackcollapse-perf.pl and inferno",
                flags: &[NTHREADS, CONTEXT, QUIET, VERBOSE],
            },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            (
                "Fold a recording, heaviest paths first",
                "perf script | stack-collapse-perf | stack-sort --heavy",
            ),
            ("Do without perf script, and mark kernel frames", "stack-collapse-perf --kernel perf.data"),
            (
                "Count the page faults of a recording of two events",
                "stack-collapse-perf --event-filter page-faults perf.data",
            ),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let mut loader = context.loader()?;
    loader.naming.lines |= context.args.has(&CONTEXT);
    if context.dialect == Dialect::Perl {
        // To stackcollapse-perf.pl an empty --event-filter means no filter, and scripts pass one.
        loader.selection.event.take_if(|event| event.is_empty());
    }
    loader.options.perf_only = true;
    folding::fold(context, &loader)
}

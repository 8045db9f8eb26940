//! The flags that several tools share.

use crate::cli::{Flag, Group, Value};
use crate::import::FORMATS;

const FORMAT_NAMES: [&str; FORMATS.len()] = {
    let (mut names, mut index) = ([""; FORMATS.len()], 0);
    while index < names.len() {
        names[index] = FORMATS[index].name;
        index += 1;
    }
    names
};

pub const INPUT_FORMAT: Flag = Flag::new(
    "input-format",
    Value::Choice("FORMAT", &FORMAT_NAMES),
    "Read this format, whatever the input looks like.",
);
pub const COLUMNS: Flag = Flag::new(
    "columns",
    Value::Text("N"),
    "Folded lines end in N weights. With 0 they have none, and each counts 1. By default a header, an opening \
     comment or the first lines tell.",
);
pub const SAMPLE_INDEX: Flag = Flag::new(
    "sample-index",
    Value::Text("N|NAME"),
    "The column that counts, by number from 0 or by name. The default is the format's own, else the last. \
     `all` keeps every column of a profiler's file. For perf, a name may be an event's.",
);
pub const WEIGHT: Flag = Flag::new(
    "weight",
    Value::Choice("KIND", &["period", "samples"]),
    "Weigh each sample by its period (the default), or count samples.",
);
pub const LENIENT: Flag = Flag::switch(
    "lenient",
    "Skip malformed folded lines and report their count. Take what a cut-off recording holds.",
);
pub const STRICT: Flag =
    Flag::switch("strict", "Stop at a stray line in a profiler's text, instead of warning and going on.");
pub const JOBS: Flag = Flag::new(
    "jobs",
    Value::Text("N"),
    "Use N threads. The default is one for each core; the result is the same.",
)
.short('j');
/// inferno's name for it.
pub const NTHREADS: Flag = Flag::new("nthreads", Value::Text("N"), "The same as --jobs.").short('n');
pub const OUTPUT: Flag = Flag::new(
    "output",
    Value::File("FILE"),
    "Write to FILE. It is replaced only when the run succeeds, so it may be an input.",
)
.short('o');
pub const HELP: Flag = Flag::switch("help", "Print this help.").short('h');
pub const VERSION: Flag = Flag::switch("version", "Print the version.").short('V');

pub const COLOR: Flag = Flag::new(
    "color",
    Value::Optional("WHEN", &["auto", "always", "never"]),
    "When to use colour: always, never, or auto (the default), which means on a terminal unless NO_COLOR is set.",
);
pub const LINE_BUFFERED: Flag =
    Flag::switch("line-buffered", "Pass each line on as it arrives, as is done on a terminal.");

pub const INPUT: Group =
    Group { title: "Input", flags: &[INPUT_FORMAT, COLUMNS, SAMPLE_INDEX, WEIGHT, LENIENT, STRICT, JOBS] };
pub const GENERAL: Group = Group { title: "General", flags: &[OUTPUT, HELP, VERSION] };

/// The `memory` of a tool that holds a profile.
pub const HOLDS_STACKS: &str = "Grows with the number of distinct stacks and names, not with the size of the input. pprof, .cpuprofile, \
    speedscope and the JSON tree and columns are held whole, up to 1 GiB unpacked.";

/// The `memory` of a line-by-line filter.
pub const STREAMS: &str = "Constant for folded text: a few blocks for each thread. Any other format is folded \
    first, in memory that grows with its distinct stacks and names.";

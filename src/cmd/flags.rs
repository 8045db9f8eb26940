//! The flags that several tools share.

use std::time::Duration;

use crate::cli::{Flag, Group, Value};
use crate::model::Weight;

pub const JOBS: Flag = Flag::new(
    "jobs",
    Value::Text("N"),
    "Use N threads. The default is one for each core; the result is the same.",
)
.short('j')
.shared();
/// inferno's name for [`JOBS`].
pub const NTHREADS: Flag =
    Flag::new("nthreads", Value::Text("N"), "The same as --jobs.").short('n').inherited();
pub const OUTPUT: Flag = Flag::new(
    "output",
    Value::File("FILE"),
    "Write to FILE. It is replaced only when the run succeeds, so it may be an input. A name that ends in .gz, .zst or .xz compresses.",
)
.short('o');
pub const HELP: Flag =
    Flag::switch("help", "Print a summary with -h, or all the help with --help.").short('h');
pub const VERSION: Flag = Flag::switch("version", "Print the version.").short('V');

pub const COLOR: Flag = Flag::new(
    "color",
    Value::Optional("WHEN", &["auto", "always", "never"]),
    "When to use colour: always, never, or auto (the default), which means on a terminal unless NO_COLOR is set.",
);
pub const LINE_BUFFERED: Flag =
    Flag::switch("line-buffered", "Pass each line on as it arrives, as is done on a terminal.");

pub const SOURCE: Flag = Flag::new(
    "source",
    Value::Dir("DIR"),
    "Show the hot lines in their source files. A file is found by the end of its recorded path, and nothing \
     outside DIR is shown but the sources in the maps of --source-maps. A file that is newer than the recording or \
     its binary gets a warning.",
);
pub const BASE: Flag =
    Flag::new("base", Value::File("BEFORE"), "Show how the input differs from the profile BEFORE.");

pub const GENERAL: Group = Group { title: "General", flags: &[OUTPUT, HELP, VERSION] };

/// The `memory` of a tool that holds a profile.
pub const HOLDS_STACKS: &str = "Grows with the number of distinct stacks and names, not with the size of the input. \
    `stackutils --formats` tells which formats are held whole, up to 1 GiB unpacked.";

/// The `memory` of a line-by-line filter.
pub const STREAMS: &str = "Constant for folded text: a few blocks for each thread. Any other format is folded \
    first, in memory that grows with its distinct stacks and names.";

/// Reads `200ms`, `0.5s`, `1m` or a bare number of seconds, exactly to the nanosecond.
pub fn parse_duration(text: &str) -> Option<Duration> {
    const SECOND: u64 = 1_000_000_000;
    const UNITS: [(&str, u64); 8] = [
        ("ns", 1),
        ("us", 1_000),
        ("µs", 1_000),
        ("ms", 1_000_000),
        ("s", SECOND),
        ("m", 60 * SECOND),
        ("h", 3600 * SECOND),
        ("", SECOND),
    ];
    let (number, unit) = UNITS.iter().find_map(|&(symbol, unit)| Some((text.strip_suffix(symbol)?, unit)))?;
    let nanoseconds = number.parse::<Weight>().ok()?.times(unit.into()).ok()?;
    nanoseconds.rounded().to_u64().map(Duration::from_nanos)
}

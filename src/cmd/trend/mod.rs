//! `stack-trend`.

mod read;
mod report;

use self::read::{EVERY, SeriesInput};
use self::report::TrendReport;
use super::flags::GENERAL;
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, FORMAT, WIDTH};
use super::verdicts::{self, ABSOLUTE, ALPHA, GATE, IGNORE, MIN_CHANGE, NOISE};
use super::{Context, Status, Tool};
use crate::analysis::compare::Settings;
use crate::analysis::trend::{self, Reread};
use crate::cli::{Flag, Group, Spec};
use crate::error::Result;

const VERDICTS: &[Flag] = &[
    Flag {
        help: "Exit with 1 if a rise still holds at the end, and with 3 if the last profiles cannot tell.",
        ..GATE
    },
    Flag {
        help: "The profiles are of fixed work: also look at them unscaled, and list a change of the total that no \
               function explains.",
        ..ABSOLUTE
    },
    IGNORE,
    ALPHA,
    Flag {
        help: "The least change that counts, in percent of the total. The default is 0.5, and 2.5 for a spike.",
        ..MIN_CHANGE
    },
    Flag { help: "How much a cost varies between profiles, until they show it. The default is 7.", ..NOISE },
];

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "trend",
        summary: "tell what stepped, drifted or spiked, and since when",
        usage: &["[OPTIONS] FILE...", "[OPTIONS] --every TIME [FILE]"],
        ends_flags_at_operand: false,
        about: "
Reads profiles in the order given, one for each commit or minute, and lists the changes, the costliest
first. A `step` is a jump that lasts, a `drift` a gradual change, and a `spike` a short rise that went
away. Each has the profile in which it began, and the function's cost in a typical profile before and
after. With --every, one recording is cut into such a series.

Causes are named as by stack-compare: the leaf that got slower or the new caller, and not the functions
around it. Profiles are scaled by the ratio of the typical function, so a slower machine or a longer
run changes nothing, and neither does a rename or an inlining. Bytes are never scaled, so a leak is a
drift. The intervals of one recording are also looked at unscaled.

JSON has the list as `changes`. TSV has the whole series: a row for each profile, with its total, its
scale, and each function's self weight as it was read.",
        memory: "Grows with the number of functions times the number of profiles. The few profiles around a change \
            are read twice, so one that comes through a pipe is held whole.",
        groups: &[
            Group { title: "Series", flags: &[EVERY] },
            Group { title: "Verdicts", flags: VERDICTS },
            Group { title: "Output", flags: &[BY, FORMAT, WIDTH] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("See what changed in a folder of nightly profiles", "stack-trend nightly/*.folded"),
            ("Find what ran during a stall", "stack-trend --every 100ms perf.data"),
            ("Fail a build while a rise holds", "stack-trend --gate --format markdown history/*.pb.gz"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let given = verdicts::settings(context)?;
    // The intervals of a recording are equally long, and run the same code.
    let is_cut = context.args.has(&EVERY);
    let settings = Settings { absolute: given.absolute || is_cut, is_one_build: is_cut, ..given.clone() };
    let (profiles, series) = SeriesInput::read(context)?;
    let reread: &Reread = &|points, take| profiles.reread(points, take);
    let trend = trend::trend(&series, reread, &settings, given.absolute)?;
    let outcome = trend::outcome(&trend, &series, reread, &settings)?;
    let style = tables::style(context);
    let report = TrendReport { series: &series, trend: &trend, labels: &profiles.labels, outcome, style };
    verdicts::status(context, tables::write(context, |output| report.write(output)), outcome)
}

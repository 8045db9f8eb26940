//! The folding run, which `stack-collapse` and `stack-collapse-perf` share.

use super::{Context, Status};
use crate::cli::{Flag, Group};
use crate::collect::{Timeline, Wanted};
use crate::error::Result;
use crate::export::{FOLDED, with_distinct_names, write_baseline};
use crate::folded;
use crate::load::Loader;
use crate::model::{Facts, Merge};

const TIMELINE: Flag = Flag::switch(
    "timeline",
    "Stream samples in time order, merging only equal neighbours. This is the input for a flame chart.",
);
pub const HEADER: Flag = Flag::switch(
    "header",
    "Open with a line such as `cpu/nanoseconds`, which tells the next tool of a pipe what the weights are. It \
     also keeps what stack-compare needs of a baseline: how they were sampled, and the source of \
     functions that have no name of their own.",
);
const SORTED: Flag = Flag::switch(
    "sorted",
    "Write the stacks in bytewise order, not in the order first seen. --timeline overrides it.",
);
pub const FOLDING: Group = Group { title: "Folding", flags: &[TIMELINE, HEADER, SORTED] };

pub const MEMORY: &str = "Grows with the number of distinct stacks and names, not with the size of the input. \
    With --timeline, only the names are held. `stackutils --formats` tells which formats are held whole.";

pub fn fold(context: &Context, loader: &Loader) -> Result<Status> {
    let files = context.files()?;
    let wanted = Wanted { header: context.args.has(&HEADER), ..FOLDED.wanted };
    if !context.args.has(&TIMELINE) {
        let wanted = Wanted { counts: wanted.header, facts_if_stored: Facts::SOURCE, ..wanted };
        let profile = match &files[..] {
            [file] if wanted.header => {
                with_distinct_names(&loader.load_alone(loader.open(file)?, wanted)?.profile)?
            }
            _ => loader.load(&files, wanted)?,
        };
        let mut rows = Vec::from_iter(profile.rows());
        if context.args.has(&SORTED) {
            rows.sort_by_cached_key(|&row| {
                let mut stack = Vec::new();
                folded::push_stack(&profile, row, &mut stack);
                stack
            });
        }
        if wanted.header {
            let has_all_columns = loader.selection.every_measure;
            return context.write(|out| write_baseline(profile, rows, has_all_columns, loader.pace, out));
        }
        return context.write_folded(&profile, rows);
    }
    let output = context.output()?;
    output.refuse_as_input(&files)?;
    let collector = loader.collector(Wanted { merge: Merge::Neighbours, ..wanted }, Timeline::new(output));
    let (last_rows, timeline) = loader.collect((&files).into(), collector)?;
    timeline.finish(&last_rows).map(|()| Status::Success)
}

//! `stack-tree`.

use super::flags::{GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::tables::{self, BY, WIDTH};
use super::{Context, Status, Tool};
use crate::analysis::grouping::Grouping;
use crate::analysis::outline::{self, OutlineEntry, OutlineLabel, Relation, RelationKind};
use crate::analysis::pattern;
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::Wanted;
use crate::error::{Error, Result};
use crate::export::table::{Cell, Style, Table};
use crate::model::Profile;
use crate::sys::text;

/// As a fraction of 1.
const DEFAULT_MIN_SHARE: f64 = 0.005;

const MIN_SHARE: Flag = Flag::new(
    "min-share",
    Value::Text("PERCENT"),
    "Sum the siblings that are each below this share in one row. The default is 0.5. With --around, leave such \
     rows out; there the default is 0.",
);
const MAX_DEPTH: Flag = Flag::new("max-depth", Value::Text("N"), "Show the first N levels.");
const INVERT: Flag = Flag::switch("invert", "Start from the leaves, and show their callers below them.");
const AROUND: Flag = Flag::new(
    "around",
    Value::Text("PATTERN"),
    "Instead of the tree, show each matching frame between its direct callers and callees.",
);

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "tree",
        summary: "show the call tree as text",
        usage: &["[OPTIONS] [FILE...]", "[OPTIONS] --around PATTERN [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Prints the call tree, heaviest first. `total` is the share of all weight that passes through a node,
and `self` the share that ends there. Indentation stops growing after 17 levels, and the level then
shows as a number, as in `[18]`. With `--by file` or `--by module`, calls within one are no steps.

Where weights are negative, as in a delta of heap profiles, `[grew]` and `[freed]` each have a tree, and a
share is of the summed magnitudes.

With `--around`, each row counts a stack once, however often the call recurs in it. A frame that calls
itself has a row `recursion`, and is not among its own callers or callees. The exit status is 1 if no
frame matches.",
        memory: HOLDS_STACKS,
        groups: &[
            Group { title: "Options", flags: &[MIN_SHARE, MAX_DEPTH, INVERT, AROUND, BY, WIDTH] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("See the paths that take 5% or more", "stack-tree --min-share 5 perf.data"),
            ("See who calls the hot leaves", "stack-tree --invert --max-depth 3 run.folded"),
            ("See the callers and callees of one function", "stack-tree --around '^malloc$' run.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let min_share = tables::percentage(context, &MIN_SHARE, 100.0)?;
    match args.value(&AROUND) {
        None => tree(context, min_share.unwrap_or(DEFAULT_MIN_SHARE)),
        Some(_) if args.has(&INVERT) || args.has(&MAX_DEPTH) => {
            Err(Error::new("--around shows one level each way, so it excludes --invert and --max-depth"))
        }
        Some(pattern) => around(context, pattern.as_encoded_bytes(), min_share.unwrap_or(0.0)),
    }
}

fn load(context: &Context) -> Result<Profile> {
    let grouping = tables::grouping(context).unwrap_or(Grouping::Frame);
    let loader = context.loader()?;
    let wanted = Wanted { counts: false, ..tables::wanted_for(&loader, grouping) };
    let profile = loader.load(&context.files()?, wanted)?;
    if matches!(grouping, Grouping::Frame | Grouping::Thread) {
        Ok(profile)
    } else {
        grouping.regrouped(&profile)
    }
}

/// The heading over the weights.
fn weight_title(profile: &Profile) -> String {
    let name = profile.measure().name;
    text::printable(if name.is_empty() { "weight" } else { name }.as_bytes()).into_owned()
}

fn tree(context: &Context, min_share: f64) -> Result<Status> {
    let max_depth = context.args.parsed(&MAX_DEPTH, "a whole number above 0")?;
    let max_depth = max_depth.unwrap_or(std::num::NonZeroUsize::MAX).get();
    let profile = load(context)?;
    let (profile, entries) = outline::outline(profile, min_share, max_depth, context.args.has(&INVERT))?;
    let whole = profile.magnitude(profile.columns().chosen);
    let name = |entry: &OutlineEntry| match entry.label {
        OutlineLabel::Frame(frame) => profile.catalog.name(frame).into(),
        OutlineLabel::NoFrame => b"(no frame)".into(),
        OutlineLabel::Rest(count) => format!("({count} more)").into_bytes().into(),
    };
    let title = weight_title(&profile);
    tables::write(context, |output| {
        Table::new(&entries)
            .column("total", |entry| Cell::Share(entry.total.share_of(whole)))
            .column("self", |entry| Cell::Share(entry.own.share_of(whole)))
            .spare_column(&title, |entry| Cell::Amount(entry.total, profile.measure()))
            .spare_column("", |entry| Cell::Bar(entry.total.magnitude().share_of(whole)))
            .column("frame", |entry| Cell::Nested(entry.depth, name(entry)))
            .write(output, Style::Text, &[])
    })
}

fn around(context: &Context, pattern: &[u8], min_share: f64) -> Result<Status> {
    let pattern = pattern::compile(pattern)?;
    let profile = load(context)?;
    let whole = profile.magnitude(profile.columns().chosen);
    let mut relations = outline::relations(&profile, profile.columns().chosen, |name| pattern.is_match(name));
    if relations.is_empty() {
        context.report.note("no frame matches the pattern");
        return context.write(|_| Ok(())).map(|_| Status::Negative);
    }
    relations.retain(|relation| outline::reaches(relation.weight, whole, min_share));
    let blocks = relations.chunk_by(|a, b| a.subject == b.subject);
    let rows: Vec<Option<&Relation>> =
        blocks.flat_map(|block| [None].into_iter().chain(block.iter().map(Some))).skip(1).collect();
    let name = |relation: &Relation| match relation.role {
        RelationKind::Own | RelationKind::Recursion => Cell::Empty,
        role => Cell::Nested(
            usize::from(role != RelationKind::Total),
            profile.catalog.name(relation.other).into(),
        ),
    };
    let title = weight_title(&profile);
    tables::write(context, |output| {
        Table::new(&rows)
            .column("share", |row| row.map_or(Cell::Empty, |row| Cell::Share(row.weight.share_of(whole))))
            .column(&title, |row| row.map_or(Cell::Empty, |row| Cell::Amount(row.weight, profile.measure())))
            .column("role", |row| row.map_or(Cell::Empty, |row| Cell::word(row.role.name())))
            .column("frame", |row| row.map_or(Cell::Empty, name))
            .write(output, Style::Text, &[])
    })
}

//! `stack-sort`.

use super::flags::{GENERAL, HOLDS_STACKS};
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::analysis::order;
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::Wanted;
use crate::error::Result;
use crate::model::tree::Order;

const TIME: Flag = Flag::switch("time", "Order siblings by first appearance. This is the default.");
const HEAVY: Flag = Flag::switch("heavy", "Order siblings by the weight of their subtrees, heaviest first.");
const ALNUM: Flag =
    Flag::switch("alnum", "Order siblings by name, bytewise, with a frame's own weight first.");
const SEEN: Flag = Flag::switch("seen", "Order whole lines by first appearance, ignoring the tree.");
const BY_WEIGHT: Flag = Flag::switch("by-weight", "Put the heaviest line first, ignoring the tree.");
const TIES: Flag = Flag::new(
    "ties",
    Value::Choice("ORDER", &["time", "name"]),
    "Break ties of weight by time of first appearance (the default) or by name. By name, the result does not \
     depend on the order of the input.",
);
const REVERSE: Flag = Flag::switch("reverse", "Print the lines in the opposite order.").short('r');

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "sort",
        summary: "merge equal stacks and order the call tree",
        usage: &["[OPTIONS] [FILE...]"],
        ends_flags_at_operand: false,
        about: "
Adds up equal stacks and orders them as a call tree, so that stacks with a common prefix stay
together. A frame's own weight is one more sibling among its children.

    input     --time    --heavy   --alnum
    a;b 1     a;b 1     a;d 3     a 2
    c 5       a;d 3     a 2       a;b 1
    a;d 3     a 2       a;b 1     a;d 3
    a 2       c 5       c 5       c 5

Every column of weights is carried through, and the chosen one decides the order.",
        memory: HOLDS_STACKS,
        groups: &[
            Group { title: "Order", flags: &[TIME, HEAVY, ALNUM, SEEN, BY_WEIGHT, TIES, REVERSE] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            ("Read a profile from its heaviest path down", "stack-sort --heavy run.folded | less -S"),
            ("Show the ten heaviest stacks", "stack-sort --by-weight run.folded | head"),
            ("Give a file one fixed order, in place", "stack-sort --alnum run.folded -o run.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let args = &context.args;
    let mut profile = context.loader()?.load(&context.files()?, Wanted::CARRIED)?;
    profile.finish_adding();
    let by_name = args.choice(&TIES) == Some("name");
    let pace = context.pace()?;
    let by_tree = |order| order::by_tree(&profile, order, pace);
    let mut rows = match args.last_of(&[&TIME, &HEAVY, &ALNUM, &SEEN, &BY_WEIGHT]) {
        Some("seen") => profile.rows().collect(),
        Some("by-weight") => order::by_weight(&profile, by_name, pace)?,
        Some("heavy") => by_tree(if by_name { Order::HeavyByName } else { Order::Heavy })?,
        Some("alnum") => by_tree(Order::Alnum)?,
        _ => by_tree(Order::Time)?,
    };
    if args.has(&REVERSE) {
        rows.reverse();
    }
    context.write_folded(&profile, rows)
}

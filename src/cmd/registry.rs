//! The table of tools.

use super::{
    Tool, bench, collapse, collapse_perf, compare, diff, edit, flame, formats, grep, merge, pause, record,
    sort, to_callgrind, to_json, to_pprof, top, tree, trend, view,
};
use crate::cli::{Listing, Spec};

pub const TOOLS: &[&Tool] = &[
    &collapse::TOOL,
    &collapse_perf::TOOL,
    &record::TOOL,
    &pause::TOOL,
    &sort::TOOL,
    &grep::TOOL,
    &edit::TOOL,
    &merge::TOOL,
    &diff::TOOL,
    &top::TOOL,
    &tree::TOOL,
    &bench::TOOL,
    &compare::TOOL,
    &trend::TOOL,
    &flame::TOOL,
    &view::TOOL,
    &to_json::TOOL,
    &to_pprof::TOOL,
    &to_callgrind::TOOL,
];

pub fn specs() -> Vec<&'static Spec> {
    TOOLS.iter().map(|tool| &tool.spec).collect()
}

/// What a command's help and man page list after its description: the tools, or the formats.
pub fn listing(spec: &Spec) -> Option<Listing> {
    if spec.is_multicall() {
        let entries = specs().iter().map(|tool| (tool.command(), tool.summary)).collect();
        return Some(Listing { title: "Tools", entries });
    }
    if spec.name == record::TOOL.spec.name {
        return Some(formats::file_name_listing());
    }
    (spec.name == collapse::TOOL.spec.name).then(formats::listing)
}

#[cfg(test)]
mod tests {
    use std::collections::{HashMap, HashSet};

    use super::specs;

    #[test]
    fn flags_are_unique_within_a_tool_and_have_sentences() {
        for spec in specs() {
            let mut names = HashSet::new();
            for flag in spec.flags() {
                assert!(names.insert(flag.long.to_owned()), "{} has --{} twice", spec.name, flag.long);
                assert!(flag.short.is_none_or(|short| names.insert(short.to_string())), "--{}", flag.long);
                assert!(flag.help.ends_with('.'), "the help of --{} is no sentence", flag.long);
            }
            assert!(!spec.examples.is_empty(), "{} has no example", spec.name);
        }
    }

    #[test]
    fn a_long_flag_takes_the_same_kind_of_value_everywhere() {
        let mut first_use = HashMap::new();
        for spec in specs() {
            // A width is pixels or columns, a tool that attaches takes one process, and frames or files are kept.
            for flag in spec.flags().filter(|flag| !["width", "process", "keep"].contains(&flag.long)) {
                let value = flag.placeholder();
                let (tool, expected) = first_use.entry(flag.long).or_insert((spec.name, value.clone()));
                assert_eq!(&value, expected, "--{} in {} and in {tool}", flag.long, spec.name);
            }
        }
    }
}

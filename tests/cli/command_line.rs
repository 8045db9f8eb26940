//! Dispatch, help, and mistakes on the command line.

use crate::support::{run, tool};

pub fn tools() -> Vec<String> {
    tool("--list").run().ok().lines().map(str::to_owned).collect()
}

#[test]
fn a_tool_is_named_with_or_without_its_prefix() {
    assert_eq!(run("sort", "a 1\n").ok(), "a 1\n");
    assert_eq!(run("stack-sort", "a 1\n").ok(), "a 1\n");
}

#[test]
fn every_listed_tool_has_help_and_a_version() {
    let overview = tool("--help").run().ok();
    assert_eq!(tool("help help").run().ok(), overview);
    assert!(tools().contains(&"stack-collapse-perf".to_owned()));
    for name in tools() {
        assert!(overview.contains(&name));
        let help = tool(&format!("{name} --help")).run().ok();
        assert!(help.starts_with(&name) && help.contains("Examples:"), "{help}");
        assert_eq!(tool(&format!("help {name}")).run().ok(), help);
        assert!(
            tool(&format!("{name} --version")).run().ok().ends_with(concat!(env!("CARGO_PKG_VERSION"), "\n"))
        );
    }
}

#[test]
fn mistakes_get_the_nearest_name() {
    tool("srot").run().fails(&["unknown tool", "stackutils sort"]);
    tool("sort --haevy").run().fails(&["stack-sort: unknown option --haevy", "--heavy"]);
    tool("to-json --format tre").run().fails(&["did you mean tree?"]);
    tool("sort -z").run().fails(&["unknown option -z", "--help"]);
    tool("sort -j many").run().fails(&["--jobs takes a whole number"]);
    tool("sort -o").run().fails(&["--output needs its value"]);
    tool("").run().fails(&["usage"]);
}

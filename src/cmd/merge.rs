//! `stack-merge`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "merge",
        summary: "add profiles up, or put them side by side",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-merge --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

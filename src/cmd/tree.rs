//! `stack-tree`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "tree",
        summary: "show the call tree as text",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-tree --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

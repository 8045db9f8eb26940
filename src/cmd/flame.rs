//! `stack-flame`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "flame",
        summary: "draw a flame graph",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-flame --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

//! `stack-to-callgrind`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "to-callgrind",
        summary: "write a profile for KCachegrind",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-to-callgrind --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

//! `stack-compare`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "compare",
        summary: "tell which functions changed, and whether by more than noise",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-compare --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

//! `stack-pause`.

use super::Tool;
use super::flags::GENERAL;
use crate::cli::Spec;
use crate::error::Error;

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "pause",
        summary: "sample a live process by pausing it at random",
        usage: &["[OPTIONS]"],
        about: "Not built yet.",
        memory: "None.",
        groups: &[GENERAL],
        examples: &[("Get help", "stack-pause --help")],
    },
    run: |_| Err(Error::new("not built yet")),
};

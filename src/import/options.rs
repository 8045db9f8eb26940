//! What the user can say about how input is read.

use std::path::PathBuf;

use regex::bytes::Regex;

use super::{Format, dumps, json, pprof};
use crate::error::{Error, Result};
use crate::model::Choice;

#[derive(Clone, Default)]
pub struct Options {
    /// `--input-format`.
    pub format: Option<&'static Format>,
    /// Refuse formats other than perf's own.
    pub perf_only: bool,
    /// `--columns`.
    pub columns: Option<usize>,
    pub choice: Choice,
    /// Skip malformed folded lines, and take what a cut-off recording holds.
    pub lenient: bool,
    /// Stop at a line of a profiler's text that is not understood.
    pub strict: bool,
    /// Spell frames `function:file:line`.
    pub lines: bool,
    /// The pprof labels to put in as root frames; an empty list means all.
    pub labels: Option<Vec<String>>,
    /// Keep only samples whose label of this key matches.
    pub label_filters: Vec<(String, Regex)>,
    /// Keep only threads whose name matches.
    pub thread: Option<Regex>,
    /// Keep only Java threads in one of these states, if any is given.
    pub states: Vec<String>,
    pub perf: PerfOptions,
}

#[derive(Clone, Default)]
#[cfg_attr(not(feature = "perf-data"), expect(dead_code, reason = "only that reader asks for symbols"))]
pub struct PerfOptions {
    pub pid: bool,
    pub tid: bool,
    pub no_comm: bool,
    pub mark_kernel: bool,
    pub mark_jit: bool,
    pub mark_inlined: bool,
    pub addresses: bool,
    pub event_filter: Option<String>,
    pub all_events: bool,
    pub skip_after: Vec<Vec<u8>>,
    pub reader: PerfReader,
    pub symfs: Option<PathBuf>,
    pub kallsyms: Option<PathBuf>,
}

/// Who decodes a perf.data file.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum PerfReader {
    #[default]
    Auto,
    Direct,
    Perf,
}

impl Options {
    /// Refuses a filter that the format has nothing to apply to, since it would keep everything in silence.
    pub fn check_filters(&self, format: &Format) -> Result<()> {
        let is = |formats: &[Format]| formats.iter().any(|one| one.name == format.name);
        let is_dump = is(&[dumps::GDB, dumps::EU_STACK, dumps::JSTACK]);
        let filters = [
            ("thread", self.thread.is_some(), is_dump || is(&[json::SPEEDSCOPE])),
            ("state", !self.states.is_empty(), is_dump),
            ("label-filter", !self.label_filters.is_empty(), is(&[pprof::FORMAT])),
            ("event-filter", self.perf.event_filter.is_some(), format.is_perf()),
            ("skip-after", !self.perf.skip_after.is_empty(), format.is_perf()),
        ];
        match filters.into_iter().find(|&(_, given, applies)| given && !applies) {
            Some((flag, ..)) => Err(Error::new(format!("--{flag} does not apply to {}", format.title))
                .hint("filter the folded stacks with stack-grep; its --root matches a thread's name")),
            None => Ok(()),
        }
    }
}

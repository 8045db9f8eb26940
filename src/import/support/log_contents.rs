//! How the formats that may stand in a log are found there.

use super::dump::DumpDialect;
use super::log_lines::LogLines;
use crate::import::format::Format;

/// How a format's dumps are found in a log.
pub struct DumpKind {
    /// Whether a line, without its indent, may be the first of a dump. It is asked of every line, so it is quick.
    pub opens: fn(&[u8]) -> bool,
    /// The format's `claims`, which is then shown the few lines from there on.
    pub claims: fn(&[u8]) -> bool,
    pub dialect: fn() -> Box<dyn DumpDialect>,
}

/// All that a log is searched for.
pub struct LogContents {
    pub dumps: &'static [DumpKind],
    pub perf_text: &'static Format,
    /// Whether a line is surely the first of a sample in perf's text, or of its comments.
    pub opens_perf_text: fn(&[u8]) -> bool,
}

impl LogContents {
    /// The place in `dumps` of the dump that a line may open.
    pub fn dump_opened_by(&self, line: &[u8]) -> Option<usize> {
        let text = line.trim_ascii_start();
        self.dumps.iter().position(|kind| (kind.opens)(text))
    }

    /// Whether one of them seems to start in some line of `text`.
    pub fn start_in(&self, text: &[u8]) -> bool {
        LogLines::any_text(text, |line, _| self.start_with(line))
    }

    /// Like [`LogContents::start_in`], for the lines that have a prefix.
    pub fn start_behind_prefix(&self, text: &[u8]) -> bool {
        LogLines::any_text(text, |line, is_prefixed| is_prefixed && self.start_with(line))
    }

    fn start_with(&self, line: &[u8]) -> bool {
        self.dump_opened_by(line).is_some() || (self.opens_perf_text)(line)
    }
}

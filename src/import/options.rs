//! What the user can say about how input is read. Which samples count, and how frames are named, is no concern
//! of an importer's.

use std::path::PathBuf;

use crate::io::{Input, Tolerance};
use crate::model::Nanoseconds;
use crate::symbols::SymbolCache;

#[derive(Clone, Default)]
#[cfg_attr(not(feature = "perf-data"), expect(dead_code, reason = "only that reader asks for symbols"))]
pub struct Options {
    /// Refuse formats other than perf's own.
    pub perf_only: bool,
    /// How many weights end a folded line.
    pub columns: Option<usize>,
    /// Skip malformed folded lines, and take what a cut-off recording holds.
    pub lenient: bool,
    /// Stop at a line of a profiler's text that is not understood.
    pub strict: bool,
    pub reader: PerfReader,
    /// Whether to look up inlined frames when naming addresses; `None` leaves it to the format.
    pub inline: Option<bool>,
    /// The folder under which to look for the binaries that a recording names.
    pub symfs: Option<PathBuf>,
    pub kallsyms: Option<PathBuf>,
    /// When a dump of threads was taken, which its text does not say.
    pub time_of_dump: Option<Nanoseconds>,
    /// Shared by all the inputs that are read with these options, or with clones of them.
    pub symbols: SymbolCache,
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
    /// What these options make of the flaws in `input`.
    pub fn tolerance(&self, input: &Input) -> Tolerance {
        Tolerance::new(input, self.strict, self.lenient)
    }
}

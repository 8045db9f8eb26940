//! What the tools would say on standard error, as a value.

use std::fmt;

use crate::io::Report;

/// Something about an input that did not stop its reading, such as a line that was skipped. It displays as one
/// line of printable text, whose wording may change.
///
/// ```
/// let profile = stackutils::Import::new().lenient(true).read(&b"main 1\nmain\n"[..])?;
/// assert!(profile.warnings()[1].to_string().ends_with("skipped 1 line"));
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning(String);

impl Warning {
    /// Takes the notes of a report that [`Report::keeping`] made.
    pub(super) fn all_in(report: &Report) -> Vec<Self> {
        report.take_notes().into_iter().map(Self).collect()
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

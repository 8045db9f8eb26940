//! One part of a file: its header, and whether its costs are all there.

use crate::error::{Error, Result};
use crate::sys::text;

/// Who wrote the file, which tells how its names are spelled and how it must end.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Creator {
    /// As in cachegrind's files, and those of old versions.
    #[default]
    Unstated,
    Callgrind,
    Ourselves,
    Other,
}

impl Creator {
    pub fn named(name: &[u8]) -> Self {
        match name {
            _ if name.starts_with(b"callgrind-") || name == b"callgrind" => Self::Callgrind,
            _ if name == env!("CARGO_PKG_NAME").as_bytes() => Self::Ourselves,
            _ => Self::Other,
        }
    }

    pub fn may_be_valgrind(self) -> bool {
        matches!(self, Self::Unstated | Self::Callgrind)
    }
}

#[derive(Default)]
pub struct Part {
    /// The part's events in the order of its cost lines; none before its `events:` line.
    pub events: Vec<CostEvent>,
    pub positions: Positions,
    pub has_body: bool,
    /// Whether the part has `cmd:` or `desc:`, which cachegrind writes.
    pub has_description: bool,
    /// Whether the part has calls, or a header line that cachegrind does not write.
    pub is_beyond_cachegrind: bool,
    pub summary: Option<Vec<i128>>,
    pub summary_follows_body: bool,
    pub totals: Option<Vec<i128>>,
}

#[derive(Clone)]
pub struct CostEvent {
    pub name: Vec<u8>,
    /// Its index in the graph's `costs`; `None` if the sink does not keep its column.
    pub kept: Option<usize>,
    /// The sum of the part's costs so far, without those of calls.
    pub sum: i128,
}

/// What opens each cost line.
#[derive(Clone, Copy)]
pub struct Positions {
    pub count: usize,
    /// Which of the positions is the source line.
    pub line: Option<usize>,
}

impl Default for Positions {
    fn default() -> Self {
        Self { count: 1, line: Some(0) }
    }
}

impl Part {
    pub fn is_cachegrind(&self, creator: Creator) -> bool {
        creator == Creator::Unstated && self.has_description && !self.is_beyond_cachegrind
    }

    /// Checks the costs against what the part says they add up to.
    pub fn check(&self, creator: Creator) -> Result<()> {
        let is_cachegrind = self.is_cachegrind(creator);
        let format = if is_cachegrind { "cachegrind" } else { "callgrind" };
        let cut_off =
            |why: String| Err(Error::new(format!("the {format} profile is cut off or damaged: {why}")));
        let (key, stated) = match (&self.totals, &self.summary) {
            _ if self.events.is_empty() => return cut_off("it has no `events:` line".into()),
            (Some(totals), _) => ("totals", totals),
            _ if matches!(creator, Creator::Callgrind | Creator::Ourselves) => {
                return cut_off("its closing `totals:` line is missing".into());
            }
            (_, None) if is_cachegrind => return cut_off("its closing `summary:` line is missing".into()),
            (_, None) => return Ok(()),
            (_, Some(summary)) if self.summary_follows_body && is_cachegrind => ("summary", summary),
            // Any other summary may be larger than the costs. Xdebug's is the time of the whole run.
            (_, Some(_)) => return Ok(()),
        };
        self.first_difference(key, stated, |sum, stated| sum != stated).map_or(Ok(()), cut_off)
    }

    /// A warning, if the costs fall well short of a summary in the header and no `totals:` shows them to be whole.
    pub fn shortfall(&self) -> Option<String> {
        let summary =
            self.summary.as_ref().filter(|_| self.totals.is_none() && !self.summary_follows_body)?;
        let difference =
            self.first_difference("summary", summary, |sum, stated| sum < stated - stated / 100)?;
        Some(format!("the callgrind profile covers only part of the run, or is cut off: {difference}"))
    }

    /// Describes the first event whose sum `differs` from what the line `key` has `stated`.
    fn first_difference(
        &self,
        key: &str,
        stated: &[i128],
        differs: fn(i128, i128) -> bool,
    ) -> Option<String> {
        let mut pairs = self.events.iter().zip(stated.iter().copied().chain(std::iter::repeat(0)));
        let (CostEvent { name, sum, .. }, stated) =
            pairs.find(|(event, stated)| differs(event.sum, *stated))?;
        Some(format!("its costs for {} add up to {sum}, but `{key}:` says {stated}", text::excerpt(name)))
    }
}

/// A decimal or hexadecimal number, with any sign. Cachegrind may write 0 as a dot.
#[inline]
pub fn number(word: &[u8]) -> Option<i128> {
    let size = |digits: &[u8]| match digits {
        [b'0', b'x', hex @ ..] => text::number(hex, 16).map(i128::from),
        _ => text::number(digits, 10).map(i128::from),
    };
    match word {
        b"." => Some(0),
        [b'-', digits @ ..] => size(digits).map(|size| -size),
        [b'+', digits @ ..] | digits => size(digits),
    }
}

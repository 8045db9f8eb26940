//! Joins samples to user frames that come later, as `perf script --no-merge-callchains` prints them.

use std::collections::{BTreeMap, BTreeSet};

use super::record::{Cookie, SampleFields};
use crate::model::FrameId;
use crate::sys::hash::HashMap;

/// How many complete samples may queue behind one that waits. A thread can sleep in the kernel until the
/// recording ends, so beyond this they overtake it.
const MAX_QUEUED: usize = 1 << 16;

/// A sample with the sink's ids.
pub struct HeldSample {
    /// In the whole input.
    pub line: u64,

    pub fields: SampleFields,
    /// Root first.
    pub stack: Vec<FrameId>,
}

/// The samples that wait for their user frames, and those behind them, which keep their order.
#[derive(Default)]
pub struct DeferredSamples {
    waiting: HashMap<Cookie, Vec<HeldSample>>,
    waiting_lines: BTreeSet<u64>,
    /// By line.
    complete: BTreeMap<u64, HeldSample>,
}

impl DeferredSamples {
    /// Whether a complete sample has to queue.
    #[inline]
    pub fn is_waiting(&self) -> bool {
        !self.waiting_lines.is_empty()
    }

    /// Takes a sample, which waits for its user frames if it has a cookie.
    pub fn push(&mut self, sample: HeldSample, cookie: Option<Cookie>) {
        let Some(cookie) = cookie else { return drop(self.complete.insert(sample.line, sample)) };
        self.waiting_lines.insert(sample.line);
        self.waiting.entry(cookie).or_default().push(sample);
    }

    /// Puts `callers`, root first, under the samples that wait for this cookie.
    pub fn resolve(&mut self, cookie: Cookie, callers: &[FrameId]) {
        for mut sample in self.waiting.remove(&cookie).unwrap_or_default() {
            self.waiting_lines.remove(&sample.line);
            sample.stack.splice(..0, callers.iter().copied());
            self.push(sample, None);
        }
    }

    /// Puts `caller` under all samples that still wait.
    pub fn resolve_all(&mut self, caller: FrameId) {
        for cookie in Vec::from_iter(self.waiting.keys().copied()) {
            self.resolve(cookie, &[caller]);
        }
    }

    /// The next sample whose turn has come.
    pub fn pop(&mut self) -> Option<HeldSample> {
        let is_full = self.complete.len() > MAX_QUEUED;
        let first = self.complete.first_entry()?;
        let is_next = self.waiting_lines.first().is_none_or(|waiting| first.key() < waiting);
        (is_next || is_full).then(|| first.remove())
    }
}

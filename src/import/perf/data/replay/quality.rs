//! Counts what is missing from a recording, to tell the user how to make a better one.

use crate::import::perf::data::file::record::{self, Record};
use crate::sys::text;

/// A flag of a `LOST_SAMPLES` record: the user's own `--filter` dropped the samples.
const MISC_DROPPED_BY_FILTER: u16 = 1 << 15;

/// The most bytes of stack that a sample has room for.
const MAX_STACK_COPY: usize = 65_528;

/// The kernel shortens the largest copy to make room for a sample's other fields, which take less than this.
const MAX_OTHER_FIELDS: usize = 2048;

/// Fewer chains than this say nothing of how a program was built.
const MIN_CHAINS_TO_JUDGE: u64 = 20;

#[derive(Default)]
pub struct Quality {
    /// Lost samples, as the kernel reported them during the recording.
    lost_reported: u64,
    /// The same losses, as perf totalled them at the end.
    lost_totalled: u64,
    unwound_stacks: u64,
    cut_stacks: u64,
    /// The most bytes that were copied of a cut stack.
    copy_len: usize,
    /// The call chains that have user frames.
    chains: u64,
    chains_without_caller: u64,
}

impl Quality {
    /// Takes in a `LOST` or `LOST_SAMPLES` record; `None` if it is too short.
    pub fn count_lost(&mut self, record: &Record) -> Option<()> {
        let mut fields = record.fields();
        if record.kind == record::LOST {
            let _event_id = fields.u64()?;
            self.lost_reported = self.lost_reported.saturating_add(fields.u64()?);
        } else if record.misc & MISC_DROPPED_BY_FILTER == 0 {
            self.lost_totalled = self.lost_totalled.saturating_add(fields.u64()?);
        }
        Some(())
    }

    /// Counts a copied stack, with the length of the copy if that was too short for it.
    pub fn count_unwound(&mut self, cut_at: Option<usize>) {
        self.unwound_stacks += 1;
        self.cut_stacks += u64::from(cut_at.is_some());
        self.copy_len = self.copy_len.max(cut_at.unwrap_or(0));
    }

    /// Takes back the cut of the last stack, whose rest has been found elsewhere.
    pub fn count_completed(&mut self) {
        self.cut_stacks -= 1;
    }

    /// Counts user frames that the kernel found by following frame pointers.
    #[inline]
    pub fn count_chain(&mut self, has_caller: bool) {
        self.chains += 1;
        self.chains_without_caller += u64::from(!has_caller);
    }

    pub fn warnings(&self, kept_samples: u64) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.cut_stacks > 0 {
            let share = percent(self.cut_stacks, self.unwound_stacks);
            let larger = (4 * self.copy_len).next_multiple_of(8).min(MAX_STACK_COPY);
            let cure = if self.copy_len < MAX_STACK_COPY - MAX_OTHER_FIELDS {
                format!("record with --call-graph dwarf,{larger}")
            } else {
                "it can copy no more, so build with frame pointers and record with --call-graph fp".to_owned()
            };
            warnings.push(format!(
                "{share} of the stacks are deeper than the {} bytes that were copied, and start at [unknown]; {cure}",
                self.copy_len
            ));
        }
        if self.chains >= MIN_CHAINS_TO_JUDGE && 3 * self.chains_without_caller >= self.chains {
            warnings.push(format!(
                "{} of the stacks have a missing or unnamed caller, as code without frame pointers gives; record \
                 with --call-graph dwarf, or build with -fno-omit-frame-pointer (Rust: -C force-frame-pointers=yes)",
                percent(self.chains_without_caller, self.chains)
            ));
        }
        if let lost @ 1.. = self.lost_reported.max(self.lost_totalled) {
            let lost = text::count(lost, "sample");
            warnings.push(format!(
                "perf lost {lost} and kept {kept_samples}; record with a larger -m or a lower -F"
            ));
        }
        warnings
    }
}

fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole as f64 {
        ..0.1 => "under 0.1%".to_owned(),
        share => format!("{share:.1}%"),
    }
}

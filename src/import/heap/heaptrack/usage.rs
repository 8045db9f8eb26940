//! Follows allocations and frees, to learn in one pass what leaked and what was in use at the peak.

use std::hint::select_unpredictable;

use super::records::HeapCall;

pub const COLUMNS: [(&str, &str); 5] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("leaked_space", "bytes"),
    ("peak_space", "bytes"),
    ("temporary_objects", "count"),
];

/// An amount for each of [`COLUMNS`]. An allocation is temporary if it was freed before any other was made or freed.
pub type Amounts = [u128; COLUMNS.len()];

/// A size together with a trace, and the counts of such allocations. The log refers to an allocation by its kind.
#[derive(Clone, Copy, Default)]
pub struct AllocationKind {
    pub size: u64,
    pub trace: usize,
    allocated: u64,
    temporary: u64,
    live: u64,
    live_at_peak: u64,
    /// The number of the peak that `live_at_peak` belongs to.
    peak: u64,
}

impl AllocationKind {
    /// Catches up with the latest peak. Call it before any change: what is live then was live at that peak.
    #[inline]
    fn note_peak(&mut self, latest: u64) {
        self.live_at_peak = select_unpredictable(self.peak == latest, self.live_at_peak, self.live);
        self.peak = latest;
    }
}

#[derive(Default)]
pub struct Usage {
    pub kinds: Vec<AllocationKind>,
    heap: Heap,
}

#[derive(Clone, Copy, Default)]
struct Heap {
    /// How many more bytes would bring it back to its peak.
    below_peak: u128,
    /// How often it has reached a new peak.
    peaks: u64,
    /// The kind of the last call plus one, if that was an allocation; otherwise 0.
    just_allocated: usize,
}

impl Usage {
    pub fn define(&mut self, size: u64, trace: usize) {
        self.kinds.push(AllocationKind { size, trace, ..AllocationKind::default() });
    }

    /// Fails with the place of a call whose kind is not defined, or that frees what is not live.
    #[inline]
    pub fn replay(&mut self, calls: &[HeapCall]) -> Result<(), usize> {
        let mut heap = self.heap;
        // Allocations and frees alternate unpredictably, so both take the same path.
        for (place, call) in calls.iter().enumerate() {
            let is_free = call.is_free();
            let kind = self.kinds.get_mut(call.kind()).ok_or(place)?;
            kind.note_peak(heap.peaks);
            let change = 1 - 2 * i64::from(is_free);
            kind.live = kind.live.checked_add_signed(change).ok_or(place)?;
            kind.allocated += u64::from(!is_free);
            kind.temporary += u64::from(is_free & (heap.just_allocated == call.kind() + 1));
            heap.just_allocated = select_unpredictable(is_free, 0, call.kind() + 1);
            let size = i128::from(kind.size);
            let below_peak = heap.below_peak.cast_signed() + select_unpredictable(is_free, size, -size);
            heap.peaks += u64::from(below_peak < 0);
            heap.below_peak = below_peak.max(0).cast_unsigned();
        }
        self.heap = heap;
        Ok(())
    }

    /// The trace and the amounts of each kind, at the end of the log.
    pub fn amounts(&self) -> impl Iterator<Item = (usize, Amounts)> {
        self.kinds.iter().copied().map(|mut kind| {
            kind.note_peak(self.heap.peaks);
            let [allocated, live, at_peak] = [kind.allocated, kind.live, kind.live_at_peak].map(u128::from);
            let size = u128::from(kind.size);
            (kind.trace, [allocated, allocated * size, live * size, at_peak * size, kind.temporary.into()])
        })
    }
}

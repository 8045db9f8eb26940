//! Following allocations and frees, to learn in one pass what leaked and what was in use at the peak.

use std::collections::BTreeMap;

use crate::model::Weight;

pub const COLUMNS: [(&str, &str); 5] = [
    ("alloc_objects", "count"),
    ("alloc_space", "bytes"),
    ("leaked_space", "bytes"),
    ("peak_space", "bytes"),
    ("temporary_objects", "count"),
];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Weights {
    objects: u64,
    bytes: u128,
    live_bytes: u128,
    peak_bytes: u128,
    /// Allocations that were freed before any other was made or freed.
    temporary: u64,
}

impl Weights {
    pub fn of_allocation(size: u64) -> Self {
        Self { objects: 1, bytes: size.into(), ..Self::default() }
    }

    /// Leaves the weights that are known only at the end of the log: leaked, peak and temporary.
    pub fn without_allocations(self) -> Self {
        Self { objects: 0, bytes: 0, ..self }
    }

    /// A size beyond 64 bits becomes a weight that the sink refuses.
    pub fn in_columns(self) -> [Weight; COLUMNS.len()] {
        let size = |bytes: u128| u64::try_from(bytes).map_or(Weight::MAX + Weight::ONE, Weight::from);
        [
            self.objects.into(),
            size(self.bytes),
            size(self.live_bytes),
            size(self.peak_bytes),
            self.temporary.into(),
        ]
    }
}

/// A size together with a trace, and the counts of such allocations. The log refers to an allocation by its kind.
#[derive(Clone, Copy, Default)]
struct AllocationKind {
    size: u64,
    trace: usize,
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
        if self.peak != latest {
            self.peak = latest;
            self.live_at_peak = self.live;
        }
    }
}

#[derive(Default)]
pub struct Usage {
    kinds: Vec<AllocationKind>,
    live_bytes: u128,
    peak_bytes: u128,
    /// How often the heap has reached a new peak.
    peaks: u64,
    last_allocated: Option<u64>,
}

impl Usage {
    pub fn define(&mut self, size: u64, trace: usize) {
        self.kinds.push(AllocationKind { size, trace, ..AllocationKind::default() });
    }

    /// Returns the trace and the size, unless the kind is not defined.
    #[inline]
    pub fn allocate(&mut self, number: u64) -> Option<(usize, u64)> {
        let kind = self.kinds.get_mut(usize::try_from(number).ok()?)?;
        kind.note_peak(self.peaks);
        kind.allocated += 1;
        kind.live += 1;
        self.live_bytes += u128::from(kind.size);
        if self.live_bytes > self.peak_bytes {
            self.peak_bytes = self.live_bytes;
            self.peaks += 1;
        }
        self.last_allocated = Some(number);
        Some((kind.trace, kind.size))
    }

    /// `None` if the kind is not defined, or none of it is live.
    #[inline]
    pub fn free(&mut self, number: u64) -> Option<()> {
        let kind = self.kinds.get_mut(usize::try_from(number).ok()?)?;
        kind.note_peak(self.peaks);
        kind.live = kind.live.checked_sub(1)?;
        kind.temporary += u64::from(self.last_allocated.take() == Some(number));
        self.live_bytes -= u128::from(kind.size);
        Some(())
    }

    /// The traces that have a kind, in order, each with its sums.
    pub fn by_trace(self) -> BTreeMap<usize, Weights> {
        let mut traces = BTreeMap::<usize, Weights>::new();
        for mut kind in self.kinds {
            kind.note_peak(self.peaks);
            let bytes = |count: u64| u128::from(count) * u128::from(kind.size);
            let sums = traces.entry(kind.trace).or_default();
            sums.objects += kind.allocated;
            sums.temporary += kind.temporary;
            sums.bytes += bytes(kind.allocated);
            sums.live_bytes += bytes(kind.live);
            sums.peak_bytes += bytes(kind.live_at_peak);
        }
        traces
    }
}

//! Following allocations and frees, to learn in one pass what leaked and what was in use at the peak.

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

    /// Only what is not known until the end.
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

/// A size together with a trace. The log refers to an allocation by its kind.
#[derive(Clone, Copy)]
struct Kind {
    size: u64,
    trace: usize,
}

#[derive(Clone, Copy, Default)]
struct TraceUsage {
    weights: Weights,
    /// The number of the peak that `weights.peak_bytes` belongs to.
    peak: u64,
}

impl TraceUsage {
    /// Catches up with the latest peak. Call it before any change: what is live then was live at that peak.
    fn at_peak(&mut self, latest: u64) -> &mut Weights {
        if self.peak != latest {
            self.peak = latest;
            self.weights.peak_bytes = self.weights.live_bytes;
        }
        &mut self.weights
    }
}

#[derive(Default)]
pub struct Usage {
    kinds: Vec<Kind>,
    traces: Vec<TraceUsage>,
    live_bytes: u128,
    peak_bytes: u128,
    /// How often the heap has reached a new peak.
    peaks: u64,
    last_allocated: Option<u64>,
}

impl Usage {
    pub fn define(&mut self, size: u64, trace: usize) {
        self.kinds.push(Kind { size, trace });
        if self.traces.len() <= trace {
            self.traces.resize(trace + 1, TraceUsage::default());
        }
    }

    /// Returns the trace and the size, unless the kind is not defined.
    #[inline]
    pub fn allocate(&mut self, kind: u64) -> Option<(usize, u64)> {
        let Kind { size, trace } = *self.kinds.get(usize::try_from(kind).ok()?)?;
        let weights = self.traces[trace].at_peak(self.peaks);
        weights.objects += 1;
        weights.bytes += u128::from(size);
        weights.live_bytes += u128::from(size);
        self.live_bytes += u128::from(size);
        if self.live_bytes > self.peak_bytes {
            self.peak_bytes = self.live_bytes;
            self.peaks += 1;
        }
        self.last_allocated = Some(kind);
        Some((trace, size))
    }

    /// `None` if the kind is not defined, or its trace holds no such allocation.
    #[inline]
    pub fn free(&mut self, kind: u64) -> Option<()> {
        let Kind { size, trace } = *self.kinds.get(usize::try_from(kind).ok()?)?;
        let weights = self.traces[trace].at_peak(self.peaks);
        weights.live_bytes = weights.live_bytes.checked_sub(size.into())?;
        weights.temporary += u64::from(self.last_allocated.take() == Some(kind));
        self.live_bytes -= u128::from(size);
        Some(())
    }

    pub fn by_trace(self) -> Vec<Weights> {
        self.traces.into_iter().map(|mut usage| *usage.at_peak(self.peaks)).collect()
    }
}

//! Which events are weighed, and in which columns.

use crate::model::{Columns, Weight};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum JfrColumn {
    #[default]
    Samples,
    WallSamples,
    AllocSpace,
    LockWait,
    ParkWait,
    NativeSamples,
    AllocSamples,
    LockSamples,
    ParkSamples,
    Cpu,
    CpuSamples,
    MallocSpace,
    MallocSamples,
    LeakedSpace,
    LeakedSamples,
    LiveSpace,
    LiveSamples,
    OldSpace,
    OldSamples,
}

impl JfrColumn {
    /// The column that counts the samples of this one, which may be itself.
    pub fn counter(self) -> Self {
        match self {
            Self::AllocSpace => Self::AllocSamples,
            Self::LockWait => Self::LockSamples,
            Self::ParkWait => Self::ParkSamples,
            Self::Cpu => Self::CpuSamples,
            Self::MallocSpace => Self::MallocSamples,
            Self::LeakedSpace => Self::LeakedSamples,
            Self::LiveSpace => Self::LiveSamples,
            Self::OldSpace => Self::OldSamples,
            count => count,
        }
    }
}

/// In the order of [`JfrColumn`], which is also that of preference as the default. Users may name a column by its
/// number, so a new one goes last.
pub const COLUMNS: [(&str, &str); 19] = [
    (Columns::SAMPLES, "count"),
    ("wall_samples", "count"),
    ("alloc_space", "bytes"),
    ("lock_wait", "nanoseconds"),
    ("park_wait", "nanoseconds"),
    ("native_samples", "count"),
    ("alloc_samples", "count"),
    ("lock_samples", "count"),
    ("park_samples", "count"),
    ("cpu", "nanoseconds"),
    ("cpu_samples", "count"),
    ("malloc_space", "bytes"),
    ("malloc_samples", "count"),
    ("leaked_space", "bytes"),
    ("leaked_samples", "count"),
    ("live_space", "bytes"),
    ("live_samples", "count"),
    ("old_space", "bytes"),
    ("old_samples", "count"),
];

/// All the columns, with `default` chosen.
pub fn columns(default: usize) -> Columns {
    use JfrColumn::{CpuSamples, NativeSamples, Samples, WallSamples};
    let mut columns = Columns::named(COLUMNS);
    columns.chosen = default;
    for counted in [Samples, WallSamples, NativeSamples, CpuSamples] {
        columns.set_period(counted as usize, Weight::ONE);
    }
    columns
}

#[derive(Clone, Copy)]
pub struct EventKind {
    pub type_name: &'static str,
    pub column: JfrColumn,
    /// The field that holds its weight, in ticks if that is a time. It weighs 1 if this is empty.
    pub amount_field: &'static str,
    /// The field that tells of the allocated or awaited object; empty if there is none.
    pub object_field: &'static str,
    /// Events that measure the same thing another way. A chunk that has any is weighed by them alone.
    pub yields_to: Option<&'static str>,
}

pub const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
pub const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";

impl EventKind {
    const fn new(type_name: &'static str, column: JfrColumn, amount_field: &'static str) -> Self {
        Self { type_name, column, amount_field, object_field: "", yields_to: None }
    }

    const fn allocation(type_name: &'static str, size_field: &'static str) -> Self {
        Self::new(type_name, JfrColumn::AllocSpace, size_field).of("objectClass")
    }

    const fn of(self, object_field: &'static str) -> Self {
        Self { object_field, ..self }
    }

    const fn unless(self, preferred: &'static str) -> Self {
        Self { yields_to: Some(preferred), ..self }
    }
}

pub const EVENT_KINDS: [EventKind; 13] = [
    EventKind::new(EXECUTION_SAMPLE, JfrColumn::Samples, ""),
    EventKind::new("jdk.CPUTimeSample", JfrColumn::Cpu, "samplingPeriod"),
    EventKind::new("jdk.NativeMethodSample", JfrColumn::NativeSamples, ""),
    EventKind::new("profiler.WallClockSample", JfrColumn::WallSamples, "samples"),
    EventKind::allocation(ALLOCATION_SAMPLE, "weight"),
    // The object that opens a buffer stands for all that will fill it.
    EventKind::allocation("jdk.ObjectAllocationInNewTLAB", "tlabSize").unless(ALLOCATION_SAMPLE),
    EventKind::allocation("jdk.ObjectAllocationOutsideTLAB", "allocationSize").unless(ALLOCATION_SAMPLE),
    EventKind::new("jdk.JavaMonitorEnter", JfrColumn::LockWait, "duration").of("monitorClass"),
    EventKind::new("jdk.ThreadPark", JfrColumn::ParkWait, "duration").of("parkedClass"),
    EventKind::new("profiler.Malloc", JfrColumn::MallocSpace, "size"),
    EventKind::new("profiler.Free", JfrColumn::LeakedSpace, ""),
    EventKind::new("profiler.LiveObject", JfrColumn::LiveSpace, "allocationSize").of("objectClass"),
    EventKind::new("jdk.OldObjectSample", JfrColumn::OldSpace, "objectSize").of("object"),
];

/// A set of columns.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ColumnSet(u32);

impl ColumnSet {
    pub const NONE: Self = Self(0);

    /// The columns whose numbers pass a test.
    pub fn of(mut test: impl FnMut(usize) -> bool) -> Self {
        Self((0..COLUMNS.len()).map(|column| u32::from(test(column)) << column).sum())
    }

    /// Adds a measure, and the column that counts its samples.
    pub fn with(self, measure: JfrColumn) -> Self {
        Self(self.0 | 1 << measure as u32 | 1 << measure.counter() as u32)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether it has a measure, or the column that counts its samples.
    pub fn has(self, measure: JfrColumn) -> bool {
        self.meets(Self::NONE.with(measure))
    }

    /// The numbers of the columns, in order.
    pub fn numbers(self) -> impl Iterator<Item = usize> {
        (0..COLUMNS.len()).filter(move |&column| self.0 >> column & 1 == 1)
    }
}

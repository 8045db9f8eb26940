//! Which events are weighed, and in which columns.

use crate::model::Columns;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum JfrColumn {
    Samples,
    WallSamples,
    AllocSpace,
    LockWait,
    ParkWait,
    NativeSamples,
    AllocSamples,
    LockSamples,
    ParkSamples,
}

impl JfrColumn {
    /// The column that counts the events of this one, if it does not count them itself.
    pub fn counter(self) -> Option<Self> {
        match self {
            Self::AllocSpace => Some(Self::AllocSamples),
            Self::LockWait => Some(Self::LockSamples),
            Self::ParkWait => Some(Self::ParkSamples),
            _ => None,
        }
    }
}

/// In the order of [`JfrColumn`], which is also that of preference as the default.
pub const COLUMNS: [(&str, &str); 9] = [
    (Columns::SAMPLES, "count"),
    ("wall_samples", "count"),
    ("alloc_space", "bytes"),
    ("lock_wait", "nanoseconds"),
    ("park_wait", "nanoseconds"),
    ("native_samples", "count"),
    ("alloc_samples", "count"),
    ("lock_samples", "count"),
    ("park_samples", "count"),
];

/// What one event weighs.
#[derive(Clone, Copy)]
pub enum EventAmount {
    One,
    /// The number in this field.
    TypeField(&'static str),
    /// Its duration, which is in ticks.
    Duration,
}

impl EventAmount {
    /// The field that holds it; empty if there is none.
    pub fn field(self) -> &'static str {
        match self {
            Self::One => "",
            Self::TypeField(name) => name,
            Self::Duration => "duration",
        }
    }
}

pub struct EventKind {
    pub type_name: &'static str,
    pub column: JfrColumn,
    pub amount: EventAmount,
    /// The field that names the class of the allocated or awaited object; empty if there is none.
    pub class_field: &'static str,
    /// Events that measure the same thing another way. A chunk that has any is weighed by them alone.
    pub yields_to: Option<&'static str>,
}

pub const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";

impl EventKind {
    const fn new(
        type_name: &'static str,
        column: JfrColumn,
        amount: EventAmount,
        class_field: &'static str,
    ) -> Self {
        Self { type_name, column, amount, class_field, yields_to: None }
    }

    const fn allocation(type_name: &'static str, size_field: &'static str) -> Self {
        Self::new(type_name, JfrColumn::AllocSpace, EventAmount::TypeField(size_field), "objectClass")
    }

    const fn unless(self, preferred: &'static str) -> Self {
        Self { yields_to: Some(preferred), ..self }
    }
}

pub const EVENT_KINDS: [EventKind; 9] = [
    EventKind::new(EXECUTION_SAMPLE, JfrColumn::Samples, EventAmount::One, ""),
    EventKind::new("jdk.CPUTimeSample", JfrColumn::Samples, EventAmount::One, "").unless(EXECUTION_SAMPLE),
    EventKind::new("jdk.NativeMethodSample", JfrColumn::NativeSamples, EventAmount::One, ""),
    EventKind::new("profiler.WallClockSample", JfrColumn::WallSamples, EventAmount::TypeField("samples"), ""),
    EventKind::allocation(ALLOCATION_SAMPLE, "weight"),
    // The object that opens a buffer stands for all that will fill it.
    EventKind::allocation("jdk.ObjectAllocationInNewTLAB", "tlabSize").unless(ALLOCATION_SAMPLE),
    EventKind::allocation("jdk.ObjectAllocationOutsideTLAB", "allocationSize").unless(ALLOCATION_SAMPLE),
    EventKind::new("jdk.JavaMonitorEnter", JfrColumn::LockWait, EventAmount::Duration, "monitorClass"),
    EventKind::new("jdk.ThreadPark", JfrColumn::ParkWait, EventAmount::Duration, "parkedClass"),
];

/// A set of columns.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ColumnSet([bool; COLUMNS.len()]);

impl ColumnSet {
    pub fn with(mut self, column: JfrColumn) -> Self {
        self.0[column as usize] = true;
        self
    }

    pub fn contains(self, column: JfrColumn) -> bool {
        self.0[column as usize]
    }

    /// The numbers of the columns, in order.
    pub fn numbers(self) -> impl Iterator<Item = usize> {
        (0..COLUMNS.len()).filter(move |&column| self.0[column])
    }
}

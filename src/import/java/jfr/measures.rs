//! Which events are weighed, and in which columns.

use crate::model::Columns;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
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

impl Column {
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

/// In the order of [`Column`], which is also that of preference as the default.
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
pub enum Amount {
    One,
    /// The number in this field.
    Field(&'static str),
    /// Its duration, which is in ticks.
    Duration,
}

impl Amount {
    /// The field that holds it; empty if there is none.
    pub fn field(self) -> &'static str {
        match self {
            Self::One => "",
            Self::Field(name) => name,
            Self::Duration => "duration",
        }
    }
}

pub struct EventKind {
    pub type_name: &'static str,
    pub column: Column,
    pub amount: Amount,
    /// The field that names the class of the allocated or awaited object; empty if there is none.
    pub class_field: &'static str,
    /// Events that measure the same thing another way. A chunk that has any is weighed by them alone.
    pub yields_to: Option<&'static str>,
}

pub const EXECUTION_SAMPLE: &str = "jdk.ExecutionSample";
const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";

impl EventKind {
    const fn new(type_name: &'static str, column: Column, amount: Amount, class_field: &'static str) -> Self {
        Self { type_name, column, amount, class_field, yields_to: None }
    }

    const fn unless(self, preferred: &'static str) -> Self {
        Self { yields_to: Some(preferred), ..self }
    }
}

pub const EVENT_KINDS: [EventKind; 9] = [
    EventKind::new(EXECUTION_SAMPLE, Column::Samples, Amount::One, ""),
    EventKind::new("jdk.CPUTimeSample", Column::Samples, Amount::One, "").unless(EXECUTION_SAMPLE),
    EventKind::new("jdk.NativeMethodSample", Column::NativeSamples, Amount::One, ""),
    EventKind::new("profiler.WallClockSample", Column::WallSamples, Amount::Field("samples"), ""),
    EventKind::new(ALLOCATION_SAMPLE, Column::AllocSpace, Amount::Field("weight"), "objectClass"),
    // The object that opens a buffer stands for all that will fill it.
    EventKind::new(
        "jdk.ObjectAllocationInNewTLAB",
        Column::AllocSpace,
        Amount::Field("tlabSize"),
        "objectClass",
    )
    .unless(ALLOCATION_SAMPLE),
    EventKind::new(
        "jdk.ObjectAllocationOutsideTLAB",
        Column::AllocSpace,
        Amount::Field("allocationSize"),
        "objectClass",
    )
    .unless(ALLOCATION_SAMPLE),
    EventKind::new("jdk.JavaMonitorEnter", Column::LockWait, Amount::Duration, "monitorClass"),
    EventKind::new("jdk.ThreadPark", Column::ParkWait, Amount::Duration, "parkedClass"),
];

/// A set of columns.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ColumnSet([bool; COLUMNS.len()]);

impl ColumnSet {
    pub fn with(mut self, column: Column) -> Self {
        self.0[column as usize] = true;
        self
    }

    pub fn contains(self, column: Column) -> bool {
        self.0[column as usize]
    }

    /// The numbers of the columns, in order.
    pub fn numbers(self) -> impl Iterator<Item = usize> {
        (0..COLUMNS.len()).filter(move |&column| self.0[column])
    }
}

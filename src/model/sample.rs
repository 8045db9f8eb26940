//! A sample, and the threads and labels that it refers to.

use std::borrow::Cow;

use super::{EventId, FrameId, LabelId, ThreadId, Weight};

pub type Nanoseconds = u64;

/// One observation of a stack, or the sum of several that agree in all that the sink needs.
#[derive(Clone, Copy, Default)]
pub struct Sample<'a> {
    /// Root first. The thread is no part of it.
    pub stack: &'a [FrameId],
    /// One for each column that was declared for it: by its event, or else by `SampleSink::begin`.
    pub weights: &'a [Weight],
    /// On the profiler's own clock, which may start anywhere.
    pub time: Option<Nanoseconds>,
    pub thread: Option<ThreadId>,
    pub cpu: Option<u32>,
    /// The thread's state in the profiler's own word, such as `RUNNABLE`.
    pub state: Option<&'a str>,
    pub labels: &'a [LabelId],
    /// Only in a format where each event has samples of its own.
    pub event: Option<EventId>,
}

impl<'a> Sample<'a> {
    /// A sample of which nothing else is known.
    #[inline]
    pub fn new(stack: &'a [FrameId], weights: &'a [Weight]) -> Self {
        Self { stack, weights, ..Self::default() }
    }
}

/// A thread under one name. One that is renamed becomes another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Thread<'a> {
    pub name: Option<&'a [u8]>,
    pub pid: Option<i64>,
    pub tid: Option<i64>,
}

/// Something that the profiled program or the profiler attached to a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label<'a> {
    pub key: &'a [u8],
    pub value: LabelValue<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LabelValue<'a> {
    Text(&'a [u8]),
    /// The unit may be empty.
    Number {
        value: i64,
        unit: &'a [u8],
    },
}

impl<'a> LabelValue<'a> {
    /// The text, or the digits of the number.
    pub fn text(self) -> Cow<'a, [u8]> {
        match self {
            Self::Text(text) => text.into(),
            Self::Number { value, .. } => value.to_string().into_bytes().into(),
        }
    }
}

/// Whether the text after a colon in an event's name is modifiers, as in `cycles:u`, and not the name of a
/// tracepoint, as in `sched:sched_switch`.
pub fn is_event_modifiers(text: &[u8]) -> bool {
    text.iter().all(|letter| b"ukhIGHpPSDWebR".contains(letter))
}

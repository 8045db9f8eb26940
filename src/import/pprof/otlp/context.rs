//! What the attributes of a sample and of its resource say: its thread, its CPU and its labels.

use crate::model::{Facts, Label, LabelId, LabelValue, SampleSink, Thread, ThreadId};

/// The facts that attributes can tell.
pub const FACTS: Facts = Facts::all_of(&[Facts::THREAD, Facts::PID, Facts::TID, Facts::CPU, Facts::LABELS]);

#[derive(Default)]
pub struct Context {
    pub thread: Option<ThreadId>,
    pub cpu: Option<u32>,
    pub labels: Vec<LabelId>,
}

impl Context {
    /// The keys are those of OpenTelemetry's semantic conventions. An attribute with any other is a label.
    pub fn declare<'a>(attributes: impl Iterator<Item = Label<'a>>, sink: &mut dyn SampleSink) -> Self {
        let mut context = Self::default();
        let mut thread = Thread::default();
        for attribute in attributes {
            match (attribute.key, attribute.value) {
                (b"thread.name", LabelValue::Text(name)) => thread.name = Some(name),
                (b"thread.id", LabelValue::Number { value, .. }) => thread.tid = Some(value),
                (b"process.pid", LabelValue::Number { value, .. }) => thread.pid = Some(value),
                (b"cpu.logical_number", LabelValue::Number { value, .. }) => {
                    context.cpu = value.try_into().ok()
                }
                _ => context.labels.extend(sink.label(attribute)),
            }
        }
        context.thread = (thread != Thread::default()).then(|| sink.thread(thread));
        context
    }
}

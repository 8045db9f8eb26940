//! The public view of a sample.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use super::frame::Frame;
use crate::collect::{SampleWriter, TappedRecording};
use crate::error::Result;
use crate::model::{self, Thread, Weight};

/// One sample with all that its input tells of it, as [`Import::for_each_sample`](crate::Import::for_each_sample)
/// shows it. A fact that the input lacks is `None`.
///
/// ```
/// let text = "shop 7/9 [002] 1.500000: 250000 cpu-clock:\n\t4ee parse+0x1 (/bin/shop)\n\n";
/// stackutils::Import::new().for_each_sample(text.as_bytes(), |sample| {
///     assert_eq!((sample.thread(), sample.pid(), sample.tid()), (Some(&b"shop"[..]), Some(7), Some(9)));
///     assert_eq!((sample.time().unwrap().as_millis(), sample.cpu()), (1500, Some(2)));
///     assert_eq!((sample.event(), sample.state()), (Some(&b"cpu-clock"[..]), None));
///     assert_eq!(sample.frames().last().unwrap().module(), Some(&b"/bin/shop"[..]));
///     assert_eq!((sample.weight(), sample.weight_in("samples")), (250_000.into(), Some(1.into())));
///     assert_eq!(sample.labels().count(), 0);
///     Ok(())
/// })?;
/// # Ok::<(), stackutils::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    sample: &'a model::Sample<'a>,
    recording: &'a TappedRecording,
}

/// Shows each sample to a function of the library's user.
pub(super) struct SampleVisitor<F>(pub F);

impl<F: FnMut(Sample<'_>) -> Result<()> + Send> SampleWriter for SampleVisitor<F> {
    fn sample(&mut self, sample: &model::Sample, recording: &TappedRecording) -> Result<()> {
        (self.0)(Sample { sample, recording })
    }
}

impl<'a> Sample<'a> {
    /// Root first. The thread is no part of them.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator + use<'a> {
        let catalog = &self.recording.catalog;
        self.sample.stack.iter().map(|&frame| Frame(catalog.frame(frame)))
    }

    /// In the measure that the import asked for, else in the input's default one.
    pub fn weight(&self) -> Weight {
        self.sample.weights[self.recording.columns_of(self.sample).chosen]
    }

    /// In the measure of this name, if the input has one.
    pub fn weight_in(&self, measure: &str) -> Option<Weight> {
        self.recording.columns_of(self.sample).position(measure).map(|column| self.sample.weights[column])
    }

    /// On the profiler's own clock, which may start anywhere.
    pub fn time(&self) -> Option<Duration> {
        self.sample.time.map(Duration::from_nanos)
    }

    /// The thread's name.
    pub fn thread(&self) -> Option<&'a [u8]> {
        self.thread_facts().name
    }

    /// The process id.
    pub fn pid(&self) -> Option<i64> {
        self.thread_facts().pid
    }

    /// The thread id.
    pub fn tid(&self) -> Option<i64> {
        self.thread_facts().tid
    }

    /// The number of the CPU.
    pub fn cpu(&self) -> Option<u32> {
        self.sample.cpu
    }

    /// The thread's state in the profiler's own word, such as `RUNNABLE`.
    pub fn state(&self) -> Option<&'a str> {
        self.sample.state
    }

    /// What made the profiler take the sample, such as `cycles`. Samples of different events do not add up.
    pub fn event(&self) -> Option<&'a [u8]> {
        Some(self.recording.event_name(self.sample)).filter(|event| !event.is_empty())
    }

    /// Each key with its value. A number comes as its digits.
    pub fn labels(&self) -> impl Iterator<Item = (&'a [u8], Cow<'a, [u8]>)> + use<'a> {
        let catalog = &self.recording.catalog;
        self.sample
            .labels
            .iter()
            .map(|&label| catalog.label(label))
            .map(|label| (label.key, label.value.text()))
    }

    fn thread_facts(&self) -> Thread<'a> {
        self.recording.thread_of(self.sample)
    }
}

impl fmt::Debug for Sample<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let frames = Vec::from_iter(self.frames());
        f.debug_struct("Sample")
            .field("weight", &self.weight())
            .field("frames", &frames)
            .finish_non_exhaustive()
    }
}

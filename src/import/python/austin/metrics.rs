//! What Austin measures in each of its modes, and the facts that its text and binary formats share.

use crate::error::Result;
use crate::model::{
    Columns, Facts, Frame, FrameId, FrameKind, Run, Sample, SampleSink, Source, ThreadId, Weight,
};
use crate::sys::text;

pub const PROVIDES: Facts = Facts::all_of(&[Facts::THREAD_AND_IDS, Facts::STATE, Facts::SOURCE, Facts::KIND]);

const RUNNING: &str = "running";
const IDLE: &str = "idle";
pub const STATES: &[&str] = &[RUNNING, IDLE];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum AustinMode {
    #[default]
    Wall,
    Cpu,
    Memory,
    /// Time, whether the thread was idle, and memory.
    Full,
}

/// The measurements of a sample. A field that the mode does not measure is zero.
#[derive(Clone, Copy, Default)]
pub struct Metrics {
    pub microseconds: Weight,
    pub is_idle: bool,
    /// The change of the process's resident memory.
    pub bytes: Weight,
}

/// What a recording's metadata has said so far.
#[derive(Default)]
pub struct AustinRecording {
    pub mode: AustinMode,
    /// In microseconds.
    interval: Option<Weight>,
    /// In microseconds, of all the recordings so far. Austin tells it when it ends.
    duration: Option<u64>,
    /// Whether the sink has the columns of this mode and interval.
    has_begun: bool,
}

impl AustinRecording {
    pub fn new(mode: AustinMode) -> Self {
        Self { mode, ..Self::default() }
    }

    pub fn note_metadata(&mut self, key: &[u8], value: &[u8]) {
        match (key, value) {
            (b"mode", b"wall") => self.mode = AustinMode::Wall,
            (b"mode", b"cpu") => self.mode = AustinMode::Cpu,
            (b"mode", b"memory") => self.mode = AustinMode::Memory,
            (b"mode", b"full") => self.mode = AustinMode::Full,
            (b"interval", _) => self.interval = Weight::parse(value).and_then(Result::ok),
            (b"duration", _) => {
                self.duration =
                    text::number(value, 10).map(|own| own.saturating_add(self.duration.unwrap_or(0)));
                return;
            }
            _ => return,
        }
        self.has_begun = false;
    }

    pub fn finish(&self, sink: &mut dyn SampleSink) {
        sink.run(Run {
            wall: self.duration.and_then(|duration| duration.checked_mul(1000)),
            ..Run::default()
        });
    }

    fn columns(&self) -> Columns {
        const WALL: (&str, &str) = ("wall", "microseconds");
        const CPU: (&str, &str) = ("cpu", "microseconds");
        const MEMORY: (&str, &str) = ("memory", "bytes");
        let measures: &[_] = match self.mode {
            AustinMode::Wall => &[WALL],
            AustinMode::Cpu => &[CPU],
            AustinMode::Memory => &[MEMORY],
            AustinMode::Full => &[WALL, CPU, MEMORY],
        };
        let mut columns = Columns::named(measures.iter().copied()).first_chosen();
        if let Some(interval) = self.interval.filter(|&interval| interval > Weight::ZERO) {
            let times = (0..measures.len()).filter(|&column| measures[column] != MEMORY);
            times.for_each(|column| columns.set_period(column, interval));
        }
        columns
    }

    /// Reports a sample whose stack is root first.
    pub fn report(
        &mut self,
        stack: &[FrameId],
        thread: Option<ThreadId>,
        metrics: Metrics,
        sink: &mut dyn SampleSink,
    ) -> Result<()> {
        if !std::mem::replace(&mut self.has_begun, true) {
            sink.begin(&self.columns())?;
        }
        let Metrics { microseconds, is_idle, bytes } = metrics;
        let weights: &[Weight] = match self.mode {
            AustinMode::Wall | AustinMode::Cpu => &[microseconds],
            AustinMode::Memory => &[bytes],
            AustinMode::Full => &[microseconds, if is_idle { Weight::ZERO } else { microseconds }, bytes],
        };
        let state = (self.mode == AustinMode::Full).then_some(if is_idle { IDLE } else { RUNNING });
        sink.sample(&Sample { thread, state, ..Sample::new(stack, weights) })
    }
}

/// Whether a frame's file is Python source, or a name such as `<frozen abc>`, and not a native library.
pub fn is_python(file: &[u8]) -> bool {
    file.ends_with(b".py") || matches!(file, [b'<', .., b'>'])
}

/// A frame of Austin's three fields. Austin's own frames, such as `GC`, have no file, and the kernel's frames have
/// the file `kernel`.
pub fn frame<'a>(file: &'a [u8], function: &'a [u8], line: u64) -> Frame<'a> {
    match file {
        b"" => Frame::named(function),
        b"kernel" => Frame { kind: FrameKind::Kernel, ..Frame::named(function) },
        _ => Frame {
            source: Some(Source::new(file, line)),
            kind: if is_python(file) { FrameKind::Interpreted } else { FrameKind::Unknown },
            ..Frame::named(function)
        },
    }
}

//! Stacks on their way from a worker thread to the sink.
//!
//! Each worker numbers frames for itself and describes one only in the first batch that uses it, so the serial
//! step that commits a batch does nothing per frame but look up an array.

use crate::io::workers::Origin;
use crate::model::{Frame, FrameId, Id, Interner, NameId, Source};

/// What a worker has found in one block of text. `R` is what its format knows of a stack besides the frames.
pub struct StackBatch<R> {
    /// Every stack's frames, by the worker's ids.
    pub frames: Vec<FrameId>,
    /// The texts that new frames and records refer to.
    pub texts: Interner<u8, NameId>,
    /// In the order of their ids. Each has its function, module, file and spelling in `texts`, from this id on.
    new_frames: Vec<(Frame<'static>, NameId)>,
    records: Vec<BatchRecord<R>>,
}

struct BatchRecord<R> {
    /// Counted from the start of the block.
    line: u64,
    /// Where its stack ends in `frames`.
    end: usize,
    record: R,
}

impl<R> Default for StackBatch<R> {
    fn default() -> Self {
        Self { frames: Vec::new(), texts: Interner::default(), new_frames: Vec::new(), records: Vec::new() }
    }
}

impl<R> StackBatch<R> {
    /// Empties the lists, and keeps their memory for the next block.
    pub fn clear(&mut self) {
        self.frames.clear();
        self.texts.clear();
        self.new_frames.clear();
        self.records.clear();
    }

    /// Describes the frame that has the worker's next id.
    pub fn describe(&mut self, frame: Frame) {
        let file = frame.source.map_or(&[][..], |source| source.file);
        let first_text = self.texts.push(frame.function);
        for text in [frame.module, file, frame.spelling.unwrap_or_default()] {
            self.texts.push(text);
        }
        let source = frame.source.map(|source| Source { file: b"", ..source });
        let bare =
            Frame { function: b"", module: b"", source, spelling: frame.spelling.and(Some(b"")), ..frame };
        self.new_frames.push((bare, first_text));
    }

    /// Adds a record, whose stack is the frames since the last.
    #[inline]
    pub fn end_stack(&mut self, line: u64, record: R) {
        self.records.push(BatchRecord { line, end: self.frames.len(), record });
    }

    /// Adds a record that has no stack. It comes before the stack being read.
    pub fn push_aside(&mut self, record: R) {
        self.records.push(BatchRecord {
            line: 0,
            end: self.records.last().map_or(0, |last| last.end),
            record,
        });
    }

    pub fn new_frames(&self) -> impl Iterator<Item = Frame<'_>> {
        self.new_frames.iter().map(|&(bare, first_text)| {
            let text = |place| self.texts.get(NameId::from_index(first_text.index() + place));
            let source = bare.source.map(|source| Source { file: text(2), ..source });
            Frame {
                function: text(0),
                module: text(1),
                source,
                spelling: bare.spelling.map(|_| text(3)),
                ..bare
            }
        })
    }

    /// Rewrites the frames to `ids`, which has an entry for each of the worker's.
    pub fn translate(&mut self, ids: &[FrameId]) {
        self.frames.iter_mut().for_each(|frame| *frame = ids[frame.index()]);
    }

    /// Each record with its line in the whole input, and its stack.
    pub fn records(&self, from: Origin) -> impl Iterator<Item = (u64, &R, &[FrameId])> {
        let mut start = 0;
        self.records.iter().map(move |BatchRecord { line, end, record }| {
            (from.lines_before + line, record, &self.frames[std::mem::replace(&mut start, *end)..*end])
        })
    }
}

/// For each worker, the sink's id of each thing that the worker has numbered.
#[derive(Default)]
pub struct Translator<I>(Vec<Vec<I>>);

impl<I> Translator<I> {
    /// The ids of the worker that a batch is from. Add those of what the batch describes.
    pub fn ids(&mut self, from: Origin) -> &mut Vec<I> {
        self.0.resize_with(self.0.len().max(from.parser + 1), Vec::new);
        &mut self.0[from.parser]
    }
}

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
    /// The texts that records refer to.
    pub texts: Interner<u8, NameId>,
    /// In the order of their ids, each with the lengths of its function, module, file and spelling.
    new_frames: Vec<(Frame<'static>, [usize; 4])>,
    /// Those texts, end to end.
    frame_texts: Vec<u8>,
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
        let (frames, texts, new_frames, frame_texts, records) = Default::default();
        Self { frames, texts, new_frames, frame_texts, records }
    }
}

impl<R> StackBatch<R> {
    /// Empties the lists, and keeps their memory for the next block.
    pub fn clear(&mut self) {
        self.frames.clear();
        self.texts.clear();
        self.new_frames.clear();
        self.frame_texts.clear();
        self.records.clear();
    }

    /// Describes the frame that has the worker's next id.
    pub fn describe(&mut self, frame: Frame) {
        let file = frame.source.map_or(&[][..], |source| source.file);
        let mut store = |text: &[u8]| {
            self.frame_texts.extend_from_slice(text);
            text.len()
        };
        let lengths =
            [store(frame.function), store(frame.module), store(file), frame.spelling.map_or(0, store)];
        let source = frame.source.map(|source| Source { file: b"", ..source });
        let bare = Frame {
            function: b"",
            module: b"",
            source,
            spelling: frame.spelling.and(Some(b"")),
            instruction: None,
            ..frame
        };
        self.new_frames.push((bare, lengths));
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
        let mut rest = &self.frame_texts[..];
        self.new_frames.iter().map(move |&(bare, [function, module, file, spelling])| {
            let mut take = |len| rest.split_off(..len).unwrap_or_default();
            let (function, module, file, spelling) =
                (take(function), take(module), take(file), take(spelling));
            let source = bare.source.map(|source| Source { file, ..source });
            Frame { function, module, source, spelling: bare.spelling.and(Some(spelling)), ..bare }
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

//! Frames that outlive the text they were read from, so that a worker thread can hand them over.

use std::ops::Range;

use crate::model::{Frame, FrameKind, Source};

#[derive(Default)]
pub struct FrameList {
    /// The texts of all frames, end to end.
    text: Vec<u8>,
    frames: Vec<StoredFrame>,
}

/// A [`Frame`] with ranges of [`FrameList::text`] in place of its texts.
struct StoredFrame {
    function: Range<usize>,
    module: Range<usize>,
    file: Option<Range<usize>>,
    spelling: Option<Range<usize>>,
    line: u64,
    address: Option<u64>,
    kind: FrameKind,
    inlined: bool,
    marked: bool,
}

impl FrameList {
    pub fn push(&mut self, frame: Frame) {
        let mut store = |text: &[u8]| {
            self.text.extend_from_slice(text);
            self.text.len() - text.len()..self.text.len()
        };
        self.frames.push(StoredFrame {
            function: store(frame.function),
            module: store(frame.module),
            file: frame.source.map(|source| store(source.file)),
            spelling: frame.spelling.map(store),
            line: frame.source.map_or(0, |source| source.line),
            address: frame.address,
            kind: frame.kind,
            inlined: frame.inlined,
            marked: frame.marked,
        });
    }

    pub fn iter(&self) -> impl Iterator<Item = Frame<'_>> {
        let text = |range: &Range<usize>| &self.text[range.clone()];
        self.frames.iter().map(move |stored| Frame {
            function: text(&stored.function),
            module: text(&stored.module),
            source: stored.file.as_ref().map(|file| Source::new(text(file), stored.line)),
            spelling: stored.spelling.as_ref().map(text),
            address: stored.address,
            kind: stored.kind,
            inlined: stored.inlined,
            marked: stored.marked,
            is_id: false,
        })
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.frames.clear();
    }
}

//! Declaring each distinct frame once, in a format that spells a frame out wherever it occurs.

use crate::model::{Facts, Frame, FrameId, Id, Interner, SampleSink};

pub struct FrameCache {
    needs: Facts,
    function: fn(&[u8]) -> &[u8],
    /// Each is a symbol, followed by those of the frame's other facts that are needed.
    keys: Interner<u8>,
    /// For each key, its frame.
    ids: Vec<FrameId>,
    key: Vec<u8>,
}

impl FrameCache {
    /// `needs` are those of the sink. `function` makes the name of a function from a symbol as it is printed.
    pub fn new(needs: Facts, function: fn(&[u8]) -> &[u8]) -> Self {
        Self { needs, function, keys: Interner::default(), ids: Vec::new(), key: Vec::new() }
    }

    /// The id of a frame whose function is still the printed symbol.
    #[inline]
    pub fn id(&mut self, frame: Frame, sink: &mut dyn SampleSink) -> FrameId {
        let needs_more = self.needs.has(Facts::SOURCE | Facts::MODULE | Facts::ADDRESS | Facts::KIND);
        let key = if needs_more || frame.function.is_empty() {
            self.write_key(&frame);
            self.keys.intern(&self.key)
        } else {
            self.keys.intern(frame.function)
        };
        if key.index() == self.ids.len() {
            self.ids.push(sink.frame(Frame { function: (self.function)(frame.function), ..frame }));
        }
        self.ids[key.index()]
    }

    /// Fills `key` with the facts that tell frames apart. Its texts end in a line break, which no line of input holds.
    fn write_key(&mut self, frame: &Frame) {
        let is_unnamed = frame.function.is_empty();
        let source = frame.source.filter(|_| self.needs.has(Facts::SOURCE));
        let module = if is_unnamed || self.needs.has(Facts::MODULE) { frame.module } else { b"" };
        let address = frame.address.filter(|_| is_unnamed || self.needs.has(Facts::ADDRESS));
        self.key.clear();
        for text in [frame.function, source.map_or(b"", |source| source.file), module] {
            self.key.extend_from_slice(text);
            self.key.push(b'\n');
        }
        self.key.extend(source.map_or(0, |source| source.line).to_le_bytes());
        self.key.extend(address.unwrap_or(0).to_le_bytes());
        self.key.extend([frame.kind as u8, frame.inlined.into()]);
    }
}

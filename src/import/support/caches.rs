//! Declaring each distinct frame or thread once, in a format that spells it out wherever it occurs.

use std::hash::Hash;

use crate::error::Result;
use crate::model::{Facts, Frame, FrameId, Interner, SampleSink, Source, Thread, ThreadId};
use crate::sys::hash::HashMap;

/// Computes a value once for each distinct text, such as the id of the frame that a line describes.
#[derive(Default)]
pub struct Memo<V> {
    texts: Interner<u8>,
    values: Vec<V>,
}

impl<V: Copy> Memo<V> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The value of `text`. `make` runs only the first time that the text is seen.
    #[inline]
    pub fn get(&mut self, text: &[u8], make: impl FnOnce() -> V) -> V {
        let index = self.texts.intern(text) as usize;
        if index == self.values.len() {
            self.values.push(make());
        }
        self.values[index]
    }
}

/// Like [`Memo::get`], for a key of a fixed size and a computation that may fail.
#[inline]
pub fn cached<K: Eq + Hash, V: Clone>(
    cache: &mut HashMap<K, V>,
    key: K,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    if let Some(known) = cache.get(&key) {
        return Ok(known.clone());
    }
    Ok(cache.entry(key).or_insert(make()?).clone())
}

#[derive(Default)]
pub struct ThreadCache {
    ids: Memo<ThreadId>,
    key: Vec<u8>,
}

impl ThreadCache {
    /// The id of a thread. `declare` gives it, from the number of threads before it, if the thread is new.
    #[inline]
    pub fn id(&mut self, thread: Thread, declare: impl FnOnce(usize) -> ThreadId) -> ThreadId {
        self.key.clear();
        for id in [thread.pid, thread.tid] {
            self.key.extend_from_slice(&id.unwrap_or(i64::MIN).to_le_bytes());
        }
        self.key.push(thread.name.is_some().into());
        self.key.extend_from_slice(thread.name.unwrap_or_default());
        let known = self.ids.len();
        self.ids.get(&self.key, || declare(known))
    }
}

pub struct FrameCache {
    needs: Facts,
    function: fn(&[u8]) -> &[u8],
    /// By the symbol, followed by those of the frame's other facts that are needed.
    ids: Memo<FrameId>,
    key: Vec<u8>,
}

impl FrameCache {
    /// `needs` are those of the sink. `function` makes the name of a function from a symbol as it is printed.
    pub fn new(needs: Facts, function: fn(&[u8]) -> &[u8]) -> Self {
        Self { needs, function, ids: Memo::default(), key: Vec::new() }
    }

    /// The id of a frame whose function is still the printed symbol.
    #[inline]
    pub fn id(&mut self, frame: Frame, sink: &mut dyn SampleSink) -> FrameId {
        let mut key = frame.function;
        if key.is_empty()
            || self.needs.has(Facts::SOURCE | Facts::FILE | Facts::MODULE | Facts::ADDRESS | Facts::KIND)
        {
            self.write_key(&frame);
            key = &self.key;
        }
        self.ids.get(key, || sink.frame(Frame { function: (self.function)(frame.function), ..frame }))
    }

    /// Fills `key` with the facts that tell frames apart. Its texts end in a line break, which no line of input holds.
    fn write_key(&mut self, frame: &Frame) {
        let is_unnamed = frame.function.is_empty();
        let source = frame
            .source
            .filter(|_| self.needs.has(Facts::SOURCE | Facts::FILE))
            .unwrap_or(Source::new(b"", 0));
        let module = if is_unnamed || self.needs.has(Facts::MODULE) { frame.module } else { b"" };
        let address = frame.address.filter(|_| is_unnamed || self.needs.has(Facts::ADDRESS));
        self.key.clear();
        for text in [frame.function, source.file, module] {
            self.key.extend_from_slice(text);
            self.key.push(b'\n');
        }
        self.key.extend(source.line.to_le_bytes());
        self.key.extend(source.column.to_le_bytes());
        self.key.extend(address.unwrap_or(0).to_le_bytes());
        self.key.extend([frame.kind as u8, frame.inlined.into()]);
    }
}

//! Computes a value once for each distinct text, such as the id of the frame that a line describes.

use crate::model::Interner;

pub struct TextCache<T> {
    texts: Interner<u8>,
    values: Vec<T>,
}

impl<T> Default for TextCache<T> {
    fn default() -> Self {
        Self { texts: Interner::default(), values: Vec::new() }
    }
}

impl<T: Copy> TextCache<T> {
    /// The value of `text`. `make` runs only the first time that the text is seen.
    #[inline]
    pub fn get(&mut self, text: &[u8], make: impl FnOnce() -> T) -> T {
        let index = self.texts.intern(text) as usize;
        if index == self.values.len() {
            self.values.push(make());
        }
        self.values[index]
    }
}

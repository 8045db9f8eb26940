//! JSON text from any bytes.

use std::io::Write;

/// Whether the bytes can stand between quotes as they are.
#[inline]
pub fn is_plain(bytes: &[u8]) -> bool {
    // Without an early exit, the compiler checks a vector of bytes at a time.
    !bytes.iter().fold(false, |found, &byte| found | ((byte as i8) < 0x20) | (byte == b'"') | (byte == b'\\'))
}

/// Appends a JSON string. A byte that is not UTF-8 becomes the four characters `\xNN`, so that
/// different names stay different.
pub fn push_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    if is_plain(bytes) {
        out.extend_from_slice(bytes);
    } else {
        push_escaped(out, bytes);
    }
    out.push(b'"');
}

fn push_escaped(out: &mut Vec<u8>, bytes: &[u8]) {
    // Writing to a `Vec` cannot fail.
    for chunk in bytes.utf8_chunks() {
        for &byte in chunk.valid().as_bytes() {
            match byte {
                b'"' | b'\\' => out.extend([b'\\', byte]),
                ..b' ' => _ = write!(out, "\\u{byte:04x}"),
                _ => out.push(byte),
            }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(out, "\\\\x{byte:02x}"));
    }
}

/// Appends a JSON array. `push_item` appends each item.
#[inline]
pub fn push_array<T>(
    out: &mut Vec<u8>,
    items: impl IntoIterator<Item = T>,
    mut push_item: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(b'[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        push_item(out, item);
    }
    out.push(b']');
}

/// Appends a JSON object. `push_value` appends each member's value.
pub fn push_object<'a, T>(
    out: &mut Vec<u8>,
    members: impl IntoIterator<Item = (&'a [u8], T)>,
    mut push_value: impl FnMut(&mut Vec<u8>, T),
) {
    out.push(b'{');
    for (key, value) in members {
        push_string(Members(out).separated(), key);
        out.push(b':');
        push_value(out, value);
    }
    out.push(b'}');
}

/// Like [`push_array`], for an array too long to hold.
pub fn write_array<T>(
    out: &mut impl Write,
    items: impl IntoIterator<Item = T>,
    mut push_item: impl FnMut(&mut Vec<u8>, T),
) -> std::io::Result<()> {
    let mut array = ArrayWriter::new(out);
    items.into_iter().try_for_each(|item| array.push(|text| push_item(text, item)))?;
    array.finish()
}

/// Writes an array whose items come one by one.
pub struct ArrayWriter<'a, W> {
    out: &'a mut W,
    /// What has not been written yet.
    text: Vec<u8>,
    has_items: bool,
}

impl<'a, W: Write> ArrayWriter<'a, W> {
    pub fn new(out: &'a mut W) -> Self {
        Self { out, text: vec![b'['], has_items: false }
    }

    /// Adds the item that `push_item` appends.
    #[inline]
    pub fn push(&mut self, push_item: impl FnOnce(&mut Vec<u8>)) -> std::io::Result<()> {
        const WRITE_LEN: usize = 64 << 10;
        self.text.extend(std::mem::replace(&mut self.has_items, true).then_some(b','));
        push_item(&mut self.text);
        if self.text.len() >= WRITE_LEN {
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> std::io::Result<()> {
        self.text.push(b']');
        self.out.write_all(&self.text)
    }
}

pub fn push_integer(out: &mut Vec<u8>, integer: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// The end of an object that is being written: text that is empty, or ends in `{` or in a member.
pub struct Members<'a>(pub &'a mut Vec<u8>);

impl<'a> Members<'a> {
    /// Opens a member, whose value the caller appends. `key` must need no escaping.
    #[inline]
    pub fn key(self, key: &str) -> &'a mut Vec<u8> {
        let out = self.separated();
        out.push(b'"');
        out.extend_from_slice(key.as_bytes());
        out.extend_from_slice(b"\":");
        out
    }

    /// Adds a member, unless there is no value.
    #[inline]
    pub fn integer(self, key: &str, value: Option<impl itoa::Integer>) {
        if let Some(value) = value {
            push_integer(self.key(key), value);
        }
    }

    /// Adds a member, unless the text is empty.
    pub fn text(self, key: &str, text: &[u8]) {
        if !text.is_empty() {
            push_string(self.key(key), text);
        }
    }

    #[inline]
    fn separated(self) -> &'a mut Vec<u8> {
        if !matches!(self.0.last(), None | Some(b'{')) {
            self.0.push(b',');
        }
        self.0
    }
}

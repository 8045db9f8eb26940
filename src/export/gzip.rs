//! A gzip stream that leaves a small file uncompressed.

use std::io::{Result, Write};

use flate2::write::GzEncoder;
use flate2::{Compression, Crc};

/// Higher levels take much longer and save little on ids.
const LEVEL: u32 = 3;

/// Setting up the compressor takes longer than all else that is done for so few bytes.
const SMALL: u16 = 16 << 10;

/// Deflated, with no name or time, from an unknown system; and then a last block that is stored.
const STORED_HEAD: [u8; 11] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff, 1];

pub struct Gzip<W> {
    out: W,
    encoder: Option<GzEncoder<Vec<u8>>>,
}

impl<W: Write> Gzip<W> {
    pub fn new(out: W) -> Self {
        Self { out, encoder: None }
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        let encoder = self.encoder.get_or_insert_with(|| GzEncoder::new(Vec::new(), Compression::new(LEVEL)));
        encoder.write_all(bytes)?;
        self.out.write_all(encoder.get_mut().drain(..).as_slice())
    }

    /// Ends the stream with these bytes.
    pub fn finish(mut self, bytes: &[u8]) -> Result<()> {
        if self.encoder.is_some() || bytes.len() > SMALL.into() {
            self.put(bytes)?;
        }
        if let Some(encoder) = self.encoder {
            return self.out.write_all(&encoder.finish()?);
        }
        let (len, mut crc) = (bytes.len() as u16, Crc::new());
        crc.update(bytes);
        let (lengths, trailer) =
            ([len, !len].map(u16::to_le_bytes), [crc.sum(), len.into()].map(u32::to_le_bytes));
        self.out.write_all(&[&STORED_HEAD, lengths.as_flattened(), bytes, trailer.as_flattened()].concat())
    }
}

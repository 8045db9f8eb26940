//! gzip, zstd and xz, told by their first bytes.

use std::io::{self, Read};

use super::input::Input;
use super::read_ahead::ReadAhead;
use crate::error::{Error, Result};

/// Enough for a gzipped pprof file that was archived again; a file that unpacks to itself stops here.
const MAX_LAYERS: usize = 4;

type Decoder = Box<dyn Read + Send>;
type Open = fn(Input) -> Result<Decoder>;

impl Input {
    /// The input with every layer of compression taken off.
    pub fn decompressed(mut self) -> Result<Self> {
        for _ in 0..=MAX_LAYERS {
            let Some((format, open)) = compression(self.peek(6)?) else { return Ok(self) };
            let pace = self.pace();
            self = self.through(|packed| {
                Ok(ReadAhead::new(Unpacker { format, decoder: open(packed)?, unpacked: 0 }, pace))
            })?;
        }
        Err(Error::new(format!("compressed more than {MAX_LAYERS} times over")))
    }
}

/// The name and the decoder of the compression that `head` opens with, if any.
pub(super) fn compression(head: &[u8]) -> Option<(&'static str, Open)> {
    match head {
        [0x1f, 0x8b, ..] => Some(("gzip", gzip)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(("zstd", zstd)),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(("xz", xz)),
        _ => None,
    }
}

fn gzip(packed: Input) -> Result<Decoder> {
    Ok(Box::new(flate2::bufread::MultiGzDecoder::new(packed)))
}

#[cfg(feature = "zstd")]
fn zstd(packed: Input) -> Result<Decoder> {
    Ok(Box::new(zstd::Decoder::with_buffer(packed)?))
}

#[cfg(not(feature = "zstd"))]
fn zstd(_: Input) -> Result<Decoder> {
    Err(Error::missing_feature("a zstd file", "zstd"))
}

#[cfg(feature = "xz")]
fn xz(packed: Input) -> Result<Decoder> {
    use liblzma::stream::{CONCATENATED, Stream};
    /// `xz -9` needs 65 MiB to unpack; a header may ask for gigabytes.
    const MAX_MEMORY: u64 = 512 << 20;
    let stream = Stream::new_stream_decoder(MAX_MEMORY, CONCATENATED).map_err(Error::new)?;
    Ok(Box::new(liblzma::bufread::XzDecoder::new_stream(packed, stream)))
}

#[cfg(not(feature = "xz"))]
fn xz(_: Input) -> Result<Decoder> {
    Err(Error::missing_feature("an xz file", "xz"))
}

/// A decoder whose errors name the format and the place.
struct Unpacker {
    format: &'static str,
    decoder: Decoder,
    unpacked: u64,
}

impl Read for Unpacker {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let got = self.decoder.read(into).map_err(|error| {
            if error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Error>()) {
                return error;
            }
            let fault = match error.kind() {
                io::ErrorKind::UnexpectedEof => "cut off".to_owned(),
                _ => format!("unreadable ({error})"),
            };
            Error::new(format!("the {} data is {fault} after {} unpacked bytes", self.format, self.unpacked))
                .into()
        })?;
        self.unpacked += got as u64;
        Ok(got)
    }
}

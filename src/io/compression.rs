//! gzip, zstd and xz: told by its first bytes in an input, and by the file's name in an output.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::input::Input;
use super::read_ahead::ReadAhead;
use crate::error::{Error, Result};

/// Enough for a gzipped pprof file that was archived again; a file that unpacks to itself stops here.
const MAX_LAYERS: usize = 4;

/// Higher levels take much longer and save little on profiles.
pub const GZIP_LEVEL: flate2::Compression = flate2::Compression::new(3);

/// The name of the compression that `head` opens with, if any.
pub(super) fn compression_in(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x1f, 0x8b, ..] => Some("gzip"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some("zstd"),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some("xz"),
        _ => None,
    }
}

/// The name of the compression that a file's name asks for, if any.
fn compression_for(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    let is_asked_for = |(known, _): &(&str, &str)| extension.eq_ignore_ascii_case(known);
    [("gz", "gzip"), ("zst", "zstd"), ("xz", "xz")].into_iter().find(is_asked_for).map(|(_, name)| name)
}

/// A file's name without the extension of a compression: `run.jsonl` for `out/run.jsonl.zst`.
pub fn unpacked_name(path: &Path) -> &Path {
    let name = if compression_for(path).is_some() { path.file_stem() } else { path.file_name() };
    Path::new(name.unwrap_or_default())
}

/// Each compression but gzip has a feature of its name.
fn not_built(format: &str) -> Error {
    Error::missing_feature(if format == "xz" { "an xz file" } else { "a zstd file" }, format)
}

impl Input {
    /// The input with every layer of compression taken off.
    pub fn decompressed(mut self) -> Result<Self> {
        for _ in 0..=MAX_LAYERS {
            let Some(format) = compression_in(self.peek(6)?) else { return Ok(self) };
            let pace = self.pace();
            let stated_len = unpacked_len(&mut self)?;
            self = self.through(|packed| {
                Ok(ReadAhead::new(
                    Decompressor { format, decoder: decoder(format, packed)?, unpacked: 0 },
                    pace,
                ))
            })?;
            self.stated_len = stated_len;
        }
        Err(Error::new(format!("compressed more than {MAX_LAYERS} times over")))
    }
}

/// What the first frame of zstd data unpacks to, if it says. gzip and xz tell that only at their end, where a file
/// that is cut off has other bytes.
#[cfg(feature = "zstd")]
fn unpacked_len(packed: &mut Input) -> Result<Option<u64>> {
    const LONGEST_HEADER: usize = 18;
    Ok(zstd::zstd_safe::get_frame_content_size(packed.peek(LONGEST_HEADER)?).ok().flatten())
}

#[cfg(not(feature = "zstd"))]
fn unpacked_len(_: &mut Input) -> Result<Option<u64>> {
    Ok(None)
}

fn decoder(format: &str, packed: Input) -> Result<Box<dyn Read + Send>> {
    Ok(match format {
        "gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        #[cfg(feature = "zstd")]
        "zstd" => Box::new(zstd::Decoder::with_buffer(packed)?),
        #[cfg(feature = "xz")]
        "xz" => {
            use liblzma::stream::{CONCATENATED, Stream};
            /// `xz -9` needs 65 MiB to unpack; a header may ask for gigabytes.
            const MAX_MEMORY: u64 = 512 << 20;
            let stream = Stream::new_stream_decoder(MAX_MEMORY, CONCATENATED).map_err(Error::new)?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(packed, stream))
        }
        _ => return Err(not_built(format)),
    })
}

/// A decoder whose errors name the format and the place.
struct Decompressor {
    format: &'static str,
    decoder: Box<dyn Read + Send>,
    unpacked: u64,
}

impl Read for Decompressor {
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

/// A file, behind the compression that its name asks for.
pub enum Compressor {
    Plain(File),
    Gzip(Box<flate2::write::GzEncoder<File>>),
    #[cfg(feature = "zstd")]
    Zstd(zstd::Encoder<'static, File>),
    #[cfg(feature = "xz")]
    Xz(liblzma::write::XzEncoder<File>),
}

impl Compressor {
    pub fn for_name(path: Option<&Path>, file: File) -> Result<Self> {
        Ok(match path.and_then(compression_for) {
            None => Self::Plain(file),
            Some("gzip") => Self::Gzip(Box::new(flate2::write::GzEncoder::new(file, GZIP_LEVEL))),
            #[cfg(feature = "zstd")]
            Some("zstd") => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Self::Zstd(encoder)
            }
            // 3 is the highest level with xz's fast search for matches.
            #[cfg(feature = "xz")]
            Some("xz") => Self::Xz(liblzma::write::XzEncoder::new(file, 3)),
            Some(format) => return Err(not_built(format)),
        })
    }

    /// Writes the end of the compressed stream.
    pub fn finish(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Gzip(encoder) => encoder.try_finish(),
            #[cfg(feature = "zstd")]
            Self::Zstd(encoder) => encoder.do_finish(),
            #[cfg(feature = "xz")]
            Self::Xz(encoder) => encoder.try_finish(),
        }
    }
}

impl Write for Compressor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
            #[cfg(feature = "zstd")]
            Self::Zstd(encoder) => encoder.write(bytes),
            #[cfg(feature = "xz")]
            Self::Xz(encoder) => encoder.write(bytes),
        }
    }

    /// A file has no buffer, and a compressed stream is of use only once it is finished.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

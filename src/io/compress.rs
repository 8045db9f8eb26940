//! gzip, zstd and xz for output, told by the file's name.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::error::Result;

type Open = fn(File) -> Result<Encoder>;

const COMPRESSIONS: [(&str, Open); 3] = [("gz", gzip), ("zst", zstd), ("xz", xz)];

/// Higher levels take much longer and save little on profiles.
pub const GZIP_LEVEL: flate2::Compression = flate2::Compression::new(3);

/// A file, behind the compression that its name asks for.
pub enum Encoder {
    Plain(File),
    Gzip(Box<flate2::write::GzEncoder<File>>),
    #[cfg(feature = "zstd")]
    Zstd(zstd::Encoder<'static, File>),
    #[cfg(feature = "xz")]
    Xz(liblzma::write::XzEncoder<File>),
}

fn compression_of(path: &Path) -> Option<Open> {
    let extension = path.extension()?;
    COMPRESSIONS.into_iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, open)| open)
}

/// A file's name without the extension of a compression: `run.jsonl` for `out/run.jsonl.zst`.
pub fn unpacked_name(path: &Path) -> &Path {
    Path::new(
        if compression_of(path).is_some() { path.file_stem() } else { path.file_name() }.unwrap_or_default(),
    )
}

impl Encoder {
    pub fn for_name(path: Option<&Path>, file: File) -> Result<Self> {
        match path.and_then(compression_of) {
            Some(open) => open(file),
            None => Ok(Self::Plain(file)),
        }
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

impl Write for Encoder {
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

fn gzip(file: File) -> Result<Encoder> {
    Ok(Encoder::Gzip(Box::new(flate2::write::GzEncoder::new(file, GZIP_LEVEL))))
}

#[cfg(feature = "zstd")]
fn zstd(file: File) -> Result<Encoder> {
    let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.include_checksum(true)?;
    Ok(Encoder::Zstd(encoder))
}

#[cfg(not(feature = "zstd"))]
fn zstd(_: File) -> Result<Encoder> {
    Err(crate::error::Error::missing_feature("a zstd file", "zstd"))
}

#[cfg(feature = "xz")]
fn xz(file: File) -> Result<Encoder> {
    /// The highest level with xz's fast search for matches.
    const LEVEL: u32 = 3;
    Ok(Encoder::Xz(liblzma::write::XzEncoder::new(file, LEVEL)))
}

#[cfg(not(feature = "xz"))]
fn xz(_: File) -> Result<Encoder> {
    Err(crate::error::Error::missing_feature("an xz file", "xz"))
}

//! UTF-16 text, as PowerShell and Windows editors save it.

use std::io::{self, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::Input;
use crate::error::{Error, Result};

pub fn decoded(input: Input, is_big_endian: bool) -> Result<Input> {
    let encoding = if is_big_endian { UTF_16BE } else { UTF_16LE };
    input.through(|input| {
        Ok(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(EvenLength { input, len: 0 }))
    })
}

/// Fails at the end of UTF-16 text that was cut within a character, which the decoder would pass in silence.
struct EvenLength {
    input: Input,
    len: usize,
}

impl Read for EvenLength {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let got = self.input.read(into)?;
        self.len = self.len.wrapping_add(got);
        if got == 0 && self.len % 2 == 1 {
            return Err(Error::new("the UTF-16 text is cut off in the middle of a character").into());
        }
        Ok(got)
    }
}

//! The parts of a MOJO stream. An event is a byte for its kind, then signed variable-length numbers and strings that end in 0.

use std::io::{BufRead, Read};

use crate::error::{Error, Result};
use crate::io::{Input, MAX_LINE, too_long};
use crate::model::Weight;

pub const MAGIC: &[u8] = b"MOJ";
const LATEST_VERSION: u64 = 4;

pub struct MojoStream<'a> {
    reader: &'a mut Input,
    pub version: u64,
    /// How many bytes have been read.
    pub offset: u64,
    /// Whether the stream ended in the middle of an event.
    pub is_cut_off: bool,
}

impl<'a> MojoStream<'a> {
    pub fn new(reader: &'a mut Input) -> Self {
        Self { reader, version: 0, offset: 0, is_cut_off: false }
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.reader.fill_buf()?.is_empty())
    }

    /// Reads what follows the first byte of a recording.
    pub fn header(&mut self) -> Result<()> {
        if [self.byte()?, self.byte()?] != MAGIC[1..] {
            return Err(Error::new("this is neither an event nor `MOJ`"));
        }
        self.version = self.number()?;
        match self.version {
            1..=LATEST_VERSION => Ok(()),
            version => {
                Err(Error::new(format!("this is version {version} of MOJO; 1 to {LATEST_VERSION} are read")))
            }
        }
    }

    pub fn skip_numbers(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    pub fn byte(&mut self) -> Result<u8> {
        let Some(&byte) = self.reader.fill_buf()?.first() else { return Err(self.cut_off()) };
        self.reader.consume(1);
        self.offset += 1;
        Ok(byte)
    }

    fn cut_off(&mut self) -> Error {
        self.is_cut_off = true;
        Error::new("the recording is cut off")
    }

    /// The magnitude of a number, and whether it is negative. The first byte has the sign and six bits, and each
    /// other one seven, lowest first. A byte's top bit says that another follows.
    fn signed(&mut self) -> Result<(u64, bool)> {
        let too_large = || Error::new("a number is larger than 64 bits");
        let first = self.byte()?;
        let mut magnitude = u128::from(first & 0x3f);
        let mut byte = first;
        for shift in (6..).step_by(7) {
            if byte & 0x80 == 0 {
                break;
            } else if shift >= u64::BITS {
                return Err(too_large());
            }
            byte = self.byte()?;
            magnitude |= u128::from(byte & 0x7f) << shift;
        }
        Ok((magnitude.try_into().map_err(|_| too_large())?, first & 0x40 != 0))
    }

    pub fn number(&mut self) -> Result<u64> {
        Ok(self.signed()?.0)
    }

    pub fn weight(&mut self) -> Result<Weight> {
        let (magnitude, is_negative) = self.signed()?;
        Ok(if is_negative { Weight::from(magnitude).negated() } else { magnitude.into() })
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.offset += self.reader.by_ref().take(MAX_LINE as u64).read_until(0, &mut text)? as u64;
        match text.pop_if(|last| *last == 0) {
            Some(_) => Ok(text),
            None if text.len() == MAX_LINE => Err(too_long("name")),
            None => Err(self.cut_off()),
        }
    }
}

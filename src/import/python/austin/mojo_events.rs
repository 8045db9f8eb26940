//! The events of a MOJO stream: a byte for the kind, then signed variable-length numbers and strings that end in 0.

use std::io::{BufRead, Read};

use crate::error::{Error, Result};
use crate::io::{MAX_LINE, too_long};
use crate::model::Weight;

pub const MAGIC: &[u8] = b"MOJ";
const LATEST_VERSION: u64 = 4;

/// Keys of strings and frames hold within one process, and may be given new meanings.
pub enum Event {
    Metadata {
        key: Vec<u8>,
        value: Vec<u8>,
    },
    /// Opens a sample. The interpreter's number is there from version 3 on.
    Stack {
        pid: u64,
        interpreter: Option<u64>,
        thread: Vec<u8>,
    },
    DefineString {
        key: u64,
        text: Vec<u8>,
    },
    /// The file and the function are keys of strings.
    DefineFrame {
        key: u64,
        file: u64,
        function: u64,
        line: u64,
    },
    /// The next frame, from the root, by its key.
    Frame(u64),
    KernelFrame(Vec<u8>),
    /// A frame that Austin could not read.
    InvalidFrame,
    CollectingGarbage,
    Idle,
    Microseconds(Weight),
    Bytes(Weight),
    /// The stack of the thread's previous sample goes below the frames read so far, as their callers.
    RepeatStack,
    /// The frames up to the next time, and that time, are a suspended coroutine's and not the thread's.
    TaskStack,
    /// Says nothing about a sample.
    Other,
}

pub struct Events<R> {
    reader: R,
    version: u64,
    /// How many bytes have been read.
    pub offset: u64,
    /// Whether the stream ended in the middle of an event.
    pub is_cut_off: bool,
}

impl<R: BufRead> Events<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, version: 0, offset: 0, is_cut_off: false }
    }

    /// `None` at the end of the stream.
    pub fn next(&mut self) -> Result<Option<Event>> {
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        Ok(Some(match self.byte()? {
            // Recordings may be joined end to end.
            kind if kind == MAGIC[0] => self.header()?,
            _ if self.version == 0 => return Err(Error::new("this does not open with `MOJ`")),
            1 => Event::Metadata { key: self.string()?, value: self.string()? },
            2 => Event::Stack {
                pid: self.number()?,
                interpreter: if self.version >= 3 { Some(self.number()?) } else { None },
                thread: self.string()?,
            },
            3 => self.frame_definition()?,
            4 => Event::InvalidFrame,
            5 => Event::Frame(self.number()?),
            6 => Event::KernelFrame(self.string()?),
            7 => Event::CollectingGarbage,
            8 => Event::Idle,
            9 => Event::Microseconds(self.weight()?),
            10 => Event::Bytes(self.weight()?),
            11 => Event::DefineString { key: self.number()?, text: self.string()? },
            // A reference to a string.
            12 => self.skip_numbers(1).map(|()| Event::Other)?,
            13 => Event::RepeatStack,
            14 => self.skip_numbers(2).map(|()| Event::TaskStack)?,
            // One task waits for another.
            15 => self.skip_numbers(2).map(|()| Event::Other)?,
            kind => return Err(Error::new(format!("MOJO has no event of kind {kind}"))),
        }))
    }

    /// Reads what follows the first byte of a recording.
    fn header(&mut self) -> Result<Event> {
        if [self.byte()?, self.byte()?] != MAGIC[1..] {
            return Err(Error::new("this is neither an event nor `MOJ`"));
        }
        self.version = self.number()?;
        match self.version {
            1..=LATEST_VERSION => Ok(Event::Other),
            version => {
                Err(Error::new(format!("this is version {version} of MOJO; 1 to {LATEST_VERSION} are read")))
            }
        }
    }

    fn frame_definition(&mut self) -> Result<Event> {
        let event = Event::DefineFrame {
            key: self.number()?,
            file: self.number()?,
            function: self.number()?,
            line: self.number()?,
        };
        // The last line, and the first and last column.
        self.skip_numbers(if self.version >= 2 { 3 } else { 0 })?;
        Ok(event)
    }

    fn skip_numbers(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.number().map(drop))
    }

    fn byte(&mut self) -> Result<u8> {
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

    fn number(&mut self) -> Result<u64> {
        Ok(self.signed()?.0)
    }

    fn weight(&mut self) -> Result<Weight> {
        let (magnitude, is_negative) = self.signed()?;
        Ok(if is_negative { Weight::from(magnitude).negated() } else { magnitude.into() })
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        self.offset += self.reader.by_ref().take(MAX_LINE as u64).read_until(0, &mut text)? as u64;
        match text.pop_if(|last| *last == 0) {
            Some(_) => Ok(text),
            None if text.len() == MAX_LINE => Err(too_long("name")),
            None => Err(self.cut_off()),
        }
    }
}

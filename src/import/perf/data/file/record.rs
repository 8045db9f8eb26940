//! The frame around every record, and the numbers that tell records apart.

use super::fields::Fields;
use crate::error::Error;

pub const MMAP: u32 = 1;
pub const LOST: u32 = 2;
pub const COMM: u32 = 3;
pub const EXIT: u32 = 4;
pub const FORK: u32 = 7;
pub const SAMPLE: u32 = 9;
pub const MMAP2: u32 = 10;
pub const LOST_SAMPLES: u32 = 13;
pub const KSYMBOL: u32 = 17;
/// From here on records come from perf rather than the kernel, and carry no time.
pub const ATTR: u32 = 64;
pub const TRACING_DATA: u32 = 66;
pub const BUILD_ID: u32 = 67;
pub const FINISHED_ROUND: u32 = 68;
pub const AUXTRACE_INFO: u32 = 70;
pub const AUXTRACE: u32 = 71;
pub const EVENT_UPDATE: u32 = 78;
pub const FEATURE: u32 = 80;
pub const COMPRESSED: u32 = 81;
pub const COMPRESSED2: u32 = 83;

/// The length of the type, flags and size that open a record.
pub const FRAME: usize = 8;

/// Whose code was running.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Kernel,
    User,
    /// A hypervisor or a guest, for which the recording has no mappings.
    Foreign,
}

impl Mode {
    pub fn of(misc: u16) -> Self {
        match misc & 7 {
            1 => Self::Kernel,
            2 => Self::User,
            _ => Self::Foreign,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u32,
    pub misc: u16,
    pub body: &'a [u8],
    /// Where it starts in the file, or where the compressed record that held it does.
    pub offset: u64,
}

impl<'a> Record<'a> {
    /// The record that opens `bytes`, or `None` if it is not all there yet.
    pub fn first(bytes: &'a [u8], offset: u64) -> Result<Option<Self>, Error> {
        let Some((kind, misc, size)) = frame(bytes) else { return Ok(None) };
        // Android's simpleperf numbers its own records from 32,768.
        if size < FRAME || !matches!(kind, 1..256 | 0x8000..0x8100) {
            return Err(damaged(offset, format!("no record has type {kind} and size {size}")));
        }
        Ok(bytes.get(FRAME..size).map(|body| Self { kind, misc, body, offset }))
    }

    pub fn size(&self) -> usize {
        FRAME + self.body.len()
    }

    pub fn fields(&self) -> Fields<'a> {
        Fields(self.body)
    }

    pub fn too_short(&self) -> Error {
        damaged(self.offset, format!("a record of type {} is too short for its fields", self.kind))
    }
}

/// The type, flags and size at the start of `bytes`.
pub fn frame(bytes: &[u8]) -> Option<(u32, u16, usize)> {
    let mut fields = Fields(bytes);
    Some((fields.u32()?, fields.u16()?, fields.u16()?.into()))
}

pub fn damaged(offset: u64, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the recording is damaged at byte {offset}: {cause}"))
}

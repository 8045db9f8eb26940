//! The prefix of every record, and the numbers that tell records apart.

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
pub const SWITCH: u32 = 14;
pub const KSYMBOL: u32 = 17;
pub const CALLCHAIN_DEFERRED: u32 = 22;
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

/// A flag of a `COMM` record: an exec set the name.
pub const MISC_EXEC: u16 = 1 << 13;

/// What every recording opens with.
pub const MAGIC: &[u8] = b"PERFILE2";

/// The length of the type, flags and size that open a record.
pub const PREFIX_LEN: usize = 8;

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

/// A thread and its process. Each is -1 where the kernel could not tell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task {
    pub pid: i32,
    pub tid: i32,
}

impl Task {
    pub fn read(fields: &mut Fields) -> Option<Self> {
        Some(Self { pid: fields.i32()?, tid: fields.i32()? })
    }

    pub fn from_word(word: u64) -> Self {
        Self { pid: word as i32, tid: (word >> 32) as i32 }
    }
}

/// The fields of a `FORK` or an `EXIT` record.
pub struct Fork {
    pub child: Task,
    pub parent: Task,
}

impl Fork {
    pub fn read(fields: &mut Fields) -> Option<Self> {
        let pid = fields.i32()?;
        let parent_pid = fields.i32()?;
        Some(Self {
            child: Task { pid, tid: fields.i32()? },
            parent: Task { pid: parent_pid, tid: fields.i32()? },
        })
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u32,
    /// Flags, whose meaning depends on the kind.
    pub misc: u16,
    pub body: &'a [u8],
    /// Where it starts in the file, or where the compressed record that held it does.
    pub offset: u64,
}

impl<'a> Record<'a> {
    /// The record that opens `bytes`, or `None` if it is not all there yet.
    #[inline]
    pub fn first(bytes: &'a [u8], offset: u64) -> Result<Option<Self>, Error> {
        let Some(Prefix { kind, misc, size }) = Prefix::read(bytes) else { return Ok(None) };
        // Android's simpleperf numbers its own records from 32,768.
        if size < PREFIX_LEN || !matches!(kind, 1..256 | 0x8000..0x8100) {
            let unknown = || damaged(offset, format!("no record has type {kind} and size {size}"));
            return Err(if bytes.starts_with(MAGIC) { joined(offset) } else { unknown() });
        }
        Ok(bytes.get(PREFIX_LEN..size).map(|body| Self { kind, misc, body, offset }))
    }

    pub fn size(&self) -> usize {
        PREFIX_LEN + self.body.len()
    }

    pub fn fields(&self) -> Fields<'a> {
        Fields(self.body)
    }

    pub fn too_short(&self) -> Error {
        damaged(self.offset, format!("a record of type {} is too short for its fields", self.kind))
    }
}

/// What every record opens with.
pub struct Prefix {
    pub kind: u32,
    pub misc: u16,
    /// Of the whole record.
    pub size: usize,
}

impl Prefix {
    #[inline]
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        Some(Self { kind: fields.u32()?, misc: fields.u16()?, size: fields.u16()?.into() })
    }
}

/// For recordings that `cat` has joined.
pub fn joined(offset: u64) -> Error {
    Error::new(format!("a second perf.data file begins at byte {offset}"))
        .hint("name the files one by one, which adds them up")
}

pub fn damaged(offset: u64, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the recording is damaged at byte {offset}: {cause}"))
}

//! What is known of a stopped thread: some of its registers, and a copy of the top of its stack.

use gimli::Register;

/// Enough for the integer registers and the program counter of every architecture.
const REGISTER_COUNT: usize = 33;

#[derive(Clone)]
pub struct Registers {
    values: [u64; REGISTER_COUNT],
    /// One bit for each register whose value is known.
    known: u64,
}

impl Default for Registers {
    fn default() -> Self {
        Self { values: [0; REGISTER_COUNT], known: 0 }
    }
}

impl Registers {
    pub fn tracks(register: Register) -> bool {
        usize::from(register.0) < REGISTER_COUNT
    }

    #[inline]
    pub fn get(&self, register: Register) -> Option<u64> {
        let value = *self.values.get(usize::from(register.0))?;
        (self.known >> register.0 & 1 == 1).then_some(value)
    }

    #[inline]
    pub fn set(&mut self, register: Register, value: Option<u64>) {
        if let Some(slot) = self.values.get_mut(usize::from(register.0)) {
            *slot = value.unwrap_or(0);
            self.known = self.known & !(1 << register.0) | u64::from(value.is_some()) << register.0;
        }
    }
}

/// Why a value cannot be had.
#[derive(Clone, Copy, PartialEq)]
pub enum Unavailable {
    /// It lies below the stack pointer at which the thread was stopped.
    BelowCopy,
    /// It lies further up the stack than was copied.
    AboveCopy,
    /// It depends on an unknown register, or its rule makes no sense.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct StackCopy<'a> {
    /// The address of the first byte.
    pub start: u64,
    pub bytes: &'a [u8],
    /// Those that follow them, if they have been found elsewhere.
    pub more: &'a [u8],
    pub word_size: u8,
}

impl StackCopy<'_> {
    #[inline]
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < (self.bytes.len() + self.more.len()) as u64
    }

    #[inline]
    pub fn word_at(&self, address: u64) -> Result<u64, Unavailable> {
        let offset = address.checked_sub(self.start).ok_or(Unavailable::BelowCopy)?;
        let offset = usize::try_from(offset).unwrap_or(usize::MAX);
        let rest = match offset.checked_sub(self.bytes.len()) {
            None => &self.bytes[offset..],
            Some(beyond) => self.more.get(beyond..).unwrap_or_default(),
        };
        let word = match self.word_size {
            8 => rest.first_chunk().map(|word| u64::from_le_bytes(*word)),
            _ => rest.first_chunk().map(|word| u32::from_le_bytes(*word).into()),
        };
        word.ok_or(Unavailable::AboveCopy)
    }
}

//! What unwinding needs to know of each processor. Registers go by their DWARF numbers.

use gimli::{AArch64, Register, X86, X86_64};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Architecture {
    X86_64,
    /// A 32-bit process, on either kind of kernel.
    X86,
    Arm64,
}

/// The code to which a signal handler returns, and the registers that the kernel has saved for it.
pub struct SignalReturn {
    pub code: &'static [u8],
    /// How far above the stack pointer the first register is saved.
    pub saved_at: i64,
    /// The registers in the order saved.
    pub registers: &'static [u16],
}

impl Architecture {
    /// The size of an address in bytes.
    pub fn word_size(self) -> u8 {
        match self {
            Self::X86_64 | Self::Arm64 => 8,
            Self::X86 => 4,
        }
    }

    pub fn program_counter(self) -> Register {
        match self {
            Self::X86_64 => X86_64::RA,
            Self::X86 => X86::RA,
            Self::Arm64 => AArch64::PC,
        }
    }

    pub fn stack_pointer(self) -> Register {
        match self {
            Self::X86_64 => X86_64::RSP,
            Self::X86 => X86::ESP,
            Self::Arm64 => AArch64::SP,
        }
    }

    pub fn frame_pointer(self) -> Register {
        match self {
            Self::X86_64 => X86_64::RBP,
            Self::X86 => X86::EBP,
            Self::Arm64 => AArch64::X29,
        }
    }

    /// Where a call leaves the return address, if not on the stack.
    pub fn link_register(self) -> Option<Register> {
        (self == Self::Arm64).then_some(AArch64::X30)
    }

    /// A return address without the signature that arm64's pointer authentication puts in its top bits.
    pub fn without_signature(self, address: u64) -> u64 {
        if self == Self::Arm64 { address & ((1 << 48) - 1) } else { address }
    }

    /// The code that ends a signal handler. Neither musl nor arm64's vdso has a rule for it, so it is
    /// recognised by its bytes.
    pub fn signal_return(self) -> Option<SignalReturn> {
        match self {
            // mov $15, %rax; syscall
            Self::X86_64 => Some(SignalReturn {
                code: &[0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05],
                saved_at: 40,
                registers: &[8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16],
            }),
            // mov x8, #139; svc #0
            Self::Arm64 => Some(SignalReturn {
                code: &[0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4],
                saved_at: 312,
                registers: &ARM64_REGISTERS,
            }),
            Self::X86 => None,
        }
    }

    /// The registers to ask the kernel for: one bit for each of perf's numbers that unwinding can use.
    pub fn perf_register_mask(self) -> u64 {
        (0..u64::BITS).filter(|&number| self.perf_register(number).is_some()).map(|number| 1 << number).sum()
    }

    /// The register that has this number in a perf recording, if unwinding can use it.
    pub fn perf_register(self, number: u32) -> Option<Register> {
        // perf's order on x86 is ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments, r8 to r15.
        let number = number as usize;
        let dwarf_number = match self {
            Self::X86_64 if (16..24).contains(&number) => Some(number as u16 - 8),
            Self::X86_64 => [0, 3, 2, 1, 4, 5, 6, 7, 16].get(number).copied(),
            Self::X86 => [0, 3, 1, 2, 6, 7, 5, 4, 8].get(number).copied(),
            Self::Arm64 => ARM64_REGISTERS.get(number).copied(),
        };
        dwarf_number.map(Register)
    }
}

/// x0 to x30, sp and pc, which DWARF, perf and the signal frame all keep in this order.
const ARM64_REGISTERS: [u16; 33] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
    29, 30, 31, 32,
];

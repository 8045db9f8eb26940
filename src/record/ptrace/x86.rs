//! Where x86-64 has each register in `RegisterWords`, and how it numbers its system calls.

use crate::sys::linux::ptrace::RegisterWords;

pub const RBP: usize = 4;
pub const R10: usize = 7;
pub const R9: usize = 8;
pub const R8: usize = 9;
pub const RAX: usize = 10;
pub const RCX: usize = 11;
pub const RDX: usize = 12;
pub const RSI: usize = 13;
pub const RDI: usize = 14;
/// The number of the system call that the thread is in, or else -1.
pub const ORIGINAL_RAX: usize = 15;
pub const RIP: usize = 16;
const CODE_SEGMENT: usize = 17;
pub const RSP: usize = 19;

/// perf's number and our index, for each register that unwinding can use.
#[rustfmt::skip]
pub const IN_PERFS_ORDER: [(u32, usize); 17] = [
    (0, RAX), (1, 5), (2, RCX), (3, RDX), (4, RSI), (5, RDI), (6, RBP), (7, RSP), (8, RIP),
    (16, R8), (17, R9), (18, R10), (19, 6), (20, 3), (21, 2), (22, 1), (23, 0),
];

pub fn is_32_bit(registers: &RegisterWords) -> bool {
    registers[CODE_SEGMENT] == 0x23
}

pub fn is_in_call(registers: &RegisterWords) -> bool {
    registers[ORIGINAL_RAX] as i32 >= 0
}

/// The numbers of system calls.
pub mod call {
    pub const READ: u64 = 0;
    pub const WRITE: u64 = 1;
    pub const CLOSE: u64 = 3;
    pub const CLOSE_IN_32_BITS: u64 = 6;
    pub const WRITEV: u64 = 20;
    pub const SENDTO: u64 = 44;
    pub const RECVFROM: u64 = 45;
    pub const SENDMSG: u64 = 46;
    pub const EXECVE: u64 = 59;
    pub const GETRANDOM: u64 = 318;
}

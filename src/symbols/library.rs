//! What an address can lie in: a file, the vdso, code compiled at run time, or a part of the kernel.

use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LibraryKind {
    /// An ELF program or shared library.
    File {
        inode: Option<u64>,
    },
    Vdso {
        is_64_bit: bool,
    },
    /// Anonymous executable memory. Its path is that of the process's `perf-PID.map`.
    Jit,
    Kernel,
    /// A kernel module that is loaded at `start`.
    Module {
        start: u64,
    },
    /// Code that the kernel made while running, such as a BPF program. Its path is its name.
    Generated,
    /// Memory that holds no code.
    Data,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Library {
    pub kind: LibraryKind,
    /// On the machine that was profiled.
    pub path: Arc<[u8]>,
    pub build_id: Option<Vec<u8>>,
}

/// What a recording knows of its kernel.
#[derive(Clone, Default)]
pub struct Kernel {
    pub build_id: Option<Vec<u8>>,
    pub release: Option<Vec<u8>>,
    pub anchor: Option<Anchor>,
}

/// A kernel symbol and its address at the time. Each boot puts the kernel somewhere else.
#[derive(Clone)]
pub struct Anchor {
    pub symbol: Vec<u8>,
    pub address: u64,
}

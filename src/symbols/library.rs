//! What an address can lie in: a file, the vdso, code compiled at run time, or a part of the kernel.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::open_file::{OpenFile, OpenFolder};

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
    pub access: Access,
}

impl Library {
    /// One that is found by its path.
    pub fn new(kind: LibraryKind, path: &[u8], build_id: Option<&[u8]>) -> Self {
        Self { kind, path: path.into(), build_id: build_id.map(<[u8]>::to_vec), access: Access::ByPath }
    }

    /// False for a file that was opened while its process lived, and has been overwritten since.
    pub fn is_intact(&self) -> bool {
        !matches!(&self.access, Access::Open(file) if file.content().is_none())
    }
}

/// How a library's file is reached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Access {
    /// By its path and its build id, as for a saved recording.
    ByPath,
    Open(Arc<OpenFile>),
    /// It could not be opened while its process lived. What lies at its path now is another file.
    Lost,
    LiveMap(Arc<LiveMap>),
}

/// Where a live process writes its JIT map, if it writes one.
pub struct LiveMap {
    /// The process's `/tmp`.
    pub folder: Arc<OpenFolder>,
    /// The process's id in its own namespace.
    pub pid: i32,
    /// An older map is that of an earlier process with the same id.
    pub not_before: SystemTime,
}

impl LiveMap {
    /// The map, if the process has written one by now.
    pub fn path(&self) -> Option<PathBuf> {
        let path = self.folder.path.join(format!("perf-{}.map", self.pid));
        (path.symlink_metadata().ok()?.modified().ok()? >= self.not_before).then_some(path)
    }
}

/// There is one for each process.
impl PartialEq for LiveMap {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for LiveMap {}

impl Hash for LiveMap {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pid.hash(state);
    }
}

/// What a recording knows of its kernel.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub build_id: Option<Vec<u8>>,
    pub release: Option<Vec<u8>>,
    pub anchor: Option<Anchor>,
}

/// A kernel symbol and its address at the time. Each boot puts the kernel somewhere else.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Anchor {
    pub symbol: Vec<u8>,
    pub address: u64,
}

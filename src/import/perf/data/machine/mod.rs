//! The recorded machine: replays each record that changes it, and places addresses in its libraries.

mod places;
mod tasks;

use std::ops::Range;
use std::rc::Rc;

use self::places::Place;
pub use self::places::{PlaceId, Places};
use self::tasks::{Mapping, Space, Tasks};
use super::file::header::{self, Header};
use super::file::record::{self, Mode, Record};
use super::file::words;
use crate::error::Result;
use crate::folded::UNKNOWN;
use crate::import::perf::spelling::Site;
use crate::symbols::{Kernel, Kind, Libraries, Library, LibraryId, Ranges};

const KERNEL: &[u8] = b"[kernel.kallsyms]";

/// On a mapping, that it is data. On a name, that an exec set it. On a fork, that perf made it up.
const MISC_VARIANT: u16 = 1 << 13;
const MISC_BUILD_ID: u16 = 1 << 14;
const PROT_EXEC: u32 = 4;
const MAP_HUGETLB: u32 = 0x40000;
const KSYMBOL_UNREGISTER: u16 = 1;

/// From here up, a word in a call chain says whose frames follow.
const FIRST_MARKER: u64 = -4095i64 as u64;
const HYPERVISOR_MARKER: u64 = -32i64 as u64;
const KERNEL_MARKER: u64 = -128i64 as u64;
const USER_MARKER: u64 = -512i64 as u64;

struct Mmap<'a> {
    task: (i32, i32),
    start: u64,
    len: u64,
    offset: u64,
    inode: Option<u64>,
    build_id: Option<&'a [u8]>,
    executable: bool,
    huge: bool,
    path: &'a [u8],
}

impl<'a> Mmap<'a> {
    fn parse(record: &Record<'a>) -> Option<Self> {
        let mut fields = record.fields();
        let (task, start, len, offset) =
            ((fields.i32()?, fields.i32()?), fields.u64()?, fields.u64()?, fields.u64()?);
        let (mut inode, mut build_id) = (None, None);
        let (mut executable, mut huge) = (record.misc & MISC_VARIANT == 0, false);
        if record.kind == record::MMAP2 {
            let identity = fields.bytes(24)?;
            if record.misc & MISC_BUILD_ID == 0 {
                inode = words(identity).nth(1).filter(|&inode| inode != 0);
            } else {
                build_id = Some(identity[4..].get(..identity[0].into())?).filter(|id| !id.is_empty());
            }
            (executable, huge) = (fields.u32()? & PROT_EXEC != 0, fields.u32()? & MAP_HUGETLB != 0);
        }
        Some(Self { task, start, len, offset, inode, build_id, executable, huge, path: fields.last_string() })
    }

    fn is_anonymous(&self) -> bool {
        let prefixes: [&[u8]; 7] =
            [b"//anon", b"/dev/zero", b"/anon_hugepage", b"[stack", b"/SYSV", b"[heap]", b"[anon:"];
        self.huge || prefixes.iter().any(|prefix| self.path.starts_with(prefix))
    }
}

/// A sample's stack, leaf first.
#[derive(Default)]
pub struct Stack {
    pub addresses: Vec<u64>,
    pub places: Vec<PlaceId>,
}

impl Stack {
    pub fn clear(&mut self) {
        self.addresses.clear();
        self.places.clear();
    }
}

pub struct Machine {
    pub tasks: Tasks,
    pub libraries: Libraries,
    pub places: Places,
    /// Modules and generated code. Any other kernel address is the kernel's own.
    kernel_extras: Ranges<LibraryId>,
    kernel: Option<LibraryId>,
    kernel_text: Range<u64>,
    kernel_version: u64,
    /// As the kernel reported them on the way, and as perf totalled them at the end.
    lost: [u64; 2],
}

impl Machine {
    pub fn new(libraries: Libraries) -> Self {
        let (tasks, places, kernel_extras) = (Tasks::new(), Places::new(), Ranges::default());
        Self {
            tasks,
            libraries,
            places,
            kernel_extras,
            kernel: None,
            kernel_text: 0..0,
            kernel_version: 0,
            lost: [0; 2],
        }
    }

    pub fn lost_samples(&self) -> u64 {
        self.lost[0].max(self.lost[1])
    }

    /// Takes in any record but a sample.
    pub fn apply(&mut self, header: &Header, record: &Record) -> Result<()> {
        if !matches!(record.kind, record::MMAP | record::MMAP2) {
            return self.try_apply(record).ok_or_else(|| record.too_short());
        }
        let mmap = Mmap::parse(record).ok_or_else(|| record.too_short())?;
        match Mode::of(record.misc) {
            Mode::Kernel => self.map_in_kernel(header, &mmap),
            Mode::User => self.map_in_process(header, &mmap)?,
            Mode::Foreign => {}
        }
        Ok(())
    }

    fn try_apply(&mut self, record: &Record) -> Option<()> {
        let mut fields = record.fields();
        match record.kind {
            record::COMM => {
                let (pid, tid) = (fields.i32()?, fields.i32()?);
                self.tasks.rename(pid, tid, fields.last_string());
                if record.misc & MISC_VARIANT != 0 {
                    self.tasks.revive(pid, tid);
                }
            }
            record::FORK | record::EXIT => {
                let (pid, parent_pid, tid, parent_tid) =
                    (fields.i32()?, fields.i32()?, fields.i32()?, fields.i32()?);
                match record.kind {
                    record::EXIT => self.tasks.exit(tid),
                    _ => {
                        self.tasks.fork((pid, tid), (parent_pid, parent_tid), record.misc & MISC_VARIANT == 0)
                    }
                }
            }
            record::KSYMBOL => {
                let (start, len, _kind, flags) =
                    (fields.u64()?, fields.u32()?.into(), fields.u16()?, fields.u16()?);
                self.kernel_version += 1;
                if flags & KSYMBOL_UNREGISTER == 0 {
                    let code =
                        Library { kind: Kind::Generated, path: fields.last_string().into(), build_id: None };
                    self.kernel_extras.insert(start, len, self.libraries.id(code));
                } else {
                    self.kernel_extras.remove(start, len);
                }
            }
            record::LOST => self.lost[0] = self.lost[0].saturating_add(fields.u64().and(fields.u64())?),
            record::LOST_SAMPLES => self.lost[1] = self.lost[1].saturating_add(fields.u64()?),
            _ => {}
        }
        Some(())
    }

    fn library(&mut self, header: &Header, mmap: &Mmap, kind: Kind, path: &[u8]) -> LibraryId {
        let build_id = mmap.build_id.or_else(|| header.build_id(path)).map(<[u8]>::to_vec);
        self.libraries.id(Library { kind, path: path.into(), build_id })
    }

    fn map_in_kernel(&mut self, header: &Header, mmap: &Mmap) {
        self.kernel_version += 1;
        if let Some(anchor) = mmap.path.strip_prefix(KERNEL) {
            let kernel = &mut self.libraries.kernel;
            kernel.anchor = (mmap.offset != 0 && !anchor.is_empty()).then(|| (anchor.to_vec(), mmap.offset));
            kernel.build_id = mmap.build_id.map(<[u8]>::to_vec).or(kernel.build_id.take());
            self.kernel_text = mmap.start..mmap.start.saturating_add(mmap.len);
            self.kernel = Some(self.library(header, mmap, Kind::Kernel, KERNEL));
        } else if matches!(mmap.path.first(), Some(b'/' | b'[')) {
            let module = self.library(header, mmap, Kind::Module { start: mmap.start }, mmap.path);
            self.kernel_extras.insert(mmap.start, mmap.len, module);
        }
    }

    fn map_in_process(&mut self, header: &Header, mmap: &Mmap) -> Result<()> {
        let in_file = mmap.start.wrapping_sub(mmap.offset);
        let jit_map;
        let (kind, path, bias) = match mmap.path {
            _ if mmap.is_anonymous() && mmap.executable => {
                jit_map = format!("/tmp/perf-{}.map", mmap.task.0);
                (Kind::Jit, jit_map.as_bytes(), 0)
            }
            path if mmap.is_anonymous() => (Kind::Bare, path, 0),
            path @ b"[vdso]" => (Kind::Vdso { is_64_bit: mmap.start > u32::MAX.into() }, path, mmap.start),
            path @ [b'/', ..] if mmap.executable => (Kind::File { inode: mmap.inode }, path, in_file),
            path => (Kind::Bare, path, in_file),
        };
        let library = self.library(header, mmap, kind, path);
        self.tasks.map(mmap.task, mmap.start, mmap.len, Mapping { library, bias })
    }

    /// Fills `stack` from a call chain, in which markers set the mode of the addresses after them.
    pub fn place_chain(&mut self, space: &Space, chain: &[u8], stack: &mut Stack) {
        let mut mode = Mode::User;
        for word in words(chain) {
            match word {
                KERNEL_MARKER => mode = Mode::Kernel,
                USER_MARKER => mode = Mode::User,
                HYPERVISOR_MARKER => mode = Mode::Foreign,
                // The kernel followed a frame pointer into data. perf keeps the sample but no frame of it.
                FIRST_MARKER.. => return stack.clear(),
                address => self.place(space, mode, address, true, stack),
            }
        }
    }

    #[inline]
    pub fn place(&mut self, space: &Space, mode: Mode, address: u64, in_chain: bool, stack: &mut Stack) {
        let version = if mode == Mode::User { space.version } else { self.kernel_version };
        let view = version << 3 | (mode as u64) << 1 | u64::from(in_chain);
        let locate = || {
            let (library, bias) = match mode {
                Mode::User => {
                    space.mappings.get(address).map_or((None, 0), |found| (Some(found.library), found.bias))
                }
                Mode::Kernel => (self.kernel_extras.get(address).or(self.kernel), 0),
                Mode::Foreign => (None, 0),
            };
            let offset = address.wrapping_sub(bias);
            Place { library, offset, shown: if in_chain { offset } else { address } }
        };
        stack.places.push(self.places.id(view, address, locate));
        stack.addresses.push(address);
    }

    /// A place's symbol and library, as far as they are known.
    pub fn name(&mut self, id: PlaceId) -> Named {
        let Place { library, offset, shown } = self.places.get(id);
        let symbol = library.and_then(|library| self.libraries.symbol(library, offset));
        // The kernel is credited with every address that nothing else claims, but only on evidence.
        let library = library
            .filter(|_| symbol.is_some() || library != self.kernel || self.kernel_text.contains(&offset));
        Named { address: shown, symbol, library: library.map(|library| self.libraries.path(library)) }
    }
}

pub struct Named {
    address: u64,
    symbol: Option<Rc<[u8]>>,
    library: Option<Rc<[u8]>>,
}

impl Named {
    pub fn site(&self) -> Site<'_> {
        let (symbol, library) =
            (self.symbol.as_deref().unwrap_or_default(), self.library.as_deref().unwrap_or(UNKNOWN));
        Site { address: self.address, symbol, library, ..Site::default() }
    }
}

/// What the header says of the kernel. Its mapping adds the rest.
pub fn kernel_of(header: &Header) -> Kernel {
    let (build_id, release) = (header.build_id(KERNEL), header.string(header::OS_RELEASE));
    Kernel { build_id: build_id.map(<[u8]>::to_vec), release: release.map(<[u8]>::to_vec), anchor: None }
}

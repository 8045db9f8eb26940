//! The machine's threads and libraries at one moment, and the records that change them.

use std::ops::Range;

use super::mmap::Mmap;
use super::places::Places;
use super::tasks::{AddressSpace, Mappings, TaskMapping, Tasks};
use crate::error::Result;
use crate::import::perf::data::batch::{AddressRole, Place, PlaceId};
use crate::import::perf::data::file::header::{self, PerfFileHeader};
use crate::import::perf::data::file::record::{self, Fork, Mode, Record, Task};
use crate::symbols::{Anchor, Kernel, Library, LibraryId, LibraryKind, Ranges};
use crate::sys::hash::HashMap;

pub const KERNEL_PATH: &[u8] = b"[kernel.kallsyms]";

/// A flag of a `FORK` record: perf made the record up for a process that was running already.
const MISC_MADE_UP: u16 = 1 << 13;
const KSYMBOL_UNREGISTER: u16 = 1;

pub struct Machine {
    pub tasks: Tasks,
    pub places: Places,
    pub kernel: Kernel,
    /// By [`LibraryId`].
    pub libraries: Vec<Library>,
    library_ids: HashMap<Library, LibraryId>,
    kernel_library: Option<LibraryId>,
    kernel_text: Range<u64>,
    /// Modules and generated code. Any other kernel address is taken for the kernel's own.
    kernel_extras: Ranges<LibraryId>,
    /// Changes whenever the kernel's mappings do.
    kernel_version: u64,
    keeps_runtime_addresses: bool,
}

impl Machine {
    pub fn new(header: &PerfFileHeader, keeps_runtime_addresses: bool) -> Self {
        let kernel = Kernel {
            build_id: header.build_id(KERNEL_PATH).map(<[u8]>::to_vec),
            release: header.string(header::OS_RELEASE).map(<[u8]>::to_vec),
            anchor: None,
        };
        Self {
            tasks: Tasks::new(),
            places: Places::new(),
            kernel,
            libraries: Vec::new(),
            library_ids: HashMap::default(),
            kernel_library: None,
            kernel_text: 0..0,
            kernel_extras: Ranges::default(),
            kernel_version: 0,
            keeps_runtime_addresses,
        }
    }

    /// Takes in a record. One that says nothing of threads or mappings is ignored.
    pub fn apply(&mut self, header: &PerfFileHeader, record: &Record) -> Result<()> {
        let applied = match record.kind {
            record::MMAP | record::MMAP2 => return self.map(header, record),
            record::COMM => self.rename(record),
            record::FORK | record::EXIT => self.fork_or_exit(record),
            record::KSYMBOL => self.change_generated_code(record),
            _ => Some(()),
        };
        applied.ok_or_else(|| record.too_short())
    }

    fn rename(&mut self, record: &Record) -> Option<()> {
        let mut fields = record.fields();
        let task = Task::read(&mut fields)?;
        self.tasks.rename(task, fields.last_string());
        if record.misc & record::MISC_EXEC != 0 {
            self.tasks.revive(task);
        }
        Some(())
    }

    fn fork_or_exit(&mut self, record: &Record) -> Option<()> {
        let Fork { child, parent } = Fork::read(&mut record.fields())?;
        match record.kind {
            record::EXIT => self.tasks.exit(child.tid),
            _ if record.misc & MISC_MADE_UP != 0 => self.tasks.fork(child, parent, Mappings::Listed),
            _ => self.tasks.fork(child, parent, Mappings::Inherited),
        }
        Some(())
    }

    fn change_generated_code(&mut self, record: &Record) -> Option<()> {
        let mut fields = record.fields();
        let start = fields.u64()?;
        let len = fields.u32()?.into();
        let _kind = fields.u16()?;
        let flags = fields.u16()?;
        self.kernel_version += 1;
        if flags & KSYMBOL_UNREGISTER == 0 {
            let path = fields.last_string();
            let code = self.library_id(Library::new(LibraryKind::Generated, path, None));
            self.kernel_extras.insert(start, len, code);
        } else {
            self.kernel_extras.remove(start, len);
        }
        Some(())
    }

    pub fn library_id(&mut self, library: Library) -> LibraryId {
        *self.library_ids.entry(library).or_insert_with_key(|library| {
            self.libraries.push(library.clone());
            LibraryId(self.libraries.len() as u32 - 1)
        })
    }

    fn mapped_library(
        &mut self,
        header: &PerfFileHeader,
        mmap: &Mmap,
        kind: LibraryKind,
        path: &[u8],
    ) -> LibraryId {
        let build_id = mmap.build_id.or_else(|| header.build_id(path));
        self.library_id(Library::new(kind, path, build_id))
    }

    fn map(&mut self, header: &PerfFileHeader, record: &Record) -> Result<()> {
        let mmap = Mmap::parse(record).ok_or_else(|| record.too_short())?;
        match Mode::of(record.misc) {
            Mode::Kernel => self.map_in_kernel(header, &mmap),
            Mode::User => {
                let (mut library, bias) = mmap.library();
                library.build_id =
                    library.build_id.or_else(|| header.build_id(&library.path).map(<[u8]>::to_vec));
                let mapping =
                    TaskMapping { library: self.library_id(library), bias, is_code: mmap.is_executable };
                self.tasks.map(mmap.task, mmap.start, mmap.len, mapping)?
            }
            Mode::Foreign => {}
        }
        Ok(())
    }

    pub fn map_in_kernel(&mut self, header: &PerfFileHeader, mmap: &Mmap) {
        self.kernel_version += 1;
        // The kernel's own path ends in the name of a symbol, whose address stands in for the offset.
        if let Some(symbol) = mmap.path.strip_prefix(KERNEL_PATH) {
            let has_anchor = mmap.offset != 0 && !symbol.is_empty();
            self.kernel.anchor = has_anchor.then(|| Anchor { symbol: symbol.to_vec(), address: mmap.offset });
            self.kernel.build_id = mmap.build_id.map(<[u8]>::to_vec).or(self.kernel.build_id.take());
            self.kernel_text = mmap.start..mmap.start.saturating_add(mmap.len);
            self.kernel_library = Some(self.mapped_library(header, mmap, LibraryKind::Kernel, KERNEL_PATH));
        } else if matches!(mmap.path.first(), Some(b'/' | b'[')) {
            let module =
                self.mapped_library(header, mmap, LibraryKind::Module { start: mmap.start }, mmap.path);
            self.kernel_extras.insert(mmap.start, mmap.len, module);
        }
    }

    /// The place at which `address` now lies, in the kernel or in `space`.
    #[inline]
    pub fn place(&mut self, space: &AddressSpace, mode: Mode, address: u64, role: AddressRole) -> PlaceId {
        let version = if mode == Mode::User { space.version } else { self.kernel_version };
        // All that the place depends on besides the address. `Mode` and `AddressRole` take two bits each.
        let context = version << 4 | (mode as u64) << 2 | role as u64;
        self.places.id(context, address, || {
            let mapping = match mode {
                Mode::User => space.mappings.get(address),
                Mode::Kernel => {
                    let extra = self.kernel_extras.get(address);
                    let is_code = extra.is_some() || self.kernel_text.contains(&address);
                    extra.or(self.kernel_library).map(|library| TaskMapping { library, bias: 0, is_code })
                }
                Mode::Foreign => None,
            };
            Place {
                library: mapping.map(|mapping| mapping.library),
                offset: address.wrapping_sub(mapping.map_or(0, |mapping| mapping.bias)),
                runtime_address: (self.keeps_runtime_addresses || role == AddressRole::Alone)
                    .then_some(address),
                role,
                is_code: mapping.is_some_and(|mapping| mapping.is_code),
            }
        })
    }

    /// The place that stands for callers that could not be found. perf shows them at this address too.
    pub fn unknown_callers(&mut self) -> PlaceId {
        self.place(&AddressSpace::default(), Mode::Foreign, u64::MAX, AddressRole::Running)
    }
}

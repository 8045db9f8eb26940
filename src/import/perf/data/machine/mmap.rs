//! The records that say what a process or the kernel has mapped.

use crate::import::perf::data::file::record::{self, Record, Task};
use crate::import::perf::data::file::words;
use crate::symbols::{Library, LibraryKind};

const MISC_DATA: u16 = 1 << 13;
const MISC_BUILD_ID: u16 = 1 << 14;
const PROT_EXEC: u32 = 4;
const MAP_HUGETLB: u32 = 0x40000;

pub struct Mmap<'a> {
    pub task: Task,
    pub start: u64,
    pub len: u64,
    /// In the file, of the byte at `start`.
    pub offset: u64,
    pub inode: Option<u64>,
    pub build_id: Option<&'a [u8]>,
    pub is_executable: bool,
    pub has_huge_pages: bool,
    pub path: &'a [u8],
}

impl<'a> Mmap<'a> {
    /// `None` if the record is too short.
    pub fn parse(record: &Record<'a>) -> Option<Self> {
        let mut fields = record.fields();
        let mut mmap = Self {
            task: Task::read(&mut fields)?,
            start: fields.u64()?,
            len: fields.u64()?,
            offset: fields.u64()?,
            inode: None,
            build_id: None,
            is_executable: record.misc & MISC_DATA == 0,
            has_huge_pages: false,
            path: b"",
        };
        if record.kind == record::MMAP2 {
            // Either a device, an inode and its generation, or a length, padding and a build id.
            let identity = fields.bytes(24)?;
            if record.misc & MISC_BUILD_ID == 0 {
                mmap.inode = words(identity).nth(1).filter(|&inode| inode != 0);
            } else {
                mmap.build_id = Some(identity[4..].get(..identity[0].into())?).filter(|id| !id.is_empty());
            }
            mmap.is_executable = fields.u32()? & PROT_EXEC != 0;
            mmap.has_huge_pages = fields.u32()? & MAP_HUGETLB != 0;
        }
        mmap.path = fields.last_string();
        Some(mmap)
    }

    /// What a process has mapped, and the number to take from an address to get an offset into that.
    pub fn library(&self) -> (Library, u64) {
        let file_start = self.start.wrapping_sub(self.offset);
        let (kind, bias) = match self.path {
            _ if self.is_anonymous() && self.is_executable => return (self.jit_map(), 0),
            _ if self.is_anonymous() => (LibraryKind::Data, 0),
            b"[vdso]" => (LibraryKind::Vdso { is_64_bit: self.start > u32::MAX.into() }, self.start),
            [b'/', ..] if self.is_executable => (LibraryKind::File { inode: self.inode }, file_start),
            _ => (LibraryKind::Data, file_start),
        };
        (Library::new(kind, self.path, self.build_id), bias)
    }

    /// The library of all code that the process compiles at run time.
    pub fn jit_map(&self) -> Library {
        Library::new(LibraryKind::Jit, format!("/tmp/perf-{}.map", self.task.pid).as_bytes(), None)
    }

    fn is_anonymous(&self) -> bool {
        // The last is where .NET keeps the code that it compiles.
        let prefixes: [&[u8]; 8] = [
            b"//anon",
            b"/dev/zero",
            b"/anon_hugepage",
            b"[stack",
            b"/SYSV",
            b"[heap]",
            b"[anon:",
            b"/memfd:doublemapper",
        ];
        self.has_huge_pages || prefixes.iter().any(|prefix| self.path.starts_with(prefix))
    }
}

//! What the running system can lend to a recording: its kernel's identity and its vdso.
//!
//! All of it comes from `/proc` and `/sys`, so on another system there is simply nothing.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};

use bstr::ByteSlice;
use object::read::elf::NoteIterator;
use object::{Endianness, elf};

use super::library::Kernel;
use crate::sys::text;

/// Whether two build ids are the same. Recordings before Linux 5.10 pad a short one with zeros.
pub fn same_build(recorded: &[u8], found: &[u8]) -> bool {
    recorded.strip_prefix(found).is_some_and(|padding| padding.iter().all(|&byte| byte == 0))
}

/// Whether the running kernel is the recorded one: by build id, or failing that by release.
pub fn runs_kernel(recorded: &Kernel) -> bool {
    let id = recorded.build_id.as_deref();
    match (id.zip(kernel_build_id()), recorded.release.as_deref()) {
        (Some((recorded, running)), _) => same_build(recorded, &running),
        (None, Some(release)) => {
            fs::read("/proc/sys/kernel/osrelease").is_ok_and(|own| own.trim_ascii() == release)
        }
        (None, None) => id.is_none(),
    }
}

/// The build id of a recording's kernel. On a pipe it has none, but may be of the running kernel.
pub fn recorded_build_id(recorded: &Kernel) -> Option<Vec<u8>> {
    recorded.build_id.clone().or_else(|| kernel_build_id().filter(|_| runs_kernel(recorded)))
}

fn kernel_build_id() -> Option<Vec<u8>> {
    let bytes = fs::read("/sys/kernel/notes").ok()?;
    let endian = Endianness::default();
    let mut notes =
        NoteIterator::<elf::FileHeader64<Endianness>>::new(endian, 4, &bytes).ok()?.map_while(Result::ok);
    let note =
        notes.find(|note| note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID)?;
    Some(note.desc().to_vec())
}

/// The image that the kernel has mapped into this very process.
pub fn vdso() -> Option<Vec<u8>> {
    let maps = fs::read("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with(b" [vdso]"))?;
    let (start, end) = line.split_once_str(" ")?.0.split_once_str("-")?;
    let start = text::number(start, 16)?;
    let end = text::number(end, 16)?;
    let mut memory = File::open("/proc/self/mem").ok()?;
    memory.seek(SeekFrom::Start(start)).ok()?;
    let mut image = Vec::new();
    memory.take(end.checked_sub(start)?).read_to_end(&mut image).ok()?;
    Some(image)
}

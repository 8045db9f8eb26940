//! The procedure linkage table: the stubs through which a binary calls into libraries. They have no symbols.

use object::read::elf::{ElfFile, FileHeader, Rel, Rela, SectionHeader, Sym};
use object::{Endianness, SectionIndex, SymbolIndex, elf};

use super::image::Image;

/// What a linker may add after the last stub, to resolve thread-local descriptors.
const TLS_TRAMPOLINE_LEN: u64 = 32;

#[derive(Clone, Copy)]
pub enum Callee {
    /// A function whose name starts at this offset in the file.
    Named(usize),
    /// Whichever function the resolver at this offset in the file picks when the program starts.
    PickedBy(u64),
}

/// One stub, between two offsets in the file.
pub struct Stub {
    pub start: u64,
    pub end: u64,
    pub callee: Callee,
}

/// The relocation of a pointer that a stub jumps through.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Slot {
    address: u64,
    symbol: u32,
    addend: Option<i64>,
}

/// The stubs in the order of their offsets; none if the table's layout is not a known one.
pub fn stubs(image: &Image) -> Vec<Stub> {
    let found = match image.file() {
        object::File::Elf64(file) => stubs_of(&file, image),
        object::File::Elf32(file) => stubs_of(&file, image),
        _ => None,
    };
    found.unwrap_or_default()
}

/// Pairs the stubs with the slots, which lie in the same order.
fn stubs_of<Elf: FileHeader<Endian = Endianness>>(file: &ElfFile<Elf>, image: &Image) -> Option<Vec<Stub>> {
    let endian = file.endian();
    let symbols = file.elf_dynamic_symbol_table();
    let slots = slots(file)?;
    let (header_len, stub_len) = match file.elf_header().e_machine(endian) {
        elf::EM_X86_64 | elf::EM_386 => (16, 16),
        elf::EM_AARCH64 | elf::EM_RISCV | elf::EM_LOONGARCH => (32, 16),
        elf::EM_ARM => (20, 12),
        _ => return None,
    };
    // Under indirect branch tracking, calls go to a second table that has no header.
    let (table, header_len) = match section(file, ".plt.sec") {
        Some(second) => (second, 0),
        None => (section(file, ".plt")?, header_len),
    };
    let (table_start, table_len) = table.file_range(endian)?;
    // With the end in range, no stub's offset below can overflow.
    table_start.checked_add(table_len)?;
    // Another length means another layout, where counting stubs would give wrong names.
    if table_len.checked_sub(header_len + stub_len * slots.len() as u64)? > TLS_TRAMPOLINE_LEN {
        return None;
    }
    let strings = file.elf_section_table().section(symbols.string_section()).ok()?;
    let strings_start = usize::try_from(strings.sh_offset(endian).into()).ok()?;
    let stubs = slots.iter().zip(0..).map(|(slot, index)| {
        let callee = match symbols.symbol(SymbolIndex(slot.symbol as usize)) {
            Ok(symbol) => Callee::Named(strings_start.saturating_add(symbol.st_name(endian) as usize)),
            Err(_) => Callee::PickedBy(image.offset_of(slot.addend.unwrap_or(0) as u64).unwrap_or(u64::MAX)),
        };
        let start = table_start + header_len + index * stub_len;
        Stub { start, end: start + stub_len, callee }
    });
    Some(stubs.collect())
}

fn section<'a, Elf: FileHeader>(file: &ElfFile<'a, Elf>, name: &str) -> Option<&'a Elf::SectionHeader> {
    Some(file.elf_section_table().section_by_name(file.endian(), name.as_bytes())?.1)
}

/// The slots that have a stub, by address.
fn slots<Elf: FileHeader<Endian = Endianness>>(file: &ElfFile<Elf>) -> Option<Vec<Slot>> {
    let endian = file.endian();
    let symbols = file.elf_dynamic_symbol_table();
    let relocations = section(file, ".rela.plt").or_else(|| section(file, ".rel.plt"))?;
    if relocations.link(endian) != symbols.section() || symbols.section() == SectionIndex(0) {
        return None;
    }
    let mut slots = Vec::new();
    if let Some((entries, _)) = relocations.rela(endian, file.data()).ok()? {
        slots.extend(entries.iter().map(|entry| Slot {
            address: entry.r_offset(endian).into(),
            symbol: entry.r_sym(endian, false),
            addend: Some(entry.r_addend(endian).into()),
        }));
    } else {
        let (entries, _) = relocations.rel(endian, file.data()).ok()??;
        slots.extend(entries.iter().map(|entry| Slot {
            address: entry.r_offset(endian).into(),
            symbol: entry.r_sym(endian),
            addend: None,
        }));
    }
    // Thread-local descriptors are relocated here too, but have no stubs.
    let table_address: u64 = section(file, ".plt")?.sh_addr(endian).into();
    let is_resolver = |addend: i64| u64::try_from(addend).is_ok_and(|address| address >= table_address);
    slots.retain(|slot| match symbols.symbol(SymbolIndex(slot.symbol as usize)) {
        Ok(symbol) => symbol.st_type() != elf::STT_TLS,
        Err(_) => slot.addend.is_none_or(is_resolver),
    });
    slots.sort_unstable();
    Some(slots)
}

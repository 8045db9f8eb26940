//! The symbols of an ELF file and of its procedure linkage table, keyed by file offset.

use std::fs::File;
use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;
use object::read::elf::{ElfFile, FileHeader, ProgramHeader, Rel, Rela, SectionHeader, Sym, SymbolTable};
use object::{Endianness, Object, ObjectSection, SectionIndex, SymbolIndex, elf};

use super::table::{Binding, Bytes, Symbol, Table, close_gaps};
use crate::symbols::demangle::demangle;
use crate::sys::text::until_nul;

/// The longest build id that a recording has room for.
const MAX_BUILD_ID: usize = 20;

/// What a linker may add after the last entry of the linkage table, to resolve thread-local descriptors.
const TLS_TRAMPOLINE: u64 = 32;

/// A file that parses as ELF, and what the search for symbols asks about it.
#[derive(Clone)]
pub struct Image {
    bytes: Bytes,
    pub build_id: Option<Vec<u8>>,
    pub debug_link: Option<Vec<u8>>,
    pub has_symtab: bool,
    /// False for a separate debug file, whose segments have lost their offsets.
    pub is_runnable: bool,
}

impl Image {
    pub fn open(path: &Path) -> Option<Self> {
        // A recording may name a device or a FIFO, and opening one can block.
        let file = path.is_file().then(|| File::open(path).ok())??;
        // SAFETY: the mapping is only read, as plain bytes. Linkers and package managers replace a
        // binary rather than write into it. Mapping reads a few pages of a file of hundreds of megabytes.
        Self::new(Rc::new(unsafe { memmap2::Mmap::map(&file) }.ok()?))
    }

    pub fn new(bytes: Bytes) -> Option<Self> {
        let file = object::File::parse((*bytes).as_ref()).ok()?;
        let build_id = file.build_id().ok().flatten().map(|id| id[..id.len().min(MAX_BUILD_ID)].to_vec());
        let debug_link = file.gnu_debuglink().ok().flatten().map(|(name, _)| name.to_vec());
        let has_symtab = file.symbols().next().is_some();
        let is_runnable = file.section_by_name(".text").is_none_or(|text| text.file_range().is_some());
        Some(Self {
            bytes,
            build_id: build_id.filter(|id| !id.is_empty()),
            debug_link,
            has_symtab,
            is_runnable,
        })
    }

    fn data(&self) -> &[u8] {
        (*self.bytes).as_ref()
    }
}

struct Stub {
    start: u64,
    end: u64,
    /// Where the callee's name starts in the file, or else the offset of the function that picks it.
    callee: Result<usize, u64>,
}

pub struct Binary {
    table: Table,
    stubs: Vec<Stub>,
    code: Image,
}

impl Binary {
    /// Takes names from one image and the layout from another, which may be the same.
    pub fn new(names: &Image, code: Image) -> Option<Self> {
        let (symbols, stubs) =
            match (object::File::parse(names.data()).ok()?, object::File::parse(code.data()).ok()?) {
                (object::File::Elf64(names), object::File::Elf64(code)) => {
                    (symbols(&names, &code), stubs(&code))
                }
                (object::File::Elf32(names), object::File::Elf32(code)) => {
                    (symbols(&names, &code), stubs(&code))
                }
                _ => return None,
            };
        Some(Self { table: Table::new(names.bytes.clone(), symbols), stubs: stubs.unwrap_or_default(), code })
    }

    pub fn find(&mut self, offset: u64) -> Option<Rc<[u8]>> {
        let stub = self.stubs.get(self.stubs.partition_point(|stub| stub.end <= offset));
        let callee = match stub.filter(|stub| stub.start <= offset).map(|stub| stub.callee) {
            None => return self.table.find(offset),
            Some(Ok(name)) => demangle(until_nul(self.code.data().get(name..)?)).as_ref().into(),
            Some(Err(resolver)) => self.table.find(resolver).unwrap_or_default(),
        };
        Some([&callee[..], b"@plt"].concat().into())
    }
}

fn file_offset<Elf: FileHeader<Endian = Endianness>>(file: &ElfFile<Elf>, address: u64) -> Option<u64> {
    let endian = file.endian();
    file.elf_program_headers().iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD).find_map(
        |segment| {
            let within = address.checked_sub(segment.p_vaddr(endian).into())?;
            (within < segment.p_memsz(endian).into())
                .then(|| within.wrapping_add(segment.p_offset(endian).into()))
        },
    )
}

/// Where a symbol table's names start in the file.
fn names_at<Elf: FileHeader<Endian = Endianness>>(
    file: &ElfFile<Elf>,
    table: &SymbolTable<Elf>,
) -> Option<usize> {
    let strings = file.elf_section_table().section(table.string_section()).ok()?;
    usize::try_from(strings.sh_offset(file.endian()).into()).ok()
}

fn symbols<Elf: FileHeader<Endian = Endianness>>(names: &ElfFile<Elf>, code: &ElfFile<Elf>) -> Vec<Symbol> {
    let mut all = Vec::new();
    for table in [names.elf_symbol_table(), names.elf_dynamic_symbol_table()] {
        let Some(strings) = names_at(names, table) else { continue };
        let listed = table.enumerate().filter_map(|(index, symbol)| {
            let (endian, start) = (names.endian(), start_of(names, code, table, index, symbol)?);
            let binding = match symbol.st_bind() {
                elf::STB_GLOBAL => Binding::Global,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Local,
            };
            let name = strings.checked_add(symbol.st_name(endian) as usize)?;
            Some(Symbol { start, end: start.checked_add(symbol.st_size(endian).into())?, name, binding })
        });
        let mut listed = listed.collect();
        close_gaps(&mut listed);
        all.append(&mut listed);
    }
    // `_init` has no size, and would reach across the linkage tables that follow it.
    let (endian, sections) = (code.endian(), code.elf_section_table());
    let is_table = |section: &&Elf::SectionHeader| {
        sections.section_name(endian, section).is_ok_and(|name| name.starts_with(b".plt"))
    };
    let tables = sections.iter().filter(is_table).filter_map(|section| section.file_range(endian));
    all.extend(tables.map(|(start, len)| Symbol::nameless(start, start.saturating_add(len))));
    all
}

/// The offset of a function, an object or a visible label; `None` for any other symbol.
fn start_of<Elf: FileHeader<Endian = Endianness>>(
    names: &ElfFile<Elf>,
    code: &ElfFile<Elf>,
    table: &SymbolTable<Elf>,
    index: SymbolIndex,
    symbol: &Elf::Sym,
) -> Option<u64> {
    let (endian, sections) = (names.endian(), names.elf_section_table());
    let section = sections.section(table.symbol_section(endian, symbol, index).ok()??).ok()?;
    let section_name = || sections.section_name(endian, section).unwrap_or_default();
    let wanted = match symbol.st_type() {
        elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_OBJECT => true,
        elf::STT_NOTYPE => {
            !matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL)
                && (section_name().contains_str("text") || section_name().contains_str("data"))
                // Arm and RISC-V mark runs of code and data with labels such as `$x`.
                && !table.symbol_name(endian, symbol).ok()?.starts_with(b"$")
        }
        _ => false,
    };
    if !wanted || symbol.st_name(endian) == 0 || !section.sh_flags(endian).contains(elf::SHF_ALLOC) {
        return None;
    }
    let thumb = names.elf_header().e_machine(endian) == elf::EM_ARM && symbol.st_type() == elf::STT_FUNC;
    let address = symbol.st_value(endian).into() & !u64::from(thumb);
    if names.elf_header().e_type(endian) == elf::ET_REL {
        // A kernel module is mapped from the start of its `.text`.
        return (section_name() == b".text").then_some(address);
    }
    file_offset(code, address)
}

/// The entries of the linkage table, which lie in the order of the slots that they jump through.
fn stubs<Elf: FileHeader<Endian = Endianness>>(file: &ElfFile<Elf>) -> Option<Vec<Stub>> {
    let (endian, table) = (file.endian(), file.elf_dynamic_symbol_table());
    let section = |name: &str| Some(file.elf_section_table().section_by_name(endian, name.as_bytes())?.1);
    let relocations = section(".rela.plt").or_else(|| section(".rel.plt"))?;
    if relocations.link(endian) != table.section() || table.section() == SectionIndex(0) {
        return None;
    }
    let with_addends = relocations.sh_type(endian) == elf::SHT_RELA;
    let plt_address = section(".plt")?.sh_addr(endian).into();
    let mut slots: Vec<(u64, u32, i64)> = match relocations.rela(endian, file.data()).ok()? {
        Some((slots, _)) => slots
            .iter()
            .map(|slot| {
                (slot.r_offset(endian).into(), slot.r_sym(endian, false), slot.r_addend(endian).into())
            })
            .collect(),
        None => {
            let (slots, _) = relocations.rel(endian, file.data()).ok()??;
            slots.iter().map(|slot| (slot.r_offset(endian).into(), slot.r_sym(endian), 0)).collect()
        }
    };
    // Thread-local descriptors are relocated here too, but have no entries.
    slots.retain(|&(_, symbol, addend)| match table.symbol(SymbolIndex(symbol as usize)) {
        Ok(symbol) => symbol.st_type() != elf::STT_TLS,
        Err(_) => !with_addends || u64::try_from(addend).is_ok_and(|resolver| resolver >= plt_address),
    });
    slots.sort_unstable();
    let (header, size) = match file.elf_header().e_machine(endian) {
        elf::EM_X86_64 | elf::EM_386 => (16, 16),
        elf::EM_AARCH64 | elf::EM_RISCV | elf::EM_LOONGARCH => (32, 16),
        elf::EM_ARM => (20, 12),
        _ => return None,
    };
    // Under indirect branch tracking, calls go to a second table that has no header.
    let (plt, header) =
        section(".plt.sec").map(|plt| (plt, 0)).or_else(|| Some((section(".plt")?, header)))?;
    let (plt_start, plt_len) = plt.file_range(endian)?;
    // Another length means another layout, where counting entries would give wrong names.
    if plt_len.checked_sub(header + size * slots.len() as u64)? > TLS_TRAMPOLINE {
        return None;
    }
    plt_start.checked_add(plt_len)?;
    let (first, strings) = (plt_start + header, names_at(file, table)?);
    let stubs = slots.iter().zip(0..).map(|(&(_, symbol, addend), index)| {
        let callee = match table.symbol(SymbolIndex(symbol as usize)) {
            Ok(symbol) => Ok(strings.saturating_add(symbol.st_name(endian) as usize)),
            Err(_) => Err(file_offset(file, addend as u64).unwrap_or(u64::MAX)),
        };
        Stub { start: first + index * size, end: first + (index + 1) * size, callee }
    });
    Some(stubs.collect())
}

//! The symbols of a binary, keyed by offset in its file.

use std::sync::Arc;

use bstr::ByteSlice;
use object::read::elf::{self as read, ElfFile, FileHeader, SectionHeader, Sym};
use object::{Endianness, Object, ObjectSection, SymbolIndex, elf};

use super::image::Image;
use super::stubs::{Callee, Stub, stubs};
use crate::symbols::demangle::demangle;
use crate::symbols::table::{Binding, Symbol, Table, close_gaps};

pub struct SymbolTable {
    /// One for each image that has symbols, in the order in which they are asked.
    tables: Vec<Table>,
    stubs: Vec<Stub>,
    code: Image,
}

impl SymbolTable {
    /// Takes the layout from `code`, and names from `sources`, which may include it.
    pub fn new<'a>(code: &Image, sources: impl IntoIterator<Item = &'a Image>) -> Self {
        let table = |source: &Image| {
            let mut symbols = match source.file() {
                object::File::Elf64(file) => symbols(&file, code),
                object::File::Elf32(file) => symbols(&file, code),
                _ => Vec::new(),
            };
            symbols.extend(linkage_tables(code));
            Table::new(source.bytes.clone(), symbols)
        };
        Self { tables: sources.into_iter().map(table).collect(), stubs: stubs(code), code: code.clone() }
    }

    /// The demangled name of the function, variable or stub at an offset in the file.
    pub fn find(&mut self, offset: u64) -> Option<Arc<[u8]>> {
        let stub = self.stubs.get(self.stubs.partition_point(|stub| stub.end <= offset));
        let callee = match stub.filter(|stub| stub.start <= offset).map(|stub| stub.callee) {
            None => return self.find_symbol(offset),
            Some(Callee::Named(name)) => demangle(&self.code.bytes.string_at(name)).into(),
            Some(Callee::PickedBy(resolver)) => self.find_symbol(resolver).unwrap_or_default(),
        };
        Some([&callee[..], b"@plt"].concat().into())
    }

    fn find_symbol(&mut self, offset: u64) -> Option<Arc<[u8]>> {
        self.tables.iter_mut().find_map(|table| table.find(offset))
    }
}

/// `_init` has no size, and would otherwise reach across the linkage tables that follow it.
fn linkage_tables(code: &Image) -> Vec<Symbol> {
    let file = code.file();
    let tables = file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".plt")));
    let ranges = tables.filter_map(|section| section.file_range());
    ranges.map(|(start, len)| Symbol::nameless(start, start.saturating_add(len))).collect()
}

fn symbols<Elf: FileHeader<Endian = Endianness>>(file: &ElfFile<Elf>, code: &Image) -> Vec<Symbol> {
    let endian = file.endian();
    let tables = [file.elf_symbol_table(), file.elf_dynamic_symbol_table()];
    let mut all = Vec::new();
    // Each list has room for those after it, so that the longest is never copied.
    let mut room: usize = tables.iter().map(|table| table.len()).sum();
    for table in tables {
        let Ok(strings) = file.elf_section_table().section(table.string_section()) else { continue };
        let Ok(strings_start) = usize::try_from(strings.sh_offset(endian).into()) else { continue };
        let listed = table.enumerate().filter_map(|(index, symbol)| {
            let start = start_of(file, code, table, index, symbol)?;
            let binding = match symbol.st_bind() {
                elf::STB_GLOBAL => Binding::Global,
                elf::STB_WEAK => Binding::Weak,
                _ => Binding::Local,
            };
            let name_start = strings_start.checked_add(symbol.st_name(endian) as usize)?;
            Some(Symbol {
                start,
                end: start.checked_add(symbol.st_size(endian).into())?,
                name_start,
                binding,
                place: index.0 as u32,
            })
        });
        let mut own = Vec::with_capacity(room);
        own.extend(listed);
        close_gaps(&mut own);
        if all.is_empty() {
            all = own
        } else {
            all.append(&mut own)
        }
        room -= table.len();
    }
    all
}

/// The offset in `code` of a function, a variable or a visible label; `None` for any other symbol.
fn start_of<Elf: FileHeader<Endian = Endianness>>(
    file: &ElfFile<Elf>,
    code: &Image,
    table: &read::SymbolTable<Elf>,
    index: SymbolIndex,
    symbol: &Elf::Sym,
) -> Option<u64> {
    let endian = file.endian();
    let sections = file.elf_section_table();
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
    // On 32-bit Arm, the lowest bit of a function's address tells its instruction set.
    let thumb = file.elf_header().e_machine(endian) == elf::EM_ARM && symbol.st_type() == elf::STT_FUNC;
    let address = symbol.st_value(endian).into() & !u64::from(thumb);
    if file.elf_header().e_type(endian) == elf::ET_REL {
        // A kernel module is mapped from the start of its `.text`.
        return (section_name() == b".text").then_some(address);
    }
    code.offset_of(address)
}

//! Go's own table of functions, `.gopclntab`, which stripping leaves in because the runtime needs it.
//!
//! The layout is that of Go 1.18 and later. It is defined in Go's `runtime/symtab.go`.

use std::sync::Arc;

use gimli::Reader as _;
use memchr::memmem;
use object::{Object, ObjectSection};

use super::bytes::Reader;
use super::elf::Image;
use super::query::{Detail, Function, SourceLine};
use crate::sys::text::until_nul;

/// The sections that the table may lie in. An external linker merges it into the last.
const SECTIONS: [&str; 3] = [".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"];

/// The sections that may hold the runtime's `moduledata`.
const MODULE_SECTIONS: [&str; 2] = [".go.module", ".noptrdata"];

/// The number of the word of `moduledata` that has the address of the code.
const MODULE_TEXT_WORD: usize = 22;

// Offsets of a function's fields.
const NAME: usize = 4;
const STACK_TABLE: usize = 16;
const FILE_TABLE: usize = 20;
const LINE_TABLE: usize = 24;
const EXTRA_TABLE_COUNT: usize = 28;
const FIRST_FILE: usize = 32;

/// Among a function's extra tables, the one that gives the inlined call at an address.
const INLINE_TABLE: usize = 2;
/// Among a function's data, the list of its inlined calls.
const INLINE_LIST: usize = 3;

const FLAG_OUTERMOST: u8 = 1;
const FLAG_MOVES_STACK: u8 = 2;

/// More than the compiler ever inlines, to end the walk in a damaged table.
const MAX_INLINE_DEPTH: usize = 200;

/// What differs between versions of Go.
struct Layout {
    magic: u32,
    /// Of a function's fixed fields, which its extra tables and its data follow.
    function_len: usize,
    /// The number of the word of `moduledata` that has the address of the functions' data.
    module_data_word: usize,
    inlined_call_len: usize,
    /// Where an inlined call has its name. Its place in the caller comes next.
    inlined_call_name: usize,
}

const LAYOUTS: [Layout; 2] = [
    // Go 1.18 and 1.19.
    Layout {
        magic: 0xffff_fff0,
        function_len: 40,
        module_data_word: 38,
        inlined_call_len: 20,
        inlined_call_name: 12,
    },
    Layout {
        magic: 0xffff_fff1,
        function_len: 44,
        module_data_word: 40,
        inlined_call_len: 16,
        inlined_call_name: 4,
    },
];

/// What unwinding needs to know of an instruction in Go.
pub enum GoFrame {
    /// Nothing called the function.
    Outermost,
    /// The function goes over to another stack, so that the stack pointer tells nothing.
    MovesStack,
    /// The function has taken this many bytes of stack so far.
    Sized(u32),
}

pub struct GoTable {
    image: Image,
    layout: &'static Layout,
    /// The whole table. The fields below are offsets into it.
    table: Reader,
    names: usize,
    files_of_units: usize,
    file_names: usize,
    value_tables: usize,
    functions: usize,
    function_count: usize,
    /// The size of the smallest instruction, in which the tables of values count.
    instruction_len: u32,
    /// The address from which functions are counted.
    text: u64,
    /// The address from which the functions' data is counted.
    function_data: Option<u64>,
}

/// One function's record in the table.
#[derive(Clone, Copy)]
struct GoFunctionEntry {
    at: usize,
    /// How far into the function the address lies that was asked for.
    within: u32,
}

pub fn is_go(image: &Image) -> bool {
    let file = image.file();
    [".go.buildinfo", ".gopclntab"].iter().any(|name| file.section_by_name(name).is_some())
}

impl GoTable {
    /// `None` if the binary is not from Go, or from one that is too old.
    pub fn find(image: &Image) -> Option<Self> {
        let sections = SECTIONS.iter().filter(|_| is_go(image));
        sections.filter_map(|name| image.section(name).ok()?).find_map(|section| {
            let mut starts = (0..section.data.len()).step_by(image.word_size.into());
            starts.find_map(|at| {
                let magic = u32::from_le_bytes(*section.data.get(at..)?.first_chunk()?);
                let layout = LAYOUTS.iter().find(|layout| layout.magic == magic)?;
                Self::parse(
                    image,
                    layout,
                    section.data.range_from(at..),
                    section.address.wrapping_add(at as u64),
                )
            })
        })
    }

    fn parse(image: &Image, layout: &'static Layout, table: Reader, address: u64) -> Option<Self> {
        let &[0, 0, instruction_len @ (1 | 2 | 4), word_size] = table.get(4..8)? else { return None };
        let header = table.get(8..).filter(|_| word_size == image.word_size)?;
        let offset =
            |number| usize::try_from(word(header, word_size, number)?).ok().filter(|&at| at < table.len());
        let module = module_data(image, address);
        let module_word = |number| word(module?, word_size, number);
        Some(Self {
            image: image.clone(),
            layout,
            function_count: offset(0)?,
            // Go 1.26 leaves it out of the header.
            text: word(header, word_size, 2).filter(|&text| text != 0).or(module_word(MODULE_TEXT_WORD))?,
            names: offset(3)?,
            files_of_units: offset(4)?,
            file_names: offset(5)?,
            value_tables: offset(6)?,
            functions: offset(7)?,
            instruction_len: instruction_len.into(),
            function_data: module_word(layout.module_data_word),
            table,
        })
    }

    pub fn name(&self, address: u64) -> Option<Arc<[u8]>> {
        self.name_at(self.field(self.entry(address)?, NAME)?).map(Arc::from)
    }

    /// The functions at `address`, outermost first; none if it is not in Go's code. The outermost has no name.
    pub fn functions(&self, address: u64, detail: Detail) -> Vec<Function> {
        let Some(mut entry) = self.entry(address) else { return Vec::new() };
        let source = |entry| self.source_line(entry).filter(|_| detail.lines);
        let mut functions = Vec::new();
        while let Some(number) = self.inlined_call_number(entry) {
            let call = self.inlined_call(entry, number).filter(|_| functions.len() < MAX_INLINE_DEPTH);
            let Some((name, place_in_caller)) = call else { return Vec::new() };
            functions.push(Function { name: Some(name.into()), source: source(entry), inlined: true });
            entry.within = place_in_caller;
        }
        functions.push(Function { source: source(entry), ..Function::default() });
        functions.reverse();
        functions.truncate(if detail.inlined { functions.len() } else { 1 });
        functions
    }

    pub fn frame(&self, address: u64) -> Option<GoFrame> {
        let entry = self.entry(address)?;
        let flags = *self.table.get(entry.at + self.layout.function_len - 3)?;
        // `mcall` leaves a goroutine for good, which may then run on in another thread.
        let leaves_goroutine = self.name_at(self.field(entry, NAME)?)? == b"runtime.mcall";
        Some(if flags & FLAG_OUTERMOST != 0 || leaves_goroutine {
            GoFrame::Outermost
        } else if flags & FLAG_MOVES_STACK != 0 {
            GoFrame::MovesStack
        } else {
            GoFrame::Sized(self.value(entry, STACK_TABLE)?)
        })
    }

    fn entry(&self, address: u64) -> Option<GoFunctionEntry> {
        let distance = u32::try_from(address.checked_sub(self.text)?).ok()?;
        // Each pair is a function's start and the offset of its record. One more start ends the last function.
        let (pairs, _) = self.table.get(self.functions..)?.as_chunks::<8>();
        let pairs = pairs.get(..=self.function_count)?;
        let after = pairs.partition_point(|pair| number(pair, 0) <= Some(distance));
        let pair = &pairs[after.checked_sub(1).filter(|&index| index < self.function_count)?];
        let at = self.functions.checked_add(number(pair, 4)? as usize).filter(|&at| at < self.table.len())?;
        Some(GoFunctionEntry { at, within: distance.checked_sub(number(pair, 0)?)? })
    }

    fn field(&self, entry: GoFunctionEntry, offset: usize) -> Option<u32> {
        number(&self.table, entry.at.checked_add(offset)?)
    }

    fn name_at(&self, offset: u32) -> Option<&[u8]> {
        Some(until_nul(self.table[self.names..].get(offset as usize..)?)).filter(|name| !name.is_empty())
    }

    /// The value at the entry's address, in the table that the field at `offset` points at. Such a table is
    /// pairs of a change of the value and the length of code that has it. A negative value stands for none.
    fn value(&self, entry: GoFunctionEntry, offset: usize) -> Option<u32> {
        let start = self.field(entry, offset).filter(|&start| start != 0)?;
        let mut pairs = self.table.range_from(self.value_tables..);
        pairs.skip(start as usize).ok()?;
        let mut value = -1i32;
        let mut end = 0u32;
        while end <= entry.within {
            let zigzag = pairs.read_uleb128_u32().ok().filter(|&change| change != 0 || end == 0)?;
            value = value.wrapping_add((zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed());
            end = end.checked_add(pairs.read_uleb128_u32().ok()?.checked_mul(self.instruction_len)?)?;
        }
        value.try_into().ok()
    }

    fn source_line(&self, entry: GoFunctionEntry) -> Option<SourceLine> {
        let file = self.field(entry, FIRST_FILE)?.checked_add(self.value(entry, FILE_TABLE)?)?;
        let name = number(&self.table[self.files_of_units..], (file as usize).checked_mul(4)?)?;
        let file = until_nul(self.table[self.file_names..].get(name as usize..)?).into();
        Some(SourceLine { file, line: self.value(entry, LINE_TABLE)? })
    }

    /// Which of the function's inlined calls the entry's address lies in, if in any.
    fn inlined_call_number(&self, entry: GoFunctionEntry) -> Option<u32> {
        let has_table = self.field(entry, EXTRA_TABLE_COUNT)? as usize > INLINE_TABLE;
        self.value(entry, self.layout.function_len + 4 * INLINE_TABLE).filter(|_| has_table)
    }

    /// The name of an inlined function, and how far into the whole function its call lies.
    fn inlined_call(&self, entry: GoFunctionEntry, call: u32) -> Option<(&[u8], u32)> {
        let layout = self.layout;
        let list_field = (self.field(entry, EXTRA_TABLE_COUNT)? as usize).checked_add(INLINE_LIST)?;
        let list = self.field(entry, list_field.checked_mul(4)?.checked_add(layout.function_len)?)?;
        let distance = u64::from(list) + u64::from(call) * layout.inlined_call_len as u64;
        let offset = self.image.offset_of(self.function_data?.checked_add(distance)?)?;
        let call = self.image.bytes.get(usize::try_from(offset).ok()?..)?;
        let name = self.name_at(number(call, layout.inlined_call_name)?)?;
        Some((name, number(call, layout.inlined_call_name + 4)?))
    }
}

/// The runtime's `moduledata`, which opens with the address of the table.
fn module_data(image: &Image, table_address: u64) -> Option<&[u8]> {
    let file = image.file();
    let pointer = &table_address.to_le_bytes()[..image.word_size.into()];
    MODULE_SECTIONS.iter().find_map(|name| {
        let data = file.section_by_name(name)?.data().ok()?;
        Some(&data[memmem::find_iter(data, pointer).find(|at| at % pointer.len() == 0)?..])
    })
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn word(bytes: &[u8], word_size: u8, index: usize) -> Option<u64> {
    let low = number(bytes, index * usize::from(word_size))?;
    let high = if word_size == 8 { number(bytes, index * 8 + 4)? } else { 0 };
    Some(u64::from(high) << 32 | u64::from(low))
}

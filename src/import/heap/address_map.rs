//! Stacks of bare addresses, and the memory map that follows them in the file and names them.

use std::ops::Range;

use bstr::ByteSlice;

use super::symbol_table::SymbolTable;
use crate::error::Result;
use crate::import::Options;
use crate::import::support::{ExpansionLimit, bare_function, first_word};
use crate::io::{Input, Lines, Tolerance};
use crate::model::{Facts, Frame, FrameId, FrameKind, Id, Interner, NameId, SampleSink, Source};
use crate::symbols::{Detail, LibraryId, Position, Ranges, Search, Symbolizer};
use crate::sys::hash::HashMap;
use crate::sys::text;

#[derive(Clone, Copy)]
struct MappedFile {
    path: NameId,
    /// What to add to an address, wrapping, to get an offset in the file.
    bias: u64,
}

/// A frame, and whether it belongs to the memory allocator.
#[derive(Clone, Copy)]
struct Named {
    frame: FrameId,
    is_allocator: bool,
}

/// What the first address of a stack is.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    /// The instruction that was running.
    Interrupted,
    /// A return address, perhaps deep in the allocator, whose frames are left out.
    Allocating,
}

/// Whether a profile starts at these bytes, which are enough to tell.
pub type Opens = fn(&[u8]) -> bool;

/// Whether the file ends here, or another profile that was joined to it starts.
pub fn profile_ends(lines: &mut Lines<Input>, opens: Opens) -> Result<bool> {
    let head = lines.rest().peek(64)?;
    Ok(head.is_empty() || opens(head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head)))
}

/// Names each distinct address once.
pub struct AddressMap {
    /// The names that came with the profile. The binaries are asked only for others.
    pub table: SymbolTable,
    symbolizer: Symbolizer,
    limit: ExpansionLimit,
    needs: Facts,
    mappings: Ranges<MappedFile>,
    paths: Interner<u8, NameId>,
    /// The library of each of `paths`; `None` for a mapping that is no file, such as `[vdso]`.
    libraries: Vec<Option<LibraryId>>,
    /// For each address so far, its functions in `named`, outermost first.
    known: HashMap<u64, Range<usize>>,
    named: Vec<Named>,
    stack: Vec<FrameId>,
}

impl AddressMap {
    pub fn new(options: &Options, needs: Facts, limit: ExpansionLimit) -> Result<Self> {
        let search = Search { symfs: options.symfs.clone(), kallsyms: None };
        search.check()?;
        let detail = Detail { inlined: options.inline.unwrap_or(true), lines: needs.has(Facts::SOURCE) };
        Ok(Self {
            table: SymbolTable::default(),
            symbolizer: Symbolizer::new(search, detail, &options.symbols),
            needs,
            limit,
            mappings: Ranges::default(),
            paths: Interner::default(),
            libraries: Vec::new(),
            known: HashMap::default(),
            named: Vec::new(),
            stack: Vec::new(),
        })
    }

    /// Reads the map, which is the rest of the profile. Its lines are those of `/proc/PID/maps`.
    pub fn read(&mut self, lines: &mut Lines<Input>, opens: Opens, tolerance: &mut Tolerance) -> Result<()> {
        while !profile_ends(lines, opens)?
            && let Some((number, line)) = tolerance.next_line(lines)?
        {
            match parse_mapping(line) {
                Some(MemoryMapLine { range, is_code: true, offset, path }) if !path.is_empty() => {
                    self.add(range, offset, path)
                }
                None if !line.is_empty() && !line.starts_with(b"build=") => {
                    tolerance.stray(number, line, "this is no line of a memory map")?;
                }
                _ => {}
            }
        }
        tolerance.finish()
    }

    fn add(&mut self, range: Range<u64>, offset: u64, path: &[u8]) {
        let id = self.paths.intern(path);
        let library = || path.starts_with(b"/").then(|| self.symbolizer.add_file(path, None));
        self.libraries.resize_with(self.paths.len(), library);
        let mapping = MappedFile { path: id, bias: offset.wrapping_sub(range.start) };
        self.mappings.insert(range.start, range.end.saturating_sub(range.start), mapping);
    }

    /// The frames, root first, of addresses that are leaf first.
    pub fn stack(&mut self, addresses: &[u64], leaf: Leaf, sink: &mut dyn SampleSink) -> Result<&[FrameId]> {
        self.limit.use_stack(addresses.len())?;
        self.stack.clear();
        let drops_allocator = leaf == Leaf::Allocating && !self.needs.has(Facts::RAW);
        'stack: for (depth, &address) in addresses.iter().enumerate().rev() {
            let is_exact = depth == 0 && leaf == Leaf::Interrupted;
            let functions = self.functions(address.saturating_sub((!is_exact).into()), sink)?;
            for function in &self.named[functions] {
                if drops_allocator && function.is_allocator && !self.stack.is_empty() {
                    break 'stack;
                }
                self.stack.push(function.frame);
            }
        }
        if self.stack.is_empty() {
            self.stack.push(sink.frame(Frame::default()));
        }
        Ok(&self.stack)
    }

    fn functions(&mut self, address: u64, sink: &mut dyn SampleSink) -> Result<Range<usize>> {
        if let Some(known) = self.known.get(&address) {
            return Ok(known.clone());
        }
        let start = self.named.len();
        let mapping = self.mappings.get(address);
        let offset = address.wrapping_add(mapping.map_or(0, |mapping| mapping.bias));
        let place = Frame {
            module: mapping.map_or(b"", |mapping| self.paths.get(mapping.path)),
            address: Some(if self.needs.has(Facts::RAW) { address } else { offset }),
            kind: FrameKind::Native,
            ..Frame::default()
        };
        let mut declare = |symbol: &[u8], source: Option<Source>, inlined| {
            let function = if self.needs.has(Facts::RAW) { symbol } else { bare_function(symbol) };
            let frame = Frame { function, source, inlined, ..place };
            let is_allocator = is_allocator(&frame);
            self.limit.frame(sink, frame).map(|frame| self.named.push(Named { frame, is_allocator }))
        };
        if let Some(functions) = self.table.functions(address) {
            functions.iter().enumerate().try_for_each(|(depth, symbol)| declare(symbol, None, depth > 0))?;
        } else if let Some(library) = mapping.and_then(|mapping| self.libraries[mapping.path.index()]) {
            for function in self.symbolizer.functions(library, Position::Offset(offset)) {
                let source =
                    function.source.as_ref().map(|source| Source::new(&source.file, source.line.into()));
                declare(function.name.as_deref().unwrap_or_default(), source, function.inlined)?;
            }
        } else {
            declare(b"", None, false)?;
        }
        self.known.insert(address, start..self.named.len());
        Ok(start..self.named.len())
    }

    /// Says which binaries gave no names.
    pub fn finish(mut self, tolerance: &Tolerance) {
        self.symbolizer.take_warnings().iter().for_each(|warning| tolerance.note(warning));
    }
}

struct MemoryMapLine<'a> {
    range: Range<u64>,
    is_code: bool,
    offset: u64,
    path: &'a [u8],
}

/// Reads `start-end permissions offset device inode path`. Only the range must be there.
fn parse_mapping(line: &[u8]) -> Option<MemoryMapLine<'_>> {
    let mut rest = line.trim_ascii();
    let [range, permissions, offset, _device, _inode] = [(); 5].map(|()| {
        let word;
        (word, rest) = first_word(rest);
        word
    });
    let (start, end) = range.strip_suffix(b":").unwrap_or(range).split_once_str("-")?;
    let range = text::number(start, 16)?..text::number(end, 16)?;
    let offset = text::number(offset, 16);
    Some(MemoryMapLine {
        range,
        is_code: permissions.contains(&b'x') && offset.is_some(),
        offset: offset.unwrap_or(0),
        path: rest,
    })
}

/// Whether a frame is an entry to the allocator, or lies in its library.
fn is_allocator(frame: &Frame) -> bool {
    #[rustfmt::skip]
    const ENTRIES: &[&str] = &[
        "malloc", "calloc", "realloc", "memalign", "posix_memalign", "aligned_alloc", "valloc", "pvalloc", "mallocx",
        "rallocx", "xallocx", "malloc_default", "operator new", "operator new[]",
    ];
    let unprefixed = [&b"je_"[..], b"_rjem_je_", b"_rjem_", b"tc_"]
        .iter()
        .find_map(|prefix| frame.function.strip_prefix(*prefix));
    let module = frame.module_name();
    ENTRIES.iter().any(|entry| entry.as_bytes() == unprefixed.unwrap_or(frame.function))
        || matches!(frame.function, b"tc_new" | b"tc_newarray")
        || module.starts_with(b"libjemalloc")
        || module.starts_with(b"libtcmalloc")
}

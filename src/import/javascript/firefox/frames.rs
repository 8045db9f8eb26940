//! What the rows of a frame table say, in the processed format and in Gecko's.

use bstr::ByteSlice;

use super::file::{FirefoxLibrary, FirefoxProfile, Meta, Tables};
use super::table::NumberTable;
use crate::folded::ANONYMOUS;
use crate::import::javascript::split_script_location;
use crate::import::support::{parse_address, parse_source_and_column};
use crate::model::{Frame, FrameKind, Interner, Source};
use crate::sys::text;

/// The newest processed profiles have no `null` in these two tables, but a column of flags that say what is known.
mod frame_flag {
    pub const IS_INLINED: usize = 1;
    pub const HAS_ADDRESS: usize = 1 << 1;
    pub const HAS_LINE: usize = 1 << 4;
}
mod function_flag {
    pub const HAS_RESOURCE: usize = 1 << 2;
    pub const HAS_SOURCE: usize = 1 << 3;
    pub const HAS_LINE: usize = 1 << 4;
}

/// The tables that a thread's stacks refer to.
pub struct FrameTable<'a> {
    meta: &'a Meta,
    pub tables: &'a Tables,
    strings: &'a Interner<u8>,
    sources: &'a NumberTable,
    libraries: &'a [FirefoxLibrary],
    /// For a Gecko profile, the libraries by their start.
    mapped: &'a [&'a FirefoxLibrary],
}

/// A frame. If it has no function, its address counts from the start of its library.
pub struct FrameRow<'a> {
    pub frame: Frame<'a>,
    pub library: Option<&'a FirefoxLibrary>,
}

impl<'a> FrameTable<'a> {
    /// `tables` are a thread's, or those that the threads of `profile` share.
    pub fn new(
        profile: &'a FirefoxProfile,
        tables: &'a Tables,
        libraries: &'a [FirefoxLibrary],
        mapped: &'a [&'a FirefoxLibrary],
    ) -> Self {
        let FirefoxProfile { meta, shared, .. } = profile;
        let strings = if tables.strings.len() == 0 { &shared.strings } else { &tables.strings };
        Self { meta, tables, strings, sources: &shared.sources, libraries, mapped }
    }

    /// Whether callers' frames hold return addresses. Processing moves each back into its call.
    pub fn has_return_addresses(&self) -> bool {
        !self.tables.frames.column("location").is_empty()
    }

    /// `None` if the row, or the function or name that it refers to, does not exist.
    pub fn row(&self, row: usize) -> Option<FrameRow<'a>> {
        let FrameRow { mut frame, library } =
            if self.has_return_addresses() { self.gecko_row(row)? } else { self.processed_row(row)? };
        let library = library.filter(|library| !library.module().is_empty());
        if let Some(library) = library {
            frame.module = library.module();
        }
        let category = self
            .tables
            .frames
            .column("category")
            .index(row)
            .and_then(|index| self.meta.categories.get(index));
        frame.kind = match category.map(Vec::as_slice) {
            Some(b"Kernel") => FrameKind::Kernel,
            Some(b"Interpreter") => FrameKind::Interpreted,
            Some(b"JIT" | b"Baseline" | b"Ion" | b"Maglev" | b"Turbofan") => FrameKind::Jit,
            _ => match self.text(self.tables.frames.column("implementation").index(row)) {
                Some(b"baseline" | b"ion") => FrameKind::Jit,
                Some(_) => FrameKind::Interpreted,
                None if frame.module.is_empty() => FrameKind::Unknown,
                None => FrameKind::Native,
            },
        };
        Some(FrameRow { frame, library })
    }

    fn text(&self, index: Option<usize>) -> Option<&'a [u8]> {
        index.filter(|&index| index < self.strings.len()).map(|index| self.strings.get(index as u32))
    }

    fn processed_row(&self, row: usize) -> Option<FrameRow<'a>> {
        let Tables { frames, functions, resources, .. } = self.tables;
        let function = frames.column("func").index(row)?;
        let name = self.text(functions.column("name").index(function))?;
        let resource = flagged(functions, "resource", function, function_flag::HAS_RESOURCE);
        let library = flagged(frames, "lib", row, frame_flag::HAS_ADDRESS)
            .or_else(|| resources.column("lib").index(resource?));
        let source = flagged(functions, "source", function, function_flag::HAS_SOURCE);
        let file = functions
            .column("fileName")
            .index(function)
            .or_else(|| self.sources.column("filename").index(source?));
        let place = |line: Option<usize>, column: Option<usize>| {
            Some(Source::new(self.text(file)?, line? as u64).at_column(column.unwrap_or(0)))
        };
        let start_line = flagged(functions, "lineNumber", function, function_flag::HAS_LINE);
        let start = place(start_line, functions.column("columnNumber").index(function));
        let own =
            place(flagged(frames, "line", row, frame_flag::HAS_LINE), frames.column("column").index(row));
        let address_as_name = parse_address(name);
        let address = flagged(frames, "address", row, frame_flag::HAS_ADDRESS).map(|address| address as u64);
        let flags = frames.column("flags").index(row).unwrap_or(0);
        let frame = Frame {
            function: if address_as_name.is_some() { b"" } else { name },
            source: own
                .map(|own| own.in_function_at(start.map(Source::position).unwrap_or_default()))
                .or(start),
            address: address.or(address_as_name),
            inlined: frames.column("inlineDepth").index(row) > Some(0) || flags & frame_flag::IS_INLINED != 0,
            ..Frame::default()
        };
        Some(FrameRow { frame, library: library.and_then(|index| self.libraries.get(index)) })
    }

    /// A location is an address, `function (in library) + 12`, `function (url:line:column)`, or a label.
    fn gecko_row(&self, row: usize) -> Option<FrameRow<'a>> {
        let frames = &self.tables.frames;
        let location = self.text(frames.column("location").index(row))?;
        if let Some(address) = parse_address(location) {
            let below = &self.mapped[..self.mapped.partition_point(|library| library.start <= address)];
            let library = below.last().copied().filter(|library| address < library.end);
            let address =
                library.map_or(address, |library| (address - library.start).wrapping_add(library.offset));
            return Some(FrameRow { frame: Frame { address: Some(address), ..Frame::default() }, library });
        }
        let location = without_source_index(location);
        let anonymous = || {
            parse_source_and_column(location)
                .filter(|place| !place.file.contains(&b' '))
                .map(|place| (ANONYMOUS, place))
        };
        let frame =
            match (location.rsplit_once_str(" (in "), split_script_location(location).or_else(anonymous)) {
                (Some((function, rest)), _) if rest.contains(&b')') => Frame {
                    module: rest.rsplit_once_str(")")?.0.split_str(") (").next()?,
                    ..Frame::named(function)
                },
                (_, Some((function, start))) => {
                    let column = frames.column("column").index(row).unwrap_or(0);
                    let own_place = |line| {
                        Source::new(start.file, line as u64)
                            .at_column(column)
                            .in_function_at(start.position())
                    };
                    Frame {
                        source: Some(frames.column("line").index(row).map_or(start, own_place)),
                        ..Frame::named(function)
                    }
                }
                _ => Frame::named(location),
            };
        Some(FrameRow { frame, library: None })
    }
}

/// The cell of `column` in `row`. `None` if the table has a column of flags, and `flag` is not set in that row.
fn flagged(table: &NumberTable, column: &str, row: usize, flag: usize) -> Option<usize> {
    let is_known = table.column("flags").index(row).is_none_or(|flags| flags & flag != 0);
    table.column(column).index(row).filter(|_| is_known)
}

/// Takes off the `[12]` with which a script's location refers to the profile's table of sources.
fn without_source_index(location: &[u8]) -> &[u8] {
    match location.strip_suffix(b"]").and_then(|rest| rest.rsplit_once_str("[")) {
        Some((script, index)) if text::is_digits(index) && script.contains(&b':') => script,
        _ => location,
    }
}

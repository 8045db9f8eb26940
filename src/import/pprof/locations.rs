//! From mappings, functions and locations to frames.

use ahash::AHashSet;
use regex::bytes::Regex;

use super::tables::{Document, ENTRY, Field, Header, Table};
use crate::error::Result;
use crate::folded::ANONYMOUS;
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::import::support::names;
use crate::io::MAX_LINE;
use crate::wire::pprof::{Function, Line, Location, Mapping, field};

/// The frames of every location.
pub struct Locations {
    table: Table<Frames>,
    /// The frames that others were inlined into, leaf first, location after location.
    outer: Vec<FrameId>,
    /// The frames that the profile asks to have dropped, with all they call.
    dropped: AHashSet<FrameId>,
}

#[derive(Clone, Copy)]
struct Frames {
    innermost: FrameId,
    /// The others are `outer[start..end]`.
    start: u32,
    end: u32,
}

/// A profile's own patterns for frames of no interest, such as an allocator's insides.
pub struct Pruning {
    drop: Option<Regex>,
    keep: Option<Regex>,
}

impl Pruning {
    /// `None` if a pattern does not compile.
    pub fn new(header: &Header) -> Option<Self> {
        let compile = |pattern: &[u8]| match pattern {
            [] => Some(None),
            _ if pattern.len() > 1 << 16 => None,
            _ => Regex::new(&format!("^(?:{})$", str::from_utf8(pattern).ok()?)).ok().map(Some),
        };
        Some(Self { drop: compile(header.drop_frames)?, keep: compile(header.keep_frames)? })
    }

    fn drops(&self, function: &[u8]) -> bool {
        let matches = |pattern: &Option<Regex>| {
            pattern.as_ref().is_some_and(|pattern| pattern.is_match(names::without_arguments(function)))
        };
        matches(&self.drop) && !matches(&self.keep)
    }
}

struct Symbol<'a> {
    name: &'a [u8],
    file: &'a [u8],
    dropped: bool,
    /// The frame without a source line.
    frame: FrameId,
}

/// Names the locations of one profile.
pub struct Namer<'a, 'b, 's> {
    sink: &'b mut Sink<'s>,
    expansion: &'b mut ExpansionLimit,
    lines: bool,
    mappings: Table<&'a [u8]>,
    functions: Table<Symbol<'a>>,
}

impl<'a, 'b, 's> Namer<'a, 'b, 's> {
    pub fn new(sink: &'b mut Sink<'s>, expansion: &'b mut ExpansionLimit, lines: bool) -> Self {
        Self { sink, expansion, lines, mappings: Table::new("mapping"), functions: Table::new("function") }
    }

    pub fn read(mut self, document: &Document<'a>, pruning: Option<&Pruning>) -> Result<Locations> {
        document.each_definition(|field| match field.number {
            field::MAPPING => self.add_mapping(document, field),
            field::FUNCTION => self.add_function(document, field, pruning),
            _ => Ok(()),
        })?;
        let mut locations =
            Locations { table: Table::new("location"), outer: Vec::new(), dropped: AHashSet::new() };
        document.each_definition(|field| match field.number {
            field::LOCATION => self.add_location(field, &mut locations),
            _ => Ok(()),
        })?;
        Ok(locations)
    }

    fn add_mapping(&mut self, document: &Document<'a>, field: &Field) -> Result<()> {
        let Mapping { id, file, build_id, .. } = field.decode()?;
        let (file, build_id) = (document.string(file, field)?, document.string(build_id, field)?);
        self.expansion.spend(ENTRY + file.len())?;
        self.mappings.insert(id, if file.is_empty() { build_id } else { names::base_name(file) }, field)
    }

    fn add_function(
        &mut self,
        document: &Document<'a>,
        field: &Field,
        pruning: Option<&Pruning>,
    ) -> Result<()> {
        let Function { id, name, system_name, file } = field.decode()?;
        let (name, system_name) = (document.string(name, field)?, document.string(system_name, field)?);
        let (name, file) = (if name.is_empty() { system_name } else { name }, document.string(file, field)?);
        self.expansion.spend(2 * ENTRY)?;
        let frame = self.expansion.legacy_frame(self.sink, if name.is_empty() { ANONYMOUS } else { name })?;
        let dropped = !name.is_empty() && pruning.is_some_and(|pruning| pruning.drops(name));
        self.functions.insert(id, Symbol { name, file, dropped, frame }, field)
    }

    fn add_location(&mut self, field: &Field, locations: &mut Locations) -> Result<()> {
        let location: Location = field.decode()?;
        self.expansion.spend(ENTRY + 8 * location.lines.len())?;
        let mut name = |line| self.frame(&location, line, field, &mut locations.dropped);
        let innermost = name(location.lines.first())?;
        // The expansion limit keeps these far below 2^32.
        let start = locations.outer.len() as u32;
        for line in location.lines.iter().skip(1) {
            locations.outer.push(name(Some(line))?);
        }
        let end = locations.outer.len() as u32;
        locations.table.insert(location.id, Frames { innermost, start, end }, field)
    }

    fn frame(
        &mut self,
        location: &Location,
        line: Option<&Line>,
        field: &Field,
        dropped: &mut AHashSet<FrameId>,
    ) -> Result<FrameId> {
        let Some(line) = line.filter(|line| line.function != 0) else { return self.address(location, field) };
        let symbol = self.functions.get(line.function, field)?;
        let frame = match symbol.file {
            // Go gives a function with nothing in it to an address that it cannot name.
            [] if symbol.name.is_empty() && location.address != 0 => return self.address(location, field),
            file if self.lines && !file.is_empty() => {
                let line = u64::try_from(line.line).unwrap_or(0);
                let name = crate::import::legacy::with_source(self.sink.name(symbol.frame), file, line);
                self.expansion.legacy_frame(self.sink, &name)?
            }
            _ => symbol.frame,
        };
        dropped.extend(symbol.dropped.then_some(frame));
        Ok(frame)
    }

    /// `[libc.so.6 0x7f12]`, for a location without a symbol.
    fn address(&mut self, location: &Location, field: &Field) -> Result<FrameId> {
        let module =
            if location.mapping == 0 { &[][..] } else { self.mappings.get(location.mapping, field)? };
        let module = module.strip_prefix(b"[").and_then(|inner| inner.strip_suffix(b"]")).unwrap_or(module);
        let address = if location.address == 0 { String::new() } else { format!(" {:#x}", location.address) };
        let module = if module.is_empty() { b"unknown" } else { module };
        self.expansion.legacy_frame(self.sink, &[b"[", module, address.as_bytes(), b"]"].concat())
    }
}

impl Locations {
    /// Appends the frames of the location that `field` refers to, leaf first.
    #[inline]
    pub fn push(
        &self,
        id: u64,
        field: &Field,
        stack: &mut Vec<FrameId>,
        expansion: &mut ExpansionLimit,
    ) -> Result<()> {
        let Frames { innermost, start, end } = *self.table.get(id, field)?;
        stack.push(innermost);
        if start < end {
            let outer = &self.outer[start as usize..end as usize];
            expansion.spend(size_of_val(outer))?;
            stack.extend_from_slice(outer);
        }
        // In a line, each frame takes two bytes or more.
        if stack.len() > MAX_LINE / 2 { Err(crate::io::too_long("stack")) } else { Ok(()) }
    }

    /// Cuts a stack, leaf first, at its outermost dropped frame. As in pprof, those at the root stay.
    #[inline]
    pub fn prune(&self, stack: &mut Vec<FrameId>) {
        let is_dropped = |frame: &FrameId| self.dropped.contains(frame);
        if !self.dropped.is_empty()
            && let Some(kept) = stack.iter().rposition(|frame| !is_dropped(frame))
            && let Some(cut) = stack[..kept].iter().rposition(is_dropped)
        {
            stack.drain(..=cut);
        }
    }
}

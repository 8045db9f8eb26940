//! Asks `addr2line` for the functions and lines at an address, and names them as symbols are named.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use addr2line::{Context, Location};
use gimli::{Dwarf, DwoId, Reader as _, ReaderOffsetId};

use super::names::UnitFiles;
use super::sections::{self, Damage, SplitFiles};
use super::units::{Unit, Units};
use crate::symbols::bytes::Reader;
use crate::symbols::demangle::{demangle, is_mangled};
use crate::symbols::elf::Image;
use crate::symbols::query::{Detail, Function, Search, SourceLine};
use crate::sys::hash::HashMap;

type LoadedContext = Result<Box<Context<Reader>>, Damage>;

/// The debug information of one binary. A unit is parsed when the first address in it is asked for.
pub struct DebugInfo {
    dwarf: Arc<Dwarf<Reader>>,
    /// By the part of `.debug_info` that each is for; `None` is all of it. A context opens all its units at once.
    contexts: HashMap<Option<Range<usize>>, LoadedContext>,
    units: UnitFiles,
    split_files: SplitFiles,
    split_units: HashMap<DwoId, Arc<Unit>>,
    /// By where the mangled name lies in memory.
    demangled: HashMap<u64, Arc<[u8]>>,
    damage: Option<Damage>,
}

impl DebugInfo {
    /// Reads the debug information in `image` for the binary at `binary_path`, or says why it cannot.
    pub fn load(image: &Image, binary_path: &Path, search: &Search) -> Result<Self, String> {
        Self::try_load(image, binary_path, search).map_err(|damage| damage.0)
    }

    fn try_load(image: &Image, binary_path: &Path, search: &Search) -> Result<Self, Damage> {
        let mut dwarf = sections::load(image)?;
        let mut damage = None;
        match sections::load_supplement(image, search) {
            Ok(supplement) => dwarf.sup = supplement.map(Arc::new),
            Err(cause) => damage = Some(cause),
        }
        let dwarf: Arc<Dwarf<Reader>> = dwarf.into();
        let mut main = Units::list(&dwarf)?;
        let supplement = dwarf.sup.as_ref().map(Units::list).transpose()?;
        Ok(Self {
            dwarf,
            contexts: HashMap::default(),
            damage: damage.or(main.damage.take()),
            units: UnitFiles { main, supplement },
            split_files: SplitFiles::new(binary_path, &image.path, search),
            split_units: HashMap::default(),
            demangled: HashMap::default(),
        })
    }

    /// The first thing that was found wrong.
    pub fn damage(&self) -> Option<&str> {
        self.damage.as_ref().map(|damage| &damage.0[..])
    }

    /// The functions at `address`, outermost first; none if it is not described. The outermost has no name.
    pub fn functions(&mut self, address: u64, detail: Detail) -> Vec<Function> {
        self.try_functions(address, detail).unwrap_or_else(|damage| {
            self.damage.get_or_insert(damage);
            Vec::new()
        })
    }

    fn try_functions(&mut self, address: u64, detail: Detail) -> Result<Vec<Function>, Damage> {
        let Some(unit) = self.units.main.at_address(address)? else { return Ok(Vec::new()) };
        // A context is for the unit alone, unless that needs the others.
        let part = (!unit.outline.refers_to_other_units).then(|| sections::extent(&unit.entries().header));
        let context = self.contexts.entry(part).or_insert_with_key(|part| open_context(&self.dwarf, part));
        let context = context.as_ref().map_err(Damage::clone)?;
        // `addr2line` asks for the split units that it needs. Without one, there are still lines.
        for (wanted, supply) in context.preload_units(address) {
            let loaded = self.split_files.load(&wanted).and_then(|dwarf| {
                if let Some(header) = dwarf.units().next()? {
                    self.split_units.insert(wanted.dwo_id, Unit::read(&dwarf, header)?);
                }
                Ok(dwarf)
            });
            supply(loaded.map_err(|damage| self.damage.get_or_insert(damage)).ok())?;
        }
        let unit = unit.entries().dwo_id.and_then(|id| self.split_units.get(&id)).unwrap_or(&unit);
        let mut innermost_first = context.find_frames(address).skip_all_loads()?;
        let mut frames = Vec::new();
        while let Some(frame) = innermost_first.next()? {
            frames.push(frame);
        }
        let function = |(depth, frame): (usize, &addr2line::Frame<Reader>)| {
            let inlined = depth > 0;
            let name = match frame.function.as_ref().map(|function| &function.name) {
                Some(name) if inlined && is_mangled(name) => {
                    let ReaderOffsetId(key) = name.offset_id();
                    Some(self.demangled.entry(key).or_insert_with(|| demangle(name).as_ref().into()).clone())
                }
                Some(name) if inlined => {
                    let qualified =
                        frame.dw_die_offset.and_then(|at| self.units.qualified_name(unit.clone(), at));
                    // Where two units claim the address, the entry may be one of the other unit.
                    let qualified = qualified.filter(|whole| whole.ends_with(name));
                    Some(qualified.as_deref().unwrap_or(name).into())
                }
                _ => None,
            };
            let source = frame.location.as_ref().filter(|_| detail.lines).and_then(source_line);
            Function { name, source, inlined }
        };
        let wanted = if detail.inlined { frames.len() } else { 1 };
        Ok(frames.iter().rev().take(wanted).enumerate().map(function).collect())
    }
}

fn open_context(whole: &Arc<Dwarf<Reader>>, part: &Option<Range<usize>>) -> LoadedContext {
    let dwarf = match part {
        Some(part) => {
            let mut dwarf = sections::narrowed(whole, part.clone());
            dwarf.sup = dwarf.sup.map(|supplement| sections::narrowed(&supplement, 0..0).into());
            Arc::from(dwarf)
        }
        None => whole.clone(),
    };
    Ok(Box::new(Context::from_arc_dwarf(dwarf)?))
}

fn source_line(location: &Location) -> Option<SourceLine> {
    Some(SourceLine { file: location.file?.as_bytes().into(), line: location.line.filter(|&line| line > 0)? })
}

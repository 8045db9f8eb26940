//! Loads DWARF sections from a debug file, and from the other files that it leaves parts to.

use std::cell::OnceCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use addr2line::SplitDwarfLoad;
use bstr::ByteSlice;
use gimli::{
    AbbreviationsCache, AbbreviationsCacheStrategy, Dwarf, DwarfPackage, DwoId, Section, SectionId,
    UnitHeader,
};
use object::Object;

use crate::symbols::bytes::Reader;
use crate::symbols::elf::Image;
use crate::symbols::query::Search;
use crate::symbols::search::is_build;

/// What is wrong with debug information, in words for a warning.
#[derive(Clone)]
pub struct Damage(pub String);

impl From<gimli::Error> for Damage {
    fn from(error: gimli::Error) -> Self {
        Self(error.to_string())
    }
}

/// Sections on variables, types and macros are large, and are not worth unpacking.
const NEEDED: [SectionId; 10] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// Empty if the file does not have it.
fn section(image: &Image, name: Option<&str>) -> Result<Reader, Damage> {
    let found = name.map(|name| image.section(name)).transpose().map_err(Damage)?.flatten();
    Ok(found.map_or_else(|| image.empty_section(), |section| section.data))
}

pub fn load(image: &Image) -> Result<Dwarf<Reader>, Damage> {
    let mut dwarf = Dwarf::load(|id| section(image, NEEDED.contains(&id).then(|| id.name())))?;
    dwarf.populate_abbreviations_cache(AbbreviationsCacheStrategy::Duplicates);
    Ok(dwarf)
}

/// The same sections, but with only this part of `.debug_info`. References out of the part lead nowhere.
pub fn narrowed(dwarf: &Dwarf<Reader>, part: Range<usize>) -> Dwarf<Reader> {
    Dwarf {
        debug_info: dwarf.debug_info.reader().range(part).into(),
        debug_abbrev: dwarf.debug_abbrev.clone(),
        debug_addr: dwarf.debug_addr.clone(),
        // Left empty, since its offsets are into the whole `.debug_info`. Each unit lists its own addresses too.
        debug_aranges: dwarf.debug_aranges.reader().range_to(..0).into(),
        debug_line: dwarf.debug_line.clone(),
        debug_line_str: dwarf.debug_line_str.clone(),
        debug_macinfo: dwarf.debug_macinfo.clone(),
        debug_macro: dwarf.debug_macro.clone(),
        debug_names: dwarf.debug_names.clone(),
        debug_str: dwarf.debug_str.clone(),
        debug_str_offsets: dwarf.debug_str_offsets.clone(),
        debug_types: dwarf.debug_types.clone(),
        locations: dwarf.locations.clone(),
        ranges: dwarf.ranges.clone(),
        file_type: dwarf.file_type,
        sup: dwarf.sup.clone(),
        abbreviations_cache: AbbreviationsCache::new(),
    }
}

/// Where a unit lies in `.debug_info`.
pub fn extent(header: &UnitHeader<Reader>) -> Range<usize> {
    header.offset().0..header.offset().0 + header.length_including_self()
}

/// The file into which `dwz` has moved what several binaries of a package share, if `image` names one.
pub fn load_supplement(image: &Image, search: &Search) -> Result<Option<Dwarf<Reader>>, Damage> {
    let Ok(Some((path, id))) = image.file().gnu_debugaltlink() else { return Ok(None) };
    let mut places = search.debug_files_by_id(id);
    if path.starts_with(b"/") {
        places.push(search.local(path));
    } else if let Ok(real_path) = image.path.canonicalize() {
        places.push(real_path.with_file_name(path.to_path_lossy().as_os_str()));
    }
    let found = places.iter().filter_map(|place| Image::open(place)).find(|image| is_build(image, id));
    load(&found.ok_or_else(|| missing(path))?).map(Some)
}

fn missing(path: &[u8]) -> Damage {
    Damage(format!("{} is missing, or of another build", path.as_bstr()))
}

/// Finds the units that `-gsplit-dwarf` keeps outside a binary: in one `.dwp` package, or in `.dwo` files.
pub struct SplitFiles {
    search: Search,
    /// The binary and its debug file, beside which the others may lie.
    neighbours: [PathBuf; 2],
    package: OnceCell<Option<DwarfPackage<Reader>>>,
}

impl SplitFiles {
    pub fn new(binary: &Path, debug_file: &Path, search: &Search) -> Self {
        let neighbours = [binary.to_owned(), debug_file.to_owned()];
        Self { search: search.clone(), neighbours, package: OnceCell::new() }
    }

    pub fn load(&self, wanted: &SplitDwarfLoad<Reader>) -> Result<Arc<Dwarf<Reader>>, Damage> {
        if let Some(package) = self.package.get_or_init(|| self.open_package())
            && let Some(unit) = package.find_cu(wanted.dwo_id, &wanted.parent)?
        {
            return Ok(unit.into());
        }
        let path = wanted.path.as_deref().unwrap_or_default();
        let whole_path = match wanted.comp_dir.as_deref() {
            Some(folder) if !path.starts_with(b"/") => [folder, b"/", path].concat(),
            _ => path.to_vec(),
        };
        let as_built = self.search.local(&whole_path);
        let name = as_built.file_name().unwrap_or_default();
        let moved = self.neighbours.iter().map(|neighbour| neighbour.with_file_name(name));
        for image in [as_built.clone()].into_iter().chain(moved).filter_map(|place| Image::open(&place)) {
            let mut dwarf = Dwarf::load(|id| section(&image, id.dwo_name()))?;
            dwarf.make_dwo(&wanted.parent);
            if let Some(unit) = with_unit(&dwarf, wanted.dwo_id)? {
                return Ok(unit.into());
            }
        }
        Err(missing(&whole_path))
    }

    fn open_package(&self) -> Option<DwarfPackage<Reader>> {
        let open = |neighbour: &PathBuf| Image::open(&neighbour.with_added_extension("dwp"));
        let image = self.neighbours.iter().find_map(open)?;
        DwarfPackage::load(|id| section(&image, id.dwo_name()), image.empty_section()).ok()
    }
}

/// The sections with only the unit that has this id, if there is one. `addr2line` takes the first unit of a file.
fn with_unit(dwarf: &Dwarf<Reader>, id: DwoId) -> Result<Option<Dwarf<Reader>>, Damage> {
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let part = extent(&header);
        if dwarf.unit(header)?.dwo_id == Some(id) {
            return Ok(Some(narrowed(dwarf, part)));
        }
    }
    Ok(None)
}

//! Names for positions in libraries. A library is opened when the first position in it is asked for.

use std::fs::Metadata;
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use bstr::ByteSlice;

use super::binary::Binary;
use super::jit::JitMap;
use super::kallsyms::{Kallsyms, Part};
use super::kernel::KernelNames;
use super::library::{Kernel, Library, LibraryKind};
use super::query::{Detail, Function, LibraryId, Position, Search};
use crate::sys::hash::{HashMap, HashSet};

/// Where a library's names come from.
enum Names {
    NotLoaded,
    Binary(Box<Binary>),
    Jit(JitMap),
    Kernel(Box<KernelNames>),
    /// A kernel module whose own file cannot be found. Its names come from the kernel's list.
    ModuleList,
    /// Code compiled at run time, whose map was not there when its first name was asked for.
    NoJitMap,
    None,
}

struct Entry {
    library: Library,
    names: Names,
}

/// Add libraries, ask for the [functions](Self::functions) at each distinct position, and at the end show
/// the [warnings](Self::take_warnings). Nothing fails: what cannot be read has no names.
#[derive(Default)]
pub struct Symbolizer {
    search: Search,
    detail: Detail,
    pub kernel: Kernel,
    /// When the profile was written. A binary that is newer, and has no build id to go by, gets a warning.
    pub profile_written: Option<SystemTime>,
    /// By [`LibraryId`].
    entries: Vec<Entry>,
    module_list: Option<Result<Kallsyms, String>>,
    warned_paths: HashSet<Arc<[u8]>>,
    warnings: Vec<String>,
}

impl Symbolizer {
    pub fn new(search: Search, detail: Detail) -> Self {
        Self { search, detail, ..Self::default() }
    }

    /// Adds the ELF file that ran from `path`. Given a build id, no other build is used. Add each once.
    #[allow(dead_code, reason = "whether it is called depends on the formats in the build")]
    pub fn add_file(&mut self, path: &[u8], build_id: Option<&[u8]>) -> LibraryId {
        let kind = LibraryKind::File { inode: None };
        self.add(Library { kind, path: path.into(), build_id: build_id.map(<[u8]>::to_vec) })
    }

    pub fn add(&mut self, library: Library) -> LibraryId {
        self.entries.push(Entry { library, names: Names::NotLoaded });
        LibraryId(self.entries.len() as u32 - 1)
    }

    pub fn library(&self, id: LibraryId) -> &Library {
        &self.entries[id.0 as usize].library
    }

    /// The function at a position, then those inlined into it, outermost first. There is always a first
    /// one, though it may have no name.
    pub fn functions(&mut self, id: LibraryId, position: Position) -> Vec<Function> {
        let entry = self.loaded(id);
        let (Position::Offset(number) | Position::Address(number) | Position::FromBase(number)) = position;
        let name = match (&mut entry.names, entry.library.kind) {
            (Names::Binary(module), LibraryKind::Module { start }) => {
                module.symbol(number.wrapping_sub(start))
            }
            (Names::Binary(binary), _) => match binary.offset_of(position) {
                Some(offset) => return binary.functions(offset),
                None => None,
            },
            (Names::Jit(map), _) => map.find(number),
            (Names::Kernel(kernel), _) => return kernel.functions(number),
            (Names::ModuleList, _) => self.find_in_module_list(id, number),
            (_, LibraryKind::Generated) => Some(entry.library.path[..].into()),
            (Names::None | Names::NoJitMap | Names::NotLoaded, _) => None,
        };
        vec![Function { name, ..Function::default() }]
    }

    /// The functions at a return address, as perf names them: the symbol is the one at the address itself,
    /// while inlined frames and lines are those of the call just before it.
    pub fn functions_returned_to(&mut self, id: LibraryId, offset: u64) -> Vec<Function> {
        let wants_detail = self.detail.needs_debug_info();
        let entry = self.loaded(id);
        let name = match (&mut entry.names, entry.library.kind) {
            (Names::Binary(binary), LibraryKind::File { .. }) if wants_detail => binary.symbol(offset),
            (Names::Kernel(kernel), _) if wants_detail => kernel.symbol(offset),
            _ => return self.functions(id, Position::Offset(offset)),
        };
        let call = self.functions(id, Position::Offset(offset.saturating_sub(1)));
        if call[0].name == name { call } else { Function::under_symbol(name, Vec::new()) }
    }

    /// One line for each library whose names were asked for, and are missing or in doubt.
    pub fn take_warnings(&mut self) -> Vec<String> {
        // perf notes one build id for a path, when the recording ends.
        let mut files_at_path: HashMap<&[u8], usize> = HashMap::default();
        for Entry { library, .. } in &self.entries {
            if let LibraryKind::File { inode: Some(_) } = library.kind {
                *files_at_path.entry(&library.path).or_default() += 1;
            }
        }
        let doubt = |Entry { library, names }: &Entry| {
            let damage = match names {
                Names::Binary(binary) => binary.damage(),
                Names::Kernel(kernel) => kernel.damage(),
                Names::NoJitMap => {
                    return Some((library.path.clone(), self.why_no_jit_map(library).to_owned()));
                }
                _ => return None,
            };
            let doubt = if files_at_path.get(&library.path[..]) > Some(&1) {
                "may have wrong names: several files ran under this path (see perf's --buildid-mmap)"
                    .to_owned()
            } else {
                format!("may lack frames or lines: its debug information is unusable ({})", damage?)
            };
            Some((library.path.clone(), doubt))
        };
        let doubts: Vec<_> = self.entries.iter().filter_map(doubt).collect();
        for (path, doubt) in doubts {
            self.warn(&path, &doubt);
        }
        std::mem::take(&mut self.warnings)
    }

    fn why_no_jit_map(&self, library: &Library) -> &'static str {
        if self.search.local(&library.path).is_file() {
            "has no names: it was written after its samples were read; record to a file, and read that"
        } else {
            "has no names: the file is missing"
        }
    }

    fn warn(&mut self, path: &Arc<[u8]>, what: &str) {
        if self.warned_paths.insert(path.clone()) {
            self.warnings.push(format!("{} {what}", path.as_bstr()));
        }
    }

    fn loaded(&mut self, id: LibraryId) -> &mut Entry {
        let index = id.0 as usize;
        if let Names::NotLoaded = self.entries[index].names {
            let library = self.library(id).clone();
            self.entries[index].names = self.load(&library).unwrap_or_else(|why| {
                self.warn(&library.path, &format!("has no names: {why}"));
                Names::None
            });
        }
        &mut self.entries[index]
    }

    fn load(&mut self, library: &Library) -> Result<Names, String> {
        let path = &library.path;
        let id = library.build_id.as_deref();
        let files = match library.kind {
            LibraryKind::File { inode } => {
                let files = self.search.files(path, id)?;
                if id.is_none() && self.search.symfs.is_none() && self.was_replaced(path, inode) {
                    self.warn(
                        path,
                        "may have wrong names: it has changed, and the recording has no build id for it",
                    );
                }
                files
            }
            LibraryKind::Vdso { is_64_bit } => self.search.vdso(id, is_64_bit, &self.kernel)?,
            LibraryKind::Module { .. } => match id.map(|id| self.search.files(path, Some(id))) {
                Some(Ok(files)) => files,
                _ => return self.load_module_list(),
            },
            LibraryKind::Jit => {
                return Ok(JitMap::read(&self.search.local(path)).map_or(Names::NoJitMap, Names::Jit));
            }
            LibraryKind::Kernel => {
                let names = KernelNames::load(&self.search, &self.kernel, self.detail)?;
                return Ok(Names::Kernel(Box::new(names)));
            }
            LibraryKind::Generated | LibraryKind::Data => return Ok(Names::None),
        };
        Ok(Names::Binary(Box::new(Binary::load(&files, &self.search, self.detail))))
    }

    fn load_module_list(&mut self) -> Result<Names, String> {
        let load = || Kallsyms::load(&self.search, &self.kernel, Part::Modules);
        match self.module_list.get_or_insert_with(load) {
            Ok(_) => Ok(Names::ModuleList),
            Err(why) => Err(why.clone()),
        }
    }

    fn find_in_module_list(&mut self, id: LibraryId, address: u64) -> Option<Rc<[u8]>> {
        let path = self.library(id).path.clone();
        let name = self.module_list.as_mut()?.as_mut().ok()?.find_in_module(&path, address);
        if name.is_none() {
            self.warn(&path, "has no names: the kernel's list does not have this module at that address");
        }
        name
    }

    /// With no build id to go by, another inode or a later date still shows that the file is not the one that ran.
    fn was_replaced(&self, path: &[u8], recorded_inode: Option<u64>) -> bool {
        let Ok(file) = self.search.local(path).metadata() else { return false };
        let is_another =
            recorded_inode.zip(inode_of(&file)).is_some_and(|(recorded, found)| recorded != found);
        let dates = self.profile_written.zip(file.modified().ok());
        is_another || dates.is_some_and(|(written, modified)| modified > written)
    }
}

#[cfg(unix)]
fn inode_of(file: &Metadata) -> Option<u64> {
    Some(std::os::unix::fs::MetadataExt::ino(file))
}

#[cfg(not(unix))]
fn inode_of(_: &Metadata) -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jit_map_that_comes_too_late_is_not_called_missing() {
        let folder = tempfile::tempdir().unwrap();
        let search = Search { symfs: Some(folder.path().to_owned()), kallsyms: None };
        let mut symbolizer = Symbolizer::new(search, Detail::default());
        let map = symbolizer.add(Library {
            kind: LibraryKind::Jit,
            path: b"/perf-7.map"[..].into(),
            build_id: None,
        });
        assert!(symbolizer.functions(map, Position::Offset(0x10))[0].name.is_none());
        std::fs::write(folder.path().join("perf-7.map"), "10 10 late\n").unwrap();
        assert!(symbolizer.take_warnings()[0].contains("written after its samples were read"));
    }
}

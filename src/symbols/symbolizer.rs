//! Names for positions in libraries. A library is opened when the first position in it is asked for.

use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bstr::ByteSlice;

use super::binary::Binary;
use super::bytes::{Stamp, device_and_inode};
use super::cache::{KernelKey, Shared, SymbolCache};
use super::jit::JitMap;
use super::kallsyms::{Kallsyms, Part};
use super::kernel::KernelNames;
use super::layout::CodeLayout;
use super::library::{Access, Kernel, Library, LibraryKind};
use super::query::{Detail, Function, LibraryId, Position, Search};
use super::search::{Files, OVERWRITTEN};
use crate::sys::hash::{HashMap, HashSet};

/// Where a library's names come from.
enum Names {
    NotLoaded,
    Binary(Shared<Binary>),
    Jit(JitMap),
    Kernel(Shared<KernelNames>),
    /// A kernel module whose own file cannot be found. Its names come from the kernel's list.
    ModuleList(Shared<Kallsyms>),
    /// Code compiled at run time, whose map was not there when its first name was asked for.
    NoJitMap,
    None,
}

struct LibraryEntry {
    library: Library,
    names: Names,
    layout: OnceLock<CodeLayout>,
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
    entries: Vec<LibraryEntry>,
    cache: SymbolCache,
    warned_paths: HashSet<Arc<[u8]>>,
    warnings: Vec<String>,
}

impl Symbolizer {
    pub fn new(search: Search, detail: Detail, cache: &SymbolCache) -> Self {
        cache.age();
        Self { search, detail, cache: cache.clone(), ..Self::default() }
    }

    /// Adds the ELF file that ran from `path`. Given a build id, no other build is used. Add each once.
    #[allow(dead_code, reason = "whether it is called depends on the formats in the build")]
    pub fn add_file(&mut self, path: &[u8], build_id: Option<&[u8]>) -> LibraryId {
        self.add(Library::new(LibraryKind::File { inode: None }, path, build_id))
    }

    pub fn add(&mut self, library: Library) -> LibraryId {
        self.entries.push(LibraryEntry { library, names: Names::NotLoaded, layout: OnceLock::new() });
        LibraryId(self.entries.len() as u32 - 1)
    }

    pub fn library(&self, id: LibraryId) -> &Library {
        &self.entries[id.0 as usize].library
    }

    /// Ask for a function of the library first, so that its file has been looked for.
    pub fn layout(&self, id: LibraryId) -> &CodeLayout {
        let LibraryEntry { library, names, layout } = &self.entries[id.0 as usize];
        layout.get_or_init(|| match (names, library.kind) {
            (Names::Binary(binary), LibraryKind::File { .. }) => {
                let code = &binary.lock().code;
                let id = library.build_id.as_deref().or(code.build_id.as_deref());
                code.code_layout().with_build_id(id.unwrap_or_default())
            }
            _ => CodeLayout::default().with_build_id(library.build_id.as_deref().unwrap_or_default()),
        })
    }

    /// The function at a position, then those inlined into it, outermost first. There is always a first
    /// one, though it may have no name.
    pub fn functions(&mut self, id: LibraryId, position: Position) -> Vec<Function> {
        let entry = self.loaded(id);
        let (Position::Offset(number) | Position::Address(number) | Position::FromBase(number)) = position;
        let name = match (&mut entry.names, entry.library.kind) {
            (Names::Binary(module), LibraryKind::Module { start }) => {
                module.lock().symbol(number.wrapping_sub(start))
            }
            (Names::Binary(binary), _) => {
                let offset = binary.lock().offset_of(position);
                match (offset, position) {
                    (Some(offset), _) => return binary.lock().functions(offset),
                    (None, Position::Offset(_)) => self
                        .warn_of(id, "has no names: its debug file is at hand, but is of no use without it"),
                    (None, _) => {}
                }
                None
            }
            (Names::Jit(map), _) => map.find(number),
            (Names::Kernel(kernel), _) => return kernel.lock().functions(number),
            (Names::ModuleList(list), _) => {
                let name = list.lock().find_in_module(&entry.library.path, number);
                if name.is_none() {
                    self.warn_of(
                        id,
                        "has no names: the kernel's list does not have this module at that address",
                    );
                }
                name
            }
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
            (Names::Binary(binary), LibraryKind::File { .. }) if wants_detail => {
                let mut binary = binary.lock();
                binary.offset_of(Position::Offset(offset)).and_then(|offset| binary.symbol(offset))
            }
            (Names::Kernel(kernel), _) if wants_detail => kernel.lock().symbol(offset),
            _ => return self.functions(id, Position::Offset(offset)),
        };
        let call = self.functions(id, Position::Offset(offset.saturating_sub(1)));
        if call[0].name == name { call } else { Function::under_symbol(name, Vec::new()) }
    }

    /// Has the JIT maps that were missing looked for again, as some are written only when their process exits.
    pub fn look_for_late_maps(&mut self) {
        for entry in &mut self.entries {
            if let Names::NoJitMap = entry.names {
                entry.names = Names::NotLoaded;
            }
        }
    }

    /// Reads a library's symbols before they are asked for.
    pub fn preload(&mut self, library: &Library) {
        // The cache keeps them.
        let _ = self.load(library);
    }

    /// One line for each library whose names were asked for, and are missing or in doubt.
    pub fn take_warnings(&mut self) -> Vec<String> {
        // perf notes one build id for a path, when the recording ends.
        let mut files_at_path: HashMap<&[u8], usize> = HashMap::default();
        for LibraryEntry { library, .. } in &self.entries {
            if let (LibraryKind::File { inode: Some(_) }, Access::ByPath) = (library.kind, &library.access) {
                *files_at_path.entry(&library.path).or_default() += 1;
            }
        }
        let doubt = |LibraryEntry { library, names, .. }: &LibraryEntry| {
            let damage = match names {
                Names::Binary(binary) => binary.lock().damage().map(str::to_owned),
                Names::Kernel(kernel) => kernel.lock().damage().map(str::to_owned),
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
        if let Access::LiveMap(_) = library.access {
            "was not written, so code compiled at run time has no names; start the program with \
             `stack-record --`, or for a JVM run `jcmd PID Compiler.perfmap` before the recording ends"
        } else if self.search.local(&library.path).is_file() {
            "has no names: it was written after its samples were read; record to a file, and read that"
        } else {
            "has no names: the file is missing"
        }
    }

    fn warn_of(&mut self, id: LibraryId, what: &str) {
        self.warn(&self.library(id).path.clone(), what);
    }

    fn warn(&mut self, path: &Arc<[u8]>, what: &str) {
        if self.warned_paths.insert(path.clone()) {
            self.warnings.push(format!("{} {what}", path.as_bstr()));
        }
    }

    fn loaded(&mut self, id: LibraryId) -> &mut LibraryEntry {
        let index = id.0 as usize;
        if !self.library(id).is_intact() {
            self.warn_of(id, &format!("lacks names: {OVERWRITTEN}"));
            self.entries[index].names = Names::None;
        }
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
        let files = match library.kind {
            LibraryKind::File { inode } => {
                let key = (
                    library.clone(),
                    self.search.symfs.clone(),
                    Stamp::at(&self.search.local(&library.path)),
                );
                let files = self
                    .cache
                    .shelves()
                    .files
                    .get_or_load(key, || self.search.files(library, &self.kernel))?;
                let is_unverified = library.build_id.is_none() && library.access == Access::ByPath;
                if is_unverified && self.search.symfs.is_none() && self.was_replaced(&library.path, inode) {
                    let doubt =
                        "may have wrong names: it has changed, and the recording has no build id for it";
                    self.warn(&library.path, doubt);
                }
                files
            }
            LibraryKind::Vdso { .. } => self.search.files(library, &self.kernel)?,
            LibraryKind::Module { .. } => {
                match library.build_id.as_ref().map(|_| self.search.files(library, &self.kernel)) {
                    Some(Ok(files)) => files,
                    _ => return self.load_module_list(),
                }
            }
            LibraryKind::Jit => {
                let map = self.search.jit_map(library).and_then(|path| JitMap::read(&path));
                return Ok(map.map_or(Names::NoJitMap, Names::Jit));
            }
            LibraryKind::Kernel => {
                let load = || KernelNames::load(&self.search, &self.kernel, self.detail).map(Shared::new);
                let key = (self.kernel_key(), self.detail);
                return self.cache.shelves().kernels.get_or_load(key, load).map(Names::Kernel);
            }
            LibraryKind::Generated | LibraryKind::Data => return Ok(Names::None),
        };
        Ok(Names::Binary(self.load_binary(&files)))
    }

    fn load_binary(&self, files: &Files) -> Shared<Binary> {
        let load = || Shared::new(Binary::load(files, &self.search, self.detail));
        let images = [Some(&files.code), files.symbols.as_ref(), files.debug.as_ref()];
        match images.map(|image| image?.bytes.stamp()) {
            // Our own vdso is no file.
            [None, ..] => load(),
            stamps => self.cache.shelves().binaries.get_or_load((stamps, self.detail), load),
        }
    }

    fn load_module_list(&self) -> Result<Names, String> {
        let load = || Kallsyms::load(&self.search, &self.kernel, Part::Modules).map(Shared::new);
        self.cache.shelves().module_lists.get_or_load(self.kernel_key(), load).map(Names::ModuleList)
    }

    fn kernel_key(&self) -> KernelKey {
        (self.kernel.clone(), [self.search.symfs.clone(), self.search.kallsyms.clone()])
    }

    /// With no build id to go by, another inode or a later date still shows that the file is not the one that ran.
    fn was_replaced(&self, path: &[u8], recorded_inode: Option<u64>) -> bool {
        let Ok(file) = self.search.local(path).metadata() else { return false };
        let is_another = recorded_inode
            .zip(device_and_inode(&file))
            .is_some_and(|(recorded, (_, found))| recorded != found);
        let dates = self.profile_written.zip(file.modified().ok());
        is_another || dates.is_some_and(|(written, modified)| modified > written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jit_map_that_comes_too_late_is_not_called_missing() {
        let folder = tempfile::tempdir().unwrap();
        let search = Search { symfs: Some(folder.path().to_owned()), kallsyms: None };
        let mut symbolizer = Symbolizer::new(search, Detail::default(), &SymbolCache::default());
        let map = symbolizer.add(Library::new(LibraryKind::Jit, b"/perf-7.map", None));
        assert!(symbolizer.functions(map, Position::Offset(0x10))[0].name.is_none());
        std::fs::write(folder.path().join("perf-7.map"), "10 10 late\n").unwrap();
        assert!(symbolizer.take_warnings()[0].contains("written after its samples were read"));
    }
}

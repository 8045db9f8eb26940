//! Names for addresses. A library's symbols are loaded when the first address in it is asked for.

use std::fs::Metadata;
use std::rc::Rc;
use std::time::SystemTime;

use ahash::{HashMap, HashSet};
use bstr::ByteSlice;

use super::elf::{Binary, Image};
use super::host;
use super::jit::JitMap;
use super::kallsyms::{Kallsyms, Kernel, Part};
use super::search::Search;
use super::search::same_build;

pub type LibraryId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    File {
        inode: Option<u64>,
    },
    Vdso {
        is_64_bit: bool,
    },
    Jit,
    Kernel,
    Module {
        start: u64,
    },
    /// Code that the kernel made while running, such as a BPF program. Its path is its name.
    Generated,
    /// Memory that no symbols describe.
    Bare,
}

/// Anything that addresses can lie in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Library {
    pub kind: Kind,
    pub path: Rc<[u8]>,
    pub build_id: Option<Vec<u8>>,
}

enum Symbols {
    Binary(Binary),
    Jit(JitMap),
    Kernel(Kallsyms),
    /// A module whose own file is not to be had.
    Listed,
    None,
}

#[derive(Default)]
pub struct Libraries {
    search: Search,
    /// When the recording was written.
    written: Option<SystemTime>,
    pub kernel: Kernel,
    ids: HashMap<Library, LibraryId>,
    all: Vec<(Library, Option<Symbols>)>,
    modules: Option<Result<Kallsyms, String>>,
    warned: HashSet<Rc<[u8]>>,
    warnings: Vec<String>,
}

impl Libraries {
    pub fn new(search: Search, kernel: Kernel, written: Option<SystemTime>) -> Self {
        Self { search, kernel, written, ..Self::default() }
    }

    pub fn id(&mut self, library: Library) -> LibraryId {
        *self.ids.entry(library).or_insert_with_key(|library| {
            self.all.push((library.clone(), None));
            self.all.len() as LibraryId - 1
        })
    }

    pub fn path(&self, id: LibraryId) -> Rc<[u8]> {
        self.all[id as usize].0.path.clone()
    }

    /// The name at an offset into a file, or at an address in anything else.
    pub fn symbol(&mut self, id: LibraryId, offset: u64) -> Option<Rc<[u8]>> {
        if let (library, None) = &self.all[id as usize] {
            let library = library.clone();
            let symbols = self.load(&library).unwrap_or_else(|why| {
                self.warn(&library.path, &format!("has no names: {why}"));
                Symbols::None
            });
            self.all[id as usize].1 = Some(symbols);
        }
        let (library, symbols) = &mut self.all[id as usize];
        match (symbols.as_mut()?, library.kind) {
            (Symbols::Binary(module), Kind::Module { start }) => module.find(offset.wrapping_sub(start)),
            (Symbols::Binary(binary), _) => binary.find(offset),
            (Symbols::Jit(map), _) => map.find(offset),
            (Symbols::Kernel(list), _) => list.find(offset),
            (Symbols::Listed, _) => {
                let path = library.path.clone();
                let name = self.modules.as_mut()?.as_mut().ok()?.find_in(&path, offset);
                if name.is_none() {
                    self.warn(
                        &path,
                        "has no names: the kernel's list does not have this module at that address",
                    );
                }
                name
            }
            (Symbols::None, Kind::Generated) => Some(library.path.clone()),
            (Symbols::None, _) => None,
        }
    }

    /// One line for each library whose names were asked for, and are missing or in doubt.
    pub fn take_warnings(&mut self) -> Vec<String> {
        // perf notes one build id for a path, when the recording ends.
        let mut files_at: HashMap<Rc<[u8]>, usize> = HashMap::default();
        let mut named = Vec::new();
        for (library, symbols) in &self.all {
            if let Kind::File { inode: Some(_) } = library.kind {
                *files_at.entry(library.path.clone()).or_default() += 1;
                named.extend(matches!(symbols, Some(Symbols::Binary(_))).then(|| library.path.clone()));
            }
        }
        for path in named.iter().filter(|&path| files_at[path] > 1) {
            self.warn(
                path,
                "may have wrong names: several files ran under this path (see perf's --buildid-mmap)",
            );
        }
        std::mem::take(&mut self.warnings)
    }

    fn warn(&mut self, path: &Rc<[u8]>, what: &str) {
        if self.warned.insert(path.clone()) {
            self.warnings.push(format!("{} {what}", path.as_bstr()));
        }
    }

    fn load(&mut self, library: &Library) -> Result<Symbols, String> {
        let (path, id) = (&library.path, library.build_id.as_deref());
        Ok(match library.kind {
            Kind::File { inode } => {
                let binary = self.search.binary(path, id)?;
                if id.is_none() && self.search.symfs.is_none() && self.was_replaced(path, inode) {
                    self.warn(
                        path,
                        "may have wrong names: it has changed, and the recording has no build id for it",
                    );
                }
                Symbols::Binary(binary)
            }
            Kind::Vdso { is_64_bit } => {
                Symbols::Binary(self.vdso(id, is_64_bit).ok_or("no copy of it is at hand")?)
            }
            Kind::Jit => {
                let map = self.search.local(path);
                Symbols::Jit(
                    map.is_file().then(|| JitMap::read(&map)).flatten().ok_or("the file is missing")?,
                )
            }
            Kind::Kernel => Symbols::Kernel(Kallsyms::load(&self.search, &self.kernel, Part::Kernel)?),
            Kind::Module { .. } => match id.map(|id| self.search.binary(path, Some(id))) {
                Some(Ok(binary)) => Symbols::Binary(binary),
                _ => {
                    let load = || Kallsyms::load(&self.search, &self.kernel, Part::Modules);
                    self.modules
                        .get_or_insert_with(load)
                        .as_ref()
                        .map(|_| Symbols::Listed)
                        .map_err(String::clone)?
                }
            },
            Kind::Generated | Kind::Bare => Symbols::None,
        })
    }

    /// With no build id to go by, another inode or a later date still gives a stranger away.
    fn was_replaced(&self, path: &[u8], inode: Option<u64>) -> bool {
        self.search.local(path).metadata().is_ok_and(|file| {
            inode.zip(inode_of(&file)).is_some_and(|(recorded, found)| recorded != found)
                || self.written.zip(file.modified().ok()).is_some_and(|(written, changed)| changed > written)
        })
    }

    fn vdso(&self, id: Option<&[u8]>, is_64_bit: bool) -> Option<Binary> {
        let cached = id.map(|id| self.search.cached(id, "vdso")).unwrap_or_default();
        let own = std::iter::once_with(|| Image::new(Rc::new(host::vdso()?)));
        let fits = |image: &Image| match id {
            Some(id) => image.build_id.as_ref().is_some_and(|own| same_build(id, own)),
            None => {
                is_64_bit == (usize::BITS == 64)
                    && host::runs_kernel(self.kernel.build_id.as_deref(), self.kernel.release.as_deref())
            }
        };
        let image = cached.iter().map(|path| Image::open(path)).chain(own).flatten().find(fits)?;
        Binary::new(&image, image.clone())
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

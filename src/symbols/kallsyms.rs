//! The kernel's own list of symbols: `address type name`, and for a module's a tab and `[module]`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::host;
use super::search::Search;
use super::table::{Binding, Symbol, Table, close_gaps};
use crate::sys::text;

const LIVE: &str = "/proc/kallsyms";

/// What a recording knows of its kernel.
#[derive(Clone, Default)]
pub struct Kernel {
    pub build_id: Option<Vec<u8>>,
    pub release: Option<Vec<u8>>,
    /// A symbol and its address at the time. Each boot puts the kernel somewhere else.
    pub anchor: Option<(Vec<u8>, u64)>,
}

pub struct Kallsyms {
    table: Table,
    /// A recorded address plus this is an address in the list.
    shift: u64,
}

/// The part of the list to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Kernel,
    /// Names keep their tab and module.
    Modules,
}

impl Kallsyms {
    pub fn load(search: &Search, kernel: &Kernel, part: Part) -> Result<Self, String> {
        let mut failure = "the recording is of another kernel; give its symbols with --kallsyms".to_owned();
        for path in sources(search, kernel, part) {
            match Self::read(&path, kernel, part) {
                Ok(found) => return Ok(found),
                Err(why) => failure = format!("{} {why}", path.display()),
            }
        }
        Err(failure)
    }

    fn read(path: &Path, kernel: &Kernel, part: Part) -> Result<Self, &'static str> {
        let mut list = super::list_file::read_list(path).ok_or("cannot be read")?;
        let (mut symbols, mut anchor_at, mut at) = (Vec::new(), None, 0);
        while at < list.len() {
            let end = memchr::memchr(b'\n', &list[at..]).map_or(list.len(), |len| at + len);
            let line = list[at..end].trim_ascii_end();
            if let Some((start, binding, name)) = parse(line) {
                if anchor_at.is_none() && kernel.anchor.as_ref().is_some_and(|(anchor, _)| anchor == name) {
                    anchor_at = Some(start);
                }
                let name_end = at + line.len();
                if name.ends_with(b"]") == (part == Part::Modules) {
                    symbols.push(Symbol { start, end: start, name: name_end - name.len(), binding });
                    list.get_mut(name_end).into_iter().for_each(|byte| *byte = 0);
                }
            }
            at = end + 1;
        }
        if symbols.iter().all(|symbol| symbol.start == 0) {
            return Err(if symbols.is_empty() {
                "lists no symbols"
            } else {
                "hides its addresses (kptr_restrict)"
            });
        }
        let shift = match &kernel.anchor {
            Some((_, recorded)) => anchor_at.ok_or("is not of the recorded kernel")?.wrapping_sub(*recorded),
            None => 0,
        };
        if part == Part::Modules && shift != 0 {
            return Err("is from another boot");
        }
        close_gaps(&mut symbols);
        Ok(Self { table: Table::new(Rc::new(list), symbols), shift })
    }

    pub fn find(&mut self, address: u64) -> Option<Rc<[u8]>> {
        self.table.find(address.wrapping_add(self.shift))
    }

    /// A name, provided that the list has the address in the module which the recording has there.
    pub fn find_in(&mut self, module: &[u8], address: u64) -> Option<Rc<[u8]>> {
        let entry = self.find(address)?;
        let (name, tag) = entry.rsplit_once_str("[")?;
        let file = module.rsplit_str("/").next()?;
        let stem = file.strip_prefix(b"[").unwrap_or(file).split(|byte| b".]".contains(byte)).next()?;
        (tag.strip_suffix(b"]")? == stem.replace("-", "_")).then(|| name.trim_ascii_end().into())
    }
}

/// perf's cached copy reads ten times as fast as the live list, but knows only the modules of its day.
fn sources(search: &Search, kernel: &Kernel, part: Part) -> Vec<PathBuf> {
    if let Some(given) = &search.kallsyms {
        return vec![given.clone()];
    }
    let is_running = host::runs_kernel(kernel.build_id.as_deref(), kernel.release.as_deref());
    let id = kernel.build_id.clone().or_else(|| host::kernel_build_id().filter(|_| is_running));
    let mut sources = id.map(|id| search.cached(&id, "kallsyms")).unwrap_or_default();
    sources.retain(|path| path.is_file());
    if is_running {
        sources.insert(if part == Part::Modules { 0 } else { sources.len() }, LIVE.into());
    }
    sources
}

fn parse(line: &[u8]) -> Option<(u64, Binding, &[u8])> {
    let (address, rest) = line.split_at(memchr::memchr(b' ', line)?);
    let [_, kind, b' ', name @ ..] = rest else { return None };
    let binding = match kind {
        b'W' => Binding::Weak,
        b'T' | b'D' | b'B' => Binding::Global,
        b't' | b'w' | b'd' | b'b' => Binding::Local,
        _ => return None,
    };
    (!name.starts_with(b"$")).then_some((text::number(address, 16)?, binding, name))
}

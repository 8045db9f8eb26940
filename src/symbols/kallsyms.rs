//! The kernel's own list of symbols: `address type name`, and for a module's a tab and `[module]`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::host;
use super::library::{Anchor, Kernel};
use super::list_file::read_list;
use super::query::Search;
use super::table::{Binding, Symbol, Table, close_gaps};
use crate::sys::text;

const LIVE_LIST: &str = "/proc/kallsyms";

pub struct Kallsyms {
    table: Table,
    /// A recorded address plus this is an address in the list.
    shift: u64,
    /// Serves as the anchor of a recording that has none, and so is of the list's own boot.
    pub start_of_code: Option<Anchor>,
}

/// The part of the list to keep.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Kernel,
    /// Names keep their tab and module.
    Modules,
}

impl Kallsyms {
    /// Reads the first list that fits the recorded kernel, or says why none does.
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
        let mut list = read_list(path).ok_or("cannot be read")?;
        let mut symbols = Vec::new();
        let mut listed_anchor = None;
        let mut start_of_code = None;
        let mut at = 0;
        while at < list.len() {
            let end = memchr::memchr(b'\n', &list[at..]).map_or(list.len(), |len| at + len);
            let line = list[at..end].trim_ascii_end();
            if let Some((start, binding, name)) = parse(line) {
                if listed_anchor.is_none()
                    && kernel.anchor.as_ref().is_some_and(|anchor| anchor.symbol == name)
                {
                    listed_anchor = Some(start);
                }
                if name == b"_stext" {
                    start_of_code = Some(Anchor { symbol: name.to_vec(), address: start });
                }
                let name_end = at + line.len();
                if name.ends_with(b"]") == (part == Part::Modules) {
                    let name_start = name_end - name.len();
                    symbols.push(Symbol {
                        start,
                        end: start,
                        name_start,
                        binding,
                        place: symbols.len() as u32,
                    });
                    // The table reads a name up to a NUL.
                    if let Some(line_break) = list.get_mut(name_end) {
                        *line_break = 0;
                    }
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
            Some(recorded) => {
                listed_anchor.ok_or("is not of the recorded kernel")?.wrapping_sub(recorded.address)
            }
            None => 0,
        };
        if part == Part::Modules && shift != 0 {
            return Err("is from another boot");
        }
        close_gaps(&mut symbols);
        Ok(Self { table: Table::new(list.into(), symbols), shift, start_of_code })
    }

    pub fn find(&mut self, address: u64) -> Option<Arc<[u8]>> {
        self.table.find(address.wrapping_add(self.shift))
    }

    /// A name, provided that the list has the address in the module which the recording has there.
    pub fn find_in_module(&mut self, module: &[u8], address: u64) -> Option<Arc<[u8]>> {
        let entry = self.find(address)?;
        let (name, tag) = entry.rsplit_once_str("[")?;
        let file = module.rsplit_str("/").next()?;
        let stem = file.strip_prefix(b"[").unwrap_or(file).split(|byte| b".]".contains(byte)).next()?;
        (tag.strip_suffix(b"]")? == stem.replace("-", "_")).then(|| name.trim_ascii_end().into())
    }
}

/// The lists to try, best first. perf's cached copy reads ten times as fast as the live list, but knows only the
/// modules of its day.
fn sources(search: &Search, kernel: &Kernel, part: Part) -> Vec<PathBuf> {
    if let Some(given) = &search.kallsyms {
        return vec![given.clone()];
    }
    let is_running = host::runs_kernel(kernel);
    let id = host::recorded_build_id(kernel);
    let mut sources = id.map(|id| search.in_perf_caches(&id, "kallsyms")).unwrap_or_default();
    sources.retain(|path| path.is_file());
    if is_running {
        sources.insert(if part == Part::Modules { 0 } else { sources.len() }, LIVE_LIST.into());
    }
    sources
}

/// The address, binding and name in one line, if it is of code or of a variable.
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

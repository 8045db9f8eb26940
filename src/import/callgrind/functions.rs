//! Names: their compression, and the recursion depth and callers that valgrind appends to them.

use ahash::AHashMap;
use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::model::Interner;
use crate::sys::text;

/// What valgrind calls a function, file or object that it does not know.
pub const UNKNOWN: &[u8] = b"???";

/// What an entry of a table is charged, with room for the table to grow.
pub const ENTRY: usize = 64;

/// Splits `(7) name` into its id and its name; either may be missing.
fn split_id(text: &[u8]) -> (Option<u64>, &[u8]) {
    let split = || {
        let (digits, name) = text.strip_prefix(b"(")?.split_once_str(")")?;
        Some((Some(text::number(digits, 10)?), name.trim_ascii_start()))
    };
    split().unwrap_or((None, text))
}

/// The names of files, or of objects. Number 0 is the unknown one.
pub struct Places {
    pub names: Interner<u8>,
    by_id: AHashMap<u64, u32>,
}

impl Default for Places {
    fn default() -> Self {
        let mut names = Interner::default();
        names.intern(UNKNOWN);
        Self { names, by_id: AHashMap::new() }
    }
}

impl Places {
    pub fn read(&mut self, text: &[u8], expansion: &mut ExpansionLimit) -> Result<u32> {
        let (id, name) = split_id(text);
        if name.is_empty() {
            return Ok(id.and_then(|id| self.by_id.get(&id).copied()).unwrap_or(0));
        }
        let known = (self.names.len(), self.by_id.len());
        let place = self.names.intern(name);
        self.by_id.extend(id.map(|id| (id, place)));
        if known != (self.names.len(), self.by_id.len()) {
            expansion.spend(ENTRY + name.len())?;
        }
        Ok(place)
    }
}

#[derive(Default)]
pub struct Functions {
    /// Each is a depth of recursion, the function's frame, and its callers' frames.
    keys: Interner<u32>,
    /// What each distinct text means, which saves taking it apart again.
    texts: Interner<u8>,
    by_text: Vec<u32>,
    by_id: AHashMap<u64, u32>,
}

impl Functions {
    /// A function's frame, then those of the callers that its name lists.
    pub fn chain(&self, function: u32) -> &[FrameId] {
        &self.keys.get(function)[1..]
    }

    pub fn callers(&self, function: u32) -> &[FrameId] {
        &self.chain(function)[1..]
    }

    /// Reads what follows `fn=`. Only in a name `by_valgrind` does an apostrophe have a meaning.
    pub fn read(
        &mut self,
        text: &[u8],
        by_valgrind: bool,
        sink: &mut Sink,
        expansion: &mut ExpansionLimit,
    ) -> Result<u32> {
        let function = match split_id(text) {
            (Some(id), []) => return self.by_id(id),
            // What such a name means depends on the ids defined so far.
            (_, name) if by_valgrind && split_id(name).0.is_some() => {
                self.define(name, true, sink, expansion)?
            }
            (_, name) => {
                let seen = self.texts.intern(name) as usize;
                if seen == self.by_text.len() {
                    let function = self.define(name, by_valgrind, sink, expansion)?;
                    self.by_text.push(function);
                }
                self.by_text[seen]
            }
        };
        if split_id(text).0.is_some_and(|id| self.by_id.insert(id, function).is_none()) {
            expansion.spend(ENTRY)?;
        }
        Ok(function)
    }

    fn by_id(&self, id: u64) -> Result<u32> {
        let undefined =
            || Error::new(format!("the callgrind profile uses function ({id}) before it names it"));
        self.by_id.get(&id).copied().ok_or_else(undefined)
    }

    /// Takes `f'2'caller'caller` apart. Under `--compress-mangled`, each part is an id.
    fn define(
        &mut self,
        name: &[u8],
        by_valgrind: bool,
        sink: &mut Sink,
        expansion: &mut ExpansionLimit,
    ) -> Result<u32> {
        expansion.spend(ENTRY + name.len())?;
        let (mut key, mut rest) = (vec![0], Some(name));
        while let Some(text) = rest {
            let end =
                text.find_iter("'").find(|&at| by_valgrind && is_separator(&text[..at], &text[at + 1..]));
            let part = &text[..end.unwrap_or(text.len())];
            rest = end.map(|end| &text[end + 1..]);
            expansion.spend(size_of::<FrameId>())?;
            match (text::number(part, 10), split_id(part)) {
                (Some(depth), _) if key.len() == 2 => key[0] = depth as u32,
                (_, (Some(id), [])) if by_valgrind => key.push(self.chain(self.by_id(id)?)[0]),
                _ if by_valgrind && part == UNKNOWN => {
                    key.push(expansion.legacy_frame(sink, crate::folded::UNKNOWN)?)
                }
                _ => key.push(expansion.legacy_frame(sink, part)?),
            }
        }
        // The callers show recursion already, except that valgrind lists a run of direct calls as one.
        if key.len() > 2 {
            key[0] = 0;
        }
        Ok(self.keys.intern(&key))
    }
}

/// Whether an apostrophe ends a name, rather than belonging to it as in `Iter<'a>`, `&'a T` or `Tag<'x'>`.
fn is_separator(before: &[u8], after: &[u8]) -> bool {
    let is_qualifier = [") &", ") &&", "const &", "const &&"].iter().any(|end| before.ends_with_str(end));
    let opens = matches!(before, [] | [.., b'<' | b' ' | b'&' | b'(']) || before.ends_with(b"::");
    let closes = matches!(after, [] | [b'>' | b',' | b')' | b'\'', ..]) || before.ends_with(b"'lambda");
    !closes && (!opens || is_qualifier)
}

//! Names: their compression, and the recursion depth and callers that valgrind appends to them.

use bstr::ByteSlice;

use super::part::Creator;
use crate::error::{Error, Result};
use crate::folded;
use crate::import::support::{ENTRY, ExpansionLimit};
use crate::model::{Id, Interner, NameId, id_type};
use crate::sys::hash::HashMap;
use crate::sys::text;

/// What valgrind calls a function, file or object that it does not know.
const UNKNOWN: &[u8] = b"???";

id_type! {
    /// A source file or an object. The default is the unknown one.
    pub struct PlaceId;
}

id_type! {
    /// A function's name, followed by those of the callers that the file lists for it.
    struct NameListId;
}

/// A function at one depth of recursion, or under one list of callers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CalledFunction {
    names: NameListId,
    depth: u64,
}

impl CalledFunction {
    pub fn is_recursion(self) -> bool {
        self.depth > 1
    }
}

/// Splits `(7) name` into its id and its name; either may be missing.
#[inline]
fn split_id(text: &[u8]) -> (Option<u64>, &[u8]) {
    let split = || {
        let text = text.strip_prefix(b"(")?;
        let (digits, rest) = text.split_at(text.iter().position(|byte| !byte.is_ascii_digit())?);
        Some((Some(text::number(digits, 10)?), rest.strip_prefix(b")")?.trim_ascii_start()))
    };
    split().unwrap_or((None, text))
}

/// The names of files, or of objects.
pub struct PlaceNames {
    names: Interner<u8, PlaceId>,
    by_id: HashMap<u64, PlaceId>,
}

impl Default for PlaceNames {
    fn default() -> Self {
        let mut names = Interner::default();
        names.intern(UNKNOWN);
        Self { names, by_id: HashMap::default() }
    }
}

impl PlaceNames {
    /// Empty for the unknown one.
    pub fn name(&self, place: PlaceId) -> &[u8] {
        if place == PlaceId::default() { b"" } else { self.names.get(place) }
    }

    /// Reads what follows `fl=` or `ob=`.
    pub fn read(&mut self, text: &[u8], expansion: &mut ExpansionLimit) -> Result<PlaceId> {
        let (id, name) = split_id(text);
        if name.is_empty() {
            return Ok(id.and_then(|id| self.by_id.get(&id).copied()).unwrap_or_default());
        }
        let known = self.names.len() + self.by_id.len();
        let place = self.names.intern(name);
        self.by_id.extend(id.map(|id| (id, place)));
        if self.names.len() + self.by_id.len() > known {
            expansion.spend(ENTRY + name.len())?;
        }
        Ok(place)
    }
}

#[derive(Default)]
pub struct FunctionNames {
    pub creator: Creator,
    pub names: Interner<u8, NameId>,
    name_lists: Interner<NameId, NameListId>,
    /// What each distinct text means, which saves taking it apart again.
    texts: Interner<u8>,
    by_text: Vec<CalledFunction>,
    by_id: HashMap<u64, CalledFunction>,
    /// The functions that stand in for ids that were called before they had a name.
    stand_ins: HashMap<u64, CalledFunction>,
}

impl FunctionNames {
    /// A function's name, then those of the callers that the file lists for it.
    pub fn chain(&self, function: CalledFunction) -> &[NameId] {
        self.name_lists.get(function.names)
    }

    /// Reads what follows `fn=`.
    pub fn read(&mut self, text: &[u8], expansion: &mut ExpansionLimit) -> Result<CalledFunction> {
        let (id, name) = split_id(text);
        let function = match id {
            Some(id) if name.is_empty() => return self.by_id(id),
            // A name that is itself made of ids depends on the ids defined so far, so it is not cached.
            _ if self.creator.may_be_valgrind() && split_id(name).0.is_some() => {
                self.define(name, expansion)?
            }
            _ => {
                let seen = self.texts.intern(name).index();
                if seen == self.by_text.len() {
                    let function = self.define(name, expansion)?;
                    self.by_text.push(function);
                }
                self.by_text[seen]
            }
        };
        if id.is_some_and(|id| self.by_id.insert(id, function).is_none()) {
            expansion.spend(ENTRY)?;
        }
        Ok(function)
    }

    /// Reads what follows `cfn=`. yappi calls ids that it never names, and so have no costs of their own.
    pub fn read_callee(&mut self, text: &[u8], expansion: &mut ExpansionLimit) -> Result<CalledFunction> {
        match split_id(text) {
            (Some(id), []) if !self.by_id.contains_key(&id) => {
                expansion.spend(ENTRY)?;
                let names = [self.names.intern(folded::UNKNOWN)];
                let stand_in = || CalledFunction { names: self.name_lists.push(&names), depth: 0 };
                Ok(*self.stand_ins.entry(id).or_insert_with(stand_in))
            }
            _ => self.read(text, expansion),
        }
    }

    /// For each stand-in whose id got a name later, the function of that name.
    pub fn named_later(&self) -> HashMap<CalledFunction, CalledFunction> {
        self.stand_ins.iter().filter_map(|(id, &stand_in)| Some((stand_in, *self.by_id.get(id)?))).collect()
    }

    fn by_id(&self, id: u64) -> Result<CalledFunction> {
        let undefined =
            || Error::new(format!("the callgrind profile uses function ({id}) before it names it"));
        self.by_id.get(&id).copied().ok_or_else(undefined)
    }

    /// Takes `f'2'caller'caller` apart. Under `--compress-mangled`, each part is an id. Only in a name by valgrind
    /// does an apostrophe have a meaning.
    fn define(&mut self, name: &[u8], expansion: &mut ExpansionLimit) -> Result<CalledFunction> {
        expansion.spend(ENTRY + name.len())?;
        let by_valgrind = self.creator.may_be_valgrind();
        let mut names = Vec::new();
        let mut depth = 0;
        let mut rest = Some(if self.creator == Creator::Unstated { without_path_number(name) } else { name });
        while let Some(text) = rest {
            let end =
                text.find_iter("'").find(|&at| by_valgrind && is_separator(&text[..at], &text[at + 1..]));
            let part = &text[..end.unwrap_or(text.len())];
            rest = end.map(|end| &text[end + 1..]);
            expansion.spend(size_of::<NameId>())?;
            match (text::number(part, 10), split_id(part)) {
                (Some(number), _) if names.len() == 1 => depth = number,
                (_, (Some(id), [])) if by_valgrind => names.push(self.chain(self.by_id(id)?)[0]),
                _ if by_valgrind && part == UNKNOWN => names.push(self.names.intern(folded::UNKNOWN)),
                _ => names.push(self.names.intern(part)),
            }
        }
        // The callers show recursion already, except that valgrind lists a run of direct calls as one.
        let depth = if names.len() > 1 { 0 } else { depth };
        Ok(CalledFunction { names: self.name_lists.intern(&names), depth })
    }
}

/// `pprof -call_tree` calls a function with two paths `f [1/2]` and `f [2/2]`, but gives its costs under plain `f`.
fn without_path_number(name: &[u8]) -> &[u8] {
    let split = || {
        let (function, numbers) = name.strip_suffix(b"]")?.rsplit_once_str(" [")?;
        let (path, paths) = numbers.split_once_str("/")?;
        (text::is_digits(path) && text::is_digits(paths)).then_some(function)
    };
    split().unwrap_or(name)
}

/// Whether an apostrophe ends a name, rather than belonging to it as in `Iter<'a>`, `&'a T` or `Tag<'x'>`.
fn is_separator(before: &[u8], after: &[u8]) -> bool {
    let is_qualifier = [") &", ") &&", "const &", "const &&"].iter().any(|end| before.ends_with_str(end));
    let opens = matches!(before, [] | [.., b'<' | b' ' | b'&' | b'(']) || before.ends_with(b"::");
    let closes = matches!(after, [] | [b'>' | b',' | b')' | b'\'', ..]) || before.ends_with(b"'lambda");
    !closes && (!opens || is_qualifier)
}

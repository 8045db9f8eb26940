//! A table from addresses to names, with perf's rules for missing sizes and for aliases.

use std::cmp::Reverse;
use std::sync::Arc;

use super::bytes::Bytes;
use super::demangle::demangle;
use crate::sys::hash::HashMap;

const PAGE: u64 = 4096;

/// How many earlier symbols are tried for one that encloses an address, where symbols nest.
const MAX_NESTING: usize = 8;

/// From weakest to strongest. Among aliases, the strongest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Weak,
    Local,
    Global,
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub start: u64,
    pub end: u64,
    /// Where the name starts in the table's text. A NUL ends it.
    pub name_start: usize,
    pub binding: Binding,
    /// Its place in the list that it came from, which decides between equal aliases.
    pub place: u32,
}

impl Symbol {
    /// A range without a name, which the symbols before it do not reach into.
    pub fn nameless(start: u64, end: u64) -> Self {
        Self { start, end, name_start: usize::MAX, binding: Binding::Weak, place: 0 }
    }
}

/// The best of the symbols at one address.
struct Chosen {
    /// The index of the first of them.
    first: usize,
    end: u64,
    name: Arc<[u8]>,
}

pub struct Table {
    text: Bytes,
    symbols: Vec<Symbol>,
    /// By the index of the last symbol at an address.
    chosen: HashMap<usize, Chosen>,
}

/// Sorts the symbols of one list, and lets each that has no size reach to the next.
/// A label in the middle of a function is dropped, so that the function keeps all of its code.
pub fn close_gaps(symbols: &mut Vec<Symbol>) {
    // These two steps take half the time of one stable sort, and no memory.
    symbols.sort_unstable_by_key(|symbol| symbol.start);
    for aliases in symbols.chunk_by_mut(|a, b| a.start == b.start) {
        aliases.sort_unstable_by_key(|alias| alias.place);
    }
    let mut around = 0..0;
    symbols.retain(|symbol| {
        if symbol.end > symbol.start {
            around = symbol.start + 1..symbol.end;
        }
        symbol.end > symbol.start || !around.contains(&symbol.start)
    });
    // The last symbol, if it has no size, reaches one page past the next page boundary.
    let mut next = symbols.last().map_or(0, |last| last.start.saturating_add(2 * PAGE - 1) / PAGE * PAGE);
    for symbol in symbols.iter_mut().rev() {
        if symbol.end == symbol.start {
            symbol.end = next;
        }
        next = symbol.start;
    }
}

impl Table {
    pub fn new(text: Bytes, mut symbols: Vec<Symbol>) -> Self {
        symbols.sort_by_key(|symbol| symbol.start);
        Self { text, symbols, chosen: HashMap::default() }
    }

    /// The demangled name of the innermost symbol that holds `address`.
    pub fn find(&mut self, address: u64) -> Option<Arc<[u8]>> {
        let mut after = self.symbols.partition_point(|symbol| symbol.start <= address);
        for _ in 0..MAX_NESTING {
            let last = after.checked_sub(1)?;
            let chosen = self.chosen.entry(last).or_insert_with(|| {
                let start = self.symbols[last].start;
                let first =
                    self.symbols[..last].iter().rposition(|other| other.start < start).map_or(0, |at| at + 1);
                let (end, name) = choose(&self.text, &self.symbols[first..after]);
                Chosen { first, end, name }
            });
            if address < chosen.end {
                return Some(chosen.name.clone()).filter(|name| !name.is_empty());
            }
            after = chosen.first;
        }
        None
    }
}

/// The end and the name of the best of the symbols at one address. As perf does, this prefers one with a
/// size, then the strongest binding, the fewest leading underscores, the longest name, and the first listed.
fn choose(text: &Bytes, aliases: &[Symbol]) -> (u64, Arc<[u8]>) {
    let standing = |symbol: &Symbol| (symbol.end > symbol.start, symbol.binding);
    let best = aliases.iter().map(standing).max();
    let spelled = aliases
        .iter()
        .filter(|symbol| Some(standing(symbol)) == best)
        .map(|symbol| (symbol.end, Arc::<[u8]>::from(demangle(&text.string_at(symbol.name_start)))));
    let underscores = |name: &[u8]| name.iter().take_while(|&&byte| byte == b'_').count();
    spelled.min_by_key(|(_, name)| (underscores(name), Reverse(name.len()))).unwrap_or_default()
}

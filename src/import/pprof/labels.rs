//! Samples' labels: as root frames, and as a filter.

use ahash::AHashMap;

use super::tables::{Document, ENTRY, Field};
use crate::error::Result;
use crate::import::Options;
use crate::import::legacy::{FrameId, Sink};
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::wire::pprof::Label;

/// A label as a root frame.
#[derive(Clone, Copy)]
struct Root<'a> {
    /// The place of its key among those that the user listed.
    rank: usize,
    key: &'a [u8],
    frame: FrameId,
}

/// What the user's flags make of a distinct label.
struct Meaning<'a> {
    root: Option<Root<'a>>,
    /// The filters that it satisfies.
    filters: Vec<usize>,
}

pub struct Labels<'a> {
    document: &'a Document<'a>,
    options: &'a Options,
    meanings: AHashMap<Label, Meaning<'a>>,
    /// Of the current sample.
    roots: Vec<Root<'a>>,
    satisfied: Vec<bool>,
}

impl<'a> Labels<'a> {
    pub fn new(document: &'a Document<'a>, options: &'a Options) -> Self {
        let satisfied = vec![false; options.legacy.label_filters.len()];
        Self { document, options, meanings: AHashMap::new(), roots: Vec::new(), satisfied }
    }

    /// Takes in a label of the current sample.
    pub fn add(
        &mut self,
        label: Label,
        field: &Field,
        sink: &mut Sink,
        expansion: &mut ExpansionLimit,
    ) -> Result<()> {
        let string = |index| self.document.string(index, field);
        let (key, text, _unit) = (string(label.key)?, string(label.text)?, string(label.unit)?);
        if self.options.legacy.labels.is_none() && self.satisfied.is_empty() {
            return Ok(());
        }
        if !self.meanings.contains_key(&label) {
            let mut digits = itoa::Buffer::new();
            let is_number = label.text == 0 && (label.number != 0 || label.unit != 0);
            let value = if is_number { digits.format(label.number).as_bytes() } else { text };
            expansion.spend(2 * ENTRY + value.len())?;
            self.meanings.insert(label, self.meaning(key, value, sink, expansion)?);
        }
        let meaning = &self.meanings[&label];
        meaning.filters.iter().for_each(|&filter| self.satisfied[filter] = true);
        self.roots.extend(meaning.root);
        meaning.root.map_or(Ok(()), |root| expansion.spend(size_of_val(&root) + key.len()))
    }

    fn meaning(
        &self,
        key: &'a [u8],
        value: &[u8],
        sink: &mut Sink,
        expansion: &mut ExpansionLimit,
    ) -> Result<Meaning<'a>> {
        let filters = self.options.legacy.label_filters.iter().enumerate();
        let filters =
            filters.filter(|(_, (wanted, pattern))| wanted.as_bytes() == key && pattern.is_match(value));
        let rank = self.options.legacy.labels.as_ref().and_then(|keys| {
            keys.iter().position(|wanted| wanted.as_bytes() == key).or(keys.is_empty().then_some(0))
        });
        let root = match rank {
            Some(rank) => {
                Some(Root { rank, key, frame: expansion.legacy_frame(sink, &[key, b"=", value].concat())? })
            }
            None => None,
        };
        Ok(Meaning { root, filters: filters.map(|(filter, _)| filter).collect() })
    }

    /// Ends a sample: appends its root frames to `stack`, leaf first, and says if the filters keep it.
    #[inline]
    pub fn finish(&mut self, stack: &mut Vec<FrameId>) -> bool {
        // Writers put labels in any order, even within one file.
        self.roots.sort_by_key(|root| (root.rank, root.key));
        stack.extend(self.roots.drain(..).rev().map(|root| root.frame));
        let kept = !self.satisfied.contains(&false);
        self.satisfied.fill(false);
        kept
    }

    /// The keys that the user listed and no sample had.
    pub fn missing_keys(&self) -> impl Iterator<Item = &String> {
        let is_seen = |key: &String| {
            self.meanings.values().filter_map(|meaning| meaning.root).any(|root| root.key == key.as_bytes())
        };
        self.options.legacy.labels.iter().flatten().filter(move |key| !is_seen(key))
    }
}

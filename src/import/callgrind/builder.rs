//! The body of a file: where its next cost line applies, and the graph so far.

use super::functions::{ENTRY, Functions, Places};
use super::graph::{Graph, Node, Site};
use crate::error::{Error, Result};
use crate::import::legacy::Sink;
use crate::import::support::expansion_limit::ExpansionLimit;
use crate::model::Interner;

/// Stands for the callee of a site that is no call.
const OWN: u32 = u32::MAX;

pub struct Builder<'a, 's> {
    pub sink: &'a mut Sink<'s>,
    pub expansion: &'a mut ExpansionLimit,
    functions: Functions,
    files: Places,
    objects: Places,
    at: Cursor,
    /// A function, its object and its file each.
    nodes: Interner<u32>,
    /// A node, a callee, a file and the two halves of a line each.
    site_keys: Interner<u32>,
    sites: Vec<Site>,
    /// The latest site, which the next line most often has too.
    latest: Option<([u32; 5], usize)>,
    /// As in [`Graph::costs`].
    costs: Vec<(usize, Vec<u64>)>,
    totals: Vec<u64>,
}

#[derive(Default)]
struct Cursor {
    object: u32,
    function_file: u32,
    /// Differs from the function's in inlined code.
    file: u32,
    /// The key of the current node, and the node once a cost line has made it one.
    function: Option<[u32; 3]>,
    node: Option<u32>,
    /// These two hold for one call only.
    called_object: Option<u32>,
    called_file: Option<u32>,
    called_function: Option<u32>,
}

impl<'a, 's> Builder<'a, 's> {
    pub fn new(sink: &'a mut Sink<'s>, expansion: &'a mut ExpansionLimit) -> Self {
        Self {
            sink,
            expansion,
            functions: Functions::default(),
            files: Places::default(),
            objects: Places::default(),
            at: Cursor::default(),
            nodes: Interner::default(),
            site_keys: Interner::default(),
            sites: Vec::new(),
            latest: None,
            costs: Vec::new(),
            totals: Vec::new(),
        }
    }

    /// Makes room for the events that the sink keeps.
    pub fn begin(&mut self) {
        self.costs = self.sink.kept_columns().iter().map(|&column| (column, Vec::new())).collect();
        self.totals = vec![0; self.costs.len()];
    }

    /// Takes in a line `key=name`. False if the key is none of the format's.
    pub fn name(&mut self, key: &[u8], name: &[u8], by_valgrind: bool) -> Result<bool> {
        let (at, expansion) = (&mut self.at, &mut *self.expansion);
        match key {
            b"ob" => at.object = self.objects.read(name, expansion)?,
            b"cob" => at.called_object = Some(self.objects.read(name, expansion)?),
            b"fl" => {
                at.function_file = self.files.read(name, expansion)?;
                at.file = at.function_file;
            }
            b"fi" | b"fe" => at.file = self.files.read(name, expansion)?,
            b"cfi" | b"cfl" => at.called_file = Some(self.files.read(name, expansion)?),
            b"fn" => {
                let function = self.functions.read(name, by_valgrind, self.sink, expansion)?;
                at.function = Some([function, at.object, at.function_file]);
                (at.node, at.file) = (None, at.function_file);
            }
            b"cfn" => {
                at.called_function = Some(self.functions.read(name, by_valgrind, self.sink, expansion)?)
            }
            // Jumps cost nothing, but may define ids.
            b"jfi" => drop(self.files.read(name, expansion)?),
            b"jfn" => drop(self.functions.read(name, by_valgrind, self.sink, expansion)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The site of a cost line, which names its source `line` only if that is wanted.
    pub fn site(&mut self, is_call: bool, line: Option<u64>) -> Result<usize> {
        let lacks = |key| Error::new(format!("the callgrind profile has a cost before any `{key}=` line"));
        let at = &mut self.at;
        let function = at.function.ok_or_else(|| lacks("fn"))?;
        let mut node_of = |key: [u32; 3]| {
            let (known, node) = (self.nodes.len(), self.nodes.intern(&key));
            // Many nodes may share one long list of callers, which is walked for each.
            let callers = if node as usize == known { self.functions.callers(key[0]) } else { &[] };
            self.expansion.spend(size_of_val(callers)).map(|()| node)
        };
        let node = at.node.map_or_else(|| node_of(function), Ok)?;
        at.node = Some(node);
        let mut callee = OWN;
        if is_call {
            let (object, file) = (at.called_object.take(), at.called_file.take());
            let called = at.called_function.ok_or_else(|| lacks("cfn"))?;
            callee = node_of([called, object.unwrap_or(at.object), file.unwrap_or(at.file)])?;
        }
        let (file, line) = line.filter(|_| at.file != 0).map_or((0, 0), |line| (at.file, line));
        let key = [node, callee, file, line as u32, (line >> 32) as u32];
        let site = match self.latest {
            Some((latest, site)) if latest == key => site,
            _ => self.site_keys.intern(&key) as usize,
        };
        self.latest = Some((key, site));
        if site == self.sites.len() {
            self.expansion.spend(2 * ENTRY + size_of::<u64>() * self.costs.len())?;
            let mut frame = self.functions.chain(function[0])[0];
            if file != 0 {
                let name = crate::import::legacy::with_source(
                    self.sink.name(frame),
                    self.files.names.get(file),
                    line,
                );
                frame = self.expansion.legacy_frame(self.sink, &name)?;
            }
            self.sites.push(Site { node: node as Node, frame, callee: is_call.then_some(callee as Node) });
            self.costs.iter_mut().for_each(|(_, costs)| costs.push(0));
        }
        Ok(site)
    }

    /// Adds to a site's cost in one of the kept events.
    #[inline]
    pub fn charge(&mut self, site: usize, kept: usize, cost: u64) -> Result<()> {
        let sum = &mut self.costs[kept].1[site];
        // Recursion inflates the cost of calls, which only set proportions.
        *sum = sum.saturating_add(cost);
        if self.sites[site].callee.is_none() {
            let overflow = || Error::new("overflow: the callgrind costs add up to more than 2^64 - 1");
            self.totals[kept] = self.totals[kept].checked_add(cost).ok_or_else(overflow)?;
        }
        Ok(())
    }

    pub fn finish(mut self, events: usize) -> Graph {
        let nodes: Vec<u32> = self.nodes.iter().map(|key| key[0]).collect();
        // Some writers leave out a callee's file or object. Its name then has to do.
        let (mut has_sites, mut by_function) = (vec![false; nodes.len()], ahash::AHashMap::new());
        for site in &self.sites {
            if !std::mem::replace(&mut has_sites[site.node], true) {
                by_function.entry(nodes[site.node]).or_insert(site.node);
            }
        }
        for callee in self.sites.iter_mut().filter_map(|site| site.callee.as_mut()) {
            if !has_sites[*callee] {
                *callee = by_function.get(&nodes[*callee]).copied().unwrap_or(*callee);
            }
        }
        Graph { functions: self.functions, nodes, sites: self.sites, events, costs: self.costs }
    }
}

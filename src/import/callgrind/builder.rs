//! The body of a file: where its next cost line applies, and the graph so far.

use super::functions::{CalledFunction, FunctionNames, PlaceId, PlaceNames};
use crate::error::{Error, Result};
use crate::folded::NO_FRAME;
use crate::import::support::call_graph::{CallGraph, Costs, Node, Site};
use crate::import::support::{ENTRY, ExpansionLimit, frame_at};
use crate::model::{Facts, Frame, FrameId, Id, SampleSink, Source};
use crate::sys::hash::HashMap;

#[derive(Default)]
pub struct GraphBuilder {
    pub expansion: ExpansionLimit,
    pub functions: FunctionNames,
    /// Whether a site without a line gets the file of its function.
    pub tells_files: bool,
    files: PlaceNames,
    objects: PlaceNames,
    /// For each name of a function that is in use, its frame without a place.
    name_frames: Vec<FrameId>,
    at: BodyPosition,
    nodes: HashMap<NodeKey, Node>,
    /// For each node, its function.
    node_functions: Vec<CalledFunction>,
    sites: HashMap<SiteKey, usize>,
    /// The latest site, which the next line most often has too.
    latest: Option<(SiteKey, usize)>,
    graph: CallGraph,
    /// For each of the graph's measures, the sum of the magnitudes of its own costs.
    magnitudes: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NodeKey {
    function: CalledFunction,
    object: PlaceId,
    file: PlaceId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SiteKey {
    node: Node,
    callee: Option<Node>,
    /// The source file and line, if those are wanted and known.
    line: Option<(PlaceId, u64)>,
}

#[derive(Default)]
struct BodyPosition {
    object: PlaceId,
    function_file: PlaceId,
    /// Differs from the function's in inlined code.
    file: PlaceId,
    function: Option<NodeKey>,
    /// The node of the function, once a cost line has made it one.
    node: Option<Node>,
    /// These two hold for one call only.
    called_object: Option<PlaceId>,
    called_file: Option<PlaceId>,
    called_function: Option<CalledFunction>,
}

impl GraphBuilder {
    /// Makes room for the costs of the columns that the sink keeps. Gives, for each column, its index in the graph's
    /// `costs`, or `None` if the column is not kept.
    pub fn begin(&mut self, column_count: usize, sink: &dyn SampleSink) -> Vec<Option<usize>> {
        let mut places = vec![None; column_count];
        // The first event is the default, and the default column is written last, so its stacks come last too.
        for column in (1..column_count).chain([0]).filter(|&column| sink.keeps_column(column)) {
            places[column] = Some(self.graph.costs.len());
            self.graph.costs.push(Costs { column, by_site: Vec::new(), totals: Vec::new() });
            self.magnitudes.push(0);
        }
        self.graph.column_count = column_count;
        places
    }

    /// Takes in a line `key=name`. False if the key is none of the format's.
    pub fn take_name(&mut self, key: &[u8], name: &[u8]) -> Result<bool> {
        let Self { at, expansion, functions, files, objects, .. } = self;
        match key {
            b"ob" => at.object = objects.read(name, expansion)?,
            b"cob" => at.called_object = Some(objects.read(name, expansion)?),
            b"fl" => {
                at.function_file = files.read(name, expansion)?;
                at.file = at.function_file;
            }
            b"fi" | b"fe" => at.file = files.read(name, expansion)?,
            b"cfi" | b"cfl" => at.called_file = Some(files.read(name, expansion)?),
            b"fn" => {
                let function = functions.read(name, expansion)?;
                at.function = Some(NodeKey { function, object: at.object, file: at.function_file });
                at.node = None;
                at.file = at.function_file;
            }
            b"cfn" => at.called_function = Some(functions.read_callee(name, expansion)?),
            // Jumps cost nothing, but may define ids.
            b"jfi" => drop(files.read(name, expansion)?),
            b"jfn" => drop(functions.read(name, expansion)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The index of the site that the next cost line charges. `line` is `None` unless source lines are told apart.
    pub fn site(&mut self, is_call: bool, line: Option<u64>, sink: &mut dyn SampleSink) -> Result<usize> {
        let lacks = |key| Error::new(format!("the callgrind profile has a cost before any `{key}=` line"));
        let caller = self.at.function.ok_or_else(|| lacks("fn"))?;
        let node = self.at.node.map_or_else(|| self.node(caller, sink), Ok)?;
        self.at.node = Some(node);
        let mut callee = None;
        if is_call {
            let function = self.at.called_function.ok_or_else(|| lacks("cfn"))?;
            let object = self.at.called_object.take().unwrap_or(self.at.object);
            let file = self.at.called_file.take().unwrap_or(self.at.file);
            callee = Some(self.node(NodeKey { function, object, file }, sink)?);
        }
        let line = line.filter(|_| self.at.file != PlaceId::default()).map(|line| (self.at.file, line));
        let key = SiteKey { node, callee, line };
        let site = match self.latest {
            Some((latest, site)) if latest == key => site,
            _ => *self.sites.entry(key).or_insert(self.graph.sites.len()),
        };
        self.latest = Some((key, site));
        if site == self.graph.sites.len() {
            self.add_site(key, caller, sink)?;
        }
        Ok(site)
    }

    fn node(&mut self, key: NodeKey, sink: &mut dyn SampleSink) -> Result<Node> {
        let node = *self.nodes.entry(key).or_insert(self.node_functions.len());
        if node == self.node_functions.len() {
            for index in self.name_frames.len()..self.functions.names.len() {
                let name = self.functions.names.get(Id::from_index(index));
                let frame = self.expansion.frame(sink, frame_at(name, None))?;
                self.graph.no_frame = self.graph.no_frame.or((name == NO_FRAME).then_some(frame));
                self.name_frames.push(frame);
            }
            let names = self.functions.chain(key.function);
            // Many nodes may share one long list of callers, which is walked for each.
            self.expansion.spend(size_of_val(names))?;
            let chain: Vec<FrameId> = names.iter().map(|name| self.name_frames[name.index()]).collect();
            self.graph.nodes.push(self.graph.chains.intern(&chain));
            self.graph.recursions.extend(key.function.is_recursion().then_some(node));
            self.node_functions.push(key.function);
        }
        Ok(node)
    }

    fn add_site(&mut self, key: SiteKey, caller: NodeKey, sink: &mut dyn SampleSink) -> Result<()> {
        self.expansion.spend(2 * ENTRY + size_of::<u64>() * self.graph.costs.len())?;
        let name = self.functions.chain(caller.function)[0];
        let has_file = self.tells_files && caller.file != PlaceId::default();
        let place = key.line.or(has_file.then_some((caller.file, 0)));
        let source = place.map(|(file, line)| Source::new(self.files.name(file), line));
        let module = if sink.needs().has(Facts::MODULE) { self.objects.name(caller.object) } else { b"" };
        let frame = if source.is_none() && module.is_empty() {
            self.name_frames[name.index()]
        } else {
            self.expansion
                .frame(sink, Frame { module, ..frame_at(self.functions.names.get(name), source) })?
        };
        self.graph.sites.push(Site { node: key.node, frame, callee: key.callee });
        self.graph.costs.iter_mut().for_each(|costs| costs.by_site.push(0));
        Ok(())
    }

    /// Adds to a site's cost in one of the kept events. The magnitude of `cost` is below 2^64.
    #[inline]
    pub fn charge(&mut self, site: usize, kept: usize, cost: i128) -> Result<()> {
        self.graph.costs[kept].by_site[site] += cost;
        if self.graph.sites[site].callee.is_none() {
            let overflow = || Error::new("overflow: the callgrind costs add up to more than 2^64 - 1");
            let sum = self.magnitudes[kept].checked_add(cost.unsigned_abs() as u64);
            self.magnitudes[kept] = sum.ok_or_else(overflow)?;
        }
        Ok(())
    }

    /// Some writers leave out a callee's file or object, so that a call leads to a node without sites. Such a call is
    /// redirected to the first node of the same function that has sites.
    pub fn finish(mut self) -> (CallGraph, ExpansionLimit) {
        let mut has_sites = vec![false; self.node_functions.len()];
        let mut by_function = HashMap::default();
        for site in &self.graph.sites {
            if !std::mem::replace(&mut has_sites[site.node], true) {
                by_function.entry(self.node_functions[site.node]).or_insert(site.node);
            }
        }
        let named_later = self.functions.named_later();
        let callees = self.graph.sites.iter_mut().filter_map(|site| site.callee.as_mut());
        for callee in callees.filter(|callee| !has_sites[**callee]) {
            let function = &self.node_functions[*callee];
            *callee =
                by_function.get(named_later.get(function).unwrap_or(function)).copied().unwrap_or(*callee);
        }
        (self.graph, self.expansion)
    }
}

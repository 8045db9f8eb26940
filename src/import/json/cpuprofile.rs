//! V8's CPU profiles, as Chrome and node save them: a tree of nodes, and the node of each sample.

use ahash::AHashMap;

use super::documents::Import;
use super::forest::{Forest, Member, NONE, NodeId};
use super::located_frame;
use super::reader::Reader;
use super::signed::Signed;
use crate::error::Result;
use crate::model::{Columns, Interner, Origin, Weight};

/// A node, and its count and time.
type Sample = (NodeId, [Weight; 2]);

#[derive(Default)]
struct Node {
    id: Option<i64>,
    parent: Option<i64>,
    /// Ids in [`Profile::texts`].
    function: Option<u32>,
    url: Option<u32>,
    line: Option<i64>,
    hits: Weight,
}

#[derive(Default)]
struct Profile {
    forest: Forest,
    nodes: Vec<Node>,
    texts: Interner<u8>,
    /// A parent, and the id of a child.
    children: Vec<(NodeId, i64)>,
    samples: Vec<i64>,
    deltas: Vec<Signed>,
    /// The older form nests its nodes under `head`, counts lines from 1, gives its start and end in
    /// seconds, and has these in place of deltas.
    timestamps: Vec<Signed>,
    is_nested: bool,
    start: Option<Signed>,
    end: Option<Signed>,
}

pub fn read(import: &mut Import) -> Result<()> {
    let mut profile = Profile::default();
    profile.read(&mut import.json, true)?;
    let places = profile.link(&import.json)?;
    profile.name_frames(import);
    let mut samples = profile.samples(&mut import.json, &places)?;
    let is_timed = profile.time(&import.json, &mut samples)?;
    let columns = Columns::named([(Columns::SAMPLES, "count"), ("time", "microseconds")]);
    import.sink.begin(&if is_timed { columns } else { Columns::samples() }, Origin::Profiler)?;
    let width = 1 + usize::from(is_timed);
    profile.forest.expand(import, samples, |sink, stack, weights| sink.add(stack, &weights[..width]))
}

impl Profile {
    fn read(&mut self, json: &mut Reader, is_top: bool) -> Result<()> {
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"nodes" => json.items(|json| self.read_nodes(json))?,
                b"head" => {
                    self.is_nested = true;
                    self.read_nodes(json)?;
                }
                b"samples" => self.samples = json.list(Reader::integer)?,
                b"timeDeltas" => self.deltas = json.list(Reader::signed)?,
                b"timestamps" => self.timestamps = json.list(Reader::signed)?,
                b"startTime" => self.start = Some(json.signed()?),
                b"endTime" => self.end = Some(json.signed()?),
                // The inspector's answer to `Profiler.stop`, saved as it came.
                b"profile" if is_top => self.read(json, false)?,
                _ => json.skip()?,
            }
        }
        if self.nodes.is_empty() { Err(json.text.fault("the profile has no \"nodes\"")) } else { Ok(()) }
    }

    fn read_nodes(&mut self, json: &mut Reader) -> Result<()> {
        let Self { forest, nodes, texts, children, is_nested, .. } = self;
        let mut in_call_frame = false;
        forest.read_nested(json, nodes, |json, at, node| {
            match json.key()? {
                Some(b"callFrame") if !in_call_frame => in_call_frame = json.object().map(|()| true)?,
                Some(b"functionName") => node.function = Some(texts.intern(json.string_or_null()?)),
                Some(b"url") => node.url = Some(texts.intern(json.string_or_null()?)),
                Some(b"lineNumber") => node.line = json.integer_or_null()?,
                Some(_) if in_call_frame => json.skip()?,
                None if in_call_frame => in_call_frame = false,
                Some(b"id") => node.id = Some(json.integer()?),
                Some(b"parent") => node.parent = json.integer_or_null()?,
                Some(b"hitCount") => node.hits = if json.null()? { Weight::ZERO } else { json.weight()? },
                Some(b"children") if *is_nested => return json.array().map(|()| Member::Children),
                Some(b"children") => children.extend(json.list(|json| Ok((at, json.integer()?)))?),
                Some(b"selfSize") => {
                    return Err(json.text.fault("this is a heap profile, not a CPU profile"));
                }
                Some(_) => json.skip()?,
                None if node.function.is_none() => {
                    return Err(json.text.fault("the node has no \"functionName\""));
                }
                None if node.id.is_none() && !*is_nested => {
                    return Err(json.text.fault("the node has no \"id\""));
                }
                None => return Ok(Member::End),
            }
            Ok(Member::Read)
        })
    }

    /// Joins the nodes by their `children` and `parent` ids, and returns the node of each id.
    fn link(&mut self, json: &Reader) -> Result<AHashMap<i64, NodeId>> {
        let mut places = AHashMap::with_capacity(self.nodes.len());
        for (id, at) in self.nodes.iter().zip(0..).filter_map(|(node, at)| Some((node.id?, at))) {
            if places.insert(id, at).is_some() {
                return Err(json.text.flaw(format_args!("two nodes have the id {id}")));
            }
        }
        let describe = |at: NodeId| format!("node {}", self.nodes[at as usize].id.unwrap_or_default());
        let find = |at, relation, id| {
            let dangling = || format!("{} has the {relation} {id}, which is no node", describe(at));
            places.get(&id).copied().ok_or_else(|| json.text.flaw(dangling()))
        };
        let down = self.children.iter().map(|&(at, id)| find(at, "child", id).map(|child| (at, child)));
        let parents = self.nodes.iter().zip(0..).filter_map(|(node, at)| Some((node.parent?, at)));
        // Some producers give the root a parent of 0 or -1.
        let parents = parents.filter(|(parent, _)| *parent > 0 || places.contains_key(parent));
        for link in down.chain(parents.map(|(parent, at)| Ok((find(at, "parent", parent)?, at)))) {
            let (parent, child) = link?;
            if ![NONE, parent].contains(&std::mem::replace(&mut self.forest.parents[child as usize], parent))
            {
                return Err(json.text.flaw(format_args!("{} has two parents", describe(child))));
            }
        }
        self.forest.depths(json, describe)?;
        Ok(places)
    }

    fn name_frames(&mut self, import: &mut Import) {
        let text = |id: Option<u32>| id.map_or(&[][..], |id| self.texts.get(id));
        for (at, node) in self.nodes.iter().enumerate() {
            let line = node.line.map_or(0, |line| line.saturating_add(i64::from(!self.is_nested)));
            let frame = located_frame(import.sink, import.options, text(node.function), text(node.url), line);
            self.forest.name(import.sink, at, frame, b"(root)");
        }
    }

    /// The samples without their times. Where the profile lists none, its nodes' hit counts serve.
    fn samples(&self, json: &mut Reader, places: &AHashMap<i64, NodeId>) -> Result<Vec<Sample>> {
        if self.samples.is_empty() && self.deltas.is_empty() {
            let hit = self.nodes.iter().zip(0..).filter(|(node, _)| node.hits != Weight::ZERO);
            return Ok(hit.map(|(node, at)| (at, [node.hits, Weight::ZERO])).collect());
        }
        let mut samples = Vec::new();
        for (index, id) in self.samples.iter().enumerate() {
            let dangling = || {
                json.text.flaw(format_args!("the sample at index {index} has the id {id}, which is no node"))
            };
            let node = *places.get(id).ok_or_else(dangling)?;
            json.text.hold(&mut samples, (node, [Weight::ONE, Weight::ZERO]))?;
        }
        Ok(samples)
    }

    /// Gives each sample the time since the one before it. False if the profile has no times.
    fn time(&self, json: &Reader, samples: &mut [Sample]) -> Result<bool> {
        let after = |now: &mut Signed, &delta| {
            *now = now.plus(delta);
            Some(*now)
        };
        let (key, mut previous, times) = match self.timestamps.iter().min() {
            Some(&first) if self.deltas.is_empty() => ("timestamps", first, self.timestamps.clone()),
            None if self.deltas.is_empty() => return self.share_duration(samples),
            _ => ("timeDeltas", Signed::ZERO, self.deltas.iter().scan(Signed::ZERO, after).collect()),
        };
        if times.len() != self.samples.len() {
            let (samples, times) = (self.samples.len(), times.len());
            return Err(json
                .text
                .flaw(format_args!("\"samples\" has {samples} entries, but \"{key}\" has {times}")));
        }
        // A negative delta means that samples were logged out of order.
        let mut timed: Vec<(Signed, NodeId)> =
            times.into_iter().zip(samples.iter().map(|sample| sample.0)).collect();
        timed.sort_by_key(|&(time, _)| time);
        for (sample, (time, node)) in samples.iter_mut().zip(timed) {
            *sample = (node, [Weight::ONE, time.since(previous).unwrap_or_default()]);
            previous = previous.max(time);
        }
        Ok(true)
    }

    /// Shares the time from start to end among samples that have none of their own.
    fn share_duration(&self, samples: &mut [Sample]) -> Result<bool> {
        let duration = self.start.zip(self.end).and_then(|(start, end)| end.since(start));
        let Some(duration) = duration.filter(|&duration| duration != Weight::ZERO) else { return Ok(false) };
        let mut shares: Vec<Weight> = samples.iter().map(|sample| sample.1[0]).collect();
        Weight::apportion(
            duration.times(Weight::from(if self.is_nested { 1_000_000 } else { 1 }))?,
            &mut shares,
        );
        samples.iter_mut().zip(shares).for_each(|(sample, share)| sample.1[1] = share);
        Ok(true)
    }
}

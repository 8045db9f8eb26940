//! The call tree of a CPU or heap profile: nodes that are nested, or listed and joined by ids.

use crate::error::Result;
use crate::folded::ANONYMOUS;
use crate::import::support::json::{JsonImport, Member, Nested, ReadDecimals, located_frame, read_nested};
use crate::import::support::{Cycle, Forest, ForestSamples, IdTable, NodeId, TableRow};
use crate::model::{
    Columns, Facts, FrameId, Id, Interner, Merge, NameId, SampleSink, Source, ThreadId, Weight,
};
use crate::wire::json::{JsonReader, read_object};

#[derive(Default)]
pub struct V8Tree {
    nodes: Vec<Nested<V8Node>>,
    /// The functions' names and URLs.
    texts: Interner<u8, NameId>,
}

#[derive(Default)]
pub struct V8Node {
    /// How many samples ended here.
    pub hits: Weight,
    /// In the oldest form, which has no hits: the milliseconds spent here.
    pub self_time: Weight,
    /// In a heap profile: the bytes allocated here that are still live.
    pub self_size: Weight,
    /// How many of the hits were on each line.
    pub ticks: Vec<LineTicks>,
    id: Option<i64>,
    parent: Option<i64>,
    children: Vec<i64>,
    function: Option<NameId>,
    url: Option<NameId>,
    /// Where the function starts. Once the node has been read to its end, both count from 1.
    line: Option<i64>,
    column: Option<i64>,
    has_call_frame: bool,
    /// Known once the node has been read to its end.
    pub frame: FrameId,
    /// Whether the function is `(root)`, which V8 puts above every stack.
    is_named_root: bool,
}

/// An item of `positionTicks`.
#[derive(Clone, Copy, Default)]
pub struct LineTicks {
    pub line: u32,
    pub ticks: u32,
}

impl LineTicks {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut item = Self::default();
        read_object!(json, {
            b"line" => item.line = json.integer::<i64>()?.try_into().unwrap_or(0),
            b"ticks" => item.ticks = json.integer()?,
        });
        Ok(item)
    }
}

/// What to make of an id that is no node's.
#[derive(Clone, Copy, PartialEq)]
pub enum Gaps {
    Refuse,
    /// A trace loses chunks of a profile when its buffer is full.
    Allow,
}

/// A tree's nodes in a forest.
pub struct TreeStacks {
    /// In the order of [`V8Tree::nodes`].
    pub in_order: Vec<NodeId>,
    places: IdTable<usize>,
}

impl TreeStacks {
    #[inline]
    pub fn by_id(&self, id: i64) -> Option<NodeId> {
        self.place_of(id).map(|place| self.in_order[place])
    }

    /// The place of a node in [`V8Tree::nodes`].
    #[inline]
    pub fn place_of(&self, id: i64) -> Option<usize> {
        self.places.get(id.cast_unsigned()).copied()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum NodeLayout {
    /// A node holds its children, as the value of `head` does.
    Nested,
    /// Nodes name each other by id, as the items of `nodes` do.
    Listed,
}

impl V8Tree {
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &V8Node> {
        self.nodes.iter().map(|nested| &nested.node)
    }

    pub fn node(&self, place: usize) -> &V8Node {
        &self.nodes[place].node
    }

    /// A node's function and where that starts, if it is in a script.
    pub fn function(&self, node: &V8Node) -> Option<(&[u8], Source<'_>)> {
        let url = Some(self.texts.get(node.url?)).filter(|url| !url.is_empty())?;
        let start = Source::new(url, node.line.filter(|&line| line > 0)?.unsigned_abs());
        let name = Some(self.texts.get(node.function?).trim_ascii()).filter(|name| !name.is_empty());
        Some((name.unwrap_or(ANONYMOUS), start.at_column(node.column.unwrap_or(0))))
    }

    /// Adds the nodes of a later chunk of the same profile.
    pub fn append(&mut self, chunk: Self) {
        let first = self.nodes.len();
        let texts: Vec<NameId> = chunk.texts.iter().map(|text| self.texts.intern(text)).collect();
        for Nested { parent, mut node } in chunk.nodes {
            [node.function, node.url] = [node.function, node.url].map(|text| Some(texts[text?.index()]));
            self.nodes.push(Nested { parent: parent.map(|place| first + place), node });
        }
    }

    /// Reads one node, and those nested in it.
    pub fn read(
        &mut self,
        json: &mut JsonReader,
        sink: &mut dyn SampleSink,
        layout: NodeLayout,
    ) -> Result<()> {
        let texts = &mut self.texts;
        let needs_lines = sink.needs().has(Facts::SOURCE);
        let mut in_call_frame = false;
        read_nested(json, &mut self.nodes, |json, node| {
            match json.key()? {
                Some(b"callFrame") if !in_call_frame => {
                    json.object()?;
                    in_call_frame = true;
                    node.has_call_frame = true;
                }
                Some(b"functionName") => node.function = Some(texts.intern(json.string_or_null()?)),
                Some(b"url") => node.url = Some(texts.intern(json.string_or_null()?)),
                Some(b"lineNumber") => node.line = json.optional(JsonReader::integer)?,
                Some(b"columnNumber") => node.column = json.optional(JsonReader::integer)?,
                Some(_) if in_call_frame => json.skip()?,
                None if in_call_frame => in_call_frame = false,
                Some(b"id") => node.id = Some(json.integer()?),
                Some(b"parent") => node.parent = json.optional(JsonReader::integer)?,
                Some(b"hitCount") => node.hits = json.optional(JsonReader::count)?.unwrap_or_default(),
                Some(b"positionTicks") if needs_lines => node.ticks = json.list(LineTicks::read)?,
                Some(b"selfTime") => node.self_time = json.optional(JsonReader::weight)?.unwrap_or_default(),
                Some(b"selfSize") => node.self_size = json.weight()?,
                Some(b"children") if layout == NodeLayout::Nested => {
                    return json.array().map(|()| Member::Children);
                }
                Some(b"children") => node.children = json.list(JsonReader::integer)?,
                Some(_) => json.skip()?,
                None if node.id.is_none() && layout == NodeLayout::Listed => {
                    return Err(json.text.fault("the node has no \"id\""));
                }
                None => {
                    let function =
                        node.function.ok_or_else(|| json.text.fault("the node has no \"functionName\""))?;
                    let url = node.url.map_or(&[][..], |url| texts.get(url));
                    // Only the oldest form counts lines and columns from 1.
                    let counts_from_zero = node.has_call_frame || layout == NodeLayout::Listed;
                    let [line, column] = [node.line, node.column]
                        .map(|place| place.map_or(0, |place| place.saturating_add(counts_from_zero.into())));
                    (node.line, node.column) = (Some(line), Some(column));
                    node.frame = located_frame(sink, texts.get(function), url, line, column);
                    node.is_named_root = texts.get(function).trim_ascii() == b"(root)";
                    return Ok(Member::End);
                }
            }
            Ok(Member::Read)
        })
    }

    /// Reports each node that has any `weight` as a sample of this measure.
    pub fn report(
        &self,
        import: &mut JsonImport,
        thread: Option<ThreadId>,
        measure: (&str, &str),
        weight: impl Fn(&V8Node) -> Weight,
    ) -> Result<()> {
        // Each node comes once, so there is nothing to add up.
        let mut samples = ForestSamples::new(Merge::Nothing);
        let stacks = self.add_to(&mut samples.forest, &import.json, Gaps::Refuse)?;
        for (&stack, weight) in stacks.in_order.iter().zip(self.nodes().map(weight)) {
            if weight != Weight::ZERO {
                samples.add(stack, thread, None, [weight])?;
            }
        }
        samples.report(&Columns::named([measure]), import)
    }

    /// Joins the nodes by their `children` and `parent` ids, and adds them to a forest.
    pub fn add_to(&self, forest: &mut Forest, json: &JsonReader, gaps: Gaps) -> Result<TreeStacks> {
        let mut places = IdTable::default();
        for (place, id) in self.nodes().enumerate().filter_map(|(place, node)| Some((place, node.id?))) {
            if !places.insert(id.cast_unsigned(), place) {
                return Err(json.text.misfit(format_args!("two nodes have the id {id}")));
            }
        }
        let describe = |place: usize| format!("node {}", self.nodes[place].node.id.unwrap_or_default());
        let find = |place, relation, id: i64| match places.get(id.cast_unsigned()) {
            None if gaps == Gaps::Refuse => Err(json
                .text
                .misfit(format_args!("{} has the {relation} {id}, which is no node", describe(place)))),
            found => Ok(found.copied()),
        };
        let mut rows: Vec<TableRow> = self
            .nodes
            .iter()
            .map(|nested| TableRow { parent: nested.parent, frame: Some(nested.node.frame) })
            .collect();
        let mut link = |parent: usize, child: usize| match rows[child].parent.replace(parent) {
            Some(other) if other != parent => {
                Err(json.text.misfit(format_args!("{} has two parents", describe(child))))
            }
            _ => Ok(()),
        };
        for (place, node) in self.nodes().enumerate() {
            for &id in &node.children {
                find(place, "child", id)?.map_or(Ok(()), |child| link(place, child))?;
            }
            // Some producers give the root a parent of 0 or -1.
            if let Some(id) = node.parent.filter(|id| *id > 0 || places.get(id.cast_unsigned()).is_some()) {
                find(place, "parent", id)?.map_or(Ok(()), |parent| link(parent, place))?;
            }
        }
        for (row, node) in rows.iter_mut().zip(self.nodes()) {
            row.frame.take_if(|_| node.is_named_root && row.parent.is_none());
        }
        let in_order = forest.add_table(&rows).map_err(|Cycle(place)| {
            json.text.misfit(format_args!("a cycle: {} is its own ancestor", describe(place)))
        })?;
        Ok(TreeStacks { in_order, places })
    }
}

/// Calls `read` at each value of the profile's object, with its key. The profile may stand by itself, or inside the
/// inspector's answer to the command that stops the profiler.
pub fn read_members(
    json: &mut JsonReader,
    mut read: impl FnMut(&mut JsonReader, &[u8]) -> Result<()>,
) -> Result<()> {
    json.object()?;
    let mut open_objects = 1;
    while open_objects > 0 {
        match json.key()?.map(<[u8]>::to_vec).as_deref() {
            Some(b"result" | b"profile") if json.peek()? == b'{' => {
                json.object()?;
                open_objects += 1;
            }
            Some(key) => read(json, key)?,
            None => open_objects -= 1,
        }
    }
    Ok(())
}

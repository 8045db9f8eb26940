//! The nested tree, which is also d3-flame-graph's, with the `delta` of a diff.

use super::names::Names;
use super::table::{Node, Table};
use crate::error::Result;
use crate::import::support::json::{JsonImport, Member, Nested, ReadDecimals, read_nested};
use crate::model::{NameId, SampleSink, Weight};
use crate::wire::json::Reader;

/// The members of a node. Once it has been read, it has a name and a value.
#[derive(Default)]
struct Fields {
    name: Option<NameId>,
    value: Option<Weight>,
    delta: Option<Weight>,
}

pub fn read(import: &mut JsonImport) -> Result<()> {
    let mut names = Names::default();
    let mut nodes: Vec<Nested<Fields>> = Vec::new();
    read_nested(&mut import.json, &mut nodes, |json, node| read_member(json, import.sink, &mut names, node))?;
    let json = &import.json;
    let linked =
        nodes.iter().map(|nested| Node { parent: nested.parent, name: nested.node.name.unwrap_or_default() });
    let table = Table::new(json, names, linked.collect())?;
    let values: Vec<Weight> = nodes.iter().map(|nested| nested.node.value.unwrap_or_default()).collect();
    let after = table.checked_own_weights(json, &values)?;
    if nodes.iter().all(|nested| nested.node.delta.is_none()) {
        return table.report(import, [&after]);
    }
    let value_before = |index: usize| {
        let delta = nodes[index]
            .node
            .delta
            .ok_or_else(|| table.misfit(json, index, "has no \"delta\", though others have"))?;
        Ok(values[index].minus(delta))
    };
    let before =
        table.checked_own_weights(json, &(0..nodes.len()).map(value_before).collect::<Result<Vec<_>>>()?)?;
    table.report(import, [&before, &after])
}

fn read_member(
    json: &mut Reader,
    sink: &mut dyn SampleSink,
    names: &mut Names,
    node: &mut Fields,
) -> Result<Member> {
    match json.key()? {
        Some(b"name" | b"n") => node.name = Some(names.add(sink, json.string()?)),
        Some(b"value" | b"v") => node.value = Some(json.weight()?),
        Some(b"delta" | b"d") => node.delta = json.optional(Reader::weight)?,
        Some(b"children" | b"c") => {
            if !json.null()? {
                return json.array().map(|()| Member::Children);
            }
        }
        Some(_) => json.skip()?,
        None if node.name.is_none() => return Err(json.text.fault("the node has no \"name\"")),
        None if node.value.is_none() => return Err(json.text.fault("the node has no \"value\"")),
        None => return Ok(Member::End),
    }
    Ok(Member::Read)
}

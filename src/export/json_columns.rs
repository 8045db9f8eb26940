//! The call tree as flat parallel arrays, for front ends that cannot take deep nesting.

use std::io::Write;

use super::format::{OutputFormat, Takes};
use crate::error::Result;
use crate::model::tree::{self, Order};
use crate::model::{Id, Profile, Weight};
use crate::wire::json;

pub const FORMAT: OutputFormat = OutputFormat {
    name: "columns",
    about: "the call tree as arrays of JSON",
    takes: Takes::Profile(|profile, _, mut out| write(&profile, &mut out)),
    ..OutputFormat::TEXT
};

struct ColumnsNode {
    frame: usize,
    parent: i64,
    own: Weight,
    total: Weight,
}

fn write(profile: &Profile, out: &mut impl Write) -> Result<()> {
    let total = profile.total(profile.columns().chosen);
    let mut nodes = vec![ColumnsNode { frame: 0, parent: -1, own: Weight::ZERO, total }];
    // Names are numbered as the walk meets them, so that the result does not depend on input order.
    let mut names = vec![&b"root"[..]];
    let mut place_of_name = vec![None; profile.catalog.frame_count()];
    let mut path = vec![0];
    tree::walk(profile, Order::HeavyByName, |branch| {
        path.truncate(branch.depth + 1);
        let parent = path[branch.depth];
        let Some(id) = branch.frame else {
            nodes[parent].own = branch.total;
            return Ok(false);
        };
        let frame = *place_of_name[id.index()].get_or_insert_with(|| {
            names.push(profile.catalog.name(id));
            names.len() - 1
        });
        path.push(nodes.len());
        nodes.push(ColumnsNode { frame, parent: parent as i64, own: Weight::ZERO, total: branch.total });
        Ok(true)
    })?;
    out.write_all(b"{\"frames\":")?;
    json::write_array(out, names, json::push_string)?;
    out.write_all(b",\"frame\":")?;
    json::write_array(out, &nodes, |text, node| json::push_integer(text, node.frame))?;
    out.write_all(b",\"parent\":")?;
    json::write_array(out, &nodes, |text, node| json::push_integer(text, node.parent))?;
    out.write_all(b",\"self\":")?;
    json::write_array(out, &nodes, |text, node| node.own.push_to(text))?;
    out.write_all(b",\"total\":")?;
    json::write_array(out, &nodes, |text, node| node.total.push_to(text))?;
    Ok(out.write_all(b"}\n")?)
}

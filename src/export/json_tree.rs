//! The nested tree that d3-flame-graph reads.

use std::io::Write;

use super::format::{OutputFormat, Takes};
use crate::analysis::diff::{AFTER, BEFORE};
use crate::error::Result;
use crate::model::tree::{self, Order};
use crate::model::{Profile, Weight};
use crate::wire::json;

pub const FORMAT: OutputFormat = OutputFormat {
    name: "tree",
    about: "the call tree as JSON, for d3-flame-graph",
    file_names: &["*.json"],
    takes: Takes::Profile(|profile, _, mut out| write(&profile, &mut out)),
    ..OutputFormat::TEXT
};

fn write(profile: &Profile, out: &mut impl Write) -> Result<()> {
    profile.refuse_negative("the tree of d3-flame-graph")?;
    let columns = profile.columns();
    let has_delta = columns.is_diff() && columns.chosen == AFTER;
    let mut text = Vec::new();
    open_node(&mut text, b"root", profile.total(columns.chosen), has_delta.then(|| profile.total(BEFORE)));
    // How many nodes below the root are still open.
    let mut open = 0;
    tree::walk(profile, Order::Time, |branch| {
        let Some(frame) = branch.frame else { return Ok(false) };
        if branch.depth < open {
            (branch.depth..open).for_each(|_| text.extend_from_slice(b"]}"));
            text.push(b',');
        }
        open_node(
            &mut text,
            profile.catalog.name(frame),
            branch.total,
            has_delta.then(|| branch.total_in(BEFORE)),
        );
        open = branch.depth + 1;
        out.write_all(&text)?;
        text.clear();
        Ok(true)
    })?;
    text.extend(b"]}".repeat(open + 1));
    text.push(b'\n');
    Ok(out.write_all(&text)?)
}

fn open_node(text: &mut Vec<u8>, name: &[u8], value: Weight, before: Option<Weight>) {
    text.extend_from_slice(b"{\"name\":");
    json::push_string(text, name);
    text.extend_from_slice(b",\"value\":");
    value.push_to(text);
    if let Some(before) = before {
        text.extend_from_slice(b",\"delta\":");
        value.minus(before).push_to(text);
    }
    text.extend_from_slice(b",\"children\":[");
}

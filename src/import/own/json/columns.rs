//! The tree as flat parallel arrays.

use super::names::Names;
use super::table::{Node, Table};
use crate::error::Result;
use crate::import::support::json::{JsonImport, ReadDecimals};
use crate::model::{NameId, Weight};
use crate::wire::json::Reader;

#[derive(Default)]
struct Arrays {
    frames: Vec<NameId>,
    frame: Vec<i64>,
    parent: Vec<i64>,
    own: Option<Vec<Weight>>,
    total: Option<Vec<Weight>>,
}

pub fn read(import: &mut JsonImport) -> Result<()> {
    let mut names = Names::default();
    let arrays = Arrays::read(import, &mut names)?;
    let json = &import.json;
    let table = Table::new(json, names, arrays.nodes(json)?)?;
    let disagreement = |index| {
        table
            .misfit(json, index, "has a \"self\" and a \"total\" that disagree")
            .hint("after changing one of the two, delete the other, as with jq's `del(.total)`")
    };
    let own = match (arrays.own, arrays.total) {
        (Some(own), None) => own,
        (None, Some(total)) => table.checked_own_weights(json, &total)?,
        (Some(own), Some(total)) => {
            let derived = table.own_weights(&total);
            match own.iter().zip(&derived).position(|(stated, derived)| stated != derived) {
                Some(index) => return Err(disagreement(index)),
                None => own,
            }
        }
        (None, None) => return Err(json.text.misfit("it has neither \"self\" nor \"total\"")),
    };
    table.report(import, [&own])
}

impl Arrays {
    fn read(import: &mut JsonImport, names: &mut Names) -> Result<Self> {
        let json = &mut import.json;
        let mut arrays = Self::default();
        json.object()?;
        while let Some(key) = json.key()? {
            match key {
                b"frames" => arrays.frames = json.list(|json| Ok(names.add(import.sink, json.string()?)))?,
                b"frame" => arrays.frame = json.list(Reader::integer)?,
                b"parent" => arrays.parent = json.list(Reader::integer)?,
                b"self" => arrays.own = Some(json.list(Reader::weight)?),
                b"total" => arrays.total = Some(json.list(Reader::weight)?),
                _ => json.skip()?,
            }
        }
        let nodes = arrays.frame.len();
        let lengths = [
            ("parent", Some(arrays.parent.len())),
            ("self", arrays.own.as_ref().map(Vec::len)),
            ("total", arrays.total.as_ref().map(Vec::len)),
        ];
        for (key, len) in lengths {
            if let Some(len) = len.filter(|&len| len != nodes) {
                return Err(json
                    .text
                    .misfit(format_args!("\"frame\" has {nodes} entries, but \"{key}\" has {len}")));
            }
        }
        Ok(arrays)
    }

    fn nodes(&self, json: &Reader) -> Result<Vec<Node>> {
        let node = |at: usize| {
            let check = |what: &str, index: i64, len: usize| {
                usize::try_from(index).ok().filter(|&index| index < len).ok_or_else(|| {
                    json.text.misfit(format_args!(
                        "the node at index {at} has {what} {index}, which does not exist"
                    ))
                })
            };
            let name = self.frames[check("frame", self.frame[at], self.frames.len())?];
            let parent = match self.parent[at] {
                -1 => None,
                parent => Some(check("parent", parent, self.parent.len())?),
            };
            Ok(Node { parent, name })
        };
        (0..self.frame.len()).map(node).collect()
    }
}

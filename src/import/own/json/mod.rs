//! The JSON that `stack-to-json` writes of stacks: lines, a nested tree, or a tree in columns.

mod columns;
mod lines;
mod names;
mod table;
mod tree;

use crate::error::{Error, Result};
use crate::import::format::{Format, Memory};
use crate::import::options::Options;
use crate::import::support::json::{JsonImport, Sign, tell_by_signs};
use crate::io::Input;
use crate::model::{Facts, SampleSink};

pub const FORMAT: Format = Format {
    name: "json",
    title: "the JSON of stack-to-json",
    about: "these tools, and d3-flame-graph's converters",
    recorded_by: "`stack-to-json --format lines`, `tree` or `columns`",
    measures: "its last column, or any other",
    provides: Facts::SOURCE,
    memory: Memory::Whole,
    signs: &SIGNS,
    read,
    ..Format::TEXT
};

/// Where the signs of the second and third layout start in [`SIGNS`].
const FIRST_TREE_SIGN: usize = 4;
const FIRST_COLUMNS_SIGN: usize = 6;

const SIGNS: [Sign; 11] = [
    // Lines.
    Sign::array("stack"),
    Sign::key("stack").weak(),
    Sign::key("weight").weak(),
    Sign::array("weights").weak(),
    // A tree.
    Sign::array("children"),
    Sign::array("c"),
    // Columns.
    Sign::array("frames").weak(),
    Sign::array("frame").weak(),
    Sign::array("parent").weak(),
    Sign::array("self").weak(),
    Sign::array("total").weak(),
];

#[derive(Clone, Copy)]
enum Layout {
    Lines,
    Tree,
    Columns,
}

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    let layouts = [
        (Layout::Lines, &SIGNS[..FIRST_TREE_SIGN]),
        (Layout::Tree, &SIGNS[FIRST_TREE_SIGN..FIRST_COLUMNS_SIGN]),
        (Layout::Columns, &SIGNS[FIRST_COLUMNS_SIGN..]),
    ];
    match tell_by_signs(&mut input, layouts.into_iter())? {
        Some(Layout::Lines) => {
            lines::read(&mut JsonImport::new(&mut input, "JSON lines input", options, sink))
        }
        Some(Layout::Tree) => JsonImport::new(&mut input, "JSON tree", options, sink).each_whole(tree::read),
        Some(Layout::Columns) => {
            JsonImport::new(&mut input, "JSON columns input", options, sink).each_whole(columns::read)
        }
        None => Err(Error::new("this is not JSON with lines, a tree or columns of stacks")
            .hint("without --input-format, the content tells the format")),
    }
}

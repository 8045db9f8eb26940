//! The JSON that `stack-to-json` writes of stacks: lines, a nested tree, or a tree in columns.

mod tree;

use crate::error::{Error, Result};
use crate::folded;
use crate::import::support::Memo;
use crate::import::support::json::{JsonImport, ReadDecimals, Sign, tell_by_signs, verbatim_frame};
use crate::import::{Format, Memory, Options};
use crate::io::Input;
use crate::model::{Columns, Facts, FrameId, Interner, OwnFormat, Sample, SampleSink, Weight};
use crate::wire::json::{read_object, restore_name};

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

fn read(mut input: Input, options: &Options, sink: &mut dyn SampleSink) -> Result<()> {
    type Read = fn(&mut JsonImport) -> Result<()>;
    let layouts: [((&str, Read), &[Sign]); 3] = [
        (("JSON lines input", read_lines), &SIGNS[..FIRST_TREE_SIGN]),
        (
            ("JSON tree", |import| import.each_whole(tree::read_nested_tree)),
            &SIGNS[FIRST_TREE_SIGN..FIRST_COLUMNS_SIGN],
        ),
        (
            ("JSON columns input", |import| import.each_whole(tree::read_tree_in_columns)),
            &SIGNS[FIRST_COLUMNS_SIGN..],
        ),
    ];
    let Some((title, read)) = tell_by_signs(&mut input, layouts.into_iter())? else {
        let error = Error::new("this is not JSON with lines, a tree or columns of stacks");
        return Err(error.hint("without --input-format, the content tells the format"));
    };
    read(&mut JsonImport::new(&mut input, title, options, sink))
}

/// Reads an object for each stack.
fn read_lines(import: &mut JsonImport) -> Result<()> {
    let mut lines = StackLines::default();
    import.each_streamed(|import| lines.record(import))
}

#[derive(Default)]
struct StackLines {
    frames: Memo<FrameId>,
    stack: Vec<FrameId>,
    weights: Vec<Weight>,
    /// The names of this record's columns.
    column_names: Interner<u8>,
    /// The number of columns that the sink was last told of, and their names.
    declared_width: usize,
    declared_column_names: Interner<u8>,
}

impl StackLines {
    fn record(&mut self, import: &mut JsonImport) -> Result<()> {
        let JsonImport { json, sink, .. } = import;
        let mut weight = None;
        let mut has_stack = false;
        self.weights.clear();
        self.column_names.clear();
        read_object!(json, {
            b"stack" => {
                has_stack = true;
                self.stack.clear();
                let mut push = |name: &[u8]| {
                    self.stack.push(self.frames.get(name, || verbatim_frame(*sink, &restore_name(name))));
                };
                if json.peek()? == b'"' {
                    folded::frames(json.string()?).for_each(push);
                } else {
                    json.items(|json| json.string().map(&mut push))?;
                }
            },
            b"weight" => weight = Some(json.weight()?),
            b"weights" => {
                self.weights.clear();
                json.optional(|json| {
                    json.items(|json| json.weight().map(|weight| self.weights.push(weight)))
                })?;
            },
            b"columns" => {
                json.optional(|json| {
                    json.items(|json| json.string().map(|word| _ = self.column_names.push(word)))
                })?;
            },
        });
        if !has_stack {
            return Err(json.text.fault("the object has no \"stack\""));
        }
        self.settle_weights(import, weight)?;
        self.add(import).map_err(|error| error.at_line(import.json.text.line()))
    }

    fn settle_weights(&mut self, import: &mut JsonImport, weight: Option<Weight>) -> Result<()> {
        let text = &mut import.json.text;
        if self.weights.is_empty() {
            self.weights.push(weight.ok_or_else(|| text.fault("the object has no \"weight\""))?);
            self.column_names.clear();
        } else if weight.is_some_and(|weight| !self.weights.contains(&weight)) {
            return Err(text
                .fault("\"weight\" is none of the \"weights\"")
                .hint("after changing one of the two, delete the other, as with jq's `del(.weights)`"));
        } else if ![0, self.weights.len()].contains(&self.column_names.len()) {
            return Err(text.fault("\"columns\" and \"weights\" differ in length"));
        }
        Ok(())
    }

    fn add(&mut self, import: &mut JsonImport) -> Result<()> {
        let width = self.weights.len();
        if width != self.declared_width || !self.column_names.iter().eq(self.declared_column_names.iter()) {
            let is_named = self.column_names.len() > 0;
            let mut columns = if is_named {
                Columns::from_words(self.column_names.iter())
            } else {
                Columns::unnamed(width)
            };
            columns.stored_as = Some(OwnFormat::Json);
            import.sink.begin(&columns)?;
            self.declared_width = width;
            self.declared_column_names = self.column_names.clone();
        }
        import.sink.sample(&Sample::new(&self.stack, &self.weights))
    }
}

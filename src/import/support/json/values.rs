//! From JSON's values to exact decimals, frames, trees and runs.

use crate::error::Result;
use crate::folded::{self, ANONYMOUS};
use crate::model::{Facts, Frame, FrameId, Run, SampleSink, Source, Weight};
use crate::wire::json::JsonReader;

/// Reads numbers without a detour through `f64`.
pub trait ReadDecimals {
    fn weight(&mut self) -> Result<Weight>;

    /// A weight that cannot be negative.
    fn count(&mut self) -> Result<Weight>;
}

impl ReadDecimals for JsonReader<'_> {
    #[inline]
    fn weight(&mut self) -> Result<Weight> {
        self.number("a number", Weight::parse)
    }

    #[inline]
    fn count(&mut self) -> Result<Weight> {
        self.number("a number that is not negative", |word| {
            Weight::parse(word).filter(|_| !word.starts_with(b"-"))
        })
    }
}

/// Declares the frame that folded text spells as `name`.
pub fn verbatim_frame(sink: &mut dyn SampleSink, name: &[u8]) -> FrameId {
    if sink.needs().has(Facts::FUNCTION | Facts::SOURCE | Facts::KIND) {
        sink.frame(folded::parse_frame(name))
    } else {
        sink.frame(Frame { spelling: Some(name), ..Frame::default() })
    }
}

/// Declares the frame of a function, which is anonymous if its name is empty. Unless there is both a file and a
/// line, counted from 1 as the column is, the name itself may tell them.
pub fn located_frame(
    sink: &mut dyn SampleSink,
    function: &[u8],
    file: &[u8],
    line: i64,
    column: i64,
) -> FrameId {
    let function = Some(function.trim_ascii()).filter(|name| !name.is_empty()).unwrap_or(ANONYMOUS);
    if line <= 0 || file.is_empty() {
        return verbatim_frame(sink, &folded::fit_name(function));
    }
    let source = Source::new(file, line.unsigned_abs()).at_column(column);
    sink.frame(Frame { source: Some(source), ..Frame::named(function) })
}

/// A node of a tree whose objects hold their children.
pub struct Nested<N> {
    /// The index of the node that holds it.
    pub parent: Option<usize>,
    pub node: N,
}

/// What one step through a node's object has found.
pub enum Member {
    /// A key, whose value has been read too.
    Read,
    /// An array of nodes, which has been opened.
    Children,
    /// The end of the object.
    End,
}

/// Appends an object and those nested in it to `nodes`, parents first, at any depth without recursion.
/// `member` takes one step through a node.
pub fn read_nested<N: Default>(
    json: &mut JsonReader,
    nodes: &mut Vec<Nested<N>>,
    mut member: impl FnMut(&mut JsonReader, &mut N) -> Result<Member>,
) -> Result<()> {
    let mut parent = None;
    loop {
        json.object()?;
        let mut current = nodes.len();
        json.text.hold(nodes, Nested { parent, node: N::default() })?;
        loop {
            match (member(json, &mut nodes[current].node)?, nodes[current].parent) {
                (Member::Read, _) => continue,
                (Member::Children, _) => {}
                (Member::End, Some(outer)) => current = outer,
                (Member::End, None) => return Ok(()),
            }
            if json.item()? {
                break;
            }
        }
        parent = Some(current);
    }
}

/// Reads the object in which our own formats store a run, or `null`. `read_word` reads a word of its command.
pub fn read_run(json: &mut JsonReader, read_word: fn(&mut JsonReader) -> Result<Vec<u8>>) -> Result<Run> {
    let mut run = Run::default();
    json.optional(|json| {
        json.members(|json, key| {
            match run.number_mut(key) {
                Some(number) => *number = json.optional(JsonReader::integer)?,
                None if key == Run::COMMAND_KEY.as_bytes() => run.command = json.list(read_word)?,
                None => json.skip()?,
            }
            Ok(())
        })
    })?;
    Ok(run)
}

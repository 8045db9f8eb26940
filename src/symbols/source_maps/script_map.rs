//! One script's map: a sorted list of tokens, each a place in the script with its original place and perhaps a name.

use std::path::Path;

use sourcemap::{DecodedMap, SourceMap, Token};

use super::function_names::{is_anonymous, last_word, name_in_source};
use super::script_paths::source_name;
use crate::error::{Error, Result};
use crate::model::{LineColumn, Source};
use crate::symbols::query::OriginalFrame;
use crate::sys::hash::HashMap;

/// A place without a column is mapped only if its line in the script spans at most this many original lines.
const MAX_JOINED_LINES: u32 = 5;

pub struct ScriptMap {
    map: SourceMap,
    /// The line and column of each token in the script, counted from 0.
    places: Vec<(u32, u32)>,
    /// What each of the map's sources is shown as.
    files: Vec<String>,
    /// The original name for each start and name of a function.
    names: HashMap<(LineColumn, String), Option<String>>,
}

impl ScriptMap {
    /// The map's sources count from `folder`.
    pub fn new(decoded: sourcemap::Result<DecodedMap>, folder: &Path) -> Result<Self> {
        let map = decoded.and_then(|decoded| match decoded {
            DecodedMap::Regular(map) => Ok(map),
            DecodedMap::Index(sections) => sections.flatten(),
            DecodedMap::Hermes(map) => Ok(SourceMap::clone(&map)),
        });
        let map = map.map_err(|cause| Error::new(format!("bad source map: {cause}")))?;
        Ok(Self {
            places: map.tokens().map(|token| token.get_dst()).collect(),
            files: map.sources().map(|source| source_name(folder, source)).collect(),
            names: HashMap::default(),
            map,
        })
    }

    /// A place without the start of its function is taken for that start, which is what most profilers give.
    pub fn original(&mut self, function: &str, source: Source) -> Option<OriginalFrame> {
        let start = if source.function_start.line > 0 { source.function_start } else { source.position() };
        let token = self.token_at(source.position()).or_else(|| self.token_at(start))?.get_raw_token();
        let key = (start, function.to_owned());
        if !self.names.contains_key(&key) {
            self.names.insert(key.clone(), self.function_name(function, start));
        }
        Some(OriginalFrame {
            function: self.names[&key].clone(),
            file: self.files.get(token.src_id as usize)?.clone(),
            position: LineColumn {
                line: token.src_line.checked_add(1)?,
                column: token.src_col.saturating_add(1),
            },
        })
    }

    /// The name and the text of each source that the map holds.
    pub fn sources(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().zip(self.map.source_contents()).filter_map(|(file, text)| Some((&**file, text?)))
    }

    /// The token that covers a place, unless the code there has no source.
    fn token_at(&self, position: LineColumn) -> Option<Token<'_>> {
        let line = position.line.checked_sub(1)?;
        let last_up_to = |column: u32| {
            let index = self.places.partition_point(|&place| place <= (line, column)).checked_sub(1)?;
            self.map.get_token(index).filter(|token| token.get_dst_line() == line)
        };
        if let Some(column) = position.column.checked_sub(1) {
            return last_up_to(column).filter(Token::has_source);
        }
        let last = last_up_to(u32::MAX)?;
        let first = self.map.get_token(self.places.partition_point(|&place| place < (line, 0)))?;
        let is_one_place = first.get_src_id() == last.get_src_id()
            && first.get_src_line().abs_diff(last.get_src_line()) <= MAX_JOINED_LINES;
        Some(first).filter(|first| is_one_place && first.has_source())
    }

    /// The original name of the function that starts at `start`, if that is known and is another one.
    fn function_name(&self, function: &str, start: LineColumn) -> Option<String> {
        // V8's names for code that is no function, such as `<static_initializer>`.
        if start.column == 0 || function.starts_with('<') {
            return None;
        }
        let name = name_in_source(self.token_at(start)?, function, start.column - 1)
            .or_else(|| self.name_before(function, start))?;
        // `get size` says more than `size`.
        (name.contains('.') || name != last_word(function)).then_some(name)
    }

    /// The name that the map gives to the word before a function's start. A map without its sources has only these.
    fn name_before(&self, function: &str, start: LineColumn) -> Option<String> {
        const BETWEEN: [&str; 6] = ["", "=", " ", " = ", "=function", " = function"];
        let length = last_word(function).encode_utf16().count();
        let named = |between: &&str| {
            let column = start.column.checked_sub((length + between.len()).try_into().ok()?)?;
            let token = self.token_at(LineColumn { column, ..start })?;
            (token.get_dst_col().checked_add(1) == Some(column)).then(|| token.get_name())
        };
        BETWEEN.iter().filter(|_| !is_anonymous(function)).find_map(named)?.map(str::to_owned)
    }
}

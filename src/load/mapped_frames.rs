//! Source maps, applied to the frames of any format on their way from its importer to the collector.

use std::path::Path;

use bstr::ByteSlice;

use crate::collect::FrameRewriter;
use crate::error::{Error, Result};
use crate::folded;
use crate::import::Format;
use crate::io::Report;
use crate::model::{Facts, Frame, Source};
use crate::symbols::OriginalFrame;
use crate::symbols::source_maps::{SourceMaps, folder_with_map};
use crate::sys::hash::HashSet;

/// The frames of one input. Without `maps` they pass as they are, and their scripts are only noted for a hint.
pub struct MappedFrames<'a> {
    maps: Option<&'a SourceMaps>,
    needs: Facts,
    scripts: HashSet<Vec<u8>>,
    has_mapped: bool,
    unreadable_maps: Vec<Error>,
    /// The texts of the latest frame.
    original: Option<OriginalFrame>,
    spelling: Vec<u8>,
}

impl<'a> MappedFrames<'a> {
    pub fn new(maps: Option<&'a SourceMaps>, format: &Format) -> Self {
        // perf has a script's place in the name. Asking it for lines would only have it read debug information.
        let needs =
            (Facts::FUNCTION | Facts::SOURCE | Facts::COLUMN).when(maps.is_some() && !format.from_perf);
        let (scripts, unreadable_maps, spelling) = Default::default();
        Self { maps, needs, scripts, has_mapped: false, unreadable_maps, original: None, spelling }
    }

    /// Fails on a map that could not be read, unless `lenient`. Says if maps were of no use, or would be of some.
    pub fn finish(self, input: &str, lenient: bool, report: &Report) -> Result<()> {
        let mut scripts = Vec::from_iter(&self.scripts);
        scripts.sort();
        if self.maps.is_none() {
            let mapped = scripts.iter().find_map(|url| Some((url, folder_with_map(url, Path::new(input))?)));
            if let Some((script, folder)) = mapped {
                let (script, folder) = (script.as_bstr(), folder.display());
                report.note_once(input, format!("{script} has a source map; `--source-maps {folder}` gives the original names and lines"));
            }
        } else if let Some(script) =
            scripts.first().filter(|_| !self.has_mapped && self.unreadable_maps.is_empty())
        {
            report.note(format!("{input}: no source map covers {} or any other script", script.as_bstr()));
        }
        for error in self.unreadable_maps {
            if !lenient {
                return Err(error.hint("--lenient leaves the frames of its script as they are"));
            }
            report.note(error.brief());
        }
        Ok(())
    }
}

impl FrameRewriter for MappedFrames<'_> {
    fn needs(&self) -> Facts {
        self.needs
    }

    fn rewrite<'f>(&'f mut self, frame: Frame<'f>) -> Frame<'f> {
        let Some(located) = in_script(frame) else { return frame };
        let Some(source) = located.source else { return frame };
        if is_script(source.file) && !self.scripts.contains(source.file) {
            self.scripts.insert(source.file.to_vec());
        }
        let Some(maps) = self.maps else { return frame };
        let (kind_of_code, function) = split_kind_of_code(located.function);
        self.original = maps.original(function, source).unwrap_or_else(|error| {
            self.unreadable_maps.push(error);
            None
        });
        let Some(original) = &self.original else { return frame };
        self.has_mapped = true;
        let function = original.function.as_ref().map_or(function, String::as_bytes);
        let place = Source::new(original.file.as_bytes(), original.position.line.into());
        let Some(spelling) = located.spelling else {
            return Frame { function, source: Some(place.at_column(original.position.column)), ..frame };
        };
        // A name that held its place gets the original one, in the same form.
        let (unmarked, mark) = folded::split_mark(spelling);
        let kind_of_code =
            if kind_of_code.is_empty() { split_kind_of_code(unmarked).0 } else { kind_of_code };
        self.spelling = [kind_of_code, function].concat();
        if source.column == 0 {
            folded::push_source(&mut self.spelling, place);
        } else {
            self.spelling
                .extend(format!(" {}:{}:{}", original.file, place.line, original.position.column).bytes());
        }
        self.spelling.extend(mark);
        let Frame { function, source, spelling, .. } = folded::parse_frame(&self.spelling);
        Frame { function, source, spelling, ..frame }
    }
}

/// The frame with its place, if that may be in a script. The place may be in its name, as in Node's perf maps.
fn in_script(frame: Frame) -> Option<Frame> {
    if let Some(source) = frame.source {
        return (source.column > 0 || source.function_start.column > 0 || is_script(source.file))
            .then_some(frame);
    }
    let name = frame.spelling.unwrap_or(frame.function);
    let may_end_in_place =
        folded::split_mark(name).0.last().is_some_and(u8::is_ascii_digit) && name.contains_str("js:");
    may_end_in_place.then(|| folded::parse_frame(name))
}

fn is_script(url: &[u8]) -> bool {
    let path = &url[..url.find_byteset("?#").unwrap_or(url.len())];
    [".js", ".mjs", ".cjs"].iter().any(|extension| path.ends_with_str(extension))
}

/// Splits V8's `JS:*parse` or `LazyCompile:~parse` before the function.
fn split_kind_of_code(name: &[u8]) -> (&[u8], &[u8]) {
    let kinds = ["JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"];
    let rest = kinds.iter().find_map(|kind| name.strip_prefix(kind.as_bytes()));
    let function = rest.map_or(name, |rest| rest.trim_start_with(|tier| "*~^+'".contains(tier)));
    name.split_at(name.len() - function.len())
}

//! Declares frames, and names those that are only an address from the binaries on this machine.

use bstr::ByteSlice;

use super::file::Library;
use super::frames::Row;
use crate::error::Result;
use crate::folded;
use crate::import::options::Options;
use crate::model::{Facts, Frame, FrameId, SampleSink, Source};
use crate::symbols::{Detail, LibraryId, Position, Search, Symbolizer};
use crate::sys::hash::HashMap;
use crate::sys::text;

pub struct Addresses {
    symbolizer: Symbolizer,
    /// By path and build id. Each process of a Gecko profile lists the same libraries again.
    libraries: HashMap<(Vec<u8>, Vec<u8>), Known>,
    warnings: Vec<String>,
}

struct Known {
    id: LibraryId,
    /// True for a library without a build id, until the warning that its names may be wrong has been given.
    needs_warning: bool,
}

impl Addresses {
    pub fn new(options: &Options, needs: Facts) -> Result<Self> {
        let search = Search { symfs: options.symfs.clone(), kallsyms: None };
        search.check()?;
        let detail = Detail { inlined: options.inline == Some(true), lines: needs.has(Facts::SOURCE) };
        Ok(Self {
            symbolizer: Symbolizer::new(search, detail),
            libraries: HashMap::default(),
            warnings: Vec::new(),
        })
    }

    /// Appends the frames of a row, outermost first. Its address is looked up `back` bytes earlier.
    pub fn declare(&mut self, sink: &mut dyn SampleSink, row: &Row, back: u64, out: &mut Vec<FrameId>) {
        let frame = row.frame;
        let (b"", Some(library), Some(address)) = (frame.function, row.library, frame.address) else {
            return out.push(sink.frame(with_place_in_name(frame, sink.needs())));
        };
        let known =
            self.libraries.entry((library.path.clone(), library.code_id.clone())).or_insert_with(|| {
                let build_id = build_id(library);
                Known {
                    id: self.symbolizer.add_file(library.module(), build_id.as_deref()),
                    needs_warning: build_id.is_none(),
                }
            });
        for function in self.symbolizer.functions(known.id, Position::FromBase(address.saturating_sub(back)))
        {
            if function.name.is_some() && std::mem::take(&mut known.needs_warning) {
                let path = library.module().as_bstr();
                self.warnings
                    .push(format!("{path} may have wrong names: the profile has no build id for it"));
            }
            out.push(sink.frame(Frame {
                function: function.name.as_deref().unwrap_or_default(),
                source: function.source.as_ref().map(|at| Source::new(&at.file, at.line.into())),
                inlined: function.inlined,
                ..frame
            }));
        }
    }

    pub fn into_warnings(mut self) -> Vec<String> {
        [self.symbolizer.take_warnings(), self.warnings].concat()
    }
}

/// samply keeps the names that a runtime gave its compiled code, as in `f /app/x.js:3:13`.
fn with_place_in_name(frame: Frame, needs: Facts) -> Frame {
    if frame.source.is_some() || !needs.has(Facts::FUNCTION | Facts::SOURCE) {
        return frame;
    }
    match folded::parse_frame(frame.function) {
        Frame { function, source: source @ Some(_), spelling, .. } => {
            Frame { function, source, spelling, ..frame }
        }
        _ => frame,
    }
}

fn build_id(library: &Library) -> Option<Vec<u8>> {
    let bytes = library.code_id.chunks(2).map(|pair| text::number(pair, 16).map(|byte| byte as u8));
    bytes.collect::<Option<Vec<u8>>>().filter(|id| !id.is_empty())
}

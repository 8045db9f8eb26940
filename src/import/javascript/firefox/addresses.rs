//! Declares frames, and names those that are only an address from samply's saved symbols, or else from the
//! binaries on this machine.

use bstr::ByteSlice;

use super::file::FirefoxLibrary;
use super::frames::FrameRow;
use super::saved_symbols::SavedSymbols;
use crate::error::Result;
use crate::import::Options;
use crate::import::support::with_place_in_name;
use crate::model::{Facts, Frame, FrameId, SampleSink, Source};
use crate::symbols::{Detail, LibraryId, Position, Search, Symbolizer};
use crate::sys::hash::HashMap;
use crate::sys::text;

pub struct Addresses<'a> {
    saved: &'a SavedSymbols,
    shows_inlined: bool,
    symbolizer: Symbolizer,
    /// By path and build id. Each process of a Gecko profile lists the same libraries again.
    libraries: HashMap<(Vec<u8>, Vec<u8>), KnownLibrary>,
    warnings: Vec<String>,
}

struct KnownLibrary {
    id: LibraryId,
    /// True for a library without a build id, until the warning that its names may be wrong has been given.
    needs_warning: bool,
}

impl<'a> Addresses<'a> {
    pub fn new(saved: &'a SavedSymbols, options: &Options, needs: Facts) -> Result<Self> {
        let search = Search { symfs: options.symfs.clone(), kallsyms: None };
        search.check()?;
        let detail = Detail { inlined: options.inline == Some(true), lines: needs.has(Facts::SOURCE) };
        Ok(Self {
            symbolizer: Symbolizer::new(search, detail, &options.symbols),
            saved,
            shows_inlined: detail.inlined,
            libraries: HashMap::default(),
            warnings: Vec::new(),
        })
    }

    /// Appends the frames of a row, outermost first. Its address is looked up `back` bytes earlier.
    pub fn declare(&mut self, sink: &mut dyn SampleSink, row: &FrameRow, back: u64, out: &mut Vec<FrameId>) {
        let frame = row.frame;
        let (b"", Some(library), Some(address)) = (frame.function, row.library, frame.address) else {
            // samply keeps the names that a runtime gave its compiled code.
            let lacks_place = frame.source.is_none() && sink.needs().has(Facts::FUNCTION | Facts::SOURCE);
            return out.push(sink.frame(if lacks_place { with_place_in_name(frame) } else { frame }));
        };
        let address = address.saturating_sub(back);
        if let Some(functions) = self.saved.functions(library, address, self.shows_inlined) {
            let declare = |Frame { function, source, inlined, .. }| {
                sink.frame(Frame { function, source, inlined, ..frame })
            };
            return out.extend(functions.into_iter().map(declare));
        }
        let known =
            self.libraries.entry((library.path.clone(), library.code_id.clone())).or_insert_with(|| {
                let build_id = build_id(library);
                KnownLibrary {
                    id: self.symbolizer.add_file(library.module(), build_id.as_deref()),
                    needs_warning: build_id.is_none(),
                }
            });
        for function in self.symbolizer.functions(known.id, Position::FromBase(address)) {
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

fn build_id(library: &FirefoxLibrary) -> Option<Vec<u8>> {
    let bytes = library.code_id.chunks(2).map(|pair| text::number(pair, 16).map(|byte| byte as u8));
    bytes.collect::<Option<Vec<u8>>>().filter(|id| !id.is_empty())
}

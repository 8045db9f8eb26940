//! The names that `samply record --unstable-presymbolicate` saves beside a profile, for each address in it.

use std::path::Path;

use super::file::FirefoxLibrary;
use crate::error::Result;
use crate::io::{Input, Tolerance};
use crate::model::{Frame, Source};
use crate::sys::hash::HashMap;
use crate::wire::json::{JsonReader, Limit, read_object};

#[derive(Default)]
pub struct SavedSymbols {
    strings: Vec<Vec<u8>>,
    /// By [`comparable_id`].
    libraries: HashMap<Vec<u8>, SavedLibrary>,
}

#[derive(Default)]
struct SavedLibrary {
    symbols: Vec<SavedSymbol>,
    /// The place in `symbols` for each address, counted from the start of the library.
    addresses: HashMap<u64, usize>,
}

/// Its texts, and those of its frames, are places in [`SavedSymbols::strings`].
#[derive(Default)]
struct SavedSymbol {
    name: usize,
    /// From the debug information, innermost first. The last is the function itself.
    frames: Vec<SavedFrame>,
}

#[derive(Default)]
struct SavedFrame {
    function: Option<usize>,
    file: Option<usize>,
    line: Option<u64>,
}

impl SavedSymbols {
    /// Reads `run.syms.json` for `run.json`, or `run.json.syms.json` for `run.json.gz`. There may be no such file.
    pub fn beside(profile: &Input, tolerance: &Tolerance) -> Result<Self> {
        // The profile may have been packed or unpacked since.
        let now = Path::new(profile.name());
        let as_recorded = [now.to_owned(), now.with_extension(""), now.with_added_extension("gz")];
        let mut names = as_recorded.iter().map(|path| path.with_extension("syms.json"));
        let Some(path) = names.find(|path| path.is_file()) else { return Ok(Self::default()) };
        let saved = Input::open(&path, profile.pace(), profile.report())
            .and_then(|mut input| Self::read(&mut JsonReader::new(&mut input, "JSON of samply's symbols")));
        saved.or_else(|error| {
            let error = error.in_file(&path.to_string_lossy());
            tolerance.stray_part(error, "its names are not used").map(|()| Self::default())
        })
    }

    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut saved = Self::default();
        json.text.limit(Limit::Whole);
        read_object!(json, {
            b"string_table" => saved.strings = json.list(JsonReader::owned_string)?,
            b"data" => saved.libraries = json.list(SavedLibrary::read)?.into_iter().collect(),
        });
        Ok(saved)
    }

    /// The function at an address, and after it, if `with_inlined`, those that were inlined there.
    pub fn functions(
        &self,
        library: &FirefoxLibrary,
        address: u64,
        with_inlined: bool,
    ) -> Option<Vec<Frame<'_>>> {
        let library = self.libraries.get(&comparable_id(&library.breakpad_id))?;
        let symbol = library.symbols.get(*library.addresses.get(&address)?)?;
        let text = |index: Option<usize>| self.strings.get(index?).map(Vec::as_slice);
        let source = |frame: &SavedFrame| Some(Source::new(text(frame.file)?, frame.line?));
        let inlined = |frame: &SavedFrame| {
            Some(Frame { source: source(frame), inlined: true, ..Frame::named(text(frame.function)?) })
        };
        let mut outermost_first = symbol.frames.iter().rev();
        let own = Frame {
            source: outermost_first.next().and_then(source),
            ..Frame::named(text(Some(symbol.name))?)
        };
        Some([own].into_iter().chain(outermost_first.filter(|_| with_inlined).filter_map(inlined)).collect())
    }
}

impl SavedLibrary {
    /// Gives the library's id too.
    fn read(json: &mut JsonReader) -> Result<(Vec<u8>, Self)> {
        let mut id = Vec::new();
        let mut library = Self::default();
        read_object!(json, {
            b"debug_id" => id = comparable_id(json.string()?),
            b"symbol_table" => library.symbols = json.list(SavedSymbol::read)?,
            b"known_addresses" => json.items(|json| match json.list(JsonReader::integer::<u64>)?[..] {
                [address, symbol] => Ok(_ = library.addresses.insert(address, symbol as usize)),
                _ => Err(json.text.fault("expected an address and the index of its symbol")),
            })?,
        });
        Ok((id, library))
    }
}

impl SavedSymbol {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut symbol = Self::default();
        read_object!(json, {
            b"symbol" => symbol.name = json.integer()?,
            b"frames" => symbol.frames = json.list(SavedFrame::read)?,
        });
        Ok(symbol)
    }
}

impl SavedFrame {
    fn read(json: &mut JsonReader) -> Result<Self> {
        let mut frame = Self::default();
        read_object!(json, {
            b"function" => frame.function = json.optional(JsonReader::integer)?,
            b"file" => frame.file = json.optional(JsonReader::integer)?,
            b"line" => frame.line = json.optional(JsonReader::integer)?,
        });
        Ok(frame)
    }
}

/// An id is 32 hex digits and an age. A profile writes them in capitals and in one piece. The saved symbols write
/// them as a UUID, and leave out an age of 0.
fn comparable_id(id: &[u8]) -> Vec<u8> {
    let mut digits: Vec<u8> = id.iter().filter(|&&byte| byte != b'-').map(u8::to_ascii_uppercase).collect();
    if digits.len() == 32 {
        digits.push(b'0');
    }
    digits
}

//! What the fuzzer in `tests/fuzz` calls. Only a build by cargo-fuzz has it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;

use crate::analysis::edit::{Edit, Editor, FrameEdit, Strip};
use crate::collect::{Ids, Marks, Naming, Selection};
use crate::error::Result;
use crate::export::{OutputOptions, find_output};
use crate::folded::{self, Record};
use crate::import::{self, Options, PerfReader};
use crate::io::{HEAD, Input, Pace, lines};
use crate::load::{Feed, Loader};
use crate::model::Weight;
use crate::symbols::source_maps::SourceMaps;

/// Feeds `bytes` to one parser.
pub fn fuzz(parser: &str, bytes: &[u8]) {
    match parser {
        "names" => names(bytes),
        "source-maps" => source_map(bytes),
        "symbols" => crate::symbols::fuzz::fuzz_symbols(bytes),
        "flame" if bytes.starts_with(b"{") => profile(parser, packed(bytes).as_bytes()),
        _ => profile(parser, bytes),
    }
}

/// A flame graph that carries these lines. No mutation of one that is packed already would pass its checksum.
/// tests/data/flame has seeds.
fn packed(payload: &[u8]) -> String {
    let mut document = String::new();
    crate::wire::flame::push_line(&mut document, payload);
    document + "<script>"
}

/// Everything that looks inside a frame's name.
fn names(bytes: &[u8]) {
    let strips = [Strip::Lines, Strip::Addresses, Strip::Generics, Strip::Annotations, Strip::ThreadNumbers];
    for edit in strips.map(FrameEdit::Strip).into_iter().chain([FrameEdit::Demangle]) {
        let mut editor = Editor::new(vec![Edit::Frame(edit)]);
        for stack in lines(bytes) {
            editor.push_line(Record { stack, weights: &[Weight::ONE] }, &mut Vec::new()).unwrap();
        }
    }
}

/// Takes `bytes` for a script's map, or for the script if they are no JSON, and looks up many places in it.
fn source_map(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(if bytes.starts_with(b"{") { "a.js.map" } else { "a.js" }), bytes)
        .unwrap();
    let mut stacks = String::new();
    for column in 0..200 {
        let function = ["JS:*", "f", "get size"][column % 3];
        stacks += &format!("{function} /a.js:1:{column};{function} /a.js:{column}:{} 1\n", column % 7);
    }
    let source_maps = Some(SourceMaps::in_folder(folder.path()).unwrap().into());
    _ = fold(stacks.as_bytes(), &Loader { source_maps, ..loader("folded", 0) });
}

/// Besides not failing hard, a parser must give the same result however the input is cut into
/// blocks, and the result must read back as it was written.
fn profile(parser: &str, bytes: &[u8]) {
    // The flags come from the whole input, so that any real file serves as a seed.
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let flags = hasher.finish();
    let mut reading = loader(parser, flags);
    let folded = fold(bytes, &reading).ok();
    if flags & EVERY_FACT != 0 {
        _ = convert(bytes, &reading, "samples");
    }
    if matches!(parser, "folded" | "perf-script" | "bpftrace" | "dtrace") {
        reading.pace.block_size = 1 + (flags >> 56) as usize;
        assert_eq!(folded, fold(bytes, &reading).ok(), "block size matters");
    }
    // Reading takes off colour codes and byte order marks, and blanks that follow every separator.
    let reads_back = |folded: &Vec<u8>| {
        let head = &folded[..folded.len().min(HEAD)];
        memchr::memchr3(0x1b, 0xef, 0, folded).is_none() && !folded::spaced::is_spaced(head)
    };
    if let Some(folded) = folded.filter(reads_back) {
        let again = fold(&folded, &loader("folded", ALL_COLUMNS));
        assert_eq!(again.unwrap().escape_ascii().to_string(), folded.escape_ascii().to_string());
    }
}

/// Bits of the `flags` that [`profile`] draws from the input. [`loader`] reads bits 1 to 6.
const ALL_COLUMNS: u64 = 1;
const EVERY_FACT: u64 = 1 << 7;

fn loader(parser: &str, flags: u64) -> Loader {
    let bit = |index: u32| flags >> index & 1 == 1;
    let format = import::find_format(parser);
    assert!(format.is_some() || parser == "detect", "no parser `{parser}`");
    let options = Options {
        lenient: bit(1),
        reader: PerfReader::Direct,
        // A recording names files to open; keep those to the test data.
        symfs: Some("tests/data/perf-data".into()),
        ..Options::default()
    };
    let naming = Naming {
        lines: bit(2),
        labels: bit(3).then(Vec::new),
        ids: if bit(4) { Ids::Thread } else { Ids::None },
        marks: Marks { kernel: bit(5), jit: bit(5), inlined: bit(5) },
        addresses: bit(6),
        ..Naming::default()
    };
    let selection = Selection { every_measure: flags & ALL_COLUMNS != 0, ..Selection::default() };
    let pace = Pace { jobs: Some(1), ..Pace::default() };
    Loader { format, options, selection, naming, pace, ..Loader::default() }
}

fn convert(bytes: &[u8], loader: &Loader, output: &str) -> Result<Vec<u8>> {
    let input = Input::new("input", Cursor::new(bytes.to_vec()), loader.pace, &loader.report);
    let mut out = Vec::new();
    let format = find_output(output).expect("the format is in the registry");
    format.convert(loader, Feed::Opened(input), OutputOptions::default(), &mut out).map(|()| out)
}

fn fold(bytes: &[u8], loader: &Loader) -> Result<Vec<u8>> {
    convert(bytes, loader, "folded")
}

//! What the fuzzer in `tests/fuzz` calls. Only a build by cargo-fuzz has it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Cursor;

use crate::analysis::edit::{Edit, Editor, FrameEdit, Strip};
use crate::collect::Pick;
use crate::error::Result;
use crate::folded::{Record, Writer};
use crate::import::{FORMATS, Options, PerfOptions, PerfReader};
use crate::io::{Input, Pace, Report, lines};
use crate::library::loader::Loader;
use crate::model::{Merge, Sink, Weight};

/// Feeds `bytes` to one parser.
pub fn fuzz(parser: &str, bytes: &[u8]) {
    match parser {
        "names" => names(bytes),
        "symbols" => crate::symbols::fuzz::fuzz_symbols(bytes),
        _ => profile(parser, bytes),
    }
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

/// Besides not failing hard, a parser must give the same result however the input is cut into
/// blocks, and the result must read back as it was written.
fn profile(parser: &str, bytes: &[u8]) {
    // The options come from the whole input, so that any real file serves as a seed.
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    let (bits, options) = (hasher.finish(), options(parser, hasher.finish()));
    let folded = fold(bytes, &options, Pace::default().block_size).ok();
    if matches!(parser, "folded" | "perf-script") {
        assert_eq!(folded, fold(bytes, &options, 1 + (bits >> 56) as usize).ok(), "block size matters");
    }
    // A name may hold a colour code or a byte order mark, which reading takes off.
    if let Some(folded) =
        folded.filter(|folded| !folded.contains(&0x1b) && !folded.contains(&0xef) && !folded.contains(&0))
    {
        let again = fold(&folded, &self::options("folded", ALL_COLUMNS), Pace::default().block_size);
        assert_eq!(again.unwrap().escape_ascii().to_string(), folded.escape_ascii().to_string());
    }
}

const ALL_COLUMNS: u64 = 1;

fn options(parser: &str, bits: u64) -> Options {
    let bit = |index: u32| bits >> index & 1 == 1;
    let mut options = Options {
        format: FORMATS.iter().copied().find(|format| format.name == parser),
        lenient: bit(1),
        lines: bit(2),
        labels: bit(3).then(Vec::new),
        perf: PerfOptions {
            tid: bit(4),
            mark_kernel: bit(5),
            mark_jit: bit(5),
            addresses: bit(6),
            reader: PerfReader::Direct,
            // A recording names files to open; keep those to the test data.
            symfs: Some("tests/data/perf-data".into()),
            ..PerfOptions::default()
        },
        ..Options::default()
    };
    assert!(options.format.is_some() || parser == "detect", "no parser `{parser}`");
    options.choice.all = bits & ALL_COLUMNS != 0;
    options
}

fn fold(bytes: &[u8], options: &Options, block_size: usize) -> Result<Vec<u8>> {
    let pace = Pace { jobs: Some(1), block_size, live: false };
    let loader = Loader { options: options.clone(), pace, report: Report::default() };
    let mut sink = Sink::new(&options.choice, Pick::Fold, Merge::All);
    let input = Input::new("input", Cursor::new(bytes.to_vec()), pace, &loader.report);
    loader.with_opened(input, |input, format| loader.import(input, format, &mut sink))?;
    let (profile, mut writer) = (sink.into_profile(), Writer::new(Vec::new()));
    profile.write(&Vec::from_iter(profile.rows()), &mut writer, pace)?;
    writer.finish()
}

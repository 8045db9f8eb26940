//! The JSON of Valgrind's DHAT, and of the Rust crate of that name.

use super::valgrind::parse_frame;
use crate::error::Result;
use crate::import::support::json::{JsonImport, Sign};
use crate::import::{Format, Memory};
use crate::model::{Columns, Facts, Frame, FrameId, Run, Sample, Weight};
use crate::wire::json::{JsonReader, read_object};

pub const FORMAT: Format = Format {
    name: "dhat",
    title: "DHAT's output",
    about: "Valgrind's DHAT, the `dhat` crate",
    recorded_by: "`valgrind --tool=dhat --dhat-out-file=FILE PROGRAM`",
    measures: "alloc_space, alloc_objects, peak_space, leaked_space, read_space, written_space",
    provides: Facts::all_of(&[Facts::SOURCE, Facts::MODULE]),
    memory: Memory::Whole,
    signs: &[Sign::key("dhatFileVersion")],
    read: |mut input, options, sink| JsonImport::new(&mut input, "DHAT JSON", options, sink).each_whole(read),
    ..Format::TEXT
};

/// The keys of a program point's figures, in the order of the columns.
const KEYS: [&[u8]; 6] = [b"tb", b"tbk", b"gb", b"eb", b"rb", b"wb"];
const HEAP_COLUMNS: &[(&str, &str)] = &[
    ("alloc_space", "bytes"),
    ("alloc_objects", "count"),
    ("peak_space", "bytes"),
    ("leaked_space", "bytes"),
    ("read_space", "bytes"),
    ("written_space", "bytes"),
];
const COPY_COLUMNS: &[(&str, &str)] = &[("copied_space", "bytes"), ("copies", "count")];
const AD_HOC_COLUMNS: &[(&str, &str)] = &[("units", "count"), ("events", "count")];

/// A stack and what was allocated there.
#[derive(Default)]
struct ProgramPoint {
    figures: [u64; KEYS.len()],
    /// Places in the table of frames, leaf first.
    frames: Vec<u32>,
}

fn read(import: &mut JsonImport) -> Result<()> {
    let JsonImport { json, sink, .. } = import;
    let needs = sink.needs();
    let mut measures = None;
    let mut run = Run::default();
    let (mut is_timed, mut end) = (false, None);
    let mut points = Vec::new();
    let mut table: Vec<FrameId> = Vec::new();
    read_object!(json, {
        b"mode" => measures = columns_of(json.string()?),
        b"cmd" => run = Run::of_command(json.string_or_null()?),
        // Valgrind counts instructions, and the crate microseconds.
        b"tu" => is_timed = json.string_or_null()? == "µs".as_bytes(),
        b"te" => end = json.optional(JsonReader::integer::<u64>)?,
        b"pps" => points = json.list(read_point)?,
        b"ftbl" => table = json.list(|json| Ok(sink.frame(parse_frame(json.string()?, needs))))?,
    });
    let measures =
        measures.ok_or_else(|| json.text.fault("the \"mode\" is none of heap, copy and ad-hoc"))?;
    sink.begin(&Columns::named(measures.iter().copied()).exact().first_chosen())?;
    run.wall = end.filter(|_| is_timed).and_then(|end| end.checked_mul(1000));
    import.add_run(run);
    let JsonImport { json, sink, .. } = import;
    let mut stack = Vec::new();
    for point in points {
        stack.clear();
        for &place in point.frames.iter().rev() {
            let frame = table.get(place as usize);
            stack.push(*frame.ok_or_else(|| json.text.fault(format!("\"ftbl\" has no frame {place}")))?);
        }
        if stack.is_empty() {
            stack.push(sink.frame(Frame::default()));
        }
        sink.sample(&Sample::new(&stack, &point.figures.map(Weight::from)[..measures.len()]))?;
    }
    Ok(())
}

fn columns_of(mode: &[u8]) -> Option<&'static [(&'static str, &'static str)]> {
    match mode.strip_prefix(b"rust-").unwrap_or(mode) {
        b"heap" => Some(HEAP_COLUMNS),
        b"copy" => Some(COPY_COLUMNS),
        b"ad-hoc" => Some(AD_HOC_COLUMNS),
        _ => None,
    }
}

fn read_point(json: &mut JsonReader) -> Result<ProgramPoint> {
    let mut point = ProgramPoint::default();
    let mut has_total = false;
    json.object()?;
    while let Some(key) = json.key()? {
        match KEYS.iter().position(|&known| known == key) {
            Some(column) => {
                point.figures[column] = json.integer()?;
                has_total |= column == 0;
            }
            None if key == b"fs" => point.frames = json.list(JsonReader::integer)?,
            None => json.skip()?,
        }
    }
    if has_total { Ok(point) } else { Err(json.text.fault("a program point has no \"tb\"")) }
}

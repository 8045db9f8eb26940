//! Files that are no profile we read: what they look like, and what to do instead.

use std::ops::Range;

use bstr::ByteSlice;

use crate::error::Error;
use crate::io::lines;

pub const SEE_FORMATS: &str = "`stackutils --formats` lists the formats read";
const PROFILE_IT: &str = "record a profile of it first, as with `perf record -g`";
const CONVERT_MEMRAY: &str = "convert it with `memray transform speedscope FILE`";
const MEMRAY: &str = "a memray capture";
const USE_CPU_PROF: &str = "record with `node --cpu-prof` instead";
const USE_PERF: &str = "it has no stacks; record some with `perf record -g`";
const USE_THE_SOURCE: &str = "use the profile that it was made from";

/// Opening bytes, what they mean, and advice.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x7fELF", "an ELF executable, library or core dump", PROFILE_IT),
    (b"\xcf\xfa\xed\xfe", "a Mach-O executable", PROFILE_IT),
    (b"MZ\x90\0", "a Windows executable", PROFILE_IT),
    (b"#!/", "a script", PROFILE_IT),
    (
        b"JAVA PROFILE 1.0.1, created",
        "the text of Java's hprof agent",
        "fold its CPU samples with `stackcollapse-hprof FILE`, from the Python package hprof2flamegraph",
    ),
    (b"JAVA PROFILE ", "a Java heap dump", "take thread dumps with `jstack` instead"),
    (b"Nettrace", "a .NET trace", "convert it with `dotnet-trace convert --format Speedscope FILE`"),
    (b"memray\0", MEMRAY, CONVERT_MEMRAY),
    (b"gmon\x01\0\0\0", "gprof's gmon.out", USE_PERF),
    (b"gmon\0\0\0\x01", "gprof's gmon.out", USE_PERF),
    (b"v8-version,", "the log of `node --prof`", USE_CPU_PROF),
    (b"shared-library,", "the log of `node --prof`", USE_CPU_PROF),
    (b"LPKSHHRH", "a file of systemd's journal", "print it with `journalctl --file FILE`"),
    (b"From: <Saved by Blink>", "a page saved as MHTML", "save it as HTML only"),
    (b"PK\x03\x04", "a zip archive", "unpack it with `unzip -p FILE`"),
    (b"7z\xbc\xaf", "a 7z archive", "unpack it with `7z x -so FILE`"),
    (LZ4, "lz4 data", "unpack it with `lz4 -dc FILE`"),
    (b"\x89PNG", "a PNG picture", USE_THE_SOURCE),
    (b"\xff\xd8\xff", "a JPEG picture", USE_THE_SOURCE),
    (b"%PDF-", "a PDF document", USE_THE_SOURCE),
    (b"version https://git-lfs", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
];

/// Phrases that only one program's report holds, what they mean, and advice.
const PHRASES: &[(&[&str], &str, &str)] = &[
    (
        &["# Overhead ", "# Children ", "# Total Lost Samples", "# Event count (approx.)"],
        "`perf report` output",
        "use perf.data itself, or the output of `perf script`",
    ),
    (&["Performance counter stats for"], "`perf stat` output", USE_PERF),
    (&["Showing nodes accounting for", "-----------+-----------"], "a pprof report", USE_THE_SOURCE),
    (&["Profile data file '", "Events recorded: "], "a report of valgrind's annotators", USE_THE_SOURCE),
];

/// Phrases that a file holds all of, what they mean, and advice. A profile could hold them too, as names.
const CONTENTS: &[(&[&str], &str, &str)] = &[
    (
        &["\x04\x08{", "mode", "samples"],
        "stackprof's Marshal dump",
        "convert it with `stackprof --json FILE`",
    ),
    (&["\"start_call_stack\""], PYINSTRUMENT_SESSION, CONVERT_PYINSTRUMENT),
    (&["{\"frame_records\""], PYINSTRUMENT_SESSION, CONVERT_PYINSTRUMENT),
    (&["\"root_frame\"", "\"sample_count\""], PYINSTRUMENT_REPORT, USE_PYINSTRUMENT),
    (&["_ _/_   Recorded: "], PYINSTRUMENT_REPORT, USE_PYINSTRUMENT),
    (
        &["\"snapshot\"", "\"node_fields\""],
        "a V8 heap snapshot",
        "it holds objects; record where they are allocated with `node --heap-prof`",
    ),
    (&["Statistical profiling result from "], "a report of `node --prof-process`", USE_CPU_PROF),
    (&["\"code\"", "\"SHARED_LIB\""], "the JSON of `node --prof-process`", USE_CPU_PROF),
    (&["Flat profile:", "Each sample counts as "], "a gprof report", USE_PERF),
    (&["Call graph", "granularity: each sample hit"], "a gprof report", USE_PERF),
    (&["\t\"__CURSOR\" : "], "`journalctl -o json-pretty`", "join its lines with `jq -c . FILE`"),
    (&["__CURSOR=s=", "\nMESSAGE="], "`journalctl -o export`", TAKE_MESSAGES),
    (&[" [s=", "\n    MESSAGE="], "`journalctl -o verbose`", TAKE_MESSAGES),
];

const PYINSTRUMENT_SESSION: &str = "a pyinstrument session";
const CONVERT_PYINSTRUMENT: &str = "convert it with `pyinstrument --load FILE -r speedscope`";
const PYINSTRUMENT_REPORT: &str = "a pyinstrument report";
const USE_PYINSTRUMENT: &str = "have it written with `pyinstrument -r speedscope` instead";
const TAKE_MESSAGES: &str = "leave out `-o`, or take its messages with `sed -n 's/^ *MESSAGE=//p' FILE`";

const LZ4: &[u8] = b"\x04\x22\x4d\x18";
/// Where the header of a tar archive says `ustar`.
const TAR_MAGIC_AT: Range<usize> = 257..262;
/// How much of a text is searched for tags, `PHRASES` and `CONTENTS`.
const OPENING_BYTES: usize = 2048;

fn looks_like(what: &str, advice: &str) -> Error {
    Error::new(format!("this looks like {what}; {advice}"))
}

fn opening(head: &[u8]) -> &[u8] {
    let text = head.trim_ascii_start();
    &text[..text.len().min(OPENING_BYTES)]
}

fn lowercase_opening(head: &[u8]) -> Vec<u8> {
    opening(head).to_ascii_lowercase()
}

fn is_markup(lowercase: &[u8]) -> bool {
    ["<?xml", "<!doctype", "<svg", "<html", "<!--"].iter().any(|tag| lowercase.starts_with_str(tag))
}

/// Recognises what no profile starts with. Asked before the text formats.
pub fn by_signature(head: &[u8]) -> Option<Error> {
    // memray packs its captures with lz4, which leaves their first bytes as they are.
    if head.starts_with(LZ4) && opening(head).contains_str("memray\0") {
        return Some(looks_like(MEMRAY, CONVERT_MEMRAY));
    }
    // The digit is the size of a block, and the letters open the first one.
    if let [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] = head {
        return Some(looks_like("bzip2 data", "unpack it with `bzip2 -dc FILE`"));
    }
    if let Some((_, what, advice)) = SIGNATURES.iter().find(|(signature, ..)| head.starts_with(signature)) {
        return Some(looks_like(what, advice));
    }
    if head.get(TAR_MAGIC_AT) == Some(b"ustar") && head.contains(&0) {
        return Some(looks_like("a tar archive", "unpack it with `tar -xOf FILE`"));
    }
    let opening = lowercase_opening(head);
    if is_markup(&opening) && opening.contains_str("pyinstrument") {
        return Some(looks_like(PYINSTRUMENT_REPORT, USE_PYINSTRUMENT));
    }
    if is_markup(&opening) && opening.contains_str("<title>memray") {
        return Some(looks_like(
            "a memray report",
            "convert its capture with `memray transform speedscope FILE`",
        ));
    }
    if is_markup(&opening) && (opening.contains_str("<svg") || opening.contains_str("<html")) {
        let what = if opening.contains_str("<html") { "an HTML page" } else { "an SVG picture" };
        return Some(looks_like(what, USE_THE_SOURCE));
    }
    let has =
        |phrases: &[&str]| phrases.iter().any(|phrase| opening.contains_str(phrase.to_ascii_lowercase()));
    PHRASES.iter().find(|(phrases, ..)| has(phrases)).map(|(_, what, advice)| looks_like(what, advice))
}

/// Recognises, in what no format has claimed, another program's file or binary data.
pub fn by_contents(head: &[u8]) -> Option<Error> {
    let has_all = |phrases: &[&str]| phrases.iter().all(|phrase| opening(head).contains_str(phrase));
    match CONTENTS.iter().find(|(phrases, ..)| has_all(phrases)) {
        Some((_, what, advice)) => Some(looks_like(what, advice)),
        None => head.contains(&0).then(|| looks_like("binary data of an unknown kind", SEE_FORMATS)),
    }
}

/// Whether text opens as JSON or XML does, and so is not folded text.
pub fn is_structured(head: &[u8]) -> bool {
    is_markup(&lowercase_opening(head)) || opens_like_json(head)
}

/// Whether the first two marks are those of a JSON object, or of an array of objects or strings.
pub fn opens_like_json(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']' | b'"'))
    )
}

/// The error for text in which nothing was found to read.
pub fn unclaimed(head: &[u8]) -> Error {
    if is_markup(&lowercase_opening(head)) {
        return with_first_line(looks_like("HTML or XML, but of no known format", SEE_FORMATS), head);
    }
    if opens_like_json(head) {
        return with_first_line(looks_like("JSON, but of no known profile format", SEE_FORMATS), head);
    }
    let error = with_first_line(Error::new("this is in no known format"), head);
    let joins_frames = |line: &[u8]| line.contains(&b';') && !line.ends_with(b";");
    if lines(head).filter(|line| !line.is_empty()).take(10).all(joins_frames) {
        return error.hint(format!(
            "{SEE_FORMATS}; if these are stacks without weights, --columns 0 counts each as 1"
        ));
    }
    error.hint(SEE_FORMATS)
}

/// Shows the first line that is not empty.
fn with_first_line(error: Error, head: &[u8]) -> Error {
    let first = (1..).zip(lines(head)).find(|(_, line)| !line.is_empty());
    let (number, line) = first.unwrap_or((1, b""));
    error.excerpt(line).at_line(number)
}

//! Files that are no profile we read: what they look like, and what to do instead.

use std::ops::Range;

use bstr::ByteSlice;

use crate::error::Error;
use crate::io::lines;

pub const SEE_FORMATS: &str = "`stackutils --formats` lists the formats read";
const PROFILE_IT: &str = "record a profile of it first, as with `perf record -g`";
const UNPACK_IT: &str = "unpack it and name the profile inside";
const USE_THE_SOURCE: &str = "use the profile that it was made from";

/// Opening bytes, what they mean, and advice.
const SIGNATURES: &[(&[u8], &str, &str)] = &[
    (b"\x7fELF", "an ELF executable, library or core dump", PROFILE_IT),
    (b"\xcf\xfa\xed\xfe", "a Mach-O executable", PROFILE_IT),
    (b"MZ\x90\0", "a Windows executable", PROFILE_IT),
    (b"#!/", "a script", PROFILE_IT),
    (b"JAVA PROFILE ", "a Java heap dump", "take thread dumps with `jstack` instead"),
    (b"PK\x03\x04", "a zip archive", UNPACK_IT),
    (b"7z\xbc\xaf", "a 7z archive", UNPACK_IT),
    (b"BZh91AY", "bzip2 data", "unpack it with `bzip2 -dc`"),
    (b"\x04\x22\x4d\x18", "lz4 data", "unpack it with `lz4 -dc`"),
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
    (
        &["Performance counter stats for"],
        "`perf stat` output",
        "it has no stacks; record some with `perf record -g`",
    ),
    (&["Showing nodes accounting for", "-----------+-----------"], "a pprof report", USE_THE_SOURCE),
    (&["Profile data file '", "Events recorded: "], "a report of valgrind's annotators", USE_THE_SOURCE),
];

/// Where the header of a tar archive says `ustar`.
const TAR_MAGIC_AT: Range<usize> = 257..262;
/// How much of a text is searched for tags and `PHRASES`.
const OPENING_BYTES: usize = 2048;

fn looks_like(what: &str, advice: &str) -> Error {
    Error::new(format!("this looks like {what}; {advice}"))
}

fn lowercase_opening(head: &[u8]) -> Vec<u8> {
    let text = head.trim_ascii_start();
    text[..text.len().min(OPENING_BYTES)].to_ascii_lowercase()
}

fn is_markup(lowercase: &[u8]) -> bool {
    ["<?xml", "<!doctype", "<svg", "<html", "<!--"].iter().any(|tag| lowercase.starts_with_str(tag))
}

/// Recognises what no profile starts with. Asked before the text formats.
pub fn by_signature(head: &[u8]) -> Option<Error> {
    if let Some((_, what, advice)) = SIGNATURES.iter().find(|(signature, ..)| head.starts_with(signature)) {
        return Some(looks_like(what, advice));
    }
    if head.get(TAR_MAGIC_AT) == Some(b"ustar") && head.contains(&0) {
        return Some(looks_like("a tar archive", UNPACK_IT));
    }
    let opening = lowercase_opening(head);
    if is_markup(&opening) && (opening.contains_str("<svg") || opening.contains_str("<html")) {
        let what = if opening.contains_str("<html") { "an HTML page" } else { "an SVG picture" };
        return Some(looks_like(what, USE_THE_SOURCE));
    }
    let has =
        |phrases: &[&str]| phrases.iter().any(|phrase| opening.contains_str(phrase.to_ascii_lowercase()));
    PHRASES.iter().find(|(phrases, ..)| has(phrases)).map(|(_, what, advice)| looks_like(what, advice))
}

/// Describes what no format has claimed, if it is clearly not folded text either.
pub fn by_looks(head: &[u8]) -> Option<Error> {
    if head.contains(&0) {
        return Some(looks_like("binary data of an unknown kind", SEE_FORMATS));
    }
    if is_markup(&lowercase_opening(head)) {
        return Some(with_first_line(looks_like("HTML or XML, but of no known format", SEE_FORMATS), head));
    }
    opens_like_json(head)
        .then(|| with_first_line(looks_like("JSON, but of no known profile format", SEE_FORMATS), head))
}

/// Whether the first two marks are those of a JSON object, or of an array of objects or strings.
pub fn opens_like_json(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']' | b'"'))
    )
}

/// The error for text that is neither claimed by a format nor mostly folded.
pub fn unknown(head: &[u8]) -> Error {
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

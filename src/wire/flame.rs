//! The profile that our flame graphs carry, as docs/flame.md describes it: lines of JSON, cut into pieces, each
//! deflated and in base64 in a `script` element that no browser runs.

use std::borrow::Cow;
use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use crate::error::{Error, Result};
use crate::io::MAX_WHOLE;
use crate::sys::text::{self, printable};

/// A payload without the key [`key::VERSION`] is of version 0.
pub const VERSION: u64 = 1;

/// An attribute of the file's root element, by which it is recognised.
pub const GENERATOR: &str = r#"data-generator="stackutils""#;

const PIECE_OPENING: &str = r#"<script class="profile" type="application/octet-stream">"#;
const PIECE_CLOSING: &str = "</script>";

/// The keys that are stored for every later release to read. The script has more, which may change with it.
pub mod key {
    // The first line.
    pub const VERSION: &str = "version";
    pub const NAMES: &str = "names";
    pub const COLUMNS: &str = "columns";
    pub const ORIGIN: &str = "origin";
    pub const MEASURE: &str = "measure";
    pub const DIFF: &str = "diff";
    pub const FRAMES: &str = "frames";
    pub const RUN: &str = "run";

    // A column.
    pub const NAME: &str = "name";
    pub const UNIT: &str = "unit";
    pub const PERIOD: &str = "period";
    pub const COUNTED: &str = "counted";
    pub const TOTALS: &str = "totals";

    // The table of frames, which has `NAME` too.
    pub const FUNCTION: &str = "function";
    pub const FILE: &str = "file";
    pub const FILES: &str = "files";
    pub const LINE: &str = "line";
    pub const COLUMN: &str = "column";
    pub const MODULE: &str = "module";
    pub const MODULES: &str = "modules";
    pub const KIND: &str = "kind";
    pub const INLINED: &str = "inlined";
    pub const MARKED: &str = "marked";
    pub const SPELLED: &str = "spelled";
    pub const THREAD_ROOTS: &str = "threadRoots";

    // A block of stacks, which has `FRAMES` too.
    pub const SHARED: &str = "shared";
    pub const ADDED: &str = "added";
    pub const WEIGHTS: &str = "weights";

    // The line of lanes, a lane, and a phase.
    pub const RESOLUTION: &str = "resolution";
    pub const LANES: &str = "lanes";
    pub const PID: &str = "pid";
    pub const TID: &str = "tid";
    pub const SLICES: &str = "slices";
    pub const UNTIMED: &str = "untimed";
    pub const PHASES: &str = "phases";
    pub const THREAD: &str = "thread";
    pub const STATE: &str = "state";

    // A block of slices, which has `WEIGHTS` too.
    pub const STACK: &str = "stack";
    pub const PHASE: &str = "phase";
    pub const STEP: &str = "step";
}

/// The value of [`key::COUNTED`] for a column without sampling error.
pub const EXACT: &str = "exact";

/// Appends the elements that hold a line of JSON.
pub fn push_line(elements: &mut String, line: &[u8]) {
    /// The bytes of JSON in one element, which must not be too long for an XML parser.
    const PIECE: usize = 512 << 10;
    /// Higher levels take much longer and save little.
    const LEVEL: u32 = 2;
    let mut pieces = line.chunks(PIECE).peekable();
    while let Some(piece) = pieces.next() {
        let ending: &[u8] = if pieces.peek().is_none() { b"\n" } else { b"" };
        let mut deflated = Vec::new();
        // Reading from memory cannot fail.
        let _ = ZlibEncoder::new(piece.chain(ending), Compression::new(LEVEL)).read_to_end(&mut deflated);
        elements.push_str(PIECE_OPENING);
        BASE64_STANDARD.encode_string(deflated, elements);
        elements.push_str(PIECE_CLOSING);
        elements.push('\n');
    }
}

/// The JSON of the next payload in a document, which then starts after it.
pub fn take_payload(document: &mut &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(start) = document.find(PIECE_OPENING) else { return Ok(None) };
    let cut_short = || Error::new("the flame graph is cut short, within the profile that it carries");
    let damaged = || Error::new("the profile in the flame graph is damaged, and cannot be unpacked");
    let mut json = Vec::new();
    *document = &document[start..];
    while let Some(rest) = document.strip_prefix(PIECE_OPENING.as_bytes()) {
        let (piece, rest) = rest.split_once_str(PIECE_CLOSING).ok_or_else(cut_short)?;
        let deflated = BASE64_STANDARD.decode(piece.trim_ascii()).map_err(|_| damaged())?;
        let room = (MAX_WHOLE + 1 - json.len()) as u64;
        ZlibDecoder::new(&deflated[..]).take(room).read_to_end(&mut json).map_err(|_| damaged())?;
        if json.len() > MAX_WHOLE {
            return Err(Error::new("the profile in the flame graph is over the limit of 1 GiB"));
        }
        *document = rest.trim_ascii_start();
    }
    // The script that draws follows the last piece.
    if document.starts_with(b"<script>") { Ok(Some(json)) } else { Err(cut_short()) }
}

/// Any bytes as printable text that gives them back: `\xNN` stands for a byte, so the backslash of a real `\x` is
/// written `\x5c`.
pub fn stored_text(bytes: &[u8]) -> Cow<'_, str> {
    if memchr::memchr(b'\\', bytes).is_none() {
        return printable(bytes);
    }
    printable(&bytes.replace(r"\x", r"\x5cx")).into_owned().into()
}

/// The bytes that [`stored_text`] made this of. Escapes that it would not have made are the text's own.
pub fn restored_text(stored: &[u8]) -> Vec<u8> {
    let mut parts = stored.split_str(r"\x");
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let Some(byte) = part.get(..2).and_then(|digits| text::number(digits, 16)) else {
            return stored.to_vec();
        };
        bytes.push(byte as u8);
        bytes.extend_from_slice(&part[2..]);
    }
    if bytes.len() == stored.len() || stored_text(&bytes).as_bytes() == stored {
        bytes
    } else {
        stored.to_vec()
    }
}

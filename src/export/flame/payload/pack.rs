//! JSON as `script` elements that no browser runs.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::bufread::ZlibEncoder;
use serde::Serialize;

/// The bytes of JSON in one element, which must not be too long for an XML parser.
const PIECE: usize = 512 << 10;

/// Higher levels take much longer and save little.
const LEVEL: u32 = 2;

/// Appends the elements that hold `value` as a line of JSON.
pub fn push_line(elements: &mut String, value: &impl Serialize) {
    let mut line = serde_json::to_vec(value).expect("the keys of the payload's maps are numbers");
    line.push(b'\n');
    for piece in line.chunks(PIECE) {
        let mut deflated = Vec::new();
        // Reading from memory cannot fail.
        let _ = ZlibEncoder::new(piece, Compression::new(LEVEL)).read_to_end(&mut deflated);
        elements.push_str(r#"<script class="profile" type="application/octet-stream">"#);
        BASE64_STANDARD.encode_string(deflated, elements);
        elements.push_str("</script>\n");
    }
}

//! Bytes as `script` elements that no browser runs.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::bufread::ZlibEncoder;

use crate::error::Result;
use crate::io::{Pace, workers};

/// Each piece is deflated by itself, so all cores share the work, and no element is too long for an XML parser.
const PIECE: usize = 512 << 10;

/// Higher levels take much longer and save little.
const LEVEL: u32 = 3;

pub fn push(out: &mut String, bytes: &[u8], pace: Pace) -> Result<()> {
    let pack = |pieces: &[&[u8]], elements: &mut String| {
        for piece in pieces {
            let mut deflated = Vec::new();
            // Reading from memory cannot fail.
            let _ = ZlibEncoder::new(*piece, Compression::new(LEVEL)).read_to_end(&mut deflated);
            elements.push_str(r#"<script class="profile" type="application/octet-stream">"#);
            BASE64_STANDARD.encode_string(deflated, elements);
            elements.push_str("</script>\n");
        }
    };
    let append = |elements: &mut String| {
        out.push_str(&std::mem::take(elements));
        Ok(())
    };
    workers::map(&Vec::from_iter(bytes.chunks(PIECE)), 1, pace, || pack, append)
}

//! From the entries of call chains to frames.

use std::borrow::Cow;

use crate::error::Result;
use crate::import::perf::site::Site;
use crate::model::{Facts, FrameId, FrameKind, Interner, SampleSink};
use crate::sys::text;
use crate::wire::json::{self, Reader};

/// A string of perf's with its non-ASCII bytes back.
///
/// Where `char` is signed, perf takes such a byte for a control character and prints it widened, as
/// `\uffffffc3`. To any JSON reader that is U+FFFF and then `ffc3`, so this also mends a file that
/// has been through jq.
pub fn restore_bytes(name: &[u8]) -> Cow<'_, [u8]> {
    match json::restore_marked_bytes(name, "\u{ffff}ff".as_bytes()) {
        // We write this format too.
        Cow::Borrowed(name) => json::restore_name(name),
        restored => restored,
    }
}

/// The entries of call chains, each distinct one declared once.
#[derive(Default)]
pub struct Sites {
    /// One key for each distinct entry, made of only the fields that bear on the facts that the sink needs.
    keys: Interner<u8>,
    /// The frames of each key, leaf first.
    frames: Interner<FrameId>,
    key: Vec<u8>,
    address: Vec<u8>,
    symbol: Vec<u8>,
    library: Vec<u8>,
}

impl Sites {
    /// Reads one entry, and appends its frames.
    #[inline]
    pub fn read(
        &mut self,
        json: &mut Reader,
        needs: Facts,
        sink: &mut dyn SampleSink,
        stack: &mut Vec<FrameId>,
    ) -> Result<()> {
        let Self { keys, frames, key, address, symbol, library } = self;
        [&mut *address, symbol, library].into_iter().for_each(Vec::clear);
        json.object()?;
        while let Some(name) = json.key()? {
            match name {
                b"ip" => json.string_or_null()?.clone_into(address),
                b"symbol" => json.string_or_null()?.clone_into(symbol),
                b"dso" => json.string_or_null()?.clone_into(library),
                _ => json.skip()?,
            }
        }
        let mut site = Site { symbol, library, ..Site::default() };
        key.clone_from(symbol);
        // A key is the symbol and a 0, or else the symbol, library, length of the library, address, and `k`
        // or `u`. The last byte keeps the two forms apart.
        if site.is_unknown()
            || needs.has(Facts::MODULE | Facts::KIND | Facts::ADDRESS | Facts::FUNCTION | Facts::SOURCE)
        {
            site.address = text::number(address.strip_prefix(b"0x").unwrap_or(address), 16);
            let needs_address =
                needs.has(if site.is_unknown() { Facts::UNNAMED_ADDRESS } else { Facts::ADDRESS });
            key.extend_from_slice(library);
            key.extend_from_slice(&library.len().to_le_bytes());
            key.extend_from_slice(&site.address.filter(|_| needs_address).unwrap_or(0).to_le_bytes());
            key.push(if library.is_empty() && site.kind() == FrameKind::Kernel { b'k' } else { b'u' });
        } else {
            key.push(0);
        }
        let id = keys.intern(key);
        if id as usize == frames.len() {
            let mut declared = Vec::new();
            Site { symbol: &restore_bytes(symbol), library: &restore_bytes(library), ..site }
                .frames(needs, |frame| declared.push(sink.frame(frame)));
            declared.reverse();
            frames.push(&declared);
        }
        stack.extend(frames.get(id).iter().copied());
        Ok(())
    }
}

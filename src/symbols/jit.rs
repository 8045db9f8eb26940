//! The `perf-PID.map` in which a runtime lists the code it compiled: `start size name`, in hex.

use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use super::list_file::read_list;
use super::ranges::Ranges;
use crate::sys::text;

/// Where a name lies in the text of the map.
#[derive(Clone, Copy)]
struct NameSpan {
    start: usize,
    end: usize,
}

pub struct JitMap {
    text: Vec<u8>,
    /// Of two entries for one address, the later stands.
    names: Ranges<NameSpan>,
}

impl JitMap {
    pub fn read(path: &Path) -> Option<Self> {
        // The recording chooses the path, and opening a FIFO there would block.
        let text = path.is_file().then(|| read_list(path))??;
        let mut names = Ranges::default();
        let mut line_start = 0;
        for line in text.lines_with_terminator() {
            let entry = line.trim_ascii_end();
            if let Some((address, size, name)) = parse(entry) {
                let end = line_start + entry.len();
                names.insert(address, size, NameSpan { start: end - name.len(), end });
            }
            line_start += line.len();
        }
        Some(Self { text, names })
    }

    pub fn find(&self, address: u64) -> Option<Rc<[u8]>> {
        self.names.get(address).map(|name| self.text[name.start..name.end].into())
    }
}

/// The address, size and name in one line.
fn parse(entry: &[u8]) -> Option<(u64, u64, &[u8])> {
    let number = |digits: &[u8]| text::number(digits.strip_prefix(b"0x").unwrap_or(digits), 16);
    let mut parts = entry.splitn(3, |&byte| byte == b' ');
    Some((number(parts.next()?)?, number(parts.next()?)?, parts.next()?))
}

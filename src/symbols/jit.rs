//! The `perf-PID.map` in which a runtime lists the code it compiled: `start size name`, in hex.

use std::path::Path;
use std::rc::Rc;

use bstr::ByteSlice;

use super::Ranges;
use crate::sys::text;

pub struct JitMap {
    list: Vec<u8>,
    /// Where each name lies in the list. Of two entries for one address, the later stands.
    names: Ranges<(usize, usize)>,
}

impl JitMap {
    pub fn read(path: &Path) -> Option<Self> {
        let list = super::list_file::read_list(path)?;
        let (mut names, mut at) = (Ranges::default(), 0);
        for line in list.lines_with_terminator() {
            let entry = line.trim_ascii_end();
            if let Some((start, size, name)) = parse(entry) {
                names.insert(start, size, (at + entry.len() - name.len(), at + entry.len()));
            }
            at += line.len();
        }
        Some(Self { list, names })
    }

    pub fn find(&self, address: u64) -> Option<Rc<[u8]>> {
        self.names.get(address).map(|(start, end)| self.list[start..end].into())
    }
}

fn parse(entry: &[u8]) -> Option<(u64, u64, &[u8])> {
    let number = |digits: &[u8]| text::number(digits.strip_prefix(b"0x").unwrap_or(digits), 16);
    let mut parts = entry.splitn(3, |&byte| byte == b' ');
    Some((number(parts.next()?)?, number(parts.next()?)?, parts.next()?))
}

//! The `perf-PID.map` in which a runtime lists the code it compiled: `start size name`, in hex.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::list_file::{MAX_LIST, read_list};
use super::ranges::Ranges;
use crate::sys::text;

/// Where a name lies in the text of the map.
#[derive(Clone, Copy)]
struct NameSpan {
    start: usize,
    end: usize,
}

pub struct JitMap {
    path: PathBuf,
    text: Vec<u8>,
    /// Of two entries for one address, the later stands.
    names: Ranges<NameSpan>,
}

impl JitMap {
    pub fn read(path: &Path) -> Option<Self> {
        // The recording chooses the path, and opening a FIFO there would block.
        let text = path.is_file().then(|| read_list(path))??;
        let mut map = Self { path: path.to_owned(), text, names: Ranges::default() };
        map.add_entries(0);
        Some(map)
    }

    /// A runtime that is still being recorded goes on adding lines, so those are read first.
    pub fn find(&mut self, address: u64) -> Option<Arc<[u8]>> {
        self.read_added_lines();
        self.names.get(address).map(|name| self.text[name.start..name.end].into())
    }

    /// Whether it is Python's, which lists one small trampoline for each function.
    pub fn is_of_python(path: &Path) -> bool {
        let mut start = Vec::new();
        let read = |start| File::open(path).and_then(|file| file.take(64).read_to_end(start));
        path.is_file()
            && read(&mut start).is_ok()
            && start.lines().next().and_then(parse).is_some_and(|(_, _, name)| name.starts_with(b"py::"))
    }

    fn read_added_lines(&mut self) -> Option<()> {
        let known = self.text.len() as u64;
        let added =
            self.path.metadata().ok()?.len().min(MAX_LIST).checked_sub(known).filter(|&added| added > 0)?;
        // The last line may have been half written.
        let line_start = self.text.rfind_byte(b'\n').map_or(0, |at| at + 1);
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(known)).ok()?;
        file.take(added).read_to_end(&mut self.text).ok()?;
        self.add_entries(line_start);
        Some(())
    }

    /// Takes in the lines of `text` from this offset on.
    fn add_entries(&mut self, mut line_start: usize) {
        for line in self.text[line_start..].lines_with_terminator() {
            let entry = line.trim_ascii_end();
            if let Some((address, size, name)) = parse(entry) {
                let end = line_start + entry.len();
                self.names.insert(address, size, NameSpan { start: end - name.len(), end });
            }
            line_start += line.len();
        }
    }
}

/// The address, size and name in one line.
fn parse(entry: &[u8]) -> Option<(u64, u64, &[u8])> {
    let number = |digits: &[u8]| text::number(digits.strip_prefix(b"0x").unwrap_or(digits), 16);
    let mut parts = entry.splitn(3, |&byte| byte == b' ');
    Some((number(parts.next()?)?, number(parts.next()?)?, parts.next()?))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn code_that_is_compiled_after_the_first_look_has_its_name() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"10 10 first\n20 10 sec").unwrap();
        let mut map = JitMap::read(file.path()).unwrap();
        assert!(map.find(0x30).is_none());
        file.write_all(b"ond\n30 10 third\n").unwrap();
        let names = [0x10, 0x20, 0x30].map(|address| map.find(address).unwrap().to_vec());
        assert_eq!(names, [&b"first"[..], b"second", b"third"]);
    }
}

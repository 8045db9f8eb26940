//! Reading the text files that list symbols: kallsyms and JIT maps.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The most that is read of a list of symbols.
pub const MAX_LIST: u64 = 1 << 30;

pub fn read_list(path: &Path) -> Option<Vec<u8>> {
    let file = File::open(path).ok()?;
    let mut list = Vec::with_capacity(file.metadata().ok()?.len().min(MAX_LIST) as usize);
    (file.take(MAX_LIST).read_to_end(&mut list).ok()? < MAX_LIST as usize).then_some(list)
}

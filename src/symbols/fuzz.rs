//! The fuzzer's way to the parsers of symbol files and mangled names.

use std::rc::Rc;

use super::elf::{Binary, Image};
use super::jit::JitMap;
use super::kallsyms::{Kallsyms, Kernel, Part};
use super::search::Search;
use crate::io::lines;
use crate::symbols::demangle::demangle;

const ADDRESSES: [u64; 6] = [0, 0x1030, 0x1140, 0x7f00_0000_1000, 0xffff_ffff_8100_0100, u64::MAX];

pub fn fuzz_symbols(bytes: &[u8]) {
    lines(bytes).flat_map(|line| line.split(|&byte| byte == b'\t')).for_each(|name| _ = demangle(name));
    let image = Image::new(Rc::new(bytes.to_vec()));
    let mut binary = image.and_then(|image| Binary::new(&image, image.clone()));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let search = Search { symfs: None, kallsyms: Some(file.path().to_owned()) };
    let part = if bytes.len().is_multiple_of(2) { Part::Kernel } else { Part::Modules };
    let (map, mut kernel) =
        (JitMap::read(file.path()), Kallsyms::load(&search, &Kernel::default(), part).ok());
    for address in ADDRESSES {
        binary.as_mut().map(|binary| binary.find(address));
        map.as_ref().map(|map| map.find(address));
        kernel.as_mut().map(|kernel| kernel.find_in(b"[module]", address));
    }
}

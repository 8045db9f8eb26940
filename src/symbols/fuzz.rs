//! The fuzzer's way to the parsers of symbol files, debug information, unwinding rules and mangled names.

use std::path::PathBuf;

use super::binary::Binary;
use super::demangle::demangle;
use super::elf::Image;
use super::jit::JitMap;
use super::kallsyms::{Kallsyms, Part};
use super::library::Kernel;
use super::query::{Detail, Search};
use super::search::Files;
use super::unwind::{Architecture, Cursor, Registers, Rule, Step, UnwindTables};
use crate::io::lines;

const ADDRESSES: [u64; 6] = [0, 0x1030, 0x1140, 0x7f00_0000_1000, 0xffff_ffff_8100_0100, u64::MAX];

/// Takes `bytes` for each kind of file in turn.
pub fn fuzz_symbols(bytes: &[u8]) {
    lines(bytes).flat_map(|line| line.split(|&byte| byte == b'\t')).for_each(|name| _ = demangle(name));
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("list");
    std::fs::write(&list, bytes).unwrap();
    // Debug information names other files; keep those to the empty folder.
    let search = Search { symfs: Some(folder.path().to_owned()), kallsyms: Some(list.clone()) };
    let part = if bytes.len().is_multiple_of(2) { Part::Kernel } else { Part::Modules };
    let mut map = JitMap::read(&list);
    let mut kernel = Kallsyms::load(&search, &Kernel::default(), part).ok();
    for address in ADDRESSES {
        map.as_mut().map(|map| map.find(address));
        kernel.as_mut().map(|kernel| kernel.find_in_module(b"[module]", address));
    }
    if let Some(image) = Image::parse(bytes.to_vec().into()) {
        fuzz_binary(&image, &search);
    }
}

fn fuzz_binary(image: &Image, search: &Search) {
    let symbols = image.has_symtab.then(|| image.clone());
    let files = Files {
        code: image.clone(),
        symbols,
        debug: Some(image.clone()),
        refused: None,
        local_path: PathBuf::new(),
    };
    let mut binary = Binary::load(&files, search, Detail { inlined: true, lines: true });
    let mut tables = UnwindTables::new(files);
    let architectures = [Architecture::X86_64, Architecture::Arm64, Architecture::X86];
    let offsets = (0..image.bytes.len().min(0x800) as u64).step_by(7).chain(ADDRESSES);
    for (offset, architecture) in offsets.zip(architectures.into_iter().cycle()) {
        assert!(!binary.functions(offset).is_empty());
        tables.callee_before(offset);
        tables.frame_size(offset, &Rule::frame_pointer(architecture));
        unwind(&mut tables, architecture, offset, &image.bytes[..image.bytes.len().min(512)]);
    }
}

/// Walks up from `offset`, with every other register pointing into `stack`.
fn unwind(tables: &mut UnwindTables, architecture: Architecture, offset: u64, stack: &[u8]) {
    let mut registers = Registers::default();
    (0..33).for_each(|number| registers.set(gimli::Register(number), Some(0x40)));
    registers.set(architecture.stack_pointer(), Some(0));
    registers.set(architecture.program_counter(), Some(offset));
    let mut cursor = Cursor::new(architecture, registers, [stack, &[]]).unwrap();
    loop {
        let rule = tables.rule(cursor.instruction() % 0x800, architecture);
        if cursor.step(&rule.unwrap_or_else(|| Rule::frame_pointer(architecture))) != Step::Caller {
            return;
        }
    }
}

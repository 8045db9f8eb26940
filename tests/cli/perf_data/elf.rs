//! Writes small 64-bit ELF files, with symbols and unwinding rules. Addresses equal offsets in the file.

use super::builder::words;

pub const X86_64: u16 = 62;
pub const ARM64: u16 = 183;

/// Where the first function starts, and how long each is.
pub const TEXT: u64 = 0x100;
pub const FUNCTION_LEN: u64 = 0x20;

const PROGRAM_DATA: u32 = 1;
const SYMBOL_TABLE: u32 = 2;
const STRING_TABLE: u32 = 3;

#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    /// Call frame instructions, on top of the rule at its entry; `None` for a function without rules.
    pub rules: Option<&'static [u8]>,
    pub code: &'static [u8],
}

pub struct Program {
    pub machine: u16,
    pub functions: &'static [Function],
}

impl Program {
    pub fn start_of(&self, name: &str) -> u64 {
        TEXT + FUNCTION_LEN * self.functions.iter().position(|function| function.name == name).unwrap() as u64
    }

    /// The file, with its rules in `.eh_frame` or `.debug_frame`.
    pub fn file(&self, rules_section: &str) -> Vec<u8> {
        let mut code = Vec::new();
        let mut symbols = vec![0; 24];
        let mut strings = vec![0];
        for function in self.functions {
            code.extend(function.code.iter().chain([&0; FUNCTION_LEN as usize]).take(FUNCTION_LEN as usize));
            // A global function in section 1.
            let name_and_kind = strings.len() as u64 | 0x12 << 32 | 1 << 48;
            symbols.extend(words(&[name_and_kind, self.start_of(function.name), FUNCTION_LEN]));
            strings.extend(function.name.bytes().chain([0]));
        }
        let rules = self.rules(rules_section == ".eh_frame");
        let mut sections = [
            (".text", PROGRAM_DATA, code),
            (".symtab", SYMBOL_TABLE, symbols),
            (rules_section, PROGRAM_DATA, rules),
            (".strtab", STRING_TABLE, strings),
        ];
        let mut file = vec![0; TEXT as usize];
        let mut headers = vec![0; 64];
        let names = sections.each_ref().map(|(name, ..)| *name).map(|name| {
            let start = sections[3].2.len() as u64;
            sections[3].2.extend(name.bytes().chain([0]));
            start
        });
        for ((_, kind, content), name) in sections.iter().zip(names) {
            let start = file.len() as u64;
            // Loaded, and linked to the strings in section 4.
            headers.extend(words(&[
                name | u64::from(*kind) << 32,
                2,
                start,
                start,
                content.len() as u64,
                4,
                8,
                24,
            ]));
            file.extend(content);
            file.resize(file.len().next_multiple_of(8), 0);
        }
        let len = file.len() as u64;
        let identity = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
        let kind = 3 | u64::from(self.machine) << 16 | 1 << 32;
        // One segment of 56 bytes after a header of 64, and five sections of 64, with names in the last.
        let header =
            words(&[identity, 0, kind, 0, 64, len, 64 << 32 | 56 << 48, 1 | 64 << 16 | 5 << 32 | 4 << 48]);
        let segment = words(&[1 | 5 << 32, 0, 0, 0, len, len, 8]);
        file[..120].copy_from_slice(&[header, segment].concat());
        [file, headers].concat()
    }

    /// One common entry, which counts code in bytes and the stack in words, and an entry for each function.
    fn rules(&self, is_eh_frame: bool) -> Vec<u8> {
        let entry =
            |id: u32, body: &[u8]| [&(body.len() as u32 + 4).to_le_bytes(), &id.to_le_bytes(), body].concat();
        // The register of the return address, and the rule at a function's entry.
        let at_entry: &[u8] =
            if self.machine == X86_64 { &[16, 0x0c, 7, 8, 0x90, 1] } else { &[30, 0x0c, 31, 0] };
        let mut section =
            entry(if is_eh_frame { 0 } else { u32::MAX }, &[&[1, 0, 1, 0x78], at_entry].concat());
        for function in self.functions {
            let Some(rules) = function.rules else { continue };
            let common_entry = if is_eh_frame { section.len() as u32 + 4 } else { 0 };
            section.extend(entry(
                common_entry,
                &[&words(&[self.start_of(function.name), FUNCTION_LEN]), rules].concat(),
            ));
        }
        section
    }
}

//! Where the linker put the code of a binary, for outputs that lead a disassembler to it.

use crate::model::{Frame, Instruction, Mapping};

const PAGE: u64 = 4096;
/// The start and the length of the mapping that is made up for a file which is not at hand.
const MADE_UP: u64 = 1 << 31;

#[derive(Default)]
pub struct CodeLayout {
    /// In hexadecimal; empty if it is not known.
    build_id: Vec<u8>,
    /// Without their build id. Empty if the file is not at hand.
    segments: Vec<Mapping<'static>>,
}

impl CodeLayout {
    pub fn with_build_id(self, id: &[u8]) -> Self {
        Self { build_id: hex(id).into_bytes(), ..self }
    }

    /// Adds the `len` bytes at `offset` in the file, which are loaded at `address`. A mapping starts with a page.
    pub fn add_segment(&mut self, address: u64, offset: u64, len: u64) {
        let before = (address % PAGE).min(offset);
        let limit = address.saturating_add(len);
        self.segments.push(Mapping {
            start: address - before,
            limit,
            offset: offset - before,
            build_id: b"",
        });
    }

    /// The instruction at `offset` in the file, or at this address of the kernel. Outside the segments, there is one
    /// only for the sake of the build id, by which someone else may find the file.
    pub fn instruction(&self, offset: u64) -> Option<Instruction<'_>> {
        let holds = |segment: &Mapping| {
            offset.checked_sub(segment.offset).is_some_and(|within| within < segment.limit - segment.start)
        };
        let mapping = match self.segments.iter().copied().find(holds) {
            Some(segment) => segment,
            None if self.build_id.is_empty() => return None,
            None if offset < MADE_UP => Mapping { start: MADE_UP, limit: 2 * MADE_UP, ..Mapping::default() },
            None => {
                let start = offset / MADE_UP * MADE_UP;
                Mapping { start, limit: start.saturating_add(MADE_UP), offset: start, build_id: b"" }
            }
        };
        let address = mapping.start + (offset - mapping.offset);
        Some(Instruction { address, mapping: Mapping { build_id: &self.build_id, ..mapping } })
    }
}

/// The address by which a disassembler knows a frame's code, if its binary is at hand. Profilers give offsets into the
/// file, which differ from that in a program at a fixed address, and in all that lld links.
pub fn linked_address(frame: &Frame) -> Option<u64> {
    let Instruction { address, mapping } = frame.instruction?;
    let is_made_up = (mapping.start, mapping.limit, mapping.offset) == (MADE_UP, 2 * MADE_UP, 0);
    let offset = address.wrapping_sub(mapping.start).wrapping_add(mapping.offset);
    // A caller's instruction is one byte before the address that it returns to.
    let is_before_return = frame.address == Some(offset.wrapping_add(1));
    (address != 0 && !is_made_up).then(|| address.wrapping_add(is_before_return.into()))
}

pub fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}

//! The little that is read from x86-64 machine code, to find the frame pointer of a thread that is blocked.
//!
//! The kernel tells only such a thread's stack pointer. A function's prologue says how far above that its
//! frame ends, and a word there is believed to be a return address only if it follows a call.

use memchr::memmem;

/// `mov %rsp,%rbp`
const SET_FRAME_POINTER: &[u8] = &[0x48, 0x89, 0xe5];

/// Compilers make room for a function's variables within so many bytes of setting the frame pointer.
const PROLOGUE_LEN: usize = 96;

/// A frame larger than a page may be taken a page at a time.
const PAGE: u32 = 4096;

pub enum Call {
    /// To the address this far from the return address.
    Direct(i32),
    /// Through a register or memory.
    Indirect,
}

pub struct FrameSize {
    pub least: u64,
    /// False if the frame may be any larger, as after `alloca`.
    pub is_fixed: bool,
}

/// How many bytes the prologue takes for variables. `code` is the function up to the running instruction.
pub fn room_for_variables(code: &[u8]) -> FrameSize {
    let Some(start) = memmem::find(code, SET_FRAME_POINTER) else {
        return FrameSize { least: 0, is_fixed: false };
    };
    let mut room = 0;
    for at in start..code.len().min(start + PROLOGUE_LEN) {
        let taken = match code[at..] {
            // sub $N,%rsp
            [0x48, 0x83, 0xec, size @ ..0x80, ..] => size.into(),
            [0x48, 0x81, 0xec, a, b, c, 0, ..] => u32::from_le_bytes([a, b, c, 0]),
            // add $-128,%rsp
            [0x48, 0x83, 0xc4, 0x80, ..] => 128,
            _ => continue,
        };
        room += u64::from(taken);
        if taken != PAGE {
            break;
        }
    }
    let moves_stack_pointer = |instruction: &[u8; 3]| match *instruction {
        // sub %reg,%rsp or mov %reg,%rsp, but for the mov from %rbp of an epilogue
        [0x48 | 0x4c, 0x29 | 0x89, operands] => operands & 0xc7 == 0xc4 && *instruction != [0x48, 0x89, 0xec],
        // and $N,%rsp
        [0x48, 0x81 | 0x83, 0xe4] => true,
        _ => false,
    };
    FrameSize { least: room, is_fixed: !code[start..].array_windows().any(moves_stack_pointer) }
}

/// The call that `code` ends in, if it can be read so.
pub fn final_call(code: &[u8]) -> Option<Call> {
    if let [.., 0xe8, a, b, c, d] = *code {
        return Some(Call::Direct(i32::from_le_bytes([a, b, c, d])));
    }
    // The byte after the opcode says that it is a call, and how long the operand is.
    let is_call = |len: usize| match code.len().checked_sub(len).map(|start| &code[start..]) {
        Some([0xff, operand, ..]) => matches!(
            (len, operand),
            (2, 0xd0..=0xd7 | 0x10..=0x17) | (3, 0x14 | 0x50..=0x57) | (4, 0x54) | (6, 0x15 | 0x90..=0x97) | (7, 0x14 | 0x94)
        ),
        _ => false,
    };
    (2..=7).any(is_call).then_some(Call::Indirect)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_room_that_the_prologue_takes_counts() {
        let opening = [0x55, 0x48, 0x89, 0xe5, 0x53];
        let room = |rest: &[&[u8]]| room_for_variables(&[&opening[..], &rest.concat()].concat());
        let (small, page) = (&[0x48, 0x83, 0xec, 0x18][..], &[0x48, 0x81, 0xec, 0, 0x10, 0, 0][..]);
        assert_eq!(
            [room(&[]), room(&[small, small]), room(&[page, page, small])].map(|size| size.least),
            [0, 0x18, 0x2018]
        );
        assert!(room(&[small]).is_fixed && !room(&[small, &[0x48, 0x29, 0xc4]]).is_fixed);
    }
}

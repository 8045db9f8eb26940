//! One frame of a stack, in any of bpftrace's stack modes.

use bstr::ByteSlice;

use super::text::{is_kernel_address, may_be_bare_address, without_offset};
use crate::folded::{UNKNOWN, split_closing_group};
use crate::import::support::native;
use crate::model::{Frame, FrameKind, Source};
use crate::sys::text;

/// Whether a line is a frame though it has no indent. Addresses and build ids are printed so, and pasted text
/// may have lost its indent.
pub fn is_unindented_frame(line: &[u8]) -> bool {
    text::number(line.strip_prefix(b"0x").unwrap_or(line), 16).is_some()
        || without_offset(line).len() < line.len()
        || split_build_id(line).is_some()
}

/// Reads `symbol+12@file:3`, perf mode's `7f12 symbol+12 (library)`, `BUILD_ID 0x12` or a bare address, with
/// its indent.
pub fn parse_frame(line: &[u8], emit: &mut dyn FnMut(Frame)) {
    let text = line.trim_ascii_start();
    if let Some((module, offset)) = split_build_id(text) {
        // The name keeps the build id and the offset: nothing else tells these frames apart, or finds their symbols.
        let spelling = [b"[", text, b"]"].concat();
        return emit(Frame { module, address: Some(offset), spelling: Some(&spelling), ..Frame::default() });
    }
    let mut frame = Frame::default();
    let (word, rest) = text.split_once_str(" ").unwrap_or((text, b""));
    let is_perf_mode = line.starts_with(b"\t") && !rest.is_empty();
    let is_address = is_perf_mode || may_be_bare_address(word);
    frame.address = text::number(word, 16).filter(|_| is_address);
    let mut call = if frame.address.is_some() { rest } else { text };
    if let Some(inlined) = call.strip_prefix(b"[inlined] ") {
        frame.inlined = true;
        call = inlined;
    }
    if let Some(([symbol @ .., b' '], module)) = frame.address.and(split_closing_group(call)) {
        frame.module = if module == UNKNOWN { b"" } else { module };
        call = symbol;
    }
    let (call, source) = split_source(call).map_or((call, None), |(call, source)| (call, Some(source)));
    match native::address(call) {
        Some(address) => frame.address = Some(address),
        None => {
            frame.function = native::function(without_offset(call));
            frame.source = source;
        }
    }
    if frame.address.map_or_else(|| enters_kernel(frame.function), is_kernel_address) {
        frame.kind = FrameKind::Kernel;
    }
    emit(frame);
}

/// Splits a build id from the offset in its file.
fn split_build_id(text: &[u8]) -> Option<(&[u8], u64)> {
    const DIGITS: usize = 40;
    let (build_id, offset) = text.split_at_checked(DIGITS)?;
    let offset = native::address(offset.strip_prefix(b" ")?)?;
    build_id.iter().all(u8::is_ascii_hexdigit).then_some((build_id, offset))
}

/// Splits `symbol+12@file:3`. A symbol's version and a path may hold an `@` too.
fn split_source(call: &[u8]) -> Option<(&[u8], Source<'_>)> {
    let Source { file: place, line, .. } = native::source(call)?;
    let follows_offset = |&at: &usize| {
        let digits = place[..at].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && place[..at - digits].ends_with(b"+")
    };
    let at = memchr::memchr_iter(b'@', place).find(follows_offset).or_else(|| place.find_byte(b'@'))?;
    Some((&place[..at], Source::new(&place[at + 1..], line)))
}

/// Whether Linux's stacks start at this function.
fn enters_kernel(symbol: &[u8]) -> bool {
    #[rustfmt::skip]
    const PREFIXES: &[&str] = &[
        // Any processor.
        "ret_from_", "system_call",
        // x86, with or without FRED.
        "entry_SYS", "entry_INT80", "asm_exc_", "asm_sysvec_", "asm_common_interrupt", "asm_spurious_interrupt",
        "asm_int80_", "asm_fred_", "fred_entry_", "secondary_startup", "common_startup_64", "page_fault",
        "async_page_fault", "apic_timer_interrupt", "do_syscall_64",
        // Arm.
        "el0_", "el0t_", "__secondary_switched", "__primary_switched",
    ];
    PREFIXES.iter().any(|prefix| symbol.starts_with_str(prefix))
}

//! The lines of a stack as bcc's tools print them: frames, and the task that they belong to.

use bstr::ByteSlice;

use super::text::{is_kernel_address, may_be_bare_address, without_offset};
use crate::folded::{self, UNKNOWN};
use crate::import::support::{first_word, parse_source};
use crate::model::{Frame, FrameKind};
use crate::sys::text;

/// Reads `symbol+0x1c [module]`, perhaps after a number and an address, where all but the symbol is optional.
/// The symbol keeps its arguments, as it does under the tools' own `-f`.
pub fn parse_frame(text: &[u8]) -> Frame<'_> {
    match text {
        // These stand between the kernel's stack and the user's, and between a waker's and its target's.
        b"--" => return Frame::named(b"-"),
        [b'-', b'-', b' ', .., b'-', b'-'] => return Frame::named(b"--"),
        _ => {}
    }
    let mut frame = Frame::default();
    let mut call = text;
    if let Some((address, rest)) = split_address(call) {
        frame.address = Some(address);
        call = rest;
    }
    call = without_python_quotes(call);
    if let Some((symbol, module)) = call.strip_suffix(b"]").and_then(|call| call.rsplit_once_str(" ["))
        && !module.starts_with(b"clone ")
    {
        frame.module = if module == b"unknown" { b"" } else { module };
        call = symbol;
    }
    if let Some((symbol, place)) = call.rsplit_once_str(" ")
        && without_offset(symbol).len() < symbol.len()
        && let Some(source) = parse_source(place)
    {
        frame.source = Some(source);
        call = symbol;
    }
    let (call, mark) = folded::split_mark(call);
    frame.marked = mark == folded::mark(FrameKind::Kernel, false);
    if frame.marked || frame.address.is_some_and(is_kernel_address) {
        frame.kind = FrameKind::Kernel;
    }
    frame.function = Some(without_offset(call)).filter(|&symbol| symbol != UNKNOWN).unwrap_or_default();
    frame
}

/// Splits off an opening `7f12ab`, `0x7f12`, `#3 0x7f12` or `3 [<7f12>]`.
fn split_address(text: &[u8]) -> Option<(u64, &[u8])> {
    let split_word = |text| Some(first_word(text)).filter(|(_, rest)| !rest.is_empty());
    let (mut word, mut rest) = split_word(text)?;
    let position = word.strip_prefix(b"#").unwrap_or(word);
    if position.len() <= 3 && text::is_digits(position) {
        (word, rest) = split_word(rest)?;
    }
    let bracketed = word.strip_prefix(b"[<").and_then(|word| word.strip_suffix(b">]"));
    let bare = Some(word).filter(|word| may_be_bare_address(word));
    Some((text::number(bracketed.or(word.strip_prefix(b"0x")).or(bare)?, 16)?, rest))
}

/// Under Python 3, some releases print a name as `b'read'`.
fn without_python_quotes(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"b'").and_then(|name| name.strip_suffix(b"'")).unwrap_or(name)
}

/// The line that names a stack's command.
#[derive(Clone, Copy)]
pub struct BccTask<'a> {
    pub name: &'a [u8],
    /// A pid or a tid, depending on the tool.
    pub id: Option<i64>,
}

/// Reads `-     NAME (ID)`, or `waker:     NAME ID` and the same with `target:`, where the id is optional.
pub fn parse_task(text: &[u8]) -> Option<BccTask<'_>> {
    if let Some(task) = text.strip_prefix(b"-  ") {
        return task_with_id(task, " (", ")");
    }
    let task = text.strip_prefix(b"waker:  ").or_else(|| text.strip_prefix(b"target:  "))?;
    task_with_id(task, " ", "").or(Some(BccTask { name: without_python_quotes(task.trim_ascii()), id: None }))
}

/// Reads stackcount's `NAME [PID]`.
pub fn parse_bracketed_task(text: &[u8]) -> Option<BccTask<'_>> {
    task_with_id(text, " [", "]")
}

fn task_with_id<'a>(text: &'a [u8], open: &str, close: &str) -> Option<BccTask<'a>> {
    let (name, id) = text.strip_suffix(close.as_bytes())?.rsplit_once_str(open)?;
    let id = text::decimal(id)?;
    Some(BccTask { name: without_python_quotes(name.trim_ascii()), id: Some(id) })
}

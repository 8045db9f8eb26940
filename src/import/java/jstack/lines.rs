//! What single lines of a Java thread dump mean. Each comes without its indent.

use bstr::ByteSlice;

use crate::import::java::java_dump;
use crate::import::support::native;
use crate::import::support::words::{first_word, leading_number, starts_with_any};
use crate::model::{Frame, FrameKind};
use crate::sys::text;

pub const OPENING: &[u8] = b"Full thread dump ";

/// Reads `nid=0x5cdf` or `nid=23775`, the id that the system has for a thread.
pub fn native_id(attribute: &[u8]) -> Option<u64> {
    let id = attribute.strip_prefix(b"nid=")?;
    native::address(id).or_else(|| text::number(id, 10))
}

/// Reads jcmd's `PID:` and jhsdb's `Attaching to process ID PID, please wait...`.
pub fn process_id(text: &[u8]) -> Option<u64> {
    let attached = text.strip_prefix(b"Attaching to process ID ").and_then(leading_number);
    attached.or_else(|| text::number(text.strip_suffix(b":")?, 10))
}

/// The id and state in `Thread 12: (state = IN_JAVA)`, which `jstack -F` prints. Its states are the JVM's own, in
/// which every kind of waiting is `BLOCKED`.
pub fn forced_header(text: &[u8]) -> Option<(u64, &'static str)> {
    let (id, state) = text.strip_prefix(b"Thread ")?.strip_suffix(b")")?.split_once_str(": (state = ")?;
    let state = match state {
        _ if state.starts_with(b"IN_") => "RUNNABLE",
        _ if state.starts_with(b"BLOCKED") => "BLOCKED",
        _ => "NEW",
    };
    // Solaris writes `t@12`.
    Some((text::number(id.strip_prefix(b"t@").unwrap_or(id), 10)?, state))
}

/// Splits `name" #1 prio=5` at the quote that closes the name. Quotes in a name are not escaped.
pub fn split_header(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let ends_word = |&at: &usize| matches!(text[at + 1..], [] | [b' ', ..]);
    let end = attributes_start(text).or_else(|| text.rfind_byte(b'"').filter(ends_word))?;
    Some((&text[..end], &text[end + 1..]))
}

fn attributes_start(text: &[u8]) -> Option<usize> {
    const FIRST: &[&str] = &[" #", " daemon ", " prio=", " os_prio=", " tid=", " Id=", " - Thread t@"];
    memchr::memchr_iter(b'"', text).find(|&at| starts_with_any(&text[at + 1..], FIRST))
}

pub fn is_whole_header(text: &[u8]) -> bool {
    text.strip_prefix(b"\"").and_then(attributes_start).is_some()
}

/// Whether a line of a log names an exception, whose own frames follow.
pub fn opens_trace(text: &[u8]) -> bool {
    ["Exception", "Error", "Throwable"].iter().any(|kind| text.contains_str(kind))
}

pub fn ends_deadlocks(text: &[u8]) -> bool {
    let is_count = text.strip_prefix(b"Found ").is_some_and(|rest| text::is_digits(first_word(rest).0));
    is_count || text.starts_with(OPENING) || is_whole_header(text) || forced_header(text).is_some()
}

/// Reads `at Class.method(module/File.java:12)`, or jhsdb's `- Class.method(int) @bci=0`.
pub fn frame(text: &[u8]) -> Option<Frame<'_>> {
    let Some(rest) = text.strip_prefix(b"- ") else { return java_dump::frame(text.strip_prefix(b"at ")?) };
    let (method, details) = rest.split_once_str(" @bci=")?;
    let kind = match details.split_once_str("(") {
        Some((_, note)) if note.starts_with(b"Compiled") => FrameKind::Jit,
        Some((_, note)) if note.starts_with(b"Interpreted") => FrameKind::Interpreted,
        _ => FrameKind::Unknown,
    };
    Some(Frame { kind, ..Frame::named(method) })
}

/// Whether a line starts as a frame does. After a dash that takes a qualified name, which no note on a lock has.
pub fn opens_frame(text: &[u8]) -> bool {
    let (word, rest) = first_word(text);
    word == b"at" || word == b"-" && first_word(rest).0.contains(&b'.')
}

/// Whether a line is one that the JVM or its tools print between threads.
pub fn is_message(text: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPENINGS: &[&str] = &[
        "Threads class SMR", "_java_thread_list", "_to_delete_list", "0x", "}", "JNI global ref", "Found ",
        "Picked up ", "Attaching to ", "Debugger attached", "Server compiler", "JVM version", "Deadlock Detection",
        "No deadlocks", "Client compiler",
    ];
    // The time of the dump, or jcmd's `PID:`.
    let is_stamp = text.iter().all(|byte| b"0123456789-: ".contains(byte)) && text.contains(&b':');
    is_stamp || text.starts_with(OPENING) || starts_with_any(text, OPENINGS)
}

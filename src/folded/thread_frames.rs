//! The root frames in which py-spy names a sample's process and thread, under `-s` and `-t`.

use bstr::ByteSlice;

use crate::model::Thread;
use crate::sys::text;

/// The thread of a stack that opens like `process 7:"sh";process 9:"python app.py";thread (12): worker`. Each
/// process is the parent of the next.
pub fn thread_of_stack<'a>(mut names: impl Iterator<Item = &'a [u8]>) -> Option<Thread<'a>> {
    let mut pid = None;
    while let Some(name) = names.next() {
        if let Some((tid, name)) = thread_frame(name) {
            return Some(Thread { name: Some(name), pid, tid });
        }
        let Some((id, command)) = process_frame(name) else { break };
        pid = Some(id);
        // A `;` in the command has split it into several frames.
        if !command.ends_with(b"\"") {
            names.find(|rest| rest.ends_with(b"\""));
        }
    }
    pid.map(|pid| Thread { pid: Some(pid), ..Thread::default() })
}

/// The pid, and all after the quote that opens the command.
fn process_frame(name: &[u8]) -> Option<(i64, &[u8])> {
    let (pid, command) = name.strip_prefix(b"process ")?.split_once_str(":\"")?;
    Some((text::decimal(pid)?, command))
}

/// The tid and the name. Where py-spy knows only Python's own id of a thread, it prints that in hexadecimal. A
/// thread without a name goes by the whole frame.
fn thread_frame(frame: &[u8]) -> Option<(Option<i64>, &[u8])> {
    let (id, rest) = frame.strip_prefix(b"thread (")?.split_once_str(")")?;
    let name = if rest.is_empty() { frame } else { rest.strip_prefix(b": ")? };
    let is_id = text::is_digits(id) || id.strip_prefix(b"0x").is_some_and(text::is_hex);
    is_id.then(|| (text::decimal(id), name))
}

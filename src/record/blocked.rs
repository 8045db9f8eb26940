//! Takes the stack of a blocked thread without stopping it, so that its system call goes on undisturbed.

use std::fs::File;
use std::io;

use bstr::ByteSlice;

use super::observation::{ARCHITECTURE, Capture};
use super::procfs::{self, ProcStat};
use crate::import::perf::data::file::record::Task;
use crate::symbols::unwind::Architecture;
use crate::sys::text;

/// What a thread is doing at this instant.
pub enum Whereabouts {
    /// On a CPU, or waiting for one.
    Runnable,
    /// The place is `None` if we may not see it.
    Blocked(Option<StoppedAt>),
    Gone,
}

/// All of its registers that the kernel tells of a blocked thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StoppedAt {
    pub stack_pointer: u64,
    pub program_counter: u64,
}

/// A thread's file `syscall`. Reading it takes the right to trace the thread.
pub struct CallFile {
    task: Task,
    file: Option<File>,
}

impl CallFile {
    pub fn open(task: Task) -> Self {
        Self { task, file: procfs::open_to_keep(&format!("/proc/{}/task/{}/syscall", task.pid, task.tid)) }
    }

    /// Whether we may see where the thread is, and so also read its memory.
    pub fn is_readable(&self) -> bool {
        self.read(&mut [0; 8]).is_ok()
    }

    fn read<'a>(&self, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        procfs::reread(self.file.as_ref().ok_or(io::ErrorKind::PermissionDenied)?, buffer)
    }

    pub fn whereabouts(&self) -> Whereabouts {
        // It reads `running`, or else a call's number and arguments, the stack pointer and the program counter.
        let mut buffer = [0; 256];
        let Ok(line) = self.read(&mut buffer) else {
            return match ProcStat::of_thread(self.task) {
                Some(ProcStat { state: b'R', .. }) => Whereabouts::Runnable,
                Some(_) => Whereabouts::Blocked(None),
                None => Whereabouts::Gone,
            };
        };
        let mut numbers = line.trim_ascii_end().rsplit_str(" 0x").map(|digits| text::number(digits, 16));
        match (numbers.next().flatten(), numbers.next().flatten()) {
            (Some(0), Some(0)) if ProcStat::of_thread(self.task).is_none() => Whereabouts::Gone,
            (Some(0), Some(_)) => Whereabouts::Blocked(None),
            (Some(program_counter), Some(stack_pointer)) => {
                Whereabouts::Blocked(Some(StoppedAt { stack_pointer, program_counter }))
            }
            _ => Whereabouts::Runnable,
        }
    }
}

impl StoppedAt {
    /// The copy is of use only if the thread turns out not to have run meanwhile.
    pub fn capture(self, tid: i32, copy_limit: usize) -> Capture {
        let copy = procfs::read_memory(tid, self.stack_pointer, copy_limit);
        let is_x86 = ARCHITECTURE == Some(Architecture::X86_64);
        // The vdso, through which 32-bit code makes its calls, lies just under 4 GiB.
        let is_32_bit = is_x86 && (0xf000_0000..1 << 32).contains(&self.program_counter);
        let mut capture = Capture { copy, copy_limit, is_32_bit, ..Capture::default() };
        // In perf's numbering, the program counter follows the stack pointer.
        let number = if is_x86 { 7 } else { 31 };
        capture.add_register(number, self.stack_pointer);
        capture.add_register(number + 1, self.program_counter);
        capture
    }
}

//! A process that exists, so that perf can attach to it, but has not begun to run its program.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread::{self, JoinHandle};

use crate::error::{Error, Result};
use crate::record::target::Target;
use crate::sys::spawn;

/// If this is dropped, the process ends without having run the program.
pub struct Held {
    pub pid: u32,
    socket: UnixStream,
    /// `spawn` returns only once the program runs, so it has a thread of its own.
    spawning: JoinHandle<Result<Target>>,
}

impl Held {
    pub fn new(mut command: Command) -> Result<Self> {
        let mut socket = spawn::hold_before_exec(&mut command)?;
        let spawning = thread::Builder::new().spawn(move || Target::spawn(&mut command))?;
        let mut pid = [0; 4];
        match socket.read_exact(&mut pid) {
            Ok(()) => Ok(Self { pid: u32::from_ne_bytes(pid), socket, spawning }),
            // No process could be made, and the thread knows why.
            Err(error) => Err(join(spawning).err().unwrap_or(Error::from(error))),
        }
    }

    /// Lets the program run.
    pub fn release(mut self) -> Result<Target> {
        self.socket.write_all(&[1])?;
        join(self.spawning)
    }
}

fn join(spawning: JoinHandle<Result<Target>>) -> Result<Target> {
    spawning.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

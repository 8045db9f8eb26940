//! Node writes a profile for each of its threads, and tells which only in the file's name.

use std::path::Path;

use crate::io::Input;
use crate::model::{SampleSink, Thread, ThreadId};
use crate::sys::text;

pub struct NodeThread {
    pid: i64,
    /// Node's own `threadId`: 0 for the main thread, and counted from 1 for workers.
    id: i64,
}

impl NodeThread {
    /// Reads a name such as `CPU.20260102.104651.27526.1.003.cpuprofile`: the date, the time, the process, the
    /// thread and a serial number.
    pub fn of(input: &Input) -> Option<Self> {
        let name = Path::new(input.name()).file_name()?.to_str()?;
        let parts = name.strip_prefix("CPU.").or(name.strip_prefix("Heap."))?.split('.');
        let numbers: Vec<i64> = parts.map_while(|part| text::decimal(part.as_bytes())).collect();
        let [_date, _time, pid, id, _serial] = numbers[..] else { return None };
        Some(Self { pid, id })
    }

    pub fn declare(self, sink: &mut dyn SampleSink) -> ThreadId {
        let name = if self.id == 0 { "main".to_owned() } else { format!("worker {}", self.id) };
        sink.thread(Thread { name: Some(name.as_bytes()), pid: Some(self.pid), tid: Some(self.id) })
    }
}

//! What /proc says about a process and its threads. Each function gives nothing for one that has gone.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::FileExt;

use bstr::ByteSlice;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::import::perf::data::file::record::Task;
use crate::import::perf::data::machine::Mmap;
use crate::io::lines;
use crate::model::Nanoseconds;
use crate::sys::hash::HashSet;
use crate::sys::linux::process;
use crate::sys::text;

/// The file `stat` of a thread or of a process.
pub struct ProcStat {
    pub id: i32,
    pub name: Vec<u8>,
    /// `R` for running, `T` for stopped by a signal, `Z` for ended, and so on.
    pub state: u8,
    pub parent: i32,
    pub process_group: i32,
    /// Of a process: whether it still runs the program that it was forked from.
    pub is_fork: bool,
    /// Whether its process group is the one that its terminal gives input to.
    pub is_in_foreground: bool,
    /// In its own code, and in the kernel.
    pub cpu: [Nanoseconds; 2],
    /// The same, for the children that its process has waited for.
    pub cpu_of_children: [Nanoseconds; 2],
    /// Since the machine's start.
    pub started: Nanoseconds,
}

impl ProcStat {
    pub fn of_process(pid: i32) -> Option<Self> {
        Self::read(pid, &format!("/proc/{pid}/stat"))
    }

    /// `None` also if the thread has ended, and waits to be reaped.
    pub fn of_thread(Task { pid, tid }: Task) -> Option<Self> {
        Self::read(tid, &format!("/proc/{pid}/task/{tid}/stat"))
            .filter(|stat| !matches!(stat.state, b'Z' | b'X'))
    }

    fn read(id: i32, path: &str) -> Option<Self> {
        /// `PF_FORKNOEXEC`.
        const FORKED_WITHOUT_EXEC: u64 = 0x40;
        // The file reads `ID (NAME) STATE ...`, and the manual numbers its fields from 1.
        let stat = read(path)?;
        let (name, rest) = stat.split_once_str("(")?.1.rsplit_once_str(")")?;
        let fields = Vec::from_iter(rest.fields_with(|c| c == ' '));
        let field = |number: usize| fields.get(number - 3).copied();
        let tick = 1_000_000_000 / rustix::param::clock_ticks_per_second();
        let time = |number| Some(tick * text::number(field(number)?, 10)?);
        Some(Self {
            id,
            name: name.to_vec(),
            state: field(3)?[0],
            parent: parse_id(field(4)?).unwrap_or(0),
            process_group: parse_id(field(5)?).unwrap_or(0),
            is_fork: text::number(field(9)?, 10)? & FORKED_WITHOUT_EXEC != 0,
            is_in_foreground: field(5) == field(8),
            cpu: [time(14)?, time(15)?],
            cpu_of_children: [time(16)?, time(17)?],
            started: time(22)?,
        })
    }
}

/// A whole file. Those of /proc do not tell their size, and `fs::read` would begin with tiny reads.
pub fn read(path: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// The present content of a small file that is kept open.
pub fn reread<'a>(file: &File, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let len = file.read_at(buffer, 0)?;
    Ok(&buffer[..len])
}

/// Opens a file that will stay open for long.
pub fn open_to_keep(path: &str) -> Option<File> {
    File::open(path).ok().inspect(make_room_after)
}

/// Raises our limit on open files if `newest` comes near it, as with hundreds of threads on many CPUs. It is
/// otherwise left alone, since programs that we start later inherit it.
pub fn make_room_after(newest: &impl AsFd) {
    let number = newest.as_fd().as_raw_fd() as u64;
    if number < 128 {
        return;
    }
    let limit = getrlimit(Resource::Nofile);
    if limit.current != limit.maximum && limit.current.is_some_and(|current| number > current / 2) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    }
}

pub fn parse_id(digits: &[u8]) -> Option<i32> {
    text::number(digits, 10)?.try_into().ok()
}

/// The ids in a folder of /proc.
fn ids_in(folder: &str) -> impl Iterator<Item = i32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| parse_id(entry.file_name().as_encoded_bytes()))
}

pub fn all_processes() -> impl Iterator<Item = i32> {
    ids_in("/proc")
}

/// The threads of a process, oldest first.
pub fn tasks(pid: i32) -> impl Iterator<Item = Task> {
    ids_in(&format!("/proc/{pid}/task")).map(move |tid| Task { pid, tid })
}

/// The live threads of a process, oldest first. The main thread may have ended while others run on.
pub fn threads(pid: i32) -> impl Iterator<Item = ProcStat> {
    tasks(pid).filter_map(ProcStat::of_thread)
}

pub fn is_alive(pid: i32) -> bool {
    // The threads are listed twice: during one listing, the last thread may start another and then end.
    (0..2).any(|_| threads(pid).next().is_some())
}

/// The threads of these processes and of all their descendants, parents first.
pub fn tasks_below(roots: &[i32]) -> Vec<Task> {
    let mut pids = roots.to_vec();
    let mut seen = HashSet::default();
    let mut found = Vec::new();
    while let Some(pid) = pids.pop() {
        for task in tasks(pid).filter(|task| seen.insert(task.tid)) {
            let children = read(&format!("/proc/{pid}/task/{}/children", task.tid)).unwrap_or_default();
            pids.extend(children.split(|&byte| byte == b' ').filter_map(parse_id));
            found.push(task);
        }
    }
    // We may have been started by one of them.
    found.retain(|task| task.pid != std::process::id() as i32);
    found
}

/// The file `status` of a thread or of a process.
pub struct ProcStatus(Vec<u8>);

impl ProcStatus {
    pub fn of(id: i32) -> Option<Self> {
        read(&format!("/proc/{id}/status")).map(Self)
    }

    fn field(&self, name: &str) -> Option<&[u8]> {
        lines(&self.0)
            .find_map(|line| Some(line.strip_prefix(name.as_bytes())?.strip_prefix(b":")?.trim_ascii()))
    }

    /// The last id in a field, which in `NSpid` is that of the innermost namespace.
    pub fn id(&self, name: &str) -> Option<i32> {
        parse_id(self.field(name)?.rsplit_str("\t").next()?)
    }

    /// Whether a field that is a set of signals has this one.
    pub fn has_signal(&self, name: &str, signal: i32) -> bool {
        let set = self.field(name).and_then(|set| text::number(set, 16));
        set.is_some_and(|set| set >> (signal - 1) & 1 == 1)
    }
}

/// The soft limit on file locks, in which the descendants of a command carry its mark.
pub fn mark(pid: i32) -> Option<u64> {
    let limits = read(&format!("/proc/{pid}/limits"))?;
    let values = lines(&limits).find_map(|line| line.strip_prefix(b"Max file locks"))?;
    text::number(values.fields_with(|c| c == ' ').next()?, 10)
}

/// A whole number under /proc/sys/kernel.
pub fn kernel_setting(name: &str) -> Option<i32> {
    read(&format!("/proc/sys/kernel/{name}"))?.trim_ascii().to_str().ok()?.parse().ok()
}

/// The arguments of a process, joined by blanks. There are none for a moment after an exec.
pub fn command_line(id: i32) -> Option<Vec<u8>> {
    /// Each sample may be written with it.
    const MAX_LEN: u64 = 16 << 10;
    let mut words = Vec::with_capacity(1024);
    File::open(format!("/proc/{id}/cmdline")).ok()?.take(MAX_LEN).read_to_end(&mut words).ok()?;
    Some(words.replace("\0", " ").trim_ascii_end().to_vec()).filter(|line| !line.is_empty())
}

/// The mapping in a line of the file `maps`: `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
pub fn parse_mapping(task: Task, line: &[u8]) -> Option<Mmap<'_>> {
    let mut fields = line.splitn_str(6, " ");
    let (start, end) = fields.next()?.split_once_str("-")?;
    let start = text::number(start, 16)?;
    let is_executable = fields.next()?.get(2) == Some(&b'x');
    let offset = text::number(fields.next()?, 16)?;
    let inode = text::number(fields.nth(1)?, 10).filter(|&inode| inode != 0);
    let path = Some(fields.next().unwrap_or_default().trim_ascii_start()).filter(|path| !path.is_empty());
    Some(Mmap {
        task,
        start,
        len: text::number(end, 16)?.checked_sub(start)?,
        offset,
        inode,
        build_id: None,
        is_executable,
        has_huge_pages: false,
        path: path.unwrap_or(b"//anon"),
    })
}

/// Up to `len` bytes of a thread's memory: fewer if its mappings end sooner.
pub fn read_memory(tid: i32, address: u64, len: usize) -> Vec<u8> {
    let through_file = || {
        let mut bytes = vec![0; len];
        let read = File::open(format!("/proc/{tid}/mem"))?.read_at(&mut bytes, address)?;
        bytes.truncate(read);
        io::Result::Ok(bytes)
    };
    match process::read_memory(tid, address, len) {
        // Some sandboxes filter that call out.
        Err(error)
            if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported) =>
        {
            through_file().unwrap_or_default()
        }
        read => read.unwrap_or_default(),
    }
}

//! Gets hold of what a process runs while it lives: its binaries, and the place of its JIT map.
//!
//! A path says little. It is relative to the process's own root, and by the time that it is needed it may lead to
//! another file or to none. So each binary is opened as soon as its mapping is seen, and only if it proves to be
//! the mapped one.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags};
use rustix::time::{ClockId, clock_gettime};

use super::observation::{MappedCode, Observed, now};
use super::procfs::{self, ProcStat, ProcStatus};
use super::runtimes::{self, Leftovers};
use crate::import::perf::data::file::record::Task;
use crate::import::perf::data::machine::Mmap;
use crate::model::Nanoseconds;
use crate::symbols::{Access, LibraryKind, LiveMap, OpenFile, OpenFolder};
use crate::sys::hash::HashMap;

/// The most by which the clocks of files and of processes lag.
const CLOCK_SLACK: Duration = Duration::from_millis(50);

/// An open file outlives its removal, but not a `cp` onto it. So one that is this fresh is taken for work in
/// progress, and is copied at its first sample, within these sizes for one file and for all.
const FRESH: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_COPY: u64 = 64 << 20;
const MAX_ALL_COPIES: u64 = 512 << 20;

type PathAndInode = (Vec<u8>, Option<u64>);

#[derive(Clone)]
enum MappedFile {
    Elf(Arc<OpenFile>),
    OtherKind,
}

pub struct ProcessFiles {
    binaries: HashMap<PathAndInode, MappedFile>,
    /// By device and inode.
    folders: HashMap<(u64, u64), Arc<OpenFolder>>,
    /// By the ids of live processes.
    maps: HashMap<i32, Arc<LiveMap>>,
    /// The root of the last process that had another than ours.
    other_root: Option<Arc<OpenFolder>>,
    /// By process id. `None` if the maps that appear are not ours to remove.
    leftovers: Option<HashMap<i32, Leftovers>>,
    start: SystemTime,
    room_for_copies: u64,
}

impl ProcessFiles {
    /// With `removes_maps`, dropping this removes what runtimes have written for us.
    pub fn new(removes_maps: bool) -> Self {
        let (binaries, folders, maps) = Default::default();
        let leftovers = removes_maps.then(HashMap::default);
        Self {
            binaries,
            folders,
            maps,
            other_root: None,
            leftovers,
            start: SystemTime::now(),
            room_for_copies: MAX_ALL_COPIES,
        }
    }

    /// The observation of code that was mapped at `time`, or was still mapped then.
    pub fn observe(&mut self, mmap: &Mmap, time: Nanoseconds) -> Observed {
        let (mut library, mut bias) = mmap.library();
        if let LibraryKind::File { .. } = library.kind {
            match self.binary(mmap, time) {
                Some(MappedFile::Elf(file)) => library.access = Access::Open(file),
                None if !mmap.path.starts_with(b"/memfd:") => library.access = Access::Lost,
                // A runtime has its own kind of file, and its map is the only source of names.
                _ => (library, bias) = (mmap.jit_map(), 0),
            }
        }
        if library.kind == LibraryKind::Jit {
            library.access = self.live_map(mmap.task).map_or(Access::Lost, Access::LiveMap);
        }
        let code = MappedCode { start: mmap.start, len: mmap.len, bias, library };
        Observed::Mapped(Box::new(code))
    }

    /// Sees to it that a process leaves no map behind, although we may never see the code that it compiles.
    pub fn expect_map(&mut self, task: Task) {
        if self.leftovers.is_some() {
            self.locate_map(task);
        }
    }

    /// Says that a process is new or runs a new program, so that nothing of an earlier one with its id holds.
    pub fn forget(&mut self, pid: i32) {
        self.maps.remove(&pid);
    }

    /// `None` for a file that cannot be had.
    fn binary(&mut self, mmap: &Mmap, time: Nanoseconds) -> Option<MappedFile> {
        let key = (mmap.path.strip_suffix(b" (deleted)").unwrap_or(mmap.path).to_vec(), mmap.inode);
        match self.binaries.get(&key) {
            Some(MappedFile::Elf(file)) if !file.is_unchanged() => {}
            Some(known) => return Some(known.clone()),
            None => {}
        }
        let tid = mmap.task.tid;
        let root = self.root_of(tid);
        let path = Path::new(std::ffi::OsStr::from_bytes(&mmap.path[1..]));
        let by_mapping = format!("/proc/{tid}/map_files/{:x}-{:x}", mmap.start, mmap.start + mmap.len);
        // The first needs privilege. The last two are for a process that has gone already.
        let mut ways = vec![by_mapping.into(), Path::new(&format!("/proc/{tid}/root")).join(path)];
        ways.extend([format!("/proc/{tid}/exe").into(), Path::new("/").join(path)]);
        ways.extend(self.other_root.iter().map(|root| root.path.join(path)));
        let file = ways.iter().find_map(|way| open_if_mapped(way, mmap.inode, time))?;
        let mut magic = [0; 4];
        let is_elf = file.read_exact_at(&mut magic, 0).is_ok() && magic == *b"\x7fELF";
        let opened =
            if is_elf { MappedFile::Elf(Arc::new(self.keep(file, root)?)) } else { MappedFile::OtherKind };
        self.binaries.insert(key, opened.clone());
        Some(opened)
    }

    fn keep(&mut self, file: File, root: Option<Arc<OpenFolder>>) -> Option<OpenFile> {
        let facts = file.metadata().ok()?;
        let is_fresh = facts.modified().ok()?.elapsed().map_or(true, |age| age < FRESH);
        let is_copied = is_fresh && facts.len() <= MAX_COPY.min(self.room_for_copies);
        self.room_for_copies -= if is_copied { facts.len() } else { 0 };
        OpenFile::new(file, root, is_copied)
    }

    /// The root of a process, unless it is ours.
    fn root_of(&mut self, tid: i32) -> Option<Arc<OpenFolder>> {
        let path = format!("/proc/{tid}/root");
        let root = (identity(&path)? != identity("/")?).then(|| self.folder(&path))??;
        Some(self.other_root.insert(root).clone())
    }

    fn folder(&mut self, path: &str) -> Option<Arc<OpenFolder>> {
        let key = identity(path)?;
        if let Some(known) = self.folders.get(&key) {
            return Some(known.clone());
        }
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let handle = rustix::fs::open(path, flags, Mode::empty()).ok().inspect(procfs::make_room_after)?;
        Some(self.folders.entry(key).or_insert(Arc::new(OpenFolder::new(handle.into()))).clone())
    }

    fn live_map(&mut self, task: Task) -> Option<Arc<LiveMap>> {
        self.note_working_folder(task);
        if let Some(known) = self.maps.get(&task.pid) {
            return Some(known.clone());
        }
        let map = self.locate_map(task)?;
        self.maps.insert(task.pid, map.clone());
        Some(map)
    }

    /// Where a process would write its map, which is from now on among its leftovers.
    fn locate_map(&mut self, Task { pid, tid }: Task) -> Option<Arc<LiveMap>> {
        let map = Arc::new(LiveMap {
            folder: self.folder(&format!("/proc/{tid}/root/tmp")).or_else(|| self.folder("/tmp"))?,
            pid: ProcStatus::of(pid).and_then(|status| status.id("NSpid")).unwrap_or(pid),
            not_before: start_of(pid).unwrap_or(self.start) - CLOCK_SLACK,
        });
        if let Some(leftovers) = self.leftovers_of(pid) {
            leftovers.maps.push(map.clone());
            leftovers.were_asked_for |=
                procfs::command_line(tid).is_some_and(|line| runtimes::asks_for_map(&line));
        }
        Some(map)
    }

    fn note_working_folder(&mut self, Task { pid, tid }: Task) {
        if self.leftovers.is_some()
            && let Some(folder) = self.folder(&format!("/proc/{tid}/cwd"))
            && let Some(Leftovers { folders, .. }) = self.leftovers_of(pid)
            && !folders.iter().any(|known| Arc::ptr_eq(known, &folder))
        {
            folders.push(folder);
        }
    }

    fn leftovers_of(&mut self, pid: i32) -> Option<&mut Leftovers> {
        Some(self.leftovers.as_mut()?.entry(pid).or_default())
    }
}

impl Drop for ProcessFiles {
    fn drop(&mut self) {
        self.leftovers.iter().flat_map(|by_process| by_process.values()).for_each(Leftovers::remove);
    }
}

fn identity(path: &str) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|folder| (folder.dev(), folder.ino()))
}

/// Opens a file if it has this inode, and has not been written since `mapped`. Devices are not compared, since
/// overlayfs and btrfs give one file several.
fn open_if_mapped(path: &Path, inode: Option<u64>, mapped: Nanoseconds) -> Option<File> {
    let is_mapped = |file: &fs::Metadata| {
        let age = file.modified().ok().and_then(|time| time.elapsed().ok());
        let is_newer = age.is_some_and(|age| age < Duration::from_nanos(now().saturating_sub(mapped)));
        file.is_file() && Some(file.ino()) == inode && !is_newer
    };
    // Opening a device or a FIFO can block, so the path is looked at first.
    fs::metadata(path).ok().filter(is_mapped)?;
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    procfs::make_room_after(&file);
    file.metadata().is_ok_and(|opened| is_mapped(&opened)).then_some(file)
}

fn start_of(pid: i32) -> Option<SystemTime> {
    let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
    SystemTime::now()
        .checked_sub(uptime.saturating_sub(Duration::from_nanos(ProcStat::of_process(pid)?.started)))
}

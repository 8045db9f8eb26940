//! Writes small perf.data recordings, record by record.

pub const KERNEL: u64 = -128i64 as u64;
pub const USER: u64 = -512i64 as u64;
pub const DEFERRED: u64 = -640i64 as u64;

const IN_KERNEL: u16 = 1;
const IN_USER: u16 = 2;

/// Identifier, instruction pointer, thread, time, call chain, processor and period.
const SAMPLE_TYPE: u64 = 1 << 16 | 0b1_1010_0111;
pub const READ: u64 = 1 << 4;
pub const CALLCHAIN: u64 = 1 << 5;
pub const RAW: u64 = 1 << 10;
pub const BRANCH_STACK: u64 = 1 << 11;
pub const REGS_USER: u64 = 1 << 12;
pub const STACK_USER: u64 = 1 << 13;

/// Flags of an event.
pub const INHERIT: u64 = 1 << 1;
const SAMPLE_ID_ALL: u64 = 1 << 18;

/// Where samples have branches, they are the call stack, as under `--call-graph lbr`.
const BRANCH_CALL_STACK: u64 = 1 << 11;

pub fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn padded(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut bytes = text.as_ref().to_vec();
    bytes.resize(bytes.len() / 8 * 8 + 8, 0);
    bytes
}

fn pair(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub fn framed(kind: u32, misc: u16, body: &[u8]) -> Vec<u8> {
    let size = u16::try_from(body.len() + 8).unwrap();
    [&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat()
}

/// Each record is stamped one nanosecond after the last, and belongs to the current thread and event.
pub struct Recording {
    pub records: Vec<u8>,
    pub sample_type: u64,
    pub flags: u64,
    /// The user registers that samples have, one bit for each.
    pub registers: u64,
    pub is_32_bit: bool,
    /// perf's number for the kind of every event; 1 is software and 2 a tracepoint.
    pub kind: u32,
    events: Vec<String>,
    event: u64,
    pid: u32,
    tid: u32,
    time: u64,
}

impl Recording {
    pub fn new(events: &[&str]) -> Self {
        let events = events.iter().map(|&name| name.to_owned()).collect();
        Self {
            records: Vec::new(),
            sample_type: SAMPLE_TYPE,
            flags: SAMPLE_ID_ALL,
            registers: 0,
            is_32_bit: false,
            kind: 1,
            events,
            event: 1,
            pid: 10,
            tid: 10,
            time: 1000,
        }
    }

    pub fn thread(&mut self, pid: u32, tid: u32) -> &mut Self {
        self.pid = pid;
        self.tid = tid;
        self
    }

    /// Counted from 1, which is also its id.
    pub fn event(&mut self, event: u64) -> &mut Self {
        self.event = event;
        self
    }

    pub fn at(&mut self, time: u64) -> &mut Self {
        self.time = time - 1;
        self
    }

    pub fn raw(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        self.records.extend(framed(kind, misc, body));
        self
    }

    fn task(&self) -> u64 {
        pair(self.pid, self.tid)
    }

    /// A record of the kernel's, other than a sample.
    pub fn stamped(&mut self, kind: u32, misc: u16, fields: &[u64], tail: &[u8]) -> &mut Self {
        self.time += 1;
        let stamp = words(&[self.task(), self.time, 0, self.event]);
        self.raw(kind, misc, &[&words(fields), tail, &stamp].concat())
    }

    pub fn comm(&mut self, name: impl AsRef<[u8]>) -> &mut Self {
        self.stamped(3, IN_USER, &[self.task()], &padded(name))
    }

    /// Starts a thread or a process, which becomes the current one.
    pub fn fork(&mut self, pid: u32, tid: u32) -> &mut Self {
        self.stamped(7, IN_USER, &[pair(pid, self.pid), pair(tid, self.tid), 0], b"").thread(pid, tid)
    }

    pub fn exit(&mut self) -> &mut Self {
        self.stamped(4, IN_USER, &[pair(self.pid, 1), pair(self.tid, 1), 0], b"")
    }

    pub fn map(&mut self, start: u64, len: u64, path: &str) -> &mut Self {
        self.map_inode(start, len, path, 0)
    }

    pub fn map_inode(&mut self, start: u64, len: u64, path: &str, inode: u64) -> &mut Self {
        self.stamped(10, IN_USER, &[self.task(), start, len, 0, 0, inode, 0, pair(5, 2)], &padded(path))
    }

    /// A mapping that carries a build id of `id_len` bytes, all 0xab.
    pub fn map_build(&mut self, start: u64, len: u64, path: &str, id_len: u8) -> &mut Self {
        let tail = [&[id_len, 0, 0, 0][..], &[0xab; 20], &words(&[pair(5, 2)]), &padded(path)].concat();
        self.stamped(10, IN_USER | 1 << 14, &[self.task(), start, len, 0], &tail)
    }

    pub fn map_in_kernel(&mut self, start: u64, len: u64, name: &str) -> &mut Self {
        self.stamped(1, IN_KERNEL, &[u64::MAX, start, len, start], &padded(name))
    }

    pub fn kernel_symbol(&mut self, start: u64, len: u32, name: &str) -> &mut Self {
        self.stamped(17, IN_KERNEL, &[start, pair(len, 1)], &padded(name))
    }

    pub fn lost(&mut self, count: u64) -> &mut Self {
        self.stamped(2, 0, &[self.event, count], b"")
    }

    pub fn round(&mut self) -> &mut Self {
        self.raw(68, 0, b"")
    }

    /// A sample with a call chain, leaf first.
    pub fn sample(&mut self, period: u64, chain: &[u64]) -> &mut Self {
        self.sample_with(0, period, &[&[chain.len() as u64], chain].concat())
    }

    /// A sample with any words after its period.
    pub fn sample_with(&mut self, ip: u64, period: u64, rest: &[u64]) -> &mut Self {
        self.time += 1;
        self.raw(9, IN_USER, &words(&[&[self.event, ip, self.task(), self.time, 3, period], rest].concat()))
    }

    /// A sample of `--call-graph dwarf`. `known` gives registers by perf's numbers; the others are 0.
    pub fn sample_with_stack(&mut self, chain: &[u64], known: &[(u32, u64)], stack: &[u64]) -> &mut Self {
        let value = |number| known.iter().find(|(own, _)| *own == number).map_or(0, |(_, value)| *value);
        let values: Vec<u64> =
            (0..64).filter(|number| self.registers >> number & 1 == 1).map(value).collect();
        let abi = if self.is_32_bit { 1 } else { 2 };
        let len = 8 * stack.len() as u64;
        self.sample_with(
            0,
            1,
            &[&[chain.len() as u64], chain, &[abi], &values, &[len], stack, &[len]].concat(),
        )
    }

    /// Names the processor, ahead of all other records.
    pub fn architecture(&mut self, name: &str) -> &mut Self {
        let name = padded(name);
        let feature = [&words(&[6])[..], &(name.len() as u32).to_le_bytes(), &name].concat();
        self.records.splice(..0, framed(80, 0, &feature));
        self
    }

    fn attr(&self) -> Vec<u8> {
        // Counters are read as a group, with their ids.
        let mut attr = words(&[pair(self.kind, 128), 0, 1, self.sample_type, 0b1100, self.flags]);
        attr.extend(words(&[0, 0, 0, BRANCH_CALL_STACK, self.registers]));
        attr.resize(128, 0);
        attr
    }

    /// As `perf record -o -` writes it.
    pub fn pipe(&self) -> Vec<u8> {
        let mut bytes = [&b"PERFILE2"[..], &words(&[16])].concat();
        for (id, name) in (1..).zip(&self.events) {
            bytes.extend(framed(64, 0, &[self.attr(), words(&[id])].concat()));
            bytes.extend(framed(78, 0, &[words(&[2, id]), padded(name)].concat()));
        }
        bytes.extend(&self.records);
        bytes
    }

    /// Packs the records so far as `perf record -z` does: one endless zstd frame, cut anywhere.
    pub fn compress(&mut self, piece: usize) -> &mut Self {
        let mut frame = vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0x38];
        for block in std::mem::take(&mut self.records).chunks(1000) {
            frame.extend(&(block.len() as u32 * 8).to_le_bytes()[..3]);
            frame.extend(block);
        }
        frame.chunks(piece).fold(self, |recording, piece| recording.raw(81, 0, piece))
    }
}

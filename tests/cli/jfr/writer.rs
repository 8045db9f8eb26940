//! Writes small JFR chunks.

/// Types by name, each with its fields as `name:type`. `*` marks a key in a pool, and `[]` an array.
const TYPES: &[(&str, &str)] = &[
    ("long", ""),
    ("boolean", ""),
    ("double", ""),
    ("java.lang.String", ""),
    ("jdk.types.Symbol", "string:java.lang.String"),
    ("jdk.types.FrameType", "description:java.lang.String"),
    ("jdk.types.ThreadState", "name:java.lang.String"),
    ("java.lang.Class", "load:double name:*jdk.types.Symbol"),
    (
        "java.lang.Thread",
        "osName:java.lang.String osThreadId:long javaName:java.lang.String virtual:boolean group:*jdk.types.ThreadGroup",
    ),
    ("jdk.types.ThreadGroup", "name:java.lang.String"),
    ("jdk.types.OldObject", "type:*java.lang.Class"),
    ("jdk.types.Method", "type:*java.lang.Class name:*jdk.types.Symbol descriptor:*jdk.types.Symbol"),
    ("jdk.types.StackFrame", "method:*jdk.types.Method lineNumber:long type:*jdk.types.FrameType"),
    ("jdk.types.StackTrace", "truncated:boolean frames:[]jdk.types.StackFrame"),
    ("jdk.JVMInformation", "pid:long javaArguments:java.lang.String jvmArguments:java.lang.String"),
    ("jdk.ActiveSetting", "id:long name:java.lang.String value:java.lang.String"),
    ("jdk.ExecutionSample", "TIME sampledThread:*java.lang.Thread STACK state:*jdk.types.ThreadState"),
    ("jdk.CPUTimeSample", "TIME STACK samplingPeriod:long"),
    ("jdk.CPUTimeSamplesLost", "lostSamples:long"),
    ("profiler.WallClockSample", "TIME STACK state:*jdk.types.ThreadState samples:long timeSpan:long"),
    (
        "jdk.ObjectAllocationSample",
        "TIME STACK objectClass:*java.lang.Class weight:long eventThread:*java.lang.Thread",
    ),
    ("jdk.ThreadAllocationStatistics", "TIME allocated:long thread:*java.lang.Thread"),
    ("jdk.ThreadStart", "thread:*java.lang.Thread"),
    ("jdk.OldObjectSample", "TIME STACK object:*jdk.types.OldObject objectSize:long"),
    ("profiler.LiveObject", "TIME STACK allocationSize:long"),
    ("profiler.Malloc", "TIME STACK address:long size:long"),
    ("profiler.Free", "TIME address:long"),
    ("jdk.ObjectAllocationInNewTLAB", "TIME STACK allocationSize:long tlabSize:long"),
    ("jdk.ObjectAllocationOutsideTLAB", "TIME STACK allocationSize:long"),
    ("jdk.JavaMonitorEnter", "TIME duration:long STACK"),
    ("jdk.ThreadPark", "TIME duration:long STACK"),
];

/// The first chunk starts 1 s after 1970, and each lasts 50 ms. Its clock ticks twice a microsecond.
const TICKS_PER_SECOND: u64 = 2_000_000;
const LENGTH: u64 = 50_000_000;
const HEADER_LEN: usize = 68;

pub fn varints(numbers: &[u64]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &(mut number) in numbers {
        let start = bytes.len();
        while number >= 0x80 && bytes.len() - start < 8 {
            bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        bytes.push(number as u8);
    }
    bytes
}

pub fn utf8(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&varints(&[3, text.as_ref().len() as u64]), text.as_ref()].concat()
}

/// The size is padded to four bytes, as the JVM pads it.
fn record(record_type: u64, fields: &[u8]) -> Vec<u8> {
    let body = [&varints(&[record_type]), fields].concat();
    let size = body.len() + 4;
    [&[size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8], &body[..]]
        .concat()
}

#[derive(Default)]
pub struct Chunk {
    /// Added to the ids of types, which differ between versions.
    pub first_id: u64,
    /// How many chunks of the recording come before it.
    place: u64,
    /// A field that this version lacks. Events still have room for it, at their end.
    lacking: &'static str,
    events: Vec<u8>,
    pools: Vec<Vec<u8>>,
}

impl Chunk {
    pub fn id(&self, name: &str) -> u64 {
        self.first_id + 2 + TYPES.iter().position(|(known, _)| *known == name).unwrap() as u64
    }

    pub fn at(self, place: u64) -> Self {
        Self { place, ..self }
    }

    pub fn without(self, lacking: &'static str) -> Self {
        Self { lacking, ..self }
    }

    /// Adds settings such as `enabled=true`, of the sampler.
    pub fn settings(self, settings: &str) -> Self {
        settings.split(' ').filter_map(|setting| setting.split_once('=')).fold(
            self,
            |chunk, (name, value)| {
                let setting = [varints(&[chunk.id("jdk.ExecutionSample")]), utf8(name), utf8(value)].concat();
                chunk.raw_event("jdk.ActiveSetting", &setting)
            },
        )
    }

    pub fn event(self, name: &str, fields: &[u64]) -> Self {
        self.raw_event(name, &varints(fields))
    }

    pub fn raw_event(mut self, name: &str, fields: &[u8]) -> Self {
        self.events.extend(record(self.id(name), fields));
        self
    }

    /// Adds an entry to a pool, and returns its key.
    pub fn constant(&mut self, name: &str, value: &[u8]) -> u64 {
        let key = self.pools.len() as u64 + 1000;
        self.keyed(name, key, value);
        key
    }

    pub fn keyed(&mut self, name: &str, key: u64, value: &[u8]) {
        self.pools.push([&varints(&[self.id(name), 1, key]), value].concat());
    }

    pub fn class(&mut self, name: &str) -> u64 {
        let symbol = self.constant("jdk.types.Symbol", &utf8(name));
        self.constant("java.lang.Class", &[&[0xff; 8], &varints(&[symbol])[..]].concat())
    }

    /// Frames are leaf first, each `class method descriptor line type`.
    pub fn stack(mut self, key: u64, is_truncated: bool, frames: &[&str]) -> Self {
        let mut trace = vec![is_truncated.into(), frames.len() as u64];
        for frame in frames {
            let words: Vec<&str> = frame.splitn(5, ' ').collect();
            let class = self.class(words[0]);
            let [name, descriptor] = [1, 2].map(|word| self.constant("jdk.types.Symbol", &utf8(words[word])));
            trace.push(self.constant("jdk.types.Method", &varints(&[class, name, descriptor])));
            trace.push(words[3].parse::<i64>().unwrap().cast_unsigned());
            trace.push(self.constant("jdk.types.FrameType", &utf8(words[4])));
        }
        self.keyed("jdk.types.StackTrace", key, &varints(&trace));
        self
    }

    /// The pools come after the events that use them.
    pub fn bytes(&self) -> Vec<u8> {
        let checkpoint =
            record(1, &[varints(&[0, 0, 0, 0, self.pools.len() as u64]), self.pools.concat()].concat());
        let metadata = record(0, &self.metadata());
        let checkpoint_at = HEADER_LEN + self.events.len();
        let metadata_at = checkpoint_at + checkpoint.len();
        let places = [metadata_at + metadata.len(), checkpoint_at, metadata_at].map(|place| place as u64);
        let numbers = places
            .into_iter()
            .chain([1_000_000_000 + self.place * LENGTH, LENGTH, 0, TICKS_PER_SECOND])
            .flat_map(u64::to_be_bytes);
        let header: Vec<u8> =
            b"FLR\0\0\x02\0\x01".iter().copied().chain(numbers).chain([0, 0, 0, 1]).collect();
        [header, self.events.clone(), checkpoint, metadata].concat()
    }

    fn metadata(&self) -> Vec<u8> {
        let mut strings: Vec<String> = Vec::new();
        let mut tree = Vec::new();
        let mut element = |tag: &str, attributes: &[(&str, &str)], children: usize| {
            let mut index = |text: &str| {
                strings.push(text.to_owned());
                strings.len() as u64 - 1
            };
            tree.extend([index(tag), attributes.len() as u64]);
            tree.extend(attributes.iter().flat_map(|(key, value)| [index(key), index(value)]));
            tree.push(children as u64);
        };
        element("root", &[], TYPES.len());
        for (name, fields) in TYPES {
            let fields =
                fields.replace("TIME", "startTime:long").replace("STACK", "stackTrace:*jdk.types.StackTrace");
            let fields = fields.replace(self.lacking, "");
            element(
                "class",
                &[("name", name), ("id", &self.id(name).to_string())],
                fields.split_whitespace().count(),
            );
            for (field, of) in fields.split_whitespace().filter_map(|field| field.split_once(':')) {
                let class = self.id(of.trim_start_matches(['*', '[', ']'])).to_string();
                let is_pooled = of.starts_with('*').to_string();
                let dimension = if of.starts_with('[') { "1" } else { "0" };
                element(
                    "field",
                    &[
                        ("name", field),
                        ("class", &class),
                        ("constantPool", &is_pooled),
                        ("dimension", dimension),
                    ],
                    0,
                );
            }
        }
        [varints(&[0, 0, 0, strings.len() as u64]), strings.iter().flat_map(utf8).collect(), varints(&tree)]
            .concat()
    }
}

//! The JSON formats: perf's, V8's, speedscope's and our own.

mod columns;
mod cpuprofile;
mod documents;
mod forest;
mod lines;
mod perf;
mod reader;
mod shape;
mod signed;
mod speedscope;
mod strings;
mod tree;
mod window;

use documents::Import;
use shape::Shape;

use crate::error::{Error, Result};
use crate::folded::ANONYMOUS;
use crate::import::legacy::{FrameId, Sink};
use crate::import::{Format, Kind, Options};
use crate::io::Input;

pub const PERF: Format = Format {
    name: "perf-json",
    title: "perf JSON",
    kind: Kind::Text,
    // JSON whose head does not tell comes here too, so that the tools for perf alone look further.
    claims: |head| matches!(Shape::of_head(head), Some(Shape::Perf | Shape::Undecided)),
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(input, options.is_forced.then_some(Shape::Perf), options, sink)
        })
    },
    legacy: true,
    from_perf: true,
    provides: crate::model::Facts::EVENT,
    ..Format::TEXT
};
pub const CPUPROFILE: Format = Format {
    name: "cpuprofile",
    title: "a V8 CPU profile",
    kind: Kind::Text,
    claims: |head| Shape::of_head(head) == Some(Shape::CpuProfile),
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(input, Some(Shape::CpuProfile), options, sink)
        })
    },
    legacy: true,
    memory: crate::import::Memory::Whole,
    ..Format::TEXT
};
pub const SPEEDSCOPE: Format = Format {
    name: "speedscope",
    title: "a speedscope profile",
    kind: Kind::Text,
    claims: |head| Shape::of_head(head) == Some(Shape::Speedscope),
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(input, Some(Shape::Speedscope), options, sink)
        })
    },
    legacy: true,
    provides: crate::model::Facts::THREAD,
    ..Format::TEXT
};
pub const OWN: Format = Format {
    name: "json",
    title: "the JSON of stack-to-json",
    kind: Kind::Text,
    claims: |head| matches!(Shape::of_head(head), Some(Shape::Lines | Shape::Tree | Shape::Columns)),
    read: |input, options, sink| {
        crate::import::legacy::read(input, options, sink, |input, options, sink| {
            read(input, None, options, sink)
        })
    },
    legacy: true,
    memory: crate::import::Memory::Whole,
    ..Format::TEXT
};

fn read(mut input: Input, shape: Option<Shape>, options: &Options, sink: &mut Sink) -> Result<()> {
    let shape = shape.map_or_else(|| Shape::of(&mut input), Ok)?;
    if options.perf_only && shape != Shape::Perf {
        return Err(Error::new(format!(
            "this is {}, not perf output; fold it with stack-collapse",
            shape.title()
        )));
    }
    let import = &mut Import::new(&mut input, shape.title(), options, sink);
    match shape {
        Shape::Perf | Shape::Undecided => perf::read(import),
        Shape::Lines => lines::read(import),
        Shape::CpuProfile => import.each_whole(cpuprofile::read),
        Shape::Speedscope => import.each_whole(speedscope::read),
        Shape::Tree => import.each_whole(tree::read),
        Shape::Columns => import.each_whole(columns::read),
    }
}

/// The frame that we wrote as `name`. It stays as it is, unless an edit has made it unfit for a line.
fn own_frame(sink: &mut Sink, name: &[u8]) -> FrameId {
    let name = strings::own_name(name);
    if memchr::memchr2(b';', b'\n', &name).is_some() { sink.frame(&name) } else { sink.verbatim_frame(&name) }
}

/// The frame of a profiler's function, with its file and line, counted from 1, where `--lines` asks.
fn located_frame(sink: &mut Sink, options: &Options, function: &[u8], file: &[u8], line: i64) -> FrameId {
    let function = Some(function.trim_ascii()).filter(|name| !name.is_empty()).unwrap_or(ANONYMOUS);
    if !options.legacy.lines || file.is_empty() || line < 1 {
        return sink.frame(function);
    }
    let mut name = function.to_vec();
    crate::import::legacy::push_source(&mut name, file, line.unsigned_abs());
    sink.frame(&name)
}

//! `stack-merge`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteVec;

use super::flags::GENERAL;
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::analysis::merge::{self, Labelled};
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::{SummedColumns, Wanted};
use crate::error::{Error, Result};
use crate::folded::{self, Writer};
use crate::io::{Input, Output, Pace};
use crate::load::PartReader;
use crate::model::{Columns, OwnFormat, Run};

const FILES_FROM: Flag = Flag::new(
    "files-from",
    Value::File("LIST"),
    "Also read the files that LIST names, one on each line. With `-` the list is standard input.",
);
const LABEL: Flag = Flag::switch("label", "Put each file's name, as it was given, in as the root frame.");
const SIDE_BY_SIDE: Flag = Flag::switch(
    "side-by-side",
    "Make a column of each file instead of adding them up. It is named after the file without folder and \
     extension, or by the whole path where that would not be unique. A file of several columns keeps them all: a \
     measure with its count as NAME and NAME_samples, and others under their own names, after NAME_ if those clash.",
);

const WANTED: Wanted = Wanted { named_alone: true, ..Wanted::CARRIED };

pub const TOOL: Tool = Tool {
    spec: Spec {
        name: "merge",
        summary: "add profiles up, or put them side by side",
        usage: &["[OPTIONS] [FILE...]", "[OPTIONS] --files-from LIST"],
        ends_flags_at_operand: false,
        about: "
Adds up equal stacks over any number of files, reading one at a time, and prints them in the order
first seen. Sums are exact, so merging partial merges gives the same stacks and weights as one merge.

Every column of folded text is carried through, and columns that do not agree are an error.
`--sample-index` takes one column out and writes no header, so that other programs can read it.",
        memory: "Grows with the number of distinct stacks and names, not with the size of the input. With --label or \
                 --side-by-side, each file adds 12 bytes for each of its stacks.",
        groups: &[
            Group { title: "Options", flags: &[FILES_FROM, LABEL, SIDE_BY_SIDE] },
            SELECTION,
            NAMING,
            INPUT,
            GENERAL,
        ],
        examples: &[
            (
                "Add up a day of profiles",
                "find day -name '*.folded' | stack-merge --files-from - -o day.folded",
            ),
            ("Draw one tower for each host", "stack-merge --label web1 web2 | stack-flame > hosts.svg"),
            (
                "Keep two metrics in one file",
                "stack-merge --side-by-side cpu.folded alloc.folded -o both.folded",
            ),
            ("Take one back out", "stack-merge --sample-index alloc both.folded"),
        ],
    },
    run,
};

fn run(context: &Context) -> Result<Status> {
    let files = files(context)?;
    let loader = context.loader()?;
    let (is_labelled, is_side_by_side) = (context.args.has(&LABEL), context.args.has(&SIDE_BY_SIDE));
    if !is_labelled && !is_side_by_side {
        let sum = loader.load(&files, WANTED)?;
        return context.write_folded(&sum, sum.rows());
    }
    let mut reader = PartReader::new(&loader, WANTED);
    if is_side_by_side {
        let mut parts = Vec::new();
        for (file, name) in files.iter().zip(column_names(&files)) {
            let mut part = if is_labelled {
                reader.read_under_root(file, &label(file))?
            } else {
                reader.read_part(file)?
            };
            part.sort();
            parts.push((name, part));
        }
        let stacks = reader.finish()?;
        return write(context, |writer| merge::write_side_by_side(&stacks, &parts, writer, loader.pace));
    }
    let (parts, columns) = labelled(context, &mut reader, &files)?;
    let stacks = reader.finish()?;
    write(context, |writer| {
        if columns.stored_as == Some(OwnFormat::Folded) {
            let run = parts.iter().map(|(_, part)| part.run.clone()).reduce(Run::plus);
            writer.set_notes(&folded::notes(&columns, &run.unwrap_or_default()));
        }
        merge::write_labelled(&stacks, &parts, &columns, writer, loader.pace)
    })
}

fn write(context: &Context, lines: impl FnOnce(&mut Writer<&mut Output>) -> Result<()>) -> Result<Status> {
    context.write(|output| {
        let mut writer = Writer::new(output);
        lines(&mut writer)?;
        writer.finish().map(drop)
    })
}

fn files(context: &Context) -> Result<Vec<PathBuf>> {
    let lists: Vec<PathBuf> = context.args.all(&FILES_FROM).map(PathBuf::from).collect();
    let mut files = if lists.is_empty() {
        context.files()?
    } else {
        context.args.operands.iter().map(PathBuf::from).collect()
    };
    for list in &lists {
        let names = Input::open(list, Pace::default(), &context.report)?.into_list()?;
        if names.iter().any(|name| name.contains(&0)) {
            let error = Error::new("the list holds a NUL byte").hint("name one file on each line");
            return Err(error.in_file(&list.display().to_string()));
        }
        files.extend(names.into_iter().map(ByteVec::into_path_buf_lossy));
    }
    context.check_stdin_once(files.iter().chain(&lists))?;
    Ok(files)
}

fn name_of(file: &Path) -> &Path {
    if file.as_os_str() == "-" { Path::new("stdin") } else { file }
}

fn label(file: &Path) -> Vec<u8> {
    folded::fit_name(name_of(file).as_os_str().as_encoded_bytes()).into_owned()
}

/// The sum of the files of each label, and the columns that all agree on.
fn labelled(
    context: &Context,
    reader: &mut PartReader,
    files: &[PathBuf],
) -> Result<(Vec<Labelled>, Columns)> {
    let (mut parts, mut places) = (Vec::<Labelled>::new(), BTreeMap::new());
    let mut summed = SummedColumns::default();
    for file in files {
        let name = name_of(file).display().to_string();
        let part = reader.read_part(file)?;
        if part.rows().is_empty() {
            continue;
        }
        summed.add(&part.columns).map_err(|error| error.in_file(&name))?;
        summed.take_warning().inspect(|warning| context.report.note(format!("{name}: {warning}")));
        let place = *places.entry(label(file)).or_insert(parts.len());
        match parts.get_mut(place) {
            Some((_, earlier)) => {
                *earlier = reader.add_up(earlier, &part).map_err(|error| error.in_file(&name))?
            }
            None => parts.push((label(file), part)),
        }
    }
    Ok((parts, summed.get().cloned().unwrap_or_default()))
}

fn column_names(files: &[PathBuf]) -> Vec<String> {
    let stem = |file: &Path| name_of(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut uses = BTreeMap::<String, usize>::new();
    files.iter().for_each(|file| *uses.entry(stem(file)).or_default() += 1);
    // A stem that is a number will not do: `--sample-index` would read it as a column's index.
    let is_clear = |stem: &String| uses[stem] == 1 && stem.parse::<usize>().is_err();
    let name =
        |file: &PathBuf| Some(stem(file)).filter(is_clear).unwrap_or_else(|| file.display().to_string());
    files.iter().map(name).collect()
}

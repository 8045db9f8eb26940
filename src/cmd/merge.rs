//! `stack-merge`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::ByteVec;

use super::flags::GENERAL;
use super::reading::{INPUT, NAMING, SELECTION};
use super::{Context, Status, Tool};
use crate::analysis::merge::SideBySide;
use crate::cli::{Flag, Group, Spec, Value};
use crate::collect::{SummedColumns, Wanted};
use crate::error::{Error, Result};
use crate::folded::{self, Writer};
use crate::io::{Input, Pace};
use crate::load::Loader;
use crate::model::{Merge, Profile};

const FILES_FROM: Flag = Flag::new(
    "files-from",
    Value::File("LIST"),
    "Also read the files that LIST names, one on each line. With `-` the list is standard input.",
);
const LABEL: Flag = Flag::switch("label", "Put each file's name, as it was given, in as the root frame.");
const SIDE_BY_SIDE: Flag = Flag::switch(
    "side-by-side",
    "Make a column of each file instead of adding them up. It is named after the file without folder and \
     extension, or by the whole path where that would not be unique. A file of several columns keeps them all.",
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
                 --side-by-side, each file's stacks count by themselves.",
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
    let load = |files: &[PathBuf]| {
        if context.args.has(&LABEL) { labelled(&loader, files) } else { loader.load(files, WANTED) }
    };
    if context.args.has(&SIDE_BY_SIDE) {
        let mut table = SideBySide::default();
        for (file, name) in files.iter().zip(column_names(&files)) {
            table.add(&name, &load(std::slice::from_ref(file))?);
        }
        return context.write(|output| {
            let mut writer = Writer::new(output);
            table.write(&mut writer)?;
            writer.finish().map(drop)
        });
    }
    let sum = load(&files)?;
    context.write_folded(&sum, sum.rows())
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

/// The sum of the files, each under a root frame of its name.
fn labelled(loader: &Loader, files: &[PathBuf]) -> Result<Profile> {
    let mut sum = Profile::new(Default::default(), Merge::All);
    let mut summed = SummedColumns::default();
    for file in files {
        let name = name_of(file);
        let profile = loader.load(std::slice::from_ref(file), WANTED)?;
        let columns = profile.columns();
        let in_file = |error: Error| error.in_file(&name.display().to_string());
        if profile.is_empty() {
            continue;
        } else if sum.is_empty() {
            sum = Profile::new(columns.clone(), Merge::All);
        }
        sum.rename_columns(summed.add(columns).map_err(in_file)?.clone());
        summed.take_warning().inspect(|warning| loader.report.note(format!("{}: {warning}", name.display())));
        let root = sum.catalog.add_name(&folded::fit_name(name.as_os_str().as_encoded_bytes()));
        sum.absorb(&profile, 0, Some(root)).map_err(in_file)?;
    }
    Ok(sum)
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

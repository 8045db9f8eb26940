//! `stackutils install`: links, man pages and completions.

use std::path::Path;
use std::{env, fs, io};

use super::Status;
use super::inherited::Incumbent;
use super::registry::{listing, specs};
use crate::cli::{Spec, complete, man};
use crate::error::{Error, Result};
use crate::io::{Output, Report};

/// Makes a link for each tool and each of `incumbents`, and under `prefix` writes man pages and completions.
/// `multicall` is the spec of `stackutils` itself. A name that another file has taken is an error, which comes
/// after all else is installed.
pub fn run(
    multicall: &Spec,
    directory: Option<&Path>,
    prefix: Option<&Path>,
    incumbents: &[Incumbent],
    report: &Report,
) -> Result<Status> {
    let binary = env::current_exe().and_then(fs::canonicalize)?;
    let beside = || binary.parent().unwrap_or(Path::new(".")).to_owned();
    let directory =
        directory.map(Path::to_owned).or(prefix.map(|prefix| prefix.join("bin"))).unwrap_or_else(beside);
    fs::create_dir_all(&directory).map_err(error_at(&directory))?;
    let is_beside = fs::canonicalize(&directory).is_ok_and(|directory| directory == beside());
    // A relative link survives moving the folder.
    let target = binary.file_name().filter(|_| is_beside).map_or(binary.as_path(), Path::new);
    let mut foreign = Vec::new();
    let mut names: Vec<String> = specs().iter().map(|spec| spec.command()).collect();
    names.extend(incumbents.iter().map(|incumbent| incumbent.name.to_owned()));
    for name in &names {
        let link = directory.join(name.clone() + env::consts::EXE_SUFFIX);
        if !place_link(&link, target, &binary).map_err(error_at(&link))? {
            foreign.push(name.as_str());
        }
    }
    report.note(format!("{} links in {}", names.len() - foreign.len(), directory.display()));
    if let Some(prefix) = prefix {
        // A link named `stackutils` too. It is no error if that name is taken, as by the binary itself.
        let link = directory.join(multicall.command() + env::consts::EXE_SUFFIX);
        place_link(&link, target, &binary).map_err(error_at(&link))?;
        place_documents(multicall, &prefix.join("share"), report)?;
    }
    if foreign.is_empty() {
        return Ok(Status::Success);
    }
    Err(Error::new(format!("left alone, not being links to stackutils: {}", foreign.join(", ")))
        .in_file(&directory.display().to_string())
        .hint("remove them and install again, or name another directory"))
}

fn error_at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from(error).in_file(&path.display().to_string())
}

/// Makes or renews a link. False if something else has its name.
fn place_link(link: &Path, target: &Path, binary: &Path) -> io::Result<bool> {
    if fs::symlink_metadata(link).is_ok() {
        let Ok(old) = fs::read_link(link) else { return Ok(false) };
        if fs::canonicalize(link).is_ok_and(|file| file == binary) {
            return Ok(true);
        }
        // A link to a stackutils that has moved, or to an older one, is ours to renew.
        if old.file_stem().is_none_or(|name| name != env!("CARGO_PKG_NAME")) {
            return Ok(false);
        }
        fs::remove_file(link)?;
    }
    symlink(target, link).map(|()| true)
}

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;

fn place_documents(multicall: &Spec, share: &Path, report: &Report) -> Result<()> {
    let tools = specs();
    for (spec, subcommands) in
        tools.iter().map(|&tool| (tool, &[][..])).chain([(multicall, tools.as_slice())])
    {
        let name = spec.command();
        for (folder, file, text) in [
            ("man/man1", format!("{name}.1"), man::page(spec, listing(spec).as_ref())),
            ("bash-completion/completions", name.clone(), complete::bash(spec, subcommands)),
            ("zsh/site-functions", format!("_{name}"), complete::zsh(spec, subcommands)),
            ("fish/vendor_completions.d", format!("{name}.fish"), complete::fish(spec, subcommands)),
        ] {
            let folder = share.join(folder);
            fs::create_dir_all(&folder).map_err(error_at(&folder))?;
            let mut output = Output::open(Some(&folder.join(file)), report)?;
            output.put(text)?;
            output.finish()?;
        }
    }
    report.note(format!("man pages and completions in {}", share.display()));
    Ok(())
}

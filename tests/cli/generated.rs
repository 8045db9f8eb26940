//! The committed man pages and completions are what the flag tables generate, and the manual's table of
//! formats is what the registry does.
//!
//! `UPDATE_GENERATED=1 cargo test generated` writes them anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{Scratch, project, tool};

fn files(folder: &Path) -> BTreeMap<String, String> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|entry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap()))
        .collect()
}

#[test]
fn committed_copies_have_not_drifted() {
    let scratch = Scratch::new();
    scratch.tool("install --prefix .").run().warns(&["man pages"]);
    let mut drifted = Vec::new();
    for (installed, committed) in [
        ("share/man/man1", "man"),
        ("share/bash-completion/completions", "completions/bash"),
        ("share/zsh/site-functions", "completions/zsh"),
        ("share/fish/vendor_completions.d", "completions/fish"),
    ] {
        let (fresh, folder) = (files(&scratch.path(installed)), project(committed));
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            fs::create_dir_all(&folder).unwrap();
            fresh.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
        }
        let kept = files(&folder);
        let differing = fresh.keys().chain(kept.keys()).filter(|name| fresh.get(*name) != kept.get(*name));
        drifted.extend(differing.map(|name| format!("{committed}/{name}")));
    }
    assert!(drifted.is_empty(), "run `UPDATE_GENERATED=1 cargo test generated` for {drifted:?}");
}

#[test]
fn the_table_of_formats_has_not_drifted() {
    let path = project("docs/formats.md");
    let page = fs::read_to_string(&path).unwrap();
    let start = page.find("| Name |").unwrap();
    let end = start + page[start..].find("\n\n").unwrap() + 1;
    let table = tool("--formats").run().ok();
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        return fs::write(path, [&page[..start], &table, &page[end..]].concat()).unwrap();
    }
    assert_eq!(page[start..end], table, "run `UPDATE_GENERATED=1 cargo test generated`");
    assert!(
        table.lines().skip(2).all(|row| row.split(" | ").take(4).all(|cell| !cell.trim().is_empty())),
        "{table}"
    );
}

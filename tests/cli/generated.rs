//! The committed man pages and completions are what the flag tables generate.
//!
//! `UPDATE_GENERATED=1 cargo test generated` writes them anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::{Scratch, project};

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

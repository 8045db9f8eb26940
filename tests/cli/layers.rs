//! The shape of the source: which folder may use which, and that no imports form a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::{project, tool};

/// Each folder, and those that it may use. All but `sys` may also use `error`.
const LAYERS: &[(&str, &str)] = &[
    ("cmd", "cli view export load analysis record import collect symbols folded wire model io sys"),
    ("cli", ""),
    ("library", "export load analysis import collect symbols folded model io sys"),
    ("view", "analysis collect folded model io sys"),
    ("export", "analysis load collect symbols folded wire model io sys"),
    ("analysis", "symbols folded model io sys"),
    ("load", "record import collect symbols folded model io sys"),
    ("record", "import collect symbols folded wire model io sys"),
    ("import", "symbols folded wire model io sys"),
    ("collect", "folded model io sys"),
    ("symbols", "model io sys"),
    ("folded", "model io sys"),
    ("wire", "io sys"),
    ("model", "sys"),
    ("io", "sys"),
    ("error", "sys"),
    ("sys", ""),
];

/// A module's path below the crate's root.
type Module = Vec<String>;

/// The code of every module but the crate's roots, without its comments and its unit tests.
fn modules() -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    let mut folders = vec![project("src")];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                found.insert(module_of(&path), code_of(&path));
            }
        }
    }
    found.retain(|module, _| !["lib", "main"].contains(&&*module[0]) && module.last().unwrap() != "tests");
    found
}

fn module_of(file: &Path) -> Module {
    let below = file.strip_prefix(project("src")).unwrap().with_extension("");
    below.iter().map(|part| part.to_str().unwrap().to_owned()).filter(|part| part != "mod").collect()
}

fn code_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// Every path in a module's code that starts at `crate`, `super` or a child of the module, made absolute.
fn paths(module: &Module, code: &str) -> Vec<Module> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m-u)^(?:pub )?use ((?:\w+::)+)(?:\{([\w\s,]*)\}|(\w+))|\b((?:crate|super)::(?:\w+::)*)(\w+)",
        )
        .unwrap()
    });
    let mut found = Vec::new();
    // Looking at every line would be slow in a debug build.
    let is_telling =
        |statement: &&str| ["use ", "crate::", "super::"].iter().any(|word| statement.contains(word));
    let statements = code.split_inclusive(';').filter(is_telling);
    for parts in statements.flat_map(|statement| PATH.captures_iter(statement)) {
        let prefix = parts.get(1).or(parts.get(4)).unwrap().as_str();
        let items = parts.get(2).or(parts.get(3)).or(parts.get(5)).unwrap().as_str();
        for item in items.split(',').filter_map(|item| item.split_whitespace().next()) {
            let mut absolute = module.clone();
            for segment in format!("{prefix}{item}").split("::") {
                match segment {
                    "crate" => absolute.clear(),
                    "super" => _ = absolute.pop(),
                    "self" => {}
                    _ => absolute.push(segment.to_owned()),
                }
            }
            found.push(absolute);
        }
    }
    found
}

/// For each module, the other modules that define what it uses.
static IMPORTS: LazyLock<BTreeMap<Module, BTreeSet<Module>>> = LazyLock::new(imports);

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let modules = modules();
    let all_paths: BTreeMap<_, _> =
        modules.iter().map(|(module, code)| (module, paths(module, code))).collect();
    let definer = |path: &Module| {
        let mut path = path.clone();
        loop {
            let length = (1..=path.len()).rfind(|&length| modules.contains_key(&path[..length]))?;
            let (module, items) = path.split_at(length);
            // A module may only pass on an item of one of its children.
            let is_passed_on = |other: &&Module| {
                other.last() == items.first()
                    && other.len() > length + 1
                    && other.starts_with(module)
                    && modules.contains_key(&other[..=length])
            };
            match all_paths[&module.to_vec()].iter().find(is_passed_on) {
                Some(source) => path = source.clone(),
                None => return Some(module.to_vec()),
            }
        }
    };
    let used = |module: &Module| {
        all_paths[module].iter().filter_map(definer).filter(|used| used != module).collect()
    };
    modules.keys().map(|module| (module.clone(), used(module))).collect()
}

#[test]
fn imports_point_down_the_layers() {
    let mut wrong = Vec::new();
    for (module, used) in IMPORTS.iter() {
        let (_, allowed) =
            LAYERS.iter().find(|(folder, _)| *folder == module[0]).expect("each folder is a layer");
        for other in used {
            let is_error = other[0] == "error" && module[0] != "sys";
            if other[0] != module[0] && !is_error && !allowed.split(' ').any(|folder| folder == other[0]) {
                wrong.push(format!("{} uses {}", module.join("::"), other.join("::")));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn no_modules_use_each_other_in_a_circle() {
    let sort = module_of(&project("src/cmd/sort.rs"));
    assert!(IMPORTS[&sort].contains(&module_of(&project("src/analysis/order.rs"))), "imports are not found");
    let leads_back = |start: &Module, first: &Module| {
        let mut reached = BTreeSet::new();
        let mut next = vec![first];
        while let Some(module) = next.pop() {
            next.extend(IMPORTS[module].iter().filter(|&used| reached.insert(used)));
        }
        reached.contains(start)
    };
    let mut on_circles = Vec::new();
    for (module, used) in IMPORTS.iter() {
        let circular = used.iter().filter(|other| leads_back(module, other));
        on_circles.extend(circular.map(|other| format!("{} uses {}", module.join("::"), other.join("::"))));
    }
    assert!(on_circles.is_empty(), "{on_circles:#?}");
}

#[test]
fn no_tool_uses_another() {
    let listed = tool("--list").run().ok();
    let names: Vec<String> = listed.lines().map(|name| name["stack-".len()..].replace('-', "_")).collect();
    let tool_of =
        |module: &Module| module.get(1).filter(|name| module[0] == "cmd" && names.contains(name)).cloned();
    for (module, used) in IMPORTS.iter().filter(|(module, _)| tool_of(module).is_some()) {
        let other = used.iter().filter_map(tool_of).find(|other| Some(other) != tool_of(module).as_ref());
        assert_eq!(other, None, "used by {module:?}");
    }
}

/// That makes a new format one module and one line of the registry.
#[test]
fn only_the_registry_uses_a_format() {
    let modules = modules();
    let is_format = |module: &Module| {
        let declares = |(other, code): (&Module, &String)| {
            other.starts_with(&module[..2]) && code.contains(": Format =")
        };
        module[0] == "import"
            && module.len() > 1
            && module[1] != "support"
            // Folded text is what remains when no format claims an input.
            && module != &["import", "own", "folded"]
            && modules.iter().any(declares)
    };
    let mut wrong = Vec::new();
    for (module, used) in IMPORTS.iter() {
        // The recorders run a profiler, and so know its format.
        let may_know = module[0] == "record" || module == &["import"] || module == &["import", "registry"];
        let formats = used.iter().filter(|other| is_format(other) && !module.starts_with(&other[..2]));
        wrong.extend(
            formats
                .filter(|_| !may_know)
                .map(|other| format!("{} uses {}", module.join("::"), other.join("::"))),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

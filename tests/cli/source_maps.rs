//! `--source-maps`.

#![cfg(feature = "source-maps")]

use serde_json::json;
use sourcemap::SourceMapBuilder;

use crate::support::Scratch;

const SOURCE: &str = "export function first(count: number) {
  return count + 1;
}
const größe = 1, typed: Work = (count) => count;
const wrapped = async (
  count,
) => count;
class Cart {
  // The class of things.
  constructor() {}
  get size() { return [1].map((item) => item); }
}
function once() {}
";

const SCRIPT: [&str; 3] = [
    "w(()=>{});function a(r){return r+1}var b=r=>r,c=async r=>r;class d{constructor(){}get size(){[1].map(t=>t)}}",
    "  return r+1;",
    "(function(){})()",
];

/// Where each token starts in the script and in the source, marked by `|`, and its name.
const TOKENS: [(&str, &str, &str); 13] = [
    ("|w(", "|export", ""),
    ("|function a", "|function first", ""),
    ("function |a", "|first", "first"),
    ("|return r+1}", "|return count", ""),
    ("|b=", "|typed", "typed"),
    ("b=|r", "Work = (|count", "count"),
    ("|c=", "|wrapped", "wrapped"),
    ("c=|async", "  |count,", ""),
    ("|constructor", "|constructor", ""),
    ("get |size", "|size", ""),
    ("map(|t", "((|item", "item"),
    ("  |return r", "|return count", ""),
    ("(|function()", "|function once", ""),
];

/// The line and the UTF-16 column, from 0, of the `|` in `marked`.
fn place(text: &str, marked: &str) -> (u32, u32) {
    let before = &text[..text.find(&marked.replace('|', "")).unwrap() + marked.find('|').unwrap()];
    (before.matches('\n').count() as u32, before.rsplit('\n').next().unwrap().encode_utf16().count() as u32)
}

fn built_map(source: Option<&str>) -> sourcemap::SourceMap {
    let mut map = SourceMapBuilder::new(None);
    for (generated, original, name) in TOKENS {
        let ((line, column), (from_line, from_column)) =
            (place(&SCRIPT.join("\n"), generated), place(SOURCE, original));
        let name = Some(name).filter(|name| !name.is_empty());
        map.add(line, column, from_line, from_column, Some("../src/a.ts"), name, false);
    }
    map.set_source_contents(0, source);
    map.into_sourcemap()
}

fn map(source: Option<&str>) -> String {
    let mut text = Vec::new();
    built_map(source).to_writer(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// A profile of one sample of `function`, which starts at the `|` and has its tick on `hot_line`.
fn profile(url: &str, function: &str, start: &str, hot_line: u32) -> String {
    let (line, column) = place(&SCRIPT.join("\n"), start);
    let frame = json!({"functionName": function, "url": url, "lineNumber": line, "columnNumber": column});
    let node = json!({"id": 1, "callFrame": frame, "hitCount": 1, "positionTicks": [{"line": hot_line, "ticks": 1}]});
    json!({"nodes": [node]}).to_string()
}

const URL: &str = "https://shop.test/my%20static/app.js?v=2";
const FIRST: &str = "first:src/a.ts:1 1\n";

fn first(url: &str) -> String {
    profile(url, "a", "function a|(", 1)
}

fn with_map() -> Scratch {
    Scratch::new().with("dist/app.js.map", map(Some(SOURCE)))
}

fn folded(scratch: &Scratch, profile: &str) -> String {
    scratch.tool("collapse --lines --source-maps dist").feed(profile).ok()
}

#[test]
fn functions_are_named_from_the_source_or_else_from_the_maps_names() {
    let without_sources = Scratch::new().with("dist/app.js.map", map(None));
    for (function, start, line, from_source, from_names) in [
        ("", "w(|()", 1, "(anonymous)", "(anonymous)"),
        ("a", "function a|(", 1, "first", "first"),
        ("b", "b=|r", 4, "typed", "typed"),
        ("c", "c=|async", 6, "wrapped", "wrapped"),
        ("d", "constructor|(", 10, "Cart", "d"),
        ("get size", "size|(", 11, "get size", "get size"),
        ("", "map(|t", 11, "(anonymous)", "(anonymous)"),
        ("", "(function|()", 13, "once", "(anonymous)"),
    ] {
        let profile = profile(URL, function, start, 0);
        assert_eq!(folded(&with_map(), &profile), format!("{from_source}:src/a.ts:{line} 1\n"));
        assert_eq!(folded(&without_sources, &profile), format!("{from_names}:src/a.ts:{line} 1\n"));
    }
}

#[test]
fn a_hot_line_keeps_the_name_of_its_function_also_in_sample_lines() {
    let scratch = with_map();
    let hot = profile(URL, "a", "function a|(", 2);
    assert_eq!(folded(&scratch, &hot), "first:src/a.ts:2 1\n");
    let stored = scratch.tool("to-json --format samples").feed(&hot).ok();
    assert_eq!(folded(&scratch, &stored), "first:src/a.ts:2 1\n");
    let mapped = scratch.tool("to-json --format samples --source-maps dist").feed(&hot).ok();
    assert!(mapped.contains(r#"{"function":"first","file":"src/a.ts","line":2,"column":3}"#), "{mapped}");
    // The first line is made of too many to stand for any of them.
    assert_eq!(folded(&scratch, &profile(URL, "", "(function|()", 1)), "once:src/a.ts:13 1\n");
}

#[test]
fn every_format_with_columns_is_mapped() {
    let scratch = with_map();
    let column = place(SCRIPT[0], "function a|(").1 + 1;
    let inside = place(SCRIPT[0], "return |r").1 + 1;
    let speedscope = json!({"shared": {"frames": [{"name": "a", "file": URL, "line": 1, "col": column}]},
        "profiles": [{"samples": [[0]], "weights": [1]}]});
    assert_eq!(folded(&scratch, &speedscope.to_string()), FIRST);
    if cfg!(feature = "readers") {
        let hermes = json!({"samples": [{"sf": 1}],
            "stackFrames": {"1": {"name": format!("a(app.js:1:{inside})"), "funcLine": "1", "funcColumn": column}}});
        let firefox = json!({"threads": [{"stackTable": {"prefix": [null], "frame": [0]}, "stringArray": ["a", URL],
            "frameTable": {"func": [0], "line": [1], "column": [inside]}, "samples": {"stack": [0]},
            "funcTable": {"name": [0], "fileName": [1], "lineNumber": [1], "columnNumber": [column]}}]});
        for profile in [hermes, firefox] {
            assert_eq!(folded(&scratch, &profile.to_string()), "first:src/a.ts:2 1\n");
        }
    }
    let perf = format!("node 7 1.0: cycles:\n\t10 JS:*a /srv/app.js:1:{column}+0x1c (/tmp/perf-7.map)\n\n");
    assert_eq!(
        scratch.tool("collapse-perf --jit --source-maps dist").feed(&perf).ok(),
        "node;JS:*first src/a.ts:1:17_[j] 1\n"
    );
    let text = scratch.tool("collapse-perf").feed(&perf).ok();
    assert_eq!(
        scratch.tool("grep first --source-maps dist").feed(text).ok(),
        "node;JS:*first src/a.ts:1:17 1\n"
    );
}

#[test]
fn a_map_may_be_inline_indexed_or_named_by_its_script() {
    let comment =
        |url: &str| format!("//# sourceMappingURL=stale.map\nf();\r\n//# sourceMappingURL={url}\r\n");
    let sections = format!(
        r#"{{"version":3,"sections":[{{"offset":{{"line":0,"column":0}},"map":{}}}]}}"#,
        map(Some(SOURCE))
    );
    for scratch in [
        Scratch::new().with("dist/app.js", comment(&built_map(Some(SOURCE)).to_data_url().unwrap())),
        Scratch::new().with("dist/app.js", comment("../maps/1.map")).with("maps/1.map", map(None)),
        Scratch::new()
            .with("dist/app.js", comment("https://shop.test/x/1.map"))
            .with("dist/1.map", map(None)),
        Scratch::new().with("dist/app.js.map", format!("\u{feff}{sections}")),
    ] {
        assert_eq!(folded(&scratch, &first(URL)), FIRST);
    }
    let shifted = Scratch::new().with("dist/app.js.map", sections.replace(r#""line":0"#, r#""line":5"#));
    assert_eq!(
        folded(
            &shifted,
            &profile(URL, "a", "function a|(", 0).replace(r#""lineNumber":0"#, r#""lineNumber":5"#)
        ),
        FIRST
    );
}

#[test]
fn a_script_gets_only_its_own_map() {
    let scratch = with_map()
        .with("dist/my static/app.js.map", map(None).replace("../src/a.ts", "webpack://shop/./lib/b.ts"))
        .with("dist/app.js", "built")
        .with("dist/plain/app.js", "")
        .with("tools/app.js", "another script");
    assert_eq!(folded(&scratch, &first(URL)), "first:lib/b.ts:1 1\n");
    assert_eq!(folded(&scratch, &first("/srv/app.js")), FIRST);
    for url in
        ["/srv/node_modules/x/app.js", "/srv/plain/app.js", scratch.path("tools/app.js").to_str().unwrap()]
    {
        let outcome = scratch.tool("collapse --source-maps dist").feed(first(url));
        assert_eq!(outcome.warns(&["no source map covers", url]), "a 1\n");
    }
}

#[test]
fn a_map_beside_the_script_or_the_profile_gets_a_hint() {
    let scratch = with_map().with("dist/run.cpuprofile", first(URL));
    let local = first(&format!("file://{}", scratch.path("dist/app.js").display()));
    assert_eq!(
        scratch.tool("collapse").feed(&local).warns(&["app.js has a source map", "--source-maps /"]),
        "a 1\n"
    );
    scratch.tool("top dist/run.cpuprofile").run().warns(&["`--source-maps dist`"]);
    assert_eq!(scratch.tool("collapse").feed(first(URL)).ok(), "a 1\n");
}

#[test]
fn a_bad_map_or_folder_is_named() {
    let scratch = Scratch::new().with("dist/app.js.map", &map(None)[..30]);
    let collapse = |flags: &str| scratch.tool(&format!("collapse --source-maps {flags}")).feed(first(URL));
    collapse("dist").fails(&["dist/app.js.map: bad source map", "--lenient"]);
    assert_eq!(collapse("dist --lenient").warns(&["bad source map"]), "a 1\n");
    collapse("nowhere").fails(&["nowhere: ", "name the folder"]);
}

#[test]
fn the_library_applies_maps() {
    let scratch = with_map();
    let import = stackutils::Import::new().source_maps(scratch.path("dist")).unwrap();
    let mut text = Vec::new();
    import.read(first(URL).as_bytes()).unwrap().write_folded(&mut text).unwrap();
    assert_eq!(text, b"first 1\n");
}

#[cfg(unix)]
#[test]
#[ignore = "needs node, esbuild, terser and tsc"]
fn real_builds_lead_back_to_their_typescript() {
    let scratch = Scratch::new()
        .with("src/cart.ts", include_str!("../data/shop/cart.ts"))
        .with("src/prices.ts", include_str!("../data/shop/prices.ts"));
    let table = scratch.shell(&crate::cookbook::block("bash esbuild")).run().warns(&[]);
    let hot_line = include_str!("../data/shop/prices.ts").lines().nth(4).unwrap();
    let is_listed = |row: &str| row.contains("%") && row.ends_with(&format!(" 5  {hot_line}"));
    assert!(table.contains("\nsrc/prices.ts\n") && table.lines().any(is_listed), "{table}");
    let bundle = "esbuild src/cart.ts --bundle --log-level=error --outfile=dist/cart.js";
    for (build, line) in [
        (format!("{bundle} --minify --sourcemap=inline"), 3),
        (format!("{bundle} --sourcemap"), 5),
        (
            format!(
                "{bundle} --sourcemap; terser dist/cart.js -cm --source-map content=dist/cart.js.map,includeSources -o dist/cart.js"
            ),
            3,
        ),
        (
            "tsc src/cart.ts --strict --sourceMap --target es2022 --module commonjs --outDir dist".to_owned(),
            5,
        ),
    ] {
        let record = "node --no-turbo-inlining --cpu-prof --cpu-prof-name run.cpuprofile dist/cart.js";
        scratch.shell(&format!("rm -r dist; {build}; {record}")).run().ok();
        let lines = scratch.tool("collapse --lines --source-maps dist run.cpuprofile").run().ok();
        let stack =
            format!("checkOut:src/cart.ts:10;Cart:src/cart.ts:5;applyDiscounts:src/prices.ts:{line} ");
        assert!(lines.contains(&stack) && lines.contains(";addTaxes:src/prices.ts:"), "{build}\n{lines}");
    }
}

#[test]
fn source_shows_the_text_that_the_map_holds() {
    let listing =
        |scratch: Scratch| scratch.tool("top --source-maps dist --source . -C 0").feed(first(URL)).ok();
    let line = "1  export function first(count: number) {\n";
    for scratch in [with_map(), with_map().with("src/a.ts", "// Edited.\n")] {
        let listing = listing(scratch);
        assert!(
            listing.starts_with("src/a.ts (as its source map has it)\n") && listing.contains(line),
            "{listing}"
        );
    }
    let bundled = with_map().with("dist/app.js", SCRIPT.join("\n"));
    let unmapped = bundled.tool("top --source-maps dist --source .").feed("f:dist/app.js:9 1\n").warns(&[]);
    assert!(unmapped.starts_with("Elsewhere: 100.00% self"), "{unmapped}");
    assert!(listing(with_map().with("src/a.ts", SOURCE)).starts_with("src/a.ts\n"));
}

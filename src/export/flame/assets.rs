//! The style sheets and the script's modules, made ready to embed with no build step.
//!
//! They are read line by line, so an `import` stays on one line.

use super::colour::Background;
use super::settings::Settings;
use super::xml::put;

/// Style sheets and script modules. Each format embeds its own after those of [`SHARED`].
pub struct Assets {
    sheets: &'static [&'static str],
    /// Each comes after the modules that it imports.
    modules: &'static [&'static str],
}

macro_rules! modules {
    ($($path:literal),* $(,)?) => {
        &[$(include_str!(concat!("script/", $path, ".js"))),*]
    };
}

const LIGHT: &str = include_str!("style/light.css");
const DARK: &str = include_str!("style/dark.css");

const SHARED: Assets = Assets {
    sheets: &[include_str!("style/graph.css")],
    modules: modules![
        "model/text",
        "pattern/unicode",
        "pattern/syntax",
        "pattern/matcher",
        "model/payload",
        "model/remembering",
        "model/units",
        "model/slices",
        "model/profile",
        "model/signs",
        "model/shape",
        "model/tree",
        "model/zoom",
        "model/search",
        "graph/dom",
        "graph/address",
        "graph/label",
        "graph/layout",
        "graph/paint",
        "graph/scene",
        "graph/draw",
        "graph/card",
        "graph/viewport",
        "graph/pointer",
        "graph/graph",
        "graph/controls",
    ],
};

pub const PICTURE: Assets = Assets {
    sheets: &[include_str!("style/picture.css")],
    modules: modules!["picture/panels", "picture/main"],
};

pub const PAGE: Assets = Assets {
    sheets: &[include_str!("style/page.css"), include_str!("style/time.css")],
    modules: modules![
        "model/functions",
        "model/around",
        "time/range",
        "time/axis",
        "time/extents",
        "time/activity",
        "time/track",
        "time/chartpaint",
        "time/lens",
        "time/gestures",
        "time/chart",
        "time/lanes",
        "time/mapgrid",
        "time/map",
        "page/state",
        "page/view",
        "page/command",
        "page/widgets",
        "page/splitter",
        "page/toolbar",
        "page/threads",
        "page/heading",
        "page/timeline",
        "page/grid",
        "page/columns",
        "page/table",
        "page/changes",
        "page/neighbours",
        "page/lines",
        "page/sandwich",
        "page/trail",
        "page/help",
        "page/main",
    ],
};

/// Appends the content of a `style` element.
pub fn push_styles(out: &mut String, assets: &Assets, settings: &Settings) {
    let background = settings.background;
    let push_scheme = |out: &mut String, sheet, [top, bottom]: [u32; 2]| {
        out.extend(code_lines(sheet));
        put!(out, ":root{{background:#{bottom:06x}}}");
        put!(out, "#top{{stop-color:#{top:06x}}}#bottom{{stop-color:#{bottom:06x}}}\n");
    };
    match background {
        Background::Themed { light, dark } => {
            push_scheme(out, LIGHT, light);
            out.push_str("@media (prefers-color-scheme: dark){");
            push_scheme(out, DARK, dark);
            out.push('}');
        }
        Background::Flat(colour) => {
            push_scheme(out, LIGHT, [colour; 2]);
            if background.is_dark() {
                push_scheme(out, DARK, [colour; 2]);
            }
        }
    }
    out.extend(SHARED.sheets.iter().chain(assets.sheets).copied().flat_map(code_lines));
    out.push('\n');
    settings.accents.push_styles(out);
}

/// Appends the modules as one classic script, since not every browser runs modules in SVG. Each keeps a scope
/// of its own, and its exports, whose names must be unique, become constants of the scope around.
pub fn push_script(out: &mut String, assets: &Assets) {
    out.push_str("(() => {\n\"use strict\";\n");
    for module in SHARED.modules.iter().chain(assets.modules) {
        let exports = code_lines(module).filter_map(exported_name).collect::<Vec<_>>().join(", ");
        put!(out, "const {{ {exports} }} = (() => {{\n");
        for line in code_lines(module).filter(|line| !line.starts_with("import ")) {
            out.push_str(line.strip_prefix("export ").unwrap_or(line));
            out.push('\n');
        }
        put!(out, "return {{ {exports} }};\n}})();\n");
    }
    out.push_str("})();\n");
}

/// The name that a line such as `export async function read() {` declares.
fn exported_name(line: &str) -> Option<&str> {
    let declaration = line.strip_prefix("export ")?.trim_start_matches("async ");
    declaration.split([' ', '(']).nth(1)
}

/// The lines of a source file without their indentation, less those that hold only a comment.
fn code_lines(source: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| {
        let has_code_after = line.rsplit_once("*/").is_some_and(|(_, rest)| !rest.is_empty());
        line.starts_with("//") || (line.starts_with("/*") || line.starts_with('*')) && !has_code_after
    };
    source.lines().map(str::trim_ascii).filter(move |line| !line.is_empty() && !is_comment(line))
}

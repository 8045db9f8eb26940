//! The styles and the script, made ready to embed.

use std::str::FromStr;

use super::xml::put;

const LIGHT: &str = include_str!("style/light.css");
const DARK: &str = include_str!("style/dark.css");

/// Each comes after the modules that it imports.
const MODULES: [&str; 6] = [
    include_str!("script/frames.js"),
    include_str!("script/label.js"),
    include_str!("script/draw.js"),
    include_str!("script/search.js"),
    include_str!("script/controls.js"),
    include_str!("script/main.js"),
];

#[derive(Clone, Copy)]
pub enum Background {
    /// The colours at the top and at the bottom, in each scheme.
    Themed { light: [u32; 2], dark: [u32; 2] },
    /// One colour, whatever the reader prefers. The rest of the picture suits itself to it.
    Flat(u32),
}

impl Default for Background {
    fn default() -> Self {
        Self::Themed { light: [0xff_ffff; 2], dark: [0x14_171c; 2] }
    }
}

impl FromStr for Background {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let themed = |light, dark| Self::Themed { light: [0xfa_faf8, light], dark: [0x14_171c, dark] };
        match text {
            "yellow" => Ok(themed(0xf7_f1c4, 0x2b_2812)),
            "blue" => Ok(themed(0xdc_e7fb, 0x14_2340)),
            "green" => Ok(themed(0xdc_f2d8, 0x14_2c1b)),
            "grey" | "gray" => Ok(themed(0xe4_e5e7, 0x28_2b30)),
            _ => {
                let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6).ok_or(())?;
                crate::sys::text::number(digits.as_bytes(), 16)
                    .map(|colour| Self::Flat(colour as u32))
                    .ok_or(())
            }
        }
    }
}

fn is_dark(colour: u32) -> bool {
    let [_, red, green, blue] =
        colour.to_be_bytes().map(|channel| libm::pow(f64::from(channel) / 255.0, 2.2));
    // At this luminance, black and white text stand out equally.
    0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.18
}

pub fn push_styles(out: &mut String, background: Background) {
    let push_sheet = |out: &mut String, sheet, [top, bottom]: [u32; 2]| {
        out.extend(code_lines(sheet));
        put!(out, ":root{{background:#{bottom:06x}}}");
        put!(out, "#top{{stop-color:#{top:06x}}}#bottom{{stop-color:#{bottom:06x}}}\n");
    };
    out.push_str("<style><![CDATA[\n");
    match background {
        Background::Themed { light, dark } => {
            push_sheet(out, LIGHT, light);
            out.push_str("@media (prefers-color-scheme: dark){");
            push_sheet(out, DARK, dark);
            out.push('}');
        }
        Background::Flat(colour) => {
            push_sheet(out, LIGHT, [colour; 2]);
            if is_dark(colour) {
                push_sheet(out, DARK, [colour; 2]);
            }
        }
    }
    out.push_str("]]></style>\n");
}

/// Joins the modules into one classic script, since not every browser runs modules in SVG.
pub fn push_script(out: &mut String) {
    out.push_str("<script><![CDATA[\n(() => {\n\"use strict\";\n");
    for line in MODULES.into_iter().flat_map(code_lines).filter(|line| !line.starts_with("import ")) {
        out.push_str(line.strip_prefix("export ").unwrap_or(line));
        out.push('\n');
    }
    out.push_str("})();\n]]></script>\n");
}

/// The lines of a source file without their indentation, less those that hold only a comment.
fn code_lines(source: &str) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| ["//", "/*", "*"].iter().any(|opening| line.starts_with(opening));
    source.lines().map(str::trim_ascii).filter(move |line| !line.is_empty() && !is_comment(line))
}

//! The HTML page. Its script builds all that is seen.

use super::assets::{self, PAGE};
use super::beside::beside;
use super::payload::{Payload, push_timeline};
use super::row_order;
use super::settings::Settings;
use super::subject::Subject;
use super::xml::{escaped, put};
use crate::error::Result;
use crate::wire::flame::GENERATOR;

const HEAD: &str = r#"<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E%3Cpath fill='%23f07a48' d='M0 0h8v2H0zm0 3h5v2H0zm6 0h2v2H6zM0 6h3v2H0z'/%3E%3C/svg%3E">
"#;

pub fn document(mut subject: Subject, settings: &Settings) -> Result<String> {
    let mut out = format!("<!doctype html>\n<html lang=\"en\" {GENERATOR}>\n{HEAD}");
    if let Some(notes) = &settings.notes {
        put!(out, "<meta name=\"description\" content=\"{}\">\n", escaped(notes));
    }
    put!(out, "<title>{}</title>\n<style>\n", escaped(&subject.title(settings)));
    assets::push_styles(&mut out, &PAGE, settings);
    out.push_str("</style>\n</head>\n<body>\n");
    out.push_str(
        "<noscript>This page needs scripts. An SVG from stack-flame reads without them.</noscript>\n",
    );
    let payload = Payload::new(&subject, settings);
    let pack_stacks = || {
        let rows = row_order::of_profile(subject.profile(), settings)?;
        payload.stacks(&rows).map(|stacks| (rows, stacks))
    };
    let (first_line, packed) = beside(subject.profile(), settings.pace, || payload.first_line(), pack_stacks);
    let (rows, stacks) = packed?;
    out.extend([first_line, stacks]);
    push_timeline(&mut out, &mut subject, &rows, settings.pace)?;
    out.push_str("<script>\n");
    assets::push_script(&mut out, &PAGE);
    out.push_str("</script>\n</body>\n</html>\n");
    Ok(out)
}

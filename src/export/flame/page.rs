//! The HTML page. Its script builds all that is seen.

use super::assets::{self, PAGE};
use super::settings::Settings;
use super::subject::Subject;
use super::xml::{escaped, put};
use super::{payload, row_order};
use crate::error::Result;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 8 8'%3E%3Cpath fill='%23f07a48' d='M0 0h8v2H0zm0 3h5v2H0zm6 0h2v2H6zM0 6h3v2H0z'/%3E%3C/svg%3E">
"#;

pub fn document(subject: &Subject, settings: &Settings) -> Result<String> {
    let mut out = String::from(HEAD);
    if let Some(notes) = &settings.notes {
        put!(out, "<meta name=\"description\" content=\"{}\">\n", escaped(notes));
    }
    put!(out, "<title>{}</title>\n<style>\n", escaped(&settings.title(subject.is_diff())));
    assets::push_styles(&mut out, &PAGE, settings);
    out.push_str("</style>\n</head>\n<body>\n");
    out.push_str(
        "<noscript>This page needs scripts. An SVG from stack-flame reads without them.</noscript>\n",
    );
    payload::push(&mut out, subject, &row_order::of_profile(&subject.profile, settings)?, settings)?;
    out.push_str("<script>\n");
    assets::push_script(&mut out, &PAGE);
    out.push_str("</script>\n</body>\n</html>\n");
    Ok(out)
}

//! Attributes that the user gives to the frames of some functions, in the file of `--nameattr`.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use super::xml::{escaped, put};
use crate::error::{Error, Result};
use crate::io::Report;
use crate::sys::text;

#[derive(Default)]
pub struct Annotations(BTreeMap<Vec<u8>, Annotation>);

/// Printable text, not yet escaped.
#[derive(Default)]
pub struct Annotation {
    pub title: Option<String>,
    pub href: Option<String>,
    pub target: Option<String>,
    class: Option<String>,
    id: Option<String>,
}

impl Annotations {
    /// Reads lines of a name and then `key=value` pairs, with tabs between. What could run a script, or add any
    /// markup, is left out with a warning.
    pub fn parse(lines: &[Vec<u8>], report: &Report) -> Result<Self> {
        let mut annotations = Self::default();
        let mut left_out = BTreeSet::new();
        for line in lines {
            let malformed =
                || Error::new("a line is not a name and then, after tabs, `key=value` pairs").excerpt(line);
            let (name, pairs) = line.split_once_str("\t").ok_or_else(malformed)?;
            let annotation = annotations.0.entry(name.to_vec()).or_default();
            for pair in pairs.split_str("\t").filter(|pair| !pair.is_empty()) {
                let (key, value) = pair.split_once_str("=").ok_or_else(malformed)?;
                let value =
                    text::printable(value.trim_with(|character| character == ' ' || character == '"'));
                match key.trim_ascii() {
                    b"title" => annotation.title = Some(value.into()),
                    b"href" | b"xlink:href" if is_plain_link(&value) => annotation.href = Some(value.into()),
                    b"target" => annotation.target = Some(value.into()),
                    b"class" => annotation.class = Some(value.into()),
                    b"id" => annotation.id = Some(value.into()),
                    _ => _ = left_out.insert(key.as_bstr()),
                }
            }
        }
        if !left_out.is_empty() {
            report.note(format!(
                "left out attributes that could run a script or add markup: {}",
                text::list(left_out)
            ));
        }
        Ok(annotations)
    }

    pub fn of(&self, name: &[u8]) -> Option<&Annotation> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &Annotation)> {
        self.0.iter().map(|(name, annotation)| (name.as_slice(), annotation))
    }
}

impl Annotation {
    /// Opens the element that goes round a frame, and returns its closing tag.
    pub fn push_opening(&self, out: &mut String) -> &'static str {
        let target = self.href.as_ref().map(|_| self.target.clone().unwrap_or("_top".to_owned()));
        out.push_str(if self.href.is_some() { "<a" } else { "<g" });
        for (key, value) in
            [("href", &self.href), ("target", &target), ("class", &self.class), ("id", &self.id)]
        {
            if let Some(value) = value {
                put!(out, r#" {key}="{}""#, escaped(value.as_bytes()));
            }
        }
        out.push('>');
        if self.href.is_some() { "</a>" } else { "</g>" }
    }
}

/// Whether following a link only opens a page or a file.
fn is_plain_link(link: &str) -> bool {
    let before_path = link.split(['/', '?', '#']).next().unwrap_or_default();
    let is_known =
        |scheme: &str| ["http", "https", "file"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
    before_path.split_once(':').is_none_or(|(scheme, _)| is_known(scheme))
}

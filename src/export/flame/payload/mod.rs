//! The whole profile as the script reads it: JSON, deflated, in base64. `script/model/payload.js` describes
//! each field.

mod contents;
mod names;
mod pack;
mod page_facts;
mod stacks;
mod verdicts;

use super::settings::Settings;
use super::subject::Subject;
use crate::error::{Error, Result};

/// Appends the elements that hold the payload, which suit SVG and HTML alike.
pub fn push(out: &mut String, subject: &Subject, settings: &Settings) -> Result<()> {
    let json = serde_json::to_vec(&contents::Contents::of(subject, settings)?).map_err(Error::new)?;
    pack::push(out, &json, settings.pace)
}

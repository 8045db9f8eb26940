//! The registry of input formats, as help and the manual show it.

use crate::cli::Listing;
use crate::import::{FORMATS, Format, Memory};

fn by_name() -> Vec<&'static Format> {
    let mut formats = FORMATS.to_vec();
    formats.sort_by_key(|format| format.name);
    formats
}

/// Each format's name and producers.
pub fn listing() -> Listing {
    let entries = by_name().iter().map(|format| (format.name.to_owned(), format.about)).collect();
    Listing { title: "Formats", entries }
}

/// All that the formats say of themselves, as a Markdown table.
pub fn table() -> String {
    let mut table =
        "| Name | Made by | To record | Weights, default first | Also records | Held whole |\n".to_owned();
    table += "|---|---|---|---|---|---|\n";
    for format in by_name() {
        let name = format!("`{}`", format.name);
        let facts = format.provides.names().collect::<Vec<_>>().join(", ");
        let whole = if format.memory == Memory::Whole { "yes" } else { "" };
        let cells = [&name, format.about, format.recorded_by, format.measures, &facts, whole];
        table += &format!("| {} |\n", cells.map(|cell| cell.replace('|', r"\|")).join(" | "));
    }
    table
}

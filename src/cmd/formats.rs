//! The registries of input and output formats, as flags, help and the manual show them.

use crate::cli::Listing;
use crate::export::OUTPUTS;
use crate::import::{FORMATS, Format, Memory};

/// The array of the names in a registry, for a flag's choices.
macro_rules! names_of {
    ($registry:expr) => {
        const {
            let mut names = [""; $registry.len()];
            let mut index = 0;
            while index < names.len() {
                names[index] = $registry[index].name;
                index += 1;
            }
            names
        }
    };
}
pub(super) use names_of;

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

/// The names of files that ask for each output format.
pub fn file_name_listing() -> Listing {
    let named = OUTPUTS.iter().filter(|format| !format.file_names.is_empty());
    Listing {
        title: "Outputs",
        entries: named.map(|format| (format.file_names.join(" "), format.about)).collect(),
    }
}

/// All that the input formats say of themselves, as a Markdown table.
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

//! `--help`, `-h` and the short usage.

use super::spec::{Flag, Listing, Spec};

const WIDTH: usize = 80;
/// Where the text starts beside a listed name, and beside a flag.
const LISTING_COLUMN: usize = 24;
const HELP_COLUMN: usize = 28;

pub fn usage(spec: &Spec) -> String {
    let lead = |index| if index == 0 { "usage:" } else { "      " };
    let forms = spec
        .usage
        .iter()
        .enumerate()
        .map(|(index, form)| format!("{} {} {form}", lead(index), spec.command()));
    forms.collect::<Vec<_>>().join("\n")
}

/// One screen: a line for each of the tool's own flags.
pub fn brief(spec: &Spec) -> String {
    let mut help = format!("{} - {}\n\n{}\n\n", spec.command(), spec.summary, usage(spec));
    for flag in spec.flags().filter(|flag| !flag.is_shared && !flag.is_inherited) {
        wrap(&mut help, &flag_label(flag), HELP_COLUMN, &format!("{}.", flag.first_sentence()));
    }
    help.push('\n');
    let has_shared = spec.flags().any(|flag| flag.is_shared);
    let shared = if has_shared { ", the options that select samples and name frames," } else { "" };
    wrap(&mut help, "", 0, &format!("`{} --help` has the details{shared} and examples.", spec.command()));
    help
}

fn flag_label(flag: &Flag) -> String {
    let short = flag.short.map_or("    ".to_owned(), |short| format!("-{short}, "));
    format!("  {short}--{}{}", flag.long, flag.placeholder())
}

/// The whole help.
pub fn full(spec: &Spec, listing: Option<&Listing>) -> String {
    let mut help = format!("{} - {}\n\n{}\n", spec.command(), spec.summary, usage(spec));
    for paragraph in spec.paragraphs() {
        help.push('\n');
        if paragraph.starts_with(' ') {
            help += &format!("{paragraph}\n");
        } else {
            wrap(&mut help, "", 0, paragraph);
        }
    }
    if let Some(Listing { title, entries }) = listing {
        help += &format!("\n{title}:\n");
        entries.iter().for_each(|(name, about)| wrap(&mut help, &format!("  {name}"), LISTING_COLUMN, about));
    }
    for group in spec.groups {
        help += &format!("\n{}:\n", group.title);
        for flag in group.flags {
            wrap(&mut help, &flag_label(flag), HELP_COLUMN, &flag.description());
        }
    }
    help += "\nExamples:\n";
    for (purpose, command) in spec.examples {
        help += &format!("  # {purpose}\n  {command}\n");
    }
    help
}

/// Appends `label`, and `text` wrapped in a column that starts at `indent`.
fn wrap(out: &mut String, label: &str, indent: usize, text: &str) {
    let mut line = label.to_owned();
    if !label.is_empty() && label.len() + 2 > indent {
        *out += &(std::mem::take(&mut line) + "\n");
    }
    for word in text.split_whitespace() {
        if line.len() > indent && line.len() + 1 + word.len() > WIDTH {
            // A line that opened with a flag's name would read as that flag's entry, so one word goes with it.
            let last_blank =
                if word.starts_with("--") { line.rfind(' ').filter(|&at| at > indent) } else { None };
            let carried = last_blank.map(|at| line.split_off(at)).unwrap_or_default();
            *out += &(line + "\n");
            line = format!("{:indent$}{}", "", carried.trim_start());
        }
        line = if line.len() > indent { format!("{line} {word}") } else { format!("{line:indent$}{word}") };
    }
    *out += &(line + "\n");
}

//! `--help` and the short usage.

use super::Spec;

const WIDTH: usize = 80;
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

/// The whole help. `tools` are listed, for the command that holds them.
pub fn full(spec: &Spec, tools: &[&Spec]) -> String {
    let mut help = format!("{} - {}\n\n{}\n", spec.command(), spec.summary, usage(spec));
    for paragraph in spec.paragraphs() {
        help.push('\n');
        if paragraph.starts_with(' ') {
            help += &format!("{paragraph}\n");
        } else {
            wrap(&mut help, "", 0, paragraph);
        }
    }
    if !tools.is_empty() {
        help += "\nTools:\n";
        tools.iter().for_each(|tool| wrap(&mut help, &format!("  {}", tool.command()), 24, tool.summary));
    }
    for group in spec.groups {
        help += &format!("\n{}:\n", group.title);
        for flag in group.flags {
            let short = flag.short.map_or("    ".to_owned(), |short| format!("-{short}, "));
            let names = format!("  {short}--{}{}", flag.long, flag.placeholder());
            wrap(&mut help, &names, HELP_COLUMN, &flag.description());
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
        // A line that opened with a flag's name would read as that flag's entry.
        if line.len() > indent && line.len() + 1 + word.len() > WIDTH {
            let carried =
                if word.starts_with("--") { line.rfind(' ').filter(|&at| at > indent) } else { None };
            let carried = carried.map(|at| line.split_off(at)).unwrap_or_default();
            *out += &(line + "\n");
            line = format!("{:indent$}{}", "", carried.trim_start());
        }
        line = if line.len() > indent { format!("{line} {word}") } else { format!("{line:indent$}{word}") };
    }
    *out += &(line + "\n");
}

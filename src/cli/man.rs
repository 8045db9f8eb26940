//! Man pages.

use super::spec::{Listing, Spec};

/// Pages carry the date of the release, so that they are the same on every build.
const DATE: &str = "2026-12-25";

/// A word that would take a line of running text past this many bytes starts the next line.
const PROSE_WIDTH: usize = 72;

/// A tool's page.
pub fn page(spec: &Spec, listing: Option<&Listing>) -> String {
    let command = spec.command();
    let version = env!("CARGO_PKG_VERSION");
    let mut page =
        format!(".TH {} 1 {DATE} \"stackutils {version}\" \"User Commands\"\n", command.to_uppercase());
    page += &format!(".SH NAME\n{} \\- {}\n.SH SYNOPSIS\n", escape(&command), escape(spec.summary));
    let forms = spec.usage.iter().map(|form| format!(".B {}\n{}", escape(&command), prose(form)));
    page += &forms.collect::<Vec<_>>().join(".br\n");
    let paragraphs =
        spec.paragraphs().map(|text| if text.starts_with(' ') { verbatim(text) } else { prose(text) });
    page += &format!(".SH DESCRIPTION\n{}", paragraphs.collect::<Vec<_>>().join(".PP\n"));
    if let Some(Listing { title, entries }) = listing {
        page += &format!(".SH {}\n", title.to_uppercase());
        for (name, about) in entries {
            page += &format!(".TP\n.B {}\n{}", escape(name), prose(about));
        }
    }
    page += ".SH OPTIONS\n";
    for group in spec.groups {
        page += &format!(".SS {}\n", group.title);
        for flag in group.flags {
            let short = flag.short.map_or(String::new(), |short| format!("\\fB\\-{short}\\fR, "));
            let long = escape(flag.long);
            let value = escape(&flag.placeholder());
            page += &format!(".TP\n{short}\\fB\\-\\-{long}\\fI{value}\\fR\n{}", prose(&flag.description()));
        }
    }
    page += &format!(".SH MEMORY\n{}.SH EXIT STATUS\n", prose(spec.memory));
    page += &prose(
        "0 is success, 1 is no match or a tripped gate in the tools that have one, 2 is trouble, and 3 is a gate that cannot tell.",
    );
    let examples = spec.examples.iter().map(|(purpose, command)| {
        format!("{}.PP\n{}", prose(&format!("{purpose}:")), verbatim(&format!("    {command}")))
    });
    page += &format!(".SH EXAMPLES\n{}", examples.collect::<Vec<_>>().join(".PP\n"));
    if !spec.is_multicall() {
        page += ".SH SEE ALSO\n.BR stackutils (1)\n";
    }
    page
}

/// Text that roff prints as it is.
fn escape(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' => "\\e".to_owned(),
        '-' => "\\-".to_owned(),
        '\'' => "\\(aq".to_owned(),
        '`' => "\\(ga".to_owned(),
        '^' => "\\(ha".to_owned(),
        '~' => "\\(ti".to_owned(),
        _ if character.is_ascii() => character.to_string(),
        _ => format!("\\[u{:04X}]", u32::from(character)),
    });
    escaped.collect()
}

/// One line of input to roff, where a leading dot would start a request.
fn line(text: &str) -> String {
    format!("{}{text}\n", if text.starts_with('.') { "\\&" } else { "" })
}

/// Lines that roff neither fills nor breaks.
fn verbatim(text: &str) -> String {
    format!(".nf\n{}.fi\n", text.lines().map(|text| line(&escape(text))).collect::<String>())
}

/// Running text, in lines short enough for `mandoc -Tlint`, with what is in backquotes set in bold.
fn prose(text: &str) -> String {
    let pieces = text.split('`').enumerate();
    let marked = pieces.map(|(index, piece)| match index % 2 {
        0 => escape(piece),
        _ => format!("\\fB{}\\fR", escape(piece)),
    });
    let mut out = String::new();
    let mut current = String::new();
    for word in marked.collect::<String>().split_whitespace() {
        if !current.is_empty() && (current.len() + word.len() > PROSE_WIDTH || current.ends_with('.')) {
            out += &line(&std::mem::take(&mut current));
        }
        current += if current.is_empty() { "" } else { " " };
        current += word;
    }
    out + &line(&current)
}

//! Completions for bash, zsh and fish: a file per command, as each shell loads them on demand.
//!
//! Each function's `tools` is empty, except for `stackutils` itself. There the first argument is completed
//! to a tool's name, and the rest of the line by that tool's own completion.

use super::spec::{Flag, Spec, Value};

pub fn bash(spec: &Spec, tools: &[&Spec]) -> String {
    let command = spec.command();
    let function = format!("_{}", command.replace('-', "_"));
    let mut script = format!("# shellcheck shell=bash\n{function}() {{\n");
    script += "    local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]}\n";
    if !tools.is_empty() {
        let names = tools.iter().map(|tool| tool.name).collect::<Vec<_>>();
        script += &format!(
            r#"    local tool=${{COMP_WORDS[1]#stack-}}
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W 'install {}' -- "$word")
        return
    fi
    case $tool in
        {})
            # shellcheck source=/dev/null
            source "${{BASH_SOURCE[0]%/*}}/stack-$tool" && "_stack_${{tool//-/_}}"
            return ;;
    esac
"#,
            names.join(" "),
            names.join("|")
        );
    }
    script += "    # bash makes three words of --flag=value.\n";
    script += "    [[ $word == = ]] && word=\n    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}\n";
    script += "    COMPREPLY=()\n    case $flag in\n";
    let offer = |what: &str| format!("mapfile -t COMPREPLY < <(compgen {what} -- \"$word\")");
    for flag in spec.flags() {
        let action = match flag.value {
            Value::None | Value::Optional(_, []) => continue,
            Value::Choice(_, choices) | Value::Optional(_, choices) => {
                offer(&format!("-W '{}'", choices.join(" ")))
            }
            Value::Dir(_) => "compopt +o default -o dirnames 2>/dev/null".to_owned(),
            Value::File(_) | Value::Files(_) => ":".to_owned(),
            Value::Text(_) | Value::Pair(_) => "compopt +o default 2>/dev/null".to_owned(),
        };
        script += &format!("        {}) {action}; return ;;\n", spellings(flag).join("|"));
    }
    let flags = spec.flags().flat_map(spellings).collect::<Vec<_>>().join(" ");
    script += &format!(
        "    esac\n    if [[ $word == -* ]]; then\n        {}\n    fi\n",
        offer(&format!("-W '{flags}'"))
    );
    script + &format!("}}\ncomplete -o default -F {function} {command}\n")
}

/// `-o` and `--output`.
fn spellings(flag: &Flag) -> Vec<String> {
    flag.short.map(|short| format!("-{short}")).into_iter().chain([format!("--{}", flag.long)]).collect()
}

pub fn zsh(spec: &Spec, tools: &[&Spec]) -> String {
    let quote = |text: &str| text.replace('\'', r"'\''");
    let mut script = format!("#compdef {}\n", spec.command());
    if !tools.is_empty() {
        script += "if (( CURRENT > 2 && $+functions[_stack-${words[2]#stack-}] )); then\n";
        script += "  shift words\n  (( CURRENT-- ))\n  _stack-${words[1]#stack-}\n  return\nfi\n";
    }
    script += "_arguments -s -S \\\n";
    for flag in spec.flags() {
        let help = flag
            .first_sentence()
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]")
            .replace(':', r"\:");
        let name = flag.placeholder().trim_matches([' ', '[', ']', '=']).to_lowercase();
        // How a value attaches to the short and to the long spelling, and how it is completed.
        let (joins, action) = match flag.value {
            Value::None => (["", ""], String::new()),
            Value::Optional(_, choices) => (["-", "=-"], format!("::{name}:({})", choices.join(" "))),
            Value::Choice(_, choices) => (["+", "="], format!(":{name}:({})", choices.join(" "))),
            Value::File(_) | Value::Files(_) => (["+", "="], format!(":{name}:_files")),
            Value::Dir(_) => (["+", "="], format!(":{name}:_files -/")),
            Value::Text(_) => (["+", "="], format!(":{name}: ")),
            Value::Pair(_) => (["+", "="], format!(":{name}: :{name}: ")),
        };
        for spelling in spellings(flag) {
            let join = joins[usize::from(spelling.starts_with("--"))];
            script += &format!("  '*{spelling}{join}[{}]{action}' \\\n", quote(&help));
        }
    }
    if !tools.is_empty() {
        let names = tools.iter().map(|tool| tool.name).collect::<Vec<_>>();
        script += &format!("  '1:tool:(install {})' \\\n", names.join(" "));
    }
    script + "  '*:file:_files'\n"
}

pub fn fish(spec: &Spec, tools: &[&Spec]) -> String {
    let quote = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let command = spec.command();
    let mut script = String::new();
    for flag in spec.flags() {
        let short = flag.short.map_or(String::new(), |short| format!(" -s {short}"));
        let value = match flag.value {
            Value::None | Value::Optional(_, []) => String::new(),
            Value::Optional(_, choices) => format!(" -f -a {}", quote(&choices.join(" "))),
            Value::Choice(_, choices) => format!(" -x -a {}", quote(&choices.join(" "))),
            Value::File(_) | Value::Files(_) => " -r -F".to_owned(),
            Value::Dir(_) => " -x -a '(__fish_complete_directories)'".to_owned(),
            Value::Text(_) | Value::Pair(_) => " -x".to_owned(),
        };
        script += &format!(
            "complete -c {command}{short} -l {}{value} -d {}\n",
            flag.long,
            quote(flag.first_sentence())
        );
    }
    if tools.is_empty() {
        return script;
    }
    script += &format!("complete -c {command} -n __fish_use_subcommand -f -a install -d 'Make the links'\n");
    for tool in tools {
        let name = tool.name;
        let summary = quote(tool.summary);
        script += &format!("complete -c {command} -n __fish_use_subcommand -f -a {name} -d {summary}\n");
    }
    script += &format!(
        "function __{command}_tool\n    set -l words (commandline -opc) (commandline -ct)\n    \
         set words[2] stack-(string replace -r '^stack-' '' -- $words[2])\n    \
         complete -C (string join ' ' -- $words[2..])\nend\n\
         complete -c {command} -n 'not __fish_use_subcommand' -a '(__{command}_tool)'\n"
    );
    script
}

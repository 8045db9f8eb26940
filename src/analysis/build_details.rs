//! What compilers and runtimes put into a function's name that differs from one build or run to the next.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::folded::{self, ANONYMOUS, BRACKETS, outside_brackets};
use crate::model::Source;
use crate::sys::text;

/// What GCC and LLVM call the copies and parts that they make of a function, as in `f.isra.0`.
const CLONE_WORDS: [&str; 9] =
    ["llvm", "isra", "constprop", "part", "lto_priv", "__uniq", "specialized", "clone", "cold"];

/// Patterns whose matches [`strip`] takes out of a name, except for the text of their capture groups.
const DETAILS: [&str; 8] = [
    // The notes that demanglers make of clone suffixes.
    r" \[clone \.[^\]]*\]| \(\.[a-z_][\w.]*\)$",
    // Rust's hashes: of a symbol, demangled or not, and of a crate.
    r"::h[0-9a-f]{16}\b|17h[0-9a-f]{16}(E)\b|\b\[[0-9a-f]{8,16}\](::)",
    // The JVM's hidden classes, which have a serial number, an address or both.
    r"(\$\$Lambda|LambdaForm\$[A-Z]+)(?:\$\d+)?(?:[/.+_](?:0x[0-9a-f]+|\d+)\b)*",
    r"(\$Proxy|jdk[./]proxy|Generated[A-Za-z]+Accessor)\d+",
    r"(CGLIB\$\$|\$ByteBuddy\$|\$HibernateProxy\$|\$MockitoMock\$)[0-9A-Za-z]+",
    // The tiers of V8, of .NET and of async-profiler.
    r"^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[*~^+]'?",
    r"\[(?:Tier[01]\w*|QuickJitted|MinOptJitted|Optimized\w*|Instrumented\w*|PreJIT|ReadyToRun)\]$",
    r"_\[[01]\]$",
];

static ANY_DETAIL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("(?-u){}", DETAILS.join("|"));
    Regex::new(&pattern).expect("the patterns are valid")
});

/// The numbers that compilers give anonymous functions: Go's `f.func1.2`, the `#1` of Rust and GCC, Clang's `$_1`,
/// the `$1` of Java and Scala, and those of OpenMP and C#. The first group is what precedes the number.
static CLOSURE_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)(\.func|\.gowrap|\.deferwrap|#|\$_?|_omp_fn\.|>b__|DisplayClass)(\d+(?:[._]\d+)*)";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a name says nothing of which function it is. Python's may follow the name of the enclosing function.
pub fn is_nameless(function: &[u8]) -> bool {
    const NAMELESS: [&str; 8] = [
        "(anonymous function)",
        "<anonymous>",
        "{closure}",
        "<lambda>",
        "<genexpr>",
        "<listcomp>",
        "<dictcomp>",
        "<setcomp>",
    ];
    function.ends_with(ANONYMOUS)
        || NAMELESS.iter().any(|name| function.ends_with_str(name))
        || is_bare_tier(function)
}

/// Splits off the source that a runtime has written into a function's name: with a line, as folded text spells it,
/// or without, as in CPython's `py::f:/app/a.py` and py-spy's `f (app/a.py)`.
pub fn split_source(name: &[u8]) -> (&[u8], Option<Source<'_>>) {
    let located = folded::parse_frame(name);
    if located.source.is_some() {
        return (located.function, located.source);
    }
    let parts = match name.strip_prefix(b"py::") {
        Some(rest) => rest.find_byte(b':').map(|colon| (&name[..b"py::".len() + colon], &rest[colon + 1..])),
        None => name
            .strip_suffix(b")")
            .filter(|name| name.ends_with(b".py"))
            .and_then(|name| name.split_once_str(" (")),
    };
    parts.map_or((name, None), |(function, file)| (function, Some(Source::new(file, 0))))
}

/// The numbers of the anonymous functions in a name, the outermost first.
pub fn closure_numbers(function: &[u8]) -> Vec<u64> {
    let mut numbers = Vec::new();
    // Every match of `CLOSURE_NUMBER` has a digit after one of these texts. Checking that first spares most runs
    // the compiling of the pattern.
    let follows_opening = |at: usize| {
        ["#", "$", "$_", ".func", "wrap", "_fn.", "b__", "Class"]
            .iter()
            .any(|opening| function[..at].ends_with(opening.as_bytes()))
    };
    if (0..function.len()).any(|at| function[at].is_ascii_digit() && follows_opening(at)) {
        for found in CLOSURE_NUMBER.captures_iter(function) {
            let parts = found[2].split(|byte| !byte.is_ascii_digit());
            numbers.extend(parts.filter_map(|digits| text::number(digits, 10)));
        }
    }
    numbers
}

pub fn without_closure_numbers(function: &[u8]) -> Vec<u8> {
    CLOSURE_NUMBER.replace_all(function, b"$1".as_slice()).into_owned()
}

/// A function's name without clone suffixes, return type, hashes, generated classes' numbers and JIT tier.
pub fn strip(function: &[u8]) -> Vec<u8> {
    if is_bare_tier(function) {
        return ANONYMOUS.to_vec();
    }
    let mut name = function.to_vec();
    if may_have_detail(function) && ANY_DETAIL.is_match(function) {
        let groups = |found: &regex::bytes::Captures| -> Vec<u8> {
            found.iter().skip(1).flatten().flat_map(|group| group.as_bytes()).copied().collect()
        };
        name = ANY_DETAIL.replace_all(function, groups).into_owned();
    }
    name.truncate(without_clone_suffixes(&name).len());
    name.drain(..return_type_length(&name));
    if name.is_empty() { function.to_vec() } else { name }
}

/// False of a name that none of [`DETAILS`] can match. Most profiles have only such names, and are spared the
/// millisecond that it takes to compile the patterns.
fn may_have_detail(name: &[u8]) -> bool {
    let is_hash =
        |at: usize| name.get(at..at + 16).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    name.iter().enumerate().any(|(at, byte)| match (byte, &name[at + 1..]) {
        (b'$', _) | (b':', [b'*' | b'^' | b'+', ..]) | (b'(', [b'.', ..]) => true,
        (b'[', _) => at > 0,
        (b':', [b'~', ..]) => !name[..at].ends_with(b":"),
        (b'h', _) => is_hash(at + 1),
        // The ends of `Accessor` and `proxy`.
        (b'r' | b'y', [b'0'..=b'9', ..]) => true,
        _ => false,
    })
}

fn without_clone_suffixes(mut name: &[u8]) -> &[u8] {
    let split = |name| <[u8]>::rsplit_once_str(name, ".").filter(|(before, _)| !before.is_empty());
    while let Some((before, last)) = split(name) {
        let is_number =
            last.first().is_some_and(u8::is_ascii_digit) && last.iter().all(u8::is_ascii_hexdigit);
        name = match split(before) {
            _ if last == b"cold" || last == b"localalias" => before,
            Some((function, word))
                if is_number && CLONE_WORDS.iter().any(|known| known.as_bytes() == word) =>
            {
                function
            }
            _ => break,
        };
    }
    name
}

/// Whether this is how V8 names a function without a name to perf, such as `JS:*`.
fn is_bare_tier(function: &[u8]) -> bool {
    matches!(function, [.., b':', b'*' | b'~' | b'^' | b'+'] | [.., b':', b'*' | b'+', b'\''])
        && ANY_DETAIL.find(function).is_some_and(|found| found.len() == function.len())
}

/// The length of the return type that a demangler puts before a C++ template, with its blank; else 0.
fn return_type_length(name: &[u8]) -> usize {
    const BUILT_IN: [&str; 9] =
        ["void", "bool", "char", "short", "int", "long", "unsigned", "float", "double"];
    if !name.contains(&b' ') {
        return 0;
    }

    let mut start = 0;
    let mut end = name.len();
    for at in outside_brackets(name, BRACKETS) {
        let follows_name = at > start && name[at - 1] != b':';
        let opens_parameters = name[at] == b'(' && follows_name;
        if opens_parameters || !follows_name && name[at..].starts_with(b"operator") {
            end = at;
            break;
        }
        if name[at] == b' ' {
            start = at + 1;
        }
    }
    let function = &name[start..end];
    let is_operator = name[end..].starts_with(b"operator");
    let is_template =
        function.ends_with(b">") && !function.starts_with(b"<") || is_operator && name[end..].contains(&b'<');
    let first_word = name.split(|byte| b" *&".contains(byte)).next().unwrap_or_default();
    let is_built_in = BUILT_IN.iter().any(|word| word.as_bytes() == first_word);
    let is_named = name[start..].first().is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'_')
        || name[start..].starts_with(b"(anonymous namespace)");
    if is_named && (is_template || is_built_in && (is_operator || function.contains_str("::"))) {
        start
    } else {
        0
    }
}

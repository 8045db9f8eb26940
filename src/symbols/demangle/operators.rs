//! The two-letter codes of C++'s operators.

/// Code, spelling, and number of operands; 0 where the expression has a form of its own.
#[rustfmt::skip]
const OPERATORS: [(&str, &str, u8); 53] = [
    ("nw", "new", 0), ("na", "new[]", 0), ("dl", "delete ", 1), ("da", "delete[] ", 1), ("aw", "co_await ", 1),
    ("sz", "sizeof ", 1), ("az", "alignof ", 1), ("cl", "()", 0), ("ix", "[]", 0), ("qu", "?", 0),
    ("ps", "+", 1), ("ng", "-", 1), ("ad", "&", 1), ("de", "*", 1), ("co", "~", 1), ("nt", "!", 1),
    ("pp", "++", 1), ("mm", "--", 1), ("pl", "+", 2), ("mi", "-", 2), ("ml", "*", 2), ("dv", "/", 2),
    ("rm", "%", 2), ("an", "&", 2), ("or", "|", 2), ("eo", "^", 2), ("ls", "<<", 2), ("rs", ">>", 2),
    ("aS", "=", 2), ("pL", "+=", 2), ("mI", "-=", 2), ("mL", "*=", 2), ("dV", "/=", 2), ("rM", "%=", 2),
    ("aN", "&=", 2), ("oR", "|=", 2), ("eO", "^=", 2), ("lS", "<<=", 2), ("rS", ">>=", 2),
    ("eq", "==", 2), ("ne", "!=", 2), ("lt", "<", 2), ("gt", ">", 2), ("le", "<=", 2), ("ge", ">=", 2),
    ("ss", "<=>", 2), ("aa", "&&", 2), ("oo", "||", 2), ("cm", ",", 2),
    ("pm", "->*", 2), ("pt", "->", 2), ("dt", ".", 2), ("ds", ".*", 2),
];

pub struct Operator {
    pub spelling: &'static str,
    pub operands: u8,
}

/// The operator whose code `mangled` starts with.
pub fn operator(mangled: &str) -> Option<Operator> {
    let &(_, spelling, operands) = OPERATORS.iter().find(|(code, ..)| mangled.starts_with(code))?;
    Some(Operator { spelling, operands })
}

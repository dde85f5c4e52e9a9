//! Shortens the names of C++ for the text of a finding. Its JSON keeps them whole.

use std::borrow::Cow;

/// The text of a finding shows this many characters from the start and from the end of a name.
const NAME_HEAD: usize = 200;
const NAME_TAIL: usize = 40;

/// Returns a name without its middle, if templates have made it too long to read.
pub fn shortened(name: &str) -> Cow<'_, str> {
    let starts: Vec<_> = name.char_indices().map(|(start, _)| start).collect();
    match starts.len().checked_sub(NAME_TAIL) {
        Some(tail) if tail > NAME_HEAD => {
            format!("{}...{}", &name[..starts[NAME_HEAD]], &name[starts[tail]..]).into()
        }
        _ => name.into(),
    }
}

/// Returns the name in a function's signature, without template arguments, parameters or the type
/// of the result. Anything but a signature stays as it is.
pub fn qualified_name(signature: &str) -> Cow<'_, str> {
    if !signature.contains('(') {
        return shortened(signature);
    }
    let mut name = String::new();
    let mut depth = 0;
    for letter in signature.replace("(anonymous namespace)::", "").chars() {
        let is_operator = depth == 0
            && (name.ends_with("operator") || letter == '<' && name.ends_with("operator<"));
        match letter {
            '<' | '(' if !is_operator => depth += 1,
            '>' | ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => name.push(letter),
            _ => {}
        }
    }
    let name = name.replace(" const", "");
    let name = name.split(" [clone").next().unwrap_or_default();
    let name = name.trim_end_matches([' ', '&']);
    let before_operator = name.split("operator").next().unwrap_or_default();
    let start = before_operator.rfind(' ').map_or(0, |space| space + 1);
    name[start..].to_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_loses_all_but_its_name() {
        for (signature, name) in [
            ("main", "main"),
            ("operator()", "operator()"),
            ("<T as Trait>::call", "<T as Trait>::call"),
            (
                "unsigned int a::b<c<int>, (char)1>::d<e>(f (*)(int)) const &",
                "a::b::d",
            ),
            ("a::(anonymous namespace)::b(int) [clone .cold]", "a::b"),
            (
                "main::{lambda(int)#1}::operator()(int) const",
                "main::{lambda#1}::operator()",
            ),
            ("a::operator<<(b<int>)", "a::operator<<"),
            ("operator new(unsigned long)", "operator new"),
        ] {
            assert_eq!(qualified_name(signature), name);
        }
    }

    #[test]
    fn a_long_name_loses_its_middle() {
        let name = "é".repeat(1000);
        assert_eq!(shortened(&name).chars().count(), NAME_HEAD + 3 + NAME_TAIL);
    }
}

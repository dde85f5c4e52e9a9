//! Expands the patterns in which the table spells the names of built-ins.
//!
//! Braces list alternatives, as in a shell: `vload{2,4}` stands for `vload2` and `vload4`. An
//! alternative may be empty. Braces do not nest.

use rustc_hash::FxHashMap;

/// Returns each name that the patterns of `rows` stand for, with what its row says.
pub fn index<'r, T>(rows: &'r [(&str, T)]) -> FxHashMap<String, &'r T> {
    let names = |(patterns, row): &'r (&str, T)| expand(patterns).map(move |name| (name, row));
    rows.iter().flat_map(names).collect()
}

/// Returns the names that `patterns`, which white space separates, stand for.
pub fn expand(patterns: &str) -> impl Iterator<Item = String> {
    let mut names = Vec::new();
    for pattern in patterns.split_whitespace() {
        expand_after(&mut String::new(), pattern, &mut names);
    }
    names.into_iter()
}

fn expand_after(prefix: &mut String, pattern: &str, names: &mut Vec<String>) {
    let Some((literal, rest)) = pattern.split_once('{') else {
        return names.push([prefix, pattern].concat());
    };
    let (alternatives, rest) = rest.split_once('}').expect("the table closes its braces");
    let length = prefix.len();
    for alternative in alternatives.split(',') {
        prefix.extend([literal, alternative]);
        expand_after(prefix, rest, names);
        prefix.truncate(length);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_combination_of_alternatives_is_a_name() {
        let names: Vec<_> = super::expand("one\n {a,b}_x{,2}").collect();
        assert_eq!(names, ["one", "a_x", "a_x2", "b_x", "b_x2"]);
    }
}

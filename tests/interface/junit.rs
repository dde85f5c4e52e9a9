//! The elements, attributes and values of the JUnit file of `softgen matrix`.

use crate::facts::{Facts, assert_still_hold};
use crate::workspace::{Workspace, printed_by};

/// The command passes silently on the first device, and prints awkward text and fails on the second.
const MATRIX: &str = r#"matrix -d gen7 -d gen8 --junit junit.xml sh -c
    'test $SOFTGEN_DEVICE = 0x0166@beignet || { printf "<a>\t& \047b\042\r\n\033[1m\377"; exit 3; }'"#;

#[test]
fn elements_and_attributes() {
    let workspace = Workspace::new("junit");
    printed_by(&mut workspace.softgen(MATRIX));
    assert_still_hold("junit.txt", &describe(&workspace.read("junit.xml")));
}

/// Describes XML that has no comments or CDATA. An element's path has the name of each ancestor.
fn describe(xml: &str) -> Facts {
    let mut facts = Facts::new();
    let mut open: Vec<String> = Vec::new();
    for part in xml.split('<').skip(1) {
        let (tag, text) = part.split_once('>').unwrap();
        if tag.starts_with('?') {
            facts.insert(format!("<{tag}>"));
            continue;
        }
        if tag.starts_with('/') {
            open.pop();
            continue;
        }
        let (element, attributes) = parse_tag(tag);
        open.push(match attributes.iter().find(|(key, _)| *key == "name") {
            Some((_, name)) => format!("{element}[{name}]"),
            None => element.into(),
        });
        let path = open.join("/");
        facts.insert(format!("{path} exists"));
        for (key, value) in attributes {
            facts.insert(match key == "time" && value.parse::<f64>().is_ok() {
                true => format!("{path} @{key} is a number"),
                false => format!("{path} @{key} = {:?}", unescape(value)),
            });
        }
        if element == "system-out" {
            facts.insert(format!("{path} = {:?}", unescape(text)));
        }
        if tag.ends_with('/') {
            open.pop();
        }
    }
    assert!(open.is_empty(), "{xml}");
    facts
}

/// Returns the element's name and its attributes.
fn parse_tag(tag: &str) -> (&str, Vec<(&str, &str)>) {
    let (element, rest) = tag
        .split_once(' ')
        .unwrap_or((tag.trim_end_matches('/'), ""));
    let pieces: Vec<&str> = rest.split('"').collect();
    let attributes = pieces
        .chunks_exact(2)
        .map(|pair| (pair[0].trim_matches([' ', '=']), pair[1]));
    (element, attributes.collect())
}

fn unescape(text: &str) -> String {
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&apos;", "'"),
        ("&amp;", "&"),
    ];
    entities
        .iter()
        .fold(text.into(), |text, (entity, character)| {
            text.replace(entity, character)
        })
}

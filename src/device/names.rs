//! Finds chips by the names that people know: code names, product names, generations and templates.
//!
//! Names are compared by their letters and digits, without trade marks and without words such as
//! "Intel" and "Graphics". So `uhd-620` is the same name as `Intel(R) UHD Graphics 620`.

use super::driver::Family;
use super::generation::Generation;
use super::registry::{self, Chip};

/// Each line of chips, with a well-known chip that stands for it, and its other names.
#[rustfmt::skip]
const CODE_NAMES: &[(&str, u16, &[&str])] = &[
    ("ivy-bridge", 0x0166, &["ivb"]),
    ("bay-trail", 0x0f31, &["byt"]),
    ("haswell", 0x0412, &["hsw"]),
    ("broadwell", 0x1616, &["bdw"]),
    ("cherryview", 0x22b0, &["chv", "braswell", "cherry-trail"]),
    ("skylake", 0x1912, &["skl"]),
    ("broxton", 0x5a84, &["bxt", "apollo-lake", "apl"]),
    ("kaby-lake", 0x5912, &["kbl"]),
    ("amber-lake", 0x591c, &["aml"]),
    ("gemini-lake", 0x3184, &["glk"]),
    ("coffee-lake", 0x3e92, &["cfl"]),
    ("whiskey-lake", 0x3ea0, &["whl"]),
    ("comet-lake", 0x9bc5, &["cml"]),
    ("ice-lake", 0x8a52, &["icl"]),
    ("tiger-lake", 0x9a49, &["tgl", "tgllp", "xe-lp"]),
    ("dg1", 0x4905, &[]),
    ("rocket-lake", 0x4c8a, &["rkl"]),
    ("alder-lake", 0x46a6, &["adl", "alder-lake-p", "adl-p"]),
    ("alder-lake-s", 0x4680, &["adl-s"]),
    ("alder-lake-n", 0x46d1, &["adl-n"]),
    ("twin-lake", 0x46d4, &[]),
    ("raptor-lake", 0xa7a0, &["rpl", "raptor-lake-p", "rpl-p"]),
    ("raptor-lake-s", 0xa780, &["rpl-s"]),
    ("alchemist", 0x56a0, &["dg2", "arc-a"]),
    ("arctic-sound", 0x56c0, &["ats-m"]),
    ("ponte-vecchio", 0x0bda, &["pvc"]),
    ("meteor-lake", 0x7d55, &["mtl", "meteor-lake-h", "mtl-h"]),
    ("meteor-lake-u", 0x7d45, &["mtl-u"]),
    ("arrow-lake", 0x7d51, &["arl", "arrow-lake-h", "arl-h"]),
    ("arrow-lake-s", 0x7d67, &["arl-s"]),
    ("arrow-lake-u", 0x7d41, &["arl-u"]),
    ("lunar-lake", 0x64a0, &["lnl"]),
    ("battlemage", 0xe20b, &["bmg", "arc-b"]),
    ("panther-lake", 0xb080, &["ptl", "panther-lake-h", "ptl-h"]),
    ("panther-lake-u", 0xb090, &["ptl-u"]),
    ("wildcat-lake", 0xfd80, &["wcl"]),
];

/// The products that Intel sells under a name which none of the drivers reports.
const OTHER_PRODUCTS: &[(&str, u16)] = &[
    ("HD 2500", 0x0152),
    ("HD 4000", 0x0166),
    ("HD 4200", 0x0a1e),
    ("HD 4400", 0x0a16),
    ("HD 4600", 0x0412),
    ("HD 5000", 0x0a26),
    ("Iris 5100", 0x0a2e),
    ("Iris Pro 5200", 0x0d26),
    ("Iris 6100", 0x162b),
    ("Iris Pro 6200", 0x1622),
    ("Arc A310", 0x56a6),
    ("Arc 130T", 0x7d51),
    ("Arc 140T", 0x7d51),
    ("Arc 130V", 0x64a0),
    ("Arc 140V", 0x64a0),
];

/// The words that most product names have, and that people leave out.
const FILLERS: [&str; 4] = ["intel", "graphics", "gpu", "series"];

/// Returns the words of `name` that tell it from other names, in lower case. Remarks in brackets,
/// such as `(TM)` and `(16GB)`, are left out.
fn words(name: &str) -> Vec<String> {
    let mut pieces = name.split('(');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text += " ";
        text += piece.split_once(')').map_or(piece, |(_, rest)| rest);
    }
    let mut text = text.to_lowercase();
    for filler in FILLERS {
        text = text.replace(filler, " ");
    }
    let words = text.split([' ', '\t', '\u{a0}', '-', '_', '.', '/', '®', '™']);
    let words = words.filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// Returns the form in which two names are equal if they differ only in case and spacing.
pub(super) fn key(name: &str) -> String {
    words(name).concat()
}

/// Returns the PCI ID at the end of a name such as `Intel(R) Graphics [0x46a6]`.
pub fn id_in_name(name: &str) -> Option<u16> {
    let (_, digits) = name.trim_end().strip_suffix(']')?.rsplit_once("[0x")?;
    u16::from_str_radix(digits, 16).ok()
}

/// Returns the names that each stand for one PCI ID. A template stands for its lowest ID.
fn id_names() -> Vec<(&'static str, u16)> {
    let mut names = Vec::new();
    for generation in Generation::ALL {
        names.push((generation.name(), generation.typical_chip()));
    }
    let mut templates: Vec<_> = registry::chips()
        .map(|chip| (chip.entry.template, chip.entry.pci_id))
        .collect();
    templates.sort_unstable();
    templates.dedup_by_key(|&mut (name, _)| name);
    names.extend(templates);
    for &(name, pci_id, others) in CODE_NAMES {
        names.push((name, pci_id));
        names.extend(others.iter().map(|&other| (other, pci_id)));
    }
    names
}

/// Returns the PCI ID for which `name` stands as a generation, a template or a code name.
pub(super) fn id_called(name: &str) -> Option<u16> {
    let wanted = key(name);
    let found = id_names().into_iter().find(|row| key(row.0) == wanted);
    found.map(|row| row.1)
}

/// Returns the code names whose PCI IDs start with the same byte as `pci_id`, each with its chip.
/// Intel gives such a range of IDs to one line of chips, or to close relatives.
pub(super) fn relatives(pci_id: u16) -> impl Iterator<Item = (&'static str, u16)> {
    let rows = CODE_NAMES.iter().map(|&(name, own, _)| (name, own));
    rows.filter(move |(_, own)| own >> 8 == pci_id >> 8)
}

/// Returns every product name, with a chip that has it. The chip is under the driver that reports
/// the name, if one does.
fn products() -> impl Iterator<Item = (&'static str, Chip)> {
    let all: Vec<Chip> = registry::chips().collect();
    let with_chip = |&(name, pci_id): &(&'static str, u16)| {
        let chip = all.iter().find(|chip| chip.entry.pci_id == pci_id)?;
        Some((name, *chip))
    };
    let others: Vec<_> = OTHER_PRODUCTS.iter().filter_map(with_chip).collect();
    let reported = all.into_iter().map(|chip| (chip.entry.name, chip));
    reported.chain(others)
}

/// Returns the chips of the product that has exactly this name.
pub fn product(name: &str) -> Vec<Chip> {
    let wanted = key(name);
    let found = products().filter(|(name, _)| !wanted.is_empty() && key(name) == wanted);
    found.map(|(_, chip)| chip).collect()
}

/// Returns the chips of the products whose names become `name` if some words are left out, as
/// `Arc A770` becomes `a770`.
pub(super) fn products_shortened_to(name: &str) -> Vec<Chip> {
    let wanted = key(name);
    let is_shortened = |name| {
        let words = words(name);
        let skip = |rest: &'_ str, word: &String| rest.strip_prefix(&**word).unwrap_or(rest).len();
        let left = words.iter().fold(wanted.len(), |left, word| {
            skip(&wanted[wanted.len() - left..], word)
        });
        left == 0 && !wanted.is_empty()
    };
    let found = short_products().filter(|&(name, _)| is_shortened(name));
    found.map(|(_, chip)| chip).collect()
}

/// Returns the products without Beignet's descriptions of its chips, which nobody goes by.
fn short_products() -> impl Iterator<Item = (&'static str, Chip)> {
    products().filter(|(name, chip)| chip.driver.family == Family::Neo || *name != chip.entry.name)
}

/// Returns the `count` names that are spelt most like `name`.
pub(super) fn most_like(name: &str, count: usize) -> Vec<String> {
    let wanted: Vec<u8> = key(name).into_bytes().into_iter().take(32).collect();
    let ids = id_names().into_iter().map(|row| row.0.replace('_', "-"));
    let products = short_products().map(|(name, _)| words(name).join("-"));
    let mut names: Vec<String> = ids.chain(products).filter(|n| !n.is_empty()).collect();
    names.sort_by_cached_key(|name| {
        let own = key(name).into_bytes();
        let distance = strsim::generic_levenshtein(&own, &wanted);
        (!own.starts_with(&wanted), distance, name.clone())
    });
    names.dedup();
    names.truncate(count);
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_stands_for_a_known_chip_and_hides_no_other_name() {
        for (name, pci_id) in id_names() {
            assert!(registry::find(pci_id, None).is_some(), "{name}");
            assert_eq!(id_called(name), Some(pci_id), "{name}");
        }
        for &(name, pci_id) in OTHER_PRODUCTS {
            assert_eq!(product(name)[0].entry.pci_id, pci_id, "{name}");
        }
    }
}

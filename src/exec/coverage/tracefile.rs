//! Reads and writes lcov's tracefiles, as the manual of `geninfo` describes them.

use softgen_abi::coverage::{CoverageMap, PointKind};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

/// The records by the names of their files.
#[derive(Default)]
pub struct Tracefile(BTreeMap<String, Record>);

#[derive(Default)]
struct Record {
    /// The first line and the count of each function. The format tells functions apart by name alone.
    functions: BTreeMap<String, (u32, u64)>,
    /// The counts by line, block and way. A decision's column serves as its block, since that is the
    /// same in every process and on every device.
    branches: BTreeMap<(u32, u32, u32), u64>,
    lines: BTreeMap<u32, u64>,
}

impl Tracefile {
    pub fn of(map: &CoverageMap, counts: &[u64]) -> Self {
        let mut records: Vec<_> = map.files.iter().map(|_| Record::default()).collect();
        for point in &map.points {
            let own = point.counts.iter().map(|&index| counts[index as usize]);
            let record = &mut records[point.file as usize];
            let total = match &point.kind {
                PointKind::Line => record.lines.entry(point.line).or_default(),
                PointKind::Function(name) => {
                    // A comma would end the name.
                    record.function(&on_one_line(name).replace(',', ";"), point.line)
                }
                &PointKind::Branch { column, way } => {
                    (record.branches.entry((point.line, column, way))).or_default()
                }
            };
            *total += own.max().unwrap_or(0);
        }
        let named = map.files.iter().map(|name| on_one_line(name)).zip(records);
        Self(named.filter(|(name, _)| !name.is_empty()).collect())
    }

    /// Reads a tracefile, and adds up the records that name the same file.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut all = Self::default();
        let mut record = None;
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            match line.split_once(':').unwrap_or((line, "")) {
                ("SF", name) => record = Some(all.0.entry(name.into()).or_default()),
                ("" | "end_of_record" | "TN" | "FNF" | "FNH" | "BRF" | "BRH" | "LF" | "LH", _) => {}
                (key, fields) => (record.as_mut())
                    .and_then(|record| record.add(key, fields))
                    .ok_or_else(|| format!("line {number} is not one of an lcov tracefile"))?,
            }
        }
        Ok(all)
    }
}

/// The format has no escapes, so a line break in a name would start a line of the name's choosing.
fn on_one_line(name: &str) -> String {
    name.replace(char::is_control, "?")
}

impl Record {
    fn function(&mut self, name: &str, line: u32) -> &mut u64 {
        let (first, count) = self.functions.entry(name.into()).or_insert((line, 0));
        *first = line.min(*first);
        count
    }

    fn add(&mut self, key: &str, fields: &str) -> Option<()> {
        let number = |text: &str| text.parse::<u32>().ok();
        let (total, count) = match (key, &Vec::from_iter(fields.split(','))[..]) {
            ("FN", &[line, name]) => (self.function(name, number(line)?), "0"),
            ("FNDA", &[count, name]) => (&mut self.functions.get_mut(name)?.1, count),
            ("DA", &[line, count, ..]) => (self.lines.entry(number(line)?).or_default(), count),
            ("BRDA", &[line, block, way, count]) => {
                let key = (number(line)?, number(block)?, number(way)?);
                let count = if count == "-" { "0" } else { count };
                (self.branches.entry(key).or_default(), count)
            }
            _ => return None,
        };
        *total = total.saturating_add(count.parse().ok()?);
        Some(())
    }
}

impl Display for Tracefile {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (name, record) in &self.0 {
            write!(out, "TN:\nSF:{name}\n{record}end_of_record\n")?;
        }
        Ok(())
    }
}

impl Display for Record {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (name, (line, _)) in &self.functions {
            writeln!(out, "FN:{line},{name}")?;
        }
        for (name, (_, count)) in &self.functions {
            writeln!(out, "FNDA:{count},{name}")?;
        }
        write_totals(out, "FN", self.functions.values().map(|(_, count)| count))?;
        for (&(line, block, way), count) in &self.branches {
            let mut ways = (self.branches).range((line, block, 0)..=(line, block, u32::MAX));
            match ways.any(|(_, &count)| count > 0) {
                true => writeln!(out, "BRDA:{line},{block},{way},{count}")?,
                // The decision was never reached.
                false => writeln!(out, "BRDA:{line},{block},{way},-")?,
            }
        }
        write_totals(out, "BR", self.branches.values())?;
        for (line, count) in &self.lines {
            writeln!(out, "DA:{line},{count}")?;
        }
        write_totals(out, "L", self.lines.values())
    }
}

/// Writes how many of something were found, and how many were hit.
fn write_totals<'a>(
    out: &mut Formatter,
    key: &str,
    counts: impl ExactSizeIterator<Item = &'a u64>,
) -> fmt::Result {
    writeln!(out, "{key}F:{}", counts.len())?;
    writeln!(out, "{key}H:{}", counts.filter(|&&it| it > 0).count())
}

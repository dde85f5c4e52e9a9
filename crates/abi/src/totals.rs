//! The totals of launches, transfers and builds, and the summary that people read them in.

use crate::record::shortened;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

/// What is counted together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Subject {
    /// The host's launches of a kernel. With no `shape`, these are the launches of all the shapes
    /// that came after the first few.
    Launch {
        kernel: String,
        shape: Option<LaunchShape>,
    },
    /// Getting the machine code of a kernel's variants, from the compiler or from the cache.
    Compile { kernel: String },
    /// The commands other than launches that one function of the API has enqueued.
    Command { call: String },
    /// Building, compiling or linking a program for one device.
    Build,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LaunchShape {
    pub global_size: Vec<usize>,
    /// This is `None` if the program leaves the choice to the driver.
    pub local_size: Option<Vec<usize>>,
    /// This is set if the kernel uses sub-groups.
    pub sub_group_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Totals {
    pub count: u64,
    pub nanoseconds: u64,
    /// The bytes that were copied or filled.
    pub bytes: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.nanoseconds = self.nanoseconds.saturating_add(more.nanoseconds);
        self.bytes = self.bytes.saturating_add(more.bytes);
    }
}

/// One process's totals of one subject. With `SOFTGEN_TOTALS`, these are among its records.
#[derive(Deserialize)]
pub struct TotalsRecord {
    pub totals: Totals,
    pub of: Subject,
}

/// The totals of one or more processes.
#[derive(Default)]
pub struct Summary {
    totals: BTreeMap<Subject, Totals>,
    /// The C++ names of the kernels whose own names are mangled.
    cpp_names: BTreeMap<String, String>,
}

impl Summary {
    pub fn add(&mut self, subject: Subject, totals: Totals) {
        *self.totals.entry(subject).or_default() += totals;
    }

    /// Shows kernels by their C++ names. `look_up` maps the names that are mangled to those.
    pub fn demangle(&mut self, look_up: impl FnOnce(Vec<&str>) -> BTreeMap<String, String>) {
        self.cpp_names = look_up(self.launches().map(|(kernel, ..)| kernel).collect());
    }

    pub fn launch_count(&self) -> u64 {
        self.launches().map(|(.., totals)| totals.count).sum()
    }

    fn launches(&self) -> impl Iterator<Item = (&str, Option<&LaunchShape>, &Totals)> {
        self.totals
            .iter()
            .filter_map(|(subject, totals)| match subject {
                Subject::Launch { kernel, shape } => Some((&**kernel, shape.as_ref(), totals)),
                _ => None,
            })
    }

    /// Returns a row for each shape of each kernel, starting with the kernel that ran longest.
    fn kernel_rows(&self) -> Vec<[String; 7]> {
        let mut run_times = BTreeMap::new();
        for (kernel, _, totals) in self.launches() {
            *run_times.entry(kernel).or_insert(0) += totals.nanoseconds;
        }
        let mut launches: Vec<_> = self.launches().collect();
        launches.sort_by_key(|&(kernel, shape, _)| (!run_times[kernel], kernel, shape.is_none()));
        let mut seen = BTreeSet::new();
        let mut rows = Vec::new();
        for (kernel, shape, totals) in launches {
            let compiled = self.totals.get(&Subject::Compile {
                kernel: kernel.into(),
            });
            let [global, local, sub_group] = match shape {
                None => ["others", "", ""].map(String::from),
                Some(shape) => [
                    sizes(&shape.global_size),
                    shape.local_size.as_deref().map_or("any".into(), sizes),
                    (shape.sub_group_size).map_or("unused".into(), |size| size.to_string()),
                ],
            };
            let name = self.cpp_names.get(kernel);
            let name = name.map_or(kernel.into(), |name| shortened(name));
            rows.push([
                name.escape_debug().to_string(),
                totals.count.to_string(),
                global,
                local,
                sub_group,
                time(totals),
                (compiled.filter(|_| seen.insert(kernel))).map_or(String::new(), time),
            ]);
        }
        rows
    }

    fn other_rows(&self) -> Vec<[String; 4]> {
        let rows = self.totals.iter().filter_map(|(subject, totals)| {
            let name = match subject {
                Subject::Command { call } => call,
                Subject::Build => "program builds",
                _ => return None,
            };
            let bytes = (totals.bytes > 0).then(|| totals.bytes.to_string());
            let count = totals.count.to_string();
            Some([name.into(), count, bytes.unwrap_or_default(), time(totals)])
        });
        rows.collect()
    }
}

fn sizes(sizes: &[usize]) -> String {
    Vec::from_iter(sizes.iter().map(usize::to_string)).join("x")
}

fn time(totals: &Totals) -> String {
    let milliseconds = Duration::from_nanos(totals.nanoseconds).as_secs_f64() * 1e3;
    format!("{milliseconds:.3} ms")
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.launch_count() {
            0 => f.write_str("summary: no kernel ran on softgen")?,
            1 => f.write_str("summary: 1 launch")?,
            count => write!(f, "summary: {count} launches")?,
        }
        let header = [
            "KERNEL",
            "LAUNCHES",
            "GLOBAL SIZE",
            "LOCAL SIZE",
            "SUB-GROUP SIZE",
            "RUN TIME",
            "COMPILE TIME",
        ];
        write_table(f, header, self.kernel_rows())?;
        let header = ["OTHER WORK", "COUNT", "BYTES", "TIME"];
        write_table(f, header, self.other_rows())
    }
}

/// Writes nothing if there are no rows. All columns but the first are aligned on the right.
fn write_table<const N: usize>(
    f: &mut fmt::Formatter,
    header: [&str; N],
    mut rows: Vec<[String; N]>,
) -> fmt::Result {
    /// A longer name, as SYCL gives to its kernels, does not widen the other rows.
    const MAX_WIDTH: usize = 48;
    if rows.is_empty() {
        return Ok(());
    }
    rows.insert(0, header.map(String::from));
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0).min(MAX_WIDTH)
    });
    for row in &rows {
        let mut line = format!("{:1$}", row[0], widths[0]);
        for (cell, width) in row.iter().zip(widths).skip(1) {
            line += &format!("  {cell:>width$}");
        }
        write!(f, "\n  {}", line.trim_end())?;
    }
    Ok(())
}

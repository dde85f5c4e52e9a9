//! A module's metadata: the hints on branches, and the line table.

use std::fmt::{self, Display, Formatter};

/// The number of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metadata(usize);

impl Display for Metadata {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "!{}", self.0)
    }
}

/// The nodes that branches refer to. They are the first of every module.
pub(super) const BRANCH_NODES: [&str; 4] = [
    r#"!{!"branch_weights", i32 100000, i32 1}"#,
    r#"!{!"branch_weights", i32 1, i32 1000}"#,
    r#"!{!"llvm.loop.unroll.disable"}"#,
    "distinct !{!3, !2}",
];
pub(super) const LIKELY: &str = ", !prof !0";
pub(super) const UNLIKELY: &str = ", !prof !1";
pub(super) const NEVER_UNROLLED: &str = ", !llvm.loop !3";

/// Debug information that maps instructions to source lines and inlined calls, and has no more.
///
/// A node refers only to earlier ones, which spares LLVM's parser the work of patching references.
#[derive(Default)]
pub struct LineTable {
    nodes: Vec<String>,
    files: Vec<(String, Metadata)>,
    /// The compile unit and the type that all functions are given, once there is a function.
    unit_and_type: Option<[Metadata; 2]>,
}

impl LineTable {
    /// Describes a function of the source. The file of the first one names the compile unit.
    pub fn function(&mut self, name: &str, file: &str, line: u32) -> Metadata {
        let file = self.file(file);
        let [unit, ty] = self.unit_and_type(file);
        self.add(format!(
            "distinct !DISubprogram(name: {}, scope: {file}, file: {file}, line: {line}, \
             scopeLine: {line}, type: {ty}, spFlags: DISPFlagDefinition | DISPFlagOptimized, \
             unit: {unit})",
            Quoted(name),
        ))
    }

    /// Describes the part of `function` that lies in another file, after an `#include` or `#line`.
    pub fn part_in_file(&mut self, function: Metadata, file: &str) -> Metadata {
        let file = self.file(file);
        self.add(format!(
            "!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"
        ))
    }

    /// Describes a position in `scope`, which is a function or a part of one. `inlined_at` is the
    /// position of the call, if the function has been inlined.
    pub fn location(
        &mut self,
        scope: Metadata,
        line: u32,
        column: u32,
        inlined_at: Option<Metadata>,
    ) -> Metadata {
        // LLVM has 16 bits for a column, and takes 0 for one that is not known.
        let column = u16::try_from(column).unwrap_or(0);
        let call = inlined_at.map_or(String::new(), |call| format!(", inlinedAt: {call}"));
        self.add(format!(
            "!DILocation(line: {line}, column: {column}, scope: {scope}{call})"
        ))
    }

    fn file(&mut self, name: &str) -> Metadata {
        if let Some(&(_, node)) = self.files.iter().find(|(known, _)| known == name) {
            return node;
        }
        let node = self.add(format!(
            r#"!DIFile(filename: {}, directory: "")"#,
            Quoted(name)
        ));
        self.files.push((name.into(), node));
        node
    }

    fn unit_and_type(&mut self, file: Metadata) -> [Metadata; 2] {
        if let Some(known) = self.unit_and_type {
            return known;
        }
        let unit = self.add(format!(
            "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {file}, \
             producer: \"softgen\", isOptimized: true, emissionKind: LineTablesOnly, \
             nameTableKind: None)"
        ));
        let ty = self.add("!DISubroutineType(types: !{})".into());
        *self.unit_and_type.insert([unit, ty])
    }

    fn add(&mut self, node: String) -> Metadata {
        let number = BRANCH_NODES.len() + self.nodes.len();
        self.nodes.push(node);
        Metadata(number)
    }
}

/// An empty table prints as nothing.
impl Display for LineTable {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Some([unit, _]) = self.unit_and_type else {
            return Ok(());
        };
        for (number, node) in (BRANCH_NODES.len()..).zip(&self.nodes) {
            writeln!(out, "!{number} = {node}")?;
        }
        // LLVM drops the debug information of a module that does not state its version.
        let version = Metadata(BRANCH_NODES.len() + self.nodes.len());
        writeln!(
            out,
            r#"{version} = !{{i32 2, !"Debug Info Version", i32 3}}"#
        )?;
        writeln!(out, "!llvm.module.flags = !{{{version}}}")?;
        writeln!(out, "!llvm.dbg.cu = !{{{unit}}}")
    }
}

/// Prints any text as one of LLVM's string literals. Names of files and functions are the user's.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str("\"")?;
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => {
                    write!(out, "{}", char::from(byte))?
                }
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_str("\"")
    }
}

//! A module's metadata: the hints on branches, and the line table.

use std::fmt::{self, Display, Formatter};

/// The number of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    nodes: Vec<Node>,
    files: Vec<(String, Metadata)>,
    /// The compile unit and the type that all functions are given, once there is a function.
    unit_and_type: Option<[Metadata; 2]>,
}

/// A `file` is a place in `LineTable::files`.
enum Node {
    File(usize),
    Unit {
        file: usize,
    },
    FunctionType,
    Function {
        name: String,
        file: usize,
        line: u32,
    },
    Part {
        function: Metadata,
        file: usize,
    },
    Location {
        scope: Metadata,
        line: u32,
        column: u16,
        inlined_at: Option<Metadata>,
    },
}

/// What [`LineTable::function`] was told.
pub struct Declaration<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub line: u32,
}

/// What [`LineTable::location`] was told.
pub struct SourcePlace<'a> {
    pub function: Metadata,
    pub file: &'a str,
    pub line: u32,
    pub column: u16,
    pub inlined_at: Option<Metadata>,
}

impl LineTable {
    /// Describes a function of the source. The file of the first one names the compile unit.
    pub fn function(&mut self, name: &str, file: &str, line: u32) -> Metadata {
        let (name, file) = (name.into(), self.file(file));
        if self.unit_and_type.is_none() {
            self.unit_and_type =
                Some([self.add(Node::Unit { file }), self.add(Node::FunctionType)]);
        }
        self.add(Node::Function { name, file, line })
    }

    /// Describes the part of `function` that lies in another file, after an `#include` or `#line`.
    pub fn part_in_file(&mut self, function: Metadata, file: &str) -> Metadata {
        let file = self.file(file);
        self.add(Node::Part { function, file })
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
        self.add(Node::Location {
            scope,
            line,
            column,
            inlined_at,
        })
    }

    pub fn declaration(&self, function: Metadata) -> Declaration<'_> {
        let &Node::Function {
            ref name,
            file,
            line,
        } = self.node(function)
        else {
            unreachable!("{function} is a function");
        };
        let file = &self.files[file].0;
        Declaration { name, file, line }
    }

    pub fn place(&self, location: Metadata) -> SourcePlace<'_> {
        let &Node::Location {
            scope,
            line,
            column,
            inlined_at,
        } = self.node(location)
        else {
            unreachable!("{location} is a location");
        };
        let (function, file) = match *self.node(scope) {
            Node::Part { function, file } => (function, self.files[file].0.as_str()),
            _ => (scope, self.declaration(scope).file),
        };
        SourcePlace {
            function,
            file,
            line,
            column,
            inlined_at,
        }
    }

    fn file(&mut self, name: &str) -> usize {
        let known = self.files.iter().position(|(known, _)| known == name);
        known.unwrap_or_else(|| {
            let node = self.add(Node::File(self.files.len()));
            self.files.push((name.into(), node));
            self.files.len() - 1
        })
    }

    fn node(&self, Metadata(number): Metadata) -> &Node {
        &self.nodes[number - BRANCH_NODES.len()]
    }

    fn add(&mut self, node: Node) -> Metadata {
        let number = BRANCH_NODES.len() + self.nodes.len();
        self.nodes.push(node);
        Metadata(number)
    }

    fn print(&self, out: &mut Formatter, node: &Node, [unit, ty]: [Metadata; 2]) -> fmt::Result {
        let node_of = |file: usize| self.files[file].1;
        match *node {
            Node::File(file) => {
                let name = Quoted(&self.files[file].0);
                writeln!(out, r#"!DIFile(filename: {name}, directory: "")"#)
            }
            Node::Unit { file } => writeln!(
                out,
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: {}, producer: \"softgen\", \
                 isOptimized: true, emissionKind: LineTablesOnly, nameTableKind: None)",
                node_of(file)
            ),
            Node::FunctionType => writeln!(out, "!DISubroutineType(types: !{{}})"),
            Node::Function {
                ref name,
                file,
                line,
            } => {
                let (name, file) = (Quoted(name), node_of(file));
                writeln!(
                    out,
                    "distinct !DISubprogram(name: {name}, scope: {file}, file: {file}, line: {line}, \
                     scopeLine: {line}, type: {ty}, spFlags: DISPFlagDefinition | DISPFlagOptimized, \
                     unit: {unit})"
                )
            }
            Node::Part { function, file } => {
                let file = node_of(file);
                writeln!(
                    out,
                    "!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"
                )
            }
            Node::Location {
                scope,
                line,
                column,
                inlined_at,
            } => {
                let call = inlined_at.map_or(String::new(), |call| format!(", inlinedAt: {call}"));
                writeln!(
                    out,
                    "!DILocation(line: {line}, column: {column}, scope: {scope}{call})"
                )
            }
        }
    }
}

/// An empty table prints as nothing.
impl Display for LineTable {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Some([unit, ty]) = self.unit_and_type else {
            return Ok(());
        };
        for (number, node) in (BRANCH_NODES.len()..).zip(&self.nodes) {
            write!(out, "!{number} = ")?;
            self.print(out, node, [unit, ty])?;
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

//! Writes a program as OpenCL C.

use super::ast::*;
use std::fmt::{self, Display, Formatter};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.size().ilog2() as usize];
        write!(f, "{}{name}", if self.signed { "" } else { "u" })
    }
}

fn element(array: Array, args: &[Expr]) -> String {
    let array = match array {
        Array::Private(number) => format!("a{number}"),
        Array::Either => format!("({} & 1 ? a1 : a0)", args[1]),
        Array::Own => "own".into(),
    };
    format!("{array}[(uint){} % {ARRAY_LEN}]", args[0])
}

fn binary(f: &mut Formatter, op: Binary, ty: Type, a: &Expr, b: &Expr) -> fmt::Result {
    // Arithmetic that can overflow is done without a sign, and without promotion to `int`.
    let wide = Type {
        bits: ty.bits.max(32),
        signed: false,
    };
    let mut wrapping = |symbol| write!(f, "({ty})(({wide}){a} {symbol} ({wide}){b})");
    let last_bit = ty.bits - 1;
    match op {
        Binary::Add => wrapping("+"),
        Binary::Sub => wrapping("-"),
        Binary::Mul => wrapping("*"),
        Binary::And => wrapping("&"),
        Binary::Or => wrapping("|"),
        Binary::Xor => wrapping("^"),
        Binary::Div => write!(f, "({ty})(({ty}){a} / ({ty})(({b} & 63) + 1))"),
        Binary::Rem => write!(f, "({ty})(({ty}){a} % ({ty})(({b} & 63) + 1))"),
        Binary::Shl => write!(f, "({ty})(({wide}){a} << ({b} & {last_bit}))"),
        Binary::Shr => write!(f, "({ty})(({ty}){a} >> ({b} & {last_bit}))"),
        Binary::Min => write!(f, "min(({ty}){a}, ({ty}){b})"),
        Binary::Max => write!(f, "max(({ty}){a}, ({ty}){b})"),
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (ty, args) = (self.ty, &self.args);
        match self.op {
            Op::Constant(value @ ..100) => write!(f, "({ty}){value}"),
            Op::Constant(value) => write!(f, "({ty}){value:#x}UL"),
            Op::Variable(number) => write!(f, "v{number}"),
            Op::Parameter => write!(f, "n"),
            Op::Id(id, dim) => {
                let name = match id {
                    Id::Global => "global_id",
                    Id::GlobalSize => "global_size",
                    Id::Local => "local_id",
                    Id::LocalSize => "local_size",
                    Id::Group => "group_id",
                };
                write!(f, "(ulong)get_{name}({dim})")
            }
            Op::Cast => write!(f, "({ty}){}", args[0]),
            Op::Binary(op) => binary(f, op, ty, &args[0], &args[1]),
            Op::Compare(op) => {
                let symbol = ["<", "<=", "==", "!="][op as usize];
                write!(f, "({} {symbol} ({}){})", args[0], args[0].ty, args[1])
            }
            Op::And => write!(f, "({} && {})", args[0], args[1]),
            Op::Or => write!(f, "({} || {})", args[0], args[1]),
            Op::Select => write!(
                f,
                "({ty})({} ? ({ty}){} : ({ty}){})",
                args[0], args[1], args[2]
            ),
            Op::Affine(scale) => write!(f, "(({ty}){} * {scale} + ({ty}){})", args[0], args[1]),
            Op::FloatProduct => write!(
                f,
                "(int)((float)(short){} * (float)(char){} * 0.25f)",
                args[0], args[1]
            ),
            Op::Load {
                source,
                width,
                pick,
            } => {
                let (index, choice) = (&args[0], &args[1]);
                let pointer = match source {
                    Source::Global => format!("((const global {ty} *)in0 + {index})"),
                    Source::Constant => format!("((constant {ty} *)in2 + {index})"),
                    Source::Either => {
                        format!("((const global {ty} *)({choice} & 1 ? in1 : in0) + {index})")
                    }
                    Source::Walking => format!("(walk + {index})"),
                    Source::Laundered => {
                        format!(
                            "(const global {ty} *)((uintptr_t)((const global {ty} *)in1 + ({index} & 63)) ^ zero)"
                        )
                    }
                };
                match width {
                    1 => write!(f, "(*{pointer})"),
                    _ => write!(f, "vload{width}(0, {pointer}).s{pick}"),
                }
            }
            Op::Neighbours => {
                let at = |step| format!("(ulong)((const global {ty} *)in0 + {})[{step}]", args[0]);
                write!(f, "({ty})({} + {} + {})", at(0), at(1), at(2))
            }
            Op::Table => write!(f, "table[{} & 7]", args[0]),
            Op::Element(array) => write!(f, "{}", element(array, args)),
        }
    }
}

impl Program {
    fn print_block(&self, f: &mut Formatter, block: &Block, depth: usize) -> fmt::Result {
        block
            .iter()
            .try_for_each(|stmt| self.print_statement(f, stmt, depth))
    }

    fn print_statement(&self, f: &mut Formatter, stmt: &Stmt, depth: usize) -> fmt::Result {
        let Stmt {
            action,
            args,
            blocks,
        } = stmt;
        let (heads, tail): (Vec<String>, String) = match *action {
            Action::If => (
                vec![format!("if ({}) {{", args[0]), "} else {".into()],
                "}".into(),
            ),
            Action::Loop {
                counter,
                test_first,
            } => {
                let bound = format!("(int)((uint){} % {MAX_TRIPS})", args[0]);
                match test_first {
                    true => (
                        vec![format!(
                            "for (v{counter} = 0; v{counter} < {bound}; v{counter}++) {{"
                        )],
                        "}".into(),
                    ),
                    false => (
                        vec![format!("v{counter} = 0; do {{")],
                        format!("}} while (v{counter}++, v{counter} < {bound});"),
                    ),
                }
            }
            Action::Switch => {
                let first = format!("switch ((uint){} % 4) {{ case 0:;", args[0]);
                (
                    vec![first, "case 1:;".into(), "case 2:;".into()],
                    "}".into(),
                )
            }
            Action::Labels(first) => (
                (first..)
                    .take(blocks.len())
                    .map(|n| format!("label{n}:;"))
                    .collect(),
                ";".into(),
            ),
            _ => (Vec::new(), self.simple_statement(*action, args)),
        };
        let indent = "    ".repeat(depth);
        for (head, block) in heads.iter().zip(blocks) {
            writeln!(f, "{indent}{head}")?;
            self.print_block(f, block, depth + 1)?;
        }
        writeln!(f, "{indent}{tail}")
    }

    fn simple_statement(&self, action: Action, args: &[Expr]) -> String {
        let first = &args[0];
        match action {
            Action::Assign(variable) => format!("v{variable} = {first};"),
            Action::SetElement(array) => format!("{} = {};", element(array, args), args[2]),
            Action::SetRow(number) => {
                let Row {
                    ty,
                    width,
                    reversed,
                } = self.rows[number];
                let row = format!("(global {ty} *)(rows + {})", self.row_start(number));
                let index = if reversed { "items - 1 - item" } else { "item" };
                let steps: Vec<_> = (0..width).map(|step| step.to_string()).collect();
                match width {
                    1 => format!("({row})[{index}] = {first};"),
                    _ => format!(
                        "vstore{width}(({ty}{width})(({ty}){first}) ^ ({ty}{width})({}), {index}, {row});",
                        steps.join(", ")
                    ),
                }
            }
            Action::Accumulate => format!(
                "atomic_add(sums + (uint){first} % {SUMS}, (uint){});",
                args[1]
            ),
            Action::Exchange(variable, choice) => {
                let (ty, from) = (self.array_type, &args[1]);
                let through_tile = |value: String| {
                    let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
                    format!("tile[lid] = {first}; {barrier} v{variable} = {value}; {barrier}")
                };
                let collective = |name: &str, more: &str| {
                    format!("v{variable} = {name}((ulong)({ty}){first}{more});")
                };
                match choice {
                    Choice::Wrapped => through_tile(format!("tile[(uint){from} % group]")),
                    Choice::Guarded => {
                        through_tile(format!("(uint){from} < group ? tile[(uint){from}] : 0"))
                    }
                    Choice::Shuffle => collective(
                        "intel_sub_group_shuffle",
                        &format!(", (uint){from} % get_sub_group_size()"),
                    ),
                    Choice::Reduce => collective("sub_group_reduce_add", ""),
                    Choice::Scan => collective("sub_group_scan_inclusive_add", ""),
                }
            }
            Action::Walk(None) => format!("walk += {first};"),
            Action::Walk(Some(input)) => format!(
                "walk = (const global {} *)in{input} + {first};",
                self.array_type
            ),
            Action::Goto { label, supply } => {
                format!("if ({first} && fuel{supply}) {{ fuel{supply}--; goto label{label}; }}")
            }
            Action::Break => format!("if ({first}) break;"),
            Action::Continue => format!("if ({first}) continue;"),
            _ => format!("if ({first}) return;"),
        }
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (ty, dims) = (self.array_type, self.dims);
        let (global, local, offset) = (
            &self.global[..dims],
            &self.local[..dims],
            &self.offset[..dims],
        );
        let linear = |id: &dyn Fn(usize) -> String, size: &str| {
            (0..dims - 1).rev().fold(id(dims - 1), |outer, dim| {
                format!("({outer}) * {size}({dim}) + {}", id(dim))
            })
        };
        let item = linear(
            &|dim| format!("get_global_id({dim}) - get_global_offset({dim})"),
            "get_global_size",
        );
        writeln!(
            f,
            "// global {global:?}, local {local:?}, offset {offset:?}, n = {}, zero = 0",
            self.parameter
        )?;
        writeln!(
            f,
            "constant uint table[8] = {{{}}};",
            TABLE.map(|value| value.to_string()).join(", ")
        )?;
        if let Some(size) = self.sub_group_size {
            writeln!(f, "__attribute__((intel_reqd_sub_group_size({size})))")?;
        }
        writeln!(
            f,
            "kernel void k(global ulong *out, global uchar *rows, global {ty} *own, global uint *sums,"
        )?;
        writeln!(
            f,
            "    const global uchar *in0, const global uchar *in1, constant uchar *in2, uint n, uint zero) {{"
        )?;
        writeln!(f, "    int item = {item}, items = {};", self.items())?;
        if self.observes_groups {
            let lid = linear(&|dim| format!("get_local_id({dim})"), "get_local_size");
            writeln!(
                f,
                "    uint lid = {lid}, group = get_local_size(0) * get_local_size(1) * get_local_size(2);"
            )?;
            writeln!(
                f,
                "    local {ty} tile[{}];",
                local.iter().product::<usize>()
            )?;
        }
        writeln!(
            f,
            "    const global {ty} *walk = (const global {ty} *)in1 + item;"
        )?;
        writeln!(f, "    own += item * {ARRAY_LEN};")?;
        writeln!(
            f,
            "    {ty} a0[{ARRAY_LEN}] = {{0}}, a1[{ARRAY_LEN}] = {{1, 2, 3}};"
        )?;
        write!(f, "    uint fuel0 = {FUEL}, fuel1 = {FUEL};")?;
        for (number, ty) in self.variables.iter().enumerate() {
            write!(f, " {ty} v{number} = {number};")?;
        }
        writeln!(f)?;
        self.print_block(f, &self.body, 1)?;
        write!(f, "   ")?;
        for number in 0..self.variables.len() {
            write!(f, " out[{number} * items + item] = v{number};")?;
        }
        writeln!(f, "\n}}")
    }
}

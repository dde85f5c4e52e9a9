//! A small language of kernels in which every program has one defined result.

/// Bytes in each of the three inputs.
pub const INPUT_SIZE: usize = 1000;
/// Elements in each private array, and in each work-item's part of `own`.
pub const ARRAY_LEN: usize = 7;
/// Bytes that a row of `rows` has for each work-item.
pub const ROW_STRIDE: usize = 64;
pub const SUMS: usize = 5;
pub const TABLE: [u64; 8] = [3, 141, 59, 26, 5, 35, 89, 79];
/// Jumps that a work-item may make, so that a cycle of them ends.
pub const FUEL: u32 = 6;
/// A loop's bound is taken modulo this.
pub const MAX_TRIPS: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub signed: bool,
}

pub const SHORT: Type = Type {
    bits: 16,
    signed: true,
};
pub const INT: Type = Type {
    bits: 32,
    signed: true,
};
pub const UINT: Type = Type {
    bits: 32,
    signed: false,
};
pub const ULONG: Type = Type {
    bits: 64,
    signed: false,
};

impl Type {
    pub fn size(self) -> usize {
        self.bits as usize / 8
    }

    /// `value` converted to this type. Values are kept extended to 64 bits by their type's sign.
    pub fn wrap(self, value: u64) -> u64 {
        let unused = 64 - self.bits;
        match self.signed {
            true => ((value << unused) as i64 >> unused) as u64,
            false => value << unused >> unused,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    pub op: Op,
    pub args: Vec<Expr>,
}

/// Unless it says otherwise, an operation first converts its operands to the type of its result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Constant(u64),
    Variable(usize),
    /// The kernel's scalar argument.
    Parameter,
    Id(Id, usize),
    Cast,
    Binary(Binary),
    /// In the type of the first operand.
    Compare(Compare),
    /// `a && b` and `a || b`, on the operands as they are.
    And,
    Or,
    /// `a ? b : c`, with `a` as it is.
    Select,
    /// `a * scale + b` without a guard against overflow, which the compiler may therefore rule out.
    Affine(i8),
    /// `(int)((float)(short)a * (float)(char)b * 0.25f)`, which is exact.
    FloatProduct,
    /// Component `pick` of a vector at element `args[0]` of an input, which may lie outside it.
    Load {
        source: Source,
        width: usize,
        pick: usize,
    },
    /// The sum of three neighbouring elements of the first input, from `args[0]` on, read one by one.
    Neighbours,
    /// Element `args[0] & 7` of [`TABLE`].
    Table,
    /// Element `args[0] % ARRAY_LEN`.
    Element(Array),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Id {
    Global,
    GlobalSize,
    Local,
    LocalSize,
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// By `(b & 63) + 1`.
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// By `b` modulo the width.
    Shl,
    Shr,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Compare {
    Less,
    LessEqual,
    Equal,
    NotEqual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Global,
    Constant,
    /// One of two buffers, by the last bit of `args[1]`.
    Either,
    /// Through an integer that the compiler cannot see into. The index is taken modulo 64.
    Laundered,
    /// From the pointer that [`Action::Walk`] moves.
    Walking,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Array {
    Private(usize),
    /// One of the two private arrays, by the last bit of `args[1]`.
    Either,
    /// The work-item's part of a global buffer.
    Own,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub action: Action,
    pub args: Vec<Expr>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Assign(usize),
    /// Stores `args[2]` where [`Op::Element`] would read.
    SetElement(Array),
    /// Stores `args[0]`, XORed with the component's number, in the work-item's place in a row.
    SetRow(usize),
    /// Adds `args[1]` to sum `args[0] % SUMS`.
    Accumulate,
    /// Publishes `args[0]`, and assigns something of what the group has published.
    Exchange(usize, Choice),
    /// Moves a pointer into an input by `args[0]` elements, perhaps from the start of a given input.
    Walk(Option<usize>),
    If,
    /// Counts in a variable up to `args[0]`, which is evaluated before each trip or after it.
    Loop {
        counter: usize,
        test_first: bool,
    },
    /// Enters the block that `args[0] % 4` names, if any, and falls through those after it.
    Switch,
    /// Each block has a label, numbered from this one.
    Labels(usize),
    /// These jump if `args[0]` is not 0. A `Goto` also needs fuel, from one of two supplies.
    Goto {
        label: usize,
        supply: usize,
    },
    Break,
    Continue,
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// Between barriers, the value of work-item `args[1]` modulo the size of the group.
    Wrapped,
    /// The same, but 0 if there is no such work-item.
    Guarded,
    /// In a sub-group: the value of lane `args[1]` modulo its size, the sum, or the sum up to here.
    Shuffle,
    Reduce,
    Scan,
}

/// A write-only array with an element for each work-item.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub ty: Type,
    pub width: usize,
    pub reversed: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub variables: Vec<Type>,
    /// Of the private arrays, `own`, the local array, and what the walking pointer points to.
    pub array_type: Type,
    pub sub_group_size: Option<usize>,
    pub rows: Vec<Row>,
    pub body: Block,
    pub observes_groups: bool,
    pub dims: usize,
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub offset: [usize; 3],
    pub parameter: u32,
    pub inputs: [Vec<u8>; 3],
}

impl Program {
    pub fn items(&self) -> usize {
        self.global.iter().product()
    }

    /// Where a row starts in its buffer. The first starts before it.
    pub fn row_start(&self, row: usize) -> isize {
        (row * self.items() * ROW_STRIDE) as isize - 16
    }

    /// The outputs before the launch. The buffer of rows ends inside the last row.
    pub fn blank_outputs(&self) -> Outputs {
        let last = self.rows.len() - 1;
        let half = self.items() * self.rows[last].ty.size() * self.rows[last].width / 2;
        Outputs {
            variables: vec![0; self.variables.len() * self.items()],
            rows: vec![0xee; self.row_start(last) as usize + half.next_multiple_of(8)],
            own: vec![0; self.items() * ARRAY_LEN * self.array_type.size()],
            sums: vec![0; SUMS],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outputs {
    /// The last value of each variable, for the work-items that reach the end.
    pub variables: Vec<u64>,
    pub rows: Vec<u8>,
    pub own: Vec<u8>,
    pub sums: Vec<u32>,
}

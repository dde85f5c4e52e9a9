//! Evaluates expressions for many operands, whose types are chosen at run time.

use crate::common::*;
use half::f16;

/// A scalar type of OpenCL C. Its values are held as their bits in a `u64`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub bits: u32,
}

const fn named(name: &'static str, bits: u32) -> Type {
    Type { name, bits }
}

pub const INTEGERS: [Type; 8] = [
    named("char", 8),
    named("uchar", 8),
    named("short", 16),
    named("ushort", 16),
    named("int", 32),
    named("uint", 32),
    named("long", 64),
    named("ulong", 64),
];
pub const FLOATS: [Type; 3] = [named("half", 16), named("float", 32), named("double", 64)];

impl Type {
    pub fn integer(bits: u32, signed: bool) -> Self {
        let found = INTEGERS
            .into_iter()
            .find(|ty| ty.bits == bits && ty.is_signed() == signed);
        found.unwrap()
    }

    pub fn is_float(self) -> bool {
        FLOATS.contains(&self)
    }

    pub fn is_signed(self) -> bool {
        !self.name.starts_with('u')
    }

    pub fn range(self) -> (i128, i128) {
        let size = 1 << self.bits;
        if self.is_signed() {
            (-size / 2, size / 2 - 1)
        } else {
            (0, size - 1)
        }
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits)
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.range().0, self.range().1)
    }

    pub fn to_integer(self, bits: u64) -> i128 {
        let value = i128::from(bits);
        if value > self.range().1 {
            value - (1 << self.bits)
        } else {
            value
        }
    }

    pub fn to_real(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    pub fn nearest(self, value: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// Returns values near the limits of every type, and others of all magnitudes.
    pub fn samples(self, seed: u64) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut sample = || {
            let power = random
                .choice([0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64])
                .unwrap();
            let sign = random.i8(0..2) * 2 - 1;
            let near = random.i8(-2..=2);
            match (self.is_float(), random.u8(0..8)) {
                (_, 0 | 1) => self.wrap(random.u64(..).into()),
                (false, 2 | 3) => self.wrap((random.i64(..) >> random.u32(0..64)).into()),
                (false, _) => self.wrap(i128::from(sign) * ((1 << power) + i128::from(near))),
                (true, 2) => self.nearest(
                    f64::from(sign) * random.choice([0.0, f64::INFINITY, f64::NAN]).unwrap(),
                ),
                (true, 3 | 4) => {
                    self.nearest((random.f64() - 0.5) * 2f64.powi(random.i32(-30..66)))
                }
                (true, _) => {
                    let value = f64::from(sign) * (2f64.powi(power) + f64::from(near) / 2.0);
                    self.wrap(i128::from(self.nearest(value)) + random.i128(-1..=1))
                }
            }
        };
        (0..SAMPLES).map(|_| sample()).collect()
    }

    fn bytes(self) -> usize {
        self.bits as usize / 8
    }
}

/// This count is a multiple of every vector width.
pub const SAMPLES: usize = 48 * 40;

/// Returns what the name of a type with `width` elements ends with.
pub fn suffix(width: usize) -> String {
    if width == 1 {
        String::new()
    } else {
        width.to_string()
    }
}

/// Runs each expression, in which `x`, `y` and `z` are vectors of `width` operands, and returns the
/// elements of its results.
pub fn evaluate(
    gpu: &Gpu,
    (ty, width): (Type, usize),
    operands: &[Vec<u64>],
    expressions: &[(Type, String)],
) -> Vec<Vec<u64>> {
    let name = ty.name;
    let count = operands[0].len();
    let access = match width {
        1 => "#define LOAD(i, p) (p)[i]\n#define STORE(v, i, p) (p)[i] = (v)".into(),
        _ => format!("#define LOAD vload{width}\n#define STORE vstore{width}"),
    };
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        {access}
        kernel void all(global {name} *in, global ulong *out) {{
            size_t i = get_global_id(0);\n"
    );
    for (row, operand) in ["x", "y", "z"].iter().enumerate().take(operands.len()) {
        source += &format!(
            "{name}{} {operand} = LOAD(i, in + {});\n",
            suffix(width),
            row * count
        );
    }
    for (row, (result, text)) in expressions.iter().enumerate() {
        source += &format!(
            "STORE({text}, i, (global {} *)(out + {}));\n",
            result.name,
            row * count
        );
    }

    let bytes = operands
        .iter()
        .flatten()
        .flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bytes()));
    let input = gpu.buffer(&bytes.collect::<Vec<u8>>());
    let output = gpu.zeroed::<u8>(expressions.len() * count * 8);
    gpu.kernel(source + "}", "")
        .run(&[&input, &output], &[count / width], None);

    let number = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let output = output.read();
    let rows = output.chunks(count * 8).zip(expressions);
    rows.map(|(row, (result, _))| row.chunks(result.bytes()).take(count).map(number).collect())
        .collect()
}

/// Returns the bits of an expression's result, given those of its operands, if the result is defined.
pub type Reference<'a> = Box<dyn Fn([u64; 3]) -> Option<u64> + 'a>;

/// A list of expressions that have exact results, for operands of one type and width.
pub struct Exact<'a> {
    shape: (Type, usize),
    expressions: Vec<(Type, String)>,
    references: Vec<Reference<'a>>,
}

impl<'a> Exact<'a> {
    pub fn new(ty: Type, width: usize) -> Self {
        Self {
            shape: (ty, width),
            expressions: Vec::new(),
            references: Vec::new(),
        }
    }

    pub fn add(
        &mut self,
        result: Type,
        text: impl ToString,
        reference: impl Fn([u64; 3]) -> Option<u64> + 'a,
    ) {
        self.expressions.push((result, text.to_string()));
        self.references.push(Box::new(reference));
    }

    pub fn check(self, gpu: &Gpu) {
        let ty = self.shape.0;
        let operands = [1, 2, 3].map(|seed| ty.samples(seed));
        let results = evaluate(gpu, self.shape, &operands, &self.expressions);
        for (((result, text), reference), got) in
            self.expressions.iter().zip(self.references).zip(results)
        {
            let is_nan = |bits| result.is_float() && result.to_real(bits).is_nan();
            let mut checked = 0;
            for (index, &got) in got.iter().enumerate() {
                let operands = operands.each_ref().map(|column| column[index]);
                let Some(expected) = reference(operands) else {
                    continue;
                };
                assert!(
                    got == expected || is_nan(got) && is_nan(expected),
                    "{text} of {:?} {operands:x?} is {got:#x}, not {expected:#x}",
                    self.shape,
                );
                checked += 1;
            }
            assert!(checked > 20, "{text} of {} was hardly tested", ty.name);
        }
    }
}

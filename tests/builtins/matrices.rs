//! Tests Intel's matrix functions, with the kernel in `gemm.cl`.

use crate::common::*;
use half::{bf16, f16};

/// No size is a multiple of a block's, so the last blocks reach beyond the matrices.
const M: usize = 13;
const N: usize = 80;
const ROW_BYTES: usize = 80;

/// The format of a matrix's elements, with the name that it has in a function's.
#[derive(Clone, Copy)]
struct Format(&'static str);

impl Format {
    fn bits(self) -> usize {
        self.0
            .trim_start_matches(char::is_alphabetic)
            .parse()
            .unwrap()
    }

    /// Returns a value and its bits. Floating-point values have so few digits that sums are exact.
    fn sample(self, random: &mut fastrand::Rng) -> (f64, u32) {
        let (word, unused) = (random.u32(..), 32 - self.bits());
        let real = f32::from(random.i8(..)) / 16.0;
        match self.0 {
            "i4" | "i8" | "i32" => ((word as i32 >> unused).into(), word >> unused),
            "u4" | "u8" => ((word >> unused).into(), word >> unused),
            "tf32" => (real.into(), real.to_bits() | word & 0x1fff),
            _ => (real.into(), self.encode(real.into())),
        }
    }

    fn encode(self, value: f64) -> u32 {
        match self.0 {
            "i32" => value as i64 as u32,
            "f16" => f16::from_f64(value).to_bits().into(),
            "bf16" => bf16::from_f64(value).to_bits().into(),
            _ => (value as f32).to_bits(),
        }
    }

    fn round(self, value: f64) -> f64 {
        match self.0 {
            "f16" => f16::from_f64(value).into(),
            "bf16" => bf16::from_f64(value).into(),
            _ => value,
        }
    }

    fn pack(self, elements: impl Iterator<Item = u32>) -> Vec<u32> {
        let elements: Vec<u32> = elements.collect();
        let word = |parts: &[u32]| {
            (0..)
                .zip(parts)
                .map(|(i, part)| part << (i * self.bits()))
                .sum()
        };
        elements.chunks(32 / self.bits()).map(word).collect()
    }

    /// Returns the type that carries a factor in this format, if `integer` does for a signed one.
    fn carrier(self, integer: &str) -> String {
        match self.0 {
            "tf32" => "float".into(),
            "u4" | "u8" => format!("u{integer}"),
            _ => integer.into(),
        }
    }
}

fn check(gpu: &Gpu, formats: [&'static str; 3], lanes: usize, is_split: bool) {
    let [a_format, b_format, c_format] = formats.map(Format);
    let bits = a_format.bits();
    let (depth, step) = (ROW_BYTES * 8 / bits, 256 / bits);
    let mut random = fastrand::Rng::with_seed(16);
    let mut matrix =
        |format: Format, size| Vec::from_iter((0..size).map(|_| format.sample(&mut random)));
    let (a, b, c) = (
        matrix(a_format, M * depth),
        matrix(b_format, depth * N),
        matrix(c_format, M * N),
    );

    let expected = (0..M * N).map(|at| {
        let product = |k: usize| a[at / N * depth + k].0 * b[k * N + at % N].0;
        let call = |sum: f64, k: usize| {
            c_format.round(sum + (k..depth.min(k + step)).map(product).sum::<f64>())
        };
        c_format.encode((0..depth).step_by(step).fold(c[at].0, call))
    });
    let expected = c_format.pack(expected);

    let is_transposed = lanes == 8 || bits == 4;
    let in_memory = |at: usize| {
        if is_transposed {
            at % depth * N + at / depth
        } else {
            at
        }
    };
    let a = gpu.buffer(&a_format.pack(a.iter().map(|element| element.1)));
    let b = gpu.buffer(&b_format.pack((0..depth * N).map(|at| b[in_memory(at)].1)));
    let results = [(); 4].map(|()| gpu.buffer(&c_format.pack(c.iter().map(|element| element.1))));
    let split = if is_split { "split_" } else { "" };
    let options = format!(
        "-DMAD=intel_sub_group_{}_{}_{split}matrix_mad_k{step} -DLANES={lanes} -DSPLIT={} -DTRANSPOSED={} \
        -DM={M} -DN={N} -DROW_BYTES={ROW_BYTES} -DBITS={bits} -DC_BITS={} -DA_TYPE={} -DB_TYPE={} -DC_TYPE={}",
        a_format.0,
        b_format.0,
        u8::from(is_split),
        u8::from(is_transposed),
        c_format.bits(),
        a_format.carrier(if lanes == 8 { "int" } else { "short" }),
        b_format.carrier("int"),
        match c_format.0 {
            "i32" => "int",
            "f16" => "half",
            "bf16" => "short",
            _ => "float",
        }
    );
    let [c1, c2, c4, c8] = &results;
    gpu.kernel(include_str!("gemm.cl"), &options).run(
        &[&a, &b, c1, c2, c4, c8],
        &[N.next_multiple_of(2 * lanes), M.div_ceil(8)],
        Some(&[2 * lanes, 1]),
    );
    for (rows, result) in [1, 2, 4, 8].iter().zip(results).skip(is_split.into()) {
        assert!(result.read() == expected, "{rows} rows with {options}");
    }
}

/// The formats of A, B and C that every kind of function takes.
const COMMON: [[&str; 3]; 6] = [
    ["i8", "i8", "i32"],
    ["i8", "u8", "i32"],
    ["u8", "i8", "i32"],
    ["u8", "u8", "i32"],
    ["f16", "f16", "f32"],
    ["bf16", "bf16", "f32"],
];
const NIBBLES: [[&str; 3]; 4] = [
    ["i4", "i4", "i32"],
    ["i4", "u4", "i32"],
    ["u4", "i4", "i32"],
    ["u4", "u4", "i32"],
];
const ONLY_AT_16: [[&str; 3]; 3] = [["f16"; 3], ["bf16"; 3], ["tf32", "tf32", "f32"]];

#[test]
fn every_product_in_sub_groups_of_8() {
    let gpu = Gpu::new(DG2);
    for formats in COMMON.into_iter().chain(NIBBLES) {
        check(&gpu, formats, 8, false);
    }
}

#[test]
fn every_product_in_sub_groups_of_16_with_2d_blocks() {
    let gpu = Gpu::new(BMG);
    for formats in COMMON.into_iter().chain(NIBBLES).chain(ONLY_AT_16) {
        check(&gpu, formats, 16, false);
    }
}

#[test]
fn every_split_product() {
    let gpu = Gpu::new(DG2);
    for formats in COMMON {
        check(&gpu, formats, 8, true);
    }
}

#[test]
fn correct_products_have_no_findings_whatever_varies() {
    let printed = in_child(&[("SOFTGEN_CHECK", "1"), ("SOFTGEN_VARY", "1")], || {
        check(&Gpu::new(BMG), ONLY_AT_16[2], 16, false);
        check(&Gpu::new(DG2), COMMON[5], 8, true);
    });
    let errors = printed.map(|printed| printed.stderr).unwrap_or_default();
    assert!(!errors.contains("error"), "{errors}");
}

#[test]
fn tf32_rounds_to_the_nearest_even() {
    let source = "kernel void k(global float4 *p) {
        float4 x = p[get_global_id(0)];
        p[get_global_id(0)] = (float4)(intel_convert_tfloat32_as_float(x.x), intel_convert_tfloat323_as_float3(x.yzw));
    }";
    // From 1 to 2, tf32 has the same numbers as `half`.
    let mut input: Vec<f32> = (0..60u8).map(|n| 1.0 + f32::from(n) / 4096.0).collect();
    let mut expected: Vec<f32> = input.iter().map(|&x| f16::from_f32(x).into()).collect();
    input.extend([
        f32::MAX,
        f32::NEG_INFINITY,
        -0.0,
        f32::from_bits(0x7f80_0001),
    ]);
    expected.extend([f32::INFINITY, f32::NEG_INFINITY, -0.0]);
    let gpu = Gpu::new(BMG);
    let data = gpu.buffer(&input);
    gpu.kernel(source, "").run(&[&data], &[16], None);
    let mut results = data.read();
    assert!(results.pop().unwrap().is_nan());
    assert_eq!(results, expected);
}

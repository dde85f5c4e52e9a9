//! Compiles one operation, runs it on random operands, and compares each lane with what a test expects.

use crate::assembly::{Assembly, CastOp, Operand, Signature, Type, Writer};
use crate::backend::baseline::generate;
use softgen_abi::kernel::{Arch, ENTRY_SYMBOL, Target};

/// The bytes for each operand and for the result.
const AREA: usize = 1024;
pub const LENGTHS: [Option<u32>; 7] =
    [None, Some(1), Some(2), Some(3), Some(8), Some(16), Some(64)];
pub const INTEGERS: [u32; 5] = [1, 8, 16, 32, 64];
pub const FLOATS: [Type; 2] = [Type::FLOAT, Type::DOUBLE];

/// Runs the function that `body` writes with the address of `memory`. Returns false on a processor
/// that cannot.
fn run(memory: &mut [u8], body: impl FnOnce(&mut Writer, Operand)) -> bool {
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")) {
        return false;
    }
    let mut w = Writer::new(Signature::new(ENTRY_SYMBOL, Type::VOID, [Type::POINTER]));
    let start = w.param(0);
    body(&mut w, start);
    w.ret_void();
    let mut assembly = Assembly::default();
    assembly.define(w);
    let target = Target {
        arch: Arch::X86_64,
        tune: String::new(),
        features: ["avx2", "fma", "f16c", "popcnt"].map(String::from).into(),
        vector_bits: 256,
        fast_gather: false,
    };
    let (code, _) = generate(&assembly, &target).unwrap_or_else(|| panic!("{assembly}"));
    let access = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: The pages are new, and the code is a C function that stays inside `memory`.
    unsafe {
        let pages = libc::mmap(std::ptr::null_mut(), code.len(), access, flags, -1, 0);
        assert_ne!(pages, libc::MAP_FAILED);
        pages.copy_from(code.as_ptr().cast(), code.len());
        std::mem::transmute::<*mut libc::c_void, extern "C" fn(*mut u8)>(pages)(
            memory.as_mut_ptr(),
        );
        libc::munmap(pages, code.len());
    }
    true
}

pub fn ones(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.element_bits())
}

pub fn signed(ty: Type, bits: u64) -> i128 {
    let unused = 128 - ty.element_bits();
    i128::from(bits) << unused >> unused
}

pub fn number(ty: Type, bits: u64) -> f64 {
    match ty.element_bits() {
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

pub fn bits_of(ty: Type, number: f64) -> u64 {
    ty.float_constant(number).as_constant().unwrap()
}

/// Returns bits that are often at an edge of the type.
fn sample(random: &mut fastrand::Rng, ty: Type) -> u64 {
    let sign = ones(ty) / 2 + 1;
    if FLOATS.contains(&ty) && random.bool() {
        let edges = [
            0.0,
            0.5,
            2.5,
            0.49999997,
            f64::INFINITY,
            f64::NAN,
            1e-40,
            random.f64() * 1e3,
        ];
        return bits_of(ty, random.choice(edges).unwrap()) | if random.bool() { sign } else { 0 };
    }
    let choices = [
        0,
        1,
        u64::MAX,
        sign,
        sign - 1,
        random.u64(..70),
        random.u64(..),
        random.u64(..),
    ];
    random.choice(choices).unwrap() & ones(ty)
}

/// Returns the type in which lanes of `ty` lie in the test's memory.
fn in_memory(ty: Type) -> Type {
    Type::int(ty.element_bits().next_power_of_two().max(8))
}

/// Checks an operation on elements of the types `from`, whose operands are loaded, spread from a scalar
/// or constant. `expected` gets all lanes of each operand and a lane's number, and may allow any result.
#[track_caller]
pub fn check_lanes<const N: usize>(
    lengths: &[Option<u32>],
    from: [Type; N],
    write: impl Fn(&mut Writer, [Operand; N]) -> Operand,
    expected: impl Fn(&[Vec<u64>; N], usize) -> Option<u64>,
) {
    let mut random = fastrand::Rng::with_seed(1);
    for (&length, round) in lengths
        .iter()
        .flat_map(|it| (0..8).map(move |round| (it, round)))
    {
        let count = length.unwrap_or(1) as usize;
        let mut memory = vec![0xa5; (N + 1) * AREA];
        let forms: [u8; N] = std::array::from_fn(|_| if round < 3 { 0 } else { random.u8(..3) });
        let inputs: [Vec<u64>; N] = std::array::from_fn(|at| match forms[at] {
            0 => (0..count).map(|_| sample(&mut random, from[at])).collect(),
            _ => vec![sample(&mut random, from[at]); count],
        });
        for (at, lanes) in inputs.iter().enumerate() {
            let size = in_memory(from[at]).bytes() as usize;
            for (lane, bits) in lanes.iter().enumerate() {
                memory[(at + 1) * AREA + lane * size..][..size]
                    .copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
        let mut to = Type::VOID;
        let has_run = run(&mut memory, |w, start| {
            let operands = std::array::from_fn(|at| {
                let address = w.offset_by(start, ((at + 1) * AREA) as u64);
                let stored = in_memory(from[at]).with_lanes(length.filter(|_| forms[at] == 0));
                let bits = w.load(stored, address);
                let bits = w.resize(bits, Type::int(from[at].element_bits()), false);
                let loaded = w.cast(CastOp::Bitcast, bits, from[at]);
                match (forms[at], length) {
                    (1, Some(lanes)) => w.splat(loaded, lanes),
                    (2, _) => from[at].with_lanes(length).constant(inputs[at][0]),
                    _ => loaded,
                }
            });
            let result = write(w, operands);
            to = result.ty;
            let bits = w.cast(CastOp::Bitcast, result, Type::int(to.element_bits()));
            let bits = w.resize(bits, in_memory(to), false);
            w.store(bits, start);
        });
        if !has_run {
            return;
        }
        let size = in_memory(to).bytes() as usize;
        let (results, rest) = memory[..AREA].split_at(to.count() as usize * size);
        assert!(
            rest.iter().all(|&byte| byte == 0xa5),
            "{to} was stored beyond its end"
        );
        for (lane, bytes) in results.chunks(size).enumerate() {
            let found = bytes
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let wanted = expected(&inputs, lane).map_or(found, |bits| bits & ones(to));
            let is_nan = |bits| FLOATS.contains(&to.scalar()) && number(to, bits).is_nan();
            assert!(
                found == wanted || is_nan(found) && is_nan(wanted),
                "{to} from {from:?} in the forms {forms:?}: lane {lane} of {inputs:x?} is {found:x}, not {wanted:x}"
            );
        }
    }
}

/// Like [`check_lanes`], for an operation on each lane by itself.
#[track_caller]
pub fn check<const N: usize>(
    from: [Type; N],
    write: impl Fn(&mut Writer, [Operand; N]) -> Operand,
    expected: impl Fn([u64; N]) -> Option<u64>,
) {
    let is_odd = from.iter().any(|ty| !INTEGERS.contains(&ty.element_bits()));
    let lengths = if is_odd { &LENGTHS[..1] } else { &LENGTHS };
    check_lanes(lengths, from, write, |inputs, lane| {
        expected(inputs.each_ref().map(|it| it[lane]))
    });
}

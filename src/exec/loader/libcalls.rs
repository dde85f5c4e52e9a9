//! The library functions that LLVM's code calls where the target lacks an instruction.

use half::f16;

/// Defines `arithmetic`, which returns the C function with a given name.
macro_rules! libcalls {
    ($($name:literal => |$($arg:ident: $type:ty),*| -> $result:ty $body:block)*) => {
        fn arithmetic(name: &str) -> Option<*const ()> {
            match name {
                $($name => {
                    extern "C" fn function($($arg: $type),*) -> $result $body
                    Some(function as *const ())
                })*
                _ => None,
            }
        }
    };
}

libcalls! {
    "fmaf" => |a: f32, b: f32, c: f32| -> f32 { a.mul_add(b, c) }
    "fma" => |a: f64, b: f64, c: f64| -> f64 { a.mul_add(b, c) }
    "floorf" => |x: f32| -> f32 { x.floor() }
    "floor" => |x: f64| -> f64 { x.floor() }
    "ceilf" => |x: f32| -> f32 { x.ceil() }
    "ceil" => |x: f64| -> f64 { x.ceil() }
    "truncf" => |x: f32| -> f32 { x.trunc() }
    "trunc" => |x: f64| -> f64 { x.trunc() }
    "roundf" => |x: f32| -> f32 { x.round() }
    "round" => |x: f64| -> f64 { x.round() }
    "rintf" => |x: f32| -> f32 { x.round_ties_even() }
    "rint" => |x: f64| -> f64 { x.round_ties_even() }
    "sqrtf" => |x: f32| -> f32 { x.sqrt() }
    "sqrt" => |x: f64| -> f64 { x.sqrt() }
    "fmodf" => |x: f32, y: f32| -> f32 { x % y }
    "fmod" => |x: f64, y: f64| -> f64 { x % y }
    "fminf" => |x: f32, y: f32| -> f32 { x.min(y) }
    "fmin" => |x: f64, y: f64| -> f64 { x.min(y) }
    "fmaxf" => |x: f32, y: f32| -> f32 { x.max(y) }
    "fmax" => |x: f64, y: f64| -> f64 { x.max(y) }
    // `long long` has 128 bits.
    "__divti3" => |a: i128, b: i128| -> i128 { a.checked_div(b).unwrap_or(a) }
    "__udivti3" => |a: u128, b: u128| -> u128 { a.checked_div(b).unwrap_or(a) }
    "__modti3" => |a: i128, b: i128| -> i128 { a.checked_rem(b).unwrap_or(0) }
    "__umodti3" => |a: u128, b: u128| -> u128 { a.checked_rem(b).unwrap_or(0) }
    "__floattisf" => |x: i128| -> f32 { x as f32 }
    "__floattidf" => |x: i128| -> f64 { x as f64 }
    "__floatuntisf" => |x: u128| -> f32 { x as f32 }
    "__floatuntidf" => |x: u128| -> f64 { x as f64 }
    "__fixsfti" => |x: f32| -> i128 { x as i128 }
    "__fixdfti" => |x: f64| -> i128 { x as i128 }
    "__fixunssfti" => |x: f32| -> u128 { x as u128 }
    "__fixunsdfti" => |x: f64| -> u128 { x as u128 }
    "__extendhfsf2" => |x: f32| -> f32 { from_register(x).to_f32_const() }
    "__extendhfdf2" => |x: f32| -> f64 { from_register(x).to_f64_const() }
    "__truncsfhf2" => |x: f32| -> f32 { to_register(f16::from_f32_const(x)) }
    "__truncdfhf2" => |x: f64| -> f32 { to_register(f16::from_f32_const(round_to_odd(x))) }
}

/// Returns the address of the function that an undefined symbol names.
pub fn address(name: &str) -> Option<u64> {
    let function = match name {
        "memcpy" => libc::memcpy as *const (),
        "memmove" => libc::memmove as *const (),
        "memset" => libc::memset as *const (),
        "memcmp" | "bcmp" => libc::memcmp as *const (),
        // Kernels always round to nearest, so these are one function.
        "nearbyintf" | "roundevenf" => arithmetic("rintf")?,
        "nearbyint" | "roundeven" => arithmetic("rint")?,
        _ => arithmetic(name)?,
    };
    Some(function as u64)
}

/// A `half` travels in the low bits of the register that a `float` would take.
fn from_register(x: f32) -> f16 {
    f16::from_bits(x.to_bits() as u16)
}

fn to_register(x: f16) -> f32 {
    f32::from_bits(x.to_bits().into())
}

/// Converts to `f32`, and sets the last bit if anything was lost. Rounding the result once more
/// then gives the same as rounding `x` directly.
fn round_to_odd(x: f64) -> f32 {
    let nearest = x as f32;
    if f64::from(nearest) == x || x.is_nan() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > x.abs());
    f32::from_bits(toward_zero | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_is_rounded_to_half_only_once() {
        let half = |x: f64| f16::from_f32_const(round_to_odd(x)).to_bits();
        let tie = 1.0 + 1.0 / 2048.0;
        assert_eq!(half(tie), 0x3c00);
        assert_eq!(half(tie.next_up()), 0x3c01);
        assert_eq!(half(-tie.next_up()), 0xbc01);
        assert_eq!(half(65520f64.next_down()), 0x7bff);
        assert_eq!(half(1e300), 0x7c00);
        assert_eq!(half(-1e-300), 0x8000);
    }
}

//! Puts the values of a launch's arguments into words.

use crate::exec::Binding;
use half::f16;
use softgen_abi::frame::ImageLayout;
use softgen_abi::program::{ArgInfo, ArgKind};
use softgen_abi::record::Argument;

/// The most bytes that are shown of a value whose type is not known.
const MAX_BYTES_SHOWN: usize = 32;

/// The size and shape of the memory that an argument is bound to.
#[derive(Default)]
pub struct Bound {
    is_null: bool,
    size: u64,
    pixels: [u32; 4],
}

impl From<&Binding> for Bound {
    fn from(binding: &Binding) -> Self {
        match *binding {
            Binding::Value => Self::default(),
            Binding::Local { size } => Self {
                size,
                ..Self::default()
            },
            Binding::Memory { host, size, image } => {
                let ImageLayout {
                    width,
                    height,
                    depth,
                    array_size,
                    ..
                } = image;
                Self {
                    is_null: host.is_null(),
                    size,
                    pixels: [width, height, depth, array_size],
                }
            }
        }
    }
}

/// `args` is the launch's argument buffer.
pub fn describe(arg: &ArgInfo, args: &[u8], bound: &Bound) -> Argument {
    let bytes = &args[arg.offset as usize..][..arg.size as usize];
    let Bound { size, pixels, .. } = bound;
    let value = match arg.kind {
        ArgKind::Value => numbers(&arg.type_name, bytes).unwrap_or_else(|| raw(bytes)),
        ArgKind::Pointer(_) if bound.is_null => "null".into(),
        ArgKind::Pointer(_) => match unsigned(bytes) {
            0 => format!("{size} bytes"),
            offset => format!("byte {offset} of {size} bytes"),
        },
        ArgKind::Image(..) => {
            let used = pixels[1..].iter().filter(|&&extent| extent > 1);
            let others: String = used.map(|extent| format!(" by {extent}")).collect();
            format!("an image of {}{others} pixels", pixels[0])
        }
        ArgKind::Sampler => format!("sampler {:#x}", unsigned(bytes)),
        ArgKind::Pipe(_) => "a pipe".into(),
        ArgKind::Queue => "a device queue".into(),
    };
    Argument {
        name: arg.name.clone(),
        value,
    }
}

/// Returns the value of a scalar or a vector, if `type_name` is one of OpenCL C's own.
fn numbers(type_name: &str, bytes: &[u8]) -> Option<String> {
    let element = type_name.trim_end_matches(|c: char| c.is_ascii_digit());
    let count: usize = type_name[element.len()..].parse().unwrap_or(1);
    let size = bytes.len() / count.checked_next_power_of_two()?;
    let number = |bytes: &[u8]| {
        let bits = unsigned(bytes);
        let unused = 64 - 8 * size;
        Some(match (element, size) {
            ("uchar", 1) | ("ushort", 2) | ("uint", 4) | ("ulong", 8) => bits.to_string(),
            ("char", 1) | ("short", 2) | ("int", 4) | ("long", 8) => {
                ((bits << unused) as i64 >> unused).to_string()
            }
            ("half", 2) => format!("{:?}", f16::from_bits(bits as u16)),
            ("float", 4) => format!("{:?}", f32::from_bits(bits as u32)),
            ("double", 8) => format!("{:?}", f64::from_bits(bits)),
            _ => return None,
        })
    };
    if !(1..=8).contains(&size) {
        return None;
    }
    let numbers: Option<Vec<_>> = bytes.chunks(size).take(count).map(number).collect();
    let list = numbers?.join(", ");
    Some(if count > 1 { format!("({list})") } else { list })
}

fn raw(bytes: &[u8]) -> String {
    let shown = bytes.iter().take(MAX_BYTES_SHOWN);
    let shown: String = shown.map(|byte| format!(" {byte:02x}")).collect();
    let more = bytes.len() > MAX_BYTES_SHOWN;
    format!("the bytes{shown}{}", if more { " ..." } else { "" })
}

/// Reads a little-endian number of up to 8 bytes.
fn unsigned(bytes: &[u8]) -> u64 {
    let add = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    bytes.iter().rev().fold(0, add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_types_of_opencl_c_are_read_as_numbers() {
        assert_eq!(numbers("char3", &[1, 255, 3, 9]).unwrap(), "(1, -1, 3)");
        assert_eq!(numbers("float", &1.5_f32.to_le_bytes()).unwrap(), "1.5");
        assert_eq!(numbers("ulong", &[255; 8]).unwrap(), u64::MAX.to_string());
        for name in ["real", "int32", "struct s", "float8"] {
            assert_eq!(numbers(name, &[0; 4]), None);
        }
    }
}

//! Builds SPIR-V modules, and gives their specialisation constants the application's values.
//!
//! The values are written into a copy of the module. The compiler and the cache then need to know
//! nothing about them.

use super::options::MAX_LENGTH;
use super::{Binary, BinaryKind, BuildOptions, BuildResult, Stage};
use crate::device::{Device, Rules, Version};
use softgen_abi::spirv as format;
use softgen_abi::wire::{Bytes, Input, Spirv};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

// The driver reads only these few instructions.
const OP_TYPE_INT: u16 = 21;
const OP_TYPE_FLOAT: u16 = 22;
const OP_SPEC_CONSTANT_TRUE: u16 = 48;
const OP_SPEC_CONSTANT_FALSE: u16 = 49;
const OP_SPEC_CONSTANT: u16 = 50;
const OP_FUNCTION: u16 = 54;
const OP_DECORATE: u16 = 71;
const DECORATION_SPEC_ID: u32 = 1;

impl BuildOptions {
    /// Parses the options for SPIR-V, and skips the words that are none.
    ///
    /// Under NEO only the compiler of OpenCL C refuses an option, and SYCL and OpenMP pass many
    /// that are meant for Intel's back end.
    pub fn parse_for_spirv(text: &str, stage: Stage, rules: &Rules) -> Result<Self, String> {
        let parse = |text: &str| Self::parse(text, stage, rules);
        match parse(text) {
            Err(_) if text.len() <= MAX_LENGTH => {
                let known = text.split_whitespace().filter(|word| parse(word).is_ok());
                parse(&known.collect::<Vec<_>>().join(" "))
            }
            result => result,
        }
    }
}

/// Makes an object, a library or an executable from one module.
pub(super) fn build(
    device: &Device,
    module: &Binary,
    options: &BuildOptions,
    kind: BinaryKind,
) -> BuildResult {
    // A module does not say whether its work-groups are uniform, so NEO goes by the options.
    let asks_for_uniform = |option: &String| option == "-cl-uniform-work-group-size";
    let input = Spirv {
        bytes: Bytes::new(&module.bitcode),
        uniform_groups: options
            .language
            .is_none_or(|version| version < Version::V2_0)
            || options.for_clang.iter().any(asks_for_uniform),
        has_fp64: device.has_extension("cl_khr_fp64"),
    };
    super::build(device, Input::Spirv(input), kind, options.flags)
}

/// The specialisation constants of a module, with the values that the application has given them.
pub struct Specialisation {
    /// The instructions that have each `SpecId`.
    constants: HashMap<u32, Vec<Constant>>,
    values: BTreeMap<u32, u64>,
}

struct Constant {
    /// The size of a value, in bytes.
    size: usize,
    /// Where the instruction's operands are, among the module's words.
    operands: Range<usize>,
}

impl Specialisation {
    /// Finds the constants. Of a damaged module it finds those before the damage.
    pub fn of(module: &Binary) -> Self {
        let words = format::words(&module.bitcode).unwrap_or_default();
        let (mut spec_ids, mut sizes) = (HashMap::new(), HashMap::new());
        let mut constants: HashMap<u32, Vec<Constant>> = HashMap::new();
        let declarations = format::instructions(&words).take_while(|it| it.0 != OP_FUNCTION);
        for (opcode, operands) in declarations {
            let (id, size) = match (opcode, &words[operands.clone()]) {
                (OP_DECORATE, &[id, DECORATION_SPEC_ID, spec_id]) => {
                    spec_ids.insert(id, spec_id);
                    continue;
                }
                (OP_TYPE_INT | OP_TYPE_FLOAT, &[id, bits @ 1..=64, ..]) => {
                    sizes.insert(id, bits.div_ceil(8) as usize);
                    continue;
                }
                (OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE, &[_, id]) => (id, Some(&1)),
                (OP_SPEC_CONSTANT, &[ty, id, _, ..]) => (id, sizes.get(&ty)),
                _ => continue,
            };
            if let (Some(&spec_id), Some(&size)) = (spec_ids.get(&id), size) {
                let constant = Constant { size, operands };
                constants.entry(spec_id).or_default().push(constant);
            }
        }
        let values = BTreeMap::new();
        Self { constants, values }
    }

    /// Returns the size in bytes of the constant with this `SpecId`, if there is one.
    pub fn size(&self, spec_id: u32) -> Option<usize> {
        Some(self.constants.get(&spec_id)?[0].size)
    }

    /// `value` must have the constant's size.
    pub fn set(&mut self, spec_id: u32, value: &[u8]) {
        let mut bytes = [0; 8];
        bytes[..value.len()].copy_from_slice(value);
        self.values.insert(spec_id, u64::from_le_bytes(bytes));
    }

    /// Returns the module that [`Self::of`] was given, with the values as its defaults.
    pub fn apply(&self, module: &Binary) -> Binary {
        let mut specialised = module.clone();
        let Ok(mut words) = format::words(&module.bitcode) else {
            return specialised;
        };
        for (spec_id, &value) in &self.values {
            for Constant { operands, .. } in &self.constants[spec_id] {
                match &mut words[operands.start - 1..operands.end] {
                    [first, _, _] => {
                        let opcode = match value {
                            0 => OP_SPEC_CONSTANT_FALSE,
                            _ => OP_SPEC_CONSTANT_TRUE,
                        };
                        *first = *first & !0xffff | u32::from(opcode);
                    }
                    instruction => {
                        let halves = [value as u32, (value >> 32) as u32];
                        for (word, half) in instruction[3..].iter_mut().zip(halves) {
                            *word = half;
                        }
                    }
                }
            }
        }
        specialised.bitcode = words.into_iter().flat_map(u32::to_le_bytes).collect();
        specialised
    }
}

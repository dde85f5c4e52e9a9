//! Kernels that are made as syntax trees, and whose reference is an interpreter of the tree.
//!
//! They use what softgen defines but C does not, such as accesses out of bounds.

mod ast;
mod generate;
mod interpret;
mod print;
mod reduce;

use crate::devices::Device;
use crate::driver::Driver;
use crate::launch::{Kind, Launch, NdRange};
use crate::verdict::{Failure, Fault};
use ast::{Outputs, Program};

pub struct Case {
    device: Device,
    program: Program,
}

impl Case {
    pub fn new(seed: u64, device: Device) -> Self {
        let modern = device.is_neo && device.has_generic_pointers();
        Self {
            device,
            program: generate::program(seed, modern),
        }
    }

    pub fn launch(&self) -> Launch {
        let program = &self.program;
        let blank = program.blank_outputs();
        let mut memory = vec![
            vec![0; size_of_val(&*blank.variables)],
            blank.rows,
            blank.own,
            vec![0; size_of_val(&*blank.sums)],
        ];
        memory.extend(program.inputs.clone());
        let mut kinds = vec![Kind::Buffer; memory.len()];
        memory.extend([program.parameter, 0].map(|value| value.to_ne_bytes().into()));
        kinds.resize(memory.len(), Kind::Value);
        Launch {
            device: self.device.spec.into(),
            source: program.to_string(),
            options: self.device.options(),
            range: NdRange {
                dims: program.dims,
                global: program.global,
                local: Some(program.local),
                offset: program.offset,
            },
            sub_group_size: program.sub_group_size,
            kinds,
            memory,
        }
    }

    pub fn check(&self, driver: &mut Driver) -> Result<(), Failure> {
        // Accesses out of bounds are reported, and checking mode must find nothing else.
        let is_expected =
            |line: &str| !line.starts_with("softgen: error") || line.ends_with("[out-of-bounds]");
        let memory = driver.run(&self.launch())?.accept(is_expected)?;
        let outputs = Outputs {
            variables: numbers(&memory[0], u64::from_ne_bytes),
            rows: memory[1].clone(),
            own: memory[2].clone(),
            sums: numbers(&memory[3], u32::from_ne_bytes),
        };
        interpret::check(&self.program, self.device.pointer_bits, &outputs)
            .map_err(|details| Fault::Difference.with(details))
    }

    pub fn reduce(self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        let device = self.device;
        let program = reduce::reduce(self.program, |smaller| {
            let program = smaller.clone();
            fails(&Self { device, program })
        });
        Self { device, program }
    }
}

fn numbers<T, const SIZE: usize>(bytes: &[u8], from: fn([u8; SIZE]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(from).collect()
}

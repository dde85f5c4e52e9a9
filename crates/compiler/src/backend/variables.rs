//! Decides where each variable that a kernel still uses is stored, unless it is in private memory.

use crate::Result;
use crate::llvm::{Module, Value};
use crate::{frontend, space};
use softgen_abi::kernel::{Placement, Variable};
use softgen_abi::program::DataSegment;
use std::collections::HashMap;

/// The offsets of the variables that the program's kernels share, by name.
pub struct SharedGlobals(HashMap<String, u64>);

/// A kernel's variables, with the LLVM value of each, and the data of those that it does not
/// share with other kernels, such as the tables of the built-in library.
pub struct Placed<'m> {
    pub globals: Vec<Value<'m>>,
    pub variables: Vec<Variable>,
    pub constants: DataSegment,
}

impl SharedGlobals {
    /// Must be called before any pass drops a variable.
    pub fn new(module: &mut Module) -> Result<Self> {
        frontend::shared_variables(module).map(Self)
    }

    pub fn place<'m>(&self, module: &'m Module) -> Result<Placed<'m>> {
        let globals: Vec<Value> = module
            .globals()
            .filter(|global| !global.name().starts_with("llvm."))
            .collect();
        let is_local = |global: &Value| global.ty().address_space() == Some(space::LOCAL);
        let own: Vec<Value> = globals
            .iter()
            .copied()
            .filter(|global| !is_local(global) && !self.0.contains_key(global.name()))
            .collect();
        let (constants, offsets) = frontend::data_segment(module, &own)?;
        let offsets: HashMap<Value, u64> = own.into_iter().zip(offsets).collect();

        let layout = module.layout();
        let describe = |global: &Value| Variable {
            name: global
                .name()
                .trim_start_matches(frontend::SHARED_PREFIX)
                .to_owned(),
            is_constant: global.ty().address_space() == Some(space::CONSTANT),
            size: layout.size(global.value_type()),
            placement: match (offsets.get(global), self.0.get(global.name())) {
                (Some(&offset), _) => Placement::Constants(offset),
                (_, Some(&offset)) => Placement::Globals(offset),
                _ => Placement::Local {
                    align: global.alignment().max(layout.align(global.value_type())),
                },
            },
        };
        Ok(Placed {
            variables: globals.iter().map(describe).collect(),
            globals,
            constants,
        })
    }
}

//! Makes the whole program: its types, its functions, its kernel and the kernel's arguments.

use super::Generator;
use super::cooperation::FIRST_FLAG;
use super::markup::optional;
use super::plan::{ARRAY_LEN, Space, UINT};
use super::scope::{Bounded, Company, Named, Place, Variable};
use crate::launch::{Kind, Launch};

/// The names of the first arguments, whose bytes must be those of the reference.
pub const RESULTS: [&str; 4] = ["out", "parts", "state", "far"];
/// The bytes that each work-item has for a table of two pointers, and for a `Record`.
const LINKS_SIZE: usize = 16;
const RECORD_SIZE: usize = 128;

/// `host/opencl.h` has its own definitions of these macros.
const PRELUDE: &str = "\
#ifdef __OPENCL_VERSION__
#define LOCAL_VARIABLE local
#define REGION
#define CHOSEN(pointer) (pointer)
#endif
#define POSITION(dim) (int)(get_global_id(dim) - get_global_offset(dim))
#define LOCAL_ID (int)((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
";

impl Generator {
    pub fn program(&mut self) -> String {
        let mut text = PRELUDE.to_string() + &self.definitions();
        if self.plan.polls {
            text += &optional(self.polling_function());
        }
        for _ in 0..self.plan.functions {
            text += &self.function();
        }
        text + &self.kernel()
    }

    fn has_indirect_argument(&self) -> bool {
        self.plan.device.shares_pointers() && self.plan.points_into(Space::Global)
    }

    fn definitions(&mut self) -> String {
        let plan = &self.plan;
        let ([first, second], [left, right]) = (plan.fields, plan.pair);
        let values: Vec<_> = (0..8).map(|_| self.rng.u8(..128).to_string()).collect();
        let mut text = format!("typedef {} E;\n", plan.element);
        text += &optional(format!(
            "constant E table[{}] = {{{}}};\n",
            plan.table_len,
            values.join(", ")
        ));
        if plan.has_floats {
            if plan.device.has_half {
                text += "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";
            }
            text += &optional(
                "static uint bits_of_number(float x) { return x == x ? as_uint(x) : 0; }\n",
            );
        }
        if plan.has_records {
            text += &optional(format!(
                "typedef union {{ ulong longs[2]; uint words[4]; ushort shorts[8]; uchar bytes[16]; uint4 vector; }} Views;\n\
                 typedef struct {{ {first} first; E array[{ARRAY_LEN}]; {second} second; global E *link; Views views; }} Record;\n"
            ));
        }
        if plan.has_pointers {
            text += &optional(format!(
                "typedef struct {{ {left}E *left; {right}E *right; }} Pair;\n"
            ));
        }
        if self.has_indirect_argument() {
            text += "typedef struct { global E *parts; } Far;\n";
        }
        text + "typedef struct { ulong first_id; uint number, zero; } Numbers;\n"
    }

    fn kernel(&mut self) -> String {
        self.open_scope();
        let head = self.kernel_head();
        self.declare_memory();
        let together = Place::start(Company::Group);
        // Every work-group must reach the call that polls.
        let no_return = Place {
            jumps: Vec::new(),
            ..together.clone()
        };
        let budgets = [
            self.rng.usize(1..=4),
            self.rng.usize(..=4),
            self.rng.usize(..=3),
        ];
        let mut body = self.statements(&no_return, budgets[0]);
        if self.plan.polls {
            body += &self.poll();
        }
        body += &self.newest_call(&together);
        body += &self.statements(&together, budgets[1]);
        // After the last place that needs company, any work-item may return.
        body += &self.statements(&Place::start(Company::Nobody), budgets[2]);
        let ending = self.observe_variables() + &self.observe_memory();
        format!(
            "{head}{}{body}{ending}out[item] = sum;\n}}\n",
            self.scope.declarations
        )
    }

    /// The kernel's signature, and the number of the work-item.
    fn kernel_head(&mut self) -> String {
        let range = self.plan.range;
        // The first id is subtracted in any type that holds all the ids.
        let last_id = range.offset[0] + range.global[0] - 1;
        let types = [
            ("int", 31),
            ("int", 31),
            ("int", 31),
            ("uint", 32),
            ("long", 63),
            ("size_t", 63),
        ];
        let types: Vec<_> = types
            .into_iter()
            .filter(|(_, bits)| last_id >> bits == 0)
            .collect();
        let ty = self.pick(&types).0;
        let mut item = format!("({ty})get_global_id(0) - ({ty})numbers.first_id");
        for dim in 1..range.dims {
            item += &format!(
                " + POSITION({dim}) * {}",
                range.global[..dim].iter().product::<usize>()
            );
        }
        let scope = &mut self.scope;
        scope.ids.push(Bounded {
            name: "(int)item".into(),
            bound: self.plan.items(),
        });
        scope.variables.push(Variable {
            name: "number".into(),
            ty: UINT,
            is_uniform: true,
        });
        scope.tables.push(Bounded {
            name: "input".into(),
            bound: self.plan.tile_len,
        });
        scope.zero = Some("numbers.zero");

        let attribute = |size| format!("__attribute__((intel_reqd_sub_group_size({size})))\n");
        let attribute = self.plan.sub_group_size.map(attribute).unwrap_or_default();
        let far = if self.has_indirect_argument() {
            "Far far"
        } else {
            "global E *far"
        };
        let input = self.pick(&["const global", "constant"]);
        let scratch = if self.plan.observes_groups {
            ", local ulong *scratch"
        } else {
            ""
        };
        format!(
            "{attribute}kernel void k(global uint *out, global E *parts, volatile global uint *state, {far},\n\
             {input} E *input, global ulong *links, global ulong *records, Numbers numbers{scratch}) {{\n\
             {ty} item = {item};\nuint sum = 0, number = numbers.number;\n"
        )
    }

    /// Declares the kernel's variables, and the work-item's parts of its buffers.
    fn declare_memory(&mut self) {
        self.add_part(Space::Global, "parts + item");
        if self.plan.points_into(Space::Global) {
            let far = if self.has_indirect_argument() {
                "far.parts + item"
            } else {
                "far + item"
            };
            self.add_part(Space::Global, far);
        }
        // Shared memory is set here, before any other declaration can read it.
        if self.plan.points_into(Space::Local) {
            let len = self.plan.group_size() * ARRAY_LEN;
            self.scope.declare(format!(
                "LOCAL_VARIABLE E shared[{len}];\n\
                 for (int i = 0; i < {ARRAY_LEN}; i++) shared[LOCAL_ID * {ARRAY_LEN} + i] = item + i"
            ));
            self.add_part(Space::Local, "shared + LOCAL_ID");
        }
        if self.plan.has_tile {
            let (len, fill) = (self.plan.tile_len, self.fill_tile());
            self.scope.declare(format!(
                "LOCAL_VARIABLE E tile[{len}];\n{}",
                fill.trim_end_matches(";\n")
            ));
            self.scope.tables.push(Bounded {
                name: "tile".into(),
                bound: len,
            });
        }
        self.declare_variables(2);
        if self.plan.points_into(Space::Private) {
            (0..2).for_each(|_| self.declare_array());
        }
        if self.plan.has_records {
            (0..self.rng.usize(1..=2)).for_each(|_| self.declare_record());
            if self.chance(40) {
                let (name, first) = (self.scope.name("r"), self.scope.records[0].name.clone());
                self.scope.declare(format!(
                    "global Record *{name} = (global Record *)records + item;\n*{name} = {first}"
                ));
                self.add_record(format!("(*{name})"), Space::Global);
            }
        }
        if self.plan.has_pointers {
            for _ in 0..self.rng.usize(1..=3) {
                self.declare_pointers();
            }
            if self.chance(30) {
                self.declare_links();
            }
        }
    }

    /// Names the work-item's array in a buffer. `position` is the buffer plus the array's number.
    fn add_part(&mut self, space: Space, position: &str) {
        let name = self.scope.name("own");
        self.scope
            .declare(format!("{space}E *{name} = {position} * {ARRAY_LEN}"));
        self.scope.arrays.push(Named { name, space });
    }

    /// Declares a table of pointers that lies in global or local memory.
    fn declare_links(&mut self) -> Option<()> {
        let space = *self.rng.choice(&self.plan.spaces)?;
        let (a, b) = (self.pointer(space, 0)?, self.pointer(space, 0)?);
        let (home, buffer, owner) = match self.plan.observes_groups && self.rng.bool() {
            true => (Space::Local, "scratch", "LOCAL_ID"),
            false => (Space::Global, "links", "item"),
        };
        let (name, ty) = (self.scope.name("t"), format!("{space}E *{home}*"));
        self.scope.declare(format!(
            "{ty}{name} = ({ty}){buffer} + 2 * {owner};\n{name}[0] = {a}, {name}[1] = {b}"
        ));
        self.scope.pointer_tables.push(Named { name, space });
        Some(())
    }

    pub fn launch(&mut self, source: String) -> Launch {
        let far = if self.has_indirect_argument() {
            Kind::Indirect
        } else {
            Kind::Buffer
        };
        let plan = &self.plan;
        let (items, element_size) = (plan.items(), plan.element.bits / 8);
        let number = self.rng.u32(..40);
        let first_id = plan.range.offset[0] as u64;
        let numbers = [&first_id.to_ne_bytes()[..], &number.to_ne_bytes(), &[0; 4]].concat();
        let mut random = |elements: usize| {
            let mut bytes = vec![0; elements * element_size];
            self.rng.fill(&mut bytes);
            bytes
        };
        let mut arguments = vec![
            (Kind::Buffer, vec![0; 4 * items]),
            (Kind::Buffer, random(items * ARRAY_LEN)),
            (Kind::Buffer, vec![0; 4 * (FIRST_FLAG + items)]),
            (far, random(items * ARRAY_LEN)),
            (Kind::Buffer, random(plan.tile_len)),
            (Kind::Buffer, vec![0; items * LINKS_SIZE]),
            (Kind::Buffer, vec![0; items * RECORD_SIZE]),
            (Kind::Value, numbers),
        ];
        if plan.observes_groups {
            arguments.push((Kind::Local, vec![0; plan.group_size() * LINKS_SIZE]));
        }
        let (kinds, memory) = arguments.into_iter().unzip();
        Launch {
            device: plan.device.spec.into(),
            source,
            options: plan.device.options(),
            range: plan.range,
            sub_group_size: plan.sub_group_size,
            kinds,
            memory,
        }
    }
}

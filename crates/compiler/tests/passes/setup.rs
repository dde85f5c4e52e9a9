//! Reads the lines of a case that say what to run, and what the kernel is compiled for.
//!
//! | Line | Meaning | Default |
//! | --- | --- | --- |
//! | `; run: PASS...` | The passes to run | none |
//! | `; skip: PASS...` | Optional passes that the runner is to leave out | none |
//! | `; show: REPORT...` | What to print after the function | nothing |
//! | `; lanes: N` or `free` | The number of lanes | 8 |
//! | `; group: X Y Z` | The local size | `16 4 1` |
//! | `; pointer: BITS` | The width of an offset | 32 |
//! | `; target: NAME` | `sse`, `avx2`, `avx512` or `neon` | `avx2` |
//! | `; surfaces: KIND...` | The surfaces from number 3 on: first arguments (`buffer`, `constant`, `local`), then local variables (`local:BYTES`) | `buffer buffer buffer` |

use softgen_abi::kernel::{Arch, GroupShape, Placement, Target, Variable, Variant};
use softgen_abi::program::{ArgInfo, ArgKind, KernelInfo, Space};
use softgen_compiler::backend::surfaces::Surfaces;

pub struct Setup {
    pub run: Vec<String>,
    pub skip: Vec<String>,
    pub show: Vec<String>,
    pub variant: Variant,
    pub target: Target,
    pointer_bits: u32,
    kernel: KernelInfo,
    variables: Vec<Variable>,
}

impl Setup {
    pub fn read(case: &str) -> Result<Self, String> {
        let words = |key: &str, default: &str| -> Vec<String> {
            let prefix = format!("; {key}:");
            let line = case.lines().find_map(|line| line.strip_prefix(&prefix));
            line.unwrap_or(default)
                .split_whitespace()
                .map(String::from)
                .collect()
        };
        let group: Vec<u32> = words("group", "16 4 1")
            .iter()
            .map(|word| number(word))
            .collect::<Result<_, _>>()?;
        let lanes = match words("lanes", "8").concat().as_str() {
            "free" => None,
            lanes => Some(number(lanes)?),
        };
        let mut setup = Self {
            run: words("run", ""),
            skip: words("skip", ""),
            show: words("show", ""),
            variant: Variant {
                group: GroupShape::Fixed(group.try_into().or(Err("a group has three sizes"))?),
                sub_group_size: None,
                max_sub_group_size: None,
                lanes,
                small_ids: true,
                has_offset: true,
                large_surfaces: false,
                interior_pointers: false,
                independent_sub_groups: true,
                constants: Vec::new(),
                checked: false,
                finds_nan: false,
                interruptible: false,
            },
            target: target(&words("target", "avx2").concat())?,
            pointer_bits: number(&words("pointer", "32").concat())?,
            kernel: KernelInfo {
                observes_groups: true,
                ..KernelInfo::default()
            },
            variables: Vec::new(),
        };
        for kind in words("surfaces", "buffer buffer buffer") {
            setup.add_surface(&kind)?;
        }
        Ok(setup)
    }

    pub fn surfaces(&self) -> Surfaces<'_> {
        let surfaces = Surfaces::new(self.pointer_bits, &self.kernel, self.variables.clone());
        // The text of a case may use the flat surface anywhere.
        surfaces.note_flat_pointer();
        surfaces
    }

    fn add_surface(&mut self, kind: &str) -> Result<(), String> {
        if let Some(size) = kind.strip_prefix("local:") {
            let placement = Placement::Local { align: 16 };
            self.variables.push(Variable {
                name: kind.into(),
                is_constant: false,
                placement,
                size: number(size)?.into(),
            });
            return Ok(());
        }
        let space = match kind {
            _ if !self.variables.is_empty() => return Err("arguments come before variables".into()),
            "buffer" => Space::Global,
            "constant" => Space::Constant,
            "local" => Space::Local,
            _ => return Err(format!("no kind of surface is called `{kind}`")),
        };
        self.kernel.args.push(ArgInfo {
            name: kind.into(),
            type_name: "int*".into(),
            kind: ArgKind::Pointer(space),
            is_const: false,
            is_restrict: false,
            is_volatile: false,
            offset: 8 * self.kernel.args.len() as u32,
            size: 8,
        });
        Ok(())
    }
}

fn number(word: &str) -> Result<u32, String> {
    word.parse()
        .map_err(|_| format!("`{word}` is not a number"))
}

fn target(name: &str) -> Result<Target, String> {
    let (arch, vector_bits, features) = match name {
        "sse" => (Arch::X86_64, 128, "sse4.2"),
        "avx2" => (Arch::X86_64, 256, "sse4.2 avx avx2 fma"),
        "avx512" => (
            Arch::X86_64,
            512,
            "sse4.2 avx avx2 fma avx512f avx512bw avx512dq avx512vl",
        ),
        "neon" => (Arch::Aarch64, 128, "neon"),
        _ => return Err(format!("no target is called `{name}`")),
    };
    Ok(Target {
        arch,
        tune: "generic".into(),
        features: features.split(' ').map(String::from).collect(),
        vector_bits,
        fast_gather: vector_bits > 128,
    })
}

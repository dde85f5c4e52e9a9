//! Compiles the differential test's kernels for AArch64, relocates them here, and runs them under
//! `qemu-aarch64`. Also feeds the loader damaged objects.

#[allow(dead_code, reason = "this test uses a part")]
#[path = "../differential/tree/ast.rs"]
mod ast;
#[path = "../differential/tree/generate.rs"]
mod generate;
#[path = "../differential/tree/interpret.rs"]
mod interpret;
#[path = "../differential/tree/print.rs"]
mod print;
#[path = "../differential/seeds.rs"]
mod seeds;

use ast::{Outputs, Program};
use object::{Object as _, ObjectSymbol};
use softgen::compile::{self, BinaryKind, BuildOptions, Executable};
use softgen::exec::loader::ObjectFile;
use softgen_abi::addresses::Windows;
use softgen_abi::frame::{FIRST_ARG_SURFACE, Frame, PRIVATE_SURFACE, Staging, Surface};
use softgen_abi::kernel::{Arch, CompiledKernel, GroupShape, Placement, Target, Tier, Variant};
use std::io::Write;
use std::mem::offset_of;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The address at which `runner.c` loads the memory image.
const IMAGE_ADDRESS: u64 = 0x2000_0000;

fn executable(device: &str, source: &str) -> Executable {
    let device = softgen::device::spec::real_device(device).unwrap();
    let product = compile::from_source(
        &device,
        source.as_bytes(),
        &[],
        &BuildOptions::default(),
        BinaryKind::Executable,
    );
    product
        .unwrap_or_else(|log| panic!("{log}"))
        .executable
        .unwrap()
}

fn compile(
    executable: &Executable,
    group: GroupShape,
    arch: Arch,
    features: &[&str],
    tier: Tier,
) -> CompiledKernel {
    let info = &executable.info.kernels[0];
    let variant = Variant {
        group,
        sub_group_size: info
            .required_sub_group_size
            .filter(|_| info.uses_sub_groups),
        lanes: None,
        small_ids: true,
        has_offset: true,
        large_surfaces: false,
        interior_pointers: false,
        max_sub_group_size: None,
        independent_sub_groups: false,
        constants: Vec::new(),
        checked: false,
        finds_nan: false,
        interruptible: false,
    };
    let features = features.iter().map(|&name| name.into()).collect();
    let target = Target {
        arch,
        tune: "generic".into(),
        features,
        vector_bits: 128,
        fast_gather: false,
    };
    executable.kernel("k", &variant, &target, tier).unwrap()
}

/// The whole memory of the runner, as it is sent to it and read back.
struct MemoryImage(Vec<u8>);

impl MemoryImage {
    /// Adds `bytes` on a page of their own, and returns their addresses.
    fn add(&mut self, bytes: &[u8]) -> Range<u64> {
        let start = self.next_address();
        self.0.resize((start - IMAGE_ADDRESS) as usize, 0);
        self.0.extend(bytes);
        start..start + bytes.len() as u64
    }

    fn add_zeros(&mut self, size: u64) -> Range<u64> {
        self.add(&vec![0; size as usize])
    }

    fn next_address(&self) -> u64 {
        IMAGE_ADDRESS + self.0.len().next_multiple_of(4096) as u64
    }

    fn set(&mut self, address: u64, words: &[u64]) {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.0[(address - IMAGE_ADDRESS) as usize..][..bytes.len()].copy_from_slice(&bytes);
    }

    fn get(&self, addresses: &Range<u64>) -> &[u8] {
        &self.0
            [(addresses.start - IMAGE_ADDRESS) as usize..(addresses.end - IMAGE_ADDRESS) as usize]
    }
}

/// The program `runner.c`, built for AArch64.
struct Runner {
    path: PathBuf,
    elf: Vec<u8>,
}

impl Runner {
    fn build() -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        std::fs::create_dir_all(folder).unwrap();
        let path = folder.join("aarch64-runner");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/aarch64/runner.c");
        let flags = "--target=aarch64-linux-gnu -O1 -Wall -Werror -ffreestanding -nostdlib -static -fuse-ld=lld -o";
        let status = Command::new("clang-19")
            .arg(source)
            .args(flags.split(' '))
            .arg(&path)
            .status();
        assert!(status.unwrap().success());
        Self {
            elf: std::fs::read(&path).unwrap(),
            path,
        }
    }

    fn symbol(&self, name: &str) -> Option<u64> {
        let file = object::read::elf::ElfFile64::<object::LittleEndian>::parse(&*self.elf).unwrap();
        file.symbol_by_name(name).map(|symbol| symbol.address())
    }

    fn run(&self, image: MemoryImage) -> MemoryImage {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.args(["-cpu", "max"])
            .arg(&self.path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = qemu.spawn().expect("qemu-user is installed");
        child.stdin.take().unwrap().write_all(&image.0).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success(),
            "the runner ended with {}",
            output.status
        );
        MemoryImage(output.stdout)
    }

    /// Lays out a launch of `program` as the driver would, runs it, and returns its outputs.
    fn launch(
        &self,
        program: &Program,
        executable: &Executable,
        features: &[&str],
        tier: Tier,
    ) -> Outputs {
        let shape = GroupShape::Fixed(program.local.map(|size| size as u32));
        let kernel = compile(executable, shape, Arch::Aarch64, features, tier);
        let mut image = MemoryImage(vec![0; 128]);
        let object = ObjectFile::parse(&kernel.object, Arch::Aarch64).unwrap();
        let (code, entry) = object
            .link(image.next_address(), |name| self.symbol(name))
            .unwrap();
        let entry = image.add(&code).start + entry;

        let blank = program.blank_outputs();
        let mut surfaces = vec![0..0; FIRST_ARG_SURFACE as usize];
        let private_base = Windows::new(executable.info.pointer_bits).private_base();
        surfaces[PRIVATE_SURFACE as usize] = private_base..private_base;
        let outputs = [
            image.add_zeros(8 * blank.variables.len() as u64),
            image.add(&blank.rows),
            image.add(&blank.own),
            image.add_zeros(4 * blank.sums.len() as u64),
        ];
        surfaces.extend(outputs.clone());
        surfaces.extend(program.inputs.iter().map(|input| image.add(input)));
        let info = &executable.info.kernels[0];
        let mut args = vec![0; info.args_size as usize];
        args[info.args[7].offset as usize..][..4].copy_from_slice(&program.parameter.to_le_bytes());
        let args = image.add(&args).start;
        let constants = image.add(&kernel.constants.bytes).start;
        let globals = image.add(&executable.info.globals.bytes).start;
        let at = |start: u64, size: u64| start..start + size;
        surfaces.extend(
            info.args[7..]
                .iter()
                .map(|arg| at(args + u64::from(arg.offset), arg.size.into())),
        );
        surfaces.extend(
            kernel
                .variables
                .iter()
                .map(|variable| match variable.placement {
                    Placement::Constants(offset) => at(constants + offset, variable.size),
                    Placement::Globals(offset) => at(globals + offset, variable.size),
                    Placement::Local { .. } => image.add_zeros(variable.size),
                }),
        );
        let table = image.add_zeros(size_of::<Surface>() as u64 * surfaces.len() as u64);
        for (address, surface) in table.clone().step_by(size_of::<Surface>()).zip(&surfaces) {
            image.set(
                address,
                &[surface.start, surface.end - surface.start, surface.start],
            );
        }

        let [global, offset, local] =
            [program.global, program.offset, program.local].map(|all| all.map(|n| n as u64));
        let groups = [0, 1, 2].map(|dim| global[dim] / local[dim]);
        let staging = image.add_zeros(size_of::<Staging>() as u64).start;
        let scratch = image.add_zeros(kernel.scratch_size(shape, local)).start;
        let frame = image.add_zeros(size_of::<Frame>() as u64).start;
        for (field, words) in [
            (offset_of!(Frame, work_dim), &[program.dims as u64][..]),
            (offset_of!(Frame, global_size), &global),
            (offset_of!(Frame, global_offset), &offset),
            (offset_of!(Frame, local_size), &local),
            (offset_of!(Frame, group_count), &groups),
            (offset_of!(Frame, args), &[args]),
            (offset_of!(Frame, surfaces), &[table.start]),
            (offset_of!(Frame, scratch), &[scratch]),
            (offset_of!(Frame, staging), &[staging]),
            (
                offset_of!(Frame, transfer),
                &[self.symbol("transfer").unwrap()],
            ),
        ] {
            image.set(frame + field as u64, words);
        }
        let groups = groups.iter().product();
        let mask = u64::MAX >> (64 - executable.info.pointer_bits);
        let header = [
            entry,
            frame,
            groups,
            mask,
            kernel.private_size,
            kernel.lanes.into(),
            surfaces.len() as u64,
            table.start,
            staging,
        ];
        image.set(IMAGE_ADDRESS, &header);

        let image = self.run(image);
        let [variables, rows, own, sums] = outputs.map(|output| image.get(&output).to_vec());
        Outputs {
            variables: variables
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| u64::from_le_bytes(bytes))
                .collect(),
            rows,
            own,
            sums: sums
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| u32::from_le_bytes(bytes))
                .collect(),
        }
    }
}

#[test]
fn random_kernels_run_under_qemu() {
    let runner = Runner::build();
    let levels: [&[&str]; 3] = [
        &["neon"],
        &["neon", "lse", "fullfp16", "dotprod"],
        &["neon", "lse", "fullfp16", "sve"],
    ];
    for seed in seeds::chosen().unwrap_or(0..6) {
        let mut program = generate::program(seed, seed % 2 == 0);
        // The runner is given code for one size of group.
        program.global =
            [0, 1, 2].map(|dim| program.global[dim].next_multiple_of(program.local[dim]));
        let executable = executable(
            ["0x1912@neo", "0x1616"][seed as usize % 2],
            &program.to_string(),
        );
        for tier in [Tier::Quick, Tier::Full] {
            let outputs = runner.launch(&program, &executable, levels[seed as usize % 3], tier);
            let verdict = interpret::check(&program, executable.info.pointer_bits, &outputs);
            assert_eq!(verdict, Ok(()), "seed {seed}, {tier:?}:\n{program}");
        }
    }
}

#[test]
fn a_damaged_object_is_linked_or_refused() {
    let source = "kernel void k(global float *x) { size_t i = get_global_id(0); x[i] = fma(sin(x[i]), 3.1f, x[i + 1]); }";
    let executable = executable("0x1912@neo", source);
    let mut rng = fastrand::Rng::with_seed(1);
    for (arch, other, feature) in [
        (Arch::X86_64, Arch::Aarch64, "sse4.2"),
        (Arch::Aarch64, Arch::X86_64, "neon"),
    ] {
        let good = compile(
            &executable,
            GroupShape::Fixed([16, 1, 1]),
            arch,
            &[feature],
            Tier::Full,
        )
        .object;
        let link = |bytes: &[u8], arch| {
            ObjectFile::parse(bytes, arch)?.link(IMAGE_ADDRESS, |_| Some(1 << 40))
        };
        assert!(link(&good, arch).is_ok() && link(&good, other).is_err());
        let refusals = (0..2000).filter(|_| {
            let mut bytes = good.clone();
            // The tables are at the end.
            for _ in 0..4 {
                let from_end = rng.usize(..good.len()) >> rng.u8(..5);
                bytes[good.len() - 1 - from_end] = rng.u8(..);
            }
            let linked = link(&bytes, arch);
            assert!(
                linked
                    .iter()
                    .all(|(code, entry)| *entry <= code.len() as u64)
            );
            linked.is_err()
        });
        assert!(refusals.count() > 100);
        assert!(
            (0..good.len())
                .step_by(97)
                .all(|len| link(&good[..len], arch).is_err())
        );
    }
}

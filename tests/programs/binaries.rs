//! The format of program binaries.

use crate::common::*;
use crate::support::*;

fn word(bytes: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(bytes[offset..][..4].try_into().unwrap())
}

/// Returns the offset and size of the section whose type is `kind`, as the ELF specification says.
fn section(file: &[u8], kind: u32) -> (usize, usize) {
    assert!(file.starts_with(b"\x7fELF\x02\x01"));
    let table = word(file, 0x28) as usize;
    let count = word(file, 0x3c) as usize & 0xffff;
    let mut headers = file[table..].chunks(64).take(count);
    let header = headers.find(|header| word(header, 4) == kind).unwrap();
    (word(header, 0x18) as usize, word(header, 0x20) as usize)
}

const PROGRAM_SECTION: u32 = 0x8000_5347;

#[test]
fn a_binary_of_format_1_still_runs() {
    // The binary was built on 0x1616 from: kernel void k(global int *out) { *out = max(6, 7); }
    let gpu = Gpu::new(BDW);
    let program = load(&gpu, include_bytes!("format-1.bin")).unwrap();
    program.try_build("").unwrap();
    assert_eq!(stored_value(&program), 7);
}

#[test]
fn a_binary_runs_on_compatible_devices_and_comes_back_unchanged() {
    let bytes = binary(&Gpu::new(SKL).build(STORE_SEVEN, "-cl-std=CL2.0"));
    let gpu = Gpu::new(SKL_1_4);
    let program = load(&gpu, &bytes).unwrap();
    program.try_build("").unwrap();
    assert_eq!(
        (stored_value(&program), binary(&program)),
        (7, bytes.clone())
    );
    for other in [BDW, SKL_NEO] {
        assert_eq!(
            load(&Gpu::new(other), &bytes).err(),
            Some(CL_INVALID_BINARY)
        );
    }
    assert_eq!(load(&gpu, &[]).err(), Some(CL_INVALID_VALUE));
}

#[test]
fn openvino_can_tell_the_generation() {
    for (spec, core) in [(BDW, 11), (SKL_NEO, 12), (TGL, 18)] {
        let bytes = binary(&Gpu::new(spec).build("kernel void _ngen_hw_detect() {}", ""));
        let (start, _) = section(&bytes, 0xff00_0005);
        let fields = [0, 2, 3, 4, 5, 6].map(|index| word(&bytes, start + 4 * index));
        assert_eq!(fields, [0x494e_5443, core, 8, 1, 0, 0]);
    }
}

#[test]
fn damage_is_found_or_harmless() {
    let gpu = Gpu::new(BDW);
    let good = binary(&gpu.build(STORE_SEVEN, ""));
    let (start, _) = section(&good, PROGRAM_SECTION);
    let mut random = fastrand::Rng::with_seed(2);
    for index in (0..rounds()).flat_map(|_| 0..good.len()) {
        assert_eq!(
            load(&gpu, &good[..index.max(1)]).err(),
            Some(CL_INVALID_BINARY)
        );
        let mut bytes = good.clone();
        bytes[index] ^= random.u8(1..);
        match load(&gpu, &bytes) {
            Ok(program) => assert!(index < start && binary(&program) == good),
            Err(code) => assert_eq!(code, CL_INVALID_BINARY),
        }
    }
}

#[test]
fn bad_bitcode_under_a_good_checksum_costs_only_the_build() {
    let gpu = Gpu::new(BDW);
    let good = binary(&gpu.build(STORE_SEVEN, ""));
    let (start, size) = section(&good, PROGRAM_SECTION);
    let body = start + 36..start + size;
    let mut random = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..40 * rounds() {
        let mut bytes = good.clone();
        bytes[random.usize(body.start + 24..body.end)] ^= random.u8(1..);
        let checksum = blake3::hash(&bytes[body.clone()]);
        bytes[start + 4..body.start].copy_from_slice(checksum.as_bytes());
        let program = load(&gpu, &bytes).unwrap();
        if let Err(code) = program.try_build("") {
            assert!(code == CL_BUILD_PROGRAM_FAILURE && program.log().contains("error: "));
            refused += 1;
        }
    }
    assert!(refused > 5);
    assert_eq!(stored_value(&gpu.build(STORE_SEVEN, "")), 7);
}

/// Returns the bitcode of `spir.ll` for one pointer width.
fn spir(bits: u32) -> Vec<u8> {
    let (triple, size_type) = if bits == 32 {
        ("spir", "j")
    } else {
        ("spir64", "m")
    };
    let text = include_str!("spir.ll").replace("BITS", &bits.to_string());
    let path = fresh_folder("programs-spir").join("kernel.ll");
    std::fs::write(
        &path,
        text.replace("TRIPLE", triple).replace("SIZE", size_type),
    )
    .unwrap();
    succeed(std::process::Command::new("llvm-as-19").arg(&path));
    std::fs::read(path.with_extension("bc")).unwrap()
}

#[test]
fn spir_of_the_device_s_width_runs() {
    const INTERMEDIATE: cl_uint = 0x40e1;
    let options = "-x spir -spir-std=1.2";
    for (spec, bits) in [(IVB, 32), (SKL_NEO, 64), (SKL_NEO, 32)] {
        let gpu = Gpu::new(spec);
        let program = load(&gpu, &spir(bits)).unwrap();
        assert_eq!(
            build_info::<cl_uint>(&program, CL_PROGRAM_BINARY_TYPE),
            [INTERMEDIATE]
        );
        program.try_build(options).unwrap();
        let kernel = program.kernel("k");
        let out = gpu.zeroed::<i32>(2);
        kernel.run(&[&out, &10], &[2], Some(&[2]));
        assert_eq!(out.read(), [50, 90]);
        assert_eq!(
            kernel.try_run(&[], &[2], Some(&[1])),
            Err(CL_INVALID_WORK_GROUP_SIZE)
        );
    }
    let gpu = Gpu::new(IVB);
    let unfit = load(&gpu, &spir(64)).unwrap();
    assert_refused(&unfit, options, CL_BUILD_PROGRAM_FAILURE, "-bit pointers");
}

/// Returns an ELF file with the one section by which a binary of Gen machine code names its kernel.
fn zebin(kernel: &str) -> Vec<u8> {
    let names = b"\0.shstrtab\0.ze_info\0";
    let metadata = format!("version: 1.8\nkernels:\n  - name: \"{kernel}\"\n");
    let mut file = b"\x7fELF\x02\x01\x01".to_vec();
    file.resize(4 * 64, 0);
    let mut put = |offset: usize, value: usize| {
        file[offset..][..2].copy_from_slice(&(value as u16).to_le_bytes());
    };
    // The section headers start at byte 64 and have 64 bytes each. Of the three, the second has names.
    for (offset, value) in [(40, 64), (58, 64), (60, 3), (62, 1)] {
        put(offset, value);
    }
    let sections = [
        (128, 1, 256, names.len()),
        (192, 11, 256 + names.len(), metadata.len()),
    ];
    for (header, name, start, size) in sections {
        for (offset, value) in [(0, name), (4, 3), (24, start), (32, size)] {
            put(header + offset, value);
        }
    }
    [&file, &names[..], metadata.as_bytes()].concat()
}

#[test]
fn only_the_probe_of_onednn_loads_as_machine_code_and_it_cannot_run() {
    in_child(&[("SOFTGEN_DEVICE", "0x9a49+0xe20b")], || {
        let (old, new) = (Gpu::new(TGL), Gpu::new("0xe20b"));
        let probe = zebin("default_kernel");
        assert_eq!(load(&old, &probe).err(), Some(CL_INVALID_BINARY));
        assert_eq!(load(&new, &zebin("gemm")).err(), Some(CL_INVALID_BINARY));

        let program = load(&new, &probe).unwrap();
        program.try_build("-cl-std=CL2.0").unwrap();
        let kernel = program.kernel("default_kernel");
        let count = try_info::<cl_uint>(clGetKernelInfo, kernel.raw, CL_KERNEL_NUM_ARGS);
        assert_eq!(count, Err(CL_INVALID_KERNEL));
        assert_eq!(kernel.try_run(&[], &[1], None), Err(CL_INVALID_KERNEL));
        let size: usize = info(clGetProgramInfo, program.raw, CL_PROGRAM_BINARY_SIZES);
        assert_eq!(size, 0);
    });
}

#[test]
fn later_chips_of_the_same_name_share_binaries() {
    in_child(&[("SOFTGEN_DEVICE", "0x7d55+0x64a0")], || {
        let (meteor_lake, lunar_lake) = (Gpu::new("0x7d55"), Gpu::new("0x64a0"));
        let moved = |source: &str| load(&lunar_lake, &binary(&meteor_lake.build(source, "")));
        let program = moved(STORE_SEVEN).unwrap();
        program.try_build("").unwrap();
        assert_eq!(stored_value(&program), 7);

        let narrow = moved("__attribute__((intel_reqd_sub_group_size(8))) kernel void k() {}");
        assert_eq!(narrow.unwrap().try_build(""), Err(CL_BUILD_PROGRAM_FAILURE));
    });
}

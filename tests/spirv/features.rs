//! Runs the modules in `modules/`, each of which uses one family of instructions.

use crate::assembler::*;
use crate::common::*;
use crate::support::*;
use softgen_abi::record::Record;
use std::ptr::{null, null_mut};

const CONTROL: &str = include_str!("modules/control.spvasm");
const ENQUEUE: &str = include_str!("modules/enqueue.spvasm");
const GROUPS: &str = include_str!("modules/groups.spvasm");
const IMAGES: &str = include_str!("modules/images.spvasm");
const LINES: &str = include_str!("modules/lines.spvasm");
const MIPMAPS: &str = include_str!("modules/mipmaps.spvasm");
const PIPES: &str = include_str!("modules/pipes.spvasm");
pub const MODULES: [&str; 7] = [CONTROL, ENQUEUE, GROUPS, IMAGES, LINES, MIPMAPS, PIPES];

fn collatz_sum() -> i32 {
    let next = |&n: &i32| (n != 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps = |n| std::iter::successors(Some(n), next).count() as i32 - 1;
    1000 + (1..10).map(steps).sum::<i32>()
}

#[test]
fn blocks_may_come_in_any_order() {
    let gpu = Gpu::new(SKL_NEO);
    assert_eq!(stored_value(&build(&gpu, CONTROL)), collatz_sum());
}

#[test]
fn a_constant_may_go_on_in_further_instructions() {
    let globals =
        "%Table = OpTypeArray %int %int_3  %to_table = OpTypePointer UniformConstant %Table
        %to_item = OpTypePointer UniformConstant %int
        %items = OpConstantComposite %Table %int_5  OpConstantCompositeContinuedINTEL %int_6 %int_7
        %table = OpVariable %to_table UniformConstant %items";
    let body = "%last = OpAccessChain %to_item %table %int_2  OpCopyMemory %out %last";
    let gpu = Gpu::new(SKL_NEO);
    assert_eq!(stored_value(&build(&gpu, &kernel(globals, body))), 7);
}

#[test]
fn work_items_cooperate_in_groups() {
    let gpu = Gpu::new(SKL_NEO);
    let mut numbers = Vec::from_iter(100..116);
    numbers.resize(16 + 12 * 16, 0);
    let out = gpu.buffer(&numbers);
    build(&gpu, GROUPS)
        .kernel("k")
        .run(&[&out], &[16], Some(&[16]));
    let numbers = out.read();
    assert_eq!(numbers[..3], [100 + 120, 77, 102]);
    for (i, results) in (0..).zip(numbers[16..].chunks(12)) {
        let (lane, is_first_half) = (i % 8, i < 8);
        let expected = [
            100 + i,
            100 + lane,
            101,
            (0..i).sum(),
            if i == 0 { i8::MAX.into() } else { 0 },
            11,
            2 << lane,
            i | 3,
            if is_first_half { 8 } else { 3 },
            lane ^ 5,
            is_first_half.into(),
            0x100,
        ];
        assert_eq!(results, expected, "work-item {i}");
    }
}

#[test]
fn a_mip_level_is_written_sampled_and_queried() {
    let gpu = Gpu::new(SKL_NEO);
    let format = [CL_R, CL_SIGNED_INT32];
    let desc = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: 8,
        image_height: 2,
        num_mip_levels: 4,
        // SAFETY: a descriptor is made of numbers and a raw pointer.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: a format is two words, and there is no host pointer.
    let image = created(|e| unsafe {
        clCreateImage(gpu.context, 0, format.as_ptr().cast(), &desc, null_mut(), e)
    })
    .unwrap();
    let (program, out) = (build(&gpu, MIPMAPS), gpu.zeroed::<u32>(6));
    program.kernel("write").run(&[&image], &[1], None);
    program.kernel("read").run(&[&out, &image], &[1], None);
    assert_eq!(out.read(), [2, 1, 4, 0, 7, 7]);
}

#[test]
fn images_are_read_sampled_written_and_queried() {
    let gpu = Gpu::new(SKL_NEO);
    let mut format = cl_image_format {
        image_channel_order: CL_R,
        image_channel_data_type: CL_SIGNED_INT32,
    };
    let mut pixels = [10, 11, 12, 20, 21, 22];
    let [source, target] = [(); 2].map(|()| {
        let (flags, start) = (CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
        // SAFETY: there are as many pixels as the size says.
        created(|e| unsafe { clCreateImage2D(gpu.context, flags, &mut format, 3, 2, 0, start, e) })
            .unwrap()
    });
    let out = gpu.zeroed::<u32>(6);
    build(&gpu, IMAGES)
        .kernel("k")
        .run(&[&out, &source, &target], &[1], None);
    let channel_type = CL_SIGNED_INT32 - CL_SNORM_INT8;
    assert_eq!(out.read(), [3, 2, channel_type, 0, 21, 20]);

    let (origin, region, start) = (
        [0; 3].as_ptr(),
        [3, 2, 1].as_ptr(),
        pixels.as_mut_ptr().cast(),
    );
    // SAFETY: the read blocks and fills `pixels`. The images are the test's own.
    unsafe {
        ok(clEnqueueReadImage(
            gpu.queue,
            target,
            CL_TRUE,
            origin,
            region,
            0,
            0,
            start,
            0,
            null(),
            null_mut(),
        ));
        ok(clReleaseMemObject(source) | clReleaseMemObject(target));
    }
    assert_eq!(pixels, [10, 11, 12, 11, 21, 22]);
}

#[test]
fn packets_pass_through_a_pipe() {
    let gpu = Gpu::new(SKL_NEO);
    // SAFETY: the context is valid, and there are no properties.
    let pipe = created(|e| unsafe { clCreatePipe(gpu.context, 0, 4, 8, null(), e) }).unwrap();
    let (program, out) = (build(&gpu, PIPES), gpu.zeroed::<i32>(3));
    program.kernel("put").run(&[&pipe], &[1], None);
    program.kernel("take").run(&[&pipe, &out], &[1], None);
    assert_eq!(out.read(), [2, 7, 9]);
    // SAFETY: this is the test's own reference.
    ok(unsafe { clReleaseMemObject(pipe) });
}

/// Runs `body` on a device that is like Skylake under Beignet, but takes SPIR-V. No device of NEO's
/// has device-side enqueue.
#[track_caller]
fn on_profile(body: impl FnOnce(&Gpu)) {
    let path = workspace("spirv-profile").join("gpu.json");
    let profile = serde_json::json!({
        "softgen_profile": 1,
        "based_on": SKL,
        "device": { "CL_DEVICE_IL_VERSION": "SPIR-V_1.2" },
    });
    std::fs::write(&path, profile.to_string()).unwrap();
    let variables = [("SOFTGEN_DEVICE", path.to_str().unwrap())];
    in_child(&variables, || body(&Gpu::on(devices()[0])));
}

#[test]
fn a_kernel_enqueues_a_function() {
    on_profile(|gpu| {
        let flags = CL_QUEUE_ON_DEVICE
            | CL_QUEUE_ON_DEVICE_DEFAULT
            | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let properties = [CL_QUEUE_PROPERTIES.into(), flags, 0];
        // SAFETY: the handles are valid, and the list ends with 0.
        created(|e| unsafe {
            clCreateCommandQueueWithProperties(gpu.context, gpu.device, properties.as_ptr(), e)
        })
        .unwrap();
        let out = gpu.zeroed::<i32>(5);
        build(gpu, ENQUEUE).kernel("k").run(&[&out], &[1], None);
        assert_eq!(out.read(), [0, 41, 42, 43, 0]);
    });
}

#[test]
fn pointers_may_have_32_bits() {
    let gpu = &Gpu::new(SKL_NEO);
    let globals = "OpDecorate %sizes BuiltIn GlobalSize
            %input = OpTypePointer Input %int3  %sizes = OpVariable %input Input";
    let body = "%size = OpLoad %int3 %sizes  OpStore %out %int_9
            %done = OpExtInst %void %std vstoren %size %int_0 %out";
    let module = assemble_for(32, &kernel(globals, body));
    let out = gpu.zeroed::<i32>(3);
    let program = built(try_program(gpu, &module).unwrap(), "");
    program.kernel("k").run(&[&out], &[5, 6], None);
    assert_eq!(out.read(), [5, 6, 1]);
}

#[test]
fn printf_takes_a_format_from_any_address_space() {
    let letters = "%d %v2hlf\n\0"
        .bytes()
        .map(|byte| format!(" %letter{byte}"));
    let mut globals = String::from("%Text = OpTypeArray %char %int_11\n");
    for byte in std::collections::BTreeSet::from_iter("%d %v2hlf\n\0".bytes()) {
        globals += &format!("%letter{byte} = OpConstant %char {byte}\n");
    }
    globals += &format!(
        "%text = OpConstantComposite %Text{}\n",
        String::from_iter(letters)
    );
    globals += "%to_text = OpTypePointer CrossWorkgroup %Text
        %format = OpVariable %to_text CrossWorkgroup %text
        %pair = OpConstantComposite %float2 %float_1_5 %float_2";
    let body = "%status = OpExtInst %int %std printf %format %int_7 %pair  OpStore %out %status";
    let printed = in_child(&[], || {
        let gpu = Gpu::new(SKL_NEO);
        assert_eq!(stored_value(&build(&gpu, &kernel(&globals, body))), 0);
    });
    if let Some(Printed { stdout, .. }) = printed {
        assert!(stdout.contains("7 1.500000,2.000000\n"), "{stdout}");
    }
}

/// The same module as [`LINES`], in the set that DPC++ writes. Its numbers are constants, and an
/// inlined call has a column. `spirv-as` knows the set's instructions only by their numbers.
fn lines_as_dpcpp_has_them() -> String {
    [
        ("OpenCL.DebugInfo.100", "NonSemantic.Shader.DebugInfo.200"),
        ("DebugInfoNone", "0"),
        ("DebugSource", "35"),
        ("DebugFunction", "20"),
        ("30 0 %none %fill_name None 30 %k", "%int_30"),
        ("10 0 %none %set_name None 10 %none", "%int_10"),
        (
            "DebugLexicalBlock %header 11 0",
            "21 %header %int_11 %int_0",
        ),
        ("DebugInlinedAt 31", "25 %int_31 %int_9"),
        ("DebugScope", "23"),
        (
            "OpLine %header_name 12 5",
            "%3 = OpExtInst %void %debug 103 %header_name %int_12 %int_12 %int_5 %int_6",
        ),
    ]
    .iter()
    .fold(LINES.into(), |text: String, (from, to)| {
        text.replace(from, to)
    })
}

#[test]
fn a_finding_names_the_file_and_the_line() {
    let without_records = LINES.lines().filter(|line| !line.contains("%debug"));
    let texts = [
        LINES.into(),
        lines_as_dpcpp_has_them(),
        without_records.collect::<Vec<_>>().join("\n"),
    ];
    let records = records_of_child(&[("SOFTGEN_CHECK", "1")], || {
        let gpu = Gpu::new(SKL_NEO);
        for (name, text) in ["a", "b", "c"].into_iter().zip(&texts) {
            let program = build(&gpu, &text.replace("\"k\"", &format!("\"{name}\"")));
            program
                .kernel(name)
                .run(&[&gpu.zeroed::<i32>(1)], &[1], None);
        }
    });
    let Some(records) = records else { return };
    let places = records.iter().filter_map(|record| match record {
        Record::Finding(finding) => finding.location.as_ref(),
        _ => None,
    });
    let places: Vec<_> = places.map(|it| (it.file.as_str(), it.line)).collect();
    assert_eq!(places, [("/src/vector.hpp", 12); 3], "{records:?}");
}

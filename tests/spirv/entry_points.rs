//! Creating, specialising, linking, storing and querying programs that are made from SPIR-V.

use crate::assembler::*;
use crate::common::*;
use crate::support::*;
use std::ptr::null_mut;

const CL_PROGRAM_IL: cl_program_info = 0x1169;
const CL_INVALID_SPEC_ID: cl_int = -71;
const CL_PROGRAM_BINARY_TYPE_INTERMEDIATE: cl_uint = 0x40e1;

unsafe extern "system" {
    fn clSetProgramSpecializationConstant(
        program: cl_program,
        id: cl_uint,
        size: usize,
        value: *const u8,
    ) -> cl_int;
}

pub fn specialise(program: &Program, id: u32, value: &[u8]) -> Result<(), cl_int> {
    // SAFETY: the size is the value's.
    checked(unsafe {
        clSetProgramSpecializationConstant(program.raw, id, value.len(), value.as_ptr())
    })
}

fn store_seven() -> Vec<u8> {
    assemble(&kernel("", "OpStore %out %int_7"))
}

#[test]
fn a_module_runs_through_each_entry_point() {
    type Create =
        unsafe extern "system" fn(cl_context, *const u8, usize, *mut cl_int) -> cl_program;
    let gpu = Gpu::new(TGL);
    let module = store_seven();
    let platform = gpu.info(CL_DEVICE_PLATFORM);
    let name = c"clCreateProgramWithILKHR".as_ptr();
    // SAFETY: the extension gives the function this type, and the length is the module's.
    let raw = created(|e| unsafe {
        let address = clGetExtensionFunctionAddressForPlatform(platform, name);
        let create = std::mem::transmute::<*mut c_void, Option<Create>>(address).unwrap();
        create(gpu.context, module.as_ptr(), module.len(), e)
    });
    let of_extension = Program {
        raw: raw.unwrap(),
        gpu: &gpu,
    };
    let programs = [
        (try_program(&gpu, &module).unwrap(), &module[..]),
        (of_extension, &module),
        (load(&gpu, &module).unwrap(), &[]),
    ];
    for (program, il) in programs {
        let kind = build_info::<cl_uint>(&program, CL_PROGRAM_BINARY_TYPE);
        assert_eq!(kind, [CL_PROGRAM_BINARY_TYPE_INTERMEDIATE]);
        let program = built(program, "");
        assert_eq!(stored_value(&program), 7);
        let answer = try_info::<u8>(clGetProgramInfo, program.raw, CL_PROGRAM_IL);
        assert_eq!(answer.unwrap(), il);
        let reloaded = built(load(&gpu, &binary(&program)).unwrap(), "");
        assert_eq!(stored_value(&reloaded), 7);
    }
}

#[test]
fn either_byte_order_and_padding_are_read() {
    let gpu = Gpu::new(SKL_NEO);
    let module = store_seven();
    let swapped = module.chunks(4).flat_map(|word| word.iter().rev());
    for variant in [swapped.copied().collect(), [&module[..], &[0; 9]].concat()] {
        let program = built(try_program(&gpu, &variant).unwrap(), "");
        assert_eq!(stored_value(&program), 7);
    }
}

#[test]
fn what_is_no_module_is_refused_and_beignet_refuses_all() {
    let module = store_seven();
    let gpu = Gpu::new(SKL_NEO);
    let oversized = [&module[..], &vec![0; 64 << 20]].concat();
    for bytes in [&module[..0], &module[1..], b"; SPIR-V\n", &oversized] {
        assert_eq!(try_program(&gpu, bytes).err(), Some(CL_INVALID_BINARY));
    }
    // SAFETY: the driver must not read through a null pointer.
    let null = created(|e| unsafe { clCreateProgramWithIL(gpu.context, null_mut(), 20, e) });
    assert_eq!(null, Err(CL_INVALID_VALUE));

    let beignet = Gpu::new(SKL);
    let refusal = try_program(&beignet, &module).err();
    assert_eq!(refusal, Some(CL_INVALID_OPERATION));
    assert_eq!(load(&beignet, &module).err(), Some(CL_INVALID_BINARY));
}

#[test]
fn specialisation_constants_have_their_sizes_and_defaults() {
    let constants = "
        OpDecorate %flag SpecId 1  OpDecorate %byte SpecId 2  OpDecorate %wide SpecId 30
        %flag = OpSpecConstantTrue %bool  %byte = OpSpecConstant %char 2
        %wide = OpSpecConstant %long 0x500000000
        %array = OpTypeArray %int %byte  %to_array = OpTypePointer Function %array";
    let body = "
        %variable = OpVariable %to_array Function  %size = OpSizeOf %int %variable
        %shifted = OpShiftRightLogical %long %wide %int_32  %high = OpUConvert %int %shifted
        %base = OpSelect %int %flag %int_1000 %int_2000
        %part = OpIAdd %int %base %size  %sum = OpIAdd %int %part %high  OpStore %out %sum";
    let gpu = Gpu::new(SKL_NEO);
    let program = build(&gpu, &kernel(constants, body));
    assert_eq!(stored_value(&program), 1000 + 8 + 5);

    assert_eq!(specialise(&program, 3, &[0]), Err(CL_INVALID_SPEC_ID));
    assert_eq!(specialise(&program, 1, &[0; 4]), Err(CL_INVALID_VALUE));
    assert_eq!(specialise(&program, 30, &[0; 4]), Err(CL_INVALID_VALUE));
    let source = gpu.program(STORE_SEVEN);
    assert_eq!(specialise(&source, 1, &[0]), Err(CL_INVALID_PROGRAM));

    specialise(&program, 1, &[0]).unwrap();
    specialise(&program, 2, &[25]).unwrap();
    specialise(&program, 30, &(7_u64 << 32).to_le_bytes()).unwrap();
    assert_eq!(compile(&program, "", &[]), Ok(()));
    assert_eq!(stored_value(&link(&[&program], "").1.unwrap()), 2107);
    assert_eq!(stored_value(&built(program, "")), 2107);
}

#[test]
fn modules_link_with_each_other_and_with_opencl_c() {
    let imports = r#"
        OpDecorate %twice LinkageAttributes "twice" Import
        OpDecorate %base LinkageAttributes "base" Import  %base = OpVariable %global CrossWorkgroup
        %twice = OpFunction %int None %signature  %n = OpFunctionParameter %int  OpFunctionEnd"#;
    let body = "%b = OpLoad %int %base  %r = OpFunctionCall %int %twice %b  OpStore %out %r";
    // A C++ function can have the symbol of a built-in, which it may then use itself.
    let library = r#"
        OpDecorate %base LinkageAttributes "base" Export
        OpDecorate %add LinkageAttributes "add" LinkOnceODR
        OpDecorate %max LinkageAttributes "_Z3maxii" Export
        %base = OpVariable %global CrossWorkgroup %int_21
        %max = OpFunction %int None %signature
        %p = OpFunctionParameter %int  %q = OpFunctionParameter %int  %1 = OpLabel
        %m = OpExtInst %int %std s_max %p %q  OpReturnValue %m  OpFunctionEnd
        %add = OpFunction %int None %signature
        %a = OpFunctionParameter %int  %b = OpFunctionParameter %int  %2 = OpLabel
        %c = OpFunctionCall %int %max %b %int_0  %sum = OpIAdd %int %a %c
        OpReturnValue %sum  OpFunctionEnd"#;
    let gpu = Gpu::new(SKL_NEO);
    let caller = program(&gpu, &kernel(imports, body));
    assert_refused(
        &caller,
        "",
        CL_BUILD_PROGRAM_FAILURE,
        "'twice' is not defined",
    );
    assert_eq!(compile(&caller, "", &[]), Ok(()));
    let twice = "int add(int, int); int twice(int x) { return add(x, x); }";
    let twice = object(&gpu, twice, "");
    let (status, linked) = link(
        &[&caller, &twice, &program(&gpu, library)],
        "-cl-take-global-address",
    );
    let linked = linked.unwrap();
    assert_eq!(status, CL_SUCCESS, "{}", linked.log());
    assert_eq!(stored_value(&linked), 42);
}

#[test]
fn a_kernel_has_its_arguments_and_attributes() {
    let text = r#"
        OpEntryPoint Kernel %k "k"  OpEntryPoint Kernel %k "twin"
        OpExecutionMode %k LocalSize 16 1 1  OpExecutionMode %k SubgroupSize 16
        OpExecutionMode %k VecTypeHint 0x40005
        %types = OpString "kernel_arg_type.twin.uint*,Pair<char, long>,Pair<char, long>,"
        OpName %out "out"  OpName %Pair "struct.Pair"
        OpDecorate %out FuncParamAttr NoAlias  OpDecorate %copy FuncParamAttr ByVal
        %Pair = OpTypeStruct %char %long  %to_pair = OpTypePointer Function %Pair
        %k = OpFunction %void None %signature  %out = OpFunctionParameter %global
        %copy = OpFunctionParameter %to_pair  %value = OpFunctionParameter %Pair  %start = OpLabel
        %loaded = OpLoad %Pair %copy  %a = OpCompositeExtract %long %loaded 1
        %b = OpCompositeExtract %long %value 1  %c = OpISub %long %a %b  %d = OpUConvert %int %c
        OpStore %out %d  OpReturn  OpFunctionEnd"#;
    let gpu = Gpu::new(SKL_NEO);
    let program = built(program(&gpu, text), "-cl-kernel-arg-info");
    for (name, types) in [
        ("k", ["int*", "struct Pair"]),
        ("twin", ["uint*", "Pair<char, long>"]),
    ] {
        let kernel = program.kernel(name);
        let ask = |index, name| {
            // SAFETY: `query` passes valid pointers.
            let answer = query::<u8>(|size, value, needed| unsafe {
                clGetKernelArgInfo(kernel.raw, index, name, size, value, needed)
            });
            answer.unwrap()
        };
        assert_eq!(
            [0, 1].map(|index| self::text(ask(index, CL_KERNEL_ARG_TYPE_NAME))),
            types
        );
        assert_eq!(ask(0, CL_KERNEL_ARG_NAME), b"out\0");
        let qualifier = ask(0, CL_KERNEL_ARG_TYPE_QUALIFIER);
        assert_eq!(qualifier, CL_KERNEL_ARG_TYPE_RESTRICT.to_le_bytes());
        assert_eq!(
            info_text(clGetKernelInfo, kernel.raw, CL_KERNEL_ATTRIBUTES),
            "vec_type_hint(float4) reqd_work_group_size(16,1,1) intel_reqd_sub_group_size(16)"
        );
        let out = gpu.zeroed::<i32>(1);
        kernel.run(&[&out, &[1_i64, 50], &[2_i64, 8]], &[16], Some(&[16]));
        assert_eq!(out.read(), [42]);
    }
}

#[test]
fn options_decide_on_uniform_work_groups_and_unknown_ones_are_skipped() {
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.zeroed::<i32>(1);
    for (options, expected) in [
        ("", Err(CL_INVALID_WORK_GROUP_SIZE)),
        ("-cl-std=CL2.0", Ok(())),
        ("-vc-codegen -cl-std=CL2.0 -igc_opts 'A=1,B=2' -I", Ok(())),
        (
            "-cl-std=CL3.0 -cl-uniform-work-group-size",
            Err(CL_INVALID_WORK_GROUP_SIZE),
        ),
    ] {
        let kernel = built(try_program(&gpu, &store_seven()).unwrap(), options).kernel("k");
        assert_eq!(kernel.try_run(&[&out], &[5], Some(&[4])), expected);
    }
}

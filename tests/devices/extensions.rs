//! Ensures that some test uses every extension and feature that a device reports.

use crate::common::*;
use crate::{json, stdout};
use std::collections::BTreeSet;
use std::ptr::{null, null_mut};

/// The names that a kernel can test by itself, each with the body of a function that must return
/// true in all eight work-items of a work-group. The work-items form one sub-group. `i` is the
/// local id, and `g` and `l` point to zeroed words in global and local memory.
#[rustfmt::skip]
const IN_A_KERNEL: &[(&str, &str)] = &[
    ("cl_khr_byte_addressable_store", "((global uchar *)g)[i] = i; SYNC; return g[1] == 0x07060504;"),
    ("cl_khr_global_int32_base_atomics", "atom_add(g, i); SYNC; return *g == 28;"),
    ("cl_khr_global_int32_extended_atomics", "atom_max(g, i); SYNC; return *g == 7;"),
    ("cl_khr_local_int32_base_atomics", "atom_add(l, i); SYNC; return *l == 28;"),
    ("cl_khr_local_int32_extended_atomics", "atom_or(l, 1u << i); SYNC; return *l == 255;"),
    ("cl_khr_int64_base_atomics", "atom_add((global ulong *)g, 1ul << 31); SYNC; return g[1] == 4;"),
    ("cl_khr_int64_extended_atomics", "atom_max((global ulong *)g, (ulong)i << 32); SYNC; return g[1] == 7;"),
    ("cl_khr_fp16", "half x = (half)2048 + (half)(i & 1); return x == (half)2048;"),
    ("cl_khr_fp64", "return 1 + (i + 1) * 0x1p-52 > 1;"),
    ("cl_khr_subgroups", "return sub_group_scan_inclusive_add(2u) == 2 * i + 2;"),
    ("cl_khr_subgroup_extended_types", "return sub_group_reduce_add((uchar)(i + 100)) == 828 % 256;"),
    ("cl_khr_subgroup_non_uniform_vote", "return i < 3 || !sub_group_elect() == (i > 3);"),
    ("cl_khr_subgroup_ballot", "return sub_group_ballot(i & 1).x == 0xaa;"),
    ("cl_khr_subgroup_non_uniform_arithmetic", "return i < 3 || sub_group_non_uniform_reduce_mul(2u) == 32;"),
    ("cl_khr_subgroup_shuffle", "return sub_group_shuffle_xor(i, 5u) == (i ^ 5);"),
    ("cl_khr_subgroup_shuffle_relative", "return sub_group_shuffle_up(i, 2u) == i - 2 || i < 2;"),
    ("cl_khr_subgroup_clustered_reduce", "return sub_group_clustered_reduce_max(i, 4u) == (i | 3);"),
    ("cl_intel_subgroups", "return intel_sub_group_shuffle(i, 7 - i) == 7 - i;"),
    ("cl_intel_subgroups_char", "intel_sub_group_block_write_uc((global uchar *)g, (uchar)i); SYNC; return g[1] == 0x07060504;"),
    ("cl_intel_subgroups_short", "intel_sub_group_block_write_us((global ushort *)g, (ushort)i); SYNC; return g[1] == 0x30002;"),
    ("cl_intel_subgroups_long", "intel_sub_group_block_write_ul((global ulong *)g, (ulong)i << 32); SYNC; return g[7] == 3;"),
    ("cl_intel_subgroup_local_block_io", "intel_sub_group_block_write(l, i); SYNC; return l[7 - i] == 7 - i;"),
    ("cl_intel_split_work_group_barrier", "l[i] = i; intel_work_group_barrier_arrive(FENCES); intel_work_group_barrier_wait(FENCES); return l[7 - i] == 7 - i;"),
    ("__opencl_c_int64", "return (ulong)i << 40 >> 40 == i;"),
    ("__opencl_c_fp64", "return sqrt((double)i * i) == i;"),
    ("__opencl_c_atomic_order_acq_rel", "COUNT(memory_order_acq_rel, memory_scope_work_group)"),
    ("__opencl_c_atomic_order_seq_cst", "COUNT(memory_order_seq_cst, memory_scope_work_group)"),
    ("__opencl_c_atomic_scope_device", "COUNT(memory_order_relaxed, memory_scope_device)"),
    ("__opencl_c_atomic_scope_all_devices", "COUNT(memory_order_relaxed, memory_scope_all_devices)"),
    ("__opencl_c_generic_address_space", "uint *p = i & 1 ? (uint *)g : (uint *)l; p[i] = 1; SYNC; return g[3] + l[2] - g[2] == 2;"),
    ("__opencl_c_program_scope_global_variables", "static global uint sum = 2; atomic_add(&sum, i); SYNC; return sum == 30;"),
    ("__opencl_c_work_group_collective_functions", "return work_group_scan_exclusive_add(1u) == i;"),
    ("__opencl_c_subgroups", "return get_sub_group_local_id() == i && sub_group_broadcast(i, 5) == 5;"),
];

/// The names that need more than a kernel, each with the file and the name of a test that uses it.
#[rustfmt::skip]
const ELSEWHERE: &[(&str, &str, &str)] = &[
    ("cl_khr_icd", "devices/commands", "an_icd_file_is_all_that_registration_takes"),
    ("cl_khr_device_uuid cl_khr_pci_bus_info cl_intel_device_attribute_query", "devices/fidelity", "clinfo_prints_what_it_does_for_the_real_drivers"),
    ("cl_khr_priority_hints cl_intel_command_queue_families", "devices/extensions", "a_queue_chooses_its_engine_and_priority"),
    ("cl_khr_throttle_hints cl_khr_create_command_queue", "runtime/events", "a_throttled_queue_works_and_remembers_its_properties"),
    ("cl_intel_driver_diagnostics", "runtime/buffers", "a_context_gets_the_hints_that_it_asks_for"),
    ("cl_intel_mem_force_host_memory", "runtime/buffers", "only_a_discrete_device_needs_map_and_unmap"),
    ("cl_intel_unified_shared_memory", "runtime/shared", "a_kernel_makes_atomic_accesses_to_each_type_of_usm"),
    ("cl_intel_accelerator cl_intel_motion_estimation", "runtime/motion", "known_shifts_are_recovered"),
    ("cl_khr_image2d_from_buffer", "runtime/images", "an_image_from_a_buffer_shares_its_bytes"),
    ("cl_khr_mipmap_image cl_khr_mipmap_image_writes", "runtime/mipmaps", "kernels_write_and_sample_each_level"),
    ("cl_intel_planar_yuv cl_intel_packed_yuv", "runtime/yuv", "a_kernel_reads_v_y_and_u_from_each_format"),
    ("cl_khr_spir", "programs/binaries", "spir_of_the_device_s_width_runs"),
    ("cl_khr_il_program", "spirv/entry_points", "a_module_runs_through_each_entry_point"),
    ("cl_khr_spirv_no_integer_wrap_decoration", "spirv/instructions", "each_instruction_computes_what_the_specification_says"),
    ("cl_intel_spirv_subgroups", "spirv/features", "work_items_cooperate_in_groups"),
    ("cl_intel_spirv_media_block_io", "spirv/features", "images_are_read_sampled_written_and_queried"),
    ("cl_khr_spirv_queries", "devices/later_chips", "the_spirv_queries_follow_the_device"),
    ("cl_khr_icd_unloadable", "devices/later_chips", "the_driver_survives_being_unloaded"),
    ("cl_khr_expect_assume", "devices/later_chips", "hints_to_the_optimiser_change_no_result"),
    ("cl_intel_create_buffer_with_properties cl_intel_kernel_allocations_info", "devices/later_chips", "a_kernel_lists_the_buffers_that_intels_function_made"),
    ("cl_khr_spirv_linkonce_odr", "spirv/entry_points", "modules_link_with_each_other_and_with_opencl_c"),
    ("cl_khr_extended_bit_ops", "builtins/integers", "bit_fields_of_every_type"),
    ("cl_khr_integer_dot_product __opencl_c_integer_dot_product_input_4x8bit \
      __opencl_c_integer_dot_product_input_4x8bit_packed", "builtins/integers", "dot_products_of_bytes"),
    ("cl_ext_float_atomics __opencl_c_ext_fp32_global_atomic_add __opencl_c_ext_fp32_local_atomic_add \
      __opencl_c_ext_fp32_global_atomic_min_max __opencl_c_ext_fp32_local_atomic_min_max \
      __opencl_c_ext_fp64_global_atomic_add __opencl_c_ext_fp64_local_atomic_add \
      __opencl_c_ext_fp64_global_atomic_min_max __opencl_c_ext_fp64_local_atomic_min_max", "builtins/atomics", "floating_point_updates_round_at_each_step"),
    ("__opencl_c_ext_fp16_global_atomic_load_store __opencl_c_ext_fp16_local_atomic_load_store \
      __opencl_c_ext_fp16_global_atomic_min_max __opencl_c_ext_fp16_local_atomic_min_max", "builtins/atomics", "halves_are_loaded_stored_and_exchanged"),
    ("cl_intel_bfloat16_conversions", "builtins/conversions", "bfloat16_agrees_with_the_half_crate"),
    ("cl_intel_subgroup_matrix_multiply_accumulate cl_intel_subgroup_matrix_multiply_accumulate_tf32 \
      cl_intel_subgroup_2d_block_io", "builtins/matrices", "every_product_in_sub_groups_of_16_with_2d_blocks"),
    ("cl_intel_subgroup_split_matrix_multiply_accumulate", "builtins/matrices", "every_split_product"),
    ("cl_intel_subgroup_buffer_prefetch", "builtins/blocks_2d", "prefetches_change_nothing"),
    ("cl_khr_subgroup_named_barrier", "builtins/meetings", "named_barriers_hold_only_their_own_sub_groups"),
    ("cl_khr_suggested_local_work_size", "launch/limits", "the_suggested_local_size_is_the_one_that_a_launch_gets"),
    ("cl_intel_required_subgroup_size", "launch/limits", "sub_group_queries_agree_with_the_kernel"),
    ("cl_intel_media_block_io", "builtins/groups", "blocks_of_images_repeat_the_edge_and_drop_what_is_outside"),
    ("cl_khr_3d_image_writes __opencl_c_3d_image_writes cl_khr_depth_images", "builtins/images", "volumes_and_depth_images_are_written"),
    ("__opencl_c_images", "builtins/images", "every_image_type_is_addressed_and_filtered"),
    ("__opencl_c_read_write_images", "builtins/images", "a_read_write_image_is_queried_and_changed_in_place"),
    ("__opencl_c_pipes", "devices/limits", "a_variable_and_a_packet_can_have_their_largest_size"),
];

/// Returns the extensions and features of a device.
fn reported(spec: &str) -> Vec<String> {
    let text = stdout(&["info", spec]);
    let words = text
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let names = words.filter(|word| word.starts_with("cl_") || word.starts_with("__opencl_c_"));
    names.map(String::from).collect()
}

#[test]
fn each_reported_name_has_a_test() {
    let devices = json(&stdout(&["list", "--distinct", "--json"]));
    let specs = devices.as_array().unwrap().iter();
    let all: BTreeSet<String> = specs
        .flat_map(|device| reported(device["spec"].as_str().unwrap()))
        .collect();
    let in_a_kernel = IN_A_KERNEL.iter().map(|entry| entry.0);
    let elsewhere = ELSEWHERE.iter().flat_map(|entry| entry.0.split(' '));
    let used = in_a_kernel.chain(elsewhere).map(String::from).collect();
    let unmatched: Vec<_> = all.symmetric_difference(&used).collect();
    assert!(unmatched.is_empty(), "reported or used only: {unmatched:?}");

    for (_, file, test) in ELSEWHERE {
        let path = format!("{}/tests/{file}.rs", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains(&format!("fn {test}(")), "{path} lacks {test}");
    }
}

#[test]
fn a_kernel_can_use_all_that_its_device_reports() {
    const PRELUDE: &str = "
        #define FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
        #define SYNC barrier(FENCES)
        #define COUNT(...) atomic_fetch_add_explicit((global atomic_uint *)g, 1u, __VA_ARGS__); \
            SYNC; return *g == 8;\n";
    for spec in [IVB, SKL_1_4, SKL_NEO, BXT_NEO, TGL] {
        let names = reported(spec);
        let is_reported = |entry: &&(&str, &str)| names.iter().any(|name| name == entry.0);
        let uses: Vec<_> = IN_A_KERNEL.iter().filter(is_reported).collect();
        let mut source = PRELUDE.to_owned();
        let mut calls = String::new();
        for (n, (name, body)) in uses.iter().enumerate() {
            if name.starts_with("cl_") {
                source += &format!("#pragma OPENCL EXTENSION {name} : enable\n");
            }
            source += &format!("bool use{n}(global uint *g, local uint *l, uint i) {{ {body} }}\n");
            calls += &format!(
                "l[i] = 0; SYNC; passed[8 * {n} + i] = {name} && use{n}(g + 16 * {n}, l, i); SYNC;\n"
            );
        }
        source += &format!(
            "__attribute__((reqd_work_group_size(8, 1, 1)))
            kernel void k(global uint *passed, global uint *g) {{
                local uint l[8] __attribute__((aligned(16)));
                uint i = get_local_id(0);
                {calls}
            }}"
        );
        let has_features = names.iter().any(|name| name.starts_with("__"));
        let gpu = Gpu::new(spec);
        let kernel = gpu.kernel(source, if has_features { "-cl-std=CL3.0" } else { "" });
        let [passed, words] = [8, 16].map(|each| gpu.zeroed::<u32>(each * uses.len()));
        kernel.run(&[&passed, &words], &[8], Some(&[8]));
        for (passed, (name, _)) in passed.read().chunks(8).zip(uses) {
            assert_eq!(passed, [1; 8], "{name} on {spec}");
        }
    }
}

#[test]
fn a_queue_chooses_its_engine_and_priority() {
    const PRIORITY: u64 = 0x1096;
    const FAMILY: u64 = 0x418c;
    const INDEX: u64 = 0x418d;
    let run_on_queue = |list: &[u64]| {
        let mut gpu = Gpu::new(DG1);
        // SAFETY: every list ends with 0.
        let queue = created(|e| unsafe {
            clCreateCommandQueueWithProperties(gpu.context, gpu.device, list.as_ptr(), e)
        })?;
        // SAFETY: `gpu` owned the reference to its previous queue.
        ok(unsafe { clReleaseCommandQueue(std::mem::replace(&mut gpu.queue, queue)) });
        let word = gpu.zeroed::<u32>(1);
        word.write(&[4]);
        assert_eq!(word.read(), [4]);
        let kernel = gpu.kernel("kernel void k(global uint *p) { ++*p; }", "");
        kernel
            .try_run(&[&word], &[1], None)
            .map(|()| word.read()[0])
    };
    assert_eq!(run_on_queue(&[PRIORITY, 1, FAMILY, 0, INDEX, 0, 0]), Ok(5));
    assert_eq!(
        run_on_queue(&[FAMILY, 1, INDEX, 0, 0]),
        Err(CL_INVALID_OPERATION)
    );
    assert_eq!(
        run_on_queue(&[FAMILY, 2, INDEX, 0, 0]),
        Err(CL_INVALID_VALUE)
    );
    assert_eq!(run_on_queue(&[PRIORITY, 3, 0]), Err(CL_INVALID_VALUE));
}

#[test]
fn division_and_roots_are_correctly_rounded_on_request() {
    const OPTION: &str = "-cl-fp32-correctly-rounded-divide-sqrt";
    const SOURCE: &str = "kernel void k(global float *x) {
        x[get_global_id(0)] = 1 / sqrt(x[get_global_id(0)]) / 3;
    }";
    // Tiger Lake does not report the capability, but NEO takes the option.
    for spec in [SKL_NEO, TGL] {
        let gpu = Gpu::new(spec);
        let inputs: Vec<f32> = (1..=4096).map(|n| n as f32 * 0.37).collect();
        let buffer = gpu.buffer(&inputs);
        gpu.kernel(SOURCE, OPTION).run(&[&buffer], &[4096], None);
        let exact = inputs.iter().map(|x| 1.0 / x.sqrt() / 3.0);
        assert_eq!(buffer.read(), Vec::from_iter(exact));
    }
}

#[test]
fn the_timers_bracket_a_profiled_command() {
    let gpu = Gpu::new(TGL);
    let [mut device_time, mut before, mut after] = [0; 3];
    let mut event = null_mut();
    // SAFETY: the handles are valid, and each result is set before it is used.
    let end: u64 = unsafe {
        let flags = CL_QUEUE_PROFILING_ENABLE;
        let queue = created(|e| clCreateCommandQueue(gpu.context, gpu.device, flags, e)).unwrap();
        ok(clGetDeviceAndHostTimer(
            gpu.device,
            &mut device_time,
            &mut before,
        ));
        ok(clEnqueueMarkerWithWaitList(queue, 0, null(), &mut event));
        ok(clFinish(queue));
        ok(clGetHostTimer(gpu.device, &mut after));
        let end = info(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
        ok(clReleaseEvent(event));
        ok(clReleaseCommandQueue(queue));
        end
    };
    assert!(end > device_time && end - device_time < after - before);
}

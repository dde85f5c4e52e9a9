//! A read outside a surface gives 0, a write is dropped, and the user hears of it once.

use crate::common::*;
use std::ptr::null_mut;

/// The list has one device for each pointer width.
const WIDTHS: [&str; 2] = [BDW, SKL_NEO];

pub fn sub_buffer(parent: cl_mem, origin: usize, size: usize) -> cl_mem {
    let region = cl_buffer_region { origin, size };
    let kind = CL_BUFFER_CREATE_TYPE_REGION;
    // SAFETY: the pointer is to a region, as `kind` says.
    created(|e| unsafe { clCreateSubBuffer(parent, 0, kind, (&raw const region).cast(), e) })
        .unwrap()
}

#[test]
fn a_sub_buffer_shields_the_rest_of_its_parent() {
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let parent = gpu.buffer(&[7i32; 96]);
        let seen = gpu.zeroed::<i32>(96);
        let source = "kernel void k(global int *p, global int *seen) {
            int i = get_global_id(0);
            seen[i] = p[i - 32];
            p[i - 32] = -1;
        }";
        gpu.kernel(source, "")
            .run(&[&sub_buffer(parent.raw, 128, 40), &seen], &[96], None);
        let by_index = |inside, outside| {
            (0..96).map(move |i| {
                if (32..42).contains(&i) {
                    inside
                } else {
                    outside
                }
            })
        };
        assert!(seen.read().into_iter().eq(by_index(7, 0)), "{spec}");
        assert!(parent.read().into_iter().eq(by_index(-1, 7)), "{spec}");
    }
}

#[test]
fn local_constant_and_null_pointers_are_surfaces_too() {
    let source = "constant int table[3] = {1, 2, 3}, neighbour[3] = {4, 5, 6};
    kernel void k(global int *out, local int *a, local int *b, global int *null) {
        int i = get_local_id(0);
        b[i] = 9;
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = 1;
        null[i] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = a[63 - i] + 10 * b[i] + 100 * table[i] + 1000 * neighbour[i % 3] + null[63 - i] + (null != 0);
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<i32>(64);
        gpu.kernel(source, "").run(
            &[&out, &Local(8), &Local(256), &null_mut::<c_void>()],
            &[64],
            Some(&[64]),
        );
        let expected = (0..64).map(|i| {
            i32::from(i >= 62) + 90 + if i < 3 { 100 * (i + 1) } else { 0 } + 1000 * (4 + i % 3)
        });
        assert_eq!(out.read(), expected.collect::<Vec<_>>(), "{spec}");
    }
}

#[test]
fn a_pointer_survives_as_an_integer() {
    let source = "constant int fixed = 4000;
    constant int *constant indirect[2] = {&fixed, &fixed};
    kernel void k(global int *out, global int *whole, global int *part, uint zero) {
        local int shared;
        int own = 20 + get_local_id(0), i = get_global_id(0);
        shared = 300;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = *(global int *)((uintptr_t)(part + 1) ^ zero) + *(private int *)((uintptr_t)&own ^ zero)
            + *(local int *)((uintptr_t)&shared ^ zero) + *indirect[i & 1]
            + *(global int *)(uintptr_t)(zero + 64);
        out[8] = (uintptr_t)part - (uintptr_t)whole;
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<i32>(9);
        let whole = gpu.buffer(&[50000i32; 64]);
        gpu.kernel(source, "").run(
            &[&out, &whole, &sub_buffer(whole.raw, 128, 8), &0u32],
            &[8],
            Some(&[4]),
        );
        assert_eq!(
            out.read(),
            [54320, 54321, 54322, 54323, 54320, 54321, 54322, 54323, 128],
            "{spec}"
        );
    }
}

#[test]
fn pointers_in_svm_lead_to_other_allocations() {
    let source = "typedef struct Node { global struct Node *next; int value; } Node;
    kernel void link(global Node *node, global Node *next, int value) { node->next = next; node->value = value; }
    kernel void sum(global Node *node, global int *out) { for (; node; node = node->next) *out += node->value; }";
    for spec in [SKL, SKL_NEO, BXT_NEO] {
        let gpu = Gpu::new(spec);
        let program = gpu.build(source, if spec == SKL { "-cl-std=CL2.0" } else { "" });
        let link = program.kernel("link");
        let sum = program.kernel("sum");
        let out = gpu.zeroed::<i32>(1);
        let mut head = null_mut();
        for value in 1..=10i32 {
            // SAFETY: the handles are valid, and the node lies inside its allocation.
            unsafe {
                let node = clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, 64, 0).byte_add(32);
                ok(clSetKernelArgSVMPointer(link.raw, 0, node));
                ok(clSetKernelArgSVMPointer(link.raw, 1, head));
                ok(clSetKernelArgSVMPointer(sum.raw, 0, node));
                head = node;
            }
            link.try_set(2, &value).unwrap();
            link.run(&[], &[1], None);
        }
        sum.try_set(1, &out).unwrap();
        sum.run(&[], &[1], None);
        assert_eq!(out.read(), [55], "{spec}");
    }
}

#[test]
fn stray_atomics_and_private_accesses_are_contained() {
    let source = "kernel void k(global int *out, int far) {
        int own[4] = {1, 2, 3, 4};
        own[far * (int)get_global_id(0)] = 5;
        atomic_add(out + 1 + far, 1);
        atomic_add(out, get_global_id(0) ? 1 : own[far & 3]);
    }";
    for spec in WIDTHS {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<i32>(2);
        gpu.kernel(source, "")
            .run(&[&out, &(1i32 << 20)], &[100], None);
        assert_eq!(out.read(), [104, 0], "{spec}");
    }
}

#[test]
fn each_kernel_warns_once_and_names_the_argument() {
    let printed = in_child(&[], || {
        let gpu = Gpu::new(BDW);
        let source = "kernel void careless(global int *fine, global int *tight) { tight[get_global_id(0)] = fine[0]; }
            kernel void careful(global int *fine) { if (get_global_id(0) < 10) fine[get_global_id(0)] = 1; }";
        let program = gpu.build(source, "");
        let buffer = gpu.zeroed::<i32>(10);
        for size in [11, 11, 640] {
            program
                .kernel("careless")
                .run(&[&buffer, &buffer], &[size], None);
            program.kernel("careful").run(&[&buffer], &[size], None);
        }
    });
    if let Some(Printed { stderr, .. }) = printed {
        let line = "softgen: kernel `careless` writes at byte 40 of argument `tight`, which has 40 bytes; such writes are dropped\n";
        assert_eq!(stderr, line);
    }
}

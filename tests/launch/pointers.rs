//! Pointers that are not arguments reach the right memory, and never any that is not the launch's.

use crate::common::*;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU32, Ordering};

const CL2: &str = "-cl-std=CL2.0";

/// An allocation of SVM, which starts as zeros.
pub struct Svm<'a> {
    gpu: &'a Gpu,
    pub address: u64,
    size: usize,
}

impl<'a> Svm<'a> {
    pub fn new(gpu: &'a Gpu, size: usize) -> Self {
        // SAFETY: the context is valid.
        let start = unsafe { clSVMAlloc(gpu.context, CL_MEM_READ_WRITE, size, 0) };
        assert!(!start.is_null());
        let address = start as u64;
        Self { gpu, address, size }
    }

    /// No kernel may be running.
    fn bytes(&self) -> Vec<u8> {
        // SAFETY: the host can read an integrated GPU's SVM in place.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.size) }.to_vec()
    }

    fn words(&self) -> Vec<u32> {
        let bytes = self.bytes();
        let words = bytes.as_chunks().0.iter();
        words.map(|&word| u32::from_le_bytes(word)).collect()
    }
}

impl Drop for Svm<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is valid, and the allocation is one of its own.
        unsafe { clSVMFree(self.gpu.context, self.address as *mut c_void) };
    }
}

/// Tells the driver that `kernel` may follow pointers into these shared allocations.
pub fn declare(kernel: &Kernel, addresses: &[u64]) {
    let (size, list) = (size_of_val(addresses), addresses.as_ptr().cast());
    // SAFETY: the kernel is valid, and the list has that many bytes.
    ok(unsafe { clSetKernelExecInfo(kernel.raw, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list) });
}

/// A struct argument that consists of 64-bit pointers.
pub struct Pointers<const N: usize>(pub [u64; N]);

impl<const N: usize> Arg for Pointers<N> {
    fn size_and_address(&self) -> (usize, *const c_void) {
        (size_of_val(&self.0), self.0.as_ptr().cast())
    }
}

/// In each round, each work-item adds to one of its own elements in one of five places.
const MIXED: &str = "
    typedef struct { global T *svm; } Args;
    LINKAGE T *pick(int place, T *a, T *b, T *c, T *d, T *e) {
        return place == 0 ? a : place == 1 ? b : place == 2 ? c : place == 3 ? d : e;
    }
    LINKAGE void add(T *p, int at, int amount) { p[at] += (T)amount; }
    kernel void k(global T *a, global T *b, Args args, global T *tiles, global T *owns,
                  global const uchar *choices, int rounds, uint zero) {
        int g = get_global_id(0), l = get_local_id(0);
        local T tile[4 * 20];
        T own[4];
        for (int i = 0; i < 4; i++) tile[4 * l + i] = own[i] = 0;
        for (int round = 0; round < rounds; round++) {
            int choice = choices[round * get_global_size(0) + (CHOOSER)];
            if (choice % 8 > 4) continue;
            T *p = pick(choice % 8, a + 4 * g, b + 4 * g, args.svm + 4 * g, tile + 4 * l, own);
            if (choice & 32) p = (T *)((uintptr_t)p ^ zero);
            add(p, choice / 8 % 4, round + 1);
        }
        for (int i = 0; i < 4; i++) tiles[4 * g + i] = tile[4 * l + i], owns[4 * g + i] = own[i];
    }";

fn check_mixed(
    gpu: &Gpu,
    (ty, scalar_size, width): (&str, usize, usize),
    linkage: &str,
    is_uniform: bool,
) {
    const ITEMS: usize = 40;
    const ROUNDS: usize = 24;
    let mut rng = fastrand::Rng::with_seed(scalar_size as u64);
    // From round to round, different parts of the choice are the same for all work-items.
    let mut choices = Vec::new();
    for round in 0..ROUNDS {
        let (common, own_bits) = (rng.u8(..64), [0, 0b1_1000, 0b111, 0b11_1111][round % 4]);
        let own_bits = if is_uniform { 0 } else { own_bits };
        choices.extend((0..ITEMS).map(|_| common & !own_bits | rng.u8(..) & own_bits));
    }
    let size = ITEMS * 4 * scalar_size * width;
    let mut expected = vec![vec![0u8; size]; 5];
    for (index, &choice) in choices.iter().enumerate() {
        let element = 4 * (index % ITEMS) + usize::from(choice / 8 % 4);
        if let Some(place) = expected.get_mut(usize::from(choice % 8)) {
            // No sum reaches 256 with these seeds, so only the lowest byte of a scalar changes.
            (0..width).for_each(|part| {
                place[(element * width + part) * scalar_size] += (index / ITEMS + 1) as u8
            });
        }
    }

    let chooser = if is_uniform { "0" } else { "g" };
    let source =
        format!("#define T {ty}\n#define LINKAGE {linkage}\n#define CHOOSER {chooser}\n{MIXED}");
    let [a, b, tiles, owns] = [(); 4].map(|()| gpu.zeroed::<u8>(size));
    let svm = Svm::new(gpu, size);
    let (start, zero) = (svm.address as *mut c_void, c"".as_ptr().cast());
    // SAFETY: the queue is valid, the allocation has `size` bytes, and the pattern has one.
    ok(unsafe { clEnqueueSVMMemFill(gpu.queue, start, zero, 1, size, 0, null(), null_mut()) });
    let kernel = gpu.kernel(source, CL2);
    declare(&kernel, &[svm.address]);
    kernel.run(
        &[
            &a,
            &b,
            &Pointers([svm.address]),
            &tiles,
            &owns,
            &gpu.buffer(&choices),
            &(ROUNDS as i32),
            &0u32,
        ],
        &[ITEMS],
        Some(&[20]),
    );
    let found = [a.read(), b.read(), svm.bytes(), tiles.read(), owns.read()];
    for (place, (found, expected)) in found.iter().zip(&expected).enumerate() {
        assert_eq!(
            found, expected,
            "place {place}, {ty}, {linkage}, uniform: {is_uniform}"
        );
    }
}

const CALLED: &str = "__attribute__((noinline))";

#[test]
fn the_lanes_of_a_batch_may_point_anywhere() {
    let gpu = Gpu::new(SKL_NEO);
    let types = [
        ("uchar", 1, 1),
        ("ushort2", 2, 2),
        ("uint", 4, 1),
        ("ulong", 8, 1),
        ("uint4", 4, 4),
    ];
    for (index, ty) in types.into_iter().enumerate() {
        check_mixed(&gpu, ty, CALLED, index % 2 == 0);
        check_mixed(
            &gpu,
            ty,
            if index < 3 { CALLED } else { "static" },
            index % 2 == 1,
        );
    }
}

#[test]
fn lanes_may_point_anywhere_under_every_setting_and_without_a_finding() {
    let settings = [
        ("SOFTGEN_LANES", "1"),
        ("SOFTGEN_LANES", "64"),
        ("SOFTGEN_CHECK", "1"),
        ("SOFTGEN_CHECK_PROOFS", "1"),
    ];
    for setting in settings {
        let printed = in_child(&[setting], || {
            check_mixed(&Gpu::new(SKL_NEO), ("ushort", 2, 1), CALLED, false);
            check_mixed(&Gpu::new(SKL), ("ulong", 8, 1), "static", true);
        });
        if let Some(Printed { stderr, .. }) = printed {
            assert!(!stderr.contains("kernel `k`"), "{setting:?}: {stderr}");
        }
    }
}

#[test]
fn equal_pointers_to_private_memory_lead_each_work_item_to_its_own() {
    let source = "
        typedef struct __attribute__((packed)) { char tag; ulong wide; short narrow; } Packed;
        __attribute__((noinline)) void fill(Packed *p, int value) {
            p->tag = value; p->wide = (ulong)value << 33 | value; p->narrow = -value;
        }
        __attribute__((noinline)) long sum(const Packed *p) { return p->tag + p->wide + p->narrow; }
        kernel void k(global long *out, global Packed *zeros, int own_first, uint zero) {
            int g = get_global_id(0);
            Packed own[2];
            fill(own, g);
            fill((Packed *)((uintptr_t)(own + 1) ^ zero), 2 * g);
            Packed *first = own_first ? (Packed *)own : zeros;
            out[g] = sum(first) + sum(own + 1) + sum(zeros);
        }";
    for spec in [SKL, SKL_NEO] {
        let gpu = Gpu::new(spec);
        let (kernel, out) = (gpu.kernel(source, CL2), gpu.zeroed::<i64>(50));
        for own_first in [0, 1] {
            kernel.run(
                &[&out, &gpu.zeroed::<u8>(11), &own_first, &0u32],
                &[50],
                None,
            );
            let expected = (0..50).map(|g| (2 + i64::from(own_first)) * (g << 33 | g));
            assert_eq!(out.read(), expected.collect::<Vec<_>>(), "{spec}");
        }
    }
}

#[test]
fn a_called_function_reaches_private_memory_with_pointers_of_either_width() {
    let source = "
        __attribute__((noinline)) uchar *mark(uchar *bytes, int at, uchar value) {
            bytes[at] = value;
            return bytes + at;
        }
        kernel void k(global uint *out, uint zero) {
            int g = get_global_id(0);
            uint low[2] = {0}, high[2] = {0};
            *mark((uchar *)(g & 8 ? high : low), g % 8, g) += 1;
            mark((uchar *)((uintptr_t)high ^ zero), 0, 0x80);
            vstore4((uint4)(low[0], low[1], high[0], high[1]), g, out);
        }";
    for spec in [BDW, SKL_NEO] {
        let gpu = Gpu::new(spec);
        let out = gpu.zeroed::<u8>(16 * 30);
        gpu.kernel(source, "").run(&[&out, &0u32], &[30], None);
        let mut expected = [[0; 16]; 30];
        for (g, own) in expected.iter_mut().enumerate() {
            own[g % 16] = g as u8 + 1;
            own[8] = 0x80;
        }
        assert_eq!(out.read(), expected.as_flattened(), "{spec}");
    }
}

#[test]
fn a_word_at_an_odd_constant_offset_of_private_bytes_is_those_bytes() {
    let source = "
        __attribute__((noinline)) uint swap(uchar *bytes, uint word) {
            uint old = *(uint *)(bytes + 1);
            *(uint *)(bytes + 3) = word;
            return old;
        }
        kernel void k(global uint *out) {
            uint own[2] = {0x04030201, 0x08070605};
            uint old = swap((uchar *)own, out[0]);
            vstore3((uint3)(old, own[0], own[1]), 0, out);
        }";
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.buffer(&[0xddcc_bbaa_u32, 0, 0]);
    gpu.kernel(source, "").run(&[&out], &[1], None);
    assert_eq!(out.read(), [0x0504_0302, 0xaa03_0201, 0x08dd_ccbb]);
}

#[test]
fn a_generic_pointer_tells_its_address_space() {
    let source = "
        typedef struct { global int *svm, *none; } Args;
        int classify(int *p) {
            int *own = to_global(p) ? (int *)to_global(p) : to_local(p) ? (int *)to_local(p) : to_private(p);
            return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p) + 8 * (own != p)
                + 16 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
        }
        __attribute__((noinline)) int classify_in_call(int *p) { return classify(p); }
        kernel void k(global int *out, Args args, uint zero) {
            local int tile[8];
            int g = get_global_id(0), own[8];
            int *all[] = {out + g, args.svm + g, tile + g % 8, own + g % 8, args.none, 0};
            out[g] = g % 6 == 0 ? classify(out) : g % 6 == 1 ? classify(args.svm) : g % 6 == 2 ? classify(tile)
                : g % 6 == 3 ? classify(own) : g % 6 == 4 ? classify(args.none) : classify(0);
            out[g + 24] = classify(all[g % 6]);
            out[g + 48] = classify_in_call(g % 6 == 0 ? (int *)out : g % 6 == 1 ? args.svm
                : g % 6 == 2 ? (int *)tile : g % 6 == 3 ? (int *)own : g % 6 == 4 ? args.none : (int *)0);
        }";
    let gpu = Gpu::new(SKL_NEO);
    let (out, svm) = (gpu.zeroed::<i32>(72), Svm::new(&gpu, 96));
    gpu.kernel(source, CL2).run(
        &[&out, &Pointers([svm.address, 0]), &0u32],
        &[24],
        Some(&[8]),
    );
    assert_eq!(out.read(), [1, 1, 18, 4, 0, 0].repeat(12));
}

#[test]
fn a_pointer_in_a_struct_may_lie_outside_the_memory_that_it_is_used_for() {
    let source = "typedef struct { global uint *p; } Args;
        kernel void k(Args args, long bias) { args.p[bias + get_global_id(0)] += get_global_id(0); }";
    let gpu = Gpu::new(SKL_NEO);
    let kernel = gpu.kernel(source, CL2);
    let [used, other] = [(); 2].map(|()| Svm::new(&gpu, 4096));
    let start = used.address;
    let pointers = [
        start,
        start + 400,
        start + 4096,
        start - 4,
        other.address,
        0,
    ];
    for pointer in pointers {
        let bias = start.wrapping_sub(pointer) as i64 / 4;
        kernel.run(&[&Pointers([pointer]), &bias], &[1024], None);
    }
    assert!(
        used.words()
            .into_iter()
            .eq((0..1024).map(|i| i * pointers.len() as u32))
    );
    assert_eq!(other.words(), [0; 1024]);
}

#[test]
fn no_wild_pointer_reaches_the_memory_of_the_host() {
    let source = "
        typedef struct { uint *p; } Holder;
        typedef struct { global uint *p; } Args;
        __attribute__((noinline)) uint poke(uint *p, long at) {
            uint seen = p[at];
            p[at] = 1;
            atomic_fetch_add((atomic_uint *)p + at, 1);
            return seen;
        }
        kernel void k(global uint *seen, Args wild, Args valid, global long *distances) {
            int g = get_global_id(0);
            uint own[4] = {0};
            Holder holders[] = {{wild.p}, {valid.p}, {own}, {seen}};
            long distance = distances[g / 16 % 2];
            seen[g] = poke(wild.p, g) | poke(valid.p, distances[0] + g) | poke(own, distance + g)
                | poke(holders[g % 4].p, g % 4 ? distance + g : g) | poke(to_global((uint *)own), distance + g);
        }";
    let gpu = Gpu::new(SKL_NEO);
    let (kernel, seen) = (gpu.kernel(source, CL2), gpu.buffer(&[9u32; 64]));
    let host: Vec<AtomicU32> = (0..64).map(|_| AtomicU32::new(7)).collect();
    let (target, valid) = (host.as_ptr() as u64, Svm::new(&gpu, 256));
    let distances = gpu.buffer(&[
        target.wrapping_sub(valid.address) as i64 / 4,
        target as i64 / 4,
    ]);
    let freed = Svm::new(&gpu, 256).address;
    for wild in [target, freed, 0, u64::MAX - 127] {
        let args: [&dyn Arg; 4] = [
            &seen,
            &Pointers([wild]),
            &Pointers([valid.address]),
            &distances,
        ];
        kernel.run(&args, &[64], None);
        assert_eq!(seen.read(), [0; 64], "{wild:#x}");
    }
    assert!(host.iter().all(|word| word.load(Ordering::Relaxed) == 7));
}

#[test]
fn svm_may_be_freed_under_a_running_kernel() {
    let source = "
        typedef struct { global uint *first; global atomic_uint *stage; } Args;
        kernel void k(Args args, global uint *global *second, global uint *out) {
            for (uint stage = 0, i = 0; stage != 2; i = (i + 4099) % (1 << 22)) {
                stage = atomic_load(args.stage);
                args.first[i] = (*second)[i] = 1;
                if (stage == 0) atomic_store(args.stage, 1);
            }
            *out = 5;
        }";
    let gpu = Gpu::new(SKL_NEO);
    let kernel = gpu.kernel(source, CL2);
    // Allocations of this size go back to the system when they are freed.
    let [first, second, stage] = [1 << 26, 1 << 26, 4].map(|size| Svm::new(&gpu, size));
    let (table, out) = (gpu.buffer(&[second.address]), gpu.zeroed::<u32>(1));
    let args: [&dyn Arg; 3] = [&Pointers([first.address, stage.address]), &table, &out];
    (0..)
        .zip(args)
        .for_each(|(index, arg)| kernel.try_set(index, arg).unwrap());
    // SAFETY: the allocation outlives the reference, and the kernel accesses it atomically.
    let stage_word = unsafe { AtomicU32::from_ptr(stage.address as *mut u32) };
    let handles = (gpu.queue as usize, kernel.raw as usize);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (queue, kernel) = (handles.0 as cl_command_queue, handles.1 as cl_kernel);
            // SAFETY: the handles outlive this thread, and there is one dimension.
            unsafe {
                ok(clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &1,
                    null(),
                    0,
                    null(),
                    null_mut(),
                ));
                ok(clFinish(queue));
            }
        });
        while stage_word.load(Ordering::SeqCst) != 1 {
            std::thread::yield_now();
        }
        drop((first, second));
        stage_word.store(2, Ordering::SeqCst);
    });
    assert_eq!(out.read(), [5]);
}

#[test]
fn a_pointer_to_a_constant_means_the_same_in_every_kernel_and_variant() {
    let source = r#"
        constant int table[4] = {10, 20, 30, 40};
        constant int *constant indirect = table + 1;
        kernel void leave(global uintptr_t *kept, int i) {
            constant int own[2] = {500, 600};
            kept[0] = (uintptr_t)(table + i);
            kept[1] = (uintptr_t)(own + get_local_size(0) % 2);
            kept[2] = (uintptr_t)"text";
            kept[3] = (uintptr_t)&indirect;
        }
        kernel void follow(global uintptr_t *kept, global int *out) {
            out[0] = *(constant int *)kept[0];
            out[1] = (constant int *)kept[0] - table;
            out[2] = *(constant int *)kept[1];
            out[3] = ((constant char *)kept[2])[2];
            out[4] = **(constant int *constant *)kept[3];
        }"#;
    for spec in [BDW, SKL_NEO] {
        let gpu = Gpu::new(spec);
        let program = gpu.build(source, "");
        let (kept, out) = (gpu.zeroed::<u64>(4), gpu.zeroed::<i32>(5));
        for (size, own) in [(1, 600), (2, 500)] {
            program
                .kernel("leave")
                .run(&[&kept, &2i32], &[size], Some(&[size]));
            program.kernel("follow").run(&[&kept, &out], &[1], None);
            assert_eq!(out.read(), [30, 2, own, b'x'.into(), 20], "{spec}");
        }
    }
}

#[test]
fn one_function_serves_both_a_buffer_and_a_flat_pointer() {
    let source = "
        __attribute__((noinline)) void flip(global uint *p) { *p ^= 2; }
        kernel void k(global uint *a, global uint *b, uint zero) {
            int g = get_global_id(0);
            flip(a + g);
            flip((global uint *)((uintptr_t)(b + g) ^ zero));
        }";
    let gpu = Gpu::new(SKL_NEO);
    let [a, b] = [(); 2].map(|()| gpu.buffer(&[1u32; 12]));
    gpu.kernel(source, "")
        .run(&[&a, &b, &0u32], &[12], Some(&[3]));
    assert_eq!([a.read(), b.read()], [[3; 12]; 2]);
}

#[test]
fn a_program_cannot_pass_off_an_integer_as_a_surface() {
    let gpu = Gpu::new(SKL_NEO);
    let out = gpu.buffer(&[20_000_000i32]);
    let source = r#"int width(int, long) __asm__("_Z15get_image_width14ocl_image2d_ro");
        kernel void k(global int *out) { *out = width(*out, 0); }"#;
    let program = gpu.program(source);
    if program.try_build("").is_ok() {
        assert!(program.kernel("k").try_run(&[&out], &[1], None).is_err());
    }
    for declaration in [
        "global int *__sg_surface(int);\n#define FORGED __sg_surface",
        "global int *FORGED(int) __asm__(\"_Z12__sg_surfacej\");",
        "global int *FORGED(int) __asm__(\"__sg_host_call\");",
    ] {
        let source = format!("{declaration}\nkernel void k() {{ *FORGED(1000000) = 1; }}");
        assert!(gpu.program(source).try_build("").is_err(), "{declaration}");
    }
}

//! Tests the front end without the driver.

use softgen_abi::program::{ArgKind, ImageAccess, ImageKind, ProgramInfo, Space};
use softgen_compiler::frontend::{SHARED_PREFIX, compile_source, describe, shared_variables};
use softgen_compiler::llvm::Context;
use softgen_compiler::{Diagnostic, Error, Location};

fn info(source: &str, pointer_bits: u32) -> ProgramInfo {
    let module = compile_source(&Context::new(), source, pointer_bits, &["-cl-std=CL2.0"]);
    describe(&module.unwrap()).unwrap()
}

#[test]
fn arguments_are_laid_out_by_their_alignment() {
    let source = "typedef struct { char c; long l; } Pair; typedef image3d_t volume;
        kernel void k(char c, global const int *restrict p, float3 v, Pair s, local int *l,
                      write_only image2d_array_t i, volume j, sampler_t t, write_only pipe int q) {}";
    let kernel = &info(source, 32).kernels[0];
    let found: Vec<_> = kernel
        .args
        .iter()
        .map(|arg| (arg.kind, arg.offset, arg.size))
        .collect();
    let expected = [
        (ArgKind::Value, 0, 1),
        (ArgKind::Pointer(Space::Global), 8, 8),
        (ArgKind::Value, 16, 16),
        (ArgKind::Value, 32, 16),
        (ArgKind::Pointer(Space::Local), 48, 8),
        (
            ArgKind::Image(ImageKind::D2Array, ImageAccess::Write),
            56,
            8,
        ),
        (ArgKind::Image(ImageKind::D3, ImageAccess::Read), 64, 8),
        (ArgKind::Sampler, 72, 8),
        (ArgKind::Pipe(ImageAccess::Write), 80, 8),
    ];
    assert_eq!(found, expected);
    assert_eq!(kernel.args_size, 88);
    let pointer = &kernel.args[1];
    assert_eq!(
        (pointer.name.as_str(), pointer.type_name.as_str()),
        ("p", "int*")
    );
    assert!(pointer.is_const && pointer.is_restrict && !pointer.is_volatile);
}

#[test]
fn a_kernel_has_the_traits_of_all_that_it_calls() {
    let source = r#"
        int place(void) { return get_local_id(0); }
        int barrier_like(void) { return get_global_id(0); }
        kernel void plain(global int *p) { *p = barrier_like(); }
        kernel void grouped(global int *p) { *p = place(); barrier(CLK_LOCAL_MEM_FENCE); }
        kernel void shares(global int *p) { local int a[10]; a[*p] = 1; }
        kernel __attribute__((reqd_work_group_size(8, 2, 1), vec_type_hint(uchar4)))
        void calls(global int *p) { local short b[3]; b[*p] = 1; shares(p); }"#;
    let info = info(source, 64);
    let traits = |name| {
        let kernel = info.kernel(name).unwrap();
        (
            kernel.observes_groups,
            kernel.uses_barriers,
            kernel.local_size,
        )
    };
    assert_eq!(traits("plain"), (false, false, 0));
    assert_eq!(traits("grouped"), (true, true, 0));
    assert_eq!(traits("shares"), (true, false, 40));
    assert_eq!(traits("calls"), (true, false, 46));
    let calls = info.kernel("calls").unwrap();
    assert_eq!(calls.required_group_size, Some([8, 2, 1]));
    assert_eq!(
        calls.attributes,
        "vec_type_hint(uchar4) reqd_work_group_size(8,2,1)"
    );
}

#[test]
fn only_a_kernel_that_may_wait_keeps_its_groups() {
    let keeps_groups = |body: &str| {
        let source = format!(
            "void count(global int *p) {{ atomic_inc(p); }}
            kernel void k(global int *p, global int *q, volatile global int *v, int n) {{ {body} }}"
        );
        info(&source, 64).kernels[0].observes_groups
    };
    for body in [
        "if (atomic_inc(p) == n) *q = 1;",
        "int end = atomic_add(p, 4) + 4; for (int i = 0; i < end; i++) q[i] = *v;",
        "for (int i = 0; i < n; i++) atomic_inc(p + q[i]);",
        "for (int i = 0; i < q[0]; i++) if (q[i] > 0) count(p + q[i]);",
        "for (int i = 0; i < n; i++) if (q[i] > 0) { int at = atomic_inc(p); p[at] = q[i]; }",
        "for (int i = 0; i < n; i++) q[i] = atomic_inc(p);",
        "for (volatile int i = 0; i < n; i++) q[i] = 0;",
    ] {
        assert!(!keeps_groups(body), "{body}");
    }
    for body in [
        "while (*v) {}",
        "do q[n] = atomic_inc(p); while (q[n] < n);",
        "int seen[2] = {0}; while (!seen[1]) seen[atomic_inc(p) == n] = 1;",
        "for (;;) switch (min(*v, 3)) { case 3: return; }",
    ] {
        assert!(keeps_groups(body), "{body}");
    }
}

#[test]
fn all_kernels_share_the_variables_and_the_constants() {
    let source = "typedef struct { char c; short2 v; float f; } Mixed;
        global Mixed mixed = { 7, (short2)(-1, 2), 1.0f };
        constant int table[3] = { 10, 20, 30 };
        constant int apart[2] = { 1, 2 };
        constant int *global into_table = &table[2];
        global float *constant into_mixed = &mixed.f;
        kernel void k(global int *p) { *p = apart[*p]; }";
    let mut module = compile_source(&Context::new(), source, 32, &["-cl-std=CL2.0"]).unwrap();
    let offsets = shared_variables(&mut module).unwrap();
    let mut offsets: Vec<_> = offsets
        .iter()
        .map(|(name, &at)| (name.trim_start_matches(SHARED_PREFIX), at))
        .collect();
    offsets.sort_by_key(|&(_, offset)| offset);
    assert_eq!(
        offsets,
        [
            ("mixed", 0),
            ("into_table", 12),
            ("table", 16),
            ("apart", 28),
            ("into_mixed", 36)
        ]
    );

    let info = describe(&module).unwrap();
    let words: [u32; 10] = [7, 0x0002_ffff, 0x3f80_0000, 24, 10, 20, 30, 1, 2, 8];
    assert_eq!(
        info.globals.bytes,
        words.map(u32::to_le_bytes).as_flattened()
    );
    assert_eq!(info.globals.relocations, [12, 36]);
    assert_eq!(info.global_sizes, [12, 4]);
}

#[test]
fn only_an_enqueued_block_must_not_capture_an_image() {
    let error_with = |call: &str| {
        let source = format!(
            "kernel void k(global float4 *out, image2d_t image) {{
                void (^block)(void) = ^{{ *out = read_imagef(image, (int2)0); }};
                {call};
            }}"
        );
        compile_source(&Context::new(), &source, 64, &["-cl-std=CL2.0"]).err()
    };
    assert_eq!(error_with("block()"), None);
    let location = Location {
        file: "<source>".into(),
        line: 2,
        column: 61,
    };
    let message = "softgen cannot enqueue a block that captures an image";
    assert_eq!(
        error_with("enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), block)"),
        Some(Error::Invalid(vec![Diagnostic::new(
            Some(location),
            message
        )]))
    );
}

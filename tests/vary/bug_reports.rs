//! Faults from public bug reports against real programs, each rewritten in a few lines. Checking
//! mode finds each, or a freedom exposes it. The mended twins pass both.

use crate::common::*;
use crate::{Program, assert_exposed, run_on};
use softgen_abi::record::Record;
use softgen_abi::settings;
use std::ptr::{null, null_mut};

const ITEMS: usize = 64;

struct Report {
    address: &'static str,
    /// The kind of finding.
    kind: &'static str,
    /// The flags of `out` in the faulty twin. Nothing has written that buffer.
    flags: cl_mem_flags,
    /// The body of a kernel with one work-group. `in` holds the ids of its work-items. Loops have
    /// limits, since some of the faults would make them endless.
    body: &'static str,
}

const REPORTS: &[Report] = &[
    // One work-item starts the next vote while the others still read the last.
    Report {
        address: "https://github.com/arrayfire/arrayfire/pull/3535",
        kind: "race",
        flags: CL_MEM_READ_WRITE,
        body: "local int votes[64];
            int left = in[me] % 3, rounds = 0, go_on;
            do {
                votes[me] = left-- > 0;
                BARRIER;
                for (int half_size = 32; half_size > 0; half_size /= 2) {
                    if (me < half_size) votes[me] |= votes[me + half_size];
                    BARRIER;
                }
                go_on = votes[0];
                if (MENDED) BARRIER;
            } while (go_on && ++rounds < 8);
            out[me] = left;",
    },
    // Some work-items empty a stack before the others have tested its height.
    Report {
        address: "https://github.com/opencv/opencv/pull/6266",
        kind: "divergence",
        flags: CL_MEM_READ_WRITE,
        body: "local int height;
            if (me == 0) height = in[40];
            BARRIER;
            for (int round = 0; round < 8 && height != 0; round++) {
                int share = height / 64 + (me < height % 64);
                if (MENDED) BARRIER;
                for (int i = 0; i < share; i++) out[atomic_dec(&height) - 1] = me;
                BARRIER;
            }",
    },
    // The last work-item updates a running total that all of them read.
    Report {
        address: "https://github.com/vetter/shoc/issues/30",
        kind: "race",
        flags: CL_MEM_READ_WRITE,
        body: "local int total;
            total = 0;
            BARRIER;
            for (int digit = 0; digit < 4; digit++) {
                out[me] = total + in[me];
                if (MENDED) BARRIER;
                if (me == 63) total += in[me];
                BARRIER;
            }",
    },
    Report {
        address: "https://github.com/preda/gpuowl/pull/270",
        kind: "missing-fence",
        flags: CL_MEM_READ_WRITE,
        body: "local int row[64];
            row[me] = in[me];
            barrier(MENDED ? CLK_LOCAL_MEM_FENCE : 0);
            out[me] = row[me % 8 * 8 + me / 8];",
    },
    // Each half of the work-group has a barrier of its own, so their numbers agree.
    Report {
        address: "https://github.com/gwoltman/gpuowl/pull/15",
        kind: "divergence",
        flags: CL_MEM_READ_WRITE,
        body: "if (me >= 32) { out[me] = 1; if (!MENDED) BARRIER; }
            BARRIER;
            if (me < 32) { if (!MENDED) BARRIER; out[me] = 2; }",
    },
    // Zero times a NaN is a NaN.
    Report {
        address: "https://github.com/01org/caffe/pull/37",
        kind: "unwritten",
        flags: CL_MEM_READ_WRITE,
        body: "global float *y = (global float *)out;
            float beta = in[0];
            y[me] = MENDED && beta == 0 ? in[me] : in[me] + beta * y[me];",
    },
    // The loop that clears the sums has no first value.
    Report {
        address: "https://github.com/pocl/pocl/issues/925",
        kind: "unwritten",
        flags: CL_MEM_READ_WRITE,
        body: "int sums[4], i;
            if (MENDED) i = 0;
            for (int turns = 0; turns < 4 && i < 4; turns++) sums[i++] = 0;
            for (int j = 0; j < 64; j++) sums[j % 4] += in[j];
            out[me] = sums[me % 4];",
    },
    // The index of an element of a 4K picture with three channels needs 25 bits.
    Report {
        address: "https://github.com/opencv/opencv/pull/3195",
        kind: "mul24-range",
        flags: CL_MEM_READ_WRITE,
        body: "int index = 3840 * 2160 * 3 - in[me];
            out[me] = MENDED ? index * 4 : mul24(index, 4);",
    },
    // The launch is rounded up beyond the last row of a sparse matrix.
    Report {
        address: "https://github.com/silx-kit/pyFAI/issues/1657",
        kind: "out-of-bounds",
        flags: CL_MEM_READ_WRITE,
        body: "if (MENDED && me + 1 >= 64) return;
            int sum = 0;
            for (int j = in[me]; j < in[me + 1]; j++) sum += j;
            out[me] = sum;",
    },
    // An atomic update reads its counter too.
    Report {
        address: "https://github.com/silx-kit/pyFAI/issues/1582",
        kind: "write-only",
        flags: CL_MEM_WRITE_ONLY,
        body: "if (me == 0) out[0] = 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (in[me] % 2) out[atomic_add(out, 1)] = me;",
    },
    // The host swaps two buffers between launches, and one of them is read-only.
    Report {
        address: "https://github.com/ccsb-scripps/AutoDock-GPU/issues/32",
        kind: "read-only",
        flags: CL_MEM_READ_ONLY,
        body: "local int genes[64];
            genes[me] = in[me];
            BARRIER;
            event_t copied = async_work_group_copy(out, genes, 64, 0);
            wait_group_events(1, &copied);",
    },
];

/// Returns a buffer of [`ITEMS`] words that nothing has written.
fn new_buffer(gpu: &Gpu, flags: cl_mem_flags) -> Buffer<'_, i32> {
    let mut buffer = gpu.zeroed(ITEMS);
    // SAFETY: the wrapper gives up its reference, and takes one to a buffer of the same size.
    unsafe {
        ok(clReleaseMemObject(buffer.raw));
        let create = |e| clCreateBuffer(gpu.context, flags, 4 * ITEMS, null_mut(), e);
        buffer.raw = created(create).unwrap();
    }
    buffer
}

fn launch(gpu: &Gpu, name: &str, body: &str, mended: bool, out: &Buffer<i32>) {
    let source = format!(
        "#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
        kernel void {name}(global const int *in, global int *out) {{
            int me = get_local_id(0);
            {body}
        }}"
    );
    let kernel = gpu.kernel(source, &format!("-DMENDED={}", u8::from(mended)));
    let numbers = gpu.buffer(&Vec::from_iter(0..ITEMS as i32));
    kernel.run(&[&numbers, out], &[ITEMS], Some(&[ITEMS]));
}

/// Returns the kernel and the kind of each error that checking mode finds in `body`.
#[track_caller]
fn errors_in(body: impl FnOnce()) -> Option<Vec<(String, String)>> {
    let records = records_of_child(&[(settings::CHECK.name(), "1")], body)?;
    let errors = records.into_iter().filter_map(|record| match record {
        Record::Finding(it) if it.is_fault() => {
            Some((it.kernel.unwrap_or_default(), it.kind.to_string()))
        }
        _ => None,
    });
    Some(errors.collect())
}

#[test]
fn checking_mode_finds_the_faults_in_kernels() {
    let errors = errors_in(|| {
        let gpu = Gpu::new(TGL);
        for (index, Report { flags, body, .. }) in REPORTS.iter().enumerate() {
            let out = new_buffer(&gpu, *flags);
            launch(&gpu, &format!("faulty{index}"), body, false, &out);
            let out = new_buffer(&gpu, CL_MEM_READ_WRITE);
            launch(&gpu, &format!("mended{index}"), body, true, &out);
        }
    });
    let Some(errors) = errors else { return };
    for (index, Report { address, kind, .. }) in REPORTS.iter().enumerate() {
        let expected = (format!("faulty{index}"), kind.to_string());
        assert!(errors.contains(&expected), "{address}: {errors:?}");
    }
    let is_faulty = |(kernel, _): &(String, String)| kernel.starts_with("faulty");
    assert!(errors.iter().all(is_faulty), "{errors:?}");
}

/// From <https://github.com/no-fee-ethereum-mining/nsfminer/pull/6>.
#[test]
fn the_source_of_a_write_goes_out_of_scope() {
    let program: Program = |mended| {
        let gpu = Gpu::new(TGL);
        let header = gpu.zeroed::<i32>(1);
        let mut slot = 7;
        let (blocks, source) = (mended.into(), &raw mut slot);
        // SAFETY: `slot` has four bytes, and outlives the read that waits for this write.
        unsafe {
            let (queue, from) = (gpu.queue, source.cast());
            ok(clEnqueueWriteBuffer(
                queue,
                header.raw,
                blocks,
                0,
                4,
                from,
                0,
                null(),
                null_mut(),
            ));
            // Another variable takes its place on the stack.
            source.write_volatile(8);
        }
        header.read() == [7]
    };
    if let Some(errors) = errors_in(|| assert!(program(true) && program(false))) {
        assert_eq!(errors, [(String::new(), "host-memory-changed".into())]);
    }
    assert_exposed("1:commands", program);
}

/// This is the harmless kin of that fault. LightGBM uploads two inputs, and then skips their launch.
#[test]
fn the_inputs_of_a_skipped_launch_may_change() {
    let errors = errors_in(|| {
        let gpu = Gpu::new(TGL);
        let [indices, gradients] = [(); 2].map(|()| gpu.zeroed::<i32>(1));
        let mut sources = [1, 2];
        let sources = sources.as_mut_ptr();
        // SAFETY: both sources have four bytes, and outlive the blocking write.
        unsafe {
            for (buffer, from) in [(indices.raw, sources), (gradients.raw, sources.add(1))] {
                let from = from.cast();
                ok(clEnqueueWriteBuffer(
                    gpu.queue,
                    buffer,
                    0,
                    0,
                    4,
                    from,
                    0,
                    null(),
                    null_mut(),
                ));
            }
            sources.cast::<[i32; 2]>().write_volatile([3, 4]);
        }
        gradients.write(&[5]);
    });
    assert_eq!(errors.unwrap_or_default(), []);
}

/// From <https://github.com/darktable-org/darktable/pull/1218>.
#[test]
fn one_image_is_both_input_and_output() {
    let errors = errors_in(|| {
        let gpu = Gpu::new(TGL);
        let format = [CL_R, CL_FLOAT];
        let mut pixels = [1f32; 4];
        let (flags, pixels) = (CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
        // SAFETY: a format is two such numbers, and the image has four pixels.
        let create = |e| unsafe {
            clCreateImage2D(gpu.context, flags, format.as_ptr() as _, 4, 1, 0, pixels, e)
        };
        let images = [(); 2].map(|()| created(create).unwrap());
        for (name, output) in [("faulty", images[0]), ("mended", images[1])] {
            let source = format!(
                "kernel void {name}(read_only image2d_t in, write_only image2d_t out) {{
                    int2 at = (int2)(get_global_id(0), 0);
                    write_imagef(out, at, 2 * read_imagef(in, at));
                }}"
            );
            gpu.kernel(source, "")
                .run(&[&images[0], &output], &[4], None);
        }
    });
    if let Some(errors) = errors {
        assert_eq!(errors, [("faulty".into(), "aliased-image".into())]);
    }
}

/// From <https://github.com/clEsperanto/CLIc/issues/204>.
#[test]
fn a_kernel_leaves_some_of_its_output_unwritten() {
    assert_exposed("1:memory", |mended| {
        let gpu = Gpu::new(TGL);
        let out = new_buffer(&gpu, CL_MEM_READ_WRITE);
        let body = "if (MENDED || in[me] != 0) out[me] = in[me];";
        launch(&gpu, "k", body, mended, &out);
        out.read().into_iter().eq(0..ITEMS as i32)
    });
}

/// From <https://github.com/opencv/opencv/issues/9821>.
#[test]
fn the_smaller_eigenvalue_magnifies_the_error_of_a_root() {
    assert_exposed("1:accuracy", |mended| {
        let source = "kernel void k(global float4 *p) {
            float4 m = *p;
            float square = (m.x - m.z) * (m.x - m.z) + m.y * m.y;
            p->w = m.x + m.z - (MENDED ? sqrt(square) : native_sqrt(square));
        }";
        let [.., smaller] = run_on(TGL, source, mended, &[[41f32, 40.0, 11.0, 0.0]], 1)[0];
        (smaller - 2.0).abs() < 1e-4
    });
}

//! Tests seeded random sequences of calls. `SEQUENCES=N` sets how many there are.

use crate::calls::*;
use crate::images::Shape;
use fastrand::Rng;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEQUENCES").map_or(6, |count| count.parse().unwrap())
}

const SIZE: usize = 96 << 10;

/// A buffer, with the bytes that it will hold once its commands have run, and the last one's event.
struct Tracked<'a> {
    buffer: Buffer<'a, u8>,
    model: Vec<u8>,
    last: Event,
}

/// Checks that commands on several queues, ordered only by their events, act as if run one by one.
fn run_graph(gpu: &Gpu, queues: &[cl_command_queue], rng: &mut Rng) {
    let add = gpu.kernel("kernel void add(global uchar *to, global uchar *from) { to[get_global_id(0)] += from[get_global_id(0)]; }", "");
    let track = || {
        let model = vec![0; SIZE];
        Tracked {
            buffer: gpu.buffer(&model),
            model,
            last: marker(gpu.queue, &[]),
        }
    };
    let mut tracked: Vec<_> = (0..4).map(|_| track()).collect();
    let mut gates = Vec::<Event>::new();
    let mut watches = Vec::new();
    for _ in 0..200 {
        rng.shuffle(&mut tracked);
        let [to, from, ..] = &mut tracked[..] else {
            unreachable!()
        };
        let queue = queues[rng.usize(..queues.len())];
        // A small command runs in its enqueue call, and a large one on another thread.
        let size = if rng.bool() {
            rng.usize(1..100)
        } else {
            rng.usize(SIZE * 3 / 4..SIZE)
        };
        let [offset, source] = [(); 2].map(|()| rng.usize(..=SIZE - size));
        let mut after = vec![to.last.0, from.last.0];
        if rng.u8(..8) == 0 {
            gates.push(Event::user(gpu));
            after.extend(gates.last().map(|gate| gate.0));
        }
        match rng.u8(..16) {
            0..4 => {
                let value = rng.u8(..);
                to.last = fill(queue, to.buffer.raw, [offset, size], value, &after).unwrap();
                to.model[offset..][..size].fill(value);
            }
            4..8 => {
                to.last = enqueue!(
                    clEnqueueCopyBuffer(
                        queue,
                        from.buffer.raw,
                        to.buffer.raw,
                        source,
                        offset,
                        size
                    ),
                    &after
                )
                .unwrap();
                from.last = marker(queue, &[to.last.0]);
                to.model[offset..][..size].copy_from_slice(&from.model[source..][..size]);
            }
            8 => drop(
                enqueue!(
                    clEnqueueBarrierWithWaitList(queue),
                    &after[..rng.usize(..2)]
                )
                .unwrap(),
            ),
            9 => watches.push(to.last.watch(CL_COMPLETE)),
            10 => *to = track(),
            11..15 => {
                add.try_set(0, &to.buffer)
                    .and(add.try_set(1, &from.buffer))
                    .unwrap();
                to.last = enqueue!(
                    clEnqueueNDRangeKernel(queue, add.raw, 1, &offset, &size, null()),
                    &after
                )
                .unwrap();
                from.last = marker(queue, &[to.last.0]);
                for index in offset..offset + size {
                    to.model[index] = to.model[index].wrapping_add(from.model[index]);
                }
            }
            _ => {
                rng.shuffle(&mut gates);
                gates.drain(..).for_each(|gate| gate.set(CL_COMPLETE));
                ok(to.last.wait());
                assert!(to.buffer.read() == to.model);
            }
        }
    }
    gates.iter().for_each(|gate| gate.set(CL_COMPLETE));
    queues.iter().for_each(|&queue| ok(call!(clFinish(queue))));
    assert!(
        tracked
            .iter()
            .all(|one| one.last.status() == CL_COMPLETE && one.buffer.read() == one.model)
    );
    assert!(
        watches
            .iter()
            .all(|watch| watch.recv_timeout(TIMEOUT) == Ok(CL_COMPLETE))
    );
}

#[test]
fn threads_that_share_queues_each_get_their_own_results() {
    for seed in seeds() {
        let gpu = Gpu::new(if seed % 2 == 0 { TGL } else { DG1 });
        let flags = [
            0,
            CL_QUEUE_PROFILING_ENABLE,
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        ];
        let queues = flags.map(|flags| queue(&gpu, flags).expose_provenance());
        std::thread::scope(|scope| {
            for thread in 0..3 {
                let gpu = &gpu;
                let mut rng = Rng::with_seed(seed * 3 + thread);
                scope.spawn(move || run_graph(gpu, &queues.map(|queue| queue as _), &mut rng));
            }
        });
        queues
            .iter()
            .for_each(|&queue| ok(call!(clReleaseCommandQueue(queue as _))));
    }
}

/// Makes calls whose handles and numbers are mostly plausible and often wrong.
struct Fuzzer {
    gpu: Gpu,
    rng: Rng,
    /// Handles that are live, released or of the wrong type. None is a wild pointer, because the
    /// loader itself follows every handle.
    handles: Vec<cl_mem>,
    host: Vec<u8>,
}

impl Fuzzer {
    fn number(&mut self) -> usize {
        match self.rng.u8(..24) {
            0 => [usize::MAX, 1 << 63, 1 << 32, usize::MAX / 3][self.rng.usize(..4)],
            1 => 128 * self.rng.usize(..3),
            2..10 => 0,
            _ => self.rng.usize(1..5),
        }
    }

    fn handle(&mut self) -> cl_mem {
        let recent = self
            .handles
            .len()
            .min(if self.rng.bool() { 6 } else { usize::MAX });
        self.handles[self.handles.len() - 1 - self.rng.usize(..recent)]
    }

    fn flags(&mut self) -> u64 {
        (0..self.rng.u8(..3)).fold(0, |flags, _| flags | 1 << self.rng.u8(..10))
            & !CL_MEM_USE_HOST_PTR
            & !CL_MEM_COPY_HOST_PTR
    }

    fn step(&mut self) -> Result<(), cl_int> {
        let queue = self.gpu.queue;
        let a = self.handle();
        let b = self.handle();
        let flags = self.flags();
        let [x, y, z, w] = [(); 4].map(|()| self.number());
        let [origin, other_origin] =
            [(); 2].map(|()| [self.number(), self.number() / 3, self.number() / 4]);
        let size = [(); 3].map(|()| {
            self.number()
                .saturating_sub(2)
                .max(self.rng.usize(..30).min(1))
        });
        let origin = origin.as_ptr();
        let other_origin = other_origin.as_ptr();
        let region = size.as_ptr();
        // No object is larger than this, so no call that succeeds can reach beyond it.
        let host = self.host.as_mut_ptr().cast::<c_void>();
        let kind = CL_MEM_OBJECT_IMAGE2D + self.rng.u32(..7);
        let format = [
            [CL_R, CL_RGBA, CL_BGRA, CL_RGB][self.rng.usize(..4)],
            CL_SNORM_INT8 + self.rng.u32(..15),
        ];
        let shape = Shape::new(
            kind,
            [x, y, z].map(|extent| if extent > 256 { extent } else { extent % 5 + 4 }),
        );
        let mut remember =
            |made: Result<cl_mem, cl_int>| made.map(|handle| self.handles.push(handle));
        match self.rng.u8(..18) {
            0 => remember(create!(clCreateBuffer(
                self.gpu.context,
                flags,
                x.saturating_mul(128),
                null_mut()
            ))),
            1 => remember(sub_buffer(a, flags, x, y)),
            2 => remember(shape.create(&self.gpu, flags, format, null_mut())),
            3 => remember(
                Shape {
                    parent: a,
                    pitches: [w.wrapping_mul(64), 0],
                    ..shape
                }
                .create(&self.gpu, flags, format, null_mut()),
            ),
            4 => checked(call!(clReleaseMemObject(a))),
            5 => enqueue!(clEnqueueReadBuffer(queue, a, CL_TRUE, x, y, host)).map(drop),
            6 => enqueue!(clEnqueueWriteBufferRect(
                queue,
                a,
                CL_TRUE,
                origin,
                [0; 3].as_ptr(),
                region,
                x,
                y,
                0,
                0,
                host
            ))
            .map(drop),
            7 => enqueue!(clEnqueueCopyBuffer(queue, a, b, x, y, z)).map(drop),
            8 => enqueue!(clEnqueueCopyBufferRect(
                queue,
                a,
                b,
                origin,
                other_origin,
                region,
                x,
                y,
                z,
                w
            ))
            .map(drop),
            9 => enqueue!(clEnqueueFillBuffer(queue, a, host, x, y, z)).map(drop),
            10 => enqueue!(clEnqueueReadImage(
                queue, a, CL_TRUE, origin, region, 0, 0, host
            ))
            .map(drop),
            11 => enqueue!(clEnqueueCopyImage(
                queue,
                a,
                b,
                origin,
                other_origin,
                region
            ))
            .map(drop),
            12 => enqueue!(clEnqueueCopyImageToBuffer(queue, a, b, origin, region, x)).map(drop),
            13 => enqueue!(clEnqueueCopyBufferToImage(queue, a, b, x, origin, region)).map(drop),
            14 => enqueue!(clEnqueueFillImage(queue, a, host, origin, region)).map(drop),
            15 => map(&self.gpu, a, x as u64, y, z)
                .and_then(|address| unmap(&self.gpu, a, address.wrapping_add(w / 4))),
            16 => try_info::<u8>(clGetMemObjectInfo, a, CL_MEM_TYPE + self.rng.u32(..12)).map(drop),
            _ => try_info::<u8>(clGetImageInfo, a, CL_IMAGE_FORMAT + self.rng.u32(..12)).map(drop),
        }
    }
}

#[test]
fn wrong_calls_get_an_error_code_and_break_nothing() {
    // This runs in a process of its own, because another test could be given a released handle
    // again.
    in_child(&[], || {
        for seed in seeds() {
            let gpu = Gpu::new([BDW, SKL_NEO, DG1][seed as usize % 3]);
            let handles = vec![null_mut(), gpu.context, gpu.queue, gpu.device];
            let mut fuzzer = Fuzzer {
                gpu,
                rng: Rng::with_seed(seed),
                handles,
                host: vec![0; 1 << 20],
            };
            let results: Vec<_> = (0..8000).map(|_| fuzzer.step()).collect();
            // A panic inside the driver turns into this code.
            assert!(!results.contains(&Err(CL_OUT_OF_RESOURCES)), "seed {seed}");
            assert!(
                results.iter().filter(|result| result.is_ok()).count() > 400,
                "seed {seed}"
            );
            fuzzer.gpu.finish();
            assert_eq!(fuzzer.gpu.buffer(&[seed]).read(), [seed]);
            fuzzer
                .handles
                .iter()
                .for_each(|&handle| _ = call!(clReleaseMemObject(handle)));
        }
    });
}

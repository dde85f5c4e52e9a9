//! Checking mode finds the faults between commands, and is silent on each correct twin.

use crate::common::*;
use softgen_abi::record::{Finding, FindingKind, Record};
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};

/// The kind of finding, and the steps of a [`Host`]. `«faulty|correct»` gives the two twins.
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    // Each way to order two commands.
    ("command-race", "a write; «b|a» load"),
    ("command-race", "a store as e; b read «|after e»"),
    ("command-race", "a store as e; b marker «|after e»; b store"),
    ("command-race", "a store; a «flush|finish»; b read"),
    ("command-race", "a store as e; a fill from 128 as f; wait «e|f»; b load from 128"),
    ("command-race", "a store as e; «|poll e»; b load"),
    ("command-race", "a store as e; «|profile e»; b load"),
    ("command-race", "a store as e; «|callback e»; b load"),
    ("command-race", "a store as e; «|thread e»; b load"),
    ("command-race", "a store; a read from 128 «|blocking»; b load"),
    ("command-race", "user u; b load after u; a store; «set u; a finish|a finish; set u»"),
    ("command-race", "user u; b marker after u; b load; a store as e; «set u; wait e|wait e; set u»"),
    ("command-race", "o store; o «marker|barrier»; o load"),
    ("command-race", "o store; o marker as m; o load «|after m»"),
    ("command-race", "o store as e; o fill from 128 as f; o barrier after «f|e»; o load"),
    ("command-race", "o store as e; o fill from 128 as f; wait «f|e»; o read"),
    ("command-race", "o store as e; o many; o load «|after e»"),
    ("command-race", "a store; a «flush|finish»; fresh load"),
    // Only the bytes that are used count, and only if one command writes them.
    ("command-race", "a store; b store from «31|32»"),
    ("command-race", "a load; b «store|load»"),
    ("command-race", "a even; b «store|odd»"),
    ("command-race", "a count; b «load|count»"),
    ("command-race", "a store from «64|32»; b sub-buffer"),
    ("command-race", "a column from 0; b column from «1|2»"),
    ("command-race", "a paint from 0; b look from «31|32»"),
    ("command-race", "a look; b fill-image from «31|32»"),
    ("command-race", "a svm-store; b svm-fill from «31|32»"),
    ("command-race", "a svm-store as e; b svm-map «|after e»"),
    ("command-race", "a map-write blocking; a unmap as e; b load «|after e»"),
    ("command-race", "a store as e; b map-read «|after e»; b unmap"),
    ("command-race", "a read as e; b svm-send «|after e»"),
    // The host's memory.
    ("host-memory-changed", "a write «|blocking»; change"),
    ("host-memory-changed", "a write as e; «change; wait e|wait e; change»"),
    ("host-memory-changed", "a write; «change|»; a read"),
    ("host-memory-changed", "a fill; a read; a write; «change|»; a fill from 128; a read from 128"),
    ("host-memory-changed", "user u; a write «|after u»; change; set u"),
    ("host-memory-changed", "a write; «a load|»; change; a write"),
    ("host-memory-changed", "a write; change; a write from «1|0» blocking"),
    ("host-memory-changed", "a svm-send; «|a finish»; change"),
    ("host-memory-gone", "«free|»; a borrow"),
    ("host-memory-gone", "user u; a borrow after u; «free|»; set u"),
    ("host-memory-gone", "user u; a read after u; «free|»; set u"),
    ("overlapping-maps", "a map-write blocking; a map-read from «31|32» blocking"),
    ("overlapping-maps", "a map-«write|read» from 64 blocking; a map-sub-buffer blocking"),
    ("overlapping-maps", "a map-write blocking; «|a unmap»; a map-read blocking"),
    ("undeclared-memory", "«|declare»; a follow"),
    ("undeclared-memory", "«|declare»; a follow-member"),
];

const SOURCE: &str = "#define I (get_global_id(0))
kernel void load(global const int *p, global int *unused) { if (p[I] == -1) *unused = 1; }
kernel void store(global int *p) { p[I] = I; }
kernel void even(global int *p) { p[2 * I] = I; }
kernel void odd(global int *p) { p[2 * I + 1] = I; }
kernel void count(global int *p) { atomic_inc(p); }
kernel void paint(write_only image2d_t p) { write_imageui(p, (int2)(I, 0), 1); }
kernel void look(read_only image2d_t p, global int *unused) {
    if (read_imageui(p, (int2)(I, 0)).x == 7) *unused = 1; }
kernel void follow(global ulong *p) { ((global int *)*p)[I] = 1; }
#ifdef MEMBER
typedef struct { global int *p; } View;
kernel void follow_member(View view) { view.p[I] = 1; }
#endif";

/// The number of elements that a step uses.
const COUNT: usize = 32;
const SIZE: usize = 4096;
/// The size of the host's memory. What is mapped after it has been freed does not fill its place.
const HOST_SIZE: usize = 1 << 30;

/// Takes steps such as `b load from 8 after e as f`: a queue, a command, its first element, an event
/// to wait for, and a name for its own event. Queues `a` and `b` are in order, and `o` is not.
struct Host<'a> {
    gpu: &'a Gpu,
    program: &'a Program<'a>,
    queues: HashMap<&'a str, cl_command_queue>,
    events: HashMap<&'a str, cl_event>,
    buffer: cl_mem,
    /// This starts at element 64 of the buffer.
    sub_buffer: cl_mem,
    image: cl_mem,
    svm: *mut i32,
    /// The source of writes and the destination of reads.
    memory: *mut i32,
    mapping: *mut c_void,
    declares: bool,
}

impl<'a> Host<'a> {
    fn new(gpu: &'a Gpu, program: &'a Program) -> Self {
        let mut zeros = [0_u8; SIZE];
        let zeros = zeros.as_mut_ptr().cast();
        let (context, copy) = (gpu.context, CL_MEM_COPY_HOST_PTR);
        let region = [256_usize, 256];
        let format = cl_image_format {
            image_channel_order: CL_R,
            image_channel_data_type: CL_UNSIGNED_INT8,
        };
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let anonymous = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: every pointer has as many bytes as its call reads.
        unsafe {
            let buffer = created(|e| clCreateBuffer(context, copy, SIZE, zeros, e)).unwrap();
            let kind = CL_BUFFER_CREATE_TYPE_REGION;
            let sub_buffer =
                created(|e| clCreateSubBuffer(buffer, 0, kind, region.as_ptr().cast(), e));
            let image = created(|e| {
                clCreateImage2D(context, copy, &format as *const _ as _, 64, 1, 0, zeros, e)
            });
            Self {
                gpu,
                program,
                queues: HashMap::new(),
                events: HashMap::new(),
                buffer,
                sub_buffer: sub_buffer.unwrap(),
                image: image.unwrap(),
                svm: clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE, 0).cast(),
                memory: libc::mmap(null_mut(), HOST_SIZE, access, anonymous, -1, 0).cast(),
                mapping: null_mut(),
                declares: false,
            }
        }
    }

    fn queue(&mut self, name: &'a str) -> cl_command_queue {
        let Gpu {
            context, device, ..
        } = *self.gpu;
        let flags = CL_QUEUE_PROFILING_ENABLE | u64::from(name == "o");
        // SAFETY: the handles are valid.
        let create = || created(|e| unsafe { clCreateCommandQueue(context, device, flags, e) });
        *self.queues.entry(name).or_insert_with(|| create().unwrap())
    }

    /// # Safety
    /// The steps must be those of a case.
    unsafe fn run(mut self, steps: &'a str) {
        extern "C" fn notify(_: cl_event, _: cl_int, sender: *mut c_void) {
            // SAFETY: the step gives up a boxed sender for this one call.
            unsafe { Box::<Sender<()>>::from_raw(sender.cast()) }
                .send(())
                .unwrap();
        }
        // SAFETY: the caller vouches for the steps, whose only faults are those under test.
        unsafe {
            let flags = CL_MEM_USE_HOST_PTR;
            let borrower =
                created(|e| clCreateBuffer(self.gpu.context, flags, SIZE, self.memory.cast(), e));
            for step in steps.split(';') {
                let event = |name| self.events[name];
                match step.split_whitespace().collect::<Vec<_>>()[..] {
                    [] => {}
                    ["change"] => *self.memory.add(COUNT - 1) += 1,
                    ["free"] => ok(libc::munmap(self.memory.cast(), HOST_SIZE)),
                    // Nothing depends on how long this takes, but it mostly lets other commands run.
                    ["sleep"] => std::thread::sleep(std::time::Duration::from_millis(50)),
                    ["declare"] => self.declares = true,
                    ["user", name] => {
                        let user = created(|e| clCreateUserEvent(self.gpu.context, e));
                        self.events.insert(name, user.unwrap());
                    }
                    ["set", name] => ok(clSetUserEventStatus(event(name), CL_COMPLETE)),
                    ["wait", name] => ok(clWaitForEvents(1, &event(name))),
                    ["thread", name] => {
                        let event = event(name).expose_provenance();
                        let wait = move || ok(clWaitForEvents(1, &(event as cl_event)));
                        std::thread::spawn(wait).join().unwrap();
                    }
                    ["poll", name] => {
                        let status = CL_EVENT_COMMAND_EXECUTION_STATUS;
                        while info::<cl_int>(clGetEventInfo, event(name), status) != CL_COMPLETE {}
                    }
                    ["profile", name] => {
                        let end = CL_PROFILING_COMMAND_END;
                        while try_info::<u64>(clGetEventProfilingInfo, event(name), end).is_err() {}
                    }
                    ["callback", name] => {
                        let (sender, receiver) = channel::<()>();
                        let sender = Box::into_raw(Box::new(sender)).cast();
                        ok(clSetEventCallback(
                            event(name),
                            CL_COMPLETE,
                            Some(notify),
                            sender,
                        ));
                        receiver.recv().unwrap();
                    }
                    [queue, "flush"] => ok(clFlush(self.queue(queue))),
                    [queue, "finish"] => ok(clFinish(self.queue(queue))),
                    [queue, "many"] => {
                        let queue = self.queue(queue);
                        for _ in 0..1100 {
                            self.enqueue(queue, "fill", &["from", "128"], null_mut());
                            let last = self.events["last"];
                            ok(clWaitForEvents(1, &last));
                        }
                    }
                    [queue, command, ref words @ ..] => {
                        let queue = self.queue(queue);
                        self.enqueue(queue, command, words, borrower.unwrap());
                    }
                    _ => panic!("there is no step {step}"),
                }
            }
            // A command whose memory is gone fails, and so does this call.
            self.queues.values().for_each(|&queue| _ = clFinish(queue));
        }
    }

    /// # Safety
    /// As for [`Self::run`].
    unsafe fn enqueue(
        &mut self,
        queue: cl_command_queue,
        command: &str,
        words: &[&'a str],
        borrower: cl_mem,
    ) {
        let after = |word| words.iter().skip_while(|&&own| own != word).nth(1).copied();
        let first: usize = after("from").map_or(0, |number| number.parse().unwrap());
        let wait = after("after").map(|name| self.events[name]);
        let (n, list) = wait
            .as_ref()
            .map_or((0, null()), |event| (1, event as *const _));
        let blocking = words.contains(&"blocking").into();
        let (offset, size) = (4 * first, 4 * COUNT);
        let Self { buffer, image, .. } = *self;
        let (memory, svm) = (
            self.memory.cast::<c_void>(),
            self.svm.wrapping_add(first).cast::<c_void>(),
        );
        let pattern = [9_u32; 4];
        let pattern = pattern.as_ptr().cast();
        let mut own = null_mut();
        let event = &raw mut own;
        // SAFETY: the caller vouches for the step, and every object holds the bytes that it uses.
        unsafe {
            let launch = |name: &str, set: &dyn Fn(&Kernel)| {
                let kernel = self.program.kernel(name);
                set(&kernel);
                if matches!(name, "load" | "look") {
                    kernel.try_set(1, &buffer).unwrap();
                }
                if self.declares {
                    let pointers = (&raw const svm).cast();
                    ok(clSetKernelExecInfo(
                        kernel.raw,
                        CL_KERNEL_EXEC_INFO_SVM_PTRS,
                        8,
                        pointers,
                    ));
                }
                clEnqueueNDRangeKernel(queue, kernel.raw, 1, &first, &COUNT, null(), n, list, event)
            };
            let launch_on = |name, arg: &dyn Arg| launch(name, &|it| it.try_set(0, arg).unwrap());
            let mut mapping = self.mapping;
            let mut map = |object, flags| {
                let map = |e| {
                    clEnqueueMapBuffer(
                        queue, object, blocking, flags, offset, size, n, list, event, e,
                    )
                };
                mapping = created(map).unwrap();
                CL_SUCCESS
            };
            ok(match command {
                "marker" => clEnqueueMarkerWithWaitList(queue, n, list, event),
                "barrier" => clEnqueueBarrierWithWaitList(queue, n, list, event),
                "write" => clEnqueueWriteBuffer(
                    queue, buffer, blocking, offset, size, memory, n, list, event,
                ),
                "read" => clEnqueueReadBuffer(
                    queue, buffer, blocking, offset, size, memory, n, list, event,
                ),
                "fill" => {
                    clEnqueueFillBuffer(queue, buffer, pattern, 4, offset, size, n, list, event)
                }
                "column" => {
                    let (origin, zero, extent) = ([offset, 0, 0], [0; 3], [8, 4, 1]);
                    let (origin, zero, extent) = (origin.as_ptr(), zero.as_ptr(), extent.as_ptr());
                    clEnqueueWriteBufferRect(
                        queue, buffer, 0, origin, zero, extent, 64, 0, 0, 0, memory, n, list, event,
                    )
                }
                "fill-image" => {
                    let (origin, extent) = ([first, 0, 0], [COUNT, 1, 1]);
                    clEnqueueFillImage(
                        queue,
                        image,
                        pattern,
                        origin.as_ptr(),
                        extent.as_ptr(),
                        n,
                        list,
                        event,
                    )
                }
                "map-read" => map(buffer, CL_MAP_READ),
                "map-write" => map(buffer, CL_MAP_WRITE),
                "map-sub-buffer" => map(self.sub_buffer, CL_MAP_READ),
                "unmap" => clEnqueueUnmapMemObject(queue, buffer, self.mapping, n, list, event),
                "svm-fill" => clEnqueueSVMMemFill(queue, svm, pattern, 4, size, n, list, event),
                "svm-send" => {
                    clEnqueueSVMMemcpy(queue, blocking, svm, memory, size, n, list, event)
                }
                "svm-map" => {
                    clEnqueueSVMMap(queue, blocking, CL_MAP_READ, svm, size, n, list, event)
                }
                "svm-store" => launch("store", &|it| ok(clSetKernelArgSVMPointer(it.raw, 0, svm))),
                "sub-buffer" => launch_on("store", &self.sub_buffer),
                "borrow" => launch_on("store", &borrower),
                "paint" | "look" => launch_on(command, &image),
                "follow" => launch_on(command, &self.gpu.buffer(&[svm.addr()])),
                "follow-member" => launch_on("follow_member", &svm.addr()),
                _ => launch_on(command, &buffer),
            });
            self.mapping = mapping;
        }
        self.events.insert(after("as").unwrap_or("last"), own);
    }
}

fn twin(steps: &str, is_faulty: bool) -> String {
    let choose = |(index, part): (usize, &str)| match (index % 2, part.split_once('|')) {
        (1, Some((faulty, correct))) => if is_faulty { faulty } else { correct }.to_owned(),
        _ => part.to_owned(),
    };
    steps.split(['«', '»']).enumerate().map(choose).collect()
}

/// Takes each line of `steps` in a context of its own, and returns the faults that were found.
fn faults(device: &str, steps: &str) -> Option<Vec<Finding>> {
    let variables = [("SOFTGEN_CHECK", "1"), ("STEPS", steps), ("ON", device)];
    let records = records_of_child(&variables, || {
        for steps in steps.lines() {
            let gpu = Gpu::new(device);
            let member = if steps.contains("member") {
                "-DMEMBER"
            } else {
                ""
            };
            let program = gpu.build(SOURCE, &format!("-cl-std=CL2.0 {member}"));
            // SAFETY: the steps come from this file.
            unsafe { Host::new(&gpu, &program).run(steps) };
        }
    })?;
    let fault = |record| match record {
        // NEO takes a pointer in a struct argument only from SPIR-V.
        Record::Finding(finding) if finding.kind == FindingKind::Refused => None,
        Record::Finding(finding) if finding.is_fault() => Some(finding),
        _ => None,
    };
    Some(records.into_iter().filter_map(fault).collect())
}

fn describe(findings: &[Finding]) -> String {
    findings.iter().map(|it| format!("{it}\n")).collect()
}

#[test]
fn each_fault_is_found() {
    for (kind, steps) in CASES {
        if let Some(found) = faults(SKL_NEO, &twin(steps, true)) {
            let kinds: Vec<_> = found.iter().map(|found| found.kind.to_string()).collect();
            assert_eq!(kinds, [*kind], "{steps}:\n{}", describe(&found));
        }
    }
}

#[test]
fn each_correct_twin_is_silent() {
    let steps: Vec<_> = CASES.iter().map(|(_, steps)| twin(steps, false)).collect();
    for device in [SKL_NEO, DG1] {
        if let Some(found) = faults(device, &steps.join("\n")) {
            assert_eq!(describe(&found), "", "on {device}");
        }
    }
}

#[test]
fn a_race_reads_the_same_whichever_command_runs_first() {
    for steps in [
        "a write; b load from 8",
        "user u; a write after u; b load from 8; sleep; set u",
    ] {
        let Some(found) = faults(SKL_NEO, steps) else {
            continue;
        };
        let race = &found[0];
        assert_eq!(
            race.message,
            "kernel `load` reads bytes of argument `p` that clEnqueueWriteBuffer writes, and nothing \
             orders the two commands on queues 3 and 2; both use byte 32 of the allocation"
        );
        assert_eq!(race.location.as_ref().unwrap().line, 2);
        assert_eq!(race.launch.as_ref().unwrap().global_offset, [8]);
        let other = race.other.as_ref().unwrap();
        assert_eq!(other.command, "clEnqueueWriteBuffer on queue 2");
        assert!(
            other.host_stack[0]
                .function
                .as_ref()
                .unwrap()
                .contains("enqueue")
        );
    }
}

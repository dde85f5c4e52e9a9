//! Tests the pipe functions.

use crate::common::*;

const SOURCE: &str = "
typedef struct { int id; char tail[5]; } Packet;

kernel void put(write_only pipe Packet out, int base, global int *status) {
    int i = get_global_id(0);
    Packet packet = {base + i, {1, 2, 3, 4, 5}};
    status[i] = write_pipe(out, &packet);
}

kernel void take(read_only pipe Packet in, global int *ids) {
    reserve_id_t id = work_group_reserve_read_pipe(in, get_local_size(0));
    Packet packet = {-1, {1, 2, 3, 4, 5}};
    if (is_valid_reserve_id(id)) {
        read_pipe(in, id, get_local_id(0), &packet);
        work_group_commit_read_pipe(in, id);
    }
    ids[get_global_id(0)] = packet.tail[4] == 5 ? packet.id : -2;
}

kernel void count(read_only pipe Packet in, global int *out) {
    out[0] = get_pipe_num_packets(in);
    out[1] = get_pipe_max_packets(in);
    out[2] = is_valid_reserve_id(CLK_NULL_RESERVE_ID);
}";

#[test]
fn packets_pass_once_and_in_order_of_launches_round_the_ring() {
    let gpu = Gpu::new(SKL);
    // SAFETY: the context is valid, and there are no properties.
    let pipe =
        created(|e| unsafe { clCreatePipe(gpu.context, 0, 12, 100, std::ptr::null(), e) }).unwrap();
    let program = gpu.build(SOURCE, "-cl-std=CL2.0");
    let [put, take, count] = ["put", "take", "count"].map(|name| program.kernel(name));
    let accepted = |base: i32, items| {
        let status = gpu.zeroed::<i32>(items);
        put.run(&[&pipe, &base, &status], &[items], Some(&[10]));
        let written = (base..)
            .zip(status.read())
            .filter(|&(_, status)| status == 0);
        written.map(|(id, _)| id).collect::<Vec<_>>()
    };
    let taken = |items| {
        let ids = gpu.zeroed::<i32>(items);
        take.run(&[&pipe, &ids], &[items], Some(&[20]));
        let mut ids = ids.read();
        ids.sort_unstable();
        ids
    };

    assert_eq!(accepted(0, 60), Vec::from_iter(0..60));
    let first = taken(40);
    let second = accepted(1000, 120);
    assert_eq!(second.len(), 80);
    let numbers = gpu.zeroed::<i32>(3);
    count.run(&[&pipe, &numbers], &[1], None);
    assert_eq!(numbers.read(), [100, 100, 0]);

    let rest = (0..60).filter(|id| !first.contains(id));
    assert_eq!(taken(20), Vec::from_iter(rest));
    assert_eq!(taken(100), [vec![-1; 20], second].concat());
    // SAFETY: this is the test's own reference.
    ok(unsafe { clReleaseMemObject(pipe) });
}

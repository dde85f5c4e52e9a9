//! The race detector follows barriers, fences, atomics and asynchronous copies.

use crate::checking::{CHECK, findings, twin};
use crate::checking_pointers::of_kernel;
use crate::common::*;
use serde_json::Value;

/// `data` and `sync` start as zeros. `g` and `l` are the global and the local id.
const HEAD: &str = "(global int *data, global int *sync, global int *output) { \
    local int tile[128], n; int g = get_global_id(0), l = get_local_id(0), v = 0; \
    global atomic_int *flag = (global atomic_int *)sync; bool is_first = get_group_id(0) == 0;";
const MACROS: &str = "#define LOCAL CLK_LOCAL_MEM_FENCE\n#define GLOBAL CLK_GLOBAL_MEM_FENCE\n\
    #define ORDER(order, scope) memory_order_##order, memory_scope_##scope\n";

/// The kind of finding, a part of its message, and the body of a kernel for four groups of 64.
/// `«faulty|correct»` gives the two twins.
const CASES: &[(&str, &str, &str)] = &[
    // Fences.
    (
        "missing-fence",
        "lacks CLK_LOCAL_MEM_FENCE",
        "tile[l] = l; barrier(«GLOBAL|LOCAL»); v = tile[63 - l];",
    ),
    (
        "missing-fence",
        "lacks CLK_GLOBAL_MEM_FENCE",
        "data[g] = l; «|mem_fence(GLOBAL);» barrier(LOCAL); v = data[g ^ 63];",
    ),
    (
        "missing-fence",
        "lacks CLK_LOCAL_MEM_FENCE",
        "tile[l] = l; barrier(0); v = l; barrier(«0|LOCAL»); v += tile[63 - l];",
    ),
    (
        "missing-fence",
        "lacks CLK_GLOBAL_MEM_FENCE",
        "data[g] = l; sub_group_barrier(«LOCAL|GLOBAL»); v = data[g ^ 1];",
    ),
    // Plain accesses among atomics.
    (
        "race",
        "with the 4-byte write",
        "if (l == 0) n = 0; «|barrier(LOCAL);» v = atomic_inc(&n);",
    ),
    (
        "race",
        "with the 4-byte write",
        "int i = get_group_id(0); if (l == 0) data[i] = 0; «|barrier(GLOBAL);» atomic_inc(data + i);",
    ),
    (
        "race",
        "with the 4-byte atomic access",
        "if (l == 0) n = 0; barrier(LOCAL); atomic_inc(&n); «|barrier(LOCAL);» v = *(volatile local int *)&n;",
    ),
    (
        "race",
        "with the 4-byte atomic access",
        "atomic_add(data, l); if (g == 255) v = data[«0|1»];",
    ),
    (
        "race",
        "variable `n`",
        "if (l == 0) n = 0; «|barrier(LOCAL);» int old;
         do old = n; while (atomic_cmpxchg(&n, old, as_int(as_float(old) + 1)) != old);",
    ),
    (
        "race",
        "argument `data`",
        "for (int i = 0; i < 2; i++) { atomic_inc(data + i); v += data[i «|+ 2»]; }",
    ),
    // Only a value that is used can race.
    (
        "race",
        "variable `n`",
        "if (l == 0) n = 5; barrier(LOCAL); int saved = n; if (l == 0) n = 1; barrier(LOCAL);
         if (n) v = l «> 1|» ? data[l] : saved;",
    ),
    // Locks.
    (
        "race",
        "do not release and acquire",
        "if (!atomic_exchange_explicit(flag, 1, ORDER(acquire, device))) {
           ++*data; atomic_store_explicit(flag, 0, ORDER(«relaxed|release», device)); }",
    ),
    (
        "race",
        "do not release and acquire",
        "if (!atomic_exchange_explicit(flag, 1, ORDER(relaxed, device))) {
           «|atomic_work_item_fence(GLOBAL, ORDER(acquire, device));»
           ++*data; atomic_store(flag, 0); }",
    ),
    (
        "race",
        "of another work-group",
        "if (l == 0 && !atomic_exchange_explicit(flag, 1, ORDER(acquire, device))) {
           ++*data; atomic_store_explicit(flag, 0, ORDER(release, «work_group|device»)); }",
    ),
    (
        "race",
        "argument `data`",
        "global int *lock = sync + «l / 32|0»;
         for (bool done = false; !done;)
           if (!atomic_cmpxchg(lock, 0, 1)) { ++*data; atomic_xchg(lock, 0); done = true; }",
    ),
    (
        "race",
        "variable `tile`",
        "if (l == 0) n = tile[0] = 0; barrier(LOCAL);
         for (bool done = false; !done;)
           if (!atomic_xchg(&n, 1)) { «|++tile[0];» atomic_xchg(&n, 0); «++tile[0];|» done = true; }",
    ),
    (
        "race",
        "argument `sync`",
        "if (l == 0 && !atomic_cmpxchg(sync, 0, 1)) {
           ++*data; «|mem_fence(GLOBAL);» *(volatile global int *)sync = 0; }",
    ),
    // The last work-group to finish reads what all have written.
    (
        "race",
        "do not release and acquire",
        "if (l == 0) { data[g] = g; «|mem_fence(GLOBAL);» n = atomic_inc(sync); } barrier(LOCAL);
         if (n == 3) { v = data[l % 4 * 64]; if (l == 0) *sync = 0; }",
    ),
    (
        "race",
        "of another work-group",
        "data[g] = g; «|barrier(GLOBAL);» if (l == 0) n = atomic_fetch_add(flag, 1); barrier(LOCAL);
         if (n == 3) v = data[l * 3];",
    ),
    (
        "race",
        "of another work-group",
        "data[g] = g; barrier(GLOBAL); if (l == 0) n = atomic_inc(sync + «get_group_id(0)|0»);
         barrier(LOCAL); if (get_group_id(0) == 3) v = data[l];",
    ),
    // Each work-group waits for the one before it, and so for all before it.
    (
        "race",
        "argument `data`",
        "volatile global int *done = sync + get_group_id(0);
         if (l == 0) { if (!is_first) { while (!done[-1]) {} v = data[0]; }
           «|data[g] = 1;» mem_fence(GLOBAL); *done = 1; «data[g] = 1;|» }",
    ),
    // Asynchronous copies.
    (
        "async-copy",
        "never waited for",
        "event_t e = async_work_group_copy(tile, data, 64, 0); «|wait_group_events(1, &e);»",
    ),
    (
        "async-copy",
        "no wait_group_events",
        "event_t e[] = {async_work_group_copy(tile, data, 64, 0), async_work_group_copy(tile + 64, data, 64, 0)};
         wait_group_events(1, e); v = tile[l + «64|0»]; wait_group_events(1, e + 1);",
    ),
    (
        "async-copy",
        "no wait_group_events",
        "event_t e = async_work_group_copy(tile, data + g - l, 64, 0); barrier(LOCAL | GLOBAL);
         «data[g] = 1;|» wait_group_events(1, &e); data[g] = 2;",
    ),
    (
        "async-copy",
        "read by an asynchronous copy",
        "tile[l] = l; «|barrier(LOCAL);» event_t e = async_work_group_strided_copy(data + g - l, tile, 32, 2, 0);
         wait_group_events(1, &e);",
    ),
    (
        "divergence",
        "only 1 of the work-group's 64 work-items reach the asynchronous copy",
        "event_t e = 0; if (is_first «&& l == 0|») e = async_work_group_copy(tile, data, 64, 0);
         wait_group_events(1, &e);",
    ),
    (
        "divergence",
        "different arguments",
        "event_t e = async_work_group_copy(tile, data + «l|1», 64, 0); wait_group_events(1, &e);",
    ),
    // What looks like an earlier pattern must not be taken for it.
    (
        "race",
        "variable `n`",
        "for (int i = 0; i < 9; i++) { n = i «+ (i == 7 && g == 200)|»; barrier(LOCAL); }",
    ),
    (
        "race",
        "variable `tile`",
        "for (int i = 0; i < 300; i++) {
           tile[l + data[l] «+ (i == 299 && g == 200)|»] = l; barrier(LOCAL); v += tile[63 - l]; barrier(LOCAL); }",
    ),
    // The log fills up between the two accesses.
    (
        "race",
        "variable `tile`",
        "tile[l] = tile[l + 64] = 0; barrier(LOCAL); if (l == 63) tile[«0|63»] = 1;
         for (int i = 0; is_first && i < 15000; i++) v += tile[64 + (i * l & 63)];
         if (l == 0) v += tile[0];",
    ),
];

/// These are correct, although each looks like a fault from some point of view.
const HARMLESS: &[&str] = &[
    // A value that has been read needs no fence before it is overwritten.
    "tile[l] = data[g]; barrier(LOCAL); data[g ^ 63] = tile[l];",
    "if (l > data[l % 4]) atomic_max(&data[l % 4], l);",
    "volatile global int *best = data; atomic_max(best, g); v = *best;",
    "if (l < 4) tile[l] = 0; barrier(LOCAL); union { int bits; float value; } old, sum;
     do { old.bits = tile[l % 4]; sum.value = old.value + 1; }
     while (atomic_cmpxchg(&tile[l % 4], old.bits, sum.bits) != old.bits);",
    "int unused = n; if (l == 0) n = 1;",
    "int2 pair = *(global int2 *)data; v = pair.y; if (g == 0) data[0] = pair.y + 1;",
    "if (data[g] == 1) atomic_cmpxchg(&data[g ^ 1], 0, 2); else atomic_or(&data[255 - g], 4);",
    // This is the reduction of SYCL's headers, whose last work-group also reads its own result.
    "if (l == 0) { data[g] = g; n = atomic_fetch_add_explicit(flag, 1, ORDER(acq_rel, device)); }
     barrier(LOCAL); if (n == 3) v = data[l % 4 * 64];",
    // The work-items count themselves in local memory, and the last one counts the group.
    "if (l == 0) n = 0; barrier(LOCAL); data[g] = 1; mem_fence(GLOBAL);
     if (atomic_inc(&n) == 63 && atomic_inc(sync) == 3) for (int i = 0; i < 256; i++) v += data[i];",
    "event_t e = async_work_group_copy(tile, data, 64, 0);
     async_work_group_copy(tile + 64, data, 64, e); wait_group_events(1, &e); v = tile[127 - l];",
    "event_t e = async_work_group_copy(tile, data, 64, 0);
     for (int i = 0; i < 4; i++) {
       wait_group_events(1, &e); e = async_work_group_copy(tile + ~i % 2 * -64, data, 64, 0);
       v += tile[i % 2 * 64 + 63 - l]; }
     wait_group_events(1, &e);",
];

#[test]
fn each_lack_of_order_is_found_and_its_twin_is_silent() {
    let mut kernels = Vec::new();
    for (number, (.., body)) in CASES.iter().enumerate() {
        kernels.push((format!("faulty{number}"), twin(body, 0)));
        kernels.push((format!("correct{number}"), twin(body, 1)));
    }
    let harmless = HARMLESS.iter().enumerate();
    kernels.extend(harmless.map(|(number, &body)| (format!("harmless{number}"), body.into())));
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        for (name, body) in &kernels {
            let source = format!("{MACROS}kernel void {name}{HEAD} {body} output[g] = v; }}");
            let [data, sync, output] = [(); 3].map(|()| gpu.buffer(&[0; 256]));
            let kernel = gpu.kernel(source, "-cl-std=CL2.0");
            kernel.run(&[&data, &sync, &output], &[256], Some(&[64]));
        }
    });
    let Some((found, _)) = found else { return };
    let mut wrong = Vec::new();
    for (number, (kind, words, body)) in CASES.iter().enumerate() {
        let own = of_kernel(&found, &format!("faulty{number}"));
        let is_right = |finding: &&Value| {
            finding["kind"] == *kind && finding["message"].as_str().unwrap().contains(words)
        };
        if !own.iter().any(is_right) {
            let messages: Vec<_> = own.iter().map(|finding| &finding["message"]).collect();
            wrong.push(format!("missed in {body}: {messages:?}"));
        }
    }
    for (name, body) in kernels
        .iter()
        .filter(|(name, _)| !name.starts_with("faulty"))
    {
        let own = of_kernel(&found, name).into_iter();
        wrong.extend(own.map(|finding| format!("false alarm in {body}: {}", finding["message"])));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn a_race_names_the_line_of_the_other_work_items_access() {
    let found = findings(CHECK, || {
        let gpu = Gpu::new(SKL_NEO);
        let source = "kernel void k(global int *p) { int l = get_local_id(0), v = 0;
            if (l == 5) p[1] = p[0];
            if (l == 6) v = p[0];
            if (l == 6) p[0] = v + 1; }";
        gpu.kernel(source, "")
            .run(&[&gpu.buffer(&[0, 0])], &[8], Some(&[8]));
    });
    if let Some((found, _)) = found {
        let message = of_kernel(&found, "k")[0]["message"].as_str().unwrap();
        assert!(
            message.contains("read by work-item [5] at <source>:2"),
            "{message}"
        );
    }
}

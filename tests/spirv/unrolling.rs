//! A request to unroll a long loop is followed only if a private variable may gain by it.

use crate::assembler::*;
use crate::common::*;
use softgen_abi::record::Record;

#[test]
fn only_a_function_with_variables_is_unrolled() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(TGL);
        let variable = "%unused = OpVariable %private Function";
        for (variable, hint) in [("", "None"), ("", "Unroll"), (variable, "Unroll")] {
            let body = format!(
                "{variable}  OpBranch %before  %before = OpLabel  OpBranch %head  %head = OpLabel
                %i = OpPhi %int %int_0 %before %next %head
                %at = OpInBoundsPtrAccessChain %global %out %i
                %square = OpIMul %int %i %i  OpStore %at %square
                %next = OpIAdd %int %i %int_1  %more = OpULessThan %bool %next %int_400
                OpLoopMerge %after %head {hint}  OpBranchConditional %more %head %after
                %after = OpLabel"
            );
            let text = kernel("", &body);
            let out = gpu.zeroed::<i32>(400);
            build(&gpu, &text).kernel("k").run(&[&out], &[1], None);
            assert_eq!(out.read(), Vec::from_iter((0..400).map(|i| i * i)));
        }
    });
    let Some(records) = records else { return };
    let hashes = records.iter().filter_map(|record| match record {
        Record::KernelLoaded { code_hash, .. } => Some(code_hash),
        _ => None,
    });
    let [plain, dropped, followed] = Vec::from_iter(hashes)[..] else {
        panic!("three kernels ran, but the records are {records:?}");
    };
    assert!(plain == dropped && plain != followed);
}

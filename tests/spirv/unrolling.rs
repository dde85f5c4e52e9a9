//! A request to unroll a long loop is followed only if a private variable may gain by it.

use crate::assembler::*;
use crate::common::*;
use softgen_abi::record::Record;

#[test]
fn only_a_loop_that_indexes_a_variable_is_unrolled() {
    let records = records_of_child(&[], || {
        let gpu = Gpu::new(TGL);
        let indexing = "%zero = OpShiftRightLogical %int %i %int_9
            %element = OpInBoundsPtrAccessChain %private %variable %zero  OpStore %element %i";
        for (indexing, hint) in [("", "None"), ("", "Unroll"), (indexing, "Unroll")] {
            let body = format!(
                "%variable = OpVariable %private Function
                OpBranch %before  %before = OpLabel  OpBranch %head  %head = OpLabel
                %i = OpPhi %int %int_0 %before %next %head
                %at = OpInBoundsPtrAccessChain %global %out %i
                %square = OpIMul %int %i %i  OpStore %at %square  {indexing}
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

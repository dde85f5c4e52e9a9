source_filename = "<source>"
target datalayout = "e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1-n8:16:32"
target triple = "spir"

; Function Attrs: convergent nounwind null_pointer_is_valid
define spir_kernel void @softgen.kernel(ptr addrspace(1) %a0) #0 {
  %id0.i = call range(i32 0, -2147483648) i32 @softgen.id.i32(i32 0, i32 0), !dbg !6
  %id1.i2 = call range(i32 0, -2147483648) i32 @softgen.id.i32(i32 0, i32 1), !dbg !11
  %add.i = add nuw i32 %id0.i, %id1.i2, !dbg !12
  %id2.i4 = call range(i32 0, -2147483648) i32 @softgen.id.i32(i32 0, i32 2), !dbg !13
  %add3.i = sub nsw i32 0, %id2.i4, !dbg !14
  %cmp.i = icmp eq i32 %add.i, %add3.i, !dbg !14
  br i1 %cmp.i, label %for.cond.i.preheader, label %softgen.body.exit, !dbg !6

for.cond.i.preheader:                             ; preds = %0
  %id16.i = call range(i32 1, 1073741824) i32 @softgen.id.i32(i32 4, i32 0)
  %id17.i = call range(i32 1, 1073741824) i32 @softgen.id.i32(i32 4, i32 1)
  %id18.i = call range(i32 1, 1073741824) i32 @softgen.id.i32(i32 4, i32 2)
  store i32 %id16.i, ptr addrspace(1) %a0, align 4, !dbg !15
  %arrayidx.i.1 = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 4, !dbg !16
  store i32 %id17.i, ptr addrspace(1) %arrayidx.i.1, align 4, !dbg !15
  %arrayidx.i.2 = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 8, !dbg !16
  store i32 %id18.i, ptr addrspace(1) %arrayidx.i.2, align 4, !dbg !15
  br label %softgen.body.exit, !dbg !17

softgen.body.exit:                                ; preds = %for.cond.i.preheader, %0
  %add.ptr.i = getelementptr inbounds i8, ptr addrspace(1) %a0, i32 12, !dbg !17
  %v1.i = atomicrmw add ptr addrspace(1) %add.ptr.i, i32 1 seq_cst, align 4, !dbg !18
  ret void
}

; Function Attrs: nounwind speculatable willreturn memory(none)
declare i32 @softgen.id.i32(i32, i32) #1

attributes #0 = { convergent nounwind null_pointer_is_valid "no-jump-tables"="true" }
attributes #1 = { nounwind speculatable willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}
!opencl.ocl.version = !{!4, !5}
!opencl.spir.version = !{!4, !5}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "<stdin>", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = !{i32 1, i32 2}
!5 = !{i32 2, i32 0}
!6 = !DILocation(line: 2, column: 9, scope: !7)
!7 = distinct !DISubprogram(name: "k", scope: !8, file: !8, line: 1, type: !9, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!8 = !DIFile(filename: "<source>", directory: ".")
!9 = !DISubroutineType(types: !10)
!10 = !{}
!11 = !DILocation(line: 2, column: 28, scope: !7)
!12 = !DILocation(line: 2, column: 26, scope: !7)
!13 = !DILocation(line: 2, column: 47, scope: !7)
!14 = !DILocation(line: 2, column: 64, scope: !7)
!15 = !DILocation(line: 3, column: 52, scope: !7)
!16 = !DILocation(line: 3, column: 43, scope: !7)
!17 = !DILocation(line: 4, column: 20, scope: !7)
!18 = !DILocation(line: 4, column: 5, scope: !7)

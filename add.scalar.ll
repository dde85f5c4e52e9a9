source_filename = "<source>"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1-n8:16:32"
target triple = "spir64"

; Function Attrs: convergent nounwind null_pointer_is_valid
define spir_kernel void @softgen.kernel(ptr addrspace(1) %a0, ptr addrspace(1) %a1) #0 {
  %id0.i = call range(i32 0, -2147483648) i32 @softgen.id.i32(i32 0, i32 0), !dbg !6
  %wide0.i = zext nneg i32 %id0.i to i64, !dbg !6
  %arrayidx.i = getelementptr inbounds i8, ptr addrspace(1) %a1, i64 %wide0.i, !dbg !11
  %1 = load i8, ptr addrspace(1) %arrayidx.i, align 1, !dbg !11
  %arrayidx2.i = getelementptr inbounds i8, ptr addrspace(1) %a0, i64 %wide0.i, !dbg !12
  %2 = load i8, ptr addrspace(1) %arrayidx2.i, align 1, !dbg !13
  %add.i = add i8 %2, %1, !dbg !13
  store i8 %add.i, ptr addrspace(1) %arrayidx2.i, align 1, !dbg !13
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
!6 = !DILocation(line: 1, column: 86, scope: !7)
!7 = distinct !DISubprogram(name: "add", scope: !8, file: !8, line: 1, type: !9, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!8 = !DIFile(filename: "<source>", directory: ".")
!9 = !DISubroutineType(types: !10)
!10 = !{}
!11 = !DILocation(line: 1, column: 81, scope: !7)
!12 = !DILocation(line: 1, column: 57, scope: !7)
!13 = !DILocation(line: 1, column: 78, scope: !7)

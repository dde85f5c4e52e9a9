; SPIR 1.2's conventions: kernels listed in metadata, typed pointers, and its own name mangling.
; The test replaces the words in capitals.
target datalayout = "e-p:BITS:BITS:BITS-i64:64:64-v96:128:128"
target triple = "TRIPLE-unknown-unknown"

@table = addrspace(2) constant [4 x i32] [i32 3, i32 -5, i32 7, i32 -9]

declare spir_func iBITS @_Z13get_global_idj(i32)
declare spir_func <2 x i32> @_Z6vload2SIZEPKU3AS2i(iBITS, i32 addrspace(2)*)
declare spir_func i32 @_Z3absi(i32)

; out[id] = abs(vload2(id, table).y) * factor
define spir_kernel void @k(i32 addrspace(1)* %out, i32 %factor) {
  %id = call spir_func iBITS @_Z13get_global_idj(i32 0)
  %pair = call spir_func <2 x i32> @_Z6vload2SIZEPKU3AS2i(iBITS %id, i32 addrspace(2)* @table)
  %second = extractelement <2 x i32> %pair, i32 1
  %size = call spir_func i32 @_Z3absi(i32 %second)
  %product = mul i32 %size, %factor
  %place = getelementptr i32, i32 addrspace(1)* %out, iBITS %id
  store i32 %product, i32 addrspace(1)* %place
  ret void
}

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3, !4}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 0}
!2 = !{!"kernel_arg_type", !"int*", !"int"}
!3 = !{!"kernel_arg_base_type", !"int*", !"int"}
!4 = !{!"reqd_work_group_size", i32 2, i32 1, i32 1}

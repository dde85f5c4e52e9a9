define void @softgen_entry(ptr %frame, i64 %first, i64 %end) #0 {
preamble:
  %t6 = getelementptr i8, ptr %frame, i64 80
  %t7 = load i64, ptr %t6, align 1
  %t8 = getelementptr i8, ptr %frame, i64 88
  %t9 = load i64, ptr %t8, align 1
  %t10 = getelementptr i8, ptr %frame, i64 96
  %t11 = load i64, ptr %t10, align 1
  %t12 = alloca i64
  %t13 = alloca i64
  %t14 = alloca i64
  %t21 = alloca i64
  %t27 = getelementptr i8, ptr %frame, i64 56
  %t28 = load i64, ptr %t27, align 1
  %t29 = getelementptr i8, ptr %frame, i64 8
  %t30 = load i64, ptr %t29, align 1
  %t35 = getelementptr i8, ptr %frame, i64 64
  %t36 = load i64, ptr %t35, align 1
  %t37 = getelementptr i8, ptr %frame, i64 16
  %t38 = load i64, ptr %t37, align 1
  %t43 = getelementptr i8, ptr %frame, i64 72
  %t44 = load i64, ptr %t43, align 1
  %t45 = getelementptr i8, ptr %frame, i64 24
  %t46 = load i64, ptr %t45, align 1
  %t54 = getelementptr i8, ptr %frame, i64 56
  %t55 = load i32, ptr %t54, align 1
  %t57 = getelementptr i8, ptr %frame, i64 32
  %t58 = load i32, ptr %t57, align 1
  %t60 = getelementptr i8, ptr %frame, i64 64
  %t61 = load i32, ptr %t60, align 1
  %t63 = getelementptr i8, ptr %frame, i64 40
  %t64 = load i32, ptr %t63, align 1
  %t66 = getelementptr i8, ptr %frame, i64 72
  %t67 = load i32, ptr %t66, align 1
  %t69 = getelementptr i8, ptr %frame, i64 48
  %t70 = load i32, ptr %t69, align 1
  %t72 = getelementptr i8, ptr %frame, i64 120
  %t73 = load ptr, ptr %t72, align 1
  %t74 = alloca i32
  %t77 = alloca i32
  %t80 = alloca i32
  %t114 = getelementptr i8, ptr %frame, i64 112
  %t115 = load ptr, ptr %t114, align 1
  %t116 = getelementptr i8, ptr %t115, i64 176
  %t117 = load i64, ptr %t116, align 1
  %t118 = call i64 @llvm.usub.sat(i64 %t117, i64 11)
  %t120 = getelementptr i8, ptr %t115, i64 168
  %t121 = load ptr, ptr %t120, align 1
  %t127 = getelementptr i8, ptr %frame, i64 128
  %t128 = load ptr, ptr %t127, align 1
  %t137 = call i64 @llvm.usub.sat(i64 %t117, i64 3)
  br label %b0
b0:
  %t15 = urem i64 %first, %t7
  store i64 %t15, ptr %t12, align 1
  %t16 = udiv i64 %first, %t7
  %t17 = urem i64 %t16, %t9
  store i64 %t17, ptr %t13, align 1
  %t18 = udiv i64 %t16, %t9
  %t19 = urem i64 %t18, %t11
  store i64 %t19, ptr %t14, align 1
  %t20 = udiv i64 %t18, %t11
  store i64 %first, ptr %t21, align 1
  br label %b22
b22:
  %t23 = load i64, ptr %t21, align 1
  %t24 = load i64, ptr %t12, align 1
  %t25 = load i64, ptr %t13, align 1
  %t26 = load i64, ptr %t14, align 1
  %t31 = mul i64 %t24, %t28
  %t32 = sub i64 %t30, %t31
  %t33 = call i64 @llvm.umin(i64 %t32, i64 %t28)
  %t34 = trunc i64 %t33 to i32
  %t39 = mul i64 %t25, %t36
  %t40 = sub i64 %t38, %t39
  %t41 = call i64 @llvm.umin(i64 %t40, i64 %t36)
  %t42 = trunc i64 %t41 to i32
  %t47 = mul i64 %t26, %t44
  %t48 = sub i64 %t46, %t47
  %t49 = call i64 @llvm.umin(i64 %t48, i64 %t44)
  %t50 = trunc i64 %t49 to i32
  %t51 = trunc i64 %t24 to i32
  %t52 = trunc i64 %t25 to i32
  %t53 = trunc i64 %t26 to i32
  %t56 = mul i32 %t51, %t55
  %t59 = add i32 %t56, %t58
  %t62 = mul i32 %t52, %t61
  %t65 = add i32 %t62, %t64
  %t68 = mul i32 %t53, %t67
  %t71 = add i32 %t68, %t70
  store i32 zeroinitializer, ptr %t74, align 1
  br label %b75
b75:
  %t76 = load i32, ptr %t74, align 1
  store i32 zeroinitializer, ptr %t77, align 1
  br label %b78
b78:
  %t79 = load i32, ptr %t77, align 1
  store i32 zeroinitializer, ptr %t80, align 1
  br label %b81
b81:
  %t82 = load i32, ptr %t80, align 1
  br label %b2
b2:
  %t84 = insertelement <8 x i32> poison, i32 %t82, i32 0
  %t85 = shufflevector <8 x i32> %t84, <8 x i32> poison, <8 x i32> zeroinitializer
  %t86 = bitcast <8 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7> to <8 x i32>
  %t87 = add <8 x i32> %t85, %t86
  %t88 = insertelement <8 x i32> poison, i32 %t34, i32 0
  %t89 = shufflevector <8 x i32> %t88, <8 x i32> poison, <8 x i32> zeroinitializer
  %t90 = icmp slt <8 x i32> %t87, %t89
  %t91 = sext <8 x i1> %t90 to <8 x i32>
  %t92 = add i32 %t59, %t82
  %t93 = add i32 %t65, %t79
  %t94 = add i32 %t92, %t93
  %t95 = add i32 %t71, %t76
  %t96 = sub i32 zeroinitializer, %t95
  %t97 = insertelement <8 x i32> poison, i32 %t94, i32 0
  %t98 = shufflevector <8 x i32> %t97, <8 x i32> poison, <8 x i32> zeroinitializer
  %t99 = bitcast <8 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7> to <8 x i32>
  %t100 = add <8 x i32> %t98, %t99
  %t101 = insertelement <8 x i32> poison, i32 %t96, i32 0
  %t102 = shufflevector <8 x i32> %t101, <8 x i32> poison, <8 x i32> zeroinitializer
  %t103 = icmp eq <8 x i32> %t100, %t102
  %t104 = sext <8 x i1> %t103 to <8 x i32>
  %t105 = and <8 x i32> %t91, %t104
  %t106 = icmp slt <8 x i32> %t105, zeroinitializer
  %t107 = bitcast <8 x i1> %t106 to i8
  %t108 = icmp ne i8 %t107, zeroinitializer
  br i1 %t108, label %b109, label %b110
b109:
  br label %b3
b110:
  br label %b4
b3:
  %t111 = icmp slt <8 x i32> %t105, zeroinitializer
  %t113 = zext i32 zeroinitializer to i64
  %t119 = icmp ult i64 %t113, %t118
  %t122 = getelementptr i8, ptr %t121, i64 %t113
  br i1 %t119, label %b123, label %b124, !prof !0
b123:
  store i32 %t34, ptr %t122, align 1
  %t125 = getelementptr i8, ptr %t122, i64 4
  store i32 %t42, ptr %t125, align 1
  %t126 = getelementptr i8, ptr %t122, i64 8
  store i32 %t50, ptr %t126, align 1
  br label %b112
b124:
  %t129 = getelementptr i8, ptr %t128, i64 4
  %t130 = getelementptr i8, ptr %t128, i64 8
  store i32 %t34, ptr %t128, align 1
  store i32 %t42, ptr %t129, align 1
  store i32 %t50, ptr %t130, align 1
  %t131 = bitcast <8 x i1> %t111 to i8
  %t132 = zext i8 %t131 to i64
  %t133 = zext i32 zeroinitializer to i64
  call  void @transfer(ptr %frame, i64 1125899923817473, i32 3, i64 %t133, i64 1) "no_caller_saved_registers"
  br label %b112
b112:
  br label %b5
b4:
  br label %b5
b5:
  %t134 = icmp slt <8 x i32> %t91, zeroinitializer
  %t136 = zext i32 12 to i64
  %t138 = icmp ult i64 %t136, %t137
  %t139 = getelementptr i8, ptr %t121, i64 %t136
  %t140 = ptrtoint ptr %t139 to i32
  %t141 = and i32 %t140, 3
  %t142 = icmp ne i32 %t141, zeroinitializer
  %t143 = icmp eq i1 %t142, zeroinitializer
  %t144 = and i1 %t138, %t143
  br i1 %t144, label %b145, label %b146, !prof !0
b145:
  %t147 = zext i32 zeroinitializer to i64
  br label %b135
b146:
  %t148 = bitcast <8 x i1> %t134 to i8
  %t149 = zext i8 %t148 to i64
  %t150 = zext i32 12 to i64
  call  void @transfer(ptr %frame, i64 1125899923686402, i32 3, i64 %t150, i64 1) "no_caller_saved_registers"
  %t151 = getelementptr i8, ptr %t128, i64 8192
  %t152 = load i64, ptr %t151, align 1
  br label %b135
b135:
  %t153 = phi ptr [%t139, %b145], [zeroinitializer, %b146]
  %t154 = phi i64 [%t147, %b145], [%t152, %b146]
  %t155 = select <8 x i1> %t134, <8 x i32> splat (i32 1), <8 x i32> zeroinitializer
  %t156 = shufflevector <8 x i32> %t155, <8 x i32> poison, <4 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3>
  %t157 = shufflevector <8 x i32> %t155, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %t158 = add <4 x i32> %t156, %t157
  %t159 = shufflevector <4 x i32> %t158, <4 x i32> poison, <2 x i32> <i32 zeroinitializer, i32 1>
  %t160 = shufflevector <4 x i32> %t158, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %t161 = add <2 x i32> %t159, %t160
  %t162 = shufflevector <2 x i32> %t161, <2 x i32> poison, <1 x i32> <i32 zeroinitializer>
  %t163 = shufflevector <2 x i32> %t161, <2 x i32> poison, <1 x i32> <i32 1>
  %t164 = add <1 x i32> %t162, %t163
  %t165 = extractelement <1 x i32> %t164, i32 zeroinitializer
  %t166 = getelementptr i8, ptr %t153, i64 %t154
  %t167 = atomicrmw add ptr %t166, i32 %t165 seq_cst
  %t168 = insertelement <8 x i32> poison, i32 %t167, i32 0
  %t169 = shufflevector <8 x i32> %t168, <8 x i32> poison, <8 x i32> zeroinitializer
  %t170 = select <8 x i1> %t134, <8 x i32> splat (i32 1), <8 x i32> zeroinitializer
  %t171 = shufflevector <8 x i32> zeroinitializer, <8 x i32> %t170, <8 x i32> <i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14>
  %t172 = add <8 x i32> %t171, %t170
  %t173 = shufflevector <8 x i32> zeroinitializer, <8 x i32> %t172, <8 x i32> <i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13>
  %t174 = add <8 x i32> %t173, %t172
  %t175 = shufflevector <8 x i32> zeroinitializer, <8 x i32> %t174, <8 x i32> <i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11>
  %t176 = add <8 x i32> %t175, %t174
  %t177 = shufflevector <8 x i32> zeroinitializer, <8 x i32> %t176, <8 x i32> <i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14>
  %t178 = add <8 x i32> %t169, %t177
  br label %b83
b83:
  %t179 = add nuw i32 %t82, 8
  store i32 %t179, ptr %t80, align 1
  %t180 = icmp ult i32 %t179, %t34
  br i1 %t180, label %b81, label %b181
b181:
  %t182 = add nuw i32 %t79, 1
  store i32 %t182, ptr %t77, align 1
  %t183 = icmp ult i32 %t182, %t42
  br i1 %t183, label %b78, label %b184
b184:
  %t185 = add nuw i32 %t76, 1
  store i32 %t185, ptr %t74, align 1
  %t186 = icmp ult i32 %t185, %t50
  br i1 %t186, label %b75, label %b187
b187:
  %t188 = add i64 %t24, 1
  %t189 = icmp eq i64 %t188, %t7
  %t190 = select i1 %t189, i64 zeroinitializer, i64 %t188
  store i64 %t190, ptr %t12, align 1
  %t191 = zext i1 %t189 to i64
  %t192 = add i64 %t25, %t191
  %t193 = icmp eq i64 %t192, %t9
  %t194 = select i1 %t193, i64 zeroinitializer, i64 %t192
  store i64 %t194, ptr %t13, align 1
  %t195 = zext i1 %t193 to i64
  %t196 = add i64 %t26, %t195
  %t197 = icmp eq i64 %t196, %t11
  %t198 = select i1 %t197, i64 zeroinitializer, i64 %t196
  store i64 %t198, ptr %t14, align 1
  %t199 = zext i1 %t197 to i64
  %t200 = add nuw i64 %t23, 1
  store i64 %t200, ptr %t21, align 1
  %t201 = icmp ult i64 %t200, %end
  br i1 %t201, label %b22, label %b202
b202:
  ret void
}
define internal  void @transfer(ptr %frame, i64 %access, i32 %surface, i64 %offset, i64 %mask) #0 noinline "no_caller_saved_registers" "target-features"="+sse2,+sse3,+ssse3,+sse4.1,+sse4.2,+popcnt,+avx,+avx2,+fma,+f16c,+bmi,+bmi2,+lzcnt,-vzeroupper" {
  %field = getelementptr i8, ptr %frame, i64 136
  %driver = load ptr, ptr %field
  call void @llvm.x86.avx.vzeroupper()
  call void %driver(ptr %frame, i64 %access, i32 %surface, i64 %offset, i64 %mask)
  ret void
}
attributes #0 = { nounwind "tune-cpu"="znver3" "prefer-vector-width"="256" "min-legal-vector-width"="256" "probe-stack"="inline-asm" }
!0 = !{!"branch_weights", i32 100000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 1000}

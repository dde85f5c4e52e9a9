define void @softgen_entry(ptr %frame, i64 %first, i64 %end) #0 {
preamble:
  %t3 = getelementptr i8, ptr %frame, i64 80
  %t4 = load i64, ptr %t3, align 1
  %t5 = getelementptr i8, ptr %frame, i64 88
  %t6 = load i64, ptr %t5, align 1
  %t7 = getelementptr i8, ptr %frame, i64 96
  %t8 = load i64, ptr %t7, align 1
  %t9 = alloca i64
  %t10 = alloca i64
  %t11 = alloca i64
  %t18 = alloca i64
  %t24 = getelementptr i8, ptr %frame, i64 56
  %t25 = load i64, ptr %t24, align 1
  %t26 = getelementptr i8, ptr %frame, i64 8
  %t27 = load i64, ptr %t26, align 1
  %t32 = getelementptr i8, ptr %frame, i64 64
  %t33 = load i64, ptr %t32, align 1
  %t34 = getelementptr i8, ptr %frame, i64 16
  %t35 = load i64, ptr %t34, align 1
  %t40 = getelementptr i8, ptr %frame, i64 72
  %t41 = load i64, ptr %t40, align 1
  %t42 = getelementptr i8, ptr %frame, i64 24
  %t43 = load i64, ptr %t42, align 1
  %t49 = getelementptr i8, ptr %frame, i64 56
  %t50 = load i32, ptr %t49, align 1
  %t52 = getelementptr i8, ptr %frame, i64 32
  %t53 = load i32, ptr %t52, align 1
  %t55 = getelementptr i8, ptr %frame, i64 120
  %t56 = load ptr, ptr %t55, align 1
  %t57 = alloca i32
  %t60 = alloca i32
  %t63 = alloca i32
  %t80 = getelementptr i8, ptr %frame, i64 112
  %t81 = load ptr, ptr %t80, align 1
  %t82 = getelementptr i8, ptr %t81, i64 232
  %t83 = load i64, ptr %t82, align 1
  %t84 = call i64 @llvm.usub.sat(i64 %t83, i64 7)
  %t86 = getelementptr i8, ptr %t81, i64 224
  %t87 = load ptr, ptr %t86, align 1
  %t92 = getelementptr i8, ptr %frame, i64 128
  %t93 = load ptr, ptr %t92, align 1
  %t104 = getelementptr i8, ptr %t81, i64 176
  %t105 = load i64, ptr %t104, align 1
  %t106 = call i64 @llvm.usub.sat(i64 %t105, i64 7)
  %t108 = getelementptr i8, ptr %t81, i64 168
  %t109 = load ptr, ptr %t108, align 1
  %t139 = call i64 @llvm.usub.sat(i64 %t105, i64 zeroinitializer)
  %t158 = alloca [9088 x i8], align 64
  %t161 = alloca i64
  br label %b0
b0:
  %t12 = urem i64 %first, %t4
  store i64 %t12, ptr %t9, align 1
  %t13 = udiv i64 %first, %t4
  %t14 = urem i64 %t13, %t6
  store i64 %t14, ptr %t10, align 1
  %t15 = udiv i64 %t13, %t6
  %t16 = urem i64 %t15, %t8
  store i64 %t16, ptr %t11, align 1
  %t17 = udiv i64 %t15, %t8
  store i64 %first, ptr %t18, align 1
  br label %b19
b19:
  %t20 = load i64, ptr %t18, align 1
  %t21 = load i64, ptr %t9, align 1
  %t22 = load i64, ptr %t10, align 1
  %t23 = load i64, ptr %t11, align 1
  %t28 = mul i64 %t21, %t25
  %t29 = sub i64 %t27, %t28
  %t30 = call i64 @llvm.umin(i64 %t29, i64 %t25)
  %t31 = trunc i64 %t30 to i32
  %t36 = mul i64 %t22, %t33
  %t37 = sub i64 %t35, %t36
  %t38 = call i64 @llvm.umin(i64 %t37, i64 %t33)
  %t39 = trunc i64 %t38 to i32
  %t44 = mul i64 %t23, %t41
  %t45 = sub i64 %t43, %t44
  %t46 = call i64 @llvm.umin(i64 %t45, i64 %t41)
  %t47 = trunc i64 %t46 to i32
  %t48 = trunc i64 %t21 to i32
  %t51 = mul i32 %t48, %t50
  %t54 = add i32 %t51, %t53
  store i32 zeroinitializer, ptr %t57, align 1
  br label %b58
b58:
  %t59 = load i32, ptr %t57, align 1
  store i32 zeroinitializer, ptr %t60, align 1
  br label %b61
b61:
  %t62 = load i32, ptr %t60, align 1
  store i32 zeroinitializer, ptr %t63, align 1
  br label %b64
b64:
  %t65 = load i32, ptr %t63, align 1
  br label %b2
b2:
  %t67 = insertelement <8 x i32> poison, i32 %t65, i32 0
  %t68 = shufflevector <8 x i32> %t67, <8 x i32> poison, <8 x i32> zeroinitializer
  %t69 = bitcast <8 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7> to <8 x i32>
  %t70 = add <8 x i32> %t68, %t69
  %t71 = insertelement <8 x i32> poison, i32 %t31, i32 0
  %t72 = shufflevector <8 x i32> %t71, <8 x i32> poison, <8 x i32> zeroinitializer
  %t73 = icmp slt <8 x i32> %t70, %t72
  %t74 = sext <8 x i1> %t73 to <8 x i32>
  %t75 = add i32 %t54, %t65
  %t76 = zext i32 %t75 to i64
  %t77 = icmp slt <8 x i32> %t74, zeroinitializer
  %t78 = zext i32 zeroinitializer to i64
  %t79 = add i64 %t76, %t78
  %t85 = icmp ult i64 %t79, %t84
  %t88 = getelementptr i8, ptr %t87, i64 %t79
  br i1 %t85, label %b90, label %b91, !prof !0
b90:
  br label %b89
b91:
  %t94 = bitcast <8 x i1> %t77 to i8
  %t95 = zext i8 %t94 to i64
  %t96 = zext i32 7 to i64
  %t97 = add i64 %t76, %t96
  %t98 = sub i64 %t97, 7
  call  void @transfer(ptr %frame, i64 281479405961472, i32 4, i64 %t98, i64 %t95) "no_caller_saved_registers"
  br label %b89
b89:
  %t99 = phi ptr [%t88, %b90], [%t93, %b91]
  %t100 = load <8 x i8>, ptr %t99, align 1
  %t101 = icmp slt <8 x i32> %t74, zeroinitializer
  %t102 = zext i32 zeroinitializer to i64
  %t103 = add i64 %t76, %t102
  %t107 = icmp ult i64 %t103, %t106
  %t110 = getelementptr i8, ptr %t109, i64 %t103
  br i1 %t107, label %b112, label %b113, !prof !0
b112:
  br label %b111
b113:
  %t114 = bitcast <8 x i1> %t101 to i8
  %t115 = zext i8 %t114 to i64
  %t116 = zext i32 7 to i64
  %t117 = add i64 %t76, %t116
  %t118 = sub i64 %t117, 7
  call  void @transfer(ptr %frame, i64 281479405961472, i32 3, i64 %t118, i64 %t115) "no_caller_saved_registers"
  br label %b111
b111:
  %t119 = phi ptr [%t110, %b112], [%t93, %b113]
  %t120 = load <8 x i8>, ptr %t119, align 1
  %t121 = add <8 x i8> %t120, %t100
  %t122 = icmp slt <8 x i32> %t74, zeroinitializer
  %t124 = zext i32 zeroinitializer to i64
  %t125 = add i64 %t76, %t124
  %t126 = icmp ult i64 %t125, %t106
  %t127 = getelementptr i8, ptr %t109, i64 %t125
  %t128 = bitcast <8 x i1> %t122 to i8
  %t129 = icmp eq i8 %t128, 255
  %t130 = and i1 %t126, %t129
  br i1 %t130, label %b131, label %b132, !prof !0
b131:
  store <8 x i8> %t121, ptr %t127, align 1
  br label %b123
b132:
  %t133 = bitcast <8 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7> to <8 x i32>
  %t134 = bitcast <8 x i32> <i32 zeroinitializer, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7> to <8 x i32>
  %t135 = trunc i64 %t76 to i32
  %t136 = insertelement <8 x i32> poison, i32 %t135, i32 0
  %t137 = shufflevector <8 x i32> %t136, <8 x i32> poison, <8 x i32> zeroinitializer
  %t138 = add <8 x i32> %t134, %t137
  %t140 = trunc i64 %t76 to i32
  %t141 = insertelement <8 x i32> poison, i32 %t140, i32 0
  %t142 = shufflevector <8 x i32> %t141, <8 x i32> poison, <8 x i32> zeroinitializer
  %t143 = add <8 x i32> %t133, %t142
  %t144 = and i64 %t76, zeroinitializer
  %t145 = call i64 @llvm.usub.sat(i64 %t139, i64 %t144)
  %t146 = add i64 %t76, 4294967296
  %t147 = icmp ult i64 %t146, 8589934592
  %t148 = select i1 %t147, i64 %t145, i64 zeroinitializer
  %t149 = trunc i64 %t148 to i32
  %t150 = insertelement <8 x i32> poison, i32 %t149, i32 0
  %t151 = shufflevector <8 x i32> %t150, <8 x i32> poison, <8 x i32> zeroinitializer
  %t152 = icmp uge <8 x i32> %t143, %t151
  %t153 = and <8 x i1> %t152, %t122
  %t154 = bitcast <8 x i1> %t153 to i8
  %t155 = icmp eq i8 %t154, zeroinitializer
  br i1 %t155, label %b156, label %b157, !prof !0
b156:
  %t159 = getelementptr i8, ptr %t158, i64 32
  store <8 x i8> %t121, ptr %t159, align 1
  store <8 x i32> %t138, ptr %t158, align 1
  %t160 = getelementptr i8, ptr %t158, i64 32
  %t162 = bitcast <8 x i1> %t122 to i8
  %t163 = zext i8 %t162 to i64
  store i64 %t163, ptr %t161, align 1
  br label %b164
b164:
  %t165 = load i64, ptr %t161, align 1
  %t166 = call i64 @llvm.cttz(i64 %t165, i1 1)
  %t167 = getelementptr i32, ptr %t158, i64 %t166
  %t168 = load i32, ptr %t167, align 1
  %t169 = getelementptr i8, ptr %t159, i64 %t166
  %t170 = load <1 x i8>, ptr %t169, align 1
  %t171 = zext i32 %t168 to i64
  %t172 = getelementptr i8, ptr %t109, i64 %t171
  store <1 x i8> %t170, ptr %t172, align 1
  %t173 = sub i64 %t165, 1
  %t174 = and i64 %t165, %t173
  store i64 %t174, ptr %t161, align 1
  %t175 = icmp ne i64 %t174, zeroinitializer
  br i1 %t175, label %b164, label %b176
b176:
  br label %b123
b157:
  store <8 x i8> %t121, ptr %t93, align 1
  %t177 = bitcast <8 x i1> %t122 to i8
  %t178 = zext i8 %t177 to i64
  %t179 = zext i32 7 to i64
  %t180 = add i64 %t76, %t179
  %t181 = sub i64 %t180, 7
  call  void @transfer(ptr %frame, i64 281479405961473, i32 3, i64 %t181, i64 %t178) "no_caller_saved_registers"
  br label %b123
b123:
  br label %b66
b66:
  %t182 = add nuw i32 %t65, 8
  store i32 %t182, ptr %t63, align 1
  %t183 = icmp ult i32 %t182, %t31
  br i1 %t183, label %b64, label %b184
b184:
  %t185 = add nuw i32 %t62, 1
  store i32 %t185, ptr %t60, align 1
  %t186 = icmp ult i32 %t185, %t39
  br i1 %t186, label %b61, label %b187
b187:
  %t188 = add nuw i32 %t59, 1
  store i32 %t188, ptr %t57, align 1
  %t189 = icmp ult i32 %t188, %t47
  br i1 %t189, label %b58, label %b190
b190:
  %t191 = add i64 %t21, 1
  %t192 = icmp eq i64 %t191, %t4
  %t193 = select i1 %t192, i64 zeroinitializer, i64 %t191
  store i64 %t193, ptr %t9, align 1
  %t194 = zext i1 %t192 to i64
  %t195 = add i64 %t22, %t194
  %t196 = icmp eq i64 %t195, %t6
  %t197 = select i1 %t196, i64 zeroinitializer, i64 %t195
  store i64 %t197, ptr %t10, align 1
  %t198 = zext i1 %t196 to i64
  %t199 = add i64 %t23, %t198
  %t200 = icmp eq i64 %t199, %t8
  %t201 = select i1 %t200, i64 zeroinitializer, i64 %t199
  store i64 %t201, ptr %t11, align 1
  %t202 = zext i1 %t200 to i64
  %t203 = add nuw i64 %t20, 1
  store i64 %t203, ptr %t18, align 1
  %t204 = icmp ult i64 %t203, %end
  br i1 %t204, label %b19, label %b205
b205:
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

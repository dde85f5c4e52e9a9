//! The table of built-in functions. Each row gives names, as patterns, and what they have in common.
//!
//! To add a built-in, put its name in a row that has its properties. The library's tests compare
//! the table with clang's declarations and with what each body does.

use super::properties::AtomicOperation::{self, *};
use super::properties::AtomicUpdate::*;
use super::properties::{Barrier, Body, Declaration, Operands, Properties, Role, VectorLayout};
use softgen_abi::wire::ExtraBuiltins::{self, *};

/// A function that concerns only the work-item that calls it.
const WORK_ITEM: Properties = Properties {
    observes_work_group: false,
    uses_sub_groups: false,
    barrier: Barrier::None,
    role: Role::None,
    operands: Operands::Followed,
    declaration: Declaration::Clang,
    body: Body::Compiled,
};

const ARITHMETIC: Properties = WORK_ITEM.operands(Operands::Arithmetic);

/// A function that depends on the work-group, but does not wait for it.
const WORK_GROUP: Properties = Properties {
    observes_work_group: true,
    ..WORK_ITEM
};

/// A function that any of the work-items of a sub-group may call.
const SUB_GROUP: Properties = Properties {
    uses_sub_groups: true,
    ..WORK_GROUP
};

const BARRIER: Properties = WORK_GROUP.barrier(Barrier::Explicit).role(Role::Barrier);

const SUB_GROUP_COLLECTIVE: Properties = SUB_GROUP.role(Role::SubGroupCollective);

const MATRIX_PRODUCT: Properties = SUB_GROUP_COLLECTIVE
    .in_header()
    .operands(Operands::Matrices);

#[rustfmt::skip]
pub static ROWS: &[(&str, Properties)] = &[
    // Work-item functions and synchronisation.
    ("get_work_dim get_global_{id,offset,size}", WORK_ITEM),
    ("get_global_linear_id", WORK_ITEM.extra(EarlyGroupFunctions)),
    ("get_local_{id,size} get_group_id get_num_groups", WORK_GROUP),
    ("get_local_linear_id get_enqueued_local_size", WORK_GROUP.extra(EarlyGroupFunctions)),
    ("{,read_,write_}mem_fence atomic_work_item_fence", WORK_ITEM.role(Role::Fence)),
    ("barrier", BARRIER),
    ("work_group_barrier", BARRIER.extra(EarlyGroupFunctions)),
    ("intel_work_group_barrier_arrive", BARRIER.role(Role::Fence).in_header()),
    ("intel_work_group_barrier_wait", BARRIER.in_header()),
    ("named_barrier_init", SUB_GROUP.barrier(Barrier::Internal).in_header()),
    ("work_group_named_barrier", SUB_GROUP.role(Role::NamedBarrier).in_header()),

    // Math functions.
    ("{,a}{cos,sin,tan}{,h,pi} atan2{,pi} sincos exp{,2,10,m1} log{,2,10,1p,b} pow{,n,r} rootn
      {,r}sqrt cbrt hypot erf{,c} lgamma{,_r} tgamma ceil floor rint round trunc fract modf
      copysign fabs fdim fma mad fmax fmin maxmag minmag fmod remainder remquo
      frexp ilogb ldexp nan nextafter
      {half,native}_{cos,sin,tan,divide,recip,exp,exp2,exp10,log,log2,log10,powr,sqrt,rsqrt}", ARITHMETIC),
    // Integer functions.
    ("abs{,_diff} {add,sub,mad}_sat {,r}hadd {mul,mad}_hi popcount", ARITHMETIC),
    ("{mul,mad}24", WORK_ITEM.operands(Operands::Factors24)),
    ("clz rotate upsample bitfield_insert bitfield_extract_{,un}signed bit_reverse", WORK_ITEM),
    ("dot_acc_sat dot{,_acc_sat}_4x8packed_{uu_uint,ss_int,us_int,su_int}", ARITHMETIC),
    ("ctz", WORK_ITEM.extra(EarlyCtz)),
    // Common functions.
    ("clamp max min mix sign step smoothstep degrees radians", ARITHMETIC),
    // Geometric functions.
    ("dot {,fast_}{distance,length,normalize}", ARITHMETIC),
    ("cross", WORK_ITEM),
    // Relational functions.
    ("is{equal,notequal,greater,greaterequal,less,lessequal,lessgreater,ordered,unordered}
      is{finite,inf,nan,normal} signbit", ARITHMETIC),
    ("all any select bitselect", WORK_ITEM),

    // Conversions, and functions that move the elements of vectors.
    ("convert_{,u}{char,short,int,long}{,2,3,4,8,16}{,_sat}{,_rte,_rtz,_rtp,_rtn}
      convert_{half,float,double}{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", ARITHMETIC.body(Body::Conversion)),
    ("intel_convert_{bfloat16_as_ushort,as_bfloat16_float}
      intel_convert_{bfloat162_as_ushort2,as_bfloat162_float2,bfloat163_as_ushort3,as_bfloat163_float3}
      intel_convert_{bfloat164_as_ushort4,as_bfloat164_float4,bfloat168_as_ushort8,as_bfloat168_float8}
      intel_convert_{bfloat1616_as_ushort16,as_bfloat1616_float16}", WORK_ITEM.in_header()),
    ("intel_convert_tfloat32{_as_float,2_as_float2,3_as_float3,4_as_float4,8_as_float8,16_as_float16}",
        WORK_ITEM.in_header()),
    ("vload{,2,3,4,8,16}", generated(Body::VectorLoad(VectorLayout::Packed))),
    ("vload_half{,2,3,4,8,16}", generated(Body::VectorLoad(VectorLayout::PackedHalf))),
    ("vloada_half{,2,3,4,8,16}", generated(Body::VectorLoad(VectorLayout::AlignedHalf))),
    ("vstore{,2,3,4,8,16}", generated(Body::VectorStore(VectorLayout::Packed))),
    ("vstore_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", generated(Body::VectorStore(VectorLayout::PackedHalf))),
    ("vstorea_half{,2,3,4,8,16}{,_rte,_rtz,_rtp,_rtn}", generated(Body::VectorStore(VectorLayout::AlignedHalf))),
    ("shuffle", generated(Body::Shuffle { sources: 1 })),
    ("shuffle2", generated(Body::Shuffle { sources: 2 })),

    // Asynchronous copies.
    ("async_work_group_copy", WORK_GROUP.body(Body::AsyncCopy { strided: false })),
    ("async_work_group_strided_copy", WORK_GROUP.body(Body::AsyncCopy { strided: true })),
    ("wait_group_events", BARRIER.role(Role::CopyWait)),
    ("prefetch", generated(Body::Prefetch)),

    // Atomic functions.
    ("{atom,atomic}_add atomic_fetch_add{,_explicit}", atomic(Update(Add))),
    ("{atom,atomic}_sub atomic_fetch_sub{,_explicit}", atomic(Update(Sub))),
    ("{atom,atomic}_and atomic_fetch_and{,_explicit}", atomic(Update(And))),
    ("{atom,atomic}_or atomic_fetch_or{,_explicit}", atomic(Update(Or))),
    ("{atom,atomic}_xor atomic_fetch_xor{,_explicit}", atomic(Update(Xor))),
    ("{atom,atomic}_min atomic_fetch_min{,_explicit}", atomic(Update(Min))),
    ("{atom,atomic}_max atomic_fetch_max{,_explicit}", atomic(Update(Max))),
    ("atomic_xchg atomic_exchange{,_explicit}", atomic(Update(Exchange))),
    ("atom_xchg", atomic(Update(Exchange)).extra(FloatExchange)),
    ("{atom,atomic}_inc", atomic(UpdateByOne(Add))),
    ("{atom,atomic}_dec", atomic(UpdateByOne(Sub))),
    ("{atom,atomic}_cmpxchg", atomic(CompareExchange)),
    ("atomic_compare_exchange_{strong,weak}{,_explicit}", atomic(CompareExchangeC11)),
    ("atomic_load{,_explicit}", atomic(Load)),
    ("atomic_store{,_explicit} atomic_init", atomic(Store)),
    ("atomic_flag_clear{,_explicit}", atomic(Clear)),
    ("atomic_flag_test_and_set{,_explicit}", atomic(TestAndSet)),

    // Images.
    ("{read,write}_image{f,h,i,ui}", WORK_ITEM.role(Role::PixelAccess)),
    ("get_image_num_mip_levels", WORK_ITEM),
    ("get_image_{width,height,depth,dim,array_size,channel_order,channel_data_type}", WORK_ITEM),

    // Work-group functions. The library computes them a sub-group at a time.
    ("work_group_{all,any,broadcast} work_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}",
        SUB_GROUP.barrier(Barrier::Explicit).extra(EarlyGroupFunctions)),
    ("work_group_{reduce,scan_inclusive,scan_exclusive}_{mul,and,or,xor,logical_and,logical_or,logical_xor}",
        SUB_GROUP.barrier(Barrier::Explicit).in_header()),

    // Sub-group functions of Khronos's extensions.
    ("get_sub_group_{id,local_id,size} get_max_sub_group_size get_{,enqueued_}num_sub_groups", SUB_GROUP),
    ("sub_group_barrier", SUB_GROUP.role(Role::SubGroupBarrier)),
    ("sub_group_{all,any}", SUB_GROUP_COLLECTIVE),
    ("sub_group_broadcast sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}",
        SUB_GROUP_COLLECTIVE.extra(ShortCollectives)),
    ("sub_group_{elect,broadcast_first,inverse_ballot} sub_group_shuffle{,_xor,_up,_down}
      sub_group_ballot{,_bit_count,_bit_extract,_inclusive_scan,_exclusive_scan,_find_lsb,_find_msb}
      get_sub_group_{eq,ge,gt,le,lt}_mask sub_group_non_uniform_{all,any,all_equal,broadcast}
      sub_group_{non_uniform,clustered}_reduce_{add,mul,min,max}
      sub_group_{non_uniform,clustered}_reduce_{,logical_}{and,or,xor}
      sub_group_non_uniform_scan_{in,ex}clusive_{add,mul,min,max}
      sub_group_non_uniform_scan_{in,ex}clusive_{,logical_}{and,or,xor}", SUB_GROUP),

    // Sub-group functions of Intel's extensions.
    ("intel_sub_group_shuffle{,_xor,_up,_down}", SUB_GROUP.in_header()),
    ("intel_sub_group_broadcast intel_sub_group_{reduce,scan_inclusive,scan_exclusive}_{add,min,max}
      intel_sub_group_media_block_{read,write}_ui{,2,4,8}
      intel_sub_group_media_block_{read,write}_{uc,us}{,2,4,8,16}", SUB_GROUP_COLLECTIVE.in_header()),
    ("intel_sub_group_block_read{,_ui,_ul}{,2,4,8} intel_sub_group_block_prefetch_{ui,ul}{,2,4,8}
      intel_sub_group_block_{read,prefetch}_{uc,us}{,2,4,8,16}",
        SUB_GROUP_COLLECTIVE.in_header().operands(Operands::Block { writes: false })),
    ("intel_sub_group_block_write{,_ui,_ul}{,2,4,8} intel_sub_group_block_write_{uc,us}{,2,4,8,16}",
        SUB_GROUP_COLLECTIVE.in_header().operands(Operands::Block { writes: true })),

    // Intel's matrix functions, and those that move blocks of a matrix.
    ("intel_sub_group_{i8,u8}_{i8,u8}_matrix_mad_k32 intel_sub_group_{i4,u4}_{i4,u4}_matrix_mad_k64
      intel_sub_group_{f16_f16,bf16_bf16}_matrix_mad_k16 intel_sub_group_tf32_tf32_matrix_mad_k8", MATRIX_PRODUCT),
    ("intel_sub_group_{i8,u8}_{i8,u8}_split_matrix_mad_k32 intel_sub_group_{f16_f16,bf16_bf16}_split_matrix_mad_k16",
        MATRIX_PRODUCT.role(Role::PairCollective)),
    ("intel_sub_group_2d_block_{read,prefetch}_8b_{1,2,4,8,16,32}r32x{1,2}c
      intel_sub_group_2d_block_{read,prefetch}_8b_{8,16,32}r16x4c intel_sub_group_2d_block_prefetch_8b_32r16x{1,2}c
      intel_sub_group_2d_block_read_transform_8b_32r16x{1,2,4}c
      intel_sub_group_2d_block_write_8b_{1,2,4,8}r{16,32}x1c", block_2d(1)),
    ("intel_sub_group_2d_block_{read,prefetch}_16b_{1,2,4,8,16,32}r16x{1,2}c
      intel_sub_group_2d_block_read_transform_16b_{16,32}r16x{1,2}c
      intel_sub_group_2d_block_write_16b_{1,2,4,8}r16x1c", block_2d(2)),
    ("intel_sub_group_2d_block_{read,prefetch}_32b_{1,2,4,8,16,32}r{8x1,8x2,16x1}c
      intel_sub_group_2d_block_read_transpose_32b_{16,32}r8x1c
      intel_sub_group_2d_block_write_32b_{1,2,4,8}r16x1c", block_2d(4)),

    // Address space qualifier functions.
    ("get_fence", WORK_ITEM),
    ("__to_{global,local,private}", WORK_ITEM.unmangled()),

    // Pipes.
    ("is_valid_reserve_id", WORK_ITEM),
    ("__{read,write}_pipe_{2,4} __{reserve,commit}_{read,write}_pipe __get_pipe_{max,num}_packets_{ro,wo}",
        WORK_ITEM.unmangled()),
    ("__work_group_reserve_{read,write}_pipe", WORK_GROUP.barrier(Barrier::Explicit).unmangled()),
    ("__work_group_commit_{read,write}_pipe", WORK_GROUP.barrier(Barrier::Internal).unmangled()),
    ("__sub_group_{reserve,commit}_{read,write}_pipe", SUB_GROUP.unmangled()),

    // Device-side enqueue.
    ("get_default_queue enqueue_marker ndrange_{1,2,3}D {create_user,retain,release,is_valid}_event
      set_user_event_status capture_event_profiling_info", WORK_ITEM),
    ("__enqueue_kernel_{basic,basic_events,varargs,events_varargs}
      __get_kernel_{work_group_size,preferred_work_group_size_multiple}_impl", WORK_ITEM.unmangled()),

    // Clang makes a sampler from its bits with the first, and the front end calls the second.
    ("__translate_sampler_initializer __handle_cast", generated(Body::Cast).unmangled()),
    ("printf", generated(Body::Printf).unmangled()),

    // The functions that one file of the library provides for another.
    ("__softgen_sum_to_odd", WORK_ITEM.for_library()),
    ("__local_linear_size", WORK_GROUP.for_library()),
    ("__work_group_scratch", WORK_GROUP.body(Body::WorkGroupScratch).for_library()),
    ("__meetings", WORK_GROUP.body(Body::MeetingScratch).for_library()),
    ("__start_meetings", SUB_GROUP.barrier(Barrier::Internal).for_library()),
];

const fn generated(body: Body) -> Properties {
    WORK_ITEM.body(body)
}

const fn atomic(operation: AtomicOperation) -> Properties {
    generated(Body::Atomic(operation))
}

const fn block_2d(element_bytes: u32) -> Properties {
    SUB_GROUP_COLLECTIVE
        .in_header()
        .operands(Operands::Block2d { element_bytes })
}

/// Each of these returns a copy with one property changed, which keeps a row short.
impl Properties {
    const fn barrier(self, barrier: Barrier) -> Self {
        Self { barrier, ..self }
    }

    const fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    const fn operands(self, operands: Operands) -> Self {
        Self { operands, ..self }
    }

    const fn body(self, body: Body) -> Self {
        Self { body, ..self }
    }

    const fn in_header(mut self) -> Self {
        self.declaration = Declaration::Header;
        self
    }

    const fn extra(mut self, extra: ExtraBuiltins) -> Self {
        self.declaration = Declaration::ClangAnd(extra);
        self
    }

    const fn unmangled(mut self) -> Self {
        self.declaration = Declaration::Unmangled;
        self
    }

    const fn for_library(mut self) -> Self {
        self.declaration = Declaration::Library;
        self
    }
}

// Declares the block writes for an image with no access qualifier, which clang takes as
// `read_only`. This header follows `declarations.h`, whose macros it uses.

#ifdef cl_intel_subgroups

#define __SG_UNQUALIFIED_WRITE(T, V, suffix)                                                       \
    void __SG_FUNCTION intel_sub_group_block_write##suffix(__read_only image2d_t, int2, V);
__SG_TO_8(__SG_UNQUALIFIED_WRITE, uint, )

#ifdef cl_intel_subgroups_short
__SG_TO_8(__SG_UNQUALIFIED_WRITE, uint, _ui)
__SG_TO_8(__SG_UNQUALIFIED_WRITE, ushort, _us)
#endif

#ifdef cl_intel_media_block_io
#define __SG_UNQUALIFIED_MEDIA_WRITE(T, V, suffix)                                                 \
    void __SG_FUNCTION intel_sub_group_media_block_write##suffix(int2, int, int, V,                \
                                                                 __read_only image2d_t);
__SG_TO_16(__SG_UNQUALIFIED_MEDIA_WRITE, uchar, _uc)
__SG_TO_16(__SG_UNQUALIFIED_MEDIA_WRITE, ushort, _us)
__SG_TO_8(__SG_UNQUALIFIED_MEDIA_WRITE, uint, _ui)
#endif

#endif

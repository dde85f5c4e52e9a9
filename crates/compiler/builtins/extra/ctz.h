// Declares `ctz` for the versions of OpenCL C before 2.0.

#define __SG_CTZ(T) T __attribute__((__overloadable__, __const__)) ctz(T);
#define __SG_CTZ_VECTORS(T)                                                                        \
    __SG_CTZ(T) __SG_CTZ(T##2) __SG_CTZ(T##3) __SG_CTZ(T##4) __SG_CTZ(T##8) __SG_CTZ(T##16)
#define __SG_CTZ_SIGNS(T) __SG_CTZ_VECTORS(T) __SG_CTZ_VECTORS(u##T)

__SG_CTZ_SIGNS(char)
__SG_CTZ_SIGNS(short)
__SG_CTZ_SIGNS(int)
__SG_CTZ_SIGNS(long)

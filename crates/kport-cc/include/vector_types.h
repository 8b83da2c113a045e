// CUDA's vector types, with its layouts.
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__

#include "host_defines.h"

#define __KPORT_VECTORS(name, T)                                                                              \
    typedef struct name##1 { T x; } name##1;                                                                  \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                                      \
    typedef struct name##3 { T x, y, z; } name##3;                                                            \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;           \
    static __inline__ name##1 make_##name##1(T x) { name##1 made = {x}; return made; }                        \
    static __inline__ name##2 make_##name##2(T x, T y) { name##2 made = {x, y}; return made; }                \
    static __inline__ name##3 make_##name##3(T x, T y, T z) { name##3 made = {x, y, z}; return made; }        \
    static __inline__ name##4 make_##name##4(T x, T y, T z, T w) { name##4 made = {x, y, z, w}; return made; }

__KPORT_VECTORS(char, signed char)
__KPORT_VECTORS(uchar, unsigned char)
__KPORT_VECTORS(short, short)
__KPORT_VECTORS(ushort, unsigned short)
__KPORT_VECTORS(int, int)
__KPORT_VECTORS(uint, unsigned)
__KPORT_VECTORS(long, long)
__KPORT_VECTORS(ulong, unsigned long)
__KPORT_VECTORS(longlong, long long)
__KPORT_VECTORS(ulonglong, unsigned long long)
__KPORT_VECTORS(float, float)
__KPORT_VECTORS(double, double)
#undef __KPORT_VECTORS

// CUDA 13 names the alignment of the widest vectors.
#define __KPORT_ALIGNED(name, T)                                                                              \
    typedef name name##_16a;                                                                                  \
    typedef struct __align__(32) name##_32a { T x, y, z, w; } name##_32a;                                     \
    static __inline__ name make_##name##_16a(T x, T y, T z, T w) { return make_##name(x, y, z, w); }          \
    static __inline__ name##_32a make_##name##_32a(T x, T y, T z, T w) { name##_32a made = {x, y, z, w}; return made; }

__KPORT_ALIGNED(long4, long)
__KPORT_ALIGNED(ulong4, unsigned long)
__KPORT_ALIGNED(longlong4, long long)
__KPORT_ALIGNED(ulonglong4, unsigned long long)
__KPORT_ALIGNED(double4, double)
#undef __KPORT_ALIGNED

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif

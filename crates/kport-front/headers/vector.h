// Vector types. Those whose layout equals OpenCL's are OpenCL's; the others are structs, so float3 has 12 bytes.

#define __KP_VECTORS(name, type, native)                                                                    \
    struct name##1 { type x; };                                                                             \
    struct __opencl(#native "2") alignas(2 * sizeof(type)) name##2 { type x, y; };                          \
    struct name##3 { type x, y, z; };                                                                       \
    __device__ constexpr name##1 make_##name##1(type x) { return {x}; }                                     \
    __opencl("(" #native "2)($0, $1)") name##2 make_##name##2(type, type);                                  \
    __device__ constexpr name##3 make_##name##3(type x, type y, type z) { return {x, y, z}; }

#define __KP_NARROW_VECTORS(name, type, native)                                                             \
    __KP_VECTORS(name, type, native)                                                                        \
    struct __opencl(#native "4") alignas(4 * sizeof(type)) name##4 { type x, y, z, w; };                    \
    __opencl("(" #native "4)($0, $1, $2, $3)") name##4 make_##name##4(type, type, type, type);

// CUDA aligns these to 16 bytes, and OpenCL to 32.
#define __KP_WIDE_VECTORS(name, type, native)                                                               \
    __KP_VECTORS(name, type, native)                                                                        \
    struct alignas(16) name##4 { type x, y, z, w; };                                                        \
    typedef name##4 name##4_16a;                                                                            \
    struct alignas(32) name##4_32a { type x, y, z, w; };                                                    \
    __device__ constexpr name##4 make_##name##4_16a(type x, type y, type z, type w) { return {x, y, z, w}; } \
    __device__ constexpr name##4_32a make_##name##4_32a(type x, type y, type z, type w) { return {x, y, z, w}; } \
    __device__ constexpr name##4 make_##name##4(type x, type y, type z, type w) { return {x, y, z, w}; }

__KP_NARROW_VECTORS(char, signed char, char)
__KP_NARROW_VECTORS(uchar, unsigned char, uchar)
__KP_NARROW_VECTORS(short, short, short)
__KP_NARROW_VECTORS(ushort, unsigned short, ushort)
__KP_NARROW_VECTORS(int, int, int)
__KP_NARROW_VECTORS(uint, unsigned, uint)
__KP_NARROW_VECTORS(float, float, float)
__KP_WIDE_VECTORS(long, long, long)
__KP_WIDE_VECTORS(ulong, unsigned long, ulong)
__KP_WIDE_VECTORS(longlong, long long, long)
__KP_WIDE_VECTORS(ulonglong, unsigned long long, ulong)
__KP_WIDE_VECTORS(double, double, double)

struct dim3 {
    unsigned x, y, z;
    __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __device__ constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    __device__ constexpr operator uint3() const { return {x, y, z}; }
};

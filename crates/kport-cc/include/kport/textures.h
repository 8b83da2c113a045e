// The C++ side of channel formats and of texture references.
#pragma once

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() { return {0, 0, 0, 0, cudaChannelFormatKindNone}; }

#define __KPORT_FORMAT(T, channels, kind)                                                                     \
    template <> inline cudaChannelFormatDesc cudaCreateChannelDesc<T>() {                                     \
        const int bits = 8 * sizeof(T) / channels;                                                            \
        return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, cudaChannelFormatKind##kind}; \
    }
#define __KPORT_FORMATS(T, name, kind) \
    __KPORT_FORMAT(T, 1, kind) __KPORT_FORMAT(name##1, 1, kind) __KPORT_FORMAT(name##2, 2, kind) __KPORT_FORMAT(name##4, 4, kind)
__KPORT_FORMAT(char, 1, Signed)
__KPORT_FORMATS(signed char, char, Signed)
__KPORT_FORMATS(unsigned char, uchar, Unsigned)
__KPORT_FORMATS(short, short, Signed)
__KPORT_FORMATS(unsigned short, ushort, Unsigned)
__KPORT_FORMATS(int, int, Signed)
__KPORT_FORMATS(unsigned, uint, Unsigned)
__KPORT_FORMATS(float, float, Float)
#undef __KPORT_FORMAT
#undef __KPORT_FORMATS

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() { return {16, 0, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() { return {16, 16, 0, 0, cudaChannelFormatKindFloat}; }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() { return {16, 16, 16, 16, cudaChannelFormatKindFloat}; }

// `texture` and `surface` are ordinary names since CUDA 12, so kport spells these where they are used as templates.
template <class T, int Shape = 1, cudaTextureReadMode Mode = cudaReadModeElementType> struct __kport_texture : textureReference {
    __kport_texture(int is_normalized = 0, cudaTextureFilterMode filter = cudaFilterModePoint, cudaTextureAddressMode address = cudaAddressModeClamp)
        : textureReference{is_normalized, filter, {address, address, address}, cudaCreateChannelDesc<T>(), 0, Mode} {}
};
template <class T, int Shape = 1> struct __kport_surface : surfaceReference {};

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer, const cudaChannelFormatDesc &format, size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, pointer, &format, bytes);
}
inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &reference, const void *pointer, size_t bytes = UINT_MAX) {
    return cudaBindTexture(offset, &reference, pointer, &reference.channelDesc, bytes);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer, const cudaChannelFormatDesc &format, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, pointer, &format, width, height, pitch);
}
inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &reference, const void *pointer, size_t width, size_t height, size_t pitch) {
    return cudaBindTexture2D(offset, &reference, pointer, &reference.channelDesc, width, height, pitch);
}
inline cudaError_t cudaBindTextureToArray(const textureReference &reference, cudaArray_const_t array, const cudaChannelFormatDesc &format = {}) {
    return cudaBindTextureToArray(&reference, array, &format);
}
inline cudaError_t cudaBindSurfaceToArray(const surfaceReference &reference, cudaArray_const_t array, const cudaChannelFormatDesc &format = {}) {
    return cudaBindSurfaceToArray(&reference, array, &format);
}
inline cudaError_t cudaUnbindTexture(const textureReference &reference) { return cudaUnbindTexture(&reference); }

// Arrays are packed rows of texels in device memory.
#include <set>

#include "runtime.h"

namespace kport {

struct Arrays : std::set<cudaArray_const_t> {};

size_t texel_bytes(const cudaChannelFormatDesc &format) {
    int bits = format.x;
    bool is_uniform = (!format.y || format.y == bits) && format.z == format.w && (!format.z || (format.z == bits && format.y));
    bool has_width = bits == 32 || bits == 16 || (bits == 8 && format.f != cudaChannelFormatKindFloat);
    require(is_uniform && has_width && format.f < cudaChannelFormatKindNone, cudaErrorInvalidChannelDescriptor);
    return (format.x + format.y + format.z + format.w) / 8;
}

const cudaArray &array_of(cudaArray_const_t handle) { return require(leaked<Arrays>().count(handle), cudaErrorInvalidResourceHandle), *handle; }

void forget_arrays(Device &device) {
    Arrays &all = leaked<Arrays>();
    for (auto array = all.begin(); array != all.end();)
        if ((*array)->device != &device) ++array;
        else delete *array, array = all.erase(array);
}

// `corner.x` and `box.width` count bytes.
static Rows rows_of(cudaArray_const_t handle, cudaPos corner, cudaExtent box) {
    const cudaArray &array = array_of(handle);
    require(corner.x + box.width <= array.pitch && corner.y + box.height <= (array.extent.height ?: 1) && corner.z + box.depth <= (array.extent.depth ?: 1));
    return {array.texels + corner.x + corner.y * array.pitch + corner.z * array.slice, array.pitch, array.slice};
}

static char *texel_at(cudaArray_const_t handle, size_t x, size_t y) { return (char *)rows_of(handle, {x, y, 0}, {0, 1, 1}).first; }

static cudaError_t copy_3d(const cudaMemcpy3DParms *parameters, cudaStream_t stream, Call call) {
    return api([&] {
        const cudaMemcpy3DParms &p = result(parameters);
        require(!p.srcArray != !p.srcPtr.ptr && !p.dstArray != !p.dstPtr.ptr);
        size_t texel = p.srcArray || p.dstArray ? texel_bytes(array_of(p.srcArray ?: p.dstArray).format) : 1;
        cudaExtent box = {p.extent.width * texel, p.extent.height, p.extent.depth};
        auto side = [&](cudaArray_t array, cudaPitchedPtr volume, cudaPos corner) -> Rows {
            if (array) return rows_of(array, {corner.x * texel, corner.y, corner.z}, box);
            size_t slice = volume.pitch * volume.ysize;
            return {(char *)volume.ptr + corner.x + corner.y * volume.pitch + corner.z * slice, volume.pitch, slice};
        };
        copy(side(p.dstArray, p.dstPtr, p.dstPos), side(p.srcArray, p.srcPtr, p.srcPos), box, p.kind, stream, call);
    });
}

static cudaError_t to_array(cudaArray_t array, cudaPos corner, Rows from, cudaExtent box, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    return api([&] { copy(rows_of(array, corner, box), from, box, kind, stream, call); });
}

static cudaError_t from_array(Rows to, cudaArray_const_t array, cudaPos corner, cudaExtent box, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    return api([&] { copy(to, rows_of(array, corner, box), box, kind, stream, call); });
}

}

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) { return {x, y, z, w, kind}; }

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const cudaChannelFormatDesc *format, cudaExtent extent, unsigned flags) {
    return api([&] {
        require(array && extent.width && extent.width <= INT_MAX && extent.height <= INT_MAX && extent.depth <= INT_MAX);
        require(!(flags & cudaArrayCubemap) || (extent.width == extent.height && extent.depth % 6 == 0));
        size_t pitch = extent.width * texel_bytes(result(format)), slice = product(pitch, extent.height ?: 1);
        char *texels = allocate(current_device(), product(slice, extent.depth ?: 1));
        leaked<Arrays>().insert(*array = new cudaArray{&current_device(), texels, *format, extent, flags, pitch, slice});
    });
}

cudaError_t cudaMallocArray(cudaArray_t *array, const cudaChannelFormatDesc *format, size_t width, size_t height, unsigned flags) {
    return cudaMalloc3DArray(array, format, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
    return api([&] {
        if (!array || is_exiting()) return;
        char *texels = array_of(array).texels;
        leaked<Arrays>().erase(array);
        delete array;
        deallocate(texels);
    });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc *format, cudaExtent *extent, unsigned *flags, cudaArray_t handle) {
    return api([&] {
        const cudaArray &array = array_of(handle);
        if (format) *format = array.format;
        if (extent) *extent = array.extent;
        if (flags) *flags = array.flags;
    });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc *format, cudaArray_const_t array) { return api([&] { result(format) = array_of(array).format; }); }
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms *parameters) { return copy_3d(parameters, nullptr, Call::synchronous); }
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *parameters, cudaStream_t stream) { return copy_3d(parameters, stream, Call::asynchronous); }

cudaError_t cudaMemcpyToArray(cudaArray_t array, size_t x, size_t y, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return api([&] { copy(texel_at(array, x, y), from, bytes, kind, nullptr, Call::synchronous); });
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t array, size_t x, size_t y, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { copy(texel_at(array, x, y), from, bytes, kind, stream, Call::asynchronous); });
}

cudaError_t cudaMemcpyFromArray(void *to, cudaArray_const_t array, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind) {
    return api([&] { copy(to, texel_at(array, x, y), bytes, kind, nullptr, Call::synchronous); });
}

cudaError_t cudaMemcpyFromArrayAsync(void *to, cudaArray_const_t array, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { copy(to, texel_at(array, x, y), bytes, kind, stream, Call::asynchronous); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y, size_t bytes, cudaMemcpyKind kind) {
    return api([&] { copy(texel_at(to, to_x, to_y), texel_at(from, x, y), bytes, kind, nullptr, Call::synchronous); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t array, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, cudaMemcpyKind kind) {
    return to_array(array, {x, y, 0}, {from, pitch, 0}, {width, height, 1}, kind, nullptr, Call::synchronous);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t array, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return to_array(array, {x, y, 0}, {from, pitch, 0}, {width, height, 1}, kind, stream, Call::asynchronous);
}

cudaError_t cudaMemcpy2DFromArray(void *to, size_t pitch, cudaArray_const_t array, size_t x, size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
    return from_array({to, pitch, 0}, array, {x, y, 0}, {width, height, 1}, kind, nullptr, Call::synchronous);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void *to, size_t pitch, cudaArray_const_t array, size_t x, size_t y, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return from_array({to, pitch, 0}, array, {x, y, 0}, {width, height, 1}, kind, stream, Call::asynchronous);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, cudaMemcpyKind kind) {
    cudaExtent box = {width, height, 1};
    return api([&] { copy(rows_of(to, {to_x, to_y, 0}, box), rows_of(from, {x, y, 0}, box), box, kind, nullptr, Call::synchronous); });
}

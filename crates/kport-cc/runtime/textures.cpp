// A texture or surface is the address of a header that tells device code where its texels are, and how to read them.
#include "runtime.h"

namespace kport {

// `__kp_image` in the translator's texture.h.
struct ImageHeader {
    int64_t texels;
    uint64_t row_pitch, slice_pitch;
    int32_t size[3];
    uint32_t channels, bits, kind, address[3], linear, normalized_coordinates, normalized_read;
    float border[4];
};

struct Image {
    Device *device;
    cudaResourceDesc resource;
    cudaTextureDesc sampling;
};
struct Images : std::map<cudaTextureObject_t, Image> {};

struct Binding {
    cudaResourceDesc resource;
    // The image that the last launch used, which goes stale when the program edits the reference.
    cudaTextureObject_t image;
    cudaTextureDesc sampling;
};
struct Bindings : std::map<std::pair<Device *, const void *>, Binding> {};

static cudaTextureObject_t create_image(Device &device, const cudaResourceDesc &resource, const cudaTextureDesc &sampling) {
    cudaArray shape = {};
    if (resource.resType == cudaResourceTypeArray) {
        shape = array_of(resource.res.array.array);
    } else if (resource.resType == cudaResourceTypeLinear) {
        auto &linear = resource.res.linear;
        shape = {&device, (char *)linear.devPtr, linear.desc, {linear.sizeInBytes / texel_bytes(linear.desc), 1, 1}, 0, linear.sizeInBytes, 0};
    } else {
        auto &pitched = resource.res.pitch2D;
        require(resource.resType == cudaResourceTypePitch2D && pitched.pitchInBytes >= pitched.width * texel_bytes(pitched.desc));
        shape = {&device, (char *)pitched.devPtr, pitched.desc, {pitched.width, pitched.height, 1}, 0, pitched.pitchInBytes, 0};
    }
    Block *block = block_at(shape.texels);
    require(block && block->device == &device && shape.extent.width <= INT_MAX);
    bool is_float = shape.format.f == cudaChannelFormatKindFloat, scales = sampling.readMode == cudaReadModeNormalizedFloat && !is_float;
    bool filters = sampling.filterMode == cudaFilterModeLinear && resource.resType != cudaResourceTypeLinear;
    require(!scales || shape.format.x < 32, cudaErrorInvalidNormSetting);
    require(!filters || is_float || scales, cudaErrorInvalidFilterSetting);
    if (sampling.sRGB) refuse(cudaErrorNotSupported, "sRGB textures are not supported; convert in the kernel");

    char *handle = reserve(device, sizeof(ImageHeader), Placement::pooled);
    ImageHeader header = {shape.texels - handle, shape.pitch, shape.slice,
                          {int(shape.extent.width), int(shape.extent.height ?: 1), int(shape.extent.depth ?: 1)},
                          uint32_t(8 * texel_bytes(shape.format) / shape.format.x), uint32_t(shape.format.x), shape.format.f,
                          {}, filters, sampling.normalizedCoords != 0, scales, {}};
    for (int axis = 0; axis < 3; ++axis) header.address[axis] = shape.flags & cudaArrayCubemap ? cudaAddressModeClamp : sampling.addressMode[axis];
    memcpy(header.border, sampling.borderColor, sizeof header.border);
    write_now(handle, &header, sizeof header);
    leaked<Images>()[uintptr_t(handle)] = {&device, resource, sampling};
    return uintptr_t(handle);
}

static Image &image_of(cudaTextureObject_t handle) { return require(leaked<Images>().count(handle)), leaked<Images>()[handle]; }

static void destroy_image(cudaTextureObject_t handle) {
    if (!handle || is_exiting()) return;
    finish(*image_of(handle).device);
    if (leaked<Images>().erase(handle)) release((char *)handle, sizeof(ImageHeader), Placement::pooled);
}

void forget_textures(Device &device) {
    Images &images = leaked<Images>();
    for (auto image = images.begin(); image != images.end();) image = image->second.device == &device ? images.erase(image) : ++image;
    Bindings &bindings = leaked<Bindings>();
    for (auto binding = bindings.begin(); binding != bindings.end();) binding = binding->first.first == &device ? bindings.erase(binding) : ++binding;
}

const void *bound_image(Device &device, const void *reference, bool is_surface, const std::string &name) {
    cudaTextureDesc sampling = {};
    if (const auto *texture = is_surface ? nullptr : static_cast<const textureReference *>(reference)) {
        std::copy_n(texture->addressMode, 3, sampling.addressMode);
        sampling.filterMode = texture->filterMode, sampling.readMode = texture->__readMode;
        sampling.normalizedCoords = texture->normalized, sampling.sRGB = texture->sRGB;
    }
    auto found = leaked<Bindings>().find({&device, reference});
    // A kernel may name a reference on a path that it does not take, so an unbound one reads as zeros.
    if (found == leaked<Bindings>().end()) {
        if (is_surface) refuse(cudaErrorInvalidSurface, "the surface `" + name + "` is not bound");
        const float4 zero = {};
        cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
        resource.res.linear = {reserve(device, sizeof zero, Placement::pooled), {8, 8, 8, 8, cudaChannelFormatKindUnsigned}, sizeof zero};
        write_now((char *)resource.res.linear.devPtr, &zero, sizeof zero);
        found = leaked<Bindings>().insert({{&device, reference}, {resource, 0, {}}}).first;
    }
    Binding &binding = found->second;
    if (binding.image && memcmp(&binding.sampling, &sampling, sizeof sampling) == 0) return (const void *)binding.image;
    cudaTextureObject_t stale = binding.image, fresh = binding.image = create_image(device, binding.resource, binding.sampling = sampling);
    return destroy_image(stale), (const void *)fresh;
}

static void unbind(const void *reference) {
    require(reference, cudaErrorInvalidTexture);
    auto node = leaked<Bindings>().extract({&current_device(), reference});
    if (node) destroy_image(node.mapped().image);
}

static void bind(const void *reference, const cudaResourceDesc &resource, size_t *offset = nullptr) {
    unbind(reference);
    leaked<Bindings>()[{&current_device(), reference}] = {resource, 0, {}};
    if (offset) *offset = 0;
}

static cudaError_t bind_array(const void *reference, cudaArray_const_t array) {
    return api([&] { bind(reference, {cudaResourceTypeArray, {{const_cast<cudaArray *>(&array_of(array))}}}); });
}

}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture, const cudaResourceDesc *resource, const cudaTextureDesc *sampling, const cudaResourceViewDesc *view) {
    return api([&] { require(texture && !view), *texture = create_image(current_device(), result(resource), result(sampling)); });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface, const cudaResourceDesc *resource) {
    return api([&] { require(surface && result(resource).resType == cudaResourceTypeArray), *surface = create_image(current_device(), *resource, {}); });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) { return api([&] { destroy_image(texture); }); }
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) { return cudaDestroyTextureObject(surface); }
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc *resource, cudaTextureObject_t texture) { return api([&] { result(resource) = image_of(texture).resource; }); }
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc *sampling, cudaTextureObject_t texture) { return api([&] { result(sampling) = image_of(texture).sampling; }); }
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc *resource, cudaSurfaceObject_t surface) { return cudaGetTextureObjectResourceDesc(resource, surface); }

cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference, const void *pointer, const cudaChannelFormatDesc *format, size_t bytes) {
    return api([&] {
        Allocation &within = result(allocation_at(pointer));
        cudaResourceDesc resource = {cudaResourceTypeLinear, {}};
        resource.res.linear = {const_cast<void *>(pointer), result(format), std::min<size_t>(bytes, within.base + within.bytes - (const char *)pointer)};
        texel_bytes(*format), bind(reference, resource, offset);
    });
}

cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference, const void *pointer, const cudaChannelFormatDesc *format, size_t width, size_t height, size_t pitch) {
    return api([&] {
        cudaResourceDesc resource = {cudaResourceTypePitch2D, {}};
        resource.res.pitch2D = {const_cast<void *>(pointer), result(format), width, height, pitch};
        require(allocation_at(pointer)), texel_bytes(*format), bind(reference, resource, offset);
    });
}

cudaError_t cudaBindTextureToArray(const textureReference *reference, cudaArray_const_t array, const cudaChannelFormatDesc *) { return bind_array(reference, array); }
cudaError_t cudaBindSurfaceToArray(const surfaceReference *reference, cudaArray_const_t array, const cudaChannelFormatDesc *) { return bind_array(reference, array); }
cudaError_t cudaUnbindTexture(const textureReference *reference) { return api([&] { if (!is_exiting()) unbind(reference); }); }

// The allocations that a program makes.
#include "runtime.h"

namespace kport {

constexpr size_t PITCH_ALIGNMENT = 512;

struct Allocations : std::map<uintptr_t, Allocation> {};

Allocation *allocation_at(const void *pointer) {
    Allocations &all = leaked<Allocations>();
    auto after = all.upper_bound(uintptr_t(pointer));
    if (after == all.begin()) return nullptr;
    Allocation &found = (--after)->second;
    return uintptr_t(pointer) - after->first < found.bytes ? &found : nullptr;
}

static char *record(const Allocation &allocation) { return (leaked<Allocations>()[uintptr_t(allocation.base)] = allocation).base; }

char *allocate(Device &device, size_t bytes, Placement placement) {
    if (bytes == 0) return nullptr;
    return record({reserve(device, bytes, placement), bytes, cudaMemoryTypeDevice, &device, placement, Allocation::in_block, 0, nullptr, {}});
}

static char *allocate_for_host(size_t bytes, cudaMemoryType type, unsigned flags) {
    Device &device = current_device();
    if (bytes == 0) return nullptr;
    Allocation made = {nullptr, bytes, type, &device, Placement::host_visible, Allocation::in_block, flags, nullptr, {}};
    if (device.sharing >= (type == cudaMemoryTypeManaged ? Sharing::coarse : Sharing::fine)) return made.base = reserve(device, bytes, made.placement), record(made);
    // A mapped buffer is how OpenCL pins memory.
    int status = 0;
    made.origin = Allocation::pinned;
    made.pinned_buffer = cl::CreateBuffer(device.context, cl::read_write | cl::allocate_host_pointer, bytes, nullptr, &status);
    require(!status, cudaErrorMemoryAllocation);
    made.base = (char *)cl::EnqueueMapBuffer(device.errands, made.pinned_buffer, true, cl::map_both_ways, 0, bytes, 0, nullptr, nullptr, &status);
    if (status) cl::ReleaseMemObject(made.pinned_buffer), fail(cudaErrorMemoryAllocation);
    return record(made);
}

void register_host(const void *pointer, size_t bytes, cudaMemoryType type, unsigned flags) {
    record({(char *)pointer, bytes, type, nullptr, Placement::alone, Allocation::registered, flags, nullptr, {}});
}

static void discard(Allocation gone) {
    leaked<Allocations>().erase(uintptr_t(gone.base));
    for (auto [device, shadow] : gone.shadows) release(shadow, gone.bytes, Placement::alone);
    if (gone.origin == Allocation::in_block) release(gone.base, gone.bytes, gone.placement);
    if (gone.origin != Allocation::pinned) return;
    cl::EnqueueUnmapMemObject(gone.device->errands, gone.pinned_buffer, gone.base, 0, nullptr, nullptr);
    cl::Finish(gone.device->errands);
    cl::ReleaseMemObject(gone.pinned_buffer);
}

void deallocate(const void *pointer) {
    Allocation *allocation = allocation_at(pointer);
    Device *owner = allocation->type == cudaMemoryTypeDevice ? allocation->device : nullptr;
    for (Device *device : devices())
        if (device->context && (!owner || device == owner)) finish(*device), settle(*device);
    // Another thread may have freed it during the wait.
    discard(result(allocation_at(pointer)));
}

void deallocate_all(Device &device) {
    std::vector<Allocation> owned;
    for (auto &[address, allocation] : leaked<Allocations>()) {
        allocation.shadows.erase(&device);
        if (allocation.device == &device) owned.push_back(allocation);
    }
    std::for_each(owned.begin(), owned.end(), discard);
}

static cudaError_t free_if(void *pointer, bool (*is_right_kind)(const Allocation &), cudaError_t otherwise = cudaErrorInvalidValue) {
    return api([&] {
        if (is_exiting()) return;
        // Programs start the runtime with `cudaFree(0)`.
        if (!pointer) return void(current_device());
        Allocation *allocation = allocation_at(pointer);
        require(allocation && allocation->base == pointer && is_right_kind(*allocation), otherwise);
        deallocate(pointer);
    });
}

static size_t product(size_t a, size_t b) { return require(!__builtin_mul_overflow(a, b, &a), cudaErrorMemoryAllocation), a; }
static size_t pitch_of(size_t width) { return require(width <= SIZE_MAX - PITCH_ALIGNMENT, cudaErrorMemoryAllocation), round_up(width, PITCH_ALIGNMENT); }

}

cudaError_t cudaMalloc(void **pointer, size_t bytes) { return api([&] { result(pointer) = nullptr, *pointer = allocate(current_device(), bytes); }); }

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t stream) {
    return api([&] { result(pointer) = nullptr, *pointer = allocate(*stream_of(stream).device, bytes); });
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
    return api([&] {
        result(pointer) = nullptr, result(pitch) = pitch_of(width);
        *pointer = allocate(current_device(), product(*pitch, height));
    });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr *volume, cudaExtent extent) {
    return api([&] {
        result(volume) = {nullptr, pitch_of(extent.width), extent.width, extent.height};
        volume->ptr = allocate(current_device(), product(product(volume->pitch, extent.height), extent.depth));
    });
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
    return api([&] {
        result(pointer) = nullptr, require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
        *pointer = allocate_for_host(bytes, cudaMemoryTypeManaged, 0);
    });
}

cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned flags) {
    return api([&] { result(pointer) = nullptr, require(flags < 8), *pointer = allocate_for_host(bytes, cudaMemoryTypeHost, flags); });
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) { return cudaHostAlloc(pointer, bytes, 0); }

cudaError_t cudaFree(void *pointer) {
    return free_if(pointer, [](const Allocation &it) { return it.type != cudaMemoryTypeHost && it.origin != Allocation::registered && it.placement != Placement::alone; });
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) { return cudaFree(pointer); }

cudaError_t cudaFreeHost(void *pointer) {
    return free_if(pointer, [](const Allocation &it) { return it.type == cudaMemoryTypeHost && it.origin != Allocation::registered; });
}

cudaError_t cudaHostRegister(void *pointer, size_t bytes, unsigned flags) {
    return api([&] {
        current_device(), require(pointer && bytes);
        auto next = leaked<Allocations>().lower_bound(uintptr_t(pointer));
        bool overlaps = allocation_at(pointer) || (next != leaked<Allocations>().end() && next->first - uintptr_t(pointer) < bytes);
        require(!overlaps, cudaErrorHostMemoryAlreadyRegistered);
        register_host(pointer, bytes, cudaMemoryTypeHost, flags);
    });
}

cudaError_t cudaHostUnregister(void *pointer) {
    auto is_registered = [](const Allocation &it) { return it.type == cudaMemoryTypeHost && it.origin == Allocation::registered; };
    return free_if(pointer, is_registered, cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostGetDevicePointer(void **pointer, void *host, unsigned flags) {
    return api([&] { require(!flags && result(allocation_at(host)).type != cudaMemoryTypeDevice), result(pointer) = host; });
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *host) {
    return api([&] { require(result(allocation_at(host)).type == cudaMemoryTypeHost), result(flags) = allocation_at(host)->flags | cudaHostAllocMapped; });
}

// OpenCL does not say what other processes use.
cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
    return api([&] {
        Device &device = current_device();
        size_t capacity = device.properties.totalGlobalMem;
        if (total) *total = capacity;
        if (available) *available = capacity - std::min(capacity, device.bytes_allocated);
    });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *pointer) {
    return api([&] {
        Allocation *found = allocation_at(pointer);
        void *same = const_cast<void *>(pointer);
        if (!found) result(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
        else result(attributes) = {found->type, found->device ? found->device->ordinal : 0, same, found->type == cudaMemoryTypeDevice ? nullptr : same};
    });
}

// What a device says of itself, and its settings.
#include <array>

#include "runtime.h"

namespace kport {

// The highest value of __CUDA_ARCH__ in the program, or 0 if no file has said.
static int newest_architecture;

void describe(Device &device) {
    cudaDeviceProp &p = device.properties = {};
    snprintf(p.name, sizeof p.name, "%s", device.name.c_str());
    p.uuid = device_info<cudaUUID_t>(device, cl::device_uuid);
    auto bus = device_info<std::array<unsigned, 4>>(device, cl::pci_bus);
    p.pciDomainID = bus[0], p.pciBusID = bus[1], p.pciDeviceID = bus[2];
    p.totalGlobalMem = device_info<uint64_t>(device, cl::global_memory_size);
    p.totalConstMem = std::min<uint64_t>(device_info<uint64_t>(device, cl::constant_memory_size), 64 << 10);
    device.local_memory = device_info<uint64_t>(device, cl::local_memory_size);
    p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor = std::min<uint64_t>(device.local_memory, 1 << 20);
    p.sharedMemPerBlock = std::min<size_t>(p.sharedMemPerBlockOptin, 48 << 10);
    p.multiProcessorCount = device_info<unsigned>(device, cl::compute_units);
    p.clockRate = 1000 * (device_info<unsigned>(device, cl::clock_frequency) ?: 1000);
    p.l2CacheSize = int(std::min<uint64_t>(device_info<uint64_t>(device, cl::global_cache_size), INT_MAX));
    p.ECCEnabled = device_info<unsigned>(device, cl::error_correction);
    p.integrated = device_info<unsigned>(device, cl::host_unified_memory);
    p.maxThreadsPerBlock = int(std::min<size_t>(device_info<size_t>(device, cl::max_group_size), 1024));
    auto items = device_info<std::array<size_t, 16>>(device, cl::max_item_sizes);
    for (int axis = 0; axis < 3; ++axis) {
        p.maxThreadsDim[axis] = int(std::min<size_t>(items[axis], axis < 2 ? 1024 : 64));
        p.maxGridSize[axis] = axis ? 65535 : INT_MAX;
        p.maxTexture3D[axis] = p.maxSurface3D[axis] = 16384;
        p.maxTexture2DLayered[axis] = axis < 2 ? 32768 : 2048;
        p.maxTexture2DLinear[axis] = axis < 2 ? 65000 : 1 << 21;
    }
    p.pageableMemoryAccess = p.concurrentManagedAccess = p.directManagedMemAccessFromHost = device.sharing == Sharing::system;

    // OpenCL does not tell the rest, so they are those of the architecture that device code is translated for.
    int architecture = newest_architecture ?: 800;
    p.major = architecture / 100, p.minor = architecture / 10 % 10, p.warpSize = 32;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.maxThreadsPerMultiProcessor = 2048, p.maxBlocksPerMultiProcessor = 32;
    p.memPitch = INT_MAX, p.textureAlignment = p.surfaceAlignment = 256, p.texturePitchAlignment = 32;
    p.maxTexture1D = p.maxTexture2D[0] = p.maxSurface2D[0] = 131072, p.maxTexture2D[1] = p.maxSurface2D[1] = 65536;
    p.maxTextureCubemap = p.maxSurface1D = p.maxTexture1DLayered[0] = 32768, p.maxTexture1DLayered[1] = 2048;
    p.maxTexture1DLinear = 1 << 28;
    p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = p.globalL1CacheSupported = p.localL1CacheSupported = 1;
    p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.memoryPoolsSupported = 1;
    p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;

    const size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
    std::copy(std::begin(limits), std::end(limits), device.limits);
}

}

void __kport::add_architecture(int architecture) { newest_architecture = std::max(newest_architecture, architecture); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int ordinal) {
    return api([&] { result(properties) = device_number(ordinal).properties; });
}

cudaError_t cudaDeviceGetAttribute(int *answer, cudaDeviceAttr attribute, int ordinal) {
    return api([&] {
        const cudaDeviceProp &properties = device_number(ordinal).properties;
        switch (attribute) {
#define __KPORT_ATTRIBUTE(name, value, field) case name: result(answer) = int(properties.field); return;
#include "kport/attributes.h"
#undef __KPORT_ATTRIBUTE
        }
        fail(cudaErrorInvalidValue);
    });
}

cudaError_t cudaChooseDevice(int *ordinal, const cudaDeviceProp *wanted) {
    return api([&] {
        auto suffices = [&](Device *device) { return device->properties.totalGlobalMem >= result(wanted).totalGlobalMem; };
        auto found = std::find_if(devices().begin(), devices().end(), suffices);
        result(ordinal) = found == devices().end() ? 0 : (*found)->ordinal;
    });
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int length, int ordinal) {
    return api([&] {
        const cudaDeviceProp &p = device_number(ordinal).properties;
        require(text && length > 0 && snprintf(text, length, "%04X:%02X:%02X.0", p.pciDomainID, p.pciBusID, p.pciDeviceID) < length);
    });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return api([&] { require(flags <= cudaDeviceMask), selected_device().flags = flags; }); }
cudaError_t cudaGetDeviceFlags(unsigned *flags) { return api([&] { result(flags) = selected_device().flags | cudaDeviceMapHost; }); }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    return api([&] {
        Device &device = current_device();
        require(size_t(limit) < std::size(device.limits), cudaErrorUnsupportedLimit);
        require(!(limit == cudaLimitMallocHeapSize && device.heap) && !(limit == cudaLimitPrintfFifoSize && device.report));
        require(limit != cudaLimitStackSize || value <= 512 << 10);
        device.limits[limit] = value;
    });
}

cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit limit) {
    return api([&] {
        require(size_t(limit) < std::size(selected_device().limits), cudaErrorUnsupportedLimit);
        result(value) = selected_device().limits[limit];
    });
}

cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
cudaError_t cudaThreadGetLimit(size_t *value, cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }

// Each device has a context of its own, so none reaches another's memory. Copies between them work.
cudaError_t cudaDeviceCanAccessPeer(int *can, int ordinal, int peer) {
    return api([&] { device_number(ordinal), device_number(peer), result(can) = 0; });
}

cudaError_t cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr, int ordinal, int peer) { return cudaDeviceCanAccessPeer(value, ordinal, peer); }
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) { return api([&] { device_number(peer), fail(cudaErrorPeerAccessUnsupported); }); }
cudaError_t cudaDeviceDisablePeerAccess(int peer) { return api([&] { device_number(peer), fail(cudaErrorPeerAccessNotEnabled); }); }
cudaError_t cudaRuntimeGetVersion(int *version) { return api([&] { result(version) = CUDART_VERSION; }); }
cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

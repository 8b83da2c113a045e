// Launches, and what the host may ask about a kernel.
#include "binder.h"

namespace kport {

struct Configuration {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
};

static size_t most_threads(const Device &device, const Kernel &kernel) {
    return std::min<size_t>(device.properties.maxThreadsPerBlock, kernel.max_threads ?: SIZE_MAX);
}

// What a launch may ask for. Only the built kernel tells it, except on NVIDIA.
struct Room { size_t threads, dynamic_shared; };

static Room room_of(Kernel &kernel) {
    Device &device = selected_device();
    size_t threads = most_threads(device, kernel), taken = kernel.shared_bytes, all = device.properties.sharedMemPerBlockOptin;
    if (!device.is_nvidia && try_to_build(usable(device), kernel)) {
        const Built &built = built_for(device, kernel);
        threads = std::min(threads, built.max_threads), taken = std::max(taken, built.shared_bytes);
    }
    return {threads, std::min(kernel.dynamic_shared_limit, all - std::min(all, taken))};
}

static void validate(const Device &device, const Kernel &kernel, const Configuration &launch) {
    const unsigned grid[] = {launch.grid.x, launch.grid.y, launch.grid.z}, block[] = {launch.block.x, launch.block.y, launch.block.z};
    for (int axis = 0; axis < 3; ++axis)
        require(grid[axis] && grid[axis] <= unsigned(device.properties.maxGridSize[axis]) && block[axis] && block[axis] <= (axis < 2 ? 1024 : 64), cudaErrorInvalidConfiguration);
    size_t threads = size_t(block[0]) * block[1] * block[2];
    require(threads <= 1024, cudaErrorInvalidConfiguration);
    require(threads <= (kernel.max_threads ?: threads) && launch.shared <= kernel.dynamic_shared_limit);
    if (threads > most_threads(device, kernel))
        refuse(cudaErrorInvalidConfiguration, "`" + kernel.source_name + "` is launched with " + std::to_string(threads) + " threads a block, and " + device.name + " allows " + std::to_string(most_threads(device, kernel)));
    if (launch.shared + kernel.shared_bytes > device.properties.sharedMemPerBlockOptin)
        refuse(cudaErrorLaunchOutOfResources, "`" + kernel.source_name + "` needs " + std::to_string(launch.shared + kernel.shared_bytes) + " bytes of shared memory, and " + device.name + " has " + std::to_string(device.properties.sharedMemPerBlockOptin));
}

// A reference's variable on the device holds the address of the image that it is bound to.
static void update_references(Device &device, Kernel &kernel) {
    for (const Parameter &parameter : kernel.parameters) {
        Symbol *symbol = parameter.variable;
        if (!symbol || symbol->kind < __kport::texture_reference) continue;
        const void *image = bound_image(device, symbol->host, symbol->kind == __kport::surface_reference, symbol->name);
        char *variable = address_on(device, *symbol);
        if (symbol->images[variable] != image) write_now(variable, &image, sizeof image), symbol->images[variable] = image;
    }
}

bool enqueue(Kernel &kernel, const Launch &launch) {
    Stream &stream = launch.stream;
    Device &device = *stream.device;
    Binder binder(stream, kernel, launch.arguments);
    Built &built = binder.bind(launch.shared);
    // PoCL aborts the process where the specification has an error code.
    if (built.shared_bytes && built.shared_bytes + launch.shared > device.local_memory) return false;
    bool was_idle = stream.finished == stream.submitted;
    cl::Queue queue = begin(stream);
    int status = cl::EnqueueNDRangeKernel(queue, built.kernel, 3, nullptr, launch.global, launch.local, 0, nullptr, traced(stream, "kernel", kernel.source_name));
    if (status == cl::out_of_resources || status == cl::invalid_group_size || status == cl::invalid_item_size) {
        size_t threads = launch.local[0] * launch.local[1] * launch.local[2];
        if (device.is_nvidia) check(device, cl::Finish(queue), "earlier work");
        if (!device.is_nvidia || threads <= std::max<size_t>(built.widest_block, 256)) return false;
        // OpenCL's compiler may use more registers than nvcc does.
        cl::ReleaseKernel(built.kernel);
        built.kernel = nullptr, built.widest_block = threads;
        return enqueue(kernel, launch);
    }
    check(device, status, "a launch");
    // Some drivers start nothing until a flush, which costs too much to follow every launch.
    if (was_idle || stream.submitted % 64 == 0) cl::Flush(queue);
    return binder.bring_back(), true;
}

static void launch(Kernel &kernel, const Configuration &configuration, const void *const *arguments) {
    Stream &stream = stream_of(configuration.stream);
    Device &device = current_device();
    require(stream.device == &device, cudaErrorInvalidResourceHandle);
    validate(device, kernel, configuration);
    if (kernel.follows_pointers && device.sharing != Sharing::none) update_references(device, kernel);
    const dim3 grid = configuration.grid, block = configuration.block;
    const Launch launch = {stream, {size_t(grid.x) * block.x, size_t(grid.y) * block.y, size_t(grid.z) * block.z}, {block.x, block.y, block.z}, configuration.shared, arguments};
    auto run_original = [&] {
        if (enqueue(kernel, launch)) return;
        std::string why = "`" + kernel.source_name + "` does not fit on " + device.name + " with " + std::to_string(block.x * block.y * block.z) + " threads a block";
        if (!device.is_nvidia) {
            const Built &built = built_for(device, kernel);
            why += " and " + std::to_string(built.shared_bytes + launch.shared) + " bytes of shared memory, emulated warps included; it may have " +
                   std::to_string(room_of(kernel).threads) + " and " + std::to_string(device.local_memory);
        }
        refuse(cudaErrorLaunchOutOfResources, why);
    };
    if (is_capturing()) observe(kernel, launch, run_original);
    else if (!launch_tuned(kernel, launch)) run_original();
}

// A launch's arguments may launch kernels themselves.
static thread_local struct { Configuration stack[16]; unsigned depth; } configured;

static int resident_blocks(const void *address, int threads, size_t shared) {
    Device &device = selected_device();
    Kernel &kernel = kernel_at(address);
    const cudaDeviceProp &p = device.properties;
    require(threads > 0);
    if (Room room = room_of(kernel); size_t(threads) > room.threads || shared > room.dynamic_shared) return 0;
    // NVIDIA's OpenCL reports what one block may use, which is less than a multiprocessor has.
    size_t by_memory = (device.is_nvidia ? 2 : 1) * p.sharedMemPerMultiprocessor / std::max<size_t>(shared + kernel.shared_bytes, 1);
    return int(std::min<size_t>({p.maxThreadsPerMultiProcessor / round_up(threads, 32), size_t(p.maxBlocksPerMultiProcessor), by_memory}));
}

}

bool __kport::configure(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    configured.stack[configured.depth++ % std::size(configured.stack)] = {grid, block, shared, stream};
    return true;
}

void __kport::launch_configured(Stub *stub, const void *const *arguments, const size_t *sizes, size_t count) {
    api([&] {
        require(configured.depth, cudaErrorMissingConfiguration);
        Configuration configuration = configured.stack[--configured.depth % std::size(configured.stack)];
        Kernel &kernel = kernel_of(*stub);
        for (size_t index = 0; index < std::max(count, kernel.parameters.size()); ++index)
            if (index >= kernel.parameters.size() || (index < count ? sizes[index] : 0) != kernel.parameters[index].bytes)
                refuse(cudaErrorInvalidValue, "argument " + std::to_string(index + 1) + " of `" + kernel.source_name + "` has one size on the host and another on the device; its type must not depend on __CUDA_ARCH__");
        kport::launch(kernel, configuration, arguments);
    });
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream) {
    return api([&] { launch(kernel_at(kernel), {grid, block, shared, stream}, arguments); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *address) {
    return api([&] {
        Kernel &kernel = kernel_at(address);
        Room room = room_of(kernel);
        result(attributes) = {kernel.shared_bytes, 0, 0, int(room.threads), 32, kernel.architecture / 10, kernel.architecture / 10, 0, int(room.dynamic_shared), -1};
    });
}

cudaError_t cudaFuncSetAttribute(const void *address, cudaFuncAttribute attribute, int value) {
    return api([&] {
        Kernel &kernel = kernel_at(address);
        if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return;
        require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0);
        size_t available = selected_device().properties.sharedMemPerBlockOptin;
        if (value + kernel.shared_bytes > available)
            refuse(cudaErrorInvalidValue, "`" + kernel.source_name + "` asks for more shared memory than the " + std::to_string(available) + " bytes of " + selected_device().name);
        kernel.dynamic_shared_limit = value;
    });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads, size_t shared) {
    return api([&] { result(blocks) = resident_blocks(kernel, threads, shared); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int threads, size_t shared, unsigned) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *kernel, int blocks, int threads) {
    return api([&] {
        result(shared) = room_of(kernel_at(kernel)).dynamic_shared / 128 * 128;
        while (*shared && resident_blocks(kernel, threads, *shared) < blocks) *shared -= 128;
    });
}

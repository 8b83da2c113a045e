// Memory from the driver. With SVM an address is real; without, it is a reserved one that stands for an offset.
#include <sys/mman.h>

#include "runtime.h"

namespace kport {

// NVIDIA takes 2 ms and 2 MiB for the smallest SVM allocation, so small requests share blocks.
constexpr size_t POOL_BYTES = 4 << 20, MAX_POOLED_BYTES = 256 << 10;
// What cudaMalloc gives, and what NVIDIA asks of a sub-buffer.
constexpr size_t ALIGNMENT = 512;
// Kernels that read a little past an allocation get away with it under CUDA.
constexpr size_t SLACK_BYTES = 4096;
// Addresses this far apart share a set of a CPU's first cache.
constexpr size_t CACHE_PERIOD = 4096;

struct Blocks : std::map<uintptr_t, Block> {};

struct Pool {
    char *next, *end;
    std::map<size_t, std::vector<char *>> freed;
};
struct Pools : std::map<std::pair<Device *, Placement>, Pool> {};

Block *block_at(const void *pointer) {
    Blocks &blocks = leaked<Blocks>();
    auto after = blocks.upper_bound(uintptr_t(pointer));
    if (after == blocks.begin()) return nullptr;
    Block &block = (--after)->second;
    return uintptr_t(pointer) - after->first < block.bytes ? &block : nullptr;
}

std::vector<Block *> blocks_of(Device &device) {
    std::vector<Block *> found;
    for (auto &[address, block] : leaked<Blocks>())
        if (block.device == &device) found.push_back(&block);
    return found;
}

// CUDA has no limit on one allocation. OpenCL's may be a quarter of the memory, though NVIDIA does not enforce it.
[[noreturn]] static void fail_to_allocate(const Device &device, size_t bytes) {
    uint64_t most = device_info<uint64_t>(device, cl::max_allocation);
    require(!device.is_nvidia && bytes > most, cudaErrorMemoryAllocation);
    refuse(cudaErrorMemoryAllocation, device.name + " allows " + std::to_string(most >> 20) + " MiB in one allocation; make several smaller ones");
}

static bool staggers(const Device &device) { return device.type & cl::cpu && device.sharing != Sharing::none; }

size_t page_offset(const Device &device, const char *pointer) { return staggers(device) ? uintptr_t(pointer) % CACHE_PERIOD / ALIGNMENT * ALIGNMENT : 0; }

// A CPU's driver starts each large block at the same place in a page. A loop over two such arrays then fights over one
// set of the cache, which made a stencil three times slower on AMD's Zen.
static size_t next_stagger(Device &device) {
    return staggers(device) ? std::exchange(device.stagger, (device.stagger + ALIGNMENT) % CACHE_PERIOD) : 0;
}

static char *new_block(Device &device, size_t bytes, bool is_host_visible) {
    size_t capacity = device.properties.totalGlobalMem;
    require(bytes <= capacity - std::min(capacity, device.bytes_allocated), cudaErrorMemoryAllocation);
    bool has_svm = device.sharing != Sharing::none, is_fine = is_host_visible && device.sharing >= Sharing::fine;
    size_t stagger = next_stagger(device);
    Block block = {&device, nullptr, stagger + bytes + (has_svm ? ALIGNMENT + SLACK_BYTES : 1), nullptr, is_host_visible, is_host_visible && !is_fine, true, {}};
    if (has_svm) block.base = (char *)cl::SVMAlloc(device.context, cl::read_write | (is_fine ? cl::fine_grain_buffer : cl::Flag()), block.bytes, 0);
    else block.base = (char *)mmap(nullptr, block.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!block.base || block.base == MAP_FAILED) fail_to_allocate(device, block.bytes);
    // A buffer over SVM shares its storage, and has the rectangular copies that SVM lacks.
    int status = 0;
    block.buffer = cl::CreateBuffer(device.context, cl::read_write | (has_svm ? cl::use_host_pointer : cl::Flag()), has_svm ? block.bytes : bytes,
                                    has_svm ? block.base : nullptr, &status);
    if (status) has_svm ? cl::SVMFree(device.context, block.base) : void(munmap(block.base, block.bytes));
    if (status) fail_to_allocate(device, block.bytes);
    if (block.migrates) {
        check(device, cl::EnqueueSVMMap(device.errands, true, cl::map_both_ways, block.base, block.bytes, 0, nullptr, nullptr), "mapping memory");
        block.is_on_device = false, device.has_managed_blocks = true;
    }
    device.bytes_allocated += block.bytes, ++device.epoch;
    leaked<Blocks>()[uintptr_t(block.base)] = block;
    return (char *)round_up(uintptr_t(block.base), ALIGNMENT) + stagger;
}

static void free_block(Block block) {
    Device &device = *block.device;
    if (block.migrates && !block.is_on_device) cl::EnqueueSVMUnmap(device.errands, block.base, 0, nullptr, nullptr), cl::Finish(device.errands);
    for (auto [offset, part] : block.parts)
        if (part) cl::ReleaseMemObject(part);
    cl::ReleaseMemObject(block.buffer);
    if (device.sharing == Sharing::none) munmap(block.base, block.bytes);
    else cl::SVMFree(device.context, block.base);
    device.bytes_allocated -= block.bytes, ++device.epoch;
    leaked<Blocks>().erase(uintptr_t(block.base));
}

static bool is_pooled(size_t bytes, Placement placement) { return placement != Placement::alone && bytes <= MAX_POOLED_BYTES; }

static size_t slot_bytes(size_t bytes) {
    size_t slot = ALIGNMENT;
    while (slot < bytes) slot *= 2;
    // A pointer to one allocation's end must not be taken for the next one's start.
    return slot == bytes ? slot + ALIGNMENT : slot;
}

char *reserve(Device &device, size_t bytes, Placement placement) {
    bool is_host_visible = placement == Placement::host_visible;
    if (!is_pooled(bytes, placement)) return new_block(device, bytes, is_host_visible);
    Pool &pool = leaked<Pools>()[{&device, placement}];
    size_t slot = slot_bytes(bytes);
    if (std::vector<char *> &freed = pool.freed[slot]; !freed.empty()) {
        char *reused = freed.back();
        return freed.pop_back(), reused;
    }
    if (size_t(pool.end - pool.next) < slot) pool.next = new_block(device, POOL_BYTES, is_host_visible), pool.end = pool.next + POOL_BYTES;
    return (pool.next += slot) - slot;
}

cl::Buffer buffer_from(Device &device, const char *pointer) {
    const Allocation *allocation = allocation_at(pointer);
    Block *block = allocation && allocation->base == pointer ? block_at(pointer) : nullptr;
    if (!block || block->device != &device || block->is_host_visible) return nullptr;
    if (!is_pooled(allocation->bytes, allocation->placement)) return pointer == block->base ? block->buffer : nullptr;
    // A slot keeps its size when it is used again.
    const size_t region[] = {size_t(pointer - block->base), slot_bytes(allocation->bytes)};
    auto [part, is_new] = block->parts.try_emplace(region[0]);
    if (is_new) part->second = cl::CreateSubBuffer(block->buffer, cl::read_write, cl::buffer_region, region, nullptr);
    return part->second;
}

void release(char *pointer, size_t bytes, Placement placement) {
    Block &block = *block_at(pointer);
    if (is_pooled(bytes, placement)) leaked<Pools>()[{block.device, placement}].freed[slot_bytes(bytes)].push_back(pointer);
    else free_block(block);
}

void release_all(Device &device) {
    for (Block *block : blocks_of(device)) free_block(*block);
    for (Placement placement : {Placement::pooled, Placement::host_visible}) leaked<Pools>().erase({&device, placement});
    device.has_managed_blocks = false;
}

void write_now(char *to, const void *from, size_t bytes) {
    Block &block = *block_at(to);
    cl::Queue queue = block.device->errands;
    // A blocking write only promises that its source may be reused.
    int status = cl::EnqueueWriteBuffer(queue, block.buffer, true, to - block.base, bytes, from, 0, nullptr, nullptr);
    check(*block.device, status ?: cl::Finish(queue), "a copy to the device");
}

void read_now(void *to, const char *from, size_t bytes) {
    Block &block = *block_at(from);
    check(*block.device, cl::EnqueueReadBuffer(block.device->errands, block.buffer, true, from - block.base, bytes, to, 0, nullptr, nullptr), "a copy from the device");
}

}

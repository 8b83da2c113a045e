// The runtime's state, and what its files offer each other.
//
// One lock guards everything. It is given up only while a thread waits for a device, so devices and streams are
// never freed, and nothing else may be held across a wait. Nothing is destroyed at exit, since programs call the
// runtime from their own static destructors.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "cuda_runtime_api.h"
#include "kport/stubs.h"
#include "opencl.h"

namespace kport {

struct Device;
using Stream = CUstream_st;
using Marker = std::shared_ptr<cl::EventHandle>;

// errors.cpp
struct Failure { cudaError_t code; };
[[noreturn]] void fail(cudaError_t);
// Fails where CUDA would not, and says why on standard error, since many programs check no status.
[[noreturn]] void refuse(cudaError_t, const std::string &why);
inline void require(bool holds, cudaError_t code = cudaErrorInvalidValue) { if (!holds) fail(code); }
void check(Device &, int status, const char *doing);
cudaError_t remember(cudaError_t);
std::recursive_mutex &lock();

template <class T> T &result(T *pointer) { return require(pointer != nullptr), *pointer; }
template <class T> T &leaked() { static T *object = new T(); return *object; }
inline size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

// The body of every call of the API.
template <class Work> cudaError_t api(Work work) {
    std::lock_guard<std::recursive_mutex> held(lock());
    try {
        work();
        return cudaSuccess;
    } catch (const Failure &failure) {
        return remember(failure.code);
    } catch (const std::bad_alloc &) {
        return remember(cudaErrorMemoryAllocation);
    }
}

template <class Wait> int unlocked(Wait wait) {
    lock().unlock();
    int status = wait();
    lock().lock();
    return status;
}

// devices.cpp
enum class Sharing { none, coarse, fine, system };

struct Device {
    cl::Platform platform;
    cl::Device id;
    int ordinal;
    uint64_t type;
    std::string name, platform_name, vendor, driver;
    // Why it cannot run CUDA's kernels, or null.
    const char *flaw;
    bool is_nvidia, has_timer;
    Sharing sharing;
    uint64_t local_memory;
    cudaDeviceProp properties;
    unsigned flags;
    size_t limits[cudaLimitPersistingL2CacheSize + 1];

    cl::Context context;
    // For the runtime's own blocking transfers, which wait for no stream.
    cl::Queue errands;
    // The default stream comes first.
    std::vector<Stream *> streams;
    // An error that every later call reports, until a reset.
    cudaError_t fatal;
    // Changes whenever a block is added or freed.
    uint64_t epoch;
    size_t bytes_allocated;
    // How far into its block the next allocation starts.
    size_t stagger;
    bool has_managed_blocks, may_have_reported;
    char *report, *heap;
    // Stands for an argument that the kernel does not use.
    char *placeholder;
};

const std::vector<Device *> &devices();
Device &device_number(int ordinal);
Device &selected_device();
// The device, opened and checked for a fatal error.
Device &usable(Device &);
inline Device &current_device() { return usable(selected_device()); }
bool is_exiting();

template <class T> T device_info(const Device &device, cl::Query query) {
    T value{};
    return cl::GetDeviceInfo(device.id, query, sizeof value, &value, nullptr) ? T{} : value;
}

// `ask` takes the last three arguments of an OpenCL query.
template <class Ask> std::string text_of(Ask ask) {
    size_t bytes = 0;
    if (ask(0, nullptr, &bytes)) return "";
    std::string text(bytes, 0);
    return ask(bytes, text.data(), nullptr) ? "" : text.c_str();
}

// properties.cpp
void describe(Device &);

}

// streams.cpp
struct CUstream_st {
    kport::Device *device;
    kport::cl::Queue queue;
    unsigned flags;
    bool is_open;
    // Counts of commands: all of them, those known to be done, and those that the default stream has waited for.
    uint64_t submitted, finished, joined;
    // How many of the default stream's this one has waited for.
    uint64_t followed;
    // How often it was closed and given to a new owner.
    uint64_t reopenings;
};

namespace kport {

Stream &new_stream(Device &, unsigned flags);
Stream &stream_of(cudaStream_t);
// Orders the next command as CUDA's default stream demands, and gives the queue for it.
cl::Queue begin(Stream &);
Marker adopt(cl::Event);
Marker mark(Stream &);
bool is_done(Device &, const Marker &);
void wait_for(Device &, Marker);
void finish(Stream &);
void finish(Device &);
// What follows every wait that a program asks for: output, faults and managed memory reach the host.
void settle(Device &);

// blocks.cpp: the device's own allocations. A small request is a part of one.
struct Block {
    Device *device;
    // The address of the buffer's first byte, which without SVM is only a reserved one.
    char *base;
    size_t bytes;
    cl::Buffer buffer;
    bool is_host_visible;
    // Coarse-grained memory that the host uses too belongs to one side at a time.
    bool migrates, is_on_device;
    // Sub-buffers by their offsets, made when first wanted. One that the driver refused is null.
    std::map<size_t, cl::Buffer> parts;
};

enum class Placement { pooled, alone, host_visible };
char *reserve(Device &, size_t bytes, Placement);
void release(char *, size_t bytes, Placement);
void release_all(Device &);
Block *block_at(const void *);
// Where in a page a copy of this memory must start to be as fast. 0 on a device where that does not matter.
size_t page_offset(const Device &, const char *);
// A buffer that starts at the pointer and shares its memory. Null unless plain device memory was allocated there.
cl::Buffer buffer_from(Device &, const char *);
std::vector<Block *> blocks_of(Device &);
void write_now(char *to, const void *from, size_t bytes);
void read_now(void *to, const char *from, size_t bytes);

// memory.cpp: what the program allocated.
struct Allocation {
    char *base;
    size_t bytes;
    cudaMemoryType type;
    Device *device;
    Placement placement;
    enum { in_block, pinned, registered } origin;
    unsigned flags;
    cl::Buffer pinned_buffer;
    // Copies for the devices that cannot reach host memory.
    std::map<Device *, char *> shadows;
};

char *allocate(Device &, size_t bytes, Placement = Placement::pooled);
void register_host(const void *, size_t bytes, cudaMemoryType, unsigned flags);
void deallocate(const void *);
void deallocate_all(Device &);
Allocation *allocation_at(const void *);

// managed.cpp
void move_to_device(Block &);
void move_to_host(Device &);
// Whether blocks may stay on the device after a launch, because a touch by the host is caught.
bool catches_host_access(const Device &);

// copies.cpp
struct Rows { const void *first; size_t pitch, slice; };
enum class Call { synchronous, asynchronous };
void copy(Rows to, Rows from, cudaExtent bytes, cudaMemcpyKind, cudaStream_t, Call);
inline void copy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    copy({to, bytes, bytes}, {from, bytes, bytes}, {bytes, 1, 1}, kind, stream, call);
}

// textures.cpp
const void *bound_image(Device &, const void *reference, bool is_surface, const std::string &name);
void forget_textures(Device &);
void forget_arrays(Device &);

// modules.cpp: the device code of one source file.
struct Symbol {
    std::string name;
    size_t bytes;
    std::string_view initial;
    const void *host;
    __kport::SymbolKind kind;
    std::map<Device *, char *> copies;
    // For a texture or surface reference: the image that each copy names.
    std::map<char *, const void *> images;
};

struct Parameter {
    enum Kind { value, pointer, dynamic_shared, symbol, report, heap } kind;
    size_t bytes;
    Symbol *variable;
    // Where a value holds pointers.
    std::vector<size_t> pointers;
};

// What a build of a kernel depends on, beyond the device.
struct Flavour {
    size_t recursion_depth;
    // The pointer arguments that are passed as numbers, since the driver does not take them.
    std::vector<unsigned> by_address;
    bool operator<(const Flavour &other) const { return std::tie(recursion_depth, by_address) < std::tie(other.recursion_depth, other.by_address); }
};

struct Built {
    cl::Kernel kernel;
    std::string options;
    // What each argument was last set to, as of `epoch`.
    std::vector<std::string> arguments;
    uint64_t epoch;
    // A block size that ran out of registers, which the next build must allow.
    size_t widest_block;
    // The driver's own limit on a block, and the static shared memory with what emulation adds.
    size_t max_threads, shared_bytes;
    // How its pointers are passed on a device with SVM.
    enum { undecided, as_buffers, as_addresses } passing;
};

struct Kernel {
    std::string key, name, source_name;
    std::string_view source, options;
    // The source of its variants and what they may vary, for `ktune app`; empty if it has none.
    std::string_view derived;
    std::string freedoms;
    size_t max_threads, shared_bytes, dynamic_shared_limit;
    // The value of __CUDA_ARCH__ that it was translated for.
    int architecture;
    bool follows_pointers, recurses;
    std::vector<Parameter> parameters;
    std::map<Device *, std::map<Flavour, Built>> built;
};

Kernel &kernel_of(__kport::Stub &);
Kernel &kernel_at(const void *address);
std::vector<Kernel *> all_kernels();
char *address_on(Device &, Symbol &);
void forget_symbols(Device &);

// programs.cpp
Built &built_for(Device &, Kernel &, const std::vector<unsigned> &by_address = {});
bool try_to_build(Device &, Kernel &);
void build_ahead(Device &);
// Calls `step` with 0, 1... below `count` in a child process, and gives how many of those calls returned.
size_t rehearse(size_t count, const std::function<void(size_t)> &step);

// launch.cpp
struct Launch {
    Stream &stream;
    size_t global[3], local[3], shared;
    const void *const *arguments;
};

// False if the kernel does not fit the device with such a block.
bool enqueue(Kernel &, const Launch &);

// database.cpp: false if the file cannot be read, or `visit` throws std::out_of_range.
using Row = std::vector<std::string_view>;
bool each_row(const std::string &path, std::string_view table, const std::function<void(const Row &)> &visit);

// tuned.cpp
std::string tuning_key(const Device &, const Kernel &);
Kernel *tuned_kernel(Device &, const Kernel &);
bool launch_tuned(const Kernel &, const Launch &);

// capture.cpp
bool is_capturing();
void observe(Kernel &, const Launch &, const std::function<void()> &enqueue);
void finish_capture();

// report.cpp: what kernels print, and why they stopped.
char *report_buffer(Device &);
char *heap_buffer(Device &);
void collect_report(Device &);

// profile.cpp
// Where a command should leave its event, or null if no profile is wanted. `name` is copied.
cl::Event *traced(Stream &, const char *category, std::string_view name, size_t bytes = 0);
// While set, a launch leaves its event there instead, for a capture to time it.
cl::Event *&timed_launch();
void write_profile();

}

// arrays.cpp
struct cudaArray {
    kport::Device *device;
    char *texels;
    cudaChannelFormatDesc format;
    cudaExtent extent;
    unsigned flags;
    size_t pitch, slice;
};

namespace kport {

size_t texel_bytes(const cudaChannelFormatDesc &);
const cudaArray &array_of(cudaArray_const_t);

}

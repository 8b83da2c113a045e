// Builds the kernels, and keeps the binaries on disk.
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "runtime.h"

namespace kport {

// A frame takes about this much of CUDA's stack, so the default of 1 KiB allows 128 calls.
constexpr size_t STACK_BYTES_PER_CALL = 8;

// A program with more kernels than this seldom launches them all.
constexpr size_t MAX_KERNELS_BUILT_AHEAD = 12;

// A kernel that does not build is no error until it is launched.
static bool is_ahead;

// Whether a kernel that is not on disk yet must be left alone.
static bool is_loading_only;

static std::string fingerprint(std::string_view bytes) {
    __uint128_t hash = __uint128_t(0x6c62272e07bb0142) << 64 | 0x62b821756295c58d;
    for (unsigned char byte : bytes) hash = (hash ^ byte) * (__uint128_t(1) << 88 | 0x13b);
    char text[33];
    snprintf(text, sizeof text, "%016lx%016lx", uint64_t(hash >> 64), uint64_t(hash));
    return text;
}

// Empty if there is none.
static std::string cache_folder() {
    auto variable = [](const char *name) { return std::string(getenv(name) ?: ""); };
    if (!variable("KPORT_CACHE").empty()) return variable("KPORT_CACHE") + "/kernels";
    if (!variable("XDG_CACHE_HOME").empty()) return variable("XDG_CACHE_HOME") + "/kport/kernels";
    return variable("HOME").empty() ? "" : variable("HOME") + "/.cache/kport/kernels";
}

// A file starts with the fingerprint of the rest, since drivers crash on damaged binaries.
static cl::Program load_binary(Device &device, const std::string &path, const std::string &options) {
    std::ostringstream contents;
    contents << std::ifstream(path, std::ios::binary).rdbuf();
    std::string file = contents.str();
    if (file.size() <= 32 || file.compare(0, 32, fingerprint(std::string_view(file).substr(32))) != 0) return nullptr;
    const char *binary = file.data() + 32;
    size_t bytes = file.size() - 32;
    int status = 0;
    cl::Program program = cl::CreateProgramWithBinary(device.context, 1, &device.id, &bytes, &binary, nullptr, &status);
    if (status) return nullptr;
    return cl::BuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr) ? (cl::ReleaseProgram(program), nullptr) : program;
}

static void store_binary(cl::Program program, const std::string &path) {
    size_t bytes = 0;
    if (cl::GetProgramInfo(program, cl::binary_sizes, sizeof bytes, &bytes, nullptr) || bytes == 0) return;
    std::string binary(bytes, 0), draft = path + '.' + std::to_string(getpid());
    char *target = binary.data();
    if (cl::GetProgramInfo(program, cl::binaries, sizeof target, &target, nullptr)) return;
    for (size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;) mkdir(path.substr(0, slash).c_str(), 0700);
    bool is_written = bool(std::ofstream(draft, std::ios::binary) << fingerprint(binary) << binary << std::flush);
    if (!is_written || rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
}

static cl::Program compile(Device &device, const Kernel &kernel, std::string_view source, const std::string &options) {
    require(!is_loading_only, cudaErrorNoKernelImageForDevice);
    const char *text = source.data();
    size_t length = source.size();
    int status = 0;
    cl::Program program = cl::CreateProgramWithSource(device.context, 1, &text, &length, &status);
    check(device, status, "loading a kernel");
    if (cl::BuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr) == 0) return program;
    std::string log = text_of([&](auto... answer) { return cl::GetProgramBuildInfo(program, device.id, cl::build_log, answer...); });
    cl::ReleaseProgram(program);
    require(!is_ahead, cudaErrorNoKernelImageForDevice);
    if (source.find("cl_khr_fp64") != source.npos && !device_info<uint64_t>(device, cl::double_config))
        refuse(cudaErrorNoKernelImageForDevice, "`" + kernel.source_name + "` uses double, which " + device.name + " lacks; use float, or pick another device with KPORT_DEVICE\n" + log);
    std::string extensions = text_of([&](auto... answer) { return cl::GetDeviceInfo(device.id, cl::extensions, answer...); });
    for (const char *needed : {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"})
        if (source.find(needed) != source.npos && extensions.find(needed) == extensions.npos)
            refuse(cudaErrorNoKernelImageForDevice, "`" + kernel.source_name + "` uses 64-bit atomics or the heap, and " + device.name + " lacks " + needed + "; pick another device with KPORT_DEVICE");
    refuse(cudaErrorNoKernelImageForDevice, "`" + kernel.source_name + "` does not build on " + device.name +
                                                "; `kport cc --keep` saves its source, and KPORT_DEVICE picks another device\n" + log);
}

static cl::Kernel build(Device &device, const Kernel &kernel, std::string_view source, const std::string &options) {
    std::string folder = cache_folder();
    std::string path = folder + '/' + fingerprint(device.platform_name + '\n' + device.name + '\n' + device.driver + '\n' + options + '\n' + std::string(source));
    cl::Program program = folder.empty() ? nullptr : load_binary(device, path, options);
    if (!program) {
        program = compile(device, kernel, source, options);
        if (!folder.empty()) store_binary(program, path);
    }
    int status = 0;
    cl::Kernel made = cl::CreateKernel(program, kernel.name.c_str(), &status);
    cl::ReleaseProgram(program);
    check(device, status, "creating a kernel");
    return made;
}

Built &built_for(Device &device, Kernel &kernel, const std::vector<unsigned> &by_address) {
    size_t depth = kernel.recurses ? std::max<size_t>(device.limits[cudaLimitStackSize], 1024) / STACK_BYTES_PER_CALL : 0;
    Built &built = kernel.built[&device][{depth, by_address}];
    if (built.kernel) return built;
    if (kernel.follows_pointers && device.sharing == Sharing::none)
        refuse(cudaErrorNotSupported, "`" + kernel.source_name + "` follows pointers that are stored in memory or in a struct, or uses a texture or the heap. " +
                                          device.name + " has no shared virtual memory, which that needs: pass each pointer as an argument of its own, or pick another device with KPORT_DEVICE");
    built.options = "-w" + std::string(kernel.options);
    if (depth) built.options += " -DKP_RECURSION_DEPTH=" + std::to_string(depth);
    if (device.sharing == Sharing::none || !by_address.empty()) built.options += by_address.empty() ? " -DKP_OFFSETS=1" : " -DKP_OFFSETS=0";
    for (unsigned index : by_address) built.options += " -DKP_ADDRESS_" + std::to_string(index);
    // Launch bounds promise that a block of that size fits in the registers.
    size_t threads = std::max(built.widest_block, kernel.max_threads);
    if (device.is_nvidia && threads > 256) built.options += " -cl-nv-maxrregcount=" + std::to_string(65536 / round_up(threads, 128) / 8 * 8);
    built.kernel = build(device, kernel, kernel.source, built.options), built.epoch = UINT64_MAX;
    built.max_threads = SIZE_MAX, built.shared_bytes = 0;
    // NVIDIA understates the one and overstates the other, and refuses the launches that do not fit.
    if (device.is_nvidia) return built;
    cl::GetKernelWorkGroupInfo(built.kernel, device.id, cl::kernel_group_size, sizeof built.max_threads, &built.max_threads, nullptr);
    cl::GetKernelWorkGroupInfo(built.kernel, device.id, cl::kernel_local_size, sizeof built.shared_bytes, &built.shared_bytes, nullptr);
    return built;
}

bool try_to_build(Device &device, Kernel &kernel) try {
    if (kernel.follows_pointers && device.sharing == Sharing::none) return false;
    is_ahead = true, built_for(device, kernel), is_ahead = false;
    return true;
} catch (const Failure &) {
    return is_ahead = false;
}

// Programs time their first launch, and expect start-up costs to be behind them by then. But a kernel that is never
// launched must not crash the program in the driver's compiler:
// - For a CPU, a child process compiles each kernel first, and leaves the binary on disk.
// - A child must not touch a GPU's driver; NVIDIA's then hangs. So only the binaries on disk are loaded, except for
//   NVIDIA, whose compiler nvcc would have run on every kernel too.
void build_ahead(Device &device) {
    std::vector<Kernel *> kernels = all_kernels(), missing;
    for (Kernel *kernel : kernels) {
        if (tuned_kernel(device, *kernel) || kernels.size() > MAX_KERNELS_BUILT_AHEAD || kernel->recurses) continue;
        is_loading_only = !device.is_nvidia;
        if (!try_to_build(device, *kernel) && device.type & cl::cpu) missing.push_back(kernel);
        is_loading_only = false;
    }
    auto build = [&](size_t index) { try_to_build(device, *missing[index]); };
    for (size_t index = 0, safe = rehearse(missing.size(), build); index < safe; ++index) build(index);
}

}

// Finding, choosing, opening and resetting devices.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>

#include <sstream>

#include "runtime.h"

namespace kport {

static thread_local int selected_ordinal;
static bool has_exited;

static bool load_opencl() {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!library) library = dlopen("libOpenCL.so", RTLD_NOW);
    if (!library) return false;
    // A preloaded library, such as a tracer, comes first.
    auto find = [&](const char *name) { return dlsym(dlsym(RTLD_DEFAULT, name) ? RTLD_DEFAULT : library, name); };
#define KPORT_LOAD(name, ...) cl::name = reinterpret_cast<decltype(cl::name)>(find("cl" #name));
    KPORT_OPENCL(KPORT_LOAD)
#undef KPORT_LOAD
    return cl::EnqueueMarkerWithWaitList != nullptr;
}

static std::string lowered(std::string text) {
    for (char &letter : text) letter = char(tolower((unsigned char)letter));
    return text;
}

static Sharing sharing_of(const Device &device) {
    auto offered = cl::SVMAlloc ? device_info<uint64_t>(device, cl::svm_capabilities) : 0;
    Sharing best = offered & cl::svm_system && offered & cl::svm_fine ? Sharing::system
                   : offered & cl::svm_fine                           ? Sharing::fine
                   : offered & cl::svm_coarse                         ? Sharing::coarse
                                                                      : Sharing::none;
    const char *limit = getenv("KPORT_SVM");
    if (!limit || !*limit) return best;
    int level = 0;
    for (const char *name : {"none", "coarse", "fine", "system"})
        if (strcmp(limit, name) == 0) return std::min(best, Sharing(level));
        else ++level;
    refuse(cudaErrorInitializationError, "KPORT_SVM must be none, coarse, fine or system");
}

static const char *flaw_of(const Device &device, const std::string &version) {
    // A call that the driver does not have crashes in the loader.
    if (version.rfind("OpenCL 1.0", 0) == 0 || version.rfind("OpenCL 1.1", 0) == 0) return "it is older than OpenCL 1.2";
    if (!device_info<unsigned>(device, cl::available)) return "it is not available";
    if (!device_info<unsigned>(device, cl::compiler_available)) return "it has no compiler";
    // Structs would have another layout than the host's.
    if (device_info<unsigned>(device, cl::address_bits) != 64) return "it is not a 64-bit device";
    return device_info<unsigned>(device, cl::little_endian) ? nullptr : "it is big-endian";
}

// Two of PoCL 7's optimisations give wrong results. This runs before the program has threads that read the environment.
__attribute__((constructor(101))) static void make_pocl_careful() {
    setenv("POCL_PREGION_VALUE_REMAT", "0", false);
    setenv("POCL_FORCE_PARALLEL_OUTER_LOOP", "0", false);
}

// PoCL keeps a whole block's variables on the stack of a thread that it starts with the default size.
struct LargeStacks {
    static constexpr size_t BYTES = 256 << 20;
    size_t before = 0;

    LargeStacks() {
        rlimit addresses = {};
        if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur == RLIM_INFINITY) before = exchange(BYTES);
    }
    ~LargeStacks() { if (before) exchange(before); }

    static size_t exchange([[maybe_unused]] size_t bytes) {
        size_t old = 0;
#ifdef __GLIBC__
        pthread_attr_t attributes;
        if (pthread_getattr_default_np(&attributes)) return 0;
        pthread_attr_getstacksize(&attributes, &old), pthread_attr_setstacksize(&attributes, bytes);
        if (old <= BYTES) pthread_setattr_default_np(&attributes);
        pthread_attr_destroy(&attributes);
#endif
        return old <= BYTES ? old : 0;
    }
};

static std::vector<Device *> installed_devices() {
    LargeStacks while_drivers_start;
    std::vector<Device *> found;
    cl::Platform platforms[64];
    unsigned platform_count = 0;
    if (!load_opencl() || cl::GetPlatformIDs(64, platforms, &platform_count)) return found;
    for (unsigned p = 0; p < std::min(platform_count, 64u); ++p) {
        cl::Device ids[64];
        unsigned count = 0;
        if (cl::GetDeviceIDs(platforms[p], cl::all_devices, 64, ids, &count)) continue;
        for (unsigned d = 0; d < std::min(count, 64u); ++d) {
            Device &device = *found.emplace_back(new Device());
            device.platform = platforms[p], device.id = ids[d], device.ordinal = int(found.size()) - 1;
            auto text = [&](cl::Query query) { return text_of([&](auto... answer) { return cl::GetDeviceInfo(device.id, query, answer...); }); };
            device.name = text(cl::device_name), device.vendor = text(cl::device_vendor), device.driver = text(cl::driver_version);
            device.platform_name = text_of([&](auto... answer) { return cl::GetPlatformInfo(device.platform, cl::platform_name, answer...); });
            device.type = device_info<uint64_t>(device, cl::device_type);
            device.is_nvidia = device.platform_name.find("NVIDIA") != std::string::npos;
            device.has_timer = device_info<size_t>(device, cl::timer_resolution) != 0;
            device.flaw = flaw_of(device, text(cl::device_version));
            device.sharing = sharing_of(device);
        }
    }
    return found;
}

static bool is_selected(const Device &device, const std::string &wanted) {
    if (wanted == "all" || wanted == "opencl") return true;
    if (wanted == "cpu" || wanted == "gpu") return device.type & (wanted == "cpu" ? cl::cpu : cl::gpu);
    if (wanted.rfind("opencl:", 0) == 0) return wanted == "opencl:" + std::to_string(device.ordinal);
    // PoCL's names do not always hold its usual one.
    std::string alias = device.platform_name == "Portable Computing Language" ? "\npocl" : "";
    return lowered(device.name + '\n' + device.platform_name + '\n' + device.vendor + alias).find(wanted) != std::string::npos;
}

// Keeps the devices that CUDA_VISIBLE_DEVICES lists by their numbers, in its order. As under CUDA, the list ends at
// the first entry that names none. NVIDIA's driver reads the variable itself, so its devices are already the listed ones.
static std::vector<Device *> visible_devices(const std::vector<Device *> &candidates, const char *list) {
    std::vector<Device *> visible;
    std::copy_if(candidates.begin(), candidates.end(), std::back_inserter(visible), [](Device *device) { return device->is_nvidia; });
    if (!visible.empty()) return visible;
    std::istringstream entries(list);
    size_t number;
    for (char comma = ','; comma == ',' && entries >> number && number < candidates.size(); entries >> comma) {
        if (std::find(visible.begin(), visible.end(), candidates[number]) != visible.end()) return {};
        visible.push_back(candidates[number]);
    }
    return visible;
}

static std::vector<Device *> choose_devices(std::string &problem) {
    std::vector<Device *> installed = installed_devices(), chosen;
    auto is_discrete = [](Device *device) { return !device_info<unsigned>(*device, cl::host_unified_memory); };
    auto rank = [&](Device *device) { return device->type & cl::gpu ? int(!is_discrete(device)) : device->type & cl::cpu ? 3 : 2; };
    std::stable_sort(installed.begin(), installed.end(), [&](Device *a, Device *b) { return rank(a) < rank(b); });
    const char *variable = getenv("KPORT_DEVICE");
    std::string selection = variable && *variable ? variable : "all", listing;
    for (Device *device : installed) {
        listing += "\n  opencl:" + std::to_string(device->ordinal) + "  " + device->name + " (" + device->platform_name + ")";
        if (device->flaw) listing += std::string(": ") + device->flaw;
    }
    std::istringstream parts(lowered(selection));
    for (std::string wanted; getline(parts >> std::ws, wanted, ',');) {
        bool matched = false;
        for (Device *device : installed) {
            if (!is_selected(*device, wanted) || device->flaw) continue;
            if (std::find(chosen.begin(), chosen.end(), device) == chosen.end()) chosen.push_back(device);
            matched = true;
        }
        if (matched) continue;
        problem = installed.empty() ? "there is no OpenCL device; install your GPU's OpenCL driver, or PoCL (pocl-opencl-icd) for the CPU"
                                    : "KPORT_DEVICE=" + selection + ": no usable device matches `" + wanted + "`; there are" + listing;
        return {};
    }
    if (const char *list = getenv("CUDA_VISIBLE_DEVICES")) {
        // A job's list of GPUs does not hide a CPU that KPORT_DEVICE asks for.
        auto is_listed = [&](Device *device) { return !(variable && *variable) || device->type & cl::gpu; };
        std::vector<Device *> listed, exempt;
        std::partition_copy(chosen.begin(), chosen.end(), std::back_inserter(listed), std::back_inserter(exempt), is_listed);
        listed = visible_devices(listed, list);
        bool is_exempt_first = !chosen.empty() && !is_listed(chosen[0]);
        listed.insert(is_exempt_first ? listed.begin() : listed.end(), exempt.begin(), exempt.end());
        chosen = listed;
        if (chosen.empty()) problem = std::string("CUDA_VISIBLE_DEVICES=") + list + " hides every device; there are" + listing;
    }
    for (size_t index = 0; index < chosen.size(); ++index) chosen[index]->ordinal = int(index), describe(*chosen[index]);
    return chosen;
}

struct Census {
    std::vector<Device *> devices;
    std::string problem = "KPORT_DEVICE names no device";
    bool is_taken;
};

const std::vector<Device *> &devices() {
    require(!has_exited, cudaErrorCudartUnloading);
    Census &census = leaked<Census>();
    if (!census.is_taken) census.devices = choose_devices(census.problem), census.is_taken = true;
    if (census.devices.empty()) refuse(cudaErrorNoDevice, census.problem);
    return census.devices;
}

bool is_exiting() { return has_exited; }

Device &device_number(int ordinal) {
    require(size_t(ordinal) < devices().size(), cudaErrorInvalidDevice);
    return *devices()[ordinal];
}

Device &selected_device() { return device_number(selected_ordinal); }

static void drain_devices() {
    for (Device *device : leaked<Census>().devices)
        if (device->context && !device->fatal && !has_exited) api([&] { finish(*device), settle(*device); });
}

// A driver's threads crash if its statics go while they work, and those may be destroyed before any `atexit`
// handler of ours runs. The exiting thread's own variables are destroyed earlier still.
static thread_local struct Drain { bool is_armed; ~Drain() { if (is_armed) drain_devices(); } } drain;
__attribute__((constructor)) static void arm_drain() { drain.is_armed = true; }

Device &usable(Device &device) {
    require(!has_exited, cudaErrorCudartUnloading);
    require(!device.fatal, device.fatal);
    if (device.context) return device;
    int status = 0;
    const intptr_t properties[] = {0x1084, intptr_t(device.platform), 0};
    cl::Context context = cl::CreateContext(properties, 1, &device.id, nullptr, nullptr, &status);
    if (!status) device.errands = cl::CreateCommandQueue(context, device.id, 0, &status);
    if (status) refuse(cudaErrorDevicesUnavailable, "cannot open " + device.name + ": OpenCL error " + std::to_string(status));
    device.context = context;
    new_stream(device, 0);
    build_ahead(device);
    atexit([] {
        drain_devices();
        if (!has_exited) api(write_profile), api(finish_capture);
        has_exited = true;
    });
    return device;
}

static void reset(Device &device) {
    if (!device.context) return;
    try {
        finish(device), settle(device);
    } catch (const Failure &) {
        // Ending a fatal error is what a reset is for.
    }
    forget_textures(device), forget_arrays(device), forget_symbols(device), deallocate_all(device), release_all(device);
    for (Stream *stream : device.streams) stream->is_open = stream == device.streams[0];
    device.report = device.heap = device.placeholder = nullptr;
    device.fatal = cudaSuccess, device.may_have_reported = false;
    describe(device);
}

}

cudaError_t cudaGetDeviceCount(int *count) {
    return api([&] { result(count) = 0, *count = int(devices().size()); });
}

cudaError_t cudaGetDevice(int *ordinal) { return api([&] { result(ordinal) = selected_device().ordinal; }); }
cudaError_t cudaSetDevice(int ordinal) { return api([&] { selected_ordinal = device_number(ordinal).ordinal; }); }
cudaError_t cudaInitDevice(int ordinal, unsigned, unsigned) { return api([&] { usable(device_number(ordinal)); }); }
cudaError_t cudaDeviceReset() { return api([] { if (!has_exited) reset(selected_device()); }); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

cudaError_t cudaDeviceSynchronize() {
    return api([] {
        Device &device = current_device();
        finish(device), settle(device);
    });
}

cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

// For `ktune app`, which sets KPORT_CAPTURE to a folder: times each launch, and saves one of each kernel with its data.
//
// A kernel gets a folder, with `original.cl`, `derived.cl`, a file for each argument and `launch`. That has a line for
// each fact: its name, then its words.
#include <sys/stat.h>

#include <chrono>
#include <fstream>

#include "runtime.h"

namespace kport {

constexpr size_t MAX_LAUNCH_BYTES = size_t(1) << 30, MAX_CAPTURED_BYTES = size_t(4) << 30;

struct Observed {
    std::string folder, facts, obstacle;
    size_t launches, bytes;
    double seconds;
    // Of the largest launch that was looked at, and of the one that was saved if it changed its data.
    double most_threads, saved_threads;
    // Each value argument as it always was; empty once it has changed. The launch's sizes come last.
    std::vector<std::string> constants;
};

struct Capture {
    std::string folder = getenv("KPORT_CAPTURE") ?: "";
    std::map<std::pair<Kernel *, Device *>, Observed> kernels;
    size_t bytes = 0;

    // ktune also watches a program's own OpenCL calls, and would see each launch twice.
    Capture() {
        if (!folder.empty()) unsetenv("KTUNE_CAPTURE");
    }
};

bool is_capturing() { return !leaked<Capture>().folder.empty(); }

static bool save(const std::string &path, std::string_view bytes) { return bool(std::ofstream(path, std::ios::binary) << bytes << std::flush); }

// A launch's arguments before it ran, or what stands in the way of saving them.
struct Snapshot {
    std::string obstacle;
    std::vector<std::string_view> places;
    std::vector<std::string> contents;
    size_t bytes;
};

static std::string contents_of(const Parameter &parameter, std::string_view place) {
    Block *block = parameter.kind == Parameter::value ? nullptr : block_at(place.data());
    if (!block || block->is_host_visible) return std::string(place);
    std::string copy(place.size(), 0);
    read_now(copy.data(), place.data(), copy.size());
    return copy;
}

static const char *why_not_derived(const Kernel &kernel) {
    auto takes = [&](auto kind) { return std::any_of(kernel.parameters.begin(), kernel.parameters.end(), [&](const Parameter &each) { return each.kind == kind; }); };
    if (kernel.recurses) return "it recurses";
    if (takes(Parameter::heap)) return "it allocates memory";
    if (kernel.follows_pointers) return "it uses a texture, or a pointer that is stored in a struct or in memory";
    if (takes(Parameter::report)) return "it prints, asserts or calls through a pointer";
    return "only some of its threads reach a barrier or a warp function";
}

static Snapshot take(const Observed &seen, const Kernel &kernel, const Launch &launch) {
    Device &device = *launch.stream.device;
    if (kernel.derived.empty()) return {why_not_derived(kernel), {}, {}, 0};
    Snapshot taken = {};
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Parameter &parameter = kernel.parameters[index];
        const char *pointer = pointer_argument(device, parameter, launch.arguments, index);
        Allocation *allocation = allocation_at(pointer);
        if (parameter.kind == Parameter::value) taken.places.emplace_back(static_cast<const char *>(launch.arguments[index]), parameter.bytes);
        else if (parameter.kind == Parameter::dynamic_shared) taken.places.emplace_back();
        else if (allocation) taken.bytes += taken.places.emplace_back(pointer, allocation->base + allocation->bytes - pointer).size();
        else return {"an argument is null, or points into no allocation", {}, {}, 0};
    }
    if (taken.bytes > MAX_LAUNCH_BYTES || leaked<Capture>().bytes - seen.bytes + taken.bytes > MAX_CAPTURED_BYTES)
        return {"its data passes the limit of 1 GiB a launch, or 4 GiB in all", {}, {}, 0};
    move_to_host(device);
    for (size_t index = 0; index < taken.places.size(); ++index) taken.contents.push_back(contents_of(kernel.parameters[index], taken.places[index]));
    return taken;
}

static bool has_changed(const Snapshot &taken, const Kernel &kernel, Device &device) {
    move_to_host(device);
    for (size_t index = 0; index < taken.places.size(); ++index)
        if (contents_of(kernel.parameters[index], taken.places[index]) != taken.contents[index]) return true;
    return false;
}

static void keep(const Snapshot &taken, Observed &seen, const Kernel &kernel, const Launch &launch) {
    seen.obstacle = taken.obstacle;
    if (!seen.obstacle.empty()) return;
    leaked<Capture>().bytes += taken.bytes - std::exchange(seen.bytes, taken.bytes);
    auto triple = [](const size_t *sizes) { return std::to_string(sizes[0]) + ' ' + std::to_string(sizes[1]) + ' ' + std::to_string(sizes[2]) + '\n'; };
    seen.facts = "global " + triple(launch.global) + "local " + triple(launch.local) + "shared " + std::to_string(launch.shared) + "\naliased " + (has_aliases(kernel, launch) ? "1" : "0") + "\nkinds";
    bool is_whole = save(seen.folder + "/original.cl", kernel.source) && save(seen.folder + "/derived.cl", kernel.derived);
    for (size_t index = 0; index < taken.contents.size(); ++index) {
        Parameter::Kind kind = kernel.parameters[index].kind;
        is_whole = is_whole && save(seen.folder + '/' + std::to_string(index), taken.contents[index]);
        seen.facts += kind == Parameter::value ? " value" : kind == Parameter::dynamic_shared ? " local" : kind == Parameter::symbol ? " symbol" : " buffer";
    }
    seen.facts += "\npage_offsets";
    for (std::string_view place : taken.places) seen.facts += ' ' + std::to_string(page_offset(*launch.stream.device, place.data()));
    if (!is_whole) seen.facts.clear(), seen.obstacle = "its data could not be written; is the temporary folder full?";
}

static void write_facts(const Observed &seen, const Kernel &kernel, const Device &device) {
    std::string text = "name " + kernel.name + "\nsource_name " + kernel.source_name + "\nkey " + tuning_key(device, kernel) + "\ndevice " + device.name +
                       "\nplatform " + device.platform_name + "\noptions" + std::string(kernel.options) + "\nfreedoms " + kernel.freedoms + "\nlaunches " + std::to_string(seen.launches) +
                       "\nmicroseconds " + std::to_string(size_t(seen.seconds * 1e6)) + "\nobstacle " + (seen.facts.empty() ? seen.obstacle : "") + "\nconstant";
    for (size_t index = 0; index < seen.constants.size(); ++index)
        if (!seen.constants[index].empty()) text += ' ' + std::to_string(index);
    save(seen.folder + "/launch", text + '\n' + seen.facts + '\n');
}

// Releases the event. 0 if the device has no timer.
static double seconds_on_device(cl::Event event) {
    if (!event) return 0;
    int64_t started = 0, ended = 0;
    bool is_timed = !cl::GetEventProfilingInfo(event, cl::time_started, sizeof started, &started, nullptr) && !cl::GetEventProfilingInfo(event, cl::time_ended, sizeof ended, &ended, nullptr);
    cl::ReleaseEvent(event);
    return is_timed ? double(ended - started) * 1e-9 : 0;
}

void observe(Kernel &kernel, const Launch &launch, const std::function<void()> &enqueue) {
    Capture &capture = leaked<Capture>();
    Device &device = *launch.stream.device;
    Observed &seen = capture.kernels[{&kernel, &device}];
    std::vector<std::string> values;
    for (size_t index = 0; index < own_parameter_count(kernel); ++index) values.emplace_back(static_cast<const char *>(launch.arguments[index]), kernel.parameters[index].bytes);
    for (size_t size : launch.global) values.push_back(std::to_string(size));
    if (seen.launches++ == 0) {
        seen.folder = capture.folder + '/' + std::to_string(getpid()) + '-' + std::to_string(capture.kernels.size()), seen.constants = values;
        mkdir(seen.folder.c_str(), 0700);
    }
    for (size_t index = 0; index < values.size(); ++index)
        if (values[index] != seen.constants[index]) seen.constants[index].clear();
    check(device, cl::Finish(begin(launch.stream)), "waiting for the device");
    // The first launches often see little or empty data, so each fourfold of their number or their size is looked at.
    const double threads = double(launch.global[0]) * double(launch.global[1]) * double(launch.global[2]);
    const bool is_fourfold = __builtin_popcountll(seen.launches) == 1 && __builtin_ctzll(seen.launches) % 2 == 0;
    const bool lacks_telling_launch = seen.saved_threads == 0 && seen.launches <= 16;
    const bool is_due = lacks_telling_launch || (is_fourfold && 2 * threads > seen.saved_threads) || threads >= 4 * seen.most_threads;
    const Snapshot taken = is_due ? take(seen, kernel, launch) : Snapshot{};
    auto start = std::chrono::steady_clock::now();
    cl::Event event = nullptr;
    {
        // A launch that fails throws.
        std::shared_ptr<void> reset(nullptr, [](void *) { timed_launch() = nullptr; });
        timed_launch() = &event, enqueue();
    }
    check(device, cl::Finish(launch.stream.queue), "waiting for the device");
    double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    // The host's clock also counts the time in which the driver compiles the kernel.
    if (double on_device = seconds_on_device(event); on_device > 0) seconds = on_device;
    // The first launch meets cold caches and fresh pages, so the second stands for both.
    seen.seconds = seen.launches == 2 ? 2 * seconds : seen.seconds + seconds;
    if (is_due) {
        // A launch that repeats an earlier one changes nothing, so it could not tell a wrong variant.
        bool is_telling = has_changed(taken, kernel, device);
        if (is_telling || seen.facts.empty()) keep(taken, seen, kernel, launch), seen.saved_threads = is_telling ? threads : 0;
        seen.most_threads = std::max(seen.most_threads, threads);
    }
    // A program may end without its exit handlers.
    if (is_due || is_fourfold) write_facts(seen, kernel, device);
}

void finish_capture() {
    for (auto &[key, seen] : leaked<Capture>().kernels) write_facts(seen, *key.first, *key.second);
}

}

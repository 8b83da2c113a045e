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

// Gives what stands in the way, if anything does.
static std::string snapshot(Observed &seen, Kernel &kernel, const Launch &launch) {
    Capture &capture = leaked<Capture>();
    Device &device = *launch.stream.device;
    if (kernel.derived.empty()) return "its threads wait at different places, print, recurse or follow stored pointers";
    std::vector<std::string_view> parts;
    size_t bytes = 0;
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Parameter &parameter = kernel.parameters[index];
        const char *pointer = pointer_argument(device, parameter, launch.arguments, index);
        Allocation *allocation = allocation_at(pointer);
        if (parameter.kind == Parameter::value) parts.emplace_back(static_cast<const char *>(launch.arguments[index]), parameter.bytes);
        else if (parameter.kind == Parameter::dynamic_shared) parts.emplace_back();
        else if (allocation) bytes += parts.emplace_back(pointer, allocation->base + allocation->bytes - pointer).size();
        else return "an argument is null, or points into no allocation";
    }
    if (bytes > MAX_LAUNCH_BYTES || capture.bytes - seen.bytes + bytes > MAX_CAPTURED_BYTES) return "its data passes the limit of 1 GiB a launch, or 4 GiB in all";
    capture.bytes += bytes - std::exchange(seen.bytes, bytes);
    move_to_host(device);
    auto triple = [](const size_t *sizes) { return std::to_string(sizes[0]) + ' ' + std::to_string(sizes[1]) + ' ' + std::to_string(sizes[2]) + '\n'; };
    seen.facts = "global " + triple(launch.global) + "local " + triple(launch.local) + "shared " + std::to_string(launch.shared) + "\naliased " + (has_aliases(kernel, launch) ? "1" : "0") + "\nkinds";
    for (size_t index = 0; index < parts.size(); ++index) {
        Parameter::Kind kind = kernel.parameters[index].kind;
        Block *block = kind == Parameter::value ? nullptr : block_at(parts[index].data());
        std::string copy(block && !block->is_host_visible ? parts[index].size() : 0, 0);
        if (!copy.empty()) read_now(copy.data(), parts[index].data(), copy.size());
        if (!save(seen.folder + '/' + std::to_string(index), copy.empty() ? parts[index] : copy)) return "its data could not be written; is the temporary folder full?";
        seen.facts += kind == Parameter::value ? " value" : kind == Parameter::dynamic_shared ? " local" : kind == Parameter::symbol ? " symbol" : " buffer";
    }
    return save(seen.folder + "/original.cl", kernel.source) && save(seen.folder + "/derived.cl", kernel.derived) ? "" : "its source could not be written";
}

static void write_facts(const Observed &seen, const Kernel &kernel, const Device &device) {
    std::string text = "name " + kernel.name + "\nsource_name " + kernel.source_name + "\nkey " + tuning_key(device, kernel) + "\ndevice " + device.name +
                       "\nplatform " + device.platform_name + "\noptions" + std::string(kernel.options) + "\nfreedoms " + kernel.freedoms + "\nlaunches " + std::to_string(seen.launches) +
                       "\nmicroseconds " + std::to_string(size_t(seen.seconds * 1e6)) + "\nobstacle " + (seen.facts.empty() ? seen.obstacle : "") + "\nconstant";
    for (size_t index = 0; index < seen.constants.size(); ++index)
        if (!seen.constants[index].empty()) text += ' ' + std::to_string(index);
    save(seen.folder + "/launch", text + '\n' + seen.facts + '\n');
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
    // The first launches often see empty data, so each fourfold of them replaces the snapshot.
    bool is_due = __builtin_popcountll(seen.launches) == 1 && __builtin_ctzll(seen.launches) % 2 == 0;
    if (is_due && !(seen.obstacle = snapshot(seen, kernel, launch)).empty()) seen.facts.clear();
    auto start = std::chrono::steady_clock::now();
    enqueue();
    check(device, cl::Finish(launch.stream.queue), "waiting for the device");
    double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    // Some drivers compile at the first launch, so the second stands for both.
    seen.seconds = seen.launches == 2 ? 2 * seconds : seen.seconds + seconds;
    // A program may end without its exit handlers.
    if (is_due) write_facts(seen, kernel, device);
}

void finish_capture() {
    for (auto &[key, seen] : leaked<Capture>().kernels) write_facts(seen, *key.first, *key.second);
}

}

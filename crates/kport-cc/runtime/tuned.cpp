// Launches the winners of `ktune app`, from the database that KTUNE_DB names.
//
// A winner's source says all that is needed: the macros of its configuration, and KP_TUNED_FOR, which names the
// kernel and the device. A launch that a winner was not made for runs the original kernel.
#include <sstream>
#include <stdexcept>

#include "runtime.h"

namespace kport {

// Beyond this factor of threads from the launch that was tuned, the winner may not be one.
constexpr size_t MAX_SIZE_RATIO = 4;
constexpr char FLAGS_NOTE[] = "// Build with";

struct Winner {
    std::string source, options;
    size_t block[3], group[3], items;
    double threads;
    bool swaps, is_restricted;
    // The arguments that were made constants.
    std::vector<std::pair<size_t, long long>> constants;
    // Takes the launch's sizes after the original's own arguments.
    std::shared_ptr<Kernel> kernel;
    bool is_unusable;
};

// The columns are those of tuning-db/schema, and the checksum is that of ktune-db/src/checksum.rs.
static std::string_view checked_source(const Row &row) {
    const std::string_view source = row.at(6), binary = row.at(7), details = row.at(8), start = "{\"checksum\":\"";
    uint64_t hash = 0xcbf29ce484222325;
    for (std::string_view part : {source, binary})
        for (unsigned char byte : part) hash = (hash ^ byte) * 0x100000001b3;
    if (details.rfind(start, 0) != 0 || strtoull(std::string(details.substr(start.size(), 16)).c_str(), nullptr, 16) != hash) throw std::out_of_range("damaged");
    return source;
}

struct Winners {
    std::map<std::string, Winner> by_key;
    // A copy for each, since kernels with the same code may have different variables, as a header's static ones do.
    std::map<std::pair<const Kernel *, Device *>, std::unique_ptr<Winner>> found;

    Winners() {
        const char *path = getenv("KTUNE_DB");
        if (!path || !*path || is_capturing() || each_row(path, "winners", [&](const Row &row) { add(checked_source(row)); })) return;
        by_key.clear();
        fprintf(stderr, "kport: KTUNE_DB=%s is no tuning database that can be read, so the kernels run untuned; `ktune app` writes one\n", path);
    }

    void add(std::string_view text) {
        if (text.rfind("#define KP_DERIVED 1\n", 0) != 0) return;
        Winner winner = {};
        winner.source = text;
        std::map<std::string, long long> macros;
        std::istringstream lines(winner.source);
        std::string key;
        for (std::string line, word, name; getline(lines, line) && line != "#if KP_DERIVED";) {
            if (line.rfind(FLAGS_NOTE, 0) == 0) winner.options = line.substr(strlen(FLAGS_NOTE));
            std::istringstream words(line);
            if (!(words >> word >> name) || word != "#define") continue;
            if (name == "KP_TUNED_FOR") words >> key;
            else words >> macros[name];
        }
        winner.items = macros["KP_ITEMS"], winner.swaps = macros["KP_SWAP"], winner.is_restricted = macros["KP_RESTRICT"], winner.threads = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const std::string letter(1, "XYZ"[axis]);
            winner.block[axis] = macros["KP_BLOCK_" + letter], winner.group[axis] = macros["KP_" + letter];
            winner.threads *= double(macros["KP_SIZE_" + letter]), winner.is_unusable |= !winner.group[axis] || !winner.items;
        }
        for (auto &[name, value] : macros)
            if (name.rfind("KP_VALUE_", 0) == 0 && macros.at("KP_FIXED")) winner.constants.emplace_back(strtoul(name.c_str() + strlen("KP_VALUE_"), nullptr, 10), value);
        by_key[key] = std::move(winner);
    }
};

std::string tuning_key(const Device &device, const Kernel &kernel) {
    return 'k' + fingerprint(device.platform_name + '\n' + device.name + '\n' + device.driver + '\n' + std::string(kernel.options) + std::string(kernel.source) + std::string(kernel.derived));
}

size_t own_parameter_count(const Kernel &kernel) {
    return std::count_if(kernel.parameters.begin(), kernel.parameters.end(), [](const Parameter &parameter) { return parameter.kind <= Parameter::pointer; });
}

const char *pointer_argument(Device &device, const Parameter &parameter, const void *const *arguments, size_t index) {
    if (parameter.kind == Parameter::symbol) return address_on(device, *parameter.variable);
    return parameter.kind == Parameter::pointer ? *static_cast<char *const *>(arguments[index]) : nullptr;
}

// Also true if that cannot be told.
bool has_aliases(const Kernel &kernel, const Launch &launch) {
    std::vector<Allocation *> used;
    for (size_t index = 0; index < kernel.parameters.size(); ++index) {
        const Parameter &parameter = kernel.parameters[index];
        if (parameter.kind != Parameter::pointer && parameter.kind != Parameter::symbol) continue;
        const char *pointer = pointer_argument(*launch.stream.device, parameter, launch.arguments, index);
        if (!allocation_at(pointer)) return true;
        // Where registered ranges touch, the start of one is also the end of the other.
        Allocation *const candidates[] = {allocation_at(pointer), allocation_at(pointer - 1)};
        for (Allocation *allocation : candidates)
            if (allocation && std::count(used.begin(), used.end(), allocation)) return true;
        used.insert(used.end(), std::begin(candidates), std::end(candidates));
    }
    return false;
}

Kernel *tuned_kernel(Device &device, const Kernel &kernel) {
    Winners &winners = leaked<Winners>();
    if (winners.by_key.empty() || kernel.derived.empty() || device.sharing == Sharing::none) return nullptr;
    auto [entry, is_new] = winners.found.try_emplace({&kernel, &device});
    if (auto known = is_new ? winners.by_key.find(tuning_key(device, kernel)) : winners.by_key.end(); known != winners.by_key.end()) entry->second = std::make_unique<Winner>(known->second);
    Winner *winner = entry->second.get();
    if (!winner || winner->is_unusable) return nullptr;
    if (!winner->kernel) {
        Kernel &made = *(winner->kernel = std::make_shared<Kernel>(kernel));
        made.source = winner->source, made.built.clear(), made.source_name += " (tuned)", made.max_threads = 0;
        made.options = winner->options.append(kernel.options);
        made.parameters.insert(made.parameters.begin() + own_parameter_count(kernel), 3, {Parameter::value, sizeof(int), nullptr, {}});
    }
    winner->is_unusable = !try_to_build(device, *winner->kernel);
    return winner->is_unusable ? nullptr : winner->kernel.get();
}

static bool covers(const Winner &winner, const Kernel &kernel, const Launch &launch, const std::vector<const void *> &arguments) {
    const std::vector<Parameter> &parameters = winner.kernel->parameters;
    double ratio = 1 / winner.threads;
    for (int axis = 0; axis < 3; ++axis) {
        if (launch.local[axis] != winner.block[axis] || launch.global[axis] > 1 << 30) return false;
        ratio *= double(launch.global[axis]);
    }
    if (!(ratio <= MAX_SIZE_RATIO && ratio * MAX_SIZE_RATIO >= 1) || (winner.is_restricted && has_aliases(kernel, launch))) return false;
    for (size_t index = 0; index < arguments.size(); ++index)
        if (parameters[index].kind == Parameter::pointer && !allocation_at(*static_cast<char *const *>(arguments[index]))) return false;
    auto holds = [&](auto constant) {
        return constant.first < arguments.size() && memcmp(&constant.second, arguments[constant.first], std::min(parameters[constant.first].bytes, sizeof constant.second)) == 0;
    };
    return std::all_of(winner.constants.begin(), winner.constants.end(), holds);
}

bool launch_tuned(const Kernel &kernel, const Launch &launch) {
    Device &device = *launch.stream.device;
    if (!tuned_kernel(device, kernel)) return false;
    Winner &winner = *leaked<Winners>().found[{&kernel, &device}];
    const int sizes[] = {int(launch.global[0]), int(launch.global[1]), int(launch.global[2])};
    std::vector<const void *> arguments(launch.arguments, launch.arguments + own_parameter_count(kernel));
    arguments.insert(arguments.end(), {sizes, sizes + 1, sizes + 2});
    if (!covers(winner, kernel, launch, arguments)) return false;
    Launch tuned = {launch.stream, {}, {}, launch.shared, arguments.data()};
    for (int axis = 0; axis < 3; ++axis) {
        size_t items = axis == 0 ? winner.items : 1, to = axis < 2 && winner.swaps ? 1 - axis : axis;
        tuned.local[to] = winner.group[axis];
        tuned.global[to] = round_up((launch.global[axis] + items - 1) / items, tuned.local[to]);
        if (tuned.global[to] / tuned.local[to] > size_t(device.properties.maxGridSize[to])) return false;
    }
    return !(winner.is_unusable = !enqueue(*winner.kernel, tuned));
}

}

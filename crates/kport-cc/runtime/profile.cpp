// KPORT_PROFILE=FILE writes the launches and copies as a trace that Perfetto opens.
#include <sys/stat.h>

#include <chrono>
#include <deque>
#include <fstream>

#include "runtime.h"

namespace kport {

struct Profile {
    struct Command {
        Stream *stream;
        const char *category;
        std::string name;
        size_t bytes;
        int64_t queued_on_host;
        cl::Event event;
    };

    std::string path = getenv("KPORT_PROFILE") ?: "";
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::deque<Command> commands;
};

static bool is_other_file(const std::string &path) {
    struct stat status;
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size) return false;
    std::string first;
    return std::ifstream(path) >> first, first != "{\"traceEvents\":";
}

cl::Event *&timed_launch() {
    static cl::Event *event;
    return event;
}

cl::Event *traced(Stream &stream, const char *category, std::string_view name, size_t bytes) {
    if (timed_launch() && std::string_view(category) == "kernel") return timed_launch();
    Profile &profile = leaked<Profile>();
    if (profile.path.empty()) return nullptr;
    int64_t now = std::chrono::nanoseconds(std::chrono::steady_clock::now() - profile.start).count();
    profile.commands.push_back({&stream, category, std::string(name), bytes, now, nullptr});
    return &profile.commands.back().event;
}

static std::string quoted(const std::string &text) {
    std::string json = "\"";
    for (char letter : text) json += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string(1, (unsigned char)letter < ' ' ? ' ' : letter);
    return json + '"';
}

void write_profile() {
    Profile &profile = leaked<Profile>();
    if (profile.path.empty()) return;
    if (is_other_file(profile.path)) return void(fprintf(stderr, "kport: KPORT_PROFILE=%s exists and is no trace, so it was left untouched; name another file\n", profile.path.c_str()));
    FILE *file = fopen(profile.path.c_str(), "w");
    if (!file) return void(fprintf(stderr, "kport: cannot write KPORT_PROFILE=%s: %s\n", profile.path.c_str(), strerror(errno)));
    const char *separator = "{\"traceEvents\": [\n";
    auto name = [&](const char *what, int device, size_t stream, const std::string &text) {
        fprintf(file, "%s{\"ph\": \"M\", \"name\": \"%s\", \"pid\": %d, \"tid\": %zu, \"args\": {\"name\": %s}}", std::exchange(separator, ",\n"), what, device + 1, stream + 1, quoted(text).c_str());
    };
    for (Device *device : devices()) {
        name("process_name", device->ordinal, 0, device->name);
        for (size_t index = 0; index < device->streams.size(); ++index) name("thread_name", device->ordinal, index, index ? "stream " + std::to_string(index) : "default stream");
    }
    // Each device has a clock of its own, which its first command ties to the host's.
    std::map<Device *, int64_t> skews;
    for (const Profile::Command &command : profile.commands) {
        int64_t queued, started, ended;
        auto time = [&](cl::Query query, int64_t &into) { return cl::GetEventProfilingInfo(command.event, query, sizeof into, &into, nullptr) == 0; };
        if (!command.event || !time(cl::time_queued, queued) || !time(cl::time_started, started) || !time(cl::time_ended, ended)) continue;
        Device *device = command.stream->device;
        int64_t since = std::max<int64_t>(started + skews.try_emplace(device, command.queued_on_host - queued).first->second, 0), lasted = std::max<int64_t>(ended - started, 0);
        size_t stream = std::find(device->streams.begin(), device->streams.end(), command.stream) - device->streams.begin();
        // Whole numbers, since the program's locale may have a decimal comma.
        fprintf(file, ",\n{\"ph\": \"X\", \"cat\": \"%s\", \"name\": %s, \"pid\": %d, \"tid\": %zu, \"ts\": %ld.%03ld, \"dur\": %ld.%03ld", command.category,
                quoted(command.name).c_str(), device->ordinal + 1, stream + 1, since / 1000, since % 1000, lasted / 1000, lasted % 1000);
        fprintf(file, command.bytes ? ", \"args\": {\"bytes\": %zu}}" : "}", command.bytes);
    }
    fputs("\n]}\n", file);
    if (fclose(file) != 0) fprintf(stderr, "kport: cannot write KPORT_PROFILE=%s: %s\n", profile.path.c_str(), strerror(errno));
}

}

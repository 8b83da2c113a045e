// The buffers that all kernels share: their output and faults, and the heap. The translator's program.h fills them.
#include "runtime.h"

namespace kport {

// `__kp_report_buffer`. Each record is a stream's number, a format, its arguments and a zero. An argument is a
// letter for its kind, and then a string or 8 bytes.
struct ReportHeader { uint32_t status, used, capacity, clock; };

// `__kp_heap_buffer`, which counts in units of 16 bytes.
struct HeapHeader { uint64_t used, capacity, freed[62]; };

// Records hold their formats and the heap rounds sizes up to powers of two, so both need more room than CUDA's.
constexpr size_t REPORT_GROWTH = 16, HEAP_GROWTH = 4;

static ReportHeader empty_report(const Device &device) {
    return {0, 0, uint32_t(std::clamp<size_t>(device.limits[cudaLimitPrintfFifoSize], 4096, (1u << 30) / REPORT_GROWTH) * REPORT_GROWTH), 0};
}

char *report_buffer(Device &device) {
    if (device.report) return device.report;
    ReportHeader header = empty_report(device);
    char *buffer = reserve(device, sizeof header + header.capacity + 1, Placement::alone);
    write_now(buffer, &header, sizeof header);
    return device.report = buffer;
}

char *heap_buffer(Device &device) {
    if (device.heap) return device.heap;
    size_t asked = device.limits[cudaLimitMallocHeapSize];
    size_t bytes = std::min<size_t>(std::max(asked, std::min(asked * HEAP_GROWTH, device.properties.totalGlobalMem / 5)), size_t(UINT32_MAX) * 16);
    HeapHeader header = {0, bytes / 16, {}};
    char *buffer = reserve(device, sizeof header + bytes, Placement::alone);
    write_now(buffer, &header, sizeof header);
    return device.heap = buffer;
}

namespace {

struct Record {
    const char *next;

    const char *text() { return std::exchange(next, next + strlen(next) + 1); }

    template <class T> T bytes() {
        T value;
        return memcpy(&value, std::exchange(next, next + 8), sizeof value), value;
    }

    struct Argument { int64_t integer; double real; const char *text; };

    Argument argument() {
        switch (*next ? *next++ : 0) {
        case 'i': return {bytes<int64_t>(), 0, "(null)"};
        case 'f': return {0, bytes<float>(), "(null)"};
        case 'd': return {0, bytes<double>(), "(null)"};
        case 's': return {0, 0, text()};
        default: return {0, 0, "(null)"};
        }
    }

    // Prints the conversion at `format`, and gives what follows it.
    const char *convert(FILE *stream, const char *format) {
        std::string spec = "%";
        int shorts = 0, longs = 0;
        for (++format; *format && strchr("-+ #0123456789.*hlLzjt", *format); ++format)
            if (*format == '*') spec += std::to_string(int(argument().integer));
            else if (*format == 'h') ++shorts;
            else if (strchr("lLzjt", *format)) ++longs;
            else spec += *format;
        if (!*format) return format;
        if (strchr("diuoxX", *format) && longs) fprintf(stream, (spec + "ll" + *format).c_str(), (long long)argument().integer);
        else if (strchr("diuoxXc", *format)) fprintf(stream, (spec + std::string(std::min(shorts, 2), 'h') + *format).c_str(), int(argument().integer));
        else if (strchr("fFeEgGaA", *format)) fprintf(stream, (spec + *format).c_str(), argument().real);
        else if (*format == 's') fprintf(stream, (spec + 's').c_str(), argument().text);
        else if (*format == 'p') fprintf(stream, (spec + 'p').c_str(), (void *)argument().integer);
        else fputc(*format, stream);
        return format + 1;
    }

    void print() {
        FILE *stream = *next++ == 2 ? stderr : stdout;
        for (const char *format = text(); *format;)
            if (*format == '%') format = convert(stream, format);
            else fputc(*format++, stream);
        while (*next) argument();
        ++next;
    }
};

}

void collect_report(Device &device) {
    if (!device.may_have_reported) return;
    auto is_idle = [](Stream *stream) { return stream->finished == stream->submitted; };
    ReportHeader header;
    read_now(&header, device.report, sizeof header);
    if (header.status || header.used) {
        // The buffer can be emptied only while nothing writes to it.
        for (Stream *stream : device.streams) check(device, cl::Finish(stream->queue), "waiting for the device"), stream->finished = stream->submitted;
        read_now(&header, device.report, sizeof header);
        std::string records(std::min(header.used, header.capacity), 0);
        if (!records.empty()) read_now(records.data(), device.report + sizeof header, records.size());
        for (Record record = {records.c_str()}; record.next < records.data() + records.size() && *record.next;) record.print();
        fflush(stdout);
        if (header.used > header.capacity) fputs("kport: some device output was lost; raise cudaLimitPrintfFifoSize, or synchronize more often\n", stderr);
        if (header.status) device.fatal = cudaError_t(header.status);
        header.status = header.used = 0;
        write_now(device.report, &header, sizeof header);
    }
    device.may_have_reported = !std::all_of(device.streams.begin(), device.streams.end(), is_idle);
}

}

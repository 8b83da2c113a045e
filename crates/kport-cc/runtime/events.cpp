// Events are markers, timed by the device's clock if it has one.
#include <chrono>
#include <set>

#include "runtime.h"

struct CUevent_st {
    Device *device;
    unsigned flags;
    // Null until it is recorded.
    Marker marker;
    Stream *stream;
    uint64_t position, host_time;
};

namespace kport {

struct Events : std::set<cudaEvent_t> {};

static CUevent_st &event_of(cudaEvent_t handle) {
    require(leaked<Events>().count(handle), cudaErrorInvalidResourceHandle);
    return usable(*handle->device), *handle;
}

static void note_reached(const CUevent_st &event) { event.stream->finished = std::max(event.stream->finished, event.position); }

static uint64_t time_of(const CUevent_st &event) {
    require(event.marker && !(event.flags & cudaEventDisableTiming), cudaErrorInvalidResourceHandle);
    // A marker on a queue that has just been drained needs a moment more.
    if (event.stream->finished + 1 >= event.position) wait_for(*event.device, event.marker);
    require(is_done(*event.device, event.marker), cudaErrorNotReady);
    if (!event.device->has_timer) return event.host_time;
    uint64_t nanoseconds = 0;
    check(*event.device, cl::GetEventProfilingInfo(event.marker.get(), cl::time_ended, sizeof nanoseconds, &nanoseconds, nullptr), "timing an event");
    return nanoseconds;
}

}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    return api([&] {
        require(event && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
        leaked<Events>().insert(*event = new CUevent_st{&current_device(), flags, nullptr, nullptr, 0, 0});
    });
}

cudaError_t cudaEventCreate(cudaEvent_t *event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return api([&] {
        require(leaked<Events>().erase(event), cudaErrorInvalidResourceHandle);
        delete event;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t on) {
    return api([&] {
        CUevent_st &event = event_of(handle);
        Stream &stream = stream_of(on);
        require(stream.device == event.device, cudaErrorInvalidResourceHandle);
        begin(stream);
        event.marker = mark(stream), event.stream = &stream, event.position = stream.submitted;
        if (stream.device->has_timer || event.flags & cudaEventDisableTiming) return;
        finish(stream);
        // Another thread may have destroyed it during the wait.
        event_of(handle).host_time = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) { return cudaEventRecord(event, stream); }

cudaError_t cudaEventQuery(cudaEvent_t handle) {
    return api([&] {
        CUevent_st event = event_of(handle);
        if (!event.marker) return;
        require(is_done(*event.device, event.marker), cudaErrorNotReady);
        note_reached(event), settle(*event.device);
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
    return api([&] {
        CUevent_st event = event_of(handle);
        if (event.marker) wait_for(*event.device, event.marker), note_reached(event), settle(*event.device);
    });
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t from, cudaEvent_t to) {
    return api([&] {
        CUevent_st start = event_of(from), stop = event_of(to);
        require(start.device == stop.device, cudaErrorInvalidResourceHandle);
        uint64_t stopped = time_of(stop);
        result(milliseconds) = float(double(int64_t(stopped - time_of(start))) / 1e6);
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned) {
    return api([&] {
        CUevent_st event = event_of(awaited);
        Stream &stream = stream_of(handle);
        if (!event.marker) return;
        // OpenCL's events do not cross contexts.
        if (event.device != stream.device) return wait_for(*event.device, event.marker);
        begin(stream), hold_until(stream, event.marker);
    });
}

// Streams are in-order queues. The default one waits for the blocking ones, and they for it.
#include <thread>

#include "runtime.h"

namespace kport {

// Set on the threads that run host functions, where CUDA allows no call that waits.
static thread_local bool is_in_callback;

Stream &new_stream(Device &device, unsigned flags) {
    for (Stream *stream : device.streams)
        if (!stream->is_open && stream->finished == stream->submitted) return stream->is_open = true, ++stream->reopenings, stream->flags = flags, *stream;
    int status = 0;
    cl::Queue queue = cl::CreateCommandQueue(device.context, device.id, cl::profiling, &status);
    check(device, status, "creating a stream");
    return *device.streams.emplace_back(new Stream{&device, queue, flags, true, 0, 0, 0, 0, 0});
}

Stream &stream_of(cudaStream_t handle) {
    require(!is_in_callback, cudaErrorNotPermitted);
    if (handle == nullptr || handle == cudaStreamLegacy) return *current_device().streams[0];
    if (handle == cudaStreamPerThread) {
        static thread_local struct { Stream *stream; uint64_t reopenings; } own[256];
        auto &[stream, reopenings] = own[current_device().ordinal % std::size(own)];
        // A reset closes it, and another stream may then take its queue.
        if (!stream || !stream->is_open || stream->reopenings != reopenings) stream = &new_stream(current_device(), 0), reopenings = stream->reopenings;
        return *stream;
    }
    for (Device *device : devices())
        for (Stream *stream : device->streams)
            if (stream == handle && stream->is_open) return usable(*device), *stream;
    fail(cudaErrorInvalidResourceHandle);
}

Marker adopt(cl::Event event) { return Marker(event, [](cl::Event dying) { if (!is_exiting()) cl::ReleaseEvent(dying); }); }

Marker mark(Stream &stream) {
    cl::Event event = nullptr;
    check(*stream.device, cl::EnqueueMarkerWithWaitList(stream.queue, 0, nullptr, &event), "recording an event");
    cl::Flush(stream.queue);
    return adopt(event);
}

static void hold_until(Stream &stream, const Marker &marker) {
    cl::Event event = marker.get();
    check(*stream.device, cl::EnqueueBarrierWithWaitList(stream.queue, 1, &event, nullptr), "waiting for an event");
}

static void follow(Stream &stream, Stream &leader, uint64_t &followed) {
    if (leader.submitted > std::max(followed, leader.finished)) hold_until(stream, mark(leader));
    followed = leader.submitted;
}

cl::Queue begin(Stream &stream) {
    std::vector<Stream *> &all = stream.device->streams;
    if (&stream == all[0]) {
        for (size_t index = 1; index < all.size(); ++index)
            if (!(all[index]->flags & cudaStreamNonBlocking)) follow(stream, *all[index], all[index]->joined);
    } else if (!(stream.flags & cudaStreamNonBlocking)) {
        follow(stream, *all[0], stream.followed);
    }
    ++stream.submitted;
    return stream.queue;
}

bool is_done(Device &device, const Marker &marker) {
    int state = 0;
    check(device, cl::GetEventInfo(marker.get(), cl::event_status, sizeof state, &state, nullptr), "querying an event");
    check(device, std::min(state, 0), "earlier work");
    return state == cl::complete;
}

void wait_for(Device &device, Marker marker) {
    cl::Event event = marker.get();
    check(device, unlocked([&] { return cl::WaitForEvents(1, &event); }), "waiting for an event");
}

void finish(Stream &stream) {
    require(!is_in_callback, cudaErrorNotPermitted);
    uint64_t awaited = stream.submitted;
    // Mesa 22's clFinish does not wait for commands that were flushed, unless another follows them.
    if (stream.finished < awaited && stream.device->platform_name == "rusticl") cl::EnqueueMarkerWithWaitList(stream.queue, 0, nullptr, nullptr);
    if (stream.finished < awaited) check(*stream.device, unlocked([&] { return cl::Finish(stream.queue); }), "waiting for the device");
    stream.finished = std::max(stream.finished, awaited);
}

void finish(Device &device) {
    for (size_t index = 0; index < device.streams.size(); ++index) finish(*device.streams[index]);
}

void settle(Device &device) {
    move_to_host(device);
    collect_report(device);
    usable(device);
}

static void run_in_order(cudaStream_t handle, std::function<void()> function) {
    Stream &stream = stream_of(handle);
    Device &device = *stream.device;
    begin(stream);
    auto run = [function] { return is_in_callback = true, function(), is_in_callback = false, 0; };
    // Fetching managed memory waits for every stream, which this one would be holding up.
    if (device.has_managed_blocks) return finish(stream), settle(device), void(unlocked(run));
    int status = 0;
    Marker reached = mark(stream), gate = adopt(cl::CreateUserEvent(device.context, &status));
    check(device, status, "queueing a host function");
    hold_until(stream, gate);
    std::thread([=] {
        cl::Event event = reached.get();
        cl::WaitForEvents(1, &event);
        run();
        cl::SetUserEventStatus(gate.get(), cl::complete);
    }).detach();
}

}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return api([&] { require(stream && flags <= cudaStreamNonBlocking), *stream = &new_stream(current_device(), flags); });
}

cudaError_t cudaStreamCreate(cudaStream_t *stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int) { return cudaStreamCreateWithFlags(stream, flags); }
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags) { return api([&] { result(flags) = stream_of(stream).flags; }); }
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority) { return api([&] { stream_of(stream), result(priority) = 0; }); }

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest) {
    for (int *bound : {least, greatest})
        if (bound) *bound = 0;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
    return api([&] {
        if (is_exiting()) return;
        require(uintptr_t(handle) > uintptr_t(cudaStreamPerThread), cudaErrorInvalidResourceHandle);
        Stream &stream = stream_of(handle);
        cl::Flush(stream.queue);
        stream.is_open = false;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
    return api([&] {
        Stream &stream = stream_of(handle);
        if (&stream == stream.device->streams[0]) begin(stream);
        finish(stream), settle(*stream.device);
    });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
    return api([&] {
        // A marker takes a moment even on an idle queue, so the next query asks about the same one.
        struct Probes : std::map<Stream *, std::pair<uint64_t, Marker>> {};
        Stream &asked = stream_of(handle);
        for (Stream *stream : asked.device->streams) {
            bool counts = stream == &asked || (&asked == asked.device->streams[0] && !(stream->flags & cudaStreamNonBlocking));
            if (!counts || stream->finished == stream->submitted) continue;
            auto &[submitted, marker] = leaked<Probes>()[stream];
            if (submitted != stream->submitted) marker = mark(*stream), submitted = stream->submitted;
            require(is_done(*asked.device, marker), cudaErrorNotReady);
            stream->finished = submitted;
        }
        settle(*asked.device);
    });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data) {
    return api([&] { require(function), run_in_order(stream, [=] { function(data); }); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data, unsigned flags) {
    return api([&] { require(callback && !flags), run_in_order(stream, [=] { callback(stream, cudaSuccess, data); }); });
}

// Copies and fills. Each is a box of rows; a plain one has a single row.
#include "runtime.h"

namespace kport {

namespace {

// One side of a copy. `block` is null for memory that the host can use directly.
struct Side {
    char *first;
    size_t pitch, slice;
    Allocation *allocation;
    Block *block;

    Side(Rows rows, cudaExtent box) : first((char *)rows.first), pitch(rows.pitch), slice(rows.slice), allocation(allocation_at(first)), block(nullptr) {
        require(first), require(box.height * box.depth == 1 || pitch >= box.width, cudaErrorInvalidPitchValue);
        if (!allocation) {
            require(!block_at(first));
            return;
        }
        __uint128_t span = __uint128_t(box.depth - 1) * slice + __uint128_t(box.height - 1) * pitch + box.width;
        require(span <= size_t(allocation->base + allocation->bytes - first));
        block = block_at(first);
        if (block && block->is_host_visible && !block->migrates) block = nullptr;
    }

    char *row(size_t y, size_t z) const { return first + y * pitch + z * slice; }
    size_t offset(size_t y, size_t z) const { return row(y, z) - block->base; }
    bool is_packed(cudaExtent box) const { return (box.height == 1 || pitch == box.width) && (box.depth == 1 || slice == box.width * box.height); }
};

}

static int copy_row(Stream &stream, const Side &to, const Side &from, size_t y, size_t z, size_t bytes) {
    cl::Queue queue = stream.queue;
    if (!from.block) return cl::EnqueueWriteBuffer(queue, to.block->buffer, false, to.offset(y, z), bytes, from.row(y, z), 0, nullptr, traced(stream, "copy", "host to device", bytes));
    if (!to.block) return cl::EnqueueReadBuffer(queue, from.block->buffer, false, from.offset(y, z), bytes, to.row(y, z), 0, nullptr, traced(stream, "copy", "device to host", bytes));
    return cl::EnqueueCopyBuffer(queue, from.block->buffer, to.block->buffer, from.offset(y, z), to.offset(y, z), bytes, 0, nullptr, traced(stream, "copy", "device to device", bytes));
}

static int copy_slice(Stream &stream, const Side &to, const Side &from, size_t z, cudaExtent box) {
    const size_t source[3] = {from.block ? from.offset(0, z) : 0, 0, 0}, target[3] = {to.block ? to.offset(0, z) : 0, 0, 0}, region[3] = {box.width, box.height, 1};
    cl::Event *event = traced(stream, "copy", !from.block ? "host to device" : !to.block ? "device to host" : "device to device", box.width * box.height);
    if (!from.block) return cl::EnqueueWriteBufferRect(stream.queue, to.block->buffer, false, target, source, region, to.pitch, 0, from.pitch, 0, from.row(0, z), 0, nullptr, event);
    if (!to.block) return cl::EnqueueReadBufferRect(stream.queue, from.block->buffer, false, source, target, region, from.pitch, 0, to.pitch, 0, to.row(0, z), 0, nullptr, event);
    return cl::EnqueueCopyBufferRect(stream.queue, from.block->buffer, to.block->buffer, source, target, region, from.pitch, 0, to.pitch, 0, 0, nullptr, event);
}

static void enqueue_copy(Stream &stream, const Side &to, const Side &from, cudaExtent box) {
    for (Block *block : {to.block, from.block})
        if (block) move_to_device(*block);
    begin(stream);
    if (to.is_packed(box) && from.is_packed(box)) box = {box.width * box.height * box.depth, 1, 1};
    for (size_t z = 0; z < box.depth; ++z) {
        // OpenCL refuses some rectangles, such as two pitches within one buffer.
        if (box.height > 1 && copy_slice(stream, to, from, z, box) == 0) continue;
        for (size_t y = 0; y < box.height; ++y) check(*stream.device, copy_row(stream, to, from, y, z, box.width), "a copy");
    }
    cl::Flush(stream.queue);
}

// For what one queue cannot do: another device's memory, and ranges that overlap.
static void copy_through_host(Stream &stream, Rows to, Rows from, cudaExtent box) {
    begin(stream), finish(stream);
    std::vector<char> staging(box.width * box.height * box.depth);
    Rows packed = {staging.data(), box.width, box.width * box.height};
    for (auto [target, source] : {std::pair{packed, from}, std::pair{to, packed}}) {
        Block *block = Side(target, box).block ?: Side(source, box).block;
        copy(target, source, box, cudaMemcpyDefault, block ? block->device->streams[0] : &stream, Call::synchronous);
    }
}

static bool must_return(const Side &side) { return side.block && side.block->migrates; }

void copy(Rows to_rows, Rows from_rows, cudaExtent box, cudaMemcpyKind kind, cudaStream_t handle, Call call) {
    Stream &stream = stream_of(handle);
    Device &device = *stream.device;
    require(unsigned(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
    if (!box.width || !box.height || !box.depth) return;
    Side to(to_rows, box), from(from_rows, box);
    require(to.allocation || (kind != cudaMemcpyHostToDevice && kind != cudaMemcpyDeviceToDevice));
    require(from.allocation || (kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyDeviceToDevice));
    if (!to.block && !from.block) {
        begin(stream), finish(stream), settle(device);
        for (size_t z = 0; z < box.depth; ++z)
            for (size_t y = 0; y < box.height; ++y) memmove(to.row(y, z), from.row(y, z), box.width);
        return;
    }
    auto is_foreign = [&](const Side &side) { return side.block && side.block->device != &device; };
    auto end = [&](const Side &side) { return side.row(box.height - 1, box.depth - 1) + box.width; };
    if (is_foreign(to) || is_foreign(from) || (to.block == from.block && to.first < end(from) && from.first < end(to))) return copy_through_host(stream, to_rows, from_rows, box);
    // Pageable memory may be reused as soon as even an asynchronous call returns.
    bool waits = call == Call::synchronous ? !to.block || !from.block || must_return(to) : !to.allocation || !from.allocation;
    waits |= !catches_host_access(device) && (must_return(to) || must_return(from));
    enqueue_copy(stream, to, from, box);
    if (waits) finish(stream), settle(device);
}

static void fill(Rows rows, int value, cudaExtent box, cudaStream_t handle) {
    Stream *stream = &stream_of(handle);
    if (!box.width || !box.height || !box.depth) return;
    Side to(rows, box);
    require(to.allocation);
    if (to.is_packed(box)) box = {box.width * box.height * box.depth, 1, 1};
    if (!to.block && box.height * box.depth == 1) return begin(*stream), finish(*stream), void(memset(to.first, value, box.width));
    if (!to.block || to.block->device != stream->device || box.height * box.depth > 1) {
        std::vector<char> slice(box.width * box.height, char(value));
        return copy(rows, {slice.data(), box.width, 0}, box, cudaMemcpyDefault, handle, Call::synchronous);
    }
    char pattern[16];
    memset(pattern, value, sizeof pattern);
    size_t step = (to.offset(0, 0) | box.width) % 16 == 0 ? 16 : (to.offset(0, 0) | box.width) % 4 == 0 ? 4 : 1;
    move_to_device(*to.block);
    cl::Queue queue = begin(*stream);
    check(*stream->device, cl::EnqueueFillBuffer(queue, to.block->buffer, pattern, step, to.offset(0, 0), box.width, 0, nullptr, traced(*stream, "copy", "memset", box.width)), "a memset");
    if (must_return(to) && !catches_host_access(*stream->device)) finish(*stream), settle(*stream->device);
}

static cudaError_t copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream, Call call) {
    return api([&] {
        require(width <= to_pitch && width <= from_pitch, cudaErrorInvalidPitchValue);
        copy({to, to_pitch, 0}, {from, from_pitch, 0}, {width, height, 1}, kind, stream, call);
    });
}

}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return api([&] { copy(to, from, bytes, kind, nullptr, Call::synchronous); });
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return api([&] { copy(to, from, bytes, kind, stream, Call::asynchronous); });
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind) {
    return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, nullptr, Call::synchronous);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, stream, Call::asynchronous);
}

cudaError_t cudaMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream) {
    return api([&] { device_number(to_device), device_number(from_device), copy(to, from, bytes, cudaMemcpyDeviceToDevice, stream, Call::asynchronous); });
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t bytes) {
    return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr volume, int value, cudaExtent box, cudaStream_t stream) {
    return api([&] { require(box.width <= volume.pitch), fill({volume.ptr, volume.pitch, volume.pitch * volume.ysize}, value, box, stream); });
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    return cudaMemset3DAsync({to, pitch, width, height}, value, {width, height, 1}, stream);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream) { return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream); }
cudaError_t cudaMemset(void *to, int value, size_t bytes) { return cudaMemsetAsync(to, value, bytes, nullptr); }
cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height) { return cudaMemset2DAsync(to, pitch, value, width, height, nullptr); }
cudaError_t cudaMemset3D(cudaPitchedPtr volume, int value, cudaExtent box) { return cudaMemset3DAsync(volume, value, box, nullptr); }

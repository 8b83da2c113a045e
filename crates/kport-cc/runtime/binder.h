// Gives a kernel its arguments, and brings what they point to within the device's reach.
#pragma once

#include "runtime.h"

namespace kport {

class Binder {
public:
    Binder(Stream &stream, Kernel &kernel, const void *const *arguments)
        : stream(stream), device(*stream.device), kernel(kernel), arguments(arguments), by_address(unknown_pointers()), built(built_for(device, kernel, by_address)) {
        if (built.passing != Built::as_addresses) choose_passing();
        if (built.epoch != device.epoch) built.arguments.assign(2 * kernel.parameters.size(), {});
    }

    Built &bind(size_t shared) {
        unsigned offset_index = unsigned(kernel.parameters.size());
        for (unsigned index = 0; index < kernel.parameters.size(); ++index) {
            const Parameter &parameter = kernel.parameters[index];
            switch (parameter.kind) {
            case Parameter::value: bind_value(index, parameter, arguments[index]); break;
            case Parameter::pointer: bind_pointer(index, *static_cast<char *const *>(arguments[index]), offset_index++); break;
            case Parameter::dynamic_shared: bind_shared(index, std::max<size_t>(shared, 16)); break;
            case Parameter::symbol: bind_pointer(index, address_on(device, *parameter.variable)); break;
            case Parameter::report: bind_pointer(index, report_buffer(device)), device.may_have_reported = true; break;
            case Parameter::heap: bind_pointer(index, heap_buffer(device)); break;
            }
        }
        if (kernel.follows_pointers || !by_address.empty()) expose_all_memory();
        built.epoch = device.epoch;
        return built;
    }

    // Memory that the host may look at whenever it likes must be current when the launch returns.
    void bring_back() {
        if (shadowed.empty() && !(uses_managed && !catches_host_access(device))) return;
        check(device, cl::Finish(stream.queue), "waiting for the device");
        for (Allocation *allocation : shadowed) read_now(allocation->base, allocation->shadows[&device], allocation->bytes);
        move_to_host(device);
    }

private:
    Stream &stream;
    Device &device;
    Kernel &kernel;
    const void *const *arguments;
    std::vector<unsigned> by_address;
    Built &built;
    std::vector<Allocation *> shadowed;
    bool uses_managed = false;

    // NVIDIA does not launch with a null pointer, or with one outside every allocation.
    std::vector<unsigned> unknown_pointers() const {
        std::vector<unsigned> found;
        for (unsigned index = 0; index < kernel.parameters.size() && device.sharing != Sharing::none && device.sharing != Sharing::system; ++index) {
            if (kernel.parameters[index].kind != Parameter::pointer) continue;
            const char *pointer = *static_cast<char *const *>(arguments[index]);
            if (!pointer || !(block_at(pointer) || allocation_at(pointer) || allocation_at(pointer - 1))) found.push_back(index);
        }
        return found;
    }

    char *reachable(char *pointer) {
        Block *block = pointer ? block_at(pointer) : nullptr;
        if (block && block->device == &device) {
            if (block->migrates) move_to_device(*block), uses_managed = true;
            return pointer;
        }
        if (block && !block->is_host_visible)
            refuse(cudaErrorIllegalAddress, "`" + kernel.source_name + "` is launched on " + device.name + " with memory of " + block->device->name + "; copy it with cudaMemcpyPeer");
        if (block) move_to_host(*block->device);
        // The end of a range points just past it.
        Allocation *allocation = pointer && device.sharing != Sharing::system ? allocation_at(pointer) ?: allocation_at(pointer - 1) : nullptr;
        if (!allocation) return pointer;
        char *&shadow = allocation->shadows[&device];
        if (!shadow) try {
            shadow = reserve(device, allocation->bytes, Placement::alone);
        } catch (const Failure &) {
            allocation->shadows.erase(&device);
            throw;
        }
        if (std::find(shadowed.begin(), shadowed.end(), allocation) == shadowed.end()) {
            // Earlier commands may still be writing to it. The lock is kept, since the arguments are half set.
            check(device, cl::Finish(begin(stream)), "waiting for the device");
            write_now(shadow, allocation->base, allocation->bytes), shadowed.push_back(allocation);
        }
        return shadow + (pointer - allocation->base);
    }

    char *placeholder() {
        if (!device.placeholder) device.placeholder = reserve(device, 1, Placement::pooled);
        return device.placeholder;
    }

    bool changes(unsigned index, const void *value, size_t bytes) {
        std::string &known = built.arguments[index];
        if (known.size() == bytes && memcmp(known.data(), value, bytes) == 0) return false;
        return known.assign(static_cast<const char *>(value), bytes), true;
    }

    void accept(unsigned index, int status) {
        if (!status) return;
        built.arguments[index].clear();
        refuse(cudaErrorInvalidValue, device.name + " rejects argument " + std::to_string(index + 1) + " of `" + kernel.source_name + "` with OpenCL error " + std::to_string(status));
    }

    void set(unsigned index, const void *value, size_t bytes) {
        if (changes(index, value, bytes)) accept(index, cl::SetKernelArg(built.kernel, index, bytes, value));
    }

    void bind_shared(unsigned index, size_t bytes) {
        if (changes(index, &bytes, sizeof bytes)) accept(index, cl::SetKernelArg(built.kernel, index, bytes, nullptr));
    }

    void bind_value(unsigned index, const Parameter &parameter, const void *value) {
        if (parameter.pointers.empty() || device.sharing == Sharing::none) return set(index, value, parameter.bytes);
        std::string patched(static_cast<const char *>(value), parameter.bytes);
        for (size_t offset : parameter.pointers) {
            char *pointer;
            memcpy(&pointer, &patched[offset], sizeof pointer);
            // A struct may hold pointers that this kernel does not follow, such as another device's.
            Block *block = block_at(pointer);
            if (!block || block->is_host_visible) pointer = reachable(pointer);
            memcpy(&patched[offset], &pointer, sizeof pointer);
        }
        set(index, patched.data(), parameter.bytes);
    }

    bool has_a_buffer_for_each_pointer() const {
        for (unsigned index = 0; index < kernel.parameters.size(); ++index) {
            Parameter::Kind kind = kernel.parameters[index].kind;
            if (kind == Parameter::value || kind == Parameter::dynamic_shared) continue;
            if (kind != Parameter::pointer || !buffer_from(device, *static_cast<char *const *>(arguments[index]))) return false;
        }
        return true;
    }

    // A launch on NVIDIA takes 0.35 µs longer for each SVM pointer than for a buffer over the same memory.
    void choose_passing() {
        if (device.is_nvidia && device.sharing != Sharing::none && !kernel.follows_pointers && has_a_buffer_for_each_pointer()) {
            built.passing = Built::as_buffers;
            return;
        }
        // NVIDIA does not launch a kernel that has been given both.
        if (built.passing == Built::as_buffers) {
            cl::Program program = nullptr;
            int status = cl::GetKernelInfo(built.kernel, cl::kernel_program, sizeof program, &program, nullptr);
            cl::Kernel fresh = status ? nullptr : cl::CreateKernel(program, kernel.name.c_str(), &status);
            check(device, status, "creating a kernel");
            cl::ReleaseKernel(std::exchange(built.kernel, fresh)), built.epoch = UINT64_MAX;
        }
        built.passing = Built::as_addresses;
    }

    int set_address(unsigned index, char *pointer) {
        if (built.passing == Built::as_addresses) return cl::SetKernelArgSVMPointer(built.kernel, index, pointer);
        cl::Buffer buffer = buffer_from(device, pointer);
        return cl::SetKernelArg(built.kernel, index, sizeof buffer, &buffer);
    }

    void bind_pointer(unsigned index, char *pointer, unsigned offset_index = 0) {
        pointer = reachable(pointer);
        if (device.sharing != Sharing::none) {
            if (offset_index && !by_address.empty()) set(offset_index, &pointer, sizeof pointer);
            if (std::count(by_address.begin(), by_address.end(), index)) pointer = placeholder();
            if (changes(index, &pointer, sizeof pointer)) accept(index, set_address(index, pointer));
            return;
        }
        Block *block = block_at(pointer);
        if (pointer && !block) refuse(cudaErrorIllegalAddress, "argument " + std::to_string(index + 1) + " of `" + kernel.source_name + "` points into no allocation");
        cl::Buffer buffer = block ? block->buffer : nullptr;
        uint64_t offset = block ? pointer - block->base : 0;
        set(index, &buffer, sizeof buffer);
        if (offset_index) set(offset_index, &offset, sizeof offset);
    }

    void expose_all_memory() {
        if (built.epoch == device.epoch && !device.has_managed_blocks) return;
        std::vector<void *> bases;
        for (Block *block : blocks_of(device)) bases.push_back(kernel.follows_pointers || !block->migrates ? reachable(block->base) : nullptr);
        bases.erase(std::remove(bases.begin(), bases.end(), nullptr), bases.end());
        if (built.epoch != device.epoch && !bases.empty())
            check(device, cl::SetKernelExecInfo(built.kernel, cl::kernel_svm_pointers, bases.size() * sizeof(void *), bases.data()), "listing a kernel's memory");
    }
};

}

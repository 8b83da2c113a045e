// Managed memory on coarse-grained SVM, which the host may use only while it is mapped.
//
// A block goes to the device when a command needs it, and comes back when the program next waits. Meanwhile its
// pages are protected, so that a program that touches them anyway waits for the device instead of seeing old data.
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

namespace kport {

static struct sigaction earlier_handler;

// Elsewhere the device may work on the very same pages.
bool catches_host_access(const Device &device) { return device.is_nvidia && !device.properties.integrated; }

static void protect(const Block &block, int access) {
    size_t page = sysconf(_SC_PAGESIZE), first = round_up(uintptr_t(block.base), page);
    if (catches_host_access(*block.device)) mprotect((void *)first, (uintptr_t(block.base) + block.bytes) / page * page - first, access);
}

static void on_fault(int number, siginfo_t *fault, void *context) {
    bool is_ours = false;
    cudaError_t status = api([&] {
        Block *block = block_at(fault->si_addr);
        if ((is_ours = block && block->migrates)) move_to_host(*block->device);
    });
    if (is_ours && status == cudaSuccess) return;
    if (earlier_handler.sa_flags & SA_SIGINFO) return earlier_handler.sa_sigaction(number, fault, context);
    // The instruction runs again, and then meets the earlier handler.
    sigaction(SIGSEGV, &earlier_handler, nullptr);
}

static bool install_handler() {
    struct sigaction action = {};
    action.sa_sigaction = on_fault, action.sa_flags = SA_SIGINFO;
    return sigaction(SIGSEGV, &action, &earlier_handler) == 0;
}

void move_to_device(Block &block) {
    if (block.is_on_device) return;
    Device &device = *block.device;
    if (catches_host_access(device)) {
        [[maybe_unused]] static bool is_installed = install_handler();
    }
    int status = cl::EnqueueSVMUnmap(device.errands, block.base, 0, nullptr, nullptr);
    check(device, status ?: cl::Finish(device.errands), "moving managed memory to the device");
    block.is_on_device = true;
    protect(block, PROT_NONE);
}

void move_to_host(Device &device) {
    if (!device.has_managed_blocks) return;
    bool is_idle = false;
    for (Block *block : blocks_of(device)) {
        if (!block->migrates || !block->is_on_device) continue;
        // The lock is kept, so that no other thread launches in between.
        for (Stream *stream : device.streams)
            if (!is_idle) cl::Finish(stream->queue);
        is_idle = true;
        protect(*block, PROT_READ | PROT_WRITE);
        block->is_on_device = false;
        check(device, cl::EnqueueSVMMap(device.errands, true, cl::map_both_ways, block->base, block->bytes, 0, nullptr, nullptr), "moving managed memory to the host");
    }
}

}

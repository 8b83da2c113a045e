// Keeps a program's rand() to itself. The compilers inside OpenCL drivers seed it from the clock and draw from it, on
// threads of their own too, so a program's data would depend on whether its kernels were cached.
#ifdef __GLIBC__
#include <link.h>

#include <random>

#include "runtime.h"

namespace kport {

struct Segment {
    uintptr_t start, bytes;
    bool is_drivers;
};

static bool is_in_a_driver(const void *caller) {
    static thread_local Segment last;
    if (uintptr_t(caller) - last.start < last.bytes) return last.is_drivers;
    last = {uintptr_t(caller), 1, false};
    auto visit = [](dl_phdr_info *library, size_t, void *) {
        for (const ElfW(Phdr) *part = library->dlpi_phdr; part < library->dlpi_phdr + library->dlpi_phnum; ++part) {
            const uintptr_t start = library->dlpi_addr + part->p_vaddr;
            if (part->p_type != PT_LOAD || last.start - start >= part->p_memsz) continue;
            last = {start, part->p_memsz, false};
            for (const char *name : {"/libLLVM", "/libclang", "/libcommon_clang", "/libopencl-clang", "/libintelocl", "/libpocl", "/libnvidia-", "/libcuda."})
                last.is_drivers |= strstr(library->dlpi_name, name) != nullptr;
            return 1;
        }
        return 0;
    };
    dl_iterate_phdr(visit, nullptr);
    return last.is_drivers;
}

}

// Weak, so that a program may define its own. In glibc, rand() is random().
extern "C" __attribute__((weak)) int rand() noexcept {
    if (!kport::is_in_a_driver(__builtin_return_address(0))) return int(random());
    static thread_local std::minstd_rand own(std::random_device{}());
    return int(own());
}

extern "C" __attribute__((weak)) void srand(unsigned seed) noexcept {
    if (!kport::is_in_a_driver(__builtin_return_address(0))) srandom(seed);
}
#endif

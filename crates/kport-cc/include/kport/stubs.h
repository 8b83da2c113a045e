// What the code that kport writes into a .cu file's host half calls.
#pragma once

#include "../driver_types.h"

// This file's device code, which kport adds to the assembly.
extern "C" __attribute__((visibility("hidden"))) const char __kport_module[];

namespace __kport {

// A kernel's place in the device code of its file.
struct KernelName {
    const char *module, *key;
    const void *address;
};

struct Stub {
    KernelName (*name)();
    void *kernel;
};

enum SymbolKind { plain_symbol, managed_symbol, texture_reference, surface_reference };

void add_architecture(int);
bool add_stub(Stub *);
bool add_symbol(const char *module, int index, const volatile void *address, size_t bytes, SymbolKind);
bool configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
void launch_configured(Stub *, const void *const *arguments, const size_t *sizes, size_t count);
[[noreturn]] void device_only(const char *function);

// The host compiler knows which instances of a kernel template are needed, and spells each in a key.
template <class T, T> struct Value;
template <template <class...> class> struct Template;
template <int Kernel, class... Arguments> struct Instance;

template <class T> T unqualified(T);

template <class Tag> struct Registered {
    static Stub stub;
    static bool is_added;
};
template <class Tag> Stub Registered<Tag>::stub = {&Tag::__kport_name, nullptr};
template <class Tag> bool Registered<Tag>::is_added = add_stub(&stub);

// Under -Wcast-qual, GCC fails on any cast of the address of a `__restrict__` pointer.
template <class T> const void *untyped(T *typed) {
    const void *address;
    __builtin_memcpy(&address, &typed, sizeof address);
    return address;
}

template <class Tag, class... Arguments> void launch(const Arguments &...arguments) {
    const void *addresses[] = {untyped(__builtin_addressof(arguments))..., &Registered<Tag>::is_added};
    const size_t sizes[] = {sizeof(Arguments)..., 0};
    launch_configured(&Registered<Tag>::stub, addresses, sizes, sizeof...(Arguments));
}

}

// Outside the namespace, or GCC would leave that out of the names.
template <class T> const char *__kport_key() { return __PRETTY_FUNCTION__; }

// Member initializers and `__host__ __device__` templates may name these.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
void __syncthreads();
void __syncwarp(unsigned = ~0u);
void __threadfence();
void __threadfence_block();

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

}

extern "C" {
void __kport_add_architecture(int);
bool __kport_add_stub(__kport::Stub *);
// Gives the address at which host code is to use the variable.
void *__kport_add_symbol(const char *module, int index, const volatile void *address, size_t bytes, __kport::SymbolKind);
void __kport_configure(dim3 grid, dim3 block, size_t shared, cudaStream_t);
void __kport_launch(__kport::Stub *, const void *const *arguments, const size_t *sizes, size_t count);
[[noreturn]] void __kport_device_only(const char *function);
}

namespace __kport {

static inline bool configure(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (!stream) stream = cudaStreamPerThread;
#endif
    __kport_configure(grid, block, shared, stream);
    return true;
}

// The host compiler knows which instances of a kernel template are needed, and spells each in a key.
template <class T, T> struct Value;
template <template <class...> class> struct Template;
template <int Kernel, class... Arguments> struct Instance;
template <int Variable, class... Arguments> struct VariableInstance;

template <class T> T unqualified(T);

template <class Tag> struct Registered {
    static Stub stub;
    static bool is_added;
};
template <class Tag> Stub Registered<Tag>::stub = {&Tag::__kport_name, nullptr};
template <class Tag> bool Registered<Tag>::is_added = __kport_add_stub(&stub);

// Under -Wcast-qual, GCC fails on any cast of the address of a `__restrict__` pointer.
template <class T> const void *untyped(T *typed) {
    const void *address;
    __builtin_memcpy(&address, &typed, sizeof address);
    return address;
}

template <class Tag, class... Arguments> void launch(const Arguments &...arguments) {
    const void *addresses[] = {untyped(__builtin_addressof(arguments))..., &Registered<Tag>::is_added};
    const size_t sizes[] = {sizeof(Arguments)..., 0};
    __kport_launch(&Registered<Tag>::stub, addresses, sizes, sizeof...(Arguments));
}

}

// Outside the namespace, or GCC would leave that out of the names.
template <class T> const char *__kport_key() { return __PRETTY_FUNCTION__; }

// The index of an instance of a variable template. kport defines it in a file that has one.
template <class> static int __kport_variable_index(const char *key);

// Member initializers and `__host__ __device__` templates may name these.
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
void __syncthreads();
void __syncwarp(unsigned = ~0u);
void __threadfence();
void __threadfence_block();

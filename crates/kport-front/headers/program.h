// What device code gains in a whole program, where kport's runtime provides two buffers (see its report.rs).

template <class...> void __kp_instance();
#define __nv_is_extended_device_lambda_closure_type(...) __kport_is_device_lambda(__VA_ARGS__)
#define __nv_is_extended_host_device_lambda_closure_type(...) __kport_is_host_device_lambda(__VA_ARGS__)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct cudaArray *cudaArray_t;
struct cudaPos { size_t x, y, z; };
__KP_TYPEDEF(long, time_t)
__KP_TYPEDEF(float, float_t)
__KP_TYPEDEF(double, double_t)
typedef long off_t;
typedef int pid_t;
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };

// A class that kernels are given may have members that only the host uses. These have the sizes of GCC's library.
namespace std {
#define __KP_HOST_ONLY(name, words) template <class...> class name { unsigned long __kp_words[words]; };
__KP_HOST_ONLY(vector, 3) __KP_HOST_ONLY(basic_string, 4) __KP_HOST_ONLY(list, 3) __KP_HOST_ONLY(deque, 10)
__KP_HOST_ONLY(map, 6) __KP_HOST_ONLY(set, 6) __KP_HOST_ONLY(unordered_map, 7) __KP_HOST_ONLY(unordered_set, 7)
__KP_HOST_ONLY(shared_ptr, 2) __KP_HOST_ONLY(weak_ptr, 2) __KP_HOST_ONLY(unique_ptr, 1) __KP_HOST_ONLY(function, 4)
template <class... Allocator> class vector<bool, Allocator...> { unsigned long __kp_words[5]; };
template <class> class allocator {};
typedef basic_string<char> string;
namespace __cxx11 { using namespace std; }
}

// Output and faults. The host formats each record when the program next waits, as under CUDA.

struct __kp_report_buffer {
    unsigned status, used, capacity, clock;
    char records[1 << 30];
};
__device__ __kp_report_buffer __kp_report;

struct __kp_printed {
    char kind;
    unsigned long bits;
    const char *text;
};

template <class T> __device__ __kp_printed __kp_printable(T value) {
    static_assert(!__kport_is_class(T), "printf cannot print a struct; pass its members");
    if constexpr (std::is_same<T, float>::value) return {'f', __float_as_uint(value), ""};
    else if constexpr (std::is_same<T, double>::value) return {'d', (unsigned long)__double_as_longlong(value), ""};
    else if constexpr (__kport_is_convertible(T, const volatile void *)) return {'p', (unsigned long)(const char *)value, (const char *)value};
    else return {'i', (unsigned long)(long)value, ""};
}

// Makes a record twice: to measure it, and to write it. Drivers inline every call, so this has few loops.
__device__ void __kp_write_record(char stream, const char *format, const __kp_printed *values, int count) {
    unsigned at = 0, end = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; ++pass) {
        int scanned = 0;
        bool in_conversion = false;
#pragma unroll 1
        for (int index = -1; index <= count; ++index) {
            char kind = index < 0 ? stream : index < count ? values[index].kind : 0, c = 0;
            // Only the format can tell a string from a pointer.
            while (index >= 0 && (c = format[scanned]) != 0) {
                ++scanned;
                bool is_option = c < 'A' || c == 'h' || c == 'l' || c == 'L' || c == 'z' || c == 'j' || c == 't';
                if (in_conversion && (c == '*' || !is_option)) break;
                in_conversion = in_conversion != (c == '%');
            }
            in_conversion = c == '*';
            if (kind == 'p') kind = c == 's' && values[index].bits ? 's' : 'i';
            int last = kind == 0 ? 0 : index < 0 || kind == 's' ? INT_MAX : 8;
#pragma unroll 1
            for (int i = 0; i <= last; ++i, ++at) {
                c = i == 0 ? kind : index < 0 ? format[i - 1] : kind == 's' ? values[index].text[i - 1] : (char)(values[index].bits >> 8 * (i - 1));
                if (at < end) __kp_report.records[at] = c;
                if (c == 0 && last != 8) last = 0;
            }
        }
        if (pass > 0 || *(volatile unsigned *)&__kp_report.used > __kp_report.capacity) return;
        end = at, at = atomicAdd(&__kp_report.used, end), end += at;
        if (end <= __kp_report.capacity) continue;
        if (at < __kp_report.capacity) __kp_report.records[at] = 0;
        return;
    }
}

template <class... T> __device__ void __kp_print(char stream, const char *format, T... values) {
    const __kp_printed printed[] = {__kp_printable(values)..., {0, 0, ""}};
    __kp_write_record(stream, format, printed, sizeof...(values));
}

template <class... T> __device__ int printf(const char *format, T... values) {
    __kp_print(1, format, values...);
    return sizeof...(values);
}
__KP_STD(printf)

// OpenCL cannot end a thread here, so off NVIDIA a pass makes the kernel return after this call.
__device__ void __kp_stop(unsigned status) {
    atomicCAS(&__kp_report.status, 0u, status);
    if (__kport_has_ptx) asm volatile("exit;");
}

__device__ void __trap() { __kp_stop(719); }

__device__ void __kp_assertion_failed(const char *file, int line, const char *function, const char *condition) {
    __kp_print(2, "%s:%d: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file, line, function,
               blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, condition);
    __kp_stop(710);
}

extern "C" __device__ void __assertfail(const void *condition, const void *file, unsigned line, const void *function, size_t) {
    __kp_assertion_failed((const char *)file, line, (const char *)function, (const char *)condition);
}

// Unlike a trap, it lets the thread go on to its barriers.
__device__ void __kp_fail_launch() { atomicCAS(&__kp_report.status, 0u, 719u); }

// The blocks of a cooperative launch all run at once, so they can wait for each other. Their arrivals add up to 2^31,
// which flips the top bit. The runtime lets one such launch run at a time.
__device__ unsigned __kp_grid_arrivals;
__device__ void __kp_grid_sync() {
    __threadfence();
    __syncthreads();
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) {
        unsigned others = gridDim.x * gridDim.y * gridDim.z - 1;
        bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
        unsigned before = atomicAdd(&__kp_grid_arrivals, is_first ? 0x80000000u - others : 1u), polls = 0;
        while (((before ^ atomicOr(&__kp_grid_arrivals, 0u)) & 0x80000000u) == 0 && ++polls != 0) {}
        // After 2^32 polls, some block is taken never to have started.
        if (((before ^ atomicOr(&__kp_grid_arrivals, 0u)) & 0x80000000u) == 0) __kp_fail_launch();
        __threadfence();
    }
    __syncthreads();
}

__device__ void __kp_too_deep(int depth) {
    if (atomicCAS(&__kp_report.status, 0u, 714u) == 0)
        __kp_print(2, "kport: device code recursed deeper than %d calls; raise cudaLimitStackSize with cudaDeviceSetLimit\n", depth);
    __kp_stop(714);
}

__device__ void __kp_host_call(const char *name) {
    if (atomicCAS(&__kp_report.status, 0u, 719u) == 0) __kp_print(2, "kport: device code called the host function %s\n", name);
    __kp_stop(719);
}

__device__ void __kp_no_target() {
    if (atomicCAS(&__kp_report.status, 0u, 718u) == 0)
        __kp_print(2, "kport: device code called a null or unknown function; the pointer or the object must come from device code of the same file\n");
    __kp_stop(718);
}

// Only NVIDIA lets OpenCL read a clock. Elsewhere time passes with each call, so that loops that wait for it end.
typedef long clock_t;
__device__ long long clock64() {
    long long now;
    if (__kport_has_ptx) asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
    else now = 4096ll * atomicAdd(&__kp_report.clock, 1u);
    return now;
}
__device__ clock_t clock() { return clock64(); }

// The heap. A bitmap has a bit for each unit of 16 bytes, so freed neighbours join by themselves. An allocation is a
// header and its units: a run of bits within one word, or else whole words. Each search starts where the last one did,
// plus its size, which keeps threads apart. The runtime's quota keeps half of the bits clear, and so searches short.

struct alignas(16) __kp_heap_unit {
    unsigned long bytes;
};

struct alignas(16) __kp_heap_buffer {
    unsigned words, quota, cursor, unused[3];
    unsigned long long used;
    // The units follow the last word.
    unsigned bits[1u << 31];
};
__device__ __kp_heap_buffer __kp_heap;

__device__ __kp_heap_unit *__kp_heap_units() { return (__kp_heap_unit *)&__kp_heap.bits[__kp_heap.words]; }

__device__ unsigned __kp_units_for(unsigned long bytes) {
    unsigned units = (bytes + 15) / 16 + 1;
    return units <= 32 ? units : (units + 31) / 32 * 32;
}

// Gives the first bit of the run that it has set, or 32.
__device__ unsigned __kp_claim_bits(unsigned *word, unsigned count) {
    unsigned expected, first, seen = atomicOr(word, 0u);
    do {
        unsigned starts = ~(expected = seen);
        for (unsigned known = 1; known < count; known += min(known, count - known)) starts &= starts >> min(known, count - known);
        if (starts == 0) return 32;
        first = __ffs(starts) - 1;
        seen = atomicCAS(word, expected, expected | 0xffffffffu >> (32 - count) << first);
    } while (seen != expected);
    return first;
}

// Gives the first unit, or all ones. Small runs start in the lower half, so that they seldom split the upper one.
__device__ unsigned __kp_claim_units(unsigned units) {
    unsigned words = __kp_heap.words, half = words / 2, needed = (units + 31) / 32;
    unsigned at = atomicAdd(&__kp_heap.cursor, units) / 32 % half + (needed > 1 ? half : 0), taken = 0;
    for (unsigned tried = 0; tried < words + needed; ++tried, ++at) {
        unsigned first = at < words ? __kp_claim_bits(&__kp_heap.bits[at], min(units, 32u)) : 32;
        if (first < 32 && ++taken == needed) return (at + 1 - needed) * 32 + first;
        for (; first == 32 && taken > 0; --taken) atomicExch(&__kp_heap.bits[at - taken], 0u);
        if (at >= words) at = 0xffffffff;
    }
    for (; taken > 0; --taken) atomicExch(&__kp_heap.bits[at - taken], 0u);
    return 0xffffffff;
}

__device__ void *malloc(size_t bytes) {
    if (bytes / 16 >= __kp_heap.quota) return nullptr;
    unsigned long long units = __kp_units_for(bytes), quota = __kp_heap.quota;
    if (atomicAdd(&__kp_heap.used, 0ull) + units > quota) return nullptr;
    unsigned first = atomicAdd(&__kp_heap.used, units) + units <= quota ? __kp_claim_units(units) : 0xffffffff;
    if (first == 0xffffffff) {
        atomicAdd(&__kp_heap.used, -units);
        return nullptr;
    }
    __threadfence();
    __kp_heap_units()[first].bytes = bytes;
    return &__kp_heap_units()[first + 1];
}

__device__ unsigned __kp_header_of(const volatile void *pointer) { return ((unsigned long)pointer - (unsigned long)__kp_heap_units()) / 16 - 1; }
__device__ unsigned long __kp_bytes_of(const volatile void *pointer) { return *(volatile unsigned long *)&__kp_heap_units()[__kp_header_of(pointer)].bytes; }

__device__ void free(void *pointer) {
    if (!pointer) return;
    unsigned first = __kp_header_of(pointer), units = __kp_units_for(__kp_bytes_of(pointer));
    __threadfence();
    for (unsigned unit = 0; unit < units; unit += 32)
        atomicAnd(&__kp_heap.bits[(first + unit) / 32], ~(0xffffffffu >> (32 - min(units, 32u)) << first % 32));
    atomicAdd(&__kp_heap.used, -(unsigned long long)units);
}
__KP_STD(malloc)
__KP_STD(free)
namespace std { struct nothrow_t {}; constexpr nothrow_t nothrow = {}; }

// `new` and `delete`. A call of a destructor gives the address of the whole object here.

template <class T> __device__ T *__kp_construct_array(T *first, size_t count, bool zeroes) {
    for (size_t i = 0; first && i < count; ++i)
        if (zeroes) new (first + i) T();
        else new (first + i) T;
    return first;
}

template <class T> __device__ T *__kp_new_array(T *, size_t count, bool zeroes) {
    return __kp_construct_array(count < 1ul << 40 ? (T *)malloc(count * sizeof(T)) : nullptr, count, zeroes);
}

template <class T> __device__ void __kp_delete(T *object) {
    if (object) free(object->~T());
}
__device__ void __kp_delete(void *memory) { free(memory); }

template <class T> __device__ void __kp_delete_array(T *first) {
    if constexpr (!__kport_is_trivially_copyable(T))
        for (size_t count = first ? __kp_bytes_of(first) / sizeof(T) : 0; count > 0;) first[--count].T::~T();
    free((void *)first);
}

template <class Base, class Whole> __device__ void *__kp_destroy_as(Base *object, Whole *) { return static_cast<Whole *>(object)->Whole::~Whole(); }

__device__ void __kp_start_address(unsigned long long *slot, unsigned long long address) {
    if (*(volatile unsigned long long *)slot == 1) atomicCAS(slot, 1ull, address);
}

// The first base of every class with virtual functions. It takes the place of the pointer to their table.
struct __kp_dynamic {
    unsigned long __kp_class;
    __device__ __kp_dynamic &operator=(const __kp_dynamic &) { return *this; }
};

#ifdef __KP_TEXTURE_REFERENCES
#include <kport/texture_references.h>
#endif

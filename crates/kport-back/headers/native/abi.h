// What compiled kernels and the runtime share. The crate kport-native has the same structs in Rust.
// These headers include no others, so that the C++ compiler starts at once.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef int i32;
typedef long i64;
typedef float f32;
typedef double f64;

#define KP_HIDDEN __attribute__((visibility("hidden")))
#define KP_INLINE static inline __attribute__((always_inline))

enum { KP_ABI_VERSION = 1 };
enum { KP_BARRIER, KP_WARP, KP_SPIN, KP_STOP, KP_OVERFLOW, KP_RETURN };
// How a version orders the gangs of neighbouring blocks that it runs as one.
enum { KP_ALONE, KP_IN_ORDER, KP_INTERLEAVED };
enum { KP_READ, KP_WRITE, KP_VOLATILE_READ, KP_VOLATILE_WRITE, KP_ATOMIC };
enum {
    KP_COOPERATES = 1,
    KP_SPINS = 2,
    KP_RECURSES = 4,
    KP_HAS_DOUBLES = 8,
    KP_SANITIZED = 16,
    KP_DEBUGGED = 32,
    KP_FLUSHES_DENORMALS = 64,
};

// The index of a gang's first thread, and its lanes that are threads of the block.
struct Gang {
    u32 x, y, z, all;
};

struct Launch {
    u32 grid[3], block[3];
    const void *const *arguments;
    const Gang *gangs;
    u32 gangs_per_block, joined_blocks, shared_stride, is_one_row;
};

struct Thread;

struct Services {
    // Lets other threads run. For a warp operation it publishes the word, and gives the lanes that met.
    u32 (*wait)(Thread *, u32 reason, u32 site, u32 mask, u32 word);
    void (*check)(Thread *, u32 kind, u32 site, u64 address, u32 bytes);
};

// An atomic update that a task has put off, to combine it with later ones to the same address.
struct Deferred {
    u64 address, bits;
    void (*apply)(u64 address, u64 bits);
};

struct Thread {
    const Launch *launch;
    const Services *services;
    const u32 *places;
    u64 shared, stack_limit;
    // What the warp's lanes published at their last meeting.
    const u32 *words;
    // Null if updates must not be put off.
    Deferred *deferred;
    u32 block[3], index[3], lane, deferred_count;
};

// A pointer in an argument. Updates may be put off only if different groups point into different allocations.
struct Pointer {
    u32 argument, offset, group;
};

struct Version {
    void (*run)(Thread *, void *scratch, u64 first_block, u64 blocks);
    u32 instruction_set, width, blocks, index_scale;
    u64 gang_bytes, least_wrapping_bytes;
    // If `pointer_count` is not 0, it can put updates off. The rest are inputs in group 0, and blocks' results in 1.
    const Pointer *pointers;
    u32 pointer_count, summary_count, scatters_updates;
    u32 joining;
};

struct Kernel {
    void (*thread)(Thread *);
    const Version *const *versions;
    const u32 *places, *extents;
    u32 flags, static_shared_bytes;
    u64 stack_bytes;
};

// With KP_LINK_KEY the kernels are part of the program, and tell its runtime where they are.
struct Library {
    u32 abi_version, kernel_count;
    const Kernel *kernels;
    const char *const *sites;
};

#ifdef KP_LINK_KEY
extern "C" void __kport_link_kernels(u64 key, const Library *);
#define KP_EXPORT(...)                                                                                       \
    static const Library library = __VA_ARGS__;                                                              \
    __attribute__((constructor(102))) static void link_kernels() {                                           \
        __kport_link_kernels(KP_LINK_KEY, &library);                                                         \
    }
#else
#define KP_EXPORT(...)                                                                                       \
    extern "C" __attribute__((visibility("default"))) const Library kport_native_library = __VA_ARGS__;
#endif

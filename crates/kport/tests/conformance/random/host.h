// Runs a CUDA kernel on the host, with a coroutine for each thread of a block.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __shared__ static
// Where a kernel relies on lock-step, the host is told so.
#define IN_STEP(mask) __syncwarp(mask)

struct Index {
    unsigned x, y, z;
} threadIdx, blockIdx, blockDim;
struct uchar4 {
    unsigned char x, y, z, w;
};
struct short2 {
    short x, y;
};
struct uint3 {
    unsigned x, y, z;
};

namespace host {

enum State { runnable, at_barrier, at_warp_function, finished };

struct Thread {
    ucontext_t context;
    State state;
    // What it gave to the function that it waits in.
    unsigned mask, word;
    // What the lanes of its mask gave, or in the first element the sum over the block.
    unsigned received[32];
    char stack[1 << 17];
} threads[128], *current;

using Kernel = void (*)(const int *, const float *, int *, float *);
Kernel kernel;
ucontext_t scheduler;
int inputs[1024], outputs[2048];

unsigned lane() { return (current - threads) % 32; }

const unsigned *wait(State state, unsigned mask, unsigned word) {
    current->state = state, current->mask = mask, current->word = word;
    swapcontext(&current->context, &scheduler);
    return current->received;
}

// Lets the lanes of `mask` go on if they all wait with that mask.
bool release_lanes(Thread *warp, unsigned mask) {
    unsigned words[32] = {};
    for (int i = 0; i < 32; ++i) {
        if (!(mask >> i & 1)) continue;
        if (warp[i].state != at_warp_function || warp[i].mask != mask) return false;
        words[i] = warp[i].word;
    }
    for (int i = 0; i < 32; ++i)
        if (mask >> i & 1) warp[i].state = runnable, memcpy(warp[i].received, words, sizeof words);
    return true;
}

// Gives whether any thread can go on.
bool release(int count) {
    bool released = false, is_stuck = false;
    unsigned sum = 0;
    for (int t = 0; t < count; ++t)
        if (threads[t].state == at_warp_function)
            released |= release_lanes(threads + t / 32 * 32, threads[t].mask), is_stuck = true;
    if (is_stuck && !released) fputs("the kernel deadlocks\n", stderr), exit(1);
    if (released) return true;
    for (int t = 0; t < count; ++t) sum += threads[t].state == at_barrier ? threads[t].word : 0;
    for (int t = 0; t < count; ++t)
        if (threads[t].state == at_barrier)
            threads[t].state = runnable, threads[t].received[0] = sum, released = true;
    return released;
}

void run_block(bool backwards) {
    int count = blockDim.x * blockDim.y * blockDim.z;
    for (int t = 0; t < count; ++t) {
        ucontext_t &context = threads[t].context;
        getcontext(&context);
        context.uc_stack = {threads[t].stack, 0, sizeof threads[t].stack}, context.uc_link = &scheduler;
        makecontext(
            &context, [] { kernel(inputs, nullptr, outputs, nullptr), current->state = finished; }, 0);
        threads[t].state = runnable;
    }
    do {
        for (int index = 0; index < count; ++index) {
            unsigned t = backwards ? count - 1 - index : index;
            current = threads + t;
            threadIdx = {t % blockDim.x, t / blockDim.x % blockDim.y, t / blockDim.x / blockDim.y};
            if (current->state == runnable) swapcontext(&scheduler, &current->context);
        }
    } while (release(count));
}

// Writes the outputs to `path`. It runs the threads in both orders, so that a race in the kernel shows.
void record(Kernel recorded, unsigned blocks, Index block, const char *path) {
    static int first[2048];
    kernel = recorded, blockDim = block;
    for (int pass = 0; pass < 2; ++pass) {
        memcpy(first, outputs, sizeof outputs), memset(outputs, 0, sizeof outputs);
        for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) run_block(pass);
    }
    if (memcmp(first, outputs, sizeof outputs)) fprintf(stderr, "the kernel of %s races\n", path), exit(1);
    FILE *file = fopen(path, "wb");
    if (!file || !fwrite(outputs, sizeof outputs, 1, file) || fclose(file)) perror(path), exit(1);
}

template <class Combine> unsigned fold(unsigned mask, unsigned word, unsigned result, Combine combine) {
    const unsigned *words = wait(at_warp_function, mask, word);
    for (int i = 0; i < 32; ++i)
        if (mask >> i & 1) result = combine(result, words[i], i);
    return result;
}

// A lane whose source lies outside its segment keeps its own value.
unsigned shuffle(unsigned mask, unsigned word, int source, bool is_inside) {
    const unsigned *words = wait(at_warp_function, mask, word);
    return is_inside ? words[source] : word;
}

} // namespace host

int __syncthreads_count(int vote) { return *host::wait(host::at_barrier, 0, vote != 0); }
int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
void __syncthreads() { __syncthreads_count(0); }
void __syncwarp(unsigned mask) { host::wait(host::at_warp_function, mask, 0); }

#define FOLD(name, start, combined)                                                                          \
    unsigned name(unsigned mask, unsigned own) {                                                             \
        return host::fold(mask, own, start,                                                                  \
                          [&](unsigned all, unsigned word, int lane) { return combined; });                  \
    }
FOLD(__ballot_sync, 0, all | unsigned(word != 0) << lane)
FOLD(__match_any_sync, 0, all | unsigned(word == own) << lane)
FOLD(__any_sync, 0, all || word)
FOLD(__all_sync, 1, all &&word)
FOLD(__reduce_add_sync, 0, all + word)
FOLD(__reduce_xor_sync, 0, all ^ word)
FOLD(__reduce_min_sync, ~0u, all < word ? all : word)

unsigned __shfl_sync(unsigned mask, unsigned word, int lane, int width = 32) {
    return host::shuffle(mask, word, (host::lane() & -width) + lane % width, true);
}
unsigned __shfl_up_sync(unsigned mask, unsigned word, unsigned delta, int width) {
    return host::shuffle(mask, word, host::lane() - delta, host::lane() % width >= delta);
}
unsigned __shfl_down_sync(unsigned mask, unsigned word, unsigned delta, int width) {
    return host::shuffle(mask, word, host::lane() + delta, host::lane() % width + delta < width);
}
unsigned __shfl_xor_sync(unsigned mask, unsigned word, int bits, int width) {
    return host::shuffle(mask, word, host::lane() ^ bits,
                         (host::lane() ^ bits) / width <= host::lane() / width);
}

void atomicAdd(unsigned *to, unsigned value) { *to += value; }
int __ffs(unsigned bits) { return __builtin_ffs(bits); }
int __popc(unsigned bits) { return __builtin_popcount(bits); }
int __clz(unsigned bits) { return bits ? __builtin_clz(bits) : 32; }
unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
unsigned max(unsigned a, unsigned b) { return a < b ? b : a; }

// Dynamic parallelism. A launch in device code adds a record to a list, which kport's runtime reads when the parent has
// ended (see its children.rs). The children then run one after another, which is an order that any streams allow.

#define cudaStreamDefault 0
#define cudaStreamNonBlocking 1
#define cudaEventDisableTiming 2
#define cudaStreamTailLaunch ((cudaStream_t)3)
#define cudaStreamFireAndForget ((cudaStream_t)4)

struct alignas(16) __kp_child_list {
    unsigned long long used, padding;
    char records[16 << 20];
};
__device__ __kp_child_list __kp_children;

struct __kp_child {
    unsigned long long kernel;
    unsigned grid[3], block[3], shared_bytes, is_tail, padding[2];
};

__device__ __kp_child __kp_configure(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                     cudaStream_t stream = nullptr) {
    return {0,
            {grid.x, grid.y, grid.z},
            {block.x, block.y, block.z},
            (unsigned)shared_bytes,
            (unsigned long)stream == 3};
}

template <class T> __device__ void __kp_append(unsigned long long &at, T value) {
    *(T *)(__kp_children.records + at) = value;
    at += (sizeof(T) + 15) / 16 * 16;
}

template <class... T>
__device__ void __kp_launch_child(unsigned long long kernel, __kp_child child, T... arguments) {
    // As under CUDA, an empty launch fails and its parent goes on.
    unsigned long threads = 1ul * child.block[0] * child.block[1] * child.block[2];
    if (child.grid[0] == 0 || child.grid[1] == 0 || child.grid[2] == 0 || threads == 0) return;
    unsigned long long bytes = (sizeof child + ... + ((sizeof(T) + 15) / 16 * 16));
    unsigned long long at = atomicAdd(&__kp_children.used, bytes);
    if (at + bytes > sizeof __kp_children.records) return;
    child.kernel = kernel;
    __kp_append(at, child);
    (__kp_append(at, arguments), ...);
}

__device__ cudaError_t cudaGetLastError() { return cudaSuccess; }
__device__ cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
__device__ const char *cudaGetErrorString(cudaError_t error) { return error ? "error" : "no error"; }
__device__ cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    *stream = nullptr;
    return cudaSuccess;
}
__device__ cudaError_t cudaStreamDestroy(cudaStream_t) { return cudaSuccess; }
__device__ cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return cudaSuccess; }
__device__ cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = nullptr;
    return cudaSuccess;
}
__device__ cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = nullptr) { return cudaSuccess; }
__device__ cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }

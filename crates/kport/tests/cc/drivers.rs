//! A built program on drivers with flaws, and on those that give no more than the specification.

use crate::running::built;
use crate::{Folder, PLATFORMS, assert_holds, require_device};

const PROGRAM: &str = r#"#include <cstdio>
#include <cstdint>
__global__ void spin(unsigned *x) { for (int i = 0; i < 2000000; i++) *x = *x * *x + i; }
__global__ void full(unsigned *x) {
    __shared__ unsigned all[8000];
    all[*x % 8000] = threadIdx.x;
    __syncthreads();
    x[1] = __shfl_xor_sync(~0u, all[x[2] % 8000], 1);
}
int main() {
    unsigned *x;
    if (cudaMalloc(&x, 16)) return 0;
    cudaFuncAttributes attributes;
    int grid, block;
    cudaFuncGetAttributes(&attributes, spin);
    cudaOccupancyMaxPotentialBlockSize(&grid, &block, spin);
    printf("room %d %d %d\n", attributes.maxThreadsPerBlock, block, attributes.maxDynamicSharedSizeBytes);

    cudaEvent_t start, stop;
    float milliseconds;
    cudaEventCreate(&start), cudaEventCreate(&stop);
    cudaEventRecord(start), spin<<<1, 1>>>(x), cudaEventRecord(stop), cudaEventSynchronize(stop);
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("timed %d\n", milliseconds > 0.2f);

    full<<<1, 32>>>(x);
    printf("shared %s\n", cudaGetErrorName(cudaGetLastError()));
    size_t pitch;
    printf("large %s\n", cudaGetErrorName(cudaMalloc(&x, 129 << 20)));
    printf("pitch %s\n", cudaGetErrorName(cudaMallocPitch(&x, &pitch, SIZE_MAX - 1, 1)));

    unsigned flags;
    cudaStream_t other;
    cudaStreamQuery(cudaStreamPerThread), cudaDeviceReset();
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking), cudaStreamGetFlags(cudaStreamPerThread, &flags);
    printf("flags %u\n", flags);
}
"#;

fn devices() -> impl Iterator<Item = &'static str> {
    PLATFORMS.iter().map(String::as_str).chain(["native"])
}

#[test]
fn a_modest_driver_is_asked_for_no_more_than_it_has() {
    require_device!();
    let folder = Folder::with(&[("program.cu", PROGRAM), ("driver.c", include_str!("modest_driver.c"))]);
    folder.output("kport cc program.cu -o program && cc -shared -fPIC driver.c -o driver.so -ldl -Wl,--no-as-needed -lOpenCL");
    let run = |flaw: &str| {
        folder.shell(&format!("FLAW={flaw} KPORT_DEVICE=opencl:cpu OPENCL_DYLIB_PATH=./driver.so ./program"))
    };
    let outcome = run("none");
    let expected = "room 128 128 32768\ntimed 1\nshared cudaErrorLaunchOutOfResources\n\
                    large cudaErrorMemoryAllocation\npitch cudaErrorMemoryAllocation\nflags 0\n";
    assert_eq!(outcome.out, expected, "{}", outcome.err);
    assert_holds(&outcome.err, &["emulated warps included", "128 MiB in one allocation"]);
    for (flaw, why) in
        [("old", "older than OpenCL 1.2"), ("absent", "not available"), ("compiler", "no compiler")]
    {
        assert_holds(&run(flaw).err, &["no usable device", why]);
    }
}

#[test]
fn mesa_22_is_waited_for_and_what_it_lacks_is_named() {
    require_device!();
    let source = r#"#include <cstdio>
__global__ void spin(unsigned *x) { for (int i = 0; i < 2000000; i++) *x = *x * *x + i; x[1] = 7; }
__global__ void count(unsigned long long *x) { atomicAdd(x, 1); }
int main() {
    unsigned *x, host[2] = {};
    cudaMalloc(&x, sizeof host);
    spin<<<1, 1>>>(x);
    cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
    printf("%u\n", host[1]);
    count<<<1, 1>>>((unsigned long long *)x);
}"#;
    let folder = Folder::with(&[("program.cu", source), ("driver.c", include_str!("mesa_driver.c"))]);
    folder.output("kport cc program.cu -o program && cc -shared -fPIC driver.c -o driver.so -ldl -Wl,--no-as-needed -lOpenCL");
    let outcome = folder.shell("KPORT_DEVICE=opencl:cpu OPENCL_DYLIB_PATH=./driver.so ./program");
    assert_eq!(outcome.out, "7\n", "{}", outcome.err);
    assert_holds(&outcome.err, &["`count` uses 64-bit atomics"]);
}

#[test]
fn each_thread_takes_its_own_branch_near_conditional_barriers_and_has_room_for_an_array() {
    require_device!();
    let source = r#"#include <cstdio>
__global__ void after_break(int *out, int rounds) {
    __shared__ int now[64], next[64];
    int t = threadIdx.x;
    bool is_active;
    now[t] = 0;
    __syncthreads();
    for (int round = 0; round < rounds; round++) {
        is_active = false;
        if (t >= round) is_active = true, next[t] = now[t] + 1;
        __syncthreads();
        if (round == rounds - 1) break;
        if (is_active) now[t] = next[t];
        __syncthreads();
    }
    if (is_active) out[t] = next[t];
}
__device__ int in_one_round(int *cells, int value, int rounds) {
    for (int round = 0; round < rounds; round++)
        if (round == 1) {
            if (value & 1) cells[threadIdx.x] = 100;
            __syncthreads();
            int seen = cells[threadIdx.x ^ 2];
            __syncthreads();
            if (value & 1) value += seen / value;
        }
    return value;
}
__global__ void in_a_call(int *out, int rounds) {
    __shared__ int cells[64];
    cells[threadIdx.x] = 0;
    __syncthreads();
    out[threadIdx.x] = in_one_round(cells, threadIdx.x + out[threadIdx.x], rounds);
}
__global__ void leaves_late(int *out, int rounds) {
    if (rounds > 1) {
        __syncthreads();
        if (threadIdx.x & 1) return;
    }
    out[threadIdx.x] = 5;
}
__global__ void two_ends(int *out, int rounds) {
    if (rounds > 1) {
        __syncthreads();
        if (threadIdx.x & 1) out[threadIdx.x] = 4;
        return;
    }
    out[threadIdx.x] = 5;
}
__global__ void large(int *out, int rounds) {
    int own[4096];
    for (int i = 0; i < 2048 * rounds; i++) own[i] = i + threadIdx.x;
    __syncthreads();
    if (threadIdx.x < 64) out[threadIdx.x] = own[threadIdx.x * rounds];
}
int main() {
    int *out, host[64];
    cudaMalloc(&out, sizeof host);
    for (auto kernel : {after_break, in_a_call, leaves_late, two_ends, large}) {
        cudaMemset(out, 0, sizeof host);
        kernel<<<1, kernel == large ? 1024 : 64>>>(out, 2);
        cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
        printf("%d %d %d %d, ", host[0], host[1], host[2], host[5]);
    }
}
"#;
    let folder = Folder::with(&[("program.cu", source)]);
    folder.output("kport cc program.cu -o program");
    for platform in devices() {
        let output = folder.output(&format!("KPORT_DEVICE='{platform}' timeout 120 ./program"));
        assert_eq!(output, "0 2 2 2, 0 101 2 25, 5 0 5 0, 0 4 0 4, 0 3 6 15, ", "{platform}");
    }
}

#[test]
fn a_flag_that_a_loop_sets_is_each_threads_own_and_stays_a_bool() {
    require_device!();
    let source = r#"#include <cstdio>
__host__ __device__ void raise(bool &flag, int by) { flag = flag + by; }
__host__ __device__ unsigned mix(unsigned a, int t, int n) {
    unsigned b = 1;
    bool is_low = false;
    for (int i = 0; i < n; i++) {
        if (b > a) b += i;
        if (t < n * 9) a += a + b;
        is_low = t < n * 9;
    }
    return a * 31 + b + is_low;
}
__host__ __device__ unsigned convert(int t, int n) {
    bool any = false, sum = false, real = false, passed = false;
    for (int i = 0; i < n; i++) any |= t << 8, sum += t & 2, real = t * 0.125f, passed = false, raise(passed, t << 8);
    return any + 4 * sum + 16 * real + 64 * passed;
}
__global__ void flags(unsigned *out, int n) { out[threadIdx.x] = mix(out[threadIdx.x], threadIdx.x, n); }
__global__ void conversions(unsigned *out, int n) { out[threadIdx.x] += convert(threadIdx.x, n); }
int main() {
    unsigned *out, wrong = 0;
    cudaMallocManaged(&out, 64 * sizeof *out);
    for (int t = 0; t < 64; t++) out[t] = t * 37 % 101;
    flags<<<1, 64>>>(out, 3), conversions<<<1, 64>>>(out, 3), cudaDeviceSynchronize();
    for (int t = 0; t < 64; t++) wrong += out[t] != mix(t * 37 % 101, t, 3) + convert(t, 3);
    printf("%u wrong", wrong);
}
"#;
    let folder = Folder::with(&[("program.cu", source)]);
    folder.output("kport cc program.cu -o program");
    for platform in devices() {
        assert_eq!(folder.output(&format!("KPORT_DEVICE='{platform}' ./program")), "0 wrong", "{platform}");
    }
}

#[track_caller]
fn assert_every_platform_prints(source: &str, expected: &str) {
    let folder = Folder::with(&[("program.cu", source)]);
    folder.output("kport cc program.cu -o program");
    for platform in devices() {
        let printed = folder.output(&format!("KPORT_DEVICE='{platform}' timeout 60 ./program"));
        assert_eq!(printed, expected, "{platform}");
    }
}

#[test]
fn a_scaled_thread_index_keeps_its_sign_when_widened() {
    require_device!();
    let source = r#"#include <cstdio>
#include <initializer_list>
#define BOTH __host__ __device__
BOTH short shifted(unsigned t, int count) { return t << count; }
template <int N> BOTH long value(unsigned t) {
    short h = t;
    struct { int of[1]; } held = {{int(t << 24)}};
    h <<= 10;
    if (N == 0) return short(t * 256);
    if (N == 1) return int(t << 24);
    if (N == 2) return short((t + 3) << 8) + 1;
    if (N == 3) return h;
    if (N == 4) return held.of[0];
    if (N == 5) return shifted(t, 9);
    if (N == 6) return short(t * 256 + t * 256);
    return long((unsigned long)t << 56) >> 32;
}
template <int N> __global__ void fill(long *all) { all[threadIdx.x] = value<N>(threadIdx.x); }
template <int... N> void check(long *all) {
    for (auto run : {+[](long *all) {
             int wrong = 0;
             fill<N><<<1, 256>>>(all), cudaDeviceSynchronize();
             for (unsigned t = 0; t < 256; t++) wrong += all[t] != value<N>(t);
             return wrong;
         }...})
        printf("%d ", run(all));
}
int main() {
    long *all;
    cudaMallocManaged(&all, 256 * sizeof *all);
    check<0, 1, 2, 3, 4, 5, 6, 7>(all);
}
"#;
    assert_every_platform_prints(source, "0 0 0 0 0 0 0 0 ");
}

#[test]
fn threads_of_one_warp_take_a_lock_in_turn() {
    require_device!();
    let source = r#"#include <cstdio>
__managed__ int locks[32], counts[32];
__managed__ unsigned hashes[128];
__global__ void count() {
    unsigned hash = threadIdx.x, bin = threadIdx.x / 4;
    for (int i = 0; i < 400; i++) hash = hash * 1664525u + (hash >> 11);
    for (bool is_done = false; !is_done;)
        if (atomicCAS(locks + bin, 0, 1) == 0) {
            hashes[threadIdx.x] = hash, atomicAdd(counts + bin, 1);
            atomicExch(locks + bin, 0), is_done = true;
        }
}
int main() { count<<<1, 128>>>(), cudaDeviceSynchronize(), printf("%d %d", counts[0], counts[31]); }
"#;
    assert_every_platform_prints(source, "4 4");
}

#[test]
fn loops_that_intels_driver_miscompiles_as_written_agree_with_the_host() {
    require_device!();
    let loops = [
        "for (int j = 0; j < m; j++) { s += i > 3 ? 3 : j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { if (i & 1) s += j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { s += (i > 3) * j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { if (i & 1 && j > 2) s += j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { int odd = i % 2; if (odd) s += j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { s += pick(i, j); q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { switch (i & 1) { case 0: s += j; break; default: s += 3; } q[i] ^= 3; }",
        "bool is_large = p[i] > 3; for (int j = 0; j < m; j++) { s += is_large ? 3 : j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { if (p[i] > 3) s += j; q[i] ^= 3; }",
        "const int *at = p[i] > 4 ? p : 0; for (int j = 0; j < m; j++) { if (!at) s += j; q[i] ^= 3; }",
        "long kind = i & 1; for (int j = 0; j < m; j++) { switch (kind) { case 0: s += j; break; default: s += 3; } q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) for (int k = 0; k < m; k++) { short l = p[i]; while (l < p[i + 1]) l += 2, q[i] ^= l, s = j; }",
        "for (int j = 0; j < m; j++) { for (int k = 0; k < 2; k++) if ((i & 3) > k) s += j; q[i] ^= 3; }",
        "for (int j = 0;; j++) { if (j >= m) break; if (i & 1) s += j; q[i] ^= 3; }",
        "for (int j = 0; j < m; j++) { if (i & 1) s += j; q[i] ^= 3; if (m) continue; s++; }",
        "int j = 0; again: if (j < m) { if (i & 1) s += j; q[i] ^= 3; j++; goto again; }",
        "for (unsigned char j = 0; j < m + 3; j++) s = p[i + 2] + p[j & 63] - j;",
        "for (short j = 0; j < m + 3; j++) { unsigned char k = 0; again: if (k < m + 3) { s = k; k++; goto again; } }",
        "for (unsigned char j = 0;; j++) { if (j >= m + 3) break; s = p[i + 2] + p[j & 63] - j; }",
        "short j = 0; while (j < m + 3) { s = p[i + 2] + p[j & 63] - j; j++; }",
    ];
    let forms = loops.iter().enumerate().map(|(form, body)| {
        format!(
            "__host__ __device__ void form_{form}(int i, const int *__restrict__ p, int *__restrict__ q, int m) {{
                int s = 0; {body} q[i] += s;
            }}
            __global__ void kernel{form}(const int *__restrict__ p, int *__restrict__ q, int m, int n) {{
                int i = blockIdx.x * blockDim.x + threadIdx.x;
                if (i < n) form_{form}(i, p, q, m);
            }}\n"
        )
    });
    let checks: String = (0..loops.len()).map(|form| format!("CHECK({form})")).collect();
    let folder = built(&format!(
        r#"#include <cstdio>
        __host__ __device__ int pick(int i, int j) {{ return i & 1 ? 3 : j; }}
        {}
        #define CHECK(form) {{ int host[512], wrong = 0; \
            for (int i = 0; i < 512; i++) p[i] = i * 7 % 9, host[i] = q[i] = i; \
            kernel##form<<<8, 64>>>(p, q, 9, 300), cudaDeviceSynchronize(); \
            for (int i = 0; i < 300; i++) form_##form(i, p, host, 9), wrong += host[i] != q[i]; \
            printf("%d ", wrong); }}
        int main() {{ int *p, *q; cudaMallocManaged(&p, 2048), cudaMallocManaged(&q, 2048); {checks} }}"#,
        forms.collect::<String>()
    ));
    for platform in devices() {
        let wrong = folder.output(&format!("KPORT_DEVICE='{platform}' ./program"));
        assert_eq!(wrong, "0 ".repeat(loops.len()), "{platform}");
    }
}

#[test]
fn each_thread_makes_its_own_choices_about_its_arrays() {
    require_device!();
    let forms = [
        "if (c) a[k] += j; else b[k] += j;",
        "b[k] = (c ? a[k] : b[k]) + j;",
        "unsigned *chosen = c ? a : b; chosen[k] += j;",
        "unsigned *chosen = a; if (c) chosen = b; chosen[k] += j;",
        "if (c) a[p[i + k]] += j; else b[p[i + k]] += j;",
        "if (c) { a[k] += j; continue; } b[k] += j;",
        "switch (p[i + j + k]) { case 1: a[k] += j; break; default: b[k] += j; }",
        "add_to_one(c, a[k], b[k], j);",
        "one_of(c, a, b)[k] += j;",
        "unsigned *both[] = {a, b}; both[c][k] += j;",
        "*(c ? &x : &y) += j;",
        "int l = 0; do { if (p[i + k] <= 3) b[l] += 3; y = b[l]; } while (++l < i % 6);",
        "if (p[i] & 1) a[3] = k; y = a[k];",
        "for (short l = 0; l < 4; l++) x += p[i] > 4 ? a[j] : b[3];",
        "y = a[k]; if (c) y = b[j]; x += y;",
        "y = a[k]; for (int l = i; l < i + p[i]; l++) y = b[l & 31];",
        "if (c) a[k] += j; if (!c) b[k] += j;",
        "if (c) a[k] += j; else a[k + 1] += j;",
    ];
    let functions = forms.iter().enumerate().map(|(form, body)| {
        format!(
            "BOTH unsigned form_{form}(int i, const int *p, int m) {{
                unsigned a[32], b[32], x = 0, y = 1;
                for (int k = 0; k < 32; k++) a[k] = p[i + k], b[k] = k;
                for (int j = 0; j < m; j++) for (int k = 0; k < m * 3; k++) {{ bool c = p[i + j + k] > 3; {body} }}
                for (int k = 0; k < 32; k++) x = x * 3 + a[k] + 7 * b[k] + y;
                return x;
            }}
            __global__ void kernel{form}(const int *p, unsigned *out, int m) {{ out[threadIdx.x] = form_{form}(threadIdx.x, p, m); }}\n"
        )
    });
    let checks: String = (0..forms.len()).map(|form| format!("CHECK({form})")).collect();
    let source = format!(
        r#"#include <cstdio>
        #define BOTH __host__ __device__
        BOTH void add_to_one(bool c, unsigned &a, unsigned &b, int j) {{ if (c) a += j; else b += j; }}
        BOTH unsigned *one_of(bool c, unsigned *a, unsigned *b) {{ if (c) return a; return b; }}
        {}
        #define CHECK(form) {{ int wrong = 0; kernel##form<<<1, 64>>>(p, out, 9), cudaDeviceSynchronize(); \
            for (int i = 0; i < 64; i++) wrong += out[i] != form_##form(i, p, 9); \
            printf("%d ", wrong); }}
        int main() {{
            int *p; unsigned *out;
            cudaMallocManaged(&p, 512), cudaMallocManaged(&out, 256);
            for (int i = 0; i < 128; i++) p[i] = i * 7 % 9;
            {checks}
        }}"#,
        functions.collect::<String>()
    );
    assert_every_platform_prints(&source, &"0 ".repeat(forms.len()));
}

#[test]
fn a_kernel_that_crashes_the_drivers_compiler_is_harmless_until_it_is_launched() {
    require_device!();
    let program = r#"#include <cstdio>
        __global__ void poison(int *p) { *p = 1; }
        __global__ void set(int *p) { *p = 7; }
        int main() {
            FILE *log = fopen("log", "w");
            fputs("once", log);
            int *p, value = 0;
            cudaMalloc(&p, 4);
            set<<<1, 1>>>(p);
            cudaMemcpy(&value, p, 4, cudaMemcpyDeviceToHost);
            printf("%d ", value);
        }"#;
    let folder = Folder::with(&[("program.cu", program), ("driver.c", include_str!("crashing_driver.c"))]);
    folder.output("kport cc program.cu -o program && cc -shared -fPIC driver.c -o driver.so -ldl -Wl,--no-as-needed -lOpenCL");
    let platforms = PLATFORMS.iter().filter(|platform| !platform.contains("NVIDIA"));
    for (platform, fault) in platforms.flat_map(|it| ["crash", "exit", "hang"].map(|fault| (it, fault))) {
        let script = format!(
            "FAULT={fault} KPORT_DEVICE='{platform}' OPENCL_DYLIB_PATH=./driver.so ./program && cat log"
        );
        assert_eq!(folder.output(&script), "7 once", "{fault} on {platform}");
    }
}

#[test]
fn a_cpus_kernels_are_compiled_before_their_first_launch() {
    require_device!();
    let folder =
        built("__global__ void unused(int *p) { *p = 1; }\nint main() { return cudaFree(nullptr); }");
    assert_eq!(folder.output("KPORT_DEVICE=opencl:cpu ./program && ls cache/kernels").lines().count(), 1);
}

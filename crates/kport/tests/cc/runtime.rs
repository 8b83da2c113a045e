//! The runtime's promises that a comparison with nvcc cannot show.

use crate::running::built;
use crate::{Folder, PLATFORMS, SAXPY, assert_holds, require_device};

#[test]
fn fresh_memory_reads_as_zeros() {
    require_device!();
    let folder = built(
        r#"#include <cstdio>
        #include <vector>
        __global__ void litter(unsigned *p, int n) { for (int i = threadIdx.x; i < n; i += 64) p[i] = ~0u; }
        int main() {
            int dirty = 0;
            for (int round = 0; round < 3; ++round)
                for (int words : {1, 100, 5000, 70000, 3000000})
                    for (bool is_managed : {false, true}) {
                        unsigned *p;
                        is_managed ? cudaMallocManaged(&p, words * 4) : cudaMalloc(&p, words * 4);
                        std::vector<unsigned> seen(words, 1);
                        cudaMemcpy(seen.data(), p, words * 4, cudaMemcpyDefault);
                        for (unsigned word : seen) dirty += word != 0;
                        litter<<<1, 64>>>(p, words), cudaFree(p);
                    }
            printf("%d", dirty);
        }"#,
    );
    for (platform, sharing) in
        PLATFORMS.iter().flat_map(|it| ["", "coarse", "none"].map(|sharing| (it, sharing)))
    {
        let script = format!("KPORT_DEVICE='{platform}' KPORT_SVM={sharing} ./program");
        assert_eq!(folder.output(&script), "0", "{platform} {sharing}");
    }
}

#[test]
fn an_events_time_leaves_the_compiler_out() {
    require_device!();
    // With this many kernels none is built ahead.  The stand-in driver adds 300 ms to each build.
    let source = r#"#include <cstdio>
        #include <chrono>
        template <int N> __global__ void set(int *p) { *p = N; }
        template <int... N> void launch_last(int *p) { void (*all[])(int *) = {set<N>...}; all[13]<<<1, 1>>>(p); }
        int main() {
            int *p;
            float elapsed;
            cudaEvent_t start, stop;
            cudaMalloc(&p, 4), cudaEventCreate(&start), cudaEventCreate(&stop);
            auto before = std::chrono::steady_clock::now();
            cudaEventRecord(start), launch_last<0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13>(p), cudaEventRecord(stop);
            cudaEventSynchronize(stop), cudaEventElapsedTime(&elapsed, start, stop);
            std::chrono::duration<float, std::milli> whole = std::chrono::steady_clock::now() - before;
            printf("%d", whole.count() - elapsed >= 290);
        }"#;
    let driver = r#"#define CL_TARGET_OPENCL_VERSION 300
        #include <CL/cl.h>
        #include <dlfcn.h>
        #include <unistd.h>
        cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                              void (*done)(cl_program, void *), void *data) {
            __typeof__(&clBuildProgram) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clBuildProgram");
            return usleep(300000), real(program, count, devices, options, done, data);
        }"#;
    let folder = Folder::with(&[("program.cu", source), ("driver.c", driver)]);
    folder.output("kport cc program.cu -o program && cc -shared -fPIC driver.c -o driver.so -ldl -Wl,--no-as-needed -lOpenCL");
    for platform in PLATFORMS.iter() {
        let script = format!("KPORT_DEVICE='{platform}' OPENCL_DYLIB_PATH=./driver.so ./program");
        assert_eq!(folder.output(&script), "1", "{platform}");
    }
}

#[test]
fn a_processor_is_one_device_however_many_drivers_it_has() {
    require_device!();
    let folder = built("#include <cstdio>\nint main() { int n; cudaGetDeviceCount(&n); printf(\"%d\", n); }");
    let count = |devices: &str| folder.output(&format!("POCL_DEVICES='pthread pthread' {devices} ./program"));
    if count("KPORT_DEVICE=gpu") == "0" {
        assert_eq!(count(""), "1");
    }
    assert!(count("KPORT_DEVICE=cpu").parse::<u32>().unwrap() > 1);
}

#[test]
fn a_failed_assert_ends_its_thread_alone_even_from_a_call_before_a_barrier() {
    require_device!();
    let folder = built(
        r#"#include <cassert>
        #include <cstdio>
        __device__ int checked(int index) { assert(index != 3); return index; }
        __global__ void mark(int *marks) {
            marks[checked(threadIdx.x)] = 1;
            __syncthreads();
            marks[threadIdx.x] += marks[(threadIdx.x + 1) % 8] ? 10 : 20;
        }
        int main() {
            int *marks;
            cudaMallocHost(&marks, 32), mark<<<1, 8>>>(marks);
            printf("%s", cudaGetErrorName(cudaDeviceSynchronize()));
            for (int thread = 1; thread < 5; ++thread) printf(" %d", marks[thread]);
        }"#,
    );
    for platform in PLATFORMS.iter() {
        let printed = folder.output(&format!("KPORT_DEVICE='{platform}' ./program"));
        assert_eq!(printed, "cudaErrorAssert 11 21 0 11", "{platform}");
    }
}

#[test]
fn a_forked_child_exits_while_its_parent_has_work_in_flight() {
    require_device!();
    let folder = built(
        r#"#include <cstdio>
        #include <cstdlib>
        #include <sys/wait.h>
        #include <unistd.h>
        static volatile int has_ended;
        __global__ void say() { printf("once\n"); }
        int main() {
            cudaLaunchHostFunc(0, [](void *) { while (!has_ended) usleep(1000); }, nullptr), say<<<1, 1>>>();
            if (fork() == 0) exit(0);
            wait(nullptr), has_ended = 1;
        }"#,
    );
    assert_eq!(folder.output("timeout 60 ./program"), "once\n");
}

#[test]
fn the_cache_of_kernels_keeps_to_its_limit() {
    require_device!();
    let script = "mkdir cache/kernels && head -c 3000000 /dev/zero > cache/kernels/old && touch -d yesterday cache/kernels/old
        KPORT_DEVICE=opencl KPORT_CACHE_MIB=2 ./program && ls cache/kernels | wc -l && test ! -e cache/kernels/old";
    assert_eq!(built(SAXPY).output(script), "13 26 cudaSuccess\n1\n");
}

#[test]
fn a_damaged_toolkit_is_mended() {
    let folder = built(SAXPY);
    folder.output(
        "cd cache/toolkit-* && echo '#error' > include/driver_types.h && rm include/cuda.h
        printf broken | dd of=lib64/libcudart.a conv=notrunc status=none
        cd ../.. && kport cc program.cu -o again",
    );
    assert!(folder.path("again").exists());
}

#[test]
fn an_object_of_another_version_is_named() {
    let folder = Folder::with(&[("program.cu", SAXPY)]);
    folder.output("kport cc -c program.cu");
    let mut object = std::fs::read(folder.path("program.o")).unwrap();
    let is_hash = |window: &[u8]| window.iter().all(u8::is_ascii_hexdigit);
    let hash = object.windows(32).position(is_hash).unwrap();
    object[hash] ^= 1;
    std::fs::write(folder.path("program.o"), object).unwrap();
    assert_holds(
        &folder.shell("kport cc program.o -o program && ./program").err,
        &["another version of kport"],
    );
}

#[test]
fn a_program_may_have_names_that_the_runtime_uses_inside() {
    require_device!();
    let own =
        "extern \"C\" int sqlite3_open_v2() { return 1; }\nextern \"C\" void rust_eh_personality() {}\n";
    assert_eq!(built(&format!("{own}{SAXPY}")).output("./program"), "13 26 cudaSuccess\n");
}

#[test]
fn what_a_graph_allocates_outlives_the_graph() {
    let folder = built(
        r#"#include <cstdio>
        int main() {
            int *kept, *later, value;
            cudaStream_t stream;
            cudaGraph_t graph;
            cudaGraphExec_t executable;
            cudaStreamCreate(&stream), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
            cudaMallocAsync(&kept, 4, stream), cudaMemsetAsync(kept, 1, 4, stream);
            cudaStreamEndCapture(stream, &graph), cudaGraphInstantiate(&executable, graph, 0);
            cudaGraphLaunch(executable, stream), cudaDeviceSynchronize();
            cudaGraphExecDestroy(executable), cudaGraphDestroy(graph), cudaDeviceSynchronize();
            cudaMalloc(&later, 4), cudaMemset(later, 2, 4), cudaMemcpy(&value, kept, 4, cudaMemcpyDefault);
            const int first = cudaFree(kept), second = cudaFree(kept);
            printf("%08x %d %d", value, first, second);
        }"#,
    );
    assert_eq!(folder.output("KPORT_DEVICE=native ./program"), "01010101 0 1");
}

#[test]
fn a_child_that_is_forked_after_a_driver_was_opened_gets_an_error() {
    require_device!();
    let folder = built(
        r#"#include <cstdio>
        #include <sys/wait.h>
        #include <unistd.h>
        __managed__ int opens_the_device;
        int main() {
            int *p;
            fork() ? wait(nullptr) : printf("%s", cudaGetErrorName(cudaMalloc(&p, 4)));
        }"#,
    );
    assert_eq!(folder.output("KPORT_DEVICE=opencl ./program"), "cudaErrorInitializationError");
}

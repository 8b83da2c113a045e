//! What a built program does with its environment, and its faults.

use crate::{Folder, PLATFORMS, SAXPY, assert_holds, require_device};

pub fn built(source: &str) -> Folder {
    let folder = Folder::with(&[("program.cu", source)]);
    folder.output("kport cc program.cu -o program");
    folder
}

#[test]
fn a_device_that_is_not_there_is_explained() {
    require_device!();
    let outcome = built(SAXPY).shell("KPORT_DEVICE=abacus ./program");
    assert_holds(&outcome.out, &["cudaErrorNoDevice"]);
    assert_holds(&outcome.err, &["KPORT_DEVICE=abacus", "opencl:0", &PLATFORMS[0]]);
}

#[test]
fn a_drivers_compiler_leaves_the_programs_random_numbers_alone() {
    require_device!();
    let folder = built(
        "#include <cstdio>
        #include <cstdlib>
        __global__ void set(int *p) { *p = 1; }
        int main() {
            srand(7);
            int *p, expected[] = {rand(), rand(), rand()};
            srand(7);
            cudaMalloc(&p, 4);
            int first = rand();
            set<<<1, 1>>>(p);
            int second = rand();
            cudaDeviceSynchronize();
            printf(\"%d %d %d\\n\", first == expected[0], second == expected[1], rand() == expected[2]);
        }",
    );
    for platform in PLATFORMS.iter() {
        let script = format!("POCL_KERNEL_CACHE=0 CUDA_CACHE_DISABLE=1 KPORT_DEVICE='{platform}' ./program");
        assert_eq!(folder.output(&script), "1 1 1\n", "{platform}");
    }
}

#[test]
fn nvidias_libraries_cannot_reseed_a_programs_random_numbers() {
    let folder = built(
        "#include <cstdio>
        #include <cstdlib>
        #include <dlfcn.h>
        __global__ void unused() {}
        int main(int, char **words) {
            srand(7);
            int expected = rand();
            srand(7);
            ((int (*)())dlsym(dlopen(words[1], RTLD_NOW), \"reseed\"))();
            printf(\"%d\", rand() == expected);
        }",
    );
    for (library, is_kept) in [("libnvidia-nvvm.so.4", "1"), ("libcuda.so.1", "1"), ("libown.so", "0")] {
        let source = "#include <stdlib.h>\nint reseed(void) { srand(99); return rand(); }";
        let script =
            format!("echo '{source}' | cc -shared -fPIC -xc - -o {library} && ./program ./{library}");
        assert_eq!(folder.output(&script), is_kept, "{library}");
    }
}

#[test]
fn large_arrays_on_a_cpu_start_in_different_sets_of_its_cache() {
    require_device!();
    let folder = built(
        "#include <cstdio>
        #include <set>
        __global__ void count(int *p) { p[blockIdx.x * 256 + threadIdx.x] = blockIdx.x * 256 + threadIdx.x; }
        int main() {
            const int size = 1 << 24;
            std::set<size_t> starts;
            int right = 0;
            for (int round = 0; round < 9; ++round) {
                int *p, last = 0;
                round % 2 ? cudaMallocManaged(&p, size * 4) : cudaMalloc(&p, size * 4);
                count<<<size / 256, 256>>>(p);
                cudaMemcpy(&last, p + size - 1, 4, cudaMemcpyDefault);
                starts.insert(size_t(p) % 4096);
                right += last == size - 1 && size_t(p) % 512 == 0 && cudaFree(p) == cudaSuccess;
            }
            printf(\"%d %d\\n\", right, starts.size() > 4);
        }",
    );
    let is_cpu_driver = |name: &&String| name.contains("Portable") || *name == "Intel(R) OpenCL";
    if !PLATFORMS.iter().any(|name| is_cpu_driver(&name)) {
        return eprintln!("skipped: there is neither PoCL nor Intel's CPU driver");
    }
    for platform in PLATFORMS.iter().filter(is_cpu_driver) {
        assert_eq!(folder.output(&format!("KPORT_DEVICE='{platform}' ./program")), "9 1\n", "{platform}");
    }
}

#[test]
fn a_damaged_cache_is_built_again() {
    require_device!();
    let folder = built(SAXPY);
    let script = "export KPORT_DEVICE=opencl; ./program && for file in cache/kernels/*; do truncate -s -9 $file; done && ./program && ./program && ls cache/kernels | wc -l";
    assert_eq!(folder.output(script), "13 26 cudaSuccess\n".repeat(3) + "1\n");
}

#[test]
fn a_database_from_a_newer_ktune_is_not_used() {
    require_device!();
    let folder = built(SAXPY);
    let mut database = std::fs::read("../../tests/released/database-1.sqlite").unwrap();
    let newest = std::fs::read_dir("../../tuning-db/schema").unwrap().count() as u8;
    for format in [newest, newest + 1] {
        // The last byte of SQLite's user_version.
        database[63] = format;
        std::fs::write(folder.path("ktune.db"), &database).unwrap();
        let outcome = folder.shell("KTUNE_DB=ktune.db ./program");
        assert_eq!(outcome.out, "13 26 cudaSuccess\n");
        assert_eq!(outcome.err.contains("run untuned"), format > newest, "{}", outcome.err);
    }
}

#[test]
fn the_profile_has_each_launch_and_copy() {
    require_device!();
    let text = built(SAXPY).output("KPORT_PROFILE=trace.json ./program > /dev/null && cat trace.json");
    let trace: serde_json::Value = serde_json::from_str(&text).unwrap();
    let spans: Vec<_> =
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X").collect();
    let names: Vec<_> = spans.iter().map(|span| span["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["host to device", "saxpy", "device to host"]);
    assert!(spans.is_sorted_by_key(|span| span["ts"].as_f64()));
}

#[test]
fn a_profile_replaces_only_a_profile() {
    require_device!();
    let script =
        "echo mine > notes; for file in notes trace trace; do KPORT_PROFILE=$file ./program; done; cat notes";
    let outcome = built(SAXPY).shell(script);
    assert!(outcome.out.ends_with("mine\n"));
    assert_eq!(outcome.err.matches("left untouched").count(), 1);
}

#[test]
fn one_program_uses_several_devices() {
    require_device!();
    let source = r#"#include <cstdio>
__device__ int own = 1;
__global__ void add(int *x, int *shared) { *x += own++; *shared += *x; }
int main() {
    int count, *shared, *previous = 0, host = 0;
    cudaGetDeviceCount(&count);
    cudaMallocManaged(&shared, 4);
    *shared = 0;
    for (int device = 0; device < 2; device++) {
        int *x;
        cudaSetDevice(device);
        cudaMalloc(&x, 4);
        device ? cudaMemcpyPeer(x, 1, previous, 0, 4) : cudaMemset(x, 0, 4);
        add<<<1, 1>>>(previous = x, shared);
        cudaDeviceSynchronize();
    }
    cudaMemcpy(&host, previous, 4, cudaMemcpyDeviceToHost);
    printf("%d %d %d %d\n", count > 1, host, *shared, cudaGetLastError());
}
"#;
    // PoCL can show its one processor twice.
    let twice = if PLATFORMS.len() > 1 { "" } else { "POCL_DEVICES='pthread pthread'" };
    let folder = built(source);
    for sharing in ["system", "coarse", "none"] {
        assert_eq!(
            folder.output(&format!("{twice} KPORT_DEVICE=opencl KPORT_SVM={sharing} ./program")),
            "1 2 3 0\n",
            "{sharing}"
        );
    }
}

#[test]
fn faults_in_device_code_are_reported() {
    require_device!();
    let source = r#"#include <cstdio>
__device__ int sink(int n) { return n ? sink(n - 1) * 3 + 1 : 0; }
__global__ void deep(int *out, int n) { *out = sink(n); }
__global__ void call(int *out, int (*f)(int)) { *out = f(1); }
int main() {
    int *out;
    for (int step = 0; step < 3; step++) {
        cudaMalloc(&out, 4);
        step < 2 ? deep<<<1, 1>>>(out, 127 + step) : call<<<1, 1>>>(out, nullptr);
        puts(cudaGetErrorName(cudaDeviceSynchronize()));
        cudaDeviceReset();
    }
}
"#;
    let outcome = built(source).shell("KPORT_DEVICE=opencl ./program");
    assert_eq!(outcome.out, "cudaSuccess\ncudaErrorHardwareStackError\ncudaErrorInvalidPc\n");
    assert_holds(&outcome.err, &["deeper than 128 calls", "cudaLimitStackSize", "null or unknown function"]);
}

#[test]
fn a_program_may_end_with_work_in_flight_and_free_from_its_destructors() {
    require_device!();
    let source = r#"#include <cstdio>
struct Buffer { int *data; ~Buffer() { printf("freed %d\n", cudaFree(data)); } } buffer;
__global__ void talk(int *data) { printf("from the device\n"); }
int main() { cudaMalloc(&buffer.data, 4); talk<<<1, 1>>>(buffer.data); }
"#;
    assert_eq!(built(source).output("./program"), "from the device\nfreed 0\n");
}

//! Flags, several files, and the ways that builds call nvcc.

use crate::{Folder, SAXPY, assert_holds, require_device};

const PROJECT: [(&str, &str); 4] = [
    (
        "include/scale.cuh",
        "#pragma once\ntemplate <class T> __global__ void scale(T *x) { x[threadIdx.x] *= FACTOR; }\n__global__ void offset(int *x);\n",
    ),
    (
        "first.cu",
        "#include \"scale.cuh\"\nstatic __constant__ int step = 1;\n__global__ void offset(int *x) { x[threadIdx.x] += step; }\n\
         extern \"C\" void first(int *x) { scale<<<1, 2>>>(x); }\n",
    ),
    (
        "second.cu",
        "#include \"scale.cuh\"\nstatic __constant__ int step;\nstatic __global__ void own(int *x) { x[0] += step; }\n\
         extern \"C\" void second(int *x) { int big = 100; cudaMemcpyToSymbol(step, &big, 4); offset<<<1, 2>>>(x); scale<<<1, 2>>>(x); own<<<1, 1>>>(x); }\n",
    ),
    (
        "main.c",
        "#include <stdio.h>\n#include <cuda_runtime.h>\nvoid first(int *), second(int *);\nint main(void) { int *x, host[2] = {1, 2};\n\
         cudaMalloc((void **)&x, 8); cudaMemcpy(x, host, 8, cudaMemcpyHostToDevice); first(x); second(x);\n\
         cudaMemcpy(host, x, 8, cudaMemcpyDeviceToHost); printf(\"%d %d\\n\", host[0], host[1]); }\n",
    ),
];

#[test]
fn several_files_build_in_one_step_in_several_and_as_libraries() {
    require_device!();
    let folder = Folder::with(&PROJECT);
    let flags = "-Iinclude -D FACTOR=3 -O2 -g -std=c++14 -Xcompiler -Wall,-Wextra,-Werror,-fPIC -gencode arch=compute_70,code=sm_70 --use_fast_math -lineinfo";
    for script in [
        "kport cc $F first.cu second.cu main.c -o program -lcudart -lm",
        "kport cc $F -c first.cu second.cu main.c && kport cc -dlink first.o -o link.o && kport cc *.o -o program",
        "kport cc -lib first.o second.o -o libparts.a && kport cc main.o -L. -lparts -o program",
        "kport cc -shared first.o second.o -o libwhole.so && kport cc main.o -L. -lwhole -Xlinker -rpath,$PWD -o program",
        "c++ main.o first.o second.o -L$(kport cc --toolkit)/lib64 -lcudart -ldl -pthread -o program",
    ] {
        assert_eq!(
            folder.output(&format!("F='{flags}'; rm -f program; {script} && ./program")),
            "112 21\n",
            "{script}"
        );
    }
}

#[test]
fn dependency_rules_name_the_headers() {
    let folder = Folder::with(&PROJECT);
    assert_holds(&folder.output("kport cc -M -Iinclude first.cu"), &["first.o:", "include/scale.cuh"]);
    let rule = folder.output(
        "mkdir out; kport cc -MMD -MP -Iinclude -DFACTOR=1 -c first.cu -o out/one.o && cat out/one.d",
    );
    assert_holds(&rule, &["out/one.o:", "include/scale.cuh:"]);
}

#[test]
fn device_code_sees_the_architecture_and_the_systems_constants() {
    require_device!();
    let source = r#"#include <cstdio>
#include "errno.h"
__host__ __device__ int arch() {
#ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
#else
    return 0;
#endif
}
__global__ void show() { printf("%d %d %d %s\n", arch(), EINVAL, FORCED, TEXT); }
int main(int count, char **words) { show<<<1, 1>>>(); cudaDeviceSynchronize(); printf("%d %s\n", arch(), words[1]); return count; }
"#;
    let folder = Folder::with(&[("a folder/it's é.CU", source), ("forced.h", "#define FORCED 4\n")]);
    let outcome = folder.shell(
        r#"kport run -arch=sm_61 -include forced.h -DTEXT='"a b"' "a folder/it's é.CU" -- --word more"#,
    );
    assert_eq!(
        (outcome.code, outcome.out.as_str()),
        (Some(3), "610 22 4 a b\n0 --word\n"),
        "{}",
        outcome.err
    );
}

#[test]
fn keep_leaves_the_host_half_and_each_kernel() {
    let folder = Folder::with(&[("saxpy.cu", SAXPY)]);
    assert_holds(
        &folder.output("kport cc --keep -c saxpy.cu && cat saxpy.saxpy.cl"),
        &["__kernel void saxpy("],
    );
    assert!(folder.path("saxpy.host.ii").exists() && folder.path("saxpy.o").exists());
}

#[test]
fn the_toolkit_has_a_compiler_and_a_build_needs_no_cache() {
    let folder = Folder::with(&[("saxpy.cu", SAXPY)]);
    assert_holds(&folder.output("$(kport cc --toolkit)/bin/nvcc --version"), &["release 13.0"]);
    folder.output("KPORT_CACHE=/dev/null/none kport cc saxpy.cu && test -x a.out");
}

#[test]
fn cmake_takes_the_toolkit_for_cudas() {
    require_device!();
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(saxpy CUDA)
        find_package(CUDAToolkit REQUIRED)
        message(STATUS \"headers: ${CUDAToolkit_INCLUDE_DIRS}\")
        add_executable(saxpy saxpy.cu)
        target_link_libraries(saxpy CUDA::cudart)";
    let folder = Folder::with(&[("saxpy.cu", SAXPY), ("CMakeLists.txt", project)]);
    let log = folder.output(
        "cmake -B build -DCMAKE_CUDA_COMPILER=$(kport cc --toolkit)/bin/nvcc && rm -rf cache && cmake --build build && build/saxpy",
    );
    assert_holds(&log, &[&format!("headers: {}", folder.path("data").display()), "13 26 cudaSuccess"]);
}

#[test]
fn texture_references_and_old_names_work() {
    require_device!();
    let source = r#"#include <cstdio>
texture<float, 1, cudaReadModeElementType> line;
static texture<uchar2, cudaTextureType2D, cudaReadModeNormalizedFloat> image;
surface<void, 2> canvas;
__global__ void paint() { surf2Dwrite(make_uchar2(255, 51), canvas, 2, 0); }
__global__ void read(float *out) { out[0] = tex1Dfetch(line, 1); out[1] = tex2D(image, 1.0f, 0.5f).y; }
int main() {
    float *data, host[4] = {0, 0, 5, 6};
    uchar2 texels[2] = {};
    cudaArray *array;
    cudaMalloc(&data, sizeof host);
    cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMallocArray(&array, &image.channelDesc, 2, 1);
    cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice);
    cudaBindTexture(0, line, data + 2, 8);
    cudaBindTextureToArray(image, array);
    cudaBindSurfaceToArray(canvas, array);
    paint<<<1, 1>>>();
    for (cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
        image.filterMode = filter;
        read<<<1, 1>>>(data);
        cudaThreadSynchronize();
        cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
        printf("%g %.2f\n", host[0], host[1]);
    }
    return cudaUnbindTexture(line) + cudaGetLastError() + cudaThreadExit();
}
"#;
    assert_eq!(
        Folder::with(&[("old.cu", source)]).output("kport run -include initializer_list old.cu"),
        "6 0.20\n6 0.10\n"
    );
}

#[test]
fn arrays_from_device_new_are_initialized() {
    let source = r#"#include <cstdio>
struct Seven { int value; __device__ Seven() : value(7) {} };
__global__ void arrays() {
    int *numbers = new int[5]();
    Seven *many = new Seven[3];
    printf("%d %d\n", numbers[4], many[2].value);
    delete[] numbers;
    delete[] many;
}
int main() { arrays<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"#;
    assert_eq!(Folder::with(&[("new.cu", source)]).output("kport run new.cu"), "0 7\n");
}

#[test]
fn a_device_variable_that_is_declared_extern_can_be_defined() {
    let source = "extern __device__ int count, (*operation)(int);
        __device__ int twice(int x) { return 2 * x; }
        __device__ int count = 1;
        __device__ int (*operation)(int) = twice;
        __global__ void k(int *p) { *p = operation(count); }";
    let folder = Folder::with(&[("k.cu", source)]);
    folder.output("kport cc -c k.cu");
    assert!(folder.path("k.o").is_file());
}

#[test]
fn the_flags_that_nvcc_shares_with_the_host_compiler_reach_it() {
    let folder = Folder::with(&[("k.cu", "__global__ void k() {}")]);
    let log = folder.shell("kport cc -v -c -frandom-seed=7 --ftemplate-depth 900 k.cu").err;
    assert_holds(&log, &["-frandom-seed=7", "-ftemplate-depth=900"]);
}

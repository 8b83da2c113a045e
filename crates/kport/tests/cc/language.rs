//! C++ in device code, checked by running it.

use crate::{Folder, assert_holds, require_device};

#[test]
fn objects_that_keep_their_own_address_are_built_in_place() {
    require_device!();
    let source = r#"#include <cstdio>
#define D __device__
struct Small {
    int buffer[2], *data;
    D void set(int x) { data = buffer, buffer[0] = x; }
    D Small(int x = 9) { set(x); }
    D Small(const Small &other) { set(other.get() + 1); }
    D ~Small() { data = 0; }
    D int get() const { return data == buffer ? *data : -1; }
};
D Small make(int x) { if (x & 1) return Small(x); Small made(x); *made.data += 10; return made; }
struct Holder { int count; Small one, many[2]; };
struct Node;
struct Registry { Node *last; D void add(Node *node) { last = node; } };
struct Node { D Node(Registry &all) { all.add(this); } D virtual int id() { return 1; } int first = 0; };
struct Leaf : Node { using Node::Node; D int id() { return second; } int second = 2; };
struct Sum { int total; Sum *self; D Sum(int x) : total(x), self(this) {} D Sum(const Sum &a, int x) : Sum(x) { total += a.total; } };
__global__ void check() {
    const Small odd = make(1), even = make(2), copy = even;
    printf("%d %d %d %d\n", odd.get(), even.get(), copy.get(), make(4).get());
    Holder holder{1, Small(3), {4}}, *fresh = new Holder[2];
    printf("%d %d %d %d\n", holder.one.get(), holder.many[0].get(), holder.many[1].get(), fresh[1].many[1].get());
    Registry all;
    Node *leaf = new Leaf(all);
    Sum sum(1);
    sum = Sum(sum, 5);
    int *listed = new int[4]{7, sum.total};
    printf("%d %d %d %d %d\n", all.last == leaf, all.last->id(), listed[0], listed[1], listed[3]);
}
int main() { check<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"#;
    let output = Folder::with(&[("program.cu", source)]).output("kport run program.cu");
    assert_eq!(output, "1 12 13 14\n3 4 9 9\n1 2 7 6 0\n");
}

#[test]
fn older_programs_pass_references_and_link_as_c() {
    require_device!();
    let source = r#"#include <cuda.h>
#include <sm_20_atomic_functions.h>
#include <sys/types.h>
struct Managed { void *operator new(size_t bytes) { void *memory; cudaMallocManaged(&memory, bytes); return memory; } };
struct Steps : Managed { u_int32_t of[2]; };
struct Counter : Managed { Steps steps; u_int32_t count; };
struct Owner {
    unsigned *count;
    __host__ __device__ ~Owner() {
#ifndef __CUDA_ARCH__
        cudaDeviceSynchronize();
#endif
        ++*count;
    }
};
__global__ void borrow(Owner) { Counter made{{}, {{}, {1, 2}}, 3}; printf("%u %u\n", made.steps.of[1], made.count); }
const char *const label = "count";
template <class T> __global__ void add(Counter &counter, const T (&steps)[2]) { printf("%s %u\n", label, counter.count += steps[1]); }
extern "C" void work() {
    Counter *counter = new Counter();
    counter->count = 2, counter->steps.of[1] = 3;
    add<<<1, 1>>>(*counter, counter->steps.of);
    unsigned *destroyed = &(new Counter())->count;
    borrow<<<1, 1>>>(Owner{destroyed});
    if (cudaDeviceSynchronize() == CUDA_SUCCESS)
        printf("%u %u %d %.9f %.6f\n", counter->count, *destroyed, cudaErrorTextureNotBound, erfinv(0.5), normcdfinv(1e-10));
}
"#;
    let folder =
        Folder::with(&[("work.cu", source), ("main.c", "void work(void);\nint main(void) { work(); }\n")]);
    let output = folder
        .output("kport cc -c work.cu && cc main.c work.o -L$(kport cc --toolkit)/lib64 -lcudart && ./a.out");
    assert_eq!(output, "count 5\n2 3\n5 1 24 0.476936276 -6.361341\n");
}

#[test]
fn what_would_go_wrong_unseen_is_refused() {
    let padded =
        "struct A { int a; __device__ virtual void f() {} }; struct C { int b; }; struct B : A, C {};";
    let pinned = "struct S { S *self; __device__ S() : self(this) {} __device__ ~S() { self = 0; } };";
    for (first, second, message) in [
        (padded, "__global__ void k(void *p) { ((B *)p)->b = 1; }", "another layout"),
        (padded, "struct Box { B *b; }; __global__ void k(Box box) { box.b->b = 1; }", "another layout"),
        (padded, "__global__ void k(int *p) { *p = sizeof(B); }", "another layout"),
        (
            "struct A { int a; char b; void operator=(const A &); };",
            "struct C { char c; }; struct B : A, C {}; __global__ void k(B b) {}",
            "padding",
        ),
        ("", "struct S { long double x; int y; }; __global__ void k(S s) {}", "`long double`"),
        (
            "",
            "typedef long double L; struct S { L x; int y; }; __global__ void k(S *s) { s->y = 1; }",
            "`long double`",
        ),
        (
            "template <class T> struct S { T x; int y; };",
            "__global__ void k(S<long double> *s) { s->y = 1; }",
            "`long double`",
        ),
        ("", "#include <cuda/std/variant>", "part of the C++ library"),
        ("", "__global__ void k(long double *p) { p[1] = 1; }", "`long double`"),
        (padded, "__global__ void k(A *a) { static_cast<B *>(a)->b = 1; }", "another layout"),
        (padded, "__global__ void k(A *a) { static_cast<B &>(*a).b = 1; }", "another layout"),
        (padded, "__global__ void k(B **all) { all[0]->b = 1; }", "another layout"),
        (padded, "__global__ void k(size_t address) { ((B *)address)->b = 1; }", "another layout"),
        (pinned, "__device__ void f(S) {} __global__ void k() { f(S()); }", "pass it by reference"),
        (
            "#include <initializer_list>",
            "struct D { __device__ ~D() { __trap(); } }; __global__ void k() { std::initializer_list<D> all = {D()}; }",
            "destructors",
        ),
        (
            "",
            "template <class T> __global__ void k() {} int main() { struct L {}; k<L><<<1, 1>>>(); }",
            "local to a function",
        ),
    ] {
        let outcome =
            Folder::with(&[("bad.cu", &format!("{first}\n{second}\n"))]).shell("kport cc -c bad.cu");
        assert_ne!(outcome.code, Some(0), "{second}");
        assert_holds(&outcome.err, &["bad.cu:2", message]);
    }
}

#[test]
fn a_struct_may_carry_members_that_only_the_host_uses() {
    require_device!();
    let source = r#"#include <cstdio>
#include <string>
#include <sys/param.h>
#include <sys/time.h>
#include <vector>
struct Job {
    char tag; FILE *log; const std::vector<int> *input; std::string *const name; cudaDeviceProp *device;
    char mode; cudaMemcpyKind kind; timeval began; time_t day; off_t offset; float_t scale; cudaError_t status; int n;
};
__device__ cudaError_t check(int n) { return n > 2 ? cudaErrorInvalidValue : cudaSuccess; }
__global__ void work(Job job, Job *done) {
    job.status = check(job.n), job.n = MAX(job.n, __builtin_popcountll(~0ull)) + (job.log != nullptr);
    job.offset = sizeof job + job.began.tv_usec;
    memcpy(done, &job, sizeof job);
}
int main() {
    std::vector<int> input{4};
    Job job{1, stdout, &input, nullptr, nullptr, 2, cudaMemcpyDefault, {5, 6}, 7, 8, 9, cudaSuccess, 3}, *done;
    cudaMallocManaged(&done, sizeof job);
    work<<<1, 1>>>(job, done), cudaDeviceSynchronize();
    fprintf(done->log, "%s %d %d %d\n", cudaGetErrorName(done->status), done->n, done->input->at(0), int(done->offset - sizeof job));
}
"#;
    let folder = Folder::with(&[("job.cu", source)]);
    assert_eq!(folder.output("kport run job.cu"), "cudaErrorInvalidValue 65 4 6\n");
}

const SEPARATE: [(&str, &str); 4] = [
    (
        "shape.cuh",
        "struct Box { float side; __device__ Box(float); __device__ float area() const; };\n\
         template <class T> __device__ T cube(T);\ninline __device__ int shared_count;\n\
         extern __device__ __managed__ int seen;",
    ),
    (
        "shape.cu",
        "#include \"shape.cuh\"\n__device__ __managed__ int seen;\n__device__ Box::Box(float side) : side(side) {}\n\
         __device__ float Box::area() const { shared_count++; seen += __shfl_xor_sync(1, 7, 0); return side * side; }\n\
         template <class T> __device__ T cube(T v) { return v * v * v; }\ntemplate __device__ int cube(int);",
    ),
    (
        "main.cu",
        "#include <cstdio>\n#include \"shape.cuh\"\n\
         __global__ void k(float side) { float area = Box(side).area(); printf(\"%g %d \", area, cube(2)); }\n\
         int main() { k<<<1, 1>>>(3); int count; cudaMemcpyFromSymbol(&count, shared_count, 4);\n\
         cudaDeviceSynchronize(); printf(\"%d %d\\n\", count, seen); }",
    ),
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA CXX)\nset(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n\
         add_library(shape shape.cu)\nadd_executable(app main.cu)\ntarget_link_libraries(app shape)",
    ),
];

#[test]
fn separate_files_link_through_an_archive_and_through_dlink() {
    require_device!();
    let folder = Folder::with(&SEPARATE);
    folder.output("kport cc -dc shape.cu main.cu && ar rc libshape.a shape.o");
    assert_eq!(folder.output("kport cc main.o -L. -lshape -o app && ./app"), "9 8 1 7\n");
    folder.output("kport cc -dlink main.o shape.o -o linked.o");
    assert_eq!(folder.output("kport cc main.o shape.o linked.o -o app && ./app"), "9 8 1 7\n");
    let alone = folder.shell("kport cc main.o -o app").err;
    assert!(alone.contains("kernel `k` cannot be linked") && alone.contains("-dc defines"), "{alone}");
}

#[test]
fn cmake_compiles_separately() {
    require_device!();
    let folder = Folder::with(&SEPARATE);
    folder
        .output("cmake -B build -DCMAKE_CUDA_COMPILER=$(kport cc --toolkit)/bin/nvcc && cmake --build build");
    assert_eq!(folder.output("build/app"), "9 8 1 7\n");
}

#[test]
fn with_keep_going_only_the_launch_fails() {
    require_device!();
    let source = "#include <cstdio>\n__global__ void bad(long *p) { __int128 wide = *p; *p = wide * wide >> 64; }\n\
                  __global__ void good(int n) { printf(\"%d\\n\", n); }\n\
                  int main() { bad<<<1, 1>>>(0); puts(cudaGetErrorName(cudaGetLastError()));\n\
                  good<<<1, 1>>>(7); cudaDeviceSynchronize(); }";
    let folder = Folder::with(&[("k.cu", source)]);
    assert_eq!(folder.shell("kport cc k.cu").code, Some(1));
    let outcome = folder.shell("kport cc --keep-going k.cu && ./a.out");
    assert_eq!(outcome.out, "cudaErrorInvalidDeviceFunction\n7\n", "{}", outcome.err);
}

#[test]
fn kernels_use_eigens_fixed_size_types() {
    require_device!();
    if std::path::Path::new("/usr/include/eigen3").is_dir() {
        let folder = Folder::with(&[("eigen.cu", include_str!("eigen.cu"))]);
        let flags = "-I/usr/include/eigen3 --expt-relaxed-constexpr";
        assert_holds(&folder.output(&format!("kport run {flags} eigen.cu")), &["PASS"]);
    }
}

#[test]
fn host_code_deduces_an_extended_lambdas_parameters() {
    require_device!();
    let source = "#include <cstdio>\n\
                  template <class F, class T> T value_of(void (F::*)(int, T &) const, F);\n\
                  template <class T, class F> __global__ void k(F f) { T sum = 0; f(3, sum); printf(\"%g\\n\", sum); }\n\
                  int main() { float gain = 1.5f; auto f = [=] __host__ __device__(int i, double &sum) { sum += gain * i; };\n\
                  k<decltype(value_of(&decltype(f)::operator(), f))><<<1, 1>>>(f); cudaDeviceSynchronize(); }";
    assert_eq!(Folder::with(&[("k.cu", source)]).output("kport run --extended-lambda k.cu"), "4.5\n");
}

#[test]
fn separate_files_share_static_locals_and_the_instances_of_variable_templates() {
    let header = "inline __device__ int next() { static int n; return ++n; }\n\
                  static __device__ int own() { static int n; return ++n; }\n\
                  template <class T> __device__ int each = 0;\n__device__ void other();";
    let main = "#include <cstdio>\n#include \"h.h\"\n\
                __global__ void k() { other(); printf(\"%d %d %d %d\", next(), own(), each<int>, each<char>); }\n\
                int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }";
    let other = "#include \"h.h\"\n__device__ void other() { next(), own(), each<int> = 5; }";
    let folder = Folder::with(&[("h.h", header), ("main.cu", main), ("other.cu", other)]);
    assert_eq!(
        folder.output("kport cc -rdc=true main.cu other.cu && KPORT_DEVICE=native ./a.out"),
        "2 1 5 0"
    );
}

#[test]
fn a_lambda_captures_a_local_that_is_declared_in_parentheses() {
    let source = "#include <cstdio>\nconstexpr int n = 1;\n\
                  template <class F> __global__ void k(F f) { printf(\"%d\", f()); }\n\
                  int main() { int (n) = 7; k<<<1, 1>>>([=] __device__() { return n; }); cudaDeviceSynchronize(); }";
    let folder = Folder::with(&[("k.cu", source)]);
    assert_eq!(folder.output("kport cc --extended-lambda k.cu && KPORT_DEVICE=native ./a.out"), "7");
}

#[test]
fn a_device_variable_may_be_constant_in_gccs_spelling() {
    let source = "#include <cstdio>\nstatic __device__ __const__ char low = 7, high = low << 4;\n\
                  __global__ void k() { printf(\"%d\", high); }\n\
                  int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }";
    assert_eq!(Folder::with(&[("k.cu", source)]).output("KPORT_DEVICE=native kport run k.cu"), "112");
}

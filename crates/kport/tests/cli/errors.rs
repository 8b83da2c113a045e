//! What cannot be translated is refused, with its line and a way out.

use crate::{Folder, assert_holds};

fn error_of(source: &str) -> String {
    Folder::with("k.cu", source).fails(&["k.cu"])
}

#[test]
fn an_error_shows_its_line_and_the_likely_name() {
    let expected = "error: `lenght` is not declared
 --> k.cu:2:12
  |
2 |     a[0] = lenght;
  |            ^^^^^^
  |
  = help: did you mean `length`?
";
    assert_eq!(error_of("__global__ void k(int *a, int length) {\n    a[0] = lenght;\n}"), expected);
}

#[test]
fn a_misspelt_qualifier_gets_the_likely_one() {
    let source = "__global__ void k(int *a) { __shred__ int s[4]; *a = s[0]; }";
    assert_holds(&error_of(source), &["k.cu:1", "for `__shred__`, did you mean `__shared__`?"]);
    for (source, meant) in [
        ("kernal void k(global int *a) { *a = 1; }", "`kernel`?"),
        ("__kernel void k(__globl int *a) { *a = 1; }", "`__global`?"),
    ] {
        let output = Folder::with("k.cl", source).kport("cl2cuda", &["k.cl"]);
        assert_holds(&String::from_utf8_lossy(&output.stderr), &[meant]);
    }
}

#[test]
fn a_dash_for_the_source_says_how_to_read_a_pipe() {
    assert_holds(&Folder::with("k.cu", "").fails(&["-"]), &["/dev/stdin"]);
}

#[test]
fn a_file_for_the_other_direction_names_that_command() {
    let opencl = Folder::with("k.cl", "kernel void k(global int *a) { *a = 1; }");
    assert_holds(&opencl.fails(&["k.cl"]), &["use `kport cl2cuda`"]);
    let output =
        Folder::with("k.cu", "__global__ void k(int *a) { *a = blockIdx.x; }").kport("cl2cuda", &["k.cu"]);
    assert_holds(&String::from_utf8_lossy(&output.stderr), &["use `kport cuda2cl`"]);
}

#[test]
fn what_opencl_lacks_is_refused_by_name() {
    let cases = [
        ("__device__ int f(int n) { return n ? f(n - 1) : 0; }", "*a = f(*a);", "recursive"),
        ("struct B { __device__ virtual int f() { return 1; } };", "B b; *a = b.f();", "virtual"),
        ("__device__ int f() { return 1; }", "int (*p)() = f;", "function pointers"),
        ("#include <mma.h>", "nvcuda::wmma::fill_fragment(a, 0);", "wmma"),
        ("#include <cub/cub.cuh>", "cub::BlockReduce<int, 8> r;", "CUB"),
        ("#include <cooperative_groups.h>", "cooperative_groups::this_grid().sync();", "other blocks"),
        ("int host_only() { return 1; }", "*a = host_only();", "host function"),
        (
            "struct S { int b[2], *p; __device__ S() : p(b) {} __device__ ~S() { p = 0; } }; __device__ void f(S) {}",
            "f(S());",
            "would move it",
        ),
        ("", "a = (int *)malloc(4);", "dynamic memory"),
        ("", "int own; atomicAdd(&own, 1);", "global or shared memory"),
    ];
    for (before, body, cause) in cases {
        assert_holds(
            &error_of(&format!("{before}\n__global__ void k(int *a) {{ {body} }}")),
            &[cause, "--> k.cu:", "help:"],
        );
    }
}

#[test]
fn an_overload_or_a_specialisation_that_cannot_be_read_is_not_passed_over() {
    let others = "__device__ int f(long) { return 0; } template <class T, class = void> struct S { static const int v = 0; };";
    let cases = [
        (
            "template <class T> __device__ std::enable_if_t<std::is_final_v<T>, int> f(T);",
            "f(1)",
            "is_final_v",
        ),
        (
            "template <class T, std::enable_if_t<std::is_final<T>::value, int> = 0> __device__ int f(T);",
            "f(1)",
            "is_final",
        ),
        ("template <class T> __device__ int f(T, std::enable_if_t<__is_pod(T)> * = 0);", "f(1)", "__is_pod"),
        ("template <class T> __device__ auto f(T x) -> decltype(std::gcd(x, x));", "f(1)", "gcd"),
        ("template <class T> __device__ auto f(T x) -> decltype(ffs(x), 0);", "f(1)", "ffs"),
        ("template <class T> __device__ auto f(T x) -> decltype(toupper(x));", "f(1)", "toupper"),
        (
            "template <class T> __device__ auto f(T x) -> decltype(cudaSetDevice(x), 0);",
            "f(1)",
            "cudaSetDevice",
        ),
        ("__device__ int f(GLint);", "f(1)", "GLint"),
        (
            "struct A { __device__ int f(long); __device__ int f(int, int v __attribute__((mode(QI))) = 0); };",
            "A().f(1)",
            "mode",
        ),
        ("struct A { int n; __device__ A(int, int v __attribute__((mode(QI))) = 0); };", "A{1}.n", "mode"),
        (
            "template <class T> struct S<T, std::enable_if_t<std::is_final<T>::value>> {};",
            "S<int>::v",
            "is_final",
        ),
        (
            "using namespace std; template <class T> struct S<T, enable_if_t<is_final_v<T>>> {};",
            "S<int>::v",
            "is_final",
        ),
        (
            "template <class T> struct S<T, std::void_t<typename boost::has<T>::type>> {};",
            "S<int>::v",
            "boost",
        ),
        ("template <> struct S<GLint> {};", "S<int>::v", "GLint"),
    ];
    for (declaration, value, cause) in cases {
        let error =
            error_of(&format!("{others}\n{declaration}\n__global__ void k(int *a) {{ *a = {value}; }}"));
        assert_holds(&error, &[cause, "--> k.cu:2", "--> k.cu:3", "C++ may choose"]);
    }
}

#[test]
fn what_the_library_lacks_is_named() {
    for (body, name) in [
        ("auto both = std::make_tuple(1, 2);", "`std::make_tuple`"),
        ("std::optional<int> maybe;", "`std::optional`"),
        ("cuda::std::complex<float> c;", "`cuda::std::complex`"),
        ("cuda::atomic_ref<int, cuda::thread_scope_device> count(*a);", "`cuda::"),
    ] {
        let error = error_of(&format!("__global__ void k(int *a) {{ {body} }}"));
        assert_holds(&error, &[name, "not in kport's library", "--> k.cu:1", "help:"]);
    }
}

#[test]
fn no_truncation_or_deletion_of_a_valid_file_is_a_panic() {
    let source =
        std::fs::read_to_string("../../tests/conformance/cuda/cpp_enums_ranges_bindings.cu").unwrap();
    for cut in (0..source.len() - 3).step_by(61) {
        for damaged in [source[..cut].to_owned(), format!("{}{}", &source[..cut], &source[cut + 3..])] {
            let error = kport_translate::cuda_to_opencl("k.cu".as_ref(), &damaged, &Default::default()).err();
            assert!(error.is_none_or(|error| !error.to_string().contains("has a bug")), "{damaged}");
        }
    }
}

#[test]
fn a_member_type_that_cannot_be_read_hides_its_namesake() {
    let class =
        "typedef int Pair; template <class T> struct S { typedef boost::pair<T, T> Pair; Pair first; };";
    assert_holds(&error_of(&format!("{class}\n__global__ void k(S<int> s) {{}}")), &["--> k.cu:1"]);
}

//! Runaway input meets one of the limits in `docs/limits.md`.

use crate::{Folder, assert_holds, translate};

#[track_caller]
fn assert_refused(before: &str, body: &str, cause: &str) {
    let folder = Folder::with("k.cu", format!("{before}\n__global__ void k(int *a) {{ {body} }}"));
    assert_holds(&folder.fails(&["k.cu"]), &[cause, "--> k.cu:", "help:"]);
}

/// `first`, and 40 of `next`, in which `@` is its level and `~` the one before.
fn levels(first: &str, next: &str) -> String {
    let level = |at: u32| next.replace('@', &at.to_string()).replace('~', &(at - 1).to_string());
    std::iter::once(first.into()).chain((1..=40).map(level)).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_file_has_a_limit() {
    assert_holds(&Folder::with("k.cu", " ".repeat(17 << 20)).fails(&["k.cu"]), &["limit of 16 MiB"]);
}

#[test]
fn includes_and_macros_have_limits() {
    assert_refused("#include \"k.cu\"", "", "includes nest deeper");
    assert_refused(&levels("#define M0", "#define M@ M~ M~"), "M40", "expand to more than");
    let doubled = format!("{}a{}", "D(".repeat(40), ")".repeat(40));
    for body in ["x ## x", "#x"] {
        assert_refused(&format!("#define C(x) {body}\n#define D(x) C(x)"), &doubled, "expand to more than");
    }
    assert_refused(&format!("#if {}\n#endif", "(".repeat(30_000)), "", "longer than");
}

#[test]
fn nesting_has_limits() {
    assert_refused("", &format!("*a = {}1{};", "(".repeat(5000), ")".repeat(5000)), "nests deeper");
    let ambiguous = format!("*a = {}1{};", "sizeof(int[".repeat(40), "] + 1)".repeat(40));
    assert_refused("", &ambiguous, "told apart");
    assert_refused(&levels("struct S0 { int x; };", "struct S@ { S~ a, b; };"), "S40 s;", "50000 fields");
}

#[test]
fn templates_have_limits() {
    assert_refused("template <int N> __device__ int f() { return f<N + 1>(); }", "f<0>();", "nest deeper");
    let doubling = "template <class, class> struct P {};
        template <class T> __device__ int f() { return f<P<T, T>>(); }";
    assert_refused(doubling, "f<int>();", "expressions and types");
}

#[test]
fn runaway_input_is_refused_within_a_login_nodes_memory_limit() {
    let pack = "__global__ void k() { std::make_index_sequence<2147483648> all; }".to_owned();
    let (open, close) = ("(".repeat(600), ")".repeat(600));
    let deep = format!(
        "template <int N> __device__ int f() {{ return -{open}f<N + 1>(){close}; }} __global__ void k() {{ f<0>(); }}"
    );
    for source in [pack, deep] {
        let folder = Folder::with("k.cu", format!("#include <utility>\n{source}"));
        let output = std::process::Command::new("sh")
            .args(["-c", "ulimit -v 2097152 && exec \"$0\" cuda2cl k.cu", env!("CARGO_BIN_EXE_kport")])
            .current_dir(&folder.0)
            .output()
            .unwrap();
        assert_holds(&String::from_utf8_lossy(&output.stderr), &[" nest", "--> k.cu:2"]);
    }
}

#[test]
fn inlining_has_a_limit() {
    let first = "__device__ void f0(int *a) { if (a[threadIdx.x]) __syncthreads(); }";
    assert_refused(
        &levels(first, "__device__ void f@(int *a) { f~(a); f~(a); }"),
        "f40(a);",
        "copies of functions",
    );
}

#[test]
fn constants_have_limits() {
    assert_refused("constexpr int f() { while (true) {} }", "int b[f()];", "too long");
    assert_refused("constexpr int f(int n) { return f(n); }", "int b[f(0)];", "512 deep");
    assert_refused(
        "constexpr int f() { int v[2000000] = {}; return 1; }",
        "int b[f()];",
        "arrays of 1048576",
    );
    let copying = "struct S { int v[100000]; }; constexpr int g(S) { return 1; }
        constexpr int f() { S s{}; while (g(s)) {} return 1; }";
    assert_refused(copying, "int b[f()];", "too long");
}

#[test]
fn an_unclosed_quote_ends_with_its_line() {
    let source = "#if 0\ndon't /* \\\" \n#endif\n__global__ void k(int *a) { *a = 7; }";
    assert_holds(&translate(source, &[]), &["*a = 7;"]);
    assert_refused("R\"x( ", "", "never closed");
}

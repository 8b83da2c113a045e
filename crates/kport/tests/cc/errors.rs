//! What a build refuses, and how it says so.

use crate::{Folder, SAXPY, assert_holds};

#[track_caller]
fn refusal(source: &str, flags: &str) -> String {
    let folder = Folder::with(&[("bad.cu", source)]);
    let outcome = folder.shell(&format!("kport cc {flags} bad.cu -o program"));
    assert_eq!(outcome.code, Some(1), "{}", outcome.err);
    assert!(!folder.path("program").exists());
    outcome.err
}

#[test]
fn a_host_error_points_at_its_own_line() {
    let source = "__global__ void k(int *p)\n{\n    *p = 1;\n}\nint main() {\n    k<<<1,\n        1>>>(\n0);\n    return missing;\n}\n";
    assert_holds(&refusal(source, ""), &["bad.cu:9:", "missing"]);
}

#[test]
fn a_device_error_points_at_its_own_line() {
    let source = "template <class T>\n__global__ void k(T *p) {\n    *p = p->absent;\n}\nint main() { k<<<1, 1>>>((int *)0); }\n";
    assert_holds(&refusal(source, ""), &["bad.cu:3:", "absent", "k<int>"]);
}

#[test]
fn includes_without_end_give_one_error() {
    let errors = refusal("#include \"bad.cu\"\n#include \"bad.cu\"\n", "");
    assert_eq!(errors.matches("#include nested").count(), 1, "{errors}");
}

#[test]
fn what_is_not_supported_fails_by_name() {
    assert_holds(
        &refusal("int main() {\n cudaIpcCloseMemHandle(0); }", ""),
        &["bad.cu:2:", "cudaIpcCloseMemHandle"],
    );
    assert_holds(&refusal("#include <cuda_gl_interop.h>\n", ""), &["bad.cu:1", "graphics interop"]);
    assert_holds(&refusal("#include <cuda_d3d11_interop.h>\n", ""), &["bad.cu:1", "graphics interop"]);
    let mapping = "int main() {\n cudaGraphicsMapResources(1, 0, 0); }";
    assert_holds(&refusal(mapping, ""), &["bad.cu:2", "graphics interop"]);
    let loading = "#include <cuda.h>\nint main() { CUmodule m; cuModuleLoad(&m, \"k.ptx\"); }";
    assert_holds(&refusal(loading, ""), &["bad.cu:2", "PTX and binaries"]);
    assert_holds(&refusal("int main() {}", "kernels.ptx"), &["kernels.ptx", "CUDA source"]);
    assert_holds(&refusal("__global__ void k() {}\nint main() { k<<<1, 1(); }", ""), &["bad.cu:2", ">>>"]);
    assert_holds(&refusal(SAXPY, "-Xcompiler -static"), &["-static", "cannot load a driver"]);

    let reading =
        "#include <cstdio>\nstruct S { FILE *log; };\n__global__ void k(S s, int *p) { *p = sizeof *s.log; }";
    assert_holds(&refusal(reading, ""), &["bad.cu:3", "FILE"]);
}

#[test]
fn a_class_that_the_host_lays_out_otherwise_cannot_be_shared() {
    let source = "struct A { int a; __device__ virtual int f() { return a; } };\nstruct C { int b; }; struct B : A, C {};\n\
                  __global__ void k(B *all) { all->b = 1; }\nint main() {}\n";
    assert_holds(&refusal(source, ""), &["bad.cu:3:", "another layout"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::with(&[("a.cu", SAXPY), ("b.cu", ""), ("notes.txt", "")]);
    for (flags, hint) in [
        ("", "no input files"),
        ("a.cu --frobnicate", "-Xcompiler --frobnicate"),
        ("a.cu -o", "needs a value"),
        ("a.cu -arch=fast", "sm_80"),
        ("a.cu -ptx", "cuda2cl"),
        ("-c a.cu b.cu -o both.o", "one by one"),
        ("notes.txt", "-x cu"),
    ] {
        let outcome = folder.shell(&format!("kport cc {flags}"));
        assert_eq!(outcome.code, Some(2), "{flags}");
        assert_holds(&outcome.err, &[hint]);
    }
}

#[test]
fn a_source_is_never_overwritten() {
    let folder = Folder::with(&[("a.cu", SAXPY), ("b.cu", "int b;")]);
    for flags in ["a.cu -o a.cu", "a.cu -o b.cu", "absent.cu", "a.cu -ccbin no-such-compiler"] {
        assert_eq!(folder.shell(&format!("kport cc {flags}")).code, Some(1), "{flags}");
    }
    assert_eq!(folder.output("cat a.cu b.cu"), format!("{SAXPY}int b;"));
}

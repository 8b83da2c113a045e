//! A type that passes to device code must have the host's layout there.

use crate::{Folder, assert_holds};

const REAL: &str = "#ifdef __CUDA_ARCH__\ntypedef float real;\n#else\ntypedef double real;\n#endif\n";

#[track_caller]
fn assert_refused(source: &str, flags: &str, parts: &[&str]) {
    let folder = Folder::with(&[("k.cu", source)]);
    let outcome = folder.shell(&format!("kport cc -c {flags} k.cu"));
    assert_holds(&outcome.err, &[&["host and device code disagree"], parts].concat());
    assert!(outcome.code == Some(1) && !folder.path("k.o").exists());
}

#[test]
fn a_difference_is_found_behind_pointers_and_members() {
    assert_refused(
        &format!("{REAL}__global__ void k(int, const real *x) {{}}"),
        "",
        &["k.cu:6", "`x[0]` has 8 bytes"],
    );
    let nested =
        "struct In { real v[2][3]; }; struct Out { Out *next; In *in; }; __global__ void k(Out out) {}";
    assert_refused(&format!("{REAL}{nested}"), "-O2", &["`out.in[0].v[0][0]` has 8 bytes"]);
}

#[test]
fn members_that_move_are_found_though_the_size_stays() {
    let swapped = "struct S {\n#ifdef __CUDA_ARCH__\nint a : 3, b : 5;\n#else\nint b : 5, a : 3;\n#endif\n};";
    let source = format!("{swapped}\nstruct D : S {{}}; __global__ void k(D d) {{}}");
    for flags in ["", "-g -Xcompiler -gdwarf-4"] {
        assert_refused(
            &source,
            flags,
            &["`d.a` lies in 3 bits from bit 5 on the host and in 3 bits from bit 0"],
        );
    }
    let kind =
        "#ifdef __CUDA_ARCH__\n#define T int\n#else\n#define T float\n#endif\n__global__ void k(T x) {}";
    assert_refused(kind, "", &["`x` is `float` on the host and `int` on the device"]);
}

#[test]
fn instances_variables_and_casts_are_compared_too() {
    let instances = "struct S { real x; }; template <class T> __global__ void k(T *p) {}
        void f() { k<<<1, 1>>>((int *)0); k<<<1, 1>>>((S *)0); k<<<1, 1>>>((char *)0); }";
    assert_refused(&format!("{REAL}{instances}"), "", &["`p[0].x` has 8 bytes"]);
    let variable = "__constant__ real taps[4]; void f(void *p) { cudaMemcpyToSymbol(taps, p, 4); }";
    assert_refused(&format!("{REAL}{variable}"), "", &["`taps[0]` has 8 bytes"]);
    let cast =
        "namespace n { struct S { real x; }; } n::S s; __global__ void k(void *p) { ((n::S *)p)->x = 1; }";
    assert_refused(&format!("{REAL}{cast}"), "", &["`n::S.x` has 8 bytes"]);
    let copy = "struct S { real x; } s; __global__ void k(char *p) { S own; memcpy(&own, p, sizeof own); }";
    assert_refused(&format!("{REAL}{copy}"), "", &["`S.x` has 8 bytes"]);
}

#[test]
fn flags_that_change_the_hosts_layouts_are_noticed() {
    let source = "enum E { A }; struct S { E e; int i; }; __global__ void k(S *s) {}";
    assert_refused(source, "-Xcompiler -fshort-enums", &["`s[0].e` has 1 bytes"]);
}

#[test]
fn a_flag_that_changes_the_sign_of_the_hosts_bit_fields_is_refused() {
    let folder = Folder::with(&[("k.cu", "struct S { int a : 3; }; __global__ void k(S s) {}")]);
    let outcome = folder.shell("kport cc -c -Xcompiler -funsigned-bitfields k.cu");
    assert!(outcome.code != Some(0) && outcome.err.contains("declare the bit-fields"), "{}", outcome.err);
}

#[test]
fn types_may_differ_where_their_layouts_do_not() {
    let source = format!(
        "#include <cuda_fp16.h>
        #include <vector>
        {REAL}
        struct Unshared {{ real x; }};
        struct Later;
        struct S {{
        #ifdef __CUDA_ARCH__
            __half h; float2 pair;
        #else
            unsigned short h; alignas(8) float pair[2];
        #endif
            union {{ int i; struct {{ short low, high; }}; }};
            std::vector<int> *owner; Later *later; void (*callback)(); static int count;
        }};
        thread_local int own;
        __global__ void k(S s, const S &t, float (*rows)[4]) {{ Unshared u = {{1}}; rows[0][0] = u.x; }}"
    );
    let folder = Folder::with(&[("k.cu", &source)]);
    for (flags, has_debugging) in [("-O2", false), ("-g -Xcompiler -gsplit-dwarf", true)] {
        let sections = folder.output(&format!("kport cc -c {flags} k.cu && objdump -h k.o"));
        assert_eq!(sections.contains(".debug_info"), has_debugging);
    }
}

//! The device `native`, with the programs in `tests/native`.

use crate::{Folder, SAXPY, assert_holds};

const FAULTS: &str = include_str!("../../../../tests/native/faults.cu");

fn prints_ok_with_any_vectors(source: &str) {
    let folder = Folder::with(&[("main.cu", source)]);
    folder.output("kport cc -O1 -std=c++17 main.cu");
    for vectors in ["", "avx2", "none"] {
        let run = format!("KPORT_DEVICE=native KPORT_THREADS=3 KPORT_NATIVE_VECTORS={vectors} ./a.out");
        assert_eq!(folder.output(&run), "ok\n", "{vectors}");
    }
}

#[test]
fn every_form_of_access_and_control_flow_is_right() {
    prints_ok_with_any_vectors(include_str!("../../../../tests/native/forms.cu"));
}

#[test]
fn math_keeps_within_its_bounds() {
    prints_ok_with_any_vectors(include_str!("../../../../tests/native/math.cu"));
}

#[test]
fn a_program_needs_no_driver_and_no_compiler() {
    let folder = Folder::with(&[("main.cu", SAXPY), ("drivers/none", "")]);
    folder.output("kport cc main.cu");
    let run = "env -i OCL_ICD_VENDORS=drivers CUDA_VISIBLE_DEVICES=0 ./a.out";
    assert_eq!(folder.output(run), "13 26 cudaSuccess\n");
}

#[test]
fn a_compiler_without_the_vector_instructions_leaves_scalar_code() {
    let compiler = "#!/bin/sh\ncase \"$*\" in *.avx2.cpp* | *.neon.cpp*) exit 1 ;; esac\nexec c++ \"$@\"\n";
    let folder = Folder::with(&[("main.cu", SAXPY), ("old", compiler)]);
    let outcome =
        folder.shell("chmod +x old && kport cc -ccbin ./old main.cu && KPORT_DEVICE=native ./a.out");
    assert_eq!(outcome.out, "13 26 cudaSuccess\n", "{}", outcome.err);
    assert_holds(&outcome.err, &["warning", "scalar code"]);
}

#[test]
fn assertions_and_output_leave_a_kernel_its_vector_code() {
    let source = "#include <cassert>\n#include <cstdio>
        __global__ void k(int *p) { assert(*p); if (p[1]) printf(\"%d\", *p); free(malloc(*p)); }";
    let folder = Folder::with(&[("main.cu", source)]);
    assert_holds(
        &folder.output("kport cc -c --keep main.cu && cat main.scalar.ii"),
        &["versions0[] = {&kernel0"],
    );
}

#[test]
fn the_sanitiser_names_the_line_and_the_thread() {
    let folder = Folder::with(&[("main.cu", FAULTS)]);
    folder.output("kport cc --sanitize main.cu");
    assert_eq!(folder.output("./a.out 0"), "cudaSuccess 59\n");
    let findings = [
        ("// past the allocation", "thread (63,0,0)"),
        ("// past shared memory", "thread (63,0,0)"),
        ("// uninitialised", "thread (0,0,0)"),
        ("// race", "race"),
        ("// skipped", "barrier"),
    ];
    for (fault, (mark, words)) in (1..).zip(findings) {
        let line = FAULTS.lines().position(|line| line.ends_with(mark)).unwrap() + 1;
        let outcome = folder.shell(&format!("./a.out {fault}"));
        assert_eq!(outcome.code, Some(1), "{mark}");
        assert_holds(&outcome.err, &["`faulty`", &format!("main.cu:{line}:"), words]);
    }
}

#[test]
fn an_access_to_unmapped_memory_is_an_error_and_no_crash() {
    let folder = Folder::with(&[("main.cu", FAULTS)]);
    for flags in ["", "-G"] {
        folder.output(&format!("kport cc {flags} main.cu"));
        assert_eq!(folder.output("KPORT_DEVICE=native ./a.out 0"), "cudaSuccess 59\n");
        assert_eq!(folder.output("KPORT_DEVICE=native ./a.out 6"), "cudaErrorIllegalAddress 0\n");
    }
}

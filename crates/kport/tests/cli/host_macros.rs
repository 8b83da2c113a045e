//! `cuda2cl` decides conditionals as the host's compiler would, or refuses them.

use std::process::Command;

use crate::{Folder, assert_holds, translate};

/// A kernel that stores 1 if `condition` holds, and 2 otherwise.
fn kernel(start: &str, condition: &str) -> String {
    format!("{start}\n__global__ void k(int *a) {{\n#if {condition}\n*a = 1;\n#else\n*a = 2;\n#endif\n}}")
}

/// The translation, or else the errors.
fn translate_with(folder: &Folder, variable: &str, value: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kport"));
    let output = command.args(["cuda2cl", "k.cu", "-o", "-"]).env(variable, value).current_dir(&folder.0);
    let output = output.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[test]
fn the_system_headers_macros_decide() {
    for (start, condition) in [
        ("", "BYTE_ORDER != BIG_ENDIAN && defined(__VECTOR_TYPES_H__) && __CUDA_ARCH__ == 800"),
        ("#include <unistd.h>", "_POSIX_VERSION >= 200809L"),
        ("", "!defined(FLT_MAX) && __has_builtin(__builtin_expect) && _MSC_VER < 1"),
        ("#include <cfloat>", "defined(FLT_MAX) && FLT_RADIX == 2 && UNDEFINED == 0"),
    ] {
        assert_holds(&translate(kernel(start, condition), &[]), &["*a = 1;"]);
    }
}

#[test]
fn the_built_in_headers_own_conditionals_leave_no_guard() {
    assert!(!translate("__global__ void k(int *a) { *a = 1; }", &[]).contains("#error"));
}

#[test]
fn device_code_may_use_a_system_macro_or_a_header_on_the_compilers_path() {
    let source = "#include <errno.h>\n#include <site.h>\n__global__ void k(real *a) { *a = EPERM; }";
    let folder = Folder::with("k.cu", source).and("site/site.h", "typedef short real;");
    assert_holds(&translate_with(&folder, "CPATH", "site").unwrap(), &["typedef short real;", "*a = 1;"]);
}

#[test]
fn without_a_compiler_a_comparison_of_unknown_names_is_refused() {
    let without = |start, condition| {
        translate_with(&Folder::with("k.cu", kernel(start, condition)), "NVCC_CCBIN", "/nowhere/c++")
    };
    for (start, condition, name) in [
        ("", "BYTE_ORDER == BIG_ENDIAN", "`BYTE_ORDER`"),
        ("#include <stdio.h>", "BUFSIZ / 2 > 255", "<stdio.h>"),
        ("", "__has_include(<iostream>)", "<iostream>"),
    ] {
        assert_holds(&without(start, condition).unwrap_err(), &[name, "k.cu:3", "install a C++ compiler"]);
    }
    for (start, condition) in [
        ("", "MODE == 0"),
        ("#include <stdio.h>", "!DEBUG && (!defined(X) || X > 1) && __CUDA_ARCH__ >= 700"),
    ] {
        assert_holds(&without(start, condition).unwrap(), &["*a = 1;"]);
    }
}

#[test]
fn a_header_that_nobody_has_makes_a_comparison_doubtful_where_it_reaches_device_code() {
    let folder = Folder::with("k.cu", kernel("#include <nowhere.h>", "NOWHERE_VERSION >= 2"));
    assert_holds(&folder.fails(&["k.cu"]), &["<nowhere.h> may define it", "k.cu:3", "-DNOWHERE_VERSION="]);
    folder.succeeds(&["k.cu", "-DNOWHERE_VERSION=2"]);
    let on_host = "#include <cudnn.h>\nint main() {\n#if CUDNN_MAJOR >= 8\nreturn 1;\n#endif\n}";
    assert_holds(&translate(kernel(on_host, "LEVEL < 1"), &[]), &["*a = 1;"]);
}

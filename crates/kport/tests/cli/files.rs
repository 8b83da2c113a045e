//! Reading sources and writing translations.

use crate::{Folder, assert_holds, translate};

const KERNEL: &str =
    "#define TWICE(x) \\\n  (2 * (x))\n// doubles\n__global__ void k(int *a) { a[0] = TWICE(a[1]); }\n";

#[test]
fn encodings_and_line_endings_change_nothing() {
    let plain = translate(KERNEL, &[]);
    let utf16: Vec<u8> = format!("\u{feff}{KERNEL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        format!("\u{feff}{KERNEL}").into(),
        KERNEL.replace('\n', "\r\n").into(),
        KERNEL.trim_end().into(),
        utf16,
    ] {
        assert_eq!(translate(saved, &[]), plain);
    }
}

#[test]
fn a_shift_jis_comment_that_ends_in_a_backslash_byte_hides_no_code() {
    let source = b"__global__ void k(int *a) {\n// \x82\xa0\x95\x5c\na[0] = 7;\n}";
    assert_holds(&translate(source, &[]), &["\n    a[0] = 7;"]);
}

#[test]
fn headers_are_found_beside_the_file_and_through_include_dirs() {
    let source = "#include <nowhere.h>\n#include \"near.h\"\n#include <far.h>\n__global__ void k(int *a) { *a = NEAR + FAR; }";
    let folder = Folder::with("src/k.cu", source)
        .and("src/near.h", "#define NEAR 1")
        .and("inc/far.h", "#define FAR 2");
    assert_holds(&folder.fails(&["src/k.cu"]), &["`FAR` is not declared", "<nowhere.h>, <far.h>"]);
    folder.succeeds(&["src/k.cu", "-Iinc"]);
    assert_holds(&folder.read("src/k.cl"), &["#define FAR 2", "*a = NEAR + FAR;"]);
}

#[test]
fn only_its_own_files_are_overwritten() {
    let folder = Folder::with("k.cu", KERNEL).and("k.cl", "mine");
    assert_holds(&folder.fails(&["k.cu"]), &["kport did not write it", "--force"]);
    assert_holds(&folder.fails(&["k.cu", "-o", "k.cu", "--force"]), &["is an input"]);
    assert_eq!((folder.read("k.cl"), folder.read("k.cu")), ("mine".into(), KERNEL.into()));
    folder.succeeds(&["k.cu", "--force"]);
    folder.succeeds(&["k.cu"]);
    assert_eq!(folder.run(&["k.cu", "-o", "-"]).stdout, folder.read("k.cl").as_bytes());
}

#[test]
fn one_bad_kernel_fails_the_run_unless_asked_to_keep_going() {
    let folder = Folder::with(
        "k.cu",
        "__global__ void good(int *a) { *a = 1; }\n__global__ void bad() { good<<<1, 1>>>(0); }",
    );
    assert_holds(&folder.fails(&["k.cu"]), &["dynamic parallelism", "k.cu:2:"]);
    assert!(!folder.path("k.cl").exists());
    assert_holds(&folder.succeeds(&["k.cu", "--keep-going"]), &["dynamic parallelism"]);
    assert!(folder.read("k.cl").contains("void good(") && !folder.read("k.cl").contains("bad"));
}

#[test]
fn wrong_usage_and_missing_files_have_their_own_statuses() {
    let folder = Folder::with("k.cu", KERNEL);
    assert_holds(&folder.ends_with(2, &["k.cu", "--arch", "new"]), &["sm_80"]);
    assert_holds(&folder.fails(&["other.cu"]), &["cannot read other.cu"]);
}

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
fn headers_and_specs_may_be_saved_otherwise_too() {
    let (header, spec) = ("// größe\n#define ÉCART \\\n  3\n", "# é\n\u{c}\n[params]\nN = [5, 6]");
    let saves: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r")).into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for (command, suffix, head) in
        [("cuda2cl", "CU", "__global__ void k(int"), ("cl2cuda", "CL", "kernel void k(global int")]
    {
        let (source, name) =
            (format!("#include \"h.h\"\n{head} *é) {{\t*é = N + ÉCART; }}"), format!("l'é \"x\"/K.{suffix}"));
        let results = saves.map(|save| {
            let folder = Folder::with(&name, save(&source))
                .and("l'é \"x\"/h.h", save(header))
                .and("l'é \"x\"/K.TOML", save(spec));
            assert!(folder.kport("check", &[&name]).status.success());
            String::from_utf8(folder.kport(command, &[&name, "-o", "-"]).stdout).unwrap()
        });
        assert_holds(&results[0], &["#define N 5", "# é", "*u00e9 = N + "]);
        assert!(results.iter().all(|result| *result == results[0]), "{results:#?}");
    }
}

#[test]
fn other_bytes_are_harmless_until_device_code_needs_them() {
    let start = b"// caf\xe9\n#if 0\ngr\xf6\xdfe\n#endif\nint main() { puts(\"caf\xe9\"); }\n";
    let output = translate([start, "__global__ void k() { printf(\"ö\"); }".as_bytes()].concat(), &[]);
    assert_holds(&output, &["\"\\303\\266\""]);
    let wide: Vec<_> = KERNEL.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for source in
        [&b"__global__ void k() { printf(\"caf\xe9\"); }"[..], b"__global__ void caf\xe9() {}", &wide]
    {
        assert_holds(&Folder::with("k.cu", source).fails(&["k.cu"]), &["k.cu:1", "save the file as UTF-8"]);
    }
}

#[test]
fn a_name_may_have_combining_marks_and_escapes() {
    let source = "__global__ void k(int *a) { int संख्या = 1, caf\\u00e9 = 2; *a = संख्या + café; }";
    assert_holds(&translate(source, &[]), &[" + cafu00e9;"]);
}

#[test]
fn a_spec_is_found_wherever_ktune_finds_it() {
    let output = translate(
        "#include <cuda.h>\n/*ktune\n[params]\nN = [5]\n*/\n__global__ void k(int *a) { *a = N; }",
        &[],
    );
    assert_eq!((output.matches("[params]").count(), output.contains("#define N 5")), (1, true), "{output}");
    let error = Folder::with("k.cu", "// Mine.\n/* ktune\n[params]\nN 5\n*/").fails(&["k.cu"]);
    assert_holds(&error, &["k.cu:4"]);
}

#[test]
fn a_refused_manifest_leaves_no_translation() {
    let notes = "Run kport cuda2cl, and see: // Translated from CUDA by kport";
    let folder = Folder::with("k.cu", KERNEL).and("docs/notes", notes).and("k.toml", "[launch]");
    for (flags, cause) in [
        (&["--manifest", "docs"][..], "is a folder"),
        (&["--manifest", "docs/notes"], "did not write it"),
        (&["--manifest", "docs/../k.cl"], "cannot both"),
        (&["--manifest", "absent/k.json"], "cannot write"),
        (&["-o", "docs/notes"], "did not write it"),
        (&["-o", "k.toml", "--force"], "is an input"),
    ] {
        assert_holds(&folder.fails(&[&["k.cu"], flags].concat()), &[cause]);
        assert_eq!((folder.path("").read_dir().unwrap().count(), &*folder.read("docs/notes")), (3, notes));
    }
    folder.succeeds(&["k.cu", "--manifest"]);
    folder.succeeds(&["k.cu", "--manifest"]);
}

#[test]
fn a_misspelt_device_gets_the_likely_name() {
    let device = r#"{"devices": [{"api": "opencl", "name": "AMD Radeon", "version": "OpenCL 2.0", "extensions": [],
        "local_mem_size": 1, "max_work_group_size": 1, "max_work_item_sizes": [1, 1, 1]}]}"#;
    let folder = Folder::with("k.cu", KERNEL).and("p.json", device);
    let output = folder.kport("check", &["k.cu", "--profile", "p.json", "--device", "radoen"]);
    assert_holds(&String::from_utf8_lossy(&output.stderr), &["did you mean `radeon`?"]);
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
fn an_edited_translation_or_manifest_is_kept() {
    let folder = Folder::with("k.cu", KERNEL);
    folder.succeeds(&["k.cu", "--manifest"]);
    for (name, from, to) in
        [("k.cl", "2 *", "3 *"), ("k.cl", ").\n", ").\nint more;"), ("k.json", "buffer", "value")]
    {
        let (written, edited) = (folder.read(name), folder.read(name).replace(from, to));
        std::fs::write(folder.path(name), &edited).unwrap();
        assert_holds(&folder.fails(&["k.cu", "--manifest"]), &[name, "edited", "--force"]);
        assert_eq!(folder.read(name), edited);
        // A checkout with other line ends is no edit.
        std::fs::write(folder.path(name), written.replace('\n', "\r\n")).unwrap();
        folder.succeeds(&["k.cu", "--manifest"]);
    }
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

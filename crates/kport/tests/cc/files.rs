//! Sources as people save them, and the files that a build may replace.

use crate::{Folder, assert_holds, require_device};

#[test]
fn a_mark_line_ends_and_comments_in_any_code_page_change_nothing() {
    require_device!();
    let source = r#"#include <cstdio>
#include <seven.h>
struct Größe { int value; };
__device__ int écart;
template <class T> __global__ void 核(T *size) { size->value = SEVEN * écart; printf("größe"); }
int main() {
    Größe *size;
    int two = 2;
    cudaMalloc(&size, 4);
    cudaMemcpyToSymbol(écart, &two, 4);
    核<<<1, 1>>>(size);
    cudaMemcpy(&two, size, 4, cudaMemcpyDeviceToHost);
    printf(" %d %d %s:%d", two, SEVEN, __FILE__, __LINE__);
}"#;
    let folder = Folder::with(&[("l'é/k.CU", ""), ("inc/seven.h", "")]);
    let saved = ["\u{feff}".as_bytes(), source.replace('\n', "\r\n").as_bytes(), b" // caf\xe9"].concat();
    std::fs::write(folder.path("l'é/k.CU"), saved).unwrap();
    std::fs::write(folder.path("inc/seven.h"), b"// \x95\x5c\r\n\r\n#define SEVEN 7 /* \x82\xa0 */\r\n")
        .unwrap();
    assert_eq!(folder.output("kport cc -Iinc l*/k.CU -MD -MF k.d -o k && ./k"), "größe 14 7 l'é/k.CU:13");
    for rules in ["cat k.d", "kport cc -Iinc -MM l*/k.CU"] {
        assert_holds(&folder.output(rules), &[" inc/seven.h"]);
    }
}

#[test]
fn a_string_of_host_code_keeps_its_bytes() {
    let folder = Folder::with(&[]);
    let source = b"#include <cstdio>\n__global__ void k() {}\nconst char *word = \"caf\xe9\";\nint main() { puts(word); }";
    std::fs::write(folder.path("k.cu"), source).unwrap();
    assert_holds(&folder.output("kport run k.cu | od -An -tx1"), &["63 61 66 e9 0a"]);
}

#[test]
fn what_the_hosts_compiler_would_misread_is_refused_with_the_way_out() {
    let utf16: Vec<_> = "\u{feff}#define A 1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let includes = b"#include \"h.h\"\n__global__ void k(int *a) { *a = 1; }";
    for (source, header, place) in [
        (&utf16[..], &b""[..], "k.cu"),
        (includes, &utf16, "h.h"),
        (includes, b"\nint gr\xf6\xdfe;", "h.h:2"),
        // The comment's last byte is a backslash's.
        (includes, b"// \x82\xcc\x95\x5c\n#define A 1\n", "h.h:1"),
        (b"#include <cstdio>\n__global__ void k() { printf(\"caf\xe9\"); }", b"", "k.cu:2"),
    ] {
        let folder = Folder::with(&[]);
        std::fs::write(folder.path("k.cu"), source).unwrap();
        std::fs::write(folder.path("h.h"), header).unwrap();
        let outcome = folder.shell("kport cc -c k.cu");
        assert_holds(&outcome.err, &[place, "save the file as UTF-8"]);
        assert_eq!(outcome.code, Some(1));
    }
}

#[test]
fn the_temporary_folder_is_private_and_a_signal_removes_it() {
    let waits =
        "#include <cstdio>\n#include <unistd.h>\nint main() { fclose(fopen(\"started\", \"w\")); pause(); }";
    let folder = Folder::with(&[("k.cpp", waits), ("tmp/.keep", "")]);
    // A shell starts its background jobs with SIGINT ignored, and `env` undoes that.
    for signal in ["INT", "TERM", "HUP"] {
        let script = format!(
            "rm -f started; TMPDIR=$PWD/tmp setsid env --default-signal kport run k.cpp &
            while [ ! -e started ] && kill -0 $!; do sleep 0.05; done
            stat -c %a tmp/*; kill -{signal} -$!; wait; ls tmp"
        );
        assert_eq!(folder.output(&script), "700\n", "{signal}");
    }
}

#[test]
fn several_files_build_within_a_login_nodes_memory_limits() {
    let kernel = |name| format!("__global__ void {name}(int *a) {{ *a = 1; }}");
    let folder = Folder::with(&[("a.cu", &kernel("a")), ("b.cu", &kernel("b")), ("c.cu", &kernel("c"))]);
    for limit in ["-v", "-d"] {
        folder.output(&format!(
            "ulimit {limit} 2097152 && kport cc -c *.cu && kport cuda2cl a.cu && kport check ."
        ));
    }
}

#[test]
fn only_a_file_of_the_outputs_own_kind_is_replaced() {
    let mine = ["notes", "a.o", "k.host.ii", "B.CU"];
    let folder = Folder::with(&[("a.c", "int main() {}"), ("k.cu", ""), ("a.a", "!<arch>\n")]);
    mine.iter().for_each(|name| std::fs::write(folder.path(name), "mine").unwrap());
    for (flags, cause) in [
        ("a.c -o notes", "--force"),
        ("-c a.c", "--force"),
        ("-E a.c -o notes", "--force"),
        ("-c a.c -o b.o -MD -MF notes", "--force"),
        ("-c --keep k.cu", "--force"),
        ("a.c -o B.CU --force", "source file"),
        ("-lib a.a --force", "is an input"),
    ] {
        assert_holds(&folder.shell(&format!("kport cc {flags}")).err, &[cause]);
    }
    assert_eq!(folder.output(&format!("cat {}", mine.join(" "))), "mine".repeat(4));
    folder.output("kport cc -c a.c --force && for n in 1 2; do kport cc -c a.c -MD && kport cc -E a.c -o a.i || exit; done");
}

//! Sources as people save them, and the files that a build may replace.

use crate::{Folder, assert_holds, require_device};

#[test]
fn sources_in_utf16_and_shift_jis_build_and_are_named_in_the_rules() {
    require_device!();
    let source = r#"#include <cstdio>
#include <seven.h>
struct Größe { int value; };
__device__ int écart;
template <class T> __global__ void 核(T *size) { size->value = SEVEN * écart; }
int main() {
    Größe *size;
    int two = 2;
    cudaMalloc(&size, 4);
    cudaMemcpyToSymbol(écart, &two, 4);
    核<<<1, 1>>>(size);
    cudaMemcpy(&two, size, 4, cudaMemcpyDeviceToHost);
    printf("%d %d %s:%d", two, SEVEN, __FILE__, __LINE__);
}"#;
    let folder = Folder::with(&[("l'é/k.CU", ""), ("inc/seven.h", "")]);
    let utf16 = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.path("l'é/k.CU"), utf16).unwrap();
    // The comment's last byte is a backslash's.
    std::fs::write(folder.path("inc/seven.h"), b"// \x95\x5c\r\n#define SEVEN 7\r\n").unwrap();
    assert_eq!(folder.output("kport cc -Iinc l*/k.CU -MD -MF k.d -o k && ./k"), "14 7 l'é/k.CU:13");
    let header = folder.path("inc/seven.h").canonicalize().unwrap();
    for rules in ["cat k.d", "kport cc -Iinc -MM l*/k.CU"] {
        assert_holds(&folder.output(rules), &[&format!(" {}", header.display())]);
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

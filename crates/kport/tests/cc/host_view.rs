//! Device code reads the same program as host code, however the compiler is told about it.

use crate::{Folder, assert_holds, require_device};

/// Prints the value of `expression` on the host and on the device.
fn probe(start: &str, expression: &str) -> String {
    format!(
        r#"{start}
#include <cstdio>
__host__ __device__ int value() {{ return {expression}; }}
__global__ void look(int *out) {{ *out = value(); }}
int main() {{
    int *out, seen = -1;
    cudaMalloc(&out, 4);
    look<<<1, 1>>>(out);
    cudaMemcpy(&seen, out, 4, cudaMemcpyDeviceToHost);
    printf("%d %d", value(), seen);
}}"#
    )
}

#[test]
fn every_way_to_pass_a_macro_or_a_folder_reaches_device_code() {
    require_device!();
    let start = "#include \"quoted.h\"\n#include <wrapped.h>\n#include <site.h>";
    let folder = Folder::with(&[
        ("k.cu", &probe(start, "FROM_IMACROS + forced() + QUOTED + WRAPPED + Site::value + BEFORE + AFTER")),
        ("macros.h", "#define FROM_IMACROS 1\nnot C++"),
        (
            "forced.h",
            "#ifndef GUARD\n#define GUARD\n#include <errno.h>\nconstexpr int forced() { return 2 * EPERM; }\n#endif",
        ),
        ("quotes/quoted.h", "#define QUOTED 4"),
        ("outer/wrapped.h", "#include_next <wrapped.h>\n#define WRAPPED (2 * INNER)"),
        ("inner/wrapped.h", "#define INNER 4"),
        ("site/site.h", "struct Site { static constexpr int value = 16; };"),
    ]);
    let environment = "CPLUS_INCLUDE_PATH=site NVCC_PREPEND_FLAGS='-DBEFORE=32 -DAFTER=0' NVCC_APPEND_FLAGS='-w -DAFTER=64'";
    let flags = "-isystem inner -I outer -Xcompiler -imacros,macros.h,-iquote,quotes '-Wp,-include,forced.h'";
    assert_eq!(folder.output(&format!("{environment} kport run {flags} k.cu")), "127 127");
}

#[test]
fn a_system_header_defines_its_macros_where_it_is_included_and_no_sooner() {
    require_device!();
    let start = "
        #if !defined(FLT_MAX) && !defined(CUDA_VERSION) && !defined(O_CREAT) && SIZE_MAX == 0
        #define EARLY 1
        #endif
        #define MIN(a, b) 1000
        #define _FILE_OFFSET_BITS 64
        #include <fcntl.h>
        #if O_CREAT > 0
        #include <sys/param.h>
        #endif
        #ifdef MAXPATHLEN
        #include <signal.h>
        #endif";
    let folder = Folder::with(&[("k.cu", &probe(start, "EARLY + MIN(2, 3) + SIGKILL"))]);
    assert_eq!(folder.output("kport run -w k.cu"), "12 12");
}

#[test]
fn the_compiler_answers_tests_for_its_features() {
    require_device!();
    let start = "
        #ifndef __has_attribute
        #define __has_attribute(name) 0
        #endif
        #if __has_builtin(__builtin_expect) && __has_attribute(aligned) && __has_cpp_attribute(nodiscard) >= 201603 \\
            && !__has_builtin(__builtin_nonsense) && __has_include(<vector>) && !__has_include(<nonsense>)
        #define FOUND 1
        #else
        #define FOUND 0
        #endif";
    assert_eq!(Folder::with(&[("k.cu", &probe(start, "FOUND"))]).output("kport run k.cu"), "1 1");
}

#[test]
fn a_line_directive_and_the_toolkits_guards_mean_the_same_on_both_sides() {
    require_device!();
    let start = "#include <cuda_bf16.h>
        #if defined(__CUDA_FP16_H__) || defined(__KP_ABORT)
        #define GUARDS 1000
        #else
        #define GUARDS 0
        #endif
        #line 500 \"made.y\"";
    let folder = Folder::with(&[("k.cu", &probe(start, "GUARDS + __LINE__ + sizeof __FILE__"))]);
    let output = folder.output("kport run k.cu");
    let (host, device) = output.split_once(' ').unwrap();
    assert!(host == device && host.ends_with("508"), "{output}");
}

#[test]
fn plain_char_has_the_hosts_sign() {
    require_device!();
    let start = r#"#include <climits>
        #include <limits>
        __host__ __device__ int kind(char) { return 0; }
        __host__ __device__ int kind(unsigned char) { return 1; }
        __host__ __device__ int first(const char *text) { char copy[] = "\xf0"; return text[0] + copy[0]; }
        #if '\xff' > 0
        #define IN_CONDITION 1
        #else
        #define IN_CONDITION 0
        #endif"#;
    let sum = r#"(char)200 + '\xff' + "\x80"[0] + first("\xfe") + CHAR_MIN + kind('a') + IN_CONDITION
        + std::is_signed<char>::value + std::numeric_limits<char>::is_signed"#;
    let folder = Folder::with(&[("k.cu", &probe(start, sum))]);
    assert_eq!(folder.output("kport run -Xcompiler -funsigned-char k.cu"), "1078 1078");
    assert_eq!(folder.output("kport run -Xcompiler -fsigned-char k.cu"), "-329 -329");
}

#[test]
fn devices_report_the_newest_architecture_among_the_files() {
    require_device!();
    let main = "#include <cstdio>\nint main() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); printf(\"%d.%d\", p.major, p.minor); }";
    let folder = Folder::with(&[("main.cu", main), ("k.cu", "__global__ void k() {}")]);
    let build = "kport cc -c -gencode code=sm_86,arch=compute_75 -gencode arch=compute_61,code=sm_61 k.cu";
    assert_eq!(folder.output(&format!("{build} && kport run main.cu k.o")), "7.5");
}

#[test]
fn cuda_visible_devices_chooses_among_the_devices() {
    require_device!();
    let main = "#include <cstdio>\nint main() { int n; auto status = cudaGetDeviceCount(&n); printf(\"%d %s\", n, cudaGetErrorName(status)); }";
    let folder = Folder::with(&[("main.cu", main)]);
    folder.output("kport cc main.cu");
    for (list, expected) in [
        ("0", "1 cudaSuccess"),
        ("0,99,1", "1 cudaSuccess"),
        ("", "0 cudaErrorNoDevice"),
        ("-1,0", "0 cudaErrorNoDevice"),
    ] {
        assert_eq!(folder.output(&format!("CUDA_VISIBLE_DEVICES={list} ./a.out")), expected, "{list}");
    }
    assert_holds(
        &folder.shell("CUDA_VISIBLE_DEVICES= ./a.out").err,
        &["CUDA_VISIBLE_DEVICES= hides every device"],
    );
}

#[test]
fn a_macro_that_doubles_itself_ends_the_hosts_preprocessor() {
    let doubling: String = (1..=40).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1)).collect();
    let folder =
        Folder::with(&[("k.cu", &format!("#define M0\n{doubling}#ifndef __CUDA_ARCH__\nM40\n#endif"))]);
    assert_holds(&folder.shell("kport cc -c k.cu").err, &["expand to more than", "k.cu:43"]);
}

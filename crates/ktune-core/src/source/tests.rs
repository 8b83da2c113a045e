use super::outline::{Outline, Passing};
use super::{Dialect, Dialect::*, edit, host, preprocess::preprocess};

/// Each kernel as `name(parameter: type, ...)`, with sizes for structs.
fn signatures(source: &str, dialect: Dialect, template_arguments: &[&str]) -> String {
    let kernels = Outline::new(source, dialect).kernels(template_arguments).into_iter().map(|kernel| {
        let parameters = kernel.parameters.iter().map(|parameter| {
            let layout = parameter.layout.as_ref().map_or("?".into(), |layout| match layout.fields.len() {
                1 => layout.name.clone(),
                _ => format!("{}/{}", layout.name, layout.bytes),
            });
            let passing = match parameter.passing {
                Passing::Value => "",
                Passing::Global if parameter.is_const => "*const ",
                Passing::Global => "*",
                Passing::Local => "*local ",
                Passing::Image(_) => "image of ",
                Passing::Sampler => "sampler ",
            };
            format!("{}: {passing}{layout}", parameter.name)
        });
        format!("{}({})", kernel.name, parameters.collect::<Vec<_>>().join(", "))
    });
    kernels.collect::<Vec<_>>().join(" ")
}

#[test]
fn opencl_signatures_resolve_qualifiers_macros_and_typedefs() {
    let source = "#define PRECISION 64
        #if PRECISION == 32
        typedef float real;
        #elif defined(PRECISION) && (PRECISION >> 1) == 32
        typedef double real;
        #else
        #error don't
        #endif
        #define PASTE(a, b) a##b
        #define VECTOR(t, n) PASTE(t, n)
        #define KERNEL __kernel __attribute__((reqd_work_group_size(8, 8, 1)))
        typedef __global const real *input;
        // __kernel void commented(int x) {}
        inline float helper(float x) { return (float4)(x).x; }
        KERNEL void first(__global real *restrict out, input in, local VECTOR(float, 3) *tile,
                          __constant uchar table[4][4], const unsigned long long n, global float *const p) {}
        void kernel second(image2d_t image, unsigned new) { @ }";
    assert_eq!(
        signatures(source, OpenCl, &[]),
        "first(out: *double, in: *const double, tile: *local float3/16, table: *const uchar, n: ulong, p: *float) \
         second(image: image of float4/16, new: uint)"
    );
}

#[test]
fn cuda_signatures_resolve_templates_namespaces_and_structs() {
    let source = r#"#include <vector>
        using index_t = std::int64_t;
        constexpr int TAPS = 2 + 1;
        struct __align__(16) Filter { float taps[TAPS]; __device__ float at(int i) const { return taps[i]; } };
        typedef struct { char c; double d; } Pair;
        struct Node { Node *next; };
        enum class Mode : uint8_t { A, B };
        __device__ void helper(float *x) {}
        namespace a { namespace b {
        template <typename T, int N, class U = int>
        __global__ void __launch_bounds__(N) first(T *__restrict__ out, const U *in, index_t n, float3 v) {}
        } }
        extern "C" { __global__ void second(Filter f, const Pair *p, Node *list, float **rows, Mode m, bool) {} }
        extern "C" __global__ static void third(size_t n = 4) {}
        int main() { second<<<1, 1>>>(); }"#;
    assert_eq!(
        signatures(source, Cuda, &["__half", "64"]),
        "a::b::first(out: *half, in: *const int, n: long, v: float3/12) \
         second(f: struct Filter/16, p: *const struct Pair/16, list: *?, rows: *?, m: uchar, arg6: bool) \
         third(n: ulong)"
    );
}

#[test]
fn macros_that_recurse_or_explode_end() {
    assert_eq!(
        preprocess("#define a b a\n#define b a\n#define f(x) f(x)(x)\na f(1)").0.concat(),
        "aaf(1)(1)"
    );
    let doubling: String = (0..60).map(|n| format!("#define m{n} m{0} m{0}\n", n + 1)).collect();
    assert!(preprocess(&(doubling + "m0")).1.limit.is_some());
}

#[test]
fn qualifiers_go_on_declarations_and_not_on_calls() {
    let source =
        "// void k(\n__kernel void k(int n);\n__kernel void\nk (int n) {}\nkernel void j() { k(1); }";
    let expected =
        "// void k(\n__kernel void Q k(int n);\n__kernel void\nQ k (int n) {}\nkernel void j() { k(1); }";
    assert_eq!(edit::qualify(source, "k", "Q").unwrap(), expected);
}

#[test]
fn host_code_is_blanked_and_functions_marked_by_macros_stay() {
    let source = "#include <stdio.h>\n#define DEVICE __device__\n#define CHECK(x) report(x)\n\
        void report(int code) { exit(code); }\nDEVICE float twice(float x) { return 2 * x; }\n\
        __global__ void k(float *x) { *x = twice(FLT_MAX); }\nint main() {\nCHECK(0); k<<<1, 1>>>(0);\n}\n// end";
    let kept = host::for_nvrtc(source, &["k"]);
    assert!(kept.contains("float twice(") && kept.contains("#define FLT_MAX"), "{kept}");
    assert!(["stdio", "exit", "main", "<<<"].iter().all(|host| !kept.contains(host)), "{kept}");
    assert_eq!(kept[kept.find("#define DEVICE").unwrap()..].lines().count(), source.lines().count() - 1);
}

#[test]
fn the_toolkits_library_is_included_only_for_names_that_need_it() {
    let kept = |body| {
        host::for_nvrtc(
            &format!("#include <limits.h>\n#include <utility>\n__global__ void k() {{ {body} }}"),
            &["k"],
        )
    };
    for body in ["std::move(1);", "USHRT_MAX;"] {
        assert!(
            ["cuda/std/utility", "cuda/std/climits"].iter().all(|name| kept(body).contains(name)),
            "{body}"
        );
    }
    assert!(!kept("std::uint32_t a = INT_MAX;").contains("#include"));
}

#[test]
fn pragma_pack_sets_the_layout_of_the_structs_under_it() {
    let source = "#pragma pack(push, 1)
        typedef struct { char c; int i; } A;
        #pragma pack(push, 2)
        struct B { char c; int i; };
        #pragma pack(pop)
        struct C { char c; double d; };
        #pragma pack(pop)
        struct D { char c; A a; };
        struct E { char c; int i; };
        kernel void k(A a, struct B b, struct C c, struct D d, struct E e) {}";
    let kernel = Outline::new(source, OpenCl).kernels(&[]).remove(0);
    let sizes = kernel.parameters.into_iter().map(|parameter| parameter.layout.unwrap().bytes);
    assert_eq!(sizes.collect::<Vec<_>>(), [5, 6, 9, 6, 8]);
}

/// Read once for each name, the first takes the square of their number, and the second never ends.
#[test]
fn a_declaration_of_many_names_is_read_once() {
    let names: String = (0..5_000).map(|index| format!("T{index}, ")).collect();
    let nested = format!("{}char c;{}", "struct { ".repeat(31), "} a, b; ".repeat(31));
    for declaration in [format!("typedef short {names}Last;"), format!("{nested} typedef short Last;")] {
        let source = format!("{declaration} kernel void k(Last x) {{}}");
        let kernel = Outline::new(&source, OpenCl).kernels(&[]).remove(0);
        assert_eq!(kernel.parameters[0].layout.as_ref().unwrap().bytes, 2);
    }
}

#[test]
fn a_members_operator_hides_no_kernel() {
    let kernels: String = (0..12)
        .map(|index| format!("__global__ void k{index}(const float *a, float *o, int n) {{ *o = 1; }}\n"))
        .collect();
    for sign in "+= -= *= /= %= ^= &= |= <<= >>= ++ -- == << -> ->* <=> () []".split(' ') {
        let source = format!(
            "struct A {{ float s; __device__ A &operator{sign}(float v) {{ return *this; }} }};\n{kernels}"
        );
        assert_eq!(Outline::new(&source, Cuda).kernels(&[]).len(), 12, "{sign}");
    }
}

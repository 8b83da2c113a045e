//! Makes an ordinary `.cu` file fit for NVRTC, which has no system headers and refuses host code.

use super::include::included_name;
use super::lex::{self, Kind, Token};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// What device code uses of the C and C++ libraries' headers, and NVRTC does not have built in. The types are
/// those that the toolkit's own headers declare again.
const INTEGERS: &str = "typedef signed char int8_t; typedef short int16_t; typedef int int32_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef long long int64_t; typedef unsigned long long uint64_t;
typedef int64_t intptr_t; typedef uint64_t uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::size_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
}
";
const SHORT_NAMES: &[(&str, &str)] =
    &[("ushort", "unsigned short"), ("uint", "unsigned"), ("ulong", "unsigned long")];
const CONSTANTS: &[(&str, &str)] = &[
    ("INT_MAX", "2147483647"),
    ("INT_MIN", "(-2147483647 - 1)"),
    ("UINT_MAX", "4294967295u"),
    ("INT32_MAX", "2147483647"),
    ("UINT32_MAX", "4294967295u"),
    ("FLT_MAX", "3.402823466e+38f"),
    ("FLT_MIN", "1.175494351e-38f"),
    ("FLT_EPSILON", "1.192092896e-7f"),
    ("DBL_MAX", "1.7976931348623157e+308"),
    ("DBL_MIN", "2.2250738585072014e-308"),
    ("DBL_EPSILON", "2.2204460492503131e-16"),
    ("INFINITY", "__int_as_float(0x7f800000)"),
    ("NAN", "__int_as_float(0x7fffffff)"),
    ("M_PI", "3.14159265358979323846"),
    ("M_E", "2.7182818284590452354"),
    ("M_SQRT2", "1.41421356237309504880"),
];

/// The toolkit's headers that NVRTC can compile, by how their names start.
const DEVICE_HEADERS: &[&str] = &[
    "cuda_fp",
    "cuda_bf16",
    "cuda_pipeline",
    "cuda_awbarrier",
    "cuda/",
    "cub/",
    "thrust/",
    "nv/",
    "mma.h",
    "cooperative_groups",
    "cuComplex.h",
    "curand_",
    "math_constants.h",
];
const HOST_HEADERS: &[&str] =
    &["cuda.h", "cuda_runtime.h", "cuda_runtime_api.h", "device_launch_parameters.h"];

/// The library's headers that the toolkit has a twin of, under `cuda/std/`.
const TWINNED: &[&str] =
    &["array", "bit", "climits", "cmath", "cstddef", "limits", "tuple", "type_traits", "utility"];

/// Without it, NVRTC refuses the leftovers of host code, and generic lambdas.
pub const NVRTC_OPTION: &str = "-default-device";

pub fn for_nvrtc(source: &str, kernels: &[&str]) -> String {
    let tokens: Vec<Token> = lex::tokens(source).collect();
    let is_system = |token: &&Token| {
        included_name(token).is_some_and(|(name, is_quoted)| {
            HOST_HEADERS.contains(&name)
                || !is_quoted && !DEVICE_HEADERS.iter().any(|start| name.starts_with(start))
        })
    };
    let headers: Vec<&Token> = tokens.iter().filter(is_system).collect();
    let functions = host_functions(&tokens, kernels);
    let host_code = functions.iter().flat_map(|range| &tokens[range.clone()]);
    let mut bytes = source.as_bytes().to_vec();
    for token in host_code.filter(|token| token.kind != Kind::Directive).chain(headers.iter().copied()) {
        let blanked = bytes[token.start..token.end()].iter_mut();
        blanked.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    let kept = String::from_utf8_lossy(&bytes);
    let headers: Vec<&str> = headers.iter().filter_map(|token| Some(included_name(token)?.0)).collect();
    stand_ins(&kept, &headers) + &kept
}

/// The twins are slow to compile, so they are included only for a name that the stand-ins lack.
fn needs_twins(source: &str) -> bool {
    let words: Vec<&str> = lex::tokens(source).map(|token| token.text).collect();
    let is_of_library = |at: usize| match words[..at] {
        [.., "cuda", "::", "std", "::"] => false,
        [.., "std", "::"] => !INTEGERS.contains(&format!("::{};", words[at])),
        _ => {
            let is_limit =
                ["INT", "UINT", "SHRT_", "USHRT_", "LONG_", "ULONG_", "LLONG_", "ULLONG_", "CHAR_", "UCHAR_"]
                    .iter()
                    .any(|start| words[at].starts_with(start))
                    && ["_MAX", "_MIN", "_C", "_BIT"].iter().any(|end| words[at].ends_with(end));
            (is_limit || words[at] == "offsetof") && CONSTANTS.iter().all(|(name, _)| *name != words[at])
        }
    };
    (0..words.len()).any(is_of_library)
}

fn twins(headers: &[&str]) -> String {
    let is_included = |twin: &&str| {
        headers.iter().any(|name| {
            name.strip_suffix(".h").map_or(name == twin, |stem| twin.strip_prefix('c') == Some(stem))
        })
    };
    let names = ["cstdint"].into_iter().chain(TWINNED.iter().copied().filter(is_included));
    names.map(|name| format!("#include <cuda/std/{name}>\n")).collect::<String>()
        + "namespace std { using namespace ::cuda::std; }\n"
}

/// nvcc includes much of the C library unasked, so these go by use and not by header.
fn stand_ins(source: &str, headers: &[&str]) -> String {
    let words: Vec<&str> = source.split(|c| !lex::is_word(c)).filter(|word| !word.is_empty()).collect();
    let is_wanted =
        |name: &str| words.contains(&name) && !words.windows(2).any(|pair| pair == ["define", name]);
    let is_declared =
        |name: &str| source.contains(&format!(" {name};")) || source.contains(&format!("using {name} "));
    let mut text = String::new();
    if !headers.is_empty() && needs_twins(source) {
        text += &twins(headers);
    } else if !headers.is_empty() && !["int64_t", "uint64_t"].into_iter().any(is_declared) {
        text += INTEGERS;
    }
    for (name, meaning) in SHORT_NAMES.iter().filter(|(name, _)| is_wanted(name) && !is_declared(name)) {
        text += &format!("typedef {meaning} {name};\n");
    }
    for (name, value) in CONSTANTS.iter().filter(|(name, _)| is_wanted(name)) {
        text += &format!("#ifndef {name}\n#define {name} {value}\n#endif\n");
    }
    text
}

/// Functions that are not marked for the device, and that nothing else names. The mark may hide in
/// a macro, which is why those that are named stay.
fn host_functions(tokens: &[Token], kernels: &[&str]) -> Vec<Range<usize>> {
    let functions = unmarked_functions(tokens);
    let mut uses: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut pending: Vec<&str> = kernels.into();
    let mut owners = vec![None; tokens.len()];
    for (name, range) in &functions {
        owners[range.clone()].fill(Some(*name));
    }
    for (token, owner) in tokens.iter().zip(owners) {
        if token.kind == Kind::Directive {
            let words: Vec<_> = lex::directive_tokens(token).map(|word| word.text).collect();
            if let ["define", name, body @ ..] = &words[..] {
                uses.entry(name).or_default().extend(body);
            }
        } else {
            owner.map_or(&mut pending, |name| uses.entry(name).or_default()).push(token.text);
        }
    }
    let mut reached = HashSet::new();
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(uses.get(name).into_iter().flatten());
        }
    }
    functions.into_iter().filter(|(name, _)| !reached.contains(name)).map(|(_, range)| range).collect()
}

/// Definitions and prototypes outside any class, by name.
fn unmarked_functions<'a>(tokens: &[Token<'a>]) -> Vec<(&'a str, Range<usize>)> {
    let (mut functions, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(token) = tokens.get(at) {
        if !matches!(token.text, "{" | "}" | ";") {
            at += 1;
            continue;
        }
        let head = tokens[start..at].iter().filter(|token| token.kind != Kind::Directive);
        let head: Vec<&str> = head.map(|token| token.text).collect();
        let opens_scope = head.contains(&"namespace") || head.ends_with(&["extern", "\"C\""]);
        if token.text == "{" && !opens_scope {
            let Some(close) = lex::closing(tokens[at..].iter().map(|token| token.text), 0) else { break };
            at += close;
        }
        at += 1;
        functions.extend(unmarked_name(&head).map(|name| (name, start..at)));
        start = at;
    }
    functions
}

fn unmarked_name<'a>(head: &[&'a str]) -> Option<&'a str> {
    let open = head.iter().position(|word| *word == "(")?;
    let keeps =
        ["__device__", "__global__", "__constant__", "operator", "typedef", "using", "constexpr", "="];
    let is_plain = lex::closing(head.iter().copied(), open) == Some(head.len() - 1)
        && open >= 2
        && !head[open - 1].starts_with("__")
        && !head[..open].iter().any(|word| keeps.contains(word))
        && head[open - 2] != "::";
    is_plain.then(|| head[open - 1])
}

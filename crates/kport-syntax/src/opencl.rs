//! OpenCL C's words. The parser reads C++, so the tokens of an OpenCL file are first spelled as it expects them.

use crate::preprocess::Unit;
use crate::{Symbol, SymbolMap, SymbolSet};

pub const LANES: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
pub const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

/// The built-in types that are neither numbers nor typedefs of the prelude.
pub const IMAGES: [&str; 6] =
    ["image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_t", "image2d_array_t", "image3d_t"];

/// Free in C, and taken in C++.
const CPP_KEYWORDS: &str = "alignas alignof and and_eq bitand bitor catch char8_t char16_t char32_t class co_await \
    co_return co_yield compl concept const_cast consteval constexpr constinit decltype delete dynamic_cast explicit \
    export final friend mutable namespace new noexcept not not_eq nullptr operator or or_eq override protected public \
    reinterpret_cast requires static_assert static_cast template this thread_local throw try typeid typename using \
    virtual wchar_t xor xor_eq";

fn canonical(word: &str) -> Option<&'static str> {
    Some(match word {
        "kernel" | "__kernel" => "__global__",
        "global" => "__global",
        "local" => "__local",
        "constant" => "__constant",
        "private" => "__private",
        "generic" => "__generic",
        "read_only" => "__read_only",
        "write_only" => "__write_only",
        "read_write" => "__read_write",
        "restrict" => "__restrict__",
        "__const" | "__const__" => "const",
        "__volatile" => "volatile",
        "typeof" | "__typeof" | "__typeof__" => "decltype",
        "_Bool" => "bool",
        "_Alignas" => "alignas",
        "_Alignof" | "__alignof" => "__alignof__",
        "_Static_assert" => "static_assert",
        _ => return None,
    })
}

impl Unit {
    /// Gives each keyword one spelling, and each name that C++ reserves a new one.
    pub(crate) fn respell_opencl(&mut self) {
        let keywords: SymbolSet = CPP_KEYWORDS.split_whitespace().map(Symbol::from).collect();
        let mut words: SymbolSet = self.tokens.iter().map(|token| token.text).collect();
        words.extend(self.macros.iter().map(|definition| definition.name));
        let mut renamed = SymbolMap::default();
        for token in self.tokens.iter_mut().filter(|token| token.is_identifier()) {
            if let Some(keyword) = canonical(&token.text) {
                token.text = keyword.into();
            } else if keywords.contains(&token.text) {
                token.text = *renamed.entry(token.text).or_insert_with(|| {
                    let longer = |name: &Symbol| Some(Symbol::from(&format!("{name}_")));
                    let free =
                        std::iter::successors(Some(token.text), longer).find(|name| !words.contains(name));
                    free.expect("the names go on for ever")
                });
            }
        }
        self.original_names = renamed.into_iter().map(|(old, new)| (new, old)).collect();
    }
}

pub fn is_cpp_keyword(word: &str) -> bool {
    CPP_KEYWORDS.split_whitespace().any(|keyword| keyword == word)
}

const LIMITS: &str = "CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX \
    LONG_MAX LONG_MIN ULONG_MAX FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI \
    M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2 INFINITY NAN";

/// A macro that OpenCL defines with the same value as the C library does.
pub fn is_predefined_constant(name: &str) -> bool {
    static NAMES: std::sync::LazyLock<std::collections::HashSet<&str>> =
        std::sync::LazyLock::new(|| LIMITS.split_whitespace().collect());
    NAMES.contains(name)
}

//! The host's side of a CUDA file: the macros that nvcc adds, and what is assumed where there is no compiler.

use std::ffi::{OsString, c_char};

use kport_syntax::ast::{Declaration, Definition};
use kport_syntax::parse::Parsed;
use kport_syntax::preprocess::{HostCompiler, Unit};
use kport_syntax::{At, Result};

/// What nvcc defines in every CUDA file, on both sides.
pub const NVCC_MACROS: [(&str, &str); 7] = [
    ("__CUDACC__", "1"),
    ("__NVCC__", "1"),
    ("__CUDACC_VER_MAJOR__", "13"),
    ("__CUDACC_VER_MINOR__", "0"),
    ("__CUDACC_VER_BUILD__", "0"),
    ("__CUDA_API_VER_MAJOR__", "13"),
    ("__CUDA_API_VER_MINOR__", "0"),
];

/// What the toolkit's headers define. A whole program gets these from the headers themselves.
const TOOLKIT_MACROS: [(&str, &str); 9] = [
    ("__KPORT__", "1"),
    ("CUDA_VERSION", "13000"),
    ("CUDART_VERSION", "13000"),
    ("__CUDA_RUNTIME_H__", ""),
    ("__CUDA_RUNTIME_API_H__", ""),
    ("__DRIVER_TYPES_H__", ""),
    ("__HOST_DEFINES_H__", ""),
    ("__VECTOR_FUNCTIONS_H__", ""),
    ("__VECTOR_TYPES_H__", ""),
];

/// The headers that nvcc's own include in every file.
const IMPLICIT_HEADERS: [&str; 11] = [
    "assert.h",
    "ctype.h",
    "limits.h",
    "stdio.h",
    "string.h",
    "time.h",
    "cmath",
    "cstdlib",
    "new",
    "type_traits",
    "utility",
];

fn lone_macros(arch: u32) -> impl Iterator<Item = (&'static str, String)> {
    let fixed = NVCC_MACROS.into_iter().chain(TOOLKIT_MACROS).map(|(name, value)| (name, value.to_owned()));
    fixed.chain(["__CUDA_ARCH__", "__CUDA_ARCH_LIST__"].map(|name| (name, arch.to_string())))
}

/// The compiler as nvcc would run it, for a file that is translated without its host code.
pub fn lone_compiler(arch: u32) -> HostCompiler {
    let defines = lone_macros(arch).map(|(name, value)| format!("-D{name}={value}"));
    let includes = IMPLICIT_HEADERS.into_iter().flat_map(|header| ["-include".into(), header.into()]);
    HostCompiler {
        program: HostCompiler::find(None),
        flags: vec!["-std=gnu++17".into()],
        preprocessor_flags: defines.chain(includes).map(OsString::from).collect(),
        toolkit: None,
    }
}

/// The macros that stand for that compiler's until it has been asked, and where there is none.
pub fn assumed_macros(arch: u32) -> String {
    let processor = ("__".to_owned() + std::env::consts::ARCH + "__", true);
    let of_this_machine = [processor, ("__CHAR_UNSIGNED__".into(), c_char::MIN == 0)];
    let of_this_machine =
        of_this_machine.iter().filter(|(_, holds)| *holds).map(|(name, _)| format!("#define {name} 1\n"));
    let of_nvcc = lone_macros(arch).map(|(name, value)| format!("#define {name} {value}\n"));
    of_this_machine.chain(of_nvcc).collect::<String>() + include_str!("../headers/assumed.h")
}

/// Fails if a conditional that depends on an unread header could change device code. One that lies within
/// a host function, and defines nothing, cannot.
pub fn refuse_doubts(unit: &Unit, parsed: &Parsed) -> Result<()> {
    let mut doubts = unit.doubts.iter();
    match doubts.find(|doubt| doubt.has_directives || !is_in_host_function(&parsed.declarations, doubt.at)) {
        Some(doubt) => Err(doubt.error.clone()),
        None => Ok(()),
    }
}

fn is_in_host_function<'a>(declarations: impl IntoIterator<Item = &'a Declaration>, at: At) -> bool {
    declarations.into_iter().any(|declaration| match declaration {
        Declaration::Namespace { members, .. } => is_in_host_function(members, at),
        Declaration::Class(class) => is_in_host_function(class.members.iter().flatten(), at),
        Declaration::Function(function) => {
            let attributes = &function.attributes;
            let is_host = !attributes.device && !attributes.kernel && !attributes.is_constexpr;
            is_host && matches!(&function.definition, Definition::Body(body) if body.tokens.start < at && at < body.tokens.end)
        }
        _ => false,
    })
}

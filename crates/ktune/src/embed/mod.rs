//! The header that `ktune embed` writes: a runtime in C99, then each kernel's tables and functions.

mod tables;
#[cfg(all(test, unix))]
mod tests;

use anyhow::{Result, ensure};
use ktune_build::internal::{Kernel, Parameter, Passing, unique_names};
use ktune_runtime::internal::{Api, Variant};

pub const CMAKE_MODULE: &str = include_str!("ktune.cmake");

const PREFACE: &str = "/* Written by `ktune embed`. Do not edit.\n   \
    Include <CL/cl.h>, or <cuda.h> and <nvrtc.h>, before this file. */\n";
const RUNTIME: [&str; 3] = [include_str!("select.h"), include_str!("opencl.h"), include_str!("cuda.h")];

/// As in select.h.
const MOST_SIZES: usize = 32;
const MOST_SLOTS: usize = 128;
const MOST_LAUNCHES: usize = 64;

/// Words that one of the kernel languages allows as a name and C or C++ does not, and the names
/// that the generated functions use.
const RESERVED: &str = "alignas alignof and asm bitand bitor catch class compl concept consteval \
    constexpr decltype delete explicit export friend mutable namespace new noexcept not nullptr \
    operator or protected public private requires restrict template this throw try typeid typename \
    typeof using virtual xor errno stdin stdout stderr linux unix \
    self context device queue stream event request arguments";

pub fn header(kernels: &[Kernel]) -> Result<String> {
    let kernels = kernels.iter().map(kernel).collect::<Result<String>>()?;
    Ok(format!("{PREFACE}\n{}{kernels}", RUNTIME.join("\n")))
}

fn kernel(kernel: &Kernel) -> Result<String> {
    let index = &kernel.index;
    let fits = |variant: &Variant| {
        variant.slots.len() < MOST_SLOTS
            && variant.launches.len() <= MOST_LAUNCHES
            && variant.launches.iter().all(|launch| launch.bindings.len() < MOST_SLOTS)
    };
    ensure!(
        index.size_names.len() <= MOST_SIZES && index.variants.iter().all(fits),
        "{} has too many sizes, arguments or steps; a header takes {MOST_SIZES}, {} and {MOST_LAUNCHES}",
        index.kernel,
        MOST_SLOTS - 1
    );
    let sizes = unique_names(&index.size_names, RESERVED);
    let values: Vec<_> = sizes.iter().map(|name| format!("(double){name}")).collect();
    let values = if values.is_empty() { "0".into() } else { values.join(", ") };
    let (opencl_parameters, opencl_arguments) = launch(&kernel.opencl_parameters, "cl_mem", "opencl");
    let (cuda_parameters, cuda_arguments) = launch(&kernel.cuda_parameters, "CUdeviceptr", "cuda");
    let holes = [
        ("@kernel@", kernel.identifier.clone()),
        ("@name@", tables::string(&index.kernel)),
        ("@size_parameters@", sizes.iter().map(|name| format!(", size_t {name}")).collect()),
        ("@sizes@", format!("{}, {{{values}}}", sizes.len())),
        ("@opencl_parameters@", opencl_parameters),
        ("@opencl_arguments@", opencl_arguments),
        ("@cuda_parameters@", cuda_parameters),
        ("@cuda_arguments@", cuda_arguments),
        ("@opencl_tables@", tables::variants(kernel, Api::OpenCl)),
        ("@cuda_tables@", tables::variants(kernel, Api::Cuda)),
    ];
    let template = include_str!("kernel.h.in").to_owned();
    Ok(holes.iter().fold(template, |text, (hole, filling)| text.replace(hole, filling)))
}

/// A launch function's parameters, and the initialisers of its arguments.
fn launch(parameters: &[Parameter], buffer_type: &str, api: &str) -> (String, String) {
    let names = unique_names(parameters.iter().map(|parameter| &parameter.name), RESERVED);
    let pieces = parameters.iter().zip(names).map(|(parameter, name)| {
        let element = parameter.element.map_or("uint8_t", |element| element.c);
        let (declaration, argument) = match parameter.passing {
            Passing::Buffer { .. } => (
                format!("{buffer_type} {name}"),
                format!("&{name}, sizeof {name}, ktune_{api}_bytes_({name})"),
            ),
            Passing::Scalar => {
                (format!("{element} {name}"), format!("&{name}, sizeof {name}, (double){name}"))
            }
            Passing::Array(length) => {
                (format!("const {element} {name}[{length}]"), format!("{name}, {length} * sizeof *{name}, 0"))
            }
        };
        (format!(", {declaration}"), format!("{{{argument}}}, "))
    });
    pieces.unzip()
}

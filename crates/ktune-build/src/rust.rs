//! Writes a Rust module for each kernel.

use crate::{
    collect::Kernel,
    signature::{Parameter, Passing, unique_names},
};
use ktune_runtime::internal::write_bundle;
use std::path::Path;

/// Keywords, the patterns of the prelude, and the names that the generated functions use.
const RESERVED: &str = "as async await break const continue crate dyn else enum extern false fn \
    for gen if impl in let loop match mod move mut pub ref return self Self static struct super \
    trait true try type unsafe use where while abstract become box do final macro override priv \
    typeof unsized virtual yield None Some Ok Err BUNDLE OpenCl Cuda Native Split Size queue stream rt";

const LINE: &str = "\n                ";

/// The code, under `file_name`, and the bundles that it includes.
pub fn files(kernels: &[Kernel], file_name: &str) -> Vec<(String, Vec<u8>)> {
    let mut code = String::from("// Written by ktune-build. Do not edit.\n");
    let mut files = Vec::new();
    let modules = unique_names(kernels.iter().map(|kernel| &kernel.identifier), RESERVED);
    for (kernel, module) in kernels.iter().zip(modules) {
        let bundle = format!("{file_name}.{module}.ktune");
        let sizes = unique_names(&kernel.index.size_names, RESERVED);
        let each_size = |form: fn(&String) -> String| sizes.iter().map(form).collect::<String>();
        let [opencl, cuda] = [opencl(&kernel.opencl_parameters), cuda(&kernel.cuda_parameters)];
        let native = native(&kernel.native_parameters);
        let bundle_name = Path::new(&bundle).file_name().unwrap_or_default().to_string_lossy();
        let (split, can_split) = (
            split(&kernel.opencl_parameters),
            kernel.index.variants.iter().any(|variant| variant.split.is_some()),
        );
        let holes = [
            ("@split@", if can_split { include_str!("split.rs.in") } else { "" }.into()),
            ("@split_generics@", split.generics),
            ("@split_parameters@", split.parameters),
            ("@split_arguments@", split.arguments),
            ("@module@", module),
            ("@size_fields@", each_size(|name| format!("\n        pub {name}: usize,"))),
            ("@sizes@", each_size(|name| format!("size.{name}, "))),
            ("@opencl_generics@", opencl.generics),
            ("@opencl_parameters@", opencl.parameters),
            ("@opencl_preparation@", opencl.preparation),
            ("@opencl_arguments@", opencl.arguments),
            ("@cuda_generics@", cuda.generics),
            ("@cuda_parameters@", cuda.parameters),
            ("@cuda_preparation@", cuda.preparation),
            ("@cuda_arguments@", cuda.arguments),
            ("@native_generics@", native.generics),
            ("@native_parameters@", native.parameters),
            ("@native_preparation@", native.preparation),
            ("@native_arguments@", native.arguments),
            ("@bundle@", format!("{bundle_name:?}")),
        ];
        let template = include_str!("module.rs.in").to_owned();
        code += &holes.iter().fold(template, |text, (hole, filling)| text.replace(hole, filling));
        files.push((bundle, write_bundle(&kernel.index, &kernel.blobs)));
    }
    files.push((file_name.into(), code.into_bytes()));
    files
}

/// The pieces of one launch function.
#[derive(Default)]
struct Launch {
    generics: String,
    parameters: String,
    preparation: String,
    arguments: String,
}

/// `buffer` gives a buffer's type and an expression for its handle and length, from its name,
/// its element type and whether it is constant.
fn launch(parameters: &[Parameter], buffer: fn(&str, &str, bool) -> (String, String)) -> Launch {
    let mut launch = Launch::default();
    let names = unique_names(parameters.iter().map(|parameter| &parameter.name), RESERVED);
    for (position, (parameter, name)) in parameters.iter().zip(names).enumerate() {
        let element = parameter.element.map(|element| element.rust);
        let (rust_type, argument) = match parameter.passing {
            Passing::Buffer { is_const } => {
                let generic = format!("T{position}");
                if element.is_none() {
                    launch.generics += &format!("{generic}, ");
                }
                let (rust_type, handle) = buffer(&name, element.unwrap_or(&generic), is_const);
                launch.preparation += &format!("{LINE}let {name} = {handle};");
                (rust_type, format!("&{name}.0, {name}.1 as f64"))
            }
            Passing::Scalar => (element.unwrap_or("u8").into(), format!("&{name}, {name} as f64")),
            Passing::Array(length) => {
                (format!("[{}; {length}]", element.unwrap_or("u8")), format!("&{name}, 0.0"))
            }
        };
        launch.parameters += &format!("{LINE}{name}: {rust_type},");
        launch.arguments += &format!("{LINE}    rt::Arg::new({argument}),");
    }
    launch
}

fn opencl(parameters: &[Parameter]) -> Launch {
    launch(parameters, |name, element, is_const| {
        let borrow = if is_const { "&" } else { "&mut " };
        (format!("{borrow}rt::opencl3::memory::Buffer<{element}>"), format!("rt::opencl_buffer({name})?"))
    })
}

fn cuda(parameters: &[Parameter]) -> Launch {
    launch(parameters, |name, element, is_const| match is_const {
        true => (
            format!("&impl rt::cudarc::driver::DevicePtr<{element}>"),
            format!("rt::cuda_buffer({name}, stream)"),
        ),
        false => (
            format!("&mut impl rt::cudarc::driver::DevicePtrMut<{element}>"),
            format!("rt::cuda_buffer_mut({name}, stream)"),
        ),
    })
}

fn native(parameters: &[Parameter]) -> Launch {
    launch(parameters, |name, element, is_const| {
        let (borrow, pointer) = if is_const { ("&", "as_ptr") } else { ("&mut ", "as_mut_ptr") };
        (format!("{borrow}[{element}]"), format!("({name}.{pointer}(), ::std::mem::size_of_val({name}))"))
    })
}

/// The same parameters, with slices for buffers.
fn split(parameters: &[Parameter]) -> Launch {
    let slices = launch(parameters, |_, element, is_const| {
        (format!("&{}[{element}]", if is_const { "" } else { "mut " }), String::new())
    });
    let names = unique_names(parameters.iter().map(|parameter| &parameter.name), RESERVED);
    let arguments = parameters.iter().zip(names).map(|(parameter, name)| match parameter.passing {
        Passing::Buffer { is_const: true } => format!("{LINE}    rt::Host::input({name}),"),
        Passing::Buffer { is_const: false } => format!("{LINE}    rt::Host::output({name}),"),
        Passing::Scalar => format!("{LINE}    rt::Host::value(&[{name}], {name} as f64),"),
        Passing::Array(_) => format!("{LINE}    rt::Host::value(&{name}, 0.0),"),
    });
    Launch { generics: slices.generics.replace(',', ": Copy,"), arguments: arguments.collect(), ..slices }
}

//! A file's device code as the runtime reads it (see `runtime/modules.cpp`).

use std::fmt::Write;

use kport_translate::program::{Argument, Derived, Program};

use crate::flags::Flags;
use crate::instances::Instance;

const FORMAT: &str = "kport module 2";

/// Each field is its length in decimal, a colon and its bytes.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn text(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.extend(format!("{}:", bytes.as_ref().len()).bytes().chain(bytes.as_ref().iter().copied()));
        self
    }

    fn number(&mut self, number: impl ToString) -> &mut Self {
        self.text(number.to_string())
    }
}

pub fn encode(program: &Program, instances: &[Instance], flags: &Flags) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.text(FORMAT).text(if flags.flushes_denormals { " -cl-denorms-are-zero" } else { "" });
    fields.number(flags.arch()).number(program.symbols.len());
    for symbol in &program.symbols {
        fields.text(&symbol.name).number(symbol.size).text(&symbol.initial);
    }
    fields.number(program.kernels.len());
    let pragma = if flags.keeps_products { "#pragma OPENCL FP_CONTRACT OFF\n" } else { "" };
    for (kernel, instance) in program.kernels.iter().zip(instances) {
        fields
            .text(&instance.key)
            .text(&kernel.name)
            .text(&kernel.source_name)
            .text(format!("{pragma}{}", kernel.source));
        let (derived, freedoms) = kernel
            .derived
            .as_ref()
            .map(|derived| (format!("{pragma}{}", derived.source), words(derived)))
            .unwrap_or_default();
        fields.text(derived).text(freedoms);
        fields.number(kernel.max_threads.unwrap_or(0)).number(kernel.shared_bytes);
        fields
            .number(u8::from(kernel.follows_pointers))
            .number(u8::from(kernel.recurses))
            .number(kernel.arguments.len());
        for argument in &kernel.arguments {
            match argument {
                Argument::Value { size, pointers } => pointers
                    .iter()
                    .fold(fields.number(0).number(size).number(pointers.len()), |fields, offset| {
                        fields.number(offset)
                    }),
                Argument::Pointer => fields.number(1),
                Argument::DynamicShared => fields.number(2),
                Argument::Symbol(index) => fields.number(3).number(index),
                Argument::Report => fields.number(4),
                Argument::Heap => fields.number(5),
            };
        }
    }
    fields.0
}

/// What `ktune app` is told of a kernel's variants.
fn words(derived: &Derived) -> String {
    let Derived { freedoms, parameter_names, read_only, .. } = derived;
    let offered = [
        ("reshapes", freedoms.reshapes),
        ("jams", freedoms.jams),
        ("unrolls", freedoms.unrolls),
        ("rounds_by_width", freedoms.rounds_by_width),
        ("rounds_by_constants", freedoms.rounds_by_constants),
    ];
    let mut words: Vec<_> =
        offered.iter().filter(|(_, is_offered)| *is_offered).map(|(word, _)| word.to_string()).collect();
    words.extend(freedoms.integers.iter().map(|index| format!("integer{index}")));
    words.extend(read_only.iter().map(|index| format!("const{index}")));
    words.extend(parameter_names.iter().map(|name| format!("name={name}")));
    words.join(" ")
}

/// Defines `__kport_module`, which is local to the object.
pub fn assembly(module: &[u8]) -> String {
    let mut text = String::from("\n.section .rodata\n__kport_module:\n");
    for line in module.chunks(4096) {
        text += ".ascii \"";
        for &byte in line {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
                _ => _ = write!(text, "\\{byte:03o}"),
            }
        }
        text += "\"\n";
    }
    text
}

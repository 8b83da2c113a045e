//! Prints kernels as C++ for the device `native`.
//!
//! A module becomes several files, which are compiled apart and linked into one shared object: the scalar versions
//! with the table that the runtime reads, and the vector versions once for each instruction set. `headers/native`
//! has what they call, and the structs that `kport-native` mirrors.

mod control;
mod data;
mod fields;
mod lines;
mod memory;
mod operation;
mod regions;
mod rows;
mod scalar;
mod vector;

use std::fmt::Write;

use kport_ir::{FunctionId, GlobalId, Module};
use kport_passes::simd::code::Value;
use kport_passes::simd::deferral::{Origin, Summary};
use kport_passes::simd::{self, Blocks, Kernel, Version};
use kport_syntax::preprocess::Unit;
use kport_syntax::{At, Diagnostic};

pub use kport_passes::simd::Options;

use data::Places;

const ABI: &str = include_str!("../../headers/native/abi.h");
const SCALAR: &str = include_str!("../../headers/native/scalar.h");
const VECTOR: [&str; 2] =
    [include_str!("../../headers/native/vector.h"), include_str!("../../headers/native/math.h")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstructionSet {
    pub name: &'static str,
    /// The 32-bit words in a register.
    pub lanes: u32,
    /// What the C++ compiler needs for it.
    pub flags: &'static [&'static str],
    /// As the runtime numbers them.
    number: u32,
    header: &'static str,
}

impl InstructionSet {
    pub const AVX512: Self = InstructionSet {
        name: "avx512",
        lanes: 16,
        flags: &[
            "-mavx512f",
            "-mavx512vl",
            "-mavx512bw",
            "-mavx512dq",
            "-mavx512cd",
            "-mfma",
            "-mf16c",
            "-mbmi",
            "-mbmi2",
            "-mlzcnt",
            "-mpopcnt",
            "-mprefer-vector-width=512",
        ],
        number: 2,
        header: include_str!("../../headers/native/avx512.h"),
    };
    pub const AVX2: Self = InstructionSet {
        name: "avx2",
        lanes: 8,
        flags: &["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"],
        number: 1,
        header: include_str!("../../headers/native/avx2.h"),
    };
    pub const NEON: Self = InstructionSet {
        name: "neon",
        lanes: 4,
        flags: &[],
        number: 0,
        header: include_str!("../../headers/native/neon.h"),
    };
}

/// A file for the narrower vectors that is longer than this would take most of a program's time to build.
const MAX_OPTIMISED_BYTES: usize = 1 << 20;

/// One C++ file.
pub struct Source {
    /// `None` for the scalar versions.
    pub instruction_set: Option<InstructionSet>,
    /// It runs only on old processors and in rare launches, so it need not be optimised much.
    pub is_fall_back: bool,
    pub text: String,
}

impl Source {
    pub fn name(&self) -> &'static str {
        self.instruction_set.map_or("scalar", |set| set.name)
    }
}

pub struct Printed {
    pub sources: Vec<Source>,
    /// For each kernel, the variables whose addresses follow its own arguments; or why it cannot run.
    pub kernels: Vec<Result<Vec<GlobalId>, Box<Diagnostic>>>,
}

/// What the printers of one module share.
struct Context<'a> {
    module: &'a Module,
    unit: &'a Unit,
    options: Options,
    /// The variables that called functions use. They find them through the kernel's table, in this order.
    indirect: Vec<GlobalId>,
}

impl Context<'_> {
    fn position(&self, at: At) -> Option<(String, usize)> {
        let span = self.unit.tokens.get(at.index())?.span;
        Some((self.unit.sources.file(span.file).path.display().to_string(), self.unit.sources.line(span)))
    }
}

/// `instruction_sets` has the widest first.
pub fn print(
    module: &Module,
    unit: &Unit,
    kernels: &[FunctionId],
    instruction_sets: &[InstructionSet],
    options: Options,
) -> Printed {
    let instruction_sets = if options.debugs || options.sanitizes { &[] } else { instruction_sets };
    let mut program = simd::prepare(module, kernels, options);
    let context = Context { module, unit, options, indirect: data::used_by(program.functions.values()) };
    let tables = data::tables(module, &mut program.kernels);
    let ready =
        || program.kernels.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref().ok()?)));

    let mut declarations = tables.declarations;
    program.functions.keys().for_each(|&id| declarations += &scalar::declaration(&context, id));
    let mut sources = Vec::new();
    let mut versions = vec![String::new(); kernels.len()];
    for (position, set) in instruction_sets.iter().enumerate() {
        let mut text = String::new();
        for (index, kernel) in ready() {
            let places = Places::of(&context, kernel);
            // The narrowest set runs wherever the others do, so it alone serves the rare shapes of blocks.
            for version in simd::vectorize(module, kernel, set.lanes, position + 1 == instruction_sets.len())
            {
                let name = format!("kernel{index}_{}_{:?}", set.name, version.blocks);
                text += &vector::print(&context, &places, &version, set.lanes, &name);
                // The scalar file also links alone, and then has no versions.
                declarations += &format!("KP_HIDDEN __attribute__((weak)) extern const Version {name};\n");
                versions[index] += &format!("&{name}, ");
                text += &describe_version(&name, set, &version, &places);
            }
        }
        let (lanes, own) = (set.lanes, set.header);
        let header = format!("#define KP_LANES {lanes}\n{ABI}{SCALAR}{}", [VECTOR[0], VECTOR[1]].concat());
        let header = header.replace("#include KP_INSTRUCTION_SET\n", own);
        if !text.is_empty() {
            sources.push(Source {
                instruction_set: Some(*set),
                is_fall_back: position > 0 && text.len() > MAX_OPTIMISED_BYTES,
                text: [&*header, &declarations, &text].concat(),
            });
        }
    }

    let mut printer = scalar::Printer::new(&context);
    let locks_step =
        |id: &FunctionId| ready().any(|(_, it)| it.relies_on_lock_step && it.callees.contains(id));
    for (id, function) in &program.functions {
        printer.function(*id, function, locks_step(id) && !module[*id].identity.builtin);
    }
    let mut entries = String::new();
    for (index, kernel) in program.kernels.iter().enumerate() {
        let Ok(kernel) = kernel else {
            entries += "{},\n";
            continue;
        };
        let places = Places::of(&context, kernel);
        let name = printer.kernel(index, kernel, &places);
        let frames = kernel.callees.iter().map(|callee| &program.functions[callee]).chain([&kernel.own]);
        let stack_bytes = frames.clone().map(|function| scalar::frame_bytes(&function.code, options)).sum();
        let recurses = frames.into_iter().any(|function| function.is_recursive);
        _ = write!(
            printer.text,
            "static const Version *const versions{index}[] = {{{}nullptr}};\n{}",
            versions[index],
            places.tables(&context, index)
        );
        entries += &describe_kernel(index, &name, kernel, &places, (stack_bytes, recurses), options);
    }
    let (sites, count) = (printer.sites(), kernels.len());
    let text = format!(
        "{ABI}{SCALAR}{declarations}{}{}static const Kernel kernels[] = {{\n{entries}}};\n\
         static const char *const sites[] = {{{sites}nullptr}};\n\
         KP_EXPORT({{KP_ABI_VERSION, {count}, kernels, sites}})\n",
        tables.definitions, printer.text
    );
    sources.push(Source {
        instruction_set: None,
        is_fall_back: ready().all(|(index, _)| !versions[index].is_empty()),
        text,
    });
    let passed = |kernel: Kernel| Places::of(&context, &kernel).passed;
    Printed { sources, kernels: program.kernels.into_iter().map(|kernel| kernel.map(passed)).collect() }
}

fn describe_version(name: &str, set: &InstructionSet, version: &Version, places: &Places) -> String {
    let blocks = match version.blocks {
        Blocks::Any => 0,
        Blocks::WarpsWithinRows => 1,
        Blocks::RowsOfWholeGangs => 2,
        Blocks::WarpsAcrossRows => 3,
    };
    let pointer = |(origin, group): (&Origin, &usize)| match *origin {
        Origin::Argument(index, offset) => format!("{{{index}, {offset}, {group}}}, "),
        Origin::Symbol(id) => format!("{{{}, 0, {group}}}, ", places.place(id)),
        Origin::Private | Origin::Unknown => unreachable!("the lists hold only pointers that are passed"),
    };
    let (groups, Summary { results, inputs }) = (&version.deferral.groups, &version.summary);
    let (count, summary_count) = (groups.len(), results.len() + inputs.len());
    let summary = inputs.iter().map(|origin| (origin, &0)).chain(results.iter().map(|origin| (origin, &1)));
    let pointers: String = groups.iter().chain(summary).map(pointer).collect();
    let has_scalar_address =
        |&atomic: &Value| version.dependence.shape(version.code[atomic].operands[0]).is_scalar();
    let joins = vector::joining(version);
    let scatters = u8::from(!version.deferral.atomics.iter().all(has_scalar_address));
    format!(
        "static const Pointer {name}_pointers[] = {{{pointers}{{}}}};\n\
         KP_HIDDEN extern const Version {name} = \
         {{{name}_run, {}, {}, {blocks}, {}, sizeof({name}_gang), {}ull, {name}_pointers, {count}, {summary_count}, {scatters}, {joins}}};\n",
        set.number,
        version.width,
        version.dependence.index_scale,
        version.dependence.least_wrapping_bytes(&version.code)
    )
}

fn describe_kernel(
    index: usize,
    name: &str,
    kernel: &Kernel,
    places: &Places,
    (stack_bytes, recurses): (u64, bool),
    options: Options,
) -> String {
    let flags = [
        (kernel.cooperates || kernel.spins || kernel.relies_on_lock_step, "KP_COOPERATES"),
        (kernel.spins, "KP_SPINS"),
        (recurses, "KP_RECURSES"),
        (kernel.has_doubles, "KP_HAS_DOUBLES"),
        (options.sanitizes, "KP_SANITIZED"),
        (options.debugs, "KP_DEBUGGED"),
        (options.flushes_denormals, "KP_FLUSHES_DENORMALS"),
    ];
    let flags: String =
        flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| format!(" | {flag}")).collect();
    format!(
        "{{{name}, versions{index}, places{index}, extents{index}, 0{flags}, {}, {stack_bytes}}},\n",
        places.dynamic_start
    )
}

//! A kernel beside its derived variants, for `ktune app`.

use kport_back::cuda::program::{self as cuda, PRELUDE, Variables};
use kport_ir::{FunctionId, Module, Type, walk_exprs};
use kport_passes::Target;
use kport_passes::variants::{self, Freedoms};

use crate::{DeviceCode, Ir, KernelSource, Passed, Signature};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    OpenCl(Target),
    Cuda,
}

pub struct Variants {
    /// What both sources need before them.
    pub prelude: &'static str,
    pub original: String,
    /// It takes the sizes of the original launch after the original's own arguments.
    pub derived: String,
    /// Of the original.
    pub signature: Signature,
    pub freedoms: Freedoms,
    /// One for each of the original's arguments.
    pub parameter_names: Vec<String>,
    /// The pointers to constant data among those.
    pub read_only: Vec<usize>,
}

const DIVERGES: &str = "only some of its threads reach a barrier or a warp function";

impl DeviceCode {
    /// The error says why the kernel has no variants.
    pub fn variants(&self, kernel: usize, language: Language) -> Result<Variants, String> {
        if self.kernels[kernel].recurses {
            return Err("it recurses".into());
        }
        self.with_ir(|mut ir| {
            let (unchanged, written) = (ir.module.clone(), ir.kernels[kernel]);
            // The analyses that say which variants are legal rely on address spaces, so CUDA takes this way too.
            let target = if let Language::OpenCl(target) = language { target } else { Target::NVIDIA };
            let id = ir.legalize(&[written], target)?[0];
            let original = ir.print_opencl(id, target, &self.options);
            if let Some(obstacle) = obstacle(&original.signature) {
                return Ok(Err(obstacle.into()));
            }
            let Some((derived, freedoms)) = variants::derive(&mut ir.module, id) else {
                return Ok(Err(DIVERGES.into()));
            };
            let own = ir.module[id].parameter_count;
            let is_read_only =
                |index: &usize| ir.module[id].locals[*index].ty.pointee().is_some_and(Type::is_const);
            let read_only = (0..own).filter(is_read_only).collect();
            let (prelude, original, mut derived) = match language {
                Language::OpenCl(_) => ("", original, ir.print_opencl(derived, target, &self.options)),
                Language::Cuda if has_tagged_pointers(&ir.module, derived) => {
                    return Ok(Err("it has a pointer into more than one kind of memory".into()));
                }
                Language::Cuda => {
                    let derived = ir.print_cuda(derived);
                    ir.module = unchanged;
                    ir.order_lock_step(&[written]);
                    (PRELUDE, ir.print_cuda(written), derived)
                }
            };
            derived.parameter_names.drain(own..own + 3);
            if derived.parameter_names != original.parameter_names
                || derived.signature.entry != original.signature.entry
            {
                return Ok(Err("its names clash with those of the variants".into()));
            }
            Ok(Ok(Variants {
                prelude,
                derived: variants::with_macros(&derived.source, &freedoms),
                original: original.source,
                signature: original.signature,
                parameter_names: original.parameter_names,
                freedoms,
                read_only,
            }))
        })?
    }
}

impl Ir {
    fn print_cuda(&mut self, kernel: FunctionId) -> KernelSource {
        let mut printed = cuda::print(&mut self.module, &[kernel], Variables::Passed);
        let passed = printed.variables.iter().map(|(id, _)| self.passed(*id)).collect();
        KernelSource {
            source: printed.source,
            signature: Signature { entry: printed.entries.remove(0), passed, follows_pointers: false },
            extensions: Vec::new(),
            parameter_names: printed.parameter_names,
        }
    }
}

fn obstacle(signature: &Signature) -> Option<&'static str> {
    let obstacles = [
        (signature.passed.contains(&Passed::Heap), "it allocates memory"),
        (
            signature.follows_pointers,
            "it uses a texture, or a pointer that is stored in a struct or in memory",
        ),
        (signature.passed.contains(&Passed::Report), "it prints, asserts or calls through a pointer"),
    ];
    obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, obstacle)| obstacle)
}

/// Such a pointer has become an integer that only OpenCL's printer can spell.
fn has_tagged_pointers(module: &Module, kernel: FunctionId) -> bool {
    let mut found = false;
    for id in module.reachable([kernel]) {
        walk_exprs(module[id].statements(), &mut |expr| found |= expr.ty.spaces().is_tagged());
    }
    found
}

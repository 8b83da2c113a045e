//! For a CUDA file: which kernels translate, which need emulation, and what blocks the rest.

use std::path::Path;

use kport_syntax::parse::Parsed;
use kport_syntax::preprocess::Unit;
use kport_syntax::{At, Diagnostic, Symbol, ast};

use super::needs::{self, Feature};
use super::{Found, HazardKind, KernelFacts, Survey, hazards, lockstep, place};
use crate::spec::Spec;
use crate::{Error, Options, back, front, passes};

pub fn survey_cuda(path: &Path, source: &str, options: &Options) -> Result<Survey, Error> {
    crate::on_large_stack(path, |unit| {
        let (mut kernels, mut found) = (Vec::new(), Found::new());
        if let Err(error) = examine(unit, path, source, options, &mut kernels, &mut found) {
            found.push((HazardKind::Untranslatable, error));
        }
        Ok(Survey { kernels, hazards: hazards(unit, found) })
    })
}

fn examine(
    unit: &mut Unit,
    path: &Path,
    source: &str,
    options: &Options,
    kernels: &mut Vec<KernelFacts>,
    found: &mut Found,
) -> kport_syntax::Result<()> {
    let spec = Spec::find(path, source)?;
    let defines = spec.with_defaults(&options.defines);
    let parsed = crate::read_cuda(unit, path, source, &spec, &defines, options)?;
    let mut lowered = front::lower(unit, &parsed, &[])?;
    // The passes repair both of these, so they are looked for first.
    found.extend(
        lowered.kernels.iter().filter_map(|&kernel| super::divergent_barrier(&lowered.module, kernel)),
    );
    let help =
        "the translation keeps this warp in step, which is slow off NVIDIA; __syncwarp() states it portably";
    found.extend(lowered.kernels.iter().filter_map(|&kernel| lockstep(&lowered.module, kernel, help)));
    let (translated, refused) =
        passes::cuda_to_opencl(&mut lowered.module, lowered.kernels, &lowered.helpers, &crate::Target::ANY);
    found.extend(
        lowered
            .failures
            .into_iter()
            .chain(refused)
            .map(|error| (HazardKind::Untranslatable, Box::new(error))),
    );
    for warning in lowered.warnings {
        let kind =
            if warning.message.contains("PTX") { HazardKind::NvidiaOnly } else { HazardKind::Uninstantiated };
        found.push((kind, Box::new(warning)));
    }
    let (module, mut declared) = (&lowered.module, Vec::new());
    declared_kernels(&parsed.declarations, &mut declared);
    let context = back::Context {
        unit,
        macro_constants: &lowered.macro_constants,
        defines: &defines,
        spec: &|kernels| spec.renamed(kernels),
    };
    for (&id, summary) in
        translated.iter().zip(back::print(module, &translated, crate::Target::ANY, &context).kernels)
    {
        let (identity, features) =
            (&module[id].identity, summary.extensions.iter().map(|name| feature(name)));
        let (place, declared_bytes) = (place(unit, [identity.at.into()]), super::local_memory(module, id));
        declared.retain(|(name, _)| *name != identity.name);
        kernels.push(KernelFacts {
            needs: [needs::core("a translation from CUDA", 120)]
                .into_iter()
                .chain(features)
                .map(|need| (need, place.clone()))
                .collect(),
            name: summary.source_name,
            place,
            local_memory_bytes: declared_bytes,
            emulation_bytes: summary.local_memory_bytes.saturating_sub(declared_bytes),
            group_size: Vec::new(),
            emulated: summary.needs.into_iter().filter(|need| *need != "nvidia-ptx").collect(),
            blocked_by: None,
        });
    }
    kernels.extend(declared.into_iter().map(|(name, at)| {
        KernelFacts {
            name: name.to_string(),
            place: place(unit, [at.into()]),
            needs: Vec::new(),
            local_memory_bytes: 0,
            emulation_bytes: 0,
            group_size: Vec::new(),
            emulated: Vec::new(),
            blocked_by: Some(
                obstacle(unit, &parsed, name)
                    .map_or("the file never instantiates it".into(), |error| error.message),
            ),
        }
    }));
    Ok(())
}

fn feature(extension: &str) -> Feature {
    match extension {
        "cl_khr_fp64" => needs::extension("`double`", needs::FP64),
        "cl_khr_int64_base_atomics" => needs::extension("a 64-bit atomic", needs::BASE_ATOMICS),
        _ => needs::extension("a 64-bit minimum, maximum or bitwise atomic", needs::EXTENDED_ATOMICS),
    }
}

fn declared_kernels(declarations: &[ast::Declaration], found: &mut Vec<(Symbol, At)>) {
    for declaration in declarations {
        match declaration {
            ast::Declaration::Namespace { members, .. } => declared_kernels(members, found),
            ast::Declaration::Function(function)
                if function.attributes.kernel && matches!(function.definition, ast::Definition::Body(_)) =>
            {
                found.push((function.name.last().name, function.start))
            }
            _ => {}
        }
    }
}

/// An error does not say which kernels it stops, so this one is translated alone.
fn obstacle(unit: &Unit, parsed: &Parsed, name: Symbol) -> Option<Diagnostic> {
    let mut alone = front::lower(unit, parsed, &[name.to_string()]).ok()?;
    // The failures that come first are those of kernels that could not be parsed.
    alone.failures.pop().or_else(|| {
        passes::cuda_to_opencl(&mut alone.module, alone.kernels, &alone.helpers, &crate::Target::ANY).1.pop()
    })
}

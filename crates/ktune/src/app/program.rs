//! A launch of a program that `kport cc` built, which holds the derived kernel beside the original.
//!
//! Its runtime launches the winner, and reads what it must guard from the macros at the top of the source.

use super::{Capture, arguments};
use anyhow::{Context, Result};
use ktune_capture::{Argument, Assumptions, DERIVED, ORIGINAL, Variants};
use ktune_core::LoadOptions;
use ktune_core::data::signed;
use ktune_core::derived::choices::{self, AXES, Choices, Freedoms};
use ktune_model::Api;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

/// `flags` are for the device's compiler.
pub fn write(capture: &Capture, variants: &Variants, flags: &[String]) -> Result<(PathBuf, LoadOptions)> {
    let (saved, is_constant) = (capture.saved()?, |index| capture.facts.constant.contains(&index));
    let (global, block): ([u64; 3], [u64; 3]) = (saved.global[..].try_into()?, saved.local[..].try_into()?);
    let (mut lines, mut options, mut integers) = (String::new(), LoadOptions::default(), BTreeMap::new());
    for (index, argument) in saved.arguments.iter().enumerate() {
        let name = variants.parameter_names.get(index).context("the capture names too few arguments")?;
        lines += &match *argument {
            Argument::Value => arguments::value(name, &capture.argument(index)?),
            Argument::Local { bytes } => arguments::local(name, bytes.next_multiple_of(16)),
            Argument::Buffer { page_offset, .. } => {
                options.page_offsets.extend([(name.clone(), page_offset)]);
                arguments::buffer(capture, name, index, variants.read_only.contains(&index))?
            }
        };
        if variants.integers.contains(&index) {
            integers.insert(index, Some(signed(&capture.argument(index)?)).filter(|_| is_constant(index)));
        }
    }
    for ((letter, size), index) in AXES.iter().zip(global).zip(variants.own_parameters..) {
        writeln!(lines, "kp_size_{} = {size}", letter.to_lowercase())?;
        integers.insert(index, Some(size as i64).filter(|_| is_constant(index)));
    }
    let freedoms = Freedoms {
        reshapes: variants.reshapes,
        jams: variants.jams,
        unrolls: variants.unrolls,
        restricts: variants.reshapes && !saved.is_aliased,
        has_constants: integers.values().any(Option::is_some),
        rounds_by_width: variants.rounds_by_width,
        rounds_by_constants: variants.rounds_by_constants,
    };
    let head = Assumptions { key: capture.key.clone(), block, global, integers }.macros() + &variants.prelude;
    let (derived, original, path) = (capture.text(DERIVED)?, capture.text(ORIGINAL)?, capture.kernel_path());
    fs::write(path.with_extension("toml"), spec(capture, freedoms, global, block, flags)? + &lines)?;
    fs::write(&path, format!("{head}#if KP_DERIVED\n{derived}#else\n{original}#endif\n"))?;
    Ok((path, options))
}

/// All but the lines of `[args]`.
fn spec(
    capture: &Capture,
    freedoms: Freedoms,
    global: [u64; 3],
    block: [u64; 3],
    flags: &[String],
) -> Result<String> {
    let (choices, [x, y, z], is_cuda) =
        (Choices::new(freedoms, global, block), global, capture.facts.kernel.api == Api::Cuda);
    let [(work_group, mut hints), vectors, opencl_flags, cuda_flags] = choices::qualifiers(false);
    hints.reverse();
    hints.retain(|&hint| !is_cuda || hint != "hint");
    let qualifiers = if is_cuda {
        vec![(work_group, hints), cuda_flags]
    } else {
        vec![(work_group, hints), vectors, opencl_flags]
    };
    // The runtime launches the original as the program built it.
    let as_built =
        Vec::from_iter(qualifiers.iter().map(|(name, _)| format!("{name} == 'none'"))).join(" and ");
    let for_opencl =
        [Some(choices::QUALIFIER_RULES[0]), freedoms.rounds_by_width.then_some(choices::SAME_WIDTH_RULE)];
    let mut rules = choices.constraints();
    rules.push(format!("KP_DERIVED or {as_built}"));
    rules.extend(for_opencl.into_iter().flatten().filter(|_| !is_cuda).map(String::from));
    let params: String = choices.0.iter().map(|(name, values)| format!("{name} = {values:?}\n")).collect();
    let qualifiers: String =
        qualifiers.iter().map(|(name, values)| format!("{name} = {values:?}\n")).collect();
    let (name, x) = (&capture.facts.kernel.name, format!("cdiv({x}, KP_ITEMS)"));
    let build = match is_cuda {
        true => format!("shared = {}\n[build]\ncuda = {flags:?}", capture.saved()?.shared_bytes),
        false => format!("[build]\nopencl = {:?}", [flags, &["-w".into()]].concat()),
    };
    Ok(format!(
        "kernel = \"{name}\"\nconstraints = {rules:?}\n[params]\n{params}[qualifiers]\n{qualifiers}[launch]\n\
         global = [\"{y} if KP_SWAP else {x}\", \"{x} if KP_SWAP else {y}\", {z}]\n\
         local = [\"KP_Y if KP_SWAP else KP_X\", \"KP_X if KP_SWAP else KP_Y\", \"KP_Z\"]\n{build}\n[args]\n"
    ))
}

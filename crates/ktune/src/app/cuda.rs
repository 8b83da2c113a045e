//! A launch of a program that `kport cc` built, which holds the derived kernel beside the original.
//!
//! Its runtime launches the winner, and reads what it must guard from the macros at the top of the source.

use super::{Capture, arguments};
use anyhow::{Context, Result, anyhow};
use ktune_core::LoadOptions;
use ktune_core::data::signed;
use ktune_core::derived::choices::{self, AXES, Choices, Freedoms};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

pub fn write(capture: &Capture) -> Result<(PathBuf, LoadOptions)> {
    let triple = |name| {
        <[u64; 3]>::try_from(capture.numbers(name)).map_err(|_| anyhow!("the capture has no `{name}`"))
    };
    let (global, local) = (triple("global")?, triple("local")?);
    let kinds: Vec<_> = capture.fact("kinds").split_whitespace().collect();
    let own = kinds.iter().filter(|kind| matches!(**kind, "value" | "buffer")).count();
    let mut names = capture.fact("freedoms").split(' ').filter_map(|word| word.strip_prefix("name="));
    let (mut lines, mut constants) = (String::new(), Vec::new());
    let (mut options, page_offsets) = (LoadOptions::default(), capture.numbers("page_offsets"));
    for (index, kind) in kinds.iter().enumerate() {
        let name = names.next().context("the capture names too few arguments")?;
        options.page_offsets.extend(page_offsets.get(index).map(|&offset| (name.into(), offset as usize)));
        lines += &match *kind {
            "value" => arguments::value(name, &capture.argument(index)?),
            "local" => arguments::local(name, capture.number("shared").next_multiple_of(16)),
            _ => arguments::buffer(capture, name, index, capture.has("freedoms", &format!("const{index}")))?,
        };
        if capture.has("freedoms", &format!("integer{index}")) {
            constants.push((index, signed(&capture.argument(index)?)));
        }
    }
    let mut head = format!("#define KP_TUNED_FOR {}\n", capture.fact("key"));
    for (axis, letter) in AXES.iter().enumerate() {
        writeln!(lines, "kp_size_{} = {}", letter.to_lowercase(), global[axis])?;
        writeln!(
            head,
            "#define KP_BLOCK_{letter} {}\n#define KP_SIZE_{letter} {}",
            local[axis], global[axis]
        )?;
        constants.push((own + axis, global[axis] as i64));
    }
    let is_constant = |index: usize| capture.has("constant", &index.to_string());
    for &(index, value) in &constants {
        head += &match is_constant(index) {
            true => format!(
                "#define KP_VALUE_{index} {value}\n#define KP_ARGUMENT_{index}(given) (KP_FIXED ? KP_VALUE_{index} : given)\n"
            ),
            false => format!("#define KP_ARGUMENT_{index}(given) given\n"),
        };
    }
    let reshapes = capture.has("freedoms", "reshapes");
    let freedoms = Freedoms {
        reshapes,
        jams: capture.has("freedoms", "jams"),
        unrolls: capture.has("freedoms", "unrolls"),
        restricts: reshapes && capture.number("aliased") == 0,
        has_constants: constants.iter().any(|(index, _)| is_constant(*index)),
        rounds_by_width: capture.has("freedoms", "rounds_by_width"),
        rounds_by_constants: capture.has("freedoms", "rounds_by_constants"),
    };
    let (derived, original, path) =
        (capture.text("derived.cl")?, capture.text("original.cl")?, capture.kernel_path());
    fs::write(
        path.with_extension("toml"),
        spec(capture, &Choices::new(freedoms, global, local), global) + &lines,
    )?;
    fs::write(&path, format!("{head}#if KP_DERIVED\n{derived}#else\n{original}#endif\n"))?;
    Ok((path, options))
}

/// All but the lines of `[args]`.
fn spec(capture: &Capture, choices: &Choices, [x, y, z]: [u64; 3]) -> String {
    // The runtime launches the original as the program built it.
    let as_built =
        "KP_DERIVED or work_group == 'none' and vec_type_hint == 'none' and opencl_flags == 'none'";
    let rules: Vec<_> = choices
        .constraints()
        .into_iter()
        .chain([as_built, choices::QUALIFIER_RULES[0]].map(String::from))
        .chain(capture.has("freedoms", "rounds_by_width").then(|| choices::SAME_WIDTH_RULE.into()))
        .collect();
    let params: String = choices.0.iter().map(|(name, values)| format!("{name} = {values:?}\n")).collect();
    let [(work_group, mut hints), vectors, flags, _] = choices::qualifiers(false);
    hints.reverse();
    let qualifiers =
        [(work_group, hints), vectors, flags].map(|(name, values)| format!("{name} = {values:?}\n")).concat();
    let (name, x) = (capture.fact("name"), format!("cdiv({x}, KP_ITEMS)"));
    let options: Vec<_> = capture.fact("options").split_whitespace().chain(["-w"]).collect();
    format!(
        "kernel = \"{name}\"\nconstraints = {rules:?}\n[params]\n{params}[qualifiers]\n{qualifiers}[launch]\n\
         global = [\"{y} if KP_SWAP else {x}\", \"{x} if KP_SWAP else {y}\", {z}]\n\
         local = [\"KP_Y if KP_SWAP else KP_X\", \"KP_X if KP_SWAP else KP_Y\", \"KP_Z\"]\n\
         [build]\nopencl = {options:?}\n[args]\n"
    )
}

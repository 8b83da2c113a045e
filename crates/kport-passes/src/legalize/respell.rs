//! Gives lowered OpenCL its own built-ins back, in place of their CUDA spellings, so that it prints as OpenCL again.

use kport_ir::*;
use kport_syntax::{Diagnostic, Result};

use crate::legalize::spaces::Specializer;
use kport_ir::opencl::{SAMPLER, image_name};
use kport_ir::vector::{Lanewise, Shape};

/// Lowering drops some of what these take, or gives them CUDA's types.
const LOST: &[&str] = &[
    "async_",
    "wait_group_",
    "prefetch",
    "to_",
    "sub_group_",
    "work_group_",
    "atomic_fetch_",
    "atomic_load",
    "atomic_store",
    "atomic_init",
    "atomic_exchange",
    "atomic_compare_",
    "atomic_flag_",
    "atomic_work_item_",
    "printf",
    "get_",
];
const QUERIES: &[&str] =
    &["get_global_id", "get_global_size", "get_local_id", "get_local_size", "get_group_id", "get_num_groups"];

/// Gives the kernel, ready to print.
pub fn run(
    module: &mut Module,
    kernel: FunctionId,
    lanewise: &std::collections::HashMap<FunctionId, Lanewise>,
    is_builtin: fn(&str) -> bool,
) -> Result<FunctionId> {
    let at = module[kernel].identity.at;
    crate::refuse_recursion(module, kernel, &mut Vec::new(), &mut Default::default())?;
    let reached = module.reachable([kernel]);
    for &id in &reached {
        let function = &module[id];
        if let Some(feature) = unprintable(module, function) {
            return Err(Diagnostic::new(at, format!("it uses {feature}")));
        }
        if function.spelling.is_some() {
            let spelling = spelling(module, function, lanewise.get(&id), is_builtin)
                .ok_or_else(|| Diagnostic::new(at, format!("it uses `{}`", function.identity.name)))?;
            module[id].spelling = Some(spelling.as_str().into());
        }
    }
    // A constant's initializer is in no function.
    for (&id, lanewise) in lanewise.iter().filter(|(id, _)| !reached.contains(id)) {
        if let Some(spelling) = spelling(module, &module[id], Some(lanewise), is_builtin) {
            module[id].spelling = Some(spelling.as_str().into());
        }
    }
    let kernel = Specializer::new(module).root(kernel)?;
    module.reachable([kernel]).into_iter().for_each(|id| crate::normalize::tidy::run(module, id));
    Ok(kernel)
}

fn unprintable(module: &Module, function: &Function) -> Option<&'static str> {
    let of_type = |ty: &Type| match Shape::of(module, ty) {
        _ if ty.kind == SAMPLER || image_name(module, ty).is_some() => Some("images"),
        Some(Shape { lane: Scalar::Half, .. }) => Some("arithmetic on halves"),
        _ => None,
    };
    if function.identity.builtin && function.identity.name.as_str() == "unfused_product" {
        return Some("`FP_CONTRACT OFF` or a `volatile float`");
    }
    let mut found = function.locals.iter().find_map(|local| of_type(&local.ty));
    walk_exprs(function.statements(), &mut |expr| found = found.or(of_type(&expr.ty)));
    walk_stmts(function.statements(), &mut |stmt| {
        found = found.or(matches!(stmt, Stmt::Asm(_)).then_some("inline PTX"))
    });
    found
}

fn spelling(
    module: &Module,
    function: &Function,
    lanewise: Option<&Lanewise>,
    is_builtin: fn(&str) -> bool,
) -> Option<String> {
    let name = function.identity.name.as_str();
    let selector = |lanes: &[usize], vector: &Type| {
        let width = Shape::of_vector(module, vector)?.width;
        lanes.iter().map(|&lane| (lane < width).then(|| format!("{lane:x}"))).collect::<Option<String>>()
    };
    let first = function.parameters().first().map(|parameter| &parameter.ty);
    Some(match lanewise {
        Some(Lanewise::Pick(lanes)) => format!("(($0).s{})", selector(lanes, first?)?),
        Some(Lanewise::Put(lanes)) => format!("((*$0).s{} = $1)", selector(lanes, first?.pointee()?)?),
        // A spelling numbers its arguments with one digit.
        Some(Lanewise::Join) if function.parameter_count > 10 => return None,
        Some(Lanewise::Join) => {
            let parts: Vec<_> = (0..function.parameter_count).map(|index| format!("${index}")).collect();
            format!("({})({})", Shape::of(module, &function.result)?.opencl_name(), parts.join(", "))
        }
        _ if name == "barrier" || name.ends_with("mem_fence") => {
            format!("{name}(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)")
        }
        _ if QUERIES.contains(&name) || name.starts_with("convert_") || name.starts_with("as_") => {
            name.into()
        }
        _ if LOST.iter().any(|prefix| name.starts_with(prefix)) => return None,
        _ => is_builtin(name).then(|| name.into())?,
    })
}

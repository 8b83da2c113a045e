//! OpenCL C that some compilers take and the standard forbids.

use kport_ir::*;
use kport_syntax::preprocess::Unit;
use kport_syntax::{At, Diagnostic};

use super::needs::{FP16, Feature};
use super::{Found, HazardKind};
use crate::front::opencl::Entry;
use crate::vector::Shape;

pub fn find(unit: &Unit, module: &Module, entry: &Entry, needs: &[(Feature, At)]) -> Found {
    let mut found = Found::new();
    let mut report =
        |kind, at: At, message: &str, help: &str| found.push((kind, Diagnostic::new(at, message).help(help)));
    if let Some((callee, at)) = crate::passes::cuda::recursive_call(module, entry.id) {
        let message =
            format!("`{}` is recursive, which only NVIDIA's compiler accepts", module[callee].identity.name);
        report(HazardKind::NvidiaOnly, at, &message, "use a loop with a stack of its own");
    }
    let is_enabled = unit
        .opencl_pragmas
        .iter()
        .any(|(words, _)| words.iter().any(|word| *word == FP16[0] || *word == "all"));
    if let Some((_, at)) = needs.iter().find(|(feature, _)| feature.extensions == FP16 && !is_enabled) {
        report(
            HazardKind::MissingPragma,
            *at,
            "`half` is used, and its extension is not enabled",
            "add `#pragma OPENCL EXTENSION cl_khr_fp16 : enable`",
        );
    }
    if let Some(flag) = module[entry.id].parameters().iter().find(|parameter| parameter.ty.is_bool()) {
        report(
            HazardKind::Nonstandard,
            entry.at,
            &format!("a kernel cannot take a `bool`, as `{}` is", flag.name),
            "pass an `int`",
        );
    }
    for function in module.reachable([entry.id]).into_iter().map(|id| &module[id]) {
        let is_outermost = |variable: GlobalId| {
            function.statements().iter().any(|stmt| matches!(stmt, Stmt::Shared(id) if *id == variable))
        };
        walk_stmts(function.statements(), &mut |stmt| match stmt {
            Stmt::Asm(asm) => report(
                HazardKind::NvidiaOnly,
                asm.at,
                "inline PTX builds on NVIDIA's driver alone",
                "guard it with `#ifdef __NV_CL_C_VERSION`, and write the other branch in C",
            ),
            Stmt::Shared(id) if function.kernel.is_none() || !is_outermost(*id) => report(
                HazardKind::Nonstandard,
                module[*id].identity.at,
                "a `__local` variable must be in the outermost block of a kernel",
                "declare it there, and pass a pointer",
            ),
            _ => {}
        });
        walk_exprs(function.statements(), &mut |expr| {
            if let Some((message, help)) = mixed_types(module, expr) {
                report(HazardKind::Nonstandard, expr.at, &message, help);
            }
        });
    }
    found
}

/// The scalar type that an operand had before it was converted.
fn converted_from(operand: &Expr) -> Option<Scalar> {
    if let ExprKind::Cast { operand, implicit: true } = &operand.kind { operand.ty.scalar() } else { None }
}

fn mixed_types(module: &Module, expr: &Expr) -> Option<(String, &'static str)> {
    match &expr.kind {
        ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right) if !op.is_shift() => {
            let rank = |scalar: Scalar| (scalar.is_float(), scalar.size(), scalar.is_unsigned());
            let vector = Shape::of_vector(module, &left.ty).or(Shape::of_vector(module, &right.ty))?;
            let scalar = converted_from(left)
                .or(converted_from(right))
                .filter(|scalar| *scalar != Scalar::Bool && rank(*scalar) > rank(vector.lane))?;
            let message = format!(
                "a `{}` outranks a lane of `{}`, and cannot be its operand",
                scalar.opencl_name(),
                vector.opencl_name()
            );
            Some((message, "cast it, or give the literal a suffix, as in 0.5f"))
        }
        ExprKind::Call(id, arguments) => {
            let name = module[*id].identity.name;
            let is_overloaded = module[*id].body.is_none()
                && matches!(
                    name.as_str(),
                    "min" | "max" | "fmin" | "fmax" | "pow" | "fmod" | "atan2" | "hypot" | "copysign"
                );
            let [first, second] = arguments.as_slice() else { return None };
            let [first, second] =
                [first, second].map(|argument| converted_from(argument).or(argument.ty.scalar()));
            let (first, second) = first.zip(second).filter(|_| is_overloaded)?;
            // Each overload then fits one argument exactly, and the other by a conversion.
            let are_rivals = first.opencl_name() != second.opencl_name()
                && first.min(second) >= Scalar::Int
                && first.is_float() == second.is_float();
            let message = format!("`{name}({}, {})` is ambiguous", first.opencl_name(), second.opencl_name());
            (are_rivals && (first.is_float() || matches!(name.as_str(), "min" | "max")))
                .then_some((message, "give both arguments one type"))
        }
        _ => None,
    }
}

//! OpenCL C that some compilers take and the standard forbids.

use std::collections::HashSet;

use kport_ir::*;
use kport_syntax::preprocess::Unit;
use kport_syntax::{At, Diagnostic};

use super::needs::{FP16, FP64, Feature};
use super::{Found, HazardKind};
use crate::front::opencl::{Entry, Program};
use kport_ir::vector::Shape;

pub fn find(unit: &Unit, module: &Module, entry: &Entry, has_doubles: bool) -> Found {
    let mut found = Found::new();
    let mut report =
        |kind, at: At, message: &str, help: &str| found.push((kind, Diagnostic::new(at, message).help(help)));
    if let Some((callee, at)) = crate::passes::recursive_call(module, entry.id) {
        let message =
            format!("`{}` is recursive, which only NVIDIA's compiler accepts", module[callee].identity.name);
        report(HazardKind::NvidiaOnly, at, &message, "use a loop with a stack of its own");
    }
    for (message, help) in parameters(unit, module, entry) {
        report(HazardKind::Nonstandard, entry.at, &message, help);
    }
    for function in module.reachable([entry.id]).into_iter().map(|id| &module[id]) {
        if let Some(at) = first_long_long(function) {
            let message = "`long long` is reserved in OpenCL C, and has 128 bits under some compilers";
            report(HazardKind::Nonstandard, at, message, "use `long` or `ulong`, and the suffix `L` or `UL`");
        }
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
        let mut conversions = Vec::new();
        walk_stmts(function.statements(), &mut |stmt| match stmt {
            Stmt::Declare(id, Some(value)) => conversions.push((value, &function[*id].ty)),
            Stmt::Return(Some(value)) => conversions.push((value, &function.result)),
            _ => {}
        });
        walk_exprs(function.statements(), &mut |expr| {
            if let Some((message, help)) = mixed_types(module, expr, has_doubles) {
                report(HazardKind::Nonstandard, expr.at, &message, help);
            }
            match &expr.kind {
                ExprKind::Assign(None, target, value) => conversions.push((value, &target.ty)),
                ExprKind::Call(id, arguments) if module[*id].body.is_some() => conversions.extend(
                    arguments.iter().zip(module[*id].parameters().iter().map(|parameter| &parameter.ty)),
                ),
                _ => {}
            }
        });
        for (value, _) in conversions.into_iter().filter(|(value, to)| changed_space(value, to)) {
            report(
                HazardKind::Nonstandard,
                value.at,
                "this pointer cannot change its address space",
                "give both sides the same one, or copy the data",
            );
        }
    }
    found
}

fn first_long_long(function: &Function) -> Option<At> {
    let mut first = None;
    walk_exprs(function.statements(), &mut |expr| {
        let is_reserved = matches!(expr.ty.scalar(), Some(Scalar::LongLong | Scalar::ULongLong));
        first = first.or(is_reserved.then_some(expr.at));
    });
    first.filter(|_| !function.identity.builtin)
}

/// `double` needs its pragma only before 1.2.
pub fn missing_pragmas(unit: &Unit, needs: &[(Feature, At)], version: u32) -> Found {
    let types = [("half", FP16)].into_iter().chain((version < 120).then_some(("double", FP64)));
    let missing = types.filter_map(|(ty, names)| {
        let (_, at) = needs
            .iter()
            .find(|(feature, at)| feature.extensions == names && !enables(unit, names[0], *at))?;
        let error = Diagnostic::new(*at, format!("`{ty}` is used, and its extension is not enabled"));
        Some((
            HazardKind::MissingPragma,
            error.help(format!("add `#pragma OPENCL EXTENSION {} : enable`", names[0])),
        ))
    });
    missing.collect()
}

fn enables(unit: &Unit, extension: &str, at: At) -> bool {
    let earlier = unit.opencl_pragmas.iter().filter(|(_, next)| *next <= at).map(|(words, _)| words);
    let last = earlier.rev().find(|words| words.iter().any(|word| *word == extension || *word == "all"));
    last.is_some_and(|words| words.iter().all(|word| *word != "disable"))
}

/// The scalar type that an operand had before it was converted.
fn converted_from(operand: &Expr) -> Option<Scalar> {
    if let ExprKind::Cast { operand, implicit: true } = &operand.kind { operand.ty.scalar() } else { None }
}

fn mixed_types(module: &Module, expr: &Expr, has_doubles: bool) -> Option<(String, &'static str)> {
    match &expr.kind {
        ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right) if !op.is_shift() => {
            let rank = |scalar: Scalar| (scalar.is_float(), scalar.size(), scalar.is_unsigned());
            let vector = Shape::of_vector(module, &left.ty).or(Shape::of_vector(module, &right.ty))?;
            let scalar = converted_from(left)
                .or(converted_from(right))
                .filter(|scalar| *scalar != Scalar::Bool && rank(*scalar) > rank(vector.lane))
                .filter(|scalar| has_doubles || *scalar != Scalar::Double)?;
            let message = format!(
                "a `{}` outranks a lane of `{}`, and cannot be its operand",
                scalar.opencl_name(),
                vector.opencl_name()
            );
            Some((message, "cast it, or give the literal a suffix, as in 0.5f"))
        }
        ExprKind::Call(id, arguments) if module[*id].body.is_none() => {
            let name = module[*id].identity.name;
            let (shared, mut lanes) = Program::builtin_overloads(&name)?;
            lanes.retain(|lane| has_doubles || *lane != Scalar::Double);
            let written = |argument: &Expr| {
                // A comparison is an `int`, and on a device with no doubles 0.5 is a `float`.
                Some(match converted_from(argument).or(argument.ty.scalar())? {
                    Scalar::Bool => Scalar::Int,
                    Scalar::Double if !has_doubles => Scalar::Float,
                    scalar => scalar,
                })
            };
            let types: Vec<_> = arguments.iter().map(written).collect::<Option<_>>()?;
            let fits = |lane: &&Scalar| {
                let given = shared.iter().filter_map(|&index| types.get(index));
                given.into_iter().any(|given| given.opencl_name() == lane.opencl_name())
            };
            let exact: HashSet<_> = lanes.iter().filter(fits).collect();
            // Two overloads each fit an argument exactly, or integers convert as well to `float` as to `double`.
            let is_ambiguous =
                exact.len() > 1 || exact.is_empty() && !shared.is_empty() && lanes.contains(&Scalar::Double);
            let types: Vec<_> = types.iter().map(|ty| ty.opencl_name()).collect();
            let help = if exact.is_empty() { "cast to `float`" } else { "give the arguments one type" };
            is_ambiguous.then(|| (format!("`{name}({})` is ambiguous", types.join(", ")), help))
        }
        _ => None,
    }
}

/// The first value between the brackets that open after `from` that is as wide as the device's addresses. The IR keeps
/// no built-in typedef, so it is found among the words.
fn address_sized<'a>(unit: &'a Unit, from: At, [open, separator, close]: [&str; 3]) -> Option<&'a str> {
    let mut depth = 0;
    let list =
        unit.tokens.get(from.index()..)?.iter().skip_while(|token| !token.is(open)).take_while(|token| {
            depth += i32::from(token.is(open)) - i32::from(token.is(close));
            depth > 0
        });
    let words: Vec<_> = list.map(|token| token.text.as_str()).collect();
    let is_pointer = |words: &[&str]| words.contains(&"*") || open == "(" && words.contains(&"[");
    let values = words.split(|word| *word == separator).filter(|words| !is_pointer(words));
    let mut names = vec!["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];
    for four in unit.tokens.windows(4) {
        if four[0].is("typedef") && four[3].is(";") && names.contains(&four[1].text.as_str()) {
            names.push(four[2].text.as_str());
        }
    }
    let mut before_bounds = values.flat_map(|words| words.iter().take_while(|word| **word != "["));
    before_bounds.find(|word| names.contains(word)).copied()
}

/// The type of a field, at any depth, whose size the host does not know.
fn unsized_field<'a>(unit: &'a Unit, module: &Module, ty: &Type) -> Option<&'a str> {
    if let Some(element) = ty.element() {
        return unsized_field(unit, module, element);
    }
    let Some(record) = ty.record().map(|id| &module[id]).filter(|record| !record.identity.builtin) else {
        return ty.is_bool().then_some("bool");
    };
    address_sized(unit, record.identity.at, ["{", ";", "}"])
        .or_else(|| record.fields.iter().find_map(|field| unsized_field(unit, module, &field.ty)))
}

/// What the kernel's parameters may not be.
fn parameters(unit: &Unit, module: &Module, entry: &Entry) -> Vec<(String, &'static str)> {
    let sizes = address_sized(unit, entry.at, ["(", ",", ")"]).into_iter().map(|word| {
        (
            format!("a kernel cannot take a `{word}`, whose size the host does not know"),
            "pass a `ulong` or a `long`",
        )
    });
    let others = module[entry.id].parameters().iter().filter_map(|Local { name, ty, .. }| {
        match ty.pointee().map(|pointee| pointee.qualifiers().space) {
            None if ty.is_bool() => {
                Some((format!("a kernel cannot take a `bool`, as `{name}` is"), "pass an `int`"))
            }
            None => unsized_field(unit, module, ty).map(|field| {
                let message =
                    format!("a kernel cannot take a struct that holds a `{field}`, as `{name}` does");
                (message, "give the field a type of fixed size, such as `int` or `ulong`")
            }),
            Some(None | Some(Space::Private | Space::Generic)) => Some((
                format!("a kernel cannot take a pointer with no address space, as `{name}` is"),
                "add `__global`, `__constant` or `__local`",
            )),
            _ => None,
        }
    });
    sizes.chain(others).collect()
}

/// A pointer that is converted to another named address space, or from `__constant` to none.
fn changed_space(value: &Expr, to: &Type) -> bool {
    let space = |ty: &Type| Some(ty.pointee()?.qualifiers().space);
    match space(&value.without_implicit_casts().ty).zip(space(to)) {
        Some((Some(Space::Constant), to)) => to != Some(Space::Constant),
        Some((Some(from), Some(to))) => from != to && ![from, to].contains(&Space::Generic),
        _ => false,
    }
}

//! Rewrites lowered OpenCL until CUDA C++ accepts it.

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::{At, Diagnostic};

use kport_ir::opencl::Entry;
use kport_ir::vector::{cuda_scalar, integer_of_size};

/// The first call that closes a cycle among the functions that `kernel` reaches.
pub fn recursive_call(module: &Module, kernel: FunctionId) -> Option<(FunctionId, At)> {
    let mut finished = HashSet::new();
    module.reachable([kernel]).into_iter().find_map(|id| {
        let call = module[id].calls().into_iter().find(|(callee, _)| !finished.contains(callee));
        finished.insert(id);
        call
    })
}

/// Keeps the kernels that are ready to print, and gives the reason for each of the others.
pub fn run(module: &mut Module, kernels: &mut Vec<Entry>) -> Vec<Diagnostic> {
    let mut failures = Vec::new();
    kernels.retain(|kernel| refusal(module, kernel.id).map(|error| failures.push(*error)).is_none());
    let functions = module.reachable(kernels.iter().map(|kernel| kernel.id));
    let called: HashSet<_> =
        functions.iter().flat_map(|&id| module[id].calls()).map(|(callee, _)| callee).collect();
    for id in functions {
        crate::normalize::tidy::run(module, id);
        let Some(mut body) = module[id].body.take() else { continue };
        allow_jumps(&mut module[id], &mut body);
        convert_cases(module, &mut body, Scalar::Int);
        copy_volatile_objects(module, &mut body);
        module[id].body = Some(body);
    }
    for kernel in kernels.iter_mut().filter(|kernel| called.contains(&kernel.id)) {
        kernel.id = entry_point(module, kernel.id);
    }
    let mut copies = HashMap::new();
    for kernel in kernels {
        kernel.id = with_sub_group_size(module, kernel.id, kernel.sub_group_size, &mut copies);
    }
    failures
}

fn refusal(module: &Module, kernel: FunctionId) -> Option<Box<Diagnostic>> {
    if let Some((callee, at)) = recursive_call(module, kernel) {
        let message = format!("`{}` is recursive, which OpenCL forbids", module[callee].identity.name);
        return Some(Diagnostic::refusal(at, message, "use a loop with a stack of its own"));
    }
    let mut calls = module.reachable([kernel]).into_iter().flat_map(|id| module[id].calls());
    let (callee, at) = calls.find(|(id, _)| module[*id].body.is_none() && module[*id].spelling.is_none())?;
    let message = format!("`{}` could not be translated", module[callee].identity.name);
    Some(Diagnostic::refusal(at, message, "fix the error reported for it"))
}

/// A CUDA kernel cannot be called, so one that is becomes a function and a kernel that calls it.
fn entry_point(module: &mut Module, id: FunctionId) -> FunctionId {
    let function = &mut module[id];
    let mut entry =
        Function::new(Identity { comments: Vec::new(), ..function.identity.clone() }, Type::void());
    function.identity.name = format!("{}_body", function.identity.name).as_str().into();
    (entry.kernel, entry.locals) = (function.kernel.take(), function.parameters().to_vec());
    entry.parameter_count = entry.locals.len();
    let at = entry.identity.at;
    let arguments = (0..entry.locals.len()).map(|index| entry.local(LocalId(index as u32), at)).collect();
    entry.body = Some(vec![Stmt::Expr(Expr::new(ExprKind::Call(id, arguments), Type::void(), at))]);
    module.add_function(entry)
}

/// The sub-group size belongs to the kernel, so a function that depends on it is copied for each size.
fn with_sub_group_size(
    module: &mut Module,
    id: FunctionId,
    size: u32,
    copies: &mut HashMap<(FunctionId, u32), FunctionId>,
) -> FunctionId {
    if let Some(&known) = copies.get(&(id, size)) {
        return known;
    }
    let mut copy = module[id].clone();
    let mut differs = copy.spelling.is_some_and(|spelling| spelling.contains("$W"));
    copy.spelling = copy.spelling.map(|spelling| spelling.replace("$W", &size.to_string()).as_str().into());
    copy.identity.suffixes.push(size.to_string().as_str().into());
    walk_exprs_mut(copy.body.as_deref_mut().unwrap_or_default(), &mut |expr| {
        if let ExprKind::Call(callee, _) = &mut expr.kind {
            let sized = with_sub_group_size(module, *callee, size, copies);
            differs |= std::mem::replace(callee, sized) != sized;
        }
    });
    let result = if differs { module.add_function(copy) } else { id };
    copies.insert((id, size), result);
    result
}

/// C++ lets no jump pass an initializer, so the value of a variable before a label is assigned instead.
fn allow_jumps(function: &mut Function, block: &mut Block) {
    let is_target = |stmt: &Stmt| {
        matches!(stmt, Stmt::Case(_))
            || crate::analysis::effects::has(std::slice::from_ref(stmt), |inner| {
                matches!(inner, Stmt::Label(_))
            })
    };
    let last_target = block.iter().rposition(is_target).unwrap_or(0);
    for (index, mut stmt) in std::mem::take(block).into_iter().enumerate() {
        stmt.for_each_block_mut(|inner| allow_jumps(function, inner));
        match stmt {
            Stmt::Declare(id, Some(value)) if index < last_target => {
                function[id].ty = function[id].ty.with_const(false);
                block.extend([
                    Stmt::Declare(id, None),
                    Stmt::Expr(function.local(id, value.at).assign(value)),
                ]);
            }
            other => block.push(other),
        }
    }
}

/// C converts a case to the selector's type, and C++ only if that keeps its value.
fn convert_cases(module: &Module, block: &mut Block, selector: Scalar) {
    for stmt in block {
        let selector = match stmt {
            Stmt::Switch(value, _) => value.ty.scalar().map_or(selector, Scalar::promoted),
            _ => selector,
        };
        if let Stmt::Case(Some(label)) = stmt
            && let Some(value) = Evaluator::new(module).evaluate(label).and_then(|datum| datum.as_integer())
            && selector.wrap(value) != value
        {
            *label = label.take().cast(selector);
        }
        stmt.for_each_block_mut(|inner| convert_cases(module, inner, selector));
    }
}

/// C++ copies no volatile struct, and vectors and halves are structs.
fn copy_volatile_objects(module: &mut Module, block: &mut Block) {
    for stmt in block {
        stmt.for_each_expr_mut(|expr| copy_volatile(module, expr, true));
        stmt.for_each_block_mut(|inner| copy_volatile_objects(module, inner));
    }
}

fn copy_volatile(module: &mut Module, expr: &mut Expr, is_read: bool) {
    let is_struct =
        |ty: &Type| ty.is_volatile() && (ty.record().is_some() || ty.scalar() == Some(Scalar::Half));
    let names_object =
        matches!(expr.kind, ExprKind::Field(..) | ExprKind::AddressOf(_) | ExprKind::Assign(..));
    let mut is_first = true;
    expr.for_each_operand_mut(|operand| {
        copy_volatile(module, operand, !(std::mem::take(&mut is_first) && names_object))
    });
    let address = |object: Expr| object.clone().wrap(object.ty.pointer(), ExprKind::AddressOf);
    let (helper, arguments) = match &mut expr.kind {
        ExprKind::Assign(None, target, value) if is_struct(&target.ty) => {
            ("store", vec![address(target.take()), value.take()])
        }
        ExprKind::Local(_)
        | ExprKind::Global(_)
        | ExprKind::Field(..)
        | ExprKind::Index(..)
        | ExprKind::Deref(_)
            if is_read && is_struct(&expr.ty) =>
        {
            ("load", vec![address(expr.clone())])
        }
        _ => return,
    };
    let word = integer_of_size(module.layout(&expr.ty).map_or(1, |layout| layout.alignment), true);
    let operands = if helper == "store" { "$0, $1" } else { "$0" };
    let spelling = format!("kp_{helper}_volatile<{}>({operands})", cuda_scalar(word));
    expr.ty = expr.ty.unqualified();
    expr.kind = ExprKind::Call(crate::spelled(module, &spelling, expr.ty.clone()), arguments);
}

//! Turns a `memcpy` of one whole variable to another into an assignment.
//!
//! The library's `memcpy` is a loop over bytes, which keeps both variables in memory. That is slow, and PoCL
//! reorders those bytes' stores and the later load of the value.

use kport_ir::*;

pub fn run(module: &mut Module, kernels: &[FunctionId]) {
    for id in module.reachable(kernels.iter().copied()) {
        let Some(mut body) = module[id].body.take() else { continue };
        rewrite(module, &mut body);
        module[id].body = Some(body);
    }
}

fn rewrite(module: &mut Module, block: &mut Block) {
    for stmt in block {
        if let Stmt::Expr(call) = stmt
            && let Some(assignment) = as_assignment(module, call)
        {
            *call = assignment;
        }
        stmt.for_each_block_mut(|inner| rewrite(module, inner));
    }
}

fn as_assignment(module: &mut Module, call: &Expr) -> Option<Expr> {
    let ExprKind::Call(callee, arguments) = &call.kind else { return None };
    let ([to, from, bytes], Some(Intrinsic::Copy)) = (arguments.as_slice(), module[*callee].intrinsic) else {
        return None;
    };
    let (to, from) = (variable(module, to)?, variable(module, from)?);
    let size = module.size_of(&to.ty);
    let is_whole = match &bytes.without_implicit_casts().kind {
        ExprKind::Integer(count, _) => to.ty.scalar().is_some() && *count == size.into(),
        ExprKind::SizeOf(ty) => ty.kind == to.ty.kind || ty.kind == from.ty.kind,
        _ => false,
    };
    if !is_whole || size != module.size_of(&from.ty) || to.ty.is_const() {
        return None;
    }
    if to.ty.kind == from.ty.kind {
        return (!to.ty.is_array()).then(|| to.assign(from));
    }
    let number = |ty: &Type| ty.scalar().filter(|_| !ty.is_bool());
    let (wanted, _) = number(&to.ty).zip(number(&from.ty))?;
    let reinterpret =
        crate::spelled(module, &format!("as_{}($0)", wanted.opencl_name()), to.ty.unqualified());
    let value = from.wrap(to.ty.unqualified(), |from| ExprKind::Call(reinterpret, vec![*from]));
    Some(to.assign(value))
}

/// What `pointer` is the address of, if that lies in a variable of the thread and so is aligned for its type.
fn variable(module: &Module, pointer: &Expr) -> Option<Expr> {
    let object = match &pointer.kind {
        ExprKind::Cast { operand, .. } => return variable(module, operand),
        ExprKind::AddressOf(object) => (**object).clone(),
        ExprKind::Decay(array) if matches!(&array.ty.kind, Kind::Array(_, length) if length.value == 1 && length.spelled.is_none()) => {
            pointer.clone().index(Expr::integer(0, Scalar::Int, pointer.at))
        }
        _ => return None,
    };
    (matches!(object.root().kind, ExprKind::Local(_)) && object.is_pure(module)).then_some(object)
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::after;

    #[test]
    fn only_a_copy_of_a_whole_variable_becomes_an_assignment() {
        let source = "__global__ void k(float f) { float g; int bits; memcpy(&g, &f, 4); memcpy(&bits, &f, 4); memcpy(&g, &f, 2); }";
        expect![[r#"
            kernel k(f.0: float) -> void
                let g.1: float
                let bits.2: int
                g.1 = f.0
                bits.2 = as_int($0)(f.0)
                memcpy(*void~(&g.1), *const void~(&f.0), ulong~(2))
        "#]]
        .assert_eq(&after(source, |file| super::run(&mut file.module, &file.kernels)));
    }
}

//! Old reductions pass values through `volatile` shared memory with no barrier, trusting a warp to move in step.
//!
//! Other devices promise no such thing, so the lanes meet before and after every such store: first all have read,
//! then all have written.

use kport_ir::*;

use super::spaces::space_of;
use super::{Helper, Helpers, edit};

pub fn run(module: &mut Module, id: FunctionId, helpers: &Helpers) {
    if module[id].identity.builtin {
        return;
    }
    edit(module, id, |module, function, body| {
        walk_exprs_mut(body, &mut |expr| {
            let (ty, at) = (expr.ty.unqualified(), expr.at);
            let is_exposed =
                |target: &Expr| target.ty.is_volatile() && space_of(module, target) == Spaces::LOCAL;
            let meet = || Expr::new(ExprKind::Call(helpers[Helper::Converge], Vec::new()), Type::void(), at);
            let store = match &mut expr.kind {
                ExprKind::Assign(op, target, value)
                    if is_exposed(target) && (op.is_none() || target.is_pure(module)) =>
                {
                    let value = match *op {
                        Some(op) => (**target).clone().binary(op, value.take()),
                        None => value.take(),
                    };
                    Some((target.take(), value))
                }
                ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } if is_exposed(target) => None,
                _ => return,
            };
            let held = function.add_variable("stored", ty);
            let held = function.local(held, at);
            let change = match store {
                Some((target, value)) => {
                    held.clone().assign(value).then(meet()).then(target.assign(held.clone()))
                }
                None => meet().then(held.clone().assign(expr.take())),
            };
            *expr = change.then(meet()).then(held);
        });
    });
}

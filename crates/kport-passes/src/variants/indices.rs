//! Turns a kernel into a function of one thread's position, which any work-item can then call.

use kport_ir::*;

use super::{AXES, add_parameters, macro_value};

fn query_of(function: &Function) -> Option<Query> {
    if let Some(Intrinsic::Launch(query)) = function.intrinsic { Some(query) } else { None }
}

pub fn is_index(function: &Function) -> bool {
    query_of(function).is_some()
}

/// What a call asks, and of which axis, if that is a literal.
fn index_of(module: &Module, expr: &Expr) -> Option<(Query, usize)> {
    let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
    let ExprKind::Integer(axis @ 0..3, _) = arguments.first()?.without_implicit_casts().kind else {
        return None;
    };
    Some((query_of(&module[*callee])?, axis as usize))
}

/// Whether no thread waits for, or shares memory with, another, and only the kernel's own body asks where it is.
pub fn threads_are_independent(module: &Module, kernel: FunctionId) -> bool {
    module.reachable([kernel]).into_iter().all(|id| {
        let function = &module[id];
        let is_harmless = function.is_atomic() || function.intrinsic == Some(Intrinsic::Store) || !function.has_hidden_effect();
        let mut is_free = is_harmless && function.parameters().iter().all(|parameter| parameter.ty.spaces() != Spaces::LOCAL);
        walk_stmts(function.statements(), &mut |stmt| {
            is_free &= !matches!(stmt, Stmt::Asm(asm) if !function.identity.builtin || asm.text.contains("%%") || asm.text.contains("sync"))
        });
        walk_exprs(function.statements(), &mut |expr| {
            is_free &= match expr.kind {
                ExprKind::Global(global) => module[global].storage.space() != Spaces::LOCAL,
                ExprKind::Call(callee, _) => query_of(&module[callee]).is_none() || id == kernel && index_of(module, expr).is_some(),
                _ => function.identity.builtin || !expr.ty.is_volatile(),
            }
        });
        is_free
    })
}

/// `kernel` ends with the launch's sizes. The function takes the position too.
pub fn item_function(module: &mut Module, kernel: &Function) -> Function {
    let mut item = kernel.clone();
    super::make_inner(&mut item, "item");
    add_parameters(&mut item, "kp_at");
    let (count, at) = (item.parameter_count, item.identity.at);
    let triple = |first: usize| [0, 1, 2].map(|axis| item.local(LocalId((first + axis) as u32), at));
    let blocks = AXES.map(|axis| macro_value(module, &format!("KP_BLOCK_{axis}")));
    let launch = Launch { module, sizes: triple(count - 6), positions: triple(count - 3), blocks };
    launch.rewrite_block(item.body.get_or_insert_default());
    item
}

struct Launch<'a> {
    module: &'a Module,
    sizes: [Expr; 3],
    positions: [Expr; 3],
    blocks: [Expr; 3],
}

impl Launch<'_> {
    fn rewrite_block(&self, block: &mut Block) {
        for stmt in block {
            stmt.for_each_expr_mut(|expr| self.rewrite(expr));
            stmt.for_each_block_mut(|inner| self.rewrite_block(inner));
        }
    }

    /// The axis of `blockIdx.x * blockDim.x + threadIdx.x`, in any order.
    fn position_axis(&self, expr: &Expr) -> Option<usize> {
        let ExprKind::Binary(BinaryOp::Add, left, right) = &expr.kind else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(product, thread)| {
            let (ExprKind::Binary(BinaryOp::Multiply, first, second), Some((Query::ThreadIndex, axis))) =
                (&product.kind, index_of(self.module, thread))
            else {
                return None;
            };
            let factors = [index_of(self.module, first), index_of(self.module, second)];
            [Query::BlockIndex, Query::BlockSize]
                .iter()
                .all(|&wanted| factors.contains(&Some((wanted, axis))))
                .then_some(axis)
        })
    }

    fn rewrite(&self, expr: &mut Expr) {
        // A position is a small `int`, so it needs no detour through the type that was asked for.
        let asked = match &expr.kind {
            ExprKind::Cast { operand, .. } if expr.ty.scalar() == Some(Scalar::Int) => operand,
            _ => &*expr,
        };
        let position = self.position_axis(asked).map(|axis| (Query::GlobalIndex, axis));
        let Some((index, axis)) = position.or_else(|| index_of(self.module, asked)) else {
            return expr.for_each_operand_mut(|operand| self.rewrite(operand));
        };
        let [position, block, threads] =
            [&self.positions, &self.blocks, &self.sizes].map(|values| match expr.ty.scalar() {
                Some(Scalar::Int) => values[axis].clone(),
                _ => values[axis].clone().cast(expr.ty.clone()),
            });
        *expr = match index {
            Query::ThreadIndex => position.binary(BinaryOp::Remainder, block),
            Query::BlockIndex => position.binary(BinaryOp::Divide, block),
            Query::BlockSize => block,
            Query::GridSize => threads.binary(BinaryOp::Divide, block),
            Query::GlobalIndex => position,
            Query::GlobalSize => threads,
        };
    }
}

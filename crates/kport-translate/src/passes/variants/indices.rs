//! Turns a kernel into a function of one thread's position, which any work-item can then call.

use kport_ir::*;

use super::{AXES, add_parameters, macro_value};

#[derive(Clone, Copy, PartialEq)]
enum Index {
    Thread,
    Block,
    BlockSize,
    GridSize,
}

fn index_named(function: &Function) -> Option<Index> {
    Some(match function.identity.name.as_str() {
        "__kp_thread_index" => Index::Thread,
        "__kp_block_index" => Index::Block,
        "__kp_block_size" => Index::BlockSize,
        "__kp_grid_size" => Index::GridSize,
        _ => return None,
    })
}

/// Whether no thread waits for, or shares memory with, another, and only the kernel's own body asks where it is.
pub fn threads_are_independent(module: &Module, kernel: FunctionId) -> bool {
    module.reachable([kernel]).into_iter().all(|id| {
        let function = &module[id];
        let mut is_free = matches!(function.role, None | Some(Role::ThreadIndex | Role::Atomic));
        walk_stmts(function.statements(), &mut |stmt| {
            is_free &= !matches!(stmt, Stmt::Asm(asm) if !function.identity.builtin || asm.text.contains("%%") || asm.text.contains("sync"))
        });
        walk_exprs(function.statements(), &mut |expr| {
            is_free &= match expr.kind {
                ExprKind::Global(global) => module[global].storage.space() != Spaces::LOCAL,
                ExprKind::Call(callee, _) => id == kernel || index_named(&module[callee]).is_none(),
                _ => function.identity.builtin || !expr.ty.is_volatile(),
            }
        });
        is_free
    })
}

/// `kernel` ends with the launch's sizes. The function takes the position too.
pub fn item_function(module: &mut Module, kernel: &Function) -> Function {
    let mut item = Function { kernel: None, ..kernel.clone() };
    item.identity.name = format!("{}_item", item.identity.name).as_str().into();
    add_parameters(&mut item, "kp_at");
    let (count, at) = (item.parameter_count, item.identity.at);
    let unsigned = |first: usize| {
        [0, 1, 2].map(|axis| item.local(LocalId((first + axis) as u32), at).cast(Scalar::UInt))
    };
    let blocks = AXES.map(|axis| macro_value(module, &format!("KP_BLOCK_{axis}")).cast(Scalar::UInt));
    let launch = Launch { module, sizes: unsigned(count - 6), positions: unsigned(count - 3), blocks };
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

    fn index(&self, expr: &Expr) -> Option<(Index, usize)> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let ExprKind::Integer(axis, _) = arguments.first()?.without_implicit_casts().kind else {
            return None;
        };
        Some((index_named(&self.module[*callee])?, axis as usize))
    }

    /// The axis of `blockIdx.x * blockDim.x + threadIdx.x`, in any order.
    fn position_axis(&self, expr: &Expr) -> Option<usize> {
        let ExprKind::Binary(BinaryOp::Add, left, right) = &expr.kind else { return None };
        [(left, right), (right, left)].into_iter().find_map(|(product, thread)| {
            let (ExprKind::Binary(BinaryOp::Multiply, first, second), Some((Index::Thread, axis))) =
                (&product.kind, self.index(thread))
            else {
                return None;
            };
            let factors = [self.index(first), self.index(second)];
            [Index::Block, Index::BlockSize]
                .iter()
                .all(|&wanted| factors.contains(&Some((wanted, axis))))
                .then_some(axis)
        })
    }

    fn rewrite(&self, expr: &mut Expr) {
        if let Some(axis) = self.position_axis(expr) {
            *expr = self.positions[axis].clone();
        } else if let Some((index, axis)) = self.index(expr) {
            let (position, block) = (self.positions[axis].clone(), self.blocks[axis].clone());
            *expr = match index {
                Index::Thread => position.binary(BinaryOp::Remainder, block),
                Index::Block => position.binary(BinaryOp::Divide, block),
                Index::BlockSize => block,
                Index::GridSize => self.sizes[axis].clone().binary(BinaryOp::Divide, block),
            };
        } else {
            expr.for_each_operand_mut(|operand| self.rewrite(operand));
        }
    }
}

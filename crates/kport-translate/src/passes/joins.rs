//! Marks where paths that passed different barriers part or meet again. On PoCL each mark is one more barrier.
//!
//! Where the code between two barriers has several exits, PoCL lets the first work-item choose the way for all. After its
//! optimiser has merged branches, that can be a choice that was each work-item's own.

use kport_ir::*;
use kport_syntax::At;

use super::uniformity::Waits;

pub const JOIN_MACRO: &str = "KP_JOIN";

/// Marks what `kernels` reach, other than `helpers`. Gives the function that a mark calls, which is a wait.
pub fn mark(
    module: &mut Module,
    kernels: &[FunctionId],
    helpers: &[FunctionId],
    waits: &Waits,
) -> FunctionId {
    let join = super::spelled(module, JOIN_MACRO, Type::void());
    module[join].role = Some(Role::Effect);
    let (waits, helpers) = (waits.and(join), module.reachable(helpers.iter().copied()));
    for id in module.reachable(kernels.iter().copied()) {
        if waits.includes(id) && module[id].role.is_none() && !helpers.contains(&id) {
            super::edit(module, id, |module, _, body| {
                Marker { module, waits: &waits, join }.block(body, Skips::default())
            });
        }
    }
    join
}

/// For a body in which threads go their own ways.
pub fn unmark(block: &mut Block, join: FunctionId) {
    block.retain(|stmt| called(stmt) != Some(join));
    block.iter_mut().for_each(|stmt| stmt.for_each_block_mut(|inner| unmark(inner, join)));
}

/// Which jumps would pass over a wait from here, or leave a statement that holds one.
#[derive(Clone, Copy, Default)]
struct Skips {
    returning: bool,
    breaking: bool,
    continuing: bool,
}

struct Marker<'a> {
    module: &'a Module,
    waits: &'a Waits,
    join: FunctionId,
}

impl Marker<'_> {
    fn block(&self, block: &mut Block, outer: Skips) {
        let last_wait = block.iter().rposition(|stmt| self.waits.in_stmt(stmt));
        let (mut marked, mut is_pending) = (Block::new(), false);
        for (index, mut stmt) in std::mem::take(block).into_iter().enumerate() {
            let skips =
                Skips { returning: outer.returning || last_wait.is_some_and(|last| index < last), ..outer };
            self.inside(&mut stmt, skips);
            let leaves = match stmt {
                Stmt::Return(_) => skips.returning,
                Stmt::Break => skips.breaking,
                Stmt::Continue => skips.continuing,
                _ => false,
            };
            let mut code = marked.iter().enumerate().filter(|(_, stmt)| !stmt.is_remark());
            let previous = code.next_back().map(|(index, stmt)| (index, self.is_barrier(stmt)));
            match previous {
                Some((mark, _)) if is_pending && self.is_barrier(&stmt) => drop(marked.remove(mark)),
                Some((_, true)) => {}
                _ if leaves => marked.push(self.mark()),
                _ => {}
            }
            let joins = self.may_wait(&stmt);
            is_pending = joins || is_pending && stmt.is_remark();
            marked.push(stmt);
            marked.extend(joins.then(|| self.mark()));
        }
        *block = marked;
    }

    fn inside(&self, stmt: &mut Stmt, skips: Skips) {
        let waits = self.waits.in_stmt(stmt);
        match stmt {
            Stmt::Loop(looping) => {
                let returning = skips.returning || waits;
                self.block(&mut looping.body, Skips { returning, breaking: waits, continuing: waits })
            }
            Stmt::Switch(_, body) => {
                self.block(body, Skips { returning: skips.returning || waits, breaking: waits, ..skips })
            }
            Stmt::Target { portable, .. } => self.block(portable, skips),
            Stmt::If(_, then, otherwise) => {
                for side in [then, otherwise] {
                    self.block(side, Skips { returning: skips.returning || waits, ..skips });
                    // Its end may be merged with the other side's, or with what follows.
                    let is_open = side.iter().rfind(|stmt| !stmt.is_remark()).is_some_and(|last| {
                        !self.is_barrier(last)
                            && !matches!(last, Stmt::Return(_) | Stmt::Break | Stmt::Continue)
                    });
                    if is_open && side.iter().any(|stmt| self.waits.in_stmt(stmt)) {
                        side.push(self.mark());
                    }
                }
            }
            _ => stmt.for_each_block_mut(|block| self.block(block, skips)),
        }
    }

    /// Whether it waits on some paths through it, or a varying number of times.
    fn may_wait(&self, stmt: &Stmt) -> bool {
        let is_choice = |expr: &Expr| {
            matches!(
                expr.kind,
                ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
            ) && self.waits.in_expr(expr)
        };
        match stmt {
            Stmt::If(..) | Stmt::Loop(_) | Stmt::Switch(..) => self.waits.in_stmt(stmt),
            Stmt::Expr(expr) | Stmt::Declare(_, Some(expr)) => expr.any(is_choice),
            _ => false,
        }
    }

    fn is_barrier(&self, stmt: &Stmt) -> bool {
        called(stmt).is_some_and(|id| id == self.join || self.module[id].role == Some(Role::Barrier))
    }

    fn mark(&self) -> Stmt {
        Stmt::Expr(Expr::new(ExprKind::Call(self.join, Vec::new()), Type::void(), At::END))
    }
}

fn called(stmt: &Stmt) -> Option<FunctionId> {
    if let Stmt::Expr(Expr { kind: ExprKind::Call(id, _), .. }) = stmt { Some(*id) } else { None }
}

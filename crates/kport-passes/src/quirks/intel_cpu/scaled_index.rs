//! Hides a scaled thread index from Intel's CPU compiler where its sign is extended.
//!
//! Its vectoriser takes the index for one that never wraps, so that `(int)(short)(threadIdx.x << 8)` loses its sign.
//! It cannot see through `convert_short` and the like.

use std::collections::HashMap;

use kport_ir::*;

const SIGNED: [Scalar; 3] = [Scalar::Short, Scalar::Int, Scalar::Long];
/// Each round takes a value one step back, to an earlier statement or a caller. Without a limit the time is quadratic.
const MAX_ROUNDS: usize = 16;

/// What a value is computed from, without passing through memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Source {
    #[default]
    Other,
    Index,
    /// Shifted left, or multiplied by what may be a power of two.
    ScaledIndex,
}

/// Of each function's variables, and under `None` of its result.
type Sources = HashMap<(FunctionId, Option<LocalId>), Source>;

pub fn run(module: &mut Module, kernels: &[FunctionId]) {
    let functions = module.reachable(kernels.iter().copied());
    let mut sources = Sources::new();
    for _ in 0..MAX_ROUNDS {
        if functions.iter().rev().filter(|&&id| trace(module, id, &mut sources)).count() == 0 {
            break;
        }
    }
    let hiders = SIGNED.map(|scalar| {
        crate::spelled(module, &format!("convert_{}($0)", scalar.opencl_name()), scalar.into())
    });
    for id in functions {
        crate::edit(module, id, |module, _, body| {
            let tracer = Tracer { module, id, sources: &sources };
            walk_exprs_mut(body, &mut |expr| {
                if let Some(operand) = extended_operand(expr)
                    && let Some(width) = signed_width(&operand.ty)
                    && tracer.source(operand) == Source::ScaledIndex
                {
                    let ty = operand.ty.unqualified();
                    *operand = operand.take().wrap(ty, |hidden| ExprKind::Call(hiders[width], vec![*hidden]));
                }
            });
        });
    }
}

fn signed_width(ty: &Type) -> Option<usize> {
    let scalar = ty.scalar().filter(|scalar| !scalar.is_float() && !scalar.is_unsigned())?;
    SIGNED.iter().position(|signed| signed.size() == scalar.size())
}

fn extended_operand(expr: &mut Expr) -> Option<&mut Expr> {
    let size = expr.ty.scalar().filter(|scalar| !scalar.is_float())?.size();
    match &mut expr.kind {
        ExprKind::Cast { operand, .. } if operand.ty.scalar()?.size() < size => Some(operand),
        ExprKind::Binary(BinaryOp::ShiftRight, operand, _) if size == 8 => Some(operand),
        _ => None,
    }
}

/// Whether it learnt anything.
fn trace(module: &Module, id: FunctionId, sources: &mut Sources) -> bool {
    let mut has_grown = false;
    let mut note = |key, value: &Expr| {
        let found = Tracer { module, id, sources }.source(value);
        if found > sources.get(&key).copied().unwrap_or_default() {
            sources.insert(key, found);
            has_grown = true;
        }
    };
    walk_stmts(module[id].statements(), &mut |stmt| {
        stmt.for_each_expr(|expr| {
            expr.walk(&mut |part| match &part.kind {
                ExprKind::Call(callee, arguments) if module[*callee].body.is_some() => {
                    for (index, argument) in (0..).zip(arguments) {
                        note((*callee, Some(LocalId(index))), argument);
                    }
                }
                ExprKind::Assign(_, target, _) => {
                    if let ExprKind::Local(local) = target.root().kind {
                        note((id, Some(local)), part);
                    }
                }
                _ => {}
            });
            match stmt {
                Stmt::Declare(local, _) => note((id, Some(*local)), expr),
                Stmt::Return(_) => note((id, None), expr),
                _ => {}
            }
        })
    });
    has_grown
}

struct Tracer<'a> {
    module: &'a Module,
    id: FunctionId,
    sources: &'a Sources,
}

impl Tracer<'_> {
    fn source(&self, expr: &Expr) -> Source {
        let known = |key| self.sources.get(&key).copied().unwrap_or_default();
        match &expr.kind {
            _ if expr.ty.is_float() || expr.ty.is_bool() || expr.ty.pointee().is_some() => Source::Other,
            ExprKind::Local(_) | ExprKind::Index(..) | ExprKind::Deref(_) => match expr.root().kind {
                ExprKind::Local(local) => known((self.id, Some(local))),
                _ => Source::Other,
            },
            ExprKind::Call(callee, _) if self.module[*callee].is_thread_index() => Source::Index,
            ExprKind::Call(callee, _) => known((*callee, None)),
            ExprKind::Binary(op, left, right) | ExprKind::Assign(Some(op), left, right) => {
                let (first, second) = (self.source(left), self.source(right));
                let scales = |source, factor| source > Source::Other && may_be_power_of_two(factor);
                match op {
                    BinaryOp::ShiftLeft if first > Source::Other => Source::ScaledIndex,
                    BinaryOp::Multiply if scales(first, right) || scales(second, left) => Source::ScaledIndex,
                    // As in `16 * y + x`, whose consecutive values the vectoriser must see.
                    BinaryOp::Add if first.min(second) == Source::Index => Source::Index,
                    _ => first.max(second),
                }
            }
            _ => {
                let mut most = Source::Other;
                expr.for_each_operand(|operand| most = most.max(self.source(operand)));
                most
            }
        }
    }
}

fn may_be_power_of_two(factor: &Expr) -> bool {
    match factor.without_implicit_casts().kind {
        ExprKind::Integer(value, _) => value.count_ones() == 1,
        _ => factor.is_c_constant(),
    }
}

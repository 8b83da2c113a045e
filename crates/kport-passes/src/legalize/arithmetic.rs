//! Operators that look the same in OpenCL and give other results.
//!
//! - A float's conversion to an integer saturates in CUDA and is undefined in OpenCL.
//! - A shift by the width or more gives 0 in CUDA; OpenCL masks the count.
//! - Dividing floats rounds correctly in CUDA; NVIDIA's OpenCL approximates.

use std::collections::HashMap;

use kport_ir::*;

use crate::analysis::effects::changed_in;
use crate::{Helper, Helpers, edit, spelled};

const SATURATED: [Scalar; 4] = [Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong];

pub fn run(module: &mut Module, kernels: &[FunctionId], helpers: &Helpers) {
    let conversions =
        SATURATED.map(|to| spelled(module, &format!("convert_{}_sat($0)", to.opencl_name()), to.into()));
    for id in module.reachable(kernels.iter().copied()) {
        if !module[id].identity.builtin {
            edit(module, id, |module, function, body| {
                let bounds = Bounds::of(module, body);
                let mut pass = Pass { module, function, helpers, conversions, bounds };
                walk_exprs_mut(body, &mut |expr| pass.rewrite(expr));
            });
        }
    }
}

struct Pass<'a> {
    module: &'a Module,
    function: &'a mut Function,
    helpers: &'a Helpers,
    conversions: [FunctionId; 4],
    bounds: Bounds<'a>,
}

impl Pass<'_> {
    fn rewrite(&mut self, expr: &mut Expr) {
        let (ty, at) = (expr.ty.clone(), expr.at);
        match &mut expr.kind {
            ExprKind::Cast { operand, .. }
                if operand.ty.is_float() && ty.is_integer() && !self.is_small_constant(operand) =>
            {
                let Some(to) = ty.scalar() else { return };
                // Narrow types are converted through 32 bits, and then cut.
                let index = 2 * usize::from(to.size() == 8) + usize::from(to.is_unsigned());
                let converted = Expr::new(
                    ExprKind::Call(self.conversions[index], vec![operand.take()]),
                    SATURATED[index],
                    at,
                );
                *expr = if to.size() < 4 { converted.cast(ty) } else { Expr { ty, ..converted } };
            }
            ExprKind::Binary(op, left, right) => {
                if let Some(helper) = self
                    .helper(*op, &ty, right)
                    .filter(|_| op.is_shift() || !(left.is_c_constant() && right.is_c_constant()))
                {
                    *expr = self.call(helper, left.take(), right.take(), ty);
                }
            }
            ExprKind::Assign(Some(op), target, value) => {
                let Some((left, right)) = ty.scalar().zip(value.ty.scalar()) else { return };
                let operated = Type::from(if op.is_shift() { left.promoted() } else { left.common(right) });
                let Some(helper) = self.helper(*op, &operated, value) else { return };
                let (mut target, mut setup) = (target.take(), None);
                if !target.is_pure(self.module) {
                    let pointer = self.function.add_variable("target", ty.clone().pointer());
                    let pointer = self.function.local(pointer, at);
                    setup =
                        Some(pointer.clone().assign(target.wrap(pointer.ty.clone(), ExprKind::AddressOf)));
                    target = pointer.dereferenced();
                }
                let result = self.call(helper, target.clone(), value.take(), operated).implicit_cast(ty);
                *expr =
                    setup.into_iter().fold(target.assign(result), |assignment, setup| setup.then(assignment));
            }
            _ => {}
        }
    }

    fn is_small_constant(&self, float: &Expr) -> bool {
        float.is_c_constant()
            && matches!(Evaluator::new(self.module).evaluate(float), Some(Datum::Float(value)) if (0.0..2e9).contains(&value))
    }

    fn helper(&self, op: BinaryOp, ty: &Type, right: &Expr) -> Option<Helper> {
        let scalar = ty.scalar()?;
        if op == BinaryOp::Divide && scalar == Scalar::Float {
            let is_power_of_two = |value: f64| value.is_normal() && value.to_bits() << 12 == 0;
            let is_exact = match right.without_implicit_casts().kind {
                ExprKind::Float(value, _) => is_power_of_two(value),
                ExprKind::Integer(value, _) => is_power_of_two(value as f64),
                _ => false,
            };
            return (!is_exact).then_some(Helper::Divide);
        }
        if !op.is_shift() || self.bounds.largest(right).is_some_and(|count| count < scalar.bits().into()) {
            return None;
        }
        Some(match (op, scalar.is_unsigned(), scalar.size()) {
            (BinaryOp::ShiftLeft, _, 4) => Helper::ShiftLeft,
            (BinaryOp::ShiftLeft, ..) => Helper::ShiftLeft64,
            (_, true, 4) => Helper::ShiftRight,
            (_, true, _) => Helper::ShiftRight64,
            (_, false, 4) => Helper::SignedShiftRight,
            (_, false, _) => Helper::SignedShiftRight64,
        })
    }

    fn call(&self, helper: Helper, left: Expr, right: Expr, ty: Type) -> Expr {
        let (id, at) = (self.helpers[helper], left.at);
        let call = Expr::new(ExprKind::Call(id, vec![left, right]), self.module[id].result.clone(), at);
        if call.ty.scalar().map(Scalar::opencl_name) == ty.scalar().map(Scalar::opencl_name) {
            call
        } else {
            call.cast(ty)
        }
    }
}

/// The largest values of variables, where they are evident. Most shift counts are, and need no helper.
struct Bounds<'a> {
    module: &'a Module,
    variables: HashMap<LocalId, i128>,
}

impl<'a> Bounds<'a> {
    fn of(module: &'a Module, body: &[Stmt]) -> Self {
        let (mut bounds, changed) = (Bounds { module, variables: HashMap::new() }, changed_in(body));
        walk_stmts(body, &mut |stmt| {
            let bound = match stmt {
                Stmt::Declare(id, Some(value)) if value.ty.is_integer() && !changed.contains(id) => {
                    bounds.largest(value).map(|bound| (*id, bound))
                }
                Stmt::Loop(looping) => bounds.counter(looping),
                _ => None,
            };
            bounds.variables.extend(bound);
        });
        bounds
    }

    /// The counter of `for (int i = a; i < b; ++i)` or `for (int i = a; i > 0; i /= 2)`.
    fn counter(&self, looping: &Loop) -> Option<(LocalId, i128)> {
        let ([Stmt::Declare(id, Some(start))], Some(ExprKind::Binary(test, tested, limit))) =
            (looping.init.as_slice(), looping.condition.as_ref().map(|condition| &condition.kind))
        else {
            return None;
        };
        let is_counter = |expr: &Expr| matches!(expr.without_implicit_casts().kind, ExprKind::Local(local) if local == *id);
        let step = match &looping.step.as_ref()?.kind {
            ExprKind::Step { target, op, .. } if is_counter(target) => *op,
            ExprKind::Assign(Some(op), target, amount)
                if is_counter(target) && self.largest(amount).is_some() =>
            {
                *op
            }
            _ => return None,
        };
        let (start, limit) = (self.largest(start)?, self.largest(limit)?);
        let bound = match (test, step) {
            (BinaryOp::Less, BinaryOp::Add | BinaryOp::Multiply | BinaryOp::ShiftLeft) => limit - 1,
            (BinaryOp::LessEqual, BinaryOp::Add | BinaryOp::Multiply | BinaryOp::ShiftLeft) => limit,
            (
                BinaryOp::Greater | BinaryOp::GreaterEqual,
                BinaryOp::Subtract | BinaryOp::Divide | BinaryOp::ShiftRight,
            ) => start,
            _ => return None,
        };
        (is_counter(tested) && !changed_in(&looping.body).contains(id)).then_some((*id, bound))
    }

    fn constant(&self, expr: &Expr) -> Option<i128> {
        Evaluator::new(self.module)
            .evaluate(expr.is_c_constant().then_some(expr)?)?
            .as_integer()
            .filter(|value| (0..1 << 31).contains(value))
    }

    /// The largest value of an integer that is never negative.
    fn largest(&self, expr: &Expr) -> Option<i128> {
        let bound = match &expr.kind {
            _ if expr.ty.is_bool() => Some(1),
            ExprKind::Local(id) => self.variables.get(id).copied(),
            ExprKind::Cast { operand, .. } => {
                self.largest(operand).filter(|&bound| operand.ty.is_integer() && bound < 128)
            }
            ExprKind::Binary(op, left, right) => match (op, self.largest(left), self.largest(right)) {
                (BinaryOp::BitAnd, Some(left), Some(right)) => Some(left.min(right)),
                (BinaryOp::BitAnd, left, right) => left.or(right),
                (BinaryOp::Remainder, _, right) => right.map(|divisor| divisor - 1),
                (BinaryOp::Add | BinaryOp::Multiply, Some(left), Some(right)) => op.on_integers(left, right),
                (BinaryOp::Subtract, _, Some(right)) => self.constant(left).filter(|&left| left >= right),
                (BinaryOp::Divide | BinaryOp::ShiftRight, Some(left), _) => {
                    op.on_integers(left, self.constant(right)?)
                }
                _ => None,
            },
            _ => None,
        };
        self.constant(expr).or(bound.filter(|&bound| bound < 1 << 31))
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use crate::testing::after;

    #[test]
    fn operators_that_differ_become_calls() {
        let source =
            "__global__ void k(int *o, float f, int n) { o[0] = f / 3; o[1] = 1 << n; o[2] = n << 2; }";
        expect![[r#"
            kernel k(o.0: *int, f.1: float, n.2: int) -> void
                o.0[0] = convert_int_sat($0)(div(f.1, float~(3)))
                o.0[1] = int(shl(1, n.2))
                o.0[2] = n.2 << 2
        "#]]
        .assert_eq(&after(source, |file| super::run(&mut file.module, &file.kernels, &file.helpers)));
    }
}

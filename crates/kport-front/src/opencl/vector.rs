//! Vector literals and operators.

use std::borrow::Borrow;

use kport_ir::{BinaryOp, UnaryOp};

use super::*;

impl Front<'_> {
    fn lane_value(&mut self, scalar: Expr, shape: Shape) -> Result<Expr> {
        self.convert(Value::prvalue(scalar).into(), &shape.lane.into())
    }

    pub(super) fn splat(&mut self, scalar: Expr, shape: Shape) -> Result<Expr> {
        let at = scalar.at;
        // `true` has all bits set in a vector. A comparison is no `bool` in OpenCL, but an `int`.
        let is_bool = scalar.ty.is_bool() && !self.is_truth(&scalar);
        let scalar = match is_bool {
            true => scalar
                .implicit_cast(Scalar::Int)
                .wrap(Scalar::Int, |truth| ExprKind::Unary(UnaryOp::Negate, truth)),
            false => scalar,
        };
        let lane = self.lane_value(scalar, shape)?;
        let is_short = matches!(
            lane.without_implicit_casts().kind,
            ExprKind::Integer(..) | ExprKind::Float(..) | ExprKind::Local(_)
        );
        Ok(match is_short && shape.width <= 4 || lane.is_c_constant() && shape.lane == Scalar::Half {
            true => Expr::new(ExprKind::Aggregate(vec![lane; shape.width]), self.type_of(shape), at),
            false => self.lanewise_call(
                &format!("make_{}", shape.opencl_name()),
                Lanewise::Join,
                shape,
                vec![lane],
                at,
            ),
        })
    }

    /// In braces the lanes that are left out are zero; in parentheses one scalar fills them all.
    pub(super) fn vector_literal(
        &mut self,
        shape: Shape,
        written: &[impl Borrow<ast::Expr>],
        in_braces: bool,
        at: At,
    ) -> Result<Expr> {
        let (mut parts, mut count) = (Vec::new(), 0);
        for part in written {
            let part = self.value(part.borrow())?.expr;
            match self.shape(&part.ty) {
                Some(Shape { width: 1, .. }) if written.len() == 1 && !in_braces => {
                    return self.lane_value(part, shape).and_then(|lane| self.splat(lane, shape));
                }
                Some(own) if own == shape && written.len() == 1 => return Ok(part),
                Some(Shape { width: 1, .. }) => parts.push(self.lane_value(part, shape)?),
                Some(own) if own.lane == shape.lane => parts.push(part),
                _ => {
                    let message = format!(
                        "a `{}` cannot be part of a `{}`",
                        self.describe(&part.ty),
                        shape.opencl_name()
                    );
                    return refuse(part.at, message, "convert it with convert_…");
                }
            }
            count += self.shape(&parts[parts.len() - 1].ty).map_or(1, |own| own.width);
        }
        if count == parts.len() && (count == shape.width || in_braces && count < shape.width) {
            return Ok(Expr::new(ExprKind::Aggregate(parts), self.type_of(shape), at));
        }
        if count != shape.width {
            let message =
                format!("a `{}` has {} lanes, and this gives {count}", shape.opencl_name(), shape.width);
            return refuse(at, message, "give every lane, or one scalar for all");
        }
        Ok(self.lanewise_call(&format!("make_{}", shape.opencl_name()), Lanewise::Join, shape, parts, at))
    }

    pub(super) fn vector_unary(&mut self, op: UnaryOp, operand: Expr, shape: Shape, at: At) -> Result<Expr> {
        if op == UnaryOp::Complement && shape.lane.is_float() {
            return fail(at, format!("`~` does not apply to `{}`", shape.opencl_name()));
        }
        let result = self.type_of(if op == UnaryOp::Not { shape.truth() } else { shape });
        Ok(Expr::new(ExprKind::Unary(op, Box::new(operand)), result, at))
    }

    /// One operand may be a scalar, which is converted to the type of a lane.
    pub(super) fn vector_binary(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        shape: Shape,
        at: At,
    ) -> Result<Expr> {
        let takes_floats = op.gives_bool()
            || matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
        let fits = |own: Option<Shape>| match own {
            Some(Shape { width: 1, lane }) => shape.lane.is_float() || !lane.is_float(),
            Some(own) => own == shape || op.is_shift() && own.width == shape.width && !own.lane.is_float(),
            None => false,
        };
        if shape.lane.is_float() && !takes_floats
            || !fits(self.shape(&left.ty))
            || !fits(self.shape(&right.ty))
        {
            let (left, right) = (self.describe(&left.ty), self.describe(&right.ty));
            let message = format!("`{}` does not apply to `{left}` and `{right}`", op.spelling());
            return refuse(at, message, "give both the same type with convert_…");
        }
        let mut operand =
            |side: Expr| if side.ty.scalar().is_some() { self.lane_value(side, shape) } else { Ok(side) };
        let (left, right) = (operand(left)?, operand(right)?);
        let result = self.type_of(if op.gives_bool() { shape.truth() } else { shape });
        Ok(Expr::new(ExprKind::Binary(op, Box::new(left), Box::new(right)), result, at))
    }

    /// `mask ? then : otherwise` is `select`, and so evaluates both arms.
    pub(super) fn vector_choice(
        &mut self,
        mask: Expr,
        then: Expr,
        otherwise: Expr,
        shape: Shape,
        at: At,
    ) -> Result<Expr> {
        let arms = self.shape(&then.ty).zip(self.shape(&otherwise.ty));
        let lane = match arms {
            Some((own, _)) if own.width > 1 => own.lane,
            Some((_, own)) if own.width > 1 => own.lane,
            Some((first, second)) if first == second => first.lane,
            Some((first, second)) => first.lane.max(second.lane),
            None => return fail(at, "a vector can only choose between numbers or vectors"),
        };
        let ty = self.type_of(shape.with_lane(lane));
        let mut arm = |value: Expr| self.convert(Value::prvalue(value).into(), &ty);
        let arguments = [arm(otherwise)?, arm(then)?, mask];
        Ok(self.table_call("select", &arguments, at)?.expect("the function is built in"))
    }
}

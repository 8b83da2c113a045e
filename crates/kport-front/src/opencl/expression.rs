//! The expressions that mean something else in OpenCL C than in C++.

use kport_ir::{BinaryOp, Constant};

use super::super::value::Category;
use super::swizzle::misaligned;
use super::*;
use ast::ExprKind as Written;

impl Front<'_> {
    /// `None` where C++'s meaning holds.
    pub(crate) fn opencl_value(&mut self, expr: &ast::Expr) -> Result<Option<Value>> {
        let at = expr.at;
        let computed = match &expr.kind {
            Written::Number(spelling) if spelling.ends_with(['h', 'H']) => half_literal(spelling, at)?,
            Written::Character(spelling) => match literal::character(*spelling, self.plain_char, at)? {
                // The host's `char` may be unsigned.
                Expr { kind: ExprKind::Integer(negative @ ..0, _), .. } => {
                    Expr::integer(negative, Scalar::Int, at)
                }
                ascii => ascii.implicit_cast(Scalar::Int),
            },
            Written::Macro(id, inner) if self.unit.macros[id.0 as usize].builtin => {
                self.predefined_constant(*id, inner)?
            }
            Written::Unary(op, operand) => {
                let operand = self.value(operand)?;
                match self.vector(operand.ty()) {
                    Some(shape) => self.vector_unary(*op, operand.expr, shape, at)?,
                    None => {
                        self.decay(operand)
                            .and_then(|operand| self.unary(*op, Value::prvalue(operand), at))?
                            .expr
                    }
                }
            }
            Written::Binary(op, left, right) => {
                let (left, right) = self.binary_operands(*op, left, right)?;
                self.c_binary(*op, left, right, at)?
            }
            Written::Comma(first, last) => {
                let first = self.value(first)?.expr;
                first.then(self.conditionally(|front| front.value(last).and_then(|last| front.decay(last)))?)
            }
            Written::Statements(statements) => self.statement_expression(statements, at)?,
            Written::Assign(op, target, source) => {
                let (target, source) = (self.selection(target)?, self.value(source)?);
                self.c_assignment(*op, target, source, at)?
            }
            Written::Step { operand, op, postfix } => {
                self.selection(operand).and_then(|target| self.c_step(target, *op, *postfix, at))?.expr
            }
            Written::Conditional(condition, then, otherwise) => {
                self.c_conditional(condition, then, otherwise, at)?
            }
            Written::Call(callee, arguments) => self.c_call(callee, arguments, at)?,
            Written::Member { .. } => {
                return self.selection(expr).map(|selection| Some(self.selected(selection)));
            }
            Written::Index(base, index) => return self.c_subscript(base, index, at).map(Some),
            Written::Cast(_, ty, operand) => {
                let ty = self.resolve_type(ty, at)?.without_reference().clone();
                match (self.vector(&ty), &operand.kind) {
                    // The parser cannot tell that a `typeof` is a vector, and so that these are lanes.
                    (Some(shape), Written::Parenthesized(lanes))
                        if matches!(lanes.kind, Written::Comma(..)) =>
                    {
                        self.vector_literal(shape, &comma_operands(lanes), false, at)?
                    }
                    _ => self.value(operand).and_then(|operand| self.c_cast(operand, &ty, at))?,
                }
            }
            Written::Construct(ty, initializer) => return self.c_literal(ty, initializer, at).map(Some),
            Written::AddressOf(object) if matches!(object.kind, Written::Construct(..)) => {
                self.value(object).and_then(|literal| self.address_of_value(literal))?
            }
            Written::SizeOf(operand) if self.is_truth_value(operand)? => {
                Expr::new(ExprKind::SizeOf(Scalar::Int.into()), Scalar::ULong, at)
            }
            Written::Trait(name, operands) if *name != "__builtin_offsetof" => self.vec_step(operands, at)?,
            _ => return Ok(None),
        };
        Ok(Some(Value::prvalue(computed)))
    }

    /// `M_PI` and the like keep their names, with kport's prefix, since the host's headers may define them otherwise.
    fn predefined_constant(&mut self, id: MacroId, inner: &ast::Expr) -> Result<Expr> {
        let (value, name) = (self.value(inner)?.expr, self.unit.macros[id.0 as usize].name);
        if name == "NULL" || value.ty.scalar() == Some(Scalar::Half) {
            return Ok(value);
        }
        let ty = value.ty.clone();
        let constant = *self.macro_constants.entry(id).or_insert_with(|| {
            let identity = Identity { name, builtin: true, ..Identity::default() };
            self.module.add_constant(Constant { identity, value, is_macro: false, pinned: false })
        });
        Ok(Expr::new(ExprKind::Constant(constant), ty, inner.at))
    }

    pub(super) fn c_binary(&mut self, op: BinaryOp, left: Value, right: Value, at: At) -> Result<Expr> {
        let (mut left, mut right) = (self.decay(left)?, self.decay(right)?);
        let result = if let Some(shape) = self.vector(&left.ty).or(self.vector(&right.ty)) {
            self.vector_binary(op, left, right, shape, at)?
        } else {
            let untyped =
                [&left, &right].into_iter().find(|side| side.ty.pointee().is_some_and(Type::is_void));
            let untyped = untyped
                .filter(|_| matches!(op, BinaryOp::Add | BinaryOp::Subtract))
                .map(|side| side.ty.clone());
            if untyped.is_some() {
                // Compilers count a `void` as one byte.
                [left, right] = [left, right].map(|side| match side.ty.pointee().map(Type::qualifiers) {
                    Some(qualifiers) => side.cast(Type::from(Scalar::Char).qualified(qualifiers).pointer()),
                    None => side,
                });
            } else if op.is_comparison() && left.ty.pointee().is_some() {
                right = self.convert(Value::prvalue(right).into(), &left.ty)?;
            }
            let right = if op.is_shift() {
                self.masked_count(&left.ty, Value::prvalue(right))
            } else {
                Value::prvalue(right)
            };
            let result = self.binary(op, Value::prvalue(left), right, at)?.expr;
            untyped.filter(|_| result.ty.pointee().is_some()).into_iter().fold(result, Expr::cast)
        };
        Ok(self.unfused(result))
    }

    /// Under `FP_CONTRACT OFF` a product is spelled so that nvcc does not fuse it.
    fn unfused(&mut self, product: Expr) -> Expr {
        let shape =
            self.shape(&product.ty).filter(|shape| self.opencl.forbids_fusing && shape.lane >= Scalar::Float);
        let is_constant = shape.is_some() && product.is_c_constant();
        match (product.kind, shape) {
            (ExprKind::Binary(BinaryOp::Multiply, left, right), Some(shape)) if !is_constant => {
                let spelling =
                    if shape.lane == Scalar::Float { "__fmul_rn($0, $1)" } else { "__dmul_rn($0, $1)" };
                self.mapped_call("unfused_product", spelling.into(), shape, vec![*left, *right], product.at)
            }
            (kind, _) => Expr { kind, ..product },
        }
    }

    /// OpenCL uses only the low bits of a shift's count.
    pub(super) fn masked_count(&mut self, shifted: &Type, count: Value) -> Value {
        let Some((shifted, own)) = shifted.scalar().zip(count.ty().scalar().filter(|own| !own.is_float()))
        else {
            return count;
        };
        let (mask, at) = (i128::from(shifted.promoted().bits() - 1), count.expr.at);
        let is_symbolic = count.expr.any(|part| matches!(part.kind, ExprKind::Constant(_)));
        let known =
            self.try_evaluate(&count.expr).and_then(|datum| datum.as_integer()).filter(|_| !is_symbolic);
        let is_masked = matches!(&count.expr.kind, ExprKind::Binary(BinaryOp::BitAnd, _, bits)
            if matches!(bits.without_implicit_casts().kind, ExprKind::Integer(bits, _) if bits & mask == bits));
        if is_masked || known.is_some_and(|known| known & mask == known) {
            return count;
        }
        let mask = Expr::integer(mask, Scalar::Int, at).implicit_cast(own.promoted());
        Value::prvalue(count.expr.implicit_cast(own.promoted()).binary(BinaryOp::BitAnd, mask))
    }

    fn c_conditional(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Expr,
        otherwise: &ast::Expr,
        at: At,
    ) -> Result<Expr> {
        let operand = |front: &mut Self, written| front.value(written).and_then(|value| front.decay(value));
        let condition = operand(self, condition)?;
        let (then, otherwise) = self.conditionally(|front| (operand(front, then), operand(front, otherwise)));
        let (then, otherwise) = (then?, otherwise?);
        if let Some(shape) = self.vector(&condition.ty) {
            return self.vector_choice(condition, then, otherwise, shape, at);
        }
        let condition = self.condition(Value::prvalue(condition))?;
        let (first, second) = (then.ty.unqualified(), otherwise.ty.unqualified());
        let ty = match (first.scalar(), second.scalar(), first.pointee(), second.pointee()) {
            _ if first.is_void() || second.is_void() => {
                return Ok(condition.choose(then.cast(Type::void()), otherwise.cast(Type::void())));
            }
            (Some(first), Some(second), ..) => first.common(second).into(),
            (.., Some(own), Some(other)) => {
                // A null pointer takes the type of the other arm.
                let takes_other = matches!(then.kind, ExprKind::Null)
                    || other.is_void() && !matches!(otherwise.kind, ExprKind::Null);
                if takes_other {
                    other.qualified(own.qualifiers())
                } else {
                    own.qualified(other.qualifiers())
                }
                .pointer()
            }
            (Some(_), ..) => second,
            _ => first,
        };
        let mut arm = |value: Expr| self.convert(Value::prvalue(value).into(), &ty);
        let (then, otherwise) = (arm(then)?, arm(otherwise)?);
        Ok(Expr { ty, ..condition.choose(then, otherwise) })
    }

    /// Compilers let a vector be indexed like an array.
    fn c_subscript(&mut self, base: &ast::Expr, index: &ast::Expr, at: At) -> Result<Value> {
        let (mut base, index) = (self.value(base)?, self.value(index)?);
        if let Some(shape) = self.vector(base.ty()) {
            let lane = Type::from(shape.lane).qualified(base.ty().qualifiers());
            let is_copy = base.category == Category::Prvalue;
            if self.is_misaligned(&base.expr) {
                return misaligned(at);
            }
            base = Value::prvalue(
                self.address_of_value(base)?.cast(lane.with_const(is_copy || lane.is_const()).pointer()),
            );
        }
        self.subscript(base, index.into(), at)
    }

    /// A comparison is an `int` in C, though the IR calls it a `bool`.
    pub(crate) fn is_truth(&self, expr: &Expr) -> bool {
        expr.ty.is_bool()
            && match &expr.kind {
                ExprKind::Comma(_, last) => self.is_truth(last),
                ExprKind::Constant(id) => self.module[*id].is_macro && self.is_truth(&self.module[*id].value),
                kind => matches!(kind, ExprKind::Binary(..) | ExprKind::Unary(..)),
            }
    }

    /// The value with the type that C gives it.
    pub(super) fn c_typed(&self, value: Expr) -> Expr {
        if self.is_truth(&value) { value.implicit_cast(Scalar::Int) } else { value }
    }

    fn is_truth_value(&mut self, operand: &ast::TemplateArgument) -> Result<bool> {
        let ast::TemplateArgument::Value(expr) = operand else { return Ok(false) };
        let value = self.unevaluated(|front| viable(front.value(expr)))?;
        Ok(value.is_some_and(|value| self.is_truth(&value.expr)))
    }

    fn vec_step(&mut self, operands: &[ast::TemplateArgument], at: At) -> Result<Expr> {
        let [operand] = operands else { return fail(at, "`vec_step` takes one type or value") };
        let ty = self.measured_type(operand, at)?;
        let shape =
            self.shape(&ty).ok_or_else(|| Diagnostic::new(at, "`vec_step` takes a number or a vector"))?;
        Ok(Expr::integer(shape.width.next_power_of_two() as u32, Scalar::Int, at))
    }
}

fn comma_operands(list: &ast::Expr) -> Vec<&ast::Expr> {
    let Written::Comma(first, last) = &list.kind else { return vec![list] };
    [comma_operands(first), vec![last]].concat()
}

fn half_literal(spelling: &str, at: At) -> Result<Expr> {
    let as_float = symbol(format!("{}f", &spelling[..spelling.len() - 1]));
    match literal::number(as_float, at) {
        Ok(number) if number.ty.is_float() => Ok(number.cast(Scalar::Half)),
        _ => fail(at, format!("`{spelling}` is not a number")),
    }
}

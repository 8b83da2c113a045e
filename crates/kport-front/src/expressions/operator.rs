//! Operators other than assignment, built-in and overloaded.

use kport_ir::{BinaryOp, ExprKind, Kind, Scalar, UnaryOp};

use crate::expressions::convert::convert_scalar;
use crate::expressions::value::{Category, Operand, Value};
use crate::names::scope::{ScopeKind, Wanted, functions_among};
use crate::*;

impl Front<'_> {
    /// Calls the user's operator, if one fits.
    pub(crate) fn overloaded_operator(
        &mut self,
        spelling: &str,
        operands: &[Operand],
        at: At,
    ) -> Result<Option<Value>> {
        let types = || operands.iter().filter_map(Operand::value).map(Value::ty);
        let has_class = types().any(|ty| ty.record().is_some());
        if !has_class && !types().any(|ty| matches!(ty.kind, Kind::Enum(..))) {
            return Ok(None);
        }
        let (name, object, mut candidates) =
            (symbol(format!("operator{spelling}")), operands[0].value(), Vec::new());
        if let Some(record) = object.and_then(|object| object.ty().record()) {
            let mut methods = self.methods(record, &name, at)?;
            methods.retain(|method| !method.is_implicit());
            self.gather(&Overloads::of(methods), object, &operands[1..], true, &mut candidates)?;
        }
        let outside_classes = self
            .enclosing(self.scope)
            .filter(|&scope| !matches!(self.scope_data(scope).kind, ScopeKind::Class(_)));
        let visible = outside_classes
            .map(|scope| self.find_in(scope, name, Wanted::Anything, at))
            .find(|found| !found.is_empty());
        let visible = self.follow_usings(visible.unwrap_or_default(), Wanted::Anything)?;
        let mut free = Overloads { name, ..Overloads::of(functions_among(&visible)) };
        self.add_associated(&mut free, operands, at);
        free.callables
            .retain(|function| !matches!(function.declaration.definition, ast::Definition::Defaulted));
        self.gather(&free, None, operands, has_class, &mut candidates)?;
        if !has_class {
            candidates.retain(|candidate| {
                candidate
                    .parameters
                    .iter()
                    .any(|(ty, _)| matches!(ty.without_reference().kind, Kind::Enum(..)))
            });
        }
        let Some(chosen) = self.best(candidates, name, at)? else { return Ok(None) };
        let is_method = self.receiver_of(&chosen.callable).is_some();
        let arguments = operands[usize::from(is_method)..].to_vec();
        self.call(&chosen, object.filter(|_| is_method).cloned(), arguments, at).map(Some)
    }

    /// A number or a pointer, through a conversion function if need be. `other` is the other operand's type.
    pub(crate) fn arithmetic_operand(&mut self, value: Value, other: Option<&Type>) -> Result<Expr> {
        if value.ty().record().is_none() {
            let narrow = value.bits.as_ref().is_some_and(|bits| bits.width < 32);
            return self
                .decay(value)
                .map(|expr| if narrow { member::widened(expr, Scalar::Int) } else { expr });
        }
        let mut options = self.conversion_functions(&value, None)?;
        options.retain(|(candidate, result)| {
            !candidate.callable.declaration.attributes.is_explicit
                && result.without_reference().record().is_none()
        });
        if options.len() > 1 {
            let best = options.iter().map(|(candidate, _)| candidate.costs[0].binding).min();
            options.retain(|(candidate, _)| Some(candidate.costs[0].binding) == best);
        }
        if options.len() > 1 {
            options.retain(|(_, result)| other.is_some_and(|other| other.unqualified() == *result));
        }
        let at = value.expr.at;
        let [(chosen, _)] = options.as_slice() else {
            return Err(Diagnostic::new(
                at,
                format!("no operator takes this `{}`", self.describe(value.ty())),
            )
            .help("convert it with a cast, or define the operator"));
        };
        self.call(chosen, Some(value), Vec::new(), at).and_then(|converted| self.decay(converted))
    }

    /// The value as a `bool`.
    pub(crate) fn truth(&mut self, value: Value) -> Result<Expr> {
        if value.ty().kind == Kind::Null {
            return Ok(Expr::integer(0, Scalar::Bool, value.expr.at));
        }
        self.convert_value(value, &Scalar::Bool.into(), true)
    }

    /// The value as a condition, where C takes integers and pointers as they are.
    pub(crate) fn condition(&mut self, value: Value) -> Result<Expr> {
        if value.ty().is_integer() || value.ty().pointee().is_some() {
            Ok(value.expr)
        } else {
            self.truth(value)
        }
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, operand: Value, at: At) -> Result<Value> {
        if !matches!(operand.ty().kind, Kind::Scalar(_))
            && let Some(result) = self.overloaded_operator(op.spelling(), &[operand.clone().into()], at)?
        {
            return Ok(result);
        }
        if op == UnaryOp::Not {
            return Ok(Value::prvalue(self.condition(operand)?.negated()));
        }
        let operand = self.arithmetic_operand(operand, None)?;
        match operand.ty.scalar().filter(|scalar| op != UnaryOp::Complement || !scalar.is_float()) {
            Some(scalar) => {
                let promoted = operand.implicit_cast(scalar.promoted());
                Ok(Value::prvalue(Expr::new(ExprKind::Unary(op, Box::new(promoted)), scalar.promoted(), at)))
            }
            None => {
                fail(at, format!("`{}` does not apply to `{}`", op.spelling(), self.describe(&operand.ty)))
            }
        }
    }

    fn is_function_object(&self, value: &Value) -> bool {
        value.ty().record().is_some_and(|record| self.classes[record.index()].stands_for.is_some())
    }

    pub(crate) fn dereference(&mut self, pointer: Value, at: At) -> Result<Value> {
        if self.is_function_object(&pointer) || self.is_function_pointer(pointer.ty()) {
            return Ok(pointer);
        }
        if pointer.ty().record().is_some()
            && let Some(result) = self.overloaded_operator("*", &[pointer.clone().into()], at)?
        {
            return Ok(result);
        }
        let pointer = self.arithmetic_operand(pointer, None)?;
        self.require_pointer(&pointer, at)?;
        Ok(Value::lvalue(pointer.dereferenced()))
    }

    /// Fails unless this points to a complete type, as arithmetic and dereferencing need.
    pub(crate) fn require_pointer(&mut self, pointer: &Expr, at: At) -> Result<()> {
        match pointer.ty.pointee() {
            Some(pointee) => self.require_complete(pointee, at),
            None => fail(at, format!("expected a pointer, found `{}`", self.describe(&pointer.ty))),
        }
    }

    pub(crate) fn take_address(&mut self, object: Value, at: At) -> Result<Value> {
        if self.is_function_object(&object) {
            return Ok(object);
        }
        if let Some(record) = object.ty().record()
            && self
                .methods(record, "operator&", at)?
                .iter()
                .any(|method| method.declaration.signature.parameters.is_empty())
        {
            return self
                .overloaded_operator("&", &[object.into()], at)?
                .ok_or_else(|| Diagnostic::new(at, "`operator&` does not fit this object"));
        }
        let object = self.selected_object(object)?;
        if object.category != Category::Lvalue || object.bits.is_some() {
            return fail(at, "this has no address");
        }
        self.address_of(object.expr).map(Value::prvalue)
    }

    pub(crate) fn subscript(&mut self, base: Value, index: Operand, at: At) -> Result<Value> {
        if base.ty().record().is_some()
            && let Some(result) = self.overloaded_operator("[]", &[base.clone().into(), index.clone()], at)?
        {
            return Ok(result);
        }
        let Operand::Value(index) = index else { return fail(at, "expected an index") };
        let (base, index) = (
            self.arithmetic_operand(base, None)?,
            self.arithmetic_operand(index, Some(&Scalar::Int.into()))?,
        );
        let (base, index) = if index.ty.pointee().is_some() { (index, base) } else { (base, index) };
        self.require_pointer(&base, at)?;
        if !index.ty.is_integer() {
            return fail(
                index.at,
                format!("an index must be an integer, not `{}`", self.describe(&index.ty)),
            );
        }
        Ok(Value::lvalue(self.free_to_move(base).index(index)))
    }

    /// Lets `(&v.x)[i]` reach the members after `x`, as under nvcc. Without a cast, clang takes it for an access to `x`.
    fn free_to_move(&mut self, pointer: Expr) -> Expr {
        let (ty, at) = (pointer.ty.clone(), pointer.at);
        let ExprKind::AddressOf(member) = &pointer.without_implicit_casts().kind else { return pointer };
        let (ExprKind::Field(object, index), qualifiers) = (&member.kind, member.ty.qualifiers()) else {
            return pointer;
        };
        let bytes = Type::from(Scalar::Char).qualified(qualifiers).pointer();
        let Some(record) = object.ty.record().filter(|_| self.module.stores_pointer(&member.ty)) else {
            return pointer.cast(bytes).cast(ty);
        };
        // A cast of the whole object gives all of its pointers one representation.
        let offset = Expr::integer(self.module[record].fields[*index].offset, Scalar::Int, at);
        self.pin_layout(&object.ty);
        let whole = object.clone().wrap(object.ty.clone().pointer(), ExprKind::AddressOf);
        whole.cast(bytes).binary(BinaryOp::Add, offset).cast(ty)
    }

    pub(crate) fn binary(&mut self, op: BinaryOp, left: Value, right: Value, at: At) -> Result<Value> {
        if [&left, &right].iter().any(|operand| matches!(operand.ty().kind, Kind::Record(_) | Kind::Enum(..)))
        {
            let operands = [left.clone().into(), right.clone().into()];
            if let Some(result) = self.overloaded_operator(op.spelling(), &operands, at)? {
                return Ok(result);
            }
            if let Some(result) = self.rewritten_equality(op, &left, &right, at)? {
                return Ok(result);
            }
        }
        if op.is_logical() {
            return Ok(Value::prvalue(
                self.condition(left)?.binary(op, self.conditionally(|front| front.condition(right))?),
            ));
        }
        let left = self.like_function_pointer(left, right.ty())?;
        let right = self.like_function_pointer(right, left.ty())?;
        let (left_type, right_type) = (left.ty().clone(), right.ty().clone());
        let nulls = (left.is_null_literal(), right.is_null_literal());
        let (left, right) = (
            self.arithmetic_operand(left, Some(&right_type))?,
            self.arithmetic_operand(right, Some(&left_type))?,
        );
        let result = match (left.ty.scalar(), right.ty.scalar()) {
            (Some(first), Some(second)) => arithmetic(op, left, right, first, second),
            _ => self.pointer_operation(op, left, right, nulls)?,
        };
        let message = || {
            format!(
                "`{}` does not apply to `{}` and `{}`",
                op.spelling(),
                self.describe(&left_type),
                self.describe(&right_type)
            )
        };
        result
            .map(|result| Value::prvalue(Expr { at, ..result }))
            .ok_or_else(|| Diagnostic::new(at, message()))
    }

    /// C++20's `==` and `!=`, through an `operator==` that is defaulted, negated or takes the operands in reverse.
    fn rewritten_equality(
        &mut self,
        op: BinaryOp,
        left: &Value,
        right: &Value,
        at: At,
    ) -> Result<Option<Value>> {
        if !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) || self.unit.cpp_standard() < 2020 {
            return Ok(None);
        }
        let mut equal = None;
        for operands in
            [[left, right], [right, left]].map(|both| both.map(|side| Operand::from(side.clone())))
        {
            if equal.is_none() {
                equal = self.overloaded_operator("==", &operands, at)?;
            }
        }
        let is_defaulted = |member: &ast::Declaration| {
            matches!(member, ast::Declaration::Function(function)
                if function.name.last().name == "operator==" && matches!(function.definition, ast::Definition::Defaulted))
        };
        let record = left.ty().record().filter(|&record| right.ty().record() == Some(record));
        let class = record.and_then(|record| self.classes[record.index()].declaration.as_ref());
        if equal.is_none() && class.is_some_and(|class| class.members.iter().flatten().any(is_defaulted)) {
            equal = Some(Value::prvalue(self.equal_parts(left.clone(), right.clone(), at)?));
        }
        match (equal, op) {
            (Some(equal), BinaryOp::NotEqual) => Ok(Some(Value::prvalue(self.truth(equal)?.negated()))),
            (equal, _) => Ok(equal),
        }
    }

    fn equal_parts(&mut self, left: Value, right: Value, at: At) -> Result<Expr> {
        let (mut steps, left) =
            self.address_of_value(left).and_then(|left| self.stabilize(left.dereferenced()))?;
        let (more, right) =
            self.address_of_value(right).and_then(|right| self.stabilize(right.dereferenced()))?;
        steps.extend(more);
        let mut all = Expr::integer(true, Scalar::Bool, at);
        for (left, right) in self.declared_parts(&left)?.into_iter().zip(self.declared_parts(&right)?) {
            let equal = self.conditionally(|front| match left.ty().is_array() {
                true => front.equal_parts(left, right, at),
                false => front.binary(BinaryOp::Equal, left, right, at).and_then(|equal| front.truth(equal)),
            })?;
            all = all.binary(BinaryOp::And, equal);
        }
        Ok(sequence(steps, all))
    }

    pub(crate) fn comma(&mut self, first: Value, last: Value, at: At) -> Result<Value> {
        if [&first, &last].iter().any(|operand| operand.ty().record().is_some())
            && let Some(result) =
                self.overloaded_operator(",", &[first.clone().into(), last.clone().into()], at)?
        {
            return Ok(result);
        }
        Ok(Value { expr: self.discard(first)?.then(last.expr), bits: None, ..last })
    }

    fn pointer_operation(
        &mut self,
        op: BinaryOp,
        left: Expr,
        right: Expr,
        (left_is_null, right_is_null): (bool, bool),
    ) -> Result<Option<Expr>> {
        let pointers = (left.ty.pointee().is_some(), right.ty.pointee().is_some());
        if op.is_comparison() {
            return Ok(match pointers {
                (true, false) if right_is_null => {
                    let null = Expr::zero(&left.ty, right.at);
                    Some(left.binary(op, null))
                }
                (false, true) if left_is_null => Some(Expr::zero(&right.ty, left.at).binary(op, right)),
                (true, true) => {
                    let common =
                        self.common_pointer(&Value::prvalue(left.clone()), &Value::prvalue(right.clone()));
                    let Some(common) = common else { return Ok(None) };
                    Some(
                        self.convert(Value::prvalue(left).into(), &common)?
                            .binary(op, self.convert(Value::prvalue(right).into(), &common)?),
                    )
                }
                _ => None,
            });
        }
        let (pointer, other) = if op == BinaryOp::Add && pointers.1 { (right, left) } else { (left, right) };
        if !matches!(op, BinaryOp::Add | BinaryOp::Subtract) || pointer.ty.pointee().is_none() {
            return Ok(None);
        }
        self.require_pointer(&pointer, pointer.at)?;
        Ok(match other.ty.pointee() {
            Some(_) if op == BinaryOp::Subtract => {
                Some(Expr { ty: Scalar::Long.into(), ..pointer.binary(op, other) })
            }
            _ => other.ty.is_integer().then(|| self.free_to_move(pointer).binary(op, other)),
        })
    }

    fn common_pointer(&mut self, first: &Value, second: &Value) -> Option<Type> {
        let both = |own: &Value, other: &Value| {
            let added = other.ty().decayed().pointee().map(Type::qualifiers).unwrap_or_default();
            Some(own.ty().decayed().pointee()?.qualified(added).pointer())
        };
        both(first, second)
            .filter(|ty| self.standard_cost(second, ty).is_some())
            .or_else(|| both(second, first).filter(|ty| self.standard_cost(first, ty).is_some()))
    }

    pub(crate) fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: &ast::Expr,
        otherwise: &ast::Expr,
        at: At,
    ) -> Result<Value> {
        let condition = self.value(condition).and_then(|condition| self.condition(condition))?;
        self.conditionally(|front| {
            let (then, otherwise) = (front.value(then)?, front.value(otherwise)?);
            let same_type = then.ty().unqualified() == otherwise.ty().unqualified();
            let is_object =
                |arm: &Value| arm.category == Category::Lvalue && arm.bits.is_none() && !arm.ty().is_array();
            if same_type && is_object(&then) && is_object(&otherwise) {
                let ty = then.ty().qualified(otherwise.ty().qualifiers());
                return Ok(Value::lvalue(Expr { ty, ..condition.choose(then.expr, otherwise.expr) }));
            }
            if then.ty().is_void() && same_type {
                return Ok(Value::prvalue(condition.choose(then.expr, otherwise.expr)));
            }
            let ty = front.common_type(&then, &otherwise)?.ok_or_else(|| {
                Diagnostic::new(
                    at,
                    format!(
                        "`{}` and `{}` have no common type",
                        front.describe(then.ty()),
                        front.describe(otherwise.ty())
                    ),
                )
            })?;
            let (then, otherwise) = (front.convert(then.into(), &ty)?, front.convert(otherwise.into(), &ty)?);
            Ok(Value::prvalue(Expr { ty, ..condition.choose(then, otherwise) }))
        })
    }

    fn common_type(&mut self, first: &Value, second: &Value) -> Result<Option<Type>> {
        let (own, other) = (first.ty().decayed(), second.ty().decayed());
        if own == other {
            return Ok(Some(own));
        }
        for (ty, value) in [(&own, first), (&other, second)] {
            let pointer = if self.is_function_pointer(ty) {
                Some(ty.clone())
            } else {
                self.natural_function_pointer(value)
            };
            if pointer.is_some() {
                return Ok(pointer);
            }
        }
        if let Some((own, other)) = own.scalar().zip(other.scalar()) {
            return Ok(Some(own.common(other).into()));
        }
        if own.record().is_none() && other.record().is_none() {
            return Ok(self.common_pointer(first, second));
        }
        Ok(
            match (
                self.cost(&second.clone().into(), &own, true)?,
                self.cost(&first.clone().into(), &other, true)?,
            ) {
                (Some(_), None) => Some(own),
                (None, Some(_)) => Some(other),
                _ => None,
            },
        )
    }
}

fn arithmetic(op: BinaryOp, left: Expr, right: Expr, first: Scalar, second: Scalar) -> Option<Expr> {
    let common = first.common(second);
    let takes_floats = op.is_comparison()
        || matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
    if common.is_float() && !takes_floats {
        return None;
    }
    let (to_left, to_right) =
        if op.is_shift() { (first.promoted(), second.promoted()) } else { (common, common) };
    Some(convert_scalar(left, &to_left.into()).binary(op, convert_scalar(right, &to_right.into())))
}

//! Implicit conversions: what they cost, and carrying them out.

use kport_ir::{BinaryOp, ExprKind, Kind, Scalar};

use crate::expressions::overload::Candidate;
use crate::expressions::value::{Category, Operand, Value};
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Exact,
    Promotion,
    Conversion,
    User,
    Ellipsis,
}

/// Lower is better. `detail` breaks ties within a rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub rank: Rank,
    pub detail: u8,
    /// The conversion function; only conversions through the same one can be compared.
    pub through: Option<At>,
    /// Ranks one way of binding a reference against another.
    pub binding: Option<u8>,
    /// Braces become a `std::initializer_list` rather than anything else.
    pub makes_list: bool,
}

impl Cost {
    pub fn new(rank: Rank, detail: usize) -> Self {
        Cost { rank, detail: detail as u8, through: None, binding: None, makes_list: false }
    }

    pub fn compare(self, other: Cost) -> std::cmp::Ordering {
        let comparable = self.rank != Rank::User || self.through == other.through;
        let details = if comparable { self.detail.cmp(&other.detail) } else { std::cmp::Ordering::Equal };
        let bindings = self.binding.zip(other.binding).map_or(std::cmp::Ordering::Equal, |(a, b)| a.cmp(&b));
        other.makes_list.cmp(&self.makes_list).then(self.rank.cmp(&other.rank)).then(details).then(bindings)
    }
}

/// How many qualifiers `to` adds; `None` if it drops one.
fn added_qualifiers(from: &Type, to: &Type) -> Option<usize> {
    let pairs = [(from.is_const(), to.is_const()), (from.is_volatile(), to.is_volatile())];
    pairs.iter().all(|(from, to)| to >= from).then(|| pairs.iter().filter(|(from, to)| to > from).count())
}

fn is_similar(from: &Type, to: &Type) -> bool {
    match (from.pointee(), to.pointee()) {
        (Some(from), Some(to)) => added_qualifiers(from, to).is_some() && is_similar(from, to),
        _ => from.unqualified() == to.unqualified(),
    }
}

impl Front<'_> {
    pub(crate) fn cost(&mut self, operand: &Operand, to: &Type, allow_user: bool) -> Result<Option<Cost>> {
        if to.is_void() && self.frame.on_host {
            return Ok(Some(Cost::new(Rank::Exact, 0)));
        }
        let value = match operand {
            Operand::Value(value) => value,
            Operand::List(elements, at) => return self.list_cost(elements, to.without_reference(), *at),
            Operand::Designated(..) => return Ok(None),
            Operand::Unknown(_) => return Ok(Some(Cost::new(Rank::Exact, 0))),
        };
        let Kind::Reference(target, is_rvalue) = &to.kind else {
            return self.value_cost(value, to, allow_user);
        };
        let is_lvalue = value.category == Category::Lvalue;
        let takes_temporaries = *is_rvalue || target.is_const() && !target.is_volatile();
        let preference = 4 * u8::from(!is_lvalue && !is_rvalue);
        if let Some(mut cost) = self.relation(value.ty(), target) {
            let added = added_qualifiers(value.ty(), target)
                .filter(|_| if is_lvalue { !is_rvalue } else { takes_temporaries });
            cost.binding = added.map(|added| preference + added as u8);
            return Ok(cost.binding.map(|_| cost));
        }
        if allow_user && let Some(through) = self.reference_conversion(value, to)? {
            let through = Some(through.callable.declaration.start);
            return Ok(Some(Cost {
                through,
                binding: Some(u8::from(target.is_const())),
                ..Cost::new(Rank::User, 0)
            }));
        }
        if !takes_temporaries {
            return Ok(None);
        }
        Ok(self
            .value_cost(value, target, allow_user)?
            .map(|cost| Cost { binding: Some(4 * u8::from(!is_rvalue)), ..cost }))
    }

    /// The conversion function, such as `operator int &`, whose result the reference `to` binds directly.
    fn reference_conversion(&mut self, value: &Value, to: &Type) -> Result<Option<Candidate>> {
        let mut options = Vec::new();
        for (candidate, result) in self.conversion_functions(value, Some(to))? {
            let (Kind::Reference(from, own), Kind::Reference(target, wanted)) = (&result.kind, &to.kind)
            else {
                continue;
            };
            if own == wanted
                && !candidate.callable.declaration.attributes.is_explicit
                && added_qualifiers(from, target).is_some()
                && self.relation(from, target).is_some()
            {
                options.push(candidate);
            }
        }
        Ok(options.into_iter().min_by_key(|candidate| candidate.costs[0].binding))
    }

    /// The number or pointer that an object converts to a reference to, for `+=` and `++`; else the value itself.
    pub(crate) fn changeable(&mut self, value: Value) -> Result<Value> {
        let mut options = self.conversion_functions(&value, None)?;
        options.retain(|(candidate, result)| {
            !candidate.callable.declaration.attributes.is_explicit
                && matches!(&result.kind, Kind::Reference(to, false) if !to.is_const() && to.record().is_none())
        });
        let ([(only, _)], at) = (options.as_slice(), value.expr.at) else { return Ok(value) };
        self.call(only, Some(value), Vec::new(), at)
    }

    /// Whether `from` is `to`, or derives from it.
    fn relation(&mut self, from: &Type, to: &Type) -> Option<Cost> {
        if from.unqualified() == to.unqualified() {
            return Some(Cost::new(Rank::Exact, 0));
        }
        Some(Cost::new(Rank::Conversion, self.path_to_base(from.record()?, to.record()?)?.len()))
    }

    fn value_cost(&mut self, value: &Value, to: &Type, allow_user: bool) -> Result<Option<Cost>> {
        if let Some(cost) = self.standard_cost(value, to) {
            return Ok(Some(cost));
        }
        if !allow_user || value.ty().record().is_none() && to.record().is_none() {
            return Ok(None);
        }
        let conversion = self.user_conversion(value, to, false)?;
        Ok(conversion.map(|(through, after)| Cost {
            through: Some(through.callable.declaration.start),
            ..Cost::new(Rank::User, after.rank as usize)
        }))
    }

    pub(crate) fn standard_cost(&mut self, value: &Value, to: &Type) -> Option<Cost> {
        let from = value.ty().decayed();
        if let Some(cost) = self.relation(&from, to) {
            return Some(cost);
        }
        if self.converts_to_function_pointer(value, to) {
            return Some(Cost::new(if value.is_null_literal() { Rank::Conversion } else { Rank::Exact }, 1));
        }
        Some(match (&from.kind, &to.kind) {
            (Kind::Scalar(scalar) | Kind::Enum(_, scalar), Kind::Scalar(target))
                if !self.is_scoped_enum(&from) =>
            {
                let promotes =
                    scalar.promoted() == *target || (*scalar, *target) == (Scalar::Float, Scalar::Double);
                match promotes {
                    // An enum's own underlying type comes before the one that that promotes to.
                    _ if scalar == target => Cost::new(Rank::Promotion, 0),
                    true => Cost::new(Rank::Promotion, 1),
                    false => Cost::new(Rank::Conversion, 0),
                }
            }
            (Kind::Pointer(..), Kind::Scalar(Scalar::Bool)) => Cost::new(Rank::Conversion, 200),
            (_, Kind::Pointer(..)) if value.is_null_literal() => Cost::new(Rank::Conversion, 0),
            (Kind::Pointer(source, _), Kind::Pointer(target, _)) => {
                let added = added_qualifiers(source, target)?;
                match self.relation(source, target) {
                    _ if is_similar(source, target) => {
                        Cost::new(Rank::Exact, added.max(usize::from(source != target)))
                    }
                    Some(cost) => Cost::new(Rank::Conversion, 3 * usize::from(cost.detail) + added),
                    None if target.is_void() => Cost::new(Rank::Conversion, 100 + added),
                    None => return None,
                }
            }
            _ => return None,
        })
    }

    fn list_cost(&mut self, elements: &[Operand], to: &Type, at: At) -> Result<Option<Cost>> {
        if let Some(element) = self.listed_type(to) {
            return self.initializer_list_cost(elements, &element);
        }
        if let [only] = elements
            && let Some(cost) = self.cost(only, to, to.record().is_none())?
        {
            return Ok(Some(cost));
        }
        let works =
            self.unevaluated(|front| viable(front.initialize_from_list(to, elements.to_vec(), at)))?;
        Ok(works.map(|_| Cost::new(if to.record().is_some() { Rank::User } else { Rank::Exact }, 0)))
    }

    /// The constructor or conversion function that turns `value` into a `to`, and the cost of what follows it.
    pub(crate) fn user_conversion(
        &mut self,
        value: &Value,
        to: &Type,
        allow_explicit: bool,
    ) -> Result<Option<(Candidate, Cost)>> {
        let at = value.expr.at;
        let mut options = Vec::new();
        if let Some(record) = to.record()
            && let Some(mut constructors) = viable(self.constructors(record, at))?
        {
            constructors
                .retain(|constructor| allow_explicit || !constructor.declaration.attributes.is_explicit);
            let chosen =
                self.choose(&Overloads::of(constructors), None, &[value.clone().into()], false, at)?;
            let chosen = chosen.filter(|chosen| allow_explicit || !self.is_explicit(chosen));
            options.extend(chosen.map(|constructor| (constructor, Cost::new(Rank::Exact, 0))));
        }
        for (candidate, result) in self.conversion_functions(value, Some(to))? {
            let is_explicit = self.is_explicit(&candidate);
            let converted = Value::prvalue(Expr::new(ExprKind::Null, result.without_reference().clone(), at));
            let after = self
                .standard_cost(&converted, to)
                .filter(|after| !is_explicit || allow_explicit && after.rank == Rank::Exact);
            options.extend(after.map(|after| (candidate, after)));
        }
        options.sort_by_key(|(candidate, after)| {
            (candidate.costs.first().copied().map(|cost| (cost.rank, cost.binding)), *after)
        });
        let is_ambiguous = matches!(options.as_slice(), [(first, a), (second, b), ..] if a == b && first.costs == second.costs);
        Ok(options.into_iter().next().filter(|_| !is_ambiguous))
    }

    /// Each conversion function that can be called on `value`, with its result type.
    pub(crate) fn conversion_functions(
        &mut self,
        value: &Value,
        to: Option<&Type>,
    ) -> Result<Vec<(Candidate, Type)>> {
        let mut found = Vec::new();
        for record in value.ty().record().map(|record| self.self_and_bases(record)).unwrap_or_default() {
            for callable in
                viable(self.own_methods(record, ast::CONVERSION, value.expr.at))?.unwrap_or_default()
            {
                let written = &callable.declaration.signature.result;
                let mut deduction = deduce::Deduction::new(callable.head(), callable.scope);
                if let Some(to) = to.filter(|_| !callable.head().is_empty()) {
                    self.deduce(written, &to.unqualified(), true, &mut deduction);
                }
                let arguments = deduction.found.into_iter().flatten().collect::<Vec<_>>();
                let overloads = Overloads {
                    arguments: (!arguments.is_empty()).then_some(arguments),
                    ..Overloads::of(vec![callable.clone()])
                };
                if let Some(candidate) = self.choose(&overloads, Some(value), &[], false, value.expr.at)?
                    && let Some(result) = viable(self.detached(candidate.scope, value.expr.at, |front| {
                        front.resolve_type(written, value.expr.at)
                    }))?
                {
                    found.push((candidate, result));
                }
            }
        }
        Ok(found)
    }

    /// Converts implicitly. For a reference, the result is the address that it binds to.
    pub(crate) fn convert(&mut self, operand: Operand, to: &Type) -> Result<Expr> {
        match (operand, &to.kind) {
            (operand, Kind::Reference(target, _)) => self.bind_reference(operand, to, target),
            (Operand::Value(value), _) => self.convert_value(value, to, false),
            (Operand::List(elements, at), _) => self.initialize_from_list(to, elements, at),
            (other, _) => fail(other.at(), "a designator is only allowed in the list of a struct"),
        }
    }

    fn bind_reference(&mut self, operand: Operand, reference: &Type, target: &Type) -> Result<Expr> {
        if let Operand::Value(value) = &operand
            && self.cost(&operand, reference, true)?.is_none()
        {
            return Err(self.mismatch(value, reference));
        }
        let operand = match operand {
            Operand::Value(value) if self.relation(value.ty(), target).is_none() => {
                match (self.reference_conversion(&value, reference)?, value.expr.at) {
                    (Some(through), at) => self.call(&through, Some(value), Vec::new(), at)?.into(),
                    (None, _) => value.into(),
                }
            }
            other => other,
        };
        let address = match operand {
            Operand::Value(value) if self.relation(value.ty(), target).is_some() => {
                self.check_conversion_access(value.ty(), target, value.expr.at)?;
                let value = if value.category == Category::Prvalue {
                    Value::lvalue(self.materialize(value.expr)?.dereferenced()).expiring()
                } else {
                    value
                };
                let value = self.base_part(value, target)?;
                self.address_of_value(value)?
            }
            other => {
                let converted = self.convert(other, &target.unqualified())?;
                self.materialize(converted)?
            }
        };
        Ok(address.implicit_cast(reference.stored()))
    }

    pub(crate) fn convert_value(&mut self, value: Value, to: &Type, allow_explicit: bool) -> Result<Expr> {
        if self.unit.is_opencl
            && let Some(converted) = self.c_conversion(&value, to)?
        {
            return Ok(converted);
        }
        if self.standard_cost(&value, to).is_some() {
            return self.standard_conversion(value, to);
        }
        let at = value.expr.at;
        let Some((candidate, _)) = self.user_conversion(&value, to, allow_explicit)? else {
            return Err(self.mismatch(&value, to));
        };
        let converted = match candidate.callable.is_named(ast::CONSTRUCTOR) {
            true => Value::prvalue(self.call_constructor(to, &candidate, vec![value.into()], at)?),
            false => self.call(&candidate, Some(value), Vec::new(), at)?,
        };
        self.standard_conversion(converted, to)
    }

    fn standard_conversion(&mut self, value: Value, to: &Type) -> Result<Expr> {
        let to = to.unqualified();
        self.check_conversion_access(value.ty(), &to, value.expr.at)?;
        if to.record().is_some() {
            // The base of a temporary is moved out of it, and the whole is destroyed.
            let is_sliced = value.category == Category::Prvalue && value.ty().record() != to.record();
            let value = match is_sliced
                && (self.needs_destruction(value.ty()) || self.copies_specially(&to, ast::CONSTRUCTOR))
            {
                true => Value::lvalue(self.materialize(value.expr)?.dereferenced()).expiring(),
                false => value,
            };
            return self
                .base_part(value, &to)
                .and_then(|object| self.copy(object))
                .map(|copy| self.stamped(copy));
        }
        if self.converts_to_function_pointer(&value, &to) {
            return self.function_pointer(value, &to);
        }
        if to.pointee().is_some() && value.is_null_literal() {
            let null = Expr::zero(&to, value.expr.at);
            return Ok(if let ExprKind::Comma(effect, _) = value.expr.kind {
                effect.then(null)
            } else {
                null
            });
        }
        let expr = self.decay(value)?;
        match (expr.ty.pointee().cloned(), to.pointee()) {
            (Some(from), Some(target))
                if from.record().is_some()
                    && target.record().is_some_and(|base| Some(base) != from.record()) =>
            {
                Ok(self.pointer_to_base(expr, target)?.implicit_cast(to))
            }
            _ => Ok(convert_scalar(expr, &to)),
        }
    }

    pub(crate) fn mismatch(&self, value: &Value, to: &Type) -> Box<Diagnostic> {
        if to.without_reference().pointee().is_some_and(|pointee| pointee.kind == Kind::Function) {
            return types::function_pointer::<()>(value.expr.at).expect_err("always refuses");
        }
        Diagnostic::new(
            value.expr.at,
            format!("cannot convert `{}` to `{}`", self.describe(value.ty()), self.describe(to)),
        )
    }
}

/// Converts between numbers or between pointers. A `bool` is always made by comparing, since it may be stored as a byte.
pub fn convert_scalar(expr: Expr, to: &Type) -> Expr {
    match expr.kind {
        ExprKind::Integer(value, _) if to.is_bool() => Expr::integer(value != 0, Scalar::Bool, expr.at),
        _ if to.is_bool() && !expr.ty.is_bool() => {
            let zero = Expr::zero(&expr.ty, expr.at);
            expr.binary(BinaryOp::NotEqual, zero)
        }
        _ => expr.implicit_cast(to.clone()),
    }
}

//! Copies and moves, by a class's own functions or by the implicit ones.

use kport_ir::{ExprKind, Kind, Scalar};

use crate::expressions::overload::Candidate;
use crate::expressions::value::{Category, Operand, Value};
use crate::*;

pub const ASSIGNMENT: &str = "operator=";

impl Front<'_> {
    /// The type of the parameter, if `method` copies or moves an object of `record`.
    pub(crate) fn copied_type(&mut self, method: &Callable, record: RecordId) -> Option<Type> {
        let rest = method.declaration.signature.parameters.get(1..)?;
        if !method.head().is_empty() || rest.iter().any(|parameter| parameter.default.is_none()) {
            return None;
        }
        let (first, _) = self.parameter_types(method, method.scope).ok()?.into_iter().next()?;
        (first.without_reference().record() == Some(record)).then_some(first)
    }

    /// The member functions `name` that the class declares for copying, and whether each one moves.
    pub(crate) fn copiers(&mut self, record: RecordId, name: &str) -> Vec<(Callable, bool)> {
        let methods = self.own_methods(record, name, At::END).unwrap_or_default();
        let with_kind = |method: Callable| {
            let moves = matches!(self.copied_type(&method, record)?.kind, Kind::Reference(_, true));
            Some((method, moves))
        };
        methods.into_iter().filter_map(with_kind).collect()
    }

    /// Whether one of those is written out.
    pub(crate) fn copying_method(&mut self, record: RecordId, name: &str) -> bool {
        self.copiers(record, name).iter().any(|(method, _)| !method.is_implicit())
    }

    /// Whether `ty` or any of its parts has a user-written `name` for copying.
    pub(crate) fn copies_specially(&mut self, ty: &Type, name: &str) -> bool {
        let Some(record) = ty.innermost_element().record() else { return false };
        self.copying_method(record, name) || self.parts_copy_specially(record, name)
    }

    fn parts_copy_specially(&mut self, record: RecordId, name: &str) -> bool {
        let fields = self.module[record].fields.iter().map(|field| field.ty.clone());
        let overlaid =
            self.classes[record.index()].members.iter().filter_map(|member| Some(member.overlay.clone()?.1));
        let parts: Vec<_> = fields.chain(overlaid).chain(self.empty_bases(record)).collect();
        parts.iter().any(|part| self.copies_specially(part, name))
    }

    fn empty_bases(&self, record: RecordId) -> Vec<Type> {
        let bases = self.classes[record.index()].bases.iter();
        bases.filter(|base| base.field.is_none()).map(|base| base.record.into()).collect()
    }

    /// Whether `name`, where it works member by member, moves from this `source`.
    pub(crate) fn moves_members(&mut self, record: RecordId, name: &str, source: &Operand) -> bool {
        self.can_move_from(record, source) && self.has_memberwise_move(record, name)
    }

    pub(crate) fn can_move_from(&mut self, record: RecordId, source: &Operand) -> bool {
        let stays = |value: &Value| value.category == Category::Lvalue || value.ty().is_const();
        !source
            .value()
            .is_some_and(|value| stays(value) && self.standard_cost(value, &record.into()).is_some())
    }

    pub(crate) fn has_memberwise_move(&mut self, record: RecordId, name: &str) -> bool {
        let is_defaulted_move = |(method, moves): &(Callable, bool)| {
            *moves && matches!(method.declaration.definition, ast::Definition::Defaulted)
        };
        self.copiers(record, name).iter().any(is_defaulted_move)
            || [ast::CONSTRUCTOR, ASSIGNMENT].iter().all(|name| self.copiers(record, name).is_empty())
                && self.own_methods(record, ast::DESTRUCTOR, At::END).unwrap_or_default().is_empty()
    }

    /// The declared function that copies `source` to a new object, or to `target`; `None` for the implicit one.
    pub(crate) fn chosen_copier(
        &mut self,
        record: RecordId,
        target: Option<&Value>,
        source: &Value,
    ) -> Result<Option<Candidate>> {
        let (name, at) = (if target.is_some() { ASSIGNMENT } else { ast::CONSTRUCTOR }, source.expr.at);
        let methods = Overloads::of(self.own_methods(record, name, at)?);
        if self.copying_method(record, name) {
            let chosen = self.choose(&methods, target, &[source.clone().into()], false, at)?;
            if chosen.is_some() || !source.ty().is_const() {
                return Ok(chosen);
            }
            // The implicit copy of a class takes no `const` if that of a member does not.
            let expr = Expr { ty: source.ty().with_const(false), ..source.expr.clone() };
            return self.choose(&methods, target, &[Value::lvalue(expr).into()], false, at);
        }
        // A template that takes `T &&` fits a variable better than the implicit `const` does.
        let takes_anything = |method: &Callable| {
            let first = method.declaration.signature.parameters.first().map(|first| &first.ty);
            matches!(first, Some(ast::Type::Reference { to, .. }) if matches!(&**to, ast::Type::Named(name)
                if method.head().iter().any(|parameter| Some(parameter.name) == name.as_plain())))
        };
        if source.category != Category::Lvalue
            || source.ty().is_const()
            || !methods.callables.iter().any(takes_anything)
        {
            return Ok(None);
        }
        let chosen = self.choose(&methods, target, &[source.clone().into()], false, at)?;
        Ok(chosen.filter(|chosen| chosen.parameters[0].0 == source.ty().clone().reference(false)))
    }

    /// False where a copy of `source` needs a variable, as one by `T(T &)` does.
    pub(crate) fn accepts_rvalue(&mut self, record: RecordId, source: &Value) -> bool {
        source.ty().record() != Some(record)
            || !self.copying_method(record, ast::CONSTRUCTOR)
            || matches!(self.chosen_copier(record, None, &source.clone().expiring()), Ok(Some(chosen))
                if !matches!(chosen.callable.declaration.definition, ast::Definition::Deleted))
    }

    /// A new object with the value of `original`, which may be an array.
    pub(crate) fn copy(&mut self, mut original: Value) -> Result<Expr> {
        let (ty, at) = (original.ty().unqualified(), original.expr.at);
        let Some(record) = ty.record().filter(|_| original.category != Category::Prvalue) else {
            return if ty.is_array() { self.copy_members(original) } else { Ok(original.expr) };
        };
        self.complete(record, at)?;
        self.check_copy(record, ast::CONSTRUCTOR, &original.clone().into())?;
        if let Some(chosen) = self.chosen_copier(record, None, &original)? {
            let original = as_taken_by(&chosen, original);
            return self.call_constructor(&ty, &chosen, vec![original.into()], at);
        }
        if self.parts_copy_specially(record, ast::CONSTRUCTOR)
            && !self.moves_members(record, ast::CONSTRUCTOR, &original.clone().into())
        {
            original.category = Category::Lvalue;
        }
        self.copy_members(original)
    }

    pub(crate) fn copy_members(&mut self, original: Value) -> Result<Expr> {
        let (ty, at) = (original.ty().unqualified(), original.expr.at);
        if !ty.is_array()
            && !ty.record().is_some_and(|record| self.parts_copy_specially(record, ast::CONSTRUCTOR))
        {
            return Ok(original.expr);
        }
        let moves = original.category != Category::Lvalue;
        let (mut steps, object) = self.stabilize(original.expr)?;
        for base in self.special_empty_bases(&object, ast::CONSTRUCTOR)? {
            steps.push(self.copy(source_part(base, moves))?);
        }
        let parts = self.parts_of(&object)?.into_iter().map(|part| self.copy(source_part(part, moves)));
        let copied = Expr::new(ExprKind::Aggregate(parts.collect::<Result<_>>()?), ty, at);
        if copied.ty.is_array() && !steps.is_empty() {
            return refuse(
                at,
                "this array is copied from an expression with side effects",
                "name the array first",
            );
        }
        let has_overlay = |record: RecordId| {
            self.classes[record.index()].members.iter().any(|member| member.overlay.is_some())
        };
        if !copied.ty.record().is_some_and(has_overlay) {
            return Ok(sequence(steps, copied));
        }
        let whole = self.temporary(&copied.ty, at);
        steps.push(whole.clone().assign(copied));
        steps.extend(self.copy_overlaid(&whole, &object, true, moves)?);
        Ok(sequence(steps, whole))
    }

    /// The implicit assignment of a class that has a member with its own.
    pub(crate) fn assign_parts(&mut self, target: Expr, source: Expr, moves: bool, at: At) -> Result<Expr> {
        let (mut steps, source) = self.stabilize(source)?;
        let (more, target) = self.stabilize(target)?;
        steps.extend(more);
        let mut all_parts = |object| -> Result<_> {
            Ok([self.special_empty_bases(object, ASSIGNMENT)?, self.parts_of(object)?].concat())
        };
        for (to, from) in all_parts(&target)?.into_iter().zip(all_parts(&source)?) {
            steps.push(match to.ty.is_array() {
                true => self.assign_parts(to, from, moves, at)?,
                false => self.assignment(None, Value::lvalue(to), source_part(from, moves).into(), at)?.expr,
            });
        }
        steps.extend(self.copy_overlaid(&target, &source, false, moves)?);
        Ok(sequence(steps, target))
    }

    /// The bases that hold nothing, but whose copy does something.
    fn special_empty_bases(&mut self, object: &Expr, name: &str) -> Result<Vec<Expr>> {
        let mut bases = object.ty.record().map(|record| self.empty_bases(record)).unwrap_or_default();
        bases.retain(|base| self.copies_specially(base, name));
        bases.iter().map(|base| Ok(self.base_part(Value::lvalue(object.clone()), base)?.expr)).collect()
    }

    /// As `parts_of`, but the bases and members as they are declared.
    pub(crate) fn declared_parts(&mut self, object: &Expr) -> Result<Vec<Value>> {
        let Some(record) = object.ty.record() else {
            return Ok(self.parts_of(object)?.into_iter().map(Value::lvalue).collect());
        };
        let class = &self.classes[record.index()];
        let bases = class.bases.iter().filter_map(|base| base.field);
        let mut parts: Vec<_> =
            bases.map(|field| Value::lvalue(object.clone().field(field, &self.module))).collect();
        for member in class.members.clone() {
            parts.push(self.stored_member(Value::lvalue(object.clone()), &member)?);
        }
        Ok(parts)
    }

    /// The fields or elements of an object that can be repeated.
    pub(crate) fn parts_of(&mut self, object: &Expr) -> Result<Vec<Expr>> {
        Ok(match &object.ty.kind {
            Kind::Record(record) => {
                (0..self.classes[record.index()].tail.unwrap_or(self.module[*record].fields.len()))
                    .map(|index| object.clone().field(index, &self.module))
                    .collect()
            }
            Kind::Array(_, length) if length.value > 4096 => {
                return refuse(
                    object.at,
                    "this array is too long to handle element by element",
                    "use a loop",
                );
            }
            Kind::Array(_, length) => {
                length
                    .spelled
                    .iter()
                    .try_for_each(|spelled| self.pinned_integer((**spelled).clone()).map(drop))?;
                let first = object.clone().wrap(object.ty.decayed(), ExprKind::Decay);
                (0..length.value)
                    .map(|index| first.clone().index(Expr::integer(index, Scalar::Int, object.at)))
                    .collect()
            }
            _ => Vec::new(),
        })
    }
}

/// The source without a `const` that the function that `chosen_copier` gave does not take.
pub fn as_taken_by(chosen: &Candidate, mut source: Value) -> Value {
    if matches!(&chosen.parameters[0].0.kind, Kind::Reference(to, false) if !to.is_const()) {
        source.expr.ty = source.ty().with_const(false);
    }
    source
}

/// A part of the source, as an implicit copy or move sees it.
pub fn source_part(part: Expr, moves: bool) -> Value {
    match moves {
        true => Value::lvalue(part).expiring(),
        false if part.ty.record().is_some() => Value::lvalue(Expr { ty: part.ty.with_const(true), ..part }),
        false => Value::lvalue(part),
    }
}

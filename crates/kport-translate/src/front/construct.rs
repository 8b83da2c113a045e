//! Constructors and copies. A constructor is a function that returns the object.

use kport_ir::{ExprKind, Kind, Scalar, Stmt};

use super::overload::Candidate;
use super::scope::Wanted;
use super::value::{Category, Operand, Value};
use super::*;

impl Front<'_> {
    pub(super) fn constructors(&mut self, record: RecordId, at: At) -> Result<Vec<Callable>> {
        let mut constructors = self.own_methods(record, ast::CONSTRUCTOR, at)?;
        if self.classes[record.index()].inherits_constructors
            && let Some(base) = self.classes[record.index()].bases.first().copied()
        {
            constructors.extend(self.constructors(base.record, at)?);
        }
        Ok(constructors)
    }

    /// `T(arguments)`
    pub(super) fn construct(&mut self, ty: &Type, mut arguments: Vec<Operand>, at: At) -> Result<Expr> {
        if ty.is_void() {
            return Ok(Expr::nothing(at));
        }
        self.require_complete(&ty.stored(), at)?;
        let record = match (ty.record(), arguments.as_slice()) {
            (_, []) => return self.value_initialize(ty, at),
            (None, [Operand::Value(value)]) if !ty.is_reference() => {
                return Ok(self.cast(ast::CastKind::Static, value.clone(), ty, at)?.expr);
            }
            (None, [_]) => return self.convert(arguments.remove(0), ty),
            (None, _) => return fail(at, format!("`{}` takes one value", self.describe(ty))),
            (Some(_), [Operand::Value(value)]) if self.standard_cost(value, ty).is_some() => {
                return self.convert(arguments.remove(0), ty);
            }
            (Some(record), _) => record,
        };
        let constructors = Overloads {
            name: self.module[record].identity.name,
            ..Overloads::of(self.constructors(record, at)?)
        };
        match (self.choose(&constructors, None, &arguments, true, at)?, arguments.as_slice()) {
            (Some(chosen), _) => self.call_constructor(ty, &chosen, arguments, at),
            (None, [Operand::Value(value)]) => self.convert_value(value.clone(), ty, true),
            (None, [Operand::List(..)]) => self.convert(arguments.remove(0), ty),
            (None, _) => Err(self.no_match(&constructors, &arguments, at)),
        }
    }

    pub(super) fn call_constructor(
        &mut self,
        ty: &Type,
        chosen: &Candidate,
        mut arguments: Vec<Operand>,
        at: At,
    ) -> Result<Expr> {
        let (Some(record), Some(owner)) = (ty.record(), self.receiver_of(&chosen.callable)) else {
            return fail(at, "expected a class");
        };
        self.complete(record, at)?;
        let built = match (&chosen.callable.declaration.definition, arguments.pop()) {
            (ast::Definition::Defaulted, Some(original)) => {
                let address = self.convert(original, &chosen.parameters[0].0)?;
                self.copy_members(Value::of_declared_type(address, &chosen.parameters[0].0))?
            }
            (_, last) => {
                arguments.extend(last);
                self.call(chosen, None, arguments, at)?.expr
            }
        };
        let is_marked = owner == record && !chosen.callable.is_implicit();
        let built = if owner == record { built } else { self.initialize_around_base(record, built, at)? };
        Ok(if is_marked { built } else { self.stamped(built) })
    }

    /// An object whose constructor was inherited, and has built its first base.
    fn initialize_around_base(&mut self, record: RecordId, mut base: Expr, at: At) -> Result<Expr> {
        let direct = self.classes[record.index()].bases[0];
        if base.ty.record() != Some(direct.record) {
            base = self.initialize_around_base(direct.record, base, at)?;
        }
        let mut whole =
            self.default_members(record, true, at)?.unwrap_or_else(|| Expr::zero(&record.into(), at));
        match (&mut whole.kind, direct.field) {
            (ExprKind::Aggregate(parts), Some(_)) => drop(parts.splice(..parts.len().min(1), [base])),
            _ => whole = base.then(whole),
        }
        Ok(whole)
    }

    pub(super) fn default_construct(&mut self, record: RecordId, at: At) -> Result<Option<Expr>> {
        self.complete(record, at)?;
        let constructors = Overloads {
            name: self.module[record].identity.name,
            ..Overloads::of(self.own_methods(record, ast::CONSTRUCTOR, at)?)
        };
        match self.choose(&constructors, None, &[], true, at)? {
            Some(chosen) if !chosen.callable.is_implicit() => {
                Ok(Some(self.call(&chosen, None, Vec::new(), at)?.expr))
            }
            None if !constructors.callables.is_empty() => Err(self.no_match(&constructors, &[], at)),
            _ if self.is_polymorphic(record) => {
                let members = self.default_members(record, false, at)?;
                Ok(Some(self.stamped(members.unwrap_or_else(|| Expr::zero(&record.into(), at)))))
            }
            _ => self.default_members(record, false, at),
        }
    }

    /// What the implicit default constructor builds; `None` if it does nothing.
    fn default_members(&mut self, record: RecordId, skip_first_base: bool, at: At) -> Result<Option<Expr>> {
        let (mut parts, mut does_something) = (Vec::new(), false);
        for (index, base) in self.classes[record.index()].bases.clone().into_iter().enumerate() {
            let value =
                if skip_first_base && index == 0 { None } else { self.default_construct(base.record, at)? };
            does_something |= value.is_some();
            parts.extend(base.field.map(|_| value.unwrap_or_else(|| Expr::zero(&base.record.into(), at))));
        }
        let is_union = self.module[record].is_union;
        for member in self.classes[record.index()].members.clone() {
            let is_written = member.declaration.as_ref().is_some_and(|field| field.initializer.is_some());
            if is_union && is_written && member.field > 0 {
                return refuse(
                    at,
                    "only the first member of a union can have a default value",
                    "move that member to the front",
                );
            }
            if let Some(value) =
                if is_union && !is_written { None } else { self.member_default(record, &member, &parts, at)? }
            {
                does_something = true;
                self.place_member(record, &member, value, &mut parts);
            }
        }
        Ok(does_something.then(|| Expr::new(ExprKind::Aggregate(parts), record, at)))
    }

    /// The user-written member function `name` that takes another object of the class.
    pub(super) fn copying_method(&mut self, record: RecordId, name: &str) -> bool {
        let methods = self.own_methods(record, name, At::END).unwrap_or_default();
        methods.iter().filter(|method| !method.is_implicit() && method.head().is_empty()).any(|method| {
            let parameters = self.parameter_types(method, method.scope).unwrap_or_default();
            matches!(parameters.as_slice(), [(only, _)] if only.without_reference().record() == Some(record))
        })
    }

    /// Whether `ty` or any of its parts has a user-written `name` for copying.
    pub(super) fn copies_specially(&mut self, ty: &Type, name: &str) -> bool {
        let Some(record) = ty.innermost_element().record() else { return false };
        let fields: Vec<_> = self.module[record].fields.iter().map(|field| field.ty.clone()).collect();
        self.copying_method(record, name) || fields.iter().any(|field| self.copies_specially(field, name))
    }

    /// A new object with the value of `original`, which may be an array.
    pub(super) fn copy(&mut self, original: Value) -> Result<Expr> {
        let (ty, at) = (original.ty().unqualified(), original.expr.at);
        let Some(record) = ty.record().filter(|_| original.category != Category::Prvalue) else {
            return if ty.is_array() { self.copy_members(original) } else { Ok(original.expr) };
        };
        self.complete(record, at)?;
        if self.copying_method(record, ast::CONSTRUCTOR) {
            let constructors = Overloads::of(self.constructors(record, at)?);
            if let Some(chosen) = self.choose(&constructors, None, &[original.clone().into()], false, at)? {
                return self.call_constructor(&ty, &chosen, vec![original.into()], at);
            }
        }
        self.copy_members(original)
    }

    fn copy_members(&mut self, original: Value) -> Result<Expr> {
        let (ty, at) = (original.ty().unqualified(), original.expr.at);
        let fields: Vec<_> = ty
            .record()
            .iter()
            .flat_map(|record| &self.module[*record].fields)
            .map(|field| field.ty.clone())
            .collect();
        if !ty.is_array() && !fields.iter().any(|field| self.copies_specially(field, ast::CONSTRUCTOR)) {
            return Ok(original.expr);
        }
        let (steps, object) = self.stabilize(original.expr)?;
        let parts = self
            .parts_of(&object)?
            .into_iter()
            .map(|part| self.copy(Value { category: original.category, ..Value::lvalue(part) }));
        let copied = Expr::new(ExprKind::Aggregate(parts.collect::<Result<_>>()?), ty, at);
        if copied.ty.is_array() && !steps.is_empty() {
            return refuse(
                at,
                "this array is copied from an expression with side effects",
                "name the array first",
            );
        }
        Ok(sequence(steps, copied))
    }

    /// The fields or elements of an object that can be repeated.
    pub(super) fn parts_of(&mut self, object: &Expr) -> Result<Vec<Expr>> {
        Ok(match &object.ty.kind {
            Kind::Record(record) => (0..self.module[*record].fields.len())
                .map(|index| object.clone().field(index, &self.module))
                .collect(),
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

    /// The start of a constructor: the bases and members, in the order of their declaration.
    pub(super) fn member_initializers(
        &mut self,
        record: RecordId,
        written: &[(ast::Name, ast::Initializer)],
        object: &Expr,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let (at, mut of_classes, mut of_members) = (object.at, Vec::new(), Vec::new());
        let class_scope = self.class_scope(record, at)?;
        for (name, initializer) in written {
            let is_field = |entity: &Entity| matches!(entity, Entity::Field(..));
            if name.as_plain().is_some_and(|word| {
                self.find_in(class_scope, word, Wanted::Anything, at).iter().any(is_field)
            }) {
                of_members.push((name, initializer));
            } else {
                of_classes.push((
                    self.resolve_type(&ast::Type::Named(name.clone()), name.at)?.record(),
                    initializer,
                ));
            }
        }
        let for_class = |class: RecordId| {
            of_classes.iter().find(|(named, _)| *named == Some(class)).map(|(_, initializer)| *initializer)
        };
        if let Some(delegated) = for_class(record) {
            return self.initialize_part(
                Some(Value::lvalue(object.clone())),
                &record.into(),
                Some(delegated),
                out,
            );
        }
        for base in self.classes[record.index()].bases.clone() {
            let target = base.field.map(|field| Value::lvalue(object.clone().field(field, &self.module)));
            self.initialize_part(target, &base.record.into(), for_class(base.record), out)?;
        }
        out.extend(self.stamps(object).into_iter().map(Stmt::Expr));
        for member in self.classes[record.index()].members.clone() {
            let Some(field) = member.declaration.clone() else { continue };
            let names = self.in_scope(class_scope, |front| front.names_of_field(&field))?;
            let given: Vec<_> =
                of_members.iter().filter(|(name, _)| names.contains(&name.last().name)).collect();
            for (name, initializer) in &given {
                let (target, ty) =
                    self.member_storage(Value::lvalue(object.clone()), record, name.last().name, name.at)?;
                self.initialize_part(Some(target), &ty, Some(initializer), out)?;
            }
            if given.is_empty()
                && (!self.module[record].is_union || field.initializer.is_some() && of_members.is_empty())
            {
                let target = self.stored_member(Value::lvalue(object.clone()), &member)?;
                self.in_scope(class_scope, |front| {
                    front.initialize_part(Some(target), &member.ty, field.initializer.as_ref(), out)
                })?;
            }
        }
        Ok(())
    }

    fn initialize_part(
        &mut self,
        target: Option<Value>,
        ty: &Type,
        written: Option<&ast::Initializer>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        self.full_expression(out, |front| {
            let init = front.read_initializer(written)?;
            let at = target.as_ref().map_or(At::END, |target| target.expr.at);
            Ok(match (front.initialize(ty, init, at)?, target) {
                (Some(value), Some(target)) => Some(Stmt::Expr(front.store(target, value)?)),
                (value, _) => value.filter(|value| !value.is_pure(&front.module)).map(Stmt::Expr),
            })
        })
    }
}

//! Constructors. One is a function that returns the object.

use kport_ir::Stmt;

use crate::classes::implicit_construction::Assembly;
use crate::expressions::overload::Candidate;
use crate::expressions::value::{Operand, Value};
use crate::names::scope::Wanted;
use crate::*;

impl Front<'_> {
    pub(crate) fn constructors(&mut self, record: RecordId, at: At) -> Result<Vec<Callable>> {
        let mut constructors = self.own_methods(record, ast::CONSTRUCTOR, at)?;
        for (using, scope) in self.classes[record.index()].inherited_constructors.clone() {
            let named = self.detached(scope, at, |front| front.qualifier_scope(&using))?;
            let is_named = |base: &&class::Base| {
                self.classes[base.record.index()]
                    .scope
                    .as_ref()
                    .is_some_and(|own| own.as_ref().ok() == named.as_ref())
            };
            let Some(base) = self.classes[record.index()].bases.iter().find(is_named).map(|base| base.record)
            else {
                return fail(using.at, "constructors can only be inherited from a direct base");
            };
            for inherited in self.constructors(base, at)? {
                if self.copied_type(&inherited, base).is_none() {
                    constructors.push(inherited);
                }
            }
        }
        Ok(constructors)
    }

    /// `T(arguments)`
    pub(crate) fn construct(&mut self, ty: &Type, mut arguments: Vec<Operand>, at: At) -> Result<Expr> {
        if ty.is_void() {
            return match arguments.pop() {
                Some(Operand::Value(value)) => Ok(self.cast(ast::CastKind::Static, value, ty, at)?.expr),
                _ => Ok(Expr::nothing(at)),
            };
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
            (None, _) if self.unit.cpp_standard() >= 2020 && self.is_aggregate(ty, at)? => {
                self.initialize_from_list(ty, arguments, at)
            }
            (None, _) => Err(self.no_match(&constructors, &arguments, at)),
        }
    }

    pub(crate) fn call_constructor(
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

    /// An object whose constructor was inherited, and has built one of its bases.
    fn initialize_around_base(&mut self, record: RecordId, mut built: Expr, at: At) -> Result<Expr> {
        let path = built.ty.record().and_then(|base| self.path_to_base(record, base));
        if let Some([direct, _, ..]) = path.as_deref() {
            built = self.initialize_around_base(direct.record, built, at)?;
        }
        Ok(self.default_members(record, Some(built), at)?.unwrap_or_else(|| Expr::zero(&record.into(), at)))
    }

    pub(crate) fn default_construct(&mut self, record: RecordId, at: At) -> Result<Option<Expr>> {
        self.complete(record, at)?;
        let constructors = Overloads {
            name: self.module[record].identity.name,
            ..Overloads::of(self.own_methods(record, ast::CONSTRUCTOR, at)?)
        };
        let chosen = self.choose(&constructors, None, &[], true, at)?;
        self.check_default_construction(record, chosen.as_ref(), at)?;
        match chosen {
            Some(chosen) if !chosen.callable.is_implicit() => {
                Ok(Some(self.call(&chosen, None, Vec::new(), at)?.expr))
            }
            None if !constructors.callables.is_empty() => Err(self.no_match(&constructors, &[], at)),
            _ if self.is_polymorphic(record) => {
                let members = self.default_members(record, None, at)?;
                Ok(Some(self.stamped(members.unwrap_or_else(|| Expr::zero(&record.into(), at)))))
            }
            _ => self.default_members(record, None, at),
        }
    }

    /// What the implicit default constructor builds, around a base that is `built`; `None` if it does nothing.
    fn default_members(&mut self, record: RecordId, mut built: Option<Expr>, at: At) -> Result<Option<Expr>> {
        let (mut whole, scope) = (Assembly::new(record, at), self.class_scope(record, at)?);
        for base in self.classes[record.index()].bases.clone() {
            let value = match built.take_if(|built| built.ty.record() == Some(base.record)) {
                None => self.in_scope(scope, |front| front.default_construct(base.record, at))?,
                built => built,
            };
            whole.bases.extend(value.map(|value| (base, value)));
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
            if (!is_union || is_written)
                && let Some(value) = self.member_default(&mut whole, &member)?
            {
                whole.members.push((member, value));
            }
        }
        (!whole.is_empty()).then(|| self.assemble(whole)).transpose()
    }

    /// The start of a constructor: the bases and members, in the order of their declaration.
    pub(crate) fn member_initializers(
        &mut self,
        record: RecordId,
        written: &[ast::MemberInitializer],
        object: &Expr,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let (at, mut of_classes, mut of_members) = (object.at, Vec::new(), Vec::new());
        let class_scope = self.class_scope(record, at)?;
        for ast::MemberInitializer { name, initializer, pack } in written {
            let is_field = |entity: &Entity| matches!(entity, Entity::Field(..));
            if name.as_plain().is_some_and(|word| {
                self.find_in(class_scope, word, Wanted::Anything, at).iter().any(is_field)
            }) {
                of_members.push((name, initializer));
            } else {
                let one = |front: &mut Self| {
                    let class = front.resolve_type(&ast::Type::Named(name.clone()), name.at)?.record();
                    Ok((class, initializer, front.scope))
                };
                match pack {
                    Some(pattern) => of_classes.extend(self.expand(*pattern, one)?),
                    None => of_classes.push(one(self)?),
                }
            }
        }
        let for_class = |class: RecordId| of_classes.iter().find(|(named, ..)| *named == Some(class));
        if let Some((_, delegated, _)) = for_class(record) {
            return self.initialize_part(
                Some(Value::lvalue(object.clone())),
                &record.into(),
                Some(delegated),
                out,
            );
        }
        for base in self.classes[record.index()].bases.clone() {
            let target = base.field.map(|field| Value::lvalue(object.clone().field(field, &self.module)));
            let (initializer, scope) =
                for_class(base.record).map_or((None, self.scope), |&(_, given, scope)| (Some(given), scope));
            self.in_scope(scope, |front| {
                front.initialize_part(target, &base.record.into(), initializer, out)
            })?;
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

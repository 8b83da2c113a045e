//! The questions about types on which `<type_traits>` is built, and the checks that only a substitution needs.

use kport_ir::{ExprKind, Kind, Scalar};

use crate::classes::copy::ASSIGNMENT;
use crate::expressions::overload::Candidate;
use crate::expressions::value::{Operand, Value};
use crate::*;
use ast::{Access, Definition};

impl Front<'_> {
    pub(crate) fn answer_trait(&mut self, name: &str, types: &[Type], at: At) -> Result<Expr> {
        let Some((ty, rest)) = types.split_first() else { return fail(at, "expected a type") };
        let holds = match (name, &ty.kind, rest) {
            ("underlying", Kind::Enum(index, stored), _) => {
                return Ok(Expr::integer(0, *self.unsigned_enums.get(index).unwrap_or(stored), at));
            }
            ("is_device_lambda" | "is_host_device_lambda", ..) => {
                let runs_on_host =
                    ty.record().and_then(|record| self.program.lambdas.runs_on_host.get(&record));
                runs_on_host == Some(&name.contains("host"))
            }
            ("is_function", kind, _) => *kind == Kind::Function || self.pointer_to_function(ty).is_some(),
            ("is_aggregate", ..) => self.is_aggregate(ty, at)?,
            ("is_nothrow_constructible" | "is_nothrow_convertible", ..) => {
                let (plain, mut holds) = (name.replace("nothrow_", ""), false);
                let never_throws = self.never_throws(|front| {
                    front
                        .answer_trait(&plain, types, at)
                        .map(|answer| holds = matches!(answer.kind, ExprKind::Integer(1, _)))
                })?;
                holds && never_throws
            }
            ("is_enum", kind, _) => matches!(kind, Kind::Enum(..)),
            ("is_class", kind, _) => matches!(kind, Kind::Record(_)) && !self.is_union(ty),
            ("is_union", ..) => self.is_union(ty),
            ("is_base_of", _, [derived]) => derived
                .record()
                .zip(ty.record())
                .is_some_and(|(derived, base)| self.path_to_base(derived, base).is_some()),
            ("is_convertible", _, [to]) if ty.is_void() || to.is_void() => ty.is_void() && to.is_void(),
            ("is_convertible", _, [to]) => self.compiles(|front| front.convert(any_value(ty, at), to))?,
            ("is_constructible", ..) => {
                !ty.is_void() && !rest.iter().any(Type::is_void) && self.is_constructible(ty, rest, at)?
            }
            (_, Kind::Reference(..) | Kind::Void, _) => name == "is_trivially_destructible" && !ty.is_void(),
            _ => {
                self.require_complete(ty, at).map_err(Diagnostic::doubtful)?;
                self.has_property(name, ty, at)?
            }
        };
        Ok(Expr::integer(holds, Scalar::Bool, at))
    }

    /// Whether what `work` lowers calls only functions that are `noexcept`.
    pub(crate) fn never_throws<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<bool> {
        let outer = self.frame.may_throw.replace(false);
        let lowered = self.unevaluated(work);
        let may_throw = std::mem::replace(&mut self.frame.may_throw, outer);
        lowered.map(|_| may_throw == Some(false))
    }

    /// kport's own library counts as `noexcept`.
    pub(crate) fn may_throw(&mut self, function: &Candidate) -> Result<bool> {
        let (callable, declaration) = (&function.callable, &function.callable.declaration);
        let Some(condition) = &declaration.signature.never_throws else {
            return Ok(!callable.is_implicit()
                && !callable.is_named(ast::DESTRUCTOR)
                && !self.unit.is_builtin(declaration.start));
        };
        self.in_signature(function, |front| front.constant_condition(condition))
            .map(|holds| !holds)
            .map_err(Diagnostic::doubtful)
    }

    /// It needs no instance of a template.
    fn is_union(&self, ty: &Type) -> bool {
        let Some(class) = ty.record().map(|record| &self.classes[record.index()]) else { return false };
        let primary = class
            .instance
            .as_ref()
            .and_then(|(template, _)| self.class_templates[*template].declarations.first());
        primary.or(class.declaration.as_ref()).is_some_and(|class| class.is_union)
    }

    fn has_property(&mut self, name: &str, ty: &Type, at: At) -> Result<bool> {
        Ok(match name {
            "is_empty" => ty.record().is_some_and(|record| self.module[record].fields.is_empty() && !self.module[record].is_union),
            "is_polymorphic" => ty.record().is_some_and(|record| self.is_polymorphic(record)),
            "is_trivially_destructible" => self.all_parts(ty, &mut |front, record| front.is_left_out(record, ast::DESTRUCTOR)),
            "is_trivially_copyable" => self.all_parts(ty, &mut |front, record| {
                front.is_left_out(record, ast::DESTRUCTOR)
                    && !front.is_polymorphic(record)
                    && [ast::CONSTRUCTOR, ASSIGNMENT].iter().all(|name| !front.copying_method(record, name))
            }),
            "starts_trivially" => self.all_parts(ty, &mut |front, record| {
                let written = Overloads::of(front.own_methods(record, ast::CONSTRUCTOR, at).unwrap_or_default());
                let has_default = |member: &fields::Member| member.declaration.as_ref().is_some_and(|field| field.initializer.is_some());
                !front.is_polymorphic(record)
                    && !front.classes[record.index()].members.iter().any(has_default)
                    && !matches!(front.choose(&written, None, &[], true, at), Ok(Some(chosen)) if !chosen.callable.is_implicit())
            }),
            "is_standard_layout" => self.all_parts(ty, &mut Self::has_standard_layout),
            _ => return fail(at, format!("`{name}` is not a known trait")),
        })
    }

    /// Whether the class has no `name` that is written out, or virtual.
    fn is_left_out(&mut self, record: RecordId, name: &str) -> bool {
        let methods = self.own_methods(record, name, At::END).unwrap_or_default();
        methods.iter().all(|method| method.is_implicit() && !method.declaration.attributes.is_virtual)
    }

    fn has_standard_layout(&mut self, record: RecordId) -> bool {
        let class = &self.classes[record.index()];
        let holders = class.bases.iter().filter(|base| base.field.is_some()).count()
            + usize::from(!class.members.is_empty());
        let mut access: Vec<_> = class
            .members
            .iter()
            .filter_map(|member| Some(self.access_at(record, member.declaration.as_ref()?.start)))
            .collect();
        access.dedup();
        holders <= 1
            && access.len() <= 1
            && !class.members.iter().any(|member| member.ty.is_reference())
            && !self.is_polymorphic(record)
    }

    /// The declared types of the bases and members.
    fn part_types(&self, record: RecordId) -> Vec<Type> {
        let class = &self.classes[record.index()];
        class
            .bases
            .iter()
            .map(|base| base.record.into())
            .chain(class.members.iter().map(|member| member.ty.clone()))
            .collect()
    }

    fn all_parts(&mut self, ty: &Type, test: &mut impl FnMut(&mut Self, RecordId) -> bool) -> bool {
        let Some(record) = ty.innermost_element().record() else { return true };
        test(self, record) && self.part_types(record).iter().all(|part| self.all_parts(part, test))
    }

    /// Whether what `work` lowers is well-formed, as seen from outside any class.
    fn compiles<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<bool> {
        let result = self.in_scope(ScopeId::ROOT, |front| {
            front.while_substituting(Some(Symbol::default()), |front| front.unevaluated(work))
        });
        Ok(well_formed(result)?.is_some())
    }

    /// Whether a variable can have this class, which needs a destructor that anyone may call.
    fn can_stand_alone(&mut self, record: RecordId, at: At) -> Result<bool> {
        let may_be_pure = |member: &ast::Declaration| matches!(member, ast::Declaration::Function(method) if method.attributes.is_virtual && matches!(method.definition, Definition::Elsewhere));
        let family = self.self_and_bases(record);
        let declarations = family.iter().filter_map(|class| self.classes[class.index()].declaration.as_ref());
        if declarations.flat_map(|class| class.members.iter().flatten()).any(may_be_pure) {
            let message =
                format!("kport cannot tell whether `{}` is abstract", self.describe(&record.into()));
            return refuse(at, message, "write the answer of this trait out");
        }
        Ok(self.own_methods(record, ast::DESTRUCTOR, at).map_err(Diagnostic::doubtful)?.iter().all(
            |destructor| {
                !matches!(destructor.declaration.definition, Definition::Deleted)
                    && self.access_at(record, destructor.declaration.start) == Access::Public
            },
        ))
    }

    fn is_constructible(&mut self, ty: &Type, arguments: &[Type], at: At) -> Result<bool> {
        if let Some(record) = ty.innermost_element().record()
            && !self.can_stand_alone(record, at)?
        {
            return Ok(false);
        }
        let mut operands: Vec<_> = arguments.iter().map(|argument| any_value(argument, at)).collect();
        self.compiles(|front| match (ty.record(), operands.as_slice()) {
            (None, []) if ty.is_reference() => fail(at, "a reference needs a value"),
            (None, [Operand::Value(only)]) if !ty.is_reference() => {
                front.convert_value(only.clone(), ty, true)
            }
            _ => front.construct(ty, std::mem::take(&mut operands), at),
        })
    }

    /// In a substitution, fails if the `chosen` default constructor, or the implicit one, cannot be used.
    pub(crate) fn check_default_construction(
        &mut self,
        record: RecordId,
        chosen: Option<&Candidate>,
        at: At,
    ) -> Result<()> {
        if self.substituting.is_none() || chosen.is_some_and(|chosen| !chosen.callable.is_implicit()) {
            return Ok(());
        }
        let needs_value = |member: &fields::Member| {
            (member.ty.is_reference()
                || member.ty.is_const() && member.ty.innermost_element().record().is_none())
                && member.declaration.as_ref().is_some_and(|field| field.initializer.is_none())
        };
        if self.classes[record.index()].members.iter().any(needs_value)
            || chosen
                .is_some_and(|chosen| matches!(chosen.callable.declaration.definition, Definition::Deleted))
        {
            return fail(at, "this class has no default constructor");
        }
        chosen.map_or(Ok(()), |chosen| self.check_call_access(&chosen.callable, None, at))
    }

    /// In a substitution, fails if the function `name` that would copy `source` is deleted or hidden.
    pub(crate) fn check_copy(&mut self, record: RecordId, name: &str, source: &Operand) -> Result<()> {
        if self.substituting.is_none() {
            return Ok(());
        }
        let moves = self.can_move_from(record, source);
        match self.usable_copier(&record.into(), name, moves) {
            Some(written) => {
                written.map_or(Ok(()), |written| self.check_call_access(&written, None, source.at()))
            }
            None => fail(source.at(), "this class cannot be copied"),
        }
    }

    /// `None` if the copy or move of a `ty` is deleted, and `Some(None)` if it is implicit.
    fn usable_copier(&mut self, ty: &Type, name: &str, moves: bool) -> Option<Option<Callable>> {
        let is_fixed = match ty.kind {
            Kind::Reference(_, rvalue) => name == ASSIGNMENT || rvalue && !moves,
            _ => name == ASSIGNMENT && ty.is_const(),
        };
        let Some(record) = ty.innermost_element().record().filter(|_| !is_fixed) else {
            return (!is_fixed).then_some(None);
        };
        let (declared, parts) = (self.copiers(record, name), self.part_types(record));
        let declares_move = [ast::CONSTRUCTOR, ASSIGNMENT]
            .iter()
            .any(|name| self.copiers(record, name).iter().any(|(_, moves)| *moves));
        for moves in moves.then_some(true).into_iter().chain([false]) {
            let own = declared.iter().find(|(_, own)| *own == moves).map(|(method, _)| method.clone());
            let is_memberwise = match own.as_ref().map(|own| &own.declaration.definition) {
                Some(Definition::Deleted) => return None,
                Some(Definition::Defaulted) => true,
                Some(_) => return Some(own),
                None if moves => self.has_memberwise_move(record, name),
                None => !declares_move,
            };
            let is_usable = |part: &Type| {
                let is_private = |front: &Self, method: Callable| {
                    front.receiver_of(&method).is_some_and(|class| {
                        front.access_at(class, method.declaration.start) == Access::Private
                    })
                };
                self.usable_copier(part, name, moves)
                    .is_some_and(|method| !method.is_some_and(|method| is_private(self, method)))
            };
            if is_memberwise && parts.iter().all(is_usable) {
                return Some(own);
            }
        }
        None
    }
}

/// What `std::declval<T>()` gives.
fn any_value(ty: &Type, at: At) -> Operand {
    let reference = ty.clone().reference(true);
    Value::of_declared_type(Expr::new(ExprKind::Null, reference.stored(), at), &reference).into()
}

//! Template argument deduction: matching written types against actual ones.
//!
//! What cannot be deduced from counts as matching; the caller substitutes and checks afterwards.

use kport_ir::{Kind, Qualifiers, Scalar};

use crate::expressions::value::{Category, Operand};
use crate::names::scope::Wanted;
use crate::templates::template::{bare_name, flatten, same_argument};
use crate::*;
use ast::{TemplateArgument, TemplateParameter};

pub struct Deduction<'a> {
    head: &'a [TemplateParameter],
    scope: ScopeId,
    pub found: Vec<Option<Argument>>,
    /// The parameters whose arguments were written out.
    written: Vec<bool>,
}

impl<'a> Deduction<'a> {
    pub fn new(head: &'a [TemplateParameter], scope: ScopeId) -> Self {
        Self::starting_from(head, scope, vec![None; head.len()])
    }

    pub fn starting_from(
        head: &'a [TemplateParameter],
        scope: ScopeId,
        found: Vec<Option<Argument>>,
    ) -> Self {
        Deduction { head, scope, written: found.iter().map(Option::is_some).collect(), found }
    }

    fn parameter(&self, name: Symbol) -> Option<usize> {
        self.head.iter().position(|parameter| parameter.name == name)
    }

    fn record(&mut self, index: usize, argument: Argument) -> bool {
        self.written[index]
            || same_argument(self.found[index].get_or_insert_with(|| argument.clone()), &argument)
    }

    pub fn mentions_parameter(&self, name: &ast::Name) -> bool {
        fn in_type(deduction: &Deduction, ty: &ast::Type) -> bool {
            !matches!(ty.innermost(), ast::Type::Named(name) if !deduction.mentions_parameter(name))
                && !matches!(ty.innermost(), ast::Type::Fundamental(_))
        }
        let in_argument = |argument: &TemplateArgument| match (bare_name(argument), argument) {
            (Some(name), _) => self.mentions_parameter(name),
            (_, TemplateArgument::Type(ty)) => in_type(self, ty),
            (_, TemplateArgument::Value(_)) => false,
            (_, TemplateArgument::Expansion(..)) => true,
        };
        name.segments.iter().any(|segment| {
            self.parameter(segment.name).is_some() || segment.arguments.iter().flatten().any(in_argument)
        })
    }
}

impl Front<'_> {
    /// Deduces from one argument of a call.
    pub(crate) fn deduce_from_operand(
        &mut self,
        pattern: &ast::Type,
        operand: &Operand,
        deduction: &mut Deduction,
    ) -> bool {
        if let (Operand::List(elements, _), ast::Type::Named(name)) = (operand, pattern.innermost())
            && let (list::NAME, Some([written])) =
                (name.last().name.as_str(), name.last().arguments.as_deref())
        {
            let named = bare_name(written).cloned().map(ast::Type::Named);
            let element = if let TemplateArgument::Type(ty) = written { Some(ty) } else { named.as_ref() };
            return element.is_none_or(|element| {
                elements.iter().all(|operand| self.deduce_from_operand(element, operand, deduction))
            });
        }
        let Operand::Value(value) = operand else { return true };
        match pattern {
            ast::Type::Reference { to, rvalue } => {
                let forwards = *rvalue
                    && value.category == Category::Lvalue
                    && matches!(**to, ast::Type::Named(ref name) if name.as_plain().is_some());
                let actual = if forwards { value.ty().clone().reference(false) } else { value.ty().clone() };
                self.deduce(to, &actual, true, deduction)
            }
            ast::Type::Array(element, _) => value
                .ty()
                .decayed()
                .pointee()
                .is_none_or(|pointee| self.deduce(element, pointee, true, deduction)),
            _ => self.deduce(pattern, &value.ty().decayed(), true, deduction),
        }
    }

    /// With `loose`, the pattern may add qualifiers or name a base, as a call's parameter may.
    pub(crate) fn deduce(
        &mut self,
        pattern: &ast::Type,
        actual: &Type,
        loose: bool,
        deduction: &mut Deduction,
    ) -> bool {
        match (pattern, &actual.kind) {
            (ast::Type::Qualified(inner, wanted), _) => {
                let has = actual.qualifiers();
                let rest = Qualifiers {
                    is_const: has.is_const && !wanted.is_const,
                    is_volatile: has.is_volatile && !wanted.is_volatile,
                    ..Qualifiers::default()
                };
                let is_covered =
                    (has.is_const || !wanted.is_const) && (has.is_volatile || !wanted.is_volatile);
                (loose || is_covered) && self.deduce(inner, &actual.with_qualifiers(rest), loose, deduction)
            }
            (ast::Type::Named(name) | ast::Type::Tagged(name), _) => {
                self.deduce_named(name, actual, loose, deduction)
            }
            (ast::Type::Pointer(pattern), Kind::Pointer(pointee, _)) => {
                self.deduce(pattern, pointee, loose, deduction)
            }
            (ast::Type::Reference { to, rvalue }, Kind::Reference(actual, is_rvalue)) => {
                rvalue == is_rvalue && self.deduce(to, actual, loose, deduction)
            }
            (ast::Type::Array(pattern, written), Kind::Array(element, length)) => {
                let named = written.as_ref().and_then(|written| {
                    if let ast::ExprKind::Name(name) = &written.kind { name.as_plain() } else { None }
                });
                let length_fits = named.and_then(|name| deduction.parameter(name)).is_none_or(|index| {
                    length.spelled.iter().for_each(|spelled| drop(self.pinned_integer((**spelled).clone())));
                    deduction.record(index, Argument::Integer(length.value.into(), Scalar::ULong.into()))
                });
                length_fits && self.deduce(pattern, element, loose, deduction)
            }
            (ast::Type::Function(written), _) => self.deduce_signature(written, actual, deduction),
            (ast::Type::Pointer(to) | ast::Type::Reference { to, .. }, Kind::Enum(..))
                if self.is_function_pointer(actual) =>
            {
                match (&**to, self.function_behind(actual)) {
                    (ast::Type::Function(written), Some(function)) => {
                        self.deduce_signature(written, &function, deduction)
                    }
                    (_, Some(function)) if matches!(pattern, ast::Type::Pointer(_)) => {
                        self.deduce(to, &function, loose, deduction)
                    }
                    _ => loose,
                }
            }
            (ast::Type::MemberPointer { member, class }, _) => {
                let pointed =
                    self.member_pointer(actual).map(|known| (known.class.clone(), known.member.clone()));
                pointed.is_some_and(|(owner, ty)| {
                    self.deduce_named(class, &owner, false, deduction)
                        && self.deduce(member, &ty, loose, deduction)
                })
            }
            // A null pointer or a conversion may still make the call work if nothing is left to deduce.
            (ast::Type::Pointer(_) | ast::Type::Reference { .. } | ast::Type::Array(..), _) => loose,
            _ => true,
        }
    }

    fn deduce_signature(
        &mut self,
        written: &ast::Signature,
        actual: &Type,
        deduction: &mut Deduction,
    ) -> bool {
        let Some((result, parameters)) = self.parts_of_function(actual) else {
            return actual.kind == Kind::Function || actual.record().is_some();
        };
        let pattern = |parameter: &ast::Parameter| {
            let one = TemplateArgument::Type(parameter.ty.clone());
            parameter.pack.map_or(one.clone(), |pack| TemplateArgument::Expansion(Box::new(one), pack))
        };
        let patterns: Vec<_> = written.parameters.iter().map(pattern).collect();
        let parameters: Vec<_> = parameters.into_iter().map(Argument::Type).collect();
        self.deduce(&written.result, &result, false, deduction)
            && self.deduce_arguments(&patterns, &parameters, deduction)
    }

    fn deduce_named(
        &mut self,
        name: &ast::Name,
        actual: &Type,
        loose: bool,
        deduction: &mut Deduction,
    ) -> bool {
        let parameter = deduction.parameter(name.last().name).filter(|_| !name.is_qualified());
        let Some(patterns) = &name.last().arguments else {
            return parameter
                .is_none_or(|index| deduction.record(index, Argument::Type(actual.kind_and_qualifiers())));
        };
        if !deduction.mentions_parameter(name) {
            return true;
        }
        if let Some(fits) = self.deduce_through_alias(name, actual, loose, deduction) {
            return fits;
        }
        let mut bare = name.clone();
        bare.segments.last_mut().into_iter().for_each(|segment| segment.arguments = None);
        let named = parameter
            .is_none()
            .then(|| self.in_scope(deduction.scope, |front| front.resolve(&bare, Wanted::Type)));
        let template = named.and_then(|named| self.as_class_template(&named.ok()?));
        if parameter.is_none() && template.is_none() {
            return true;
        }
        let Some(record) = actual.record() else { return loose };
        let family = if loose { self.self_and_bases(record) } else { vec![record] };
        let instance = family
            .iter()
            .filter_map(|record| self.classes[record.index()].instance.clone())
            .find(|(of, _)| template.is_none_or(|template| template == *of));
        let Some((of, arguments)) = instance else { return loose };
        parameter.is_none_or(|index| deduction.record(index, Argument::Template(of)))
            && self.deduce_arguments(patterns, &flatten(&arguments), deduction)
    }

    /// `None` unless `name` is an alias template whose own parameters can all be deduced.
    fn deduce_through_alias(
        &mut self,
        name: &ast::Name,
        actual: &Type,
        loose: bool,
        deduction: &mut Deduction,
    ) -> Option<bool> {
        let found = self.in_scope(deduction.scope, |front| front.unresolved(name, Wanted::Type))?;
        let Entity::Alias(alias, scope) = &found else { return None };
        let mut inner = Deduction::new(alias.template.as_ref()?, *scope);
        if !self.deduce(&alias.ty, actual, loose, &mut inner) {
            return Some(false);
        }
        let arguments: Vec<_> = inner.found.into_iter().collect::<Option<_>>()?;
        Some(self.deduce_arguments(name.last().arguments.as_ref()?, &flatten(&arguments), deduction))
    }

    pub(crate) fn deduce_arguments(
        &mut self,
        patterns: &[TemplateArgument],
        actual: &[Argument],
        deduction: &mut Deduction,
    ) -> bool {
        if let Some(TemplateArgument::Expansion(inner, _)) = patterns.last() {
            let Some((leading, rest)) = actual.split_at_checked(patterns.len() - 1) else { return false };
            return self.deduce_arguments(&patterns[..leading.len()], leading, deduction)
                && self.deduce_pack(rest, deduction, |front, argument, deduction| {
                    front.deduce_argument(inner, argument, deduction)
                });
        }
        // Arguments that the pattern leaves out are defaults, unless the template is variadic.
        patterns.len() <= actual.len()
            && patterns
                .iter()
                .zip(actual)
                .all(|(pattern, actual)| self.deduce_argument(pattern, actual, deduction))
    }

    fn deduce_argument(
        &mut self,
        pattern: &TemplateArgument,
        actual: &Argument,
        deduction: &mut Deduction,
    ) -> bool {
        if let Some(index) =
            bare_name(pattern).and_then(ast::Name::as_plain).and_then(|name| deduction.parameter(name))
        {
            return deduction.record(index, actual.clone());
        }
        match (pattern, actual) {
            (TemplateArgument::Type(pattern), Argument::Type(actual)) => {
                self.deduce(pattern, actual, false, deduction)
            }
            (_, Argument::Type(actual)) => {
                bare_name(pattern).is_none_or(|name| self.deduce_named(name, actual, false, deduction))
            }
            _ => true,
        }
    }

    /// Deduces one element of the packs from each item.
    pub(crate) fn deduce_pack<T>(
        &mut self,
        items: &[T],
        deduction: &mut Deduction,
        mut each: impl FnMut(&mut Self, &T, &mut Deduction) -> bool,
    ) -> bool {
        let packs: Vec<_> = (0..deduction.head.len()).filter(|&index| deduction.head[index].pack).collect();
        let before: Vec<_> = packs.iter().map(|&index| deduction.found[index].take()).collect();
        let mut collected = vec![Vec::new(); packs.len()];
        for item in items {
            if !each(self, item, deduction) {
                return false;
            }
            packs
                .iter()
                .zip(&mut collected)
                .for_each(|(&index, elements)| elements.extend(deduction.found[index].take()));
        }
        packs.iter().zip(before).zip(collected).all(|((&index, before), elements)| {
            deduction.found[index] = before;
            elements.is_empty() || deduction.record(index, Argument::Pack(elements))
        })
    }

    /// The type that `written`, which holds `auto`, takes from an initializer.
    pub(crate) fn deduce_auto(
        &mut self,
        written: &ast::Type,
        operand: &Operand,
        source: Option<&ast::Expr>,
        at: At,
    ) -> Result<Type> {
        if let (ast::Type::DecltypeAuto, Operand::Value(value)) = (written, operand) {
            return match source.filter(|source| types::names_entity(source)) {
                Some(name) => self.decltype(name),
                None => Ok(value.declared_type()),
            };
        }
        let (name, mut pattern) = (symbol("(auto)"), written.clone());
        pattern.replace_auto(&ast::Name::plain(name, at));
        let head = [TemplateParameter {
            name,
            kind: ast::TemplateParameterKind::Type,
            default: None,
            pack: false,
            constraints: Vec::new(),
        }];
        let mut deduction = Deduction::new(&head, self.scope);
        if !self.deduce_from_operand(&pattern, operand, &mut deduction) || deduction.found[0].is_none() {
            return fail(at, "`auto` cannot be deduced from this initializer");
        }
        let (scope, _) = self.bind_arguments(&head, self.scope, deduction.found, at)?;
        self.in_scope(scope, |front| front.resolve_type(&pattern, at))
    }
}

pub fn may_refer(ty: &ast::Type) -> bool {
    matches!(ty, ast::Type::Reference { .. } | ast::Type::DecltypeAuto)
}

pub fn is_deduced(ty: &ast::Type) -> bool {
    matches!(ty.innermost(), ast::Type::Auto | ast::Type::DecltypeAuto)
}

//! Template arguments, and the instances of class templates.

use kport_ir::Kind;

use crate::expressions::value::Value;
use crate::names::scope::{ScopeKind, Wanted};
use crate::templates::deduce::Deduction;
use crate::*;
use ast::{TemplateArgument, TemplateParameter, TemplateParameterKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    Type(Type),
    Integer(i128, Type),
    /// A function, as the empty class that stands for it.
    Function(RecordId),
    Template(usize),
    Pack(Vec<Argument>),
}

pub fn flatten(arguments: &[Argument]) -> Vec<Argument> {
    arguments
        .iter()
        .flat_map(
            |argument| {
                if let Argument::Pack(pack) = argument { pack.clone() } else { vec![argument.clone()] }
            },
        )
        .collect()
}

pub struct ClassTemplate {
    pub scope: ScopeId,
    /// The primary template's declarations, of which one at most has members.
    pub declarations: Vec<Rc<ast::Class>>,
    pub specializations: Vec<Rc<ast::Class>>,
    pub instances: HashMap<Vec<Argument>, RecordId>,
    /// Set for an alias template that is passed as a template argument, which then has no declarations.
    pub alias: Option<Rc<ast::Alias>>,
}

impl Front<'_> {
    pub(crate) fn template_arguments(
        &mut self,
        written: &[TemplateArgument],
        at: At,
    ) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        for argument in written {
            match argument {
                TemplateArgument::Expansion(inner, pattern) => {
                    arguments.extend(self.expand(*pattern, |front| front.template_argument(inner, at))?)
                }
                _ => arguments.push(self.template_argument(argument, at)?),
            }
        }
        Ok(arguments)
    }

    pub(crate) fn template_argument(&mut self, written: &TemplateArgument, at: At) -> Result<Argument> {
        if let Some(template) = bare_name(written).and_then(|name| self.alias_template(name)) {
            return Ok(Argument::Template(template));
        }
        let value = match (bare_name(written), written) {
            (Some(name), _) => match self.resolve(name, Wanted::Anything)? {
                Entity::Type(ty) => return Ok(Argument::Type(ty.kind_and_qualifiers())),
                Entity::ClassTemplate(template) => return Ok(Argument::Template(template)),
                entity => self.entity_value(entity, name)?,
            },
            (_, TemplateArgument::Type(ast::Type::Function(signature))) => {
                return self.function_type(signature, at).map(Argument::Type);
            }
            (_, TemplateArgument::Type(ty)) => {
                return Ok(Argument::Type(self.resolve_type(ty, at)?.kind_and_qualifiers()));
            }
            (_, TemplateArgument::Value(expr)) => self.constant_operand(expr)?,
            (_, TemplateArgument::Expansion(_, pattern)) => {
                return fail(pattern.start, "a pack cannot be expanded here");
            }
        };
        if let Some(record) =
            value.ty().record().filter(|record| self.classes[record.index()].stands_for.is_some())
        {
            return Ok(Argument::Function(record));
        }
        let expr = self.arithmetic_operand(value, None)?;
        let ty = expr.ty.unqualified().kind_and_qualifiers();
        Ok(Argument::Integer(self.pinned_integer(expr)?, ty))
    }

    /// The template that stands for `name`, if that is an alias template without its arguments.
    fn alias_template(&mut self, name: &ast::Name) -> Option<usize> {
        let found = name.last().arguments.is_none().then(|| self.unresolved(name, Wanted::Anything))??;
        let Entity::Alias(alias, scope) = found else { return None };
        alias.template.as_ref()?;
        let is_it = |known: &ClassTemplate| {
            known.scope == scope && known.alias.as_ref().is_some_and(|known| known.at == alias.at)
        };
        Some(self.class_templates.iter().position(is_it).unwrap_or_else(|| {
            let (declarations, specializations, instances) = Default::default();
            self.class_templates.push(ClassTemplate {
                scope,
                declarations,
                specializations,
                instances,
                alias: Some(alias),
            });
            self.class_templates.len() - 1
        }))
    }

    /// Binds arguments that were all written out.
    pub(crate) fn bind_written_arguments(
        &mut self,
        head: &[TemplateParameter],
        parent: ScopeId,
        written: Vec<Argument>,
        at: At,
    ) -> Result<(ScopeId, Vec<Argument>)> {
        let given =
            distribute(head, written).ok_or_else(|| Diagnostic::new(at, "too many template arguments"))?;
        self.bind_arguments(head, parent, given, at)
    }

    /// Makes the scope in which each parameter names its argument, filling in the defaults.
    pub(crate) fn bind_arguments(
        &mut self,
        head: &[TemplateParameter],
        parent: ScopeId,
        given: Vec<Option<Argument>>,
        at: At,
    ) -> Result<(ScopeId, Vec<Argument>)> {
        let scope = self.new_scope(ScopeKind::Template, parent);
        self.detached(scope, at, |front| {
            let mut arguments = Vec::new();
            for (parameter, given) in head.iter().zip(given) {
                let argument = match (given, &parameter.default) {
                    (Some(given), _) => given,
                    (None, _) if parameter.pack => Argument::Pack(Vec::new()),
                    (None, Some(default)) => front.template_argument(default, at)?,
                    (None, None) => {
                        return fail(
                            at,
                            format!("the template parameter `{}` has no argument", parameter.name),
                        );
                    }
                };
                let argument = front.fit_argument(parameter, argument, at)?;
                front.bind(scope, parameter.name, At(0), argument_entity(&argument, at));
                arguments.push(argument);
            }
            if !front.is_ordering {
                front.require_constraints(head.iter().flat_map(|parameter| &parameter.constraints))?;
            }
            Ok((scope, arguments))
        })
    }

    fn fit_argument(
        &mut self,
        parameter: &TemplateParameter,
        argument: Argument,
        at: At,
    ) -> Result<Argument> {
        Ok(match (&parameter.kind, argument) {
            (_, Argument::Pack(pack)) => Argument::Pack(
                pack.into_iter()
                    .map(|element| self.fit_argument(parameter, element, at))
                    .collect::<Result<_>>()?,
            ),
            (TemplateParameterKind::Type, argument @ Argument::Type(_))
            | (TemplateParameterKind::Template, argument @ Argument::Template(_))
            | (TemplateParameterKind::Value(_), argument @ Argument::Function(_))
            | (TemplateParameterKind::Value(ast::Type::Auto), argument @ Argument::Integer(..)) => argument,
            (TemplateParameterKind::Template, Argument::Type(ty))
                if self.as_class_template(&Entity::Type(ty.clone())).is_some() =>
            {
                Argument::Template(self.as_class_template(&Entity::Type(ty)).unwrap_or_default())
            }
            (TemplateParameterKind::Value(ty), Argument::Integer(value, given)) => {
                let ty = self.resolve_type(ty, at)?.unqualified().kind_and_qualifiers();
                // A made-up type could hold no value.
                let ty = if self.is_ordering && ty.record().is_some() { given } else { ty };
                Argument::Integer(ty.scalar().map_or(value, |scalar| scalar.wrap(value)), ty)
            }
            _ => {
                return fail(
                    at,
                    format!(
                        "the argument for the template parameter `{}` is of the wrong kind",
                        parameter.name
                    ),
                );
            }
        })
    }

    /// Inside a class template, its name is both the instance and the template.
    pub(crate) fn as_class_template(&self, entity: &Entity) -> Option<usize> {
        match entity {
            Entity::ClassTemplate(template) => Some(*template),
            Entity::Type(ty) => {
                self.classes[ty.record()?.index()].instance.as_ref().map(|(template, _)| *template)
            }
            _ => None,
        }
    }

    pub(crate) fn class_instance(
        &mut self,
        index: usize,
        written: Vec<Argument>,
        at: At,
    ) -> Result<RecordId> {
        let template = &self.class_templates[index];
        if let Some(&record) = template.instances.get(&written) {
            return Ok(record);
        }
        let parent = template.scope;
        let (primary, arguments) = self.with_defaults(index, written, at)?;
        let key = flatten(&arguments);
        if let Some(&record) = self.class_templates[index].instances.get(&key) {
            return Ok(record);
        }
        let mut identity = self.identity(&primary.name.last().name, primary.start);
        identity.suffixes = self.argument_suffixes(&arguments);
        let record = self.new_class(identity, parent);
        self.classes[record.index()].instance = Some((index, arguments));
        self.class_templates[index].instances.insert(key, record);
        Ok(record)
    }

    /// All of an instance's arguments, and the declaration that has the defaults.
    fn with_defaults(
        &mut self,
        index: usize,
        written: Vec<Argument>,
        at: At,
    ) -> Result<(Rc<ast::Class>, Vec<Argument>)> {
        let template = &self.class_templates[index];
        let defaults = |class: &&Rc<ast::Class>| {
            head_of(class).iter().filter(|parameter| parameter.default.is_some()).count()
        };
        let (primary, parent) = (template.declarations.iter().max_by_key(defaults).cloned(), template.scope);
        let primary = primary.ok_or_else(|| Diagnostic::new(at, "this template is only ever specialised"))?;
        let (_, arguments) = self.bind_written_arguments(head_of(&primary), parent, written, at)?;
        Ok((primary, arguments))
    }

    /// As `match_pattern`, where each argument that the specialisation leaves out must be the default.
    fn match_specialization(
        &mut self,
        index: usize,
        class: &ast::Class,
        arguments: &[Argument],
        at: At,
    ) -> Result<Option<ScopeId>> {
        let (pattern, actual) = (pattern_of(class), flatten(arguments));
        let matched =
            self.match_pattern(head_of(class), pattern, self.class_templates[index].scope, arguments, at)?;
        if matched.is_none()
            || pattern.len() >= actual.len()
            || matches!(pattern.last(), Some(TemplateArgument::Expansion(..)))
        {
            return Ok(matched);
        }
        let full = well_formed(self.with_defaults(index, actual[..pattern.len()].to_vec(), at))?;
        Ok(matched.filter(|_| full.is_some_and(|(_, full)| flatten(&full) == actual)))
    }

    /// Chooses the definition of an instance, and gives the scope of its template arguments.
    pub(crate) fn choose_specialization(
        &mut self,
        index: usize,
        arguments: &[Argument],
        at: At,
    ) -> Result<Option<(Rc<ast::Class>, ScopeId)>> {
        let parent = self.class_templates[index].scope;
        let mut best: Option<(Rc<ast::Class>, ScopeId)> = None;
        let name = self.class_templates[index]
            .declarations
            .first()
            .map(|class| (class.name.last().name, class.start));
        let mut doubt = name
            .filter(|(_, start)| !self.unit.is_builtin(*start))
            .and_then(|(name, _)| self.unread_specialization(name));
        for class in self.class_templates[index].specializations.clone() {
            let matched = self.while_substituting(Some(class.name.last().name), |front| {
                front.match_specialization(index, &class, arguments, at)
            });
            let scope = match matched {
                Ok(Some(scope)) => scope,
                Ok(None) => continue,
                Err(error) => {
                    doubt.get_or_insert(error);
                    continue;
                }
            };
            let is_better = match &best {
                Some((rival, _)) => {
                    let [own, other] =
                        [&class, rival].map(|class| (constraint::of_head(head_of(class)), parent));
                    let is_special = self.is_instance_of_pattern(&class, rival, index, at);
                    rival.members.is_none()
                        || is_special
                            && !(self.is_instance_of_pattern(rival, &class, index, at)
                                && self.is_more_constrained(other, own))
                }
                None => true,
            };
            if is_better {
                best = Some((class, scope));
            }
        }
        // Nothing is more special than a full specialisation.
        if let Some(error) =
            doubt.filter(|_| best.as_ref().is_none_or(|(class, _)| !head_of(class).is_empty()))
        {
            return Err(error.note(at, "C++ may choose that specialisation here"));
        }
        let inside = self.class_templates[index].declarations.iter().find(|class| class.members.is_some());
        let primary = match (inside, name) {
            (None, Some((name, _))) if best.is_none() => self.detached_class(name, parent)?,
            _ => inside.map(|primary| (primary.clone(), parent)),
        };
        if let Some((primary, parent)) = primary.filter(|_| best.is_none()) {
            let (scope, _) = self.bind_arguments(
                head_of(&primary),
                parent,
                arguments.iter().cloned().map(Some).collect(),
                at,
            )?;
            best = Some((primary, scope));
        }
        Ok(best)
    }

    /// The scope of `head`'s parameters, if they can make `pattern` equal to `actual`.
    pub(crate) fn match_pattern(
        &mut self,
        head: &[TemplateParameter],
        pattern: &[TemplateArgument],
        parent: ScopeId,
        arguments: &[Argument],
        at: At,
    ) -> Result<Option<ScopeId>> {
        // A pattern may leave out default arguments, but not elements of a pack.
        let (actual, variadic) = (&flatten(arguments), matches!(arguments.last(), Some(Argument::Pack(_))));
        let mut deduction = Deduction::new(head, parent);
        if !self.deduce_arguments(pattern, actual, &mut deduction) {
            return Ok(None);
        }
        let Some((scope, _)) = well_formed(self.bind_arguments(head, parent, deduction.found, at))? else {
            return Ok(None);
        };
        let (mut rest, mut doubt) = (actual.iter(), None);
        for written in pattern {
            match well_formed(
                self.detached(scope, at, |front| front.template_arguments(std::slice::from_ref(written), at)),
            ) {
                Ok(Some(own))
                    if own
                        .iter()
                        .all(|own| rest.next().map_or(!variadic, |other| same_argument(own, other))) => {}
                Ok(_) => return Ok(None),
                Err(error) => {
                    let named = bare_name(written).cloned().map(ast::Type::Named);
                    let ty = if let TemplateArgument::Type(ty) = written { Some(ty) } else { named.as_ref() };
                    if matches!(rest.next(), Some(Argument::Type(_)))
                        && ty.is_some_and(|ty| self.is_unknown_type(ty, scope))
                    {
                        return Ok(None);
                    }
                    doubt.get_or_insert(error);
                }
            }
        }
        doubt.map_or(Ok((rest.len() == 0 || !variadic).then_some(scope)), Err)
    }

    /// Whether `class`'s pattern is a special case of `rival`'s.
    fn is_instance_of_pattern(
        &mut self,
        class: &ast::Class,
        rival: &ast::Class,
        index: usize,
        at: At,
    ) -> bool {
        let parent = self.class_templates[index].scope;
        // Only a pack stands for all that a pack may hold.
        let pack_of = |class| {
            pattern_of(class).iter().position(|argument| matches!(argument, TemplateArgument::Expansion(..)))
        };
        if pack_of(class).is_some_and(|own| pack_of(rival).is_none_or(|other| other > own)) {
            return false;
        }
        let general = self.bind_placeholders(head_of(class), parent, at);
        let outer = std::mem::replace(&mut self.is_ordering, true);
        let matched = self
            .detached(general, at, |front| front.template_arguments(pattern_of(class), at))
            .map(|general| self.with_defaults(index, general.clone(), at).map_or(general, |(_, full)| full))
            .and_then(|general| self.match_specialization(index, rival, &general, at));
        self.is_ordering = outer;
        matches!(matched, Ok(Some(_)))
    }

    /// Binds each parameter to an argument that equals no other, for ordering templates by how special they are.
    pub(crate) fn bind_placeholders(
        &mut self,
        head: &[TemplateParameter],
        parent: ScopeId,
        at: At,
    ) -> ScopeId {
        let scope = self.new_scope(ScopeKind::Template, parent);
        for parameter in head {
            let unique = self.new_class(Identity::default(), parent);
            let argument = match parameter.kind {
                TemplateParameterKind::Value(_) => {
                    Argument::Integer(0x3fff_0000 + i128::from(unique.0), kport_ir::Scalar::Int.into())
                }
                _ => Argument::Type(unique.into()),
            };
            let argument = if parameter.pack { Argument::Pack(vec![argument]) } else { argument };
            self.bind(scope, parameter.name, At(0), argument_entity(&argument, at));
        }
        scope
    }

    pub(crate) fn describe_arguments(&self, arguments: &[Argument]) -> String {
        let described: Vec<_> =
            flatten(arguments).iter().map(|argument| self.argument_text(argument, Self::describe)).collect();
        format!("<{}>", described.join(", "))
    }

    pub(crate) fn argument_suffixes(&self, arguments: &[Argument]) -> Vec<Symbol> {
        flatten(arguments)
            .iter()
            .map(|argument| symbol(self.argument_text(argument, Self::type_suffix).replace('-', "minus")))
            .collect()
    }

    fn argument_text(&self, argument: &Argument, of_type: fn(&Self, &Type) -> String) -> String {
        match argument {
            Argument::Type(ty) => of_type(self, ty),
            Argument::Integer(value, ty) if ty.is_bool() => (*value != 0).to_string(),
            Argument::Integer(value, _) => value.to_string(),
            Argument::Function(record) => self.module[*record].identity.name.to_string(),
            Argument::Template(index) => self.class_templates[*index]
                .declarations
                .first()
                .map_or_else(String::new, |class| class.name.to_string()),
            Argument::Pack(_) => String::new(),
        }
    }
}

pub fn same_argument(first: &Argument, second: &Argument) -> bool {
    match (first, second) {
        (Argument::Integer(first, _), Argument::Integer(second, _)) => first == second,
        _ => first == second,
    }
}

pub fn head_of(class: &ast::Class) -> &[TemplateParameter] {
    class.template.as_deref().unwrap_or_default()
}

pub fn pattern_of(class: &ast::Class) -> &[TemplateArgument] {
    class.name.last().arguments.as_deref().unwrap_or_default()
}

/// The name, if the argument is nothing more; the parser cannot always tell what it names.
pub fn bare_name(argument: &TemplateArgument) -> Option<&ast::Name> {
    match argument {
        TemplateArgument::Type(ast::Type::Named(name)) => Some(name),
        TemplateArgument::Value(expr) => {
            if let ast::ExprKind::Name(name) = &expr.kind {
                Some(name)
            } else {
                None
            }
        }
        _ => None,
    }
}

/// Hands written arguments to the parameters in order; a pack takes the rest.
pub fn distribute(head: &[TemplateParameter], written: Vec<Argument>) -> Option<Vec<Option<Argument>>> {
    let mut written = written.into_iter().peekable();
    let take = |parameter: &TemplateParameter| match written.peek() {
        Some(_) if parameter.pack => Some(Argument::Pack(written.by_ref().collect())),
        _ => written.next(),
    };
    let given = head.iter().map(take).collect();
    written.next().is_none().then_some(given)
}

pub fn argument_entity(argument: &Argument, at: At) -> Entity {
    match argument {
        Argument::Type(ty) => Entity::Type(ty.clone()),
        Argument::Integer(_, ty) if ty.scalar().is_none() => {
            Entity::Value(Value::prvalue(Expr::zero(&Kind::Null.into(), at)))
        }
        Argument::Integer(value, ty) => Entity::Value(Value::prvalue(Expr::integer(*value, ty.clone(), at))),
        Argument::Function(record) => Entity::Value(Value::prvalue(Expr::zero(&(*record).into(), at))),
        Argument::Template(template) => Entity::ClassTemplate(*template),
        Argument::Pack(pack) => {
            Entity::Pack(pack.iter().map(|element| argument_entity(element, at)).collect(), None)
        }
    }
}

//! Finds the body that belongs to a declaration: a later definition, an out-of-line one or a specialisation.

use crate::expressions::overload::{Candidate, same_parameters};
use crate::names::scope::{ScopeKind, functions_among};
use crate::templates::template::{bare_name, flatten, same_argument};
use crate::*;

impl Front<'_> {
    /// The definition, as a candidate of its own; `chosen` itself if there is no other.
    pub(crate) fn definition(&mut self, chosen: &Candidate) -> Result<Candidate> {
        let (name, home) = (chosen.callable.declaration.name.last().name, chosen.callable.scope);
        let mut rivals = self.detached_definitions.get(&name).cloned().unwrap_or_default();
        rivals.sort_by_key(|rival| !rival.declaration.templates.iter().any(|head| head.is_empty()));
        if !chosen.callable.has_body() {
            let siblings: Vec<_> =
                self.own_entries(home, name).iter().map(|(_, entity)| entity.clone()).collect();
            rivals.extend(functions_among(&siblings));
        }
        for rival in rivals
            .iter()
            .filter(|rival| rival.has_body() && !Rc::ptr_eq(&rival.declaration, &chosen.callable.declaration))
        {
            if let Some(definition) = viable(self.as_definition_of(rival, chosen))?.flatten() {
                return Ok(definition);
            }
        }
        Ok(chosen.clone())
    }

    fn enclosing_class(&self, scope: ScopeId, name: Symbol) -> Option<&Class> {
        self.enclosing(scope).find_map(|scope| match self.scope_data(scope).kind {
            ScopeKind::Class(record) if self.module[record].identity.name == name => {
                Some(&self.classes[record.index()])
            }
            _ => None,
        })
    }

    /// The definition of a member class that stands outside its class template, with the scope of its names.
    pub(crate) fn detached_class(
        &mut self,
        name: Symbol,
        home: ScopeId,
    ) -> Result<Option<(Rc<ast::Class>, ScopeId)>> {
        for (class, outer) in self.detached_classes.get(&name).cloned().unwrap_or_default() {
            if let Some(scope) =
                viable(self.scope_for_definition((&class.name, outer), &class.outer_templates, home))?
                    .flatten()
            {
                return Ok(Some((class, scope)));
            }
        }
        Ok(None)
    }

    fn as_definition_of(&mut self, rival: &Callable, chosen: &Candidate) -> Result<Option<Candidate>> {
        let at = rival.declaration.name.at;
        let own_heads = usize::from(!chosen.callable.head().is_empty());
        let classes = rival.declaration.name.outer_instances();
        let outer_heads = rival.declaration.templates.len().checked_sub(own_heads);
        let Some(outer_heads) = outer_heads.filter(|&heads| {
            rival.declaration.templates[..heads].iter().filter(|head| !head.is_empty()).count() <= classes
        }) else {
            return Ok(None);
        };
        let Some(mut scope) = self.scope_for_definition(
            (&rival.declaration.name, rival.scope),
            &rival.declaration.templates[..outer_heads],
            chosen.callable.scope,
        )?
        else {
            return Ok(None);
        };
        if own_heads > 0 && !rival.is_specialization() {
            if rival.head().len() != chosen.arguments.len() || chosen.callable.has_body() {
                return Ok(None);
            }
            scope = self
                .bind_arguments(
                    rival.head(),
                    scope,
                    chosen.arguments.iter().cloned().map(Some).collect(),
                    at,
                )?
                .0;
        }
        if let Some(written) = &rival.declaration.name.last().arguments {
            let written = self.detached(scope, at, |front| front.template_arguments(written, at))?;
            if !written
                .iter()
                .zip(flatten(&chosen.arguments))
                .all(|(written, actual)| same_argument(written, &actual))
            {
                return Ok(None);
            }
        }
        let callable = Callable { declaration: rival.declaration.clone(), scope: chosen.callable.scope };
        let parameters = self.parameter_types(&callable, scope)?;
        let same_receiver = {
            let (own, other) = (&rival.declaration.signature, &chosen.callable.declaration.signature);
            own.qualifiers == other.qualifiers && own.for_rvalues == other.for_rvalues
        };
        let definition = Candidate { callable, scope, parameters, ..chosen.clone() };
        if !same_receiver || !same_parameters(&definition.parameters, &chosen.parameters) {
            return Ok(None);
        }
        let is_deduced = deduce::is_deduced(&rival.declaration.signature.result);
        Ok((is_deduced || self.written_result_type(&definition)? == self.written_result_type(chosen)?)
            .then_some(definition))
    }

    /// The scope for the definition of a member, if the qualifiers of its `name`, which stands in `outer`, lead to `home`.
    pub(crate) fn scope_for_definition(
        &mut self,
        (name, outer): (&ast::Name, ScopeId),
        class_heads: &[ast::TemplateHead],
        home: ScopeId,
    ) -> Result<Option<ScopeId>> {
        let Some(head) = class_heads.iter().find(|head| !head.is_empty()) else {
            let named = self.detached(outer, name.at, |front| front.qualifier_scope(name))?;
            return Ok((named.unwrap_or(outer) == home).then_some(home));
        };
        let Some(segment) = name.segments.iter().find(|segment| segment.arguments.is_some()) else {
            return Ok(None);
        };
        let pattern = segment.arguments.as_deref().unwrap_or_default();
        let class = self.enclosing_class(home, segment.name);
        let Some(((_, arguments), declaration)) =
            class.and_then(|class| class.instance.clone().zip(class.declaration.clone()))
        else {
            return Ok(None);
        };
        let is_parameter = |(argument, parameter): (&ast::TemplateArgument, &ast::TemplateParameter)| {
            parameter.pack || bare_name(argument).and_then(ast::Name::as_plain) == Some(parameter.name)
        };
        let is_for_primary = pattern.len() == head.len() && pattern.iter().zip(head.iter()).all(is_parameter);
        if is_for_primary != declaration.name.last().arguments.is_none()
            || head.len() != template::head_of(&declaration).len()
        {
            return Ok(None);
        }
        let Some(mut scope) = self.match_pattern(head, pattern, home, &arguments, name.at)? else {
            return Ok(None);
        };
        // In `Outer<T>::Inner<U>::member`, the inner class has a head too.
        let inner_heads = class_heads.iter().filter(|head| !head.is_empty()).skip(1);
        for (head, segment) in
            inner_heads.zip(name.segments.iter().filter(|segment| segment.arguments.is_some()).skip(1))
        {
            let arguments = self.enclosing_class(home, segment.name).and_then(|class| class.instance.clone());
            let pattern = segment.arguments.as_deref().unwrap_or_default();
            match self.match_pattern(head, pattern, scope, &arguments.unwrap_or_default().1, name.at)? {
                Some(inner) => scope = inner,
                None => return Ok(None),
            }
        }
        let named = self.detached(scope, name.at, |front| front.qualifier_scope(name))?;
        Ok((named == Some(home)).then_some(scope))
    }
}

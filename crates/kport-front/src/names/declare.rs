//! Enters declarations into scopes, without resolving them.

use crate::names::scope::{ScopeKind, Wanted};
use crate::*;
use ast::Declaration;

impl Front<'_> {
    pub(crate) fn declare(&mut self, declaration: &Declaration) -> Result<()> {
        let scope = self.scope;
        match declaration {
            Declaration::Namespace { name, inline, members, at } => {
                let namespace = self.namespace(*name, *inline, *at);
                self.in_scope(namespace, |front| {
                    members.iter().try_for_each(|member| front.declare(member))
                })?;
            }
            // Host code names namespaces of headers that were skipped, which is no error.
            Declaration::NamespaceAlias(alias, target) => {
                if let Ok(namespace) = self.resolve(target, Wanted::Type) {
                    self.bind(scope, *alias, target.at, namespace);
                }
            }
            Declaration::UsingNamespace(target) => {
                if let Ok(namespace) =
                    self.resolve(target, Wanted::Type).and_then(|named| self.scope_of(named, target))
                {
                    self.import(scope, target.at, namespace);
                }
            }
            Declaration::Using(name) => self.declare_using(name, scope),
            Declaration::UsingEach(name, pattern) => {
                _ = self.expand(*pattern, |front| {
                    front.declare_using(name, scope);
                    Ok(())
                })?
            }
            Declaration::Alias(alias) => {
                self.bind(scope, alias.name, alias.at, Entity::Alias(alias.clone(), scope))
            }
            Declaration::Class(class) => {
                self.declare_class(class);
                if class.template.is_none() && self.launches_in(class) {
                    self.launches.classes.push((class.name.clone(), scope));
                }
            }
            Declaration::Enum(declaration) => {
                self.bind(scope, declaration.name, declaration.at, Entity::Enum(declaration.clone(), scope));
                for &(name, _, at) in declaration.enumerators.iter().filter(|_| !declaration.scoped) {
                    self.bind(scope, name, at, Entity::Enumerator(declaration.clone(), scope, name));
                }
            }
            Declaration::Function(function) => self.declare_function(function),
            Declaration::Instantiation(function) => {
                self.instantiations.push(Callable { declaration: function.clone(), scope })
            }
            Declaration::Variable(variable) if !variable.name.is_qualified() => {
                self.bind(
                    scope,
                    variable.name.last().name,
                    variable.name.at,
                    Entity::Variable(variable.clone(), scope),
                );
            }
            Declaration::ClassInstantiation(name) => self.launches.classes.push((name.clone(), scope)),
            Declaration::Variable(variable) => self
                .detached_variables
                .entry(variable.name.last().name)
                .or_default()
                .push((variable.clone(), scope)),
            Declaration::Bindings(..) => {}
            Declaration::StaticAssert(condition, message) => {
                self.static_assertion(condition, message.as_deref())?
            }
            Declaration::Unparsed(unparsed) => self.declare_unparsed(unparsed),
        }
        Ok(())
    }

    fn declare_unparsed(&mut self, unparsed: &Rc<ast::Unparsed>) {
        self.unparsed.push(unparsed.clone());
        if let Some(function) = unparsed.outline.clone().filter(|_| !self.unit.is_opencl) {
            let (name, start, scope) = (function.name.last().name, function.start, self.scope);
            let home = if function.attributes.is_friend { self.enclosing_namespace(scope) } else { scope };
            self.bind(home, name, start, Entity::Function(Callable { declaration: function, scope }));
        }
    }

    fn namespace(&mut self, name: Symbol, inline: bool, at: At) -> ScopeId {
        if let Some((_, Entity::Namespace(existing))) = self.own_entries(self.scope, name).first() {
            return *existing;
        }
        let namespace = self.new_scope(ScopeKind::Namespace(name), self.scope);
        self.bind(self.scope, name, at, Entity::Namespace(namespace));
        if inline {
            self.import(self.scope, At(0), namespace);
        }
        namespace
    }

    fn declare_using(&mut self, name: &ast::Name, home: ScopeId) {
        if let [.., base, last] = name.segments.as_slice()
            && base.name == last.name
            && let ScopeKind::Class(record) = self.scope_data(home).kind
        {
            self.classes[record.index()].inherited_constructors.push((name.clone(), self.scope));
            return;
        }
        self.bind(home, name.last().name, name.at, Entity::Using(Rc::new(name.clone()), self.scope));
    }

    fn declare_function(&mut self, function: &Rc<ast::Function>) {
        let callable = Callable { declaration: function.clone(), scope: self.scope };
        let name = function.name.last().name;
        if function.attributes.is_friend && matches!(function.definition, ast::Definition::Elsewhere) {
            return;
        }
        // A prototype in a function only repeats the one that counts.
        if self.scope_data(self.scope).kind == ScopeKind::Block && !self.unit.is_opencl {
            return;
        }
        if function.name.is_qualified() || callable.is_specialization() {
            self.detached_definitions.entry(name).or_default().push(callable.clone());
        } else if function.attributes.is_friend {
            self.bind(
                self.enclosing_namespace(self.scope),
                name,
                function.start,
                Entity::Function(callable.clone()),
            );
        } else {
            self.bind(self.scope, name, function.start, Entity::Function(callable.clone()));
        }
        if matches!(self.scope_data(self.scope).kind, ScopeKind::Namespace(_))
            && !self.unit.is_builtin(function.start)
        {
            self.functions.push(callable);
        }
    }

    fn static_assertion(&mut self, condition: &ast::Expr, message: Option<&str>) -> Result<()> {
        let in_block = self.scope_data(self.scope).kind == ScopeKind::Block;
        let holds = match in_block {
            true => self.constant_condition(condition),
            false => self.detached(self.scope, condition.at, |front| front.constant_condition(condition)),
        };
        match holds {
            Ok(false) => refuse(
                condition.at,
                format!(
                    "static assertion failed{}",
                    message.map_or_else(String::new, |text| format!(": {text}"))
                ),
                "check the template arguments and the macros that it tests",
            ),
            // Outside functions it may be about host types, which are not known here.
            Err(error) if in_block => Err(error),
            _ => Ok(()),
        }
    }
}

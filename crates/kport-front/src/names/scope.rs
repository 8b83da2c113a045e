//! Scopes and name look-up.

use std::rc::Rc;

use crate::statements::local::LocalVariable;
use crate::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(u32);

impl ScopeId {
    pub const ROOT: Self = ScopeId(0);
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScopeKind {
    Namespace(Symbol),
    Class(RecordId),
    Block,
    /// Holds template arguments.
    Template,
}

pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub entries: SymbolMap<Vec<(At, Entity)>>,
    /// Namespaces that `using namespace` opened, or a class's bases.
    /// Each counts from a position on; a base that depends on a template parameter only as a last resort.
    pub imports: Vec<(At, ScopeId)>,
}

impl Scope {
    pub fn root() -> Self {
        Scope {
            kind: ScopeKind::Namespace(Symbol::default()),
            parent: None,
            entries: SymbolMap::default(),
            imports: Vec::new(),
        }
    }
}

/// What a name stands for. The variants that hold syntax are resolved on first use.
#[derive(Clone)]
pub enum Entity {
    Namespace(ScopeId),
    Type(Type),
    Alias(Rc<ast::Alias>, ScopeId),
    ClassTemplate(usize),
    Enum(Rc<ast::Enum>, ScopeId),
    Enumerator(Rc<ast::Enum>, ScopeId, Symbol),
    Function(Callable),
    Overloads(Rc<Overloads>),
    Variable(Rc<ast::Variable>, ScopeId),
    Value(value::Value),
    Local(Rc<LocalVariable>),
    Field(RecordId, Symbol),
    /// A parameter pack, and the element that the expansion in progress is at.
    Pack(Rc<[Entity]>, Option<usize>),
    Using(Rc<ast::Name>, ScopeId),
    /// A name that hides others, but whose meaning is not known here.
    Failed(Rc<Diagnostic>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Anything,
    /// A type, a template of one, or a namespace.
    Type,
    /// A class or an enum, but not a typedef.
    Tag,
}

impl Wanted {
    fn accepts(self, entity: &Entity) -> bool {
        match entity {
            Entity::Type(_) | Entity::ClassTemplate(_) | Entity::Enum(..) | Entity::Using(..) => true,
            Entity::Namespace(_) | Entity::Alias(..) | Entity::Pack(..) | Entity::Failed(_) => {
                self != Wanted::Tag
            }
            _ => self == Wanted::Anything,
        }
    }
}

impl Front<'_> {
    pub(crate) fn scope_data(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0 as usize]
    }

    pub(crate) fn new_scope(&mut self, kind: ScopeKind, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { kind, parent: Some(parent), ..Scope::root() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    pub(crate) fn in_block<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let block = self.new_scope(ScopeKind::Block, self.scope);
        self.in_scope(block, work)
    }

    pub(crate) fn bind(&mut self, scope: ScopeId, name: Symbol, at: At, entity: Entity) {
        self.scopes[scope.0 as usize].entries.entry(name).or_default().push((at, entity));
    }

    pub(crate) fn import(&mut self, scope: ScopeId, since: At, imported: ScopeId) {
        self.scopes[scope.0 as usize].imports.push((since, imported));
    }

    pub(crate) fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scope_data(scope).parent)
    }

    pub(crate) fn enclosing_namespace(&self, scope: ScopeId) -> ScopeId {
        let is_namespace = |&scope: &ScopeId| matches!(self.scope_data(scope).kind, ScopeKind::Namespace(_));
        self.enclosing(scope).find(is_namespace).unwrap_or(ScopeId::ROOT)
    }

    pub(crate) fn own_entries(&self, scope: ScopeId, name: Symbol) -> &[(At, Entity)] {
        self.scope_data(scope).entries.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The meanings of `name` in one scope and what it imports, as seen from `at`.
    pub(crate) fn find_in(&self, scope: ScopeId, name: Symbol, wanted: Wanted, at: At) -> Vec<Entity> {
        let (mut found, mut pending, mut next) = (Vec::new(), vec![scope], 0);
        while let Some(&scope) = pending.get(next) {
            next += 1;
            let data = self.scope_data(scope);
            let in_class = matches!(data.kind, ScopeKind::Class(_));
            let visible = self
                .own_entries(scope, name)
                .iter()
                .filter(|(declared, entity)| (in_class || *declared <= at) && wanted.accepts(entity));
            let visible = visible.filter(|(_, entity)| wanted == Wanted::Tag || !self.is_c_tag(entity));
            let before = found.len();
            found.extend(visible);
            // A member hides those of the bases, while namespaces add up.
            if !in_class || found.len() == before {
                for (since, import) in &data.imports {
                    if *since <= at && !pending.contains(import) {
                        pending.push(*import);
                    }
                }
            }
        }
        // kport's library declares more than the headers that a program includes may, so the program's own names win.
        let is_own = |declared: &At| *declared != At(0) && !self.unit.is_builtin(*declared);
        if found.len() > 1
            && found.iter().any(|(declared, entity)| {
                is_own(declared) && !matches!(entity, Entity::Function(_) | Entity::Using(..))
            })
            && !self.unit.is_opencl
        {
            found.retain(|(declared, entity)| !self.unit.is_builtin(*declared) || !self.is_in_std(entity));
        }
        found.into_iter().map(|(_, entity)| entity.clone()).collect()
    }

    fn is_in_std(&self, entity: &Entity) -> bool {
        let home = match entity {
            Entity::Function(Callable { scope, .. })
            | Entity::Alias(_, scope)
            | Entity::Variable(_, scope) => *scope,
            Entity::ClassTemplate(template) => self.class_templates[*template].scope,
            _ => return false,
        };
        self.scope_data(home).kind == ScopeKind::Namespace(symbol("std"))
    }

    /// In C a tag is a name only after `struct`, `union` or `enum`, so it hides no typedef or variable.
    fn is_c_tag(&self, entity: &Entity) -> bool {
        self.unit.is_opencl
            && match entity {
                Entity::Type(ty) => ty.record().is_some_and(|record| !self.module[record].identity.builtin),
                other => matches!(other, Entity::Enum(..)),
            }
    }

    pub(crate) fn find(&self, name: Symbol, wanted: Wanted, at: At) -> Vec<Entity> {
        let search = |late: bool| {
            self.enclosing(self.scope).find_map(|scope| {
                let data = self.scope_data(scope);
                let seen_from = if late && data.kind != ScopeKind::Block { At::END } else { at };
                let skip = data.imports.is_empty() && !data.entries.contains_key(&name);
                let mut found = (!skip).then(|| self.find_in(scope, name, wanted, seen_from))?;
                // In C a field is a name only after `.` or `->`.
                found.retain(|entity| !(self.unit.is_opencl && matches!(entity, Entity::Field(..))));
                Some(found).filter(|found| !found.is_empty())
            })
        };
        // nvcc lets a template use what is declared after it.
        search(false).or_else(|| search(true)).unwrap_or_default()
    }

    /// The scope that the qualifiers of `name` lead to, if it has any.
    pub(crate) fn qualifier_scope(&mut self, name: &ast::Name) -> Result<Option<ScopeId>> {
        let mut scope = name.rooted.then_some(ScopeId::ROOT);
        if let Some(operand) = &name.of_type {
            let ty = self.decltype(operand)?;
            scope = Some(self.scope_of(Entity::Type(ty), name)?);
        }
        for segment in &name.segments[..name.segments.len() - 1] {
            let entity = self.segment(scope, segment, Wanted::Type, name)?;
            scope = Some(self.scope_of(entity, name)?);
        }
        Ok(scope)
    }

    pub(crate) fn scope_of(&mut self, entity: Entity, name: &ast::Name) -> Result<ScopeId> {
        match entity {
            Entity::Namespace(scope) => Ok(scope),
            Entity::Type(Type { kind: kport_ir::Kind::Record(record), .. }) => {
                self.class_scope(record, name.at)
            }
            Entity::Type(Type { kind: kport_ir::Kind::Enum(index, _), .. }) => {
                Ok(self.enums[index as usize].scope)
            }
            _ => fail(name.at, format!("in `{name}`, what stands before `::` is no class or namespace")),
        }
    }

    pub(crate) fn resolve(&mut self, name: &ast::Name, wanted: Wanted) -> Result<Entity> {
        let resolved =
            self.qualifier_scope(name).and_then(|scope| self.segment(scope, name.last(), wanted, name));
        if resolved.is_ok() || !self.is_ordering {
            return resolved;
        }
        let known = self.dependent_names.get(&name.last().name).copied();
        let class = known.unwrap_or_else(|| self.new_class(Identity::default(), ScopeId::ROOT));
        self.dependent_names.insert(name.last().name, class);
        Ok(Entity::Type(class.into()))
    }

    /// The declaration that `name` finds, before it is given any template arguments.
    pub(crate) fn unresolved(&mut self, name: &ast::Name, wanted: Wanted) -> Option<Entity> {
        let found = match self.qualifier_scope(name).ok()? {
            Some(scope) => self.find_in(scope, name.last().name, wanted, At::END),
            None => self.find(name.last().name, wanted, name.at),
        };
        self.follow_usings(found, wanted).ok()?.into_iter().next()
    }

    /// Resolves one segment of `name`, within `scope` or else from the current scope.
    pub(crate) fn segment(
        &mut self,
        scope: Option<ScopeId>,
        segment: &ast::Segment,
        wanted: Wanted,
        name: &ast::Name,
    ) -> Result<Entity> {
        if let Some(description) = segment.arguments.as_ref().filter(|_| segment.name == program::LAMBDA) {
            return self.host_lambda(description, name.at);
        }
        let found = match scope {
            Some(scope) => Some(self.find_in(scope, segment.name, wanted, name.at))
                .filter(|found| !found.is_empty())
                .unwrap_or_else(|| self.find_in(scope, segment.name, wanted, At::END)),
            None => self.find(segment.name, wanted, name.at),
        };
        let mut found = self.follow_usings(found, wanted)?;
        scope.iter().try_for_each(|&scope| self.check_member_access(scope, segment.name, name.at))?;
        let arguments = segment
            .arguments
            .as_ref()
            .map(|arguments| self.template_arguments(arguments, name.at))
            .transpose()?;
        let callables = functions_among(&found);
        if !callables.is_empty() {
            let qualified = name.is_qualified();
            return Ok(Entity::Overloads(Rc::new(Overloads {
                name: segment.name,
                callables,
                arguments,
                qualified,
            })));
        }
        // A variable hides a class of the same name.
        let index = found.iter().position(|entity| !Wanted::Type.accepts(entity)).unwrap_or(0);
        if found.is_empty() {
            let error = scope
                .and_then(|scope| self.unread_member(scope, segment.name))
                .unwrap_or_else(|| self.undeclared(segment.name, name));
            let error = match scope.map(|scope| self.scope_data(scope).kind) {
                Some(ScopeKind::Class(class))
                    if error.origin == name.at.into()
                        && !error.fatal
                        && !self.module[class].identity.builtin =>
                {
                    Diagnostic::new(
                        name.at,
                        format!("`{}` has no member `{}`", self.describe(&class.into()), segment.name),
                    )
                }
                _ => error,
            };
            return Err(if self.may_lack(scope, segment.name) { error.doubtful() } else { error });
        }
        self.apply(found.swap_remove(index), arguments, name)
    }

    pub(crate) fn follow_usings(&mut self, found: Vec<Entity>, wanted: Wanted) -> Result<Vec<Entity>> {
        let mut followed = Vec::new();
        for entity in found {
            let Entity::Using(name, scope) = entity else {
                followed.push(entity);
                continue;
            };
            let targets = self.detached(scope, name.at, |front| {
                let from = front.qualifier_scope(&name)?.unwrap_or(ScopeId::ROOT);
                let is_class = matches!(front.scope_data(from).kind, ScopeKind::Class(_));
                let mut targets = front.find_in(
                    from,
                    name.last().name,
                    wanted,
                    if is_class { At::END } else { At(name.at.0 - 1) },
                );
                targets
                    .retain(|target| !matches!(target, Entity::Using(other, _) if Rc::ptr_eq(other, &name)));
                front.follow_usings(targets, wanted)
            });
            followed.extend(viable(targets)?.into_iter().flatten());
        }
        Ok(followed)
    }

    /// Gives an entity its template arguments, and resolves it if it is lazy.
    fn apply(
        &mut self,
        entity: Entity,
        arguments: Option<Vec<Argument>>,
        name: &ast::Name,
    ) -> Result<Entity> {
        match (entity, arguments) {
            (Entity::Pack(elements, Some(index)), arguments) => {
                self.apply(elements[index].clone(), arguments, name)
            }
            (Entity::Pack(..), _) => fail(name.at, format!("the pack `{name}` needs a `...` to expand it")),
            (Entity::Failed(error), _) => {
                Err(Box::new((*error).clone()).doubtful().note(name.at, format!("`{name}` is needed here")))
            }
            (Entity::Alias(alias, scope), arguments) => self.alias(&alias, scope, arguments, name.at),
            (Entity::Variable(variable, scope), arguments) => match self
                .static_variable(&variable, scope, arguments, name.at)
            {
                // A launch needs no more of a host variable than its type.
                Err(_) if self.frame.on_host => {
                    let ty =
                        self.detached(scope, name.at, |front| front.resolve_type(&variable.ty, name.at))?;
                    Ok(Entity::Value(value::Value::lvalue(Expr::zero(&ty.pointer(), name.at).dereferenced())))
                }
                resolved => resolved,
            },
            (Entity::Enum(declaration, scope), None) => self.enumeration(&declaration, scope),
            (Entity::Enumerator(declaration, scope, word), None) => {
                self.enumerator(&declaration, scope, word)
            }
            (entity, None) => Ok(entity),
            (entity, Some(arguments)) => match self.as_class_template(&entity) {
                Some(template) => match self.class_templates[template].alias.clone() {
                    Some(alias) => {
                        self.alias(&alias, self.class_templates[template].scope, Some(arguments), name.at)
                    }
                    None => Ok(Entity::Type(self.class_instance(template, arguments, name.at)?.into())),
                },
                None => fail(name.at, format!("`{name}` is not a template")),
            },
        }
    }

    pub(crate) fn undeclared(&self, word: Symbol, name: &ast::Name) -> Box<Diagnostic> {
        let unsupported = if self.unit.is_opencl { opencl::unsupported } else { crate::headers::unsupported };
        if let Some((what, help)) = name.segments.iter().find_map(|segment| unsupported(&segment.name)) {
            return Diagnostic::refusal(
                name.at,
                if word.starts_with("__kp_") {
                    format!("this is {what}")
                } else {
                    format!("`{name}` cannot be translated: it is {what}")
                },
                help,
            );
        }
        let error = Diagnostic::new(name.at, format!("`{name}` is not declared"));
        // Host code is full of unknown names, and nobody reads those errors.
        if self.frame.on_host {
            return error;
        }
        if name.is_qualified()
            && matches!(name.segments[0].name.as_str(), "std" | "cuda")
            && !self.unit.is_opencl
        {
            let help = match word.starts_with("atomic") {
                true => "include <cuda/atomic>, and use cuda::atomic or cuda::atomic_ref",
                false => {
                    "device code has only part of the C++ library; include its header, or write it in the file"
                }
            };
            return Diagnostic::new(name.at, format!("`{name}` is not in kport's library for device code"))
                .help(help);
        }
        if self.find(word, Wanted::Tag, name.at).iter().any(|entity| self.is_c_tag(entity)) {
            return error.help("in C it needs `struct`, `union` or `enum` before it, or a typedef");
        }
        Work::Lowering.spend((self.unparsed.len() + self.functions.len()) / 8, name.at);
        let declares = |unparsed: &&Rc<ast::Unparsed>| {
            let head = unparsed.tokens.tokens(self.unit);
            unparsed.tokens.start < name.at
                && head.iter().take(80).chain(head.iter().rev().take(3)).any(|token| token.text == word)
        };
        if let Some(unparsed) = self.unparsed.iter().find(declares) {
            return unparsed.error.clone().note(name.at, format!("`{word}` is needed here"));
        }
        if let Some(header) = crate::headers::header_that_declares(&word) {
            return error.help(format!("add `#include <{header}>`"));
        }
        let known = self.enclosing(self.scope).flat_map(|scope| self.scope_data(scope).entries.keys());
        let closest = known
            .filter(|known| known.len().abs_diff(word.len()) <= 2)
            .map(|known| (strsim::osa_distance(known, &word), known.as_str()))
            .filter(|(distance, _)| *distance > 0)
            .min();
        match (closest, self.unit.missing_headers.as_slice()) {
            (Some((distance, known)), _) if distance <= 2 && distance * 4 <= word.len() => {
                error.help(format!("did you mean `{known}`?"))
            }
            (_, []) => error.help("declare it before this use, or define it with -D"),
            (_, missing) => error.help(format!(
                "device code has not seen <{}>; name a library's folder with -I, and declare what a system header gives",
                missing.join(">, <")
            )),
        }
    }
}

pub fn functions_among(entities: &[Entity]) -> Vec<Callable> {
    entities
        .iter()
        .filter_map(
            |entity| if let Entity::Function(callable) = entity { Some(callable.clone()) } else { None },
        )
        .collect()
}

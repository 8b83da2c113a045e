//! Classes: their scopes and their bases.

use kport_ir::Record;

use crate::classes::fields::Member;
use crate::names::scope::{ScopeKind, Wanted, functions_among};
use crate::*;

pub struct Class {
    pub declaration: Option<Rc<ast::Class>>,
    pub parent: ScopeId,
    pub instance: Option<(usize, Vec<Argument>)>,
    pub scope: Option<Result<ScopeId>>,
    pub bases: Vec<Base>,
    pub members: Vec<Member>,
    /// Where its last member ends.
    pub data_size: u64,
    /// A derived class has members in its padding, which is then the field `tail`.
    pub lends_tail: bool,
    pub tail: Option<usize>,
    /// `Some` once laying it out has begun.
    pub completion: Option<Result<()>>,
    /// Each `using Base::Base`.
    pub inherited_constructors: Vec<(ast::Name, ScopeId)>,
    /// For the empty class that stands for a function's name.
    pub stands_for: Option<Rc<Overloads>>,
    pub captures: Vec<lambda::Captured>,
}

#[derive(Clone, Copy)]
pub struct Base {
    pub record: RecordId,
    /// An empty base takes no room, and so has no field.
    pub field: Option<usize>,
    pub access: ast::Access,
}

impl Front<'_> {
    pub(crate) fn new_class(&mut self, identity: Identity, parent: ScopeId) -> RecordId {
        self.classes.push(Class {
            declaration: None,
            parent,
            instance: None,
            scope: None,
            bases: Vec::new(),
            members: Vec::new(),
            data_size: 0,
            lends_tail: false,
            tail: None,
            completion: None,
            inherited_constructors: Vec::new(),
            stands_for: None,
            captures: Vec::new(),
        });
        self.module.add_record(Record { identity, ..Record::default() })
    }

    pub(crate) fn declare_class(&mut self, class: &Rc<ast::Class>) {
        if class.outer_templates.iter().any(|head| !head.is_empty()) && class.name.last().arguments.is_none()
        {
            return self
                .detached_classes
                .entry(class.name.last().name)
                .or_default()
                .push((class.clone(), self.scope));
        }
        let Ok(home) = self.qualifier_scope(&class.name).map(|scope| scope.unwrap_or(self.scope)) else {
            return;
        };
        let (word, at) = (class.name.last().name, class.name.at);
        let is_specialization = class.name.last().arguments.is_some();
        let existing = match is_specialization {
            true => self.find_in(home, word, Wanted::Tag, At::END).pop(),
            false => self
                .own_entries(home, word)
                .iter()
                .map(|(_, entity)| entity.clone())
                .find(|entity| matches!(entity, Entity::Type(_) | Entity::ClassTemplate(_))),
        };
        let entity = match existing {
            Some(existing) => existing,
            None if is_specialization => return,
            None => {
                let entity = if class.template.is_some() {
                    let template = ClassTemplate {
                        scope: home,
                        declarations: Vec::new(),
                        specializations: Vec::new(),
                        instances: HashMap::new(),
                        alias: None,
                    };
                    self.class_templates.push(template);
                    Entity::ClassTemplate(self.class_templates.len() - 1)
                } else {
                    let name = class
                        .stands_for
                        .map_or(word, |name| if name.is_empty() { symbol("unnamed") } else { name });
                    Entity::Type(self.new_class(self.identity(&name, class.start), home).into())
                };
                self.bind(home, word, at, entity.clone());
                entity
            }
        };
        match entity {
            Entity::ClassTemplate(index) if is_specialization => {
                self.class_templates[index].specializations.push(class.clone())
            }
            Entity::ClassTemplate(index) => self.class_templates[index].declarations.push(class.clone()),
            Entity::Type(ty) => {
                if let Some(record) = ty.record().filter(|_| class.members.is_some()) {
                    self.classes[record.index()].declaration = Some(class.clone());
                }
            }
            _ => {}
        }
    }

    /// The scope of a class's members, which are declared on first need.
    pub(crate) fn class_scope(&mut self, record: RecordId, at: At) -> Result<ScopeId> {
        if let Some(known) = &self.classes[record.index()].scope {
            return known.clone();
        }
        let class = &self.classes[record.index()];
        let definition = match class.instance.clone() {
            Some((template, arguments)) => self.choose_specialization(template, &arguments, at)?,
            None => match class.declaration.clone() {
                Some(declaration) => Some((declaration, class.parent)),
                None => self.detached_class(self.module[record].identity.name, class.parent)?,
            },
        };
        let Some((declaration, parent)) = definition.filter(|(declaration, _)| declaration.members.is_some())
        else {
            return fail(at, format!("`{}` is declared but not defined", self.describe(&record.into())));
        };
        let scope = self.new_scope(ScopeKind::Class(record), parent);
        let class = &mut self.classes[record.index()];
        (class.scope, class.declaration) = (Some(Ok(scope)), Some(declaration.clone()));
        let declared = self.defining(scope, at, |front| front.declare_members(record, &declaration));
        let result = declared
            .map(|()| scope)
            .map_err(|error| error.note(at, format!("in `{}`, needed here", self.describe(&record.into()))));
        self.classes[record.index()].scope = Some(result.clone());
        result
    }

    fn declare_members(&mut self, record: RecordId, class: &ast::Class) -> Result<()> {
        let scope = self.scope;
        self.bind(scope, class.name.last().name, class.name.at, Entity::Type(record.into()));
        let mut bases = Vec::new();
        for (written, &(_, access)) in class.bases.iter().zip(&class.access) {
            let is_dependent = self.depends_on_template(written);
            bases.extend(
                self.template_arguments(std::slice::from_ref(written), class.name.at)?
                    .into_iter()
                    .map(|base| (base, is_dependent, access)),
            );
        }
        for (base, is_dependent, access) in bases {
            let Argument::Type(Type { kind: kport_ir::Kind::Record(base), .. }) = base else {
                return fail(class.name.at, "a base must be a class");
            };
            let inherited = self.class_scope(base, class.name.at)?;
            if self.self_and_bases(base).contains(&record) {
                return fail(class.name.at, "a class cannot be its own base");
            }
            self.import(scope, if is_dependent { At::END } else { At(0) }, inherited);
            self.classes[record.index()].bases.push(Base { record: base, field: None, access });
        }
        self.add_dynamic_base(record, class);
        for member in class.members.iter().flatten() {
            match member {
                ast::Declaration::Variable(field) if !field.attributes.is_static => {
                    for name in self.names_of_field(field)? {
                        self.bind(scope, name, field.name.at, Entity::Field(record, name));
                    }
                }
                // An assertion may ask for the size, so it waits for the layout.
                ast::Declaration::StaticAssert(..) => {}
                _ => self.declare(member)?,
            }
        }
        Ok(())
    }

    fn depends_on_template(&self, base: &ast::TemplateArgument) -> bool {
        let Some(name) = template::bare_name(base) else { return true };
        let mut depth = 0;
        let mut words = self.unit.tokens[name.at.index()..].iter().take_while(|token| {
            depth += i32::from(token.is("<")) - i32::from(token.is(">"));
            !(token.is("{") || token.is(",") && depth == 0)
        });
        let is_parameter = |scope: ScopeId, word| {
            self.scope_data(scope).kind == ScopeKind::Template && !self.own_entries(scope, word).is_empty()
        };
        words.any(|word| self.enclosing(self.scope).any(|scope| is_parameter(scope, word.text)))
    }

    /// The names that a field declares: its own, or all those in an anonymous union.
    pub(crate) fn names_of_field(&mut self, field: &ast::Variable) -> Result<Vec<Symbol>> {
        if !field.transparent {
            return Ok(vec![field.name.last().name]);
        }
        let ty = self.resolve_type(&field.ty, field.start)?;
        let scope = self.scope_of(Entity::Type(ty), &field.name)?;
        let entries = self.scope_data(scope).entries.iter();
        Ok(entries
            .filter(|(_, meanings)| meanings.iter().any(|(_, entity)| matches!(entity, Entity::Field(..))))
            .map(|(name, _)| *name)
            .collect())
    }

    pub(crate) fn self_and_bases(&mut self, record: RecordId) -> Vec<RecordId> {
        let (mut family, mut next) = (vec![record], 0);
        while let Some(&class) = family.get(next) {
            if self.class_scope(class, At::END).is_ok() {
                family.extend(self.classes[class.index()].bases.iter().map(|base| base.record));
            }
            next += 1;
        }
        family
    }

    /// The steps from a class down to one of its bases; none for the class itself.
    pub(crate) fn path_to_base(&mut self, derived: RecordId, base: RecordId) -> Option<Vec<Base>> {
        if derived == base {
            return Some(Vec::new());
        }
        self.class_scope(derived, At::END).ok()?;
        self.classes[derived.index()].bases.clone().into_iter().find_map(|direct| {
            Some(std::iter::once(direct).chain(self.path_to_base(direct.record, base)?).collect())
        })
    }

    /// The member functions called `name`, inherited ones included.
    pub(crate) fn methods(&mut self, record: RecordId, name: &str, at: At) -> Result<Vec<Callable>> {
        let scope = self.class_scope(record, at)?;
        let found = self.find_in(scope, name.into(), Wanted::Anything, At::END);
        Ok(functions_among(&self.follow_usings(found, Wanted::Anything)?))
    }

    /// The member functions called `name` that the class declares itself.
    pub(crate) fn own_methods(&mut self, record: RecordId, name: &str, at: At) -> Result<Vec<Callable>> {
        let scope = self.class_scope(record, at)?;
        let own: Vec<_> =
            self.own_entries(scope, name.into()).iter().map(|(_, entity)| entity.clone()).collect();
        Ok(functions_among(&own))
    }

    /// The class that a function is a non-static member of.
    pub(crate) fn receiver_of(&self, callable: &Callable) -> Option<RecordId> {
        let attributes = &callable.declaration.attributes;
        match self.scope_data(callable.scope).kind {
            ScopeKind::Class(record) if !attributes.is_static && !attributes.is_friend => Some(record),
            _ => None,
        }
    }
}

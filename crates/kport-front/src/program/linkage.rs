//! Under `-rdc`: the functions and variables that this file defines for others, and those that it only declares.

use kport_ir::link::Linkage;
use kport_ir::{ExprKind, Function, Kind, Storage};

use super::*;
use crate::names::scope::{Wanted as WantedName, functions_among};
use crate::templates::template::flatten;

impl Front<'_> {
    /// `a::b::`, or `None` in a function or an unnamed namespace.
    fn link_prefix(&self, scope: ScopeId) -> Option<String> {
        let data = self.scope_data(scope);
        let Some(parent) = data.parent else { return Some(String::new()) };
        match data.kind {
            ScopeKind::Namespace(name) => {
                Some(format!("{}{name}::", self.link_prefix(parent).filter(|_| !name.is_empty())?))
            }
            ScopeKind::Class(class) => Some(self.link_type(&class.into())? + "::"),
            ScopeKind::Template => self.link_prefix(parent),
            ScopeKind::Block => None,
        }
    }

    fn link_type(&self, ty: &Type) -> Option<String> {
        let qualifiers = ["const ", "volatile "].into_iter().zip([ty.is_const(), ty.is_volatile()]);
        let qualifiers: String = qualifiers.filter_map(|(word, holds)| holds.then_some(word)).collect();
        Some(match &ty.kind {
            Kind::Pointer(to, _) => format!("{} *{qualifiers}", self.link_type(to)?),
            Kind::Reference(to, is_rvalue) => self.link_type(to)? + if *is_rvalue { " &&" } else { " &" },
            Kind::Array(element, length) => format!("{}[{}]", self.link_type(element)?, length.value),
            Kind::Record(record) => {
                let (class, name) = (&self.classes[record.index()], self.module[*record].identity.name);
                let arguments = class
                    .instance
                    .as_ref()
                    .map_or(Some(String::new()), |(_, all)| self.link_arguments(all))?;
                // An unnamed class is known by the members that it has.
                let members = self.module[*record].fields.iter().filter(|_| name == "unnamed");
                let members =
                    members.map(|field| Some(format!(" {} {}", self.link_type(&field.ty)?, field.name)));
                let is_closure =
                    class.scope.is_some() && class.declaration.is_none() && class.instance.is_none();
                let prefix = self.link_prefix(class.parent).filter(|_| !is_closure && !name.is_empty())?;
                format!("{qualifiers}{prefix}{name}{arguments}{}", members.collect::<Option<String>>()?)
            }
            _ => format!("{qualifiers}{}", self.describe(&ty.unqualified())),
        })
    }

    fn link_arguments(&self, arguments: &[Argument]) -> Option<String> {
        let spell = |argument: &Argument| match argument {
            Argument::Type(ty) => self.link_type(ty),
            other => {
                Some(self.describe_arguments(std::slice::from_ref(other)).trim_matches(['<', '>']).into())
            }
        };
        Some(format!("<{}>", flatten(arguments).iter().map(spell).collect::<Option<Vec<_>>>()?.join(", ")))
    }

    /// `None` for a function that no other file can name.
    fn link_name(&mut self, function: &Candidate) -> Option<String> {
        let (callable, word) = (&function.callable, function.callable.declaration.name.last().name);
        let in_class = matches!(self.scope_data(callable.scope).kind, ScopeKind::Class(_));
        let namesakes: Vec<_> =
            self.own_entries(callable.scope, word).iter().map(|(_, entity)| entity.clone()).collect();
        let mut declarations = functions_among(&namesakes);
        declarations.retain(|other| {
            self.plain_candidate(other)
                .is_ok_and(|other| overload::same_parameters(&other.parameters, &function.parameters))
        });
        let has = |test: fn(&ast::Attributes) -> bool| {
            declarations.iter().chain([callable]).any(|it| test(&it.declaration.attributes))
        };
        if !in_class && has(|attributes| attributes.is_static) {
            return None;
        }
        if !in_class && has(|attributes| attributes.c_linkage) {
            return Some(word.to_string());
        }
        let parameters = function.parameters.iter().map(|(ty, _)| self.link_type(&ty.unqualified()));
        let parameters = parameters.collect::<Option<Vec<_>>>()?.join(", ");
        let arguments = if function.arguments.is_empty() {
            String::new()
        } else {
            self.link_arguments(&function.arguments)?
        };
        let signature = &callable.declaration.signature;
        let receiver = match (signature.qualifiers.is_const, signature.for_rvalues) {
            (true, _) => " const",
            (_, Some(true)) => " &&",
            _ => "",
        };
        let result =
            callable.is_named(ast::CONVERSION).then(|| self.written_result_type(function).ok()).flatten();
        let result = result.and_then(|result| self.link_type(&result)).unwrap_or_default();
        Some(format!(
            "{}{word}{result}{arguments}({parameters}){receiver}",
            self.link_prefix(callable.scope)?
        ))
    }

    /// A function without a body, which the link step replaces. `None` unless another file can define it.
    pub(crate) fn import_function(&mut self, declared: &Candidate) -> Result<Option<Instance>> {
        let Some(name) = self.program.relocatable.then(|| self.link_name(declared)).flatten() else {
            return Ok(None);
        };
        let (result, at) = (self.written_result_type(declared)?, declared.callable.declaration.name.at);
        let class =
            self.receiver_of(&declared.callable).filter(|_| !declared.callable.is_named(ast::CONSTRUCTOR));
        let receiver = class.map(|class| self.receiver_type(&declared.callable, class));
        let mut function = Function::new(self.identity("declared", at), result.stored().unqualified());
        for ty in receiver.into_iter().chain(declared.parameters.iter().map(|(ty, _)| ty.stored())) {
            self.require_complete(&ty, at)?;
            function.add_variable("argument", ty);
        }
        if !result.is_void() {
            self.require_complete(&result.stored(), at)?;
        }
        function.parameter_count = function.locals.len();
        let id = self.module.add_function(function);
        self.program.linkage.declared_functions.push((name, id));
        Ok(Some(Instance { id: Some(id), result }))
    }

    /// Notes a variable of the current scope that other files may define or use.
    pub(crate) fn link_variable(&mut self, variable: &ast::Variable, id: kport_ir::GlobalId) {
        let attributes = &variable.attributes;
        let is_internal =
            attributes.is_static || self.module[id].ty.is_const() && !self.is_declared_extern(variable);
        let is_shared =
            self.program.relocatable && !is_internal && variable.templates.is_empty() && !attributes.shared;
        let Some(prefix) =
            self.link_prefix(self.scope).filter(|_| is_shared && !self.unit.is_builtin(variable.start))
        else {
            return;
        };
        let name = format!("{prefix}{}", variable.name.last().name);
        if attributes.is_extern && variable.initializer.is_none() || attributes.is_inline {
            self.program.linkage.declared_variables.push((name.clone(), id));
        }
        if !attributes.is_extern || variable.initializer.is_some() {
            self.program.linkage.variables.insert(name, id);
        }
    }

    pub(crate) fn is_relocatable(&self) -> bool {
        self.program.relocatable
    }

    /// The files that define an inline function share its static variables.
    pub(crate) fn link_static_local(&mut self, id: kport_ir::GlobalId) {
        let Some((function, count)) = self.frame.linked.as_mut().map(|(function, count)| {
            *count += 1;
            (function.clone(), *count)
        }) else {
            return;
        };
        let name = self.link_name(&function).map(|function| format!("{function}::{count}"));
        self.share_among_files(name, id);
    }

    /// So do those that use one instance of a variable template.
    pub(crate) fn link_instance(
        &mut self,
        variable: &ast::Variable,
        arguments: &[Argument],
        entity: &Entity,
    ) {
        let is_shared = self.program.relocatable && !variable.attributes.is_static;
        let Some(id) = global_of(entity).filter(|_| is_shared) else { return };
        let parts = self.link_prefix(self.scope).zip(self.link_arguments(arguments));
        let name =
            parts.map(|(prefix, arguments)| format!("{prefix}{}{arguments}", variable.name.last().name));
        self.share_among_files(name, id);
    }

    fn share_among_files(&mut self, name: Option<String>, id: kport_ir::GlobalId) {
        let is_symbol = matches!(self.module[id].storage, Storage::DeviceSymbol | Storage::ConstantSymbol);
        let Some(name) = name.filter(|_| is_symbol) else { return };
        self.program.linkage.declared_variables.push((name.clone(), id));
        self.program.linkage.variables.insert(name, id);
    }

    fn is_declared_extern(&self, variable: &ast::Variable) -> bool {
        let mut namesakes = self.own_entries(self.scope, variable.name.last().name).iter();
        namesakes
            .any(|(_, entity)| matches!(entity, Entity::Variable(other, _) if other.attributes.is_extern))
    }

    /// Lowers each function that another file may call. One that fails is an error only if one does.
    pub(super) fn export_functions(&mut self) {
        let mut exported = Vec::new();
        for function in self.functions.clone() {
            let ast::Function { attributes, templates, .. } = &*function.declaration;
            if !function.has_body()
                || attributes.kernel
                || attributes.is_inline
                || attributes.force_inline
                || attributes.is_constexpr
            {
                continue;
            }
            if templates.is_empty() {
                exported.extend(self.declaration_of(&function));
            } else if function.is_specialization() {
                exported.extend(self.declared_instance(&function).ok().flatten());
            }
        }
        for instantiation in self.instantiations.clone() {
            exported.extend(self.declared_instance(&instantiation).ok().flatten());
        }
        for (name, scope) in self.launches.classes.clone() {
            let members = self.detached(scope, name.at, |front| {
                front.resolve(&name, WantedName::Type).and_then(|class| front.scope_of(class, &name))
            });
            let entries = members
                .iter()
                .filter(|_| name.last().arguments.is_some())
                .flat_map(|&members| self.scope_data(members).entries.values());
            let mut methods =
                functions_among(&entries.flatten().map(|(_, entity)| entity.clone()).collect::<Vec<_>>());
            methods.retain(|method| method.head().is_empty() && !method.has_body() && !method.is_implicit());
            methods.sort_by_key(|method| method.declaration.start);
            exported.extend(methods.iter().filter_map(|method| self.plain_candidate(method).ok()));
        }
        for function in exported {
            let Ok(definition) = self.definition(&function) else { continue };
            let is_for_device = function.callable.runs_on_device() || definition.callable.runs_on_device();
            let is_wanted = is_for_device
                && definition.callable.has_body()
                && !function.callable.declaration.attributes.kernel;
            let Some(name) = is_wanted.then(|| self.link_name(&function)).flatten() else { continue };
            let at = function.callable.declaration.name.at;
            let lowered = self
                .instance(&function, at)
                .and_then(|lowered| lowered.id.ok_or_else(|| Diagnostic::new(at, "this has no body")));
            let lowered = lowered.map_err(|error| error.render(false, &self.unit.sources, &self.unit.tokens));
            self.program.linkage.functions.insert(name, lowered);
        }
    }

    /// A definition outside its class lacks words such as `static`, so this finds the declaration inside.
    fn declaration_of(&mut self, definition: &Callable) -> Option<Candidate> {
        let own = self.plain_candidate(definition).ok()?;
        let namesakes = self.own_entries(own.scope, definition.declaration.name.last().name);
        let namesakes =
            functions_among(&namesakes.iter().map(|(_, entity)| entity.clone()).collect::<Vec<_>>());
        let declared =
            namesakes.iter().filter(|_| definition.declaration.name.is_qualified()).find_map(|other| {
                let other = self.plain_candidate(other).ok()?;
                Rc::ptr_eq(&self.definition(&other).ok()?.callable.declaration, &definition.declaration)
                    .then_some(other)
            });
        declared.or(Some(own))
    }

    /// A caller in another file expects an object by value, which one that points into itself cannot be.
    pub(super) fn finish_linkage(&mut self) -> Linkage {
        let mut linkage = std::mem::take(&mut self.program.linkage);
        for definition in linkage
            .functions
            .values_mut()
            .filter(|definition| definition.as_ref().is_ok_and(|id| self.in_place.has_twin(*id)))
        {
            *definition = Err("its object keeps its own address; define it in the header".into());
        }
        let records = (0..self.classes.len() as u32).filter(|_| self.program.relocatable);
        linkage.records = records.map(|id| self.link_type(&RecordId(id).into())).collect();
        linkage
    }
}

/// The variable that an entity stands for.
pub fn global_of(entity: &Entity) -> Option<kport_ir::GlobalId> {
    let Entity::Value(value) = entity else { return None };
    if let ExprKind::Global(id) = value.expr.kind { Some(id) } else { None }
}

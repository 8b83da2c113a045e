//! Variables that outlive a call: constants, tables, shared memory and device symbols.

use kport_ir::{ExprKind, Global, Storage};

use crate::expressions::value::Value;
use crate::names::scope::{ScopeKind, Wanted};
use crate::templates::template::bare_name;
use crate::*;

/// The constant memory that every OpenCL device has.
pub const MAX_TABLE_BYTES: u64 = 64 << 10;

impl Front<'_> {
    pub(crate) fn static_variable(
        &mut self,
        variable: &Rc<ast::Variable>,
        scope: ScopeId,
        arguments: Option<Vec<Argument>>,
        at: At,
    ) -> Result<Entity> {
        let (variable, inner) = self.definition_of_variable(variable, scope);
        let name = variable.name.last().name;
        if (variable.templates.len() <= variable.name.outer_instances()) != arguments.is_none() {
            return fail(
                at,
                format!(
                    "`{name}` {} template arguments",
                    if arguments.is_some() { "takes no" } else { "needs" }
                ),
            );
        }
        let key = (variable.name.at, scope, arguments.clone().unwrap_or_default());
        let resolved = self.once(key, |front| {
            let mut variable = variable.clone();
            front.scope = inner;
            if let Some(arguments) = arguments.clone() {
                (variable, front.scope) = front.choose_variable_specialization(&variable, arguments, at)?;
            }
            if let (true, Some(ast::Initializer::Copy(constraint))) =
                (variable.attributes.is_concept, &variable.initializer)
            {
                let holds = front.satisfies(constraint)?;
                return Ok(Entity::Value(Value::prvalue(Expr::integer(holds, kport_ir::Scalar::Bool, at))));
            }
            let entity = front.while_substituting(None, |front| front.define_variable(&variable))?;
            arguments.iter().for_each(|arguments| front.link_instance(&variable, arguments, &entity));
            Ok(entity)
        });
        resolved.map_err(|error| error.note(at, format!("`{name}` is needed here")))
    }

    /// Passes over `extern` declarations and specialisations, if there is more.
    fn definition_of_variable(
        &mut self,
        variable: &Rc<ast::Variable>,
        scope: ScopeId,
    ) -> (Rc<ast::Variable>, ScopeId) {
        let mut namesakes = self.variables_named(variable, scope).into_iter();
        let own =
            namesakes.find(|other| !other.attributes.is_extern && other.name.last().arguments.is_none());
        let is_member = matches!(self.scope_data(scope).kind, ScopeKind::Class(_));
        if let Some(own) = own.as_ref().filter(|own| own.initializer.is_some() || !is_member) {
            return (own.clone(), scope);
        }
        // `const int Class::name = …;` stands outside its class.
        let detached = self.detached_variables.get(&variable.name.last().name).cloned().unwrap_or_default();
        let outside = detached.into_iter().find_map(|(other, outer)| {
            let scope = self.scope_for_definition((&other.name, outer), &other.templates, scope).ok()??;
            Some((other, scope))
        });
        outside.unwrap_or_else(|| (own.unwrap_or_else(|| variable.clone()), scope))
    }

    fn variables_named(&self, variable: &ast::Variable, scope: ScopeId) -> Vec<Rc<ast::Variable>> {
        let entries = self.own_entries(scope, variable.name.last().name).iter();
        entries
            .filter_map(
                |(_, entity)| {
                    if let Entity::Variable(other, _) = entity { Some(other.clone()) } else { None }
                },
            )
            .collect()
    }

    fn choose_variable_specialization(
        &mut self,
        primary: &Rc<ast::Variable>,
        written: Vec<Argument>,
        at: At,
    ) -> Result<(Rc<ast::Variable>, ScopeId)> {
        let home = self.scope;
        let (general, arguments) = self.bind_written_arguments(&primary.templates[0], home, written, at)?;
        let mut matches = Vec::new();
        for other in self.variables_named(primary, home) {
            if let Some((pattern, head)) = other.name.last().arguments.as_ref().zip(other.templates.last())
                && let Some(scope) = self.match_pattern(head, pattern, home, &arguments, at)?
            {
                let openness =
                    (head.len(), pattern.iter().filter(|argument| bare_name(argument).is_some()).count());
                matches.push((openness, other.clone(), scope));
            }
        }
        matches.sort_by_key(|(openness, ..)| *openness);
        if matches.len() > 1 && matches[0].0.0 > 0 {
            return refuse(
                at,
                "several partial specialisations of this variable match",
                "specialise a class template instead",
            );
        }
        Ok(matches
            .into_iter()
            .next()
            .map_or((primary.clone(), general), |(_, variable, scope)| (variable, scope)))
    }

    /// Defines the variable in the current scope.
    pub(crate) fn define_variable(&mut self, variable: &ast::Variable) -> Result<Entity> {
        if self.unit.is_opencl {
            return self.opencl_static(variable);
        }
        let (attributes, at) = (&variable.attributes, variable.name.at);
        let mut identity = self.identity_of_statement(&variable.name.last().name, variable.start);
        if let Some(arguments) =
            self.enclosing(self.scope).find_map(|scope| match self.scope_data(scope).kind {
                ScopeKind::Class(record) => Some(self.module[record].identity.suffixes.clone()),
                _ => None,
            })
        {
            identity.suffixes = arguments;
        }
        if attributes.role.is_some_and(|intrinsic| intrinsic == "thread_vector") {
            return self.thread_vector(variable);
        }
        if attributes.shared {
            let ty = self.resolve_type(&variable.ty, at)?;
            self.require_complete(&ty, at)?;
            let storage = if attributes.is_extern { Storage::DynamicShared } else { Storage::Shared };
            return self
                .global(Global { identity, ty, storage, initializer: None, alignment: None }, variable);
        }
        let (ty, mut initializer) = self.declared_type_and_value(variable)?;
        let in_function = self.scope_data(self.scope).kind == ScopeKind::Block;

        let is_set_by_runtime = !in_function
            && (self.is_set_by_runtime(variable)
                || self.is_defined_elsewhere(variable) && (attributes.device || attributes.constant));
        let on_device = attributes.device || attributes.constant || in_function || is_set_by_runtime;
        if !on_device && (!ty.is_const() || initializer.is_none()) || ty.is_reference() {
            let message = format!("`{}` is a host variable, which device code cannot use", identity.name);
            return Err(
                Diagnostic::new(at, message).help("declare it `__device__`, `__constant__` or `constexpr`")
            );
        }
        // A constant pointer to a string needs no variable.
        let is_text = |value: &Expr| {
            ty.is_const() && matches!(value.without_implicit_casts().kind, ExprKind::String(_))
        };
        let is_address = |value: &mut Expr| program::holds_address(value) && !is_text(value);
        if let Some(value) =
            initializer.take_if(|value| self.program.is_whole && !is_set_by_runtime && is_address(value))
        {
            let global =
                Global { identity, ty, storage: Storage::DeviceSymbol, initializer: None, alignment: None };
            let entity = self.global(global, variable)?;
            program::global_of(&entity).map_or(Ok(()), |id| self.start_with_addresses(id, value))?;
            return Ok(entity);
        }
        let initializer = initializer.map(|value| self.c_constant(value)).transpose()?;
        let is_fixed = initializer.is_some()
            && !is_set_by_runtime
            && !self.has_mutable_part(&ty)
            && (ty.is_const() || !self.is_named_by_host(identity.name, at) && attributes.constant);
        let points_to_text = |value: &Expr| {
            value
                .any(|part| matches!(part.kind, kport_ir::ExprKind::String(_)) && part.ty.pointee().is_some())
        };
        let storage = match initializer {
            Some(value) if points_to_text(&value) && self.module.stores_pointer(&ty) => {
                return match is_fixed && ty.pointee().is_some() {
                    true => Ok(Entity::Value(Value::prvalue(value))),
                    false => refuse(
                        at,
                        "this variable cannot start as a pointer to a string",
                        "use an array of `char`",
                    ),
                };
            }
            Some(value) if ty.is_const() && ty.scalar().is_some() => {
                return Ok(Entity::Value(Value::lvalue(Expr {
                    ty,
                    ..self.named_constant(identity, value, false)
                })));
            }
            _ if is_fixed && self.module.size_of(&ty) <= MAX_TABLE_BYTES => Storage::Table,
            _ if attributes.constant => Storage::ConstantSymbol,
            _ => Storage::DeviceSymbol,
        };
        self.global(Global { identity, ty, storage, initializer, alignment: None }, variable)
    }

    fn global(&mut self, mut global: Global, variable: &ast::Variable) -> Result<Entity> {
        global.alignment = self.declared_alignment(variable)?;
        let ty = global.ty.clone();
        if self.has_mutable_part(&ty) {
            global.ty = ty.with_const(false);
        }
        let id = self.module.add_global(global);
        self.link_variable(variable, id);
        Ok(Entity::Value(Value::lvalue(Expr::new(ExprKind::Global(id), ty, variable.name.at))))
    }

    /// `threadIdx` and the like: each use stands for the calls that fill its fields.
    fn thread_vector(&mut self, variable: &ast::Variable) -> Result<Entity> {
        let ty = self.resolve_type(&variable.ty, variable.name.at)?;
        self.require_complete(&ty, variable.name.at)?;
        let Some(ast::Initializer::Direct(parts)) = &variable.initializer else {
            return fail(variable.name.at, "expected three parts");
        };
        let parts = parts.iter().map(|part| Ok(self.value(part)?.expr)).collect::<Result<_>>()?;
        Ok(Entity::Value(Value::prvalue(Expr::new(
            ExprKind::Aggregate(parts),
            ty.unqualified(),
            variable.name.at,
        ))))
    }

    /// Whether code outside the device functions mentions `name`, and so may write to it.
    pub(crate) fn is_named_by_host(&self, name: Symbol, declared_at: At) -> bool {
        if self.program.is_whole {
            return self.is_named_by_program(name);
        }
        let names = self.host_names.get_or_init(|| {
            let mut names = SymbolMap::<Vec<At>>::default();
            let mut in_call = false;
            // Only the symbol calls can reach a device variable from the host.
            for (index, token) in self.unit.tokens.iter().enumerate() {
                in_call = in_call && !token.is(";")
                    || token.text.starts_with("cu")
                        && (token.text.contains("Symbol") || token.text.contains("GetGlobal"));
                if in_call {
                    names.entry(token.text.trim_matches('"').into()).or_default().push(At(index as u32));
                }
            }
            for callable in self.functions.iter().filter(|callable| !callable.runs_on_device()) {
                let ast::Definition::Body(body) = &callable.declaration.definition else { continue };
                for token in body.tokens.tokens(self.unit).iter().filter(|token| token.is_identifier()) {
                    names.entry(token.text).or_default().push(body.tokens.start);
                }
            }
            names
        });
        names.get(&name).is_some_and(|uses| uses.iter().any(|at| *at > declared_at))
    }

    /// Whether `name` is visible here as a variable.
    pub(crate) fn local_named(&self, name: Symbol, at: At) -> Option<Rc<local::LocalVariable>> {
        if let Some(Entity::Local(variable)) = self.find(name, Wanted::Anything, at).first() {
            Some(variable.clone())
        } else {
            None
        }
    }
}

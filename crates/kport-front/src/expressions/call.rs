//! Calls.

use kport_ir::{ExprKind, Intrinsic, Kind};

use crate::expressions::overload::Candidate;
use crate::expressions::value::{Operand, Value};
use crate::names::scope::{Wanted, functions_among};
use crate::templates::template::flatten;
use crate::*;

impl Front<'_> {
    pub(crate) fn call_expression(
        &mut self,
        callee: &ast::Expr,
        arguments: &[ast::Expr],
        at: At,
    ) -> Result<Value> {
        let function = match &callee.kind {
            ast::ExprKind::Member { object, arrow, name } => {
                let object = self.member_object(object, *arrow)?;
                if name.last().name == ast::DESTRUCTOR {
                    return self.destructor_call(object, name);
                }
                self.note_direct_call(name, callee.at);
                match self.member(object.clone(), name)? {
                    Entity::Overloads(methods) => {
                        let operands = self.operands(arguments)?;
                        return self.call_overloads(&methods, Some(object), operands, callee.at);
                    }
                    other => self.entity_value(other, name)?,
                }
            }
            ast::ExprKind::Name(name) => return self.call_by_name(name, arguments, at),
            ast::ExprKind::Parenthesized(inner) if matches!(inner.kind, ast::ExprKind::Member { .. }) => {
                return self.call_expression(inner, arguments, at);
            }
            ast::ExprKind::Parenthesized(inner) if matches!(inner.kind, ast::ExprKind::PointedMember(..)) => {
                return self.call_expression(inner, arguments, at);
            }
            ast::ExprKind::PointedMember(object, pointer) => {
                let (object, pointer) = (self.value(object)?, self.value(pointer)?);
                match pointer.ty().record().and_then(|record| self.classes[record.index()].stands_for.clone())
                {
                    Some(methods) => {
                        let operands = self.operands(arguments)?;
                        return self.call_overloads(&methods, Some(object), operands, at);
                    }
                    None => self.pointed_member(object, pointer, at)?,
                }
            }
            _ => self.value(callee)?,
        };
        let operands = self.operands(arguments)?;
        self.call_object(function, operands, at)
    }

    fn call_by_name(&mut self, name: &ast::Name, arguments: &[ast::Expr], at: At) -> Result<Value> {
        self.note_direct_call(name, at);
        let entity = self.resolve(name, Wanted::Anything);
        if let Err(error) = &entity
            && (error.fatal || name.is_qualified())
        {
            return Err(error.clone());
        }
        // A template may ask whether a function exists, but a reserved name is the compiler's own.
        let is_reserved = name.last().name.starts_with("__");
        let mut operands = self.operands(arguments).map_err(|error| match &entity {
            Err(unknown) if is_reserved => unknown.clone(),
            _ => error,
        })?;
        let mut overloads = match entity {
            Ok(Entity::Overloads(overloads)) => (*overloads).clone(),
            Ok(Entity::Type(ty)) => {
                return match operands.as_slice() {
                    [Operand::Value(only)] => self.cast(ast::CastKind::CStyle, only.clone(), &ty, at),
                    _ => self.construct(&ty, std::mem::take(&mut operands), at).map(Value::prvalue),
                };
            }
            Ok(Entity::ClassTemplate(template)) => {
                let ty = self.deduce_class(template, &operands, at)?;
                return self.construct(&ty, operands, at).map(Value::prvalue);
            }
            Ok(other) => {
                let function = self.entity_value(other, name)?;
                return self.call_object(function, operands, at);
            }
            Err(mut error) if self.associated_functions(name.last().name, &operands, at).is_empty() => {
                error.doubtful &= is_reserved
                    || crate::headers::is_library_function(&name.last().name)
                    || !self.find(name.last().name, Wanted::Anything, at).is_empty();
                return Err(error);
            }
            Err(_) => {
                let arguments = name
                    .last()
                    .arguments
                    .as_ref()
                    .map(|written| self.template_arguments(written, at))
                    .transpose()?;
                Overloads { name: name.last().name, callables: Vec::new(), arguments, qualified: false }
            }
        };
        let receiver = overloads.callables.iter().find_map(|callable| self.receiver_of(callable));
        if !overloads.qualified && receiver.is_none() {
            self.add_associated(&mut overloads, &operands, at);
        }
        let object = self.frame.this.clone().filter(|_| receiver.is_some()).map(Value::lvalue);
        self.call_overloads(&overloads, object, operands, at)
    }

    /// Argument-dependent look-up.
    pub(crate) fn add_associated(&mut self, overloads: &mut Overloads, operands: &[Operand], at: At) {
        for found in self.associated_functions(overloads.name, operands, at) {
            if !overloads
                .callables
                .iter()
                .any(|known| Rc::ptr_eq(&known.declaration, &found.declaration) && known.scope == found.scope)
            {
                overloads.callables.push(found);
            }
        }
    }

    fn associated_functions(&mut self, name: Symbol, operands: &[Operand], at: At) -> Vec<Callable> {
        let mut pending: Vec<Type> =
            operands.iter().filter_map(Operand::value).map(|value| value.ty().clone()).collect();
        let mut namespaces = Vec::new();
        while let Some(ty) = pending.pop() {
            match &ty.kind {
                Kind::Pointer(inner, _) | Kind::Array(inner, _) => pending.push((**inner).clone()),
                Kind::Enum(index, _) => {
                    namespaces.push(self.enclosing_namespace(self.enums[*index as usize].scope))
                }
                Kind::Record(record) => {
                    for class in self.self_and_bases(*record) {
                        namespaces.push(self.enclosing_namespace(self.classes[class.index()].parent));
                    }
                    let arguments = self.classes[record.index()]
                        .instance
                        .iter()
                        .flat_map(|(_, arguments)| flatten(arguments));
                    pending.extend(arguments.filter_map(|argument| {
                        if let Argument::Type(ty) = argument { Some(ty) } else { None }
                    }));
                }
                _ => {}
            }
        }
        for index in 0..namespaces.len() {
            let inline = self
                .scope_data(namespaces[index])
                .parent
                .filter(|&parent| self.scope_data(parent).imports.contains(&(At(0), namespaces[index])));
            namespaces.extend(inline);
        }
        namespaces.dedup();
        let seen_from = if self.frame.in_template { At::END } else { at };
        namespaces
            .iter()
            .flat_map(|&namespace| {
                functions_among(&self.find_in(namespace, name, Wanted::Anything, seen_from))
            })
            .collect()
    }

    fn call_object(&mut self, function: Value, operands: Vec<Operand>, at: At) -> Result<Value> {
        let Some(record) = function.ty().record() else {
            return self.call_through_pointer(function, operands, at);
        };
        if let Some(overloads) = self.classes[record.index()].stands_for.clone() {
            // `(min)(a, b)` may name a method of the class in hand.
            let is_method = overloads.callables.iter().any(|callable| self.receiver_of(callable).is_some());
            let object = self.frame.this.clone().filter(|_| is_method).map(Value::lvalue);
            return self.call_overloads(&overloads, object, operands, at);
        }
        let operators = Overloads {
            name: symbol("operator()"),
            ..Overloads::of(self.methods(record, "operator()", at)?)
        };
        self.call_overloads(&operators, Some(function), operands, at)
    }

    pub(crate) fn call_overloads(
        &mut self,
        overloads: &Overloads,
        object: Option<Value>,
        operands: Vec<Operand>,
        at: At,
    ) -> Result<Value> {
        match self.choose(overloads, object.as_ref(), &operands, true, at)? {
            Some(chosen) => self.call(&chosen, object, operands, at),
            None => Err(self.no_match(overloads, &operands, at)),
        }
    }

    /// Calls a function of the built-in headers by name.
    pub(crate) fn call_builtin(&mut self, name: &str, arguments: Vec<Expr>, at: At) -> Result<Value> {
        let found = functions_among(&self.find_in(ScopeId::ROOT, name.into(), Wanted::Anything, At::END));
        let operands = arguments.into_iter().map(|argument| Value::prvalue(argument).into()).collect();
        self.call_overloads(&Overloads { name: name.into(), ..Overloads::of(found) }, None, operands, at)
    }

    pub(crate) fn call(
        &mut self,
        chosen: &Candidate,
        object: Option<Value>,
        operands: Vec<Operand>,
        at: At,
    ) -> Result<Value> {
        let declaration = chosen.callable.declaration.clone();
        let name = &declaration.name;
        if matches!(declaration.definition, ast::Definition::Deleted) {
            return fail(at, format!("`{name}` is deleted"));
        }
        self.check_call_access(
            &chosen.callable,
            object.as_ref().and_then(|object| object.ty().record()),
            at,
        )?;
        if self.frame.may_throw == Some(false) {
            self.frame.may_throw = Some(self.may_throw(chosen)?);
        }
        if self.frame.on_host {
            self.scan_host_function(chosen);
        } else if declaration.attributes.kernel {
            return launch::dynamic_parallelism(at);
        }
        if let Some(failure) = self.failing_host_call(chosen, at)? {
            return Ok(failure);
        }
        let instance = self
            .virtual_instance(chosen, object.as_ref(), at)?
            .map_or_else(|| self.instance(chosen, at), Ok)
            .map_err(|error| error.note(at, format!("in `{}`, called here", self.display_name(chosen))))?;
        if instance.id.is_some_and(|id| self.module[id].intrinsic == Some(Intrinsic::Printf)) {
            return self.printf(instance.id, operands, at);
        }
        let (mut arguments, mut discarded) = (Vec::new(), Vec::new());
        match (
            self.receiver_of(&chosen.callable).filter(|_| !chosen.callable.is_named(ast::CONSTRUCTOR)),
            object,
        ) {
            (Some(class), Some(object)) => arguments.push(self.receiver_argument(chosen, class, object)?),
            (Some(_), None) => return fail(at, format!("`{name}` needs an object")),
            (None, object) => discarded
                .extend(object.map(|object| object.expr).filter(|object| !object.is_pure(&self.module))),
        }
        if operands.len() > chosen.parameters.len() && !self.frame.unevaluated {
            return refuse(at, "OpenCL has no variadic functions", "use a parameter pack");
        }
        let mut operands = operands.into_iter();
        for (ty, written) in &chosen.parameters {
            let operand = match (operands.next(), &declaration.signature.parameters[*written].default) {
                (Some(operand), _) => operand,
                (None, Some(default)) => self.in_scope(chosen.scope, |front| {
                    front.while_substituting(None, |front| front.operand(default))
                })?,
                (None, None) => return fail(at, "an argument is missing"),
            };
            arguments.push(self.convert(operand, ty)?);
        }
        let kind = instance.id.map_or(ExprKind::Null, |id| ExprKind::Call(id, arguments));
        let call = Expr::new(kind, instance.result.stored().unqualified(), at);
        Ok(Value::of_declared_type(
            sequence(discarded, self.folded_if_recursive(call, chosen)),
            &instance.result,
        ))
    }

    /// nvcc lets a `__host__ __device__` function call a host function, with a warning. Here such a call is a fault.
    fn failing_host_call(&mut self, chosen: &Candidate, at: At) -> Result<Option<Value>> {
        let is_forgiven = self.program.is_whole && self.frame.is_for_host_too && !self.frame.unevaluated;
        if !is_forgiven
            || chosen.callable.runs_on_device()
            || self.definition(chosen)?.callable.runs_on_device()
        {
            return Ok(None);
        }
        let Ok(result) = self.written_result_type(chosen) else { return Ok(None) };
        let name = self.display_name(chosen);
        let warning = Diagnostic::new(
            at,
            format!("`{name}` is a host function, so a kernel that reaches this call fails"),
        );
        self.warn(*warning.help("declare it `__host__ __device__`"));
        let name = self.decay(literal::string(name.as_bytes(), self.plain_char, at))?;
        let mut failure = self.call_builtin("__kp_host_call", vec![name], at)?.expr;
        if !result.is_void() {
            self.require_complete(result.without_reference(), at)?;
            let nothing = Expr::zero(result.without_reference(), at);
            failure = failure.then(if result.is_reference() { self.materialize(nothing)? } else { nothing });
        }
        Ok(Some(Value::of_declared_type(failure, &result)))
    }

    fn receiver_argument(&mut self, chosen: &Candidate, class: RecordId, object: Value) -> Result<Expr> {
        if object.ty().record().is_none_or(|record| self.path_to_base(record, class).is_none()) {
            return fail(object.expr.at, format!("`{}` needs an object", chosen.callable.declaration.name));
        }
        let receiver = self.receiver_type(&chosen.callable, class);
        let object = self.base_part(object, &class.into())?;
        if receiver.record().is_some() {
            Ok(object.expr)
        } else {
            Ok(self.address_of_value(object)?.implicit_cast(receiver))
        }
    }

    /// OpenCL has no recursion, but a recursive `constexpr` function with constant arguments needs none.
    fn folded_if_recursive(&mut self, call: Expr, chosen: &Candidate) -> Expr {
        let ExprKind::Call(id, _) = call.kind else { return call };
        if chosen.callable.declaration.attributes.is_constexpr
            && self.recursive.contains(&id)
            && self.try_evaluate(&self.close(call.clone())).is_some()
        {
            return self.c_constant(call.clone()).unwrap_or(call);
        }
        call
    }
}

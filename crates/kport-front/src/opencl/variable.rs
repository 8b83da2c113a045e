//! Variables, whose address space says where they live.

use kport_ir::{Global, Space, Stmt, Storage};

use super::*;

impl Front<'_> {
    fn variable_type(&mut self, variable: &ast::Variable) -> Result<Type> {
        let ty = self.resolve_type(&variable.ty, variable.name.at)?.without_reference().clone();
        self.require_complete(&ty, variable.name.at).map(|()| ty)
    }

    /// The first value, and the type with any length that this fills in.
    fn first_value(&mut self, variable: &ast::Variable, ty: Type) -> Result<(Type, Option<Expr>)> {
        let value = match &variable.initializer {
            Some(ast::Initializer::Copy(written)) => self.c_initializer(&ty, written)?,
            Some(_) => {
                return refuse(variable.name.at, "expected `=` after this name", "write `name = value`");
            }
            None if self.module.size_of(&ty) == 0 => {
                return refuse(variable.name.at, "this array has no length", "give it one");
            }
            None => return Ok((ty, None)),
        };
        Ok((if ty.is_array() { value.ty.qualified(ty.qualifiers()) } else { ty }, Some(value)))
    }

    pub(crate) fn opencl_local(&mut self, variable: &ast::Variable, out: &mut Vec<Stmt>) -> Result<Entity> {
        let (name, at, ty) = (variable.name.last().name, variable.name.at, self.variable_type(variable)?);
        if variable.attributes.is_extern {
            return refuse(
                at,
                "an `extern` variable cannot be declared inside a function",
                "declare it at file scope",
            );
        }
        let is_static = matches!(ty.qualifiers().space, Some(Space::Local | Space::Constant | Space::Global));
        if is_static || variable.attributes.is_static {
            let entity = self.opencl_static(variable)?;
            if let Entity::Value(Value { expr: Expr { kind: ExprKind::Global(id), .. }, .. }) = entity {
                self.module[id].identity.comments.clear();
                out.extend((self.module[id].storage == Storage::Shared).then_some(Stmt::Shared(id)));
            }
            self.bind(self.scope, name, at, entity.clone());
            return Ok(entity);
        }
        // The initializer already sees the variable.
        let (id, local) = self.new_local(name, &ty, at);
        let (ty, value) = self.in_block(|front| {
            front.bind(front.scope, name, at, front.local_entity(local.clone(), &ty, None));
            front.first_value(variable, ty)
        })?;
        let closed = value.as_ref().filter(|_| ty.is_const() && !ty.is_volatile() && ty.scalar().is_some());
        let constant = closed
            .map(|value| self.close(value.clone()))
            .filter(|closed| self.try_evaluate(closed).is_some());
        self.frame.constants.extend(constant.clone().map(|constant| (id, constant)));
        self.frame.locals[id.index()].alignment = self.alignment(&variable.attributes, at)?;
        // C++ wants a constant to have a value.
        self.frame.locals[id.index()].ty = ty.with_const(ty.is_const() && value.is_some());
        self.full_expression(out, |_| Ok(Some(Stmt::Declare(id, value))))?;
        let entity = self.local_entity(Expr { ty: ty.clone(), ..local }, &ty, constant);
        self.bind(self.scope, name, at, entity.clone());
        Ok(entity)
    }

    /// A variable in local, constant or global memory.
    pub(crate) fn opencl_static(&mut self, variable: &ast::Variable) -> Result<Entity> {
        let (name, at) = (variable.name.last().name, variable.name.at);
        let identity = self.identity_of_statement(&name, variable.start);
        let ty = self.variable_type(variable)?;
        let is_shared = ty.qualifiers().space == Some(Space::Local);
        if is_shared && (variable.initializer.is_some() || self.scope == ScopeId::ROOT) {
            return refuse(
                at,
                "a `__local` variable must be in a kernel, with no initializer",
                "declare it there, and then assign to it",
            );
        }
        if variable.attributes.is_extern && variable.initializer.is_none() {
            return refuse(
                at,
                format!("`{name}` is declared but not defined"),
                "include the file that defines it",
            );
        }
        let (ty, value) = self.first_value(variable, ty)?;
        let initializer = value.map(|value| self.static_value(value)).transpose()?;
        let has_address = || self.unit.tokens.windows(2).any(|pair| pair[0].is("&") && pair[1].text == name);
        let is_number =
            ty.is_const() && !ty.is_volatile() && ty.scalar().is_some_and(|scalar| scalar != Scalar::Half);
        let expr = match initializer {
            Some(value) if is_number && !has_address() => {
                let value = self.c_constant(value)?;
                self.named_constant(identity, value, false)
            }
            initializer => {
                let storage = if is_shared { Storage::Shared } else { Storage::Table };
                let alignment = self.alignment(&variable.attributes, at)?;
                let id = self.module.add_global(Global {
                    identity,
                    ty: ty.clone(),
                    storage,
                    initializer,
                    alignment,
                });
                Expr::new(ExprKind::Global(id), ty.clone(), at)
            }
        };
        Ok(Entity::Value(Value::lvalue(Expr { ty, ..expr })))
    }

    /// A value that nvcc can compute while it compiles.
    fn static_value(&mut self, value: Expr) -> Result<Expr> {
        let mut value = self.close(value);
        let has_address = value.any(|part| matches!(part.kind, ExprKind::AddressOf(_)));
        value.walk_mut(&mut |part| {
            let is_half = part.ty.scalar() == Some(Scalar::Half);
            if !has_address
                && (is_half || part.ty.scalar().is_some() && !part.is_c_constant())
                && let Ok(datum) = self.evaluate(part, true)
            {
                *part = datum.to_expr(&part.ty, part.at, &self.module).unwrap_or_else(|| part.take());
            }
        });
        let is_computed = value.any(|part| match &part.kind {
            ExprKind::Call(id, _) => {
                !matches!(self.opencl.lanewise.get(id), Some(Lanewise::Join | Lanewise::Pick(_)))
            }
            kind => matches!(kind, ExprKind::Local(_) | ExprKind::Assign(..) | ExprKind::Step { .. }),
        });
        if is_computed {
            return refuse(
                value.at,
                "this initializer is not a constant that CUDA can hold",
                "use literals, and only the first member of a union",
            );
        }
        Ok(value)
    }
}

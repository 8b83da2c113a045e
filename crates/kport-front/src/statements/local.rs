//! Declarations inside functions.

use kport_ir::{ExprKind, Stmt};

use crate::classes::initialize::Init;
use crate::expressions::value::{Operand, Value};
use crate::*;

/// The owner of a variable that exists in no function's frame.
pub const NO_FRAME: u32 = u32::MAX;

pub struct LocalVariable {
    /// The frame that declared it; any other must capture it.
    pub owner: u32,
    pub object: Value,
    pub declared: Type,
    pub constant: Option<Expr>,
}

impl Front<'_> {
    pub(crate) fn local_entity(&self, variable: Expr, declared: &Type, constant: Option<Expr>) -> Entity {
        let object = Value::lvalue(Value::of_declared_type(variable, declared).expr);
        Entity::Local(Rc::new(LocalVariable {
            owner: self.frame.id,
            object,
            declared: declared.clone(),
            constant,
        }))
    }

    /// `given` replaces the written initializer, in a range-for.
    pub(crate) fn local_declaration(
        &mut self,
        declaration: &ast::Declaration,
        given: Option<Init>,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        match declaration {
            ast::Declaration::Variable(variable) if self.unit.is_opencl => {
                self.opencl_local(variable, out).map(drop)
            }
            ast::Declaration::Variable(variable) => self.local_variable(variable, given, out).map(drop),
            ast::Declaration::Bindings(variable, names) => {
                let whole = match given
                    .map_or_else(|| self.read_initializer(variable.initializer.as_ref()), Ok)?
                {
                    Init::Copy(Operand::Value(array))
                        if array.ty().is_array() && !matches!(variable.ty, ast::Type::Reference { .. }) =>
                    {
                        let copy = self.copy(array)?;
                        self.hidden_variable(&variable.name.last().name, copy, out)
                    }
                    init => {
                        let whole = self.local_variable(variable, Some(init), out)?;
                        self.entity_value(whole, &variable.name)?.expr
                    }
                };
                if let Some(parts) = self.parts_by_get(&whole, names.len(), variable.start)? {
                    for (name, part) in names.iter().zip(parts) {
                        let ty = part.ty().clone().reference(false);
                        let address = self.address_of_value(part)?;
                        let pointer = self.bind_local_reference(*name, &ty, address, out)?;
                        let entity = self.local_entity(pointer.dereferenced(), ty.without_reference(), None);
                        self.bind(self.scope, *name, variable.start, entity);
                    }
                    return Ok(());
                }
                let parts = self.parts_of(&whole)?;
                if parts.len() != names.len() {
                    return fail(
                        variable.start,
                        format!("`{}` does not have {} parts", self.describe(&whole.ty), names.len()),
                    );
                }
                for (index, (name, part)) in names.iter().zip(parts).enumerate() {
                    let member =
                        whole.ty.record().and_then(|record| self.classes[record.index()].members.get(index));
                    let declared = member.map_or_else(|| part.ty.clone(), |member| member.ty.clone());
                    self.bind(self.scope, *name, variable.start, self.local_entity(part, &declared, None));
                }
                Ok(())
            }
            // It may name local variables, so it cannot wait until it is used.
            ast::Declaration::Alias(alias) if alias.alignment.is_empty() => {
                let ty = self.resolve_type(&alias.ty, alias.at)?;
                self.bind(self.scope, alias.name, alias.at, Entity::Type(ty));
                Ok(())
            }
            _ => self.declare(declaration),
        }
    }

    /// The results of `get<0>` and so on, if `std::tuple_size` says that the object is like a tuple.
    fn parts_by_get(&mut self, whole: &Expr, count: usize, at: At) -> Result<Option<Vec<Value>>> {
        let Some(record) = whole.ty.record() else { return Ok(None) };
        let is_pair = self.module[record].identity.builtin && self.module[record].identity.name == "pair";
        let size = self.standard_instance("tuple_size", record.into(), at)?;
        if is_pair || self.class_scope(size, at).is_err() {
            return Ok(None);
        }
        let (object, name) = (Value::lvalue(whole.clone()), symbol("get"));
        let part = |index: usize| {
            let arguments = Some(vec![Argument::Integer(index as i128, kport_ir::Scalar::ULong.into())]);
            let mut get = Overloads { name, arguments, ..Overloads::of(self.methods(record, "get", at)?) };
            if !get.callables.is_empty() {
                return self.call_overloads(&get, Some(object.clone()), Vec::new(), at);
            }
            self.add_associated(&mut get, &[object.clone().into()], at);
            self.call_overloads(&get, None, vec![object.clone().into()], at)
        };
        (0..count).map(part).collect::<Result<_>>().map(Some)
    }

    fn local_variable(
        &mut self,
        variable: &ast::Variable,
        given: Option<Init>,
        out: &mut Vec<Stmt>,
    ) -> Result<Entity> {
        let (attributes, name, at) = (&variable.attributes, variable.name.last().name, variable.name.at);
        let entity = if attributes.shared || attributes.is_static || attributes.constant {
            let entity = self.define_variable(variable)?;
            if let Entity::Value(Value { expr: Expr { kind: ExprKind::Global(id), .. }, .. }) = entity {
                self.module[id].identity.comments.clear();
                out.extend(attributes.shared.then_some(Stmt::Shared(id)));
                self.link_static_local(id);
            }
            entity
        } else if attributes.is_extern {
            let outer = self.enclosing_namespace(self.scope);
            match self.find_in(outer, name, scope::Wanted::Anything, At::END).pop() {
                Some(entity) => entity,
                None => self.in_scope(outer, |front| front.define_variable(variable))?,
            }
        } else {
            self.automatic_variable(variable, given, out)?
        };
        self.bind(self.scope, name, at, entity.clone());
        if variable.transparent {
            let whole = self.entity_value(entity.clone(), &variable.name)?;
            for member in self.names_of_field(variable)? {
                let part = self.member(whole.clone(), &ast::Name::plain(member, at))?;
                let part = self.entity_value(part, &variable.name)?.expr;
                self.bind(self.scope, member, at, self.local_entity(part.clone(), &part.ty, None));
            }
        }
        Ok(entity)
    }

    /// In its own initializer a name already means the new variable, and not one that it hides.
    fn own_initializer(&mut self, variable: &ast::Variable) -> Result<Init> {
        let (name, at) = (variable.name.last().name, variable.name.at);
        if deduce::is_deduced(&variable.ty) || self.placeholder_template(&variable.ty).is_some() {
            return self.read_initializer(variable.initializer.as_ref());
        }
        // Few initializers name their own variable, and where it hides nothing, those fail here.
        if self.find(name, scope::Wanted::Anything, at).is_empty()
            && let Ok(init) = self.read_initializer(variable.initializer.as_ref())
        {
            return Ok(init);
        }
        let declared = self.resolve_type(&variable.ty, at)?;
        let object = Value::lvalue(Expr::new(ExprKind::Null, declared.without_reference().clone(), at));
        let unborn = LocalVariable { owner: NO_FRAME, object, declared, constant: None };
        self.in_block(|front| {
            front.bind(front.scope, name, at, Entity::Local(Rc::new(unborn)));
            front.read_initializer(variable.initializer.as_ref())
        })
    }

    fn automatic_variable(
        &mut self,
        variable: &ast::Variable,
        given: Option<Init>,
        out: &mut Vec<Stmt>,
    ) -> Result<Entity> {
        let at = variable.name.at;
        let name = if variable.transparent { symbol("parts") } else { variable.name.last().name };
        let init = given.map_or_else(|| self.own_initializer(variable), Ok)?;
        let (ty, mut value) = self.type_and_value(variable, init)?;
        if let Some(address) = value.take_if(|_| ty.is_reference()) {
            let pointer = self.bind_local_reference(name, &ty, address, out)?;
            return Ok(self.local_entity(pointer, &ty, None));
        }
        let mut constant = None;
        if variable.attributes.is_constexpr {
            constant = value.take().map(|value| self.c_constant(value)).transpose()?;
            value = constant.clone();
        } else if let Some(closed) = value
            .as_ref()
            .filter(|_| ty.is_const() && !ty.is_volatile() && ty.scalar().is_some())
            .map(|value| self.close(value.clone()))
        {
            constant = self
                .try_evaluate(&closed)
                .map(|_| if closed.is_c_constant() { self.c_constant(closed) } else { Ok(closed) })
                .transpose()?;
        }
        let (id, local) = self.new_local(name, &ty, at);
        self.frame.locals[id.index()].alignment = self.declared_alignment(variable)?;
        self.frame.constants.extend(constant.clone().map(|constant| (id, constant)));
        self.full_expression(out, |_| Ok(Some(Stmt::Declare(id, value))))?;
        self.destroy_at_scope_end(local.clone())?;
        Ok(self.local_entity(local, &ty, constant))
    }

    /// Declares the pointer behind a reference. A temporary that it binds lives as long as it does.
    pub(crate) fn bind_local_reference(
        &mut self,
        name: Symbol,
        ty: &Type,
        address: Expr,
        out: &mut Vec<Stmt>,
    ) -> Result<Expr> {
        let mut target = address.without_implicit_casts();
        while let ExprKind::Comma(_, last) = &target.kind {
            target = last.without_implicit_casts();
        }
        if let ExprKind::AddressOf(object) = &target.kind
            && let ExprKind::Local(bound) = object.root().kind
            && let Some((temporary, _)) = self
                .frame
                .doomed
                .pop_if(|(temporary, _)| matches!(temporary.kind, ExprKind::Local(id) if id == bound))
        {
            self.destroy_at_scope_end(temporary)?;
        }
        let (id, pointer) = self.new_local(name, ty, address.at);
        self.full_expression(out, |_| Ok(Some(Stmt::Declare(id, Some(address)))))?;
        Ok(pointer)
    }
}

//! Expressions: the dispatch, names, and the questions about types.

use kport_ir::{ExprKind, Kind, Scalar};

use crate::expressions::value::{Operand, Value};
use crate::names::scope::Wanted;
use crate::templates::template::bare_name;
use crate::*;
use ast::ExprKind as Written;

impl Front<'_> {
    pub(crate) fn binary_operands(
        &mut self,
        op: kport_ir::BinaryOp,
        left: &ast::Expr,
        right: &ast::Expr,
    ) -> Result<(Value, Value)> {
        let left = self.value(left)?;
        let right = if op.is_logical() {
            self.conditionally(|front| front.value(right))?
        } else {
            self.value(right)?
        };
        Ok((left, right))
    }

    pub(crate) fn operands(&mut self, written: &[ast::Expr]) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(written.len());
        for expr in written {
            match &expr.kind {
                Written::Expansion(inner, pattern) => {
                    operands.extend(self.expand(*pattern, |front| front.operand(inner))?)
                }
                _ if self.frame.on_host => operands.push(
                    self.operand(expr)
                        .ok()
                        .filter(|operand| operand.value().is_none_or(|value| !value.ty().is_void()))
                        .unwrap_or(Operand::Unknown(expr.at)),
                ),
                _ => operands.push(self.operand(expr)?),
            }
        }
        Ok(operands)
    }

    pub(crate) fn operand(&mut self, expr: &ast::Expr) -> Result<Operand> {
        Ok(match &expr.kind {
            Written::List(elements) => Operand::List(self.operands(elements)?, expr.at),
            Written::Designated(field, value) => Operand::Designated(*field, Box::new(self.operand(value)?)),
            _ => self.value(expr)?.into(),
        })
    }

    pub(crate) fn value(&mut self, expr: &ast::Expr) -> Result<Value> {
        Work::Lowering.spend(1, expr.at);
        if self.unit.is_opencl
            && let Some(value) = self.opencl_value(expr)?
        {
            return Ok(value);
        }
        let at = expr.at;
        match &expr.kind {
            Written::Number(spelling) if spelling.contains('_') && !self.unit.is_opencl => {
                self.user_literal(*spelling, at)
            }
            Written::Number(spelling) => literal::number(*spelling, at).map(Value::prvalue),
            Written::Character(spelling) => {
                literal::character(*spelling, self.plain_char, at).map(Value::prvalue)
            }
            Written::String(bytes) => Ok(literal::string(bytes, self.plain_char, at)),
            Written::Bool(value) => Ok(Value::prvalue(Expr::integer(*value, Scalar::Bool, at))),
            Written::Null => Ok(Value::prvalue(Expr::new(ExprKind::Null, Kind::Null, at))),
            Written::This => {
                self.this(at).and_then(|object| self.address_of(object.expr)).map(Value::prvalue)
            }
            Written::Name(name) if is_function_name(name) => Ok(self.function_name(at)),
            Written::Name(name) => {
                self.resolve(name, Wanted::Anything).and_then(|entity| self.entity_value(entity, name))
            }
            Written::Macro(id, inner) => self.macro_use(*id, inner),
            Written::Parenthesized(inner) => self.value(inner),
            Written::Unary(op, operand) => {
                self.value(operand).and_then(|operand| self.unary(*op, operand, at))
            }
            Written::Deref(pointer) => self.value(pointer).and_then(|pointer| self.dereference(pointer, at)),
            Written::AddressOf(object) => match self.address_of_member(object)? {
                Some(pointer) => Ok(pointer),
                None => self.value(object).and_then(|object| self.take_address(object, at)),
            },
            Written::PointedMember(object, pointer) => {
                let (object, pointer) = (self.value(object)?, self.value(pointer)?);
                self.pointed_member(object, pointer, at)
            }
            Written::Requires(parameters, requirements) => {
                self.requires_expression(parameters, requirements, at)
            }
            Written::Step { operand, op, postfix } => {
                self.value(operand).and_then(|target| self.step(target, *op, *postfix, at))
            }
            Written::Binary(op, left, right) => {
                let (left, right) = self.binary_operands(*op, left, right)?;
                self.binary(*op, left, right, at)
            }
            Written::Assign(op, target, value) => {
                let (target, value) = (self.value(target)?, self.operand(value)?);
                self.assignment(*op, target, value, at)
            }
            Written::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, at)
            }
            Written::Comma(first, last) => {
                let (first, last) = (self.value(first)?, self.value(last)?);
                self.comma(first, last, at)
            }
            Written::Call(callee, arguments) => self.call_expression(callee, arguments, at),
            Written::Launch(launch) => self.launch(launch, at),
            Written::Index(base, index) => {
                let (base, index) = (self.value(base)?, self.operand(index)?);
                self.subscript(base, index, at)
            }
            Written::Member { object, arrow, name } => {
                let object = self.member_object(object, *arrow)?;
                self.member(object, name).and_then(|member| self.entity_value(member, name))
            }
            Written::Cast(kind, ty, operand) => {
                let (ty, operand) = (self.resolve_type(ty, at)?, self.value(operand)?);
                self.cast(*kind, operand, &ty, at)
            }
            Written::Construct(ty, initializer) => {
                let init = self.read_initializer(Some(initializer))?;
                let ty = self.initialized_type(ty, &init, at)?;
                let built = self.initialize(&ty, init, at)?.unwrap_or_else(|| Expr::zero(&ty, at));
                Ok(Value::of_declared_type(built, &ty))
            }
            Written::SizeOf(operand) => self.size_of(operand, at),
            Written::AlignOf(operand) => {
                let ty = self.measured_type(operand, at)?;
                let named = bare_name(operand).cloned().map(ast::Type::Named);
                let stated = named.map(|named| self.alignment_of_typedef(&named, at)).transpose()?.flatten();
                let natural = self.module.layout(&ty).map_or(1, |layout| layout.alignment);
                Ok(Value::prvalue(Expr::integer(stated.unwrap_or(natural), Scalar::ULong, at)))
            }
            Written::Noexcept(operand) => self
                .never_throws(|front| front.value(operand))
                .map(|holds| Value::prvalue(Expr::integer(holds, Scalar::Bool, at))),
            Written::SizeOfPack(name) => self.pack_length(*name, at),
            Written::Trait(name, arguments) => self.type_trait(*name, arguments, at).map(Value::prvalue),
            Written::Fold(fold) => self.fold(fold, at),
            Written::Lambda(lambda) => self.lambda(lambda, at),
            Written::List(_)
            | Written::Designated(..)
            | Written::DesignatedIndex(..)
            | Written::Statements(_)
            | Written::Expansion(..) => fail(at, "expected a single value"),
            Written::New(written) => self.new_expression(written, at),
            Written::Delete(operand, is_array) => self.delete_expression(operand, *is_array, at),
            Written::HostOnly(keyword) => refuse(
                at,
                format!("OpenCL has no `{keyword}`"),
                "use memory that the host allocates, or a local variable",
            ),
        }
    }

    pub(crate) fn this(&self, at: At) -> Result<Value> {
        let object = self
            .frame
            .this
            .clone()
            .ok_or_else(|| Diagnostic::new(at, "there is no object here to take a member from"))?;
        Ok(Value::lvalue(Expr { at, ..object }))
    }

    pub(crate) fn entity_value(&mut self, entity: Entity, name: &ast::Name) -> Result<Value> {
        let mut value = match entity {
            Entity::Value(value) => value,
            Entity::Local(variable) => self.use_local(&variable, name.at)?,
            Entity::Field(class, word) => {
                let object = match self.this(name.at) {
                    Err(_) if self.frame.unevaluated => {
                        Value::lvalue(Expr::new(ExprKind::Null, class, name.at))
                    }
                    object => object?,
                };
                self.field_of(object, class, word, name.at)?
            }
            Entity::Overloads(overloads) => {
                Value::prvalue(Expr::zero(&self.function_object(overloads).into(), name.at))
            }
            _ => return fail(name.at, format!("`{name}` is not a value")),
        };
        value.expr.at = name.at;
        Ok(value)
    }

    /// A function's name, used as a value, is an empty object that calls it.
    fn function_object(&mut self, overloads: Rc<Overloads>) -> RecordId {
        let first = &overloads.callables[0];
        let key = (first.declaration.name.at, first.scope, overloads.arguments.clone());
        if let Some(&known) = self.function_objects.get(&key) {
            return known;
        }
        let record = self.closure_class(&overloads.name, key.0, Vec::new());
        self.module[record].identity.suffixes.push(symbol("function"));
        if self.frame.on_host {
            self.mention_kernel(&overloads);
        }
        self.classes[record.index()].stands_for = Some(overloads);
        self.function_objects.insert(key, record);
        record
    }

    pub(crate) fn measured_type(&mut self, operand: &ast::TemplateArgument, at: At) -> Result<Type> {
        let mut inner = operand;
        let unwrapped;
        if let ast::TemplateArgument::Value(expr) = operand
            && let Written::Parenthesized(expr) = &expr.kind
            && let Written::Name(name) = &expr.kind
        {
            unwrapped = ast::TemplateArgument::Type(ast::Type::Named(name.clone()));
            inner = &unwrapped;
        }
        let ty = self.unevaluated(|front| match (bare_name(inner), inner) {
            (Some(name), _) if is_function_name(name) => Ok(front.function_name(at).expr.ty),
            (Some(name), _) => match front.resolve(name, Wanted::Anything)? {
                Entity::Type(ty) => Ok(ty),
                entity => front.entity_value(entity, name).map(|value| value.expr.ty),
            },
            (_, ast::TemplateArgument::Type(ty)) => front.resolve_type(ty, at),
            (_, ast::TemplateArgument::Value(expr)) => front.value(expr).map(|value| value.expr.ty),
            _ => fail(at, "expected a type or a value"),
        })?;
        self.require_complete(ty.without_reference(), at)?;
        Ok(ty.without_reference().unqualified())
    }

    fn size_of(&mut self, operand: &ast::TemplateArgument, at: At) -> Result<Value> {
        let ty = self.measured_type(operand, at)?;
        let size = Expr::new(ExprKind::SizeOf(ty.clone()), Scalar::ULong, at);
        // The size of a pointer differs between OpenCL's address spaces.
        Ok(Value::prvalue(if self.module.stores_pointer(&ty) {
            Expr::integer(self.pinned_integer(size)?, Scalar::ULong, at)
        } else {
            size
        }))
    }

    /// `__func__`, as the source spells it.
    fn function_name(&self, at: At) -> Value {
        let name = self.unit.original_names.get(&self.frame.name).unwrap_or(&self.frame.name);
        literal::string(name.as_bytes(), self.plain_char, at)
    }

    fn type_trait(&mut self, name: Symbol, written: &[ast::TemplateArgument], at: At) -> Result<Expr> {
        if let ("__builtin_offsetof", [ast::TemplateArgument::Type(class), member]) = (name.as_str(), written)
        {
            return self.offset_of(class, member, at);
        }

        let types: Vec<_> = self
            .template_arguments(written, at)?
            .into_iter()
            .filter_map(|argument| if let Argument::Type(ty) = argument { Some(ty) } else { None })
            .collect();
        self.answer_trait(name.trim_start_matches("__kport_"), &types, at)
    }

    fn offset_of(&mut self, class: &ast::Type, member: &ast::TemplateArgument, at: At) -> Result<Expr> {
        let class = self.resolve_type(class, at)?;
        let ast::TemplateArgument::Value(member) = member else { return fail(at, "expected a member") };
        let part =
            self.designated_member(Value::lvalue(Expr::new(ExprKind::Null, class.clone(), at)), member)?;
        self.pin_layout(&class);
        Ok(Expr::integer(self.offset_in_object(part.expr)?, Scalar::ULong, at))
    }

    /// The `a.b[2]` of `offsetof`.
    fn designated_member(&mut self, whole: Value, designator: &ast::Expr) -> Result<Value> {
        let (object, name) = match &designator.kind {
            Written::Name(name) => (whole, name),
            Written::Member { object, arrow: false, name } => (self.designated_member(whole, object)?, name),
            Written::Index(array, index) => {
                let (array, index) = (self.designated_member(whole, array)?.expr, self.value(index)?.expr);
                return Ok(Value::lvalue(
                    array.clone().wrap(array.ty.decayed(), ExprKind::Decay).index(index),
                ));
            }
            _ => return fail(designator.at, "expected a member"),
        };
        self.member(object, name).and_then(|member| self.entity_value(member, name))
    }

    /// Where a member lies in the object that its expression starts from.
    pub(crate) fn offset_in_object(&mut self, part: Expr) -> Result<u64> {
        Ok(match part.kind {
            ExprKind::Null => 0,
            ExprKind::Field(object, index) => {
                let own = object.ty.record().map_or(0, |record| self.module[record].fields[index].offset);
                own + self.offset_in_object(*object)?
            }
            ExprKind::Index(array, index) | ExprKind::Binary(kport_ir::BinaryOp::Add, array, index) => {
                let size = array.ty.pointee().map_or(0, |element| self.module.size_of(element));
                self.pinned_integer(*index)? as u64 * size + self.offset_in_object(*array)?
            }
            ExprKind::Decay(inner)
            | ExprKind::Deref(inner)
            | ExprKind::AddressOf(inner)
            | ExprKind::Cast { operand: inner, .. } => self.offset_in_object(*inner)?,
            _ => return fail(part.at, "this member has no offset"),
        })
    }

    /// `12_km` calls `operator""_km`.
    fn user_literal(&mut self, spelling: Symbol, at: At) -> Result<Value> {
        let (digits, suffix) = spelling.split_at(spelling.find('_').unwrap_or_default());
        let name = ast::Name::plain(symbol(format!("operator\"\"{suffix}")), at);
        let Entity::Overloads(overloads) = self.resolve(&name, Wanted::Anything)? else {
            return fail(at, format!("`{name}` is no function"));
        };
        let number = literal::number(symbol(digits), at)?;
        let widest = if number.ty.is_float() { Scalar::Double } else { Scalar::ULongLong };
        self.call_overloads(&overloads, None, vec![Value::prvalue(number.implicit_cast(widest)).into()], at)
    }
}

fn is_function_name(name: &ast::Name) -> bool {
    name.as_plain().is_some_and(|word| matches!(word.as_str(), "__func__" | "__FUNCTION__"))
}

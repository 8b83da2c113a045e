//! `new`, `delete`, and destructors that are called by name.

use kport_ir::{ExprKind, Scalar};

use super::*;
use crate::classes::initialize::Init;
use crate::expressions::value::{Operand, Value};

impl Front<'_> {
    fn require_heap(&self, keyword: &str, at: At) -> Result<()> {
        match self.program.is_whole {
            true => Ok(()),
            false => refuse(
                at,
                format!("OpenCL has no `{keyword}`"),
                "use memory that the host allocates, or build the whole program with `kport cc`",
            ),
        }
    }

    fn require_usual_allocator(&self, ty: &Type, at: At) -> Result<()> {
        let class = ty.record().and_then(|record| self.classes[record.index()].declaration.as_ref());
        let own = class.iter().flat_map(|class| class.members.iter().flatten()).filter_map(|member| {
            if let ast::Declaration::Unparsed(unparsed) = member { Some(unparsed) } else { None }
        });
        let allocates = |unparsed: &Rc<ast::Unparsed>| {
            let words = unparsed.tokens.tokens(self.unit);
            unparsed.has_device_code
                && words
                    .windows(2)
                    .any(|pair| pair[0].is("operator") && (pair[1].is("new") || pair[1].is("delete")))
        };
        match own.chain(&self.unparsed).any(allocates) {
            true => refuse(
                at,
                "device code cannot have an `operator new` of its own",
                "call the allocator, and then `new (address) T`",
            ),
            false => Ok(()),
        }
    }

    pub(crate) fn new_expression(&mut self, written: &ast::New, at: At) -> Result<Value> {
        if written.placement.is_empty() || written.length.is_some() {
            self.require_heap("new", at)?;
        }
        let ty = self.resolve_type(&written.ty, at)?.unqualified();
        self.require_complete(&ty, at)?;
        if written.placement.is_empty() {
            self.require_usual_allocator(&ty, at)?;
        }
        let pointer = ty.clone().pointer();
        let place = match self.operands(&written.placement)?.as_slice() {
            [] => None,
            [Operand::Value(nothrow)] if nothrow.ty().record().is_some() => {
                self.require_usual_allocator(&ty, at)?;
                None
            }
            [address] => {
                // The host cannot read the heap, where `new[]` builds its elements.
                if !self.unit.is_builtin(at) {
                    self.require_host_layout(&ty, at)?;
                }
                Some(self.convert(address.clone(), &Type::void().pointer())?.cast(pointer.clone()))
            }
            _ => return fail(at, "`new` takes one address"),
        };
        let init = self.read_initializer(written.initializer.as_ref())?;
        if let Some(length) = &written.length {
            return self.new_array(place.ok_or(pointer), length, init, at);
        }
        let address = match place {
            Some(address) => address,
            None => {
                let size = Expr::integer(self.module.size_of(&ty), Scalar::ULong, at);
                self.call_builtin("malloc", vec![size], at)?.expr.cast(pointer.clone())
            }
        };
        let Some(value) = self.initialize(&ty, init, at)? else { return Ok(Value::prvalue(address)) };
        let object = self.temporary(&pointer, at);
        let built = object.clone().dereferenced().assign(value).then(object.clone());
        let result = object.clone().choose(built, object.clone());
        Ok(Value::prvalue(object.assign(address).then(result)))
    }

    /// `place` is the address, or else the type of the pointer to allocate.
    fn new_array(
        &mut self,
        place: std::result::Result<Expr, Type>,
        length: &ast::Expr,
        init: Init,
        at: At,
    ) -> Result<Value> {
        let element = place.as_ref().map_or_else(|pointer| pointer, |address| &address.ty).pointee();
        let scalar = element.filter(|ty| ty.record().is_none() && !ty.is_array()).cloned();
        let (zeroes, values) = match (init, scalar) {
            (Init::Default, _) => (false, Vec::new()),
            (Init::Direct(values) | Init::Copy(Operand::List(values, _)), _) if values.is_empty() => {
                (true, Vec::new())
            }
            (Init::Direct(values) | Init::Copy(Operand::List(values, _)), Some(ty)) => {
                (true, values.into_iter().map(|value| self.convert(value, &ty)).collect::<Result<_>>()?)
            }
            _ => {
                return refuse(
                    at,
                    "`new[]` cannot take a list of objects",
                    "assign to the elements afterwards",
                );
            }
        };
        let length = self.operand(length).and_then(|length| self.convert(length, &Scalar::ULong.into()))?;
        let (name, first) = match place {
            Ok(address) => ("__kp_construct_array", address),
            Err(pointer) => ("__kp_new_array", Expr::new(ExprKind::Null, pointer, at)),
        };
        let made =
            self.call_builtin(name, vec![first, length, Expr::integer(zeroes, Scalar::Bool, at)], at)?;
        if values.is_empty() {
            return Ok(made);
        }
        let array = self.temporary(made.ty(), at);
        let stores = (0..)
            .zip(values)
            .map(|(index, value)| array.clone().index(Expr::integer(index, Scalar::Int, at)).assign(value));
        let result = array.clone().choose(sequence(stores.collect(), array.clone()), array.clone());
        Ok(Value::prvalue(array.assign(made.expr).then(result)))
    }

    pub(crate) fn delete_expression(&mut self, operand: &ast::Expr, is_array: bool, at: At) -> Result<Value> {
        self.require_heap("delete", at)?;
        let pointer = self.value(operand).and_then(|pointer| self.arithmetic_operand(pointer, None))?;
        self.require_usual_allocator(pointer.ty.pointee().unwrap_or(&pointer.ty), at)?;
        self.call_builtin(if is_array { "__kp_delete_array" } else { "__kp_delete" }, vec![pointer], at)
    }

    /// `object.~T()`. In kport's own headers it gives the address of the whole object.
    pub(crate) fn destructor_call(&mut self, object: Value, name: &ast::Name) -> Result<Value> {
        self.require_complete(object.ty(), name.at)?;
        let (steps, object) = self.stabilize(object.expr)?;
        let address = self.address_of(object.clone())?;
        let whole = match if name.is_qualified() { None } else { self.virtual_destruction(&address)? } {
            Some(call) => call,
            None => sequence(self.destruction(object)?, address.cast(Type::void().pointer())),
        };
        let result = if self.unit.is_builtin(name.at) { whole } else { whole.cast(Type::void()) };
        Ok(Value::prvalue(sequence(steps, result)))
    }
}

//! Member access.

use kport_ir::{BinaryOp, ExprKind, Scalar};

use crate::classes::fields::Member;
use crate::expressions::convert::convert_scalar;
use crate::expressions::value::{Bits, Category, Value};
use crate::names::scope::Wanted;
use crate::*;

impl Front<'_> {
    /// The object to the left of `.` or `->`.
    pub(crate) fn member_object(&mut self, object: &ast::Expr, arrow: bool) -> Result<Value> {
        let mut value = self.value(object)?;
        if !arrow {
            return Ok(value);
        }
        let mut seen = Vec::new();
        while value.ty().record().is_some() && !seen.contains(value.ty()) && seen.len() < MAX_DEPTH {
            seen.push(value.ty().clone());
            value = self.overloaded_operator("->", &[value.clone().into()], object.at)?.unwrap_or(value);
        }
        self.dereference(value, object.at)
    }

    pub(crate) fn member(&mut self, object: Value, name: &ast::Name) -> Result<Entity> {
        let Some(record) = object.ty().record() else {
            return fail(name.at, format!("`{}` has no member `{name}`", self.describe(object.ty())));
        };
        self.complete(record, name.at)?;
        let own = self.class_scope(record, name.at)?;
        let scope = match self.qualifier_scope(name) {
            Ok(scope) => scope.unwrap_or(own),
            Err(_) => self.in_scope(own, |front| front.qualifier_scope(name))?.unwrap_or(own),
        };
        let word = name.last().name;
        if word == ast::CONVERSION || word == ast::DESTRUCTOR {
            return refuse(
                name.at,
                "a conversion or a destructor cannot be called by name",
                "use a cast, or let the object go out of scope",
            );
        }
        if self.find_in(scope, word, Wanted::Anything, At::END).is_empty() {
            let unread = self.undeclared(word, name);
            let message = format!("`{}` has no member `{name}`", self.describe(object.ty()));
            let error =
                if unread.origin == name.at.into() { Diagnostic::new(name.at, message) } else { unread };
            return Err(if self.may_lack(Some(scope), word) { error.doubtful() } else { error });
        }
        match self.segment(Some(scope), name.last(), Wanted::Anything, name)? {
            Entity::Field(class, word) => self.field_of(object, class, word, name.at).map(Entity::Value),
            other => Ok(other),
        }
    }

    /// The data member `name`, which `class` declares, of an object of that class or a derived one.
    pub(crate) fn field_of(&mut self, object: Value, class: RecordId, name: Symbol, at: At) -> Result<Value> {
        let (stored, ty) = self.member_storage(object, class, name, at)?;
        Ok(if ty.is_reference() { Value::lvalue(stored.expr.dereferenced()) } else { stored })
    }

    /// As `field_of`, but a reference member gives its pointer. Also gives the declared type.
    pub(crate) fn member_storage(
        &mut self,
        object: Value,
        class: RecordId,
        name: Symbol,
        at: At,
    ) -> Result<(Value, Type)> {
        self.complete(class, at)?;
        if object.ty().record().is_none_or(|record| self.path_to_base(record, class).is_none()) {
            return fail(at, format!("`{name}` needs an object"));
        }
        let object = self.base_part(object, &class.into())?;
        let members = &self.classes[class.index()].members;
        if let Some(member) = members.iter().find(|member| member.name == name).cloned() {
            return Ok((self.stored_member(object, &member)?, member.ty));
        }
        for member in members.clone().iter().filter(|member| member.name.is_empty()) {
            if let Some(inner) = member.ty.record()
                && self.class_scope(inner, at).is_ok_and(|scope| !self.own_entries(scope, name).is_empty())
            {
                let object = self.stored_member(object, member)?;
                return self.member_storage(object, inner, name, at);
            }
        }
        fail(at, format!("`{name}` is used before its class is complete"))
    }

    pub(crate) fn stored_member(&mut self, object: Value, member: &Member) -> Result<Value> {
        if let ExprKind::Aggregate(parts) = &object.expr.kind
            && member.overlay.is_none()
            && let Some(part) =
                parts.get(member.field).filter(|part| member.bits.is_none() && !part.ty.is_array())
            && object.expr.is_pure(&self.module)
        {
            return Ok(Value::prvalue(Expr { at: object.expr.at, ..part.clone() }));
        }
        let category = if object.category == Category::Lvalue { Category::Lvalue } else { Category::Xvalue };
        let holder = if object.category == Category::Prvalue {
            self.discard_into_temporary(object)?
        } else {
            object.expr
        };
        let mut field = match &member.overlay {
            Some((offset, stored)) => self.overlaid(holder, *offset, stored)?,
            None => holder.field(member.field, &self.module),
        };
        if member.is_mutable() && field.ty.is_const() {
            let writable = field.ty.with_const(false).pointer();
            field = self.address_of(field)?.cast(writable).dereferenced();
        }
        let Some((first, width)) = member.bits else { return Ok(Value { category, ..Value::lvalue(field) }) };
        // An enum without negative values is unsigned in memory, although its values promote to `int`.
        let is_unsigned = member.ty.scalar().is_some_and(Scalar::is_unsigned)
            || matches!(&member.ty.kind, kport_ir::Kind::Enum(index, _) if self.unsigned_enums.contains_key(index));
        let bits = Bits { storage: field, first, width, is_unsigned };
        Ok(Value { expr: read_bits(&bits, &member.ty), category, bits: Some(Rc::new(bits)) })
    }

    fn discard_into_temporary(&mut self, object: Value) -> Result<Expr> {
        if self.needs_destruction(object.ty()) {
            Ok(self.materialize(object.expr)?.dereferenced())
        } else {
            Ok(object.expr)
        }
    }
}

pub fn read_bits(bits: &Bits, ty: &Type) -> Expr {
    let at = bits.storage.at;
    let is_wide = bits.storage.ty.scalar().is_some_and(|scalar| scalar.size() == 8);
    let (unsigned, signed) =
        if is_wide { (Scalar::ULong, Scalar::Long) } else { (Scalar::UInt, Scalar::Int) };
    let shift = |value: Expr, op, count: u32| {
        if count == 0 { value } else { value.binary(op, Expr::integer(count, Scalar::Int, at)) }
    };
    let word = widened(bits.storage.clone(), unsigned);
    let value = if bits.is_unsigned {
        shift(word, BinaryOp::ShiftRight, bits.first)
            .binary(BinaryOp::BitAnd, assign::mask(bits.width, 0, unsigned, at))
    } else {
        let at_top = shift(word, BinaryOp::ShiftLeft, unsigned.bits() - bits.first - bits.width);
        shift(at_top.cast(signed), BinaryOp::ShiftRight, unsigned.bits() - bits.width)
    };
    if ty.is_bool() || value.ty.kind == ty.kind {
        convert_scalar(value, &ty.unqualified())
    } else {
        value.cast(ty.unqualified())
    }
}

pub fn widened(value: Expr, to: Scalar) -> Expr {
    if value.ty.scalar() == Some(to) { value } else { value.cast(to) }
}

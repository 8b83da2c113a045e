//! Pointers to members. One to a data member is its offset, as on the host, and each such type is an enum.
//!
//! `&Class::method` is an empty object like any function's name, so it can be a template argument or an `auto` variable.

use kport_ir::{BinaryOp, ExprKind, Kind, Scalar};

use crate::expressions::value::{Category, Value};
use crate::names::scope::Wanted;
use crate::*;

pub struct MemberPointer {
    pub class: Type,
    pub member: Type,
    ty: Type,
}

impl Front<'_> {
    pub(crate) fn member_pointer_type(&mut self, class: Type, member: Type, at: At) -> Result<Type> {
        if class.record().is_none() {
            return fail(at, format!("`{}` has no members to point to", self.describe(&class)));
        }
        let (class, member) = (class.unqualified(), member.kind_and_qualifiers());
        let is_it = |known: &&MemberPointer| known.class == class && known.member == member;
        if let Some(known) = self.member_pointers.iter().find(is_it) {
            return Ok(known.ty.clone());
        }
        let name = symbol(format!("{} {}::*", self.describe(&member), self.describe(&class)));
        self.enums.push(constant::Enum { name, scope: ScopeId::ROOT, scoped: true });
        let ty = Type::from(Kind::Enum(self.enums.len() as u32 - 1, Scalar::Long));
        self.member_pointers.push(MemberPointer { class, member, ty: ty.clone() });
        Ok(ty)
    }

    pub(crate) fn member_pointer(&self, ty: &Type) -> Option<&MemberPointer> {
        self.member_pointers.iter().find(|known| known.ty.kind == ty.kind)
    }

    /// `&operand`, if that is `&Class::field`.
    pub(crate) fn address_of_member(&mut self, operand: &ast::Expr) -> Result<Option<Value>> {
        let ast::ExprKind::Name(name) = &operand.kind else { return Ok(None) };
        let named = name.is_qualified().then(|| self.resolve(name, Wanted::Anything)).transpose()?;
        let Some(Entity::Field(class, word)) = named else { return Ok(None) };
        let object = Value::lvalue(Expr::new(ExprKind::Null, class, name.at));
        let (stored, declared) = self.member_storage(object, class, word, name.at)?;
        let offset = self.offset_in_object(stored.expr)?;
        self.pin_layout(&class.into());
        let ty = self.member_pointer_type(class.into(), declared, name.at)?;
        Ok(Some(Value::prvalue(Expr::integer(offset, ty, name.at))))
    }

    /// `object.*pointer`
    pub(crate) fn pointed_member(&mut self, object: Value, pointer: Value, at: At) -> Result<Value> {
        let Some(MemberPointer { class, member, .. }) = self.member_pointer(pointer.ty()) else {
            return fail(at, format!("`{}` is no pointer to a data member", self.describe(pointer.ty())));
        };
        let (class, member) = (class.clone(), member.qualified(object.ty().qualifiers()));
        let category = if object.category == Category::Lvalue { Category::Lvalue } else { Category::Xvalue };
        let bytes = Type::from(Scalar::Char).qualified(member.qualifiers()).pointer();
        let start = self.base_part(object, &class).and_then(|object| self.address_of_value(object))?;
        let address = start.cast(bytes).binary(BinaryOp::Add, pointer.expr).cast(member.pointer());
        Ok(Value { category, ..Value::lvalue(address.dereferenced()) })
    }
}

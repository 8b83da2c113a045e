//! Builds an object that no written constructor builds: from a list, by default, or around an inherited constructor.

use kport_ir::{BinaryOp, ExprKind, Scalar};

use crate::classes::class::Base;
use crate::classes::fields::Member;
use crate::expressions::value::Value;
use crate::*;

/// An object's parts so far, with their values.
pub struct Assembly {
    record: RecordId,
    /// What `this` means in the default member initializers, from the first of them on.
    object: Option<Expr>,
    pub bases: Vec<(Base, Expr)>,
    pub members: Vec<(Member, Expr)>,
    at: At,
}

impl Assembly {
    pub fn new(record: RecordId, at: At) -> Self {
        Assembly { record, object: None, bases: Vec::new(), members: Vec::new(), at }
    }

    pub fn is_empty(&self) -> bool {
        self.bases.is_empty() && self.members.is_empty()
    }

    fn values(&self) -> impl Iterator<Item = &Expr> {
        self.bases.iter().map(|(_, value)| value).chain(self.members.iter().map(|(_, value)| value))
    }

    fn is_object(&self, expr: &Expr) -> bool {
        let object = self.object.as_ref().map(|object| &object.kind);
        matches!((&expr.kind, object), (ExprKind::Local(id), Some(ExprKind::Local(own))) if id == own)
    }
}

impl Front<'_> {
    /// A member's value when no constructor or list gives one.
    pub(crate) fn member_default(&mut self, whole: &mut Assembly, member: &Member) -> Result<Option<Expr>> {
        let (record, at) = (whole.record, whole.at);
        let Some(written) = member.declaration.as_ref().and_then(|field| field.initializer.as_ref()) else {
            return self.default_value(&member.ty, at);
        };
        let scope = self.class_scope(record, at)?;
        let object = whole.object.get_or_insert_with(|| self.new_local(symbol("tmp"), &record.into(), at).1);
        let outer = self.frame.this.replace(object.clone());
        let value = self.in_scope(scope, |front| {
            front.read_initializer(Some(written)).and_then(|init| front.initialize(&member.ty, init, at))
        });
        self.frame.this = outer;
        value
    }

    /// One list if that will do, and else a step for each part.
    pub(crate) fn assemble(&mut self, whole: Assembly) -> Result<Expr> {
        let reads_itself = whole.values().any(|value| value.any(|part| whole.is_object(part)));
        let has_effect = |(base, value): &(Base, Expr)| base.field.is_none() && !value.is_pure(&self.module);
        if reads_itself
            || whole.members.iter().any(|(member, _)| member.overlay.is_some())
            || whole.bases.iter().any(has_effect)
        {
            return self.assemble_in_steps(whole);
        }
        let (Assembly { record, bases, members, at, .. }, mut parts) = (whole, Vec::new());
        for (field, value) in bases.into_iter().filter_map(|(base, value)| Some((base.field?, value))) {
            self.place_field(record, field, None, value, &mut parts);
        }
        for (member, value) in members {
            self.place_field(record, member.field, member.bits, value, &mut parts);
        }
        Ok(Expr::new(ExprKind::Aggregate(parts), record, at))
    }

    fn assemble_in_steps(&mut self, whole: Assembly) -> Result<Expr> {
        let takes_address = |part: &Expr| matches!(&part.kind, ExprKind::AddressOf(place) | ExprKind::Decay(place) if whole.is_object(place.root()));
        let keeps_address = whole.values().any(|value| value.any(takes_address));
        let Assembly { record, object, bases, members, at } = whole;
        let object = object.unwrap_or_else(|| self.new_local(symbol("tmp"), &record.into(), at).1);
        if let ExprKind::Local(id) = object.kind {
            self.frame.temporaries.push(id);
        }
        if keeps_address {
            self.in_place.note_own_address(&object);
        }
        let mut steps = vec![object.clone().assign(Expr::zero(&object.ty, at))];
        for (base, value) in bases {
            steps.push(match base.field {
                Some(field) => object.clone().field(field, &self.module).assign(value),
                None => value,
            });
        }
        steps.extend(self.stamps(&object));
        for (member, value) in members {
            let target = self.stored_member(Value::lvalue(object.clone()), &member)?;
            match value.ty.is_array() {
                true => steps.extend(fill_array(target.expr, value)),
                false => steps.push(self.store(target, value)?),
            }
        }
        Ok(sequence(steps, object))
    }

    /// Adds a value to the parts of an aggregate, merging bit-fields into their integer.
    fn place_field(
        &self,
        record: RecordId,
        field: usize,
        bits: Option<(u32, u32)>,
        value: Expr,
        parts: &mut Vec<Expr>,
    ) {
        let (fields, at) = (&self.module[record].fields, value.at);
        while parts.len() < field {
            parts.push(Expr::zero(&fields[parts.len()].ty, at));
        }
        let Some((first, width)) = bits else { return parts.push(value) };
        let storage = &fields[field].ty;
        let mut bits = assign::positioned(value, first, width, storage);
        if parts.len() > field {
            bits = parts.remove(field).implicit_cast(bits.ty.clone()).binary(BinaryOp::BitOr, bits);
        }
        parts.push(bits.implicit_cast(storage.clone()));
    }
}

/// Stores the elements that a list gives, since an expression of C cannot assign an array.
pub fn fill_array(target: Expr, value: Expr) -> Vec<Expr> {
    match value.kind {
        ExprKind::Aggregate(parts) if value.ty.is_array() => {
            let first = target.clone().wrap(target.ty.decayed(), ExprKind::Decay);
            let element =
                |index: usize| first.clone().index(Expr::integer(index as u64, Scalar::Int, target.at));
            parts.into_iter().enumerate().flat_map(|(index, part)| fill_array(element(index), part)).collect()
        }
        _ => vec![target.assign(value)],
    }
}

//! Members that C++ puts where C cannot declare one: in the padding at the end of a base, or among bit-fields.
//!
//! Such an *overlaid* member has no field of its own. It is reached through the address of the field that covers it:
//!
//! ```text
//! struct Base { Base(); double x; int n; };      struct Base { double x; int n; char tail[4]; };
//! struct Derived : Base { int k; };              struct Derived { struct Base base; };
//! object.k                                       *(int *)((char *)&object.base.tail + 0)
//! ```
//!
//! The padding becomes a field, since C need not copy padding. An assignment to a `Base` must then leave it alone.

use kport_ir::{BinaryOp, ExprKind, Field, Function, Scalar, Stmt, walk_exprs_mut};

use crate::expressions::value::Value;
use crate::*;

impl Front<'_> {
    pub(crate) fn can_overlay(&mut self, ty: &Type) -> bool {
        !self.module.stores_pointer(ty) && !self.needs_destruction(ty)
    }

    /// Declares the padding at the end of a base.
    pub(crate) fn declare_tail(&mut self, base: RecordId) {
        if std::mem::replace(&mut self.classes[base.index()].lends_tail, true) {
            return;
        }
        let Some(last) = self.module[base].fields.last().cloned() else { return };
        let (count, end) = (self.module[base].fields.len(), last.offset + self.module.size_of(&last.ty));
        let inner = self.classes[base.index()].bases.iter().find(|inner| inner.field == Some(count - 1));
        if let Some(inner) = inner.map(|inner| inner.record) {
            self.declare_tail(inner);
        }
        let spare = self.module.size_of(&base.into()) - end;
        if spare > 0 {
            let tail =
                Field { offset: end, ..Field::new(symbol("tail"), Type::from(Scalar::Char).array(spare)) };
            self.module[base].fields.push(tail);
            self.classes[base.index()].tail = Some(count);
        }
    }

    /// The `ty` at `offset` in an lvalue.
    pub(crate) fn overlaid(&mut self, mut object: Expr, mut offset: u64, ty: &Type) -> Result<Expr> {
        while let Some(record) = object.ty.record()
            && let Some(index) = self.module[record].fields.iter().rposition(|field| field.offset <= offset)
        {
            offset -= self.module[record].fields[index].offset;
            object = object.field(index, &self.module);
        }
        let (qualifiers, offset) = (object.ty.qualifiers(), Expr::integer(offset, Scalar::Int, object.at));
        let start = self.address_of(object)?.cast(Type::from(Scalar::Char).qualified(qualifiers).pointer());
        Ok(start.binary(BinaryOp::Add, offset).cast(ty.qualified(qualifiers).pointer()).dereferenced())
    }

    /// The steps that copy the overlaid members, which a copy of the bases by their own functions leaves out.
    pub(crate) fn copy_overlaid(
        &mut self,
        target: &Expr,
        source: &Expr,
        constructs: bool,
        moves: bool,
    ) -> Result<Vec<Expr>> {
        let members = target.ty.record().map(|record| self.classes[record.index()].members.clone());
        let mut steps = Vec::new();
        for member in members.iter().flatten().filter(|member| member.overlay.is_some()) {
            let to = self.stored_member(Value::lvalue(target.clone()), member)?;
            let from =
                copy::source_part(self.stored_member(Value::lvalue(source.clone()), member)?.expr, moves);
            match (constructs, from.ty().is_array()) {
                (true, true) => steps.extend(implicit_construction::fill_array(to.expr, self.copy(from)?)),
                (true, false) => steps.push(self.copy(from).and_then(|copy| self.store(to, copy))?),
                (false, true) => steps.push(self.assign_parts(to.expr, from.expr, moves, target.at)?),
                (false, false) => steps.push(self.assignment(None, to, from.into(), target.at)?.expr),
            }
        }
        Ok(steps)
    }

    /// Makes each assignment to a class that lends its padding keep those bytes.
    pub(crate) fn keep_lent_tails(&mut self) -> Result<()> {
        let lenders =
            (0..self.classes.len() as u32).map(RecordId).filter(|id| self.classes[id.index()].lends_tail);
        let mut assigners = HashMap::new();
        let count = self.module.functions.len();
        for class in lenders.collect::<Vec<_>>() {
            assigners.insert(class, self.assigner(class)?);
        }
        for function in self.module.functions[..count].iter_mut().filter(|_| !assigners.is_empty()) {
            walk_exprs_mut(function.body.as_deref_mut().unwrap_or_default(), &mut |expr| {
                let assigner = expr.ty.record().and_then(|class| assigners.get(&class));
                if let Some(&assigner) = assigner.filter(|_| self.in_place.is_assignment(expr))
                    && let ExprKind::Assign(_, target, value) = &mut expr.kind
                    && !matches!(target.kind, ExprKind::Local(_) | ExprKind::Index(..))
                {
                    let pointer = target.ty.unqualified().pointer();
                    let arguments =
                        vec![target.take().wrap(pointer.clone(), ExprKind::AddressOf), value.take()];
                    *expr = Expr::new(ExprKind::Call(assigner, arguments), pointer, expr.at).dereferenced();
                }
            });
        }
        Ok(())
    }

    fn assigner(&mut self, class: RecordId) -> Result<FunctionId> {
        let (ty, at) = (Type::from(class), self.module[class].identity.at);
        let name = symbol(format!("{}_assign", self.type_suffix(&ty)));
        let mut function = Function::new(Identity { name, at, ..Identity::default() }, ty.clone().pointer());
        let [to, from] = [("self", ty.clone().pointer()), ("value", ty.clone())].map(|(name, ty)| {
            let id = function.add_variable(name, ty);
            function.local(id, at)
        });
        let mut body = Vec::new();
        for offset in self.classes[class.index()].data_size..self.module.size_of(&ty) {
            let kept = self.overlaid(to.clone().dereferenced(), offset, &Scalar::Char.into())?;
            body.push(Stmt::Expr(self.overlaid(from.clone(), offset, &Scalar::Char.into())?.assign(kept)));
        }
        body.extend([Stmt::Expr(to.clone().dereferenced().assign(from)), Stmt::Return(Some(to))]);
        (function.parameter_count, function.body) = (2, Some(body));
        Ok(self.module.add_function(function))
    }
}

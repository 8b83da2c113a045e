//! Destructors, of variables at the end of their scope and of temporaries at the end of their statement.

use kport_ir::{Scalar, Stmt};

use crate::expressions::value::{Category, Value};
use crate::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    Block,
    Loop,
    Switch,
}

/// An open scope, with each variable in it that needs destroying and the calls that do so.
pub struct Cleanups {
    pub region: Region,
    pub pending: Vec<(Expr, Vec<Expr>)>,
}

impl Front<'_> {
    fn destructor(&mut self, record: RecordId) -> Option<Callable> {
        let is_idle = |method: &Callable| match &method.declaration.definition {
            ast::Definition::Body(body) => body.tokens.end.0 - body.tokens.start.0 == 2,
            other => !matches!(other, ast::Definition::Elsewhere),
        };
        // nvcc does not run a destructor that is for the host alone.
        self.own_methods(record, ast::DESTRUCTOR, At::END)
            .ok()?
            .pop()
            .filter(|method| !is_idle(method) && method.runs_on_device())
    }

    pub(crate) fn needs_destruction(&mut self, ty: &Type) -> bool {
        let Some(record) = ty.innermost_element().record() else { return false };
        let fields = self.module[record]
            .fields
            .iter()
            .filter(|_| !self.module[record].is_union)
            .map(|field| field.ty.clone());
        let parts: Vec<_> = fields
            .chain(
                self.classes[record.index()]
                    .bases
                    .iter()
                    .filter(|base| base.field.is_none())
                    .map(|base| base.record.into()),
            )
            .collect();
        self.destructor(record).is_some() || parts.iter().any(|part| self.needs_destruction(part))
    }

    /// The calls that end the life of an object.
    pub(crate) fn destruction(&mut self, object: Expr) -> Result<Vec<Expr>> {
        if !self.needs_destruction(&object.ty) {
            return Ok(Vec::new());
        }
        let object = Expr { ty: object.ty.unqualified(), ..object };
        let (mut calls, mut parts) = (Vec::new(), self.parts_of(&object)?);
        if let Some(record) = object.ty.record() {
            if let Some(destructor) = self.destructor(record) {
                calls.extend(self.stamps(&object));
                let call = self.call_overloads(
                    &Overloads::of(vec![destructor]),
                    Some(Value::lvalue(object.clone())),
                    Vec::new(),
                    object.at,
                )?;
                calls.push(call.expr);
            }
            for base in
                self.classes[record.index()].bases.clone().into_iter().filter(|base| base.field.is_none())
            {
                parts.insert(0, self.base_part(Value::lvalue(object.clone()), &base.record.into())?.expr);
            }
        }
        for part in parts.into_iter().rev() {
            calls.extend(self.destruction(part)?);
        }
        Ok(calls)
    }

    /// Has a temporary destroyed when its statement ends. If it may not be made, gives the step that says that it was.
    pub(crate) fn doom(&mut self, temporary: Expr) -> Result<Option<Expr>> {
        let (mut calls, at, mut mark) = (self.destruction(temporary.clone())?, temporary.at, None);
        if calls.is_empty() {
            return Ok(None);
        }
        if self.frame.conditional > 0 && !self.frame.unevaluated {
            let (id, flag) = self.new_local(symbol("made"), &Scalar::Bool.into(), at);
            let set = |value: bool| flag.clone().assign(Expr::integer(value, Scalar::Bool, at));
            self.frame.flags.push(id);
            calls = vec![flag.clone().choose(sequence(calls, set(false)), set(false))];
            mark = Some(set(true));
        }
        self.frame.doomed.push((temporary, calls));
        Ok(mark)
    }

    /// Lowers a condition or a loop's step, whose temporaries end with it.
    pub(crate) fn complete_operand(&mut self, work: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let earlier = self.frame.doomed.len();
        let value = work(self)?;
        let calls: Vec<_> = self.frame.doomed.drain(earlier..).rev().flat_map(|(_, calls)| calls).collect();
        if calls.is_empty() || value.ty.is_void() || value.ty.record().is_some() {
            return Ok(calls.into_iter().fold(value, Expr::then));
        }
        let held = self.temporary(&value.ty, value.at);
        Ok(calls.into_iter().fold(held.clone().assign(value), Expr::then).then(held))
    }

    pub(crate) fn destroy_at_scope_end(&mut self, variable: Expr) -> Result<()> {
        let calls = self.destruction(variable.clone())?;
        if let Some(scope) = self.frame.cleanups.last_mut().filter(|_| !calls.is_empty()) {
            scope.pending.push((variable, calls));
        }
        Ok(())
    }

    /// A value that nothing uses.
    pub(crate) fn discard(&mut self, value: Value) -> Result<Expr> {
        if value.category == Category::Prvalue && self.needs_destruction(value.ty()) {
            self.materialize(value.expr)
        } else {
            Ok(value.expr)
        }
    }

    /// Lowers an operand that is not always evaluated.
    pub(crate) fn conditionally<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.conditional += 1;
        let result = work(self);
        self.frame.conditional -= 1;
        result
    }

    /// Adds a statement, with its temporaries declared before it and destroyed after it.
    pub(crate) fn full_expression(
        &mut self,
        out: &mut Vec<Stmt>,
        build: impl FnOnce(&mut Self) -> Result<Option<Stmt>>,
    ) -> Result<()> {
        let stmt = build(self)?;
        self.declare_temporaries(out);
        out.extend(stmt);
        out.extend(self.frame.doomed.drain(..).rev().flat_map(|(_, calls)| calls).map(Stmt::Expr));
        Ok(())
    }

    pub(crate) fn declare_temporaries(&mut self, out: &mut Vec<Stmt>) {
        out.extend(self.frame.temporaries.drain(..).map(|id| Stmt::Declare(id, None)));
        let unset = Expr::integer(false, Scalar::Bool, At::END);
        out.extend(self.frame.flags.drain(..).map(|id| Stmt::Declare(id, Some(unset.clone()))));
        out.extend(self.opencl.hoisted.remove(&self.frame.id).unwrap_or_default());
    }

    /// Lowers statements in a scope of their own.
    pub(crate) fn region(
        &mut self,
        region: Region,
        fill: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Result<()>,
    ) -> Result<Vec<Stmt>> {
        let mut block = Vec::new();
        self.frame.cleanups.push(Cleanups { region, pending: Vec::new() });
        let filled = self.in_block(|front| fill(front, &mut block));
        if !matches!(
            block.iter().rfind(|stmt| !stmt.is_remark()),
            Some(Stmt::Return(_) | Stmt::Break | Stmt::Continue)
        ) {
            block.extend(self.unwinding(|_| true, None));
        }
        self.frame.cleanups.pop();
        filled.map(|()| block)
    }

    /// The destructor calls for leaving every scope up to the innermost one that passes `is_last`.
    pub(crate) fn unwinding(
        &self,
        is_last: impl Fn(Region) -> bool,
        spared: Option<kport_ir::LocalId>,
    ) -> Vec<Stmt> {
        let outermost = self.frame.cleanups.iter().rposition(|scope| is_last(scope.region)).unwrap_or(0);
        let variables = self.frame.cleanups[outermost..].iter().flat_map(|scope| &scope.pending).rev();
        let dying = variables.filter(
            |(variable, _)| !matches!(variable.kind, kport_ir::ExprKind::Local(id) if Some(id) == spared),
        );
        dying.flat_map(|(_, calls)| calls).cloned().map(Stmt::Expr).collect()
    }
}

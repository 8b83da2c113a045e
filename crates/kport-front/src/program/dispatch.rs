//! An indirect call is a call of a function that compares a number with those of all the known targets.

use std::hash::{DefaultHasher, Hash, Hasher};

use kport_ir::{BinaryOp, ExprKind, Function, LocalId, Scalar, Stmt};

use super::*;

impl Front<'_> {
    /// A number for a function or a class, unlike any address or small integer.
    pub(super) fn target_number(&self, description: &str, at: At) -> Expr {
        let (span, mut hasher) = (self.unit.tokens[at.index()].span, DefaultHasher::new());
        (description, self.unit.sources.file(span.file).path.file_name(), span.start).hash(&mut hasher);
        Expr::integer(hasher.finish() >> 2 | 1 << 62, Scalar::ULong, at)
    }

    /// It gets its body once every target is known.
    pub(super) fn new_dispatcher(
        &mut self,
        name: &str,
        parameters: Vec<Type>,
        result: &Type,
        at: At,
    ) -> FunctionId {
        let identity = Identity { name: symbol(format!("dispatch_{name}")), at, ..Identity::default() };
        let mut function = Function::new(identity, result.stored().unqualified());
        function.parameter_count = parameters.len();
        for ty in parameters {
            function.add_variable("argument", ty.stored().unqualified());
        }
        self.module.add_function(function)
    }

    pub(super) fn arguments_of(&self, dispatcher: FunctionId) -> Vec<Expr> {
        let function = &self.module[dispatcher];
        (0..function.parameter_count as u32)
            .map(|index| function.local(LocalId(index), function.identity.at))
            .collect()
    }

    pub(super) fn call_of(&self, callee: FunctionId, arguments: Vec<Expr>, at: At) -> Expr {
        Expr::new(ExprKind::Call(callee, arguments), self.module[callee].result.clone(), at)
    }

    /// Each case is a number and the call that it selects.
    pub(super) fn define_dispatcher(
        &mut self,
        id: FunctionId,
        selector: Expr,
        cases: Vec<(Expr, Expr)>,
    ) -> Result<()> {
        let (result, at) = (self.module[id].result.clone(), self.module[id].identity.at);
        let leave = |value: Expr| match result.is_void() {
            true => vec![Stmt::Expr(value), Stmt::Return(None)],
            false => vec![Stmt::Return(Some(value))],
        };
        let chosen = |(number, call): (Expr, Expr)| {
            Stmt::If(selector.clone().binary(BinaryOp::Equal, number), leave(call), Vec::new())
        };
        let mut body: Vec<_> = cases.into_iter().map(chosen).collect();
        let fault = self.helper("__kp_no_target")?;
        body.push(Stmt::Expr(self.call_of(fault, Vec::new(), at)));
        body.extend((!result.is_void()).then(|| Stmt::Return(Some(Expr::zero(&result, at)))));
        self.module[id].body = Some(body);
        Ok(())
    }
}

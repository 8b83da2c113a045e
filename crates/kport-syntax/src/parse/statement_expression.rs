//! GNU's statement expressions in CUDA. `({ a; b; })` is read as `[&] { a; return b; }()`, which is evaluated at the
//! right moment wherever it stands: in a loop's condition, after `&&`, or in a chain of calls.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Parser;
use crate::ast::*;
use crate::{At, Diagnostic, Result};

impl Parser<'_> {
    /// Reads from the `{` to the `}`.
    pub(super) fn statement_expression(&mut self) -> Result<ExprKind> {
        let at = self.at();
        let mut statements = self.block()?;
        if let Some(jump) = statements.iter().find_map(|statement| jump_out(statement, Enclosing::Nothing)) {
            return Err(Diagnostic::new(jump, "a jump out of a statement expression is not supported")
                .help("write the statements outside the expression"));
        }
        let is_remark =
            |kind: &StatementKind| matches!(kind, StatementKind::Comment { .. } | StatementKind::BlankLine);
        if let Some(last) = statements.iter_mut().rfind(|statement| !is_remark(&statement.kind)) {
            last.kind = match std::mem::replace(&mut last.kind, StatementKind::Empty) {
                StatementKind::Expr(value) => StatementKind::Return(Some(value)),
                other => other,
            };
        }
        let body = Rc::new(Body { member_initializers: Vec::new(), statements });
        let body =
            LazyBody { tokens: self.since(at), scope: self.scope.child(), parsed: OnceCell::from(Ok(body)) };
        let qualifiers = Qualifiers { is_const: true, ..Qualifiers::default() };
        let function = Rc::new(Function {
            name: Name::plain("operator()".into(), at),
            templates: Vec::new(),
            signature: Rc::new(Signature { qualifiers, ..Signature::giving(Type::Auto) }),
            attributes: Attributes { device: true, ..Attributes::default() },
            definition: Definition::Body(Rc::new(body)),
            start: at,
        });
        let lambda = Lambda { default_by_reference: Some(true), captures: Vec::new(), function };
        Ok(ExprKind::Call(Box::new(Expr { kind: ExprKind::Lambda(Box::new(lambda)), at }), Vec::new()))
    }
}

/// What lies around a statement, within the expression.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Enclosing {
    Nothing,
    Switch,
    Loop,
}

/// The place of the first jump that may leave the expression. Any `goto` counts.
fn jump_out(statement: &Statement, enclosing: Enclosing) -> Option<At> {
    use StatementKind::*;
    match &statement.kind {
        Return(_) | Goto(_) => Some(statement.at),
        Break => (enclosing == Enclosing::Nothing).then_some(statement.at),
        Continue => (enclosing != Enclosing::Loop).then_some(statement.at),
        Block(statements) => statements.iter().find_map(|inner| jump_out(inner, enclosing)),
        If { then, otherwise, .. } => {
            [then].into_iter().chain(otherwise).find_map(|branch| jump_out(branch, enclosing))
        }
        Switch(_, body) => jump_out(body, enclosing.max(Enclosing::Switch)),
        While(_, body) | DoWhile(body, _) | For { body, .. } | RangeFor { body, .. } => {
            jump_out(body, Enclosing::Loop)
        }
        Unroll(_, inner) => jump_out(inner, enclosing),
        _ => None,
    }
}

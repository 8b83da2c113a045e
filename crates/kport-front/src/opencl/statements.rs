//! GNU C's statement expressions, which OpenCL compilers accept. They move before the statement that holds them.

use kport_ir::Stmt;

use super::super::lifetime::Region;
use super::*;
use ast::StatementKind as Written;

impl Front<'_> {
    pub(super) fn statement_expression(&mut self, statements: &[ast::Statement], at: At) -> Result<Expr> {
        if self.frame.conditional > 0 && !self.frame.unevaluated {
            return refuse(
                at,
                "a statement expression cannot stand in a condition, or after `?`, `&&`, `||` or `,`",
                "move it to a statement of its own, or into a function",
            );
        }
        let last = statements
            .iter()
            .rposition(|statement| !matches!(statement.kind, Written::Comment { .. } | Written::BlankLine));
        let (leading, value) = match last.map(|last| (last, &statements[last].kind)) {
            Some((last, Written::Expr(value))) => (&statements[..last], Some(value)),
            _ => (statements, None),
        };
        // What the statement outside has gathered must not be declared in here.
        let mut temporaries = std::mem::take(&mut self.frame.temporaries);
        let mut hoisted = self.opencl.hoisted.remove(&self.frame.id).unwrap_or_default();
        let mut result = Expr::nothing(at);
        let block = self.region(Region::Block, |front, out| {
            front.statements(leading, out)?;
            let Some(value) = value else { return Ok(()) };
            let value = front.value(value).and_then(|value| front.decay(value))?;
            let mut value = front.c_typed(value);
            if !value.ty.is_void() {
                let (id, variable) = front.new_local(symbol("result"), &value.ty.unqualified(), at);
                temporaries.push(id);
                (value, result) = (variable.clone().assign(value), variable);
            }
            front.full_expression(out, |_| Ok(Some(Stmt::Expr(value))))
        })?;
        hoisted.extend((!self.frame.unevaluated).then_some(Stmt::Block(block)));
        self.frame.temporaries = temporaries;
        self.opencl.hoisted.insert(self.frame.id, hoisted);
        Ok(result)
    }
}

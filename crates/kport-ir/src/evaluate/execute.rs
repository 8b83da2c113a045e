//! Calls and statements in constant expressions.

use super::{Datum, Evaluator, MAX_CALL_DEPTH};
use crate::{Expr, Function, FunctionId, LocalId, Loop, Stmt};

enum Flow {
    Next,
    Break,
    Continue,
    Return(Datum),
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, callee: FunctionId, arguments: &[Expr]) -> Option<Datum> {
        let function = &self.module[callee];
        let body = function.body.as_ref().filter(|_| !function.has_hidden_effect())?;
        let arguments: Vec<_> =
            arguments.iter().map(|argument| self.evaluate(argument)).collect::<Option<_>>()?;
        if self.depth >= MAX_CALL_DEPTH {
            return self.give_up();
        }
        self.spend(8)?;
        let caller = std::mem::take(&mut self.variables);
        self.depth += 1;
        for (index, argument) in arguments.into_iter().enumerate() {
            self.define(LocalId(index as u32), argument);
        }
        let flow = self.run(function, body);
        self.depth -= 1;
        self.variables = caller;
        match flow? {
            Flow::Return(result) => Some(result),
            _ => function.result.is_void().then_some(Datum::Integer(0)),
        }
    }

    fn run(&mut self, function: &Function, block: &[Stmt]) -> Option<Flow> {
        for stmt in block {
            match self.execute(function, stmt)? {
                Flow::Next => {}
                jump => return Some(jump),
            }
        }
        Some(Flow::Next)
    }

    fn execute(&mut self, function: &Function, stmt: &Stmt) -> Option<Flow> {
        Some(match stmt {
            Stmt::Comment { .. } | Stmt::BlankLine | Stmt::Case(_) => Flow::Next,
            Stmt::Expr(expr) => self.evaluate(expr).map(|_| Flow::Next)?,
            Stmt::Declare(id, value) => {
                let datum = match value {
                    Some(value) => self.evaluate(value)?,
                    None => self.zero(&function[*id].ty)?,
                };
                self.define(*id, datum);
                Flow::Next
            }
            Stmt::Block(block) => self.run(function, block)?,
            Stmt::If(condition, then, otherwise) => {
                let chosen = if self.holds(condition)? { then } else { otherwise };
                self.run(function, chosen)?
            }
            Stmt::Loop(looping) => self.repeat(function, looping)?,
            Stmt::Switch(selector, body) => {
                let selector = Some(self.evaluate(selector)?);
                let matching = body.iter().position(
                    |stmt| matches!(stmt, Stmt::Case(Some(value)) if self.evaluate(value) == selector),
                );
                let start =
                    matching.or_else(|| body.iter().position(|stmt| matches!(stmt, Stmt::Case(None))));
                match self.run(function, &body[start.unwrap_or(body.len())..])? {
                    Flow::Break => Flow::Next,
                    flow => flow,
                }
            }
            Stmt::Break => Flow::Break,
            Stmt::Continue => Flow::Continue,
            Stmt::Return(Some(result)) => Flow::Return(self.evaluate(result)?),
            Stmt::Return(None) => Flow::Return(Datum::Integer(0)),
            Stmt::Shared(_)
            | Stmt::Goto(_)
            | Stmt::Label(_)
            | Stmt::Asm(_)
            | Stmt::Refusal(_)
            | Stmt::IfPtx { .. } => return None,
        })
    }

    fn repeat(&mut self, function: &Function, looping: &Loop) -> Option<Flow> {
        self.run(function, &looping.init)?;
        let mut skip_test = looping.tests_last;
        while skip_test || looping.condition.as_ref().map_or(Some(true), |condition| self.holds(condition))? {
            skip_test = false;
            self.spend(1)?;
            match self.run(function, &looping.body)? {
                Flow::Break => break,
                result @ Flow::Return(_) => return Some(result),
                Flow::Next | Flow::Continue => {}
            }
            if let Some(step) = &looping.step {
                self.evaluate(step)?;
            }
        }
        Some(Flow::Next)
    }
}

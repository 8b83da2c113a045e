//! Flattens a kernel so that every wait is a statement of its own in the kernel's body.

use std::collections::HashMap;

use kport_ir::*;
use kport_syntax::Symbol;
use kport_syntax::budget::Work;

use crate::analysis::uniformity::Reach;
use crate::{Helper, Helpers};

/// Where a `return` leaves its value and goes.
#[derive(Clone)]
pub struct Exit {
    pub result: Option<Expr>,
    pub label: Symbol,
}

/// The calls that become statements of their own, rather than being inlined.
#[derive(Clone, Copy)]
pub enum Keeps<'a> {
    AllCalls,
    /// Barriers and exchanges, for a scheduler to replace.
    Synchronization(&'a Helpers),
    Barriers,
    CallsOf(FunctionId),
}

pub struct Inliner<'a> {
    pub module: &'a Module,
    pub synchronizing: &'a Reach,
    pub keeps: Keeps<'a>,
    pub function: Function,
    /// The variables that must outlive a wait, and so are declared before everything.
    pub hoisted: Vec<LocalId>,
    pub labels: u32,
}

impl Inliner<'_> {
    pub fn label(&mut self, name: &str) -> Symbol {
        self.labels += 1;
        format!("kp_{name}_{}", self.labels).as_str().into()
    }

    pub fn variable(&mut self, name: &str, ty: &Type) -> Expr {
        let id = self.function.add_variable(name, ty.unqualified());
        self.hoisted.push(id);
        self.function.local(id, self.function.identity.at)
    }

    fn hoist(&mut self, id: LocalId, value: Option<Expr>, out: &mut Block) {
        self.function[id].ty = self.function[id].ty.with_const(false);
        self.hoisted.push(id);
        out.extend(value.map(|value| Stmt::Expr(self.function.local(id, value.at).assign(value))));
    }

    pub fn block(&mut self, block: Block, exit: &Exit) -> Block {
        let (mut out, synchronizing) =
            (Vec::new(), block.iter().any(|stmt| self.synchronizing.in_stmt(stmt)));
        block.into_iter().for_each(|stmt| self.stmt(stmt, synchronizing, exit, &mut out));
        out
    }

    fn stmt(&mut self, mut stmt: Stmt, hoists: bool, exit: &Exit, out: &mut Block) {
        match stmt {
            Stmt::Shared(_) => {}
            Stmt::IfPtx { without: portable, .. } if !matches!(self.keeps, Keeps::AllCalls) => {
                out.push(Stmt::Block(self.block(portable, exit)))
            }
            Stmt::Declare(id, value) if hoists => {
                let value = value.map(|value| self.lift(value, out));
                self.hoist(id, value, out);
            }
            Stmt::Return(value) => {
                let value = value.map(|value| self.lift(value, out));
                out.extend(
                    value.zip(exit.result.clone()).map(|(value, result)| Stmt::Expr(result.assign(value))),
                );
                out.push(Stmt::Goto(exit.label));
            }
            Stmt::Loop(_) if self.synchronizing.in_stmt(&stmt) => {
                let Stmt::Loop(looping) = stmt else { unreachable!("matched above") };
                self.waiting_loop(*looping, exit, out);
            }
            _ => {
                stmt.for_each_expr_mut(|expr| *expr = self.lift(expr.take(), out));
                stmt.for_each_block_mut(|inner| *inner = self.block(std::mem::take(inner), exit));
                out.push(stmt);
            }
        }
    }

    fn waiting_loop(&mut self, looping: Loop, exit: &Exit, out: &mut Block) {
        looping.init.into_iter().for_each(|stmt| self.stmt(stmt, true, exit, out));
        let mut body = self.block(looping.body, exit);
        let (mut test, mut tail) = (Vec::new(), Vec::new());
        let condition = looping.condition.map(|condition| self.lift(condition, &mut test));
        let step = looping.step.map(|step| self.lift(step, &mut tail));
        // Lanes that skipped part of the body must not start the next round before the others finish this one.
        if let Keeps::Synchronization(helpers) = self.keeps
            && [&body, &test, &tail].into_iter().any(|block| self.meets_unmasked(block))
        {
            let mut meeting = Vec::new();
            self.call(helpers[Helper::Converge], Vec::new(), &mut meeting);
            tail.splice(..0, meeting);
        }
        if test.is_empty() && tail.is_empty() {
            return out.push(Stmt::Loop(Box::new(Loop {
                condition,
                step,
                body,
                tests_last: looping.tests_last,
                ..Loop::default()
            })));
        }
        let next = self.label("next");
        redirect_continues(&mut body, next);
        test.extend(condition.map(|condition| Stmt::If(condition.negated(), vec![Stmt::Break], Vec::new())));
        let round =
            [Stmt::Block(body), Stmt::Label(next)].into_iter().chain(tail).chain(step.map(Stmt::Expr));
        let body = if looping.tests_last {
            round.chain(test).collect()
        } else {
            test.into_iter().chain(round).collect()
        };
        out.push(Stmt::Loop(Box::new(Loop { body, ..Loop::default() })));
    }

    /// Whether the block waits for whichever lanes come, rather than for a mask of them.
    fn meets_unmasked(&self, block: &[Stmt]) -> bool {
        let mut found = false;
        walk_exprs(block, &mut |expr| {
            found |= matches!(&expr.kind, ExprKind::Call(callee, arguments)
                if self.module[*callee].intrinsic == Some(Intrinsic::WarpExchange) && matches!(arguments[0].without_implicit_casts().kind, ExprKind::Integer(0, _)));
        });
        found
    }

    /// Moves the barriers and warp operations in an expression out to statements before it.
    fn lift(&mut self, mut expr: Expr, out: &mut Block) -> Expr {
        if !self.synchronizing.in_expr(&expr) {
            return expr;
        }
        match expr.kind {
            ExprKind::Comma(first, last) => {
                let first = self.lift(*first, out);
                out.push(Stmt::Expr(first));
                self.lift(*last, out)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if self.synchronizing.in_expr(&right) =>
            {
                let (decided, right) =
                    (Expr::integer(op == BinaryOp::Or, Scalar::Bool, expr.at), right.negated().negated());
                self.lift(
                    if op == BinaryOp::And {
                        left.choose(right, decided)
                    } else {
                        left.choose(decided, right)
                    },
                    out,
                )
            }
            ExprKind::Conditional(condition, then, otherwise)
                if self.synchronizing.in_expr(&then) || self.synchronizing.in_expr(&otherwise) =>
            {
                let condition = self.lift(*condition, out);
                let result = (!expr.ty.is_void()).then(|| self.variable("chosen", &expr.ty));
                let [then, otherwise] = [then, otherwise].map(|arm| {
                    let mut block = Vec::new();
                    let value = self.lift(*arm, &mut block);
                    block.push(Stmt::Expr(
                        result.iter().fold(value, |value, result| result.clone().assign(value)),
                    ));
                    block
                });
                out.push(Stmt::If(condition, then, otherwise));
                result.unwrap_or_else(|| Expr::nothing(expr.at))
            }
            ExprKind::Call(callee, mut arguments) if self.synchronizing.includes(callee) => {
                self.lift_in_order(&mut arguments, out);
                self.call(callee, arguments, out)
            }
            ExprKind::Assign(op, target, value) => {
                let mut operands = [*value, *target];
                self.lift_in_order(&mut operands, out);
                let [value, target] = operands.map(Box::new);
                Expr { kind: ExprKind::Assign(op, target, value), ..expr }
            }
            _ => {
                let mut operands = Vec::new();
                expr.for_each_operand_mut(|operand| operands.push(operand.take()));
                self.lift_in_order(&mut operands, out);
                let mut operands = operands.into_iter();
                expr.for_each_operand_mut(|operand| {
                    *operand = operands.next().expect("there are as many as before")
                });
                expr
            }
        }
    }

    /// An operand that precedes a wait gets its value before it, since the waiting call may change what it reads.
    fn lift_in_order(&mut self, operands: &mut [Expr], out: &mut Block) {
        let last_wait = operands.iter().rposition(|operand| self.synchronizing.in_expr(operand)).unwrap_or(0);
        for (index, operand) in operands.iter_mut().enumerate() {
            let first_temporary = self.function.locals.len();
            *operand = self.lift(operand.take(), out);
            if index < last_wait {
                self.settle(operand, first_temporary, out);
            }
        }
    }

    /// Evaluates `operand` now, unless nothing can change its value.
    fn settle(&mut self, operand: &mut Expr, first_temporary: usize, out: &mut Block) {
        if let ExprKind::Aggregate(parts) = &mut operand.kind {
            parts.iter_mut().for_each(|part| self.settle(part, first_temporary, out));
        } else if !operand.ty.is_array() && !is_fixed(operand, first_temporary) {
            let kept = self.variable("operand", &operand.ty);
            out.push(Stmt::Expr(kept.clone().assign(std::mem::replace(operand, kept))));
        }
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Expr>, out: &mut Block) -> Expr {
        let (callee, at) = (&self.module[id], self.function.identity.at);
        let result = (!callee.result.is_void())
            .then(|| self.variable(callee.identity.name.trim_start_matches('_'), &callee.result));
        let kept = match (self.keeps, callee.intrinsic) {
            (Keeps::Synchronization(helpers), Some(Intrinsic::Arrived)) => Some(helpers[Helper::Arrived]),
            (Keeps::AllCalls, _) => Some(id),
            (Keeps::CallsOf(kept), _) if kept == id => Some(id),
            (Keeps::Synchronization(_), _) if callee.depends_on_thread() => Some(id),
            _ if callee.is_block_barrier() => Some(id),
            _ => None,
        };
        if let Some(id) = kept {
            let call = Expr::new(ExprKind::Call(id, arguments), callee.result.clone(), at);
            out.push(Stmt::Expr(result.iter().fold(call, |call, result| result.clone().assign(call))));
            return result.unwrap_or_else(|| Expr::nothing(at));
        }
        let first = self.function.locals.len() as u32;
        self.function.locals.extend(callee.locals.iter().cloned());
        for (index, argument) in arguments.into_iter().enumerate() {
            self.hoist(LocalId(first + index as u32), Some(argument), out);
        }
        let mut body = callee.statements().to_vec();
        crate::normalize::constant_branches::fold(self.module, &mut body);
        self.rename(&mut body, first, &mut HashMap::new());
        let exit = Exit { result: result.clone(), label: self.label("returned") };
        let body = self.block(body, &exit);
        out.extend([Stmt::Block(body), Stmt::Label(exit.label)]);
        result.unwrap_or_else(|| Expr::nothing(at))
    }

    /// Gives an inlined body variables and labels of its own.
    pub fn rename(&mut self, block: &mut Block, first: u32, labels: &mut HashMap<Symbol, Symbol>) {
        for stmt in block {
            Work::Copying.spend(4, self.function.identity.at);
            match stmt {
                Stmt::Declare(id, _) => id.0 += first,
                Stmt::Goto(label) | Stmt::Label(label) => {
                    *label = *labels.entry(*label).or_insert_with(|| self.label(label))
                }
                _ => {}
            }
            stmt.for_each_expr_mut(|expr| {
                expr.walk_mut(&mut |part| {
                    Work::Copying.spend(1, None);
                    if let ExprKind::Local(id) = &mut part.kind {
                        id.0 += first
                    }
                })
            });
            stmt.for_each_block_mut(|inner| self.rename(inner, first, labels));
        }
    }
}

fn is_fixed(expr: &Expr, first_temporary: usize) -> bool {
    let is_fixed = |operand| is_fixed(operand, first_temporary);
    match &expr.kind {
        ExprKind::Integer(..) | ExprKind::Float(..) | ExprKind::String(_) | ExprKind::Null => true,
        ExprKind::Constant(_) | ExprKind::SizeOf(_) => true,
        ExprKind::Local(id) => id.index() >= first_temporary,
        ExprKind::AddressOf(object) | ExprKind::Decay(object) => {
            matches!(object.kind, ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::String(_))
        }
        ExprKind::Unary(_, operand) | ExprKind::Cast { operand, .. } => is_fixed(operand),
        ExprKind::Binary(_, left, right) => is_fixed(left) && is_fixed(right),
        _ => false,
    }
}

fn redirect_continues(block: &mut Block, next: Symbol) {
    for stmt in block {
        match stmt {
            Stmt::Continue => *stmt = Stmt::Goto(next),
            Stmt::Loop(_) => {}
            _ => stmt.for_each_block_mut(|inner| redirect_continues(inner, next)),
        }
    }
}

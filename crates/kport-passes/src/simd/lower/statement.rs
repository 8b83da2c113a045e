//! Statements. A jump forwards to a label of an enclosing list is a break out of a block that ends at the label,
//! and one backwards makes a loop.

use kport_ir::{Expr, Loop, Stmt};

use super::*;

impl Lowering<'_> {
    pub(super) fn body(&mut self, function: &Function) {
        self.block(|lowering, exit| {
            lowering.frame.exit = Some(exit);
            match jumps::are_structured(function.statements()) {
                true => lowering.statements(function.statements()),
                false => lowering.unstructured(function, exit),
            }
        });
    }

    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        self.labelled(statements, |_, _| {});
    }

    /// `start` comes first, and is given the label of each `case`.
    fn labelled(&mut self, statements: &[Stmt], start: impl FnOnce(&mut Self, &[(&Stmt, Label)])) {
        let is_target = |stmt: &&Stmt| matches!(stmt, Stmt::Label(_) | Stmt::Case(_));
        let pieces = jumps::pieces(statements);
        let targets = Vec::from_iter(
            pieces.iter().map(|piece| &piece[0]).filter(is_target).map(|stmt| (stmt, self.b.label())),
        );
        for (target, label) in &targets {
            if let Stmt::Label(name) = target {
                self.frame.labels.insert(*name, *label);
            }
        }
        let mut open = Vec::from_iter(targets.iter().rev().map(|(_, label)| (*label, self.b.open())));
        start(self, &targets);
        for piece in pieces {
            let stmt = &piece[0];
            match open.pop_if(|_| is_target(&stmt)) {
                Some((label, outer)) => {
                    let body = self.b.close(outer);
                    self.b.out.push(Statement::Block(label, body));
                }
                None => self.statement(stmt),
            }
            if let [Stmt::Label(name), body @ ..] = piece
                && !body.is_empty()
            {
                self.repeat(|lowering, exit| {
                    lowering.block(|lowering, again| {
                        lowering.frame.labels.insert(*name, again);
                        lowering.statements(body);
                        lowering.leave(exit);
                    })
                });
            }
        }
    }

    pub(super) fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Comment { .. } | Stmt::BlankLine | Stmt::Shared(_) | Stmt::Label(_) | Stmt::Case(_) => {}
            Stmt::Expr(expr) => drop(self.value(expr)),
            Stmt::Declare(id, value) => {
                let address = self.declare(*id);
                value.iter().for_each(|value| self.initialize(address, &self.function()[*id].ty, value));
            }
            Stmt::IfPtx { with, without } => {
                if let [Stmt::Asm(asm)] = with.as_slice() {
                    self.locate(asm.at);
                }
                self.statements(without)
            }
            Stmt::Block(block) => self.statements(block),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.branch(condition, |it| it.statements(then), |it| it.statements(otherwise));
            }
            Stmt::Loop(looping) => {
                self.statements(&looping.init);
                self.looping(looping, |it, exit| it.test(looping, exit), |it| it.statements(&looping.body));
            }
            Stmt::Switch(selector, body) => self.breakable(|lowering, exit| {
                lowering.labelled(jumps::cases(body), |lowering, targets| {
                    lowering.dispatch(selector, targets, exit, |lowering, label| lowering.leave(label))
                })
            }),
            Stmt::Break => self.leave(*self.frame.breaks.last().expect("a break is in a loop or a switch")),
            Stmt::Continue => self.leave(*self.frame.continues.last().expect("a continue is in a loop")),
            Stmt::Return(value) => {
                let ty = &self.function().result;
                match (value, self.frame.result.filter(|_| !ty.is_void())) {
                    (Some(value), Some(result)) => self.initialize(result, ty, value),
                    _ => value.iter().for_each(|value| _ = self.value(value)),
                }
                if self.calls.options.sanitizes && self.function().kernel.is_some() {
                    self.b.emit(Op::Return, Ty::Void, &[]);
                }
                self.leave(self.frame.exit.expect("a return is in a function"));
            }
            Stmt::Goto(name) if self.frame.seeking.is_some() => self.seek_label(*name),
            Stmt::Goto(name) => self.leave(self.frame.labels[name]),
            Stmt::Asm(_) | Stmt::Refusal(_) => {
                let message = match stmt {
                    Stmt::Refusal(why) => why.to_string(),
                    _ => "inline PTX needs an NVIDIA device".into(),
                };
                self.refuse(message, "write it in C, or guard it with `#ifndef __KPORT__`");
            }
        }
    }

    pub(super) fn breakable(&mut self, build: impl FnOnce(&mut Self, Label)) {
        self.block(|lowering, exit| {
            lowering.frame.breaks.push(exit);
            build(lowering, exit);
            lowering.frame.breaks.pop();
        });
    }

    /// Calls `jump`, in a branch of its own, for the case that the selector picks. With no such case it leaves `exit`.
    pub(super) fn dispatch<T: Copy>(
        &mut self,
        selector: &Expr,
        targets: &[(&Stmt, T)],
        exit: Label,
        jump: impl Fn(&mut Self, T),
    ) {
        let ty = Type::from(selector.ty.scalar().map_or(Scalar::Int, Scalar::promoted));
        let selector = self.value_as(selector, &ty);
        for &(case, target) in targets {
            if let Stmt::Case(Some(number)) = case {
                let number = self.value_as(number, &ty);
                let matches = self.b.compare(Compare::Equal, selector, number);
                self.when(matches, |lowering| jump(lowering, target));
            }
        }
        match targets.iter().find(|(case, _)| matches!(case, Stmt::Case(None))) {
            Some(&(_, default)) => jump(self, default),
            None => self.leave(exit),
        }
    }

    pub(super) fn test(&mut self, looping: &Loop, exit: Label) {
        if let Some(condition) = &looping.condition {
            let holds = self.condition(condition);
            let fails = self.b.not(holds);
            self.when(fails, |lowering| lowering.leave(exit));
        }
    }

    /// `first_test` is the test before the body.
    pub(super) fn looping(
        &mut self,
        looping: &Loop,
        first_test: impl FnOnce(&mut Self, Label),
        body: impl FnOnce(&mut Self),
    ) {
        self.repeat(|lowering, exit| {
            if !looping.tests_last {
                first_test(lowering, exit);
            }
            lowering.block(|lowering, next| {
                lowering.frame.breaks.push(exit);
                lowering.frame.continues.push(next);
                body(lowering);
                lowering.frame.continues.pop();
                lowering.frame.breaks.pop();
            });
            looping.step.iter().for_each(|step| _ = lowering.value(step));
            if looping.tests_last {
                lowering.test(looping, exit);
            }
        });
    }
}

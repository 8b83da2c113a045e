//! Statements.

use kport_ir::*;

use crate::Printer;
use crate::expression::quote;
use crate::names::Variable;
use crate::types::aligned;

impl Printer<'_> {
    pub(crate) fn block(&mut self, block: &[Stmt]) {
        let mark = self.scopes.mark();
        self.depth += 1;
        let is_switch = block.iter().any(|stmt| matches!(stmt, Stmt::Case(_)));
        for (index, stmt) in block.iter().enumerate() {
            self.stmt(stmt, &block[index + 1..], is_switch);
        }
        if self.out.ends_with("\n\n") {
            self.out.pop();
        }
        self.depth -= 1;
        self.scopes.leave(mark);
    }

    fn braced(&mut self, head: &str, block: &[Stmt], tail: &str) {
        self.line(format!("{head} {{").trim_start());
        self.block(block);
        self.line(&format!("}}{tail}"));
    }

    fn stmt(&mut self, stmt: &Stmt, rest: &[Stmt], is_switch: bool) {
        match stmt {
            Stmt::Comment { text, trailing } => self.remark(*text, *trailing),
            Stmt::BlankLine => self.blank_line(),
            Stmt::Expr(Expr { kind: ExprKind::Assign(None, target, value), .. }) if target.ty.is_array() => {
                self.array_assignment(target, value)
            }
            Stmt::Expr(expr) => self.line(&format!("{};", self.expr(expr))),
            Stmt::Declare(id, value) => {
                let declaration = self.declaration(*id, value.as_ref());
                self.line(&format!("{declaration};"));
            }
            Stmt::Shared(id) => self.shared_in_place(*id),
            Stmt::Block(block) => self.braced("", block, ""),
            Stmt::If(condition, then, otherwise) => self.branch("if", condition, then, otherwise),
            Stmt::Loop(looping) => self.iteration(looping),
            Stmt::Switch(selector, body) => {
                self.braced(&format!("switch ({})", self.expr(selector)), body, "")
            }
            Stmt::Case(value) => self.label(
                &value
                    .as_ref()
                    .map_or_else(|| "default".into(), |value| format!("case {}", self.expr(value))),
                rest,
                is_switch,
            ),
            Stmt::Label(label) => {
                self.label(&self.names.label(*label), rest, true);
                self.labels.extend(self.current.map(|function| (function, *label)));
            }
            Stmt::Break => self.line("break;"),
            Stmt::Continue => self.line("continue;"),
            Stmt::Return(None) => self.line("return;"),
            Stmt::Return(Some(value)) => self.line(&format!(
                "return {};",
                if value.ty.is_volatile() { self.value(value) } else { self.expr(value) }
            )),
            Stmt::Goto(label) => {
                if self.current.is_some_and(|function| self.labels.contains(&(function, *label))) {
                    self.lines(self.hints.before_backward_jump());
                }
                self.line(&format!("goto {};", self.names.label(*label)));
            }
            Stmt::Asm(asm) => self.asm(asm),
            Stmt::Refusal(message) => self.line(&format!("#error {}", quote(message.as_bytes()))),
            Stmt::IfPtx { with, .. } if self.names.is_program() => self.braced("", with, ""),
            Stmt::IfPtx { with, without } => {
                self.ptx_branches(with, without, rest.iter().all(Stmt::is_remark))
            }
        }
    }

    fn remark(&mut self, text: kport_syntax::Symbol, trailing: bool) {
        let last_line = self.out.trim_end().rsplit('\n').next().unwrap_or_default();
        if trailing
            && !text.contains(['\n', '\\'])
            && !last_line.contains("//")
            && !last_line.starts_with('#')
            && !self.out.ends_with("\n\n")
        {
            self.out.pop();
            self.out.extend([" ", &crate::harmless(&text), "\n"]);
        } else {
            self.comment(text);
        }
    }

    fn label(&mut self, text: &str, rest: &[Stmt], outdents: bool) {
        // In C a label must be followed by a statement, which a declaration is not.
        let is_followed = rest
            .iter()
            .find(|stmt| !stmt.is_remark())
            .is_some_and(|next| !matches!(next, Stmt::Declare(..) | Stmt::Shared(_) | Stmt::IfPtx { .. }));
        self.depth -= usize::from(outdents);
        self.line(&format!("{text}:{}", if is_followed { "" } else { ";" }));
        self.depth += usize::from(outdents);
    }

    fn ptx_branches(&mut self, with: &[Stmt], without: &[Stmt], is_last: bool) {
        let otherwise = if with.is_empty() { self.if_ptx(false) } else { "#else".into() };
        for (directive, block) in [(self.if_ptx(true), with), (otherwise, without)] {
            if block.is_empty() {
                continue;
            }
            self.line(&directive);
            if is_last || !block.iter().any(|stmt| matches!(stmt, Stmt::Declare(..))) {
                self.depth -= 1;
                self.block(block);
                self.depth += 1;
            } else {
                self.braced("", block, "");
            }
        }
        if !with.is_empty() || !without.is_empty() {
            self.line("#endif");
        }
    }

    fn declaration(&mut self, id: LocalId, value: Option<&Expr>) -> String {
        let local = &self.module[self.current.expect("statements are in functions")][id];
        let name = self.scopes.declare(Variable::Local(id), &local.name, &self.names);
        let value = value.map_or_else(String::new, |value| format!(" = {}", self.initializer(value)));
        format!("{}{}{value}", self.declarator(&local.ty, &name, Spaces::PRIVATE), aligned(local.alignment))
    }

    /// C initialises arrays but does not assign them.
    fn array_assignment(&mut self, target: &Expr, value: &Expr) {
        let element = self.type_name(target.ty.innermost_element());
        self.line("{");
        self.depth += 1;
        self.line(&format!(
            "{} = {};",
            self.declarator(&target.ty.unqualified(), "kp_values", Spaces::PRIVATE),
            self.initializer(value)
        ));
        self.line(&format!("for (unsigned kp_i = 0; kp_i < sizeof(kp_values) / sizeof({element}); ++kp_i)"));
        let pointer =
            self.type_name(&target.ty.innermost_element().unqualified().pointer_in(Spaces::PRIVATE));
        self.line(&format!("    (({pointer}){})[kp_i] = (({pointer})kp_values)[kp_i];", self.expr(target)));
        self.depth -= 1;
        self.line("}");
    }

    fn branch(&mut self, keyword: &str, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let condition = if matches!(condition.kind, ExprKind::Assign(..)) {
            format!("({})", self.expr(condition))
        } else {
            self.expr(condition)
        };
        self.line(&format!("{keyword} ({condition}) {{"));
        self.block(then);
        match otherwise {
            [] => self.line("}"),
            [Stmt::If(condition, then, otherwise)] => self.branch("} else if", condition, then, otherwise),
            _ => self.braced("} else", otherwise, ""),
        }
    }

    /// nvcc expands no macro in `#pragma unroll`, so a count that has one is first given a name.
    fn unroll_pragma(&mut self, unroll: &Unroll) -> String {
        let Unroll::By(count) = unroll else { return "#pragma unroll".into() };
        let has_macro = count.any(|part| match part.kind {
            ExprKind::Constant(id) => self.module[id].is_macro,
            // A macro of a derived kernel.
            ExprKind::Call(..) => true,
            _ => false,
        });
        let count = self.macro_body(count);
        if !has_macro || !self.names.is_cuda() {
            return format!("#pragma unroll {count}");
        }
        // A `goto` or a `case` may jump past an enumerator.
        let name = self.scopes.declare(Variable::Storage, "unroll_count", &self.names);
        self.line(&format!("enum {{ {name} = {count} }};"));
        format!("#pragma unroll {name}")
    }

    fn iteration(&mut self, looping: &Loop) {
        let pragma = looping.unroll.as_ref().map(|unroll| self.unroll_pragma(unroll));
        let mark = self.scopes.mark();
        let has_header = !looping.tests_last || looping.init.is_empty();
        let init = if has_header { self.loop_header_init(&looping.init) } else { None };
        if init.is_none() {
            self.line("{");
            self.depth += 1;
            looping.init.iter().for_each(|stmt| self.stmt(stmt, &[], false));
        }
        self.lines(self.hints.before_loop(self.current.expect("statements are in functions"), looping));
        pragma.iter().for_each(|pragma| self.line(pragma));
        let [condition, step] = [&looping.condition, &looping.step]
            .map(|clause| clause.as_ref().map_or_else(String::new, |clause| self.expr(clause)));
        let start = init.as_deref().unwrap_or_default();
        let (head, tail) = if looping.tests_last {
            ("do".into(), format!(" while ({condition});"))
        } else if start.is_empty() && step.is_empty() && !condition.is_empty() {
            (format!("while ({condition})"), String::new())
        } else {
            (format!("for ({start}; {condition}; {step})").replace("; ; )", ";;)"), String::new())
        };
        self.line(&format!("{head} {{"));
        self.loop_body(looping);
        self.line(&format!("}}{tail}"));
        if init.is_none() {
            self.depth -= 1;
            self.line("}");
        }
        self.scopes.leave(mark);
    }

    fn loop_body(&mut self, looping: &Loop) {
        let indented = |printer: &mut Self, lines: &[&str]| {
            printer.depth += 1;
            printer.lines(lines);
            printer.depth -= 1;
        };
        let [first, last] = self.hints.in_loop(looping);
        indented(self, first);
        self.block(&looping.body);
        indented(self, last);
    }

    /// The first clause of a `for`, if these statements fit into one.
    fn loop_header_init(&mut self, init: &[Stmt]) -> Option<String> {
        let function = &self.module[self.current?];
        let is_like_first = |stmt: &Stmt| match (&init[0], stmt) {
            (Stmt::Declare(first, _), Stmt::Declare(id, _)) => {
                init.len() == 1
                    || function[*first].ty == function[*id].ty && function[*id].ty.scalar().is_some()
            }
            (Stmt::Expr(_), Stmt::Expr(expr)) => !expr.ty.is_array(),
            _ => false,
        };
        if !init.iter().all(is_like_first) {
            return None;
        }
        let clause = |(index, stmt): (usize, &Stmt)| match stmt {
            Stmt::Declare(id, value) if index == 0 => self.declaration(*id, value.as_ref()),
            Stmt::Declare(id, value) => {
                let whole = self.declaration(*id, value.as_ref());
                whole[self.declarator(&function[*id].ty, "", Spaces::PRIVATE).len() + 1..].to_owned()
            }
            Stmt::Expr(expr) => self.expr(expr),
            _ => String::new(),
        };
        Some(init.iter().enumerate().map(clause).collect::<Vec<_>>().join(", "))
    }

    fn asm(&mut self, asm: &Asm) {
        let list = |operands: &[(String, Expr)]| {
            operands
                .iter()
                .map(|(constraint, operand)| {
                    format!("{}({})", quote(constraint.as_bytes()), self.exact_expr(operand))
                })
                .collect::<Vec<_>>()
                .join(", ")
        };
        let clobbers: Vec<_> = asm.clobbers.iter().map(|clobber| quote(clobber.as_bytes())).collect();
        let sections = [list(&asm.outputs), list(&asm.inputs), clobbers.join(", ")];
        let used = sections.iter().rposition(|section| !section.is_empty()).map_or(0, |last| last + 1);
        let sections: String =
            sections[..used].iter().map(|section| format!(" : {section}").trim_end().to_owned()).collect();
        // NVIDIA's OpenCL compiler, unlike nvcc, wants the `%` of a register doubled.
        let mut text = String::new();
        for (index, piece) in asm.text.replace("%%", "%").split('%').enumerate() {
            let is_operand = piece.starts_with(|c: char| c.is_ascii_digit()) || used == 0;
            text.extend([
                if index == 0 {
                    ""
                } else if is_operand {
                    "%"
                } else {
                    "%%"
                },
                piece,
            ]);
        }
        self.line(&format!(
            "asm{}({}{sections});",
            if asm.volatile { " volatile" } else { "" },
            quote(text.as_bytes())
        ));
    }
}

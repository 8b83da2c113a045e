//! Branches and loops within one gang.
//!
//! A scalar condition is a plain branch. A varying one runs each arm with its own lanes, unless it has none. Lanes
//! that break out of a block are parked in that block's mask, and go on from its end:
//!
//! ```text
//! for (j = start; j < end; j += 32) …        parked = 0;
//!                                            for (;;) {
//!                                                parked |= m & ~less, m &= less;
//!                                                if (!m) goto end;
//!                                                …
//!                                            }
//!                                            end: m |= parked;
//! ```
//!
//! When no lane is left running, the code jumps to `idle`: the nearest place at which some could join again.

use kport_passes::simd::code::*;
use kport_passes::simd::dependence::Level;

use super::lines::FIELD;
use super::vector::Printer;

impl Printer<'_> {
    pub fn list(&mut self, statements: &[Statement], idle: &str) {
        statements.iter().for_each(|statement| self.statement(statement, idle));
    }

    fn diverges(&self, label: Label) -> bool {
        self.dependence.control(label) == Level::Lane
    }

    pub fn statement(&mut self, statement: &Statement, idle: &str) {
        match statement {
            Statement::Let(value) => self.instruction(*value),
            Statement::Set(variable, value) => self.set(*variable, *value),
            Statement::Fresh(_) => {}
            Statement::If(label, condition, then, otherwise) if !self.diverges(*label) => {
                self.lines.effect(format!("if ({}) {{", self.scalar(*condition)));
                self.list(then, idle);
                self.lines.effect("} else {");
                self.list(otherwise, idle);
                self.lines.effect("}");
            }
            Statement::If(label, condition, then, otherwise) => {
                let [others, joined] = ["others", "joined"].map(|name| format!("{name}{}", label.0));
                let bits = self.vector(*condition, 0);
                self.diverge(*label);
                // An arm that only passes values on does so for all lanes beforehand, and the other arm overwrites them.
                let only_assigns = |arm: &[Statement]| arm.iter().all(|it| matches!(it, Statement::Set(..)));
                let (mut then, mut otherwise) = (then.as_slice(), otherwise.as_slice());
                for early in [&mut otherwise, &mut then].into_iter().filter(|arm| only_assigns(arm)).take(1) {
                    for statement in std::mem::take(early) {
                        let Statement::Set(variable, value) = statement else { continue };
                        self.assign(*variable, *value, false);
                    }
                }
                self.lines.assign(&others, "u32", &format!("m & ~({bits})"));
                self.lines.effect(format!("m &= {bits};"));
                let around = self.first_lanes;
                self.first_lanes = self.lane_limit(*condition).map_or(around, |limit| limit.min(around));
                self.arm(then, &format!("then{}", label.0));
                self.first_lanes = around;
                self.lines.assign(&joined, "u32", "m");
                self.lines.effect(format!("m = {others};"));
                self.arm(otherwise, &format!("else{}", label.0));
                let is_left = matches!(then.last(), Some(Statement::Break(_)));
                self.rejoin(statement, if is_left { "0" } else { &joined }, idle);
            }
            Statement::Block(label, body) if !self.diverges(*label) => {
                self.list(body, idle);
                self.lines.effect(format!("end{}:;", label.0));
            }
            Statement::Block(label, body) => {
                let (parked, end) = (format!("parked{}", label.0), format!("end{}", label.0));
                self.diverge(*label);
                self.lines.assign(&parked, "u32", "0");
                self.list(body, &end);
                self.lines.effect(format!("{end}:;"));
                self.rejoin(statement, &parked, idle);
            }
            Statement::Loop(label, body) => {
                self.start_walks(*label, body);
                // The block's own loop covers what lies just ahead, and the next block usually goes on from there.
                let ahead = self.ahead;
                if self.is_one_dimensional {
                    self.ahead = "(u64)2048";
                }
                self.lines.effect("for (;;) {");
                self.list(body, idle);
                self.ahead = ahead;
                self.lines.effect("}");
            }
            Statement::Break(label) if self.diverges(*label) || self.regions.is_block_wide(*label) => {
                let parked = format!(
                    "{}parked{}",
                    if self.regions.is_block_wide(*label) { FIELD } else { "" },
                    label.0
                );
                self.lines.assign(&parked, "u32", &format!("{parked} | m"));
                self.lines.effect(format!("m = 0; goto {idle};"));
            }
            Statement::Break(label) => self.lines.effect(format!("goto end{};", label.0)),
        }
    }

    /// Only lanes below this can meet the condition, as in `threadIdx.x < 4`.
    fn lane_limit(&self, condition: Value) -> Option<u32> {
        let Instruction { op: Op::Compare(Compare::Less | Compare::UnsignedLess), ref operands, .. } =
            self.code[condition]
        else {
            return None;
        };
        let counter = self.shape(operands[0]);
        let counts = self.code[operands[0]].op.is_leaf() && counter.is_exact && counter.stride == 1;
        self.code.constant(operands[1]).filter(|_| counts)?.try_into().ok()
    }

    fn arm(&mut self, statements: &[Statement], end: &str) {
        if !statements.is_empty() {
            self.lines.effect("if (m) {");
            self.list(statements, end);
            self.lines.effect(format!("}} {end}:;"));
        }
    }

    /// Its variables are set for some lanes at a time. Clearing them first tells the compiler where their lives start.
    fn diverge(&mut self, label: Label) {
        self.lines.assign(&format!("entered{}", label.0), "u32", "m");
        for variable in self.owned[label.index()].clone() {
            let (shape, ty) = (self.dependence.variable(variable), self.code.variables[variable.index()].ty);
            for (_, name, ty) in self.parts(shape, ty, self.variable_home(variable)) {
                self.lines.assign(&name, &ty, &format!("{ty}{{}}"));
            }
        }
    }

    fn rejoin(&mut self, statement: &Statement, others: &str, idle: &str) {
        self.lines.effect(match statement.label().filter(|_| !escapes(std::slice::from_ref(statement))) {
            Some(label) => format!("m = entered{};", label.0),
            None => format!("m |= {others}; if (!m) goto {idle};"),
        });
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        let owner = self.code.variables[variable.index()].owner;
        self.assign(variable, value, owner.is_some_and(|owner| self.diverges(owner)));
    }

    fn assign(&mut self, variable: Variable, value: Value, is_masked: bool) {
        if self.code[value].op == Op::Undefined {
            return;
        }
        let ty = self.code.variables[variable.index()].ty;
        for (register, name, kind) in
            self.parts(self.dependence.variable(variable), ty, self.variable_home(variable))
        {
            let text = match register.map(|register| (register, self.vector(value, register))) {
                None => self.scalar(value),
                Some((_, new)) if !is_masked => new,
                Some((_, new)) if ty == Ty::Bool => format!("({name} & ~m) | ({new} & m)"),
                Some((register, new)) => {
                    format!("kp::blend({}, {new}, {name})", self.mask_part("m", ty, register))
                }
            };
            self.lines.declare(&name, &kind, true);
            self.lines.assign(&name, &kind, &text);
        }
    }
}

//! What Intel's CPU driver is told about a loop, so that it computes what the source says.

use std::slice;

use kport_ir::{Expr, ExprKind, Loop, Stmt, walk_exprs};
use kport_syntax::Symbol;

use super::Printer;
use crate::passes::effects::has;
use crate::passes::loop_variables::is_narrow_integer;
use crate::passes::variants;

/// Where Intel's CPU driver makes no vectors of work-items, it makes them of a loop's turns, and so rounds a sum otherwise.
const IN_ORDER: &str = "#ifdef cl_intel_vec_len_hint\n#pragma clang loop vectorize(disable)\n#endif";
/// It does not copy a loop that calls a built-in function, and drops this call before it makes code.
const STAY_ONE: [&str; 3] = [
    "#ifdef cl_intel_vec_len_hint",
    "__builtin_assume(convert_int(1));  // Keeps the driver from splitting this loop wrongly.",
    "#endif",
];

impl Printer<'_> {
    pub(super) fn loop_body(&mut self, looping: &Loop) {
        let mark = |printer: &mut Self, is_needed: bool| {
            if looping.stays_one && is_needed {
                printer.depth += 1;
                printer.stay_one();
                printer.depth -= 1;
            }
        };
        mark(self, true);
        self.block(&looping.body);
        // The driver lifts a mark out of the loop if it comes before the first test.
        mark(self, looping.condition.as_ref().is_none_or(Expr::is_c_constant));
    }

    pub(super) fn before_jump(&mut self, label: Symbol) {
        if self.current.is_some_and(|function| self.labels.contains(&(function, label))) {
            self.stay_one();
        }
    }

    fn stay_one(&mut self) {
        if !self.names.is_cuda() {
            STAY_ONE.iter().for_each(|line| self.line(line));
        }
    }

    pub(super) fn keep_order(&mut self, looping: &Loop) {
        if self.names.is_cuda() || variants::is_over_items(self.module, looping) {
            return;
        }
        if has_narrow_counter(looping) || self.current.is_some_and(|id| self.unvectorised.contains(&id)) {
            return self.line(IN_ORDER);
        }
        if !self.keeps_order {
            return;
        }
        let mut may_sum = false;
        let mut note = |expr: &Expr| {
            may_sum |= match &expr.kind {
                ExprKind::Assign(_, target, _) | ExprKind::Step { target, .. } => !target.ty.is_integer(),
                ExprKind::Call(callee, _) => self.module[*callee].body.is_some(),
                _ => false,
            }
        };
        walk_exprs(&looping.body, &mut note);
        looping.condition.iter().chain(&looping.step).for_each(|clause| clause.walk(&mut note));
        // That driver also loses the last values of items that run a loop in step.
        if may_sum || variants::holds_items(self.module, looping) {
            self.line(IN_ORDER);
        }
    }
}

/// Intel's CPU driver vectorises such a loop, and then takes the wrong turn's values for the last.
fn has_narrow_counter(looping: &Loop) -> bool {
    let is_narrow = |part: &Expr| matches!(part.kind, ExprKind::Local(_)) && is_narrow_integer(&part.ty);
    let leaves =
        |block: &[Stmt]| has(block, |stmt| matches!(stmt, Stmt::Break | Stmt::Return(_) | Stmt::Goto(_)));
    let is_exit = |stmt: &Stmt| matches!(stmt, Stmt::If(test, ..) if test.any(is_narrow) && leaves(slice::from_ref(stmt)));
    looping.condition.iter().any(|condition| condition.any(is_narrow)) || has(&looping.body, is_exit)
}

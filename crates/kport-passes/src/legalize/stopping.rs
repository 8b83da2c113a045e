//! Ends a thread where it faults, on targets that have no instruction for that.
//!
//! After a failed `assert` the code behind it must not run, since that code relies on what was asserted. Only a kernel
//! can end its thread, by returning. So each function on the way from the kernel to the fault is inlined, and a
//! `return` follows the call that records the fault:
//!
//! ```text
//! void check(int *p) { if (!p) stop(710); }          kernel k(int *p) {
//! kernel k(int *p) { check(p); *p = 1; }       =>        if (!p) { stop(710); return; }
//!                                                        *p = 1;
//!                                                    }
//! ```

use kport_ir::*;

use super::machine::{DONE, flatten};
use crate::analysis::uniformity::Reach;
use crate::normalize::inline::Keeps;

/// `stop` records the fault. It returns nothing, so each call of it is a statement once its caller is inlined.
pub fn run(module: &mut Module, kernel: FunctionId, stop: FunctionId) {
    let mut stopping = vec![stop];
    for id in module.reachable([kernel]) {
        if module[id].calls().iter().any(|(callee, _)| stopping.contains(callee)) {
            stopping.push(id);
        }
    }
    if !stopping.contains(&kernel) {
        return;
    }
    let (function, mut thread, mut body) =
        flatten(module, kernel, &Reach::among(&stopping), Keeps::CallsOf(stop));
    return_after(&mut thread, stop);
    body.extend(thread);
    module[kernel] = Function { body: Some(body), ..function };
}

fn return_after(block: &mut Block, stop: FunctionId) {
    for stmt in block {
        stmt.for_each_block_mut(|inner| return_after(inner, stop));
        match stmt {
            Stmt::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) if *callee == stop => {
                *stmt = Stmt::Block(vec![stmt.clone(), Stmt::Return(None)])
            }
            Stmt::Goto(label) if *label == DONE => *stmt = Stmt::Return(None),
            // A later pass may flatten this kernel again, and numbers its labels from the start.
            Stmt::Goto(label) | Stmt::Label(label) => *label = format!("{label}_before_stop").as_str().into(),
            _ => {}
        }
    }
}

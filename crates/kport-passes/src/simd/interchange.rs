//! Interchanges grid-stride loops with the loop over gangs.
//!
//! A gang that ran such a loop to its end would touch one or two cache lines in each of many pages. A barrier in the
//! loop makes the whole block take each step together, so that it reads memory in order.

use kport_ir::Query;

use super::code::*;
use super::dependence::Dependence;

/// Gives whether there was such a loop.
pub fn run(code: &mut Code, dependence: &Dependence) -> bool {
    let (mut body, known) = (std::mem::take(&mut code.body), code.instructions.len());
    visit(code, dependence, &mut body);
    code.body = body;
    code.instructions.len() > known
}

fn visit(code: &mut Code, dependence: &Dependence, list: &mut Statements) {
    for statement in list {
        match statement {
            Statement::Loop(_, body)
                if strides_by_grid(code, dependence, body)
                    && !code.contains(body, |op| op == Op::Barrier) =>
            {
                let mut first = Vec::new();
                code.add(Op::Barrier, Ty::Void, &[], &mut first);
                body.splice(..0, first);
            }
            _ => statement.lists_mut().for_each(|inner| visit(code, dependence, inner)),
        }
    }
}

/// Whether a counter that differs between lanes advances by the size of the grid.
pub fn strides_by_grid(code: &Code, dependence: &Dependence, body: &[Statement]) -> bool {
    fn is_from_grid(code: &Code, value: Value, depth: u32) -> bool {
        let is_part = |&operand: &Value| depth > 0 && is_from_grid(code, operand, depth - 1);
        code[value].op == Op::Launch(Query::GridSize, 0)
            || code[value].op.is_pure() && code[value].operands.iter().any(is_part)
    }
    body.iter().any(|statement| {
        let Statement::Set(variable, next) = *statement else { return false };
        let mut next = next;
        // `i += gridDim.x * blockDim.x` may be computed in a wider type.
        while let Op::Convert { .. } = code[next].op {
            next = code[next].operands[0];
        }
        dependence.variable(variable).stride != 0
            && code.as_binary(next, Binary::Add).is_some_and(|(_, step)| is_from_grid(code, step, 5))
    })
}

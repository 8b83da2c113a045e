//! Removes what has no effect, and turns early exits into plain branches.

use super::code::*;

pub fn run(code: &mut Code) {
    let mut body = std::mem::take(&mut code.body);
    let mut live = Liveness {
        code,
        values: vec![false; code.instructions.len()],
        variables: vec![false; code.variables.len()],
        has_grown: true,
    };
    while std::mem::take(&mut live.has_grown) {
        live.mark(&body);
    }
    live.sweep(&mut body);
    code.body = body;
}

struct Liveness<'a> {
    code: &'a Code,
    values: Vec<bool>,
    variables: Vec<bool>,
    has_grown: bool,
}

impl Liveness<'_> {
    fn is_needed(&self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => self.values[value.index()] || self.code[*value].op.has_effect(),
            Statement::Set(variable, _) => self.variables[variable.index()],
            _ => true,
        }
    }

    /// Goes backwards, so that only a loop's variables need another round. Gives whether anything is needed.
    fn mark(&mut self, statements: &[Statement]) -> bool {
        let mut any = false;
        for statement in statements.iter().rev() {
            let has_needed_part = statement.lists().fold(false, |any, list| self.mark(list) | any);
            let is_needed = match statement {
                Statement::If(..) | Statement::Block(..) => has_needed_part,
                Statement::Fresh(_) => false,
                _ => self.is_needed(statement),
            };
            if !is_needed {
                continue;
            }
            any = true;
            self.code.operands(statement).iter().for_each(|operand| self.values[operand.index()] = true);
            if let Statement::Let(value) = statement
                && let Op::Get(variable) = self.code[*value].op
            {
                self.has_grown |= !std::mem::replace(&mut self.variables[variable.index()], true);
            }
        }
        any
    }

    fn sweep(&self, statements: &mut Statements) {
        statements.retain_mut(|statement| {
            statement.lists_mut().for_each(|list| self.sweep(list));
            match statement {
                Statement::If(..) | Statement::Block(..) => {
                    statement.lists().flatten().any(|inner| !matches!(inner, Statement::Fresh(_)))
                }
                _ => self.is_needed(statement),
            }
        });
    }
}

/// Rewrites `block { if c { a; break } b }` as `block { if c { a } else { b } }`.
pub fn nest_exits(statements: &mut Statements) {
    /// Deeper nesting would cost the C++ compiler more than the branches save.
    const MAX_DEPTH: usize = 16;

    fn nest(list: &mut Statements, label: Label, depth: usize) {
        let leaves = |list: &Statements| matches!(list.last(), Some(Statement::Break(to)) if *to == label);
        if leaves(list) {
            list.pop();
        }
        let exit = list.iter().position(|it| matches!(it, Statement::If(..)) && it.lists().any(leaves));
        let rest = exit.filter(|_| depth > 0).map_or_else(Vec::new, |index| list.split_off(index + 1));
        if let Some(Statement::If(_, _, then, otherwise)) = list.last_mut().filter(|_| depth > 0) {
            let continuing = if leaves(then) { &mut *otherwise } else { &mut *then };
            if !matches!(continuing.last(), Some(Statement::Break(_))) {
                continuing.extend(rest);
            }
            nest(then, label, depth - 1);
            nest(otherwise, label, depth - 1);
        }
    }

    for statement in statements {
        if let Statement::Block(label, body) = statement {
            nest(body, *label, MAX_DEPTH);
        }
        statement.lists_mut().for_each(nest_exits);
    }
}

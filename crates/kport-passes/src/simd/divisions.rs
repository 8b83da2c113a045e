//! Makes `row = i / n, column = i % n` cheap, where `i` counts threads.
//!
//! Most gangs lie within one row. For those the quotient is a scalar and the remainder has a stride of 1, so that
//! the addresses made from them need no gather. The rest of the statement list is therefore copied:
//!
//! ```text
//! if first % n + width <= n { row = first / n; column = i - row * n; … } else { row = i / n; column = i % n; … }
//! ```

use foldhash::{HashMap, HashSet};

use super::code::*;
use super::dependence::Dependence;

const MAX_COPIED_INSTRUCTIONS: usize = 1500;

/// The result needs `simplify`. Gives whether anything changed.
pub fn run(code: &mut Code, dependence: &Dependence, width: u32) -> bool {
    let (mut body, known) = (std::mem::take(&mut code.body), code.variables.len());
    Pass { code, dependence, width: width.into() }.visit(&mut body);
    code.body = body;
    code.variables.len() > known
}

struct Pass<'a> {
    code: &'a mut Code,
    dependence: &'a Dependence,
    width: u64,
}

impl Pass<'_> {
    /// The dividend and the divisor, if this division may be the same for the whole gang.
    fn division(&self, value: Value) -> Option<(Value, Value)> {
        use Binary::*;
        let Instruction {
            op: Op::Binary(Divide | UnsignedDivide | Remainder | UnsignedRemainder),
            ref operands,
            ..
        } = self.code[value]
        else {
            return None;
        };
        let [dividend, divisor] = [0, 1].map(|index| self.dependence.shape(operands[index]));
        let is_long = self.code.constant(operands[1]).is_none_or(|length| length >= 2 * self.width);
        (dividend.is_exact
            && dividend.stride == 1
            && divisor.is_scalar()
            && is_long
            && self.dependence.shape(value).is_varying())
        .then_some((operands[0], operands[1]))
    }

    fn visit(&mut self, list: &mut Statements) {
        let found = list.iter().enumerate().find_map(|(index, statement)| {
            let Statement::Let(value) = statement else { return None };
            Some((index, self.division(*value)?.0))
        });
        let is_copyable = |&(start, _): &(usize, Value)| {
            self.code.values_in(&list[start..]).len() <= MAX_COPIED_INSTRUCTIONS
                && !self.code.contains(&list[start..], |op| op == Op::Barrier)
        };
        match found.filter(is_copyable) {
            Some((start, dividend)) => {
                let rest = list.split_off(start);
                self.split(list, rest, dividend)
            }
            None => list.iter_mut().flat_map(Statement::lists_mut).for_each(|inner| self.visit(inner)),
        }
    }

    fn split(&mut self, list: &mut Statements, mut rest: Statements, dividend: Value) {
        // The scalars go first, so that every divisor among them can be tested.
        let mut later = HashSet::from_iter(self.code.values_in(&rest));
        rest.retain(|statement| {
            let Statement::Let(value) = *statement else { return true };
            let moves = self.code[value].op.is_pure()
                && self.dependence.shape(value).is_scalar()
                && !self.code[value].operands.iter().any(|operand| later.contains(operand));
            list.extend(moves.then(|| (later.remove(&value), statement.clone()).1));
            !moves
        });
        let divisions = Vec::from_iter(self.code.values_in(&rest).into_iter().filter_map(|value| {
            let (_, divisor) =
                self.division(value).filter(|(own, divisor)| *own == dividend && !later.contains(divisor))?;
            Some((value, divisor))
        }));
        let (ty, code) = (self.code[dividend].ty, &mut *self.code);
        let (mut fast, mut slow) = (Vec::new(), Vec::new());
        let first = code.add(Op::FirstLane, ty, &[dividend], list);
        let [zero, width, limit] =
            [0, self.width, ty.all_ones() / 2 - 64].map(|bits| code.add(Op::Constant(bits), ty, &[], list));
        let mut fits = code.add(Op::Compare(Compare::UnsignedLess), Ty::Bool, &[first, limit], list);
        for (value, divisor) in divisions {
            let quotient = code.add(Op::Binary(Binary::UnsignedDivide), ty, &[first, divisor], list);
            let start = code.add(Op::Binary(Binary::Multiply), ty, &[quotient, divisor], list);
            let column = code.add(Op::Binary(Binary::Subtract), ty, &[first, start], list);
            let end = code.add(Op::Binary(Binary::Add), ty, &[column, width], list);
            for (op, operands) in [(Compare::Less, [zero, divisor]), (Compare::LessEqual, [end, divisor])] {
                let holds = code.add(Op::Compare(op), Ty::Bool, &operands, list);
                fits = code.add(Op::Binary(Binary::And), Ty::Bool, &[fits, holds], list);
            }
            let (variable, op) = (code.add_variable(ty), code[value].op);
            let cheap = match op {
                Op::Binary(Binary::Divide | Binary::UnsignedDivide) => quotient,
                _ => code.add(Op::Binary(Binary::Subtract), ty, &[dividend, start], &mut fast),
            };
            let general = code.add(op, ty, &[dividend, divisor], &mut slow);
            fast.push(Statement::Set(variable, cheap));
            slow.push(Statement::Set(variable, general));
            code.read_instead(value, variable);
        }
        let mut copy = rest.clone();
        relabel(code, &mut copy, &mut HashMap::default());
        fast.extend(copy);
        slow.extend(rest);
        list.push(Statement::If(code.add_label(), fits, fast, slow));
    }
}

fn relabel(code: &mut Code, list: &mut Statements, renamed: &mut HashMap<Label, Label>) {
    for statement in list {
        match statement {
            Statement::If(label, ..) | Statement::Block(label, _) | Statement::Loop(label, _) => {
                *label = *renamed.entry(*label).or_insert(code.add_label())
            }
            Statement::Break(label) => *label = renamed.get(label).copied().unwrap_or(*label),
            _ => {}
        }
        statement.lists_mut().for_each(|inner| relabel(code, inner, renamed));
    }
}

//! Loops in which each thread walks along a row of its own, as in `for (k…) sum += a[row * n + k]`.
//!
//! Each iteration's load would be a gather. Instead, a register's worth of each row is loaded at once and the square
//! is transposed, which gives the vectors of that many iterations. The loop must store nothing, and its end must be
//! known, so that only what it would have read anyway is read.

use std::collections::HashSet;

use kport_passes::simd::code::*;

use super::operation::{self, type_name};
use super::vector::Printer;

/// A load that moves on by one element in each iteration, with the loop's counter and its limit.
#[derive(Clone, Copy)]
pub struct Walk {
    counter: Value,
    limit: Value,
}

impl Printer<'_> {
    /// Notes the loads of this loop that walk along rows, and empties their buffers.
    pub fn start_walks(&mut self, label: Label, body: &[Statement]) {
        let code = self.code;
        let Some(walk) = self.counting(label, body).filter(|_| !code.contains(body, Op::has_effect)) else {
            return;
        };
        let mut changing = HashSet::new();
        for value in code.values_in(body) {
            if !code[value].op.is_pure() || code[value].operands.iter().any(|it| changing.contains(it)) {
                changing.insert(value);
            }
        }
        for statement in body.iter().filter(|_| !changing.contains(&walk.limit)) {
            let Statement::Let(value) = *statement else { continue };
            let Instruction { op: Op::Load(access), operands, .. } = &code[value] else { continue };
            let steps = operands.iter().zip([1, access.index.map_or(0, |scale| scale.bytes.into())]);
            let step: Option<i64> =
                steps.map(|(&part, scale)| Some(scale * slope(code, part, walk.counter, &changing)?)).sum();
            let shape = self.shape(operands[0]);
            let is_gather = access.index.is_some() || shape.is_varying() || shape.stride.unsigned_abs() > 32;
            if is_gather && access.bytes >= 4 && step == Some(access.bytes.into()) {
                self.walks.insert(value, walk);
                self.lines.assign(
                    &format!("taken{}", value.0),
                    "u32",
                    &self.lanes_of(self.ty(value)).to_string(),
                );
            }
        }
    }

    /// For `for (; k < limit; ++k)` with no other way out.
    fn counting(&self, label: Label, body: &[Statement]) -> Option<Walk> {
        let code = self.code;
        let position = body
            .iter()
            .position(|it| !matches!(it, Statement::Let(value) if !matches!(code[*value].op, Op::Load(_))))?;
        let Statement::If(_, condition, then, otherwise) = &body[position] else { return None };
        let Instruction {
            op: Op::Compare(Compare::LessEqual | Compare::UnsignedLessEqual), operands, ..
        } = &code[*condition]
        else {
            return None;
        };
        let (limit, counter) = (operands[0], operands[1]);
        let Op::Get(variable) = code[counter].op else { return None };
        let is_step = |statement: &Statement| matches!(*statement, Statement::Set(target, next) if target == variable && code.split(next) == (counter, 1));
        let leaves = matches!(then.last(), Some(Statement::Break(_))) && otherwise.is_empty();
        let is_own = code.variables[variable.index()].owner == Some(label)
            && self.shape(*condition).is_scalar()
            && self.shape(counter).is_scalar();
        (leaves && is_own && body.iter().any(is_step) && !escapes(&body[position + 1..]))
            .then_some(Walk { counter, limit })
    }

    pub fn walk(&mut self, value: Value, Walk { counter, limit }: Walk) {
        let (code, ty) = (self.code, self.ty(value));
        let Op::Load(access) = code[value].op else { unreachable!("only loads walk") };
        let (lanes, element) = (self.lanes_of(ty), type_name(ty.integer()));
        let [rows, taken] = ["rows", "taken"].map(|name| format!("{name}{}", value.0));
        let parts = code[value]
            .operands
            .iter()
            .enumerate()
            .map(|(index, &part)| self.lane_of(part, &format!("a{index}")));
        let (setup, names): (String, Vec<_>) = parts.unzip();
        let (width, left) =
            (self.version.width, format!("{} - {}", self.scalar(limit), self.scalar(counter)));
        self.lines.declare(&rows, &format!("kp::Rows<{element}, {width}>"), false);
        self.lines.effect(format!(
            "if ({taken} == {lanes}) {{ {setup}u64 starts[{width}]; for (u32 l = 0; l < {width}; ++l) starts[l] = {}; \
             {rows}.fill(starts, m, {left}); {taken} = 0; }}",
            operation::address(access, &names)
        ));
        for ((_, name, vector), register) in self.own_parts(value).into_iter().zip(0..) {
            self.lines.assign(&name, &vector, &format!("({vector}){rows}.columns[{register}][{taken}]"));
        }
        self.lines.effect(format!("++{taken};"));
    }
}

/// How much a value grows when the counter grows by 1, if that is a constant.
fn slope(code: &Code, value: Value, counter: Value, changing: &HashSet<Value>) -> Option<i64> {
    let operand = |index: usize| slope(code, code[value].operands[index], counter, changing);
    match code[value].op {
        _ if value == counter => Some(1),
        _ if !changing.contains(&value) => Some(0),
        Op::Binary(Binary::Add) => operand(0)?.checked_add(operand(1)?),
        Op::Binary(Binary::Multiply) => {
            operand(0)?.checked_mul(code[value].ty.signed(code.constant(code[value].operands[1])?))
        }
        Op::Convert { .. } if !code[value].ty.is_float() => operand(0),
        _ => None,
    }
}

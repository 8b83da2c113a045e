//! Runs statements on symbols: both branches of each `if`, and each loop's body once, for any iteration.

use std::collections::{HashMap, HashSet};

use kport_ir::*;

use super::{Facts, Indexing, Polynomial, Variable, VariableId};
use kport_passes::effects;

/// Nested loops and calls multiply the work, so it is cut off after this many statements.
const MAX_STEPS: usize = 50_000;
const MAX_CALL_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(Polynomial),
    /// A parameter's buffer or other memory, and an offset in bytes.
    Pointer(Option<usize>, Polynomial),
    /// What holds if it is true, and if it is false.
    Condition(Facts, Facts),
    Other {
        is_data: bool,
    },
}

#[derive(Clone, Default)]
pub struct State {
    pub locals: HashMap<LocalId, Value>,
    pub facts: Facts,
    /// Control has left by `return`, `break` or `continue`.
    pub has_left: bool,
}

#[derive(Default)]
pub struct Frame {
    /// They may change behind a pointer, so nothing is known of them.
    pub addressed: HashSet<LocalId>,
    results: Vec<(Value, Facts)>,
}

pub struct Run<'a> {
    pub module: &'a Module,
    pub found: Indexing,
    pub state: State,
    pub frame: Frame,
    pub loops: Vec<VariableId>,
    /// The variables that mean the same wherever they are met.
    shared: HashMap<Variable, VariableId>,
    steps: usize,
    depth: usize,
}

pub fn run(module: &Module, kernel: FunctionId) -> Indexing {
    let (found, state, frame) = Default::default();
    let mut run =
        Run { module, found, state, frame, loops: Vec::new(), shared: HashMap::new(), steps: 0, depth: 0 };
    let argument = |(index, parameter): (usize, &Local)| match parameter.ty.scalar() {
        _ if parameter.ty.pointee().is_some() => Value::Pointer(Some(index), Polynomial::default()),
        Some(scalar) if !scalar.is_float() && scalar.size() >= 4 => {
            Value::Integer(run.variable(Variable::Argument(index)))
        }
        _ => Value::Other { is_data: false },
    };
    let arguments = module[kernel].parameters().iter().enumerate().map(argument).collect();
    let is_local = |ty: &Type| ty.pointee().is_some() && ty.spaces() == Spaces::LOCAL;
    let parameters = module[kernel].parameters().iter().enumerate();
    run.found.local_buffers =
        parameters.filter(|(_, local)| is_local(&local.ty)).map(|(index, _)| index).collect();
    run.enter(&module[kernel], arguments);
    run.found
}

impl Run<'_> {
    pub fn variable(&mut self, variable: Variable) -> Polynomial {
        let is_fresh = matches!(
            variable,
            Variable::Iteration
                | Variable::Loaded(_)
                | Variable::Unknown { .. }
                | Variable::AtMost(_)
                | Variable::Choice(_)
        );
        let next = self.found.variables.len();
        let id = if is_fresh { next } else { *self.shared.entry(variable.clone()).or_insert(next) };
        self.found.variables.extend((id == next).then_some(variable));
        Polynomial::variable(id)
    }

    pub fn is_data(&self, value: &Value) -> bool {
        let any = |polynomial: &Polynomial| self.found.sources(polynomial).any(Variable::is_data);
        match value {
            Value::Integer(polynomial) | Value::Pointer(_, polynomial) => any(polynomial),
            Value::Condition(holds, fails) => {
                holds.is_empty() && fails.is_empty() || holds.iter().chain(fails).any(any)
            }
            Value::Other { is_data } => *is_data,
        }
    }

    /// Any value that a variable could have, which was this one. A pointer stays in its buffer.
    fn forget(&mut self, value: &Value, is_data: bool) -> Value {
        let is_data = is_data || self.is_data(value);
        match value {
            Value::Integer(_) => Value::Integer(self.variable(Variable::Unknown { is_data })),
            Value::Pointer(buffer, _) => {
                Value::Pointer(*buffer, self.variable(Variable::Unknown { is_data }))
            }
            _ => Value::Other { is_data },
        }
    }

    /// Runs a function's body, and gives its result.
    pub fn enter(&mut self, function: &Function, arguments: Vec<Value>) -> Value {
        if self.depth == MAX_CALL_DEPTH {
            self.found.is_partial = true;
            return Value::Other { is_data: true };
        }
        let locals = (0..).map(LocalId).zip(arguments).collect();
        let state = State { locals, facts: self.state.facts.clone(), has_left: false };
        let frame = Frame { addressed: effects::addressed_in(function.statements()), results: Vec::new() };
        let outer = (std::mem::replace(&mut self.state, state), std::mem::replace(&mut self.frame, frame));
        self.depth += 1;
        self.block(function.statements());
        self.depth -= 1;
        let results = std::mem::take(&mut self.frame.results);
        (self.state, self.frame) = outer;
        self.choose(results)
    }

    /// One of several values, each with all the facts that lead to it.
    pub fn choose(&mut self, alternatives: Vec<(Value, Facts)>) -> Value {
        let Some((first, _)) = alternatives.first() else { return Value::Other { is_data: false } };
        if alternatives.iter().all(|(value, _)| value == first) {
            return first.clone();
        }
        let offsets = alternatives.iter().map(|(value, facts)| match (first, value) {
            (Value::Integer(_), Value::Integer(integer)) => Some((integer.clone(), facts.clone())),
            (Value::Pointer(ours, _), Value::Pointer(theirs, offset)) if ours == theirs => {
                Some((offset.clone(), facts.clone()))
            }
            _ => None,
        });
        match (first, offsets.collect::<Option<_>>()) {
            (Value::Pointer(buffer, _), Some(offsets)) => {
                Value::Pointer(*buffer, self.variable(Variable::Choice(offsets)))
            }
            (_, Some(integers)) => Value::Integer(self.variable(Variable::Choice(integers))),
            (_, None) => Value::Other { is_data: alternatives.iter().any(|(value, _)| self.is_data(value)) },
        }
    }

    /// Runs `then` where the condition holds and `otherwise` where it does not, and gives the value of either.
    pub fn branch(
        &mut self,
        (holds, fails): (Facts, Facts),
        then: impl FnOnce(&mut Self) -> Value,
        otherwise: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let before = self.state.clone();
        self.state.facts.extend(holds);
        let first = then(self);
        let taken = std::mem::replace(&mut self.state, before.clone());
        self.state.facts.extend(fails);
        let second = otherwise(self);
        let value = self.choose(vec![(first, taken.facts.clone()), (second, self.state.facts.clone())]);
        if self.state.has_left {
            self.state = taken;
        } else if !taken.has_left {
            let other = std::mem::replace(&mut self.state, before);
            let mut locals: Vec<_> = taken.locals.into_iter().collect();
            locals.sort_by_key(|(local, _)| *local);
            for (local, ours) in locals {
                let Some(theirs) = other.locals.get(&local).cloned() else { continue };
                let merged = self.choose(vec![(ours, taken.facts.clone()), (theirs, other.facts.clone())]);
                self.state.locals.insert(local, merged);
            }
        }
        value
    }

    fn block(&mut self, block: &[Stmt]) -> Value {
        for stmt in block {
            self.steps += 1;
            self.found.is_partial |= self.steps > MAX_STEPS || matches!(stmt, Stmt::Label(_) | Stmt::Case(_));
            if self.steps <= MAX_STEPS && !self.state.has_left {
                self.statement(stmt);
            }
        }
        Value::Other { is_data: false }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => _ = self.value(expr),
            Stmt::Declare(local, value) => {
                let value = value.as_ref().map_or(Value::Other { is_data: false }, |value| self.value(value));
                self.state.locals.insert(*local, value);
            }
            Stmt::Block(block) | Stmt::IfPtx { without: block, .. } => _ = self.block(block),
            Stmt::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                self.branch(condition, |run| run.block(then), |run| run.block(otherwise));
            }
            Stmt::Loop(looping) => self.looping(looping, stmt),
            Stmt::Switch(value, cases) => {
                self.value(value);
                self.forget_changed(stmt);
                let before = self.state.clone();
                for case in cases.split(|stmt| matches!(stmt, Stmt::Case(_))) {
                    self.block(case);
                    self.state = before.clone();
                }
            }
            Stmt::Return(value) => {
                let result = value.as_ref().map(|value| (self.value(value), self.state.facts.clone()));
                self.frame.results.extend(result);
                self.state.has_left = true;
            }
            Stmt::Break | Stmt::Continue => self.state.has_left = true,
            Stmt::Asm(_) => {
                stmt.for_each_expr(|operand| {
                    self.found.is_partial |= operand.any(|part| part.ty.pointee().is_some())
                });
                self.forget_changed(stmt);
            }
            _ => {}
        }
    }

    fn changed(&self, stmt: &Stmt) -> Vec<(LocalId, Value)> {
        let changed = effects::changed_in(std::slice::from_ref(stmt)).into_iter();
        let mut changed: Vec<_> =
            changed.filter_map(|local| Some((local, self.state.locals.get(&local)?.clone()))).collect();
        changed.sort_by_key(|(local, _)| *local);
        changed
    }

    fn forget_changed(&mut self, stmt: &Stmt) {
        for (local, _) in self.changed(stmt) {
            self.state.locals.insert(local, Value::Other { is_data: true });
        }
    }

    /// A trial iteration on unknown values shows how each variable moves. One that gains the same amount each time is
    /// its first value plus that amount times the iteration.
    fn looping(&mut self, looping: &Loop, stmt: &Stmt) {
        self.block(&looping.init);
        let (before, changed, first_new) =
            (self.state.clone(), self.changed(stmt), self.found.variables.len());
        let unknowns: Vec<_> = changed.iter().map(|(_, value)| self.forget(value, false)).collect();
        self.state.locals.extend(changed.iter().map(|(local, _)| *local).zip(unknowns.clone()));
        let recorded = (self.found.accesses.len(), self.found.loops.len(), self.frame.results.len());
        self.iterate(looping, None);
        self.found.accesses.truncate(recorded.0);
        self.found.loops.truncate(recorded.1);
        self.frame.results.truncate(recorded.2);
        let after = std::mem::replace(&mut self.state, before.clone()).locals;
        let is_skippable = effects::has(&looping.body, |stmt| matches!(stmt, Stmt::Continue));
        let irregular = if is_skippable { effects::changed_in(&looping.body) } else { HashSet::new() };
        let (iteration_id, iteration) = (self.found.variables.len(), self.variable(Variable::Iteration));
        let mut at_end = Vec::new();
        for ((local, first), old) in changed.into_iter().zip(unknowns) {
            let new = after.get(&local).cloned().unwrap_or(Value::Other { is_data: true });
            let is_data = self.is_data(&new);
            let moved = match (&first, &old, &new) {
                (Value::Integer(first), Value::Integer(old), Value::Integer(new)) => Some((first, old, new)),
                (Value::Pointer(buffer, first), Value::Pointer(_, old), Value::Pointer(same, new))
                    if buffer == same =>
                {
                    Some((first, old, new))
                }
                _ => None,
            };
            let Some((start, old, new)) = moved else {
                self.state.locals.insert(local, Value::Other { is_data });
                at_end.push((local, Value::Other { is_data }));
                continue;
            };
            let step = new.clone() - old.clone();
            let is_halved = |id| matches!(&self.found.variables[id], Variable::Quotient(of, by) if of == old && by.as_constant() > Some(0));
            let offset = match new.variables().next() {
                _ if irregular.contains(&local) => None,
                _ if step.variables().all(|id| self.is_invariant(id, first_new)) => {
                    Some(start.clone() + step * iteration.clone())
                }
                Some(id) if is_halved(id) && *new == Polynomial::variable(id) => {
                    Some(self.variable(Variable::AtMost(start.clone())))
                }
                _ => None,
            };
            let value = match (&first, offset) {
                (Value::Pointer(buffer, _), Some(offset)) => Value::Pointer(*buffer, offset),
                (_, Some(integer)) => Value::Integer(integer),
                (_, None) => self.forget(&first, is_data),
            };
            self.state.locals.insert(local, value);
            at_end.push((local, self.forget(&first, is_data)));
        }
        self.loops.push(iteration_id);
        self.iterate(looping, Some(iteration_id));
        self.loops.pop();
        self.state = before;
        self.state.locals.extend(at_end);
    }

    /// Whether a variable has one value all through a loop, whose own variables start at `first_new`.
    fn is_invariant(&self, id: VariableId, first_new: VariableId) -> bool {
        let variable = &self.found.variables[id];
        match variable {
            _ if id < first_new => true,
            Variable::Quotient(..) | Variable::Remainder(..) => variable
                .operands()
                .into_iter()
                .flat_map(Polynomial::variables)
                .all(|id| self.is_invariant(id, first_new)),
            _ => matches!(
                variable,
                Variable::Thread(_) | Variable::Block(_) | Variable::BlockSize(_) | Variable::GridSize(_)
            ),
        }
    }

    fn iterate(&mut self, looping: &Loop, iteration: Option<VariableId>) {
        if let Some(condition) = looping.condition.as_ref().filter(|_| !looping.tests_last) {
            let (holds, _) = self.condition(condition);
            self.found.loops.extend(iteration.map(|iteration| (iteration, holds.clone())));
            self.state.facts.extend(holds);
        }
        let facts = self.state.facts.clone();
        self.block(&looping.body);
        (self.state.facts, self.state.has_left) = (facts, false);
        let last = looping.condition.iter().filter(|_| looping.tests_last);
        looping.step.iter().chain(last).for_each(|expr| _ = self.value(expr));
    }
}

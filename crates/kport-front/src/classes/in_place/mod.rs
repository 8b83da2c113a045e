//! Builds an object at its final address, if that address may be kept.
//!
//! Constructors return their object by value, which reads best. One that lets `this` escape, and each function that
//! returns such an object, gets a twin that takes the destination as its last parameter.

mod escape;

use std::collections::{BTreeMap, BTreeSet};

use kport_ir::{Block, ExprKind, Function, LocalId, Scalar, Stmt, walk_exprs_mut, walk_stmts};

use crate::*;

#[derive(Default)]
pub struct Plan {
    /// Where the target and the value stand in each assignment to an object that already exists.
    assignments: HashSet<(At, At)>,
    /// The temporaries whose default member initializers take an address inside them.
    addressed: HashSet<(At, Type)>,
    twins: BTreeMap<FunctionId, FunctionId>,
}

impl Plan {
    pub fn note_assignment(&mut self, assignment: &Expr) {
        if let ExprKind::Assign(_, target, value) = &assignment.kind {
            self.assignments.insert((target.at, value.at));
        }
    }

    pub fn is_assignment(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Assign(None, target, value) if self.assignments.contains(&(target.at, value.at)))
    }

    pub fn has_twin(&self, function: FunctionId) -> bool {
        self.twins.contains_key(&function)
    }

    pub fn note_own_address(&mut self, temporary: &Expr) {
        self.addressed.insert((temporary.at, temporary.ty.clone()));
    }

    fn initializes(&self, expr: &Expr) -> bool {
        matches!(&expr.kind, ExprKind::Assign(None, _, value) if self.needs_place(value))
            && !self.is_assignment(expr)
    }

    fn needs_place(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Call(callee, _) => self.twins.contains_key(callee),
            ExprKind::Aggregate(parts) => parts.iter().any(|part| self.needs_place(part)),
            ExprKind::Conditional(_, then, otherwise) => {
                self.needs_place(then) || self.needs_place(otherwise)
            }
            ExprKind::Comma(_, last) => self.needs_place(last) || self.stand_in(value).is_some(),
            _ => false,
        }
    }

    /// The `tmp` of `(tmp = object, …, tmp)`.
    fn stand_in(&self, steps: &Expr) -> Option<LocalId> {
        let mut last = steps;
        while let ExprKind::Comma(_, next) = &last.kind {
            last = next;
        }
        let ExprKind::Local(id) = last.kind else { return None };
        let builds_it = |step: &Expr| match &step.kind {
            ExprKind::Assign(_, target, _) if is_local(target.root(), id) => {
                self.initializes(step) || self.addressed.contains(&(target.at, target.ty.clone()))
            }
            _ => false,
        };
        steps.any(builds_it).then_some(id)
    }

    /// The steps that build `value` in `target`, which can be repeated.
    fn place(&self, module: &Module, mut value: Expr, target: &Expr) -> Expr {
        let (target, at) = (Expr { ty: target.ty.with_const(false), ..target.clone() }, value.at);
        if !self.needs_place(&value) {
            return target.assign(value).cast(Type::void());
        }
        if let Some(id) = self.stand_in(&value) {
            substitute(&mut value, id, &target);
            return value.cast(Type::void());
        }
        match value.kind {
            ExprKind::Call(callee, mut arguments) => {
                arguments.push(target.clone().wrap(target.ty.pointer(), ExprKind::AddressOf));
                Expr::new(ExprKind::Call(self.twins[&callee], arguments), Type::void(), at)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                condition.choose(self.place(module, *then, &target), self.place(module, *otherwise, &target))
            }
            ExprKind::Comma(first, last) => first.then(self.place(module, *last, &target)),
            _ => {
                let cleared = target.clone().assign(Expr::zero(&target.ty, at));
                self.place_parts(module, value, &target).into_iter().fold(cleared, Expr::then)
            }
        }
    }

    /// The steps that build `value` in a `target` that is all zeros.
    fn place_parts(&self, module: &Module, value: Expr, target: &Expr) -> Vec<Expr> {
        let ExprKind::Aggregate(parts) = value.kind else { return vec![self.place(module, value, target)] };
        let part_at = |index: usize| match target.ty.is_array() {
            true => (target.clone().wrap(target.ty.decayed(), ExprKind::Decay)).index(Expr::integer(
                index as u64,
                Scalar::Int,
                target.at,
            )),
            false => target.clone().field(index, module),
        };
        parts
            .into_iter()
            .enumerate()
            .flat_map(|(index, part)| self.place_parts(module, part, &part_at(index)))
            .collect()
    }
}

fn is_local(expr: &Expr, id: LocalId) -> bool {
    matches!(expr.kind, ExprKind::Local(other) if other == id)
}

fn substitute(expr: &mut Expr, id: LocalId, replacement: &Expr) {
    match is_local(expr, id) {
        true => expr.kind = replacement.kind.clone(),
        false => expr.for_each_operand_mut(|operand| substitute(operand, id, replacement)),
    }
}

/// Replaces each statement, inner ones first.
fn rewrite(block: &mut Block, replace: &mut impl FnMut(Stmt) -> Vec<Stmt>) {
    for mut stmt in std::mem::take(block) {
        stmt.for_each_block_mut(|inner| rewrite(inner, replace));
        block.extend(replace(stmt));
    }
}

fn returned_values(block: &[Stmt]) -> Vec<&Expr> {
    let mut values = Vec::new();
    walk_stmts(block, &mut |stmt| {
        values.extend(if let Stmt::Return(value) = stmt { value.as_ref() } else { None })
    });
    values
}

/// The variables that are returned, and for each whether nothing else is returned while it lives.
fn returned_variables(block: &[Stmt], found: &mut BTreeMap<LocalId, bool>, function: &Function) {
    for (index, stmt) in block.iter().enumerate() {
        stmt.for_each_block(|inner| returned_variables(inner, found, function));
        if let Stmt::Declare(id, _) = stmt
            && function.locals[id.index()].ty.record() == function.result.record()
        {
            let values = returned_values(&block[index..]);
            if values.iter().any(|value| is_local(value, *id)) {
                found.insert(*id, values.iter().all(|value| is_local(value, *id)));
            }
        }
    }
}

impl Front<'_> {
    pub(crate) fn build_objects_in_place(&mut self) -> Result<()> {
        let mut plan = std::mem::take(&mut self.in_place);
        let functions: Vec<_> = (0..self.module.functions.len() as u32).map(FunctionId).collect();
        let mut results = BTreeMap::new();
        for &id in functions.iter().filter(|&&id| self.module[id].result.record().is_some()) {
            let function = &self.module[id];
            returned_variables(function.statements(), results.entry(id).or_default(), function);
        }
        let mut known = None;
        while known.replace(plan.twins.len()) != Some(plan.twins.len()) {
            for (&id, variables) in &results {
                let function = &self.module[id];
                let escapes = |&variable: &LocalId| {
                    !function.identity.builtin && plan.escapes(&self.module, id, variable)
                };
                if !plan.twins.contains_key(&id)
                    && (returned_values(function.statements())
                        .into_iter()
                        .any(|value| plan.needs_place(value))
                        || variables.keys().any(escapes))
                {
                    plan.twins.insert(id, self.module.add_function(function.clone()));
                }
            }
        }
        for (&id, &twin) in &plan.twins {
            let (alone, copied): (BTreeSet<_>, _) =
                results[&id].keys().partition(|variable| results[&id][variable]);
            if copied.iter().any(|&variable| plan.escapes(&self.module, id, variable)) {
                let Function { result, identity, .. } = self.module[id].clone();
                self.require_movable(&result, identity.at, "return the same variable everywhere")?;
            }
            self.take_destination(&plan, twin, &alone);
        }
        if plan.twins.is_empty() && plan.addressed.is_empty() {
            return Ok(());
        }
        let callers = functions.iter().filter(|id| !plan.twins.contains_key(id));
        callers.chain(plan.twins.values()).try_for_each(|&id| self.pass_destinations(&plan, id))
    }

    /// C++ may itself copy the bytes of a trivial class.
    fn require_movable(&mut self, ty: &Type, at: At, help: &str) -> Result<()> {
        if self.copies_specially(ty, ast::CONSTRUCTOR) || self.needs_destruction(ty) {
            let message =
                format!("an address inside this `{}` is kept, but OpenCL would move it", self.describe(ty));
            return refuse(at, message, help);
        }
        Ok(())
    }

    /// Makes a function build its result, and the `variables`, where a new last parameter points.
    fn take_destination(&mut self, plan: &Plan, id: FunctionId, variables: &BTreeSet<LocalId>) {
        let function = &mut self.module[id];
        let (mut body, at) = (function.body.take().unwrap_or_default(), function.identity.at);
        let pointer = std::mem::replace(&mut function.result, Type::void()).pointer();
        // The first variable gives up its number to the parameter.
        let (parameter, moved) =
            (LocalId(function.parameter_count as u32), function.add_variable("result", pointer));
        function.locals.swap(parameter.index(), moved.index());
        function.parameter_count += 1;
        let (destination, renumbered) =
            (function.local(parameter, at).dereferenced(), ExprKind::Local(moved));
        let renumber = |id: LocalId| if id == parameter { moved } else { id };
        walk_exprs_mut(&mut body, &mut |expr| {
            if is_local(expr, parameter) {
                expr.kind = renumbered.clone();
            }
        });
        let variables: Vec<_> = variables.iter().copied().map(renumber).collect();
        let build = |value| Stmt::Expr(plan.place(&self.module, value, &destination));
        rewrite(&mut body, &mut |stmt| match stmt {
            Stmt::Declare(id, value) if variables.contains(&renumber(id)) => {
                value.map(build).into_iter().collect()
            }
            Stmt::Declare(id, value) => vec![Stmt::Declare(renumber(id), value)],
            Stmt::Return(Some(value)) if variables.iter().any(|&id| is_local(&value, id)) => {
                vec![Stmt::Return(None)]
            }
            Stmt::Return(Some(value)) => vec![build(value), Stmt::Return(None)],
            other => vec![other],
        });
        walk_exprs_mut(&mut body, &mut |expr| {
            if variables.iter().any(|&id| is_local(expr, id)) {
                expr.kind = destination.kind.clone();
            }
        });
        self.module[id].body = Some(body);
    }

    fn pass_destinations(&mut self, plan: &Plan, id: FunctionId) -> Result<()> {
        let Some(mut body) = self.module[id].body.take() else { return Ok(()) };
        let (known, mut result) = (self.module[id].locals.len(), Ok(()));
        rewrite(&mut body, &mut |stmt| {
            let mut stmts = match stmt {
                Stmt::Declare(variable, Some(value)) if plan.needs_place(&value) => {
                    let ty = &mut self.module[id].locals[variable.index()].ty;
                    *ty = ty.with_const(false);
                    let target = self.module[id].local(variable, value.at);
                    vec![Stmt::Declare(variable, None), Stmt::Expr(plan.place(&self.module, value, &target))]
                }
                other => vec![other],
            };
            for stmt in &mut stmts {
                stmt.for_each_expr_mut(|expr| result = result.clone().and(self.place_within(plan, id, expr)));
            }
            stmts
        });
        let added = known..self.module[id].locals.len();
        body.splice(..0, added.map(|index| Stmt::Declare(LocalId(index as u32), None)));
        self.module[id].body = Some(body);
        result
    }

    fn place_within(&mut self, plan: &Plan, function: FunctionId, expr: &mut Expr) -> Result<()> {
        let initializes = plan.initializes(expr);
        match &mut expr.kind {
            ExprKind::Assign(_, target, value) if initializes => {
                *expr = plan.place(&self.module, value.take(), target).then(target.take());
            }
            ExprKind::Call(callee, _) if plan.twins.contains_key(callee) => {
                if expr.ty.record().is_some_and(|record| self.module[record].fields.is_empty()) {
                    return refuse(
                        expr.at,
                        "the address of this empty object is kept",
                        "give its class a member",
                    );
                }
                let temporary = self.module[function].add_variable("tmp", expr.ty.unqualified());
                let target = self.module[function].local(temporary, expr.at);
                *expr = plan.place(&self.module, expr.take(), &target).then(target);
            }
            ExprKind::Call(_, arguments) => {
                for argument in arguments.iter().filter(|argument| plan.needs_place(argument)) {
                    self.require_movable(&argument.ty, argument.at, "pass it by reference")?;
                }
            }
            _ => {}
        }
        let mut result = Ok(());
        expr.for_each_operand_mut(|operand| {
            result = result.clone().and(self.place_within(plan, function, operand))
        });
        result
    }
}

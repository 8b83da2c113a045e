//! Finds where a thread chooses between two of its own variables, or whether to use an array.
//!
//! If they are arrays, Intel's CPU compiler gives all threads of a vector the same one. It makes such a choice of addresses
//! from two branches that end alike, too, as in `if (…) a[k]++; else b[k]++`. It can also lose a store that only some threads
//! make to one array in a loop.

use std::collections::{HashMap, HashSet};
use std::slice;

use kport_ir::*;

use crate::analysis::effects::{has, reads, variable_of};
use crate::variants::is_over_items;

type Variables = HashSet<LocalId>;

/// Leaves out the code for items in step, whose arrays were no arrays in the source.
pub fn in_kernel(module: &Module, kernel: FunctionId) -> bool {
    let (mut has_array, mut chooses) = (false, false);
    for function in module.reachable([kernel]).into_iter().map(|id| &module[id]) {
        let body = function.statements();
        if function.identity.builtin
            || has(body, |stmt| matches!(stmt, Stmt::Loop(looping) if is_over_items(module, looping)))
        {
            continue;
        }
        let mut places = Variables::new();
        walk_exprs(body, &mut |expr| match &expr.kind {
            ExprKind::Local(id) if is_private(expr) => drop(places.insert(*id)),
            ExprKind::Decay(object) | ExprKind::AddressOf(object) => places.extend(variable_of(object)),
            ExprKind::Index(pointer, index) => has_array |= is_private(pointer) && !index.is_c_constant(),
            ExprKind::Step { target, .. } | ExprKind::Assign(Some(_), target, _) => {
                has_array |= is_private(target)
            }
            ExprKind::Binary(_, pointer, _) => has_array |= is_private(pointer),
            ExprKind::Assign(None, target, _) => chooses |= is_private(target),
            ExprKind::Aggregate(parts) => chooses |= parts.iter().any(is_private),
            _ => {}
        });
        chooses |=
            among(body, &places) || has(body, |stmt| matches!(stmt, Stmt::Loop(looping) if in_loop(looping)));
    }
    has_array && chooses
}

/// Whether a branch in it uses an element of a private array.
fn in_loop(looping: &Loop) -> bool {
    let is_element = |expr: &Expr| matches!(&expr.kind, ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) if is_private(pointer));
    let mut found = false;
    walk_stmts(&looping.body, &mut |stmt| {
        if !found && matches!(stmt, Stmt::If(..) | Stmt::Switch(..)) {
            stmt.for_each_block(|branch| walk_exprs(branch, &mut |expr| found |= is_element(expr)));
        }
    });
    walk_exprs(&looping.body, &mut |expr| {
        found |= matches!(&expr.kind, ExprKind::Conditional(_, then, otherwise) if then.any(is_element) || otherwise.any(is_element));
    });
    found
}

fn is_private(expr: &Expr) -> bool {
    expr.ty.pointee().is_some() && expr.ty.spaces().includes(Spaces::PRIVATE)
}

/// Whether a thread may use one or another of `variables`.
pub fn among(body: &[Stmt], variables: &Variables) -> bool {
    by_branches(body, variables) || by_assignments(body, variables)
}

/// Two branches, neither inside the other, use different ones.
fn by_branches(body: &[Stmt], variables: &Variables) -> bool {
    let mut branches = Branches { variables, used: Variables::new(), count: 0, chooses: false };
    branches.block(body);
    branches.chooses || branches.count > 1 && branches.used.len() > 1
}

/// Some other variable is set from one here, and from another there.
fn by_assignments(body: &[Stmt], variables: &Variables) -> bool {
    let (mut sources, mut chooses) = (HashMap::<LocalId, Variables>::new(), false);
    let mut set = |target: LocalId, value: &Expr| {
        let mut used = Variables::new();
        value.walk(&mut |part| note(part, variables, &mut used));
        if !used.is_empty() && !variables.contains(&target) && !reads(value, |id| id == target) {
            chooses |= *sources.entry(target).or_insert_with(|| used.clone()) != used;
        }
    };
    walk_stmts(body, &mut |stmt| {
        if let Stmt::Declare(id, Some(value)) = stmt {
            set(*id, value);
        }
    });
    walk_exprs(body, &mut |expr| {
        if let ExprKind::Assign(None, target, value) = &expr.kind
            && let ExprKind::Local(id) = target.kind
        {
            set(id, value);
        }
    });
    chooses
}

/// The outermost branches of a block that use any of the variables.
struct Branches<'a> {
    variables: &'a Variables,
    used: Variables,
    count: usize,
    chooses: bool,
}

impl Branches<'_> {
    fn block(&mut self, block: &[Stmt]) {
        let mut has_jumped = false;
        for (index, stmt) in block.iter().enumerate() {
            stmt.for_each_expr(|expr| self.expr(expr));
            match stmt {
                Stmt::If(_, then, otherwise) => {
                    let used = self.branch(then) + self.branch(otherwise);
                    let is_jump = |stmt: &Stmt| {
                        matches!(stmt, Stmt::Break | Stmt::Continue | Stmt::Return(_) | Stmt::Goto(_))
                    };
                    // What follows a jump is its other branch.
                    if used > 0 && !has_jumped && has(slice::from_ref(stmt), is_jump) {
                        has_jumped = true;
                        self.add(self.used_in(&block[index + 1..]));
                    }
                }
                Stmt::Switch(_, cases) => self.chooses |= self.branch(cases) > 1,
                _ => stmt.for_each_block(|inner| self.block(inner)),
            }
        }
    }

    fn expr(&mut self, whole: &Expr) {
        whole.walk(&mut |expr| match &expr.kind {
            ExprKind::Conditional(_, then, otherwise) => {
                [then, otherwise].into_iter().for_each(|arm| self.operand(arm))
            }
            ExprKind::Binary(op, _, right) if op.is_logical() => self.operand(right),
            _ => {}
        });
    }

    fn operand(&mut self, operand: &Expr) {
        let mut used = Variables::new();
        operand.walk(&mut |part| note(part, self.variables, &mut used));
        self.add(used);
    }

    /// Gives how many of the variables it uses.
    fn branch(&mut self, block: &[Stmt]) -> usize {
        self.chooses = self.chooses || by_branches(block, self.variables);
        self.add(self.used_in(block))
    }

    fn add(&mut self, used: Variables) -> usize {
        self.count += usize::from(!used.is_empty());
        self.used.extend(&used);
        used.len()
    }

    fn used_in(&self, block: &[Stmt]) -> Variables {
        let mut used = Variables::new();
        walk_exprs(block, &mut |part| note(part, self.variables, &mut used));
        used
    }
}

fn note(expr: &Expr, variables: &Variables, used: &mut Variables) {
    if let ExprKind::Local(id) = expr.kind
        && variables.contains(&id)
    {
        used.insert(id);
    }
}

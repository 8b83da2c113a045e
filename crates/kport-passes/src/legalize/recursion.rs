//! Recursion, which OpenCL forbids, as a loop with a stack of its own.
//!
//! The functions that call each other are joined into one. Each variable that must outlive a call becomes an array
//! with an element for each level, and a call or a return sets where to go on and jumps to the one dispatch.

use std::collections::{BTreeSet, HashMap};

use kport_ir::*;
use kport_syntax::{At, Symbol};

use crate::analysis::uniformity::Reach;
use crate::normalize::inline::{Exit, Inliner, Keeps};

/// The runtime defines it from the stack's size.
pub const DEPTH_MACRO: &str = "KP_RECURSION_DEPTH";

/// Larger frames get fewer levels, since a GPU reserves the whole stack for every thread.
const MAX_FULL_DEPTH_FRAME_BYTES: u64 = 256;
const MIN_DEPTH: u64 = 8;
const DISPATCH: &str = "kp_call";

/// `too_deep` reports the fault, and takes the depth.
pub fn run(module: &mut Module, kernels: &[FunctionId], too_deep: FunctionId) {
    for cycle in cycles(module, kernels) {
        let frame_bytes: u64 =
            cycle.iter().flat_map(|&id| &module[id].locals).map(|local| module.size_of(&local.ty)).sum();
        let share = frame_bytes.div_ceil(MAX_FULL_DEPTH_FRAME_BYTES);
        let spelling = if share > 1 {
            format!("({DEPTH_MACRO} / {share} + {MIN_DEPTH})")
        } else {
            format!("({DEPTH_MACRO})")
        };
        let depth = Expr::new(
            ExprKind::Call(crate::spelled(module, &spelling, Scalar::Int.into()), Vec::new()),
            Scalar::Int,
            At::END,
        );
        let joined: Vec<_> =
            cycle.iter().map(|&entry| join(module, &cycle, entry, &depth, too_deep)).collect();
        cycle.into_iter().zip(joined).for_each(|(id, function)| module[id] = function);
    }
}

/// The largest sets of functions that all reach each other.
fn cycles(module: &Module, kernels: &[FunctionId]) -> Vec<Vec<FunctionId>> {
    let order = module.reachable(kernels.iter().copied());
    let mut callers: HashMap<FunctionId, Vec<FunctionId>> = HashMap::new();
    order.iter().for_each(|&id| {
        module[id].calls().into_iter().for_each(|(callee, _)| callers.entry(callee).or_default().push(id))
    });
    // Kosaraju's algorithm: callers come last in `order`.
    let (mut placed, mut found) = (BTreeSet::new(), Vec::new());
    for &root in order.iter().rev() {
        let (mut pending, mut members) = (vec![root], Vec::new());
        while let Some(id) = pending.pop() {
            if placed.insert(id) {
                members.push(id);
                pending.extend(callers.get(&id).into_iter().flatten());
            }
        }
        if members.len() > 1
            || members.len() == 1 && callers.get(&root).is_some_and(|all| all.contains(&root))
        {
            found.push(members);
        }
    }
    found
}

/// One function of the cycle, within the joined one.
struct Member {
    parameters: Vec<LocalId>,
    site: Expr,
    /// What it has just returned.
    result: Option<Expr>,
}

struct Stack {
    members: HashMap<FunctionId, Member>,
    level: Expr,
    site: Expr,
    /// For each level, the site that its caller goes on at.
    returns: LocalId,
    stacked: HashMap<LocalId, Type>,
    cases: Block,
    overflow: Stmt,
}

fn join(
    module: &Module,
    cycle: &[FunctionId],
    entry: FunctionId,
    depth: &Expr,
    too_deep: FunctionId,
) -> Function {
    let at = module[entry].identity.at;
    let function =
        Function { locals: module[entry].parameters().to_vec(), body: None, ..module[entry].clone() };
    let synchronizing = Reach::among(cycle);
    let mut inliner = Inliner {
        module,
        synchronizing: &synchronizing,
        function,
        hoisted: Vec::new(),
        labels: 0,
        keeps: Keeps::AllCalls,
    };
    let (mut head, mut bodies, mut results) = (Vec::new(), Vec::new(), Vec::new());
    let mut declare = |function: &mut Function, name: &str, ty: Type| {
        let id = function.add_variable(name, ty.clone());
        head.push(Stmt::Declare(id, Some(Expr::zero(&ty, at))));
        function.local(id, at)
    };
    for &id in cycle {
        let (member, first) = (&module[id], inliner.function.locals.len() as u32);
        inliner.function.locals.extend(member.locals.iter().cloned());
        let parameters: Vec<_> = (first..first + member.parameter_count as u32).map(LocalId).collect();
        inliner.hoisted.extend(&parameters);
        let result = (!member.result.is_void())
            .then(|| declare(&mut inliner.function, "kp_result", member.result.unqualified()));
        let mut body = member.statements().to_vec();
        inliner.rename(&mut body, first, &mut HashMap::new());
        let exit = Exit { result: result.clone(), label: inliner.label("returned") };
        bodies.push((inliner.block(body, &exit), exit.label));
        results.push((parameters, result));
    }
    let Inliner { mut function, mut hoisted, .. } = inliner;
    let [level, site] = ["kp_level", "kp_site"].map(|name| declare(&mut function, name, Scalar::Int.into()));
    let returns = function.add_variable("kp_returns", Scalar::Int.into());
    hoisted.push(returns);
    let mut stacked = HashMap::new();
    for id in hoisted {
        function[id].ty = function[id]
            .ty
            .with_const(false)
            .array(Length { value: MIN_DEPTH, spelled: Some(depth.clone().into()) });
        stacked.insert(id, function[id].ty.clone());
        head.push(Stmt::Declare(id, None));
    }
    let give_up = Stmt::Return((!function.result.is_void()).then(|| Expr::zero(&function.result, at)));
    let report = Stmt::Expr(Expr::new(ExprKind::Call(too_deep, vec![depth.clone()]), Type::void(), at));
    let is_full = level.clone().binary(BinaryOp::Add, number(1)).binary(BinaryOp::Equal, depth.clone());
    let overflow = Stmt::If(is_full, vec![report, give_up], Vec::new());
    let mut stack =
        Stack { members: HashMap::new(), level, site, returns, stacked, cases: Vec::new(), overflow };

    let (done, done_label) = stack.new_site();
    let mut entries = Vec::new();
    for (&id, (parameters, result)) in cycle.iter().zip(results) {
        let (site, label) = stack.new_site();
        stack.members.insert(id, Member { parameters, site, result });
        entries.push(label);
    }
    let mut code = Vec::new();
    for ((mut body, returned), label) in bodies.into_iter().zip(entries) {
        stack.index_variables(&mut body);
        stack.replace_calls(&mut body);
        let back = stack.element(returns, stack.level.clone());
        code.extend([
            label,
            Stmt::Block(body),
            Stmt::Label(returned),
            Stmt::Expr(stack.site.clone().assign(back)),
            stack.step(BinaryOp::Subtract),
            Stmt::Goto(DISPATCH.into()),
        ]);
    }
    let given =
        (0..function.parameter_count as u32).map(|index| function.local(LocalId(index), at)).collect();
    head.extend(stack.push(entry, given, done, number(0)));
    head.extend([Stmt::Label(DISPATCH.into()), Stmt::Switch(stack.site.clone(), stack.cases)]);
    head.extend(code.into_iter().chain([done_label, Stmt::Return(stack.members[&entry].result.clone())]));
    Function { body: Some(head), ..function }
}

fn number(value: usize) -> Expr {
    Expr::integer(value as i128, Scalar::Int, At::END)
}

impl Stack {
    /// A site's number and its label.
    fn new_site(&mut self) -> (Expr, Stmt) {
        let index = self.cases.len() / 2;
        let label = Symbol::from(&format!("kp_site_{index}"));
        self.cases.extend([Stmt::Case(Some(number(index))), Stmt::Goto(label)]);
        (number(index), Stmt::Label(label))
    }

    fn element(&self, variable: LocalId, level: Expr) -> Expr {
        let ty = &self.stacked[&variable];
        Expr::new(ExprKind::Local(variable), ty.clone(), level.at)
            .wrap(ty.decayed(), ExprKind::Decay)
            .index(level)
    }

    fn step(&self, op: BinaryOp) -> Stmt {
        Stmt::Expr(self.level.clone().wrap(Scalar::Int, |target| ExprKind::Step {
            target,
            op,
            postfix: false,
        }))
    }

    fn index_variables(&self, body: &mut Block) {
        walk_exprs_mut(body, &mut |expr| match expr.kind {
            ExprKind::Local(id) if self.stacked.contains_key(&id) => {
                expr.kind = self.element(id, self.level.clone()).kind
            }
            _ => {}
        });
    }

    /// Fills the frame at `level`, and chooses the callee as the next site.
    fn push(&self, callee: FunctionId, arguments: Vec<Expr>, resume: Expr, level: Expr) -> Block {
        let member = &self.members[&callee];
        let values = member.parameters.iter().copied().zip(arguments).chain([(self.returns, resume)]);
        let stores = values.map(|(variable, value)| self.element(variable, level.clone()).assign(value));
        stores.chain([self.site.clone().assign(member.site.clone())]).map(Stmt::Expr).collect()
    }

    fn replace_calls(&mut self, block: &mut Block) {
        for stmt in block {
            match stmt {
                Stmt::Expr(expr) => {
                    let (target, call) = match &expr.kind {
                        ExprKind::Assign(None, target, call) => (Some((**target).clone()), &**call),
                        _ => (None, &*expr),
                    };
                    let ExprKind::Call(callee, arguments) = &call.kind else { continue };
                    let Some(result) = self.members.get(callee).map(|member| member.result.clone()) else {
                        continue;
                    };
                    let (resume, label) = self.new_site();
                    let mut jump = vec![self.overflow.clone()];
                    jump.extend(self.push(
                        *callee,
                        arguments.clone(),
                        resume,
                        self.level.clone().binary(BinaryOp::Add, number(1)),
                    ));
                    jump.extend([self.step(BinaryOp::Add), Stmt::Goto(DISPATCH.into()), label]);
                    jump.extend(target.zip(result).map(|(target, result)| Stmt::Expr(target.assign(result))));
                    *stmt = Stmt::Block(jump);
                }
                Stmt::Loop(looping) => {
                    let before = self.cases.len();
                    self.replace_calls(&mut looping.body);
                    // A loop with a second way in crashes PoCL 3, so each round goes through the dispatch.
                    if self.cases.len() > before {
                        let (round, label) = self.new_site();
                        looping.body.splice(
                            ..0,
                            [Stmt::Expr(self.site.clone().assign(round)), Stmt::Goto(DISPATCH.into()), label],
                        );
                    }
                }
                _ => stmt.for_each_block_mut(|inner| self.replace_calls(inner)),
            }
        }
    }
}

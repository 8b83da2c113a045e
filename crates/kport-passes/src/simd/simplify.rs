//! Rebuilds code in single-assignment form, which folds constants, drops dead branches and unrolls small loops.
//!
//! The pass walks the old code and keeps the current value of each old variable, so a `Get` needs no instruction.
//! Where paths with different values meet, it makes a new variable, which belongs to that statement:
//!
//! ```text
//! $0 = 1; if c { $0 = 2 }; use $0        becomes        if c { $1 = 2 } else { $1 = 1 }; %5 = $1; use %5
//! ```
//!
//! A loop's variables are set before it and at the end of its body. A value that leaves a loop passes through a
//! variable of the block around it. That is what lets a counter stay scalar while lanes leave at different times.

use foldhash::HashMap;

use super::builder::Builder;
use super::code::*;
use super::lifetimes::Lifetimes;
use super::unroll;

/// The most instructions of two arms that are computed both, to spare the branch.
const MAX_SPECULATED: usize = 12;

/// Replaces an instruction, given its new operands and the new value of each earlier old one. `None` keeps it.
pub type Rewrite<'a> = &'a mut dyn FnMut(&mut Builder, Value, &[Value], &[Option<Value>]) -> Option<Value>;

pub fn run(old: &Code, unrolls: bool, rewrite: Rewrite) -> Code {
    let mut pass = Pass {
        old,
        lifetimes: Lifetimes::of(old),
        new: Builder::replacing(old),
        values: vec![None; old.instructions.len()],
        current: vec![None; old.variables.len()],
        exits: HashMap::default(),
        edges: Vec::new(),
        unrolls,
        rewrite,
    };
    pass.list(&old.body);
    let Pass { new, mut edges, .. } = pass;
    let mut code = new.finish();
    resolve_edges(&mut code.body, &mut edges);
    code
}

/// The values of a statement's variables on one path to its end.
type State = Vec<Option<Value>>;

/// A `Break`, with the assignments that go before it. These are known only once all paths to its block are.
struct Edge {
    to: Label,
    assignments: Statements,
}

struct Pass<'a> {
    old: &'a Code,
    lifetimes: Lifetimes,
    new: Builder,
    values: Vec<Option<Value>>,
    current: State,
    /// For each old block around the statement in hand, its new label and the edges to its end.
    exits: HashMap<Label, (Label, Vec<(usize, State)>)>,
    /// Until the end, a new `Break` holds an index into these.
    edges: Vec<Edge>,
    unrolls: bool,
    rewrite: Rewrite<'a>,
}

fn resolve_edges(list: &mut Statements, edges: &mut [Edge]) {
    list.iter_mut().flat_map(Statement::lists_mut).for_each(|inner| resolve_edges(inner, edges));
    if let Some(&Statement::Break(edge)) = list.last() {
        list.pop();
        list.append(&mut edges[edge.index()].assignments);
        list.push(Statement::Break(edges[edge.index()].to));
    }
}

impl Pass<'_> {
    fn value(&mut self, old: Value) -> Value {
        if self.old[old].op.is_leaf() {
            return self.instruction(old);
        }
        self.values[old.index()].expect("a value is defined before its use")
    }

    fn instruction(&mut self, value: Value) -> Value {
        let Instruction { op, ty, operands, at } = &self.old[value];
        if let Op::Get(variable) = op {
            let known = self.current[variable.index()].filter(|&known| self.new.is_visible(known));
            return known.unwrap_or_else(|| self.new.leaf(Op::Undefined, *ty));
        }
        let operands: Vec<_> = operands.iter().map(|&operand| self.value(operand)).collect();
        if !op.is_leaf() {
            self.new.at = *at;
        }
        (self.rewrite)(&mut self.new, value, &operands, &self.values)
            .unwrap_or_else(|| self.new.emit(*op, *ty, &operands))
    }

    /// Gives whether the end of the list can be reached, as do the methods below.
    fn list(&mut self, statements: &[Statement]) -> bool {
        statements.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        match statement {
            Statement::Let(value) => self.values[value.index()] = Some(self.instruction(*value)),
            Statement::Set(variable, value) => {
                let value = self.value(*value);
                self.current[variable.index()] = (self.new.code[value].op != Op::Undefined).then_some(value);
            }
            Statement::Fresh(_) => self.new.out.push(statement.clone()),
            Statement::If(label, condition, then, otherwise) => {
                let condition = self.value(*condition);
                return self.branch(*label, condition, [then, otherwise]);
            }
            Statement::Block(label, body) => return self.block(*label, body),
            Statement::Loop(label, body) => {
                self.looping(*label, body);
                return false;
            }
            Statement::Break(label) => {
                let state = self.state(self.lifetimes.live_after(*label));
                let (to, edges) = self.exits.get_mut(label).expect("a break is inside its block");
                edges.push((self.edges.len(), state));
                self.new.out.push(Statement::Break(Label(self.edges.len() as u32)));
                self.edges.push(Edge { to: *to, assignments: Vec::new() });
                return false;
            }
        }
        true
    }

    fn state(&self, variables: &[Variable]) -> State {
        let visible =
            |variable: &Variable| self.current[variable.index()].filter(|&it| self.new.is_visible(it));
        variables.iter().map(visible).collect()
    }

    fn restore(&mut self, variables: &[Variable], state: &State) {
        variables.iter().zip(state).for_each(|(variable, value)| self.current[variable.index()] = *value);
    }

    /// Joins the paths to the end of `old`. Gives each path's assignments, and the old and new variables.
    fn join(
        &mut self,
        old: Label,
        new: Label,
        paths: &[State],
    ) -> (Vec<Statements>, Vec<(Variable, Variable)>) {
        let (mut assignments, mut joined) = (vec![Vec::new(); paths.len()], Vec::new());
        for (index, &variable) in self.lifetimes.live_after(old).iter().enumerate() {
            let first = paths.iter().find_map(|path| path[index]);
            let is_shared = paths.iter().all(|path| path[index].is_none() || path[index] == first);
            self.current[variable.index()] = first;
            if is_shared && first.is_none_or(|first| self.new.is_visible(first)) {
                continue;
            }
            let replacement = self.new.variable(self.old.variables[variable.index()].ty, Some(new));
            joined.push((variable, replacement));
            for (path, assignments) in paths.iter().zip(&mut assignments) {
                assignments.extend(path[index].map(|value| Statement::Set(replacement, value)));
            }
        }
        (assignments, joined)
    }

    fn read_joined(&mut self, joined: &[(Variable, Variable)]) {
        joined.iter().for_each(|&(old, new)| self.current[old.index()] = Some(self.new.get(new)));
    }

    fn branch(&mut self, old: Label, condition: Value, arms: [&Statements; 2]) -> bool {
        if let Some(holds) = self.new.code.constant(condition) {
            return self.list(arms[usize::from(holds == 0)]);
        }
        let (assigned, live) =
            (self.lifetimes.assigned(old).to_vec(), self.lifetimes.live_after(old).to_vec());
        let before = self.state(&assigned);
        let speculates = self.is_cheap(arms);
        let (mut lists, mut paths) = (Vec::new(), Vec::new());
        for arm in arms {
            self.restore(&assigned, &before);
            let outer = self.new.open();
            let ends = self.list(arm);
            paths.extend(ends.then(|| self.state(&live)));
            match speculates {
                true => self.new.splice(outer),
                false => lists.push((self.new.close(outer), ends)),
            }
        }
        if speculates {
            for (index, variable) in live.iter().enumerate() {
                self.current[variable.index()] = match (paths[0][index], paths[1][index]) {
                    (Some(then), Some(otherwise)) => Some(self.new.select(condition, then, otherwise)),
                    (then, otherwise) => then.or(otherwise),
                };
            }
            return true;
        }
        let label = self.new.label();
        let (assignments, joined) = self.join(old, label, &paths);
        let ending = lists.iter_mut().filter(|(_, ends)| *ends);
        ending.zip(assignments).for_each(|((list, _), assignments)| list.extend(assignments));
        let (otherwise, then) = (lists.remove(1).0, lists.remove(0).0);
        self.new.out.push(Statement::If(label, condition, then, otherwise));
        self.read_joined(&joined);
        !paths.is_empty()
    }

    fn is_cheap(&self, arms: [&Statements; 2]) -> bool {
        let cost = |statement: &Statement| match statement {
            Statement::Set(..) => 1,
            Statement::Let(value) => match self.old[*value].op {
                Op::Get(_) => 0,
                Op::Math(_) | Op::Binary(Binary::Divide | Binary::UnsignedDivide) => MAX_SPECULATED + 1,
                Op::Binary(Binary::Remainder | Binary::UnsignedRemainder) => MAX_SPECULATED + 1,
                op if op.is_pure() => 1,
                _ => MAX_SPECULATED + 1,
            },
            _ => MAX_SPECULATED + 1,
        };
        arms.into_iter().flatten().map(cost).sum::<usize>() <= MAX_SPECULATED
    }

    fn block(&mut self, old: Label, body: &[Statement]) -> bool {
        let label = self.new.label();
        self.exits.insert(old, (label, Vec::new()));
        let outer = self.new.open();
        let mut ends = self.list(body);
        let (_, mut edges) = self.exits.remove(&old).expect("it was inserted above");
        if matches!((self.new.out.last(), edges.last()), (Some(Statement::Break(last)), Some((edge, _))) if last.index() == *edge)
        {
            (_, _, ends) = (self.new.out.pop(), edges.pop(), true);
        }
        if edges.is_empty() {
            self.new.splice(outer);
            return ends;
        }
        let (edges, mut paths): (Vec<_>, Vec<_>) = edges.into_iter().unzip();
        paths.extend(ends.then(|| self.state(self.lifetimes.live_after(old))));
        let mut body = self.new.close(outer);
        let (assignments, joined) = self.join(old, label, &paths);
        for (index, assignments) in assignments.into_iter().enumerate() {
            match edges.get(index) {
                Some(&edge) => self.edges[edge].assignments = assignments,
                None => body.extend(assignments),
            }
        }
        self.new.out.push(Statement::Block(label, body));
        self.read_joined(&joined);
        true
    }

    fn looping(&mut self, old: Label, body: &[Statement]) {
        if self.unrolls {
            let constant = |value: Option<Value>| self.new.code.constant(value?);
            let copies = unroll::copies(self.old, body, &|it| constant(self.current[it.index()]), &|it| {
                constant(self.values[it.index()])
            });
            if !(0..copies).all(|_| self.list(body)) {
                return;
            }
        }
        let label = self.new.label();
        let (carried, mut joined) = (self.lifetimes.carried(old).to_vec(), Vec::new());
        for (&variable, value) in carried.iter().zip(self.state(&carried)) {
            let ty = self.old.variables[variable.index()].ty;
            let value = value.unwrap_or_else(|| self.new.leaf(Op::Undefined, ty));
            let replacement = self.new.variable(ty, Some(label));
            self.new.set(replacement, value);
            joined.push((variable, replacement));
        }
        let outer = self.new.open();
        self.read_joined(&joined);
        if !self.list(body) {
            // The body runs once, so its variables are plain ones, which the next run of this pass removes.
            joined.iter().for_each(|(_, plain)| self.new.code.variables[plain.index()].owner = None);
            return self.new.splice(outer);
        }
        for (&(_, replacement), value) in joined.iter().zip(self.state(&carried)) {
            let changed = value.filter(|&value| self.new.code[value].op != Op::Get(replacement));
            self.new.out.extend(changed.map(|value| Statement::Set(replacement, value)));
        }
        let body = self.new.close(outer);
        self.new.out.push(Statement::Loop(label, body));
    }
}

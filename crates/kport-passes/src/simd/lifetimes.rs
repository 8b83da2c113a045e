//! Which variables each branch, block and loop must pass on. A variable lives from its first mention to its last
//! read, and a read inside a loop that it was not born in keeps it alive to that loop's end.

use super::code::*;

#[derive(Default)]
pub struct Lifetimes {
    position: u32,
    born: Vec<u32>,
    last_mention: Vec<u32>,
    /// The loops around the statement in hand, with their starts and the variables that they keep alive.
    loops: Vec<(u32, Vec<Variable>)>,
    statements: Vec<Assignments>,
}

#[derive(Clone, Default)]
struct Assignments {
    all: Vec<Variable>,
    live_after: Vec<Variable>,
    carried: Vec<Variable>,
    span: (u32, u32),
}

impl Lifetimes {
    pub fn of(code: &Code) -> Self {
        let mut this = Lifetimes {
            born: vec![u32::MAX; code.variables.len()],
            last_mention: vec![0; code.variables.len()],
            statements: vec![Assignments::default(); code.labels as usize],
            ..Lifetimes::default()
        };
        this.measure(code, &code.body);
        this.collect(&code.body);
        this
    }

    /// The variables that the statement assigns, but for those whose whole life is inside it.
    pub fn assigned(&self, label: Label) -> &[Variable] {
        &self.statements[label.index()].all
    }

    /// Those of them that are read later.
    pub fn live_after(&self, label: Label) -> &[Variable] {
        &self.statements[label.index()].live_after
    }

    /// Those of them that were born earlier.
    pub fn carried(&self, label: Label) -> &[Variable] {
        &self.statements[label.index()].carried
    }

    fn mention(&mut self, variable: Variable, is_read: bool) {
        let born = self.born[variable.index()].min(self.position);
        self.born[variable.index()] = born;
        if is_read {
            self.last_mention[variable.index()] = self.position;
            if let Some((_, kept)) = self.loops.iter_mut().find(|(start, _)| *start > born) {
                kept.push(variable);
            }
        }
    }

    fn measure(&mut self, code: &Code, statements: &[Statement]) {
        for statement in statements {
            self.position += 1;
            let start = self.position;
            match statement {
                Statement::Let(value) => {
                    if let Op::Get(variable) = code[*value].op {
                        self.mention(variable, true);
                    }
                }
                Statement::Set(variable, _) => self.mention(*variable, false),
                Statement::Loop(..) => self.loops.push((start, Vec::new())),
                _ => {}
            }
            statement.lists().for_each(|list| self.measure(code, list));
            let Some(label) = statement.label() else { continue };
            self.position += 1;
            self.statements[label.index()].span = (start, self.position);
            if let Statement::Loop(..) = statement {
                let kept = self.loops.pop().into_iter().flat_map(|(_, kept)| kept);
                kept.for_each(|variable| self.last_mention[variable.index()] = self.position);
            }
        }
    }

    fn collect(&mut self, statements: &[Statement]) -> Vec<Variable> {
        let mut assigned = Vec::new();
        for statement in statements {
            if let Statement::Set(variable, _) = statement {
                assigned.push(*variable);
            }
            let Some(label) = statement.label() else { continue };
            let mut all: Vec<_> = statement.lists().flat_map(|list| self.collect(list)).collect();
            let span @ (start, end) = self.statements[label.index()].span;
            let is_older = |variable: &Variable| self.born[variable.index()] < start;
            let is_live = |variable: &Variable| self.last_mention[variable.index()] > end;
            all.retain(|variable| is_older(variable) || is_live(variable));
            all.sort_unstable();
            all.dedup();
            assigned.extend(&all);
            let live_after = all.iter().copied().filter(is_live).collect();
            let carried = all.iter().copied().filter(is_older).collect();
            self.statements[label.index()] = Assignments { all, live_after, carried, span };
        }
        assigned
    }
}

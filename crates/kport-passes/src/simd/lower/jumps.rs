//! Jumps into a branch or a loop, as structured code.
//!
//! The targets of the function, which are its labels and cases, are numbered from 1 in the order of the text. A jump
//! sets a variable to its target's number and starts the function's body again. While that variable is not 0, the
//! thread is seeking: it skips each statement that does not hold the target, and enters those that do without
//! testing their conditions. The target clears the variable.

use kport_ir::{Stmt, walk_stmts};

use super::*;

pub(super) struct Seeking {
    wanted: Variable,
    restart: Label,
    /// The numbers of the targets in each statement that has any.
    targets: HashMap<*const Stmt, std::ops::Range<u64>>,
    labels: HashMap<Symbol, u64>,
}

/// The statements of a switch.
pub(super) fn cases(body: &[Stmt]) -> &[Stmt] {
    if let [Stmt::Block(inner)] = body { cases(inner) } else { body }
}

/// Cuts a list into single statements and the loops that jumps backwards make, each of which starts with its label.
pub(super) fn pieces(list: &[Stmt]) -> Vec<&[Stmt]> {
    let mut last_jumps = HashMap::default();
    if list.iter().any(|stmt| matches!(stmt, Stmt::Label(_))) {
        for (index, stmt) in list.iter().enumerate() {
            walk_stmts(std::slice::from_ref(stmt), &mut |inner| {
                last_jumps.extend(if let Stmt::Goto(name) = inner { Some((*name, index)) } else { None })
            });
        }
    }
    let (mut pieces, mut start, mut last) = (Vec::new(), 0, 0);
    for (index, stmt) in list.iter().enumerate() {
        let jump = if let Stmt::Label(name) = stmt { last_jumps.get(name).copied() } else { None };
        last = last.max(jump.unwrap_or(0));
        if last <= index {
            pieces.push(&list[std::mem::replace(&mut start, index + 1)..=index]);
        }
    }
    pieces
}

/// Whether no `goto` goes into a branch or a loop, and each case is in its switch's own list.
pub(super) fn are_structured(body: &[Stmt]) -> bool {
    fn check(list: &[Stmt], is_switch: bool, visible: &mut HashSet<Symbol>) -> bool {
        let pieces = pieces(list);
        let labels = || {
            pieces.iter().filter_map(|piece| if let Stmt::Label(name) = piece[0] { Some(name) } else { None })
        };
        visible.extend(labels());
        let holds = pieces.iter().all(|piece| match piece {
            [Stmt::Goto(name)] => visible.contains(name),
            [Stmt::Case(_)] => is_switch,
            [Stmt::Switch(_, body)] => check(cases(body), true, visible),
            [stmt] => {
                let mut holds = true;
                stmt.for_each_block(|inner| holds &= check(inner, false, visible));
                holds
            }
            _ => check(&piece[1..], false, visible),
        });
        labels().for_each(|name| _ = visible.remove(&name));
        holds
    }
    check(body, false, &mut HashSet::default())
}

impl Seeking {
    fn number(&mut self, list: &[Stmt], next: &mut u64) {
        for stmt in list {
            let first = *next;
            if let Stmt::Label(name) = stmt {
                self.labels.insert(*name, first);
            }
            *next += u64::from(matches!(stmt, Stmt::Label(_) | Stmt::Case(_)));
            stmt.for_each_block(|inner| self.number(inner, next));
            if *next > first {
                self.targets.insert(stmt, first..*next);
            }
        }
    }

    fn in_list(&self, list: &[Stmt]) -> std::ops::Range<u64> {
        let mut ranges = list.iter().filter_map(|stmt| self.targets.get(&std::ptr::from_ref(stmt)));
        ranges.next().map_or(0..0, |first| first.start..ranges.next_back().unwrap_or(first).end)
    }
}

/// The cases that belong to the switch with this body.
fn own_cases<'a>(list: &'a [Stmt], found: &mut Vec<&'a Stmt>) {
    for stmt in list {
        match stmt {
            Stmt::Case(_) => found.push(stmt),
            Stmt::Switch(..) => {}
            _ => stmt.for_each_block(|inner| own_cases(inner, found)),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn unstructured(&mut self, function: &Function, exit: Label) {
        // A variable keeps its value through a jump, so its life starts before the loop.
        walk_stmts(function.statements(), &mut |stmt| {
            if let Stmt::Declare(id, _) = stmt {
                self.declare(*id);
            }
        });
        let wanted = self.b.variable(Ty::I32, None);
        self.seek(wanted, 0);
        self.repeat(|lowering, _| {
            lowering.block(|lowering, restart| {
                let mut seeking =
                    Seeking { wanted, restart, targets: HashMap::default(), labels: HashMap::default() };
                seeking.number(function.statements(), &mut 1);
                lowering.frame.seeking = Some(seeking);
                lowering.seekable(function.statements());
                lowering.leave(exit);
            });
        });
    }

    fn seeking(&self) -> &Seeking {
        self.frame.seeking.as_ref().expect("the function is unstructured")
    }

    fn seek(&mut self, wanted: Variable, number: u64) {
        let number = self.b.constant(Ty::I32, number);
        self.b.set(wanted, number);
    }

    pub(super) fn seek_label(&mut self, name: Symbol) {
        self.seek(self.seeking().wanted, self.seeking().labels[&name]);
        self.leave(self.seeking().restart);
    }

    fn wants(&mut self, numbers: std::ops::Range<u64>) -> Value {
        let wanted = self.b.get(self.seeking().wanted);
        let position = self.b.binary_with(Binary::Subtract, wanted, numbers.start);
        self.b.compare_with(Compare::UnsignedLess, position, numbers.end - numbers.start)
    }

    fn unless_seeking(&mut self, build: impl FnOnce(&mut Self)) {
        let is_running = self.wants(0..1);
        self.when(is_running, build);
    }

    fn seekable(&mut self, list: &[Stmt]) {
        let mut rest = list;
        while let [stmt, ..] = rest {
            let plain =
                rest.iter().take_while(|it| !self.seeking().targets.contains_key(&std::ptr::from_ref(*it)));
            let count = plain.count();
            if count > 0 {
                self.unless_seeking(|lowering| {
                    rest[..count].iter().for_each(|stmt| lowering.statement(stmt))
                });
            } else {
                let (is_running, is_inside) =
                    (self.wants(0..1), self.wants(self.seeking().in_list(&rest[..1])));
                let enters = self.b.binary(Binary::Or, is_running, is_inside);
                self.when(enters, |lowering| lowering.enter(stmt));
            }
            rest = &rest[count.max(1)..];
        }
    }

    fn enter(&mut self, stmt: &Stmt) {
        let wanted = self.seeking().wanted;
        match stmt {
            Stmt::Block(list) | Stmt::IfPtx { without: list, .. } => self.seekable(list),
            Stmt::If(condition, then, otherwise) => {
                let (takes, is_in_first) =
                    (self.b.variable(Ty::Bool, None), self.wants(self.seeking().in_list(then)));
                self.b.set(takes, is_in_first);
                self.unless_seeking(|lowering| {
                    let holds = lowering.condition(condition);
                    lowering.b.set(takes, holds);
                });
                let takes = self.b.get(takes);
                self.branch(takes, |it| it.seekable(then), |it| it.seekable(otherwise));
            }
            Stmt::Loop(looping) => {
                self.seekable(&looping.init);
                let test = |lowering: &mut Self, exit| lowering.unless_seeking(|it| it.test(looping, exit));
                self.looping(looping, test, |it| it.seekable(&looping.body));
            }
            Stmt::Switch(selector, body) => self.breakable(|lowering, exit| {
                let mut cases = Vec::new();
                own_cases(body, &mut cases);
                let number = |case: &Stmt| lowering.seeking().targets[&std::ptr::from_ref(case)].start;
                let targets = Vec::from_iter(cases.into_iter().map(|case| (case, number(case))));
                lowering.unless_seeking(|lowering| {
                    lowering.block(|lowering, chosen| {
                        lowering.dispatch(selector, &targets, exit, |lowering, number| {
                            lowering.seek(wanted, number);
                            lowering.leave(chosen);
                        })
                    })
                });
                lowering.seekable(body);
            }),
            _ => self.seek(wanted, 0),
        }
    }
}

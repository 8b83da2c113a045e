//! Interprets statements for the lanes of one warp, in step. A mask holds the lanes that are active, and the sides of
//! a divergent branch run one after the other.

use std::collections::{HashMap, HashSet};

use kport_ir::*;
use kport_syntax::{At, Symbol};

use super::history::History;
use super::memory::{Memory, Region};
use super::strides::Strides;
use super::value::{LANES, Mask, Value};
use super::{Findings, Sample, Volatile};
use crate::analysis::effects::has;
use crate::analysis::uniformity::Reach;

/// A loop may always take this many steps, which is enough to compute a power of two.
const STEPS_PER_LOOP: u64 = 400;
/// After those, it goes on while it uses shared memory in new ways, as a halving stride does.
const MAX_ITERATIONS: usize = 20;
const MAX_JUMPS_BACK: usize = 10;
/// After this many steps, no loop takes more than `LATE_STEPS_PER_LOOP` unless its first iteration does.
const MANY_STEPS: u64 = 10_000;
const LATE_STEPS_PER_LOOP: u64 = 2_000;
/// After this many, a function that has run is not entered again.
const MAX_STEPS: u64 = 100_000;

/// One call of a function.
#[derive(Default)]
pub struct Frame {
    /// The number of the private object that is its first variable.
    first_object: i64,
    pub is_library: bool,
    /// Where the user's code entered the library.
    pub entered_at: Option<At>,
    result: Option<Value>,
    /// The lanes that have jumped, until the interpreter reaches their destination.
    breaking: Mask,
    continuing: Mask,
    jumping: HashMap<Symbol, Mask>,
}

pub struct Warp<'a> {
    pub module: &'a Module,
    pub atomics: &'a Reach,
    pub volatile: Volatile,
    pub sample: Sample,
    pub findings: &'a mut Findings,
    pub memory: Memory<'a>,
    pub history: History,
    pub strides: Strides,
    pub active: Mask,
    /// Whether data has chosen the active lanes, so that what they assign depends on data too.
    pub is_split_by_data: bool,
    pub frame: Frame,
    pub steps: u64,
    running: Vec<FunctionId>,
    visited: HashSet<FunctionId>,
    /// The sum of a hash of each access to shared memory, and the number of stores among them.
    pub footprint: (u64, u64),
}

impl<'a> Warp<'a> {
    pub fn new(
        module: &'a Module,
        atomics: &'a Reach,
        volatile: Volatile,
        sample: Sample,
        findings: &'a mut Findings,
    ) -> Self {
        Warp {
            module,
            atomics,
            volatile,
            sample,
            findings,
            memory: Memory::new(module, sample),
            history: History::default(),
            strides: Strides::default(),
            active: Mask::MAX,
            is_split_by_data: false,
            frame: Frame::default(),
            steps: 0,
            running: Vec::new(),
            visited: HashSet::new(),
            footprint: (0, 0),
        }
    }

    pub fn run(mut self, kernel: FunctionId) {
        self.enter(kernel, &[], self.module[kernel].identity.at);
        self.findings.steps += self.steps;
    }

    /// Runs a function's body. `None` if that gave no result.
    pub fn enter(&mut self, id: FunctionId, arguments: &[Value], at: At) -> Option<Value> {
        let is_new = self.visited.insert(id);
        if self.running.contains(&id) || !is_new && self.steps > MAX_STEPS {
            return None;
        }
        let function = &self.module[id];
        let frame = Frame {
            first_object: self.memory.reserve(function.locals.len()),
            is_library: function.identity.builtin,
            entered_at: self.frame.entered_at.or(Some(at)).filter(|_| function.identity.builtin),
            ..Frame::default()
        };
        let (caller, active) = (std::mem::replace(&mut self.frame, frame), self.active);
        for ((index, parameter), argument) in (0..).zip(function.parameters()).zip(arguments) {
            self.memory.store(&self.variable(LocalId(index)), &parameter.ty, argument, active);
        }
        self.running.push(id);
        self.block(function.statements());
        self.running.pop();
        self.active = active;
        std::mem::replace(&mut self.frame, caller).result
    }

    pub fn variable(&self, id: LocalId) -> Value {
        Region::Private.object(self.frame.first_object + i64::from(id.0)).into()
    }

    fn block(&mut self, block: &[Stmt]) {
        for (index, stmt) in block.iter().enumerate() {
            self.stmt(stmt);
            if !self.frame.jumping.is_empty() {
                self.jump_back(&block[..=index]);
            }
        }
    }

    /// Runs the `goto` loop that ends with the last of `done`, if there is one. The lanes that leave it wait.
    fn jump_back(&mut self, done: &[Stmt]) {
        for iteration in 0.. {
            let awaited = done.iter().enumerate().find_map(|(index, stmt)| match stmt {
                Stmt::Label(label) if self.frame.jumping.contains_key(label) => Some((index, *label)),
                _ => None,
            });
            let Some((start, label)) = awaited else { return };
            if iteration >= MAX_JUMPS_BACK || self.steps > MAX_STEPS {
                self.active |= self.frame.jumping.remove(&label).unwrap_or(0);
            } else {
                let waiting = std::mem::take(&mut self.active);
                done[start..].iter().for_each(|stmt| self.stmt(stmt));
                self.active |= waiting;
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if self.active == 0 && self.frame.jumping.is_empty() {
            return;
        }
        self.steps += 1;
        match stmt {
            Stmt::Expr(expr) => drop(self.value(expr)),
            Stmt::Declare(id, Some(initial)) => {
                let value = self.value(initial);
                self.memory.store(&self.variable(*id), &initial.ty, &value, self.active);
            }
            Stmt::Block(block) | Stmt::IfPtx { without: block, .. } => self.block(block),
            Stmt::If(condition, then, otherwise) => {
                let value = self.value(condition);
                let [yes, no] = self.branch(condition, &value, then, otherwise);
                self.note_choice(&value, stmt);
                let outer = self.is_split_by_data;
                self.is_split_by_data |= value.is_data && yes != 0 && no != 0;
                self.active = yes;
                self.block(then);
                let after_then = std::mem::replace(&mut self.active, no);
                self.block(otherwise);
                self.active |= after_then;
                self.is_split_by_data = outer;
            }
            Stmt::Loop(looping) => self.iterate(looping),
            Stmt::Switch(selector, body) => {
                let value = self.value(selector);
                self.note_choice(&value, stmt);
                self.switch(selector, &value, body)
            }
            Stmt::Break => self.frame.breaking |= std::mem::take(&mut self.active),
            Stmt::Continue => self.frame.continuing |= std::mem::take(&mut self.active),
            Stmt::Return(result) if self.active != 0 => {
                if let Some(value) = result.as_ref().map(|result| self.value(result)) {
                    self.frame.result =
                        Some(value.or_else(self.active, self.frame.result.as_ref().unwrap_or(&value)));
                }
                self.active = 0;
            }
            Stmt::Goto(label) if self.active != 0 => {
                *self.frame.jumping.entry(*label).or_default() |= std::mem::take(&mut self.active)
            }
            Stmt::Label(label) => self.active |= self.frame.jumping.remove(label).unwrap_or(0),
            _ => {}
        }
    }

    /// Notes a branch that a launch may take either way, unlike a guard such as `if (i < n)`.
    fn note_choice(&mut self, condition: &Value, branch: &Stmt) {
        let is_open = condition.is_data || condition.guessed & self.active != 0 && !condition.is_per_thread;
        if is_open && !self.frame.is_library && !self.findings.has_choices {
            branch.for_each_block(|side| self.findings.has_choices |= uses_memory(side) || has_jump(side));
        }
    }

    /// Gives the lanes that take each side. With forcing, a lane may take both.
    fn branch(&mut self, condition: &Expr, value: &Value, then: &[Stmt], otherwise: &[Stmt]) -> [Mask; 2] {
        let yes = self.active & value.true_lanes();
        [(true, yes, then, otherwise), (false, self.active & !yes, otherwise, then)].map(
            |(outcome, lanes, side, other)| {
                let is_possible = || value.guessed != 0 || !condition.is_c_constant();
                let matters = || is_possible() && (uses_memory(side) || has_jump(other));
                self.take((condition, outcome), lanes, value.guessed, matters)
            },
        )
    }

    /// Notes that `lanes` take an edge. If there are none, and the edge `matters`, it may force some to.
    fn take(
        &mut self,
        edge: (&Expr, bool),
        lanes: Mask,
        guessed: Mask,
        matters: impl FnOnce() -> bool,
    ) -> Mask {
        if self.active == 0 || self.frame.is_library {
            return lanes;
        }
        let first_sight = || (lanes == 0 && matters()).then_some(self.sample);
        let missed_by = self.findings.missed_by.entry((edge.0, edge.1)).or_insert_with(first_sight);
        let is_forced = lanes == 0
            && self.sample.forces_branches
            && (missed_by.is_some() || self.findings.forced.contains(&(edge.0 as *const Expr, edge.1)));
        self.findings.forced.extend(is_forced.then_some((edge.0 as *const Expr, edge.1)));
        let lanes = if is_forced { self.active & guessed } else { lanes };
        missed_by.take_if(|_| lanes != 0);
        lanes
    }

    fn iterate(&mut self, looping: &Loop) {
        self.block(&looping.init);
        let outer = (std::mem::take(&mut self.frame.breaking), std::mem::take(&mut self.frame.continuing));
        let (start, mut footprints) = (self.steps, Vec::new());
        for iteration in 0.. {
            let before = self.footprint;
            if let Some(condition) =
                looping.condition.as_ref().filter(|_| iteration > 0 || !looping.tests_last)
            {
                let value = self.value(condition);
                let [staying, leaving] = self.branch(condition, &value, &looping.body, &[]);
                (self.active, self.frame.breaking) = (staying, self.frame.breaking | leaving);
            }
            self.block(&looping.body);
            self.active |= std::mem::take(&mut self.frame.continuing);
            if let Some(step) = &looping.step {
                self.value(step);
            }
            let footprint = self.footprint.0.wrapping_sub(before.0);
            let is_new = self.footprint.1 > before.1 && !footprints.contains(&footprint);
            footprints.push(footprint);
            // The second iteration shows the races with the first.
            let (spent, is_useful) =
                (self.steps - start, iteration == 0 || is_new && iteration < MAX_ITERATIONS);
            let goes_on = spent < STEPS_PER_LOOP
                || is_useful && (self.steps < MANY_STEPS || spent < LATE_STEPS_PER_LOOP);
            self.steps += 1;
            if self.active == 0 || !goes_on {
                break;
            }
        }
        self.active |= self.frame.breaking;
        (self.frame.breaking, self.frame.continuing) = outer;
    }

    fn switch(&mut self, selector: &Expr, value: &Value, body: &[Stmt]) {
        let arrived = self.active;
        let (mut entering, mut unmatched) = (Vec::new(), arrived);
        for stmt in body {
            if let Stmt::Case(Some(label)) = stmt {
                let wanted = self.value(label).lane(0);
                let lanes = arrived & value.lanes_where(|number| number == wanted);
                unmatched &= !lanes;
                entering.push(self.take((label, true), lanes, value.guessed, || uses_memory(body)));
            }
        }
        let unmatched = self.take((selector, false), unmatched, value.guessed, || uses_memory(body));
        let has_default = body.iter().any(|stmt| matches!(stmt, Stmt::Case(None)));
        let outer = std::mem::replace(&mut self.frame.breaking, if has_default { 0 } else { unmatched });
        self.active = 0;
        let mut entering = entering.into_iter();
        for part in body.chunk_by(|_, next| !matches!(next, Stmt::Case(_))) {
            self.active |= match part[0] {
                Stmt::Case(Some(_)) => entering.next().unwrap_or(0),
                Stmt::Case(None) => unmatched,
                _ => 0,
            };
            self.block(part);
        }
        self.active |= std::mem::replace(&mut self.frame.breaking, outer);
    }

    /// The index of each lane's thread along an axis of the block.
    pub fn thread_index(&mut self, axis: usize) -> Value {
        self.findings.axes[axis] |= !self.frame.is_library;
        let Sample { block, warp, .. } = self.sample;
        let stride: i64 = block[..axis].iter().product();
        let mut index = Value::per_lane(|lane| (warp * LANES as i64 + lane as i64) / stride % block[axis]);
        index.is_per_thread = true;
        index
    }
}

fn uses_memory(block: &[Stmt]) -> bool {
    let mut found = false;
    walk_exprs(block, &mut |expr| {
        found |= matches!(
            expr.kind,
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_) | ExprKind::Call(..)
        )
    });
    found
}

fn has_jump(block: &[Stmt]) -> bool {
    has(block, |stmt| matches!(stmt, Stmt::Return(_) | Stmt::Break | Stmt::Continue | Stmt::Goto(_)))
}

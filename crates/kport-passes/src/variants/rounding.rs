//! Finds the calls whose last bits could change in a variant without the search noticing.
//!
//! OpenCL lets a function such as `rsqrt` be off by some units in the last place, and one driver need not always be off
//! in the same way:
//!
//! - Intel's CPU driver has one `rsqrt` for each SIMD width, and a variant changes the width.
//! - A compiler evaluates `sin(0.1f * k)` with the host's library once `k` is a constant, as fixed arguments and
//!   unrolled loops make it.
//!
//! Comparing outputs shows this where the call is made. So only calls that depend on the input matter here: those under a
//! condition that reads memory or a float, or that only tests an argument, as `if (mode == 2)` does. Bounds such as
//! `if (i < n)` and `k < n` are passed whatever the input.

use std::collections::{HashMap, HashSet};

use kport_ir::*;

use super::indices;
use crate::analysis::effects;

const BY_WIDTH: &[&str] = &["rsqrt", "native_", "half_", "fast_", "length", "normalize", "distance", "cross"];
const INEXACT: &[&str] =
    &["sin", "cos", "tan", "exp", "log", "pow", "sqrt", "cbrt", "root", "erf", "gamma", "hypot"];

/// What an untaken branch may round differently by.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sensitivity {
    pub to_simd_width: bool,
    pub to_constants: bool,
}

/// What a value is computed from, as a set of the bits below.
type Sources = u8;
const DATA: Sources = 1;
const POSITION: Sources = 2;
const INTEGER_ARGUMENT: Sources = 4;
const COUNTER: Sources = 8;

pub fn sensitivity(module: &Module, kernel: FunctionId) -> Sensitivity {
    let source = |parameter: &Local| match parameter.ty.scalar() {
        Some(scalar) if !scalar.is_float() => INTEGER_ARGUMENT,
        _ => DATA,
    };
    let mut search = Search { module, found: Sensitivity::default(), results: HashMap::new() };
    search.call(kernel, module[kernel].parameters().iter().map(source).collect(), Place::default());
    search.found
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Place {
    /// Some inputs do not reach it.
    is_optional: bool,
    is_for_nvidia: bool,
    is_in_library: bool,
}

struct Search<'a> {
    module: &'a Module,
    found: Sensitivity,
    results: HashMap<(FunctionId, Vec<Sources>, Place), Sources>,
}

/// The sources of each local, and last of the result.
type Frame = Vec<Sources>;

impl Search<'_> {
    fn call(&mut self, id: FunctionId, arguments: Vec<Sources>, place: Place) -> Sources {
        let (function, all) = (&self.module[id], arguments.iter().fold(0, |all, sources| all | sources));
        if let Some(spelling) = function.spelling {
            let has = |words: &[&str]| words.iter().any(|word| spelling.contains(word));
            let is_real =
                function.result.scalar().is_none_or(Scalar::is_float) && function.result != Type::void();
            if place.is_optional && is_real && !spelling.contains("vload") {
                self.found.to_simd_width |= has(BY_WIDTH) && !place.is_for_nvidia;
                self.found.to_constants |=
                    (has(BY_WIDTH) || has(INEXACT)) && arguments.into_iter().any(may_become_constant);
            }
            return if indices::is_index(function) {
                POSITION
            } else {
                all | if function.depends_on_thread() { DATA } else { 0 }
            };
        }
        let key = (id, arguments, place);
        if let Some(&known) = self.results.get(&key) {
            return known;
        }
        self.results.insert(key.clone(), DATA);
        let mut frame = key.1.clone();
        frame.resize(function.locals.len() + 1, 0);
        let addressed: HashSet<_> = effects::addressed_in(function.statements());
        addressed.into_iter().for_each(|local| frame[local.index()] |= DATA);
        let place = Place { is_in_library: function.identity.builtin, ..place };
        // Sources spread through loops until nothing changes. What was found before that does not count.
        let (found, mut before) = (self.found, Vec::new());
        while before != frame {
            before = frame.clone();
            self.block(function.statements(), &mut frame, Place { is_optional: false, ..place }, false);
        }
        self.found = found;
        self.block(function.statements(), &mut frame, place, true);
        let result = frame[function.locals.len()];
        self.results.insert(key, result);
        result
    }

    /// Without `judges`, it only spreads sources.
    fn block(&mut self, block: &[Stmt], frame: &mut Frame, mut place: Place, judges: bool) {
        let leaves =
            |stmt: &Stmt| matches!(stmt, Stmt::Return(_) | Stmt::Break | Stmt::Continue | Stmt::Goto(_));
        for stmt in block {
            let mut inner = place;
            match stmt {
                Stmt::Declare(local, Some(value)) => {
                    frame[local.index()] |= self.value(value, frame, place, judges)
                }
                Stmt::Return(Some(value)) => {
                    *frame.last_mut().expect("it holds the result") |= self.value(value, frame, place, judges)
                }
                Stmt::If(condition, ..) | Stmt::Switch(condition, _) => {
                    inner = self.under(condition, frame, place, judges)
                }
                Stmt::Loop(looping) => {
                    let changed = effects::changed_in(std::slice::from_ref(stmt));
                    changed.into_iter().for_each(|local| frame[local.index()] |= COUNTER);
                    stmt.for_each_expr(|part| {
                        inner.is_optional |= judges & (self.value(part, frame, place, judges) & DATA != 0)
                    });
                    inner.is_optional &= place.is_optional || !looping.tests_last;
                }
                Stmt::IfPtx { with: nvidia, without: portable } => {
                    self.block(nvidia, frame, Place { is_for_nvidia: true, ..place }, judges);
                    self.block(portable, frame, place, judges);
                    continue;
                }
                _ => stmt.for_each_expr(|expr| _ = self.value(expr, frame, place, judges)),
            }
            stmt.for_each_block(|block| self.block(block, frame, inner, judges));
            place.is_optional |= inner.is_optional
                && !matches!(stmt, Stmt::Loop(_))
                && effects::has(std::slice::from_ref(stmt), leaves);
        }
    }

    /// The place that a condition guards.
    fn under(&mut self, condition: &Expr, frame: &mut Frame, place: Place, judges: bool) -> Place {
        match &condition.without_implicit_casts().kind {
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                let place = self.under(left, frame, place, judges);
                self.under(right, frame, place, judges)
            }
            _ => {
                let sources = self.value(condition, frame, place, judges);
                let is_optional = sources & DATA != 0 || sources == INTEGER_ARGUMENT;
                Place { is_optional: place.is_optional || judges && is_optional, ..place }
            }
        }
    }

    fn value(&mut self, expr: &Expr, frame: &mut Frame, place: Place, judges: bool) -> Sources {
        let inner = match &expr.kind {
            ExprKind::Local(local) => return frame[local.index()],
            ExprKind::Conditional(condition, ..)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) => {
                self.under(condition, frame, place, judges)
            }
            _ => place,
        };
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| {
            operands.push(self.value(operand, frame, if operands.is_empty() { place } else { inner }, judges))
        });
        let all = operands.iter().fold(0, |all, sources| all | sources);
        // NVIDIA's OpenCL approximates a division, unless it knows the divisor. The library's division is exact.
        if let ExprKind::Binary(BinaryOp::Divide, ..) | ExprKind::Assign(Some(BinaryOp::Divide), ..) =
            expr.kind
        {
            let is_approximate = expr.ty.scalar() == Some(Scalar::Float) && !place.is_in_library;
            self.found.to_constants |=
                place.is_optional && is_approximate && may_become_constant(operands[1]);
        }
        match &expr.kind {
            ExprKind::Call(callee, _) => self.call(*callee, operands, place),
            ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Global(_) => DATA,
            ExprKind::Assign(_, target, _) => {
                effects::variable_of(target).into_iter().for_each(|local| frame[local.index()] |= all);
                all
            }
            _ => all,
        }
    }
}

fn may_become_constant(sources: Sources) -> bool {
    sources != 0 && sources & (DATA | POSITION) == 0
}

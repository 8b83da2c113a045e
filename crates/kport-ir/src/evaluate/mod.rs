//! An interpreter for constant expressions, calls and loops included.

mod datum;
mod execute;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};

pub use datum::Datum;
use datum::Place;

use crate::{BinaryOp, ConstantId, Expr, ExprKind, Kind, LocalId, Module, Storage, Type, UnaryOp};

const MAX_STEPS: u64 = 20_000_000;
/// For all of a translation, which has a thread to itself. After that, only small constants are computed.
const MAX_TOTAL_STEPS: u64 = 2 * MAX_STEPS;
const SMALL_STEPS: u64 = 10_000;
/// An element takes memory too.
const STEPS_PER_ELEMENT: u64 = 3;
const MAX_CALL_DEPTH: usize = 512;
const MAX_ELEMENTS: u64 = 1 << 20;

thread_local! {
    static TOTAL_STEPS: Cell<u64> = const { Cell::new(0) };
}

pub struct Evaluator<'a> {
    module: &'a Module,
    cells: Vec<Datum>,
    variables: HashMap<LocalId, usize>,
    steps: u64,
    depth: usize,
    /// The named constants on which the results so far depend.
    pub used: BTreeSet<ConstantId>,
}

impl<'a> Evaluator<'a> {
    pub fn new(module: &'a Module) -> Self {
        Evaluator {
            module,
            cells: Vec::new(),
            variables: HashMap::new(),
            steps: 0,
            depth: 0,
            used: BTreeSet::new(),
        }
    }

    pub fn limits() -> String {
        format!(
            "the limits are {MAX_STEPS} steps ({MAX_TOTAL_STEPS} in a file), calls {MAX_CALL_DEPTH} deep \
             and arrays of {MAX_ELEMENTS}"
        )
    }

    /// Whether evaluation stopped at a limit, rather than at something that is not constant.
    pub fn gave_up(&self) -> bool {
        self.steps > MAX_STEPS || self.steps > SMALL_STEPS && TOTAL_STEPS.get() > MAX_TOTAL_STEPS
    }

    /// `None` if the expression is not constant.
    pub fn evaluate(&mut self, expr: &Expr) -> Option<Datum> {
        self.spend(1)?;
        Some(match &expr.kind {
            ExprKind::Integer(value, _) => Datum::Integer(*value),
            ExprKind::Float(value, _) => Datum::Float(*value),
            ExprKind::Null => Datum::Pointer(None),
            ExprKind::String(bytes) => {
                self.spend(STEPS_PER_ELEMENT * bytes.len() as u64)?;
                let character = expr.ty.character();
                let text = bytes
                    .iter()
                    .chain(&[0])
                    .map(|&byte| Datum::Integer(character.wrap(byte.into())))
                    .collect();
                Datum::Pointer(Some(self.allocate(Datum::Aggregate(text)).step_into(0)))
            }
            ExprKind::Constant(id) => {
                self.used.insert(*id);
                self.evaluate(&self.module[*id].value)?
            }
            ExprKind::SizeOf(ty) => {
                self.depend_on_lengths(ty);
                Datum::Integer(self.module.layout(ty)?.size.into())
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field(..)
            | ExprKind::Index(..)
            | ExprKind::Deref(_) => {
                let place = self.place(expr)?;
                self.load(&place)?
            }
            ExprKind::AddressOf(object) => Datum::Pointer(Some(self.place(object)?)),
            ExprKind::Decay(array) => Datum::Pointer(Some(self.place(array)?.step_into(0))),
            ExprKind::Unary(UnaryOp::Not, operand) => Datum::Integer((!self.holds(operand)?).into()),
            ExprKind::Unary(op, operand) => self.evaluate(operand)?.unary(*op)?.convert(&expr.ty)?,
            ExprKind::Binary(BinaryOp::And, left, right) => {
                Datum::Integer((self.holds(left)? && self.holds(right)?).into())
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                Datum::Integer((self.holds(left)? || self.holds(right)?).into())
            }
            ExprKind::Binary(op, left, right) => {
                self.evaluate(left)?.binary(*op, self.evaluate(right)?)?.convert(&expr.ty)?
            }
            ExprKind::Assign(op, target, value) => {
                let value = (self.evaluate(value)?, &value.ty);
                self.assign(target, *op, value)?.1
            }
            ExprKind::Step { target, op, postfix } => {
                let (before, after) =
                    self.assign(target, Some(*op), (Datum::Integer(1), &crate::Scalar::Int.into()))?;
                if *postfix { before } else { after }
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                let chosen = if self.holds(condition)? { then } else { otherwise };
                self.evaluate(chosen)?
            }
            ExprKind::Comma(first, second) => self.evaluate(first).and_then(|_| self.evaluate(second))?,
            ExprKind::Call(callee, arguments) => self.call(*callee, arguments)?,
            ExprKind::Cast { operand, .. } => {
                let reinterprets = |from: &Type, to: &Type| {
                    from.unqualified() != to.unqualified() && self.module.size_of(to) > 1
                };
                if operand
                    .ty
                    .pointee()
                    .zip(expr.ty.pointee())
                    .is_some_and(|(from, to)| reinterprets(from, to))
                {
                    return None;
                }
                self.evaluate(operand)?.convert(&expr.ty)?
            }
            ExprKind::Aggregate(given) => {
                let Datum::Aggregate(mut parts) = self.zero(&expr.ty)? else { return None };
                for (part, value) in parts.iter_mut().zip(given) {
                    *part = self.evaluate(value)?;
                }
                Datum::Aggregate(parts)
            }
        })
    }

    /// Records the constants that the size of `ty` depends on.
    pub fn depend_on_lengths(&mut self, ty: &Type) {
        let module = self.module;
        module.stores(ty, &mut |part| {
            if let Kind::Array(_, crate::Length { spelled: Some(length), .. }) = &part.kind {
                self.evaluate(length);
            }
            false
        });
    }

    fn spend(&mut self, steps: u64) -> Option<()> {
        self.steps += steps;
        TOTAL_STEPS.set(TOTAL_STEPS.get() + steps);
        (!self.gave_up()).then_some(())
    }

    fn give_up(&mut self) -> Option<Datum> {
        self.steps += MAX_STEPS;
        None
    }

    fn holds(&mut self, condition: &Expr) -> Option<bool> {
        self.evaluate(condition)?.truth()
    }

    fn zero(&mut self, ty: &Type) -> Option<Datum> {
        self.spend(STEPS_PER_ELEMENT)?;
        Some(match &ty.kind {
            Kind::Array(_, length) if length.value > MAX_ELEMENTS => return self.give_up(),
            Kind::Array(element, length) => {
                self.depend_on_lengths(ty);
                Datum::Aggregate((0..length.value).map(|_| self.zero(element)).collect::<Option<_>>()?)
            }
            Kind::Record(record) => {
                // Only a union's first member can be read, as the others would need its bytes.
                let record = &self.module[*record];
                let fields = record.fields.iter().take(if record.is_union { 1 } else { usize::MAX });
                Datum::Aggregate(fields.map(|field| self.zero(&field.ty)).collect::<Option<_>>()?)
            }
            _ if ty.scalar().is_some() => Datum::Integer(0).convert(ty)?,
            _ => Datum::Pointer(None),
        })
    }

    fn allocate(&mut self, datum: Datum) -> Place {
        self.cells.push(datum);
        Place { cell: self.cells.len() - 1, path: Vec::new() }
    }

    fn define(&mut self, variable: LocalId, datum: Datum) {
        match self.variables.get(&variable) {
            Some(&cell) => self.cells[cell] = datum,
            None => {
                let place = self.allocate(datum);
                self.variables.insert(variable, place.cell);
            }
        }
    }

    fn cell(&mut self, place: &Place) -> Option<&mut Datum> {
        place.path.iter().try_fold(self.cells.get_mut(place.cell)?, |datum, &index| match datum {
            Datum::Aggregate(parts) => parts.get_mut(usize::try_from(index).ok()?),
            _ => None,
        })
    }

    fn load(&mut self, place: &Place) -> Option<Datum> {
        fn elements(datum: &Datum) -> u64 {
            let Datum::Aggregate(parts) = datum else { return 0 };
            parts.iter().map(|part| 1 + elements(part)).sum()
        }
        let datum = self.cell(place)?.clone();
        self.spend(STEPS_PER_ELEMENT * elements(&datum)).map(|()| datum)
    }

    fn place(&mut self, expr: &Expr) -> Option<Place> {
        match &expr.kind {
            ExprKind::Local(id) => Some(Place { cell: *self.variables.get(id)?, path: Vec::new() }),
            ExprKind::Global(id) => {
                let global = &self.module[*id];
                let initializer = global
                    .initializer
                    .as_ref()
                    .filter(|_| global.storage == Storage::Table && global.ty.is_const());
                let datum = self.evaluate(initializer?)?;
                Some(self.allocate(datum))
            }
            ExprKind::Field(object, index) => Some(self.place(object)?.step_into(*index as i128)),
            ExprKind::Deref(pointer) => self.evaluate(pointer)?.into_place(),
            ExprKind::Index(pointer, index) => {
                self.evaluate(pointer)?.binary(BinaryOp::Add, self.evaluate(index)?)?.into_place()
            }
            _ => self.evaluate(expr).map(|datum| self.allocate(datum)),
        }
    }

    /// Gives the target's value before and after.
    fn assign(
        &mut self,
        target: &Expr,
        op: Option<BinaryOp>,
        (value, value_type): (Datum, &Type),
    ) -> Option<(Datum, Datum)> {
        // A temporary of the expression itself comes to life when it is first assigned.
        if let (ExprKind::Local(id), None, 0) = (&target.kind, op, self.depth) {
            self.define(*id, value.clone());
        }
        let place = self.place(target)?;
        let before = self.load(&place)?;
        let after = match (op, target.ty.scalar().zip(value_type.scalar())) {
            (None, _) => value,
            (Some(op), Some((left, right))) if !op.is_shift() => {
                let common = left.common(right).into();
                before
                    .clone()
                    .convert(&common)?
                    .binary(op, value.convert(&common)?)?
                    .convert(&common)?
                    .convert(&target.ty)?
            }
            (Some(op), _) => before.clone().binary(op, value)?.convert(&target.ty)?,
        };
        *self.cell(&place)? = after.clone();
        Some((before, after))
    }
}

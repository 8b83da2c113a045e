//! Builds one function's flow graph.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kport_ir::*;

use super::graph::{Graph, Node, Summary};
use super::slots::Slots;

#[derive(Clone, Default)]
pub struct Shape {
    pub slots: Vec<Node>,
    /// For a call: the callee's interface at this site.
    pub interface: Vec<Node>,
    /// For an lvalue outside private memory: where it lies. For an integer: where the address in it came from.
    place: Option<Node>,
    origin: Option<Node>,
}

#[derive(Default)]
pub struct Constraints {
    pub graph: Graph,
    pub locals: Vec<Vec<Node>>,
    pub result: Vec<Node>,
    /// The slots of the parameters, then those of the result.
    pub interface: Vec<Node>,
    /// One for each expression, in the order of `walk_exprs`.
    pub shapes: Vec<Shape>,
    summary: Summary,
}

struct Builder<'a> {
    module: &'a Module,
    slots: &'a mut Slots,
    callees: &'a HashMap<FunctionId, Rc<Constraints>>,
    built: Constraints,
    /// Integer variables that hold one address for all their life.
    origins: HashMap<LocalId, Node>,
}

impl Constraints {
    pub fn of(
        module: &Module,
        id: FunctionId,
        slots: &mut Slots,
        callees: &HashMap<FunctionId, Rc<Constraints>>,
    ) -> Self {
        let function = &module[id];
        let mut builder =
            Builder { module, slots, callees, built: Constraints::default(), origins: HashMap::new() };
        builder.built.locals =
            function.locals.iter().map(|local| builder.fresh(&local.ty, Spaces::UNKNOWN)).collect();
        builder.built.result = builder.fresh(&function.result, Spaces::UNKNOWN);
        let mut reassigned = HashSet::new();
        walk_exprs(function.statements(), &mut |expr| {
            if let ExprKind::Assign(None, target, _) | ExprKind::AddressOf(target) = &expr.kind
                && let ExprKind::Local(local) = target.kind
            {
                reassigned.insert(local);
            }
        });
        walk_stmts(function.statements(), &mut |stmt| {
            stmt.for_each_expr(|expr| {
                let shape = builder.expr(expr);
                match stmt {
                    Stmt::Declare(local, _) => {
                        builder.copy(&shape.slots, &builder.built.locals[local.index()].clone(), &expr.ty);
                        builder.origins.extend(
                            shape
                                .origin
                                .filter(|_| !reassigned.contains(local))
                                .map(|origin| (*local, origin)),
                        );
                    }
                    Stmt::Return(_) => builder.copy(&shape.slots, &builder.built.result.clone(), &expr.ty),
                    Stmt::Asm(asm) if asm.outputs.iter().any(|(_, output)| std::ptr::eq(output, expr)) => {
                        builder.widen(&shape.slots, Spaces::GLOBAL)
                    }
                    _ => {}
                }
            });
        });
        let mut built = builder.built;
        built.interface =
            built.locals[..function.parameter_count].iter().flatten().chain(&built.result).copied().collect();
        if !built.interface.is_empty() && function.kernel.is_none() {
            built.summary = built.graph.summarize(&built.interface);
        }
        built
    }
}

impl Builder<'_> {
    fn fresh(&mut self, ty: &Type, seed: Spaces) -> Vec<Node> {
        self.built.graph.nodes(self.slots.count(self.module, ty), seed)
    }

    fn widen(&mut self, nodes: &[Node], spaces: Spaces) {
        nodes.iter().for_each(|&node| self.built.graph.seed(node, spaces));
    }

    /// A value is stored. Only a pointer at the top can be converted; those within must agree.
    fn copy(&mut self, from: &[Node], to: &[Node], ty: &Type) {
        for (index, (&from, &to)) in from.iter().zip(to).enumerate() {
            if index == 0 && ty.pointee().is_some() {
                self.built.graph.flow(from, to)
            } else {
                self.built.graph.unify(from, to)
            }
        }
    }

    fn field(&mut self, whole: &[Node], record: Option<RecordId>, index: usize, ty: &Type) -> Vec<Node> {
        match record.map(|record| self.slots.of_field(self.module, record, index)) {
            None => whole.to_vec(),
            Some(Some(range)) => whole[range].to_vec(),
            Some(None) => self.fresh(ty, Spaces::ANY),
        }
    }

    fn expr(&mut self, expr: &Expr) -> Shape {
        let mut operands = Vec::new();
        expr.for_each_operand(|operand| operands.push(self.expr(operand)));
        let shape = self.combine(expr, operands);
        self.built.shapes.push(shape.clone());
        shape
    }

    fn combine(&mut self, expr: &Expr, mut operands: Vec<Shape>) -> Shape {
        let mut shape = Shape::default();
        match &expr.kind {
            ExprKind::Local(id) => {
                (shape.slots, shape.origin) =
                    (self.built.locals[id.index()].clone(), self.origins.get(id).copied())
            }
            ExprKind::Global(id) => {
                (shape.slots, shape.place) = (
                    self.fresh(&expr.ty, Spaces::ANY),
                    Some(self.built.graph.node(self.module[*id].storage.space())),
                )
            }
            ExprKind::String(_) => shape.slots = self.fresh(&expr.ty, Spaces::CONSTANT),
            ExprKind::Null => {
                shape.slots = self.fresh(&expr.ty, Spaces::UNKNOWN);
                self.widen(&shape.slots[..shape.slots.len().min(1)], Spaces::NULLABLE);
            }
            ExprKind::Field(object, index) => {
                (shape.slots, shape.place) =
                    (self.field(&operands[0].slots, object.ty.record(), *index, &expr.ty), operands[0].place)
            }
            ExprKind::Index(..) | ExprKind::Deref(_) => {
                (shape.place, shape.slots) = (Some(operands[0].slots[0]), operands[0].slots[1..].to_vec())
            }
            ExprKind::AddressOf(_) | ExprKind::Decay(_) => {
                let pointer = self.built.graph.node(if operands[0].place.is_some() {
                    Spaces::UNKNOWN
                } else {
                    Spaces::PRIVATE
                });
                operands[0].place.into_iter().for_each(|place| self.built.graph.flow(place, pointer));
                shape.slots = std::iter::once(pointer).chain(operands.swap_remove(0).slots).collect();
            }
            ExprKind::Assign(op, target, _) => {
                if op.is_none() {
                    self.copy(&operands[1].slots, &operands[0].slots, &target.ty);
                }
                shape.slots = operands.swap_remove(0).slots;
            }
            ExprKind::Step { .. } | ExprKind::Binary(..) if expr.ty.pointee().is_some() => {
                shape.slots = operands.swap_remove(0).slots
            }
            ExprKind::Binary(BinaryOp::Add | BinaryOp::BitAnd | BinaryOp::BitOr, ..) => {
                shape.origin = operands[0].origin.xor(operands[1].origin)
            }
            ExprKind::Binary(BinaryOp::Subtract, ..) => {
                shape.origin = operands[0].origin.filter(|_| operands[1].origin.is_none())
            }
            ExprKind::Comma(..) => shape = Shape { interface: Vec::new(), ..operands.swap_remove(1) },
            ExprKind::Conditional(..) => {
                shape.slots = self.fresh(&expr.ty, Spaces::UNKNOWN);
                operands[1..].iter().for_each(|arm| self.copy(&arm.slots, &shape.slots, &expr.ty));
            }
            ExprKind::Call(callee, arguments) => {
                let Some(callee) = self.callees.get(callee) else { return shape };
                shape.interface = self.built.graph.instantiate(&callee.summary);
                let mut rest = &shape.interface[..];
                for (argument, given) in arguments.iter().zip(&operands) {
                    self.copy(&given.slots, rest, &argument.ty);
                    rest = &rest[given.slots.len()..];
                }
                shape.slots = rest.to_vec();
            }
            ExprKind::Cast { operand, .. } => {
                shape = self.cast(&operand.ty, &expr.ty, operands.swap_remove(0))
            }
            ExprKind::Aggregate(parts) => {
                shape.slots = self.fresh(&expr.ty, Spaces::UNKNOWN);
                for (index, (part, given)) in parts.iter().zip(&operands).enumerate() {
                    let target = self.field(&shape.slots, expr.ty.record(), index, &part.ty);
                    self.copy(&given.slots, &target, &part.ty);
                }
                if parts.is_empty() {
                    self.widen(&shape.slots, Spaces::NULLABLE);
                }
            }
            _ => {}
        }
        shape
    }

    fn cast(&mut self, from: &Type, to: &Type, operand: Shape) -> Shape {
        let mut shape = Shape::default();
        if from.pointee().zip(to.pointee()).is_some_and(|(from, to)| has_same_pointers(from, to)) {
            shape.slots = operand.slots;
            return shape;
        }
        // The pointers behind a reinterpreted one are lost from sight, so they must carry their own spaces.
        self.widen(operand.slots.get(1..).unwrap_or_default(), Spaces::ANY);
        let source = operand.slots.first().copied().or(operand.origin);
        let Some(pointee) = to.pointee() else {
            return Shape {
                origin: source.filter(|_| self.module.size_of(to) == 8 && to.is_integer()),
                ..shape
            };
        };
        let top = match operand.slots.first() {
            Some(&same) => same,
            None => {
                let top = self.built.graph.node(if source.is_some() { Spaces::UNKNOWN } else { Spaces::ANY });
                source.into_iter().for_each(|source| self.built.graph.flow(source, top));
                top
            }
        };
        shape.slots = std::iter::once(top).chain(self.fresh(pointee, Spaces::ANY)).collect();
        shape
    }
}

fn has_same_pointers(from: &Type, to: &Type) -> bool {
    match (from.innermost_element().pointee(), to.innermost_element().pointee()) {
        (Some(from), Some(to)) => has_same_pointers(from, to),
        _ => from.innermost_element().kind == to.innermost_element().kind,
    }
}

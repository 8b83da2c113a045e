//! Whether an address inside an object may be kept somewhere. A doubt counts as a yes.

use kport_ir::{ExprKind, LocalId, Stmt, walk_exprs, walk_stmts};

use super::*;

/// Follows one object through one function.
struct Trace {
    object: Option<LocalId>,
    /// The variables that may point into the object.
    pointers: HashSet<LocalId>,
}

impl Trace {
    fn lies_inside(&self, place: &Expr) -> bool {
        match &place.root().kind {
            ExprKind::Local(id) => self.object == Some(*id) || self.pointers.contains(id),
            ExprKind::Deref(pointer) | ExprKind::Index(pointer, _) => self.points_inside(pointer),
            _ => false,
        }
    }

    fn points_inside(&self, value: &Expr) -> bool {
        match &value.kind {
            _ if value.ty.pointee().is_none() => false,
            ExprKind::AddressOf(place) | ExprKind::Decay(place) => self.lies_inside(place),
            ExprKind::Local(id) => self.pointers.contains(id),
            ExprKind::Field(..) | ExprKind::Deref(_) | ExprKind::Index(..) => false,
            ExprKind::Comma(_, last) => self.points_inside(last),
            _ => {
                let mut found = false;
                value.for_each_operand(|operand| found |= self.points_inside(operand));
                found
            }
        }
    }

    fn find_pointers(&mut self, copies: &[(LocalId, &Expr)]) {
        while let Some((id, _)) =
            copies.iter().find(|(id, value)| !self.pointers.contains(id) && self.points_inside(value))
        {
            self.pointers.insert(*id);
        }
    }
}

impl Plan {
    pub(super) fn escapes(&self, module: &Module, function: FunctionId, object: LocalId) -> bool {
        let mut pending = vec![(function, Trace { object: Some(object), pointers: HashSet::new() })];
        let mut seen = HashSet::new();
        while let Some((function, mut trace)) = pending.pop() {
            let (body, mut copies, mut escapes) = (module[function].statements(), Vec::new(), false);
            walk_stmts(body, &mut |stmt| {
                if let Stmt::Declare(id, Some(value)) = stmt {
                    escapes |= trace.object == Some(*id) && self.needs_place(value);
                    copies.push((*id, value));
                }
            });
            walk_exprs(body, &mut |expr| {
                if let ExprKind::Assign(_, target, value) = &expr.kind
                    && let ExprKind::Local(id) = target.kind
                {
                    copies.push((id, value));
                }
            });
            trace.find_pointers(&copies);
            walk_exprs(body, &mut |expr| match &expr.kind {
                ExprKind::Assign(_, target, value) => {
                    escapes |= !matches!(target.kind, ExprKind::Local(_)) && trace.points_inside(value)
                        || self.initializes(expr) && trace.lies_inside(target)
                }
                ExprKind::Aggregate(parts) => escapes |= parts.iter().any(|part| trace.points_inside(part)),
                ExprKind::Cast { operand, .. } if module.layout(&expr.ty).is_some_and(|to| to.size == 8) => {
                    escapes |= expr.ty.scalar().is_some() && trace.points_inside(operand)
                }
                ExprKind::Call(callee, arguments) if !module[*callee].identity.builtin => {
                    for (index, argument) in arguments.iter().enumerate() {
                        if trace.points_inside(argument) && seen.insert((*callee, index)) {
                            let pointers = HashSet::from([LocalId(index as u32)]);
                            pending.push((*callee, Trace { object: None, pointers }));
                        }
                    }
                }
                _ => {}
            });
            if escapes {
                return true;
            }
        }
        false
    }
}

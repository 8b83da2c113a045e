//! Device variables that start as an address, which is known only on the device.
//!
//! Such a pointer starts as 1, which no address is. Each kernel that uses the variable begins by replacing a 1 with the
//! address, atomically, so a value that another thread has since stored there stays.

use kport_ir::{ExprKind, Function, Global, GlobalId, Scalar, Stmt, Storage, walk_exprs};

use super::*;

#[derive(Default)]
pub struct Addresses {
    /// For each such variable, the calls that fill its pointers.
    starts: Vec<(GlobalId, Vec<Expr>)>,
    /// These variables and those that they point to must stay in global memory.
    pub involved: HashSet<GlobalId>,
}

fn is_address(value: &Expr) -> bool {
    value.ty.pointee().is_some()
        && value.any(|part| matches!(part.kind, ExprKind::Global(_) | ExprKind::String(_)))
}

pub fn holds_address(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Aggregate(parts) => parts.iter().any(holds_address),
        _ => is_address(value),
    }
}

impl Front<'_> {
    /// Gives the variable `id` its first value.
    pub(crate) fn start_with_addresses(&mut self, id: GlobalId, value: Expr) -> Result<()> {
        let (ty, mut calls) = (self.module[id].ty.with_const(false), Vec::new());
        self.module[id].ty = ty.clone();
        self.module[id].initializer =
            Some(self.without_addresses(Expr::new(ExprKind::Global(id), ty, value.at), value, &mut calls)?);
        self.program.addresses.involved.insert(id);
        self.program.addresses.starts.push((id, calls));
        Ok(())
    }

    fn without_addresses(&mut self, place: Expr, mut value: Expr, calls: &mut Vec<Expr>) -> Result<Expr> {
        let at = value.at;
        if !holds_address(&value) {
            return self.c_constant(value);
        }
        if let ExprKind::Aggregate(parts) = &mut value.kind {
            for (index, part) in parts.iter_mut().enumerate() {
                let inner = match place.ty.is_array() {
                    true => place.clone().wrap(place.ty.decayed(), ExprKind::Decay).index(Expr::integer(
                        index as u64,
                        Scalar::Int,
                        at,
                    )),
                    false => place.clone().field(index, &self.module),
                };
                *part = self.without_addresses(inner, part.take(), calls)?;
            }
            return Ok(value);
        }
        let (mut address, mut is_static) = (self.close(value), true);
        address.walk_mut(&mut |part| match &part.kind {
            ExprKind::String(bytes) => *part = self.text_in_memory(bytes, part.ty.clone(), at),
            ExprKind::Global(id)
                if matches!(self.module[*id].storage, Storage::Shared | Storage::DynamicShared) =>
            {
                is_static = false
            }
            ExprKind::Global(id) => {
                self.module[*id].storage = Storage::DeviceSymbol;
                is_static &= part.ty.pointee().is_none();
                self.program.addresses.involved.insert(*id);
            }
            ExprKind::Local(_) | ExprKind::Call(..) => is_static = false,
            _ => {}
        });
        if !is_static {
            return fail(at, "this address is not a constant");
        }
        let (ty, slot) =
            (address.ty.clone(), self.address_of(place)?.cast(Type::from(Scalar::ULongLong).pointer()));
        calls.push(
            self.call_builtin("__kp_start_address", vec![slot, address.cast(Scalar::ULongLong)], at)?.expr,
        );
        Ok(Expr::integer(1, ty, at))
    }

    /// A string literal has its address only within one kernel.
    fn text_in_memory(&mut self, bytes: &[u8], pointer: Type, at: At) -> Expr {
        let ty = Type::from(self.plain_char).array(bytes.len() as u64 + 1);
        let letters =
            bytes.iter().map(|&byte| Expr::integer(self.plain_char.wrap(byte.into()), self.plain_char, at));
        let initializer = Some(Expr::new(ExprKind::Aggregate(letters.collect()), ty.clone(), at));
        let identity = Identity { name: symbol("text"), at, ..Identity::default() };
        let id = self.module.add_global(Global {
            identity,
            ty: ty.clone(),
            storage: Storage::DeviceSymbol,
            initializer,
            alignment: None,
        });
        self.program.addresses.involved.insert(id);
        Expr::new(ExprKind::Global(id), ty.clone(), at)
            .wrap(ty.decayed(), ExprKind::Decay)
            .implicit_cast(pointer.decayed())
    }

    pub(super) fn start_addresses_in(&mut self, kernels: &[FunctionId]) {
        let starts = std::mem::take(&mut self.program.addresses.starts);
        let Some(at) = starts.first().map(|(id, _)| self.module[*id].identity.at) else { return };
        let mut function = Function::new(
            Identity { name: symbol("start_addresses"), at, ..Identity::default() },
            Type::void(),
        );
        function.body = Some(starts.iter().flat_map(|(_, calls)| calls).cloned().map(Stmt::Expr).collect());
        let start = Stmt::Expr(Expr::new(
            ExprKind::Call(self.module.add_function(function), Vec::new()),
            Type::void(),
            at,
        ));
        for &kernel in kernels {
            let mut uses_one = false;
            for id in self.module.reachable([kernel]) {
                walk_exprs(self.module[id].statements(), &mut |expr| {
                    uses_one |= matches!(expr.kind, ExprKind::Global(used) if starts.iter().any(|(id, _)| *id == used))
                });
            }
            self.module[kernel]
                .body
                .iter_mut()
                .filter(|_| uses_one)
                .for_each(|body| body.insert(0, start.clone()));
        }
    }
}

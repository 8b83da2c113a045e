//! Pointers whose space is known only at run time.
//!
//! One is a 64-bit integer with its space in the top byte. Global memory has no tag, so that pointers stored by
//! the host are valid as they are. Each access branches on the tag.

use kport_ir::*;

const ADDRESS_BITS: u32 = 56;

fn tag(space: Spaces) -> i128 {
    match space {
        Spaces::LOCAL => 1,
        Spaces::CONSTANT => 2,
        Spaces::PRIVATE => 3,
        _ => 0,
    }
}

fn hexadecimal(value: i128, at: kport_syntax::At) -> Expr {
    Expr::new(ExprKind::Integer(value, Some(format!("{value:#x}ul").as_str().into())), Scalar::ULong, at)
}

pub fn lower(module: &Module, function: &mut Function, body: &mut Block, tag_reader: FunctionId) {
    for stmt in body {
        stmt.for_each_expr_mut(|expr| Lowering { module, function, tag_reader }.expr(expr));
        stmt.for_each_block_mut(|inner| lower(module, function, inner, tag_reader));
    }
}

struct Lowering<'a> {
    module: &'a Module,
    function: &'a mut Function,
    tag_reader: FunctionId,
}

/// The pointer through which an lvalue is reached.
fn base_pointer(object: &mut Expr) -> Option<&mut Expr> {
    match &mut object.kind {
        ExprKind::Field(whole, _) | ExprKind::Decay(whole) => base_pointer(whole),
        ExprKind::Index(pointer, _) | ExprKind::Deref(pointer) => {
            if matches!(pointer.kind, ExprKind::Decay(_)) { base_pointer(pointer) } else { Some(pointer) }
        }
        _ => None,
    }
}

/// The tagged pointer through which `expr` itself reaches memory.
fn accessed<'a>(module: &Module, expr: &'a mut Expr) -> Option<&'a mut Expr> {
    let is_tagged = |pointer: &&mut Expr| pointer.ty.spaces().is_tagged();
    if matches!(
        expr.kind,
        ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_) | ExprKind::Decay(_)
    ) {
        return base_pointer(expr).filter(is_tagged);
    }
    match &mut expr.kind {
        ExprKind::Assign(_, object, _)
        | ExprKind::Step { target: object, .. }
        | ExprKind::AddressOf(object) => base_pointer(object).filter(is_tagged),
        ExprKind::Call(callee, arguments)
            if module[*callee].spelling.is_some() && module[*callee].parameter_count > 0 =>
        {
            arguments.iter_mut().find(is_tagged)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    fn expr(&mut self, expr: &mut Expr) {
        if accessed(self.module, expr).is_some() {
            *expr = self.dispatch(expr.take());
        }
        expr.for_each_operand_mut(|operand| self.expr(operand));
        self.arithmetic(expr);
    }

    /// Moves a value into a variable, since it is about to be repeated.
    fn spill(&mut self, value: &mut Expr, name: &str, steps: &mut Vec<Expr>) {
        if !matches!(value.kind, ExprKind::Local(_)) && !value.is_c_constant() {
            let variable = self.function.add_variable(name, value.ty.unqualified());
            let variable = self.function.local(variable, value.at);
            steps.push(variable.clone().assign(std::mem::replace(value, variable)));
        }
    }

    fn dispatch(&mut self, mut access: Expr) -> Expr {
        let (module, mut steps) = (self.module, Vec::new());
        let impossible = match &access.kind {
            ExprKind::Call(callee, _) if module[*callee].is_atomic() => {
                Spaces::CONSTANT.union(Spaces::PRIVATE)
            }
            ExprKind::Call(..) | ExprKind::Assign(..) | ExprKind::Step { .. } => Spaces::CONSTANT,
            _ => Spaces::UNKNOWN,
        };
        let slot = accessed(module, &mut access).expect("the caller found one");
        let spaces = slot.ty.spaces().without(impossible);
        let is_repeated = spaces.each().count() > 1;
        if is_repeated {
            self.spill(slot, "pointer", &mut steps);
        }
        let pointer = slot.clone();
        if let (ExprKind::Assign(_, _, value), true) = (&mut access.kind, is_repeated) {
            let mut first = Vec::new();
            self.spill(value, "value", &mut first);
            steps.splice(..0, first);
        }
        let branch = |space: Spaces| {
            let mut branch = access.clone();
            if let Some(slot) = accessed(module, &mut branch) {
                *slot = pointer
                    .clone()
                    .cast(pointer.ty.pointee().cloned().unwrap_or_else(Type::void).pointer_in(space));
            }
            match (&branch.kind, branch.ty.pointee().cloned()) {
                (ExprKind::AddressOf(_) | ExprKind::Decay(_), Some(pointee)) => {
                    Expr { ty: pointee.pointer_in(space), ..branch }.cast(access.ty.clone())
                }
                _ => branch,
            }
        };
        let mut spaces = spaces.each().rev();
        let last = branch(spaces.next().unwrap_or(Spaces::GLOBAL));
        let chain = spaces.fold(last, |otherwise, space| {
            let found =
                Expr::new(ExprKind::Call(self.tag_reader, vec![pointer.clone()]), Scalar::ULong, pointer.at);
            found
                .binary(BinaryOp::Equal, Expr::integer(tag(space), Scalar::Int, pointer.at))
                .choose(branch(space), otherwise)
        });
        steps.into_iter().rev().fold(chain, |rest, step| step.then(rest))
    }

    /// Conversions and pointer arithmetic, done on the integer.
    fn arithmetic(&mut self, expr: &mut Expr) {
        let (ty, at) = (expr.ty.clone(), expr.at);
        let stride = |pointer: &Type| {
            Expr::new(
                ExprKind::SizeOf(pointer.pointee().cloned().unwrap_or_else(Type::void)),
                Scalar::ULong,
                at,
            )
        };
        match &mut expr.kind {
            ExprKind::Cast { operand, .. } if operand.ty.spaces() != ty.spaces() && !ty.is_void() => {
                *expr = convert(operand.take(), ty)
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) if right.ty.spaces().is_tagged() => {
                let size = stride(&left.ty).cast(Scalar::Long);
                *expr = left
                    .take()
                    .binary(BinaryOp::Subtract, right.take())
                    .cast(Scalar::Long)
                    .binary(BinaryOp::Divide, size);
            }
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, _, offset)
            | ExprKind::Assign(Some(_), _, offset)
                if ty.spaces().is_tagged() =>
            {
                **offset = offset.take().implicit_cast(Scalar::ULong).binary(BinaryOp::Multiply, stride(&ty));
            }
            ExprKind::Step { target, op, postfix } if ty.spaces().is_tagged() => {
                let moved = target
                    .take()
                    .wrap(ty.clone(), |target| ExprKind::Assign(Some(*op), target, Box::new(stride(&ty))));
                let back = if *op == BinaryOp::Add { BinaryOp::Subtract } else { BinaryOp::Add };
                *expr = if *postfix { moved.binary(back, stride(&ty)) } else { moved };
            }
            _ => {}
        }
    }
}

/// Converts between a plain pointer and a tagged one or an integer, which is tagged in the same way.
fn convert(value: Expr, to: Type) -> Expr {
    let plain_space =
        |ty: &Type| Some(ty.spaces()).filter(|spaces| ty.pointee().is_some() && !spaces.is_tagged());
    let at = value.at;
    let bits = match plain_space(&value.ty).map(tag) {
        Some(0) => value.cast(Scalar::ULong),
        Some(tag) => value.cast(Scalar::ULong).binary(BinaryOp::BitOr, hexadecimal(tag << ADDRESS_BITS, at)),
        None if value.ty.scalar().is_some_and(|scalar| scalar.opencl_name() != "ulong") => {
            value.cast(Scalar::ULong)
        }
        None => Expr { ty: Scalar::ULong.into(), ..value },
    };
    match plain_space(&to).map(tag) {
        Some(0) => bits.cast(to),
        Some(_) => bits.binary(BinaryOp::BitAnd, hexadecimal((1 << ADDRESS_BITS) - 1, at)).cast(to),
        None if to.scalar().is_some_and(|scalar| scalar.opencl_name() != "ulong") => bits.cast(to),
        None => Expr { ty: to, ..bits },
    }
}

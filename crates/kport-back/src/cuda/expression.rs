//! The expressions that CUDA spells otherwise than OpenCL.

use kport_ir::*;

use crate::Printer;
use crate::expression::{ASSIGNMENT, POSTFIX, Piece, UNARY, at_least, quote};

impl Printer<'_> {
    /// `None` where the two agree.
    pub(crate) fn cuda_piece(&self, expr: &Expr) -> Option<Piece> {
        if let Some(piece) = self.names.is_program().then(|| self.program_piece(expr)).flatten() {
            return Some(piece);
        }
        let is_half = expr.ty.scalar() == Some(Scalar::Half);
        let text = match &expr.kind {
            ExprKind::Integer(value, spelling) if self.module.size_of(&expr.ty) == 8 => {
                let suffix = if expr.ty.scalar()?.is_unsigned() { "ULL" } else { "LL" };
                match spelling {
                    Some(number) => format!("{}{suffix}", number.trim_end_matches(['u', 'U', 'l', 'L'])),
                    None if *value == i64::MIN.into() => format!("({}LL - 1)", value + 1),
                    None => format!("{value}{suffix}"),
                }
            }
            ExprKind::Float(value, _) if is_half => {
                format!("kp_half{{{:#06x}}}", half::f16::from_f64(*value).to_bits())
            }
            ExprKind::Float(value, _) if !value.is_finite() => {
                let (sign, single) = (
                    if *value < 0.0 { "-" } else { "" },
                    if self.module.size_of(&expr.ty) == 4 { "" } else { "(double)" },
                );
                format!("{sign}{single}{}", if value.is_nan() { "kp_not_a_number" } else { "kp_infinity" })
            }
            ExprKind::Null => "nullptr".into(),
            ExprKind::String(bytes) => format!("(const signed char *){}", quote(bytes)),
            ExprKind::Aggregate(_) => format!("{}{}", self.type_name(&expr.ty), self.cuda_initializer(expr)),
            ExprKind::Cast { operand, .. } if is_half => {
                format!("kp_to_half({})", at_least(self.exact_if_converted(operand), ASSIGNMENT))
            }
            ExprKind::Unary(..) | ExprKind::Binary(..) if is_half => {
                format!("kp_to_half({})", self.c_piece(expr).0)
            }
            ExprKind::Cast { operand, .. } if expr.ty.is_integer() && self.module.size_of(&expr.ty) <= 4 => {
                format!("({}){}", self.type_name(&expr.ty), self.launch_variable(operand)?)
            }
            ExprKind::Index(pointer, index) => {
                let index = self.launch_variable(index)?;
                format!("{}[{index}]", at_least(self.typed_if_null(pointer), POSTFIX))
            }
            ExprKind::Call(id, arguments) if self.module[*id].intrinsic == Some(Intrinsic::Printf) => {
                let arguments = arguments.iter().map(|argument| match &argument.kind {
                    ExprKind::String(bytes) => quote(bytes),
                    _ => self.exact_expr(argument),
                });
                format!("printf({})", arguments.collect::<Vec<_>>().join(", "))
            }
            _ => return None,
        };
        let precedence = if text.starts_with(['-', '(']) && !text.ends_with(']') { UNARY } else { POSTFIX };
        Some((text, precedence))
    }

    /// A size or a difference of pointers is the host's `long`, which overloads tell from `long long`.
    pub(crate) fn may_be_host_long(&self, expr: &Expr) -> bool {
        let is_source = |part: &Expr| match &part.kind {
            ExprKind::Binary(BinaryOp::Subtract, _, right) => right.ty.pointee().is_some(),
            ExprKind::Constant(id) => self.may_be_host_long(&self.module[*id].value),
            kind => matches!(kind, ExprKind::SizeOf(_)),
        };
        expr.ty.is_integer() && self.module.size_of(&expr.ty) == 8 && expr.any(is_source)
    }

    /// `threadIdx.x` and the like, where they need no detour through 64 bits.
    fn launch_variable(&self, expr: &Expr) -> Option<&'static str> {
        let ExprKind::Call(id, _) = expr.kind else { return None };
        self.module[id].spelling?.as_str().strip_prefix("(kp_ulong)").filter(|rest| !rest.contains('$'))
    }

    /// In braces C++ narrows nothing by itself.
    pub(crate) fn cuda_initializer(&self, value: &Expr) -> String {
        let ExprKind::Aggregate(parts) = &value.kind else { return self.value(value) };
        let parts = parts.iter().map(|part| match &part.without_implicit_casts().kind {
            ExprKind::Aggregate(_) => self.cuda_initializer(part),
            ExprKind::Integer(number, _)
                if part.ty.scalar().is_some_and(|to| !to.is_float() && to.wrap(*number) == *number) =>
            {
                self.expr(part.without_implicit_casts())
            }
            // A macro may be overridden with a literal of another type.
            _ if part.ty.scalar().is_some_and(|to| to != Scalar::Half)
                && matches!(part.kind, ExprKind::Constant(id) if self.module[id].is_macro) =>
            {
                self.expr(&part.clone().cast(part.ty.unqualified()))
            }
            _ if part.ty.record().is_some() => self.value(part),
            _ => self.exact_expr(part),
        });
        format!("{{{}}}", parts.collect::<Vec<_>>().join(", "))
    }
}

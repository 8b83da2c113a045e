//! `printf`, whose format OpenCL reads at build time and spells a little differently.

use kport_ir::{ExprKind, Scalar};

use crate::expressions::value::{Operand, Value};
use crate::*;

impl Front<'_> {
    pub(crate) fn printf(
        &mut self,
        function: Option<FunctionId>,
        operands: Vec<Operand>,
        at: At,
    ) -> Result<Value> {
        let mut values = operands.into_iter().filter_map(|operand| operand.value().cloned());
        let (Some(function), Some(Value { expr: Expr { kind: ExprKind::String(format), .. }, .. })) =
            (function, values.next())
        else {
            return refuse(
                at,
                "OpenCL's `printf` needs its format to be a string literal",
                "write the format in the call",
            );
        };
        let (mut rest, mut rewritten, mut arguments) = (&format[..], Vec::new(), Vec::new());
        while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
            let length = rest[start + 1..].iter().position(|byte| !b"-+ #0123456789.hlLzjt".contains(byte));
            let end =
                start + 1 + length.ok_or_else(|| Diagnostic::new(at, "this format ends inside a `%`"))?;
            let (options, conversion) = (&rest[start + 1..end], rest[end]);
            rewritten.extend(&rest[..=start]);
            rest = &rest[end + 1..];
            rewritten.extend(options.iter().filter(|byte| !b"lLzjt".contains(byte)));
            if conversion != b'%' {
                let value = values
                    .next()
                    .ok_or_else(|| Diagnostic::new(at, "this format has more conversions than arguments"))?;
                let is_wide =
                    options.iter().any(|byte| b"lzjt".contains(byte)) && b"diuoxX".contains(&conversion);
                rewritten.extend(is_wide.then_some(b'l'));
                arguments.push(self.printf_argument(value, conversion, is_wide)?);
            }
            rewritten.push(conversion);
        }
        rewritten.extend(rest);
        arguments.insert(0, self.decay(literal::string(&rewritten, self.plain_char, at))?);
        let unused = values.map(|value| value.expr).filter(|expr| !expr.is_pure(&self.module)).collect();
        Ok(Value::prvalue(sequence(unused, Expr::new(ExprKind::Call(function, arguments), Scalar::Int, at))))
    }

    fn printf_argument(&mut self, value: Value, conversion: u8, is_wide: bool) -> Result<Expr> {
        let argument = self.decay(value)?;
        let at = argument.at;
        match conversion {
            b'd' | b'i' | b'c' if argument.ty.is_integer() => {
                Ok(member::widened(argument, if is_wide { Scalar::Long } else { Scalar::Int }))
            }
            b'u' | b'o' | b'x' | b'X' if argument.ty.is_integer() => {
                Ok(member::widened(argument, if is_wide { Scalar::ULong } else { Scalar::UInt }))
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' if argument.ty.is_float() => Ok(argument),
            b'p' if argument.ty.pointee().is_some() => Ok(argument),
            b's' if is_literal_text(&argument) => Ok(argument),
            b's' => {
                refuse(at, "OpenCL's `%s` prints string literals alone", "print the characters with `%c`")
            }
            _ => refuse(
                at,
                format!("`%{}` cannot print a `{}`", char::from(conversion), self.describe(&argument.ty)),
                "cast the argument, or change the format",
            ),
        }
    }
}

fn is_literal_text(expr: &Expr) -> bool {
    match &expr.without_implicit_casts().kind {
        ExprKind::Conditional(_, then, otherwise) => is_literal_text(then) && is_literal_text(otherwise),
        kind => matches!(kind, ExprKind::String(_)),
    }
}
